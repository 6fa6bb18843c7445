// Finds the blocks of rows whose part of x fits in shared memory, and splits those that need it.
#pragma once

#include <spla/plan/row_blocks.h>

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace spla::detail {

// The limits of the window layout on a device, for vectors with elements of one size.
struct window_sizes {
  std::uint32_t element_bytes;
  std::uint32_t granule_bits;
  bool packs_steps;
  std::uint32_t workspace_bytes;

  // Two workspaces fit on a multiprocessor, where the driver keeps 1 KB beside each.
  window_sizes(const plan_hardware& hardware, std::size_t bytes)
      : element_bytes(static_cast<std::uint32_t>(bytes)),
        granule_bits(hardware.line_bytes / bytes >= 8 ? 3 : 2),
        packs_steps(hardware.packs_steps),
        workspace_bytes(static_cast<std::uint32_t>(hardware.workspace_bytes / 2 - 1024)) {}

  // At least what a block will need, however wide its steps turn out to be.
  [[nodiscard]] std::uint32_t workspace_for(const row_block& block, std::uint32_t granules) const {
    using layout = window_layout;
    const std::uint32_t slices = ceil_div(block.pieces, layout::slice_pieces);
    const std::uint32_t levels = block.entries / layout::slice_pieces + layout::longest_piece;
    const std::uint32_t words = slices * (layout::slice_pieces / 2 + 1) + block.rows / 2 + 4 +
                                levels * (1 + layout::level::of(layout::level::widest, 0).words());
    return layout::workspace((granules << granule_bits) * element_bytes,
                             block.pieces * element_bytes, words)
        .bytes;
  }
};

// A hash set of the granules (aligned runs of columns) that a block uses, stored as number + 1.
struct granule_set {
  static constexpr std::uint32_t size = 4096;
  static constexpr std::uint32_t most = 2560;

  SPLA_HOST_DEVICE static std::uint32_t key_of(std::uint32_t column, std::uint32_t granule_bits) {
    return (column >> granule_bits) + 1;
  }

  // Probes until look(place) returns the key, and returns that place. Consecutive keys start at
  // consecutive places, so they never collide.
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
  std::uint32_t granule_bits;

  struct team_memory {
    std::uint32_t set[granule_set::size];
    granule_count count;
  };

  template <class Team>
  SPLA_HOST_DEVICE void operator()(const Team& team, team_memory& memory) const {
    const row_block block = blocks[team.task];
    const auto collect = [&](std::uint32_t first, std::uint32_t last, std::uint32_t& added,
                             std::uint32_t room) {
      bool is_full = false;
      for (std::uint32_t k = first + team.member; k < last && !is_full; k += Team::size) {
        const std::uint32_t key =
            granule_set::key_of(pattern.column(block.first_entry + k), granule_bits);
        granule_set::search(key, [&](std::uint32_t place) {
          const std::uint32_t before = team.replace(memory.set[place], 0U, key);
          if (before != 0) return before;
          is_full = team.add(added, 1) >= room;
          return key;
        });
      }
      team.meet();
    };
    for (std::uint32_t i = team.member; i < granule_set::size; i += Team::size) memory.set[i] = 0;
    if (team.member == 0) memory.count = {};
    team.meet();
    collect(0, lesser(block.entries, granule_count::sample), memory.count.in_sample,
            granule_set::most);
    collect(granule_count::sample, block.entries, memory.count.in_rest,
            granule_set::most - memory.count.in_sample);
    for (std::uint32_t i = team.member; i < granule_set::size; i += Team::size)
      sets[team.task * granule_set::size + i] = memory.set[i];
    if (team.member == 0) counts[team.task] = memory.count;
  }
};

template <class Space>
class window_survey {
 public:
  // Waits.
  template <class Pattern>
  window_survey(const context& ctx, const Pattern& pattern, const row_partition<Space>& partition,
                std::vector<row_block> given, const window_sizes& limits)
      : sizes(limits), blocks(std::move(given)) {
    // Nearly half of a workspace is left to the window.
    detail::split_blocks(ctx, pattern, partition, blocks, [&](std::size_t b) {
      return parts_for(b, sizes.workspace_for(blocks[b], 0) * 9 / 5, sizes.workspace_bytes);
    });
    count_granules(ctx, pattern);
    for (const std::uint32_t room : {first_room(), sizes.workspace_bytes}) {
      if (!detail::split_blocks(ctx, pattern, partition, blocks,
                                [&](std::size_t b) { return parts_to_fit(b, room); })) {
        break;
      }
      count_granules(ctx, pattern);
    }
  }

  [[nodiscard]] bool fits_window(std::size_t b) const {
    const std::uint32_t count = granules[b].total();
    return count <= granule_set::most && window_pays(b, count) &&
           sizes.workspace_for(blocks[b], count) <= sizes.workspace_bytes;
  }

  // If so, most reads of x hit the L1 cache, whereas the sweep layout would need many turns.
  [[nodiscard]] bool reuses_columns(std::size_t b) const {
    return 3 * granules[b].in_sample <= 2 * sampled_entries(b);
  }

  window_sizes sizes;
  std::vector<row_block> blocks;
  buffer<std::uint32_t, Space> sets;
  std::vector<granule_count> granules;

 private:
  [[nodiscard]] std::uint32_t sampled_entries(std::size_t b) const {
    return lesser(blocks[b].entries, granule_count::sample);
  }

  // If the rest of the block brought new granules at the sample's rate.
  [[nodiscard]] std::uint32_t granules_if_unshared(std::size_t b) const {
    return granules[b].in_sample * blocks[b].entries / greater(sampled_entries(b), 1U);
  }

  // Loading a window must cost less than gathering from x would.
  [[nodiscard]] bool window_pays(std::size_t b, std::uint32_t count) const {
    return count <= blocks[b].entries * 2 / 5 + 8;
  }

  // A part with less than a slice of pieces would leave lanes idle.
  [[nodiscard]] std::uint32_t parts_for(std::size_t b, std::uint32_t bytes,
                                        std::uint32_t room) const {
    return lesser(ceil_div(bytes, room), ceil_div(blocks[b].pieces, window_layout::slice_pieces));
  }

  [[nodiscard]] std::uint32_t parts_to_fit(std::size_t b, std::uint32_t room) const {
    std::uint32_t count = granules[b].total();
    const bool is_exact = count <= granule_set::most;
    if (!is_exact) count = greater(count, granules_if_unshared(b));
    const std::uint32_t bytes = sizes.workspace_for(blocks[b], count);
    if ((is_exact && bytes <= room) || !window_pays(b, count)) return 1;
    // Parts share some granules, so each needs more than its share.
    return parts_for(b, greater(bytes, room / granule_set::most * count) * 5 / 4, room);
  }

  // Rows that share few columns gain nothing from a large block. If such rows are common, all
  // blocks are kept small, since each gets the room that the largest needs.
  [[nodiscard]] std::uint32_t first_room() const {
    const std::uint32_t half = sizes.workspace_bytes / 2;
    std::size_t count = 0;
    for (std::size_t b = 0; b < blocks.size(); ++b) {
      const std::uint32_t total = granules[b].total();
      const bool shares_little =
          total > granule_set::most || 2 * granules_if_unshared(b) <= 3 * total;
      if (shares_little && parts_to_fit(b, half) > 1) ++count;
    }
    return 4 * count > blocks.size() ? half : sizes.workspace_bytes;
  }

  template <class Pattern>
  void count_granules(const context& ctx, const Pattern& pattern) {
    if (blocks.empty()) return;
    const auto placed = detail::upload<Space>(ctx, blocks);
    sets = {};
    sets = {ctx, blocks.size() * granule_set::size};
    const buffer<granule_count, Space> counts(ctx, blocks.size());
    detail::for_each_team(ctx, Space{}, blocks.size(),
                          collect_granules<Pattern>{pattern, placed.data(), sets.data(),
                                                    counts.data(), sizes.granule_bits});
    granules = detail::download(ctx, counts);
  }
};

}  // namespace spla::detail
