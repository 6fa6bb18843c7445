// Turns a caller's operand into a view, and a view into an accessor that a kernel can index.
#pragma once

#include <spla/views/array2d_view.h>
#include <spla/views/array_view.h>
#include <spla/views/coo_matrix_view.h>
#include <spla/views/csr_matrix_view.h>
#include <spla/views/generated_array.h>
#include <spla/views/strided_view.h>
#include <spla/views/transposed_view.h>

#include <cstddef>
#include <string_view>
#include <type_traits>

namespace spla::detail {

// A view that is writable if x is. A matrix's arrays are checked against its shape.
template <any_operand X>
auto view_of(std::string_view call, X& x) {
  if constexpr (sparse_operand<X>) require_consistent(call, x);
  if constexpr (dense_operand<X>) {
    return spla::make_array2d_view(x);
  } else if constexpr (!spla_type<X>) {
    return spla::make_array1d_view(x);
  } else if constexpr (owner<X> && std::is_const_v<X>) {
    return typename X::const_view(x);
  } else {
    return typename X::view(x);
  }
}

template <class X>
using view_t = decltype(detail::view_of("", std::declval<X&>()));

template <class X>
using input_t = typename view_t<const bare<X>>::const_view;

// A read-only view, so that const and mutable inputs share one instantiation.
template <any_operand X>
input_t<X> input_of(std::string_view call, const X& x) {
  return detail::view_of(call, x);
}

// Has an operator[] for host and device code, whose result goes to `read` or `write`.
template <vector_operand View>
auto elements_of(const View& view) {
  if constexpr (generated<View>) {
    return view;
  } else if constexpr (View::is_contiguous) {
    return view.raw_data();
  } else {
    return strided_iterator(view.raw_data(), view.stride());
  }
}

template <class T, class Space, class Order>
using dense_view = array2d_view<array_view<T, Space>, Order>;

// A vector as an n x 1 matrix; a dense matrix as it is.
template <class View>
auto as_matrix(const View& view) {
  using array = array_view<typename View::element_type, typename View::memory_space>;
  if constexpr (dense_operand<View>) {
    return view;
  } else if constexpr (View::is_contiguous) {
    return array2d_view<array>(view.size(), 1, 1, view);
  } else {
    const std::size_t extent = view.empty() ? 0 : (view.size() - 1) * view.stride() + 1;
    return array2d_view<array>(view.size(), 1, view.stride(), array(view.raw_data(), extent));
  }
}

// A dense matrix for host and device code.
template <class T, class Order>
struct dense_elements {
  T* data;
  std::size_t pitch;

  SPLA_HOST_DEVICE T& operator()(std::size_t i, std::size_t j) const {
    return data[dense_offset<Order>(i, j, pitch)];
  }
};

template <dense_operand View>
auto elements_of(const View& view)
    -> dense_elements<typename View::element_type, typename View::orientation> {
  return {view.values.raw_data(), view.pitch};
}

template <class View>
using elements_t = decltype(detail::elements_of(std::declval<const View&>()));

}  // namespace spla::detail
