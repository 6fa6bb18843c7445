// A run of consecutive rows or columns.
#pragma once

#include <concepts>
#include <cstddef>

namespace spla {

/// The indices from `first` up to, but not including, `last`. The call that takes it checks it.
struct index_range {
  std::size_t first;
  std::size_t last;

  /// Explicit, because a bare `{1, 3}` looks like a list of two indices.
  template <std::integral First, std::integral Last>
  explicit index_range(First first_index, Last last_index)
      : first(static_cast<std::size_t>(first_index)), last(static_cast<std::size_t>(last_index)) {}
};

}  // namespace spla
