// What may be passed as a vector or a matrix. Public signatures are written in these concepts.
#pragma once

#include <spla/core/device_reference.h>
#include <spla/core/scalar.h>
#include <spla/views/formats.h>

#include <concepts>
#include <cstdint>
#include <iterator>
#include <span>
#include <type_traits>

namespace spla {

struct index_range;

namespace detail {

struct product_access;

template <class X>
using bare = std::remove_cvref_t<X>;

template <class X>
concept owner = std::same_as<bare<X>, typename bare<X>::container>;

}  // namespace detail

/// One of spla's containers or views.
template <class X>
concept spla_type = requires {
  typename detail::bare<X>::format;
  typename detail::bare<X>::const_view;
};

/// A container or view in one of these formats.
template <class X, class... Formats>
concept has_format =
    spla_type<X> && (std::same_as<typename detail::bare<X>::format, Formats> || ...);

/// A pointer or an iterator to consecutive elements, on the host or from Thrust.
template <class X>
concept contiguous_position = detail::contiguous<X>;

/// Consecutive elements: an `array1d` or its view, a std or Thrust vector, a span or a C array.
template <class X>
concept contiguous_operand =
    (spla_type<X> && detail::bare<X>::is_contiguous) || (!spla_type<X> && requires(X& x) {
      std::size(x);
      { std::begin(x) } -> contiguous_position;
    });

/// A `contiguous_operand`, a strided view, or a generated array such as `constant_array`.
template <class X>
concept vector_operand = has_format<X, array1d_format> || contiguous_operand<X>;

/// An `array2d` or its view.
template <class X>
concept dense_operand = has_format<X, array2d_format>;

/// A dense matrix, or a vector that stands for one column.
template <class X>
concept columns_operand = dense_operand<X> || vector_operand<X>;

/// A CSR or COO matrix, or its view.
template <class X>
concept csr_or_coo_operand = has_format<X, csr_format, coo_format>;

/// A format that stores padding beside its entries. Its header adds overloads that the shared code
/// finds by unqualified calls, so a program compiles only the formats that it includes.
template <class X>
concept padded_operand = has_format<X, dia_format, ell_format, hyb_format, bsr_format>;

/// Any sparse format, and the transposed and adjoint views of each.
template <class X>
concept sparse_operand = csr_or_coo_operand<X> || padded_operand<X> ||
                         has_format<X, permutation_format, transposed_format>;

/// A permutation matrix, or its transposed view.
template <class X>
concept permutation_operand = has_format<X, permutation_format> ||
                              has_format<decltype(detail::bare<X>::base), permutation_format>;

/// Any sparse or dense matrix.
template <class X>
concept matrix_operand = sparse_operand<X> || dense_operand<X>;

/// Any vector or matrix.
template <class X>
concept any_operand = vector_operand<X> || matrix_operand<X>;

/// A sparse matrix or an `spmv_plan`.
template <class X>
concept product_operand =
    sparse_operand<X> || std::derived_from<detail::bare<X>, detail::product_access>;

/// A sparse and a dense matrix, in either order.
template <class Left, class Right>
concept sparse_and_dense = (product_operand<Left> && dense_operand<Right>) ||
                           (dense_operand<Left> && sparse_operand<Right>);

/// Some rows or columns: an `index_range`, or a vector of their numbers.
template <class X>
concept index_selection = std::same_as<X, index_range> || vector_operand<X>;

/// A real number, or a vector with one for each unknown.
template <class X>
concept damping_operand = std::is_arithmetic_v<X> || vector_operand<X>;

/// A pointer to numbers. It is never an operand, since it has no size or memory space.
template <class X>
concept bare_pointer =
    std::is_pointer_v<X> && detail::number<std::remove_cv_t<std::remove_pointer_t<X>>>;

/// Anything but a temporary container, of which a view would dangle at once.
template <class X>
concept lasting_operand = std::is_lvalue_reference_v<X> || (spla_type<X> && !detail::owner<X>) ||
                          std::ranges::enable_borrowed_range<detail::bare<X>>;

/// Whether a view of `To` can view elements of type `From`: the same type, or its const form.
template <class From, class To>
concept viewable_element = std::same_as<From, To> || std::same_as<const From, To>;

/// A matrix whose arrays `View` can refer to. The view of a const container must be read-only.
template <class Matrix, class Format, class View, class Values>
concept viewable_as = !std::same_as<detail::bare<Matrix>, View> && has_format<Matrix, Format> &&
                      lasting_operand<Matrix> &&
                      std::constructible_from<Values, decltype((std::declval<Matrix&>().values))>;

namespace detail {

template <class Matrix>
struct own_index {
  using type = std::int32_t;  // a dense matrix has none
};

template <sparse_operand Matrix>
struct own_index<Matrix> {
  using type = typename Matrix::container::index_type;
};

template <class Matrix>
using own_index_t = typename own_index<Matrix>::type;

// In these formats a zero is padding, so new values can change the pattern.
template <class View>
constexpr bool drops_zeros() {
  if constexpr (has_format<View, transposed_format>) {
    return drops_zeros<decltype(View::base)>();
  } else {
    return has_format<View, dia_format, array2d_format>;
  }
}

template <class Order>
inline constexpr bool by_rows = std::same_as<Order, row_major>;

template <class Order>
using other_order = std::conditional_t<by_rows<Order>, column_major, row_major>;

}  // namespace detail
}  // namespace spla
