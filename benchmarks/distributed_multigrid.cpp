// Multigrid CG on the ranks that mpirun starts, on the systems and to the tolerance of hypre_host.
// It also prints what a V-cycle sends on each level. Every solution is checked.
#include <spla/krylov/cg.h>
#include <spla/permutation_matrix.h>
#include <spla/submatrix.h>

#include <algorithm>
#include <cstddef>
#include <cstdio>
#include <numeric>
#include <random>
#include <utility>
#include <vector>

#include "direct_systems.h"
#include "ranks.h"

namespace {

using namespace bench::ranks;

constexpr double tolerance = 1e-8;

void print_levels(const std::vector<dist::multigrid_level>& levels) {
  std::printf("  level      rows ranks exchanges messages     bytes; on one rank at most\n");
  for (std::size_t k = 0; k < levels.size(); ++k) {
    const dist::multigrid_level& level = levels[k];
    std::printf("  %5zu %9zu %5zu %9zu %8zu %9zu; %4zu %9zu\n", k, level.rows, level.ranks,
                level.exchanges, level.messages, level.bytes, level.most_messages,
                level.most_bytes);
  }
}

void shuffle(bench::host_matrix& A) {
  std::vector<int> names(A.num_rows);
  std::iota(names.begin(), names.end(), 0);
  std::ranges::shuffle(names, std::mt19937(1));
  spla::permutation_matrix<int, spla::host_memory>(A.num_rows, names).symmetric_permute(A);
}

void measure(bench::direct_problem problem, int runs, bool repartitions) {
  if (repartitions) shuffle(problem.A);
  const auto rows = dist::partition::even(MPI_COMM_WORLD, problem.A.num_rows);
  bench::host_matrix own;
  spla::submatrix(problem.A, spla::index_range(rows.first(), rows.first() + rows.local_size()),
                  spla::index_range(0, rows.size()), own);
  spread_matrix A(MPI_COMM_WORLD, spla::csr_matrix<int, double, space>(own));
  spread_vector b(rows, problem.b.subarray(rows.first(), rows.local_size()));
  dist::repartition moved;
  if (repartitions) {
    const std::size_t before = A.halo_size();
    const double time = milliseconds(1, [&] {
      moved = dist::repartition(A);
      A = moved.apply(A);
    });
    b = moved.apply(b);
    if (rows.rank() == rows.num_ranks() / 2)
      std::printf("repartitioning takes %.0f ms, and the middle rank's halo from %zu to %zu\n",
                  time, before, A.halo_size());
  }
  for (int run = 1; run <= runs; ++run) {
    spread_vector x(rows);
    dist::smoothed_aggregation<int, double, space> M;
    const double set_up = milliseconds(1, [&] { M = dist::smoothed_aggregation(A); });
    spla::monitor monitor(b, 500, tolerance);
    const double solve = milliseconds(1, [&] { spla::krylov::cg(A, x, b, monitor, M); });
    if (run != runs) continue;
    const double update = milliseconds(1, [&] { M.update_values(A); });
    const auto levels = M.levels();
    bench::host_vector all;
    dist::gather(repartitions ? moved.undo(x) : x, all);
    require(rows.rank() != 0 || problem.relative_residual(all) <= 1.05 * tolerance, problem.name);
    if (rows.rank() != 0) continue;
    std::printf(
        "%-20s %2d ranks %3zu steps; set-up %7.0f, solve %7.0f, both %7.0f, update %7.0f ms\n",
        problem.name.c_str(), rows.num_ranks(), monitor.iteration_count(), set_up, solve,
        set_up + solve, update);
    print_levels(levels);
  }
}

}  // namespace

int main(int argc, char** argv) try {
  CLI::App app("Times multigrid across ranks.");
  bench::system_choices choices{{"poisson:200", "elasticity:40"}};
  choices.add_to(app, false);
  int runs = 1;
  app.add_option("--runs", runs, "The last of so many counts")->check(CLI::PositiveNumber);
  bool repartitions = false;
  app.add_flag("--repartition", repartitions, "Shuffle the unknowns, and then repartition");
  CLI11_PARSE(app, argc, argv);
  return run_on_ranks([&] {
    choices.for_each(
        [&](bench::direct_problem problem) { measure(std::move(problem), runs, repartitions); });
  });
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
