// Finds the blocks of rows that lie on a few diagonals, and lays them out.
#pragma once

#include <spla/plan/row_blocks.h>

#include <cstddef>
#include <cstdint>
#include <numeric>
#include <vector>

namespace spla::detail {

// One thread sums a whole row, so rows must be short.
inline constexpr std::uint32_t most_slice_slots = 512;
inline constexpr std::uint32_t too_many_slots = UINT32_MAX;

// Merges a slice's rows by diagonal, calls visit(number, slot) for each slot, and returns their
// count. Each row keeps its order, so unsorted or repeated columns only cost more slots.
template <class Pattern, class Team, class Visit>
SPLA_HOST_DEVICE std::uint32_t merge_slice(const Team& team, const Pattern& pattern,
                                           std::size_t first_row, std::size_t end_row,
                                           std::size_t most_slots, const Visit& visit) {
  constexpr std::uint32_t mine = diagonal_layout::slice_rows / Team::size;
  constexpr std::uint32_t none = UINT32_MAX;
  std::size_t next[mine] = {};
  std::size_t end[mine] = {};
  std::uint32_t diagonal[mine];
  const auto advance = [&](std::uint32_t i) {
    const std::uint32_t rows_below = diagonal_layout::slice_rows - 1 - (team.member + i);
    diagonal[i] = next[i] < end[i] ? pattern.column(next[i]++) + rows_below : none;
  };
  for (std::uint32_t i = 0; i < mine; ++i) {
    next[i] = pattern.start(lesser(first_row + team.member + i, end_row));
    end[i] = pattern.start(lesser(first_row + team.member + i + 1, end_row));
    advance(i);
  }
  for (std::uint32_t slots = 0;; ++slots) {
    std::uint32_t least = none;
    for (std::uint32_t i = 0; i < mine; ++i) least = lesser(least, diagonal[i]);
    least = team.least(least);
    if (least == none) return slots;
    if (slots == most_slots) return too_many_slots;
    std::uint32_t rows = 0;
    for (std::uint32_t i = 0; i < mine; ++i) {
      if (diagonal[i] != least) continue;
      rows |= 1U << (team.member + i);
      advance(i);
    }
    visit(slots, diagonal_layout::slot{2 * least, team.all_bits(rows)});
  }
}

template <class Pattern>
struct count_slice_slots {
  static constexpr std::uint32_t team_size = diagonal_layout::slice_rows;

  Pattern pattern;
  const row_block* blocks;
  std::uint32_t slices_per_block;
  std::uint32_t* slots;

  template <class Team>
  SPLA_HOST_DEVICE void operator()(const Team& team) const {
    const row_block block = blocks[team.task / slices_per_block];
    const std::size_t first = block.first_row + team.task % slices_per_block * team_size;
    const auto end = lesser<std::size_t>(first + team_size, block.first_row + block.rows);
    std::uint32_t count = 0;
    if (first < end) {
      // Giving up early keeps the search cheap on scattered rows.
      const std::size_t hopeless = (pattern.start(end) - pattern.start(first)) * 4 / (end - first);
      count = detail::merge_slice(team, pattern, first, end,
                                  lesser<std::size_t>(hopeless + 16, most_slice_slots),
                                  [](std::uint32_t /*number*/, diagonal_layout::slot /*slot*/) {});
      count = greater(count, 1U);  // an empty slice still has to end
    }
    if (team.member == 0) slots[team.task] = count;
  }
};

struct add_slice_slots {
  const std::uint32_t* slice_slots;
  std::uint32_t slices_per_block;
  std::uint64_t* block_slots;

  SPLA_HOST_DEVICE void operator()(std::size_t b) const {
    std::uint64_t sum = 0;
    for (std::size_t s = 0; s < slices_per_block; ++s) sum += slice_slots[b * slices_per_block + s];
    block_slots[b] = sum;
  }
};

template <class Space>
struct diagonal_survey {
  std::uint32_t slices_per_block;
  buffer<std::uint32_t, Space> slice_slots;
  std::vector<std::uint64_t> block_slots;

  // An empty lane costs as much as a full one, so slots must be over half full on average.
  [[nodiscard]] bool suits(std::size_t b, const row_block& block) const {
    constexpr std::size_t least_fill = 18;
    const std::size_t slices = ceil_div(block.rows, diagonal_layout::slice_rows);
    const std::size_t missing_rows = slices * diagonal_layout::slice_rows - block.rows;
    const std::size_t excused = slices + missing_rows * block.entries / greater(block.rows, 1U) /
                                             diagonal_layout::slice_rows;
    return block_slots[b] <= block.entries / least_fill + excused;
  }
};

// Waits.
template <class Pattern, class Space>
diagonal_survey<Space> survey_diagonals(const context& ctx, const Pattern& pattern,
                                        const row_partition<Space>& partition) {
  const std::uint32_t slices = partition.most_rows / diagonal_layout::slice_rows;
  const auto& blocks = partition.placed_blocks;
  buffer<std::uint32_t, Space> slice_slots(ctx, blocks.size() * slices);
  detail::for_each_team(
      ctx, Space{}, slice_slots.size(),
      count_slice_slots<Pattern>{pattern, blocks.data(), slices, slice_slots.data()});
  const buffer<std::uint64_t, Space> block_slots(ctx, blocks.size());
  detail::for_each(ctx, Space{}, blocks.size(),
                   add_slice_slots{slice_slots.data(), slices, block_slots.data()});
  return {slices, std::move(slice_slots), detail::download(ctx, block_slots)};
}

// Where a block's strips, slots and values go.
struct diagonal_placement {
  row_block block;
  std::size_t first_slice;
  std::size_t first_strip;
  std::size_t first_slot;
  std::size_t first_value;
};

template <class Pattern>
struct write_strip {
  static constexpr std::uint32_t team_size = diagonal_layout::slice_rows;

  Pattern pattern;
  const diagonal_placement* placements;
  const std::uint32_t* slice_slots;
  std::uint32_t strips_per_block;
  std::uint32_t strip_rows;
  diagonal_layout::strip* strips;
  diagonal_layout::slot* slots;

  template <class Team>
  SPLA_HOST_DEVICE void operator()(const Team& team) const {
    const diagonal_placement at = placements[team.task / strips_per_block];
    const auto number = static_cast<std::uint32_t>(team.task % strips_per_block);
    const std::uint32_t first = at.block.first_row + number * strip_rows;
    const std::uint32_t end = lesser(first + strip_rows, at.block.first_row + at.block.rows);
    if (first >= end) return;
    std::size_t first_slot = at.first_slot;
    for (std::size_t s = 0; s < number * strip_rows / team_size; ++s) {
      first_slot += slice_slots[at.first_slice + s];
    }
    diagonal_layout::slot* next = slots + first_slot;
    for (std::uint32_t row = first; row < end; row += team_size) {
      diagonal_layout::slot last{};
      const std::uint32_t count =
          detail::merge_slice(team, pattern, row, lesser(row + team_size, end), most_slice_slots,
                              [&](std::uint32_t k, diagonal_layout::slot slot) {
                                last = slot;
                                if (team.member == 0) next[k] = slot;
                              });
      next += greater(count, 1U);
      if (team.member == 0) next[-1] = {last.code + 1, last.rows};
    }
    if (team.member != 0) return;
    strips[at.first_strip + number] = {
        at.first_value + (pattern.start(first) - at.block.first_entry), first_slot, first,
        static_cast<std::uint16_t>(end - first),
        static_cast<std::uint16_t>(next - (slots + first_slot))};
  }
};

// Moves the values of one row in each slice of a strip.
template <class Pattern, class Source, class Stored>
struct fill_strip_lane {
  Pattern pattern;
  diagonal_layout layout;
  const Source* from;
  Stored* to;

  SPLA_HOST_DEVICE void operator()(std::size_t i) const {
    constexpr std::uint32_t batch = 8;  // loads go first, since a store might change what follows
    const diagonal_layout::strip strip = layout.strips[i / diagonal_layout::slice_rows];
    const auto lane = static_cast<std::uint32_t>(i % diagonal_layout::slice_rows);
    const auto start_of = [&](std::uint32_t row) {
      return from + pattern.start(strip.first_row + lesser<std::uint32_t>(row, strip.rows));
    };
    std::uint32_t row = lane;
    const Source* next = start_of(row);
    std::uint32_t written = 0;
    for (std::uint32_t first = 0; first < strip.slots; first += batch) {
      compute_t<Source> values[batch];
      std::uint32_t places[batch];
      SPLA_UNROLL()
      for (std::uint32_t k = 0; k < batch; ++k) {
        diagonal_layout::slot slot{};
        if (first + k < strip.slots) slot = layout.slots[strip.first_slot + first + k];
        places[k] = slot.holds(lane) ? written + slot.values_before(lane) : UINT32_MAX;
        if (slot.holds(lane)) values[k] = detail::read(*next++);
        written += count_bits(slot.rows);
        if (slot.ends_slice()) next = start_of(row += diagonal_layout::slice_rows);
      }
      SPLA_UNROLL()
      for (std::uint32_t k = 0; k < batch; ++k) {
        if (places[k] != UINT32_MAX) detail::write(to[strip.first_value + places[k]], values[k]);
      }
    }
  }
};

template <class Space>
class diagonal_storage {
 public:
  diagonal_storage() = default;

  // `chosen` lists the blocks to lay out.
  template <class Pattern>
  diagonal_storage(const context& ctx, const Pattern& pattern,
                   const row_partition<Space>& partition, const diagonal_survey<Space>& survey,
                   const std::vector<std::size_t>& chosen, std::size_t strips_wanted)
      : last_column_(static_cast<std::uint32_t>(pattern.cols - 1)) {
    if (chosen.empty()) return;
    std::size_t slots = 0;
    for (const std::size_t b : chosen) {
      slots += survey.block_slots[b];
      share_.rows += partition.blocks[b].rows;
    }
    const std::uint32_t strip_rows = rows_per_strip(slots, strips_wanted);
    std::vector<diagonal_placement> placements;
    diagonal_placement next{};
    for (const std::size_t b : chosen) {
      next.block = partition.blocks[b];
      next.first_slice = b * survey.slices_per_block;
      placements.push_back(next);
      next.first_strip += ceil_div(next.block.rows, strip_rows);
      next.first_slot += survey.block_slots[b];
      next.first_value += next.block.entries;
    }
    share_.entries = next.first_value;
    strips_ = {ctx, next.first_strip};
    slots_ = {ctx, slots};
    const auto placed = detail::upload<Space>(ctx, placements);
    const std::uint32_t strips_per_block = ceil_div(partition.most_rows, strip_rows);
    detail::for_each_team(
        ctx, Space{}, chosen.size() * strips_per_block,
        write_strip<Pattern>{pattern, placed.data(), survey.slice_slots.data(), strips_per_block,
                             strip_rows, strips_.data(), slots_.data()});
  }

  [[nodiscard]] diagonal_layout layout() const {
    return {strips_.data(), slots_.data(), strips_.size(), last_column_};
  }
  [[nodiscard]] layout_share share() const { return share_; }

  // One extra value, since a lane with no entry in the last slot may read past the end.
  [[nodiscard]] std::size_t value_count() const {
    return strips_.size() == 0 ? 0 : share_.entries + 1;
  }

  template <class Self, class Visit>
  static void for_each_buffer(Self& self, const Visit& visit) {
    visit(self.strips_, self.slots_);
  }

  template <class Pattern, class Source, class Stored>
  void fill(const context& ctx, const Pattern& pattern, const Source* from, Stored* to) const {
    detail::for_each(ctx, Space{}, strips_.size() * diagonal_layout::slice_rows,
                     fill_strip_lane<Pattern, Source, Stored>{pattern, layout(), from, to});
  }

 private:
  // Long strips spread the cost of reading a strip's header; short ones keep all processors busy.
  [[nodiscard]] std::uint32_t rows_per_strip(std::size_t slots, std::size_t strips_wanted) const {
    constexpr std::size_t most_slices = 8;
    constexpr std::size_t enough_slots = 64;
    const std::size_t strip_slots = lesser(enough_slots, slots / strips_wanted);
    const std::size_t slices = strip_slots * share_.rows / diagonal_layout::slice_rows / slots;
    return static_cast<std::uint32_t>(lesser(greater<std::size_t>(slices, 1), most_slices)) *
           diagonal_layout::slice_rows;
  }

  buffer<diagonal_layout::strip, Space> strips_;
  buffer<diagonal_layout::slot, Space> slots_;
  layout_share share_;
  std::uint32_t last_column_ = 0;
};

}  // namespace spla::detail
