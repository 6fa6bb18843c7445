// Lays out blocks of rows as sorted pieces, with a window of x or without.
#pragma once

#include <spla/plan/window_survey.h>

#include <bit>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace spla::detail {

// Maps a block's slots back to the entries of the matrix.
struct window_source {
  const window_layout::block* blocks;
  const window_layout::level* levels;
  const std::uint16_t* homes;
  const std::uint16_t* piece_starts;  // in row order, from the block's first entry

  // Calls store(place in the layout, load(entry of the matrix)) for each entry of the team's block.
  template <class Pattern, class Team, class Load, class Store>
  SPLA_HOST_DEVICE void move_entries(const Team& team, const Pattern& pattern, const Load& load,
                                     const Store& store) const {
    constexpr std::uint32_t batch = 8;  // loads go first, since a store might change what follows
    const window_layout::block block = blocks[team.task];
    const window_layout::level* const mine = levels + team.task * window_layout::longest_piece;
    for (std::uint32_t piece = team.member; piece < block.pieces; piece += Team::size) {
      const std::size_t start = pattern.start(block.first_row) +
                                piece_starts[block.first_piece + homes[block.first_piece + piece]];
      const auto has = [&](std::uint32_t k) { return piece < mine[k].pieces(); };
      for (std::uint32_t k = 0; k < window_layout::longest_piece && has(k); k += batch) {
        decltype(load(start)) loaded[batch] = {};
        SPLA_UNROLL()
        for (std::uint32_t i = 0; i < batch; ++i) {
          if (has(k + i)) loaded[i] = load(start + k + i);
        }
        SPLA_UNROLL()
        for (std::uint32_t i = 0; i < batch; ++i) {
          if (has(k + i)) store(block.first_value + mine[k + i].start() + piece, loaded[i]);
        }
      }
    }
  }
};

// The encoding of a piece for sorting: its length, and its position in row order.
struct sorted_piece {
  static constexpr std::uint32_t homes = 1U << 16U;
  static constexpr int length_bits = 6;
};

template <class Pattern>
struct cut_pieces {
  static constexpr std::uint32_t team_size = 256;

  Pattern pattern;
  const window_layout::block* blocks;
  const std::uint64_t* pieces_before;
  std::uint64_t* keys;
  std::uint32_t* pieces;
  std::uint16_t* piece_starts;
  std::uint16_t* row_ends;

  template <class Team>
  SPLA_HOST_DEVICE void operator()(const Team& team) const {
    const window_layout::block block = blocks[team.task];
    const auto add_piece = [&](std::uint32_t home, std::size_t start, std::size_t length) {
      const std::size_t at = block.first_piece + home;
      keys[at] = team.task << sorted_piece::length_bits | (window_layout::longest_piece - length);
      pieces[at] = static_cast<std::uint32_t>(length) * sorted_piece::homes + home;
      piece_starts[at] = static_cast<std::uint16_t>(start);
    };
    const std::uint64_t* const before = pieces_before + block.first_row;
    for (std::uint32_t r = team.member; r < block.rows; r += Team::size) {
      const auto first = static_cast<std::uint32_t>(before[r] - before[0]);
      const auto count = static_cast<std::uint32_t>(before[r + 1] - before[r]);
      const auto length = static_cast<std::uint32_t>(pattern.length(block.first_row + r));
      const std::size_t start = pattern.start(block.first_row + r) - pattern.start(block.first_row);
      for (std::uint32_t p = 0; p < count; ++p) {
        const std::uint32_t skipped = length * p / count;
        add_piece(first + p, start + skipped, length * (p + 1) / count - skipped);
      }
      if (block.splits_rows()) {
        row_ends[block.first_row_end + r + 1] = static_cast<std::uint16_t>(first + count);
      }
    }
    if (team.member != 0) return;
    if (block.splits_rows()) row_ends[block.first_row_end] = 0;
    if (block.pieces % 2 != 0) add_piece(block.pieces, 0, 0);  // sorts last
  }
};

struct write_piece_order {
  static constexpr std::uint32_t team_size = 256;

  const window_layout::block* blocks;
  const std::uint32_t* pieces;
  window_layout::level* levels;
  std::uint16_t* homes;

  SPLA_HOST_DEVICE void write_levels(std::size_t b, const window_layout::block& block) const {
    std::uint32_t start = 0;
    std::uint32_t count = block.pieces;
    for (std::uint32_t k = 0; k < window_layout::longest_piece; ++k) {
      count = static_cast<std::uint32_t>(detail::partition_point(count, [&](std::size_t p) {
        return pieces[block.first_piece + p] / sorted_piece::homes > k;
      }));
      levels[b * window_layout::longest_piece + k] = {start << window_layout::level::count_bits |
                                                      count};
      start += round_up(count, window_layout::level_alignment);
    }
  }

  template <class Team>
  SPLA_HOST_DEVICE void operator()(const Team& team) const {
    const window_layout::block block = blocks[team.task];
    if (team.member == 0) write_levels(team.task, block);
    for (std::uint32_t i = team.member; i < round_up<std::uint32_t>(block.pieces, 2);
         i += Team::size) {
      homes[block.first_piece + i] = static_cast<std::uint16_t>(pieces[block.first_piece + i]);
    }
  }
};

template <class Pattern>
struct write_window {
  static constexpr std::uint32_t team_size = 256;

  Pattern pattern;
  window_source source;
  const std::size_t* surveyed_as;
  const std::uint32_t* sets;
  const std::uint64_t* ranks;  // how many places in use come before each place of the sets
  std::uint32_t* granules;
  std::uint16_t* places;

  template <class Team>
  SPLA_HOST_DEVICE void operator()(const Team& team) const {
    const window_layout::block block = source.blocks[team.task];
    const std::uint32_t* const set = sets + surveyed_as[team.task] * granule_set::size;
    const std::uint64_t* const rank = ranks + surveyed_as[team.task] * granule_set::size;
    for (std::uint32_t i = team.member; i < granule_set::size; i += Team::size) {
      if (set[i] == 0) continue;
      granules[block.first_granule + rank[i] - rank[0]] = (set[i] - 1) * window_layout::granule;
    }
    source.move_entries(
        team, pattern, [&](std::size_t k) { return pattern.column(k); },
        [&](std::size_t at, std::uint32_t column) {
          const std::uint32_t place = granule_set::search(
              granule_set::key_of(column), [&](std::uint32_t probe) { return set[probe]; });
          places[at] = static_cast<std::uint16_t>((rank[place] - rank[0]) * window_layout::granule +
                                                  column % window_layout::granule);
        });
  }
};

template <class Pattern, class Source, class Stored>
struct fill_window {
  static constexpr std::uint32_t team_size = 512;

  Pattern pattern;
  window_source source;
  const Source* from;
  Stored* to;

  template <class Team>
  SPLA_HOST_DEVICE void operator()(const Team& team) const {
    source.move_entries(
        team, pattern, [&](std::size_t k) { return detail::read(from[k]); },
        [&](std::size_t at, const compute_t<Source>& value) { detail::write(to[at], value); });
  }
};

struct is_in_use {
  const std::uint32_t* sets;

  SPLA_HOST_DEVICE std::uint64_t operator()(std::size_t i) const { return sets[i] != 0 ? 1 : 0; }
};

template <class Space>
class window_storage {
 public:
  window_storage() = default;

  // `chosen` lists the surveyed blocks to lay out.
  template <class Pattern>
  window_storage(const context& ctx, const Pattern& pattern, const row_partition<Space>& partition,
                 const window_survey<Space>& survey, const std::vector<std::size_t>& chosen,
                 bool has_windows)
      : cols_(static_cast<std::uint32_t>(pattern.cols)) {
    if (chosen.empty()) return;
    const std::size_t granules = place_blocks(ctx, survey, chosen, has_windows);
    order_pieces(ctx, pattern, partition);
    // Kernels read x for padding too, though they never add it, so its column must be valid.
    if (!has_windows) {
      columns_ = {ctx, value_count_};
      detail::clear_bytes(ctx, whole(columns_));
      fill(ctx, pattern, pattern.columns, columns_.data());
      return;
    }
    places_ = {ctx, value_count_};
    detail::clear_bytes(ctx, whole(places_));
    granules_ = {ctx, granules};
    const auto ranks = running_sums<Space>(ctx, survey.sets.size(), is_in_use{survey.sets.data()});
    const auto surveyed_as = detail::upload<Space>(ctx, chosen);
    detail::for_each_team(
        ctx, Space{}, chosen.size(),
        write_window<Pattern>{pattern, source(), surveyed_as.data(), survey.sets.data(),
                              ranks.data(), granules_.data(), places_.data()});
  }

  [[nodiscard]] window_layout layout() const {
    return {blocks_.data(),  levels_.data(), granules_.data(), places_.data(),
            columns_.data(), homes_.data(),  row_ends_.data(), blocks_.size(),
            cols_,           widest_window_, most_pieces_};
  }
  [[nodiscard]] layout_share share() const { return share_; }
  [[nodiscard]] std::size_t value_count() const { return value_count_; }

  template <class Self, class Visit>
  static void for_each_buffer(Self& self, const Visit& visit) {
    visit(self.blocks_, self.levels_, self.granules_, self.places_, self.columns_, self.homes_,
          self.row_ends_, self.piece_starts_);
  }

  template <class Pattern, class Source, class Stored>
  void fill(const context& ctx, const Pattern& pattern, const Source* from, Stored* to) const {
    if (blocks_.size() == 0) return;
    detail::for_each_team(ctx, Space{}, blocks_.size(),
                          fill_window<Pattern, Source, Stored>{pattern, source(), from, to});
  }

 private:
  [[nodiscard]] window_source source() const {
    return {blocks_.data(), levels_.data(), homes_.data(), piece_starts_.data()};
  }

  template <class Pattern>
  void order_pieces(const context& ctx, const Pattern& pattern,
                    const row_partition<Space>& partition) {
    const buffer<std::uint64_t, Space> keys(ctx, homes_.size());
    const buffer<std::uint32_t, Space> pieces(ctx, homes_.size());
    detail::for_each_team(
        ctx, Space{}, blocks_.size(),
        cut_pieces<Pattern>{pattern, blocks_.data(), partition.pieces_before.data(), keys.data(),
                            pieces.data(), piece_starts_.data(), row_ends_.data()});
    const auto block_bits = static_cast<int>(std::bit_width(blocks_.size() - 1));
    detail::sort_by_key(ctx, Space{}, whole(keys), whole(pieces),
                        sorted_piece::length_bits + block_bits);
    detail::for_each_team(
        ctx, Space{}, blocks_.size(),
        write_piece_order{blocks_.data(), pieces.data(), levels_.data(), homes_.data()});
  }

  // Returns the number of granules.
  std::size_t place_blocks(const context& ctx, const window_survey<Space>& survey,
                           const std::vector<std::size_t>& chosen, bool has_windows) {
    constexpr std::uint32_t most_padding =
        (window_layout::level_alignment - 1) * window_layout::longest_piece + 2;
    std::vector<window_layout::block> blocks;
    window_layout::block next{};
    for (const std::size_t b : chosen) {
      const row_block& rows = survey.blocks[b];
      next.first_row = rows.first_row;
      next.rows = static_cast<std::uint16_t>(rows.rows);
      next.pieces = static_cast<std::uint16_t>(rows.pieces);
      next.granules = has_windows ? survey.granules[b].total() : 0;
      blocks.push_back(next);
      next.first_value += round_up(rows.entries + most_padding, window_layout::level_alignment);
      next.first_piece += round_up(rows.pieces, 2U);
      next.first_granule += next.granules;
      next.first_row_end += next.splits_rows() ? rows.rows + 1 : 0;
      share_.rows += rows.rows;
      share_.entries += rows.entries;
      widest_window_ = greater(widest_window_, next.granules * window_layout::granule);
      most_pieces_ = greater(most_pieces_, round_up(rows.pieces, 2U));
    }
    blocks_ = detail::upload<Space>(ctx, blocks);
    levels_ = {ctx, blocks.size() * window_layout::longest_piece};
    homes_ = {ctx, next.first_piece};
    row_ends_ = {ctx, next.first_row_end};
    piece_starts_ = {ctx, next.first_piece};
    value_count_ = next.first_value;
    return next.first_granule;
  }

  buffer<window_layout::block, Space> blocks_;
  buffer<window_layout::level, Space> levels_;
  buffer<std::uint32_t, Space> granules_;
  buffer<std::uint16_t, Space> places_;
  buffer<std::uint32_t, Space> columns_;
  buffer<std::uint16_t, Space> homes_;
  buffer<std::uint16_t, Space> row_ends_;
  buffer<std::uint16_t, Space> piece_starts_;
  layout_share share_;
  std::size_t value_count_ = 0;
  std::uint32_t cols_ = 0;
  std::uint32_t widest_window_ = 0;
  std::uint32_t most_pieces_ = 0;
};

}  // namespace spla::detail
