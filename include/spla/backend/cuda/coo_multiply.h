// y = alpha A x + beta y for COO in any order, without waiting. The first kernel assumes sorted
// rows and flags it if they are not. The second joins split rows, or else starts again.
#pragma once

#include <spla/backend/common/shared_words.h>
#include <spla/backend/cuda/for_each.h>
#include <spla/backend/cuda/phases.h>
#include <spla/backend/cuda/row_pieces.h>
#include <spla/backend/cuda/transfer.h>
#include <spla/backend/cuda/unordered_sum.h>
#include <spla/core/scratch.h>
#include <spla/views/coo_matrix_view.h>

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace spla::detail {

#if SPLA_HAS_KERNELS

struct coo_counters {
  unsigned unsorted;
  unsigned has_row_outside;  // which the first kernel takes for unsorted
  unsigned chunks_done;
  phase_counters phases;
};

// Writes alpha A x. It never reads its output, which a failed sorted attempt may have overwritten.
template <class Row, class Column, class Value, class Input, class Sum, class Output>
struct coo_product {
  static constexpr int threads = 512;
  static constexpr int per_thread = 4;
  static constexpr int chunk = threads * per_thread;
  static constexpr int blocks_if_narrow = sizeof(Sum) + sizeof(Row) > 8 ? 3 : 4;
  static constexpr int resident_blocks = sizeof(Sum) > 8 ? 2 : blocks_if_narrow;
  static constexpr int warps = threads / warp_size;

  using index = std::make_unsigned_t<Row>;

  const index* row_indices;
  const Column* columns;
  const Value* values;
  const Input* x;
  Output* y;
  Sum alpha;
  loose_ends_of_chunks<Sum> ends;
  coo_counters* counters;
  unordered_sums<Sum> slice_sums;
  std::size_t slice_rows;
  index rows;
  index entries;
  column_limit<Column> limit;
  bool aligned;
  bool y_is_zero;

  __device__ void operator()(std::size_t row, Sum sum) const {
    detail::write(y[row], static_cast<Sum>(alpha * sum));
  }

  __device__ Sum product(const compute_t<Value>& value, Column column) const {
    return detail::term_in_column<Sum>(value, x, column, limit);
  }

  __device__ Sum product_at(std::size_t k) const {
    return product(detail::load<reuse::once>(values + k), detail::load<reuse::once>(columns + k));
  }

  __device__ void clear_rows(std::size_t first, std::size_t last, std::size_t step) const {
    if (y_is_zero) return;
    for (std::size_t row = first; row < last; row += step) detail::write(y[row], Sum());
  }

  // The row of the first entry after a chunk; after the last chunk, the next row.
  __device__ index row_after(index start) const {
    return entries - start > chunk ? row_indices[start + chunk] : row_indices[entries - 1] + 1;
  }

  // A thread's consecutive entries, and the row of the one after them.
  struct run {
    index rows[per_thread + 1];
    Sum sums[per_thread];
    bool has_column_outside = false;
  };

  __device__ void load_run(index start, run& mine) const {
    const index first = start + thread_index() * per_thread;
    if (aligned && entries - start > chunk) {
      Column run_columns[per_thread];
      compute_t<Value> run_values[per_thread];
      detail::load<reuse::once, per_thread>(run_columns, columns + first);
      detail::load<reuse::once, per_thread>(mine.rows, row_indices + first);
      detail::load<reuse::once, per_thread>(run_values, values + first);
      mine.rows[per_thread] = detail::load<reuse::once>(row_indices + first + per_thread);
      __syncwarp();  // keeps the compiler from putting these loads off until x has arrived
      // A bad column is left to the path for unsorted entries. Making NaN here would take registers
      // that the loads need.
      SPLA_UNROLL()
      for (int k = 0; k < per_thread; ++k) {
        const auto input = detail::load<reuse::often>(x + limit.nearest(run_columns[k]));
        mine.sums[k] = detail::times<Sum>(run_values[k], input);
        mine.has_column_outside |= limit.excludes(run_columns[k]);
      }
      return;
    }
    SPLA_UNROLL()
    for (int k = 0; k <= per_thread; ++k) {
      mine.rows[k] = first + k < entries ? row_indices[first + k] : row_after(start);
      if (k < per_thread) mine.sums[k] = first + k < entries ? product_at(first + k) : Sum();
    }
  }

  // A segmented sum: over the lanes from the nearest one at or below this in which a row ends.
  __device__ static Sum sum_since_row_end(Sum sum, unsigned ending_lanes) {
    const unsigned below = ending_lanes & (all_lanes >> (warp_size - 1 - lane_index()));
    const int nearest = below == 0 ? 0 : warp_size - 1 - __clz(static_cast<int>(below));
    SPLA_UNROLL()
    for (int gap = 1; gap < warp_size; gap *= 2) {
      const Sum lower = from_lower_lane(sum, gap);
      if (gap <= lane_index() - nearest) sum += lower;
    }
    return sum;
  }

  __device__ void multiply_chunk() const {
    __shared__ shared_array<Sum, warps> warp_tails;
    __shared__ bool warp_ends_row[warps];
    const index start = index{blockIdx.x} * chunk;
    run mine;
    load_run(start, mine);
    const index first_row = row_indices[start];
    const index end_row = row_after(start);

    Sum open{};  // of the row that this thread does not end
    bool falls = mine.has_column_outside || end_row < first_row || end_row > rows;
    bool ends_row = false;
    SPLA_UNROLL()
    for (int k = 0; k < per_thread; ++k) {
      open += mine.sums[k];
      mine.sums[k] = open;
      falls = falls || mine.rows[k + 1] < mine.rows[k];
      if (mine.rows[k + 1] != mine.rows[k]) {
        ends_row = true;
        open = Sum();
      }
    }
    const unsigned ending_lanes = __ballot_sync(all_lanes, static_cast<int>(ends_row));
    open = sum_since_row_end(open, ending_lanes);
    Sum carried = from_lower_lane(open, 1);
    if (lane_index() == 0) carried = Sum();
    if (lane_index() == warp_size - 1) {
      warp_tails.data()[warp_index()] = open;
      warp_ends_row[warp_index()] = ending_lanes != 0;
    }
    // Only a sorted chunk clears a wide range, or every block might clear all of y.
    const bool is_wide = end_row - first_row > chunk || end_row > rows;
    if (!is_wide) clear_rows(std::size_t{first_row} + threadIdx.x, end_row, threads);
    if (__syncthreads_or(static_cast<int>(falls || (is_wide && counters->unsorted != 0))) != 0) {
      if (threadIdx.x == 0) counters->unsorted = 1;
      return;
    }
    if (is_wide) {
      clear_rows(std::size_t{first_row} + threadIdx.x, end_row, threads);
      __syncthreads();
    }

    const bool holds_tail = threadIdx.x == threads - 1;
    if ((ends_row || holds_tail) && (ending_lanes & ((1U << lane_index()) - 1)) == 0) {
      Sum earlier{};
      for (int warp = warp_index() - 1; warp >= 0; --warp) {
        earlier += warp_tails.data()[warp];
        if (warp_ends_row[warp]) break;
      }
      (ends_row ? carried : open) += earlier;
    }
    SPLA_UNROLL()
    for (int k = 0; k < per_thread; ++k) {
      if (mine.rows[k + 1] == mine.rows[k]) continue;
      const auto sum = static_cast<Sum>(carried + mine.sums[k]);
      carried = Sum();
      if (mine.rows[k] == first_row && blockIdx.x != 0) {
        ends.heads[blockIdx.x] = {sum, static_cast<std::int64_t>(first_row)};
      } else {
        (*this)(mine.rows[k], sum);
      }
    }
    if (holds_tail) {
      ends.tails[blockIdx.x] = {open, static_cast<std::int64_t>(end_row)};
      if (first_row == end_row) ends.heads[blockIdx.x] = {Sum(), row_piece<Sum>::no_row};
    }
  }

  // One of four passes over one slice of the rows.
  __device__ void unsorted_pass(unsigned phase, std::size_t first, std::size_t step) const {
    const std::size_t first_row = phase / 4 * slice_rows;
    const auto count = lesser<std::size_t>(slice_rows, rows - first_row);
    const unsigned pass = phase % 4;
    if (pass == 0) {
      for (std::size_t i = first; i < count; i += step) slice_sums.clear(i);
    } else if (pass == 3) {
      const bool is_broken = shared_word(counters->has_row_outside).get() != 0;
      for (std::size_t i = first; i < count; i += step) {
        (*this)(first_row + i, detail::nan_if(is_broken, slice_sums[i].value()));
      }
    } else {
      for (std::size_t k = first; k < entries; k += step) {
        const index row = detail::load<reuse::once>(row_indices + k);
        if (row >= rows) counters->has_row_outside = 1;
        const std::size_t i = row - first_row;
        if (i >= count) continue;
        const Sum term = product_at(k);
        if (pass == 1) {
          slice_sums[i].prepare(term);
        } else {
          slice_sums[i].template add<adding::alone>(term);
        }
      }
    }
  }

  __device__ unsigned unsorted_passes() const {
    return static_cast<unsigned>(4 * ceil_div<std::size_t>(rows, slice_rows));
  }

  // Clears the rows before the first entry and after the last, which no chunk covers.
  __device__ void clear_outer_rows(std::size_t first, std::size_t step) const {
    clear_rows(first, lesser(row_indices[0], rows), step);
    clear_rows(row_indices[entries - 1] + 1 + first, rows, step);
  }

  __device__ void clear_flags() const {
    counters->unsorted = 0;
    counters->has_row_outside = 0;
  }

  __device__ void finish() const {
    if (counters->unsorted == 0) {
      detail::join_pieces(ends, *this, grid_thread(), grid_threads());
      clear_outer_rows(grid_thread(), grid_threads());
      return;
    }
    const auto work = [this](unsigned phase, std::size_t first, std::size_t step) {
      unsorted_pass(phase, first, step);
    };
    if (detail::run_phases(counters->phases, unsorted_passes(), work)) clear_flags();
  }

  // For a matrix so small that a second launch would cost more than the product.
  __device__ void finish_in_last_block() const {
    clear_outer_rows(grid_thread(), grid_threads());
    if (!is_last_block(counters->chunks_done)) return;
    if (counters->unsorted == 0) {
      detail::join_pieces(ends, *this, threadIdx.x, threads);
      return;
    }
    for (unsigned phase = 0; phase < unsorted_passes(); ++phase) {
      unsorted_pass(phase, threadIdx.x, threads);
      __threadfence();
      __syncthreads();
    }
    if (threadIdx.x == 0) clear_flags();
  }
};

template <bool Early, class Product>
__global__ void __launch_bounds__(Product::threads) coo_small_kernel(Product product) {
  let_next_kernel_start<Early>();
  await_previous_kernel<Early>();
  product.multiply_chunk();
  product.finish_in_last_block();
}

template <bool Early, class Product>
__global__ void SPLA_OCCUPANCY(Product::threads, Product::resident_blocks)
    coo_chunks_kernel(Product product) {
  let_next_kernel_start<Early>();
  product.multiply_chunk();
}

template <bool Early, class Product>
__global__ void __launch_bounds__(Product::threads) coo_finish_kernel(Product product) {
  await_previous_kernel<Early>();
  product.finish();
}

template <class Matrix, class Input, class Sum, class Output>
void multiply_coo(const context& ctx, device_memory space, const Matrix& matrix, const Input* x,
                  row_update<Sum, Output> update) {
  using product_type = coo_product<row_array_value<Matrix>, typename Matrix::index_type,
                                   typename Matrix::value_type, Input, Sum, Output>;
  using index = typename product_type::index;
  constexpr bool early = SPLA_CAN_START_EARLY;
  constexpr int width = product_type::per_thread;
  constexpr std::size_t most_small_blocks = 32;
  constexpr std::size_t most_finishing_blocks = 512;
  // Unsorted input is summed in slices of rows, so that sorted input pays little memory for it.
  constexpr std::size_t least_slice = std::size_t{1} << 20U;
  constexpr std::size_t most_slices = 8;

  const std::size_t rows = matrix.num_rows;
  const auto chunks = ceil_div<std::size_t>(matrix.num_entries, product_type::chunk);
  const std::size_t slice_rows = lesser(rows, greater(least_slice, ceil_div(rows, most_slices)));
  const bool keeps_y = update.beta != Sum();
  const device_scope scope(ctx);
  scratch_layout layout;
  const auto heads = layout.add<row_piece<Sum>>(chunks);
  const auto tails = layout.add<row_piece<Sum>>(chunks);
  const auto slice_sums = layout.add<std::byte>(unordered_sums<Sum>::bytes_for(slice_rows));
  const auto apart = layout.add<Output>(keeps_y ? rows : 0);
  const scratch memory(scope, layout);

  const product_type product{
      .row_indices = reinterpret_cast<const index*>(matrix.row_indices.raw_data()),
      .columns = matrix.column_indices.raw_data(),
      .values = matrix.values.raw_data(),
      .x = x,
      .y = keeps_y ? memory[apart] : update.y,
      .alpha = update.alpha,
      .ends = {memory[heads], memory[tails], chunks},
      .counters = memory.counters<coo_counters>(),
      .slice_sums = {memory[slice_sums], slice_rows, matrix.num_entries},
      .slice_rows = slice_rows,
      .rows = static_cast<index>(rows),
      .entries = static_cast<index>(matrix.num_entries),
      .limit = column_limit<typename Matrix::index_type>(matrix.num_cols),
      .aligned = aligned_for<width>(matrix.row_indices.raw_data()) &&
                 aligned_for<width>(matrix.column_indices.raw_data()) &&
                 aligned_for<width>(matrix.values.raw_data()),
      .y_is_zero = rows / 4 > matrix.num_entries};  // too many empty rows for so few blocks
  if (product.y_is_zero) detail::clear_bytes(ctx, spla::device_view(product.y, rows));
  const std::size_t blocks_of_work = greater(chunks, rows / product_type::chunk);
  if (blocks_of_work <= most_small_blocks) {
    detail::launch(scope, {chunks, product_type::threads, early},
                   coo_small_kernel<early, product_type>, product);
  } else {
    detail::launch(scope, {chunks, product_type::threads}, coo_chunks_kernel<early, product_type>,
                   product);
    detail::launch(scope,
                   {lesser(blocks_of_work, most_finishing_blocks), product_type::threads, early},
                   coo_finish_kernel<early, product_type>, product);
  }
  if (!keeps_y) return;
  detail::for_each(ctx, space, rows,
                   update_from_sums<Output, Sum, Output>{product.y, {update.y, 1, update.beta}});
}

#else
SPLA_NEEDS_NVCC(multiply_coo)
#endif

}  // namespace spla::detail
