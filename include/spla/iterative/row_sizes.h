// Row sizes: the largest modulus in each row of an operator. Dividing a residual by them makes the
// convergence test independent of how the rows are scaled.
#pragma once

#include <spla/primitives/primitives.h>

#include <bit>
#include <cstddef>
#include <cstdint>

namespace spla::detail {

struct row_sizes {
  const double* largest = nullptr;  // modulus in each row; null if none is known
  double least = 0;                 // smaller sizes are raised to this
  bool is_estimate = false;

  [[nodiscard]] SPLA_HOST_DEVICE double at(std::size_t row) const {
    return largest != nullptr ? greater(largest[row], least) : 0;
  }

  // value / (the row's size), or 0 for an empty row.
  [[nodiscard]] SPLA_HOST_DEVICE double divide(double value, std::size_t row) const {
    const double size = at(row);
    return size > 0 ? value / size : 0;
  }
};

// Of the rows that are not empty.
struct row_size_summary {
  double largest = 0;
  double largest_reciprocal = 0;
  double reciprocals = 0;  // their sum

  SPLA_HOST_DEVICE static row_size_summary of(double size, std::size_t /*row*/) {
    const double reciprocal = size > 0 ? 1 / size : 0;
    return {size, reciprocal, reciprocal};
  }
  SPLA_HOST_DEVICE row_size_summary operator+(const row_size_summary& other) const {
    return {greater(largest, other.largest), greater(largest_reciprocal, other.largest_reciprocal),
            reciprocals + other.reciprocals};
  }
};

template <class Offset, class Value>
struct largest_in_row {
  const Offset* offsets;
  const Value* values;
  const std::uint64_t* places;
  double* largest;

  SPLA_HOST_DEVICE void operator()(const lane_team& team) const {
    const auto end = static_cast<std::size_t>(offsets[team.task + 1]);
    double mine = 0;
    for (std::size_t k = offsets[team.task] + team.member; k < end; k += team.size) {
      mine = greater<double>(mine, spla::abs(detail::cast<common_t<Value, float>>(values[k])));
    }
    for (std::uint32_t gap = team.size / 2; gap != 0; gap /= 2) {
      mine = greater(mine, team.from(mine, team.member ^ gap));
    }
    if (!team.has_task || team.member != 0) return;
    double& own = largest[places != nullptr ? places[team.task] : team.task];
    own = places != nullptr ? greater(own, mine) : mine;
  }
};

// A ring whose product gives the row sizes. It ignores x.
template <class Value>
struct largest_term {
  using sum_type = real_t<common_t<Value, float>>;

  double* largest;

  [[nodiscard]] SPLA_HOST_DEVICE sum_type zero() const { return 0; }
  template <class A, class X>
  [[nodiscard]] SPLA_HOST_DEVICE sum_type term(const A& a, const X& /*x*/) const {
    return spla::abs(detail::cast<common_t<Value, float>>(a));
  }
  [[nodiscard]] SPLA_HOST_DEVICE sum_type add(sum_type a, sum_type b) const {
    return greater(a, b);
  }
  SPLA_HOST_DEVICE void finish(std::size_t row, sum_type sum) const { largest[row] = sum; }
};

// NOLINTBEGIN(readability-non-const-parameter): the function objects write to `largest`

// A is a valid const CSR view with offsets. With `places`, row i of A continues row places[i] of
// another matrix, whose size is already in `largest`.
template <class Matrix>
void find_largest_in_rows(const context& ctx, const Matrix& A, std::size_t longest_row,
                          double* largest, const std::uint64_t* places = nullptr) {
  if (A.num_rows == 0) return;
  const std::size_t wanted = greater(A.num_entries / A.num_rows / 8, longest_row / 256);
  const auto lanes = std::bit_ceil(lesser<std::size_t>(wanted, whole_warp));
  detail::for_each_team(ctx, space_of<Matrix>{},
                        lane_tasks{A.num_rows, static_cast<std::uint32_t>(lanes)},
                        largest_in_row<row_array_value<Matrix>, typename Matrix::value_type>{
                            A.row_offsets.raw_data(), A.values.raw_data(), places, largest});
}

// probe = x with random signs and factors near 1; if x is null, with moduli from 1 to 2. Signs
// alone would often let two equal terms cancel exactly.
template <class T>
struct draw_signs {
  std::uint64_t seed;
  const T* x;
  T* probe;

  SPLA_HOST_DEVICE void operator()(std::size_t i) const {
    const std::uint64_t bits = split_mix(seed, i);
    const double extra = fraction_of(bits);
    const T size = x != nullptr ? x[i] * static_cast<real_t<T>>(0.5 + extra) : cast<T>(1 + extra);
    probe[i] = (bits & 1U) != 0 ? size : -size;
  }
};

template <class T>
struct keep_largest {
  const T* product;
  double* largest;
  bool is_first;

  SPLA_HOST_DEVICE void operator()(std::size_t i) const {
    largest[i] = greater<double>(is_first ? 0 : largest[i], spla::abs(product[i]));
  }
};

// For an operator whose entries are unknown; apply(x, y) sets y = A x. It takes the largest of four
// random products, since a row's terms may cancel in one but hardly in all. Given `weights`, it
// sizes the terms of A times that vector.
template <class T, class Space, class Apply>
row_sizes estimate_row_sizes(const context& ctx, array_view<T, Space> x, array_view<T, Space> y,
                             double* largest, const Apply& apply, const T* weights = nullptr) {
  constexpr std::uint64_t products = 4;
  for (std::uint64_t k = 0; k < products; ++k) {
    detail::for_each(ctx, Space{}, x.size(), draw_signs<T>{k + 1, weights, x.raw_data()});
    apply(x, y);
    detail::for_each(ctx, Space{}, y.size(), keep_largest<T>{y.raw_data(), largest, k == 0});
  }
  return {largest, 0, true};
}

// NOLINTEND(readability-non-const-parameter)

}  // namespace spla::detail
