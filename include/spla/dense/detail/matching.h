// Scaling by a maximum-product matching, after Olschowka and Neumaier.
//
// A matrix with zeros can have a largest element of 1 in every row and column and still look
// singular only because of its scaling. This scaling also gives each column an element near 1 in a
// row of its own, and the choice of those elements does not depend on the original scaling.
#pragma once

#include <spla/dense/detail/scaling.h>
#include <spla/formats/array1d.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <limits>
#include <vector>

namespace spla::detail {

// Costs are logarithms rounded to quarters. Coarse costs tie often, which ends searches early.
inline constexpr int costs_per_bit = 4;
inline constexpr std::int16_t cost_of_zero = INT16_MAX;

// Assembly leaves rounding errors where terms cancel. A singular matrix may then be matched through
// one of those, and look sound in the matching's units. The signs of it are that the caller's units
// are even, and suit the other elements better than the matching's do.
class matching_evidence {
 public:
  // Equilibration moved the rows, or the columns, apart by at most so many powers of two.
  matching_evidence(int digits, std::int64_t spread)
      : noise_(cost_of_noise(digits)), is_even_(spread <= 16) {}

  static std::int64_t cost_of_noise(int digits) { return digits * costs_per_bit * 3 / 4; }

  // For each element that is not zero, its cost in each of the two units.
  void add(std::int64_t equilibrated, std::int64_t matched, bool is_in_matching) {
    uses_noise_ = uses_noise_ || (is_in_matching && equilibrated > noise_);
    gain_ += std::abs(equilibrated) - std::abs(matched);
  }

  [[nodiscard]] bool rests_on_noise() const { return is_even_ && uses_noise_ && gain_ < 0; }

 private:
  std::int64_t noise_;
  bool is_even_;
  std::int64_t gain_ = 0;
  bool uses_noise_ = false;
};

template <class T>
struct element_cost {
  scaled_block<T> matrix;
  dense_block<std::int16_t> costs;

  SPLA_HOST_DEVICE void operator()(std::size_t i, std::size_t j) const {
    const double size = magnitude(matrix.block.value(i, j));
    costs(i, j) = cost_of_zero;
    if (size == 0) return;
    const double logarithm = ::log2(size) + matrix.shift(i, j);
    costs(i, j) = static_cast<std::int16_t>(::rint(-costs_per_bit * logarithm));
  }
};

// The Hungarian method, by shortest augmenting paths, on the host. No cost is less than the sum of
// its row's and its column's price, and a matched one equals it.
class assignment {
 public:
  explicit assignment(dense_block<const std::int16_t> costs)
      : row_prices(costs.rows, far),
        column_prices(costs.cols, far),
        costs_(costs),
        column_of_row_(costs.rows, none),
        row_of_column_(costs.cols, none),
        reached_from_(costs.rows) {
    for_each_cost([&](std::size_t i, std::size_t /*j*/, std::int64_t cost) {
      row_prices[i] = lesser(row_prices[i], cost);
    });
    for_each_cost([&](std::size_t i, std::size_t j, std::int64_t cost) {
      column_prices[j] = lesser(column_prices[j], cost - row_prices[i]);
    });
    std::ranges::replace(row_prices, far, 0);
    std::ranges::replace(column_prices, far, 0);
    for (std::size_t j = 0; j < costs.cols; ++j) match(j);
  }

  std::vector<std::int64_t> row_prices;
  std::vector<std::int64_t> column_prices;

  [[nodiscard]] bool rests_on_noise(matching_evidence evidence) const {
    for_each_cost([&](std::size_t i, std::size_t j, std::int64_t cost) {
      evidence.add(cost, cost - row_prices[i] - column_prices[j], column_of_row_[i] == j);
    });
    return evidence.rests_on_noise();
  }

 private:
  static constexpr std::int64_t far = std::numeric_limits<std::int64_t>::max();
  static constexpr std::size_t none = std::numeric_limits<std::size_t>::max();

  template <class Visit>
  void for_each_cost(const Visit& visit) const {
    for (std::size_t j = 0; j < costs_.cols; ++j) {
      for (std::size_t i = 0; i < costs_.rows; ++i) {
        if (costs_(i, j) != cost_of_zero) visit(i, j, costs_(i, j));
      }
    }
  }

  // Extends the paths through column j, which is at `distance`, and returns the nearest open row.
  std::size_t relax(std::size_t j, std::int64_t distance) {
    std::size_t nearest = none;
    std::int64_t least = far;
    for (std::size_t i = 0; i < costs_.rows; ++i) {
      if (is_closed_[i] != 0) continue;
      const std::int64_t through = distance + costs_(i, j) - row_prices[i] - column_prices[j];
      if (costs_(i, j) != cost_of_zero && through < distances_[i]) {
        distances_[i] = through;
        reached_from_[i] = j;
      }
      if (distances_[i] == far || distances_[i] > least) continue;
      if (distances_[i] < least || column_of_row_[i] == none) nearest = i;
      least = distances_[i];
    }
    return nearest;
  }

  // A column that can reach no free row stays unmatched.
  void match(std::size_t start) {
    distances_.assign(costs_.rows, far);
    is_closed_.assign(costs_.rows, 0);
    std::size_t row = relax(start, 0);
    while (row != none && column_of_row_[row] != none) {
      is_closed_[row] = 1;
      row = relax(column_of_row_[row], distances_[row]);
    }
    if (row == none) return;
    const std::int64_t length = distances_[row];
    column_prices[start] += length;
    for (std::size_t i = 0; i < costs_.rows; ++i) {
      if (is_closed_[i] == 0) continue;
      row_prices[i] -= length - distances_[i];
      column_prices[column_of_row_[i]] += length - distances_[i];
    }
    while (row != none) {
      const std::size_t j = column_of_row_[row] = reached_from_[row];
      std::swap(row, row_of_column_[j]);
    }
  }

  dense_block<const std::int16_t> costs_;
  std::vector<std::size_t> column_of_row_;
  std::vector<std::size_t> row_of_column_;
  std::vector<std::size_t> reached_from_;
  std::vector<std::int64_t> distances_;
  std::vector<std::uint8_t> is_closed_;
};

// Improves an equilibration of a matrix that is at least as tall as it is wide. Returns false, and
// leaves it, if that would change too little to matter. Waits.
template <class Space, class T>
bool scale_by_matching(const context& ctx, dense_block<const T> matrix,
                       equilibration<Space>& scaling) {
  constexpr const char* call = "dense";
  const dense_storage<std::int16_t, Space> costs(ctx, matrix.rows, matrix.cols);
  detail::for_each_element(ctx, Space{}, matrix.rows, matrix.cols,
                           element_cost<T>{scaling.of(matrix), costs.block()});
  const auto on_host = clone_as<std::int16_t, host_memory>(ctx, call, costs.view().values);
  const assignment best(packed_block(on_host.data(), matrix.rows, matrix.cols).read_only());
  const auto is_small = [](std::int64_t price) {
    return std::abs(price) <= std::int64_t{2} * costs_per_bit;
  };
  if (std::ranges::all_of(best.row_prices, is_small) &&
      std::ranges::all_of(best.column_prices, is_small)) {
    return false;
  }
  const int spread =
      greater(scaling.rows.most - scaling.rows.least, scaling.columns.most - scaling.columns.least);
  if (best.rests_on_noise({precision<T>::digits, spread})) return false;
  const auto add = [&](const std::vector<std::int64_t>& prices, dense_block<int> to) {
    const auto kept = view_of_block<Space>(to).values;
    const auto shifts = clone_as<int, host_memory>(ctx, call, kept);
    for (std::size_t i = 0; i < prices.size(); ++i) {
      shifts.data()[i] +=
          static_cast<int>(std::lround(static_cast<double>(prices[i]) / costs_per_bit));
    }
    detail::copy_elements(ctx, call, input_of(call, whole(shifts)), kept);
    detail::wait_for_stream(ctx, Space{});
  };
  add(best.row_prices, scaling.row_shifts.block());
  add(best.column_prices, scaling.column_shifts.block());
  return true;
}

}  // namespace spla::detail
