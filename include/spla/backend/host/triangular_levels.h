// The length of the longest chain of dependencies below each row of a triangle.
#pragma once

#include <spla/backend/common/triangular_rows.h>
#include <spla/core/context.h>
#include <spla/core/memory_space.h>

#include <cstddef>

namespace spla::detail {

template <class Index>
void find_levels(const context& /*ctx*/, host_memory /*space*/,
                 const triangle_pattern<Index>& pattern, Index* levels) {
  for (std::size_t turn = 0; turn < pattern.size; ++turn) {
    const std::size_t row = pattern.in_turn(turn);
    Index level = 0;
    for (std::size_t rank = pattern.dependencies(row); rank-- > 0;) {
      level = greater<Index>(level, levels[pattern.columns[pattern.entry(row, rank)]] + 1);
    }
    levels[row] = level;
  }
}

}  // namespace spla::detail
