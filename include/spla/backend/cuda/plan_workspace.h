// The memory in which a block of a planned product keeps its window or its sums.
#pragma once

#include <spla/backend/common/plan_layouts.h>
#include <spla/backend/cuda/launch.h>
#include <spla/backend/cuda/warp.h>

#include <cstddef>

#if SPLA_HAS_KERNELS
#include <cuda_pipeline_primitives.h>
#endif

namespace spla::detail {

#if SPLA_HAS_KERNELS

inline plan_hardware hardware_of(const context& ctx, device_memory /*space*/) {
  const device_scope scope(ctx);
  return {.processors = scope.resources().attribute(cudaDevAttrMultiProcessorCount),
          .workspace_bytes = scope.resources().shared_bytes(),
          .line_bytes = 32,
          .packs_steps = true};
}

// It is shared memory. Only elements wider than the plan was sized for may spill to global memory,
// and only their kernels pay for addresses that can be either.
template <bool MaySpill>
struct block_workspace {
  std::size_t bytes = 0;  // for each block; a multiple of 16
  std::byte* spilled = nullptr;

  [[nodiscard]] __device__ std::byte* mine() const {
    extern __shared__ uint4 dynamic_shared[];
    if (MaySpill && spilled != nullptr) return spilled + blockIdx.x * bytes;
    return reinterpret_cast<std::byte*>(dynamic_shared);
  }

  // Starts a copy into the workspace, which from Ampere on passes no register. Both addresses are
  // multiples of `Bytes`.
  template <std::size_t Bytes>
  __device__ void start_copy(void* to, const void* from) const {
    if constexpr (Bytes >= 4) {
      if (!MaySpill || spilled == nullptr) {
        __pipeline_memcpy_async(to, from, Bytes);
        return;
      }
    }
    *static_cast<word<Bytes>*>(to) = *static_cast<const word<Bytes>*>(from);
  }

  // The whole thread block calls this, and then sees all its copies.
  __device__ static void await_copies() {
    __pipeline_commit();
    __pipeline_wait_prior(0);
    __syncthreads();
  }
};

#else

template <class Space>
  requires any_on_device<Space>
plan_hardware hardware_of(const context& /*ctx*/, Space /*space*/) {
  return {};  // the first kernel says that nvcc is needed
}

#endif

}  // namespace spla::detail
