// Recognises the standard function objects that add, subtract or multiply.
#pragma once

#include <spla/core/wide_integer.h>

#include <concepts>
#include <cstdint>
#include <iterator>
#include <type_traits>

// All of <functional> would add a twentieth to a small program's compile time. In libstdc++,
// std::identity comes with <iterator>.
#if defined(__GLIBCXX__) && __has_include(<bits/stl_function.h>)
#include <bits/stl_function.h>
#else
#include <functional>
#endif

#if SPLA_HAS_THRUST
#include <thrust/functional.h>
#include <thrust/version.h>

#include <cuda/std/functional>
#endif

namespace spla::detail {

enum class arithmetic : std::uint8_t { other, plus, minus, multiplies };

// The operation that the function does on integers; `other` if it converts them first.
template <class Function>
inline constexpr arithmetic arithmetic_of = arithmetic::other;

#define SPLA_ARITHMETIC(library, name)            \
  template <class T>                              \
    requires(std::is_void_v<T> || overflowing<T>) \
  inline constexpr arithmetic arithmetic_of<library::name<T>> = arithmetic::name;
#define SPLA_ALL_ARITHMETIC(library) \
  SPLA_ARITHMETIC(library, plus)     \
  SPLA_ARITHMETIC(library, minus)    \
  SPLA_ARITHMETIC(library, multiplies)

SPLA_ALL_ARITHMETIC(std)
#if SPLA_HAS_THRUST
SPLA_ALL_ARITHMETIC(::cuda::std)
#if THRUST_VERSION < 300000  // later, these are other names for libcu++'s
SPLA_ALL_ARITHMETIC(thrust)
#endif
#endif
#undef SPLA_ALL_ARITHMETIC
#undef SPLA_ARITHMETIC

// Whether spla does the function's arithmetic itself, in order to detect overflow.
template <class Function, class... Elements>
concept integer_arithmetic =
    arithmetic_of<Function> != arithmetic::other && (std::integral<Elements> && ...);

template <class Function>
SPLA_HOST_DEVICE wide_integer apply_arithmetic(wide_integer a, wide_integer b) {
  if constexpr (arithmetic_of<Function> == arithmetic::plus) {
    return a + b;
  } else if constexpr (arithmetic_of<Function> == arithmetic::minus) {
    return a - b;
  } else {
    return a * b;
  }
}

}  // namespace spla::detail
