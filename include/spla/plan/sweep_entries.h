// The steps that sort and encode the entries of swept rows, and move their values.
#pragma once

#include <spla/plan/sweep_blocks.h>

#include <cstddef>
#include <cstdint>

namespace spla::detail {

// Where a sum's entries are in the matrix.
struct alignas(16) sum_source {
  std::uint64_t first;
  std::uint32_t stride;
  std::uint32_t row;

  [[nodiscard]] SPLA_HOST_DEVICE std::size_t entry(std::uint32_t ordinal) const {
    return first + std::size_t{stride} * ordinal;
  }
};

template <class Rows>
struct find_sum_source {
  Rows rows;
  const std::uint32_t* sums_before;
  sum_source* sources;

  SPLA_HOST_DEVICE void operator()(std::size_t sum) const {
    const std::size_t row = count_at_most(sums_before + 1, rows.count, sum);
    sources[sum] = {rows.start(row) + (sum - sums_before[row]),
                    sums_before[row + 1] - sums_before[row], static_cast<std::uint32_t>(row)};
  }
};

// Splits each block among neighbouring tasks. Only a few blocks are then active at a time, so the
// parts of the matrix that they read stay in the L2 cache.
struct sweep_parts {
  struct part {
    std::size_t number;  // of the block
    sweep_layout::block block;
    std::uint32_t first;
    std::uint32_t last;
  };

  const sweep_layout::block* blocks;
  std::uint32_t per_block;

  // A task's range of its block's entries, padding included.
  [[nodiscard]] SPLA_HOST_DEVICE part of(std::size_t task) const {
    const sweep_layout::block block = blocks[task / per_block];
    const std::uint32_t padded = round_up(block.entries, sweep_layout::alignment);
    const std::uint32_t size = round_up(ceil_div(padded, per_block), sweep_layout::alignment);
    const std::uint32_t first = static_cast<std::uint32_t>(task % per_block) * size;
    return {task / per_block, block, first, lesser(first + size, padded)};
  }
};

// Gives each entry a sort key (block, column) and a label (its sum, its position in that sum).
template <class Ruler>
struct list_swept_entries {
  static constexpr std::uint32_t team_size = 1024;

  Ruler ruler;
  const sweep_layout::block* blocks;
  const sum_source* sources;
  int column_bits;
  std::uint64_t* keys;
  std::uint32_t* labels;

  template <class Team>
  SPLA_HOST_DEVICE void operator()(const Team& team) const {
    constexpr std::uint32_t lanes = lesser(Team::size, 8U);  // so that stores fill whole sectors
    const sweep_layout::block block = blocks[team.task];
    for (std::uint32_t s = team.member / lanes; s < block.sums; s += Team::size / lanes) {
      const sum_source source = sources[block.first_sum + s];
      const std::size_t taken = block.first_sum + s - ruler.sums_before[source.row];
      const std::size_t first = ruler.cut_in(source.row, taken).entries;
      const std::size_t count = ruler.cut_in(source.row, taken + 1).entries - first;
      for (std::uint32_t k = team.member % lanes; k < count; k += lanes) {
        keys[first + k] = team.task << column_bits | ruler.rows.pattern.column(source.entry(k));
        labels[first + k] = s * sweep_layout::most_turns + k;
      }
    }
  }
};

// Gives each entry its sum and ordinal. Padding repeats a block's last entry.
struct place_swept_entries {
  static constexpr std::uint32_t team_size = 256;

  sweep_parts parts;
  const std::uint64_t* entries_before;
  const std::uint32_t* sorted_labels;
  sweep_layout::entry* entries;
  std::uint8_t* ordinals;

  template <class Team>
  SPLA_HOST_DEVICE void operator()(const Team& team) const {
    const auto [number, block, first, last] = parts.of(team.task);
    for (std::uint32_t k = first + team.member; k < last; k += Team::size) {
      const std::uint32_t label =
          sorted_labels[entries_before[number] + lesser(k, block.entries - 1)];
      entries[block.first_value + k] =
          sweep_layout::entry::of(label / sweep_layout::most_turns, 0, 0);
      ordinals[block.first_value + k] = static_cast<std::uint8_t>(label % sweep_layout::most_turns);
    }
  }
};

// Gives each entry its turn, and its column as an offset from its group's first.
struct complete_swept_entries {
  static constexpr std::uint32_t team_size = 1024;

  const sweep_layout::block* blocks;
  const std::uint8_t* ordinals;
  const std::uint32_t* columns;
  std::uint32_t* ordinals_in_tile;  // a bit mask for each sum; zero before and after
  sweep_layout::entry* entries;

  template <class Team>
  SPLA_HOST_DEVICE void operator()(const Team& team) const {
    const sweep_layout::block block = blocks[team.task];
    std::uint32_t* const seen = ordinals_in_tile + block.first_sum;
    const std::size_t end = block.first_value + round_up(block.entries, sweep_layout::alignment);
    for (std::size_t tile = block.first_value; tile < end; tile += sweep_layout::tile) {
      const auto for_tile = [&](const auto& work) {
        const auto last = lesser<std::size_t>(tile + sweep_layout::tile, end);
        for (std::size_t k = tile + team.member; k < last; k += Team::size) {
          work(k, entries[k].sum());
        }
        team.meet();
      };
      for_tile(
          [&](std::size_t k, std::uint32_t sum) { team.set_bits(seen[sum], 1U << ordinals[k]); });
      for_tile([&](std::size_t k, std::uint32_t sum) {
        entries[k] = sweep_layout::entry::of(sum, count_bits(seen[sum] & ((1U << ordinals[k]) - 1)),
                                             columns[k] - columns[k - k % sweep_layout::group]);
      });
      for_tile([&](std::size_t /*k*/, std::uint32_t sum) { seen[sum] = 0; });
    }
  }
};

struct is_wide_group {
  const std::uint32_t* columns;

  SPLA_HOST_DEVICE std::uint64_t operator()(std::size_t g) const {
    const std::uint32_t* const mine = columns + g * sweep_layout::group;
    return mine[sweep_layout::group - 1] - mine[0] >= sweep_layout::entry::step_limit ? 1 : 0;
  }
};

struct write_base {
  const std::uint32_t* columns;
  const std::uint64_t* wide_before;
  std::uint32_t* bases;
  std::uint32_t* wide_columns;

  SPLA_HOST_DEVICE void operator()(std::size_t g) const {
    const std::uint32_t* const mine = columns + g * sweep_layout::group;
    const std::uint64_t number = wide_before[g];
    const bool is_wide = wide_before[g + 1] != number;
    bases[g] = is_wide ? sweep_layout::wide + static_cast<std::uint32_t>(number) : mine[0];
    for (std::uint32_t k = 0; is_wide && k < sweep_layout::group; ++k) {
      wide_columns[number * sweep_layout::group + k] = mine[k];
    }
  }
};

template <class Source, class Stored>
struct fill_sweep {
  static constexpr std::uint32_t team_size = 256;

  sweep_parts parts;
  const sweep_layout::entry* entries;
  const std::uint8_t* ordinals;
  const sum_source* sources;
  const Source* from;
  Stored* to;

  template <class Team>
  SPLA_HOST_DEVICE void operator()(const Team& team) const {
    constexpr std::uint32_t batch = 4;  // loads go first, since a store might change what follows
    const sweep_parts::part part = parts.of(team.task);
    for (std::uint32_t k = part.first + team.member; k < part.last; k += batch * Team::size) {
      const auto place = [&](std::uint32_t i) {
        return part.block.first_value + lesser(k + i * Team::size, part.last - 1);
      };
      compute_t<Source> values[batch];
      SPLA_UNROLL()
      for (std::uint32_t i = 0; i < batch; ++i) {
        const sum_source source = sources[part.block.first_sum + entries[place(i)].sum()];
        values[i] = detail::read(from[source.entry(ordinals[place(i)])]);
      }
      SPLA_UNROLL()
      for (std::uint32_t i = 0; i < batch; ++i) {
        if (k + i * Team::size < part.last) detail::write(to[place(i)], values[i]);
      }
    }
  }
};

struct turn_of_entry {
  const sweep_layout::entry* entries;

  SPLA_HOST_DEVICE std::uint64_t operator()(std::size_t k) const { return entries[k].turn(); }
};

}  // namespace spla::detail
