// Launches a kernel on a context's stream, or says that this compiler cannot.
#pragma once

#include <spla/core/checked_size.h>
#include <spla/core/device_scope.h>

#include <cstddef>
#include <cstdint>

// What a host compiler gets in place of the device overload of a back-end function.
#define SPLA_NEEDS_NVCC(name)                                                               \
  template <class Result = std::size_t, class... Args>                                      \
  Result name(const context& /*ctx*/, device_memory /*space*/, const Args&... /*args*/) {   \
    static_assert(never<Args...>,                                                           \
                  "spla: this call runs a kernel on device memory; compile this file with " \
                  "nvcc, as a .cu file");                                                   \
    __builtin_unreachable();                                                                \
  }

#if SPLA_HAS_KERNELS
#include <cuda_runtime.h>

// Launch bounds that let this many blocks share a multiprocessor, on architectures that hold 2048
// threads on each. Elsewhere the compiler chooses.
#if defined(__CUDA_ARCH__) && \
    (__CUDA_ARCH__ == 800 || __CUDA_ARCH__ == 900 || __CUDA_ARCH__ / 100 == 10)
#define SPLA_OCCUPANCY(threads, blocks) __launch_bounds__(threads, blocks)
#else
#define SPLA_OCCUPANCY(threads, blocks) __launch_bounds__(threads)
#endif

namespace spla::detail {

template <int... Architectures>
inline constexpr bool all_hopper_or_later = ((Architectures >= 900) && ...);

// Whether a kernel may start before the previous one ends (programmatic dependent launch). It is a
// template argument of such kernels, so files built for different architectures never share them.
#if defined(__CUDA_ARCH_LIST__)
#define SPLA_CAN_START_EARLY ::spla::detail::all_hopper_or_later<__CUDA_ARCH_LIST__>
#else
#define SPLA_CAN_START_EARLY false
#endif

template <bool Early>
__device__ void let_next_kernel_start() {
#if defined(__CUDA_ARCH__)
  if constexpr (Early) asm volatile("griddepcontrol.launch_dependents;");
#endif
}

template <bool Early>
__device__ void await_previous_kernel() {
#if defined(__CUDA_ARCH__)
  if constexpr (Early) asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

struct grid {
  std::size_t blocks;
  int threads;
  bool starts_early = false;  // then the kernel calls await_previous_kernel
  std::size_t shared_bytes = 0;
};

template <class... Parameters, class... Args>
void launch(const device_scope& scope, grid shape, void (*kernel)(Parameters...),
            const Args&... args) {
  if (shape.blocks == 0) return;
  require_index_fits<std::int32_t>("launch", "the number of thread blocks", shape.blocks);
  if (shape.shared_bytes != 0 && shape.shared_bytes > scope.resources().shared_bytes()) {
    fail<not_implemented_exception>("launch", "a kernel needs ", shape.shared_bytes,
                                    " bytes of shared memory but the device has ",
                                    scope.resources().shared_bytes());
  }
  // Always the maximum, since another thread may launch the kernel with more.
  if (constexpr std::size_t without_asking = 48 << 10; shape.shared_bytes > without_asking) {
    check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                               static_cast<int>(scope.resources().shared_bytes())),
          "reserving shared memory");
  }
  cudaLaunchAttribute early{};
  early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  early.val.programmaticStreamSerializationAllowed = 1;
  cudaLaunchConfig_t config{};
  config.gridDim = dim3(static_cast<unsigned>(shape.blocks));
  config.blockDim = dim3(static_cast<unsigned>(shape.threads));
  config.dynamicSmemBytes = shape.shared_bytes;
  config.stream = scope.stream();
  config.attrs = &early;
  config.numAttrs = shape.starts_early ? 1 : 0;
  check(cudaLaunchKernelEx(&config, kernel, args...), "launching a kernel");
}

__device__ inline std::size_t grid_thread() {
  return std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
}

__device__ inline std::size_t grid_threads() { return std::size_t{gridDim.x} * blockDim.x; }

}  // namespace spla::detail
#endif
