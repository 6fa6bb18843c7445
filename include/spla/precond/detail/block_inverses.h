// The inverses of the blocks on a matrix's diagonal.
#pragma once

#include <spla/backend/common/product_rows.h>
#include <spla/iterative/pivot_checks.h>
#include <spla/primitives/primitives.h>
#include <spla/views/dense_block.h>

#include <cstddef>
#include <cstdint>

namespace spla::detail {

// The blocks lie end to end, each by columns.
template <class Index, class T>
struct diagonal_blocks {
  const std::uint64_t* first_rows;
  const std::uint64_t* first_values;
  const Index* block_of_row;
  T* values;

  [[nodiscard]] SPLA_HOST_DEVICE dense_block<T> operator[](std::size_t block) const {
    const std::size_t size = first_rows[block + 1] - first_rows[block];
    return {values + first_values[block], size, size, size};
  }
};

template <class Index>
struct find_block_of_row {
  const std::uint64_t* first_rows;
  std::size_t blocks;
  Index* block_of_row;

  SPLA_HOST_DEVICE void operator()(std::size_t row) const {
    block_of_row[row] = static_cast<Index>(detail::count_at_most(first_rows + 1, blocks, row));
  }
};

template <class Index, class T>
struct place_in_block {
  diagonal_blocks<Index, T> blocks;

  template <class Value>
  SPLA_HOST_DEVICE void operator()(std::size_t /*k*/, std::size_t row, std::size_t column,
                                   const Value& value) const {
    const Index block = blocks.block_of_row[row];
    if (block != blocks.block_of_row[column]) return;
    const std::size_t first = blocks.first_rows[block];
    detail::write(blocks[block](row - first, column - first), value);
  }
};

// Gauss-Jordan elimination in place, with rows exchanged. It runs on past a bad pivot, which the
// caller finds in `pivots`.
template <class Index, class T>
struct invert_diagonal_block {
  diagonal_blocks<Index, T> blocks;
  T* pivots;
  Index* exchanges;

  SPLA_HOST_DEVICE void operator()(const lane_team& team) const {
    if (!team.has_task) return;
    const dense_block<T> B = blocks[team.task];
    const std::size_t first = blocks.first_rows[team.task];
    for (std::size_t c = 0; c < B.rows; ++c) {
      std::size_t best = c;
      for (std::size_t i = c + 1; i < B.rows; ++i) {
        if (spla::abs(B(i, c)) > spla::abs(B(best, c))) best = i;
      }
      const T pivot = B(best, c);
      if (team.member == 0) {
        pivots[first + c] = pivot;
        exchanges[first + c] = static_cast<Index>(best);
      }
      team.meet();
      raise_pivot_row(team, B, c, best, pivot);
      team.meet();
      clear_column(team, B, c);
      team.meet();
    }
    for (std::size_t i = team.member; i < B.rows; i += team.size) {
      for (std::size_t c = B.rows; c-- > 0;) {
        const T moved = B(i, c);
        B(i, c) = B(i, exchanges[first + c]);
        B(i, exchanges[first + c]) = moved;
      }
    }
  }

  SPLA_HOST_DEVICE static void raise_pivot_row(const lane_team& team, const dense_block<T>& B,
                                               std::size_t c, std::size_t best, T pivot) {
    for (std::size_t j = team.member; j < B.cols; j += team.size) {
      const T raised = j == c ? T(1) : B(best, j);
      B(best, j) = B(c, j);
      B(c, j) = raised / pivot;
    }
  }

  SPLA_HOST_DEVICE static void clear_column(const lane_team& team, const dense_block<T>& B,
                                            std::size_t c) {
    for (std::size_t i = team.member; i < B.rows; i += team.size) {
      if (i == c) continue;
      const T multiplier = B(i, c);
      B(i, c) = T();
      for (std::size_t j = 0; j < B.cols; ++j) B(i, j) -= multiplier * B(c, j);
    }
  }
};

template <class Index, class T>
struct block_row_is_not_finite {
  diagonal_blocks<Index, T> blocks;

  SPLA_HOST_DEVICE bool operator()(std::size_t row) const {
    const Index block = blocks.block_of_row[row];
    const dense_block<T> B = blocks[block];
    for (std::size_t j = 0; j < B.cols; ++j) {
      if (!is_finite(B(row - blocks.first_rows[block], j))) return true;
    }
    return false;
  }
};

template <class Index, class T, class X, class Y>
struct multiply_by_block {
  diagonal_blocks<Index, const T> blocks;
  const X* x;
  Y* y;

  SPLA_HOST_DEVICE void operator()(std::size_t row) const {
    const Index block = blocks.block_of_row[row];
    const dense_block<const T> B = blocks[block];
    const std::size_t first = blocks.first_rows[block];
    common_t<T, X, Y> sum{};
    for (std::size_t j = 0; j < B.cols; ++j) {
      sum += detail::times<decltype(sum)>(B(row - first, j), x[first + j]);
    }
    detail::write(y[row], sum);
  }
};

}  // namespace spla::detail
