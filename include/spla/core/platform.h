// Macros that say which of the CUDA compiler, runtime and Thrust are available.
#pragma once

#if __cplusplus < 202002L
#error "spla needs C++20: compile with -std=c++20"
// A missing include is the only way to stop the compiler before it buries the message above.
#include <spla/needs -std=c++20>
#endif

// SPLA_HAS_KERNELS: kernels can be compiled. SPLA_HAS_CUDA: the CUDA runtime can be called.
// Define SPLA_HOST_ONLY to make a host compiler ignore CUDA headers that are on its path.
#if defined(__CUDACC__)
#define SPLA_HAS_KERNELS 1
#define SPLA_HAS_CUDA 1
#define SPLA_HOST_DEVICE __host__ __device__
#else
#define SPLA_HAS_KERNELS 0
#define SPLA_HOST_DEVICE
#if !defined(SPLA_HOST_ONLY) && __has_include(<cuda_runtime_api.h>)
#define SPLA_HAS_CUDA 1
#else
#define SPLA_HAS_CUDA 0
#endif
#endif

#if SPLA_HAS_CUDA
#include <cuda_runtime_api.h>
#if CUDART_VERSION < 12060
#error "spla needs CUDA 12.6 or later; a host program can ignore an older one with -DSPLA_HOST_ONLY"
#include <spla/needs CUDA 12.6>
#endif
#endif

#if SPLA_HAS_CUDA && __has_include(<thrust/device_ptr.h>)
#define SPLA_HAS_THRUST 1
#else
#define SPLA_HAS_THRUST 0
#endif

// The linker keeps one body per symbol, so a function whose body depends on the macros above lives
// in this inline namespace. Code that launches a kernel needs no tag: only nvcc can compile it.
#if SPLA_HAS_CUDA
#define SPLA_CUDA_TAG with_cuda
#else
#define SPLA_CUDA_TAG without_cuda
#endif

#define SPLA_PRAGMA(...) _Pragma(#__VA_ARGS__)

#if defined(_OPENMP)
#define SPLA_OMP(...) SPLA_PRAGMA(omp __VA_ARGS__)
#else
#define SPLA_OMP(...)
#endif

#if defined(__CUDA_ARCH__)
#define SPLA_UNROLL(...) SPLA_PRAGMA(unroll __VA_ARGS__)
#else
#define SPLA_UNROLL(...)
#endif

namespace spla::detail {

// Lets a static_assert fire only when its template is used.
template <class...>
inline constexpr bool never = false;

}  // namespace spla::detail
