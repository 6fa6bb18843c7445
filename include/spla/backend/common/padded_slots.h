// The slots of DIA, ELL, HYB and BSR; slots.h describes the interface.
#pragma once

#include <spla/backend/common/slots.h>

#include <cstddef>

namespace spla::detail {

template <class T>
using slot_table = dense_elements<const T, column_major>;

// Each of these two gives the column of slot (row, k), and says which columns mean an entry.
template <class Index>
struct ell_columns {
  slot_table<Index> columns;

  SPLA_HOST_DEVICE static bool is_entry(std::size_t column, std::size_t /*cols*/) {
    return column != static_cast<std::size_t>(static_cast<Index>(-1));
  }

  template <class Value>
  SPLA_HOST_DEVICE std::size_t operator()(std::size_t row, std::size_t k,
                                          const Value& /*value*/) const {
    return static_cast<std::size_t>(columns(row, k));
  }
};

template <class Index>
struct dia_columns {
  const Index* offsets;

  SPLA_HOST_DEVICE static bool is_entry(std::size_t column, std::size_t cols) {
    return column < cols;
  }

  template <class Value>
  SPLA_HOST_DEVICE std::size_t operator()(std::size_t row, std::size_t k,
                                          const Value& value) const {
    return value == Value() ? largest_size : row + static_cast<std::size_t>(offsets[k]);
  }
};

// Numbered as they are stored, down each column of the table.
template <class Columns, class Value>
struct table_slots : direct_slots {
  using value_type = compute_t<Value>;

  static constexpr bool has_padding = true;

  std::size_t rows;
  std::size_t cols;
  Columns column_of;
  slot_table<Value> values;

  template <class Visit>
  SPLA_HOST_DEVICE void visit(std::size_t first, std::size_t last, const Visit& action) const {
    std::size_t k = first / rows;
    for (std::size_t row = first % rows; first < last; ++first) {
      const auto value = detail::read(values(row, k));
      if (const std::size_t column = column_of(row, k, value); Columns::is_entry(column, cols)) {
        action(first, row, column, value);
      }
      if (++row == rows) {
        row = 0;
        ++k;
      }
    }
  }
};

template <class View, class Columns>
table_slots<Columns, typename View::value_type> table_slots_of(const View& matrix,
                                                               Columns columns) {
  return {{matrix.values.num_entries},
          matrix.num_rows,
          matrix.num_cols,
          columns,
          detail::elements_of(matrix.values)};
}

template <has_format<dia_format> View>
auto slots_of(const View& matrix) {
  return table_slots_of(matrix,
                        dia_columns<typename View::index_type>{matrix.diagonal_offsets.raw_data()});
}

template <has_format<ell_format> View>
auto slots_of(const View& matrix) {
  return table_slots_of(
      matrix, ell_columns<typename View::index_type>{detail::elements_of(matrix.column_indices)});
}

template <class Ell, class Coo>
struct hyb_slots : direct_slots {
  using value_type = typename Coo::value_type;

  static constexpr bool has_padding = true;

  Ell ell;
  Coo coo;

  template <class Visit>
  SPLA_HOST_DEVICE void visit(std::size_t first, std::size_t last, const Visit& action) const {
    const std::size_t split = ell.count;
    if (first < split) ell.visit(first, lesser(last, split), action);
    if (last <= split) return;
    coo.visit(greater(first, split) - split, last - split,
              [&](std::size_t k, const auto&... entry) { action(split + k, entry...); });
  }
};

template <has_format<hyb_format> View>
auto slots_of(const View& matrix) {
  const auto ell = detail::slots_of(matrix.ell);
  const auto coo = detail::slots_of(matrix.coo);
  return hyb_slots<bare<decltype(ell)>, bare<decltype(coo)>>{{ell.count + coo.count}, ell, coo};
}

template <class Offset, class Column, class Value>
struct bsr_slots {
  using value_type = compute_t<Value>;

  static constexpr std::size_t run = 4;
  static constexpr bool has_padding = false;

  std::size_t count;
  std::size_t height;
  std::size_t width;
  std::size_t block_cols;
  csr_slots<Offset, Column, Value> blocks;

  [[nodiscard]] SPLA_HOST_DEVICE bool is_sound() const { return blocks.is_sound(); }
  [[nodiscard]] SPLA_HOST_DEVICE auto offset_rows() const { return blocks; }
  [[nodiscard]] SPLA_HOST_DEVICE std::size_t row_of(std::size_t k) const {
    return blocks.row_of(k / (height * width));
  }
  [[nodiscard]] SPLA_HOST_DEVICE bool starts_by(std::size_t i, std::size_t k) const {
    return blocks.starts_by(i, k / (height * width));
  }
  SPLA_HOST_DEVICE void keep_row(std::size_t i) { blocks.keep_row(i); }

  template <class Visit>
  SPLA_HOST_DEVICE void visit(std::size_t first, std::size_t last, const Visit& action) const {
    const std::size_t area = height * width;
    std::size_t i = first % area / width;
    std::size_t j = first % width;
    const auto visit_block = [&](std::size_t /*k*/, std::size_t row, std::size_t column,
                                 const auto& /*value*/) {
      const std::size_t left = lesser(column, block_cols) * width;  // a wild one must not wrap
      for (; i < height && first < last; ++first) {
        action(first, row * height + i, left + j, detail::read(blocks.values[first]));
        if (++j == width) {
          j = 0;
          ++i;
        }
      }
      i = 0;
    };
    blocks.visit(first / area, ceil_div(last, area), visit_block);
  }
};

template <has_format<bsr_format> View>
auto slots_of(const View& matrix) {
  return bsr_slots<typename View::row_offsets_array_type::value_type, typename View::index_type,
                   typename View::value_type>{
      matrix.num_entries,
      matrix.block.rows,
      matrix.block.cols,
      matrix.num_cols / matrix.block.cols,
      {matrix.num_blocks(), matrix.num_rows / matrix.block.rows, matrix.row_offsets.raw_data(),
       matrix.column_indices.raw_data(), matrix.values.raw_data()}};
}

}  // namespace spla::detail
