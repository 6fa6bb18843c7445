// What `spla::solve` tells of its work.
#pragma once

#include <spla/iterative/solve_result.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <ostream>
#include <string>
#include <string_view>
#include <vector>

namespace spla {

/// The methods among which `spla::solve` chooses.
enum class solve_method : std::uint8_t {
  cholesky,
  ldlt,
  lu,
  /// CG with smoothed aggregation.
  multigrid_cg,
  /// BiCGStab with ILU(0).
  ilu_bicgstab,
  /// BiCGStab with `precond::ilut`.
  ilut_bicgstab,
  /// BiCGStab with classical multigrid.
  multigrid_bicgstab,
  /// BiCGStab with `precond::saddle_point`.
  saddle_bicgstab,
  /// `dense::least_squares`, on a dense copy.
  dense_qr,
  /// `ldlt` of [I A; A^H 0]. If that is singular, CGLS with a factor of the slightly damped
  /// problem.
  augmented_ldlt,
  cgls
};

/// The enumerator's name, such as "cholesky".
constexpr std::string_view name_of(solve_method method) {
  constexpr std::array<std::string_view, 11> names{"cholesky",
                                                   "ldlt",
                                                   "lu",
                                                   "multigrid_cg",
                                                   "ilu_bicgstab",
                                                   "ilut_bicgstab",
                                                   "multigrid_bicgstab",
                                                   "saddle_bicgstab",
                                                   "dense_qr",
                                                   "augmented_ldlt",
                                                   "cgls"};
  return names.at(static_cast<std::size_t>(method));
}

/// One method that was tried.
struct solve_attempt {
  solve_method method = solve_method::lu;

  /// What was seen of A that led to it.
  std::string why;

  /// Empty if it gave the answer.
  std::string failure;

  /// Why its Krylov steps last stopped. For a factor it is `converged` or, on failure, `breakdown`.
  stop_reason reason = stop_reason::breakdown;

  /// Its Krylov steps, or its solves with a factor.
  std::size_t steps = 0;

  /// The residual's norm over that of x = 0, before the first step and after each; for least
  /// squares, that of the normal equations. It is empty if the set-up failed.
  std::vector<double> residuals;

  double setup_seconds = 0;
  double solve_seconds = 0;
};

/// How a solve went. With several right-hand sides, each figure is that of the worst.
struct solve_report {
  /// The method that gave the answer.
  solve_method method = solve_method::lu;

  /// x solves exactly a system whose rows differ from the given ones by this fraction of their
  /// size. For least squares it is A^H (b - A x), beside the terms of which that is the sum.
  double backward_error = 0;

  /// An estimate of the largest error in an element of x, over its largest element. It includes
  /// what rounding A and b can do, so it is large if A is ill-conditioned. Near 1 or above, no
  /// digit of x can be trusted.
  double error_estimate = 0;

  /// norm(b - A x) / norm(b).
  double relative_residual = 0;

  /// Whether A turned out to lack full rank, so that x is one solution of many, and
  /// `error_estimate` is its distance from the nearest. `augmented_ldlt` counts columns that are
  /// dependent to half their digits. An iterative method may solve a consistent system without
  /// finding out.
  bool is_singular = false;

  /// In the order in which they were made.
  std::vector<solve_attempt> attempts;
};

/// Writes a line for each attempt, and one for the answer.
inline std::ostream& operator<<(std::ostream& stream, const solve_report& report) {
  for (const solve_attempt& attempt : report.attempts) {
    stream << name_of(attempt.method) << ", since " << attempt.why << ": ";
    if (attempt.failure.empty()) {
      stream << attempt.steps << (attempt.steps == 1 ? " step\n" : " steps\n");
    } else {
      stream << attempt.failure << '\n';
    }
  }
  return stream << (report.is_singular ? "A is singular; " : "") << "backward error "
                << report.backward_error << ", error about " << report.error_estimate << '\n';
}

}  // namespace spla
