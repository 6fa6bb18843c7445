// Cuts a CSR pattern into blocks of rows, each of which gets a layout of its own.
#pragma once

#include <spla/backend/common/plan_layouts.h>
#include <spla/primitives/copy_elements.h>
#include <spla/primitives/primitives.h>

#include <cstddef>
#include <cstdint>
#include <vector>

namespace spla::detail {

inline constexpr const char* plan_call = "spmv_plan";

// A valid pattern whose rows and columns can be numbered in 31 bits.
template <class Offset, class Column, class Space>
struct csr_pattern {
  using memory_space = Space;

  const Offset* offsets;
  const Column* columns;
  std::size_t rows;
  std::size_t cols;
  std::size_t entries;

  [[nodiscard]] SPLA_HOST_DEVICE std::size_t start(std::size_t row) const {
    return static_cast<std::size_t>(offsets[row]);
  }
  [[nodiscard]] SPLA_HOST_DEVICE std::size_t length(std::size_t row) const {
    return start(row + 1) - start(row);
  }
  [[nodiscard]] SPLA_HOST_DEVICE std::uint32_t column(std::size_t k) const {
    return static_cast<std::uint32_t>(columns[k]);
  }
};

template <class Matrix>
auto pattern_of(const Matrix& matrix) {
  return csr_pattern<row_array_value<Matrix>, typename Matrix::index_type,
                     typename Matrix::memory_space>{
      matrix.row_offsets.raw_data(), matrix.column_indices.raw_data(), matrix.num_rows,
      matrix.num_cols, matrix.num_entries};
}

// How many rows and entries a layout took.
struct layout_share {
  std::size_t rows = 0;
  std::size_t entries = 0;
};

struct row_block {
  // With these limits, a block's pieces can be numbered in 11 bits and its entries in 16.
  static constexpr std::uint32_t most_pieces = 1920;
  static constexpr std::uint32_t longest_row = 2048;

  std::uint64_t first_entry;
  std::uint32_t first_row;
  std::uint32_t rows;
  std::uint32_t entries;
  std::uint32_t pieces;
  bool before_long_row;  // which is in no block
};

// A cut between pieces may move up to `slack` entries on, so that it splits no run of columns.
struct row_cuts {
  static constexpr std::uint32_t slack = 5;

  SPLA_HOST_DEVICE static std::uint32_t pieces_of(std::uint32_t length) {
    return length <= window_layout::longest_piece
               ? 1
               : ceil_div(length, window_layout::longest_piece - slack);
  }

  // How many entries of a row come before its piece p, or `length` for p past the last.
  template <class Pattern>
  SPLA_HOST_DEVICE static std::uint32_t before(const Pattern& pattern, std::size_t start,
                                               std::uint32_t length, std::uint32_t p) {
    const std::uint32_t even = length * p / pieces_of(length);
    if (p == 0 || even == length) return even;
    for (std::uint32_t k = even; k <= even + slack; ++k) {
      if (pattern.column(start + k) != pattern.column(start + k - 1) + 1) return k;
    }
    return even;
  }
};

// A long row weighs as much as a whole block, so it can only come at a block's end.
template <class Pattern>
struct row_weight {
  Pattern pattern;
  std::size_t block_weight;

  SPLA_HOST_DEVICE std::uint64_t operator()(std::size_t row) const {
    const std::size_t length = pattern.length(row);
    if (length > row_block::longest_row) return block_weight;
    return row_cuts::pieces_of(static_cast<std::uint32_t>(length));
  }
};

template <class Pattern>
SPLA_HOST_DEVICE row_block block_of_rows(const Pattern& pattern, const std::uint64_t* pieces_before,
                                         std::size_t first, std::size_t end) {
  return {pattern.start(first),
          static_cast<std::uint32_t>(first),
          static_cast<std::uint32_t>(end - first),
          static_cast<std::uint32_t>(pattern.start(end) - pattern.start(first)),
          static_cast<std::uint32_t>(pieces_before[end] - pieces_before[first]),
          false};
}

template <class Pattern>
struct find_row_block {
  Pattern pattern;
  const std::uint64_t* pieces_before;
  std::size_t block_weight;
  row_block* blocks;

  [[nodiscard]] SPLA_HOST_DEVICE std::size_t first_row(std::size_t b) const {
    return b == 0 ? 0 : count_at_most(pieces_before, pattern.rows, b * block_weight - 1);
  }

  SPLA_HOST_DEVICE void operator()(std::size_t b) const {
    const std::size_t next = first_row(b + 1);
    const bool is_long = pattern.length(next - 1) > row_block::longest_row;
    blocks[b] =
        detail::block_of_rows(pattern, pieces_before, first_row(b), is_long ? next - 1 : next);
    blocks[b].before_long_row = is_long;
  }
};

template <class Space>
struct row_partition {
  std::uint32_t most_rows;                     // in a block; a multiple of 64
  buffer<std::uint64_t, Space> pieces_before;  // each row; only differences in a block have meaning
  std::vector<row_block> blocks;
  buffer<row_block, Space> placed_blocks;  // the same, for kernels
};

// The pattern must have a row. Waits.
template <class Pattern, class Space = typename Pattern::memory_space>
row_partition<Space> partition_rows(const context& ctx, const Pattern& pattern,
                                    std::size_t most_pieces, std::size_t blocks_wanted) {
  constexpr std::size_t unit = 64;
  const std::size_t pieces = pattern.rows + pattern.entries / unit;
  const std::size_t weight =
      lesser(greater(round_up(pieces / blocks_wanted, unit), 2 * unit), most_pieces / unit * unit);
  auto before = running_sums<Space>(ctx, pattern.rows, row_weight<Pattern>{pattern, weight});
  buffer<row_block, Space> blocks(
      ctx, detail::element_at(ctx, whole(before), pattern.rows - 1) / weight + 1);
  detail::for_each(ctx, Space{}, blocks.size(),
                   find_row_block<Pattern>{pattern, before.data(), weight, blocks.data()});
  return {static_cast<std::uint32_t>(weight), std::move(before), detail::download(ctx, blocks),
          std::move(blocks)};
}

struct block_part {
  row_block whole;
  std::uint32_t number;
  std::uint32_t count;
};

// The parts of a block are about equal in entries plus rows.
template <class Pattern>
struct find_block_part {
  Pattern pattern;
  const std::uint64_t* pieces_before;
  const block_part* parts;
  row_block* blocks;

  SPLA_HOST_DEVICE void operator()(std::size_t i) const {
    const block_part part = parts[i];
    const auto first_row = [&](std::size_t number) {
      const std::size_t work = (part.whole.entries + part.whole.rows) * number / part.count;
      return part.whole.first_row + detail::count_below(pattern.offsets + part.whole.first_row,
                                                        part.whole.rows,
                                                        part.whole.first_entry + work, 1);
    };
    blocks[i] = detail::block_of_rows(pattern, pieces_before, first_row(part.number),
                                      first_row(part.number + 1));
  }
};

// Cuts block b into parts_of(b) parts, and returns whether it cut any. Waits if it does.
template <class Pattern, class Space, class PartsOf>
bool split_blocks(const context& ctx, const Pattern& pattern, const row_partition<Space>& partition,
                  std::vector<row_block>& blocks, const PartsOf& parts_of) {
  std::vector<block_part> parts;
  for (std::size_t b = 0; b < blocks.size(); ++b) {
    const std::uint32_t count = parts_of(b);
    for (std::uint32_t number = 0; number < count; ++number)
      parts.push_back({blocks[b], number, count});
  }
  if (parts.size() == blocks.size()) return false;
  const auto placed = detail::upload<Space>(ctx, parts);
  const buffer<row_block, Space> found(ctx, parts.size());
  detail::for_each(ctx, Space{}, parts.size(),
                   find_block_part<Pattern>{pattern, partition.pieces_before.data(), placed.data(),
                                            found.data()});
  blocks = detail::download(ctx, found);
  std::erase_if(blocks, [](const row_block& block) { return block.rows == 0; });
  return true;
}

}  // namespace spla::detail
