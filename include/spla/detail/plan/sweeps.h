// Lays out the rows that suit nothing else, with each block's entries sorted by column.
#pragma once

#include <spla/detail/plan/sweep_blocks.h>

#include <bit>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace spla::detail {

struct row_range {
  std::uint32_t first;
  std::uint32_t count;
};

struct list_rows {
  static constexpr std::uint32_t team_size = 256;

  const row_range* ranges;
  const std::size_t* starts;
  std::uint32_t* rows;

  template <class Team>
  SPLA_HOST_DEVICE void operator()(const Team& team) const {
    const row_range range = ranges[team.task];
    for (std::uint32_t i = team.member; i < range.count; i += Team::size) {
      rows[starts[team.task] + i] = range.first + i;
    }
  }
};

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

// Gives neighbouring tasks parts of one block. Only a few blocks are then in hand at a time, and
// what they gather from the matrix stays in the L2 cache.
struct sweep_parts {
  struct part {
    std::size_t number;  // of the block
    sweep_layout::block block;
    std::uint32_t first;
    std::uint32_t last;
  };

  const sweep_layout::block* blocks;
  std::uint32_t per_block;

  // Of the block's entries with their padding.
  [[nodiscard]] SPLA_HOST_DEVICE part of(std::size_t task) const {
    const sweep_layout::block block = blocks[task / per_block];
    const std::uint32_t padded = round_up(block.entries, sweep_layout::alignment);
    const std::uint32_t size = round_up(ceil_div(padded, per_block), sweep_layout::alignment);
    const std::uint32_t first = static_cast<std::uint32_t>(task % per_block) * size;
    return {task / per_block, block, first, lesser(first + size, padded)};
  }
};

// Lists each entry under its block and column, as its sum and its ordinal in that sum.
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

// Gives each entry its turn and its step from the group's first column.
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

template <class Space>
class sweep_storage {
 public:
  sweep_storage() = default;

  // Waits.
  template <class Pattern>
  sweep_storage(const context& ctx, const Pattern& pattern, const std::vector<row_range>& ranges,
                std::size_t processors, std::size_t most_sums, std::size_t entries_per_sum)
      : entries_per_sum_(entries_per_sum) {
    if (ranges.empty()) return;
    take_rows(ctx, ranges, pattern.rows);
    using rows_type = swept_rows<Pattern>;
    const rows_type rows{pattern, rows_.data(), share_.rows, entries_per_sum_};
    row_sums_ = detail::clone_as<std::uint32_t, Space>(
        ctx, plan_call,
        whole(running_sums<Space>(ctx, rows.count, swept_row_size<rows_type>{rows, true})));
    const auto entries_before =
        running_sums<Space>(ctx, rows.count, swept_row_size<rows_type>{rows, false});
    share_.entries = detail::element_at(ctx, whole(entries_before), rows.count);
    sum_count_ = detail::element_at(ctx, whole(row_sums_), rows.count);

    const sweep_ruler<rows_type> ruler{rows, row_sums_.data(), entries_before.data()};
    const std::size_t tiles = (share_.entries + share_.rows) / sweep_layout::tile + 1;
    const sweep_partition partition =
        detail::partition_sweeps<Space>(ctx, ruler, lesser(processors, tiles), most_sums);
    blocks_ = detail::upload<Space>(ctx, partition.blocks);
    shares_ = detail::upload<Space>(ctx, partition.shares);
    for (const sweep_layout::block& block : partition.blocks) {
      largest_block_ = greater(largest_block_, block.sums);
      has_split_rows_ = has_split_rows_ || block.earlier_blocks != 0;
    }
    write_bases(ctx, write_entries(ctx, ruler, partition));
  }

  [[nodiscard]] sweep_layout layout() const {
    return {blocks_.data(), shares_.data(), entries_.data(),
            bases_.data(),  wide_.data(),   row_sums_.data(),
            rows_.data(),   blocks_.size(), greater<std::size_t>(shares_.size(), 1) - 1,
            largest_block_, has_split_rows_};
  }
  [[nodiscard]] layout_share share() const { return share_; }
  [[nodiscard]] std::size_t value_count() const { return entries_.size(); }

  // Rows whose columns lie close together, in blocks whose columns do not, do. Waits.
  [[nodiscard]] bool takes_many_turns(const context& ctx) const {
    return detail::total_of<Space>(ctx, entries_.size(), turn_of_entry{entries_.data()}) >
           2 * entries_.size();
  }

  // Where columns are so sparse that groups are wide, entries share no loads, and the layout only
  // takes room: here, over 1.2 times what CSR does, and enough to matter.
  [[nodiscard]] bool is_wasteful(std::size_t value_bytes) const {
    constexpr std::size_t negligible = 1 << 20;
    std::size_t bytes = share_.entries * value_bytes;
    for_each_buffer(*this, [&](const auto&... buffers) { bytes += bytes_of(buffers...); });
    const std::size_t as_csr = share_.entries * (value_bytes + 4) + share_.rows * 4;
    return wide_.size() != 0 && bytes > as_csr + as_csr / 5 + negligible;
  }

  template <class Self, class Visit>
  static void for_each_buffer(Self& self, const Visit& visit) {
    visit(self.blocks_, self.shares_, self.entries_, self.bases_, self.wide_, self.row_sums_,
          self.rows_, self.ordinals_);
  }

  // What can fail comes before the first write.
  template <class Pattern, class Source, class Stored>
  void fill(const context& ctx, const Pattern& pattern, const Source* from, Stored* to) const {
    if (blocks_.size() == 0) return;
    gather(
        ctx,
        sum_sources(ctx, swept_rows<Pattern>{pattern, rows_.data(), share_.rows, entries_per_sum_}),
        from, to);
  }

 private:
  [[nodiscard]] sweep_parts parts() const {
    constexpr std::size_t entries_per_part = 1024;
    const std::size_t per_block = share_.entries / blocks_.size() / entries_per_part + 1;
    return {blocks_.data(), static_cast<std::uint32_t>(per_block)};
  }

  template <class Source, class Stored>
  void gather(const context& ctx, const buffer<sum_source, Space>& sources, const Source* from,
              Stored* to) const {
    detail::for_each_team(ctx, Space{}, blocks_.size() * parts().per_block,
                          fill_sweep<Source, Stored>{parts(), entries_.data(), ordinals_.data(),
                                                     sources.data(), from, to});
  }

  void take_rows(const context& ctx, const std::vector<row_range>& ranges, std::size_t all_rows) {
    std::vector<std::size_t> starts;
    for (const row_range& range : ranges) {
      starts.push_back(share_.rows);
      share_.rows += range.count;
    }
    if (share_.rows == all_rows) return;
    rows_ = {ctx, share_.rows};
    const auto placed_ranges = detail::upload<Space>(ctx, ranges);
    const auto placed_starts = detail::upload<Space>(ctx, starts);
    detail::for_each_team(ctx, Space{}, ranges.size(),
                          list_rows{placed_ranges.data(), placed_starts.data(), rows_.data()});
  }

  template <class Rows>
  [[nodiscard]] buffer<sum_source, Space> sum_sources(const context& ctx, const Rows& rows) const {
    buffer<sum_source, Space> sources(ctx, sum_count_);
    detail::for_each(ctx, Space{}, sum_count_,
                     find_sum_source<Rows>{rows, row_sums_.data(), sources.data()});
    return sources;
  }

  // Returns each entry's column.
  template <class Ruler>
  buffer<std::uint32_t, Space> write_entries(const context& ctx, const Ruler& ruler,
                                             const sweep_partition& partition) {
    const auto& pattern = ruler.rows.pattern;
    const auto sources = sum_sources(ctx, ruler.rows);
    const buffer<std::uint32_t, Space> labels(ctx, share_.entries);
    {
      const buffer<std::uint64_t, Space> keys(ctx, share_.entries);
      const auto column_bits = static_cast<int>(std::bit_width(pattern.cols - 1));
      detail::for_each_team(ctx, Space{}, blocks_.size(),
                            list_swept_entries<Ruler>{ruler, blocks_.data(), sources.data(),
                                                      column_bits, keys.data(), labels.data()});
      detail::sort_by_key(ctx, Space{}, whole(keys), whole(labels),
                          column_bits + static_cast<int>(std::bit_width(blocks_.size() - 1)));
    }
    buffer<std::uint32_t, Space> columns(ctx, partition.value_count);
    entries_ = {ctx, partition.value_count};
    ordinals_ = {ctx, partition.value_count};
    const buffer<std::uint32_t, Space> seen(ctx, sum_count_);
    detail::clear_bytes(ctx, whole(seen));
    const auto entries_before = detail::upload<Space>(ctx, partition.entries_before);
    detail::for_each_team(ctx, Space{}, blocks_.size() * parts().per_block,
                          place_swept_entries{parts(), entries_before.data(), labels.data(),
                                              entries_.data(), ordinals_.data()});
    gather(ctx, sources, pattern.columns, columns.data());
    detail::for_each_team(ctx, Space{}, blocks_.size(),
                          complete_swept_entries{blocks_.data(), ordinals_.data(), columns.data(),
                                                 seen.data(), entries_.data()});
    return columns;
  }

  void write_bases(const context& ctx, const buffer<std::uint32_t, Space>& columns) {
    bases_ = {ctx, columns.size() / sweep_layout::group};
    const auto wide_before = running_sums<Space>(ctx, bases_.size(), is_wide_group{columns.data()});
    wide_ = {ctx, detail::element_at(ctx, whole(wide_before), bases_.size()) * sweep_layout::group};
    detail::for_each(ctx, Space{}, bases_.size(),
                     write_base{columns.data(), wide_before.data(), bases_.data(), wide_.data()});
  }

  buffer<sweep_layout::block, Space> blocks_;
  buffer<std::uint32_t, Space> shares_;
  buffer<sweep_layout::entry, Space> entries_;
  buffer<std::uint32_t, Space> bases_;
  buffer<std::uint32_t, Space> wide_;
  buffer<std::uint32_t, Space> row_sums_;
  buffer<std::uint32_t, Space> rows_;
  buffer<std::uint8_t, Space> ordinals_;  // of each entry in its sum; only new values need them
  layout_share share_;
  std::size_t entries_per_sum_ = 0;
  std::size_t sum_count_ = 0;
  std::uint32_t largest_block_ = 0;
  bool has_split_rows_ = false;
};

}  // namespace spla::detail
