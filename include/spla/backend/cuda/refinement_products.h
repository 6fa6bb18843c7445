// The two products that iterative refinement repeats. The host's file of this name says what they
// are. For one column these kernels take about half of cuBLAS's time; several go to cuBLAS.
#pragma once

#include <spla/backend/cuda/blas.h>
#include <spla/backend/cuda/launch.h>
#include <spla/backend/cuda/warp.h>
#include <spla/core/scratch.h>

#include <cstddef>

namespace spla::detail {

#if SPLA_HAS_KERNELS

inline constexpr int column_threads = 128;

// One block for each column. A triangular solve is a long chain of these kernels, so they overlap:
// each preloads the top of A, which must have been written earlier, while it waits for x.
template <bool Early, class T>
__global__ void SPLA_OCCUPANCY(column_threads, sizeof(T) > 4 ? 8 : 12)
    adjoint_product_kernel(real_t<T> alpha, dense_block<const T> a, const T* x, real_t<T> beta,
                           T* y) {
  using sum_type = compute_t<T>;
  constexpr int warps = column_threads / warp_size;
  __shared__ shared_array<sum_type, warps> warp_sums;
  constexpr int batch = 8;
  constexpr std::size_t step = std::size_t{batch} * column_threads;
  let_next_kernel_start<Early>();
  const T* const column = a.data + blockIdx.x * a.pitch;
  const auto load_batch = [&](std::size_t first, sum_type* to) {
    SPLA_UNROLL()
    for (int k = 0; k < batch; ++k, first += column_threads) {
      to[k] = first < a.rows ? detail::load<reuse::once>(column + first) : sum_type();
    }
  };
  sum_type now[batch];
  sum_type next[batch];
  load_batch(threadIdx.x, now);
  load_batch(threadIdx.x + step, next);
  await_previous_kernel<Early>();
  sum_type sum{};
  for (std::size_t first = threadIdx.x; first < a.rows; first += step) {
    SPLA_UNROLL()
    for (int k = 0; k < batch; ++k) {
      const std::size_t i = first + std::size_t{column_threads} * k;
      if (i < a.rows) sum += spla::conj(now[k]) * detail::read(x[i]);
      now[k] = next[k];
    }
    load_batch(first + 2 * step, next);
  }
  sum = sum_over_lanes(sum);
  if (lane_index() == 0) warp_sums.data()[warp_index()] = sum;
  __syncthreads();
  if (threadIdx.x != 0) return;
  for (int warp = 1; warp < warps; ++warp) sum += warp_sums.data()[warp];
  const sum_type kept = beta == 0 ? sum_type() : beta * detail::read(y[blockIdx.x]);
  detail::write(y[blockIdx.x], alpha * sum + kept);
}

template <class T>
void adjoint_product(const context& ctx, device_memory space, real_t<T> alpha,
                     dense_block<const T> a, dense_block<const T> x, real_t<T> beta,
                     dense_block<T> y) {
  if (y.cols != 1) return detail::gemm(ctx, space, alpha, a.adjoint(), x, beta, y);
  constexpr bool early = SPLA_CAN_START_EARLY;
  detail::launch(device_scope(ctx), {a.cols, column_threads, early},
                 adjoint_product_kernel<early, T>, alpha, a, x.data, beta, y.data);
}

inline constexpr int hermitian_warps = 4;
inline constexpr int hermitian_side = hermitian_warps * warp_size;

// A block reads one tile on or below the diagonal, and applies both it and its mirror. Column t of
// `shares` gets what the t-th stretch of x adds to A x.
template <class T>
__global__ void __launch_bounds__(hermitian_side)
    hermitian_tiles_kernel(dense_block<const T> a, const T* x, dense_block<compute_t<T>> shares) {
  using sum_type = compute_t<T>;
  __shared__ shared_array<sum_type, hermitian_warps * hermitian_side> warp_sums;
  const std::size_t down = blockIdx.x % shares.cols;
  const std::size_t across = blockIdx.x / shares.cols;
  if (down < across) return;
  const std::size_t top = down * hermitian_side + lane_index();
  const std::size_t left = across * hermitian_side + std::size_t{warp_size} * warp_index();
  const auto x_at = [&](std::size_t i) { return i < a.rows ? detail::read(x[i]) : sum_type(); };

  sum_type x_down[hermitian_warps];
  sum_type row_sums[hermitian_warps] = {};
  sum_type column_sum{};
  SPLA_UNROLL()
  for (int r = 0; r < hermitian_warps; ++r) x_down[r] = x_at(top + std::size_t{warp_size} * r);
  constexpr int batch = 4;
  for (int first = 0; first < warp_size; first += batch) {
    sum_type elements[batch][hermitian_warps];
    SPLA_UNROLL()
    for (int k = 0; k < batch * hermitian_warps; ++k) {
      const std::size_t i = top + std::size_t{warp_size} * (k % hermitian_warps);
      const std::size_t j = left + first + k / hermitian_warps;
      elements[k / hermitian_warps][k % hermitian_warps] =
          i < a.rows && j < a.rows ? detail::load<reuse::once>(a.data + j * a.pitch + i)
                                   : sum_type();
    }
    SPLA_UNROLL()
    for (int c = 0; c < batch; ++c) {
      const sum_type x_across = x_at(left + first + c);
      sum_type mirrored{};
      SPLA_UNROLL()
      for (int r = 0; r < hermitian_warps; ++r) {
        row_sums[r] += elements[c][r] * x_across;
        mirrored += spla::conj(elements[c][r]) * x_down[r];
      }
      mirrored = sum_over_lanes(mirrored);
      if (lane_index() == first + c) column_sum = mirrored;
    }
  }
  if (down != across) shares(left + lane_index(), down) = column_sum;

  SPLA_UNROLL()
  for (int r = 0; r < hermitian_warps; ++r) {
    warp_sums.data()[warp_index() * hermitian_side + r * warp_size + lane_index()] = row_sums[r];
  }
  __syncthreads();
  sum_type sum{};
  for (int warp = 0; warp < hermitian_warps; ++warp) {
    sum += warp_sums.data()[warp * hermitian_side + thread_index()];
  }
  shares(down * hermitian_side + threadIdx.x, across) = sum;
}

template <class T>
__global__ void subtract_shares_kernel(dense_block<compute_t<T>> shares, dense_block<T> r) {
  if (grid_thread() >= r.rows) return;
  compute_t<T> sum{};
  SPLA_UNROLL(16)
  for (std::size_t t = 0; t < shares.cols; ++t)
    sum += shares.data[t * shares.pitch + grid_thread()];
  detail::write(r.data[grid_thread()], detail::read(r.data[grid_thread()]) - sum);
}

template <class T>
void subtract_hermitian_product(const context& ctx, device_memory space, dense_block<const T> a,
                                dense_block<const T> x, dense_block<T> r) {
  if (r.cols != 1) return detail::gemm(ctx, space, -1, a.adjoint(), x, 1, r);
  const auto tiles = ceil_div<std::size_t>(a.rows, hermitian_side);
  const device_scope scope(ctx);
  scratch_layout layout;
  const auto room = layout.add<compute_t<T>>(tiles * hermitian_side * tiles);
  const scratch memory(scope, layout);
  const auto shares = packed_block(memory[room], tiles * hermitian_side, tiles);
  detail::launch(scope, {tiles * tiles, hermitian_side}, hermitian_tiles_kernel<T>, a, x.data,
                 shares);
  detail::launch(scope, {tiles, hermitian_side}, subtract_shares_kernel<T>, shares, r);
}

#else
SPLA_NEEDS_NVCC(adjoint_product)
SPLA_NEEDS_NVCC(subtract_hermitian_product)
#endif

}  // namespace spla::detail
