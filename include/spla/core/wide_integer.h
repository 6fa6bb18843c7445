// The type in which integer arithmetic is done, so that overflow is seen and never wraps.
#pragma once

#include <spla/core/platform.h>

#include <concepts>
#include <cstdint>
#include <type_traits>

namespace spla::detail {

// A 128-bit integer whose most negative value stands for NaN. An overflow gives NaN, which then
// propagates, so the floating-point kernels work on it unchanged.
class wide_integer {
 public:
  using bits_type = __uint128_t;

  wide_integer() = default;

  template <std::integral Integer>
  // NOLINTNEXTLINE(bugprone-signed-char-misuse): here it is a number
  SPLA_HOST_DEVICE wide_integer(Integer value) : bits_(static_cast<bits_type>(value)) {}

  // Rounds towards zero. What no 64-bit type could hold is NaN.
  template <std::floating_point Real>
  SPLA_HOST_DEVICE explicit wide_integer(Real value) : bits_(sign_bit()) {
    const Real size = value < 0 ? -value : value;
    if (size < static_cast<Real>(0x1p64)) {
      bits_ = with_sign(static_cast<std::uint64_t>(size), value < 0);
    }
  }

  // In two's complement.
  SPLA_HOST_DEVICE static wide_integer from_bits(bits_type bits) {
    wide_integer number;
    number.bits_ = bits;
    return number;
  }
  [[nodiscard]] SPLA_HOST_DEVICE bits_type bits() const { return bits_; }

  SPLA_HOST_DEVICE static wide_integer nan() { return from_bits(sign_bit()); }
  [[nodiscard]] SPLA_HOST_DEVICE bool is_nan() const { return bits_ == sign_bit(); }
  [[nodiscard]] SPLA_HOST_DEVICE bool is_negative() const { return bits_ >= sign_bit(); }

  template <std::integral Integer>
  [[nodiscard]] SPLA_HOST_DEVICE bool fits() const {
    return *this == wide_integer(static_cast<Integer>(bits_));
  }

  // For an integer Number, the value must fit.
  template <class Number>
    requires std::is_arithmetic_v<Number>
  SPLA_HOST_DEVICE explicit operator Number() const {
    return static_cast<Number>(static_cast<__int128_t>(bits_));
  }

  SPLA_HOST_DEVICE friend bool operator==(wide_integer a, wide_integer b) {
    return a.bits_ == b.bits_;
  }

  SPLA_HOST_DEVICE friend wide_integer operator-(wide_integer a) { return from_bits(-a.bits_); }

  SPLA_HOST_DEVICE friend wide_integer operator+(wide_integer a, wide_integer b) {
    const wide_integer sum = from_bits(a.bits_ + b.bits_);
    const bool wraps = a.is_negative() == b.is_negative() && a.is_negative() != sum.is_negative();
    return wraps || a.is_nan() || b.is_nan() ? nan() : sum;
  }

  SPLA_HOST_DEVICE friend wide_integer operator-(wide_integer a, wide_integer b) { return a + -b; }

  SPLA_HOST_DEVICE friend wide_integer operator*(wide_integer a, wide_integer b) {
    if (a.is_nan() || b.is_nan()) return nan();
    if (a.fits<std::int64_t>() && b.fits<std::int64_t>()) {
      const __int128_t left = static_cast<std::int64_t>(a);
      return from_bits(static_cast<bits_type>(left * static_cast<std::int64_t>(b)));
    }
    const bits_type left = with_sign(a.bits_, a.is_negative());
    const bits_type right = with_sign(b.bits_, b.is_negative());
    const bits_type small = left < right ? left : right;
    const bits_type large = left < right ? right : left;
    const bits_type upper =
        small * (large >> 64U) + (small * static_cast<std::uint64_t>(large) >> 64U);
    if (small >> 64U != 0 || upper >> 63U != 0) return nan();
    return from_bits(with_sign(small * large, a.is_negative() != b.is_negative()));
  }

  SPLA_HOST_DEVICE wide_integer& operator+=(wide_integer b) { return *this = *this + b; }
  SPLA_HOST_DEVICE wide_integer& operator-=(wide_integer b) { return *this = *this - b; }

 private:
  SPLA_HOST_DEVICE static bits_type sign_bit() { return bits_type{1} << 127U; }
  SPLA_HOST_DEVICE static bits_type with_sign(bits_type bits, bool negates) {
    return negates ? -bits : bits;
  }

  bits_type bits_ = 0;
};

// A sum of bools is their "or", which cannot overflow.
template <class T>
concept overflowing = std::integral<T> && !std::same_as<std::remove_cv_t<T>, bool>;

// The type in which arithmetic on T is done.
template <class T>
using working_t = std::conditional_t<overflowing<T>, wide_integer, T>;

}  // namespace spla::detail
