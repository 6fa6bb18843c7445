// Chooses the kernel for y = alpha A x + beta y. Other formats bring their own overloads.
#pragma once

#include <spla/backend/cuda/coo_multiply.h>
#include <spla/backend/cuda/csr_multiply.h>
#include <spla/backend/cuda/scattered_multiply.h>
#include <spla/backend/host/coo_multiply.h>
#include <spla/backend/host/csr_multiply.h>
#include <spla/backend/host/scattered_multiply.h>

#include <cstddef>

namespace spla::detail {

template <class Sum, class Output>
struct update_without_product {
  row_update<Sum, Output> update;

  SPLA_HOST_DEVICE void operator()(std::size_t row) const { update(row, Sum()); }
};

// y = beta y.
template <class Space, class Sum, class Output>
void scale_rows(const context& ctx, Space space, std::size_t rows, Output* y, Sum beta) {
  detail::for_each(ctx, space, rows, update_without_product<Sum, Output>{{y, Sum(), beta}});
}

template <class Space, sparse_matrix Matrix, class Input, class Sum, class Output>
void multiply_stored(const context& ctx, Space space, const Matrix& matrix, const Input* x,
                     row_update<Sum, Output> update) {
  if (matrix.num_entries == 0) {
    detail::scale_rows(ctx, space, matrix.num_rows, update.y, update.beta);
  } else if constexpr (has_format<Matrix, csr_format>) {
    detail::multiply_csr(ctx, space, matrix, x, update);
  } else {
    detail::multiply_coo(ctx, space, matrix, x, update);
  }
}

template <class Space, has_format<transposed_format> Matrix, class Input, class Sum, class Output>
void multiply_stored(const context& ctx, Space space, const Matrix& matrix, const Input* x,
                     row_update<Sum, Output> update) {
  detail::multiply_scattered(ctx, space, slots_of(matrix), matrix.num_rows, matrix.num_cols, x,
                             update);
}

}  // namespace spla::detail
