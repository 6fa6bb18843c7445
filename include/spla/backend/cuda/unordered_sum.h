// Sums whose bits do not depend on the order in which threads add to them.
#pragma once

#include <spla/backend/cuda/warp.h>
#include <spla/core/scalar.h>

#if SPLA_HAS_KERNELS
#include <cuda_runtime.h>

#include <bit>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>

namespace spla::detail {

using limb = unsigned long long;

// With no more, `cached_sums` can add up a digit as two 32-bit words.
inline constexpr int most_digit_bits = 39;

// A whole warp that adds together can send two neighbouring limbs to the cache as one request.
enum class adding : std::uint8_t { alone, by_warp };

// Refers to one sum, whose two parts start as zero bytes. Every term goes to `prepare`, and once
// all have, to `add`. The first pass finds the largest exponent. The second adds in fixed point
// below it, which is exact and so associative. Each limb takes `digit_bits` of a term and leaves
// the rest to carries, so that no atomic addition has to be waited for.
template <class T>
struct unordered_sum {
  static constexpr int limbs = precision<T>::is_single ? 1 : 2;

  using scale_type = int;
  struct alignas(limbs * sizeof(limb)) total_type {
    limb digits[limbs];
  };

  scale_type* scale;
  total_type* total;
  int digit_bits;

  // 0 for a zero. It is rounded up, so that fewer terms raise the scale.
  __device__ static int exponent_of(double term) {
    if (!isfinite(term)) return not_finite;
    return term != 0 ? (__double2hiint(term) >> 20 & 0x7ff) | 3 : 0;
  }

  __device__ void raise_scale(int exponent) const {
    if (exponent != 0 && exponent > *scale) atomicMax(scale, exponent);
  }

  __device__ void prepare(double term) const { raise_scale(exponent_of(term)); }

  // The digits to add for a term, given the value of `scale`. A term that is not finite has none,
  // and is recorded here.
  [[nodiscard]] __device__ total_type digits_of(double term, int exponent) const {
    // NaN counts as both infinities.
    if (!isfinite(term))
      atomicOr(total->digits, (term < 0 ? 0 : rising) | (term > 0 ? 0 : falling));
    // Adding this leaves the nearest integer in the low bits, far faster than a conversion does.
    constexpr double rounder = 0x1.8p52;
    const int shift = digit_bits + bias - exponent;
    double rest = exponent == not_finite ? 0 : term * two_to(shift / 2) * two_to(shift - shift / 2);
    total_type found;
    SPLA_UNROLL()
    for (limb& digit : found.digits) {
      const double rounded = rest + rounder;
      digit = static_cast<limb>(__double_as_longlong(rounded) - __double_as_longlong(rounder));
      rest = (rest - (rounded - rounder)) * two_to(digit_bits);
    }
    return found;
  }

  __device__ void add_digit(int place, limb digit) const { add_to(total->digits + place, digit); }

  template <adding How>
  __device__ void add_digits(const total_type& given) const {
    if constexpr (How == adding::by_warp && limbs == 2) {
      // Both lanes of a pair add the even one's term, and then the odd one's.
      const auto [high, low] = given.digits;
      const int lane = lane_index();
      const bool is_odd = lane % 2 != 0;
      const limb passed = from_lane(is_odd ? high : low, lane ^ 1);
      total_type* const other = from_lane(total, lane ^ 1);
      add_to((is_odd ? other : total)->digits + lane % 2, is_odd ? passed : high);
      add_to((is_odd ? total : other)->digits + lane % 2, is_odd ? low : passed);
    } else {
      SPLA_UNROLL()
      for (int place = 0; place < limbs; ++place) add_digit(place, given.digits[place]);
    }
  }

  template <adding How>
  __device__ void add(double term) const {
    add_digits<How>(digits_of(term, *scale));
  }

  // Whether a term that was prepared is NaN or infinite.
  [[nodiscard]] __device__ bool is_spoiled() const { return *scale == not_finite; }

  [[nodiscard]] __device__ T value() const {
    const total_type found = *total;
    if (is_spoiled()) {
      if (found.digits[0] == rising) return INFINITY;
      return found.digits[0] == falling ? -INFINITY : NAN;
    }
    __int128_t sum = 0;
    for (const limb digit : found.digits)
      sum = sum * (__int128_t{1} << digit_bits) + static_cast<long long>(digit);
    return static_cast<T>(ldexp(static_cast<double>(sum), *scale - bias - limbs * digit_bits));
  }

 private:
  static constexpr int bias = 1022;  // a term is less than 2^(scale - bias)
  static constexpr int not_finite = 0x800;
  static constexpr limb rising = 1;
  static constexpr limb falling = 2;

  __device__ static double two_to(int power) { return __hiloint2double((power + 1023) << 20, 0); }

  __device__ static void add_to(limb* to, limb digit) {
    if (digit != 0) atomicAdd(to, digit);
  }
};

template <class T>
  requires std::integral<T>
struct unordered_sum<T> {
  using scale_type = char;
  using total_type = limb;

  scale_type* scale;
  total_type* total;
  int digit_bits;

  __device__ void prepare(T /*term*/) const {}
  template <adding How>
  __device__ void add(T term) const {
    if (term != T()) atomicAdd(total, static_cast<limb>(term));
  }
  [[nodiscard]] __device__ bool is_spoiled() const { return false; }
  [[nodiscard]] __device__ T value() const { return static_cast<T>(*total); }
};

// In 192 bits, which no number of terms can overflow.
template <>
struct unordered_sum<wide_integer> {
  using scale_type = unsigned;  // whether a term is NaN
  struct total_type {
    limb low;
    limb high;
    limb top;
  };

  scale_type* scale;
  total_type* total;
  int digit_bits;

  __device__ void prepare(wide_integer term) const {
    if (term.is_nan()) atomicOr(scale, 1U);
  }

  template <adding How>
  __device__ void add(wide_integer term) const {
    const limb carry = add_to(total->low, static_cast<limb>(term.bits()));
    const limb carries =
        add_to(total->high, static_cast<limb>(term.bits() >> 64U)) + add_to(total->high, carry);
    add_to(total->top, carries - (term.is_negative() ? 1 : 0));
  }

  [[nodiscard]] __device__ bool is_spoiled() const { return *scale != 0; }

  [[nodiscard]] __device__ wide_integer value() const {
    const auto sum =
        wide_integer::from_bits(wide_integer::bits_type{total->high} << 64U | total->low);
    return detail::nan_if(is_spoiled() || total->top != (sum.is_negative() ? ~limb{0} : 0), sum);
  }

 private:
  // Returns the carry.
  __device__ static limb add_to(limb& sum, limb part) {
    return part != 0 && atomicAdd(&sum, part) + part < part ? 1 : 0;
  }
};

template <class T>
struct unordered_sum<complex<T>> {
  struct scale_type {
    typename unordered_sum<T>::scale_type parts[2];
  };
  struct total_type {
    typename unordered_sum<T>::total_type parts[2];
  };

  scale_type* scale;
  total_type* total;
  int digit_bits;

  __device__ void prepare(complex<T> term) const {
    part(0).prepare(term.real());
    part(1).prepare(term.imag());
  }
  template <adding How>
  __device__ void add(complex<T> term) const {
    part(0).template add<How>(term.real());
    part(1).template add<How>(term.imag());
  }
  [[nodiscard]] __device__ bool is_spoiled() const { return part(0).is_spoiled(); }
  [[nodiscard]] __device__ complex<T> value() const { return {part(0).value(), part(1).value()}; }

 private:
  [[nodiscard]] __device__ unordered_sum<T> part(int i) const {
    return {scale->parts + i, total->parts + i, digit_bits};
  }
};

// The scales lie apart from the totals, so that the L1 cache holds many.
template <class T>
class unordered_sums {
  using scale_type = typename unordered_sum<T>::scale_type;
  using total_type = typename unordered_sum<T>::total_type;

 public:
  static std::size_t bytes_for(std::size_t count) {
    return checked_product("multiply", count, sizeof(total_type) + sizeof(scale_type));
  }

  // No sum may get more than `most_terms`.
  unordered_sums(std::byte* memory, std::size_t count, std::size_t most_terms)
      : totals_(reinterpret_cast<total_type*>(memory)),
        scales_(reinterpret_cast<scale_type*>(totals_ + count)),
        digit_bits_(lesser(63 - static_cast<int>(std::bit_width(most_terms)), most_digit_bits)) {}

  __device__ unordered_sum<T> operator[](std::size_t i) const {
    return {scales_ + i, totals_ + i, digit_bits_};
  }

  __device__ void clear(std::size_t i) const {
    scales_[i] = {};
    totals_[i] = {};
  }

 private:
  total_type* totals_;
  scale_type* scales_;
  int digit_bits_;
};

}  // namespace spla::detail
#endif
