// A view of a permutation matrix.
#pragma once

#include <spla/core/context.h>
#include <spla/views/operand.h>

#include <cstddef>
#include <string_view>
#include <utility>

namespace spla {

template <class Index, class Space>
class permutation_matrix;
template <class ArrayView>
class permutation_matrix_view;

namespace detail {

// Defined with the algorithms, which <spla/permutation_matrix.h> brings in.
template <class View>
struct symmetric_permuting;

// What permutation_matrix and its view share.
template <class Derived, class ArrayView>
class permutation_members {
 public:
  using format = permutation_format;
  using index_type = typename ArrayView::value_type;
  using value_type = index_type;
  using memory_space = typename ArrayView::memory_space;
  using container = permutation_matrix<index_type, memory_space>;
  using view = permutation_matrix_view<ArrayView>;
  using const_view = permutation_matrix_view<typename ArrayView::const_view>;
  template <class OtherSpace>
  struct rebind {
    using type = permutation_matrix<index_type, OtherSpace>;
  };

  /// Renumbers a square matrix of any format: entry (i, j) moves to (`permutation[i]`,
  /// `permutation[j]`), which makes it P^T A P. A sparse result is sorted and merged.
  ///
  /// Waits. Throws `invalid_input_exception` if the sizes differ, `format_exception` if the array
  /// is not a permutation, and otherwise as `convert`; A is then as it was.
  template <matrix_operand Matrix>
  void symmetric_permute(const context& ctx, Matrix&& A) const {
    symmetric_permuting<const_view>::apply(ctx, static_cast<const Derived&>(*this), A);
  }

  template <matrix_operand Matrix>
  void symmetric_permute(Matrix&& A) const {
    symmetric_permute(default_context(), A);
  }

 private:
  friend Derived;
  permutation_members() = default;
};

template <has_format<permutation_format> Matrix>
void require_consistent(std::string_view call, const Matrix& P) {
  const std::size_t size = P.permutation.size();
  require_shape_fits<Matrix>(call, size, size, size);
  if (P.num_rows == size && P.num_cols == size && P.num_entries == size) return;
  fail(call, "permutation has ", size, " elements but the matrix is ", shape_text(P));
}

template <class Visit, has_format<permutation_format> View>
void visit_arrays(const Visit& visit, const View& P) {
  visit(P.permutation);
}

}  // namespace detail

/// A permutation matrix over an `array_view` that someone else owns. Row i has its 1 in column
/// `permutation[i]`. Only `symmetric_permute` waits or reads an element.
template <class ArrayView>
class permutation_matrix_view
    : public detail::permutation_members<permutation_matrix_view<ArrayView>, ArrayView> {
 public:
  std::size_t num_rows = 0;
  std::size_t num_cols = 0;
  std::size_t num_entries = 0;
  ArrayView permutation;

  permutation_matrix_view() = default;

  /// Needs `size` elements, else throws `invalid_input_exception`.
  permutation_matrix_view(std::size_t size, ArrayView columns)
      : num_rows(size), num_cols(size), num_entries(size), permutation(columns) {
    detail::require_consistent("permutation_matrix_view", *this);
  }

  /// All of a `permutation_matrix`, or of another view.
  template <has_format<permutation_format> Matrix>
    requires(!std::same_as<detail::bare<Matrix>, permutation_matrix_view> &&
             lasting_operand<Matrix> &&
             std::constructible_from<ArrayView, decltype((std::declval<Matrix&>().permutation))>)
  permutation_matrix_view(Matrix&& P) : permutation_matrix_view(P.num_rows, P.permutation) {}

  /// Views more or less of the same array. Throws `invalid_input_exception` past its capacity.
  void resize(std::size_t size) {
    ArrayView resized = permutation;
    resized.resize(size);
    *this = {size, resized};
  }

  /// Does not compile, and says how to swap the views or their elements.
  template <class View>
  void swap(View&& /*other*/) const {
    detail::refuse_view_swap<View>();
  }
};

/// Views an array as a permutation: a view, an `array1d`, a std or Thrust vector, or a span. Throws
/// as `permutation_matrix_view` does.
template <contiguous_operand Array>
auto make_permutation_matrix_view(std::size_t size, Array&& permutation) {
  return permutation_matrix_view(size, spla::make_array1d_view(std::forward<Array>(permutation)));
}

/// Views a `permutation_matrix`, or another view; the elements are const if the owner is.
template <has_format<permutation_format> Matrix>
  requires lasting_operand<Matrix>
auto make_permutation_matrix_view(Matrix&& P) {
  return spla::make_permutation_matrix_view(P.num_rows, P.permutation);
}

}  // namespace spla
