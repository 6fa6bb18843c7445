// What a triangular plan promises of streams, graphs and memory.
#include <spla/triangular_solve.h>

#include <memory>

#include "reference.h"
#include "streams.h"

namespace triangular_device_test {

TEST_CASE("a triangular solve allocates nothing, keeps to its stream and can be captured") {
  const test::lone_stream stream;
  const auto allocator = std::make_shared<test::counting_allocator>();
  const spla::context ctx(stream.get(), allocator);
  const auto L = test::entry_list<double>{2, 2, {{0, 0, 2}, {1, 0, 1}, {1, 1, 4}}}.csr();
  const spla::triangular_plan plan(ctx, L, spla::triangle::lower);
  test::array<double> x = std::vector<double>{64, 64};
  const std::size_t blocks = allocator->made;

  stream.stall();
  plan.solve(ctx, x, x);
  CHECK(cudaStreamQuery(stream.get()) == cudaErrorNotReady);
  ctx.synchronize();
  CHECK(test::to_std(x) == std::vector<double>{32, 8});

  cudaGraph_t graph = nullptr;
  cudaGraphExec_t replay = nullptr;
  REQUIRE(cudaStreamBeginCapture(stream.get(), cudaStreamCaptureModeGlobal) == cudaSuccess);
  plan.solve(ctx, x, x);
  REQUIRE(cudaStreamEndCapture(stream.get(), &graph) == cudaSuccess);
  REQUIRE(cudaGraphInstantiate(&replay, graph) == cudaSuccess);
  for (int run = 0; run < 2; ++run) CHECK(cudaGraphLaunch(replay, stream.get()) == cudaSuccess);
  ctx.synchronize();
  CHECK(test::to_std(x) == std::vector<double>{8, -2.5});
  CHECK(allocator->made == blocks);
  cudaGraphExecDestroy(replay);
  cudaGraphDestroy(graph);
}

}  // namespace triangular_device_test
