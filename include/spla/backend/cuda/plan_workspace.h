// The memory in which a block of a planned product keeps its window or its sums.
#pragma once

#include <spla/backend/common/plan_layouts.h>
#include <spla/backend/cuda/launch.h>

#include <cstddef>

namespace spla::detail {

#if SPLA_HAS_KERNELS

inline plan_hardware hardware_of(const context& ctx, device_memory /*space*/) {
  const device_scope scope(ctx);
  return {scope.resources().attribute(cudaDevAttrMultiProcessorCount),
          scope.resources().shared_bytes()};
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
};

#else

template <class Space>
  requires any_on_device<Space>
plan_hardware hardware_of(const context& /*ctx*/, Space /*space*/) {
  return {};  // the first kernel says that nvcc is needed
}

#endif

}  // namespace spla::detail
