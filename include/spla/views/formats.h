// The tags that name each storage format, and the owners that views refer to by name.
#pragma once

#include <spla/core/memory_space.h>

#include <concepts>
#include <type_traits>

namespace spla {

/// The nested `format` type of each container and view.
struct array1d_format {};
struct array2d_format {};
struct csr_format {};
struct coo_format {};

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

template <class X>
concept dense_matrix = has_format<X, array2d_format>;

// Whether a view made from an expression of type X would not dangle at once.
template <class X>
concept lasting = std::is_lvalue_reference_v<X> || !owner<X>;

template <class Order>
inline constexpr bool by_rows = std::same_as<Order, row_major>;

template <class Order>
using other_order = std::conditional_t<by_rows<Order>, column_major, row_major>;

}  // namespace detail
}  // namespace spla
