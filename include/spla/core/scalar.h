// Element arithmetic that is the same for integers, reals and every library's complex type.
#pragma once

#include <spla/core/complex.h>
#include <spla/core/exception.h>
#include <spla/core/wide_integer.h>

#include <cmath>
#include <concepts>
#include <limits>
#include <string_view>
#include <type_traits>

namespace spla::detail {

template <class T>
concept number = std::is_arithmetic_v<T> || complex_value<T>;

template <class T>
using real_t = typename norm_type<std::remove_cv_t<T>>::type;

// What a method needs to know of the precision of an element type.
template <class T>
struct precision {
  static constexpr int digits = std::numeric_limits<real_t<T>>::digits;
  static constexpr bool is_single = std::same_as<real_t<T>, float>;
};

template <class T>
inline constexpr double epsilon = std::numeric_limits<real_t<T>>::epsilon();

// What BLAS, LAPACK and the CUDA libraries take.
template <class T>
concept library_value = std::same_as<real_t<T>, float> || std::same_as<real_t<T>, double>;

// The type in which an element is handled: any complex type becomes spla's.
template <class T>
using compute_t = std::conditional_t<complex_value<T>, complex<real_t<T>>, std::remove_cv_t<T>>;

// The type that holds the result of arithmetic on all of Ts.
template <class... Ts>
using common_t =
    std::conditional_t<(complex_value<Ts> || ...), complex<std::common_type_t<real_t<Ts>...>>,
                       std::common_type_t<real_t<Ts>...>>;

template <class T>
SPLA_HOST_DEVICE compute_t<T> read(const T& element) {
  return element;
}

template <class To, class From>
SPLA_HOST_DEVICE compute_t<To> cast(const From& value) {
  static_assert(complex_value<To> || !complex_value<From>,
                "spla: a complex value cannot be stored in a real operand");
  if constexpr (complex_value<To> && !complex_value<From>) {
    return static_cast<real_t<To>>(value);
  } else {
    return static_cast<compute_t<To>>(value);
  }
}

template <class T, class From>
SPLA_HOST_DEVICE void write(T& element, const From& value) {
  const compute_t<T> converted = detail::cast<T>(value);
  if constexpr (std::same_as<T, compute_t<T>>) {
    element = converted;
  } else {
    auto* parts = reinterpret_cast<real_t<T>*>(&element);
    parts[0] = converted.real();
    parts[1] = converted.imag();
  }
}

// Converts to Result's precision. A real stays real, since 0i * infinity would give NaN.
template <class Result, class T>
SPLA_HOST_DEVICE auto widen(const T& value) {
  return detail::cast<std::conditional_t<complex_value<T>, Result, real_t<Result>>>(value);
}

template <class Result, class A, class B>
SPLA_HOST_DEVICE Result times(const A& a, const B& b) {
  return static_cast<Result>(detail::widen<Result>(a) * detail::widen<Result>(b));
}

template <class T>
SPLA_HOST_DEVICE bool is_finite(const T& value) {
  return std::isfinite(spla::real(value)) && std::isfinite(spla::imag(value));
}

// NaN if `asked` and T has one, else the value. Kernels, which cannot throw, report faults so.
template <class T>
SPLA_HOST_DEVICE T nan_if(bool asked, const T& value) {
  if constexpr (std::same_as<T, wide_integer>) {
    return asked ? wide_integer::nan() : value;
  } else if constexpr (std::floating_point<real_t<T>>) {
    return asked ? T(static_cast<real_t<T>>(NAN)) : value;
  } else {
    return value;
  }
}

template <class T>
SPLA_HOST_DEVICE compute_t<T> nan_of() {
  return detail::nan_if(true, compute_t<T>());
}

// Whether a value, rounded towards zero, lies in Integer's range. NaN does not.
template <std::integral Integer>
struct integer_range {
  static constexpr Integer lowest = std::numeric_limits<Integer>::lowest();
  static constexpr Integer highest = std::numeric_limits<Integer>::max();

  template <class From>
  SPLA_HOST_DEVICE static bool holds(From value) {
    if constexpr (std::same_as<From, wide_integer>) {
      return value.template fits<Integer>();
    } else if constexpr (std::floating_point<From>) {
      // highest + 1 is a power of two, so unlike highest it is exact in From.
      constexpr Integer half_past = highest / 2 + 1;
      return std::trunc(value) >= static_cast<From>(lowest) &&
             value < static_cast<From>(half_past) * 2;
    } else {
      // NOLINTNEXTLINE(bugprone-signed-char-misuse): here it is a number
      const auto narrowed = static_cast<Integer>(value);
      return static_cast<From>(narrowed) == value && (narrowed > Integer()) == (value > From());
    }
  }
};

template <class From, class To>
constexpr bool may_overflow() {
  if constexpr (!overflowing<To> || !std::is_arithmetic_v<From>) {
    return overflowing<To> && std::same_as<From, wide_integer>;
  } else {
    return std::floating_point<From> || (std::is_signed_v<From> && std::is_unsigned_v<To>) ||
           std::numeric_limits<From>::digits > std::numeric_limits<To>::digits;
  }
}

// The type in which to hold a result until storing it checks an integer output's range.
template <class Result, class Output>
using staged_t = std::conditional_t<may_overflow<Result, Output>(), Result, Output>;

// Guard an algorithm's body with `if constexpr` on this, so that the message is the only error.
template <class Result, class Output>
constexpr bool require_storable() {
  constexpr bool loses_imaginary = complex_value<Result> && !complex_value<Output>;
  constexpr bool loses_fraction = !std::integral<Result> && std::integral<Output>;
  static_assert(!std::is_const_v<Output>, "spla: the output operand is const");
  static_assert(!loses_imaginary, "spla: the result is complex but the output operand is real");
  static_assert(loses_imaginary || !loses_fraction,
                "spla: the result is floating-point but the output operand holds integers");
  return !std::is_const_v<Output> && !loses_imaginary && !loses_fraction;
}

// Converts a caller's scalar, or element of a device array, to the type of the arithmetic.
template <class T, class Scalar>
compute_t<T> scalar_as(std::string_view call, std::string_view name, const Scalar& scalar) {
  if constexpr (requires { scalar.value(); }) {
    return detail::scalar_as<T>(call, name, scalar.value());
  } else {
    if constexpr (may_overflow<Scalar, T>()) {
      if (!integer_range<T>::holds(scalar) ||
          static_cast<Scalar>(static_cast<T>(scalar)) != scalar) {
        fail(call, name, " is ", std::to_string(scalar), ", which the operands' integer type ",
             "cannot hold");
      }
    }
    return detail::cast<T>(scalar);
  }
}

// At least double: float sums stay accurate in it, and the most negative integer has a modulus.
template <class T>
using wide_real_t = std::common_type_t<real_t<T>, double>;

template <class T>
SPLA_HOST_DEVICE wide_real_t<T> wide_modulus(const T& value) {
  const auto real = static_cast<wide_real_t<T>>(spla::real(value));
  if constexpr (complex_value<T>) {
    const auto imag = static_cast<wide_real_t<T>>(value.imag());
    // hypot would let an infinity hide a NaN.
    return std::isnan(real) || std::isnan(imag) ? real + imag : std::hypot(real, imag);
  } else {
    return std::fabs(real);
  }
}

}  // namespace spla::detail
