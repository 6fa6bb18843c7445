// What both back ends learn about a dense matrix while they copy it.
#pragma once

#include <spla/views/dense_block.h>

#include <cmath>
#include <cstddef>

namespace spla::detail {

// max(|re|, |im|), which is within a factor of 1.5 of the modulus. Infinity for a NaN.
template <class T>
SPLA_HOST_DEVICE real_t<T> magnitude(T value) {
  const real_t<T> re = std::fabs(spla::real(value));
  const real_t<T> im = std::fabs(spla::imag(value));
  return std::isnan(re + im) ? static_cast<real_t<T>>(INFINITY) : greater(re, im);
}

struct survey {
  double largest = 0;       // magnitude of an element
  double asymmetry = 0;     // magnitude of a(i, j) - conj(a(j, i))
  double off_diagonal = 0;  // magnitude of an element of a Hermitian matrix that is not on it

  SPLA_HOST_DEVICE void add(survey other) {
    largest = greater(largest, other.largest);
    asymmetry = greater(asymmetry, other.asymmetry);
    off_diagonal = greater(off_diagonal, other.off_diagonal);
  }
};

// The element of a Hermitian matrix on or below the diagonal, from the stored one and its mirror.
template <class T>
SPLA_HOST_DEVICE T hermitian_element(T below, T above, bool on_diagonal, triangle part,
                                     survey& found) {
  const T value = part == triangle::upper ? spla::conj(above) : below;
  found.add({magnitude(value), 0, on_diagonal ? 0 : magnitude(value)});
  if (part == triangle::both || on_diagonal) {
    found.add({magnitude(above), magnitude(below - spla::conj(above))});
  }
  return on_diagonal ? T(spla::real(value)) : value;
}

}  // namespace spla::detail
