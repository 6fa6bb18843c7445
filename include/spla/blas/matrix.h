// BLAS's matrix operations, by BLAS on the host and cuBLAS on the device: link spla::dense.
//
// Operands share a space and one of the four floating-point types, and may have any layout, pitch
// or stride. Where b is 0 the output is overwritten, NaN included. A symmetric or triangular
// operand is read, or written, in the named triangle only, and nothing is conjugated. Only the
// triangular solves wait. Each call throws `invalid_input_exception`, with its output untouched, if
// shapes do not match or the output overlaps an input.
#pragma once

#include <spla/detail/library_products.h>
#include <spla/memory.h>

namespace spla::blas {

/// C = a A B + b C
template <detail::dense_matrix MatrixA, detail::dense_matrix MatrixB, detail::dense_matrix MatrixC,
          class Alpha = int, class Beta = int>
void gemm(const context& ctx, const MatrixA& A, const MatrixB& B, MatrixC&& C, const Alpha& a = 1,
          const Beta& b = 0) {
  detail::general_product(ctx, "blas::gemm", "B", "C", a, A, B, b, C);
}

template <detail::dense_matrix MatrixA, detail::dense_matrix MatrixB, detail::dense_matrix MatrixC,
          class Alpha = int, class Beta = int>
void gemm(const MatrixA& A, const MatrixB& B, MatrixC&& C, const Alpha& a = 1, const Beta& b = 0) {
  blas::gemm(default_context(), A, B, C, a, b);
}

/// y = a A x + b y
template <detail::dense_matrix MatrixA, detail::vector_operand X, detail::vector_operand Y,
          class Alpha = int, class Beta = int>
void gemv(const context& ctx, const MatrixA& A, const X& x, Y&& y, const Alpha& a = 1,
          const Beta& b = 0) {
  detail::general_product(ctx, "blas::gemv", "x", "y", a, A, x, b, y);
}

template <detail::dense_matrix MatrixA, detail::vector_operand X, detail::vector_operand Y,
          class Alpha = int, class Beta = int>
void gemv(const MatrixA& A, const X& x, Y&& y, const Alpha& a = 1, const Beta& b = 0) {
  blas::gemv(default_context(), A, x, y, a, b);
}

/// A += a x y^T
template <detail::vector_operand X, detail::vector_operand Y, detail::dense_matrix MatrixA,
          class Alpha = int>
void ger(const context& ctx, const X& x, const Y& y, MatrixA&& A, const Alpha& a = 1) {
  detail::outer_product(ctx, a, x, y, A);
}

template <detail::vector_operand X, detail::vector_operand Y, detail::dense_matrix MatrixA,
          class Alpha = int>
void ger(const X& x, const Y& y, MatrixA&& A, const Alpha& a = 1) {
  blas::ger(default_context(), x, y, A, a);
}

/// C = a A B + b C, for a symmetric A
template <detail::dense_matrix MatrixA, detail::dense_matrix MatrixB, detail::dense_matrix MatrixC,
          class Alpha = int, class Beta = int>
void symm(const context& ctx, const MatrixA& A, const MatrixB& B, MatrixC&& C, const Alpha& a = 1,
          const Beta& b = 0, triangle part = triangle::upper) {
  detail::symmetric_product(ctx, "blas::symm", "B", "C", part, a, A, B, b, C);
}

template <detail::dense_matrix MatrixA, detail::dense_matrix MatrixB, detail::dense_matrix MatrixC,
          class Alpha = int, class Beta = int>
void symm(const MatrixA& A, const MatrixB& B, MatrixC&& C, const Alpha& a = 1, const Beta& b = 0,
          triangle part = triangle::upper) {
  blas::symm(default_context(), A, B, C, a, b, part);
}

/// y = a A x + b y, for a symmetric A
template <detail::dense_matrix MatrixA, detail::vector_operand X, detail::vector_operand Y,
          class Alpha = int, class Beta = int>
void symv(const context& ctx, const MatrixA& A, const X& x, Y&& y, const Alpha& a = 1,
          const Beta& b = 0, triangle part = triangle::upper) {
  detail::symmetric_product(ctx, "blas::symv", "x", "y", part, a, A, x, b, y);
}

template <detail::dense_matrix MatrixA, detail::vector_operand X, detail::vector_operand Y,
          class Alpha = int, class Beta = int>
void symv(const MatrixA& A, const X& x, Y&& y, const Alpha& a = 1, const Beta& b = 0,
          triangle part = triangle::upper) {
  blas::symv(default_context(), A, x, y, a, b, part);
}

/// A += a x x^T
template <detail::vector_operand X, detail::dense_matrix MatrixA, class Alpha = int>
void syr(const context& ctx, const X& x, MatrixA&& A, const Alpha& a = 1,
         triangle part = triangle::upper) {
  detail::symmetric_update<false>(ctx, "blas::syr", "x", "A", part, a, x, x, 1, A);
}

template <detail::vector_operand X, detail::dense_matrix MatrixA, class Alpha = int>
void syr(const X& x, MatrixA&& A, const Alpha& a = 1, triangle part = triangle::upper) {
  blas::syr(default_context(), x, A, a, part);
}

/// C = a A A^T + b C
template <detail::dense_matrix MatrixA, detail::dense_matrix MatrixC, class Alpha = int,
          class Beta = int>
void syrk(const context& ctx, const MatrixA& A, MatrixC&& C, const Alpha& a = 1, const Beta& b = 0,
          triangle part = triangle::upper) {
  detail::symmetric_update<false>(ctx, "blas::syrk", "A", "C", part, a, A, A, b, C);
}

template <detail::dense_matrix MatrixA, detail::dense_matrix MatrixC, class Alpha = int,
          class Beta = int>
void syrk(const MatrixA& A, MatrixC&& C, const Alpha& a = 1, const Beta& b = 0,
          triangle part = triangle::upper) {
  blas::syrk(default_context(), A, C, a, b, part);
}

/// C = a (A B^T + B A^T) + b C
template <detail::dense_matrix MatrixA, detail::dense_matrix MatrixB, detail::dense_matrix MatrixC,
          class Alpha = int, class Beta = int>
void syr2k(const context& ctx, const MatrixA& A, const MatrixB& B, MatrixC&& C, const Alpha& a = 1,
           const Beta& b = 0, triangle part = triangle::upper) {
  detail::symmetric_update<true>(ctx, "blas::syr2k", "A", "C", part, a, A, B, b, C);
}

template <detail::dense_matrix MatrixA, detail::dense_matrix MatrixB, detail::dense_matrix MatrixC,
          class Alpha = int, class Beta = int>
void syr2k(const MatrixA& A, const MatrixB& B, MatrixC&& C, const Alpha& a = 1, const Beta& b = 0,
           triangle part = triangle::upper) {
  blas::syr2k(default_context(), A, B, C, a, b, part);
}

/// C = a A B, for a triangular A. C may be B.
template <detail::dense_matrix MatrixA, detail::dense_matrix MatrixB, detail::dense_matrix MatrixC,
          class Alpha = int>
void trmm(const context& ctx, const MatrixA& A, const MatrixB& B, MatrixC&& C, const Alpha& a = 1,
          triangle part = triangle::upper) {
  detail::triangular<false>(ctx, "blas::trmm", "C", part, a, A, B, C);
}

template <detail::dense_matrix MatrixA, detail::dense_matrix MatrixB, detail::dense_matrix MatrixC,
          class Alpha = int>
void trmm(const MatrixA& A, const MatrixB& B, MatrixC&& C, const Alpha& a = 1,
          triangle part = triangle::upper) {
  blas::trmm(default_context(), A, B, C, a, part);
}

/// x = A x, for a triangular A
template <detail::dense_matrix MatrixA, detail::vector_operand X>
void trmv(const context& ctx, const MatrixA& A, X&& x, triangle part = triangle::upper) {
  detail::triangular<false>(ctx, "blas::trmv", "x", part, 1, A, x, x);
}

template <detail::dense_matrix MatrixA, detail::vector_operand X>
void trmv(const MatrixA& A, X&& x, triangle part = triangle::upper) {
  blas::trmv(default_context(), A, x, part);
}

/// B = a inverse(A) B, for a triangular A. Throws `numerical_exception` for a zero on the diagonal.
template <detail::dense_matrix MatrixA, detail::dense_matrix MatrixB, class Alpha = int>
void trsm(const context& ctx, const MatrixA& A, MatrixB&& B, const Alpha& a = 1,
          triangle part = triangle::upper) {
  detail::triangular<true>(ctx, "blas::trsm", "B", part, a, A, B, B);
}

template <detail::dense_matrix MatrixA, detail::dense_matrix MatrixB, class Alpha = int>
void trsm(const MatrixA& A, MatrixB&& B, const Alpha& a = 1, triangle part = triangle::upper) {
  blas::trsm(default_context(), A, B, a, part);
}

/// x = inverse(A) x, for a triangular A. Throws `numerical_exception` for a zero on the diagonal.
template <detail::dense_matrix MatrixA, detail::vector_operand X>
void trsv(const context& ctx, const MatrixA& A, X&& x, triangle part = triangle::upper) {
  detail::triangular<true>(ctx, "blas::trsv", "x", part, 1, A, x, x);
}

template <detail::dense_matrix MatrixA, detail::vector_operand X>
void trsv(const MatrixA& A, X&& x, triangle part = triangle::upper) {
  blas::trsv(default_context(), A, x, part);
}

}  // namespace spla::blas
