// C = alpha A B + beta C with no library, for any element types.
#pragma once

#include <spla/backend/common/product_rows.h>
#include <spla/backend/host/for_each.h>
#include <spla/views/dense_block.h>

#include <array>
#include <cstddef>

namespace spla::detail {

template <class Sum, class Left, class Right, class Output>
void multiply_dense(const context& /*ctx*/, host_memory /*space*/, Sum alpha,
                    dense_block<const Left> a, dense_block<const Right> b, Sum beta,
                    dense_block<Output> c) {
  // A strip of sums stays in the cache whichever way A is stored.
  constexpr std::size_t strip = 16;
  constexpr std::size_t least_piece = 1 << 16;
  const std::size_t strips = ceil_div(c.rows, strip) * c.cols;
  const std::size_t per_piece = least_piece / (strip * (a.cols + 1)) + 1;
  detail::for_each_piece(ceil_div(strips, per_piece), [&](std::size_t piece) {
    for (std::size_t s = piece * per_piece; s < lesser(strips, (piece + 1) * per_piece); ++s) {
      const std::size_t top = s / c.cols * strip;
      const std::size_t height = lesser(strip, c.rows - top);
      const std::size_t j = s % c.cols;
      std::array<Sum, strip> sums{};
      for (std::size_t k = 0; k < a.cols; ++k) {
        const auto factor = detail::read(b(k, j));
        for (std::size_t i = 0; i < height; ++i)
          sums[i] += detail::times<Sum>(a(top + i, k), factor);
      }
      for (std::size_t i = 0; i < height; ++i) {
        row_update<Sum, Output>{&c(top + i, j), alpha, beta}(0, sums[i]);
      }
    }
  });
}

}  // namespace spla::detail
