// A view of a matrix in compressed sparse row format.
#pragma once

#include <spla/views/array_view.h>
#include <spla/views/sparse_shape.h>

#include <cstddef>
#include <utility>

namespace spla {

/// A CSR matrix over three `array_view`s that someone else owns. Row i's entries are those from
/// `row_offsets[i]` to `row_offsets[i + 1]`, counting from 0, in any order; duplicates add up.
/// Offsets and columns may differ in width. No member waits or reads an element.
template <class OffsetsView, class ColumnsView = OffsetsView, class ValuesView = ColumnsView>
class csr_matrix_view
    : public detail::sparse_view_base<csr_matrix, OffsetsView, ColumnsView, ValuesView> {
 public:
  using format = csr_format;
  using row_offsets_array_type = OffsetsView;
  using view = csr_matrix_view;
  using const_view =
      csr_matrix_view<typename OffsetsView::const_view, typename ColumnsView::const_view,
                      typename ValuesView::const_view>;

  OffsetsView row_offsets;
  ColumnsView column_indices;
  ValuesView values;

  csr_matrix_view() = default;

  /// Needs `rows + 1` offsets (or none, if there are no entries) and `entries` columns and values,
  /// else throws `invalid_input_exception`. `is_valid_matrix` checks what the arrays hold.
  csr_matrix_view(std::size_t rows, std::size_t cols, std::size_t entries, OffsetsView offsets,
                  ColumnsView columns, ValuesView elements)
      : csr_matrix_view::sparse_view_base{rows, cols, entries},
        row_offsets(offsets),
        column_indices(columns),
        values(elements) {
    detail::require_consistent("csr_matrix_view", *this);
  }

  /// All of a `csr_matrix`, or of another view.
  template <viewable_as<csr_format, csr_matrix_view, ValuesView> Matrix>
  csr_matrix_view(Matrix&& matrix)
      : csr_matrix_view(matrix.num_rows, matrix.num_cols, matrix.num_entries, matrix.row_offsets,
                        matrix.column_indices, matrix.values) {}

  /// Views more or less of the same arrays. Throws `invalid_input_exception` past their capacity.
  void resize(std::size_t rows, std::size_t cols, std::size_t entries) {
    detail::resize_view(*this, rows, cols, entries);
  }

  /// Does not compile, and says how to swap the views or their elements.
  template <class View>
  void swap(View&& /*other*/) const {
    detail::refuse_view_swap<View>();
  }
};

/// Views CSR arrays: views, `array1d`s, std or Thrust vectors, or spans. Throws as
/// `csr_matrix_view` does.
template <contiguous_operand Offsets, contiguous_operand Columns, contiguous_operand Values>
auto make_csr_matrix_view(std::size_t rows, std::size_t cols, std::size_t entries,
                          Offsets&& row_offsets, Columns&& column_indices, Values&& values) {
  return csr_matrix_view(rows, cols, entries,
                         spla::make_array1d_view(std::forward<Offsets>(row_offsets)),
                         spla::make_array1d_view(std::forward<Columns>(column_indices)),
                         spla::make_array1d_view(std::forward<Values>(values)));
}

/// Does not compile, and says how to wrap the pointer.
template <class... Arguments>
  requires(bare_pointer<Arguments> || ...)
auto make_csr_matrix_view(const Arguments&... /*arguments*/) {
  return detail::refuse_bare_pointer<Arguments...>();
}

/// Views a `csr_matrix`, or another view; the elements are const if the owner is.
template <has_format<csr_format> Matrix>
  requires lasting_operand<Matrix>
auto make_csr_matrix_view(Matrix&& matrix) {
  return spla::make_csr_matrix_view(matrix.num_rows, matrix.num_cols, matrix.num_entries,
                                    matrix.row_offsets, matrix.column_indices, matrix.values);
}

}  // namespace spla
