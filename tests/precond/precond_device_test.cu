// What preconditioners, relaxations and eigensolvers promise of streams, graphs and memory.
#include <spla/eigen/lanczos.h>
#include <spla/precond/ainv.h>
#include <spla/precond/block_jacobi.h>
#include <spla/precond/diagonal.h>
#include <spla/precond/ic0.h>
#include <spla/precond/ilu0.h>
#include <spla/precond/relaxed.h>
#include <spla/relaxation/chebyshev.h>
#include <spla/relaxation/sor.h>

#include <memory>

#include "square_reference.h"
#include "streams.h"

namespace precond_device_test {
namespace {

namespace precond = spla::precond;

// Operands that hold zeros until the stream, which is held up, gets to them.
template <class Array>
void arrive_late(const test::lone_stream& stream, const spla::context& ctx, const Array& from,
                 Array& to) {
  to = Array(from.size());
  stream.stall();
  spla::copy(ctx, from, to);
}

// make(ctx, A) builds a preconditioner.
template <class Make>
void check_on_a_stream(const Make& make) {
  const test::lone_stream stream;
  const auto allocator = std::make_shared<test::counting_allocator>();
  const spla::context ctx(stream.get(), allocator);
  std::mt19937 random(1);
  const auto A = test::laplacian<double>(40, 40).csr();
  const auto given = test::small_values<double>(random, A.num_rows);
  const auto expected = test::applied(make(spla::default_context(), A), given);

  auto late = A;
  arrive_late(stream, ctx, A.values, late.values);
  const auto M = make(ctx, late);
  const test::array<double> source = given;
  test::array<double> x = given;
  test::array<double> y(x.size());
  M(ctx, x, y);  // the context's scratch memory may grow once
  const std::size_t blocks = allocator->made;

  arrive_late(stream, ctx, source, x);
  M(ctx, x, y);
  CHECK(cudaStreamQuery(stream.get()) == cudaErrorNotReady);
  ctx.synchronize();
  CHECK(test::same_bits(test::to_std(y), expected));
  CHECK(test::same_bits(test::applied(M, given), expected));

  y = test::array<double>(x.size());
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t replay = nullptr;
  REQUIRE(cudaStreamBeginCapture(stream.get(), cudaStreamCaptureModeGlobal) == cudaSuccess);
  M(ctx, x, y);
  REQUIRE(cudaStreamEndCapture(stream.get(), &graph) == cudaSuccess);
  REQUIRE(cudaGraphInstantiate(&replay, graph) == cudaSuccess);
  for (int run = 0; run < 2; ++run) CHECK(cudaGraphLaunch(replay, stream.get()) == cudaSuccess);
  ctx.synchronize();
  CHECK(test::same_bits(test::to_std(y), expected));
  CHECK(allocator->made == blocks);
  cudaGraphExecDestroy(replay);
  cudaGraphDestroy(graph);
}

TEST_CASE("a preconditioner keeps to its stream, allocates nothing and can be captured") {
  check_on_a_stream([](const auto& ctx, const auto& A) { return precond::diagonal(ctx, A); });
  check_on_a_stream(
      [](const auto& ctx, const auto& A) { return precond::block_jacobi(ctx, A, 4); });
  check_on_a_stream([](const auto& ctx, const auto& A) { return precond::ilu0(ctx, A); });
  check_on_a_stream([](const auto& ctx, const auto& A) { return precond::ic0(ctx, A); });
  check_on_a_stream([](const auto& ctx, const auto& A) { return precond::bridson_ainv(ctx, A); });
  check_on_a_stream([](const auto& ctx, const auto& A) {
    return precond::relaxed(ctx, A, spla::relaxation::sor(ctx, A, 1.2), 2);
  });
  check_on_a_stream([](const auto& ctx, const auto& A) {
    return precond::relaxed(ctx, A, spla::relaxation::chebyshev(ctx, A));
  });
}

TEST_CASE("an eigensolver keeps to its stream, and repeats bit for bit") {
  const test::lone_stream stream;
  const spla::context ctx(stream.get());
  const auto A = test::laplacian<double>(9, 8).csr();
  std::vector<double> expected(2);
  CHECK(spla::eigen::lanczos(A, expected, {}).converged());
  auto late = A;
  arrive_late(stream, ctx, A.values, late.values);
  std::vector<double> found(2);
  CHECK(spla::eigen::lanczos(ctx, late, found, {}).converged());
  CHECK(test::same_bits(found, expected));
}

}  // namespace
}  // namespace precond_device_test
