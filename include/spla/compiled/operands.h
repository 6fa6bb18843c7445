// The operands of the compiled library, whose types say no more than its code needs to know.
#pragma once

#include <spla/core/device_scope.h>
#include <spla/core/owner_shape.h>
#include <spla/iterative/concepts.h>
#include <spla/views/dense_block.h>

#include <concepts>
#include <cstdint>
#include <memory>
#include <type_traits>

namespace spla {
namespace detail {

template <class T, class Space, class Index>
constexpr bool require_compiled() {
  constexpr bool is_there =
      (std::same_as<Index, std::int32_t> &&
       (std::same_as<T, float> || std::same_as<T, double> || std::same_as<T, complex<double>>)) ||
      (std::same_as<Index, std::int64_t> && std::same_as<T, double>);
  static_assert(
      is_there,
      "spla: the compiled library has 32-bit indices with float, double and "
      "spla::complex<double>, and 64-bit indices with double; the headers take any types");
#if defined(SPLA_COMPILED_FOR_HOST_ONLY)
  static_assert(std::same_as<Space, host_memory>,
                "spla: this compiled library was built without CUDA");
#endif
  return is_there;
}

// Views the same elements, with any complex type taken as spla's.
template <class T, class View>
T* elements_as(const View& view) {
  static_assert(std::same_as<compute_t<typename View::value_type>, std::remove_const_t<T>>,
                "spla: the operands of a compiled call have one value type");
  if constexpr (complex_value<T>) {
    if (!is_aligned(view.raw_data(), alignof(T)))
      fail("compiled", "complex values must be aligned to ", alignof(T), " bytes");
  }
  return reinterpret_cast<T*>(view.raw_data());
}

// The part of an object that only the library knows. The deleter is the library's too.
template <class State>
using compiled_state = std::unique_ptr<State, void (*)(State*)>;

// `after_all_streams`, for code that may have no CUDA headers.
template <class Space>
const context& compiled_default_context();

}  // namespace detail

namespace compiled {

/// What a compiled call takes as a matrix: any CSR matrix or view with these types, or its
/// `transposed` or `adjoint`. Callers never need to name it.
template <class T, class Space, class Index>
struct matrix_ref {
  using stored_view = csr_matrix_view<array_view<const Index, Space>,
                                      array_view<const Index, Space>, array_view<const T, Space>>;

  stored_view stored;  ///< The matrix as it is stored.
  bool is_flipped = false;
  bool is_conjugated = false;

  /// Does not wait. Throws `invalid_input_exception` if A's arrays do not fit its shape.
  template <has_format<csr_format> Matrix>
  matrix_ref(const Matrix& A) {
    detail::require_one_space<stored_view, Matrix>();
    const auto view = detail::input_of("compiled", A);
    stored = {view.num_rows,       view.num_cols,
              view.num_entries,    view.row_offsets,
              view.column_indices, {detail::elements_as<const T>(view.values), view.values.size()}};
  }

  template <has_format<csr_format> View, bool Conjugated>
  matrix_ref(const transposed_view<View, Conjugated>& A) : matrix_ref(A.base) {
    is_flipped = true;
    is_conjugated = Conjugated;
  }
};

/// What a compiled call takes as a vector or a dense matrix. T is const for an input. An output
/// must already have its shape. Callers never need to name it.
template <class T, class Space>
struct columns_ref {
  detail::dense_block<T> block;  ///< The elements.

  /// Does not wait. Throws `invalid_input_exception` for complex values off a 16-byte boundary.
  template <columns_operand X>
  columns_ref(X&& x) {  // NOLINT(bugprone-forwarding-reference-overload): it is no columns_operand
    const auto view = detail::view_of("compiled", x);
    detail::require_one_space<array_view<T, Space>, decltype(view)>();
    const auto given = detail::block_of(view);
    block = {detail::elements_as<T>(detail::as_matrix(view).values), given.rows, given.cols,
             given.pitch, given.transposed};
  }
};

}  // namespace compiled

namespace detail {

// The specialization of a compiled class that suits a matrix.
template <template <class, class, class> class Class, class Matrix>
using compiled_for = Class<compute_t<typename Matrix::value_type>, typename Matrix::memory_space,
                           typename Matrix::index_type>;

}  // namespace detail
}  // namespace spla

// Lets a compiled class's arguments be deduced from its matrix and one optional setting.
#define SPLA_DEDUCE_COMPILED(name, Setting)                                                  \
  template <sparse_operand Matrix>                                                           \
  name(const context&, const Matrix&, const Setting& = {})                                   \
      -> name<detail::compute_t<typename Matrix::value_type>, typename Matrix::memory_space, \
              typename Matrix::index_type>;                                                  \
  template <sparse_operand Matrix>                                                           \
  name(const Matrix&, const Setting& = {})                                                   \
      ->name<detail::compute_t<typename Matrix::value_type>, typename Matrix::memory_space,  \
             typename Matrix::index_type>
