// A Cholesky factor in float, made and applied almost wholly by matrix products.
#pragma once

#include <spla/backend/cuda/invert_lower.h>
#include <spla/backend/cuda/refinement_products.h>
#include <spla/backend/host/invert_lower.h>
#include <spla/backend/host/refinement_products.h>
#include <spla/dense/detail/refinement.h>

#include <cstddef>
#include <cstdint>
#include <cstring>

namespace spla::detail {

// Rounds to 11 significant bits, which tensor cores use without further rounding.
SPLA_HOST_DEVICE inline float to_tensor_precision(float value) {
  std::uint32_t bits = 0;
  memcpy(&bits, &value, sizeof(bits));
  bits = (bits + 0x1000U) & 0xffffe000U;
  memcpy(&value, &bits, sizeof(bits));
  return value;
}

SPLA_HOST_DEVICE inline complex<float> to_tensor_precision(complex<float> value) {
  return {to_tensor_precision(value.real()), to_tensor_precision(value.imag())};
}

template <class Low>
struct round_for_tensor_cores {
  dense_block<Low> matrix;

  SPLA_HOST_DEVICE void operator()(std::size_t i, std::size_t j) const {
    matrix(i, j) = to_tensor_precision(matrix(i, j));
  }
};

template <class T>
struct scale_to_low {
  dense_block<const T> from;
  const double* scales;
  dense_block<low_t<T>> to;

  SPLA_HOST_DEVICE void operator()(std::size_t i, std::size_t j) const {
    to(i, j) = detail::cast<low_t<T>>(from.value(i, j) * scales[i] * scales[j]);
  }
};

// L with L L^H = D A D. Each diagonal block holds its inverse instead, which turns the panel's
// triangular solve, and every later one, into a product. The adjoint is stored too, in the upper
// triangle, so that every product reads down columns.
template <class T, class Space>
class low_factor {
  using low = low_t<T>;

 public:
  // `matrix` has both triangles. False if it is not positive definite at this precision. Waits.
  bool factor(const context& ctx, dense_block<const T> matrix, const double* scales) {
    const Space space;
    constexpr auto fast = product_precision::fast;
    const std::size_t n = matrix.rows;
    storage_.reshape_to_keep(ctx, padded(n), n);
    panel_.reshape_to_keep(ctx, padded(lesser(width, n)), n);
    const auto u = storage_.block();
    for (std::size_t k = 0; k < n; k += width) {
      const std::size_t height = lesser(width, n - k);
      const std::size_t rest = n - k - height;
      const auto panel = panel_.block().part(0, 0, height, n - k);
      const auto diagonal = panel.part(0, 0, height, height);
      const auto inverse = u.part(k, k, height, height);
      for_each_element(ctx, space, height, n - k,
                       scale_to_low<T>{matrix.part(k, k, height, n - k), scales + k, panel});
      if (k != 0) {
        gemm(ctx, space, -1, u.part(0, k, k, height).read_only().adjoint(),
             u.part(0, k, k, n - k).read_only(), 1, panel, fast);
      }
      if (potrf(ctx, space, diagonal) != 0) return false;
      make_diagonal(ctx, space, inverse, 1);
      invert_lower(ctx, space, diagonal, inverse);
      if (rest == 0) break;
      const auto row = u.part(k, k + height, height, rest);
      round(ctx, inverse);
      gemm(ctx, space, 1, inverse.read_only(), panel.part(0, height, height, rest).read_only(), 0,
           row, fast);
      round(ctx, row);
      copy_block(ctx, space, row.read_only().adjoint(), u.part(k + height, k, rest, height));
    }
    for (std::size_t k = 0; k < n; k += width) {
      const std::size_t height = lesser(width, n - k);
      copy_block(ctx, space, u.part(k, k, height, height).read_only().adjoint(),
                 panel_.block().part(0, k, height, height));
    }
    wait_for_stream(ctx, space);
    return true;
  }

  // Overwrites the columns with the solution. `spare` is scratch of the same shape.
  void solve(const context& ctx, dense_block<low> columns, dense_block<low> spare) const {
    const Space space;
    const auto u = storage_.input();
    const std::size_t n = u.cols;
    const auto product = [&](float alpha, dense_block<const low> a, dense_block<low> x,
                             std::size_t x_top, float beta, dense_block<low> y, std::size_t y_top) {
      if (a.empty()) return;
      adjoint_product(ctx, space, alpha, a, x.part(x_top, 0, a.rows, x.cols).read_only(), beta,
                      y.part(y_top, 0, a.cols, y.cols));
    };
    for (std::size_t k = 0; k < n; k += width) {
      const std::size_t height = lesser(width, n - k);
      product(-1, u.part(0, k, k, height), spare, 0, 1, columns, k);
      product(1, panel_.input().part(0, k, height, height), columns, k, 0, spare, k);
    }
    for (std::size_t block = ceil_div(n, width); block > 0; --block) {
      const std::size_t k = (block - 1) * width;
      const std::size_t height = lesser(width, n - k);
      product(-1, u.part(k + height, k, n - k - height, height), columns, k + height, 1, spare, k);
      product(1, u.part(k, k, height, height), spare, k, 0, columns, k);
    }
  }

 private:
  static constexpr std::size_t width = any_on_device<Space> ? 1024 : 128;

  // Tensor cores want aligned columns.
  static std::size_t padded(std::size_t rows) { return ceil_div<std::size_t>(rows, 32) * 32; }

  // Rounds as the tensor cores do, so that solves use the same factor as the updates did.
  static void round(const context& ctx, dense_block<low> block) {
    if constexpr (any_on_device<Space>) {
      for_each_element(ctx, Space{}, block.rows, block.cols, round_for_tensor_cores<low>{block});
    }
  }

  dense_storage<low, Space> storage_;
  dense_storage<low, Space> panel_;  // afterwards, the adjoints of the diagonal blocks
};

}  // namespace spla::detail
