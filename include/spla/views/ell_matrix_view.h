// A view of a matrix in ELLPACK format.
#pragma once

#include <spla/views/array2d_view.h>
#include <spla/views/sparse_shape.h>

#include <cstddef>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

namespace spla {
namespace detail {

template <class Visit, has_format<ell_format>... Matrices>
void visit_arrays(const Visit& visit, Matrices&... matrices) {
  visit(matrices.column_indices...);
  visit(matrices.values...);
}

template <has_format<ell_format> Matrix>
void require_consistent(std::string_view call, const Matrix& matrix) {
  require_shape_fits<Matrix>(call, matrix.num_rows, matrix.num_cols, matrix.num_entries);
  const std::size_t width = matrix.column_indices.num_cols;
  require_slots(call, "column_indices", matrix.column_indices, matrix.num_rows, width);
  require_slots(call, "values", matrix.values, matrix.num_rows, width);
}

template <has_format<ell_format> Matrix>
std::string layout_text(const Matrix& matrix) {
  return join(shape_text(matrix), " in ", matrix.values.num_cols, " slots a row");
}

}  // namespace detail

/// An ELL matrix over two column-major `array2d_view`s that someone else owns. `values(i, k)` is at
/// row i and column `column_indices(i, k)`. A slot whose column is `invalid_index` is padding,
/// wherever it is and whatever its value. Entries may be in any order; duplicates add up. Only
/// `is_valid_matrix` looks at `num_entries`. No member waits or reads an element.
template <class ColumnsView, class ValuesView = ColumnsView>
class ell_matrix_view
    : public detail::sparse_view_base<ell_matrix, ColumnsView, ColumnsView, ValuesView> {
  static_assert(std::is_signed_v<typename ColumnsView::value_type> &&
                    !detail::by_rows<typename ColumnsView::orientation> &&
                    !detail::by_rows<typename ValuesView::orientation>,
                "spla: ELL has signed indices and column-major arrays");

 public:
  using format = ell_format;
  using view = ell_matrix_view;
  using const_view =
      ell_matrix_view<typename ColumnsView::const_view, typename ValuesView::const_view>;
  static constexpr typename ColumnsView::value_type invalid_index = -1;

  ColumnsView column_indices;
  ValuesView values;

  ell_matrix_view() = default;

  /// Needs two arrays of one shape with `rows` rows, else throws `invalid_input_exception`. Their
  /// pitches may differ. `is_valid_matrix` checks what they hold.
  ell_matrix_view(std::size_t rows, std::size_t cols, std::size_t entries, ColumnsView columns,
                  ValuesView elements)
      : ell_matrix_view::sparse_view_base{rows, cols, entries},
        column_indices(columns),
        values(elements) {
    detail::require_consistent("ell_matrix_view", *this);
  }

  /// All of an `ell_matrix`, or of another view.
  template <viewable_as<ell_format, ell_matrix_view, ValuesView> Matrix>
  ell_matrix_view(Matrix&& matrix)
      : ell_matrix_view(matrix.num_rows, matrix.num_cols, matrix.num_entries, matrix.column_indices,
                        matrix.values) {}

  /// Views the same memory in another shape, with the current pitches unless an alignment is given.
  /// Throws `invalid_input_exception` past its capacity.
  void resize(std::size_t rows, std::size_t cols, std::size_t entries, std::size_t entries_per_row,
              std::size_t alignment = detail::present_pitch) {
    *this = {rows, cols, entries,
             detail::resized_slots(column_indices, rows, entries_per_row, alignment),
             detail::resized_slots(values, rows, entries_per_row, alignment)};
  }

  /// Does not compile, and says how to swap the views or their elements.
  template <class View>
  void swap(View&& /*other*/) const {
    detail::refuse_view_swap<View>();
  }
};

/// Views ELL arrays: column-major `array2d`s or views. Throws as `ell_matrix_view` does.
template <dense_operand Columns, dense_operand Values>
auto make_ell_matrix_view(std::size_t rows, std::size_t cols, std::size_t entries,
                          Columns&& column_indices, Values&& values) {
  return ell_matrix_view(rows, cols, entries,
                         spla::make_array2d_view(std::forward<Columns>(column_indices)),
                         spla::make_array2d_view(std::forward<Values>(values)));
}

/// Views an `ell_matrix`, or another view; the elements are const if the owner is.
template <has_format<ell_format> Matrix>
  requires lasting_operand<Matrix>
auto make_ell_matrix_view(Matrix&& matrix) {
  return spla::make_ell_matrix_view(matrix.num_rows, matrix.num_cols, matrix.num_entries,
                                    matrix.column_indices, matrix.values);
}

}  // namespace spla
