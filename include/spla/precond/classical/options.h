// The options of classical multigrid.
//   spla::precond::classical_multigrid M(A, {.strength_threshold = 0.5});
#pragma once

#include <cstddef>

namespace spla::precond {

/// The choices for `classical_multigrid`.
struct classical_options {
  /// From 0 to 1. An entry is strong if its sign is opposite to the diagonal's, and it reaches this
  /// fraction of the largest such entry in its row.
  double strength_threshold = 0.1;

  /// Up to 4096. A level with at most this many rows is the last, and is solved directly.
  std::size_t coarsest_rows = 200;

  /// At least 1. A last level that is too large to solve directly is only smoothed.
  std::size_t max_levels = 40;
};

}  // namespace spla::precond
