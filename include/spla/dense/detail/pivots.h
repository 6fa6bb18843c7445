// Finds the weakest of a factor's pivots, and multiplies them.
#pragma once

#include <spla/dense/detail/load.h>
#include <spla/dense/detail/scaling.h>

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

struct weak_pivot {
  std::size_t index = 0;
  double size = 0;
};

template <class T>
struct pivot_size {
  dense_block<const T> factors;

  SPLA_HOST_DEVICE double operator()(std::size_t j) const { return magnitude(factors.value(j, j)); }
};

template <class Size>
struct pivot_weakness {
  Size size;

  SPLA_HOST_DEVICE best_place operator()(std::size_t i, std::size_t /*j*/) const {
    const double found = size(i);
    return {std::isfinite(found) ? -found : 0, i, 0};
  }
};

// The first of the least size(j), where one that is not finite counts as 0. Waits.
template <class Space, class Size>
weak_pivot weakest_pivot(const context& ctx, column_reducer<Space>& reducer, std::size_t count,
                         const Size& size) {
  const auto best =
      reducer.template all<best_place>(ctx, count, 1, false, pivot_weakness<Size>{size});
  return {best.row, -best.key};
}

template <class T>
struct lift_zero_pivot {
  dense_block<T> factors;
  double size;

  SPLA_HOST_DEVICE void operator()(std::size_t j) const {
    if (magnitude(factors.value(j, j)) == 0) detail::write(factors(j, j), size);
  }
};

template <class Space, class T>
void lift_zero_pivots(const context& ctx, Space space, dense_block<T> factors, double size) {
  detail::for_each(ctx, space, lesser(factors.rows, factors.cols),
                   lift_zero_pivot<T>{factors, size});
}

// The product of a diagonal, as a number near 1 and a power of two, so that it cannot overflow.
class diagonal_product {
 public:
  diagonal_product() = default;
  explicit diagonal_product(double first) : fraction_(first) {}

  // Waits.
  template <class Space, class T>
  diagonal_product(const context& ctx, Space /*space*/, dense_block<const T> matrix)
      : fraction_(1) {
    const strided_view<const T, Space> diagonal(view_of_block<Space>(matrix).values,
                                                matrix.pitch + 1);
    const auto elements = clone_as<T, host_memory>(ctx, "dense", diagonal.subarray(0, matrix.rows));
    for (const T& element : whole(elements)) multiply(detail::cast<complex<double>>(element));
  }

  void multiply(complex<double> factor) { fraction_ = split(fraction_ * split(factor)); }
  void shift(std::int64_t exponent) { exponent_ += exponent; }

  template <class T>
  [[nodiscard]] T value() const {
    const auto exponent = static_cast<int>(
        greater<std::int64_t>(lesser<std::int64_t>(exponent_, 1 << 16), -(1 << 16)));
    return as<T>(times_two_to(fraction_, exponent));
  }

  template <class T>
  [[nodiscard]] dense::signed_logarithm<T> logarithm() const {
    const double size = spla::abs(fraction_);
    return {as<T>(size == 0 ? fraction_ : fraction_ / size),
            static_cast<real_t<T>>(std::log(size) +
                                   static_cast<double>(exponent_) * std::numbers::ln2)};
  }

 private:
  template <class T>
  static T as(complex<double> z) {
    if constexpr (complex_value<T>) {
      return detail::cast<T>(z);
    } else {
      return static_cast<T>(z.real());
    }
  }

  complex<double> split(complex<double> z) {
    const int exponent = z == 0 ? 0 : std::ilogb(magnitude(z));
    exponent_ += exponent;
    return times_two_to(z, -exponent);
  }

  complex<double> fraction_;
  std::int64_t exponent_ = 0;
};

}  // namespace detail
}  // namespace spla
