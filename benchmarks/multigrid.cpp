// Multigrid with default settings, from the matrix to a relative residual of 1e-8: CG with smoothed
// aggregation, or else GMRES with classical multigrid or the saddle point's preconditioner. nvcc
// builds this for the device. Every solution is checked.
#include <spla/krylov/cg.h>
#include <spla/krylov/gmres.h>
#include <spla/precond/aggregation/rigid_body_modes.h>
#include <spla/precond/fields/saddle_point.h>

#include <iostream>

#include "direct_systems.h"

namespace {

#if defined(__CUDACC__)
using space = spla::device_memory;
#else
using space = spla::host_memory;
#endif
using matrix = spla::csr_matrix<int, double, space>;
using vector = spla::array1d<double, space>;

constexpr double tolerance = 1e-8;

template <class Make>
void time_method(const bench::direct_problem& problem, const char* method, const Make& make) {
  const matrix A = problem.A;
  const vector b = problem.b;
  vector x(A.num_rows);
  decltype(make(A)) M;
  const double set_up = bench::milliseconds(1, [&] { M = make(A); });
  spla::monitor monitor(b, 500, tolerance);
  const double solve = bench::milliseconds(1, [&] {
    if (problem.is_definite) {
      spla::krylov::cg(A, x, b, monitor, M);
    } else {
      spla::krylov::gmres(A, x, b, 50, monitor, M);
    }
  });
  if (!(problem.relative_residual(x) <= 1.05 * tolerance))
    throw std::runtime_error("the solve did not converge for " + problem.name);
  std::printf("%-26s %-12s %3zu steps; set-up %7.0f, solve %7.0f, both %7.0f ms",
              problem.name.c_str(), method, monitor.iteration_count(), set_up, solve,
              set_up + solve);
  if constexpr (requires { M.update_values(A); }) {
    std::printf("; update %.2f of a set-up; complexity %.2f",
                bench::milliseconds(1, [&] { M.update_values(A); }) / set_up,
                M.operator_complexity());
  }
  std::printf("\n");
}

// Of `bench::elasticity`.
spla::array2d<double, space> coordinates(std::size_t nodes) {
  const auto side = static_cast<std::size_t>(std::lround(std::cbrt(nodes)));
  spla::array2d<double, spla::host_memory> places(nodes, 3);
  for (std::size_t node = 0; node < nodes; ++node) {
    for (std::size_t axis = 0, rest = node; axis < 3; ++axis, rest /= side)
      places(node, axis) = static_cast<double>(rest % side);
  }
  return places;
}

void measure(const bench::direct_problem& problem) {
  namespace precond = spla::precond;
  using precond::aggregation::smoothed_aggregation;
  if (problem.is_definite) {
    time_method(problem, "aggregation", [](const matrix& A) { return smoothed_aggregation(A); });
  } else if (problem.name.starts_with("stokes") || problem.name.starts_with("oseen")) {
    time_method(problem, "saddle point", [](const matrix& A) { return precond::saddle_point(A); });
  } else {
    time_method(problem, "classical",
                [](const matrix& A) { return precond::classical_multigrid(A); });
  }
  if (!problem.name.starts_with("elasticity")) return;
  const auto places = coordinates(problem.A.num_rows / 3);
  time_method(problem, "coordinates", [&](const matrix& A) {
    return smoothed_aggregation(A, precond::aggregation::rigid_body_modes(places));
  });
}

}  // namespace

int main(int argc, char** argv) try {
  CLI::App app("Times the set-up, solve and update of multigrid.");
  bench::system_choices choices{bench::multigrid_systems()};
  choices.add_to(app, false);
  CLI11_PARSE(app, argc, argv);
  choices.for_each(measure);
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
