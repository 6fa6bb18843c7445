// Gives each task to a team of threads: a warp, or a whole block.
#pragma once

#include <spla/backend/cuda/launch.h>
#include <spla/backend/cuda/warp.h>
#include <spla/backend/common/team.h>

#include <cstddef>
#include <cstdint>

namespace spla::detail {

#if SPLA_HAS_KERNELS

template <class Work>
inline constexpr int team_block_threads = Work::team_size == 32 ? 256 : Work::team_size;

template <class Work>
__global__ void __launch_bounds__(team_block_threads<Work>)
    for_each_team_kernel(std::size_t tasks, Work work) {
  const team<Work::team_size> mine{grid_thread() / Work::team_size, threadIdx.x % Work::team_size};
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

#else
SPLA_NEEDS_NVCC(for_each_team)
#endif

}  // namespace spla::detail
