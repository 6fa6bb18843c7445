// A front, as the kernels of both memory spaces see it.
//
// A front is the dense matrix of a supernode's rows. Its first columns, the panel, become part of
// the factor. The rest, its update or contribution block, are added to its parent's front. The
// rows of all fronts, called front rows, are numbered together in the order of the work.
#pragma once

#include <spla/backend/common/search.h>
#include <spla/core/checked_size.h>
#include <spla/core/scalar.h>

#include <cstddef>
#include <cstdint>

namespace spla::detail {

using front_row_id = std::uint32_t;

struct front {
  // The panel is factored so many columns at a step, and the rest updated in tiles of half that.
  static constexpr std::uint32_t step = 32;
  static constexpr std::uint32_t tile = 16;

  std::uint64_t panel;   // where it starts in L, by columns
  std::uint64_t update;  // where it starts in the storage that L is part of, by columns
  front_row_id first_row;
  std::uint32_t first_column;  // of L
  std::uint32_t columns;
  std::uint32_t rows;

  [[nodiscard]] SPLA_HOST_DEVICE std::size_t update_rows() const { return rows - columns; }
  [[nodiscard]] std::size_t update_size() const { return update_rows() * update_rows(); }
  [[nodiscard]] SPLA_HOST_DEVICE std::size_t panel_size() const {
    return std::size_t{rows} * columns;
  }

  [[nodiscard]] SPLA_HOST_DEVICE std::uint32_t step_width(std::uint32_t first) const {
    return lesser(columns - first, std::uint32_t{step});
  }
};

struct front_lists {
  const front* fronts;
  const std::uint32_t* front_of_row;
  const front_row_id* row_in_parent;  // for the rows of an update
  const front_row_id* source_starts;  // the inverse: the children's rows that go to each row
  const front_row_id* sources;
  const front_row_id* pivot_row;  // where each row's unknown is eliminated; these rise in a front

  // The row of a front that stands for the unknown with this pivot row.
  [[nodiscard]] SPLA_HOST_DEVICE front_row_id row_in(const front& own, front_row_id pivot) const {
    const front_row_id update = own.first_row + own.columns;
    if (pivot < update) return pivot;
    return update + static_cast<front_row_id>(
                        detail::count_below(pivot_row + update, own.update_rows(), pivot));
  }
};

}  // namespace spla::detail
