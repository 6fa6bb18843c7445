// The product of a sparse matrix and a vector.
#pragma once

#include <spla/backend/cuda/coo_multiply.h>
#include <spla/backend/cuda/csr_multiply.h>
#include <spla/backend/host/coo_multiply.h>
#include <spla/backend/host/csr_multiply.h>
#include <spla/detail/copy_elements.h>
#include <spla/memory.h>
#include <spla/views/overlap.h>

#include <cstddef>
#include <string_view>

namespace spla {
namespace detail {

template <class Sum, class Output>
struct update_without_product {
  row_update<Sum, Output> update;

  SPLA_HOST_DEVICE void operator()(std::size_t row) const { update(row, Sum()); }
};

template <class Matrix, class X, class Y>
void require_product_operands(std::string_view call, const Matrix& matrix, const X& x, const Y& y) {
  if (x.size() != matrix.num_cols) {
    fail(call, "x has ", x.size(), " elements but A has ", matrix.num_cols, " columns");
  }
  if (y.size() != matrix.num_rows) {
    fail(call, "y has ", y.size(), " elements but A has ", matrix.num_rows, " rows");
  }
  require_disjoint(call, "x", x, "y", y);
  require_disjoint(call, "A", matrix, "y", y);
}

// The operands are checked views; a strided or generated vector goes through a contiguous copy.
template <class Sum, class Matrix, class X, class Y>
void multiply(const context& ctx, Sum alpha, const Matrix& matrix, const X& x, Sum beta,
              const Y& y) {
  using space = typename Y::memory_space;
  using output = typename Y::value_type;
  constexpr const char* call = "multiply";
  if constexpr (!Y::is_contiguous) {
    const auto packed = detail::clone_as<output, space>(ctx, call, y);
    detail::multiply(ctx, alpha, matrix, x, beta, whole(packed));
    detail::copy_elements(ctx, call, input_of(call, whole(packed)), y);
  } else if (matrix.num_entries == 0 || alpha == Sum()) {
    detail::for_each(ctx, space{}, y.size(),
                     update_without_product<Sum, output>{{y.raw_data(), Sum(), beta}});
  } else {
    const contiguous_input<space, X> input(ctx, call, x);
    const row_update<Sum, output> update{y.raw_data(), alpha, beta};
    if constexpr (has_format<Matrix, csr_format>) {
      detail::multiply_csr(ctx, space{}, matrix, input.data(), update);
    } else {
      detail::multiply_coo(ctx, space{}, matrix, input.data(), update);
    }
  }
}

}  // namespace detail

/// y = alpha A x + beta y, for a CSR or COO matrix in any order, in the widest of the three element
/// types. With beta = 0, y is overwritten, NaN included; with alpha = 0, A and x are not read.
/// The same input gives the same bits on one device, and on the host with any number of threads.
///
/// A's indices must pass `is_valid_matrix`. CSR offsets that do not run from 0 to the number of
/// entries throw `format_exception` on the host and give NaN on the device.
///
/// Does not wait. Throws `invalid_input_exception`, with y untouched, if a size does not match or y
/// shares memory with x or A; y is never resized.
template <class Alpha, detail::sparse_matrix Matrix, detail::vector_operand X, class Beta,
          detail::vector_operand Y>
void multiply(const context& ctx, const Alpha& alpha, const Matrix& A, const X& x, const Beta& beta,
              Y&& y) {
  using namespace detail;
  using sum = common_t<typename Matrix::value_type, typename input_t<X>::value_type,
                       typename view_t<Y>::value_type>;
  if constexpr (require_one_space<Matrix, input_t<X>, view_t<Y>>() &&
                require_storable<sum, typename view_t<Y>::element_type>()) {
    constexpr const char* call = "multiply";
    const auto matrix = input_of(call, A);
    const auto input = input_of(call, x);
    const auto output = view_of(call, y);
    require_product_operands(call, matrix, input, output);
    detail::multiply(ctx, scalar_as<sum>(call, "alpha", alpha), matrix, input,
                     scalar_as<sum>(call, "beta", beta), output);
  }
}

template <class Alpha, detail::sparse_matrix Matrix, detail::vector_operand X, class Beta,
          detail::vector_operand Y>
void multiply(const Alpha& alpha, const Matrix& A, const X& x, const Beta& beta, Y&& y) {
  spla::multiply(default_context(), alpha, A, x, beta, y);
}

/// y = A x; otherwise as the form with alpha and beta.
template <detail::sparse_matrix Matrix, detail::vector_operand X, detail::vector_operand Y>
void multiply(const context& ctx, const Matrix& A, const X& x, Y&& y) {
  spla::multiply(ctx, 1, A, x, 0, y);
}

template <detail::sparse_matrix Matrix, detail::vector_operand X, detail::vector_operand Y>
void multiply(const Matrix& A, const X& x, Y&& y) {
  spla::multiply(default_context(), 1, A, x, 0, y);
}

}  // namespace spla
