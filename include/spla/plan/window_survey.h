// Finds the blocks of rows whose part of x fits in shared memory.
#pragma once

#include <spla/plan/row_blocks.h>

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace spla::detail {

// A hash set of the granules (aligned runs of columns) that a block uses, stored as number + 1.
struct granule_set {
  static constexpr std::uint32_t size = 4096;
  static constexpr std::uint32_t most = 2560;

  SPLA_HOST_DEVICE static std::uint32_t key_of(std::uint32_t column) {
    return column / window_layout::granule + 1;
  }

  // Probes until look(place) returns the key, and returns that place. Consecutive keys start at
  // consecutive places, which keeps most of a window in order.
  template <class Look>
  SPLA_HOST_DEVICE static std::uint32_t search(std::uint32_t key, const Look& look) {
    std::uint32_t place = key % size;
    while (look(place) != key) place = (place + ((key * 0x9e3779b1U) >> 20U | 1U)) % size;
    return place;
  }
};

struct granule_count {
  static constexpr std::uint32_t sample = 1024;

  std::uint32_t in_sample;  // of the block's first entries
  std::uint32_t in_rest;    // and not in those

  // Exact up to granule_set::most.
  [[nodiscard]] std::uint32_t total() const { return in_sample + in_rest; }
};

template <class Pattern>
struct collect_granules {
  static constexpr std::uint32_t team_size = 256;
  static_assert(granule_set::most + team_size < granule_set::size, "a search must end");

  Pattern pattern;
  const row_block* blocks;
  std::uint32_t* sets;
  granule_count* counts;

  template <class Team>
  SPLA_HOST_DEVICE void operator()(const Team& team) const {
    const row_block block = blocks[team.task];
    std::uint32_t* const set = sets + team.task * granule_set::size;
    granule_count& count = counts[team.task];
    const auto collect = [&](std::uint32_t first, std::uint32_t last, std::uint32_t& added,
                             std::uint32_t room) {
      bool is_full = false;
      for (std::uint32_t k = first + team.member; k < last && !is_full; k += Team::size) {
        const std::uint32_t key = granule_set::key_of(pattern.column(block.first_entry + k));
        granule_set::search(key, [&](std::uint32_t place) {
          std::uint32_t before = set[place];  // most are there already, and need no atomic
          if (before == 0) before = team.replace(set[place], 0U, key);
          if (before != 0) return before;
          is_full = team.add(added, 1) >= room;
          return key;
        });
      }
    };
    collect(0, lesser(block.entries, granule_count::sample), count.in_sample, granule_set::most);
    team.meet();
    collect(granule_count::sample, block.entries, count.in_rest,
            granule_set::most - count.in_sample);
  }
};

template <class Space>
struct window_survey {
  std::vector<row_block> blocks;
  buffer<std::uint32_t, Space> sets;
  std::vector<granule_count> granules;

  // Loading a window must cost less than gathering from x would.
  [[nodiscard]] bool fits_window(std::size_t b, std::size_t widest_window) const {
    const std::size_t count = granules[b].total();
    return count <= granule_set::most && count * window_layout::granule <= widest_window &&
           count <= blocks[b].entries / 3 + window_layout::granule;
  }

  // If so, most reads of x hit the L1 cache, whereas the sweep layout would need many turns.
  [[nodiscard]] bool reuses_columns(std::size_t b) const {
    return 3 * granules[b].in_sample <= 2 * lesser(blocks[b].entries, granule_count::sample);
  }
};

// Waits.
template <class Pattern, class Space = typename Pattern::memory_space>
window_survey<Space> survey_windows(const context& ctx, const Pattern& pattern,
                                    std::vector<row_block> blocks) {
  if (blocks.empty()) return {};
  const auto placed = detail::upload<Space>(ctx, blocks);
  buffer<std::uint32_t, Space> sets(ctx, blocks.size() * granule_set::size);
  const buffer<granule_count, Space> counts(ctx, blocks.size());
  detail::clear_bytes(ctx, whole(sets));
  detail::clear_bytes(ctx, whole(counts));
  detail::for_each_team(
      ctx, Space{}, blocks.size(),
      collect_granules<Pattern>{pattern, placed.data(), sets.data(), counts.data()});
  return {std::move(blocks), std::move(sets), detail::download(ctx, counts)};
}

}  // namespace spla::detail
