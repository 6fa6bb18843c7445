// The transpose and the adjoint of a matrix, as views.
#pragma once

#include <spla/core/scalar.h>
#include <spla/views/array2d_view.h>
#include <spla/views/sparse_shape.h>

#include <cstddef>
#include <string_view>

namespace spla {

/// What `transposed` and `adjoint` return for a sparse matrix: a read-only view of the same arrays.
/// `Flipped` is false only for the conjugate, `transposed(adjoint(A))`. No member waits or throws.
template <class View, bool Conjugated = false, bool Flipped = true>
struct transposed_view {
  using format = transposed_format;
  using index_type = typename View::index_type;
  using value_type = typename View::value_type;
  using memory_space = typename View::memory_space;
  using view = transposed_view;
  using const_view = transposed_view;
  template <class OtherSpace>
  struct rebind {
    using type = csr_matrix<typename View::container::index_type, value_type, OtherSpace>;
  };
  using container = typename rebind<memory_space>::type;
  static constexpr bool is_conjugated = Conjugated;
  static constexpr bool is_flipped = Flipped;

  std::size_t num_rows = 0;
  std::size_t num_cols = 0;
  std::size_t num_entries = 0;

  /// The matrix as it is stored.
  View base;

  transposed_view() = default;
  explicit transposed_view(const View& stored)
      : num_rows(Flipped ? stored.num_cols : stored.num_rows),
        num_cols(Flipped ? stored.num_rows : stored.num_cols),
        num_entries(stored.num_entries),
        base(stored) {}
};

namespace detail {

template <has_format<transposed_format> View>
void require_consistent(std::string_view call, const View& view) {
  require_consistent(call, view.base);
  if (const View made(view.base);
      view.num_rows != made.num_rows || view.num_cols != made.num_cols) {
    fail(call, "the transposed view is ", view.num_rows, " x ", view.num_cols, " but its base is ",
         view.base.num_rows, " x ", view.base.num_cols);
  }
}

template <class Visit, has_format<transposed_format> View>
void visit_arrays(const Visit& visit, const View& view) {
  visit_arrays(visit, view.base);
}

template <bool Conjugate, class Matrix>
auto flip(const Matrix& matrix) {
  using view = typename Matrix::const_view;
  constexpr bool conjugates = Conjugate && complex_value<typename Matrix::value_type>;
  if constexpr (sparse_operand<Matrix>)
    require_consistent(Conjugate ? "adjoint" : "transposed", matrix);
  if constexpr (dense_operand<Matrix>) {
    static_assert(!conjugates, "spla: a complex dense matrix has no adjoint view");
    return view(matrix).T();
  } else if constexpr (!has_format<Matrix, transposed_format>) {
    return transposed_view<view, conjugates>(view(matrix));
  } else if constexpr (Matrix::is_flipped && Matrix::is_conjugated == conjugates) {
    return matrix.base;
  } else {
    return transposed_view < decltype(matrix.base), Matrix::is_conjugated != conjugates,
           !Matrix::is_flipped > (matrix.base);
  }
}

}  // namespace detail

/// The transpose of any matrix or view, read-only and over the same memory: an operand of
/// `multiply`, and a source for `convert`, `copy`, `print` and every constructor. A temporary owner
/// does not compile. Does not wait. Throws `invalid_input_exception` if A's arrays do not fit its
/// shape.
template <class Matrix>
  requires((sparse_operand<Matrix> || dense_operand<Matrix>) && lasting_operand<Matrix>)
auto transposed(Matrix&& A) {
  return detail::flip<false>(A);
}

/// The conjugate transpose; otherwise as `transposed`. A dense matrix must be real.
template <class Matrix>
  requires((sparse_operand<Matrix> || dense_operand<Matrix>) && lasting_operand<Matrix>)
auto adjoint(Matrix&& A) {
  return detail::flip<true>(A);
}

}  // namespace spla
