// Calls a caller's function object from code that is compiled for both host and device.
#pragma once

#include <spla/core/memory_space.h>
#include <spla/core/scalar.h>
#include <spla/core/wide_integer.h>

#include <complex>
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

// The standard function objects that add, subtract or multiply, as against all others.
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

// The standard library's function objects are host functions, so each has a twin for kernels.
template <class Function>
struct device_twin {
  using type = Function;

  static Function of(const Function& function) { return function; }
};

// An argument as a function object of T takes it; one of void takes any type.
template <class T, class Argument>
SPLA_HOST_DEVICE auto argument_as(const Argument& argument) {
  return detail::cast<std::conditional_t<std::is_void_v<T>, Argument, T>>(argument);
}

#define SPLA_DEVICE_TWIN(name, operation)                                     \
  template <class T>                                                          \
  struct device_twin<std::name<T>> {                                          \
    using type = device_twin;                                                 \
    static type of(std::name<T> /*function*/) { return {}; }                  \
    template <class A, class B>                                               \
    SPLA_HOST_DEVICE auto operator()(const A& a, const B& b) const {          \
      return detail::argument_as<T>(detail::argument_as<T>(a)                 \
                                        operation detail::argument_as<T>(b)); \
    }                                                                         \
  };
SPLA_DEVICE_TWIN(plus, +)
SPLA_DEVICE_TWIN(minus, -)
SPLA_DEVICE_TWIN(multiplies, *)
SPLA_DEVICE_TWIN(divides, /)
SPLA_DEVICE_TWIN(modulus, %)
SPLA_DEVICE_TWIN(logical_and, &&)
SPLA_DEVICE_TWIN(logical_or, ||)
SPLA_DEVICE_TWIN(bit_and, &)
SPLA_DEVICE_TWIN(bit_or, |)
SPLA_DEVICE_TWIN(bit_xor, ^)
SPLA_DEVICE_TWIN(equal_to, ==)
SPLA_DEVICE_TWIN(not_equal_to, !=)
SPLA_DEVICE_TWIN(less, <)
SPLA_DEVICE_TWIN(less_equal, <=)
SPLA_DEVICE_TWIN(greater, >)
SPLA_DEVICE_TWIN(greater_equal, >=)
#undef SPLA_DEVICE_TWIN

template <class T>
struct device_twin<std::negate<T>> {
  using type = device_twin;
  static type of(std::negate<T> /*function*/) { return {}; }
  template <class A>
  SPLA_HOST_DEVICE auto operator()(const A& a) const {
    return -detail::argument_as<T>(a);
  }
};

template <>
struct device_twin<std::identity> {
  using type = device_twin;
  static type of(std::identity /*function*/) { return {}; }
  template <class A>
  SPLA_HOST_DEVICE A operator()(const A& a) const {
    return a;
  }
};

// `call<Result, Elements...>(values...)` passes each value as the caller's own element type. Only
// the side that Space names is compiled, so the function need exist only there.
template <class Space, class Function>
class function_in;

template <class Function>
class function_in<host_memory, Function> {
 public:
  explicit function_in(const Function& function) : function_(&function) {}

  template <class Result, class... Elements>
  [[nodiscard]] SPLA_HOST_DEVICE compute_t<Result> call(
      [[maybe_unused]] const compute_t<Elements>&... values) const {
#if defined(__CUDA_ARCH__)
    return {};
#else
    return detail::cast<Result>((*function_)(as_element<Elements>(values)...));
#endif
  }

 private:
  template <class Element>
  static Element as_element(const compute_t<Element>& value) {
    return value;
  }

  const Function* function_;
};

template <class Function>
class function_in<device_memory, Function> {
 public:
  explicit function_in(const Function& function) : function_(device_twin<Function>::of(function)) {}

  template <class Result, class... Elements>
  [[nodiscard]] SPLA_HOST_DEVICE compute_t<Result> call(
      [[maybe_unused]] const compute_t<Elements>&... values) const {
#if defined(__CUDA_ARCH__)
    return on_device<Result>(as_element<Elements>(values)...);
#else
    return {};
#endif
  }

 private:
#if defined(__CUDACC__)
  // Kernels cannot use std::complex, so it stays spla's.
  template <class Element>
  __device__ static auto as_element(const compute_t<Element>& value) {
    if constexpr (complex_value<Element> && !std::same_as<Element, std::complex<real_t<Element>>>) {
      return Element(value.real(), value.imag());
    } else {
      return value;
    }
  }

  // From a device function a call to a host function is an error; from `call`, only a warning.
  template <class Result, class... Arguments>
  __device__ compute_t<Result> on_device(const Arguments&... arguments) const {
    return detail::cast<Result>(function_(arguments...));
  }
#endif

  typename device_twin<Function>::type function_;
};

// The same, but an integer result is a `wide_integer`, which is exact for a standard function.
template <class Space, class Function>
class caller_function {
 public:
  static constexpr arithmetic kind = arithmetic_of<Function>;

  explicit caller_function(const Function& function) : function_(function) {}

  template <class Result, class... Elements>
  [[nodiscard]] SPLA_HOST_DEVICE working_t<compute_t<Result>> call(
      const compute_t<Elements>&... values) const {
    if constexpr (integer_arithmetic<Function, Elements...>) {
      return detail::cast<working_t<Result>>(detail::apply_arithmetic<Function>(values...));
    } else {
      return function_.template call<working_t<Result>, Elements...>(values...);
    }
  }

 private:
  function_in<Space, Function> function_;
};

}  // namespace spla::detail
