// A sum whose bits do not depend on the order in which threads add to it.
#pragma once

#include <spla/core/scalar.h>

#if SPLA_HAS_KERNELS
#include <cuda_runtime.h>

#include <cmath>

namespace spla::detail {

// Every term goes to `prepare`, and once all have, to `add`. The first pass finds the largest
// exponent; the second adds in 128-bit fixed point below it, which is exact and so associative.
// A term keeps 87 bits, which leaves room for 2^40 terms.
class unordered_real_sum {
 public:
  __device__ void prepare(double term) {
    if (isfinite(term)) {
      if (exponent_of(term) > exponent_) atomicMax(&exponent_, exponent_of(term));
    } else {
      atomicOr(&infinities_, isnan(term) ? (rising | falling) : direction_of(term));
    }
  }

  __device__ void add(double term) {
    const int drop = exponent_ - exponent_of(term);
    if (!isfinite(term) || term == 0 || drop > fraction_bits + guard_bits) return;
    const auto digits = static_cast<limb>(ldexp(fabs(term), unit_exponent - exponent_of(term)));
    const wide size = (wide{digits} << guard_bits) >> drop;
    const wide part = term < 0 ? -size : size;
    const auto low = static_cast<limb>(part);
    const limb carry = atomicAdd(&low_, low) + low < low ? 1 : 0;
    atomicAdd(&high_, static_cast<limb>(part >> 64) + carry);
  }

  [[nodiscard]] __device__ bool is_nan() const { return infinities_ == (rising | falling); }

  [[nodiscard]] __device__ double value() const {
    if (is_nan()) return NAN;
    if (infinities_ != 0) return infinities_ == rising ? INFINITY : -INFINITY;
    const auto total = static_cast<signed_wide>(wide{high_} << 64 | low_);
    return ldexp(static_cast<double>(total), exponent_ - unit_exponent - guard_bits);
  }

 private:
  using limb = unsigned long long;
  using wide = __uint128_t;
  using signed_wide = __int128_t;

  static constexpr int fraction_bits = 52;
  static constexpr int guard_bits = 34;
  static constexpr int unit_exponent = 1023 + fraction_bits;
  static constexpr unsigned rising = 1;
  static constexpr unsigned falling = 2;

  __device__ static unsigned direction_of(double term) { return term > 0 ? rising : falling; }

  // The biased exponent. Subnormal numbers get that of the least normal one.
  __device__ static int exponent_of(double term) {
    return max(static_cast<int>(__double_as_longlong(term) >> fraction_bits) & 0x7ff, 1);
  }

  limb low_ = 0;
  limb high_ = 0;
  int exponent_ = 0;
  unsigned infinities_ = 0;
};

template <class T>
class unordered_sum {
 public:
  __device__ void prepare(T term) { sum_.prepare(term); }
  __device__ void add(T term) { sum_.add(term); }
  [[nodiscard]] __device__ bool is_nan() const { return sum_.is_nan(); }
  [[nodiscard]] __device__ T value() const { return static_cast<T>(sum_.value()); }

 private:
  unordered_real_sum sum_;
};

template <std::integral T>
class unordered_sum<T> {
 public:
  __device__ void prepare(T /*term*/) {}
  __device__ void add(T term) { atomicAdd(&sum_, static_cast<unsigned long long>(term)); }
  [[nodiscard]] __device__ bool is_nan() const { return false; }
  [[nodiscard]] __device__ T value() const { return static_cast<T>(sum_); }

 private:
  unsigned long long sum_ = 0;
};

// In 192 bits, which no number of terms can overflow.
template <>
class unordered_sum<wide_integer> {
 public:
  __device__ void prepare(wide_integer term) {
    if (term.is_nan()) atomicOr(&is_nan_, 1U);
  }

  __device__ void add(wide_integer term) {
    const limb carry = add_to(low_, static_cast<limb>(term.bits()));
    const limb carries =
        add_to(high_, static_cast<limb>(term.bits() >> 64U)) + add_to(high_, carry);
    add_to(top_, carries - (term.is_negative() ? 1 : 0));
  }

  [[nodiscard]] __device__ bool is_nan() const { return is_nan_ != 0; }

  [[nodiscard]] __device__ wide_integer value() const {
    const auto sum = wide_integer::from_bits(wide_integer::bits_type{high_} << 64U | low_);
    return detail::nan_if(is_nan() || top_ != (sum.is_negative() ? ~limb{0} : 0), sum);
  }

 private:
  using limb = unsigned long long;

  // Returns the carry.
  __device__ static limb add_to(limb& total, limb part) {
    return part != 0 && atomicAdd(&total, part) + part < part ? 1 : 0;
  }

  limb low_ = 0;
  limb high_ = 0;
  limb top_ = 0;
  unsigned is_nan_ = 0;
};

template <class T>
class unordered_sum<complex<T>> {
 public:
  __device__ void prepare(complex<T> term) {
    real_.prepare(term.real());
    imag_.prepare(term.imag());
  }
  __device__ void add(complex<T> term) {
    real_.add(term.real());
    imag_.add(term.imag());
  }
  [[nodiscard]] __device__ bool is_nan() const { return real_.is_nan(); }
  [[nodiscard]] __device__ complex<T> value() const { return {real_.value(), imag_.value()}; }

 private:
  unordered_sum<T> real_;
  unordered_sum<T> imag_;
};

}  // namespace spla::detail
#endif
