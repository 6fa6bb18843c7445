// spla::solve against a factor alone and against its own iterative methods, each from the matrix to
// the answer. nvcc builds this for the device. Every solution is checked.
#include <spla/solve.h>

#include <iostream>

#include "direct_systems.h"

namespace {

#if defined(__CUDACC__)
using space = spla::device_memory;
#else
using space = spla::host_memory;
#endif

// The second of two runs counts for a small system. Infinite if no method gives an answer.
double time_solve(const bench::direct_problem& problem, const spla::solve_options& options,
                  int runs) try {
  const spla::csr_matrix<int, double, space> A = problem.A;
  const spla::array1d<double, space> b = problem.b;
  spla::array1d<double, space> x;
  spla::solve_report report;
  double time = 0;
  for (int run = 0; run < runs; ++run)
    time = bench::milliseconds(1, [&] { report = spla::solve(A, x, b, options); });
  problem.verify("spla::solve", bench::host_vector(x));
  std::cout << "  " << time << " ms by " << name_of(report.attempts.back().method) << '\n';
  return time;
} catch (const spla::numerical_exception& /*error*/) {
  return HUGE_VAL;
}

void measure(const bench::direct_problem& problem) {
  const int runs = problem.A.num_rows < 50'000 ? 2 : 1;
  const auto factor =
      bench::time_cheapest_factor<space>(problem, spla::direct::ordering::automatic(), runs);
  const double chosen = time_solve(problem, {}, runs);
  const double iterative =
      time_solve(problem, {.iteration_limit = 500, .max_factor_flops = 0}, runs);
  if (chosen == HUGE_VAL) throw std::runtime_error("spla::solve failed on " + problem.name);
  std::printf("  spla::solve takes %.2f times as long as the faster of a factor and no factor\n",
              chosen / std::min(iterative, factor.analyse + factor.first_factor + factor.solve));
}

}  // namespace

int main(int argc, char** argv) try {
  CLI::App app("Times spla::solve against the methods that it chooses from.");
  bench::system_choices choices{bench::large_systems()};
  choices.add_to(app, false);
  CLI11_PARSE(app, argc, argv);
  choices.for_each(measure);
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
