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
// Rows are cut into pieces, which are sorted by falling length. Level k holds the k-th entry of
// every piece that has one, as a 16-bit place in the window. Without windows, the same layout has
// whole columns instead, and gathers from x.
struct window_layout {
  static constexpr std::uint32_t longest_piece = 32;
  static constexpr std::uint32_t granule = 8;  // the window is made of runs of so many columns
  static constexpr std::uint32_t level_alignment = 4;

  struct level {
    static constexpr std::uint32_t count_bits = 12;

    std::uint32_t code;

    [[nodiscard]] SPLA_HOST_DEVICE std::uint32_t start() const { return code >> count_bits; }
    [[nodiscard]] SPLA_HOST_DEVICE std::uint32_t pieces() const {
      return code % (1U << count_bits);
    }
  };

  struct block {
    std::uint64_t first_value;
    std::uint64_t first_piece;  // even
    std::uint64_t first_granule;
    std::uint64_t first_row_end;
    std::uint32_t first_row;
    std::uint16_t rows;
    std::uint16_t pieces;
    std::uint32_t granules;

    [[nodiscard]] SPLA_HOST_DEVICE bool splits_rows() const { return pieces != rows; }
  };

  const block* blocks;
  const level* levels;            // `longest_piece` for each block
  const std::uint32_t* granules;  // the first column of each
  const std::uint16_t* places;
  const std::uint32_t* columns;   // if there are no windows
  const std::uint16_t* homes;     // where each sorted piece stands in row order
  const std::uint16_t* row_ends;  // 0, then the pieces up to each row's end, if a block splits rows
  std::size_t block_count;
  std::uint32_t cols;
  std::uint32_t widest_window;
  std::uint32_t most_pieces;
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
