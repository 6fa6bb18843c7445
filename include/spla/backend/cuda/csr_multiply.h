// y = alpha A x + beta y for CSR, with no set-up, as docs/contributing/internals.md explains.
#pragma once

#include <spla/backend/common/shared_words.h>
#include <spla/backend/cuda/launch.h>
#include <spla/backend/cuda/phases.h>
#include <spla/backend/cuda/row_pieces.h>
#include <spla/core/scratch.h>
#include <spla/views/csr_matrix_view.h>

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace spla::detail {

#if SPLA_HAS_KERNELS

struct csr_counters {
  unsigned is_broken;
  unsigned blocks_done;
};

// A conditional update, which lets the loads before it start before the condition is known.
template <class Update>
struct update_if {
  Update update;
  bool is_wanted;

  template <class Sum>
  __device__ void operator()(std::size_t row, Sum sum) const {
    if (is_wanted) update(row, sum);
  }
};

template <class Offset, class Column, class Value, class Input, class Sum, class Output>
struct csr_product {
  // Wide blocks, because neighbouring rows share their part of x in the L1 cache.
  static constexpr int threads = 512;
  static constexpr int per_thread = sizeof(Sum) > 8 ? 4 : 8;
  static constexpr int chunk = threads * per_thread;
  // Wide offsets leave registers for four blocks only if the entries are narrow.
  static constexpr bool is_narrow = sizeof(Sum) + sizeof(Column) <= 8;
  static constexpr int resident_blocks = complex_value<Sum> || sizeof(Sum) > 8 ||
                                                 (sizeof(Offset) > 4 && !is_narrow)
                                             ? 3
                                             : 4;
  static constexpr int per_load = sizeof(Value) == 8 ? 2 : 1;
  // A chunk's block sums its rows only up to the second multiple of this; see `multiply_spill`.
  static constexpr unsigned spill_rows = 4096;

  using index = std::make_unsigned_t<Offset>;
  using sum_type = Sum;

  const index* offsets;
  const Column* columns;
  const Value* values;
  const Input* x;
  row_update<Sum, Output> update;
  loose_ends_of_chunks<Sum> ends;
  index* first_rows;  // of each chunk, and of the next too where each block searches
  csr_counters* counters;
  index rows;
  index entries;
  column_limit<Column> limit;
  unsigned spill_blocks;
  bool blocks_search;
  bool aligned;

  struct task {
    index start;  // the chunk's first entry
    index first_row;
    index end_row;
  };

  struct entry_range {
    index first;
    index last;
  };

  struct span {
    int first;
    int last;
  };

  // Rows belong to the chunk that holds their last entry, or the entry before if they are empty.
  __device__ static index chunk_start_of(index row_end) {
    return row_end == 0 ? 0 : (row_end - 1) / chunk * chunk;
  }

  __device__ void find_first_row(std::size_t c) const {
    first_rows[c] = c == 0 ? 0 : static_cast<index>(count_at_most(offsets + 1, rows, c * chunk));
  }

  __device__ index search_first_row(std::size_t c) const {
    return static_cast<index>(warp_count_at_most(offsets + 1, c == 0 ? 0 : rows, c * chunk));
  }

  // A row's entries. Past the task's rows it is a range that ends in no chunk.
  __device__ entry_range entries_of(const task& work, index row) const {
    if (row >= work.end_row) return {0, ~index{}};
    return {offsets[row], offsets[row + 1]};
  }

  // An entry's place in the chunk, or chunk + 1 for any past its end.
  __device__ static int place_of(const task& work, index entry) {
    return static_cast<int>(lesser<index>(greater(entry, work.start) - work.start, chunk + 1));
  }

  __device__ Sum product(const compute_t<Value>& value, Column column) const {
    return detail::term_in_column<Sum>(value, x, column, limit);
  }

  __device__ static int place_of_load(int k) { return k * threads + thread_index() * per_load; }

  // `meanwhile` runs after the entries' loads are issued, and before their results are needed.
  template <class Meanwhile>
  __device__ void store_products(index start, Sum* products, const Meanwhile& meanwhile) const {
    Column my_columns[per_thread];
    compute_t<Value> my_values[per_thread];
    SPLA_UNROLL()
    for (int k = 0; k < per_thread; k += per_load) {
      detail::load<reuse::once, per_load>(my_columns + k, columns + start + place_of_load(k));
    }
    SPLA_UNROLL()
    for (int k = 0; k < per_thread; k += per_load) {
      detail::load<reuse::once, per_load>(my_values + k, values + start + place_of_load(k));
    }
    // Keeps the compiler from delaying those loads, where there are registers for them all.
    if constexpr (is_narrow) __syncwarp();
    meanwhile();
    SPLA_UNROLL()
    for (int k = 0; k < per_thread; ++k) {
      products[place_of_load(k - k % per_load) + k % per_load] =
          product(my_values[k], my_columns[k]);
    }
  }

  // The same products for the last chunk, and for arrays that are not aligned for wide loads.
  __device__ void store_products_singly(index start, Sum* products) const {
    const int count = entries_from(start);
    SPLA_UNROLL(4)
    for (int i = thread_index(); i < count; i += threads) {
      products[i] = product(detail::load<reuse::once>(values + start + i),
                            detail::load<reuse::once>(columns + start + i));
    }
  }

  __device__ static Sum strided_sum(const Sum* products, int first, int last, int stride) {
    Sum sum{};
    SPLA_UNROLL(4)
    for (int i = first; i < last; i += stride) sum += products[i];
    return sum;
  }

  __device__ static Sum warp_sum(const Sum* products, span range) {
    return sum_over_lanes(strided_sum(products, range.first + lane_index(), range.last, warp_size));
  }

  // log2 of the lanes for each row, which is as many as the block can spare.
  __device__ static int lane_shift(const task& work) {
    const auto count = static_cast<int>(work.end_row - work.first_row);
    return min(max(__clz(count - 1) - __clz(threads - 1), 0), 5);
  }

  // `next` holds this thread's first row. Each row's offsets are loaded a step ahead of their use.
  __device__ void sum_rows(const task& work, entry_range next, const Sum* products,
                           row_piece<Sum>* head) const {
    const int shift = lane_shift(work);
    const int lanes = 1 << shift;
    const int lane = thread_index() & (lanes - 1);
    for (index base = work.first_row; base < work.end_row; base += threads >> shift) {
      const index row = base + (thread_index() >> shift);
      const span mine{place_of(work, next.first), place_of(work, next.last)};
      if (next.first > next.last) counters->is_broken = 1;
      next = entries_of(work, row + (threads >> shift));
      const bool ends_here = mine.last <= chunk;
      const bool is_long = ends_here && shift < 5 && mine.last - mine.first > (warp_size << shift);
      Sum sum{};
      if (ends_here && !is_long) sum = strided_sum(products, mine.first + lane, mine.last, lanes);
      sum = sum_over_lanes(sum, lanes);
      for_each_asking_lane(is_long && lane == 0, [&](int asker) {
        const Sum whole = warp_sum(products, from_lane(mine, asker));
        if (lane_index() == asker) sum = whole;
      });
      if (ends_here && lane == 0) {
        if (row == work.first_row && head != nullptr) {
          *head = {sum, static_cast<std::int64_t>(row)};
        } else {
          detail::store_once(update.y + row, update.result(row, sum));
        }
      }
    }
  }

  __device__ entry_range my_first_row(const task& work) const {
    return entries_of(work, work.first_row + (thread_index() >> lane_shift(work)));
  }

  __device__ int entries_from(index start) const {
    return static_cast<int>(lesser<index>(entries - start, chunk));
  }

  // `sum_rows` detects decreasing offsets only in rows that some block sums. This checks that all
  // rows are: the last chunk ends the matrix, and spare blocks cover what a chunk leaves.
  __device__ void check_all_rows_taken(unsigned c, const task& work, index tail_row) const {
    if (c + 1 == ends.chunks && tail_row != rows) counters->is_broken = 1;
    SPLA_UNROLL(1)
    for (index row = work.end_row + lane_index() * spill_rows; row < tail_row;
         row += warp_size * spill_rows) {
      if (chunk_start_of(offsets[row + 1]) != work.start ||
          chunk_start_of(offsets[row - spill_rows]) != work.start) {
        counters->is_broken = 1;
      }
    }
  }

  __device__ void multiply_chunk(unsigned c, Sum* products) const {
    index* const bounds = first_rows + (blocks_search ? 2 * c : c);
    if (blocks_search) {
      if (warp_index() < 2) {
        const index row = search_first_row(std::size_t{c} + warp_index());
        if (lane_index() == 0) bounds[warp_index()] = row;
      }
      __syncthreads();
    }
    task work{index{c} * chunk, bounds[0], 0};
    entry_range mine{};
    index tail_row = 0;
    index tail_start = 0;
    const auto find_rows = [&] {
      tail_row = bounds[1];
      work.end_row = lesser<index>(tail_row, (work.first_row / spill_rows + 2) * spill_rows);
      mine = my_first_row(work);
      tail_start = offsets[tail_row];
    };
    const int count = entries_from(work.start);
    if (aligned && count == chunk) {
      store_products(work.start, products, find_rows);
    } else {
      find_rows();
      store_products_singly(work.start, products);
    }
    __syncthreads();

    if (warp_index() == threads / warp_size - 1) {
      const Sum tail = warp_sum(products, {place_of(work, tail_start), count});
      if (lane_index() == 0) {
        ends.tails[c] = {tail, static_cast<std::int64_t>(tail_row)};
        if (work.first_row >= tail_row) ends.heads[c] = {Sum(), row_piece<Sum>::no_row};
      }
      check_all_rows_taken(c, work, tail_row);
    }
    sum_rows(work, mine, products, c == 0 ? nullptr : ends.heads + c);
  }

  // Empty rows can give one chunk any number of rows. So each band of `spill_rows` rows has a spare
  // block, which works only if one chunk also covers the whole band before it.
  __device__ void multiply_spill(Sum* products) const {
    const index first_row = (blockIdx.x + index{2}) * spill_rows;
    const task work{chunk_start_of(offsets[first_row + 1]), first_row,
                    lesser<index>(first_row + spill_rows, rows)};
    if (work.start != chunk_start_of(offsets[first_row - spill_rows])) return;
    if (work.start >= entries) return;
    store_products_singly(work.start, products);
    __syncthreads();
    sum_rows(work, my_first_row(work), products, nullptr);
  }

  // A kernel cannot throw, so broken offsets show as NaN in every row.
  template <bool Early>
  __device__ void finish() const {
    const bool has_sound_ends = offsets[0] == 0 && offsets[rows] == entries;
    await_previous_kernel<Early>();
    const bool is_sound = shared_word(counters->is_broken).get() == 0 && has_sound_ends;
    detail::join_pieces(ends, update_if<decltype(update)>{update, is_sound}, grid_thread(),
                        grid_threads());
    if (is_sound) return;
    SPLA_UNROLL(1)
    for (std::size_t row = grid_thread(); row < rows; row += grid_threads()) {
      detail::write(update.y[row], detail::nan_of<Output>());
    }
    if (detail::is_last_block(counters->blocks_done) && threadIdx.x == 0) counters->is_broken = 0;
  }
};

template <bool Early, class Product>
__global__ void csr_find_rows_kernel(Product product) {
  let_next_kernel_start<Early>();
  if (grid_thread() <= product.ends.chunks) product.find_first_row(grid_thread());
}

template <bool Early, class Product>
__global__ void SPLA_OCCUPANCY(Product::threads, Product::resident_blocks)
    csr_chunks_kernel(Product product) {
  let_next_kernel_start<Early>();
  // Any more shared memory would, with four resident blocks, take a larger part of the L1 cache.
  __shared__ shared_array<typename Product::sum_type, Product::chunk> products;
  if (blockIdx.x < product.spill_blocks) {
    product.multiply_spill(products.data());
  } else {
    await_previous_kernel<Early>();
    product.multiply_chunk(blockIdx.x - product.spill_blocks, products.data());
  }
}

template <bool Early, class Product>
__global__ void csr_finish_kernel(Product product) {
  product.template finish<Early>();
}

template <class Matrix, class Input, class Sum, class Output>
void multiply_csr(const context& ctx, device_memory /*space*/, const Matrix& matrix, const Input* x,
                  row_update<Sum, Output> update) {
  using product_type = csr_product<row_array_value<Matrix>, typename Matrix::index_type,
                                   typename Matrix::value_type, Input, Sum, Output>;
  using index = typename product_type::index;
  constexpr bool early = SPLA_CAN_START_EARLY;
  constexpr std::size_t small_threads = 128;
  // Up to about one wave of blocks, a search in each block costs less than one more launch.
  constexpr std::size_t most_searching_blocks = 512;

  const auto chunks = ceil_div<std::size_t>(matrix.num_entries, product_type::chunk);
  const auto bands = ceil_div<std::size_t>(matrix.num_rows, product_type::spill_rows);
  const bool has_table = chunks > most_searching_blocks;
  const device_scope scope(ctx);
  scratch_layout layout;
  const auto heads = layout.add<row_piece<Sum>>(chunks);
  const auto tails = layout.add<row_piece<Sum>>(chunks);
  const auto first_rows = layout.add<index>(2 * chunks);
  const scratch memory(scope, layout);

  const product_type product{
      .offsets = reinterpret_cast<const index*>(matrix.row_offsets.raw_data()),
      .columns = matrix.column_indices.raw_data(),
      .values = matrix.values.raw_data(),
      .x = x,
      .update = update,
      .ends = {memory[heads], memory[tails], chunks},
      .first_rows = memory[first_rows],
      .counters = memory.counters<csr_counters>(),
      .rows = static_cast<index>(matrix.num_rows),
      .entries = static_cast<index>(matrix.num_entries),
      .limit = column_limit<typename Matrix::index_type>(matrix.num_cols),
      .spill_blocks = static_cast<unsigned>(greater<std::size_t>(bands, 2) - 2),
      .blocks_search = !has_table,
      .aligned = aligned_for<product_type::per_load>(matrix.column_indices.raw_data()) &&
                 aligned_for<product_type::per_load>(matrix.values.raw_data())};
  const std::size_t small_blocks = ceil_div(chunks + 1, small_threads);
  if (has_table) {
    detail::launch(scope, {small_blocks, small_threads}, csr_find_rows_kernel<early, product_type>,
                   product);
  }
  detail::launch(scope, {product.spill_blocks + chunks, product_type::threads, early && has_table},
                 csr_chunks_kernel<early, product_type>, product);
  detail::launch(scope, {small_blocks, small_threads, early},
                 csr_finish_kernel<early, product_type>, product);
}

#else
SPLA_NEEDS_NVCC(multiply_csr)
#endif

}  // namespace spla::detail
