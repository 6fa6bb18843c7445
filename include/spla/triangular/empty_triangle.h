// Detects a Hermitian matrix that is stored in the triangle opposite the one that is read, which
// would leave only its diagonal.
#pragma once

#include <spla/core/triangle.h>
#include <spla/primitives/for_each_entry.h>

#include <cstddef>
#include <string_view>

namespace spla::detail {

// A NaN in the unread triangle is taken as a placeholder, not as a value.
template <class T>
SPLA_HOST_DEVICE bool is_meant_as_value(T value) {
  return value != T() && is_finite(value);
}

[[noreturn]] inline void fail_empty_triangle(std::string_view call, triangle part) {
  const bool is_lower = part == triangle::lower;
  fail(call, "A has entries only ", is_lower ? "above" : "below",
       " its diagonal; pass spla::triangle::", is_lower ? "upper" : "lower");
}

template <class T>
struct is_value_in_triangle {
  const T* values;
  bool is_lower;

  SPLA_HOST_DEVICE bool operator()(std::size_t k, std::size_t row, std::size_t column) const {
    return (is_lower ? column < row : row < column) && is_meant_as_value(detail::read(values[k]));
  }
};

// Whether a CSR view has values off its diagonal, but none in `part`. Waits.
template <class View>
bool is_empty_triangle(const context& ctx, const View& A, triangle part) {
  const auto has_values = [&](bool is_lower) {
    return detail::any_entry(
        ctx, typename View::memory_space{}, slots_of(A),
        is_value_in_triangle<typename View::value_type>{A.values.raw_data(), is_lower});
  };
  return part != triangle::both && !has_values(part == triangle::lower) &&
         has_values(part != triangle::lower);
}

}  // namespace spla::detail
