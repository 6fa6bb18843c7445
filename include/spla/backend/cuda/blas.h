// cuBLAS. The host's file of this name says what each function does.
#pragma once

#include <spla/backend/common/dense_library.h>
#include <spla/core/checked_size.h>

#if SPLA_HAS_CUDA && __has_include(<cublas_v2.h>)
#include <spla/backend/cuda/cublas_handle.h>

#include <cstdint>

#define SPLA_CUBLAS(T, name, ...)                                                               \
  SPLA_CALL_TYPED(T, call.checked, cublas, S, D, C, Z, name##_v2_64, name##_v2_64, call.handle, \
                  __VA_ARGS__)

namespace spla::detail {

// Keeps the context's device current for one cuBLAS call.
struct cublas_call {
  device_scope scope;
  const char* name;
  cublasHandle_t handle;

  template <class... Blocks>
  cublas_call(const context& ctx, const char* routine, const Blocks&... blocks)
      : scope(ctx), name(routine), handle(cublas::handle(ctx)) {
    if (!(is_aligned(blocks.data, sizeof(*blocks.data)) && ...)) {
      fail(join("blas::", routine), "cuBLAS needs complex values aligned to their full size");
    }
  }

  void checked(cublasStatus_t status) const { check(status, name); }
};

namespace cuda_blas {

inline std::int64_t size(std::size_t count) { return static_cast<std::int64_t>(count); }

template <class T>
cublasOperation_t operation(const dense_block<T>& block) {
  if (!block.transposed) return CUBLAS_OP_N;
  return block.conjugated && complex_value<T> ? CUBLAS_OP_C : CUBLAS_OP_T;
}

inline cublasFillMode_t fill(triangle part) {
  return part == triangle::lower ? CUBLAS_FILL_MODE_LOWER : CUBLAS_FILL_MODE_UPPER;
}

inline cublasSideMode_t hand(side which) {
  return which == side::left ? CUBLAS_SIDE_LEFT : CUBLAS_SIDE_RIGHT;
}

}  // namespace cuda_blas

template <class T>
void gemm(const context& ctx, device_memory /*space*/, compute_t<T> alpha, dense_block<const T> a,
          dense_block<const T> b, compute_t<T> beta, dense_block<T> c,
          product_precision precision = product_precision::full) {
  using namespace cuda_blas;
  const cublas_call call(ctx, "gemm", a, b, c);
  if (c.cols == 1 && a.cols != 0 && !b.conjugated) {
    const auto stored = a.transposed ? a.flipped() : a;
    SPLA_CUBLAS(T, gemv, operation(a), size(stored.rows), size(stored.cols), raw(&alpha), raw(a),
                size(a.pitch), raw(b), size(b.step()), raw(&beta), raw(c), 1);
    return;
  }
  const cublasComputeType_t in_float =
      precision == product_precision::fast ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F;
  constexpr cudaDataType type = vendor_type<T>();
  call.checked(cublasGemmEx_64(
      call.handle, operation(a), operation(b), size(c.rows), size(c.cols), size(a.cols), &alpha,
      a.data, type, size(a.pitch), b.data, type, size(b.pitch), &beta, c.data, type, size(c.pitch),
      std::same_as<real_t<T>, float> ? in_float : CUBLAS_COMPUTE_64F, CUBLAS_GEMM_DEFAULT));
}

template <class T>
void symm(const context& ctx, device_memory /*space*/, side which, triangle part,
          compute_t<T> alpha, dense_block<const T> a, dense_block<const T> b, compute_t<T> beta,
          dense_block<T> c) {
  using namespace cuda_blas;
  const cublas_call call(ctx, "symm", a, b, c);
  if (c.cols == 1 && which == side::left) {
    SPLA_CUBLAS(T, symv, fill(part), size(c.rows), raw(&alpha), raw(a), size(a.pitch), raw(b), 1,
                raw(&beta), raw(c), 1);
    return;
  }
  SPLA_CUBLAS(T, symm, hand(which), fill(part), size(c.rows), size(c.cols), raw(&alpha), raw(a),
              size(a.pitch), raw(b), size(b.pitch), raw(&beta), raw(c), size(c.pitch));
}

template <class T>
void syrk(const context& ctx, device_memory /*space*/, triangle part, compute_t<T> alpha,
          dense_block<const T> a, compute_t<T> beta, dense_block<T> c) {
  using namespace cuda_blas;
  const cublas_call call(ctx, "syrk", a, c);
  SPLA_CUBLAS(T, syrk, fill(part), operation(a), size(c.rows), size(a.cols), raw(&alpha), raw(a),
              size(a.pitch), raw(&beta), raw(c), size(c.pitch));
}

template <class T>
void herk(const context& ctx, device_memory /*space*/, triangle part, real_t<T> alpha,
          dense_block<const T> a, real_t<T> beta, dense_block<T> c) {
  using namespace cuda_blas;
  const cublas_call call(ctx, "herk", a, c);
  SPLA_CALL_TYPED(T, call.checked, cublas, S, D, C, Z, syrk_v2_64, herk_v2_64, call.handle,
                  fill(part), CUBLAS_OP_N, size(c.rows), size(a.cols), &alpha, raw(a),
                  size(a.pitch), &beta, raw(c), size(c.pitch));
}

template <class T>
void syr2k(const context& ctx, device_memory /*space*/, triangle part, compute_t<T> alpha,
           dense_block<const T> a, dense_block<const T> b, compute_t<T> beta, dense_block<T> c) {
  using namespace cuda_blas;
  const cublas_call call(ctx, "syr2k", a, b, c);
  SPLA_CUBLAS(T, syr2k, fill(part), operation(a), size(c.rows), size(a.cols), raw(&alpha), raw(a),
              size(a.pitch), raw(b), size(b.pitch), raw(&beta), raw(c), size(c.pitch));
}

template <class T>
void trmm(const context& ctx, device_memory /*space*/, side which, triangle part,
          compute_t<T> alpha, dense_block<const T> a, dense_block<T> b) {
  using namespace cuda_blas;
  const cublas_call call(ctx, "trmm", a, b);
  SPLA_CUBLAS(T, trmm, hand(which), fill(part), operation(a), CUBLAS_DIAG_NON_UNIT, size(b.rows),
              size(b.cols), raw(&alpha), raw(a), size(a.pitch), raw(b), size(b.pitch), raw(b),
              size(b.pitch));
}

template <class T>
void trsm(const context& ctx, device_memory /*space*/, side which, triangle part,
          compute_t<T> alpha, dense_block<const T> a, dense_block<T> b, bool is_unit = false) {
  using namespace cuda_blas;
  const cublas_call call(ctx, "trsm", a, b);
  SPLA_CUBLAS(T, trsm, hand(which), fill(part), operation(a),
              is_unit ? CUBLAS_DIAG_UNIT : CUBLAS_DIAG_NON_UNIT, size(b.rows), size(b.cols),
              raw(&alpha), raw(a), size(a.pitch), raw(b), size(b.pitch));
}

}  // namespace spla::detail

#undef SPLA_CUBLAS
#else
namespace spla::detail {
SPLA_NEEDS_LIBRARY(device_memory, gemm, "the cuBLAS headers")
SPLA_NEEDS_LIBRARY(device_memory, symm, "the cuBLAS headers")
SPLA_NEEDS_LIBRARY(device_memory, syrk, "the cuBLAS headers")
SPLA_NEEDS_LIBRARY(device_memory, herk, "the cuBLAS headers")
SPLA_NEEDS_LIBRARY(device_memory, syr2k, "the cuBLAS headers")
SPLA_NEEDS_LIBRARY(device_memory, trmm, "the cuBLAS headers")
SPLA_NEEDS_LIBRARY(device_memory, trsm, "the cuBLAS headers")
}  // namespace spla::detail
#endif
