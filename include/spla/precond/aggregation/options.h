// What a caller can ask of a multigrid hierarchy, and what it says of itself.
#pragma once

#include <cstddef>
#include <optional>

namespace spla::precond::aggregation {

/// The choices for `smoothed_aggregation`.
struct multigrid_options {
  /// From 0 to 1. With A scaled to a unit diagonal, an entry is weak if it is less than this times
  /// the largest off the diagonal in each of its two rows, and aggregates do not grow along weak
  /// entries. At 0 the pattern alone counts, which keeps the unknowns of one node together where
  /// full blocks join them. If it is not set it is 0.15, or 0 with several near-null vectors.
  std::optional<double> strength_threshold = std::nullopt;

  /// From 1 to 8: the degree of the Chebyshev smoother, before and after each coarse correction.
  /// Degree 1 is weighted Jacobi.
  std::size_t smoother_degree = 3;

  /// Up to 4096. A level with at most this many rows is the last, and is solved directly.
  std::size_t coarsest_rows = 200;

  /// At least 1. A last level that is too large to solve directly is only smoothed.
  std::size_t max_levels = 25;
};

/// The size of one level's matrix.
struct multigrid_level {
  std::size_t rows = 0;
  std::size_t entries = 0;

  friend bool operator==(const multigrid_level&, const multigrid_level&) = default;
};

}  // namespace spla::precond::aggregation
