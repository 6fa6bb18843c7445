// The products into which a ring fuses a solver's vector work. None takes a `dotted_product`.
#pragma once

#include <spla/backend/host/csr_multiply.h>
#include <spla/backend/host/plan_multiply.h>

#include <cstddef>

namespace spla::detail {

template <class Matrix, class T, class Ring>
void multiply_short_rows(const context& ctx, host_memory /*space*/, const Matrix& A, const T* x,
                         const Ring& ring) {
  detail::sum_csr_rows<T>(ctx, A, detail::entry_sums_of<T>(A, x),
                          [ring](std::size_t row, T sum) { ring.finish(row, sum); });
}

}  // namespace spla::detail
