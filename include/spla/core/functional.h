// Function objects for transforms, semirings and `elementwise`. Each runs on the host and on the
// device, with the language's own arithmetic, and neither waits nor throws.
#pragma once

#include <spla/core/scalar.h>

#include <cmath>
#include <utility>

#if SPLA_HAS_THRUST
#include <thrust/functional.h>
#include <thrust/tuple.h>
#endif

namespace spla {
namespace detail {

#if SPLA_HAS_KERNELS
// A std tuple's `get` is a host function, and then so is the caller.
#pragma nv_exec_check_disable
#endif
template <int Place, class T, class Pair>
SPLA_HOST_DEVICE T part(const Pair& pair) {
  using std::get;
  return get<Place>(pair);
}

template <class T>
SPLA_HOST_DEVICE real_t<T> squared_modulus(const T& x) {
  const auto z = detail::read(x);
  return static_cast<real_t<T>>(spla::real(z) * spla::real(z) + spla::imag(z) * spla::imag(z));
}

// The principal root. The smaller part comes from a division, so nothing cancels.
template <class T>
SPLA_HOST_DEVICE T square_root(const T& x) {
  if constexpr (complex_value<T>) {
    const auto z = detail::read(x);
    const real_t<T> larger = std::sqrt(spla::abs(z) / 2 + std::fabs(z.real()) / 2);
    const real_t<T> smaller = larger == 0 ? 0 : std::fabs(z.imag()) / (2 * larger);
    if (z.real() >= 0) return T(larger, std::copysign(smaller, z.imag()));
    return T(smaller, std::copysign(larger, z.imag()));
  } else if constexpr (std::floating_point<T>) {
    return std::sqrt(x);
  } else {
    return static_cast<T>(std::sqrt(static_cast<double>(x)));
  }
}

}  // namespace detail

/// x + value
template <class T>
class plus_value {
 public:
  SPLA_HOST_DEVICE plus_value(const T& value = T()) : value_(value) {}
  SPLA_HOST_DEVICE T operator()(const T& x) const { return static_cast<T>(x + value_); }

 private:
  T value_;
};

/// x * value
template <class T>
class multiplies_value {
 public:
  SPLA_HOST_DEVICE multiplies_value(const T& value) : value_(value) {}
  SPLA_HOST_DEVICE T operator()(const T& x) const { return static_cast<T>(x * value_); }

 private:
  T value_;
};

/// x / value
template <class T>
class divide_value {
 public:
  SPLA_HOST_DEVICE divide_value(const T& value) : value_(value) {}
  SPLA_HOST_DEVICE T operator()(const T& x) const { return static_cast<T>(x / value_); }

 private:
  T value_;
};

/// x % value
template <class T>
class modulus_value {
 public:
  SPLA_HOST_DEVICE modulus_value(const T& value) : value_(value) {}
  SPLA_HOST_DEVICE T operator()(const T& x) const { return static_cast<T>(x % value_); }

 private:
  T value_;
};

/// x > value
template <class T>
class greater_value {
 public:
  SPLA_HOST_DEVICE greater_value(const T& value) : value_(value) {}
  SPLA_HOST_DEVICE bool operator()(const T& x) const { return x > value_; }

 private:
  T value_;
};

/// x >= value
template <class T>
class greater_equal_value {
 public:
  SPLA_HOST_DEVICE greater_equal_value(const T& value) : value_(value) {}
  SPLA_HOST_DEVICE bool operator()(const T& x) const { return x >= value_; }

 private:
  T value_;
};

/// x < value
template <class T>
class less_value {
 public:
  SPLA_HOST_DEVICE less_value(const T& value) : value_(value) {}
  SPLA_HOST_DEVICE bool operator()(const T& x) const { return x < value_; }

 private:
  T value_;
};

/// x <= value
template <class T>
class less_equal_value {
 public:
  SPLA_HOST_DEVICE less_equal_value(const T& value) : value_(value) {}
  SPLA_HOST_DEVICE bool operator()(const T& x) const { return x <= value_; }

 private:
  T value_;
};

/// The value, whatever x is. It is the usual `initialize` of a semiring.
template <class T>
class constant_functor {
 public:
  SPLA_HOST_DEVICE constant_functor(const T& value = T()) : value_(value) {}
  SPLA_HOST_DEVICE T operator()(const T& /*x*/) const { return value_; }

 private:
  T value_;
};

/// x * x
template <class T>
struct square_functor {
  SPLA_HOST_DEVICE T operator()(const T& x) const { return static_cast<T>(x * x); }
};

/// The square root; of a complex number, the one whose real part is not negative.
template <class T>
struct sqrt_functor {
  SPLA_HOST_DEVICE T operator()(const T& x) const { return detail::square_root(x); }
};

/// 1 / x
template <class T>
struct reciprocal_functor {
  SPLA_HOST_DEVICE T operator()(const T& x) const { return static_cast<T>(T(1) / x); }
};

/// The conjugate.
template <class T>
struct conj_functor {
  SPLA_HOST_DEVICE detail::compute_t<T> operator()(const T& x) const {
    return spla::conj(detail::read(x));
  }
};

/// The modulus.
template <class T>
struct abs_functor {
  SPLA_HOST_DEVICE detail::real_t<T> operator()(const T& x) const {
    return spla::abs(detail::read(x));
  }
};

/// The squared modulus.
template <class T>
struct abs_squared_functor {
  SPLA_HOST_DEVICE detail::real_t<T> operator()(const T& x) const {
    return detail::squared_modulus(x);
  }
};

/// `spla::norm`, the squared modulus, of a complex number. For a real one it does not compile.
template <class T>
struct norm_functor : abs_squared_functor<T> {
  static_assert(complex_value<T>,
                "spla: the norm of a real number could mean two things; write abs_functor or "
                "abs_squared_functor");
};

/// a + b, for a pair or tuple (a, b) such as a zip iterator gives.
template <class T>
struct sum_pair_functor {
  template <class Pair>
  SPLA_HOST_DEVICE T operator()(const Pair& pair) const {
    return static_cast<T>(detail::part<0, T>(pair) + detail::part<1, T>(pair));
  }
};

/// a / b, for a pair or tuple (a, b).
template <class T>
struct divide_pair_functor {
  template <class Pair>
  SPLA_HOST_DEVICE T operator()(const Pair& pair) const {
    return static_cast<T>(detail::part<0, T>(pair) / detail::part<1, T>(pair));
  }
};

/// a == b, for a pair or tuple (a, b).
template <class T>
struct equal_pair_functor {
  template <class Pair>
  SPLA_HOST_DEVICE bool operator()(const Pair& pair) const {
    return detail::part<0, T>(pair) == detail::part<1, T>(pair);
  }
};

/// a != b, for a pair or tuple (a, b).
template <class T>
struct not_equal_pair_functor {
  template <class Pair>
  SPLA_HOST_DEVICE bool operator()(const Pair& pair) const {
    return detail::part<0, T>(pair) != detail::part<1, T>(pair);
  }
};

}  // namespace spla
