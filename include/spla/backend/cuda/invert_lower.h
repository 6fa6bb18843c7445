// The inverse of a lower triangular matrix. A triangular solve is one long chain of steps, so this
// inverts small diagonal blocks all at once and then doubles their size by batched products.
#pragma once

#include <spla/backend/cuda/blas.h>
#include <spla/backend/cuda/for_each.h>

#include <bit>
#include <cstddef>

namespace spla::detail {

#if SPLA_HAS_KERNELS

template <class T>
struct invert_small_blocks {
  static constexpr int side = 16;

  dense_block<const T> lower;
  dense_block<T> inverse;

  __device__ void operator()(std::size_t j) const {
    const std::size_t first = j / side * side;
    T column[side];
    SPLA_UNROLL()
    for (int i = 0; i < side; ++i) {
      T rest = first + i == j ? T(1) : T();
      SPLA_UNROLL()
      for (int k = 0; k < i; ++k) rest -= lower(first + i, first + k) * column[k];
      column[i] = rest / spla::real(lower(first + i, first + i));
    }
    SPLA_UNROLL()
    for (int i = 0; i < side; ++i) inverse(first + i, j) = column[i];
  }
};

// For float or complex float, with a real diagonal. `inverse` holds the identity beforehand. What
// lies above the diagonal of `lower` may be lost.
template <class T>
void invert_lower(const context& ctx, device_memory space, dense_block<T> lower,
                  dense_block<T> inverse) {
  using cuda_blas::size;
  constexpr std::size_t smallest = invert_small_blocks<T>::side;
  const std::size_t n = lower.rows;
  if (n < smallest || !std::has_single_bit(n)) {
    return detail::trsm(ctx, space, side::left, triangle::lower, 1, lower.read_only(), inverse);
  }
  detail::for_each(ctx, space, n, invert_small_blocks<T>{lower.read_only(), inverse});
  const cublas_call call(ctx, "gemm", lower, inverse);
  for (std::size_t half = smallest; half < n; half *= 2) {
    // C = alpha A B, and the same for each later pair of diagonal blocks.
    const auto for_each_pair = [&](T alpha, dense_block<T> a, dense_block<T> b, dense_block<T> c) {
      const auto stride = [&](const dense_block<T>& m) { return size(2 * half * (m.pitch + 1)); };
      constexpr cudaDataType type = vendor_type<T>();
      const T zero{};
      call.checked(cublasGemmStridedBatchedEx_64(
          call.handle, CUBLAS_OP_N, CUBLAS_OP_N, size(half), size(half), size(half), &alpha, a.data,
          type, size(a.pitch), stride(a), b.data, type, size(b.pitch), stride(b), &zero, c.data,
          type, size(c.pitch), stride(c), size(n / (2 * half)), CUBLAS_COMPUTE_32F,
          CUBLAS_GEMM_DEFAULT));
    };
    const auto between = lower.part(0, half, half, half);
    for_each_pair(1, lower.part(half, 0, half, half), inverse, between);
    for_each_pair(-1, inverse.part(half, half, half, half), between,
                  inverse.part(half, 0, half, half));
  }
}

#else
SPLA_NEEDS_NVCC(invert_lower)
#endif

}  // namespace spla::detail
