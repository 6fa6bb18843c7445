// Chooses a layout for each block of rows, from the pattern alone, and holds the result.
#pragma once

#include <spla/plan/diagonals.h>
#include <spla/plan/sweeps.h>
#include <spla/plan/windows.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <numeric>
#include <vector>

namespace spla::detail {

// Rows and columns have 31 bits, and a slot's column may be up to a slice past the last.
inline constexpr std::size_t largest_planned_dimension = INT32_MAX - diagonal_layout::slice_rows;

// The sizes that suit a device, for vectors with elements of one size.
struct plan_sizes {
  std::size_t processors;
  std::size_t value_bytes;
  std::size_t block_pieces;
  window_sizes windows;
  std::size_t sweep_sums;

  // Shared memory is carved out of the L1 cache, which loads also need. One block of sums leaves
  // much of it free.
  plan_sizes(const plan_hardware& hardware, std::size_t element_bytes)
      : processors(hardware.processors),
        value_bytes(element_bytes),
        block_pieces(row_block::most_pieces / ceil_div<std::size_t>(element_bytes, 8)),
        windows(hardware, element_bytes),
        sweep_sums(lesser<std::size_t>(
            lesser<std::size_t>(hardware.workspace_bytes, 128 << 10) / element_bytes,
            sweep_layout::most_sums)) {}

  // Waits.
  template <class Pattern>
  [[nodiscard]] auto partition(const context& ctx, const Pattern& pattern) const {
    return detail::partition_rows(ctx, pattern, block_pieces, 4 * processors);
  }

  [[nodiscard]] std::size_t strips_wanted() const { return 64 * processors; }
};

// A product over diagonals alone is one kernel, into which a solver can fuse its vector work.
enum class layout_set : std::uint8_t { all, diagonals };

template <class Space>
struct plan_structure {
  diagonal_storage<Space> diagonals;
  window_storage<Space> windows;
  window_storage<Space> gathers;
  sweep_storage<Space> sweeps;

  // The pattern must have an entry. Leaves this empty if `Layouts` cannot hold every row. Waits.
  template <layout_set Layouts, class Pattern>
  void choose(const context& ctx, const Pattern& pattern, const plan_sizes& sizes) {
    const auto partition = sizes.partition(ctx, pattern);
    const auto others = take_diagonals(ctx, pattern, partition, sizes, Layouts);
    if constexpr (Layouts == layout_set::all) {
      if (diagonals.share().rows != pattern.rows)
        take_others(ctx, pattern, partition, others, sizes);
    }
  }

  [[nodiscard]] std::size_t value_count() const {
    return diagonals.value_count() + windows.value_count() + gathers.value_count() +
           sweeps.value_count();
  }

  template <class Self, class Visit>
  static void for_each_buffer(Self& self, const Visit& visit) {
    diagonal_storage<Space>::for_each_buffer(self.diagonals, visit);
    window_storage<Space>::for_each_buffer(self.windows, visit);
    window_storage<Space>::for_each_buffer(self.gathers, visit);
    sweep_storage<Space>::for_each_buffer(self.sweeps, visit);
  }

 private:
  static constexpr std::size_t few_turns = 5;

  template <class Pattern>
  void take_others(const context& ctx, const Pattern& pattern,
                   const row_partition<Space>& partition, const std::vector<row_block>& blocks,
                   const plan_sizes& sizes) {
    const window_survey<Space> survey(ctx, pattern, partition, blocks, sizes.windows);
    std::vector<std::size_t> windowed;
    std::vector<std::size_t> local;  // these, and the blocks that can gather through the L1 cache
    for (std::size_t b = 0; b < survey.blocks.size(); ++b) {
      const bool fits = survey.fits_window(b);
      if (fits) windowed.push_back(b);
      if (fits || survey.reuses_columns(b)) local.push_back(b);
    }
    if (local.size() < survey.blocks.size()) drop_if_minor(pattern, survey.blocks, local, 4);
    if (windowed != local) drop_if_minor(pattern, survey.blocks, windowed, local.empty() ? 4 : 10);

    take_sweeps(ctx, pattern, partition, all_but(survey.blocks, local), sizes);
    if (local.size() < survey.blocks.size() && sweeps.is_wasteful(sizes.value_bytes)) {
      sweeps = {};
      take_sweeps(ctx, pattern, partition, {}, sizes);
      local.resize(survey.blocks.size());
      std::iota(local.begin(), local.end(), 0);
    }
    std::vector<std::size_t> gathered;
    std::ranges::set_difference(local, windowed, std::back_inserter(gathered));
    windows = {ctx, pattern, partition, survey, windowed, true};
    gathers = {ctx, pattern, partition, survey, gathered, false};
  }

  // Each layout costs a launch, so one with less than 1 / `parts` of the work is not used.
  template <class Pattern>
  static void drop_if_minor(const Pattern& pattern, const std::vector<row_block>& blocks,
                            std::vector<std::size_t>& chosen, std::size_t parts) {
    std::size_t work = 0;
    for (const std::size_t b : chosen) work += blocks[b].entries + blocks[b].rows;
    if (parts * work < pattern.entries + pattern.rows) chosen.clear();
  }

  static std::vector<row_block> all_but(const std::vector<row_block>& blocks,
                                        const std::vector<std::size_t>& chosen) {
    std::vector<row_block> others;
    for (std::size_t b = 0; b < blocks.size(); ++b) {
      if (blocks[b].rows != 0 && !std::ranges::binary_search(chosen, b))
        others.push_back(blocks[b]);
    }
    return others;
  }

  // Returns the blocks that are left.
  template <class Pattern>
  std::vector<row_block> take_diagonals(const context& ctx, const Pattern& pattern,
                                        const row_partition<Space>& partition,
                                        const plan_sizes& sizes, layout_set layouts) {
    const auto survey = detail::survey_diagonals(ctx, pattern, partition);
    std::vector<std::size_t> chosen;
    std::size_t rows = 0;
    for (std::size_t b = 0; b < partition.blocks.size(); ++b) {
      const row_block& block = partition.blocks[b];
      if (block.rows == 0 || !survey.suits(b, block)) continue;
      chosen.push_back(b);
      rows += block.rows;
    }
    if (layouts == layout_set::diagonals && rows != pattern.rows) return {};
    drop_if_minor(pattern, partition.blocks, chosen, 10);
    diagonals = {ctx, pattern, partition, survey, chosen, sizes.strips_wanted()};
    return all_but(partition.blocks, chosen);
  }

  // Gives the sweep layout these blocks and all the long rows.
  template <class Pattern>
  void take_sweeps(const context& ctx, const Pattern& pattern,
                   const row_partition<Space>& partition, const std::vector<row_block>& blocks,
                   const plan_sizes& sizes) {
    std::vector<row_range> ranges;
    for (const row_block& block : partition.blocks) {
      if (block.before_long_row) ranges.push_back({block.first_row + block.rows, 1});
    }
    for (const row_block& block : blocks) ranges.push_back({block.first_row, block.rows});
    std::ranges::sort(ranges, {}, &row_range::first);
    sweeps = {ctx, pattern, ranges, sizes.processors, sizes.sweep_sums, sweep_layout::most_turns};
    if (!sweeps.takes_many_turns(ctx)) return;
    sweeps = {};
    sweeps = {ctx, pattern, ranges, sizes.processors, sizes.sweep_sums, few_turns};
  }
};

}  // namespace spla::detail
