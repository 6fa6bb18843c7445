// Sorts (row, column) pairs.
#pragma once

#include <spla/formats/coordinates.h>
#include <spla/primitives/primitives.h>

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
    const std::size_t entry = starts_order ? k : order[k];
    if (starts_order) order[k] = static_cast<Position>(k);
    keys[k] = row_weight * static_cast<std::uint64_t>(at.rows[entry]) +
              column_weight * static_cast<std::uint64_t>(at.columns[entry]);
  }
};

// An entry's number, in as few bytes as a matrix with this index type needs.
template <class Index>
using position_t = std::conditional_t<sizeof(Index) <= 4, std::uint32_t, std::uint64_t>;

// The row and column of the k-th entry in sorted order. If the sort key has room for both, they are
// read from it, which saves two gathers.
template <class Coordinates, class Position>
struct sorted_places {
  Coordinates at;
  const Position* order;
  const std::uint64_t* keys;
  int column_bits;

  [[nodiscard]] SPLA_HOST_DEVICE std::uint64_t row(std::size_t k) const {
    return keys != nullptr ? keys[k] >> column_bits : static_cast<std::uint64_t>(at.rows[order[k]]);
  }
  [[nodiscard]] SPLA_HOST_DEVICE std::uint64_t column(std::size_t k) const {
    if (keys == nullptr) return static_cast<std::uint64_t>(at.columns[order[k]]);
    return keys[k] & ((std::uint64_t{1} << column_bits) - 1);
  }

  // Whether entry k is the first with its row and column.
  SPLA_HOST_DEVICE bool operator()(std::size_t k) const {
    if (k == 0) return true;
    if (keys != nullptr) return keys[k] != keys[k - 1];
    return row(k) != row(k - 1) || column(k) != column(k - 1);
  }
};

template <class Position, class Space>
struct sorted_entries {
  buffer<Position, Space> order;  // the entries' numbers; equal entries keep their order
  buffer<std::uint64_t, Space> keys;

  template <class Coordinates>
  [[nodiscard]] sorted_places<Coordinates, Position> places(const Coordinates& at) const {
    return {at, order.data(), keys.data(), bits_below(at.num_cols)};
  }
};

template <class Position, class Row, class Column, class Space>
sorted_entries<Position, Space> sort_entries(const context& ctx,
                                             const coordinates<Row, Column, Space>& at,
                                             bool by_column = true) {
  sorted_entries<Position, Space> sorted{{ctx, at.count}, {ctx, at.count}};
  const auto sort = [&](bool first, std::uint64_t row_weight, std::uint64_t column_weight,
                        int bits) {
    detail::for_each(
        ctx, Space{}, at.count,
        make_sort_keys<coordinates<Row, Column, Space>, Position>{
            at, sorted.keys.data(), sorted.order.data(), first, row_weight, column_weight});
    detail::sort_pairs(ctx, sorted.keys, sorted.order, bits);
  };
  const int row_bits = bits_below(at.num_rows);
  const int column_bits = bits_below(at.num_cols);
  if (by_column && row_bits + column_bits <= 64) {
    sort(true, std::uint64_t{1} << column_bits, 1, row_bits + column_bits);
    return sorted;
  }
  if (by_column) sort(true, 0, 1, column_bits);
  sort(!by_column, 1, 0, row_bits);
  sorted.keys = {};
  return sorted;
}

template <class Position, class Row, class Column, class Space>
buffer<Position, Space> sorted_positions(const context& ctx,
                                         const coordinates<Row, Column, Space>& at,
                                         bool by_column) {
  return detail::sort_entries<Position>(ctx, at, by_column).order;
}

}  // namespace spla::detail
