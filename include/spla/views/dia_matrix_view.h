// A view of a matrix in diagonal format.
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

template <class Visit, has_format<dia_format>... Matrices>
void visit_arrays(const Visit& visit, Matrices&... matrices) {
  visit(matrices.diagonal_offsets...);
  visit(matrices.values...);
}

template <has_format<dia_format> Matrix>
void require_consistent(std::string_view call, const Matrix& matrix) {
  require_shape_fits<Matrix>(call, matrix.num_rows, matrix.num_cols, matrix.num_entries);
  require_slots(call, "values", matrix.values, matrix.num_rows, matrix.diagonal_offsets.size());
}

template <has_format<dia_format> Matrix>
std::string layout_text(const Matrix& matrix) {
  return join(shape_text(matrix), " in ", matrix.diagonal_offsets.size(), " diagonals");
}

}  // namespace detail

/// A DIA matrix over an `array_view` and a column-major `array2d_view` that someone else owns.
/// `values(i, d)` is at row i and column `i + diagonal_offsets[d]`. Slots outside the matrix are
/// ignored whatever they hold, and a zero is padding, not an entry. Offsets may be in any order;
/// equal ones add up. No algorithm relies on `num_entries`. No member waits or reads an element.
template <class OffsetsView, class ValuesView>
class dia_matrix_view
    : public detail::sparse_view_base<dia_matrix, OffsetsView, OffsetsView, ValuesView> {
  static_assert(std::is_signed_v<typename OffsetsView::value_type> &&
                    !detail::by_rows<typename ValuesView::orientation>,
                "spla: DIA has signed offsets and column-major values");

 public:
  using format = dia_format;
  using diagonal_offsets_array_type = OffsetsView;
  using view = dia_matrix_view;
  using const_view =
      dia_matrix_view<typename OffsetsView::const_view, typename ValuesView::const_view>;

  OffsetsView diagonal_offsets;
  ValuesView values;

  dia_matrix_view() = default;

  /// Needs `rows` values for each offset, else throws `invalid_input_exception`.
  dia_matrix_view(std::size_t rows, std::size_t cols, std::size_t entries, OffsetsView offsets,
                  ValuesView elements)
      : dia_matrix_view::sparse_view_base{rows, cols, entries},
        diagonal_offsets(offsets),
        values(elements) {
    detail::require_consistent("dia_matrix_view", *this);
  }

  /// All of a `dia_matrix`, or of another view.
  template <viewable_as<dia_format, dia_matrix_view, ValuesView> Matrix>
  dia_matrix_view(Matrix&& matrix)
      : dia_matrix_view(matrix.num_rows, matrix.num_cols, matrix.num_entries,
                        matrix.diagonal_offsets, matrix.values) {}

  /// Views the same memory in another shape, with the current pitch unless an alignment is given.
  /// Throws `invalid_input_exception` past its capacity.
  void resize(std::size_t rows, std::size_t cols, std::size_t entries, std::size_t diagonals,
              std::size_t alignment = detail::present_pitch) {
    OffsetsView offsets = diagonal_offsets;
    offsets.resize(diagonals);
    *this = {rows, cols, entries, offsets,
             detail::resized_slots(values, rows, diagonals, alignment)};
  }

  /// Does not compile, and says how to swap the views or their elements.
  template <class View>
  void swap(View&& /*other*/) const {
    detail::refuse_view_swap<View>();
  }
};

/// Views DIA arrays: any contiguous array, and a column-major `array2d` or view. Throws as
/// `dia_matrix_view` does.
template <contiguous_operand Offsets, dense_operand Values>
auto make_dia_matrix_view(std::size_t rows, std::size_t cols, std::size_t entries,
                          Offsets&& diagonal_offsets, Values&& values) {
  return dia_matrix_view(rows, cols, entries,
                         spla::make_array1d_view(std::forward<Offsets>(diagonal_offsets)),
                         spla::make_array2d_view(std::forward<Values>(values)));
}

/// Views a `dia_matrix`, or another view; the elements are const if the owner is.
template <has_format<dia_format> Matrix>
  requires lasting_operand<Matrix>
auto make_dia_matrix_view(Matrix&& matrix) {
  return spla::make_dia_matrix_view(matrix.num_rows, matrix.num_cols, matrix.num_entries,
                                    matrix.diagonal_offsets, matrix.values);
}

}  // namespace spla
