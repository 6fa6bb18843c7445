// A triangle of a matrix as the back ends see it: as it was given, and as a plan stores it.
#pragma once

#include <spla/backend/common/product_rows.h>
#include <spla/backend/common/search.h>

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace spla::detail {

// One triangle of a square CSR pattern whose columns rise within each row. A row's dependencies
// are its entries strictly inside the triangle, the farthest from the diagonal first.
template <class Index>
struct triangle_pattern {
  std::size_t size;
  const Index* offsets;
  const Index* columns;
  bool is_upper;

  // The row that plain substitution solves at a step. The map is its own inverse.
  [[nodiscard]] SPLA_HOST_DEVICE std::size_t in_turn(std::size_t step) const {
    return is_upper ? size - 1 - step : step;
  }

  // Where a row's dependency is stored. The diagonal, if there is one, follows the last.
  [[nodiscard]] SPLA_HOST_DEVICE std::size_t entry(std::size_t row, std::size_t rank) const {
    return is_upper ? offsets[row + 1] - 1 - rank : offsets[row] + rank;
  }

  [[nodiscard]] SPLA_HOST_DEVICE std::size_t rank(std::size_t row, std::size_t entry) const {
    return is_upper ? offsets[row + 1] - 1 - entry : entry - offsets[row];
  }

  [[nodiscard]] SPLA_HOST_DEVICE std::size_t length(std::size_t row) const {
    return static_cast<std::size_t>(offsets[row + 1] - offsets[row]);
  }

  [[nodiscard]] SPLA_HOST_DEVICE std::size_t dependencies(std::size_t row) const {
    const std::size_t k = row_search<Index>{offsets, columns}(row, is_upper ? row + 1 : row).entry;
    return is_upper ? offsets[row + 1] - k : k - offsets[row];
  }

  [[nodiscard]] SPLA_HOST_DEVICE bool depends(std::size_t row, std::size_t column) const {
    return is_upper ? column > row : column < row;
  }
};

// The rows that one warp solves together, of which none depends on another; or those that one host
// thread solves in turn.
template <class Index>
struct triangular_slice {
  static constexpr unsigned lane_entries = 4;  // what a lane keeps in registers while it waits
  static constexpr unsigned widest = 5;

  Index first;
  Index gate;           // it sleeps until the step before this one is solved; 0 for no sleep
  std::uint32_t width;  // a row has 2^width lanes
};

// The triangle as CSR, with its rows in an order in which each follows its dependencies.
template <class Index, class Value>
struct triangular_rows {
  std::size_t size;
  const std::conditional_t<sizeof(Index) <= 4, std::uint32_t, std::uint64_t>* row_of_step;
  const Index* offsets;
  const Index*
      needed;  // where an entry's unknown is: at its step on the device, its row on the host
  const Value* values;
  const Value* diagonal;  // null for ones
  std::size_t slice_count;
  const triangular_slice<Index>* slices;  // one more marks the end; the host may have none
};

// The scratch memory of a solve on the device: the unknowns by step, and a counter.
template <class Sum>
constexpr std::size_t substitution_bytes(std::size_t rows) {
  return (rows + 1) * sizeof(Sum);
}

template <class T>
struct spaced_elements {
  T* first;
  std::size_t stride;

  SPLA_HOST_DEVICE T& operator[](std::size_t i) const { return first[i * stride]; }
};

}  // namespace spla::detail
