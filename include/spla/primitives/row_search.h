// Looks entries up in an ordered CSR pattern.
#pragma once

#include <spla/backend/common/slots.h>

#include <cstddef>

namespace spla::detail {

template <class Index>
struct row_search {
  const Index* offsets;
  const Index* columns;

  // The first entry of the row whose column is not less, or the row's end.
  [[nodiscard]] SPLA_HOST_DEVICE std::size_t first_from(std::size_t row, std::size_t column) const {
    const auto first = static_cast<std::size_t>(offsets[row]);
    if (column == 0) return first;
    return first + count_at_most(columns + first, offsets[row + 1] - first, column - 1);
  }

  [[nodiscard]] SPLA_HOST_DEVICE bool holds(std::size_t row, std::size_t k,
                                            std::size_t column) const {
    return k < static_cast<std::size_t>(offsets[row + 1]) &&
           static_cast<std::size_t>(columns[k]) == column;
  }
};

}  // namespace spla::detail
