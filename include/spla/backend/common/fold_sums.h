// The sums of a fold: a loop over all indices with a reduction. Its work object has:
//   begin()                   returns each thread's local state, in which `is_idle` says to
//                             visit no element, and `is_void` that `end` may be left out too
//   operator()(kept, i)       does element i, and returns its `sums`
//   end(kept, totals)         called once, after all of them, if the constant `has_end` says so
//   goes_backwards            a constant; the device then starts with what the last kernel left in
//                             the cache
#pragma once

#include <spla/backend/common/semiring.h>

#include <cstddef>

namespace spla::detail {

template <class T, int Count>
struct sums {
  T at[Count] = {};

  SPLA_HOST_DEVICE sums& operator+=(const sums& other) {
    SPLA_UNROLL()
    for (int k = 0; k < Count; ++k) at[k] = at[k] + other.at[k];
    return *this;
  }
};

struct no_sums {
  SPLA_HOST_DEVICE no_sums& operator+=(no_sums /*other*/) { return *this; }
};

// Inner products and the scalars that come from them are in double, whatever the vectors are.
template <class T>
using wide_t = common_t<T, double>;

// conj(a) b
template <class T>
SPLA_HOST_DEVICE wide_t<T> inner(T a, T b) {
  return detail::times<wide_t<T>>(spla::conj(a), b);
}

template <class T>
SPLA_HOST_DEVICE double squared(T a) {
  return spla::real(detail::inner(a, a));
}

// For y = A x and a third vector w, the products w^H y and y^H y.
template <class T>
struct product_dots {
  wide_t<T> with_w{};
  double with_itself = 0;

  SPLA_HOST_DEVICE static product_dots of(T w, T y) {
    return {detail::inner(w, y), detail::squared(y)};
  }
  SPLA_HOST_DEVICE product_dots& operator+=(const product_dots& other) {
    with_w += other.with_w;
    with_itself += other.with_itself;
    return *this;
  }
};

// The ring of y = A x, in which each thread also adds up its share of the dots.
template <class T>
struct dotted_product : plus_times<T, T> {
  const T* w;  // null stands for zeros
  product_dots<T>* totals;
  mutable product_dots<T> mine{};

  SPLA_HOST_DEVICE void finish(std::size_t row, T sum) const {
    mine += product_dots<T>::of(w != nullptr ? w[row] : T(), sum);
    this->update.y[row] = sum;
  }
};

// The work of a fold that leaves the sum of term(i) in its memory space.
template <class Sums, class Term>
struct store_total {
  static constexpr bool has_end = true;
  static constexpr bool goes_backwards = true;

  struct kept {
    bool is_idle = false;
    bool is_void = false;
  };

  Term term;
  Sums* total;

  [[nodiscard]] SPLA_HOST_DEVICE kept begin() const { return {}; }
  SPLA_HOST_DEVICE Sums operator()(kept /*mine*/, std::size_t i) const { return term(i); }
  SPLA_HOST_DEVICE void end(kept /*mine*/, const Sums& sum) const { *total = sum; }
};

}  // namespace spla::detail
