// Products that are one kernel, so that a ring can fuse a solver's vector work into them. With a
// `dotted_product` they also leave its totals.
#pragma once

#include <spla/backend/cuda/fold.h>
#include <spla/backend/cuda/plan_diagonals.h>
#include <spla/views/sparse_shape.h>

#include <bit>
#include <cstddef>
#include <type_traits>

namespace spla::detail {

#if SPLA_HAS_KERNELS

template <class Ring>
concept dotted_ring = requires(Ring ring) { ring.totals; };

// 2^shift lanes take each row of a CSR matrix, and a whole warp takes a long one.
template <class Offset, class Column, class Value, class T>
struct lane_rows {
  static constexpr int batch = 4;

  struct entry_range {
    Offset first;
    Offset last;
  };

  const Offset* offsets;
  const Column* columns;
  const Value* values;
  const T* x;
  std::size_t rows;
  int shift;

  // A lane past the row's end loads its last entry, since loads under a condition do not overlap.
  __device__ T sum_of(entry_range row, int lane, int lanes) const {
    using index = std::make_unsigned_t<Offset>;
    const auto last = static_cast<index>(row.last);
    T sum{};
    for (index k = static_cast<index>(row.first) + lane; k < last; k += batch * lanes) {
      compute_t<Value> my_values[batch];
      T my_x[batch];
      SPLA_UNROLL()
      for (int i = 0; i < batch; ++i) {
        const auto at = lesser<index>(k + i * lanes, last - 1);
        my_values[i] = detail::load<reuse::often>(values + at);
        my_x[i] = x[detail::load<reuse::often>(columns + at)];
      }
      SPLA_UNROLL()
      for (int i = 0; i < batch; ++i) {
        if (k + i * lanes < last) sum += detail::times<T>(my_values[i], my_x[i]);
      }
    }
    return sum_over_lanes(sum, lanes);
  }

  template <class Ring>
  __device__ void operator()(const Ring& ring) const {
    const int lanes = 1 << shift;
    const int lane = thread_index() & (lanes - 1);
    const int block_rows = fold_threads >> shift;
    for (std::size_t first = std::size_t{blockIdx.x} * block_rows; first < rows;
         first += std::size_t{gridDim.x} * block_rows) {
      const std::size_t row = first + (thread_index() >> shift);
      const entry_range mine{offsets[lesser(row, rows)], offsets[lesser(row + 1, rows)]};
      const bool is_long = lanes < warp_size && mine.last - mine.first > (warp_size << shift);
      T sum = sum_of(is_long ? entry_range{} : mine, lane, lanes);
      for_each_asking_lane(is_long && lane == 0, [&](int asker) {
        const T whole = sum_of(from_lane(mine, asker), lane_index(), warp_size);
        if (lane_index() == asker) sum = whole;
      });
      if (lane == 0 && row < rows) ring.finish(row, sum);
    }
  }
};

template <bool Early, class Rows, class Ring, class... Blocks>
__global__ void __launch_bounds__(fold_threads)
    lane_rows_kernel(Rows rows, Ring ring, Blocks... blocks) {
  await_previous_kernel<Early>();
  let_next_kernel_start<Early>();
  rows(ring);
  if constexpr (dotted_ring<Ring>) {
    if ((blocks.add_up(ring.mine) && ...)) *ring.totals = ring.mine;
  }
}

// Needs a row, and offsets.
template <class Matrix, class T, class Ring>
void multiply_short_rows(const context& ctx, device_memory /*space*/, const Matrix& A, const T* x,
                         const Ring& ring) {
  using rows_type = lane_rows<row_array_value<Matrix>, typename Matrix::index_type,
                              typename Matrix::value_type, T>;
  constexpr bool early = SPLA_CAN_START_EARLY;
  if (A.num_rows == 0) return;
  const auto shift = lesser(static_cast<int>(std::bit_width(A.num_entries / A.num_rows / 6)), 5);
  const rows_type rows{A.row_offsets.raw_data(),
                       A.column_indices.raw_data(),
                       A.values.raw_data(),
                       x,
                       A.num_rows,
                       shift};
  const auto blocks = ceil_div<std::size_t>(A.num_rows, fold_threads >> shift);
  const device_scope scope(ctx);
  if constexpr (dotted_ring<Ring>) {
    using partial = block_sums<product_dots<T>>;
    detail::launch(scope, {lesser(blocks, most_fold_blocks), fold_threads, early},
                   lane_rows_kernel<early, rows_type, Ring, partial>, rows, ring, partial(scope));
  } else {
    detail::launch(scope, {blocks, fold_threads, early}, lane_rows_kernel<early, rows_type, Ring>,
                   rows, ring);
  }
}

// Each strip stores its own dots, since a fence to combine blocks would flush the L1 cache.
template <bool Early, class Product, class... Dots>
__global__ void SPLA_OCCUPANCY(Product::threads, Product::resident_blocks)
    strips_kernel(Product product, Dots*... of_strips) {
  await_previous_kernel<Early>();
  let_next_kernel_start<Early>();
  product();
  if constexpr (sizeof...(Dots) != 0) {
    const auto total = sum_over_lanes(product.ring.mine);
    const std::size_t strip = grid_thread() / warp_size;
    if (lane_index() == 0 && strip < product.layout.strip_count) ((of_strips[strip] = total), ...);
  }
}

template <class T>
struct element_of_array {
  const T* array;

  __device__ T operator()(std::size_t i) const { return array[i]; }
};

// `of_strips` has an element for each strip; only a `dotted_product` uses it.
template <class Stored, class T, class Ring>
void multiply_strips(const context& ctx, device_memory space, const diagonal_layout& layout,
                     const Stored* values, const T* x, const Ring& ring,
                     [[maybe_unused]] product_dots<T>* of_strips = nullptr) {
  using product = strip_product<Stored, T, Ring>;
  using dots = product_dots<T>;
  constexpr bool early = SPLA_CAN_START_EARLY;
  const grid shape{ceil_div<std::size_t>(layout.strip_count * warp_size, product::threads),
                   product::threads, early};
  const product work{layout, values, x, ring};
  if constexpr (dotted_ring<Ring>) {
    detail::launch(device_scope(ctx), shape, strips_kernel<early, product, dots>, work, of_strips);
    detail::fold(ctx, space, layout.strip_count,
                 store_total<dots, element_of_array<dots>>{{of_strips}, ring.totals});
  } else {
    detail::launch(device_scope(ctx), shape, strips_kernel<early, product>, work);
  }
}

#else
SPLA_NEEDS_NVCC(multiply_short_rows)
SPLA_NEEDS_NVCC(multiply_strips)
#endif

}  // namespace spla::detail
