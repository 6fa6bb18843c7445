// Applies the Q of a QR factorization. Nothing here waits.
#pragma once

#include <spla/backend/cuda/dense_copy.h>
#include <spla/backend/cuda/for_each.h>
#include <spla/backend/cuda/lapack.h>

#include <cstddef>

namespace spla::detail {

#if SPLA_HAS_KERNELS && __has_include(<cusolverDn.h>)

template <class T>
void apply_panel(const cusolver_call& call, dense_block<const T> a, const T* scales, bool adjoint,
                 dense_block<T> c) {
  const auto n = [](std::size_t size) { return narrow("cuSOLVER's ormqr", size); };
  const auto operation = cuda_blas::operation(adjoint ? a.adjoint() : a);
  int length = 0;
  SPLA_CALL_TYPED(T, call.checked, cusolverDn, S, D, C, Z, ormqr_bufferSize, unmqr_bufferSize,
                  call.handle(), CUBLAS_SIDE_LEFT, operation, n(c.rows), n(c.cols), n(a.cols),
                  raw(a), n(a.pitch), raw(scales), raw(c), n(c.pitch), &length);
  if (length < 0) fail("dense::qr", "cuSOLVER's workspace for ", c.rows, " rows overflows 32 bits");
  scratch_layout layout;
  const auto info = layout.add<int>(1);
  const auto work = layout.add<T>(static_cast<std::size_t>(length));
  const scratch memory(call.scope(), layout);
  SPLA_CALL_TYPED(T, call.checked, cusolverDn, S, D, C, Z, ormqr, unmqr, call.handle(),
                  CUBLAS_SIDE_LEFT, operation, n(c.rows), n(c.cols), n(a.cols), raw(a), n(a.pitch),
                  raw(scales), raw(c), n(c.pitch), raw(memory[work]), length, memory[info]);
}

// Given the products of a reflector's tail with C's columns, computes the multiple of the reflector
// to subtract from each column, and subtracts its first element, which is 1.
template <class T>
struct weigh_reflector {
  const T* scale;
  bool adjoint;
  dense_block<T> c;
  T* weights;

  __device__ void operator()(std::size_t j) const {
    const auto tau = detail::read(*scale);
    const auto tail = c.rows > 1 ? spla::conj(detail::read(weights[j])) : compute_t<T>();
    const auto weight = (adjoint ? spla::conj(tau) : tau) * (c.value(0, j) + tail);
    detail::write(weights[j], weight);
    detail::write(c(0, j), c.value(0, j) - weight);
  }
};

template <class T>
struct subtract_reflector {
  const T* tail;
  const T* weights;
  dense_block<T> c;

  __device__ void operator()(std::size_t i, std::size_t j) const {
    detail::write(c(i, j), c.value(i, j) - detail::read(tail[i]) * detail::read(weights[j]));
  }
};

// Applies the reflector in the first column of `a`, with 64-bit sizes and one number a column of C.
template <class T>
void apply_reflector(const context& ctx, dense_block<const T> a, const T* scale, bool adjoint,
                     dense_block<T> c) {
  const device_memory space;
  scratch_layout layout;
  const auto room = layout.add<T>(c.cols);
  const scratch memory(device_scope(ctx), layout);
  const auto tail = a.part(1, 0, a.rows - 1, 1);
  const auto rest = c.part(1, 0, c.rows - 1, c.cols);
  if (!rest.empty()) {
    detail::gemm(ctx, space, 1, rest.read_only().adjoint(), tail, 0,
                 packed_block(memory[room], c.cols, 1));
  }
  detail::for_each(ctx, space, c.cols, weigh_reflector<T>{scale, adjoint, c, memory[room]});
  detail::for_each_element(ctx, space, rest.rows, rest.cols,
                           subtract_reflector<T>{tail.data, memory[room], rest});
}

// ormqr has 32-bit sizes and a workspace of rows times reflectors, so it is given panels. Past some
// millions of rows it refuses even one reflector, so very tall matrices use `apply_reflector`.
template <class T>
void apply_q(const context& ctx, device_memory /*space*/, dense_block<const T> a, const T* scales,
             bool adjoint, dense_block<T> c) {
  constexpr std::size_t most_elements = std::size_t{1} << 27U;
  constexpr std::size_t most_rows = std::size_t{1} << 20U;
  if (a.rows > most_rows) {
    for (std::size_t step = 0; step < a.cols; ++step) {
      const std::size_t k = adjoint ? step : a.cols - 1 - step;
      detail::apply_reflector(ctx, a.part(k, k, a.rows - k, 1), scales + k, adjoint,
                              c.part(k, 0, c.rows - k, c.cols));
    }
    return;
  }
  const cusolver_call call(ctx, "ormqr");
  const auto width = greater<std::size_t>(most_elements / greater(a.pitch, c.pitch), 1);
  const std::size_t panels = ceil_div(a.cols, width);
  for (std::size_t step = 0; step < panels; ++step) {
    const std::size_t k = (adjoint ? step : panels - 1 - step) * width;
    for (std::size_t j = 0; j < c.cols; j += width) {
      detail::apply_panel(call, a.part(k, k, a.rows - k, lesser(width, a.cols - k)), scales + k,
                          adjoint, c.part(k, j, c.rows - k, lesser(width, c.cols - j)));
    }
  }
}

#else
SPLA_NEEDS_NVCC(apply_q)
#endif

}  // namespace spla::detail
