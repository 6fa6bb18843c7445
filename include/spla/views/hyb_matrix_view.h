// A view of a matrix in hybrid format: ELL for the regular part, COO for the rest.
#pragma once

#include <spla/views/coo_matrix_view.h>
#include <spla/views/ell_matrix_view.h>

#include <concepts>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

namespace spla {
namespace detail {

template <class Visit, has_format<hyb_format>... Matrices>
void visit_arrays(const Visit& visit, Matrices&... matrices) {
  detail::visit_arrays(visit, matrices.ell...);
  detail::visit_arrays(visit, matrices.coo...);
}

template <has_format<hyb_format> Matrix>
void require_consistent(std::string_view call, const Matrix& matrix) {
  const auto require_part = [&](std::string_view name, const auto& part) {
    detail::require_consistent(call, part);
    if (part.num_rows == matrix.num_rows && part.num_cols == matrix.num_cols) return;
    fail(call, name, " is ", part.num_rows, " x ", part.num_cols, " but the matrix is ",
         matrix.num_rows, " x ", matrix.num_cols);
  };
  require_part("ell", matrix.ell);
  require_part("coo", matrix.coo);
}

template <has_format<hyb_format> Matrix>
std::string layout_text(const Matrix& matrix) {
  return join(shape_text(matrix), " (ell: ", layout_text(matrix.ell),
              "; coo: ", shape_text(matrix.coo), ")");
}

}  // namespace detail

/// The sum of an `ell_matrix_view` and a `coo_matrix_view` of one shape and the same element types.
/// Only `is_valid_matrix` looks at `num_entries`. No member waits or reads an element.
template <class EllView, class CooView>
class hyb_matrix_view
    : public detail::sparse_view_base<hyb_matrix, typename CooView::row_indices_array_type,
                                      typename CooView::column_indices_array_type,
                                      typename CooView::values_array_type> {
  static_assert(std::same_as<typename EllView::index_type, typename CooView::index_type> &&
                    std::same_as<typename EllView::value_type, typename CooView::value_type> &&
                    detail::require_one_space<EllView, CooView>(),
                "spla: the parts of a HYB matrix have the same index and value types");

 public:
  using format = hyb_format;
  using ell_matrix_type = EllView;
  using coo_matrix_type = CooView;
  using view = hyb_matrix_view;
  using const_view = hyb_matrix_view<typename EllView::const_view, typename CooView::const_view>;

  EllView ell;
  CooView coo;

  hyb_matrix_view() = default;

  /// Throws `invalid_input_exception` if the parts differ in shape.
  hyb_matrix_view(EllView ell_part, CooView coo_part)
      : hyb_matrix_view::sparse_view_base{ell_part.num_rows, ell_part.num_cols,
                                          ell_part.num_entries + coo_part.num_entries},
        ell(ell_part),
        coo(coo_part) {
    detail::require_consistent("hyb_matrix_view", *this);
  }

  /// All of a `hyb_matrix`, or of another view.
  template <has_format<hyb_format> Matrix>
    requires(!std::same_as<detail::bare<Matrix>, hyb_matrix_view> && lasting_operand<Matrix> &&
             std::constructible_from<EllView, decltype((std::declval<Matrix&>().ell))>)
  hyb_matrix_view(Matrix&& matrix) : hyb_matrix_view(matrix.ell, matrix.coo) {}

  /// Resizes both parts. Throws `invalid_input_exception` past their capacity.
  void resize(std::size_t rows, std::size_t cols, std::size_t ell_entries, std::size_t coo_entries,
              std::size_t entries_per_row, std::size_t alignment = detail::present_pitch) {
    hyb_matrix_view parts = *this;
    parts.ell.resize(rows, cols, ell_entries, entries_per_row, alignment);
    parts.coo.resize(rows, cols, coo_entries);
    *this = {parts.ell, parts.coo};
  }

  /// Does not compile, and says how to swap the views or their elements.
  template <class View>
  void swap(View&& /*other*/) const {
    detail::refuse_view_swap<View>();
  }
};

/// Views the sum of an ELL and a COO matrix, owners or views. Throws as `hyb_matrix_view` does.
template <has_format<ell_format> Ell, has_format<coo_format> Coo>
auto make_hyb_matrix_view(Ell&& ell, Coo&& coo) {
  return hyb_matrix_view(spla::make_ell_matrix_view(std::forward<Ell>(ell)),
                         spla::make_coo_matrix_view(std::forward<Coo>(coo)));
}

/// Views a `hyb_matrix`, or another view; the elements are const if the owner is.
template <has_format<hyb_format> Matrix>
  requires lasting_operand<Matrix>
auto make_hyb_matrix_view(Matrix&& matrix) {
  return spla::make_hyb_matrix_view(matrix.ell, matrix.coo);
}

}  // namespace spla
