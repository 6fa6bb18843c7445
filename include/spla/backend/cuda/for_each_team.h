// Gives each task to a team of threads: a block, a warp, or some lanes of one.
#pragma once

#include <spla/backend/common/team.h>
#include <spla/backend/cuda/launch.h>
#include <spla/backend/cuda/warp.h>

#include <cstddef>
#include <cstdint>

namespace spla::detail {

#if SPLA_HAS_KERNELS

template <class Work>
inline constexpr int team_block_threads = Work::team_size == 32 ? 256 : Work::team_size;

// Work may limit its registers by naming the blocks that should fit on a multiprocessor.
template <class Work>
inline constexpr int team_resident_blocks = 0;

template <class Work>
  requires(Work::resident_blocks > 0)
inline constexpr int team_resident_blocks<Work> = Work::resident_blocks;

template <class Work>
__global__ void __launch_bounds__(team_block_threads<Work>, team_resident_blocks<Work>)
    for_each_team_kernel(std::size_t tasks, Work work) {
  const team<Work::team_size> mine{
      {}, grid_thread() / Work::team_size, threadIdx.x % Work::team_size};
  if constexpr (requires { typename Work::team_memory; }) {
    static_assert(team_block_threads<Work> == Work::team_size);
    __shared__ shared_array<typename Work::team_memory, 1> memory;
    work(mine, *memory.data());
  } else {
    if (mine.task < tasks) work(mine);
  }
}

template <class Work>
void for_each_team(const context& ctx, device_memory /*space*/, std::size_t tasks,
                   const Work& work) {
  constexpr int threads = team_block_threads<Work>;
  detail::launch(device_scope(ctx),
                 {ceil_div<std::size_t>(tasks * Work::team_size, threads), threads},
                 for_each_team_kernel<Work>, tasks, work);
}

inline constexpr std::size_t lane_team_threads = 128;

// The largest workspace is one warp's, and `for_each_team` pads it.
inline std::size_t most_team_workspace(const context& ctx, device_memory /*space*/) {
  return device_resources::of(ctx).shared_bytes() - sizeof(uint4);
}

template <class Work>
__global__ void __launch_bounds__(lane_team_threads)
    lane_teams_kernel(lane_tasks tasks, std::uint32_t team_bytes, Work work) {
  extern __shared__ uint4 team_workspaces[];
  const int shift = __ffs(static_cast<int>(tasks.lanes)) - 1;
  const std::uint32_t offset = (threadIdx.x >> shift) * team_bytes;
  const std::size_t task = lesser(grid_thread() >> shift, tasks.count - 1);
  work(lane_team{{tasks.lanes, grid_thread() >> shift == task, tasks.capacity,
                  reinterpret_cast<std::byte*>(team_workspaces) + offset},
                 tasks.numbers != nullptr ? tasks.numbers[task] : task,
                 threadIdx.x & (tasks.lanes - 1)});
}

template <class Work>
void for_each_team(const context& ctx, device_memory /*space*/, const lane_tasks& tasks,
                   const Work& work) {
  if (tasks.count == 0) return;
  constexpr std::size_t warp = whole_warp;
  constexpr std::size_t without_asking = 48 << 10;
  // An odd multiple, so that neighbouring teams start in different banks.
  const std::size_t team_bytes = (ceil_div<std::size_t>(tasks.workspace_bytes, 16) | 1U) * 16;
  const std::size_t warp_bytes = warp / tasks.lanes * team_bytes;
  const std::size_t warps =
      lesser(greater<std::size_t>(without_asking / warp_bytes, 1), lane_team_threads / warp);
  const device_scope scope(ctx);
  detail::launch(scope,
                 {ceil_div(tasks.count * tasks.lanes, warps * warp), static_cast<int>(warps * warp),
                  false, warps * warp_bytes},
                 lane_teams_kernel<Work>, tasks, static_cast<std::uint32_t>(team_bytes), work);
}

#else
SPLA_NEEDS_NVCC(for_each_team)
SPLA_NEEDS_NVCC(most_team_workspace)
#endif

}  // namespace spla::detail
