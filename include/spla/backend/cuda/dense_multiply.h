// C = alpha A B + beta C with no library, for any element types.
#pragma once

#include <spla/backend/common/product_rows.h>
#include <spla/backend/cuda/dense_copy.h>

#include <cstddef>

namespace spla::detail {

#if SPLA_HAS_KERNELS

template <class Sum, class Left, class Right, class Output>
__global__ void __launch_bounds__(tile_threads)
    dense_multiply_kernel(Sum alpha, dense_block<const Left> a, dense_block<const Right> b,
                          Sum beta, dense_block<Output> c) {
  __shared__ dense_tile<Left> a_tile;
  __shared__ dense_tile<Right> b_tile;
  const auto down = static_cast<unsigned>(ceil_div<std::size_t>(c.rows, tile_side));
  const std::size_t top = std::size_t{blockIdx.x % down} * tile_side;
  const std::size_t left = std::size_t{blockIdx.x / down} * tile_side;
  Sum sums[tile_side / tile_warps] = {};
  // Calls function(sum, i, j) for this thread's elements of C.
  const auto for_mine = [&](const auto& function) {
    int mine = 0;
    dense_tile<Sum>::visit(false, [&](int i, int j) {
      if (top + i < c.rows && left + j < c.cols) function(sums[mine], i, j);
      ++mine;
    });
  };
  for (std::size_t depth = 0; depth < a.cols; depth += tile_side) {
    a_tile.load(a, top, depth);
    b_tile.load(b, depth, left);
    __syncthreads();
    for_mine([&](Sum& sum, int i, int j) {
      for (int k = 0; k < tile_side; ++k) sum += detail::times<Sum>(a_tile(i, k), b_tile(k, j));
    });
    __syncthreads();
  }
  for_mine([&](Sum& sum, int i, int j) {
    row_update<Sum, Output>{&c(top + i, left + j), alpha, beta}(0, sum);
  });
}

template <class Sum, class Left, class Right, class Output>
void multiply_dense(const context& ctx, device_memory /*space*/, Sum alpha,
                    dense_block<const Left> a, dense_block<const Right> b, Sum beta,
                    dense_block<Output> c) {
  detail::launch(device_scope(ctx), {tile_count(c), tile_threads},
                 dense_multiply_kernel<Sum, Left, Right, Output>, alpha, a, b, beta, c);
}

#else
SPLA_NEEDS_NVCC(multiply_dense)
#endif

}  // namespace spla::detail
