// Lays out the rows that suit nothing else, with each block's entries sorted by column.
#pragma once

#include <spla/plan/sweep_entries.h>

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

  // True where each row's columns are close together but the block's are scattered. Waits.
  [[nodiscard]] bool takes_many_turns(const context& ctx) const {
    return detail::total_of<Space>(ctx, entries_.size(), turn_of_entry{entries_.data()}) >
           2 * entries_.size();
  }

  // Whether columns are so scattered that entries share no loads and the layout only costs memory:
  // more than 1.2 times CSR's, plus 1 MiB.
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

  // If it throws, no value has changed.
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
