// The product of a sparse matrix and a vector.
#pragma once

#include <spla/backend/cuda/coo_multiply.h>
#include <spla/backend/cuda/csr_multiply.h>
#include <spla/backend/cuda/scattered_multiply.h>
#include <spla/backend/host/coo_multiply.h>
#include <spla/backend/host/csr_multiply.h>
#include <spla/backend/host/scattered_multiply.h>
#include <spla/formats/verify.h>
#include <spla/multiply/operand.h>

#include <concepts>
#include <cstddef>

namespace spla {
namespace detail {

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

template <class Space, csr_or_coo_operand Matrix, class Input, class Sum, class Output>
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

// Integers have no NaN to report an invalid matrix with, and their products wait anyway.
template <class Sum, class Matrix>
void require_valid_if_integer(const context& ctx, Sum alpha, const Matrix& matrix) {
  if constexpr (std::integral<Sum> && sparse_operand<Matrix>) {
    if (alpha != Sum()) require_no_fault("multiply", structure_fault(ctx, matrix));
  }
}

// The operands are checked views; a strided or generated vector goes through a contiguous copy.
template <class Sum, class Matrix, class X, class Y>
void multiply(const context& ctx, Sum alpha, const Matrix& matrix, const X& x, Sum beta,
              const Y& y) {
  using space = typename Y::memory_space;
  const auto update = [&]<class Output>(Output* packed_y) {
    if (alpha == Sum()) {
      detail::scale_rows(ctx, space{}, y.size(), packed_y, working_t<Sum>(beta));
      return;
    }
    const contiguous_input<space, X> input(ctx, "multiply", x);
    multiply_stored(ctx, space{}, matrix, input.data(),
                    row_update<working_t<Sum>, Output>{packed_y, alpha, beta});
  };
  detail::require_valid_if_integer(ctx, alpha, matrix);
  detail::store_results<Sum>(ctx, "multiply", y, beta != Sum(), [&](const auto& results) {
    detail::update_contiguously(ctx, "multiply", results, update);
  });
}

}  // namespace detail

/// y = alpha A x + beta y, for a sparse matrix of any format and order, or its `transposed` or
/// `adjoint` view, in the widest of the three element types. With beta = 0, y is overwritten, NaN
/// included; with alpha = 0, A and x are not read.
/// The same input gives the same bits on one device, and on the host with any number of threads.
///
/// A column outside A gives NaN in its row. A row outside A, or offsets that do not rise from 0 to
/// the number of entries, throw `format_exception` on the host and give NaN on the device. With
/// integers, each of these throws.
///
/// Waits only with integers. Throws `invalid_input_exception` if a size does not match or y shares
/// memory with x or A, and `numerical_exception` if an integer result overflows; y is then
/// untouched. It is never resized.
template <class Alpha, product_operand Matrix, vector_operand X, class Beta, vector_operand Y>
void multiply(const context& ctx, const Alpha& alpha, const Matrix& A, const X& x, const Beta& beta,
              Y&& y) {
  using namespace detail;
  using sum = common_t<typename Matrix::value_type, typename input_t<X>::value_type,
                       typename view_t<Y>::value_type>;
  if constexpr (require_one_space<Matrix, input_t<X>, view_t<Y>>() &&
                require_storable<sum, typename view_t<Y>::element_type>()) {
    constexpr const char* call = "multiply";
    const auto matrix = product_view_of(call, A);
    const auto input = input_of(call, x);
    const auto output = view_of(call, y);
    require_product_operands(call, matrix, input, output);
    detail::multiply(ctx, scalar_as<sum>(call, "alpha", alpha), matrix, input,
                     scalar_as<sum>(call, "beta", beta), output);
  }
}

template <class Alpha, product_operand Matrix, vector_operand X, class Beta, vector_operand Y>
void multiply(const Alpha& alpha, const Matrix& A, const X& x, const Beta& beta, Y&& y) {
  spla::multiply(default_context(), alpha, A, x, beta, y);
}

/// y = A x; otherwise as the form with alpha and beta.
template <product_operand Matrix, vector_operand X, vector_operand Y>
void multiply(const context& ctx, const Matrix& A, const X& x, Y&& y) {
  spla::multiply(ctx, 1, A, x, 0, y);
}

template <product_operand Matrix, vector_operand X, vector_operand Y>
void multiply(const Matrix& A, const X& x, Y&& y) {
  spla::multiply(default_context(), 1, A, x, 0, y);
}

}  // namespace spla
