// Sorts (row, column) pairs.
#pragma once

#include <spla/detail/coordinates.h>
#include <spla/detail/primitives.h>

#include <bit>
#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace spla::detail {

template <class Coordinates, class Position>
struct make_sort_keys {
  Coordinates at;
  std::uint64_t* keys;
  Position* order;
  bool starts_order;
  std::uint64_t row_weight;
  std::uint64_t column_weight;

  SPLA_HOST_DEVICE void operator()(std::size_t k) const {
    if (starts_order) order[k] = static_cast<Position>(k);
    keys[k] = row_weight * static_cast<std::uint64_t>(at.rows[order[k]]) +
              column_weight * static_cast<std::uint64_t>(at.columns[order[k]]);
  }
};

// An entry's number, in as few bytes as a matrix with this index type needs.
template <class Index>
using position_t = std::conditional_t<sizeof(Index) <= 4, std::uint32_t, std::uint64_t>;

// The entries' numbers in sorted order; equal entries keep theirs.
template <class Position, class Row, class Column, class Space>
buffer<Position, Space> sorted_positions(const context& ctx,
                                         const coordinates<Row, Column, Space>& at,
                                         bool by_column) {
  buffer<Position, Space> order(ctx, at.count);
  const buffer<std::uint64_t, Space> keys(ctx, at.count);
  const auto sort = [&](bool first, std::uint64_t row_weight, std::uint64_t column_weight,
                        int bits) {
    detail::for_each(ctx, Space{}, at.count,
                     make_sort_keys<coordinates<Row, Column, Space>, Position>{
                         at, keys.data(), order.data(), first, row_weight, column_weight});
    detail::sort_by_key(ctx, Space{}, whole(keys), whole(order), bits);
  };
  const auto row_bits = static_cast<int>(std::bit_width(at.num_rows - 1));
  const auto column_bits = static_cast<int>(std::bit_width(at.num_cols - 1));
  if (!by_column) {
    sort(true, 1, 0, row_bits);
  } else if (row_bits + column_bits <= 64) {
    sort(true, std::uint64_t{1} << column_bits, 1, row_bits + column_bits);
  } else {
    sort(true, 0, 1, column_bits);
    sort(false, 1, 0, row_bits);
  }
  return order;
}

}  // namespace spla::detail
