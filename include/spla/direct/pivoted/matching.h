// A matching of rows to columns whose entries have the greatest product, and the scaling that makes
// those entries 1 and none larger (Duff and Koster). It runs on the host.
#pragma once

#include <spla/backend/common/shared_words.h>
#include <spla/dense/detail/matching.h>
#include <spla/direct/symbolic/symmetric_graph.h>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <span>
#include <utility>
#include <vector>

namespace spla::detail {

// An entry costs about -4 log2 of its size. Such coarse steps tie often, which ends searches early.
using entry_cost = std::int16_t;

SPLA_HOST_DEVICE inline entry_cost cost_of_entry(double size) {
  if (size == 0) return cost_of_zero;
  std::uint64_t bits = 0;
  memcpy(&bits, &size, sizeof(bits));
  return static_cast<entry_cost>(1023 * costs_per_bit - static_cast<int>(bits >> 50U));
}

template <class T>
struct store_entry_cost {
  const T* values;
  entry_cost* costs;

  SPLA_HOST_DEVICE void operator()(std::size_t k) const {
    costs[k] = cost_of_entry(magnitude(detail::read(values[k])));
  }
};

// Waits.
template <class T, class Space>
std::vector<entry_cost> entry_costs(const context& ctx, array_view<const T, Space> values) {
  const buffer<entry_cost, Space> costs(ctx, values.size());
  detail::for_each(ctx, Space{}, costs.size(),
                   store_entry_cost<T>{values.raw_data(), costs.data()});
  return detail::download(ctx, costs);
}

// The Hungarian method, by shortest augmenting paths. No cost is less than the sum of its row's and
// its column's price, and a matched one equals it.
class sparse_matching {
 public:
  std::vector<node_id> column_of_row;
  std::vector<node_id> row_of_column;
  std::vector<std::int64_t> row_prices;
  std::vector<std::int64_t> column_prices;

  // The first row that could not be matched, if the nonzero entries admit no perfect matching. All
  // such rows are then given the columns that are left.
  node_id unmatched_row = no_node;

  sparse_matching(const host_pattern& A, std::span<const entry_cost> costs)
      : column_of_row(A.size(), no_node), row_of_column(A.size(), no_node), A_(&A), costs_(costs) {
    choose_first_prices();
    match_tight_entries();
    match_by_searches();
    node_id free = 0;
    for (node_id row = 0; row < A.size(); ++row) {
      if (column_of_row[row] != no_node) continue;
      if (unmatched_row == no_node) unmatched_row = row;
      while (row_of_column[free] != no_node) ++free;
      join(row, free);
    }
  }

 private:
  static constexpr std::int64_t far = std::numeric_limits<std::int64_t>::max() / 4;

  struct column_state {
    std::int64_t distance = far;
    node_id reached_from = no_node;
    node_id start = no_node;  // the free row that the path comes from
  };

  template <class Visit>
  void for_each_cost(node_id row, const Visit& visit) const {
    for (auto k = A_->offsets[row]; k < A_->offsets[row + 1]; ++k) {
      if (costs_[k] != cost_of_zero) visit(A_->columns[k], std::int64_t{costs_[k]});
    }
  }

  void join(node_id row, node_id column) {
    column_of_row[row] = column;
    row_of_column[column] = row;
  }

  // Each side takes the highest prices that the other allows. A price of `far` is not known yet.
  void price_both_sides() {
    // The columns' prices are lowered from many threads, as unsigned words with `far` added.
    std::vector<std::uint64_t> lowest(A_->size(), 2 * far);
    for_each_row(*A_, [&](node_id row, no_scratch /*unused*/) {
      std::int64_t least = far;
      for_each_cost(row, [&](node_id column, std::int64_t cost) {
        if (column_prices[column] != far) least = lesser(least, cost - column_prices[column]);
      });
      row_prices[row] = least;
      if (least == far) return;
      for_each_cost(row, [&](node_id column, std::int64_t cost) {
        shared_word(lowest[column]).lower_to(cost - least + far);
      });
    });
    for_each_node(A_->size(), [&](node_id j) {
      column_prices[j] = static_cast<std::int64_t>(lowest[j]) - far;
    });
  }

  // Starts each column at so many halves of its diagonal entry's cost. Returns the number of
  // diagonal entries that then cost exactly their prices.
  node_id start_prices(const std::vector<std::int64_t>& diagonal, int halves) {
    const std::int64_t without_diagonal = halves == 0 ? 0 : far;
    for (node_id j = 0; j < A_->size(); ++j) {
      column_prices[j] = diagonal[j] != far ? diagonal[j] * halves / 2 : without_diagonal;
    }
    price_both_sides();
    if (std::ranges::count(row_prices, far) + std::ranges::count(column_prices, far) != 0) {
      std::ranges::replace(column_prices, far, 0);
      price_both_sides();
      std::ranges::replace(row_prices, far, 0);
      std::ranges::replace(column_prices, far, 0);
    }
    node_id tight = 0;
    for (node_id j = 0; j < A_->size(); ++j)
      tight += diagonal[j] == row_prices[j] + column_prices[j] ? 1 : 0;
    return tight;
  }

  // The units of a matrix may lie in its rows, its columns or both. The right guess leaves a
  // dominant diagonal with nothing to search for.
  void choose_first_prices() {
    const node_id size = A_->size();
    row_prices.resize(size);
    column_prices.resize(size);
    std::vector<std::int64_t> diagonal(size, far);
    for_each_node(size, [&](node_id row) {
      for_each_cost(row, [&](node_id column, std::int64_t cost) {
        if (column == row) diagonal[row] = cost;
      });
    });
    const auto possible = size - std::ranges::count(diagonal, far);
    std::pair<node_id, int> best{-1, 0};
    for (const int halves : {1, 0, 2}) {
      const node_id tight = start_prices(diagonal, halves);
      if (tight == possible) return;
      if (tight > best.first) best = {tight, halves};
    }
    start_prices(diagonal, best.second);
  }

  void match_tight_entries() {
    for (const bool diagonal_only : {true, false}) {
      for (node_id row = 0; row < A_->size(); ++row) {
        if (column_of_row[row] != no_node) continue;
        for_each_cost(row, [&](node_id column, std::int64_t cost) {
          const bool is_free = column_of_row[row] == no_node && row_of_column[column] == no_node;
          if (is_free && (column == row || !diagonal_only) &&
              cost == row_prices[row] + column_prices[column]) {
            join(row, column);
          }
        });
      }
    }
  }

  // Searches start from one row at a time while that is cheap. Late searches each cross much of the
  // matrix, and then one search from all the free rows serves many of them.
  void match_by_searches() {
    constexpr std::size_t long_search = 32;  // in columns reached
    const auto long_run = greater<std::size_t>(A_->size(), 1U << 16U);
    std::vector<node_id> rows;
    for (node_id row = A_->size(); row-- > 0;) {
      if (column_of_row[row] == no_node) rows.push_back(row);
    }
    if (!rows.empty()) states_.resize(A_->size());
    const auto drop_matched = [&] {
      return std::erase_if(rows, [&](node_id row) { return column_of_row[row] != no_node; });
    };
    while (!rows.empty()) {
      std::size_t work = 0;
      std::size_t searches = 0;
      for (; !rows.empty() && work < long_run; ++searches) {
        augment({&rows.back(), 1});
        work += reached_.size();
        rows.pop_back();
      }
      if (work < long_search * searches || rows.size() <= searches) continue;
      augment(rows);
      if (drop_matched() == 0) return;
      for (bool backwards = false;; backwards = !backwards) {
        follow_tight_paths(rows, backwards);
        if (2 * drop_matched() <= searches) break;
      }
    }
  }

  // Goes back from a free column to the row that a search began at, and matches along the way.
  void match_along_path(node_id column) {
    while (column != no_node) {
      const node_id row = row_of_column[column] = states_[column].reached_from;
      std::swap(column, column_of_row[row]);
    }
  }

  // Depth-first searches over the entries that cost exactly their prices, which visit no column
  // twice (Pothen and Fan). Their paths are thin, so many fit side by side where costs tie.
  void follow_tight_paths(std::span<const node_id> starts, bool backwards) {
    std::vector<bool> is_seen(A_->size());
    std::vector<std::pair<node_id, node_id>> steps;  // each from a row to a column
    const auto add_steps = [&](node_id row) {
      const auto first = std::ssize(steps);
      for_each_cost(row, [&](node_id column, std::int64_t cost) {
        if (!is_seen[column] && cost == row_prices[row] + column_prices[column])
          steps.emplace_back(row, column);
      });
      const std::span added = std::span(steps).subspan(first);
      if (backwards) std::ranges::reverse(added);
      for (auto& step : added) {
        if (row_of_column[step.second] == no_node) std::swap(step, added.back());
      }
    };
    for (const node_id start : starts) {
      steps.clear();
      add_steps(start);
      while (!steps.empty()) {
        const auto [row, column] = steps.back();
        steps.pop_back();
        if (is_seen[column]) continue;
        is_seen[column] = true;
        states_[column].reached_from = row;
        if (row_of_column[column] == no_node) {
          match_along_path(column);
          break;
        }
        add_steps(row_of_column[column]);
      }
    }
  }

  // Dijkstra's search from some rows at once, until `ends_` has free columns for half of them.
  // Among columns at one distance the first to be reached goes first, which keeps the search near
  // its start.
  void search(std::span<const node_id> starts) {
    const std::size_t wanted = (starts.size() + 1) / 2;
    std::int64_t bound = far;
    const auto extend = [&](node_id row, std::int64_t distance, node_id start) {
      for_each_cost(row, [&](node_id column, std::int64_t cost) {
        column_state& state = states_[column];
        const std::int64_t through = distance + cost - row_prices[row] - column_prices[column];
        if (state.distance <= through || through >= bound) return;
        state = {through, row, start};
        reached_.push_back(column);
        if (wanted == 1 && row_of_column[column] == no_node) {
          ends_ = {column};
          bound = through;
        } else if (through == distance) {
          level_.push_back(column);
        } else {
          queue_.emplace_back(through, reached_.size() - 1);
          std::ranges::push_heap(queue_, std::greater());
        }
      });
    };
    for (const node_id start : starts) extend(start, 0, start);
    std::int64_t distance = 0;
    while (distance < bound) {
      for (std::size_t k = 0; k < level_.size() && distance < bound; ++k) {
        const node_id column = level_[k];
        if (row_of_column[column] != no_node) {
          extend(row_of_column[column], distance, states_[column].start);
          continue;
        }
        ends_.push_back(column);
        if (ends_.size() == wanted) bound = distance;
      }
      level_.clear();
      if (queue_.empty()) break;
      distance = queue_.front().first;
      while (!queue_.empty() && queue_.front().first == distance) {
        const node_id column = reached_[queue_.front().second];
        std::ranges::pop_heap(queue_, std::greater());
        queue_.pop_back();
        if (states_[column].distance == distance) level_.push_back(column);
      }
    }
  }

  // Matches at least one of these free rows, if any can be matched.
  void augment(std::span<const node_id> starts) {
    reached_.clear();
    queue_.clear();
    level_.clear();
    ends_.clear();
    search(starts);
    if (ends_.empty()) {
      // These columns lead to no free one, so they stay closed to later searches.
      for (const node_id each : reached_) states_[each].distance = -far;
      return;
    }
    const std::int64_t length = states_[ends_.back()].distance;
    for (const node_id start : starts) row_prices[start] += length;
    for (const node_id each : reached_) {
      const std::int64_t gain = length - std::exchange(states_[each].distance, far);
      if (gain <= 0) continue;
      column_prices[each] -= gain;
      if (row_of_column[each] != no_node) row_prices[row_of_column[each]] += gain;
    }
    // Paths from different rows share no column.
    for (const node_id end : ends_) {
      if (column_of_row[states_[end].start] == no_node) match_along_path(end);
    }
  }

  const host_pattern* A_;
  std::span<const entry_cost> costs_;
  std::vector<column_state> states_;
  std::vector<node_id> reached_;
  std::vector<node_id> level_;  // the columns at the distance that the search has come to
  std::vector<node_id> ends_;   // the free columns found, nearest first
  std::vector<std::pair<std::int64_t, std::size_t>> queue_;  // a distance and a place in `reached_`
};

// Each row's column. Leaving the diagonal spoils a symmetric pattern, so if `best` does, A is
// matched again with its diagonal entries counted fourfold. Those prices would make bad units,
// since the excess compounds along every path.
inline std::vector<node_id> preferring_diagonal(const host_pattern& A,
                                                std::span<const entry_cost> costs,
                                                const sparse_matching& best) {
  if (std::ranges::is_sorted(best.column_of_row)) return best.column_of_row;
  std::vector<entry_cost> favoured(costs.begin(), costs.end());
  for (node_id row = 0; row < A.size(); ++row) {
    for (auto k = A.offsets[row]; k < A.offsets[row + 1]; ++k) {
      if (costs[k] == cost_of_zero) continue;
      const node_id column = A.columns[k];
      const std::int64_t scaled = costs[k] - best.row_prices[row] - best.column_prices[column] -
                                  (row == column ? 2 * costs_per_bit : 0);
      favoured[k] =
          static_cast<entry_cost>(std::clamp<std::int64_t>(scaled, INT16_MIN, cost_of_zero - 1));
    }
  }
  return sparse_matching(A, favoured).column_of_row;
}

}  // namespace spla::detail
