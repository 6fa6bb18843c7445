// The checks that read the indices of DIA, ELL, HYB and BSR. Each takes a const view, and waits.
#pragma once

#include <spla/backend/common/padded_slots.h>
#include <spla/backend/cuda/reduce.h>
#include <spla/backend/host/reduce.h>
#include <spla/formats/coordinates.h>
#include <spla/formats/verify.h>
#include <spla/primitives/copy_elements.h>

#include <cstddef>
#include <string>

namespace spla::detail {

template <class Predicate>
struct one_if {
  Predicate predicate;

  SPLA_HOST_DEVICE std::size_t operator()(std::size_t i) const { return predicate(i) ? 1 : 0; }
};

struct add_counts {
  SPLA_HOST_DEVICE std::size_t operator()(std::size_t a, std::size_t b) const { return a + b; }
};

template <class Space, class Predicate>
std::size_t count_matches(const context& ctx, Space space, std::size_t count,
                          const Predicate& predicate) {
  return detail::reduce<std::size_t>(ctx, space, count, one_if<Predicate>{predicate}, add_counts{});
}

// Any offset is valid.
template <has_format<dia_format> Matrix>
std::string structure_fault(const context& /*ctx*/, const Matrix& /*matrix*/) {
  return {};
}

template <class Elements>
struct neither_column_nor_padding {
  Elements columns;
  std::size_t limit;

  SPLA_HOST_DEVICE bool operator()(std::size_t k) const {
    return columns[k] != -1 && static_cast<std::size_t>(columns[k]) >= limit;
  }
};

template <has_format<ell_format> Matrix>
std::string structure_fault(const context& ctx, const Matrix& matrix) {
  const auto& table = matrix.column_indices;
  auto columns = detail::flat_elements<column_major>(table);
  const std::size_t bad =
      detail::find_first(ctx, space_of<Matrix>{}, table.num_entries,
                         neither_column_nor_padding<decltype(columns)>{columns, matrix.num_cols});
  if (bad == table.num_entries) return {};
  const std::size_t row = bad % table.num_rows;
  const std::size_t k = bad / table.num_rows;
  return join("column_indices(", row, ", ", k, ") is ",
              detail::element_at(ctx, table.column(k), row), " but the matrix has ",
              matrix.num_cols, " columns, numbered from 0, and padding is -1");
}

template <has_format<hyb_format> Matrix>
std::string structure_fault(const context& ctx, const Matrix& matrix) {
  std::string fault = detail::structure_fault(ctx, matrix.ell);
  if (!fault.empty()) return "ell." + fault;
  fault = detail::structure_fault(ctx, matrix.coo);
  return fault.empty() ? fault : "coo." + fault;
}

template <has_format<bsr_format> Matrix>
std::string structure_fault(const context& ctx, const Matrix& matrix) {
  std::string fault = detail::offsets_fault(ctx, matrix.row_offsets, matrix.num_blocks(), "blocks");
  if (!fault.empty()) return fault;
  return detail::index_fault(ctx, "column_indices", matrix.column_indices,
                             matrix.num_cols / matrix.block.cols, "columns of blocks");
}

// Takes an owner too, since a view of a HYB matrix works out its own `num_entries`.
template <has_format<ell_format> Matrix>
std::string entry_count_fault(const context& ctx, const Matrix& matrix) {
  auto slots = detail::slots_of(input_of("is_valid_matrix", matrix));
  const std::size_t count = detail::count_matches(ctx, space_of<Matrix>{}, slots.count,
                                                  holds_entry<decltype(slots)>{slots});
  if (count == matrix.num_entries) return {};
  return join("num_entries is ", matrix.num_entries, " but ", count, " slots hold entries");
}

template <has_format<hyb_format> Matrix>
std::string entry_count_fault(const context& ctx, const Matrix& matrix) {
  const std::string fault = detail::entry_count_fault(ctx, matrix.ell);
  if (!fault.empty()) return "ell." + fault;
  const std::size_t count = matrix.ell.num_entries + matrix.coo.num_entries;
  if (count == matrix.num_entries) return {};
  return join("num_entries is ", matrix.num_entries, " but the parts have ", count);
}

template <class Index>
struct next_does_not_rise {
  const Index* indices;

  SPLA_HOST_DEVICE bool operator()(std::size_t k) const { return indices[k + 1] <= indices[k]; }
};

template <has_format<dia_format> Matrix>
bool is_ordered(const context& ctx, const Matrix& matrix) {
  const std::size_t pairs = greater<std::size_t>(matrix.diagonal_offsets.size(), 1) - 1;
  const next_does_not_rise<typename Matrix::index_type> falls{matrix.diagonal_offsets.raw_data()};
  return detail::find_first(ctx, space_of<Matrix>{}, pairs, falls) == pairs;
}

// In the transpose the columns descend, which rules out duplicates just as well.
template <has_format<dia_format> View, bool Conjugated, bool Flipped>
bool is_ordered(const context& ctx, const transposed_view<View, Conjugated, Flipped>& matrix) {
  return detail::is_ordered(ctx, matrix.base);
}

template <class Index>
struct ell_row_falls {
  slot_table<Index> columns;
  std::size_t width;

  // Whether the row's columns, and then `next`, fail to rise.
  [[nodiscard]] SPLA_HOST_DEVICE bool before(std::size_t row, Index next) const {
    for (std::size_t k = width; k-- > 0;) {
      const Index column = columns(row, k);
      if (column >= next) return true;
      if (column >= 0) next = column;
    }
    return false;
  }

  SPLA_HOST_DEVICE bool operator()(std::size_t row) const {
    return before(row, integer_range<Index>::highest);
  }
};

template <class Ell>
ell_row_falls<typename Ell::index_type> rows_falling(const Ell& ell) {
  return {detail::elements_of(ell.column_indices), ell.column_indices.num_cols};
}

template <has_format<ell_format> Matrix>
bool is_ordered(const context& ctx, const Matrix& matrix) {
  const std::size_t rows = matrix.num_rows;
  return detail::find_first(ctx, space_of<Matrix>{}, rows, rows_falling(matrix)) == rows;
}

template <class Index, class Coordinates>
struct falls_between_parts {
  ell_row_falls<Index> ell;
  Coordinates coo;

  SPLA_HOST_DEVICE bool operator()(std::size_t k) const {
    return (k == 0 || coo.rows[k] != coo.rows[k - 1]) &&
           ell.before(static_cast<std::size_t>(coo.rows[k]), coo.columns[k]);
  }
};

template <has_format<hyb_format> Matrix>
bool is_ordered(const context& ctx, const Matrix& matrix) {
  auto coo = coordinates_of(matrix.coo);
  const falls_between_parts<typename Matrix::index_type, decltype(coo)> falls{
      rows_falling(matrix.ell), coo};
  return detail::is_ordered(ctx, matrix.ell) &&
         detail::is_in_order(ctx, coo, entry_order::sorted_and_unique) &&
         detail::find_first(ctx, space_of<Matrix>{}, coo.count, falls) == coo.count;
}

}  // namespace spla::detail
