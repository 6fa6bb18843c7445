// The overloads of spla::multiply for a dense A. They come with <spla/array2d.h>, so that a sparse
// program does not compile them.
#pragma once

#include <spla/backend/cuda/dense_multiply.h>
#include <spla/backend/host/dense_multiply.h>
#include <spla/core/checked_size.h>
#include <spla/formats/dense_operands.h>

#include <string_view>

#if defined(SPLA_WITH_BLAS)
#include <spla/blas/library_products.h>
#define SPLA_BLAS_TAG with_blas
#else
#define SPLA_BLAS_TAG without_blas
#endif

namespace spla::inline SPLA_BLAS_TAG {

/// C = alpha A B + beta C, where B and C are dense matrices or vectors of any layout. With beta =
/// 0, C is overwritten, NaN included. It needs no library. If SPLA_WITH_BLAS is defined, as
/// spla::dense does, operands of one floating-point type go to BLAS or cuBLAS, which is much
/// faster.
///
/// Waits only with integers. Throws `invalid_input_exception` if a shape does not match or C shares
/// memory with A or B, and `numerical_exception` if an integer result overflows; C is then
/// untouched.
template <class Alpha, dense_operand MatrixA, columns_operand Right, class Beta,
          columns_operand Result>
void multiply(const context& ctx, const Alpha& alpha, const MatrixA& A, const Right& B,
              const Beta& beta, Result&& C) {
  using namespace detail;
  using left_type = typename MatrixA::value_type;
  using right_type = typename input_t<Right>::value_type;
  using sum = common_t<left_type, right_type, typename view_t<Result>::value_type>;
  if constexpr (generated<input_t<Right>>) {
    const auto stored = clone_as<right_type, space_of<MatrixA>>(ctx, "multiply", B);
    SPLA_BLAS_TAG::multiply(ctx, alpha, A, whole(stored), beta, C);
  } else if constexpr (require_one_space<MatrixA, input_t<Right>, view_t<Result>>() &&
                       require_storable<sum, typename view_t<Result>::element_type>()) {
    constexpr const char* call = "multiply";
    const std::string_view right_name = dense_operand<Right> ? "B" : "x";
    const std::string_view result_name = dense_operand<Result> ? "C" : "y";
    const auto left = input_of(call, A);
    const auto right = input_of(call, B);
    const auto result = view_of(call, C);
    require_shape(call, right_name, right, left.num_cols, cols_of(right));
    require_shape(call, result_name, result, left.num_rows, cols_of(right));
    require_disjoint(call, "A", left, result_name, result);
    require_disjoint(call, right_name, right, result_name, result);
    const sum weight = scalar_as<sum>(call, "alpha", alpha);
    const sum kept = scalar_as<sum>(call, "beta", beta);
    const std::size_t depth = weight == sum() ? 0 : left.num_cols;
    const auto a = block_of(left).part(0, 0, left.num_rows, depth);
    const auto b = block_of(right).top(depth);
    const auto c = block_of(result);
    if (c.empty()) return;
#if defined(SPLA_WITH_BLAS)
    if constexpr (library_value<left_type> && std::same_as<left_type, right_type> &&
                  std::same_as<left_type, typename view_t<Result>::value_type>) {
      const auto aligned = [](const auto&... blocks) {
        return (is_aligned(blocks.data, sizeof(left_type)) && ...);
      };
      if (depth != 0 && aligned(a, b, c)) {
        gemm_any_layout(ctx, space_of<MatrixA>{}, weight, a, b, kept, c);
        return;
      }
    }
#endif
    detail::store_results<sum>(ctx, call, result, kept != sum(), [&](const auto& results) {
      detail::multiply_dense(ctx, space_of<MatrixA>{}, working_t<sum>(weight), a, b,
                             working_t<sum>(kept), block_of(results));
    });
  }
}

template <class Alpha, dense_operand MatrixA, columns_operand Right, class Beta,
          columns_operand Result>
void multiply(const Alpha& alpha, const MatrixA& A, const Right& B, const Beta& beta, Result&& C) {
  SPLA_BLAS_TAG::multiply(default_context(), alpha, A, B, beta, C);
}

/// C = A B. An `array2d` C of another shape is replaced, which waits; otherwise as the form with
/// alpha and beta.
template <dense_operand MatrixA, columns_operand Right, columns_operand Result>
void multiply(const context& ctx, const MatrixA& A, const Right& B, Result&& C) {
  detail::overwrite_as(ctx, C, A.num_rows, detail::cols_of(B),
                       [&](auto& product) { SPLA_BLAS_TAG::multiply(ctx, 1, A, B, 0, product); });
}

template <dense_operand MatrixA, columns_operand Right, columns_operand Result>
void multiply(const MatrixA& A, const Right& B, Result&& C) {
  SPLA_BLAS_TAG::multiply(default_context(), A, B, C);
}

}  // namespace spla::inline SPLA_BLAS_TAG
