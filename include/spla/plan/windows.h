// Lays out blocks of rows as sorted pieces, with a window of x or without.
#pragma once

#include <spla/plan/window_index.h>

#include <cstddef>
#include <cstdint>
#include <vector>

namespace spla::detail {

// Copies one number for each entry from the order of the matrix into that of the layout.
template <class Pattern, class Source, class Stored>
struct fill_window {
  static constexpr std::uint32_t team_size = 512;

  Pattern pattern;
  window_layout layout;
  const std::uint16_t* piece_starts;
  const Source* from;
  Stored* to;

  template <class Team>
  SPLA_HOST_DEVICE void operator()(const Team& team) const {
    constexpr int batch = 8;  // loads go first, since a store might change what follows
    constexpr std::size_t each = window_layout::slice_pieces;
    const window_layout::block block = layout.blocks[team.task];
    const std::uint32_t* const index = layout.words + block.first_word;
    for (std::uint32_t i = team.member; i < block.pieces; i += Team::size) {
      const int length = window_layout::piece{window_layout::half_of(index, i)}.length();
      const window_layout::slice slice{index[block.slices_at() + i / each]};
      const Source* const first =
          from + pattern.start(block.first_row) + piece_starts[block.first_slice * each + i];
      Stored* const mine = to + block.first_value + slice.first_value() + i % each;
      for (int k = 0; k < length; k += batch) {
        compute_t<Source> loaded[batch] = {};
        SPLA_UNROLL()
        for (int j = 0; j < batch; ++j) {
          if (k + j < length) loaded[j] = detail::read(first[k + j]);
        }
        SPLA_UNROLL()
        for (int j = 0; j < batch; ++j) {
          if (k + j < length) detail::write(mine[(k + j) * each], loaded[j]);
        }
      }
    }
  }
};

template <class Space>
class window_storage {
 public:
  window_storage() = default;

  // `chosen` lists the surveyed blocks to lay out. Waits.
  template <class Pattern>
  window_storage(const context& ctx, const Pattern& pattern, const row_partition<Space>& partition,
                 const window_survey<Space>& survey, const std::vector<std::size_t>& chosen,
                 bool has_windows) {
    if (chosen.empty()) return;
    limits_.cols = static_cast<std::uint32_t>(pattern.cols);
    limits_.granule_bits = survey.sizes.granule_bits;
    limits_.element_bytes = survey.sizes.element_bytes;
    std::vector<window_layout::block> blocks = list_blocks(ctx, survey, chosen, has_windows);
    blocks_ = detail::upload<Space>(ctx, blocks);

    const buffer<slice_draft, Space> slices(ctx,
                                            piece_starts_.size() / window_layout::slice_pieces);
    const buffer<std::uint16_t, Space> places(ctx, has_windows ? pattern.entries : 0);
    const buffer<index_size, Space> sizes(ctx, blocks.size());
    const auto surveyed_as = detail::upload<Space>(ctx, chosen);
    const auto draft = [&] {
      return index_draft<Pattern>{
          pattern,       partition.pieces_before.data(),        blocks_.data(),
          slices.data(), has_windows ? places.data() : nullptr, survey.sizes.packs_steps};
    };
    detail::for_each_team(
        ctx, Space{}, blocks.size(),
        draft_index<Pattern>{draft(), surveyed_as.data(), survey.sets.data(),
                             survey.sizes.granule_bits, granules_.data(), sizes.data()});
    place_blocks(ctx, blocks, detail::download(ctx, sizes));
    detail::for_each_team(ctx, Space{}, blocks.size(),
                          write_index<Pattern>{draft(), words_.data(), piece_starts_.data()});
    if (has_windows) return;
    columns_ = {ctx, value_count_};
    fill(ctx, pattern, pattern.columns, columns_.data());
  }

  [[nodiscard]] window_layout layout() const {
    window_layout all = limits_;
    all.blocks = blocks_.data();
    all.words = words_.data();
    all.granules = granules_.data();
    all.columns = columns_.data();
    all.block_count = blocks_.size();
    return all;
  }
  [[nodiscard]] layout_share share() const { return share_; }
  [[nodiscard]] std::size_t value_count() const { return value_count_; }

  template <class Self, class Visit>
  static void for_each_buffer(Self& self, const Visit& visit) {
    visit(self.blocks_, self.words_, self.granules_, self.columns_, self.piece_starts_);
  }

  template <class Pattern, class Source, class Stored>
  void fill(const context& ctx, const Pattern& pattern, const Source* from, Stored* to) const {
    if (blocks_.size() == 0) return;
    detail::for_each_team(
        ctx, Space{}, blocks_.size(),
        fill_window<Pattern, Source, Stored>{pattern, layout(), piece_starts_.data(), from, to});
  }

 private:
  // The blocks, all but the places of their values and indices.
  std::vector<window_layout::block> list_blocks(const context& ctx,
                                                const window_survey<Space>& survey,
                                                const std::vector<std::size_t>& chosen,
                                                bool has_windows) {
    std::vector<window_layout::block> blocks;
    window_layout::block next{};
    for (const std::size_t b : chosen) {
      const row_block& rows = survey.blocks[b];
      next.first_row = rows.first_row;
      next.rows = static_cast<std::uint16_t>(rows.rows);
      next.pieces = static_cast<std::uint16_t>(rows.pieces);
      next.granules = static_cast<std::uint16_t>(has_windows ? survey.granules[b].total() : 0);
      next.mean_depth = static_cast<std::uint16_t>(rows.entries / rows.pieces);
      blocks.push_back(next);
      next.first_slice += next.slices();
      next.first_granule += next.granules;
      share_.rows += rows.rows;
      share_.entries += rows.entries;
    }
    granules_ = {ctx, next.first_granule};
    piece_starts_ = {ctx, next.first_slice * window_layout::slice_pieces};
    return blocks;
  }

  void place_blocks(const context& ctx, std::vector<window_layout::block>& blocks,
                    const std::vector<index_size>& sizes) {
    std::size_t words = 0;
    for (std::size_t b = 0; b < blocks.size(); ++b) {
      window_layout::block& block = blocks[b];
      block.first_value = value_count_;
      block.first_word = words;
      block.words = sizes[b].words;
      value_count_ += sizes[b].values;
      words += block.words;
      const std::uint32_t window = block.granules << limits_.granule_bits;
      const window_layout::workspace workspace(window * limits_.element_bytes,
                                               block.pieces * limits_.element_bytes, block.words);
      limits_.widest_window = greater(limits_.widest_window, window);
      limits_.most_pieces = greater<std::uint32_t>(limits_.most_pieces, block.pieces);
      limits_.largest_workspace = greater(limits_.largest_workspace, workspace.bytes);
    }
    blocks_ = detail::upload<Space>(ctx, blocks);
    words_ = {ctx, words};
  }

  buffer<window_layout::block, Space> blocks_;
  buffer<std::uint32_t, Space> words_;
  buffer<std::uint32_t, Space> granules_;
  buffer<std::uint32_t, Space> columns_;
  buffer<std::uint16_t, Space> piece_starts_;  // from the block's first entry
  window_layout limits_{};                     // the layout without its arrays
  layout_share share_;
  std::size_t value_count_ = 0;
};

}  // namespace spla::detail
