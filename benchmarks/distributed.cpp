// Times the distributed product and CG on 7-point Poisson, on the host or, under nvcc, on the
// device. One rank also times the plain calls; on the device, for the seven generated matrices too.
// Usage: mpirun -n <ranks> distributed_host [points a side]
#include <spla/distributed.h>
#include <spla/krylov/cg.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <stdexcept>
#include <string>
#include <vector>

#include "ranks.h"
#include "workloads.h"

namespace {

using namespace bench::ranks;
using plain_matrix = spla::csr_matrix<int, double, space>;
using plain_vector = spla::array1d<double, space>;
using host_vector = spla::array1d<double, spla::host_memory>;

constexpr bool is_on_device = std::same_as<space, spla::device_memory>;
constexpr double tolerance = 1e-8;

// The root mean square of A x - y, by the stencil.
double poisson_error(std::int64_t side, const host_vector& x, const host_vector& y) {
  double squares = 0;
  for (std::size_t row = 0; row < y.size(); ++row) {
    double error = -y[row];
    poisson_row(side, row, [&](std::int64_t column, double value) { error += value * x[column]; });
    squares += error * error;
  }
  return y.empty() ? 0 : std::sqrt(squares / static_cast<double>(y.size()));
}

host_vector on_root(const spread_vector& x) {
  host_vector whole;
  dist::gather(x, whole);
  return whole;
}

// The median times of the two, taken by turns. The plain one runs only on a single rank.
template <class Spread, class Plain>
void compare(const std::string& name, const dist::partition& runs, int rounds, int repeats,
             const Spread& spread, const Plain& plain) {
  std::vector<double> own(rounds);
  std::vector<double> rival(rounds);
  for (int round = 0; round < rounds; ++round) {
    own[round] = milliseconds(repeats, spread);
    if (runs.num_ranks() == 1) rival[round] = milliseconds(repeats, plain);
  }
  if (runs.rank() != 0) return;
  std::ranges::sort(own);
  std::ranges::sort(rival);
  std::printf("%-20s distributed %9.4f ms", name.c_str(), own[rounds / 2]);
  if (runs.num_ranks() == 1) {
    std::printf(", plain %9.4f ms, ratio %.3f", rival[rounds / 2],
                own[rounds / 2] / rival[rounds / 2]);
  }
  std::printf("\n");
}

// Returns x and y. On one rank, `whole` is A.
std::array<host_vector, 2> time_product(const std::string& name, const spread_matrix& A,
                                        const plain_matrix& whole) {
  const dist::partition& runs = A.row_partition();
  const spread_vector x(runs, spla::random_array<double>(runs.local_size(), runs.rank()));
  spread_vector y(runs, NAN);
  const spla::spmv_plan plan(whole);
  plain_vector plain_y(whole.num_rows, NAN);
  compare(
      "multiply " + name, runs, 7, is_on_device ? 50 : 3, [&] { spla::multiply(A, x, y); },
      [&] { spla::multiply(plan, x.local(), plain_y); });
  require(runs.num_ranks() > 1 || plain_y == y.local(), "the product with " + name);
  return {on_root(x), on_root(y)};
}

void time_cg(std::int64_t side, const spread_matrix& A, const plain_matrix& whole) {
  const dist::partition& runs = A.row_partition();
  const spread_vector b(runs, 1.0);
  spread_vector x(runs);
  plain_vector plain_x(whole.num_rows);
  const auto solve = [](const auto& matrix, auto& unknowns, const auto& right) {
    spla::blas::fill(unknowns, 0);
    spla::monitor monitor(right, 10000, tolerance);
    return spla::krylov::cg(matrix, unknowns, right, monitor).iterations;
  };
  std::size_t steps = 0;
  std::size_t plain_steps = 0;
  compare(
      "CG", runs, is_on_device ? 3 : 1, 1, [&] { steps = solve(A, x, b); },
      [&] { plain_steps = solve(whole, plain_x, b.local()); });
  const host_vector ones = on_root(b);
  require(poisson_error(side, on_root(x), ones) <= 1.01 * tolerance, "CG");
  if (runs.rank() == 0) std::printf("CG took %zu steps\n", steps);
  if (runs.num_ranks() > 1) return;
  require(poisson_error(side, plain_x, ones) <= 1.01 * tolerance, "plain CG");
  std::printf("plain CG took %zu steps\n", plain_steps);
}

// What the middle rank's matrix holds in host memory, beside its rows as CSR.
void report_memory(std::int64_t side, const dist::partition& runs) {
  const auto rows = poisson_rows(side, runs);
  const double csr = 1e-6 * static_cast<double>(12 * rows.num_entries + 4 * rows.num_rows);
  for (const auto storage : {spla::plan_storage::copy, spla::plan_storage::no_copy}) {
    const double before = heap_megabytes();
    const spread_matrix A(MPI_COMM_WORLD, rows, {.storage = storage});
    if (runs.rank() != runs.num_ranks() / 2) continue;
    std::printf("rank %d holds %.1f MB with %s; its rows are %.1f MB, its halo %zu elements\n",
                runs.rank(), heap_megabytes() - before,
                storage == spla::plan_storage::copy ? "a plan" : "no_copy", csr, A.halo_size());
  }
}

void run_all(std::int64_t side) {
  const auto runs = dist::partition::even(MPI_COMM_WORLD, side * side * side);
  if (runs.rank() == 0) std::printf("%d ranks, %zu rows\n", runs.num_ranks(), runs.size());
  if (!is_on_device) report_memory(side, runs);

  const spread_matrix A(MPI_COMM_WORLD, poisson_rows(side, runs));
  plain_matrix whole;
  if (runs.num_ranks() == 1) whole = A.diagonal_block();
  const auto [x, y] = time_product("Poisson", A, whole);
  require(poisson_error(side, x, y) <= 1e-14, "the product");
  time_cg(side, A, whole);

  if (!is_on_device || runs.num_ranks() > 1) return;
  for (const bench::workload& each : bench::workloads) {
    whole = each.make();
    time_product(each.name, spread_matrix(MPI_COMM_WORLD, whole), whole);
  }
}

}  // namespace

int main(int argc, char** argv) {
  return run_on_ranks([&] {
    const int side = argc > 1 ? std::stoi(argv[1]) : 200;
    if (side < 1 || side > 100000) throw std::invalid_argument("the side must be 1 to 100000");
    run_all(side);
  });
}
