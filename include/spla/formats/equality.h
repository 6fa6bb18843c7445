// Compares vectors and dense matrices, across memory spaces.
#pragma once

#include <spla/primitives/copy_elements.h>

#include <cstddef>

namespace spla {
namespace detail {

template <class A, class B>
struct elements_differ {
  A a;
  B b;

  SPLA_HOST_DEVICE bool operator()(std::size_t i) const {
    const auto left = detail::read(a[i]);
    const auto right = detail::read(b[i]);
    if constexpr (number<bare<decltype(left)>> && number<bare<decltype(right)>>) {
      using common = common_t<decltype(left), decltype(right)>;
      return detail::cast<common>(left) != detail::cast<common>(right);
    } else {
      return !(left == right);
    }
  }
};

// Both are const views of one shape.
template <class A, class B>
bool equal_elements(const A& a, const B& b) {
  const context& ctx = default_context();
  if constexpr (any_on_host<typename A::memory_space> && any_on_device<typename B::memory_space>) {
    return detail::equal_elements(b, a);
  } else if constexpr (any_on_host<typename B::memory_space> &&
                       any_on_device<typename A::memory_space>) {
    detail::wait_for_device(ctx, space_of<A>{});
    const buffer<typename A::value_type, host_memory> storage(ctx, element_count(a));
    detail::copy_elements(ctx, "operator==", a, shaped_like(storage, a));
    return detail::equal_elements(input_of("operator==", shaped_like(storage, a)), b);
  } else {
    detail::wait_for_device(ctx, space_of<A, B>{});
    auto left = detail::flat_elements<row_major>(a);
    auto right = detail::flat_elements<row_major>(b);
    const elements_differ<decltype(left), decltype(right)> differ{left, right};
    return detail::find_first(ctx, space_of<A, B>{}, element_count(a), differ) == element_count(a);
  }
}

}  // namespace detail

/// Whether two vectors have the same size and elements, in any spaces. Waits for the whole device.
template <vector_operand A, vector_operand B>
  requires(spla_type<A> || spla_type<B>)
bool operator==(const A& a, const B& b) {
  return std::size(a) == std::size(b) && detail::equal_elements(detail::input_of("operator==", a),
                                                                detail::input_of("operator==", b));
}

/// Whether two dense matrices are equal, in any spaces and layouts. Waits for the whole device.
template <dense_operand A, dense_operand B>
bool operator==(const A& a, const B& b) {
  return a.num_rows == b.num_rows && a.num_cols == b.num_cols &&
         detail::equal_elements(detail::input_of("operator==", a),
                                detail::input_of("operator==", b));
}

}  // namespace spla
