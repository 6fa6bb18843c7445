// The tags that name each storage format, and the owners that views refer to by name.
#pragma once

#include <spla/core/memory_space.h>

#include <concepts>
#include <cstdint>
#include <type_traits>

namespace spla {

/// The nested `format` type of each container and view.
struct array1d_format {};
struct array2d_format {};
struct csr_format {};
struct coo_format {};
struct dia_format {};
struct ell_format {};
struct hyb_format {};
struct bsr_format {};
struct permutation_format {};
struct transposed_format {};

/// Element (i, j) of a dense matrix is `values[i * pitch + j]`.
struct row_major {};

/// Element (i, j) of a dense matrix is `values[j * pitch + i]`.
struct column_major {};

template <class T, class Space>
class array1d;
template <class Value, class Space, class Order = row_major>
class array2d;
template <class Index, class Value, class Space>
class csr_matrix;
template <class Index, class Value, class Space>
class coo_matrix;
template <class Index, class Value, class Space>
class dia_matrix;
template <class Index, class Value, class Space>
class ell_matrix;
template <class Index, class Value, class Space>
class hyb_matrix;
template <class Index, class Value, class Space>
class bsr_matrix;

namespace detail {

template <class X>
using bare = std::remove_cvref_t<X>;

template <class X>
concept spla_type = requires {
  typename bare<X>::format;
  typename bare<X>::const_view;
};

template <class X>
concept owner = spla_type<X> && std::same_as<bare<X>, typename bare<X>::container>;

template <class X, class... Formats>
concept has_format = spla_type<X> && (std::same_as<typename bare<X>::format, Formats> || ...);

template <class X>
concept sparse_matrix = has_format<X, csr_format, coo_format>;

// The formats that store more than a matrix's entries. Their headers add overloads that the shared
// code finds by unqualified calls, so a program compiles only the formats that it includes.
template <class X>
concept padded_matrix = has_format<X, dia_format, ell_format, hyb_format, bsr_format>;

// Every sparse format, and the transposed and adjoint views of each.
template <class X>
concept sparse_operand =
    sparse_matrix<X> || padded_matrix<X> || has_format<X, permutation_format, transposed_format>;

template <class X>
concept permutation_operand =
    has_format<X, permutation_format> || has_format<decltype(bare<X>::base), permutation_format>;

template <class X>
concept dense_matrix = has_format<X, array2d_format>;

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

// Where a zero is filler, new values can change which entries there are.
template <class View>
constexpr bool drops_zeros() {
  if constexpr (has_format<View, transposed_format>) {
    return drops_zeros<decltype(View::base)>();
  } else {
    return has_format<View, dia_format, array2d_format>;
  }
}

// Whether a view made from an expression of type X would not dangle at once.
template <class X>
concept lasting = std::is_lvalue_reference_v<X> || !owner<X>;

template <class Order>
inline constexpr bool by_rows = std::same_as<Order, row_major>;

template <class Order>
using other_order = std::conditional_t<by_rows<Order>, column_major, row_major>;

}  // namespace detail
}  // namespace spla
