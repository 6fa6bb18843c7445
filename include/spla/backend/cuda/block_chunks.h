// Cuts CSR into chunks for the product with a dense block, and joins the rows that span them.
#pragma once

#include <spla/backend/common/block_update.h>
#include <spla/backend/cuda/launch.h>

#if SPLA_HAS_KERNELS
#include <cstddef>

namespace spla::detail {

// Merge-path splitting: each entry and each row's end counts as one step, and a chunk is a fixed
// number of steps. So neither long rows nor empty ones make a chunk slow.
template <class Index>
struct csr_chunks {
  const Index* offsets;
  Index* first_rows;    // of each chunk, and of the one past the last
  unsigned* is_broken;  // cleared here, and set by the product
  Index rows;
  Index entries;
  unsigned steps;
  unsigned count;

  // Kept within the arrays even if the offsets are not.
  __device__ Index first_entry(unsigned c, Index first_row) const {
    return static_cast<Index>(lesser<std::size_t>(std::size_t{c} * steps - first_row, entries));
  }

  __device__ void operator()(std::size_t c) const {
    if (c == 0) *is_broken = 0;
    first_rows[c] =
        c == 0 ? 0 : static_cast<Index>(count_at_most(offsets + 1, rows, c * steps - 1, 1));
  }
};

// Each chunk leaves partial sums for the first row that ends in it, and for the row that runs past
// its end. This adds them in a fixed order, with a thread for each chunk and column.
template <class Index, class Sum, class Output>
struct block_row_pieces {
  csr_chunks<Index> chunks;
  block_update<Sum, Output> update;
  Sum* heads;
  Sum* tails;

  __device__ void operator()(std::size_t piece) const {
    const std::size_t cols = update.cols;
    const std::size_t c = piece / cols;
    const std::size_t j = piece % cols;
    const std::size_t row = chunks.first_rows[c];
    if (*chunks.is_broken != 0 || chunks.offsets[0] != 0 ||
        chunks.offsets[chunks.rows] != chunks.entries) {
      poison(c, j);
    } else if (row != chunks.first_rows[c + 1]) {
      Sum sum{};
      SPLA_UNROLL(16)
      for (std::size_t v = (chunks.offsets[row] + row) / chunks.steps; v < c; ++v) {
        sum += tails[v * cols + j];
      }
      update(row, j, static_cast<Sum>(sum + heads[piece]));
    }
  }

  // A kernel cannot throw, so broken offsets show as NaN in every row.
  __device__ void poison(std::size_t c, std::size_t j) const {
    for (std::size_t row = c; row < chunks.rows; row += chunks.count) {
      detail::write(update.at(row, j), detail::nan_of<Output>());
    }
  }
};

}  // namespace spla::detail
#endif
