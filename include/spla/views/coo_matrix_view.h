// A view of a matrix in coordinate format.
#pragma once

#include <spla/views/array_view.h>
#include <spla/views/sparse_shape.h>

#include <cstddef>
#include <utility>

namespace spla {
namespace detail {

// Defined with the algorithms, which <spla/coo_matrix.h> brings in.
template <class Matrix>
struct coo_sorting;

// The sorting members of coo_matrix and of its view.
template <class Matrix>
class coo_sort_members {
 public:
  /// Sorts the entries by row, stably; duplicates stay. Waits. Throws `format_exception` if an
  /// index is out of range.
  void sort_by_row() { coo_sorting<Matrix>::sort(static_cast<Matrix&>(*this), false); }

  /// As `sort_by_row`, and by column within each row.
  void sort_by_row_and_column() { coo_sorting<Matrix>::sort(static_cast<Matrix&>(*this), true); }

  /// Whether the row indices never decrease. Waits.
  [[nodiscard]] bool is_sorted_by_row() const {
    return coo_sorting<Matrix>::is_sorted(static_cast<const Matrix&>(*this), false);
  }

  /// Whether the (row, column) pairs never decrease. Waits.
  [[nodiscard]] bool is_sorted_by_row_and_column() const {
    return coo_sorting<Matrix>::is_sorted(static_cast<const Matrix&>(*this), true);
  }

 private:
  friend Matrix;
  coo_sort_members() = default;
};

}  // namespace detail

/// A COO matrix over three `array_view`s that someone else owns. Entry k is `values[k]` at
/// (`row_indices[k]`, `column_indices[k]`), counting from 0. Entries may be in any order, though
/// sorted rows multiply fastest; duplicates add up.
template <class RowsView, class ColumnsView = RowsView, class ValuesView = ColumnsView>
class coo_matrix_view
    : public detail::sparse_view_base<coo_matrix, RowsView, ColumnsView, ValuesView>,
      public detail::coo_sort_members<coo_matrix_view<RowsView, ColumnsView, ValuesView>> {
 public:
  using format = coo_format;
  using row_indices_array_type = RowsView;
  using view = coo_matrix_view;
  using const_view =
      coo_matrix_view<typename RowsView::const_view, typename ColumnsView::const_view,
                      typename ValuesView::const_view>;

  RowsView row_indices;
  ColumnsView column_indices;
  ValuesView values;

  coo_matrix_view() = default;

  /// Needs `entries` elements in each array, else throws `invalid_input_exception`.
  /// `is_valid_matrix` checks what the arrays hold.
  coo_matrix_view(std::size_t rows, std::size_t cols, std::size_t entries, RowsView entry_rows,
                  ColumnsView columns, ValuesView elements)
      : coo_matrix_view::sparse_view_base{rows, cols, entries},
        row_indices(entry_rows),
        column_indices(columns),
        values(elements) {
    detail::require_consistent("coo_matrix_view", *this);
  }

  /// All of a `coo_matrix`, or of another view.
  template <viewable_as<coo_format, coo_matrix_view, ValuesView> Matrix>
  coo_matrix_view(Matrix&& matrix)
      : coo_matrix_view(matrix.num_rows, matrix.num_cols, matrix.num_entries, matrix.row_indices,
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

/// Views COO arrays: views, `array1d`s, std or Thrust vectors, or spans. Throws as
/// `coo_matrix_view` does.
template <contiguous_operand Rows, contiguous_operand Columns, contiguous_operand Values>
auto make_coo_matrix_view(std::size_t rows, std::size_t cols, std::size_t entries,
                          Rows&& row_indices, Columns&& column_indices, Values&& values) {
  return coo_matrix_view(rows, cols, entries,
                         spla::make_array1d_view(std::forward<Rows>(row_indices)),
                         spla::make_array1d_view(std::forward<Columns>(column_indices)),
                         spla::make_array1d_view(std::forward<Values>(values)));
}

/// Does not compile, and says how to wrap the pointer.
template <class... Arguments>
  requires(bare_pointer<Arguments> || ...)
auto make_coo_matrix_view(const Arguments&... /*arguments*/) {
  return detail::refuse_bare_pointer<Arguments...>();
}

/// Views a `coo_matrix`, or another view; the elements are const if the owner is.
template <has_format<coo_format> Matrix>
  requires lasting_operand<Matrix>
auto make_coo_matrix_view(Matrix&& matrix) {
  return spla::make_coo_matrix_view(matrix.num_rows, matrix.num_cols, matrix.num_entries,
                                    matrix.row_indices, matrix.column_indices, matrix.values);
}

}  // namespace spla
