// Laplacians on regular grids, with zero on the boundary just outside.
//   spla::gallery::poisson5pt(A, 100, 100);
#pragma once

#include <spla/gallery/stencil.h>

#include <array>
#include <cstddef>
#include <string_view>

namespace spla {
namespace detail {

template <std::size_t Axes, class Matrix>
void generate_poisson(const context& ctx, std::string_view call, Matrix& A, std::size_t reach,
                      const std::array<std::size_t, Axes>& sizes) {
  using value = typename Matrix::value_type;
  static_assert(std::is_signed_v<real_t<value>>, "spla: a Laplacian has negative values");
  auto points = neighbour_points<value, Axes>(reach, -1);
  points.push_back({{}, detail::cast<value>(points.size())});
  detail::generate_stencil(ctx, call, A, points, sizes);
}

}  // namespace detail

namespace gallery {

/// The 5-point Laplacian on m x n points: 4 on the diagonal, and -1 for each neighbour. Point (i,
/// j) is row i + m j. Waits and throws as `generate_matrix_from_stencil`.
template <matrix_operand Matrix>
void poisson5pt(const context& ctx, Matrix&& A, std::size_t m, std::size_t n) {
  detail::generate_poisson<2>(ctx, "gallery::poisson5pt", A, 1, {m, n});
}

template <matrix_operand Matrix>
void poisson5pt(Matrix&& A, std::size_t m, std::size_t n) {
  gallery::poisson5pt(default_context(), A, m, n);
}

/// As `poisson5pt`, with the diagonal neighbours too and 8 on the diagonal.
template <matrix_operand Matrix>
void poisson9pt(const context& ctx, Matrix&& A, std::size_t m, std::size_t n) {
  detail::generate_poisson<2>(ctx, "gallery::poisson9pt", A, 2, {m, n});
}

template <matrix_operand Matrix>
void poisson9pt(Matrix&& A, std::size_t m, std::size_t n) {
  gallery::poisson9pt(default_context(), A, m, n);
}

/// As `poisson5pt` on m x n x k points, with 6 on the diagonal.
template <matrix_operand Matrix>
void poisson7pt(const context& ctx, Matrix&& A, std::size_t m, std::size_t n, std::size_t k) {
  detail::generate_poisson<3>(ctx, "gallery::poisson7pt", A, 1, {m, n, k});
}

template <matrix_operand Matrix>
void poisson7pt(Matrix&& A, std::size_t m, std::size_t n, std::size_t k) {
  gallery::poisson7pt(default_context(), A, m, n, k);
}

/// As `poisson7pt`, with all the neighbours in a 3 x 3 x 3 cube and 26 on the diagonal.
template <matrix_operand Matrix>
void poisson27pt(const context& ctx, Matrix&& A, std::size_t m, std::size_t n, std::size_t k) {
  detail::generate_poisson<3>(ctx, "gallery::poisson27pt", A, 3, {m, n, k});
}

template <matrix_operand Matrix>
void poisson27pt(Matrix&& A, std::size_t m, std::size_t n, std::size_t k) {
  gallery::poisson27pt(default_context(), A, m, n, k);
}

}  // namespace gallery
}  // namespace spla
