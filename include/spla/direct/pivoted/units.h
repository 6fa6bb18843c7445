// Chooses the units in which a matrix is factored, and so in which it is judged singular or not.
#pragma once

#include <spla/dense/detail/matching.h>
#include <spla/direct/pivoted/matching.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <limits>
#include <span>
#include <vector>

namespace spla::detail {

// In the units of `entry_cost`. A scaled entry costs what it did, less its row's and its column's.
struct line_prices {
  std::vector<std::int64_t> rows;
  std::vector<std::int64_t> columns;
  bool rest_on_noise = false;
  bool have_drifted = false;  // far from the caller's units, in a way that suits these values alone

  [[nodiscard]] std::int64_t spread() const {
    const auto [low, high] = std::ranges::minmax(rows);
    const auto [left, right] = std::ranges::minmax(columns);
    return greater(high - low, right - left);
  }

  // Calls visit(row, column, scaled cost) for each entry that is not zero.
  template <class Visit>
  void for_each_cost(const host_pattern& A, std::span<const entry_cost> costs,
                     const Visit& visit) const {
    for (node_id row = 0; row < A.size(); ++row) {
      for (auto k = A.offsets[row]; k < A.offsets[row + 1]; ++k) {
        const node_id column = A.columns[k];
        if (costs[k] != cost_of_zero) visit(row, column, costs[k] - rows[row] - columns[column]);
      }
    }
  }
};

// Ruiz's scaling, which stays as near to the caller's units as a largest entry of 1 in each row and
// column allows.
inline line_prices equilibrated_units(const host_pattern& A, std::span<const entry_cost> costs) {
  constexpr std::int64_t none = INT64_MAX;
  const std::vector<std::int64_t> zeros(A.size());
  line_prices prices{zeros, zeros};
  for (bool has_moved = true; has_moved;) {
    line_prices least{std::vector(zeros.size(), none), std::vector(zeros.size(), none)};
    prices.for_each_cost(A, costs, [&](node_id row, node_id column, std::int64_t cost) {
      least.rows[row] = lesser(least.rows[row], cost);
      least.columns[column] = lesser(least.columns[column], cost);
    });
    has_moved = false;
    const auto move = [&](std::int64_t& price, std::int64_t cost) {
      if (cost == none) return;
      price += cost / 2;
      has_moved = has_moved || std::abs(cost) > std::int64_t{2} * costs_per_bit;
    };
    for (node_id v = 0; v < A.size(); ++v) {
      move(prices.rows[v], least.rows[v]);
      move(prices.columns[v], least.columns[v]);
    }
  }
  return prices;
}

// The matching's prices do not depend on the caller's units, and serve but in two cases.
template <class T>
line_prices choose_units(const host_pattern& A, std::span<const entry_cost> costs,
                         const sparse_matching& matching) {
  constexpr int digits = precision<T>::digits;
  line_prices matched{matching.row_prices, matching.column_prices};
  if (A.size() == 0) return matched;
  const auto [low, high] = std::ranges::minmax(matched.rows);
  const auto [left, right] = std::ranges::minmax(matched.columns);
  const std::int64_t imbalance = (low + high - left - right) / 4;
  for (std::int64_t& price : matched.rows) price -= imbalance;
  for (std::int64_t& price : matched.columns) price += imbalance;
  if (2 * matched.spread() < matching_evidence::cost_of_noise(digits)) return matched;

  // Along a chain of unknowns the prices can drift far from the caller's units. Elements of b or x
  // that are of ordinary size in those would then underflow, where no check can see them.
  line_prices given = equilibrated_units(A, costs);
  constexpr std::int64_t range =
      std::int64_t{std::numeric_limits<real_t<T>>::max_exponent - digits} * costs_per_bit;
  if (matched.spread() > lesser(2 * range, given.spread() + range * 3 / 4)) return given;

  matched.have_drifted = matched.spread() > given.spread() + std::int64_t{digits} * costs_per_bit;

  matching_evidence evidence(digits, given.spread() / costs_per_bit);
  given.for_each_cost(A, costs, [&](node_id row, node_id column, std::int64_t cost) {
    const std::int64_t change =
        given.rows[row] + given.columns[column] - matched.rows[row] - matched.columns[column];
    evidence.add(cost, cost + change, matching.column_of_row[row] == column);
  });
  given.rest_on_noise = evidence.rests_on_noise();
  return given.rest_on_noise ? given : matched;
}

}  // namespace spla::detail
