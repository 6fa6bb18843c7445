// The kernel that multiplies one chunk of a CSR matrix by one panel of a dense block's columns.
#pragma once

#include <spla/backend/common/block_update.h>
#include <spla/backend/cuda/block_runs.h>
#include <spla/backend/cuda/launch.h>

#if SPLA_HAS_KERNELS
#include <cstddef>
#include <cstdint>
#include <type_traits>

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

// A group of 2^group_shift lanes spans the panel. Each lane reads `Runs` runs of `Width` columns
// from a row of X; a width over 1 needs X stored by rows and aligned for it.
template <int Runs, int Width, class Index, class Column, class Value, class Input, class Sum,
          class Output>
struct panel_product {
  static constexpr int block_shift = 8;
  static constexpr int threads = 1 << block_shift;
  static constexpr int per_thread = sizeof(Column) + sizeof(Value) > 12 ? 4 : 8;
  static constexpr int chunk = threads * per_thread;
  static constexpr int resident_blocks = sizeof(Index) > 4 || Runs > 2 ? 3 : 4;
  static constexpr int batch = 4;  // rows of X that a lane asks for at once
  // A row this short is not worth the two barriers of `sum_long_row`.
  static constexpr int never_long = 128;
  static constexpr int most_long_rows = chunk / never_long;

  using strip = sum_strip<Sum, Runs * Width>;
  using byte_count = std::conditional_t<(Width > 1), std::uint32_t, std::size_t>;

  block_row_pieces<Index, Sum, Output> pieces;
  const Column* columns;
  const Value* values;
  column_limit<Column> limit;
  const Input* x;
  byte_count x_row_bytes;
  std::size_t x_column_step;
  int group_shift;
  bool stores_runs;

  struct workspace {
    shared_array<compute_t<Value>, chunk> values;
    shared_array<strip, threads> partial_sums;
    std::make_unsigned_t<Column> columns[chunk + batch];
    int long_rows[most_long_rows];
    int long_row_count;
  };

  // Rows count from the chunk's first, and entries from its start.
  struct task {
    unsigned c;
    Index first_row;
    int tail;  // the row that the chunk does not end
    Index start;
    int count;
    unsigned column;  // this lane's first
  };

  struct entry_range {
    Index first;
    Index last;
  };

  struct span {
    int first;
    int last;
  };

  __device__ unsigned cols() const { return static_cast<unsigned>(pieces.update.cols); }

  __device__ unsigned column_of(const task& work, int run) const {
    return work.column + (run * Width << group_shift);
  }

  __device__ void note_broken() const { *pieces.chunks.is_broken = 1; }

  // Invalid offsets can make a chunk of any size. Such a chunk is given no work.
  __device__ task my_task() const {
    const csr_chunks<Index>& chunks = pieces.chunks;
    const unsigned c = blockIdx.x % chunks.count;
    const unsigned panel = blockIdx.x / chunks.count;
    const Index first_row = chunks.first_rows[c];
    const Index tail_row = chunks.first_rows[c + 1];
    const Index start = chunks.first_entry(c, first_row);
    const unsigned lane = threadIdx.x & ((1U << group_shift) - 1);
    const Index count = chunks.first_entry(c + 1, tail_row) - start;
    const bool is_sound = tail_row - first_row <= chunk && count <= chunk &&
                          (c + 1 != chunks.count || tail_row == chunks.rows);
    if (!is_sound) note_broken();
    return {c,
            first_row,
            is_sound ? static_cast<int>(tail_row - first_row) : 0,
            start,
            is_sound ? static_cast<int>(count) : 0,
            ((panel * Runs << group_shift) + lane) * Width};
  }

  __device__ entry_range entries_of(const task& work, int row) const {
    const Index at = work.first_row + row;
    if (row < 0 || row > work.tail || at >= pieces.chunks.rows) return {};
    return {pieces.chunks.offsets[at], pieces.chunks.offsets[at + 1]};
  }

  __device__ static span within_chunk(const task& work, entry_range range) {
    const auto place = [&](Index entry) {
      return static_cast<int>(lesser<Index>(greater(entry, work.start) - work.start, work.count));
    };
    return {place(range.first), place(range.last)};
  }

  __device__ void stage_entries(const task& work, workspace& shared) const {
    Column my_columns[per_thread] = {};
    compute_t<Value> my_values[per_thread] = {};
    SPLA_UNROLL()
    for (int k = 0; k < per_thread; ++k) {
      const int i = k * threads + thread_index();
      if (i < work.count) detail::load<reuse::once>(my_columns + k, columns + work.start + i);
      if (i < work.count) detail::load<reuse::once>(my_values + k, values + work.start + i);
    }
    SPLA_UNROLL()
    for (int k = 0; k < per_thread; ++k) {
      const bool is_outside = limit.excludes(my_columns[k]);
      shared.columns[k * threads + thread_index()] = limit.nearest(my_columns[k]);
      shared.values.data()[k * threads + thread_index()] = detail::nan_if(is_outside, my_values[k]);
      if (std::is_integral_v<Value> && is_outside) note_broken();  // which has no NaN
    }
  }

  // Adds the entries from `first` on: a batch of them, or the `left` that remain.
  __device__ void add_batch(const task& work, workspace& shared, int first, int left,
                            strip& total) const {
    compute_t<Input> inputs[batch][Runs * Width] = {};
    SPLA_UNROLL()
    for (int run = 0; run < Runs; ++run) {
      const unsigned j = column_of(work, run);
      const auto* const top =
          reinterpret_cast<const char*>(x + (Width > 1 ? j : j * x_column_step));
      const int wanted = j < cols() ? left : 0;
      SPLA_UNROLL()
      for (int k = 0; k < batch; ++k) {
        const auto* const source = reinterpret_cast<const Input*>(
            top + std::size_t{shared.columns[first + k]} * x_row_bytes);
        if (k < wanted) detail::load<reuse::often, Width>(inputs[k] + run * Width, source);
      }
    }
    SPLA_UNROLL()
    for (int k = 0; k < batch; ++k) {
      const auto value = k < left ? shared.values.data()[first + k] : compute_t<Value>();
      SPLA_UNROLL()
      for (int j = 0; j < Runs * Width; ++j) {
        total.sums[j] += detail::times<Sum>(value, inputs[k][j]);
      }
    }
  }

  // One warp's part of the sums over a range that 2^team_shift threads share.
  __device__ strip team_sum(const task& work, workspace& shared, span range, int team_shift) const {
    const int groups = 1 << (team_shift - group_shift);
    const int group = (thread_index() >> group_shift) & (groups - 1);
    strip total;
    SPLA_UNROLL(1)
    for (int i = range.first + group * batch; i < range.last; i += groups * batch) {
      add_batch(work, shared, i, range.last - i, total);
    }
    for (int gap = 1 << group_shift; gap < min(1 << team_shift, warp_size); gap *= 2) {
      total += detail::from_lane(total, lane_index() ^ gap);
    }
    return total;
  }

  __device__ void update_run(Index row, unsigned column, const Sum* sums) const {
    const block_update<Sum, Output>& update = pieces.update;
    if (Width > 1 && stores_runs) {
      const row_update<Sum, Output> run{update.y + row * update.row_step + column, update.alpha,
                                        update.beta};
      compute_t<Output> results[Width];
      SPLA_UNROLL()
      for (int j = 0; j < Width; ++j) results[j] = detail::cast<Output>(run.result(j, sums[j]));
      detail::store_run<reuse::once>(run.y, results);
      return;
    }
    SPLA_UNROLL()
    for (int j = 0; j < Width; ++j) {
      if (column + j < cols()) update(row, column + j, sums[j]);
    }
  }

  __device__ void store(const task& work, int row, const strip& total) const {
    SPLA_UNROLL()
    for (int run = 0; run < Runs; ++run) {
      const unsigned column = column_of(work, run);
      const Sum* const sums = total.sums + run * Width;
      if (row != 0 && row != work.tail) {
        if (column < cols()) update_run(work.first_row + row, column, sums);
        continue;
      }
      Sum* const piece =
          (row == work.tail ? pieces.tails : pieces.heads) + std::size_t{work.c} * cols() + column;
      SPLA_UNROLL()
      for (int j = 0; j < Width; ++j) {
        if (column + j < cols()) piece[j] = sums[j];
      }
    }
  }

  // The whole block sums one row.
  __device__ void sum_long_row(const task& work, workspace& shared, int row) const {
    strip* const partial_sums = shared.partial_sums.data();
    strip total = team_sum(work, shared, within_chunk(work, entries_of(work, row)), block_shift);
    __syncthreads();
    partial_sums[thread_index()] = total;
    __syncthreads();
    if (thread_index() >> group_shift != 0) return;
    for (int other = warp_size; other < threads; other += warp_size) {
      total += partial_sums[other + lane_index()];
    }
    store(work, row, total);
  }

  __device__ void multiply(workspace& shared) const {
    const task work = my_task();
    // Where Y is stored by columns, a warp's rows start on a sector's boundary.
    const int skipped = pieces.update.row_step == 1 ? static_cast<int>(work.first_row % 8) : 0;
    // As many groups share a row as the block can spare, up to a warp.
    const int team_shift =
        min(max(__clz(work.tail + skipped) - __clz(threads - 1), group_shift), 5);
    const int member = thread_index() & ((1 << team_shift) - 1);
    int row = (thread_index() >> team_shift) - skipped;
    entry_range next = entries_of(work, row);
    if (thread_index() == 0) shared.long_row_count = 0;
    stage_entries(work, shared);
    __syncthreads();

    for (; row - (lane_index() >> team_shift) <= work.tail; row += threads >> team_shift) {
      const span mine = within_chunk(work, next);
      if (next.first > next.last) note_broken();
      next = entries_of(work, row + (threads >> team_shift));
      const bool is_long = mine.last - mine.first > max(never_long, per_thread * 2 << team_shift);
      // The order of this list varies, but no sum depends on it.
      if (is_long && member == 0) {
        // Only rows that overlap, as with broken offsets, can be too many.
        shared.long_rows[static_cast<unsigned>(atomicAdd(&shared.long_row_count, 1)) %
                         most_long_rows] = row;
      }
      const strip total = team_sum(work, shared, is_long ? span{} : mine, team_shift);
      if (!is_long && member >> group_shift == 0 && row >= 0 && row <= work.tail) {
        store(work, row, total);
      }
    }
    __syncthreads();
    for (int k = 0; k < min(shared.long_row_count, most_long_rows); ++k) {
      sum_long_row(work, shared, shared.long_rows[k]);
    }
  }
};

template <class Product>
__global__ void SPLA_OCCUPANCY(Product::threads, Product::resident_blocks)
    panel_product_kernel(Product product) {
  __shared__ typename Product::workspace shared;
  product.multiply(shared);
}

}  // namespace spla::detail
#endif
