// Calls a caller's function object from code that is compiled for both host and device.
#pragma once

#include <spla/backend/common/arithmetic_function.h>
#include <spla/core/memory_space.h>
#include <spla/core/scalar.h>

#include <complex>
#include <type_traits>

namespace spla::detail {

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

// The same, but an integer result comes as a `wide_integer`, and is exact if the function is a
// standard one.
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
