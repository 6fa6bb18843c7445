// Assigns the sweep layout's entries to partial sums, and cuts the sums into blocks of equal work.
#pragma once

#include <spla/plan/row_blocks.h>

#include <cstddef>
#include <cstdint>
#include <vector>

namespace spla::detail {

// A row with m partial sums gives its entry j to sum j % m. Neighbouring columns then go to
// different sums, so that few entries have to take turns.
template <class Pattern>
struct swept_rows {
  Pattern pattern;
  const std::uint32_t* rows;  // null for all of the pattern's
  std::size_t count;
  std::size_t entries_per_sum;

  [[nodiscard]] SPLA_HOST_DEVICE std::size_t start(std::size_t row) const {
    return pattern.start(rows != nullptr ? rows[row] : row);
  }
  [[nodiscard]] SPLA_HOST_DEVICE std::size_t length(std::size_t row) const {
    return pattern.length(rows != nullptr ? rows[row] : row);
  }
  [[nodiscard]] SPLA_HOST_DEVICE std::size_t sums(std::size_t row) const {
    return ceil_div(length(row), entries_per_sum);
  }
  // How many of a row's entries go to its first `taken` sums.
  [[nodiscard]] SPLA_HOST_DEVICE std::size_t entries_of(std::size_t row, std::size_t taken) const {
    if (taken == 0) return 0;
    return taken * (length(row) / sums(row)) + lesser(taken, length(row) % sums(row));
  }
};

template <class Rows>
struct swept_row_size {
  Rows rows;
  bool in_sums;

  SPLA_HOST_DEVICE std::uint64_t operator()(std::size_t row) const {
    return in_sums ? rows.sums(row) : rows.length(row);
  }
};

// A boundary between two blocks, given by the rows, sums and entries before it.
struct sweep_cut {
  static constexpr std::uint32_t unknown = UINT32_MAX;

  std::uint64_t entries;
  std::uint32_t sums;
  std::uint32_t rows;
  bool splits_row;
};

template <class Rows>
struct sweep_ruler {
  // Relative costs, measured on a power-law graph; sums cost more because short rows share fewer
  // loads. Each row adds 1, so that empty rows are distributed too.
  static constexpr std::size_t entry_cost = 2;
  static constexpr std::size_t sum_cost = 17;

  Rows rows;
  const std::uint32_t* sums_before;
  const std::uint64_t* entries_before;

  [[nodiscard]] SPLA_HOST_DEVICE std::size_t cost_before(std::size_t row) const {
    return entry_cost * entries_before[row] + sum_cost * sums_before[row] + row;
  }

  [[nodiscard]] SPLA_HOST_DEVICE sweep_cut cut_in(std::size_t row, std::size_t taken) const {
    return {entries_before[row] + rows.entries_of(row, taken),
            static_cast<std::uint32_t>(sums_before[row] + taken), static_cast<std::uint32_t>(row),
            taken != 0};
  }

  [[nodiscard]] SPLA_HOST_DEVICE sweep_cut cut_at_cost(std::size_t cost) const {
    const std::size_t row = detail::partition_point(
        rows.count, [&](std::size_t r) { return cost_before(r + 1) <= cost; });
    if (row == rows.count || rows.sums(row) == 0) return cut_in(row, 0);
    const std::size_t taken =
        (cost - cost_before(row)) / (entry_cost * rows.entries_per_sum + sum_cost);
    return cut_in(row, lesser(taken, rows.sums(row) - 1));
  }

  [[nodiscard]] SPLA_HOST_DEVICE sweep_cut cut_at_sum(std::size_t sum) const {
    const std::size_t row = count_at_most(sums_before + 1, rows.count, sum);
    return cut_in(row, sum - sums_before[row]);
  }
};

template <class Ruler>
struct find_share_cut {
  Ruler ruler;
  std::size_t shares;
  sweep_cut* cuts;

  SPLA_HOST_DEVICE void operator()(std::size_t s) const {
    cuts[s] = ruler.cut_at_cost(ruler.cost_before(ruler.rows.count) * s / shares);
  }
};

template <class Ruler>
struct complete_cut {
  Ruler ruler;
  sweep_cut* cuts;

  SPLA_HOST_DEVICE void operator()(std::size_t c) const {
    if (cuts[c].rows == sweep_cut::unknown) cuts[c] = ruler.cut_at_sum(cuts[c].sums);
  }
};

struct sweep_partition {
  std::vector<sweep_layout::block> blocks;
  std::vector<std::uint32_t> shares;
  std::vector<std::uint64_t> entries_before;  // each block, without padding
  std::size_t value_count = 0;
};

inline void add_sweep_blocks(const std::vector<sweep_cut>& cuts, sweep_partition& partition) {
  std::uint32_t sharing = 0;  // the blocks so far that hold sums of the row at the cut
  for (std::size_t c = 0; c + 1 < cuts.size(); ++c) {
    const sweep_cut& from = cuts[c];
    const sweep_cut& to = cuts[c + 1];
    const auto entries = static_cast<std::uint32_t>(to.entries - from.entries);
    const bool ends_a_row = to.rows > from.rows;
    partition.blocks.push_back({partition.value_count, entries, from.sums, to.sums - from.sums,
                                from.rows, to.rows, ends_a_row ? sharing : 0});
    partition.entries_before.push_back(from.entries);
    partition.value_count += round_up(entries, sweep_layout::alignment);
    if (ends_a_row) sharing = 0;
    if (to.splits_row) ++sharing;
  }
}

// Gives each processor an equal share of the work, in as few blocks as hold its sums. Waits.
template <class Space, class Ruler>
sweep_partition partition_sweeps(const context& ctx, const Ruler& ruler, std::size_t shares,
                                 std::size_t most_sums) {
  const buffer<sweep_cut, Space> share_cuts(ctx, shares + 1);
  detail::for_each(ctx, Space{}, shares + 1,
                   find_share_cut<Ruler>{ruler, shares, share_cuts.data()});
  const std::vector<sweep_cut> bounds = detail::download(ctx, share_cuts);
  sweep_partition partition;
  std::vector<sweep_cut> cuts;
  for (std::size_t s = 0; s < shares; ++s) {
    partition.shares.push_back(static_cast<std::uint32_t>(cuts.size()));
    cuts.push_back(bounds[s]);
    const std::size_t sums = bounds[s + 1].sums - bounds[s].sums;
    const std::size_t blocks = ceil_div(sums, most_sums);
    for (std::size_t b = 1; b < blocks; ++b) {
      const auto sum = static_cast<std::uint32_t>(bounds[s].sums + sums * b / blocks);
      cuts.push_back({0, sum, sweep_cut::unknown, false});
    }
  }
  partition.shares.push_back(static_cast<std::uint32_t>(cuts.size()));
  cuts.push_back(bounds.back());
  const auto completed = detail::upload<Space>(ctx, cuts);
  detail::for_each(ctx, Space{}, cuts.size(), complete_cut<Ruler>{ruler, completed.data()});
  add_sweep_blocks(detail::download(ctx, completed), partition);
  return partition;
}

}  // namespace spla::detail
