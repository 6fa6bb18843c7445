// Read-only arrays whose elements are computed on demand, in either memory space.
#pragma once

#include <spla/core/checked_size.h>
#include <spla/core/scalar.h>
#include <spla/views/concepts.h>

#include <cstddef>
#include <cstdint>
#include <limits>

namespace spla {
namespace detail {

template <class Derived, class T>
class generated_array {
 public:
  using element_type = const T;
  using value_type = T;
  using memory_space = any_memory;
  using format = array1d_format;
  using container = array1d<T, host_memory>;
  using view = Derived;
  using const_view = Derived;
  static constexpr bool is_contiguous = false;

  [[nodiscard]] SPLA_HOST_DEVICE std::size_t size() const noexcept { return size_; }
  [[nodiscard]] SPLA_HOST_DEVICE bool empty() const noexcept { return size_ == 0; }

 private:
  friend Derived;
  explicit generated_array(std::size_t size) : size_(size) {
    require_size("array1d", "the size", size);
  }

  std::size_t size_;
};

template <class X>
concept generated = std::same_as<typename bare<X>::memory_space, any_memory>;

// SplitMix64: the value at a position needs no earlier value.
SPLA_HOST_DEVICE constexpr std::uint64_t split_mix(std::uint64_t seed, std::uint64_t position) {
  std::uint64_t z = seed + (position + 1) * 0x9e3779b97f4a7c15ULL;
  z = (z ^ (z >> 30U)) * 0xbf58476d1ce4e5b9ULL;
  z = (z ^ (z >> 27U)) * 0x94d049bb133111ebULL;
  return z ^ (z >> 31U);
}

// The high bits of a hash as a number in [0, 1).
SPLA_HOST_DEVICE constexpr double fraction_of(std::uint64_t hash) {
  return static_cast<double>(hash >> 11U) * 0x1p-53;
}

}  // namespace detail

/// `first`, `first + 1`, ...: an input wherever a vector is read, using no memory. Throws
/// `invalid_input_exception` if the last is past an integer type's range.
template <class T>
class counting_array : public detail::generated_array<counting_array<T>, T> {
 public:
  explicit counting_array(std::size_t size, const T& first = T())
      : detail::generated_array<counting_array, T>(size), first_(first) {
    if constexpr (detail::overflowing<T>) {
      if (size == 0 || detail::integer_range<T>::holds(detail::wide_integer(size - 1) + first))
        return;
      detail::fail("counting_array", size, " numbers from ", first, " overflow ",
                   detail::integer_type_name<T>());
    }
  }

  SPLA_HOST_DEVICE detail::compute_t<T> operator[](std::size_t i) const {
    if constexpr (detail::overflowing<T>) {
      return static_cast<T>(static_cast<std::size_t>(first_) + i);
    } else {
      return detail::cast<T>(first_ + detail::cast<T>(i));
    }
  }

 private:
  detail::compute_t<T> first_;
};

/// `size` copies of one value: an input wherever a vector is read, using no memory.
template <class T>
class constant_array : public detail::generated_array<constant_array<T>, T> {
 public:
  constant_array(std::size_t size, const T& value)
      : detail::generated_array<constant_array, T>(size), value_(value) {}

  SPLA_HOST_DEVICE detail::compute_t<T> operator[](std::size_t /*i*/) const { return value_; }

 private:
  detail::compute_t<T> value_;
};

/// Pseudo-random values that depend on the seed and position alone, so host and device agree.
/// Reals, and both parts of a complex number, are uniform in [0, 1); integers in [0, max].
template <class T>
class random_array : public detail::generated_array<random_array<T>, T> {
 public:
  explicit random_array(std::size_t size, std::uint64_t seed = 0)
      : detail::generated_array<random_array, T>(size), seed_(detail::split_mix(seed, 0)) {}

  SPLA_HOST_DEVICE detail::compute_t<T> operator[](std::size_t i) const {
    if constexpr (complex_value<T>) {
      return {draw(2 * i), draw(2 * i + 1)};
    } else {
      return draw(i);
    }
  }

 private:
  using real = detail::real_t<T>;
  static constexpr unsigned digits = std::numeric_limits<real>::digits;

  [[nodiscard]] SPLA_HOST_DEVICE real draw(std::uint64_t position) const {
    const auto bits = static_cast<real>(detail::split_mix(seed_, position) >> (64 - digits));
    if constexpr (std::floating_point<real>) {
      return bits / static_cast<real>(std::uint64_t{1} << digits);
    } else {
      return bits;
    }
  }

  std::uint64_t seed_;
};

}  // namespace spla
