// direct::lu and direct::ldlt against UMFPACK, sequential MUMPS and KLU, on the same BLAS. Each
// uses the best ordering that it has. Every solution is checked.
#include <dmumps_c.h>
#include <suitesparse/klu.h>
#include <suitesparse/umfpack.h>

#include <array>
#include <iostream>

#include "direct_systems.h"

namespace {

using bench::direct_problem;
using bench::host_matrix;
using bench::host_vector;
using bench::milliseconds;
using bench::solver_times;

void require(bool succeeded, const std::string& who) {
  if (!succeeded) throw std::runtime_error(who + " failed");
}

// The first call of `factor` may allocate what later ones reuse.
template <class Analyse, class Factor, class Solve>
solver_times time_rival(const char* who, const direct_problem& problem, const Analyse& analyse,
                        const Factor& factor, const Solve& solve) {
  solver_times times;
  times.analyse = milliseconds(1, analyse);
  times.first_factor = milliseconds(1, factor);
  times.refactor = milliseconds(bench::repeats_for(times.first_factor / 3), factor);
  host_vector x;
  times.solve = milliseconds(3, [&] { solve(x = problem.b); });
  problem.verify(who, x, 1e-9);
  return times;
}

// `columns` is A's transpose, whose rows are the columns that SuiteSparse takes.
void time_umfpack(const direct_problem& problem, const host_matrix& columns) {
  std::array<double, UMFPACK_CONTROL> control{};
  std::array<double, UMFPACK_INFO> info{};
  umfpack_di_defaults(control.data());
  control[UMFPACK_ORDERING] = UMFPACK_ORDERING_CHOLMOD;  // AMD, or METIS if that fills much less
  const std::vector<SuiteSparse_long> offsets(columns.row_offsets.begin(),
                                              columns.row_offsets.end());
  const std::vector<SuiteSparse_long> rows(columns.column_indices.begin(),
                                           columns.column_indices.end());
  const double* const values = columns.values.raw_data();
  const auto n = static_cast<SuiteSparse_long>(columns.num_rows);
  void* symbolic = nullptr;
  void* numeric = nullptr;
  double entries = 0;
  solver_times times = time_rival(
      "UMFPACK", problem,
      [&] {
        require(umfpack_dl_symbolic(n, n, offsets.data(), rows.data(), values, &symbolic,
                                    control.data(), info.data()) == UMFPACK_OK,
                "UMFPACK");
      },
      [&] {
        umfpack_dl_free_numeric(&numeric);
        require(umfpack_dl_numeric(offsets.data(), rows.data(), values, symbolic, &numeric,
                                   control.data(), info.data()) == UMFPACK_OK,
                "UMFPACK");
        entries = info[UMFPACK_LNZ] + info[UMFPACK_UNZ] - static_cast<double>(n);
      },
      [&](host_vector& x) {
        umfpack_dl_solve(UMFPACK_A, offsets.data(), rows.data(), values, x.raw_data(),
                         problem.b.raw_data(), numeric, control.data(), info.data());
      });
  umfpack_dl_free_numeric(&numeric);
  umfpack_dl_free_symbolic(&symbolic);
  times.entries = entries;
  times.print("UMFPACK");
}

// This is its factor with pivoting, like spla's refactor, and not the one that reuses old pivots.
void time_klu(const direct_problem& problem, host_matrix columns) {
  klu_common common;
  klu_defaults(&common);
  int* const offsets = columns.row_offsets.raw_data();
  int* const rows = columns.column_indices.raw_data();
  const auto n = static_cast<int>(columns.num_rows);
  klu_symbolic* symbolic = nullptr;
  klu_numeric* numeric = nullptr;
  double entries = 0;
  solver_times times = time_rival(
      "KLU", problem, [&] { symbolic = klu_analyze(n, offsets, rows, &common); },
      [&] {
        klu_free_numeric(&numeric, &common);
        numeric = klu_factor(offsets, rows, columns.values.raw_data(), symbolic, &common);
        require(numeric != nullptr, "KLU");
        entries = numeric->lnz + numeric->unz + numeric->nzoff - n;
      },
      [&](host_vector& x) { klu_solve(symbolic, numeric, n, 1, x.raw_data(), &common); });
  klu_free_numeric(&numeric, &common);
  klu_free_symbolic(&symbolic, &common);
  times.entries = entries;
  times.print("KLU");
}

// Debian's build has no METIS, so it is also given spla's order. For a matrix with zeros on its
// diagonal that is also the order in which the pairs of unknowns stay together.
void time_mumps(const direct_problem& problem, std::vector<int> places) {
  const host_matrix& A = problem.A;
  std::vector<int> rows;
  std::vector<int> columns;
  std::vector<double> values;
  for (int row = 0; row < static_cast<int>(A.num_rows); ++row) {
    for (int k = A.row_offsets[row]; k < A.row_offsets[row + 1]; ++k) {
      if (problem.is_symmetric && A.column_indices[k] > row) break;
      rows.push_back(row + 1);
      columns.push_back(A.column_indices[k] + 1);
      values.push_back(A.values[k]);
    }
  }
  DMUMPS_STRUC_C mumps{};
  const auto run = [&](int job) {
    mumps.job = job;
    dmumps_c(&mumps);
    require(mumps.infog[0] >= 0, "MUMPS, with status " + std::to_string(mumps.infog[0]) + ",");
  };
  mumps.par = 1;
  mumps.sym = problem.is_symmetric ? 2 : 0;
  mumps.comm_fortran = -987654;  // its own name for the only process
  run(-1);
  std::fill_n(mumps.icntl, 4, 0);  // no printing
  mumps.icntl[13] = 1000;          // percent of room for delayed pivots
  for (int& place : places) ++place;
  if (!places.empty()) mumps.icntl[6] = 1;
  mumps.perm_in = places.data();
  mumps.n = static_cast<int>(A.num_rows);
  mumps.nnz = static_cast<MUMPS_INT8>(values.size());
  mumps.irn = rows.data();
  mumps.jcn = columns.data();
  mumps.a = values.data();
  solver_times times = time_rival(
      "MUMPS", problem, [&] { run(1); }, [&] { run(2); },
      [&](host_vector& x) {
        mumps.rhs = x.raw_data();
        run(3);
      });
  times.entries = mumps.infog[28];
  run(-2);
  times.print(places.empty() ? "MUMPS" : "  given");
}

}  // namespace

int main(int argc, char** argv) try {
  CLI::App app("Times sparse LU and L D L^T against UMFPACK, MUMPS and KLU.");
  bench::system_choices choices{
      {"convection:36", "convection2d:500", "helmholtz:36", "stokes:250", "control:24"}};
  choices.add_to(app);
  bool is_alone = false;
  app.add_flag("--alone", is_alone, "Leave out the rivals");
  CLI11_PARSE(app, argc, argv);
  choices.for_each([&](const direct_problem& problem) {
    const solver_times own = bench::time_pivoted<spla::host_memory>(problem, choices.order(), 2);
    std::cout.flush();
    if (is_alone) return;
    host_matrix columns;
    spla::transpose(problem.A, columns);
    time_mumps(problem, {});
    using namespace spla::direct;
    const auto P = problem.is_symmetric ? ldlt_analysis(problem.A, choices.order()).permutation()
                                        : lu_analysis(problem.A, choices.order()).permutation();
    time_mumps(problem, {P.permutation.begin(), P.permutation.end()});
    try {
      time_umfpack(problem, columns);
      if (own.entries < 2e6) time_klu(problem, columns);
    } catch (const std::runtime_error& error) {
      std::printf("  %s\n", error.what());
    }
  });
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
