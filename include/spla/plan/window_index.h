// Writes the index of each block in the window layout: first a draft, which gives its size.
#pragma once

#include <spla/backend/common/team_sort.h>
#include <spla/plan/window_survey.h>

#include <climits>
#include <cstddef>
#include <cstdint>

namespace spla::detail {

// A piece as a number that sorts by falling length, and then in row order.
struct piece_key {
  std::uint32_t code;

  // `start` counts from the block's first entry.
  SPLA_HOST_DEVICE static piece_key of(std::uint32_t length, std::uint32_t home,
                                       std::uint32_t start) {
    return {(window_layout::longest_piece - length) << 27U | home << 16U | start};
  }
  [[nodiscard]] SPLA_HOST_DEVICE std::uint32_t length() const {
    return window_layout::longest_piece - (code >> 27U);
  }
  [[nodiscard]] SPLA_HOST_DEVICE std::uint32_t home() const { return (code >> 16U) % (1U << 11U); }
  [[nodiscard]] SPLA_HOST_DEVICE std::uint16_t start() const {
    return static_cast<std::uint16_t>(code);
  }
};

struct slice_draft {
  piece_key pieces[window_layout::slice_pieces];
  window_layout::level levels[window_layout::longest_piece];
  window_layout::slice slice;

  [[nodiscard]] SPLA_HOST_DEVICE std::uint32_t depth() const { return pieces[0].length(); }

  // Calls visit(step, place) for each piece that has an entry at level k. `places` are the block's.
  template <class Visit>
  SPLA_HOST_DEVICE void for_each_step(const std::uint16_t* places, std::uint32_t k,
                                      const Visit& visit) const {
    const auto count = detail::partition_point<std::uint32_t>(
        window_layout::slice_pieces, [&](std::uint32_t p) { return pieces[p].length() > k; });
    SPLA_UNROLL(8)
    for (std::uint32_t p = 0; p < count; ++p) {
      const std::uint16_t* const place = places + pieces[p].start() + k;
      visit(place[0] - (k == 0 ? static_cast<int>(pieces[p].home()) : place[-1]), place[0]);
    }
  }

  [[nodiscard]] SPLA_HOST_DEVICE std::uint32_t words_before_steps(std::uint32_t k) const {
    std::uint32_t words = depth();
    for (std::uint32_t i = 0; i < k; ++i) words += levels[i].words();
    return words;
  }
};

struct index_size {
  std::uint32_t values;
  std::uint32_t words;
};

// What both passes work on.
template <class Pattern>
struct index_draft {
  Pattern pattern;
  const std::uint64_t* pieces_before;
  const window_layout::block* blocks;
  slice_draft* slices;
  std::uint16_t* places;  // of each entry of the matrix; null without windows
  bool packs_steps;

  // Calls visit(slice, k) for each level of the team's block, if it has a window.
  template <class Team, class Visit>
  SPLA_HOST_DEVICE void for_each_level(const Team& team, const window_layout::block& block,
                                       const Visit& visit) const {
    const std::uint32_t count = places != nullptr ? block.slices() * whole_warp : 0;
    for (std::uint32_t i = team.member; i < count; i += Team::size) {
      slice_draft& slice = slices[block.first_slice + i / whole_warp];
      if (i % whole_warp < slice.depth()) visit(slice, i % whole_warp);
    }
  }
};

template <class Pattern>
struct draft_index : index_draft<Pattern> {
  static constexpr std::uint32_t team_size = 256;

  struct team_memory {
    std::uint32_t keys[granule_set::most];
    std::uint32_t set[granule_set::size];
    std::uint16_t ranks[granule_set::size];  // of the granules in the set
    std::uint32_t count;
    index_size of_slices[whole_warp];
  };

  const std::size_t* surveyed_as;
  const std::uint32_t* sets;
  std::uint32_t granule_bits;
  std::uint32_t* granules;
  index_size* index_sizes;

  template <class Team>
  SPLA_HOST_DEVICE void find_places(const Team& team, const window_layout::block& block,
                                    team_memory& memory) const {
    const Pattern& A = this->pattern;
    const std::uint32_t* const surveyed = sets + surveyed_as[team.task] * granule_set::size;
    const auto rank_of = [&](std::uint32_t key) -> std::uint16_t& {
      return memory
          .ranks[granule_set::search(key, [&](std::uint32_t at) { return memory.set[at]; })];
    };
    if (team.member == 0) memory.count = 0;
    team.meet();
    for (std::uint32_t i = team.member; i < granule_set::size; i += Team::size) {
      const std::uint32_t key = memory.set[i] = surveyed[i];
      if (key != 0) memory.keys[team.add(memory.count, 1)] = key;
    }
    team.meet();
    detail::sort_keys(team, memory.keys, block.granules);
    for (std::uint32_t g = team.member; g < block.granules; g += Team::size) {
      granules[block.first_granule + g] = (memory.keys[g] - 1) << granule_bits;
      rank_of(memory.keys[g]) = static_cast<std::uint16_t>(g);
    }
    team.meet();
    const std::size_t end = A.start(block.first_row + block.rows);
    for (std::size_t k = A.start(block.first_row) + team.member; k < end; k += Team::size) {
      const std::uint32_t column = A.column(k);
      const std::uint32_t rank = rank_of(granule_set::key_of(column, granule_bits));
      this->places[k] =
          static_cast<std::uint16_t>(rank << granule_bits | column % (1U << granule_bits));
    }
  }

  template <class Team>
  SPLA_HOST_DEVICE void sort_pieces(const Team& team, const window_layout::block& block,
                                    std::uint32_t* keys) const {
    const Pattern& A = this->pattern;
    const std::uint64_t* const before = this->pieces_before + block.first_row;
    for (std::uint32_t r = team.member; r < block.rows; r += Team::size) {
      const std::size_t start = A.start(block.first_row + r);
      const auto in_block = static_cast<std::uint32_t>(start - A.start(block.first_row));
      const auto length = static_cast<std::uint32_t>(A.length(block.first_row + r));
      const auto home = static_cast<std::uint32_t>(before[r] - before[0]);
      for (std::uint32_t p = 0, first = 0; p < row_cuts::pieces_of(length); ++p) {
        const std::uint32_t end = row_cuts::before(A, start, length, p + 1);
        keys[home + p] = piece_key::of(end - first, home + p, in_block + first).code;
        first = end;
      }
    }
    team.meet();
    detail::sort_keys(team, keys, block.pieces);
    constexpr std::uint32_t each = window_layout::slice_pieces;
    for (std::uint32_t i = team.member; i < block.slices() * each; i += Team::size) {
      this->slices[block.first_slice + i / each].pieces[i % each] =
          i < block.pieces ? piece_key{keys[i]} : piece_key::of(0, 0, 0);
    }
  }

  template <class Team>
  SPLA_HOST_DEVICE void measure_levels(const Team& team, const window_layout::block& block) const {
    this->for_each_level(team, block, [&](slice_draft& slice, std::uint32_t k) {
      int least = INT_MAX;
      int most = INT_MIN;
      slice.for_each_step(this->places + this->pattern.start(block.first_row), k,
                          [&](int step, int /*place*/) {
                            least = lesser(least, step);
                            most = greater(most, step);
                          });
      std::uint32_t width = 0;
      while ((most - least) >> width != 0) ++width;
      if (!this->packs_steps && (width != 0 || k == 0)) width = window_layout::level::widest;
      slice.levels[k] = window_layout::level::of(width, least);
    });
  }

  template <class Team>
  SPLA_HOST_DEVICE void place_slices(const Team& team, const window_layout::block& block,
                                     index_size* of_slices) const {
    slice_draft* const mine = this->slices + block.first_slice;
    for (std::uint32_t s = team.member; s < block.slices(); s += Team::size) {
      const std::uint32_t depth = mine[s].depth();
      of_slices[s] = {depth * window_layout::slice_pieces,
                      this->places != nullptr ? mine[s].words_before_steps(depth) : 0};
    }
    team.meet();
    if (team.member != 0) return;
    index_size size{0, block.levels_at()};
    for (std::uint32_t s = 0; s < block.slices(); ++s) {
      mine[s].slice = window_layout::slice::of(of_slices[s].values / window_layout::slice_pieces,
                                               size.values, size.words);
      size = {size.values + of_slices[s].values, size.words + of_slices[s].words};
    }
    index_sizes[team.task] = {size.values, round_up(size.words, 4U)};
  }

  template <class Team>
  SPLA_HOST_DEVICE void operator()(const Team& team, team_memory& memory) const {
    const window_layout::block block = this->blocks[team.task];
    if (this->places != nullptr) find_places(team, block, memory);
    sort_pieces(team, block, memory.keys);
    team.meet();
    measure_levels(team, block);
    team.meet();
    place_slices(team, block, memory.of_slices);
  }
};

template <class Pattern>
struct write_index : index_draft<Pattern> {
  static constexpr std::uint32_t team_size = 256;

  std::uint32_t* words;
  std::uint16_t* piece_starts;

  SPLA_HOST_DEVICE void pack_steps(const slice_draft& slice, const std::uint16_t* of_block,
                                   std::uint32_t k, std::uint32_t* to) const {
    const window_layout::level level = slice.levels[k];
    std::uint32_t* const end = to + level.words();
    if (to == end) return;
    std::uint64_t waiting = 0;
    std::uint32_t bits = 0;
    slice.for_each_step(of_block, k, [&](int step, int place) {
      waiting |= static_cast<std::uint64_t>(this->packs_steps ? step - level.least_step() : place)
                 << bits;
      bits += level.width();
      if (bits < 32) return;
      *to++ = static_cast<std::uint32_t>(waiting);
      waiting >>= 32U;
      bits -= 32;
    });
    for (; to != end; waiting = 0) *to++ = static_cast<std::uint32_t>(waiting);
  }

  template <class Team>
  SPLA_HOST_DEVICE void operator()(const Team& team) const {
    const window_layout::block block = this->blocks[team.task];
    const slice_draft* const mine = this->slices + block.first_slice;
    std::uint32_t* const index = words + block.first_word;
    const auto write_halves = [&](std::uint32_t first, std::uint32_t end, const auto& half_at) {
      for (std::uint32_t i = team.member; i < end - first; i += Team::size)
        index[first + i] = half_at(2 * i) | half_at(2 * i + 1) << 16U;
    };
    write_halves(0, block.slices_at(), [&](std::uint32_t i) -> std::uint32_t {
      constexpr std::uint32_t each = window_layout::slice_pieces;
      const piece_key key = mine[i / each].pieces[i % each];
      piece_starts[block.first_slice * each + i] = key.start();
      return window_layout::piece::of(key.home(), key.length()).code;
    });
    for (std::uint32_t s = team.member; s < block.slices(); s += Team::size)
      index[block.slices_at() + s] = mine[s].slice.code;
    write_halves(block.row_ends_at(), block.levels_at(), [&](std::uint32_t r) {
      const std::uint64_t* const before = this->pieces_before + block.first_row;
      return static_cast<std::uint32_t>(before[lesser<std::uint32_t>(r, block.rows)] - before[0]);
    });
    this->for_each_level(team, block, [&](const slice_draft& slice, std::uint32_t k) {
      std::uint32_t* const of_slice = index + slice.slice.first_word();
      of_slice[k] = slice.levels[k].code;
      pack_steps(slice, this->places + this->pattern.start(block.first_row), k,
                 of_slice + slice.words_before_steps(k));
    });
  }
};

}  // namespace spla::detail
