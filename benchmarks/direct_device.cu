// The sparse factors on the GPU. Every solution is checked.
#include <spla/direct/queued.h>
#include <spla/direct/schur_complement.h>

#include <iostream>
#include <numeric>

#include "batch_timing.h"
#include "device_timer.h"
#include "direct_systems.h"

namespace {

// On the last unknowns, which on a grid are a face. S is checked by the sums of its rows.
void time_schur(const bench::direct_problem& problem, std::size_t count) {
  using vector = spla::array1d<double, spla::device_memory>;
  const spla::csr_matrix<int, double, spla::device_memory> A = problem.A;
  const std::size_t others = A.num_rows - count;
  std::vector<std::size_t> chosen(count);
  std::iota(chosen.begin(), chosen.end(), others);
  spla::array2d<double, spla::device_memory> S;
  const auto inner = spla::direct::schur_complement(A, chosen, S);
  const double time = bench::milliseconds(1, [&] { spla::direct::schur_complement(A, chosen, S); });

  // With x = 1 on the chosen unknowns and A x = 0 on the others, A x = S x on the chosen.
  bench::host_vector x(A.num_rows, 1);
  std::fill_n(x.begin(), others, 0);
  bench::direct_problem condensed = problem;
  spla::multiply(-1, problem.A, x, 0, condensed.b);
  inner.solve(x.subarray(0, others), condensed.b.subarray(0, others));
  vector sums(count);
  spla::multiply(S, vector(count, 1), sums);
  std::ranges::fill(condensed.b, 0);
  spla::copy(sums, condensed.b.subarray(others, count));
  condensed.verify("the Schur complement", x);
  std::printf("%s: the Schur complement on %zu unknowns takes %.1f ms\n", problem.name.c_str(),
              count, time);
}

// A refactor and a solve, by the factor that waits and by a graph of the queued one's calls.
template <template <class...> class Factor, template <class...> class Queued>
void time_graph(const bench::direct_problem& problem) {
  using spla::device_memory;
  using spla::detail::check;
  const spla::csr_matrix<int, double, device_memory> A = problem.A;
  const spla::array1d<double, device_memory> b = problem.b;
  spla::array1d<double, device_memory> x(b.size());
  const spla::context ctx(cudaStreamPerThread);
  Factor<double, device_memory> factor(ctx, A);
  const double waiting = bench::milliseconds(5, [&] {
    factor.refactor(ctx, A);
    factor.solve(ctx, x, b);
  });
  Queued<double, device_memory> queued(ctx, A);
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t replay = nullptr;
  check(cudaStreamBeginCapture(ctx.stream(), cudaStreamCaptureModeGlobal), "capturing");
  queued.refactor(ctx, A);
  queued.solve(ctx, x, b);
  check(cudaStreamEndCapture(ctx.stream(), &graph), "capturing");
  check(cudaGraphInstantiate(&replay, graph), "instantiating the graph");
  x.assign(b.size(), 0);
  const double replayed = bench::milliseconds(5, [&] {
    check(cudaGraphLaunch(replay, ctx.stream()), "launching the graph");
    if (queued.status(ctx) != spla::direct::queued_status::ok)
      throw std::runtime_error("the queued factor failed on " + problem.name);
  });
  problem.verify("the graph", bench::host_vector(x), 1e-14);
  std::printf("%s: a refactor and a solve take %.2f ms, and %.2f ms in a graph\n",
              problem.name.c_str(), waiting, replayed);
  check(cudaGraphExecDestroy(replay), "freeing the graph");
  check(cudaGraphDestroy(graph), "freeing the graph");
}

}  // namespace

int main(int argc, char** argv) try {
  CLI::App app("Times sparse Cholesky, L D L^T and LU.");
  bench::system_choices choices{bench::large_systems()};
  choices.add_to(app);
  std::size_t members = 0;
  std::size_t looped = 500;
  app.add_option("--batch", members, "Time a batch of so many members for each system instead")
      ->check(CLI::Range(1, 1'000'000));
  app.add_option("--looped", looped, "The members that the batch's rival is timed on")
      ->check(CLI::PositiveNumber);
  std::size_t chosen = 0;
  app.add_option("--schur", chosen, "Time the Schur complement on so many last unknowns instead")
      ->check(CLI::Range(1, 100'000));
  bool in_graph = false;
  app.add_flag("--graph", in_graph, "Time the queued factors in a CUDA graph instead");
  CLI11_PARSE(app, argc, argv);
  std::printf("%s\n", bench::device_and_runtime().c_str());
  choices.for_each([&](const bench::direct_problem& problem) {
    if (chosen != 0) {
      time_schur(problem, std::min(chosen, problem.A.num_rows));
    } else if (in_graph && problem.is_symmetric) {
      time_graph<spla::direct::ldlt, spla::direct::queued_ldlt>(problem);
    } else if (in_graph) {
      time_graph<spla::direct::lu, spla::direct::queued_lu>(problem);
    } else if (members != 0) {
      bench::time_batch<spla::device_memory>(problem, members, std::min(looped, members));
    } else {
      bench::time_cheapest_factor<spla::device_memory>(problem, choices.order(), 2);
    }
  });
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
