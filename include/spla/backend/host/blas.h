// BLAS. Outputs are stored by columns, and a triangle is named as it is stored.
#pragma once

#include <spla/backend/common/dense_library.h>

#if __has_include(<cblas.h>)
#include <cblas.h>

#define SPLA_BLAS(T, name, ...) \
  SPLA_CALL_TYPED(T, static_cast<void>, cblas_, s, d, c, z, name, name, CblasColMajor, __VA_ARGS__)

namespace spla::detail {
namespace cblas {

inline int size(std::size_t count) { return narrow("BLAS", count); }

template <class T>
CBLAS_TRANSPOSE operation(const dense_block<T>& block) {
  if (!block.transposed) return CblasNoTrans;
  return block.conjugated ? CblasConjTrans : CblasTrans;
}

inline CBLAS_UPLO fill(triangle part) { return part == triangle::lower ? CblasLower : CblasUpper; }
inline CBLAS_SIDE hand(side which) { return which == side::left ? CblasLeft : CblasRight; }

// A real goes by value and a complex number by address.
template <class T>
auto scalar(const T& value) {
  if constexpr (complex_value<T>) {
    return static_cast<const void*>(&value);
  } else {
    return value;
  }
}

// OpenBLAS 0.3.21's complex gemv, which its trsv calls, reads one stride past the end of x.
template <class T>
inline constexpr bool has_safe_gemv = !complex_value<T>;

}  // namespace cblas

// C = alpha A B + beta C
template <class T>
void gemm(const context& /*ctx*/, host_memory /*space*/, compute_t<T> alpha, dense_block<const T> a,
          dense_block<const T> b, compute_t<T> beta, dense_block<T> c,
          product_precision /*precision*/ = product_precision::full) {
  using namespace cblas;
  if (has_safe_gemv<T> && c.cols == 1 && a.cols != 0 && !b.conjugated) {
    const auto stored = a.transposed ? a.flipped() : a;
    SPLA_BLAS(T, gemv, operation(a), size(stored.rows), size(stored.cols), scalar(alpha), a.data,
              size(a.pitch), b.data, size(b.step()), scalar(beta), c.data, 1);
    return;
  }
  SPLA_BLAS(T, gemm, operation(a), operation(b), size(c.rows), size(c.cols), size(a.cols),
            scalar(alpha), a.data, size(a.pitch), b.data, size(b.pitch), scalar(beta), c.data,
            size(c.pitch));
}

// C = alpha A B + beta C or alpha B A + beta C, for a symmetric A; B is stored by columns.
template <class T>
void symm(const context& /*ctx*/, host_memory /*space*/, side which, triangle part,
          compute_t<T> alpha, dense_block<const T> a, dense_block<const T> b, compute_t<T> beta,
          dense_block<T> c) {
  using namespace cblas;
  SPLA_BLAS(T, symm, hand(which), fill(part), size(c.rows), size(c.cols), scalar(alpha), a.data,
            size(a.pitch), b.data, size(b.pitch), scalar(beta), c.data, size(c.pitch));
}

// C = alpha A A^T + beta C
template <class T>
void syrk(const context& /*ctx*/, host_memory /*space*/, triangle part, compute_t<T> alpha,
          dense_block<const T> a, compute_t<T> beta, dense_block<T> c) {
  using namespace cblas;
  SPLA_BLAS(T, syrk, fill(part), operation(a), size(c.rows), size(a.cols), scalar(alpha), a.data,
            size(a.pitch), scalar(beta), c.data, size(c.pitch));
}

// C = alpha A A^H + beta C, with A stored by columns.
template <class T>
void herk(const context& /*ctx*/, host_memory /*space*/, triangle part, real_t<T> alpha,
          dense_block<const T> a, real_t<T> beta, dense_block<T> c) {
  using namespace cblas;
  SPLA_CALL_TYPED(T, static_cast<void>, cblas_, s, d, c, z, syrk, herk, CblasColMajor, fill(part),
                  CblasNoTrans, size(c.rows), size(a.cols), alpha, a.data, size(a.pitch), beta,
                  c.data, size(c.pitch));
}

// C = alpha (A B^T + B A^T) + beta C, with A and B stored alike.
template <class T>
void syr2k(const context& /*ctx*/, host_memory /*space*/, triangle part, compute_t<T> alpha,
           dense_block<const T> a, dense_block<const T> b, compute_t<T> beta, dense_block<T> c) {
  using namespace cblas;
  SPLA_BLAS(T, syr2k, fill(part), operation(a), size(c.rows), size(a.cols), scalar(alpha), a.data,
            size(a.pitch), b.data, size(b.pitch), scalar(beta), c.data, size(c.pitch));
}

// B = alpha A B or alpha B A, for a triangular A.
template <class T>
void trmm(const context& /*ctx*/, host_memory /*space*/, side which, triangle part,
          compute_t<T> alpha, dense_block<const T> a, dense_block<T> b) {
  using namespace cblas;
  SPLA_BLAS(T, trmm, hand(which), fill(part), operation(a), CblasNonUnit, size(b.rows),
            size(b.cols), scalar(alpha), a.data, size(a.pitch), b.data, size(b.pitch));
}

// B = alpha inverse(A) B or alpha B inverse(A), for a triangular A.
template <class T>
void trsm(const context& /*ctx*/, host_memory /*space*/, side which, triangle part,
          compute_t<T> alpha, dense_block<const T> a, dense_block<T> b, bool is_unit = false) {
  using namespace cblas;
  const CBLAS_DIAG diagonal = is_unit ? CblasUnit : CblasNonUnit;
  if (has_safe_gemv<T> && b.cols == 1 && which == side::left && alpha == compute_t<T>(1)) {
    SPLA_BLAS(T, trsv, fill(part), operation(a), diagonal, size(b.rows), a.data, size(a.pitch),
              b.data, 1);
    return;
  }
  SPLA_BLAS(T, trsm, hand(which), fill(part), operation(a), diagonal, size(b.rows), size(b.cols),
            scalar(alpha), a.data, size(a.pitch), b.data, size(b.pitch));
}

}  // namespace spla::detail

#undef SPLA_BLAS
#else
namespace spla::detail {
SPLA_NEEDS_LIBRARY(host_memory, gemm, "cblas.h, from OpenBLAS")
SPLA_NEEDS_LIBRARY(host_memory, symm, "cblas.h, from OpenBLAS")
SPLA_NEEDS_LIBRARY(host_memory, syrk, "cblas.h, from OpenBLAS")
SPLA_NEEDS_LIBRARY(host_memory, herk, "cblas.h, from OpenBLAS")
SPLA_NEEDS_LIBRARY(host_memory, syr2k, "cblas.h, from OpenBLAS")
SPLA_NEEDS_LIBRARY(host_memory, trmm, "cblas.h, from OpenBLAS")
SPLA_NEEDS_LIBRARY(host_memory, trsm, "cblas.h, from OpenBLAS")
}  // namespace spla::detail
#endif
