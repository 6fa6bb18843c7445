// BLAS's matrix operations, by BLAS on the host and cuBLAS on the device: link spla::dense.
#pragma once

#include <spla/blas/library_products.h>
#include <spla/core/device_scope.h>

/// \details In the matrix operations (`gemm` to `trsv`; link spla::dense), operands share a space
/// and one of the four floating-point types, in any layout, pitch or stride. a is 1 and b is 0
/// unless given; with b = 0 the output is overwritten, NaN included. Of a symmetric or triangular
/// operand, only the triangle `part` is read or written, and nothing is conjugated. Only `trsm` and
/// `trsv` wait. Each throws `invalid_input_exception`, with its output untouched, if shapes do not
/// match or the output overlaps an input.
namespace spla::blas {

/// C = a A B + b C
template <dense_operand MatrixA, dense_operand MatrixB, dense_operand MatrixC, class Alpha = int,
          class Beta = int>
void gemm(const context& ctx, const MatrixA& A, const MatrixB& B, MatrixC&& C, const Alpha& a = 1,
          const Beta& b = 0) {
  detail::general_product(ctx, "blas::gemm", "B", "C", a, A, B, b, C);
}

template <dense_operand MatrixA, dense_operand MatrixB, dense_operand MatrixC, class Alpha = int,
          class Beta = int>
void gemm(const MatrixA& A, const MatrixB& B, MatrixC&& C, const Alpha& a = 1, const Beta& b = 0) {
  blas::gemm(default_context(), A, B, C, a, b);
}

/// y = a A x + b y
template <dense_operand MatrixA, vector_operand X, vector_operand Y, class Alpha = int,
          class Beta = int>
void gemv(const context& ctx, const MatrixA& A, const X& x, Y&& y, const Alpha& a = 1,
          const Beta& b = 0) {
  detail::general_product(ctx, "blas::gemv", "x", "y", a, A, x, b, y);
}

template <dense_operand MatrixA, vector_operand X, vector_operand Y, class Alpha = int,
          class Beta = int>
void gemv(const MatrixA& A, const X& x, Y&& y, const Alpha& a = 1, const Beta& b = 0) {
  blas::gemv(default_context(), A, x, y, a, b);
}

/// A += a x y^T
template <vector_operand X, vector_operand Y, dense_operand MatrixA, class Alpha = int>
void ger(const context& ctx, const X& x, const Y& y, MatrixA&& A, const Alpha& a = 1) {
  detail::outer_product(ctx, a, x, y, A);
}

template <vector_operand X, vector_operand Y, dense_operand MatrixA, class Alpha = int>
void ger(const X& x, const Y& y, MatrixA&& A, const Alpha& a = 1) {
  blas::ger(default_context(), x, y, A, a);
}

/// `symm(A, B, C, [a, [b,]] part)`: C = a A B + b C, for a symmetric A
template <dense_operand MatrixA, dense_operand MatrixB, dense_operand MatrixC, class... Rest>
void symm(const context& ctx, const MatrixA& A, const MatrixB& B, MatrixC&& C,
          const Rest&... rest) {
  if constexpr (detail::require_triangle<2, Rest...>()) {
    detail::symmetric_product(ctx, "blas::symm", "B", "C", detail::triangle_in(rest...),
                              detail::scalar_in<0>(1, rest...), A, B,
                              detail::scalar_in<1>(0, rest...), C);
  }
}

template <dense_operand MatrixA, dense_operand MatrixB, dense_operand MatrixC, class... Rest>
void symm(const MatrixA& A, const MatrixB& B, MatrixC&& C, const Rest&... rest) {
  blas::symm(default_context(), A, B, C, rest...);
}

/// `symv(A, x, y, [a, [b,]] part)`: y = a A x + b y, for a symmetric A
template <dense_operand MatrixA, vector_operand X, vector_operand Y, class... Rest>
void symv(const context& ctx, const MatrixA& A, const X& x, Y&& y, const Rest&... rest) {
  if constexpr (detail::require_triangle<2, Rest...>()) {
    detail::symmetric_product(ctx, "blas::symv", "x", "y", detail::triangle_in(rest...),
                              detail::scalar_in<0>(1, rest...), A, x,
                              detail::scalar_in<1>(0, rest...), y);
  }
}

template <dense_operand MatrixA, vector_operand X, vector_operand Y, class... Rest>
void symv(const MatrixA& A, const X& x, Y&& y, const Rest&... rest) {
  blas::symv(default_context(), A, x, y, rest...);
}

/// `syr(x, A, [a,] part)`: A += a x x^T
template <vector_operand X, dense_operand MatrixA, class... Rest>
void syr(const context& ctx, const X& x, MatrixA&& A, const Rest&... rest) {
  if constexpr (detail::require_triangle<1, Rest...>()) {
    detail::symmetric_update<false>(ctx, "blas::syr", "x", "A", detail::triangle_in(rest...),
                                    detail::scalar_in<0>(1, rest...), x, x, 1, A);
  }
}

template <vector_operand X, dense_operand MatrixA, class... Rest>
void syr(const X& x, MatrixA&& A, const Rest&... rest) {
  blas::syr(default_context(), x, A, rest...);
}

/// `syrk(A, C, [a, [b,]] part)`: C = a A A^T + b C
template <dense_operand MatrixA, dense_operand MatrixC, class... Rest>
void syrk(const context& ctx, const MatrixA& A, MatrixC&& C, const Rest&... rest) {
  if constexpr (detail::require_triangle<2, Rest...>()) {
    detail::symmetric_update<false>(ctx, "blas::syrk", "A", "C", detail::triangle_in(rest...),
                                    detail::scalar_in<0>(1, rest...), A, A,
                                    detail::scalar_in<1>(0, rest...), C);
  }
}

template <dense_operand MatrixA, dense_operand MatrixC, class... Rest>
void syrk(const MatrixA& A, MatrixC&& C, const Rest&... rest) {
  blas::syrk(default_context(), A, C, rest...);
}

/// `syr2k(A, B, C, [a, [b,]] part)`: C = a (A B^T + B A^T) + b C
template <dense_operand MatrixA, dense_operand MatrixB, dense_operand MatrixC, class... Rest>
void syr2k(const context& ctx, const MatrixA& A, const MatrixB& B, MatrixC&& C,
           const Rest&... rest) {
  if constexpr (detail::require_triangle<2, Rest...>()) {
    detail::symmetric_update<true>(ctx, "blas::syr2k", "A", "C", detail::triangle_in(rest...),
                                   detail::scalar_in<0>(1, rest...), A, B,
                                   detail::scalar_in<1>(0, rest...), C);
  }
}

template <dense_operand MatrixA, dense_operand MatrixB, dense_operand MatrixC, class... Rest>
void syr2k(const MatrixA& A, const MatrixB& B, MatrixC&& C, const Rest&... rest) {
  blas::syr2k(default_context(), A, B, C, rest...);
}

/// `trmm(A, B, C, [a,] part)`: C = a A B, for a triangular A. C may be B.
template <dense_operand MatrixA, dense_operand MatrixB, dense_operand MatrixC, class... Rest>
void trmm(const context& ctx, const MatrixA& A, const MatrixB& B, MatrixC&& C,
          const Rest&... rest) {
  if constexpr (detail::require_triangle<1, Rest...>()) {
    detail::triangular<false>(ctx, "blas::trmm", "C", detail::triangle_in(rest...),
                              detail::scalar_in<0>(1, rest...), A, B, C);
  }
}

template <dense_operand MatrixA, dense_operand MatrixB, dense_operand MatrixC, class... Rest>
void trmm(const MatrixA& A, const MatrixB& B, MatrixC&& C, const Rest&... rest) {
  blas::trmm(default_context(), A, B, C, rest...);
}

/// `trmm(A, B, [a,] part)`: B = a A B, for a triangular A
template <dense_operand MatrixA, dense_operand MatrixB, class... Rest>
  requires(!dense_operand<Rest> && ...)
void trmm(const context& ctx, const MatrixA& A, MatrixB&& B, const Rest&... rest) {
  if constexpr (detail::require_triangle<1, Rest...>()) {
    detail::triangular<false>(ctx, "blas::trmm", "B", detail::triangle_in(rest...),
                              detail::scalar_in<0>(1, rest...), A, B, B);
  }
}

template <dense_operand MatrixA, dense_operand MatrixB, class... Rest>
  requires(!dense_operand<Rest> && ...)
void trmm(const MatrixA& A, MatrixB&& B, const Rest&... rest) {
  blas::trmm(default_context(), A, B, rest...);
}

/// `trmv(A, x, part)`: x = A x, for a triangular A
template <dense_operand MatrixA, vector_operand X, class... Rest>
void trmv(const context& ctx, const MatrixA& A, X&& x, const Rest&... rest) {
  if constexpr (detail::require_triangle<0, Rest...>()) {
    detail::triangular<false>(ctx, "blas::trmv", "x", detail::triangle_in(rest...), 1, A, x, x);
  }
}

template <dense_operand MatrixA, vector_operand X, class... Rest>
void trmv(const MatrixA& A, X&& x, const Rest&... rest) {
  blas::trmv(default_context(), A, x, rest...);
}

/// `trsm(A, B, [a,] part)`: B = a inverse(A) B, for a triangular A. Throws `numerical_exception`
/// for a zero on the diagonal.
template <dense_operand MatrixA, dense_operand MatrixB, class... Rest>
void trsm(const context& ctx, const MatrixA& A, MatrixB&& B, const Rest&... rest) {
  if constexpr (detail::require_triangle<1, Rest...>()) {
    detail::triangular<true>(ctx, "blas::trsm", "B", detail::triangle_in(rest...),
                             detail::scalar_in<0>(1, rest...), A, B, B);
  }
}

template <dense_operand MatrixA, dense_operand MatrixB, class... Rest>
void trsm(const MatrixA& A, MatrixB&& B, const Rest&... rest) {
  blas::trsm(default_context(), A, B, rest...);
}

/// `trsv(A, x, part)`: x = inverse(A) x, for a triangular A. Throws `numerical_exception`
/// for a zero on the diagonal.
template <dense_operand MatrixA, vector_operand X, class... Rest>
void trsv(const context& ctx, const MatrixA& A, X&& x, const Rest&... rest) {
  if constexpr (detail::require_triangle<0, Rest...>()) {
    detail::triangular<true>(ctx, "blas::trsv", "x", detail::triangle_in(rest...), 1, A, x, x);
  }
}

template <dense_operand MatrixA, vector_operand X, class... Rest>
void trsv(const MatrixA& A, X&& x, const Rest&... rest) {
  blas::trsv(default_context(), A, x, rest...);
}

}  // namespace spla::blas
