// The inverse of a lower triangular matrix.
#pragma once

#include <spla/backend/host/blas.h>

namespace spla::detail {

// `inverse` holds the identity beforehand. What lies above the diagonal of `lower` may be lost.
template <class T>
void invert_lower(const context& ctx, host_memory space, dense_block<T> lower,
                  dense_block<T> inverse) {
  detail::trsm(ctx, space, side::left, triangle::lower, 1, lower.read_only(), inverse);
}

}  // namespace spla::detail
