// Refuses offsets that a host product could not follow, before it writes anything.
#pragma once

#include <spla/backend/host/for_each.h>

#include <atomic>
#include <cstddef>

namespace spla::detail {

template <class Offset>
void require_rising_offsets(const Offset* offsets, std::size_t rows, std::size_t entries) {
  if (offsets[0] != 0 || static_cast<std::size_t>(offsets[rows]) != entries) {
    fail<format_exception>("multiply", "row_offsets runs from ", offsets[0], " to ", offsets[rows],
                           " but must run from 0 to the number of entries, ", entries);
  }
  // Unlike a search, this has no early exit, and so takes many rows to an instruction.
  std::atomic<bool> is_broken = false;
  detail::for_each_range(rows, [&](std::size_t first, std::size_t last) {
    unsigned falls = 0;
    SPLA_OMP(simd reduction(| : falls))
    for (std::size_t row = first; row < last; ++row) {
      falls |= offsets[row + 1] < offsets[row] ? 1U : 0U;
    }
    if (falls != 0) is_broken = true;
  });
  if (!is_broken) return;
  std::size_t row = 0;
  while (offsets[row] <= offsets[row + 1]) ++row;
  fail<format_exception>("multiply", "row_offsets falls from ", offsets[row], " to ",
                         offsets[row + 1], " at row ", row);
}

}  // namespace spla::detail
