// Lists of (row, column) pairs: whether they are in order, and where each row starts.
#pragma once

#include <spla/backend/common/product_rows.h>
#include <spla/primitives/primitives.h>

#include <cstddef>
#include <cstdint>

namespace spla::detail {

enum class entry_order : std::uint8_t { by_row, by_row_and_column, sorted_and_unique };

// The row and column of each entry. All indices must lie inside the shape.
template <class Row, class Column, class Space>
struct coordinates {
  const Row* rows;
  const Column* columns;
  std::size_t count;
  std::size_t num_rows;
  std::size_t num_cols;
};

template <class Matrix>
auto coordinates_of(const Matrix& coo) {
  return coordinates<row_array_value<Matrix>, typename Matrix::index_type,
                     typename Matrix::memory_space>{coo.row_indices.raw_data(),
                                                    coo.column_indices.raw_data(), coo.num_entries,
                                                    coo.num_rows, coo.num_cols};
}

template <class Coordinates>
struct next_is_out_of_order {
  Coordinates at;
  entry_order order;

  SPLA_HOST_DEVICE bool operator()(std::size_t k) const {
    if (at.rows[k] != at.rows[k + 1]) return at.rows[k] > at.rows[k + 1];
    if (order == entry_order::by_row) return false;
    if (at.columns[k] != at.columns[k + 1]) return at.columns[k] > at.columns[k + 1];
    return order == entry_order::sorted_and_unique;
  }
};

// Waits.
template <class Row, class Column, class Space>
bool is_in_order(const context& ctx, const coordinates<Row, Column, Space>& at, entry_order order) {
  if (at.count < 2) return true;
  const next_is_out_of_order<coordinates<Row, Column, Space>> falls{at, order};
  return detail::find_first(ctx, Space{}, at.count - 1, falls) == at.count - 1;
}

template <class Index>
struct offset_of_row {
  const Index* entry_rows;
  std::size_t entries;
  Index* offsets;

  SPLA_HOST_DEVICE void operator()(std::size_t row) const {
    offsets[row] = static_cast<Index>(count_below(entry_rows, entries, row));
  }
};

// CSR's offsets for ascending row indices.
template <class Index, class Space>
auto offsets_of_rows(const context& ctx, array_view<Index, Space> entry_rows, std::size_t rows) {
  buffer<bare<Index>, Space> offsets(ctx, rows + 1);
  detail::for_each(
      ctx, Space{}, offsets.size(),
      offset_of_row<bare<Index>>{entry_rows.raw_data(), entry_rows.size(), offsets.data()});
  return offsets;
}

}  // namespace spla::detail
