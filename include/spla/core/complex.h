// A complex number for host and device code.
#pragma once

#include <spla/core/platform.h>

#include <cmath>
#include <complex>
#include <concepts>
#include <iosfwd>
#include <type_traits>

namespace spla {

/// The complex types of spla, std, Thrust and libcu++, which are all laid out as two reals.
template <class T>
concept complex_value = requires(const T& z) {
  requires std::floating_point<typename T::value_type>;
  requires sizeof(T) == 2 * sizeof(typename T::value_type);
  z.real();
  z.imag();
};

namespace detail {

// std::complex's own members cannot be called from a kernel.
template <complex_value Z>
SPLA_HOST_DEVICE const typename Z::value_type* parts_of(const Z& z) {
  return reinterpret_cast<const typename Z::value_type*>(&z);
}

}  // namespace detail

/// A complex number that works in kernels, is aligned to its full size as the CUDA libraries
/// require, and converts to and from `std::complex` and `thrust::complex`. Nothing here throws.
template <class T>
class alignas(2 * sizeof(T)) complex {
 public:
  using value_type = T;

  SPLA_HOST_DEVICE constexpr complex(T real = T(), T imag = T()) : real_(real), imag_(imag) {}

  /// From any other complex type; explicit where that loses precision.
  template <complex_value Z>
  SPLA_HOST_DEVICE explicit(sizeof(Z) > 2 * sizeof(T)) complex(const Z& z)
      : real_(static_cast<T>(detail::parts_of(z)[0])),
        imag_(static_cast<T>(detail::parts_of(z)[1])) {}

  /// To another library's complex type of the same precision.
  template <complex_value Z>
    requires std::same_as<typename Z::value_type, T>
  operator Z() const {
    return Z(real_, imag_);
  }

  [[nodiscard]] SPLA_HOST_DEVICE constexpr T real() const { return real_; }
  [[nodiscard]] SPLA_HOST_DEVICE constexpr T imag() const { return imag_; }
  SPLA_HOST_DEVICE constexpr void real(T value) { real_ = value; }
  SPLA_HOST_DEVICE constexpr void imag(T value) { imag_ = value; }

  SPLA_HOST_DEVICE friend constexpr complex operator+(complex a) { return a; }
  SPLA_HOST_DEVICE friend constexpr complex operator-(complex a) { return {-a.real_, -a.imag_}; }
  SPLA_HOST_DEVICE friend constexpr complex operator+(complex a, complex b) {
    return {a.real_ + b.real_, a.imag_ + b.imag_};
  }
  SPLA_HOST_DEVICE friend constexpr complex operator-(complex a, complex b) {
    return {a.real_ - b.real_, a.imag_ - b.imag_};
  }
  SPLA_HOST_DEVICE friend constexpr complex operator*(complex a, complex b) {
    return {a.real_ * b.real_ - a.imag_ * b.imag_, a.real_ * b.imag_ + a.imag_ * b.real_};
  }
  SPLA_HOST_DEVICE friend constexpr complex operator*(complex a, T b) {
    return {a.real_ * b, a.imag_ * b};
  }
  SPLA_HOST_DEVICE friend constexpr complex operator*(T a, complex b) { return b * a; }
  SPLA_HOST_DEVICE friend constexpr complex operator/(complex a, T b) {
    return {a.real_ / b, a.imag_ / b};
  }
  SPLA_HOST_DEVICE friend complex operator/(complex a, complex b) {
    if (b.imag_ == 0) return a / b.real_;
    // Scaling the divisor first keeps its squared modulus in range.
    const T scale = std::fmax(std::fabs(b.real_), std::fabs(b.imag_));
    const complex unit = b / scale;
    const T squared = unit.real_ * unit.real_ + unit.imag_ * unit.imag_;
    return a / scale * complex(unit.real_, -unit.imag_) / squared;
  }
  SPLA_HOST_DEVICE friend constexpr bool operator==(complex a, complex b) {
    return a.real_ == b.real_ && a.imag_ == b.imag_;
  }

  SPLA_HOST_DEVICE constexpr complex& operator+=(complex b) { return *this = *this + b; }
  SPLA_HOST_DEVICE constexpr complex& operator-=(complex b) { return *this = *this - b; }
  SPLA_HOST_DEVICE constexpr complex& operator*=(complex b) { return *this = *this * b; }
  SPLA_HOST_DEVICE constexpr complex& operator*=(T b) { return *this = *this * b; }
  SPLA_HOST_DEVICE complex& operator/=(complex b) { return *this = *this / b; }

  /// Writes and reads "(real,imag)", as `std::complex` does.
  friend std::ostream& operator<<(std::ostream& stream, complex z) {
    return stream << std::complex<T>(z.real_, z.imag_);
  }
  friend std::istream& operator>>(std::istream& stream, complex& z) {
    if (std::complex<T> read; stream >> read) z = read;
    return stream;
  }

 private:
  T real_;
  T imag_;
};

/// The type of a norm of T: T itself, or the real type under a complex one.
template <class T>
struct norm_type {
  using type = T;
};

template <complex_value Z>
struct norm_type<Z> {
  using type = typename Z::value_type;
};

/// The real part of a real or complex number.
template <class T>
SPLA_HOST_DEVICE constexpr T real(complex<T> z) {
  return z.real();
}
template <class T>
  requires std::is_arithmetic_v<T>
SPLA_HOST_DEVICE constexpr T real(T x) {
  return x;
}

/// The imaginary part of a real or complex number.
template <class T>
SPLA_HOST_DEVICE constexpr T imag(complex<T> z) {
  return z.imag();
}
template <class T>
  requires std::is_arithmetic_v<T>
SPLA_HOST_DEVICE constexpr T imag(T /*x*/) {
  return T();
}

/// The conjugate. That of a real number is the number, still real.
template <class T>
SPLA_HOST_DEVICE constexpr complex<T> conj(complex<T> z) {
  return {z.real(), -z.imag()};
}
template <class T>
  requires std::is_arithmetic_v<T>
SPLA_HOST_DEVICE constexpr T conj(T x) {
  return x;
}

/// The modulus, without overflow on the way.
template <class T>
SPLA_HOST_DEVICE T abs(complex<T> z) {
  return std::hypot(z.real(), z.imag());
}
template <class T>
  requires std::is_arithmetic_v<T>
SPLA_HOST_DEVICE T abs(T x) {
  if constexpr (std::is_floating_point_v<T>) {
    return std::fabs(x);
  } else if constexpr (std::is_signed_v<T>) {
    return x < 0 ? static_cast<T>(-x) : x;
  } else {
    return x;
  }
}

/// The squared modulus, as `std::norm`.
template <class T>
SPLA_HOST_DEVICE constexpr T norm(complex<T> z) {
  return z.real() * z.real() + z.imag() * z.imag();
}

/// The angle from the positive real axis, in [-pi, pi].
template <class T>
SPLA_HOST_DEVICE T arg(complex<T> z) {
  return std::atan2(z.imag(), z.real());
}

}  // namespace spla
