// Equilibration: scales rows and columns by powers of two, which adds no rounding error.
#pragma once

#include <spla/backend/common/fold_sums.h>
#include <spla/dense/detail/column_reducer.h>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <limits>

namespace spla::detail {

// `ilogb` of a positive number. Reading the bits is several times faster on the host.
SPLA_HOST_DEVICE inline int exponent_of(double size) {
  std::uint64_t bits = 0;
  memcpy(&bits, &size, sizeof(bits));
  const auto biased = static_cast<int>(bits >> 52U);
  return biased != 0 ? biased - 1023 : std::ilogb(size);
}

template <class T>
SPLA_HOST_DEVICE T times_two_to(T value, int shift) {
  if constexpr (complex_value<T>) {
    return T(times_two_to(value.real(), shift), times_two_to(value.imag(), shift));
  } else {
    if (shift < -1022 || shift > 1023) return std::ldexp(value, shift);
    // The product rounds as ldexp does, without the call.
    const auto bits = static_cast<std::uint64_t>(shift + 1023) << 52U;
    double power = 0;
    memcpy(&power, &bits, sizeof(power));
    return static_cast<T>(value * power);
  }
}

// A null list means no shifts.
SPLA_HOST_DEVICE inline int shift_at(const int* shifts, std::size_t i) {
  return shifts == nullptr ? 0 : shifts[i];
}

struct exponent_range {
  int least = 1 << 20;
  int most = -(1 << 20);

  [[nodiscard]] SPLA_HOST_DEVICE bool empty() const { return most < least; }

  // Whether the sizes are near enough to each other that scaling would gain nothing.
  [[nodiscard]] bool is_even() const { return most - least <= 5; }

  // Whether T holds their squares with room to spare; cuSOLVER squares elements.
  template <class T>
  [[nodiscard]] bool is_safe() const {
    constexpr int limit = std::numeric_limits<real_t<T>>::max_exponent / 4;
    return most < limit && least > -limit;
  }

  SPLA_HOST_DEVICE void add(exponent_range other) {
    least = lesser(least, other.least);
    most = greater(most, other.most);
  }
};

// A matrix whose element (i, j) reads as multiplied by 2^(row_shifts[i] + column_shifts[j]).
template <class T>
struct scaled_block {
  dense_block<const T> block;
  const int* row_shifts = nullptr;
  const int* column_shifts = nullptr;

  [[nodiscard]] SPLA_HOST_DEVICE int shift(std::size_t i, std::size_t j) const {
    return shift_at(row_shifts, i) + shift_at(column_shifts, j);
  }

  [[nodiscard]] SPLA_HOST_DEVICE wide_t<T> value(std::size_t i, std::size_t j) const {
    return times_two_to(detail::cast<wide_t<T>>(block.value(i, j)), shift(i, j));
  }

  // Empty for a zero. Unlike the scaled value, it cannot underflow.
  [[nodiscard]] SPLA_HOST_DEVICE exponent_range exponent(std::size_t i, std::size_t j) const {
    const double size = magnitude(detail::cast<wide_t<T>>(block.value(i, j)));
    if (size == 0) return {};
    const int scaled = exponent_of(size) + shift(i, j);
    return {scaled, scaled};
  }

  [[nodiscard]] scaled_block adjoint() const {
    return {block.adjoint(), column_shifts, row_shifts};
  }
};

template <class From, class To>
struct copy_scaled_element {
  scaled_block<From> from;
  dense_block<To> to;

  SPLA_HOST_DEVICE void operator()(std::size_t i, std::size_t j) const {
    detail::write(to(i, j), from.value(i, j));
  }
};

// The two may be the very same elements.
template <class Space, class From, class To>
void copy_scaled(const context& ctx, Space space, const scaled_block<From>& from,
                 dense_block<To> to) {
  detail::for_each_element(ctx, space, to.rows, to.cols, copy_scaled_element<From, To>{from, to});
}

template <class T>
struct element_exponent {
  scaled_block<T> matrix;

  SPLA_HOST_DEVICE exponent_range operator()(std::size_t i, std::size_t j) const {
    return matrix.exponent(i, j);
  }
};

// A temporary shift for a row or column of zeros, which keeps it out of the exponent range.
inline constexpr int no_shift = 1 << 20;

struct shift_largest_to_one {
  const exponent_range* lines;
  int* shifts;

  SPLA_HOST_DEVICE void operator()(std::size_t j) const {
    shifts[j] = lines[j].empty() ? int{no_shift} : -lines[j].most;
  }
};

struct settle_shift {
  int* shifts;

  SPLA_HOST_DEVICE exponent_range operator()(std::size_t i, std::size_t /*j*/) const {
    if (shifts[i] != no_shift) return {-shifts[i], -shifts[i]};
    shifts[i] = 0;
    return {};
  }
};

// Finds the shifts that bring the largest element of each column to between 1 and 2, and returns
// the range of those elements' exponents. For rows, pass the adjoint. Waits.
template <class Space, class T>
exponent_range find_column_shifts(const context& ctx, column_reducer<Space>& reducer,
                                  const scaled_block<T>& matrix, dense_storage<int, Space>& to) {
  const auto& block = matrix.block;
  to.reshape_to_keep(ctx, block.cols, 1);
  int* const shifts = to.block().data;
  const auto* const lines = reducer.template each<exponent_range>(
      ctx, block.rows, block.cols, block.transposed, element_exponent<T>{matrix});
  detail::for_each(ctx, Space{}, block.cols, shift_largest_to_one{lines, shifts});
  const auto range =
      reducer.template all<exponent_range>(ctx, block.cols, 1, false, settle_shift{shifts});
  return range.empty() ? exponent_range{0, 0} : range;
}

// Shifts for the rows and then the columns, which leave the largest element of each near 1.
template <class Space>
struct equilibration {
  dense_storage<int, Space> row_shifts;
  dense_storage<int, Space> column_shifts;
  exponent_range rows;
  exponent_range columns;

  // Waits.
  template <class T>
  void find(const context& ctx, column_reducer<Space>& reducer, dense_block<const T> matrix) {
    rows = find_column_shifts(ctx, reducer, scaled_block<T>{matrix.adjoint()}, row_shifts);
    columns = find_column_shifts(ctx, reducer, scaled_block<T>{matrix, row_shifts.input().data},
                                 column_shifts);
  }

  template <class T>
  [[nodiscard]] scaled_block<T> of(dense_block<const T> matrix) const {
    return {matrix, row_shifts.input().data, column_shifts.input().data};
  }
};

}  // namespace spla::detail
