// Dot products and norms.
#pragma once

#include <spla/backend/cuda/reduce.h>
#include <spla/backend/host/reduce.h>
#include <spla/core/device_scope.h>
#include <spla/primitives/transform.h>

#include <cmath>
#include <cstddef>
#include <string_view>
#include <type_traits>

namespace spla {
namespace detail {

struct plus {
  template <class T>
  SPLA_HOST_DEVICE T operator()(const T& a, const T& b) const {
    return static_cast<T>(a + b);
  }
};

template <class T, class X, class Y>
struct dot_term {
  X x;
  Y y;
  bool conjugates;

  SPLA_HOST_DEVICE T operator()(std::size_t i) const {
    const auto left = detail::read(x[i]);
    return detail::times<T>(conjugates ? spla::conj(left) : left, y[i]);
  }
};

// The operands' own type if they share one, so that std::complex in gives std::complex out.
template <class X, class Y>
using dot_t = std::conditional_t<
    std::same_as<typename input_t<X>::value_type, typename input_t<Y>::value_type>,
    typename input_t<X>::value_type, common_value_t<X, Y>>;

template <class X, class Y>
dot_t<X, Y> dot(const context& ctx, std::string_view call, const X& x, const Y& y,
                bool conjugates) {
  using T = common_value_t<X, Y>;
  if constexpr (require_one_space<input_t<X>, input_t<Y>>()) {
    const auto left = named_input("x", x);
    const auto right = named_input("y", y);
    require_same_size(call, left, right);
    const dot_term<working_t<T>, elements_t<input_t<X>>, elements_t<input_t<Y>>> term{
        elements_of(left.view), elements_of(right.view), conjugates};
    return detail::narrowed<T>(call,
                               detail::reduce<working_t<T>>(ctx, space_of<input_t<X>, input_t<Y>>{},
                                                            left.view.size(), term, plus{}));
  } else {
    return {};
  }
}

template <class Result, class Elements>
struct measure_element {
  Elements x;

  SPLA_HOST_DEVICE Result operator()(std::size_t i) const {
    return Result::of(detail::read(x[i]), i);
  }
};

// Result has a static `of(value, index)` and an operator+ that combines two.
template <class Result, class X>
Result measure(const context& ctx, const X& x) {
  const auto view = detail::input_of("blas", x);
  const measure_element<Result, elements_t<input_t<X>>> term{elements_of(view)};
  return detail::reduce<Result>(ctx, space_of<input_t<X>>{}, view.size(), term, plus{});
}

// An integer's modulus is unsigned, so that the most negative one fits.
template <class T>
SPLA_HOST_DEVICE auto exact_modulus(T value) {
  if constexpr (std::signed_integral<T>) {
    using magnitude = std::make_unsigned_t<T>;
    const auto bits = static_cast<magnitude>(value);
    return value < 0 ? static_cast<magnitude>(magnitude() - bits) : bits;
  } else {
    return spla::abs(value);
  }
}

template <class Real>
struct modulus_sum {
  working_t<Real> sum{};

  template <class T>
  SPLA_HOST_DEVICE static modulus_sum of(T value, std::size_t /*index*/) {
    return {detail::exact_modulus(value)};
  }
  SPLA_HOST_DEVICE modulus_sum operator+(const modulus_sum& b) const {
    return {static_cast<working_t<Real>>(sum + b.sum)};
  }
};

template <class Real>
struct largest_modulus {
  decltype(detail::exact_modulus(Real())) modulus{};
  std::ptrdiff_t index = -1;

  template <class T>
  SPLA_HOST_DEVICE static largest_modulus of(T value, std::size_t at) {
    return {detail::exact_modulus(value), static_cast<std::ptrdiff_t>(at)};
  }

  [[nodiscard]] SPLA_HOST_DEVICE bool is_nan() const {
    if constexpr (std::floating_point<Real>) {
      return std::isnan(modulus);
    } else {
      return false;
    }
  }

  SPLA_HOST_DEVICE largest_modulus operator+(const largest_modulus& b) const {
    if (index < 0 || b.index < 0) return index < 0 ? b : *this;
    if (is_nan() != b.is_nan()) return is_nan() ? *this : b;
    if (is_nan() || modulus == b.modulus) return index < b.index ? *this : b;
    return modulus > b.modulus ? *this : b;
  }
};

// Blue's method: sums squares in three scaled ranges, so that none overflows or underflows.
struct sum_of_squares {
  static constexpr double edge = 0x1p480;
  static constexpr double scale = 0x1p600;

  double small = 0;
  double medium = 0;
  double large = 0;

  template <class T>
  SPLA_HOST_DEVICE static sum_of_squares of(T value, std::size_t index) {
    if constexpr (complex_value<T>) {
      return of(value.real(), index) + of(value.imag(), index);
    } else {
      const double size = std::fabs(static_cast<double>(value));
      if (size > edge) return {0, 0, (size / scale) * (size / scale)};
      if (size < 1 / edge) return {(size * scale) * (size * scale), 0, 0};
      return {0, size * size, 0};
    }
  }

  SPLA_HOST_DEVICE sum_of_squares operator+(const sum_of_squares& b) const {
    return {small + b.small, medium + b.medium, large + b.large};
  }

  [[nodiscard]] double root() const {
    if (std::isnan(medium)) return medium;  // hypot would let an infinity hide it
    return std::hypot(std::sqrt(large) * scale,
                      std::hypot(std::sqrt(medium), std::sqrt(small) / scale));
  }
};

template <class X>
using modulus_t = real_t<typename input_t<X>::value_type>;

}  // namespace detail

/// \details Each dot product and norm waits for its result, which repeats bit for bit on one
/// device, and on the host with any number of threads. A NaN in an operand gives NaN. An integer
/// result that overflows throws `numerical_exception`.
namespace blas {

/// The sum of x[i] y[i]. Throws `invalid_input_exception` if the sizes differ.
template <vector_operand X, vector_operand Y>
detail::dot_t<X, Y> dot(const context& ctx, const X& x, const Y& y) {
  return detail::dot(ctx, "blas::dot", x, y, false);
}

template <vector_operand X, vector_operand Y>
detail::dot_t<X, Y> dot(const X& x, const Y& y) {
  return blas::dot(default_context(), x, y);
}

/// The sum of conj(x[i]) y[i]. Throws `invalid_input_exception` if the sizes differ.
template <vector_operand X, vector_operand Y>
detail::dot_t<X, Y> dotc(const context& ctx, const X& x, const Y& y) {
  return detail::dot(ctx, "blas::dotc", x, y, true);
}

template <vector_operand X, vector_operand Y>
detail::dot_t<X, Y> dotc(const X& x, const Y& y) {
  return blas::dotc(default_context(), x, y);
}

/// The sum of the moduli.
template <vector_operand X>
detail::modulus_t<X> nrm1(const context& ctx, const X& x) {
  using real = detail::modulus_t<X>;
  return detail::narrowed<real>("blas::nrm1",
                                detail::measure<detail::modulus_sum<real>>(ctx, x).sum);
}

template <vector_operand X>
detail::modulus_t<X> nrm1(const X& x) {
  return blas::nrm1(default_context(), x);
}

/// The same as `nrm1`. For complex elements that differs from BLAS, which adds |re| + |im|.
template <vector_operand X>
detail::modulus_t<X> asum(const context& ctx, const X& x) {
  return blas::nrm1(ctx, x);
}

template <vector_operand X>
detail::modulus_t<X> asum(const X& x) {
  return blas::nrm1(x);
}

/// The Euclidean norm; a double for integers. It overflows or underflows only if the result does.
template <vector_operand X>
auto nrm2(const context& ctx, const X& x) {
  using real = detail::modulus_t<X>;
  using result = std::conditional_t<std::floating_point<real>, real, double>;
  return static_cast<result>(detail::measure<detail::sum_of_squares>(ctx, x).root());
}

template <vector_operand X>
auto nrm2(const X& x) {
  return blas::nrm2(default_context(), x);
}

/// The largest modulus; 0 for an empty vector.
template <vector_operand X>
detail::modulus_t<X> nrmmax(const context& ctx, const X& x) {
  using real = detail::modulus_t<X>;
  return detail::narrowed<real>("blas::nrmmax",
                                detail::measure<detail::largest_modulus<real>>(ctx, x).modulus);
}

template <vector_operand X>
detail::modulus_t<X> nrmmax(const X& x) {
  return blas::nrmmax(default_context(), x);
}

/// The index, from 0, of the first NaN or else the first largest modulus; -1 for an empty vector.
template <vector_operand X>
std::ptrdiff_t amax(const context& ctx, const X& x) {
  return detail::measure<detail::largest_modulus<detail::modulus_t<X>>>(ctx, x).index;
}

template <vector_operand X>
std::ptrdiff_t amax(const X& x) {
  return blas::amax(default_context(), x);
}

}  // namespace blas
}  // namespace spla
