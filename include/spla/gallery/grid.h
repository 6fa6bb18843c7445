// The graphs of regular grids.
//   spla::gallery::grid2d(A, 100, 100);
#pragma once

#include <spla/gallery/stencil.h>

#include <cstddef>
#include <cstdint>

namespace spla::gallery {

/// The adjacency matrix of m x n points: 1 for each neighbour along an axis, and no diagonal. Point
/// (i, j) is row i + m j. Waits and throws as `generate_matrix_from_stencil`.
template <matrix_operand Matrix>
void grid2d(const context& ctx, Matrix&& A, std::size_t m, std::size_t n) {
  using value = typename detail::bare<Matrix>::value_type;
  detail::generate_stencil(ctx, "gallery::grid2d", A, detail::neighbour_points<value, 2>(1, 1),
                           {m, n});
}

template <matrix_operand Matrix>
void grid2d(Matrix&& A, std::size_t m, std::size_t n) {
  gallery::grid2d(default_context(), A, m, n);
}

/// Which points of a three-dimensional grid are joined.
enum class neighbours : std::uint8_t {
  /// The 6 that are one step away along an axis.
  along_axes,
  /// The 26 that are at most one step away along every axis.
  with_diagonals
};

/// As `grid2d`, on m x n x k points, with the given neighbours.
template <matrix_operand Matrix>
void grid3d(const context& ctx, Matrix&& A, std::size_t m, std::size_t n, std::size_t k,
            neighbours joined) {
  using value = typename detail::bare<Matrix>::value_type;
  const std::size_t reach = joined == neighbours::along_axes ? 1 : 3;
  detail::generate_stencil(ctx, "gallery::grid3d", A, detail::neighbour_points<value, 3>(reach, 1),
                           {m, n, k});
}

template <matrix_operand Matrix>
void grid3d(Matrix&& A, std::size_t m, std::size_t n, std::size_t k, neighbours joined) {
  gallery::grid3d(default_context(), A, m, n, k, joined);
}

/// Does not compile, and says how to name the neighbours.
template <matrix_operand Matrix>
void grid3d(Matrix&& /*A*/, std::size_t /*m*/, std::size_t /*n*/, std::size_t /*k*/) {
  static_assert(detail::never<Matrix>,
                "spla: grid3d needs a last argument: gallery::neighbours::with_diagonals for "
                "CUSP's 26 neighbours, or gallery::neighbours::along_axes for 6");
}

template <matrix_operand Matrix>
void grid3d(const context& /*ctx*/, Matrix&& A, std::size_t m, std::size_t n, std::size_t k) {
  gallery::grid3d(A, m, n, k);
}

}  // namespace spla::gallery
