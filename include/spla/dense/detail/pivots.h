// Finds pivots that are only rounding error, which the libraries let through, and multiplies them.
// Each pivot is judged against its own row or column, so bad scaling alone is no fault.
#pragma once

#include <spla/dense/detail/load.h>

#include <cmath>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <numbers>

namespace spla {
namespace dense {

/// A determinant as sign * exp(logarithm). The sign has modulus 1, or is 0 for a singular matrix.
template <class T>
struct signed_logarithm {
  T sign;
  typename norm_type<T>::type logarithm;
};

}  // namespace dense

namespace detail {

enum class factor_kind : std::uint8_t { cholesky, lu, qr };

template <class T>
struct pivot_is_lost {
  dense_block<const T> factors;
  factor_kind kind;
  double tolerance;
  double largest;  // bounds every scale below, and lets most pivots pass at a glance

  [[nodiscard]] SPLA_HOST_DEVICE double at(std::size_t i, std::size_t j) const {
    return magnitude(factors.value(i, j));
  }

  SPLA_HOST_DEVICE bool operator()(std::size_t j) const {
    const double pivot = kind == factor_kind::cholesky ? at(j, j) * at(j, j) : at(j, j);
    if (std::isinf(at(j, j))) return true;
    if (pivot > tolerance * largest) return false;
    double row = 0;
    double column = 0;
    for (std::size_t k = 0; k < j; ++k) {
      if (kind == factor_kind::cholesky) {
        row += at(j, k) * at(j, k);
      } else {
        column = greater(column, at(k, j));
        if (kind == factor_kind::lu) row = greater(row, at(j, k) * at(k, k));
      }
    }
    if (kind == factor_kind::lu) {
      for (std::size_t k = j + 1; k < factors.cols; ++k) row = greater(row, at(j, k));
      return pivot <= tolerance * lesser(row, column);
    }
    return pivot <= tolerance * greater(row, column);
  }
};

// The first such pivot, or the number of columns. Throws if it is lost to overflow. Waits.
template <class Space, class T>
std::size_t first_lost_pivot(const context& ctx, Space space, std::string_view call,
                             dense_block<const T> factors, factor_kind kind, double tolerance,
                             double largest) {
  const std::size_t count = lesser(factors.rows, factors.cols);
  const std::size_t j =
      detail::find_first(ctx, space, count, pivot_is_lost<T>{factors, kind, tolerance, largest});
  if (j == count) return factors.cols;
  const T pivot = element_at(ctx, array_view<const T, Space>(&factors(j, j), 1), 0);
  if (std::isinf(magnitude(detail::read(pivot)))) {
    fail_at(call, numerical_cause::overflow, j, j, "pivot ", j, " overflows");
  }
  return j;
}

// The product of a diagonal, as a number near 1 and a power of two, so that it cannot overflow.
class diagonal_product {
 public:
  diagonal_product() = default;

  // Waits.
  template <class Space, class T>
  diagonal_product(const context& ctx, Space /*space*/, dense_block<const T> matrix)
      : fraction_(1) {
    const strided_view<const T, Space> diagonal(view_of_block<Space>(matrix).values,
                                                matrix.pitch + 1);
    const auto elements = clone_as<T, host_memory>(ctx, "dense", diagonal.subarray(0, matrix.rows));
    for (const T& element : whole(elements)) {
      const auto factor = split(detail::cast<complex<double>>(element));
      fraction_ = split(fraction_ * factor);
    }
  }

  void negate() { fraction_ = -fraction_; }

  template <class T>
  [[nodiscard]] T value() const {
    const auto shift = static_cast<int>(
        greater<std::int64_t>(lesser<std::int64_t>(exponent_, 1 << 16), -(1 << 16)));
    return as<T>(shifted(fraction_, shift));
  }

  template <class T>
  [[nodiscard]] dense::signed_logarithm<T> logarithm() const {
    const double size = spla::abs(fraction_);
    return {as<T>(size == 0 ? fraction_ : fraction_ / size),
            static_cast<real_t<T>>(std::log(size) +
                                   static_cast<double>(exponent_) * std::numbers::ln2)};
  }

 private:
  static complex<double> shifted(complex<double> z, int shift) {
    return {std::ldexp(z.real(), shift), std::ldexp(z.imag(), shift)};
  }

  template <class T>
  static T as(complex<double> z) {
    if constexpr (complex_number<T>) {
      return detail::cast<T>(z);
    } else {
      return static_cast<T>(z.real());
    }
  }

  complex<double> split(complex<double> z) {
    const int exponent = z == 0 ? 0 : std::ilogb(magnitude(z));
    exponent_ += exponent;
    return shifted(z, -exponent);
  }

  complex<double> fraction_;
  std::int64_t exponent_ = 0;
};

}  // namespace detail
}  // namespace spla
