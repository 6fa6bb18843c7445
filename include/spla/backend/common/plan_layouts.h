// The layouts of a plan, as its products read them. docs/contributing/internals.md explains each.
#pragma once

#include <spla/backend/common/product_rows.h>
#include <spla/backend/common/team.h>

#include <cstddef>
#include <cstdint>

namespace spla::detail {

// The properties of a device that decide a plan's block sizes.
struct plan_hardware {
  std::size_t processors;
  std::size_t workspace_bytes;  // the most shared memory, or cache, for one task
  std::size_t line_bytes;       // the least that one read of memory fetches
  bool packs_steps;             // see `window_layout`

  [[nodiscard]] bool spills(std::size_t bytes) const { return bytes > workspace_bytes; }
};

// Slices of 32 rows whose entries lie on a few diagonals. An entry needs no index of its own.
struct diagonal_layout {
  static constexpr std::uint32_t slice_rows = 32;

  // The part of one diagonal that lies in a slice. Only the rows that it holds have a value.
  struct alignas(8) slot {
    std::uint32_t code;  // twice the column of the slice's last row, plus 1 if the slice ends here
    std::uint32_t rows;  // one bit each

    [[nodiscard]] SPLA_HOST_DEVICE bool ends_slice() const { return (code & 1U) != 0; }
    [[nodiscard]] SPLA_HOST_DEVICE bool holds(std::uint32_t lane) const {
      return (rows >> lane & 1U) != 0;
    }
    [[nodiscard]] SPLA_HOST_DEVICE std::uint32_t column(std::uint32_t lane) const {
      return (code >> 1U) + (lane - (slice_rows - 1));
    }
    [[nodiscard]] SPLA_HOST_DEVICE std::uint32_t values_before(std::uint32_t lane) const {
      return count_bits(rows & ((1U << lane) - 1));
    }
  };

  // Consecutive slices; the work of one warp.
  struct strip {
    std::uint64_t first_value;
    std::uint64_t first_slot;
    std::uint32_t first_row;
    std::uint16_t rows;
    std::uint16_t slots;
  };

  const strip* strips;
  const slot* slots;
  std::size_t strip_count;
  std::uint32_t last_column;
};

// Blocks of rows that use so few columns that their part of x, the window, fits in shared memory.
// The window is made of granules, which are short aligned runs of columns, in rising order.
//
// Rows are cut into pieces, which are sorted by falling length and taken in slices of 64. Level k
// of a slice has room for the k-th entry of each piece. An entry's place in the window is stored as
// a step from the place before it, or from its piece's home if it is the first. A level's steps are
// packed in as few bits as they need, so a run of consecutive columns needs none.
// Unpacking costs the host more than it saves, so there a level holds either its places, in 16
// bits, or one step for all.
//
// Without windows, the same layout has a whole column beside each value, and gathers from x.
struct window_layout {
  static constexpr std::uint32_t longest_piece = 31;
  static constexpr std::uint32_t slice_pieces = 64;

  struct piece {
    std::uint16_t code;

    SPLA_HOST_DEVICE static piece of(std::uint32_t home, std::uint32_t length) {
      return {static_cast<std::uint16_t>(home << 5U | length)};
    }
    [[nodiscard]] SPLA_HOST_DEVICE int length() const { return code % 32; }
    // Where it stands among its block's pieces in row order.
    [[nodiscard]] SPLA_HOST_DEVICE int home() const { return code / 32; }
  };

  struct slice {
    std::uint32_t code;

    SPLA_HOST_DEVICE static slice of(std::uint32_t depth, std::uint32_t first_value,
                                     std::uint32_t first_word) {
      return {first_word << 16U | first_value | depth};
    }
    [[nodiscard]] SPLA_HOST_DEVICE std::uint32_t depth() const { return code % 64; }
    // These two count from the start of the block's values, and of its index.
    [[nodiscard]] SPLA_HOST_DEVICE std::uint32_t first_value() const { return code & 0xffc0U; }
    [[nodiscard]] SPLA_HOST_DEVICE std::uint32_t first_word() const { return code >> 16U; }
  };

  // A step is `least_step` plus a number of `width` bits.
  struct level {
    static constexpr std::uint32_t widest = 16;

    std::uint32_t code;

    SPLA_HOST_DEVICE static level of(std::uint32_t width, int least_step) {
      return {static_cast<std::uint32_t>(least_step) << 8U | width};
    }
    [[nodiscard]] SPLA_HOST_DEVICE std::uint32_t width() const { return code % 32; }
    [[nodiscard]] SPLA_HOST_DEVICE int least_step() const { return static_cast<int>(code) >> 8; }
    [[nodiscard]] SPLA_HOST_DEVICE std::uint32_t words() const {
      return slice_pieces / 32 * width();
    }
  };

  // Its index is a run of 32-bit words, which a kernel copies to shared memory whole. It holds:
  //   the pieces, two to a word, padded to whole slices;
  //   the slices;
  //   if rows are split, the number of pieces up to each row's start and to the last row's end;
  //   with a window, each slice's levels and then their packed steps.
  struct alignas(16) block {
    std::uint64_t first_value;
    std::uint64_t first_word;  // a multiple of 4, as is `words`
    std::uint64_t first_granule;
    std::uint64_t first_slice;
    std::uint32_t first_row;
    std::uint32_t words;
    std::uint16_t rows;
    std::uint16_t pieces;
    std::uint16_t granules;
    std::uint16_t mean_depth;  // of its slices

    [[nodiscard]] SPLA_HOST_DEVICE bool splits_rows() const { return pieces != rows; }
    [[nodiscard]] SPLA_HOST_DEVICE std::uint32_t slices() const {
      return (pieces + slice_pieces - 1) / slice_pieces;
    }
    [[nodiscard]] SPLA_HOST_DEVICE std::uint32_t slices_at() const {
      return slices() * (slice_pieces / 2);
    }
    [[nodiscard]] SPLA_HOST_DEVICE std::uint32_t row_ends_at() const {
      return slices_at() + slices();
    }
    [[nodiscard]] SPLA_HOST_DEVICE std::uint32_t levels_at() const {
      return row_ends_at() + (splits_rows() ? rows / 2U + 1 : 0);
    }
  };

  // Number i of the 16-bit numbers that some words hold.
  SPLA_HOST_DEVICE static std::uint16_t half_of(const std::uint32_t* words, std::uint32_t i) {
    return static_cast<std::uint16_t>(words[i / 2] >> i % 2 * 16);
  }

  // What a block's task holds: its window, its pieces' sums and its index, each aligned for wide
  // copies. A kernel unpacks a level or two past the index's end, and ignores what it finds.
  struct workspace {
    static constexpr std::uint32_t overrun_bytes = 512;

    std::uint32_t sums_at;
    std::uint32_t index_at;
    std::uint32_t bytes;

    SPLA_HOST_DEVICE workspace(std::uint32_t window_bytes, std::uint32_t sum_bytes,
                               std::uint32_t words)
        : sums_at((window_bytes + 15) / 16 * 16),
          index_at(sums_at + (sum_bytes + 15) / 16 * 16),
          bytes(index_at + 4 * words + overrun_bytes) {}
  };

  const block* blocks;
  const std::uint32_t* words;
  const std::uint32_t* granules;  // the first column of each
  const std::uint32_t* columns;   // if there are no windows
  std::size_t block_count;
  std::uint32_t cols;
  std::uint32_t granule_bits;  // log2 of its columns, which are 4 or 8
  std::uint32_t widest_window;
  std::uint32_t most_pieces;
  std::uint32_t element_bytes;      // that the layout was sized for
  std::uint32_t largest_workspace;  // with such elements in x and in the sums
};

// Rows with scattered columns, and very long rows. Each row's entries are spread over partial sums,
// which a block keeps in shared memory while it reads its entries by ascending column.
struct sweep_layout {
  static constexpr std::uint32_t most_turns = 32;  // and so entries to a sum
  static constexpr std::uint32_t most_sums = 1U << 15U;
  static constexpr std::uint32_t group = 32;       // entries whose columns share a base
  static constexpr std::uint32_t alignment = 128;  // of a block's first entry
  static constexpr std::uint32_t tile = 4096;
  static constexpr std::uint32_t wide = 1U << 31U;  // in a base: the rest numbers a wide group

  // Entries of a tile that share a sum add to it in turns, which fixes the order without atomics.
  struct entry {
    static constexpr std::uint32_t step_limit = 1U << 12U;

    std::uint32_t code;

    SPLA_HOST_DEVICE static entry of(std::uint32_t sum, std::uint32_t turn, std::uint32_t step) {
      return {(turn * most_sums + sum) * step_limit + step % step_limit};
    }
    [[nodiscard]] SPLA_HOST_DEVICE std::uint32_t step() const { return code % step_limit; }
    [[nodiscard]] SPLA_HOST_DEVICE std::uint32_t turn_and_sum() const { return code / step_limit; }
    [[nodiscard]] SPLA_HOST_DEVICE std::uint32_t turn() const { return turn_and_sum() / most_sums; }
    [[nodiscard]] SPLA_HOST_DEVICE std::uint32_t sum() const { return turn_and_sum() % most_sums; }
  };

  // It holds the sums from `first_sum`, and the ends of the rows from `first_row` up to `end_row`.
  struct block {
    std::uint64_t first_value;
    std::uint32_t entries;
    std::uint32_t first_sum;
    std::uint32_t sums;
    std::uint32_t first_row;
    std::uint32_t end_row;
    std::uint32_t earlier_blocks;  // that hold sums of the first row, if that ends here
  };

  const block* blocks;
  const std::uint32_t* shares;  // the first block of each processor's work
  const entry* entries;
  const std::uint32_t* bases;
  const std::uint32_t* wide_columns;
  const std::uint32_t* row_sums;  // each row's first sum
  const std::uint32_t* rows;      // their numbers in the matrix; null if all of its rows are here
  std::size_t block_count;
  std::size_t share_count;
  std::uint32_t largest_block;  // in sums
  bool has_split_rows;

  [[nodiscard]] SPLA_HOST_DEVICE std::uint32_t matrix_row(std::uint32_t row) const {
    return rows != nullptr ? rows[row] : row;
  }

  [[nodiscard]] SPLA_HOST_DEVICE std::uint32_t column(std::uint32_t base, entry at,
                                                      std::uint32_t lane) const {
    return base < wide ? base + at.step() : wide_columns[std::size_t{base - wide} * group + lane];
  }
};

// A block's partial sums of the rows that it shares with other blocks.
template <class Sum>
struct sweep_ends {
  Sum head;  // of its first row
  Sum tail;  // of `end_row`
};

// Finishes the rows that span blocks, in a fixed order.
template <class Ring>
struct join_swept_row {
  sweep_layout layout;
  const sweep_ends<typename Ring::sum_type>* ends;
  Ring ring;

  SPLA_HOST_DEVICE void operator()(std::size_t b) const {
    const sweep_layout::block block = layout.blocks[b];
    if (block.earlier_blocks == 0) return;
    auto sum = ring.zero();
    for (std::size_t i = b - block.earlier_blocks; i < b; ++i) sum = ring.add(sum, ends[i].tail);
    ring.finish(layout.matrix_row(block.first_row), ring.add(sum, ends[b].head));
  }
};

// All of a plan's layouts with their values. Each row is in exactly one.
template <class Stored>
struct plan_arrays {
  diagonal_layout diagonals;
  window_layout windows;
  window_layout gathers;
  sweep_layout sweeps;
  const Stored* diagonal_values;
  const Stored* window_values;
  const Stored* gather_values;
  const Stored* sweep_values;
  plan_hardware hardware;
};

}  // namespace spla::detail
