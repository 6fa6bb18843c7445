// The product of a sparse matrix and a dense one, in either order.
#pragma once

#include <spla/backend/cuda/block_multiply.h>
#include <spla/backend/host/block_multiply.h>
#include <spla/formats/dense_operands.h>
#include <spla/multiply/vector.h>

#include <cstddef>
#include <string_view>

namespace spla {
namespace detail {

template <class Sum, class Output>
struct scale_element {
  block_update<Sum, Output> update;

  SPLA_HOST_DEVICE void operator()(std::size_t i, std::size_t j) const { update(i, j, Sum()); }
};

// The operands are checked views, and Y has elements.
template <class Sum, class Matrix, class X, class Y>
void multiply_block(const context& ctx, Sum alpha, const Matrix& matrix, const X& x, Sum beta,
                    const Y& y) {
  if constexpr (permutation_operand<Matrix>) {
    permute_block(ctx, matrix, block_of(x), block_of(y), alpha, beta);
  } else if constexpr (!has_format<Matrix, csr_format>) {
    for (std::size_t j = 0; j < y.num_cols; ++j) {
      detail::multiply(ctx, alpha, matrix, x.column(j), beta, y.column(j));
    }
  } else if (matrix.num_entries == 0 || alpha == Sum()) {
    const auto by_columns = by_rows<typename Y::orientation> ? block_of(y).flipped() : block_of(y);
    detail::for_each_element(
        ctx, space_of<Y>{}, by_columns.rows, by_columns.cols,
        scale_element<Sum, typename Y::element_type>{update_of(by_columns, Sum(), beta)});
  } else if (y.num_cols == 1 && block_of(x).step() == 1 && block_of(y).step() == 1) {
    // The vector's kernel is up to twice as fast.
    multiply_stored(ctx, space_of<Y>{}, matrix, x.values.raw_data(),
                    row_update<Sum, typename Y::value_type>{y.values.raw_data(), alpha, beta});
  } else {
    detail::multiply_csr_block(ctx, space_of<Y>{}, alpha, matrix, block_of(x), beta, block_of(y));
  }
}

// The checks of a product whose one dense factor is X.
template <class Matrix, class X, class Y>
void require_block_operands(std::string_view call, const Matrix& matrix, const X& x, const Y& y,
                            bool x_is_first) {
  if (x_is_first) {
    require_shape(call, "X", x, x.num_rows, matrix.num_rows);
    require_shape(call, "Y", y, x.num_rows, matrix.num_cols);
  } else {
    require_shape(call, "X", x, matrix.num_cols, x.num_cols);
    require_shape(call, "Y", y, matrix.num_rows, x.num_cols);
  }
  require_disjoint(call, "X", x, "Y", y);
  require_disjoint(call, "A", matrix, "Y", y);
}

template <bool XIsFirst, class Alpha, class Matrix, class X, class Beta, class Y>
void block_product(const context& ctx, const Alpha& alpha, const Matrix& A, const X& x,
                   const Beta& beta, Y& y) {
  using sum = common_t<typename Matrix::value_type, typename X::value_type, typename Y::value_type>;
  if constexpr (require_one_space<Matrix, X, Y>() &&
                require_storable<sum, typename view_t<Y>::element_type>()) {
    constexpr const char* call = "multiply";
    const auto matrix = product_view_of(call, A);
    const auto input = input_of(call, x);
    const auto output = view_of(call, y);
    require_block_operands(call, matrix, input, output, XIsFirst);
    const sum weight = scalar_as<sum>(call, "alpha", alpha);
    const sum kept = scalar_as<sum>(call, "beta", beta);
    if (output.num_entries == 0) return;
    detail::require_valid_if_integer(ctx, weight, matrix);
    detail::store_results<sum>(ctx, call, output, kept != sum(), [&](const auto& results) {
      if constexpr (XIsFirst) {
        detail::multiply_block<working_t<sum>>(ctx, weight,
                                               product_view_of(call, spla::transposed(matrix)),
                                               input.T(), kept, results.T());
      } else {
        detail::multiply_block<working_t<sum>>(ctx, weight, matrix, input, kept, results);
      }
    });
  }
}

}  // namespace detail

/// Y = alpha A X + beta Y, where X and Y are dense matrices of any layout and A is whatever the
/// product with a vector takes; each column is as in that product. CSR has kernels of its own, and
/// any other A takes X a column at a time. Results repeat bit for bit, but may differ in the last
/// bits from the product with a vector, and from one layout to another.
///
/// Waits only with integers. Throws `invalid_input_exception`, with Y untouched, if a shape does
/// not match or Y shares memory with X or A, and otherwise as the product with a vector.
template <class Alpha, product_operand Matrix, dense_operand Block, class Beta,
          dense_operand Result>
void multiply(const context& ctx, const Alpha& alpha, const Matrix& A, const Block& X,
              const Beta& beta, Result&& Y) {
  detail::block_product<false>(ctx, alpha, A, X, beta, Y);
}

/// Y = alpha X A + beta Y, as the transpose of `transposed(A)` times the transpose of X. It is
/// fastest where A is itself the `transposed` view of a CSR matrix. Otherwise as A X.
template <class Alpha, dense_operand Block, sparse_operand Matrix, class Beta, dense_operand Result>
void multiply(const context& ctx, const Alpha& alpha, const Block& X, const Matrix& A,
              const Beta& beta, Result&& Y) {
  detail::block_product<true>(ctx, alpha, A, X, beta, Y);
}

template <class Alpha, class Left, class Right, class Beta, dense_operand Result>
  requires sparse_and_dense<Left, Right>
void multiply(const Alpha& alpha, const Left& left, const Right& right, const Beta& beta,
              Result&& Y) {
  spla::multiply(default_context(), alpha, left, right, beta, Y);
}

/// Y = A X, or Y = X A. An `array2d` Y of another shape is replaced, which waits; otherwise as the
/// forms with alpha and beta.
template <class Left, class Right, dense_operand Result>
  requires sparse_and_dense<Left, Right>
void multiply(const context& ctx, const Left& left, const Right& right, Result&& Y) {
  detail::overwrite_as(ctx, Y, left.num_rows, right.num_cols,
                       [&](auto& product) { spla::multiply(ctx, 1, left, right, 0, product); });
}

template <class Left, class Right, dense_operand Result>
  requires sparse_and_dense<Left, Right>
void multiply(const Left& left, const Right& right, Result&& Y) {
  spla::multiply(default_context(), left, right, Y);
}

}  // namespace spla
