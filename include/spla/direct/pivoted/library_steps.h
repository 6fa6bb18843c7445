// The parts of a front's elimination that BLAS does better than the kernels.
#pragma once

#include <spla/backend/cuda/blas.h>
#include <spla/backend/host/blas.h>
#include <spla/direct/pivoted/block_steps.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace spla::detail {

// A triangle goes in a few strips of columns, which wastes a little above the diagonal.
template <class T, class Space>
void subtract_by_blas(const context& ctx, Space space, const front_product<T>& product) {
  if (product.depth == 0 || product.rows == 0) return;
  constexpr std::size_t least_strip = std::same_as<Space, host_memory> ? 48 : 512;
  const std::size_t strip =
      product.is_lower ? greater<std::size_t>(least_strip, ceil_div(product.rows, 128U) * 16)
                       : product.cols;
  for (std::size_t j = 0; j < product.cols; j += strip) {
    const std::size_t rows = product.rows - j;
    const std::size_t cols = lesser(strip, product.cols - j);
    detail::gemm<T>(ctx, space, -1, {product.L + j, rows, product.depth, product.pitch_of_l},
                    {product.U + j * product.pitch_of_u, product.depth, cols, product.pitch_of_u},
                    1, {product.C + j * product.pitch_of_c + j, rows, cols, product.pitch_of_c});
  }
}

// As `divide_below`, for a whole front on the host.
template <class T>
void divide_below_by_blas(const context& ctx, const pivoted_fronts<T>& all, std::size_t f,
                          const block_order& order, float threshold) {
  const front_matrix<T> F = all.matrix(f);
  front_progress& step = all.progress[f];
  const std::size_t k = step.done;
  const std::size_t top = k + step.width;
  const std::size_t rows = F.rows - top;
  if (step.found == 0 || rows == 0) return;
  T* const saved = all.saved_columns(f) + top;
  for (std::size_t j = 0; j < step.width; ++j)
    std::copy_n(&F(top, k + order.columns[j]), rows, saved + j * F.pitch);
  for (std::size_t j = 0; j < step.width; ++j) {
    if (order.columns[j] != j) std::copy_n(saved + j * F.pitch, rows, &F(top, k + j));
  }
  const dense_block<const T> block{&F(k, k), step.found, step.found, F.pitch};
  const dense_block<T> below{&F(top, k), rows, step.found, F.pitch};
  if (all.is_symmetric()) {
    const auto upper = all.kind == front_kind::hermitian ? block.adjoint() : block.flipped();
    detail::trsm(ctx, host_memory{}, side::right, triangle::lower, 1, upper, below, true);
  } else {
    detail::trsm(ctx, host_memory{}, side::right, triangle::upper, 1, block, below);
  }
  for (std::uint32_t j = 0; j < step.accepted;) {
    const std::uint32_t width = all.is_symmetric() ? F.pivot_width(k + j) : 1;
    T* const x = &below(0, j);
    if (width == 2) {
      const pair_inverse<T> inverse = F.inverse_of_pair(all.kind, k + j);
      for (std::size_t i = 0; i < rows; ++i) inverse.times_row(x[i], x[F.pitch + i]);
    } else if (all.is_symmetric()) {
      const T inverse = T(1) / block(j, j);
      for (std::size_t i = 0; i < rows; ++i) x[i] *= inverse;
    }
    for (std::uint32_t part = 0; part < width; ++part) {
      for (std::size_t i = 0; i < rows; ++i) {
        if (!is_stable_multiplier(x[part * F.pitch + i], F.weight(top + i) * threshold))
          step.accepted = j;
      }
    }
    j += width;
  }
}

// The rest of a step, once `complete_rows` has put the rows in order.
template <class T>
void finish_step_by_blas(const context& ctx, const pivoted_fronts<T>& all, std::size_t f) {
  const front_matrix<T> F = all.matrix(f);
  const front_progress step = all.progress[f];
  if (step.accepted == 0) return;
  if (!all.is_symmetric()) {
    const dense_block<const T> L{&F(step.done, step.done), step.accepted, step.accepted, F.pitch};
    const std::size_t next = step.done + step.width;
    const auto solve = [&](T* first, std::size_t cols, std::size_t pitch) {
      if (cols == 0) return;
      detail::trsm<T>(ctx, host_memory{}, side::left, triangle::lower, 1, L,
                      {first + step.done, L.rows, cols, pitch}, true);
    };
    solve(F.panel + next * F.pitch, F.summed - next, F.pitch);
    solve(F.right, F.rows - F.summed, F.summed);
    detail::subtract_by_blas(ctx, host_memory{}, step_product(all, f, false));
  }
  detail::subtract_by_blas(ctx, host_memory{}, step_product(all, f, true));
}

}  // namespace spla::detail
