// The two products that iterative refinement repeats. Everything is stored by columns.
#pragma once

#include <spla/backend/host/blas.h>

namespace spla::detail {

// Y = alpha A^H X + beta Y, for a real alpha and beta.
template <class T>
void adjoint_product(const context& ctx, host_memory space, real_t<T> alpha, dense_block<const T> a,
                     dense_block<const T> x, real_t<T> beta, dense_block<T> y) {
  detail::gemm(ctx, space, alpha, a.adjoint(), x, beta, y);
}

// R -= A X, for a Hermitian A with both triangles stored.
template <class T>
void subtract_hermitian_product(const context& ctx, host_memory space, dense_block<const T> a,
                                dense_block<const T> x, dense_block<T> r) {
  detail::gemm(ctx, space, -1, a.adjoint(), x, 1, r);
}

}  // namespace spla::detail
