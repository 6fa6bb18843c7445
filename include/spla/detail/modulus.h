// The size of an entry, as norms and tolerances measure it.
#pragma once

#include <spla/core/scalar.h>

#include <cmath>
#include <type_traits>

namespace spla::detail {

// At least double, in which a float's sums stay accurate and the lowest integer has a modulus.
template <class T>
using wide_real_t = std::common_type_t<real_t<T>, double>;

template <class T>
SPLA_HOST_DEVICE wide_real_t<T> wide_modulus(const T& value) {
  const auto real = static_cast<wide_real_t<T>>(spla::real(value));
  if constexpr (complex_number<T>) {
    const auto imag = static_cast<wide_real_t<T>>(value.imag());
    // hypot would let an infinity hide a NaN.
    return std::isnan(real) || std::isnan(imag) ? real + imag : std::hypot(real, imag);
  } else {
    return std::fabs(real);
  }
}

}  // namespace spla::detail
