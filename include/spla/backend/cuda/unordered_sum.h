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

// A whole warp that adds together can send two neighbouring limbs to the cache as one request.
enum class adding : std::uint8_t { alone, by_warp };

// Refers to one sum, whose two parts start as zero bytes. Every term goes to `prepare`, and once
// all have, to `add`. The first pass finds the largest exponent. The second adds in fixed point
// below it, which is exact and so associative. Each of two limbs takes `digit_bits` of a term and
// leaves the rest to carries, so that no atomic addition has to be waited for.
template <class T>
struct unordered_sum {
  using scale_type = int;
  struct alignas(2 * sizeof(limb)) total_type {
    limb digits[2];
  };

  scale_type* scale;
  total_type* total;
  int digit_bits;

  __device__ void prepare(double term) const {
    // The exponent is rounded up, so that fewer terms raise it.
    const int mine = isfinite(term) ? (__double2hiint(term) >> 20 & 0x7ff) | 3 : not_finite;
    if (term != 0 && mine > *scale) atomicMax(scale, mine);
  }

  template <adding How>
  __device__ void add(double term) const {
    const int exponent = *scale;
    // NaN counts as both infinities.
    if (!isfinite(term))
      atomicOr(total->digits, (term < 0 ? 0 : rising) | (term > 0 ? 0 : falling));
    const double scaled = exponent == not_finite ? 0 : ldexp(term, digit_bits - (exponent - bias));
    const auto high = static_cast<limb>(llrint(scaled));
    const auto unit = static_cast<double>(limb{1} << digit_bits);
    const auto low = static_cast<limb>(llrint((scaled - rint(scaled)) * unit));
    if constexpr (How == adding::by_warp) {
      // Both lanes of a pair add the even one's term, and then the odd one's.
      const int lane = lane_index();
      const bool is_odd = lane % 2 != 0;
      const limb given = from_lane(is_odd ? high : low, lane ^ 1);
      total_type* const other = from_lane(total, lane ^ 1);
      add_digit((is_odd ? other : total)->digits + lane % 2, is_odd ? given : high);
      add_digit((is_odd ? total : other)->digits + lane % 2, is_odd ? low : given);
    } else {
      add_digit(total->digits, high);
      add_digit(total->digits + 1, low);
    }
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
    return static_cast<T>(ldexp(static_cast<double>(sum), *scale - bias - 2 * digit_bits));
  }

 private:
  static constexpr int bias = 1022;  // a term is less than 2^(scale - bias)
  static constexpr int not_finite = 0x800;
  static constexpr limb rising = 1;
  static constexpr limb falling = 2;

  __device__ static void add_digit(limb* to, limb digit) {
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
        digit_bits_(63 - static_cast<int>(std::bit_width(most_terms))) {}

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
