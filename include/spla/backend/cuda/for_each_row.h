// Gives each row of a tier to a team of lanes.
#pragma once

#include <spla/backend/cuda/launch.h>
#include <spla/backend/common/row_team.h>

#include <cstddef>
#include <cstdint>

namespace spla::detail {

constexpr std::uint32_t most_row_capacity(device_memory /*space*/) {
  return row_team::most_device_capacity;
}

#if SPLA_HAS_KERNELS

inline constexpr std::size_t row_block_threads = 128;

// The largest workspace is one warp's, and `for_each_row` pads it.
inline std::size_t most_row_workspace(const context& ctx, device_memory /*space*/) {
  return device_resources::of(ctx).shared_bytes() - sizeof(uint4);
}

template <class Work>
__global__ void __launch_bounds__(row_block_threads)
    for_each_row_kernel(row_tier tier, std::uint32_t team_bytes, Work work) {
  extern __shared__ uint4 row_workspaces[];
  const int shift = __ffs(static_cast<int>(tier.lanes)) - 1;
  const std::uint32_t offset = (threadIdx.x >> shift) * team_bytes;
  const std::size_t task = lesser(grid_thread() >> shift, tier.count - 1);
  work(row_team{threadIdx.x & (tier.lanes - 1), tier.lanes, tier.capacity,
                reinterpret_cast<std::byte*>(row_workspaces) + offset,
                tier.rows != nullptr ? tier.rows[task] : task, grid_thread() >> shift == task});
}

// `bytes` is what each team's workspace holds.
template <class Work>
void for_each_row(const context& ctx, device_memory /*space*/, const row_tier& tier,
                  std::size_t bytes, const Work& work) {
  constexpr std::size_t warp = 32;
  constexpr std::size_t without_asking = 48 << 10;
  // An odd multiple, so that neighbouring teams start in different banks.
  const std::size_t team_bytes = (ceil_div<std::size_t>(bytes, 16) | 1U) * 16;
  const std::size_t warp_bytes = warp / tier.lanes * team_bytes;
  const std::size_t warps =
      lesser(greater<std::size_t>(without_asking / warp_bytes, 1), row_block_threads / warp);
  const device_scope scope(ctx);
  // Always the most there is, since another thread may launch the kernel for other rows.
  if (warp_bytes > without_asking) {
    check(
        cudaFuncSetAttribute(for_each_row_kernel<Work>, cudaFuncAttributeMaxDynamicSharedMemorySize,
                             static_cast<int>(scope.resources().shared_bytes())),
        "reserving shared memory");
  }
  detail::launch(scope,
                 {ceil_div(tier.count * tier.lanes, warps * warp), static_cast<int>(warps * warp),
                  false, warps * warp_bytes},
                 for_each_row_kernel<Work>, tier, static_cast<std::uint32_t>(team_bytes), work);
}

#else
SPLA_NEEDS_NVCC(most_row_workspace)
SPLA_NEEDS_NVCC(for_each_row)
#endif

}  // namespace spla::detail
