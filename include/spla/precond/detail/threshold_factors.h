// Saad's incomplete LU with a threshold and column pivoting (ILUTP), row by row on the host.
#pragma once

#include <spla/direct/symbolic/symmetric_graph.h>
#include <spla/formats/csr_matrix.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

namespace spla::detail {

// A row's matched entry is its pivot unless it is a smaller share of the largest.
inline constexpr double least_pivot_share = 0.05;

template <class T>
inline constexpr double vanishing_pivot = 16 * epsilon<T>;

// The matrix must be scaled so that each row's largest entry is about 1. Beside their pivots, the
// factors get at most `fill` entries for each of the matrix's.
template <class T>
class threshold_factors {
 public:
  struct entry {
    node_id column;
    T value;
  };

  std::vector<node_id> column_at;  // the column that each step eliminates

  threshold_factors(node_id size, double drop, double fill)
      : column_at(size), drop_(drop), fill_(fill), sums_(size), is_listed_(size) {
    std::iota(column_at.begin(), column_at.end(), 0);
    step_of_ = column_at;
  }

  // Takes the matrix's next row.
  void add_row(std::span<const entry> row) {
    const auto step = static_cast<node_id>(rows_.size());
    lower_.clear();
    upper_.clear();
    for (const auto& [column, value] : row) add(step, column, value);
    add(step, column_at[step], T());
    while (!waiting_.empty()) {
      std::ranges::pop_heap(waiting_, std::greater());
      eliminate(step, waiting_.back());
    }
    for (entry& each : upper_) each.value = take(each.column);
    const entry pivot = take_pivot(step);

    // What earlier rows left unused may go to this one.
    room_ += fill_ * static_cast<double>(row.size());
    const auto most = static_cast<std::size_t>(std::clamp(room_, 0.0, 1e9));
    keep_largest(lower_, most - lesser(most / 2, upper_.size()));
    keep_largest(upper_, most - lower_.size());
    room_ -= static_cast<double>(lower_.size() + upper_.size());
    entries_.insert(entries_.end(), lower_.begin(), lower_.end());
    const std::size_t diagonal = entries_.size();
    entries_.push_back(pivot);
    entries_.insert(entries_.end(), upper_.begin(), upper_.end());
    rows_.push_back({diagonal, entries_.size()});
  }

  // L below the diagonal and U on and above it, with the columns in the order of the steps. They
  // come after `first` empty rows and columns.
  template <class Index>
  [[nodiscard]] csr_matrix<Index, T, host_memory> joined(std::string_view call, node_id first) && {
    require_index_fits<Index>(call, "the number of entries in the factors", entries_.size());
    csr_matrix<Index, T, host_memory> LU(first + rows_.size(), first + rows_.size(),
                                         entries_.size());
    for (entry& each : entries_) each.column = first + step_of_[each.column];
    for (std::size_t row = 0; row < rows_.size(); ++row) {
      LU.row_offsets[first + row + 1] = static_cast<Index>(rows_[row].end);
      std::ranges::sort(entries_.data() + LU.row_offsets[first + row],
                        entries_.data() + rows_[row].end, {}, &entry::column);
    }
    for (std::size_t k = 0; k < entries_.size(); ++k) {
      LU.column_indices[k] = static_cast<Index>(entries_[k].column);
      LU.values[k] = entries_[k].value;
    }
    return LU;
  }

 private:
  struct stored_row {
    std::size_t diagonal;
    std::size_t end;
  };

  static double size_of(const entry& each) { return spla::abs(each.value); }

  void add(node_id step, node_id column, T value) {
    sums_[column] += value;
    if (is_listed_[column] != 0) return;
    is_listed_[column] = 1;
    if (step_of_[column] >= step) {
      upper_.push_back({column, T()});
      return;
    }
    waiting_.push_back(step_of_[column]);
    std::ranges::push_heap(waiting_, std::greater());
  }

  T take(node_id column) {
    is_listed_[column] = 0;
    return std::exchange(sums_[column], T());
  }

  void eliminate(node_id step, node_id earlier) {
    waiting_.pop_back();
    const auto [diagonal, end] = rows_[earlier];
    const T value = take(column_at[earlier]);
    const T multiplier = value / entries_[diagonal].value;
    if (greater(spla::abs(value), spla::abs(multiplier)) <= drop_) return;
    lower_.push_back({column_at[earlier], multiplier});
    for (std::size_t k = diagonal + 1; k < end; ++k)
      add(step, entries_[k].column, -multiplier * entries_[k].value);
  }

  // Removes the pivot from `upper_`, and then the entries that are small beside it.
  entry take_pivot(node_id step) {
    auto chosen = std::ranges::find(upper_, column_at[step], &entry::column);
    const auto largest = std::ranges::max_element(upper_, {}, size_of);
    if (size_of(*chosen) < least_pivot_share * size_of(*largest)) {
      chosen = largest;
      const node_id other = step_of_[chosen->column];
      std::swap(column_at[step], column_at[other]);
      std::swap(step_of_[column_at[step]], step_of_[column_at[other]]);
    }
    entry pivot = *chosen;
    upper_.erase(chosen);
    // Dropping, or a singular matrix, can leave a row with nothing.
    if (size_of(pivot) < vanishing_pivot<T>)
      pivot.value = static_cast<real_t<T>>(greater(drop_, 1e-4));
    const double least = drop_ * lesser(1.0, size_of(pivot));
    std::erase_if(upper_, [&](const entry& each) { return size_of(each) <= least; });
    return pivot;
  }

  static void keep_largest(std::vector<entry>& entries, std::size_t most) {
    if (entries.size() <= most) return;
    std::ranges::nth_element(
        entries, entries.begin() + static_cast<std::ptrdiff_t>(most), {},
        [](const entry& each) { return std::pair(-size_of(each), each.column); });
    entries.resize(most);
  }

  double drop_;
  double fill_;
  double room_ = 0;
  std::vector<node_id> step_of_;
  std::vector<stored_row> rows_;
  std::vector<entry> entries_;  // with the matrix's own columns, since their steps may yet change

  // The row in hand.
  std::vector<T> sums_;
  std::vector<std::uint8_t> is_listed_;
  std::vector<node_id> waiting_;  // a heap of the earlier steps that it meets
  std::vector<entry> lower_;
  std::vector<entry> upper_;
};

}  // namespace spla::detail
