// The options of smoothed aggregation.
//   spla::precond::aggregation::smoothed_aggregation M(A, {.smoother_degree = 2});
#pragma once

#include <cstddef>
#include <optional>

namespace spla::precond::aggregation {

/// The choices for `smoothed_aggregation`.
struct multigrid_options {
  /// From 0 to 1. With A scaled to a unit diagonal, entry (i, j) is weak if it is below this times
  /// the largest off-diagonal entry of both row i and row j; one with the diagonal's sign counts
  /// for a tenth of its size. Aggregates do not grow along weak entries. At 0 only the pattern
  /// counts, which keeps the unknowns of one node together if full blocks join them. The default is
  /// 0.15, or 0 with several near-null vectors.
  std::optional<double> strength_threshold = std::nullopt;

  /// From 1 to 8: the degree of the Chebyshev smoother, before and after each coarse correction.
  /// Degree 1 is weighted Jacobi.
  std::size_t smoother_degree = 3;

  /// Up to 4096. A level with at most this many rows is the last, and is solved directly.
  std::size_t coarsest_rows = 200;

  /// At least 1. A last level that is too large to solve directly is only smoothed.
  std::size_t max_levels = 25;
};

}  // namespace spla::precond::aggregation
