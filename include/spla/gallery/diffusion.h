// Rotated anisotropic diffusion in two dimensions.
//   spla::gallery::diffusion<spla::gallery::FE>(A, 100, 100, /*eps=*/1e-3);
#pragma once

#include <spla/gallery/stencil.h>

#include <cmath>
#include <concepts>
#include <cstddef>
#include <numbers>
#include <vector>

namespace spla::gallery {

/// Central finite differences, for `diffusion`.
struct FD {};

/// Bilinear finite elements, for `diffusion`.
struct FE {};

/// The 9-point matrix of -div(K grad u) on m x n points a unit apart, where K diffuses by 1 along
/// (sin theta, cos theta) and by `eps` across that. Point (i, j) is row i + m j. The pattern does
/// not depend on `eps` or `theta`. Waits and throws as `generate_matrix_from_stencil`.
template <class Method, matrix_operand Matrix>
void diffusion(const context& ctx, Matrix&& A, std::size_t m, std::size_t n, double eps = 1e-5,
               double theta = std::numbers::pi / 4) {
  using value = typename detail::bare<Matrix>::value_type;
  static_assert(std::same_as<Method, FD> || std::same_as<Method, FE>,
                "spla: the method is spla::gallery::FD or spla::gallery::FE");
  static_assert(!std::integral<value>, "spla: a diffusion matrix needs floating-point values");
  const double c = std::cos(theta);
  const double s = std::sin(theta);
  const double xx = eps * c * c + s * s;
  const double yy = c * c + eps * s * s;
  const double xy = (1 - eps) * c * s;

  // Each term is a second difference along its own axis, times the mass matrix along the other.
  const auto second = [](int step) { return step == 0 ? 2.0 : -1.0; };
  const auto mass = [](int step) {
    if (std::same_as<Method, FD>) return step == 0 ? 1.0 : 0.0;
    return step == 0 ? 4.0 / 6 : 1.0 / 6;
  };
  std::vector<detail::stencil_point<value, 2>> points;
  for (const int j : {-1, 0, 1}) {
    for (const int i : {-1, 0, 1}) {
      const double weight = xx * second(i) * mass(j) + yy * mass(i) * second(j) - xy * i * j / 2;
      points.push_back({{i, j}, detail::cast<value>(weight)});
    }
  }
  detail::generate_stencil(ctx, "gallery::diffusion", A, points, {m, n});
}

template <class Method, matrix_operand Matrix>
void diffusion(Matrix&& A, std::size_t m, std::size_t n, double eps = 1e-5,
               double theta = std::numbers::pi / 4) {
  gallery::diffusion<Method>(default_context(), A, m, n, eps, theta);
}

}  // namespace spla::gallery
