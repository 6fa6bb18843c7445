// Chooses the kernel for a product over the caller's semiring. That must see each entry once, with
// its duplicates added, so a matrix that may hold duplicates is first sorted into a copy.
#pragma once

#include <spla/backend/cuda/block_rows_multiply.h>
#include <spla/backend/host/block_rows_multiply.h>
#include <spla/formats/coordinates.h>
#include <spla/formats/csr_adapter.h>
#include <spla/formats/verify.h>
#include <spla/primitives/copy_elements.h>
#include <spla/primitives/for_each_entry.h>

#include <cstddef>
#include <cstdint>

namespace spla::detail {

template <class Offset>
struct mark_row_start {
  const Offset* offsets;
  bool* starts_row;

  SPLA_HOST_DEVICE void operator()(std::size_t row) const {
    if (offsets[row] != offsets[row + 1]) starts_row[offsets[row]] = true;
  }
};

template <class Column>
struct next_column_does_not_rise {
  const Column* columns;
  const bool* starts_row;

  SPLA_HOST_DEVICE bool operator()(std::size_t k) const {
    return columns[k + 1] <= columns[k] && !starts_row[k + 1];
  }
};

// Each `is_ordered` takes a valid matrix that has slots, says whether columns rise within every
// row, and waits. Where they do, `multiply_by_rows` takes the matrix as it is.
template <has_format<csr_format, bsr_format> Matrix>
bool is_ordered(const context& ctx, const Matrix& matrix) {
  const std::size_t pairs = matrix.column_indices.size() - 1;
  const buffer<bool, space_of<Matrix>> starts_row(ctx, pairs + 1);
  detail::clear_bytes(ctx, whole(starts_row));
  detail::for_each(ctx, space_of<Matrix>{}, matrix.row_offsets.size() - 1,
                   mark_row_start<typename Matrix::row_offsets_array_type::value_type>{
                       matrix.row_offsets.raw_data(), starts_row.data()});
  const next_column_does_not_rise<typename Matrix::index_type> falls{
      matrix.column_indices.raw_data(), starts_row.data()};
  return detail::find_first(ctx, space_of<Matrix>{}, pairs, falls) == pairs;
}

template <has_format<coo_format> Matrix>
bool is_ordered(const context& ctx, const Matrix& matrix) {
  return detail::is_in_order(ctx, coordinates_of(matrix), entry_order::sorted_and_unique);
}

template <class Ring>
struct finish_empty_row {
  Ring ring;

  SPLA_HOST_DEVICE void operator()(std::size_t row) const { ring.finish(row, ring.zero()); }
};

template <has_format<csr_format> Matrix, class Input, class Ring>
void multiply_by_rows(const context& ctx, const Matrix& matrix, const Input* x, const Ring& ring) {
  using rows = block_rows<0, row_array_value<Matrix>, typename Matrix::index_type,
                          typename Matrix::value_type, Input, Ring>;
  detail::multiply_block_rows(
      ctx, space_of<Matrix>{},
      rows{matrix.row_offsets.raw_data(), matrix.column_indices.raw_data(),
           matrix.values.raw_data(), x, ring, matrix.num_rows, matrix.num_entries});
}

template <has_format<coo_format> Matrix, class Input, class Ring>
void multiply_by_rows(const context& ctx, const Matrix& matrix, const Input* x, const Ring& ring) {
  const auto offsets = detail::offsets_of_rows(ctx, matrix.row_indices, matrix.num_rows);
  const auto csr = spla::make_csr_matrix_view(matrix.num_rows, matrix.num_cols, matrix.num_entries,
                                              whole(offsets), matrix.column_indices, matrix.values);
  detail::multiply_by_rows(ctx, input_of("multiply", csr), x, ring);
}

template <class Matrix, class Input, class Ring>
void multiply_sorted_copy(const context& ctx, const Matrix& matrix, const Input* x,
                          const Ring& ring) {
  const auto sorted = detail::in_order<own_index_t<Matrix>>(ctx, "multiply", matrix);
  detail::multiply_by_rows(ctx, sorted.view, x, ring);
}

template <sparse_operand Matrix, class Input, class Ring>
void multiply_over(const context& ctx, const Matrix& matrix, const Input* x, const Ring& ring) {
  require_no_fault("multiply", structure_fault(ctx, matrix));
  if (matrix.num_cols == 0 || slots_of(matrix).count == 0) {
    detail::for_each(ctx, space_of<Matrix>{}, matrix.num_rows, finish_empty_row<Ring>{ring});
    return;
  }
  if constexpr (requires { is_ordered(ctx, matrix); }) {
    if (is_ordered(ctx, matrix)) {
      multiply_by_rows(ctx, matrix, x, ring);
      return;
    }
  }
  detail::multiply_sorted_copy(ctx, matrix, x, ring);
}

}  // namespace spla::detail
