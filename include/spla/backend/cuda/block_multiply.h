// Y = alpha A X + beta Y for CSR and a dense block, as docs/contributing/internals.md explains.
#pragma once

#include <spla/backend/cuda/block_panel.h>
#include <spla/backend/cuda/for_each.h>
#include <spla/core/scratch.h>
#include <spla/views/csr_matrix_view.h>

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace spla::detail {

#if SPLA_HAS_KERNELS

// With `packs`, X is stored by columns and each panel is first copied to rows.
template <int Runs, int Width, class Matrix, class Input, class Sum, class Output>
void multiply_panels(const context& ctx, Sum alpha, const Matrix& matrix,
                     dense_block<const Input> x, Sum beta, dense_block<Output> y, bool packs) {
  using index = std::make_unsigned_t<row_array_value<Matrix>>;
  using product_type = panel_product<Runs, Width, index, typename Matrix::index_type,
                                     typename Matrix::value_type, Input, Sum, Output>;
  constexpr std::size_t per_lane = std::size_t{Runs} * Width;
  // A launch takes several panels only if one would not fill the device.
  constexpr std::size_t enough_blocks = 1024;
  // Wider panels push X out of the caches, or leave a warp too few rows to fill a sector of Y.
  const std::size_t panel = x.transposed && y.transposed ? 16 * per_lane : 16;

  const auto count =
      ceil_div<std::size_t>(matrix.num_rows + matrix.num_entries, product_type::chunk);
  const std::size_t most_cols =
      lesser(ceil_div(enough_blocks, count) * panel, ceil_div(x.cols, per_lane) * per_lane);
  const device_scope scope(ctx);
  scratch_layout layout;
  const auto first_rows = layout.add<index>(count + 1);
  const auto is_broken = layout.add<unsigned>(1);
  const auto heads = layout.add<Sum>(count * most_cols);
  const auto tails = layout.add<Sum>(count * most_cols);
  const auto packed = layout.add<Input>(packs ? x.rows * most_cols : 0);
  const scratch memory(scope, layout);

  const csr_chunks<index> chunks{
      .offsets = reinterpret_cast<const index*>(matrix.row_offsets.raw_data()),
      .first_rows = memory[first_rows],
      .is_broken = memory[is_broken],
      .rows = static_cast<index>(matrix.num_rows),
      .entries = static_cast<index>(matrix.num_entries),
      .steps = product_type::chunk,
      .count = static_cast<unsigned>(count)};
  detail::for_each(ctx, device_memory{}, count + 1, chunks);
  for (std::size_t left = 0; left < x.cols; left += most_cols) {
    const std::size_t cols = lesser(most_cols, x.cols - left);
    int group_shift = 0;
    while (per_lane << group_shift < lesser(cols, panel)) ++group_shift;
    dense_block<const Input> input = x.part(0, left, x.rows, cols);
    if constexpr (Runs == 1) {
      if (packs) input = detail::pack_runs<Width>(scope, input, memory[packed], group_shift);
    }
    const product_type product{
        .pieces = {chunks, detail::update_of(y.part(0, left, y.rows, cols), alpha, beta),
                   memory[heads], memory[tails]},
        .columns = matrix.column_indices.raw_data(),
        .values = matrix.values.raw_data(),
        .limit = column_limit<typename Matrix::index_type>(matrix.num_cols),
        .x = input.data,
        .x_row_bytes = static_cast<typename product_type::byte_count>(input.step() * sizeof(Input)),
        .x_column_step = input.flipped().step(),
        .group_shift = group_shift,
        .stores_runs = has_runs<Width>(y)};
    detail::launch(scope, {count * ceil_div(cols, panel), product_type::threads},
                   panel_product_kernel<product_type>, product);
    detail::for_each(ctx, device_memory{}, count * cols, product.pieces);
  }
}

// The matrix has entries, and X has columns.
template <class Matrix, class Input, class Sum, class Output>
void multiply_csr_block(const context& ctx, device_memory /*space*/, Sum alpha,
                        const Matrix& matrix, dense_block<const Input> x, Sum beta,
                        dense_block<Output> y) {
  constexpr int per_lane =
      16 / greater(greater(sizeof(Input), sizeof(Output)), greater(sizeof(Sum), sizeof(float)));
  // Packing reads all of X, which pays only if the product does too.
  const bool packs = !x.transposed && x.cols > 1 && matrix.num_entries >= x.rows;
  if (packs || has_runs<per_lane>(x)) {
    detail::multiply_panels<1, per_lane>(ctx, alpha, matrix, x, beta, y, packs);
  } else {
    detail::multiply_panels<per_lane, 1>(ctx, alpha, matrix, x, beta, y, false);
  }
}

#else
SPLA_NEEDS_NVCC(multiply_csr_block)
#endif

}  // namespace spla::detail
