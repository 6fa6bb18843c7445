// The projection of any square operator on a Krylov space.
//   double remainder = spla::eigen::arnoldi(A, D, 20);  // D gets the Hessenberg matrix
#pragma once

#include <spla/algebra/usual_containers.h>
#include <spla/eigen/detail/basis.h>
#include <spla/eigen/detail/operands.h>

#include <cstddef>
#include <string_view>

namespace spla {
namespace detail {

// k, checked, and at most the operator's size.
inline std::size_t krylov_steps(std::string_view call, std::size_t k, std::size_t size) {
  require_at_least_one(call, "k", k);
  return lesser(k, size);
}

// The Hessenberg matrix, with one row more than it has columns.
template <class T, class Space>
auto arnoldi_projection(const context& ctx, std::string_view call, const square_map<T, Space>& A,
                        std::size_t k) {
  const std::size_t steps = krylov_steps(call, k, A.size);
  column_basis<T, Space> V(ctx, call, A.size, steps + 1);
  typename column_basis<T, Space>::weights H(steps + 1, steps);
  if (steps != 0) V.draw(0);
  for (std::size_t j = 0; j < steps; ++j) {
    // w = A v_j; h_ij = <v_i, w> for i <= j; h_(j+1)j v_(j+1) = w - sum of h_ij v_i
    A.apply(V[j], V[j + 1]);
    const double left = V.orthonormalize(j + 1, &H(0, j));
    if (left == 0) return H.corner(j + 2, j + 1);
    H(j + 1, j) = left;
  }
  return H;
}

}  // namespace detail

namespace eigen {

/// Runs k steps of Arnoldi's method on a square matrix, view, plan or operator, from a fixed
/// pseudo-random vector, and sets H to the upper Hessenberg matrix adjoint(V) A V of the
/// orthonormal basis V. H is k x k, or smaller if A is or if the space becomes invariant; it may be
/// in either space, and is resized as by `convert`. Returns the norm of A V - V H, which is 0 for
/// an invariant space: H's eigenvalues are then A's.
///
/// Waits. Throws `invalid_input_exception` if A is not square or k is not positive,
/// `format_exception` for broken indices, and `numerical_exception` if a product is not finite; H
/// is then as it was.
template <operator_operand Operator, dense_operand Hessenberg>
double arnoldi(const context& ctx, Operator&& A, Hessenberg&& H, std::size_t k = 10) {
  using namespace detail;
  constexpr const char* call = "eigen::arnoldi";
  const auto tall = detail::arnoldi_projection(ctx, call, detail::map_of(ctx, call, A), k);
  const std::size_t size = tall.cols;
  const auto square = packed_block(tall.elements.data(), tall.rows, size).top(size);
  detail::store_dense(ctx, call, view_of_block<host_memory>(square), H);
  wait_for_stream(ctx, typename bare<Hessenberg>::memory_space{});
  return size == 0 ? 0 : spla::real(tall(size, size - 1));
}

template <operator_operand Operator, dense_operand Hessenberg>
double arnoldi(Operator&& A, Hessenberg&& H, std::size_t k = 10) {
  return eigen::arnoldi(default_context(), A, H, k);
}

}  // namespace eigen
}  // namespace spla
