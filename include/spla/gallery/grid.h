// The graphs of regular grids.
#pragma once

#include <spla/gallery/stencil.h>

#include <cstddef>

namespace spla::gallery {

/// The adjacency matrix of m x n points: 1 for each neighbour along an axis, and no diagonal. Point
/// (i, j) is row i + m j. Waits and throws as `generate_matrix_from_stencil`.
template <detail::matrix_operand Matrix>
void grid2d(const context& ctx, Matrix&& A, std::size_t m, std::size_t n) {
  using value = typename detail::bare<Matrix>::value_type;
  detail::generate_stencil(ctx, "gallery::grid2d", A, detail::neighbour_points<value, 2>(1, 1),
                           {m, n});
}

template <detail::matrix_operand Matrix>
void grid2d(Matrix&& A, std::size_t m, std::size_t n) {
  gallery::grid2d(default_context(), A, m, n);
}

/// As `grid2d`, on m x n x k points.
template <detail::matrix_operand Matrix>
void grid3d(const context& ctx, Matrix&& A, std::size_t m, std::size_t n, std::size_t k) {
  using value = typename detail::bare<Matrix>::value_type;
  detail::generate_stencil(ctx, "gallery::grid3d", A, detail::neighbour_points<value, 3>(1, 1),
                           {m, n, k});
}

template <detail::matrix_operand Matrix>
void grid3d(Matrix&& A, std::size_t m, std::size_t n, std::size_t k) {
  gallery::grid3d(default_context(), A, m, n, k);
}

}  // namespace spla::gallery
