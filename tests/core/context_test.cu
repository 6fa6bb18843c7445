#include <spla/assemble.h>
#include <spla/blas.h>
#include <spla/multiply.h>
#include <spla/system.h>

#include <memory>
#include <thread>

#include "reference.h"
#include "streams.h"

namespace test::contexts {
namespace {

using doubles = std::vector<double>;
using csr = spla::csr_matrix<int, double, space>;

TEST_CASE("the query describes the GPU") {
  CHECK(spla::devices().front().compute_capability >= 75);
  CHECK(spla::driver_version() != "none");
  CHECK(spla::runtime_version().starts_with(std::to_string(CUDART_VERSION / 1000) + "."));
}

TEST_CASE("work stays in order on a non-blocking stream behind a slow kernel") {
  const lone_stream stream;
  const spla::context ctx(stream.get());
  auto coo = sample<double>().coo();
  array<double> x(3);
  array<double> y(4);
  csr A;
  doubles result;
  // Twice, since loading a kernel for the first time waits for the device and would hide a fault.
  for (const double scale : {2, 3}) {
    stream.stall();
    spla::blas::scal(ctx, coo.values, scale);
    spla::convert(ctx, coo, A);
    stream.stall();
    spla::blas::fill(ctx, x, 1);
    spla::multiply(ctx, A, x, y);
    spla::copy(ctx, y, result);
    stream.stall();
    spla::blas::fill(ctx, x, scale);
    CHECK(spla::blas::nrm1(ctx, x) == 3 * scale);
  }
  CHECK(result == doubles{180, 0, 180, 900});

  stream.stall();
  spla::blas::fill(ctx, x, 7);
  CHECK(x[0] == 7);
  stream.stall();
  spla::blas::fill(ctx, x, 8);
  CHECK(spla::array1d<double, spla::host_memory>(x)[0] == 8);
}

TEST_CASE("a container outlives its context and stream") {
  array<double> x;
  {
    const lone_stream stream;
    stream.stall();
    x = array<double>(spla::context(stream.get()), 1000, 2);
  }
  const lone_stream other;
  const spla::context ctx(other.get());
  CHECK(spla::blas::nrm1(ctx, x) == 2000);

  // Were x freed before the copy had run, its successor would overwrite it.
  array<double> copy(1000);
  x = array<double>(1000, 3);
  other.stall();
  spla::copy(ctx, x, copy);
  x = {};
  x.shrink_to_fit();
  const array<double> successor(1000, 4);
  CHECK(spla::blas::nrm1(ctx, copy) == 3000);
}

TEST_CASE("the pool is private, stays level and can be trimmed") {
  const auto default_pool_state = [] {
    cudaMemPool_t pool = nullptr;
    std::pair<std::uint64_t, std::uint64_t> state;
    REQUIRE(cudaDeviceGetDefaultMemPool(&pool, 0) == cudaSuccess);
    cudaMemPoolGetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &state.first);
    cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemHigh, &state.second);
    return state;
  };
  const auto before = default_pool_state();
  const spla::context ctx;
  std::vector<std::size_t> reserved;
  for (int round = 0; round < 10; ++round) {
    {
      const array<double> temporary(ctx, 10'000'000);
    }
    ctx.synchronize();
    reserved.push_back(ctx.reserved_bytes());
  }
  CHECK(reserved.front() >= 80'000'000);
  CHECK(reserved.back() == reserved.front());
  CHECK(ctx.device() == 0);
  ctx.trim();
  CHECK(ctx.reserved_bytes() == 0);
  CHECK((default_pool_state() == before));
}

TEST_CASE("a repeated multiply allocates nothing, and every block goes back") {
  const auto allocator = std::make_shared<counting_allocator>();
  {
    const spla::context ctx(nullptr, allocator);
    const csr A(ctx, sample<double>().coo());
    array<double> x(ctx, 2, 1);
    const std::size_t before_growth = allocator->made;
    x.push_back(1);
    CHECK(allocator->made > before_growth);
    array<double> y(ctx, 4);
    spla::multiply(ctx, A, x, y);
    const std::size_t made = allocator->made;
    for (int i = 0; i < 1000; ++i) spla::multiply(ctx, A, x, y);
    CHECK(allocator->made == made);
    CHECK(to_std(y) == doubles{30, 0, 30, 150});
  }
  CHECK(allocator->live == 0);
}

TEST_CASE("a failure of any one allocation leaves the output as it was") {
  const auto source = entry_list<float>{2, 2, {{1, 0, 5}, {0, 1, 7}, {1, 0, 1}}}.coo();
  csr A = sample<double>().csr();
  std::size_t failing = 0;
  for (;; ++failing) {
    const auto allocator = std::make_shared<counting_allocator>();
    allocator->failing = failing;
    try {
      spla::convert(spla::context(nullptr, allocator), source, A);
      break;
    } catch (const std::bad_alloc&) {
      CHECK(allocator->live == 0);
      CHECK(A.num_rows == 4);
      CHECK(to_std(A.values) == doubles{10, 20, 30, 40, 50, 60});
    }
  }
  CHECK(failing > 3);
  CHECK(to_std(A.values) == doubles{7, 6});
}

TEST_CASE("an allocator's misaligned block is refused") {
  struct misaligned final : spla::device_allocator {
    array<char> arena = array<char>(1024);
    void* allocate(std::size_t /*bytes*/, spla::stream_handle /*stream*/) override {
      return arena.raw_data() + 16;
    }
    void deallocate(void* /*block*/, std::size_t /*bytes*/,
                    spla::stream_handle /*stream*/) noexcept override {}
  };
  const spla::context ctx(nullptr, std::make_shared<misaligned>());
  check_throws<spla::runtime_exception>([&] { return array<int>(ctx, 4); }, {"aligned to 256"});
}

// Under compute-sanitizer these two deliberate failures are reported as API errors.
TEST_CASE("a CUDA failure is an exception and leaves no error behind") {
  check_throws<spla::cuda_exception>([] { return array<char>(std::size_t{1} << 50U); },
                                     {"1125899906842624 bytes", "out of memory"});
  check_throws<spla::cuda_exception>(
      [] { return array<int>(spla::context(spla::context_options{.device = 999}), 4); },
      {"device 999"});
  CHECK(cudaGetLastError() == cudaSuccess);
  CHECK(to_std(array<int>(1, 5)) == std::vector{5});
}

TEST_CASE("a multiply is captured in a graph and replayed") {
  std::mt19937 random(1);
  const auto A = sample<double>().csr();
  const auto B = sample<double>().shuffled(random).coo();
  array<double> x(3);
  array<double> y(4);
  const lone_stream stream;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t replay = nullptr;
  {
    const spla::context ctx(stream.get());
    REQUIRE(cudaStreamBeginCapture(stream.get(), cudaStreamCaptureModeGlobal) == cudaSuccess);
    spla::multiply(ctx, A, x, y);
    spla::multiply(ctx, 1, B, x, 1, y);
    REQUIRE(cudaStreamEndCapture(stream.get(), &graph) == cudaSuccess);
  }
  REQUIRE(cudaGraphInstantiate(&replay, graph) == cudaSuccess);
  for (const double value : {1, 2, 3}) {
    x.assign(3, value);
    REQUIRE(cudaGraphLaunch(replay, stream.get()) == cudaSuccess);
    CHECK(y == doubles{60 * value, 0, 60 * value, 300 * value});
  }
  cudaGraphExecDestroy(replay);
  cudaGraphDestroy(graph);
}

TEST_CASE("a context's first call may be captured although it needs temporary vectors") {
  const auto A = sample<double>().csr();
  array<double> y(8, 1.0);
  const spla::strided_view<double, spla::device_memory> every_other(y, 2);
  const lone_stream stream;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t replay = nullptr;
  const spla::context ctx(stream.get());
  REQUIRE(cudaStreamBeginCapture(stream.get(), cudaStreamCaptureModeGlobal) == cudaSuccess);
  CHECK_NOTHROW(spla::multiply(ctx, 1, A, spla::constant_array<double>(3, 2), 1, every_other));
  REQUIRE(cudaStreamEndCapture(stream.get(), &graph) == cudaSuccess);
  REQUIRE(cudaGraphInstantiate(&replay, graph) == cudaSuccess);
  for (int run = 0; run < 2; ++run) REQUIRE(cudaGraphLaunch(replay, stream.get()) == cudaSuccess);
  ctx.synchronize();
  CHECK(y == doubles{121, 1, 1, 1, 121, 1, 601, 1});
  cudaGraphExecDestroy(replay);
  cudaGraphDestroy(graph);
}

TEST_CASE("eight threads, with their own contexts or none, get the same answers") {
  std::mt19937 random(2);
  const auto list = with_row_lengths<double>(random, std::vector<int>(300, 700), 500);
  const auto host_x = small_values<double>(random, 500);
  const doubles expected = list.times(host_x);
  const auto unsorted = list.shuffled(random).coo();
  const array<double> x = host_x;
  std::vector<std::jthread> threads;
  threads.reserve(8);
  for (int t = 0; t < 8; ++t) {
    threads.emplace_back([&, t] {
      const lone_stream stream;
      const spla::context ctx = t < 6 ? spla::context(stream.get()) : spla::default_context();
      const csr A(ctx, unsorted);
      array<double> y(ctx, 300);
      for (int i = 0; i < 10; ++i) {
        spla::multiply(ctx, 1, A, x, 1, y);
        spla::multiply(ctx, -1, unsorted, x, 1, y);
      }
      spla::multiply(ctx, 1, A, x, 1, y);
      CHECK(y == expected);
    });
  }
}

}  // namespace
}  // namespace test::contexts
