// The solvers on real matrices and large grids, against the step counts of SciPy and PyAMG.
#include <spla/gallery/poisson.h>
#include <spla/io/matrix_market.h>
#include <spla/krylov/bicgstab.h>
#include <spla/krylov/cg.h>
#include <spla/krylov/gmres.h>
#include <spla/precond/aggregation/smoothed_aggregation.h>
#include <spla/precond/diagonal.h>

#include <algorithm>
#include <string>
#include <utility>

#include "data.h"
#include "systems.h"

// Under the sanitizers these take many minutes.
#if !defined(__SANITIZE_ADDRESS__)
namespace solver_files_test {
namespace {

using test::array;
using test::space;

template <class T>
using matrix = spla::csr_matrix<int, T, space>;

constexpr double tolerance = 1e-8;

// Whatever the reason, the result must be true of x. Returns the first step within the tolerance.
template <class T, class Solve>
std::size_t check_honest(const matrix<T>& A, std::size_t limit, const Solve& solve,
                         bool must_converge = false) {
  const array<T> b(A.num_rows, T(1));
  array<T> x(A.num_rows);
  spla::monitor<T> watch(b, limit, tolerance);
  const spla::solve_result result = solve(x, b, watch);
  const double residual = test::relative_residual(A, x, b);
  CAPTURE(result);
  CAPTURE(residual);
  CHECK((result.converged() || !must_converge));
  // The solver's own product rounds, so the two norms need not agree to many digits.
  if (result.converged()) CHECK(residual <= 1.1 * tolerance);
  if (!result.converged()) CHECK(residual > 0.5 * tolerance);
  if (result.reason == spla::stop_reason::iteration_limit) CHECK(result.iterations == limit);
  if (result.converged()) return result.iterations;
  const auto is_within = [&](double norm) { return norm <= watch.tolerance(); };
  return std::ranges::find_if(watch.residuals, is_within) - watch.residuals.begin();
}

template <class T>
void check_reference_steps(const matrix<T>& A, const test::table_row& row, bool tries_plain) {
  const auto steps_with = [&](const std::string& column, const auto&... M) {
    CAPTURE(column);
    const auto limit = static_cast<std::size_t>(1.1 * std::stod(row.at(column)));
    const bool converges = std::stod(row.at(column + "_res")) <= tolerance;
    const auto solve = [&](auto& x, const auto& b, auto& watch) {
      return spla::krylov::cg(A, x, b, watch, M...);
    };
    return static_cast<double>(check_honest(A, limit, solve, converges));
  };
  const auto check_near = [&](const std::string& column, const auto&... M) {
    if (std::stod(row.at(column + "_res")) > tolerance) return;
    CHECK(steps_with(column, M...) >= 0.9 * std::stod(row.at(column)));
  };
  if (tries_plain) {
    check_near("cg");
    check_near("jacobi_cg", spla::precond::diagonal(A));
  }
  steps_with("sa_jacobi_cg", spla::precond::aggregation::smoothed_aggregation(A));
}

template <class Check>
void with_matrix_file(const std::string& name, const Check& check) {
  const auto path = test::data_folder("matrices") / name;
  const auto read = [&]<class T>(matrix<T> A) {
    spla::io::read_matrix_market_file(A, path);
    check(A);
  };
  if (spla::io::read_matrix_market_header_file(path).field ==
      spla::io::matrix_market_field::complex) {
    read(matrix<spla::complex<double>>());
  } else {
    read(matrix<double>());
  }
}

TEST_CASE("solver data: step counts are those of the reference") {
  constexpr bool is_on_device = std::same_as<space, spla::device_memory>;
  for (const auto& row : test::read_table(test::data_folder("matrices") / "solver-reference.tsv")) {
    const std::string name = row.at("matrix");
    CAPTURE(name);
    if (name.ends_with(".gz")) {
      with_matrix_file(name, [&](const auto& A) { check_reference_steps(A, row, true); });
      continue;
    }
    const std::size_t side = std::stoul(name.substr(name.find('_') + 1));
    matrix<double> A;
    if (name.starts_with("poisson5pt")) {
      spla::gallery::poisson5pt(A, side, side);
    } else {
      spla::gallery::poisson7pt(A, side, side, side);
    }
    // Thousands of steps on a million rows take minutes on a small host.
    check_reference_steps(A, row, is_on_device || A.num_rows < 1'000'000);
  }
}

TEST_CASE("solver data: each square matrix gets a right answer or an honest reason") {
  for (const auto& row : test::read_table(test::data_folder("matrices") / "expected.tsv")) {
    if (row.at("rows") != row.at("cols")) continue;
    CAPTURE(row.at("file"));
    with_matrix_file(row.at("file"), [&](const auto& A) {
      const auto check_methods = [&](const auto&... M) {
        using namespace spla::krylov;
        check_honest(A, 150, [&](auto& x, auto& b, auto& m) { return cg(A, x, b, m, M...); });
        check_honest(A, 150, [&](auto& x, auto& b, auto& m) { return bicgstab(A, x, b, m, M...); });
        check_honest(A, 150,
                     [&](auto& x, auto& b, auto& m) { return gmres(A, x, b, 20, m, M...); });
      };
      check_methods();
      try {
        check_methods(spla::precond::aggregation::smoothed_aggregation(A));
      } catch (const spla::numerical_exception& error) {
        test::exact diagonal = 0;
        for (const auto& [i, j, value] : test::exact_entries(A).entries) {
          if (i == j && std::cmp_equal(i, error.row())) diagonal += value;
        }
        CHECK(std::abs(diagonal) == 0);
      }
    });
  }
}

}  // namespace
}  // namespace solver_files_test
#endif
