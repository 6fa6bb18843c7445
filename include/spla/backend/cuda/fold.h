// One kernel that visits every index, adds up the results in a fixed order, and acts on the total.
// backend/common/fold_sums.h describes the work object.
#pragma once

#include <spla/backend/common/fold_sums.h>
#include <spla/backend/cuda/phases.h>
#include <spla/backend/cuda/warp.h>
#include <spla/core/scratch.h>

#include <cstddef>
#include <type_traits>

namespace spla::detail {

#if SPLA_HAS_KERNELS

inline constexpr int fold_threads = 256;
inline constexpr std::size_t most_fold_blocks = 1024;

// Where the blocks of a kernel leave their sums for the last block to add up.
template <class Sums>
class block_sums {
 public:
  // Always the same size, so that the context's scratch memory grows once at most.
  explicit block_sums(const device_scope& scope) {
    constexpr std::size_t most_bytes = 144;
    static_assert(sizeof(Sums) <= most_bytes);
    scratch_layout layout;
    const auto bytes = layout.add<std::byte>(most_fold_blocks * most_bytes);
    const scratch memory(scope, layout);
    of_blocks_ = reinterpret_cast<Sums*>(memory[bytes]);
    arrived_ = memory.counters<unsigned>();
  }

  // Every thread of the grid calls this. It is true in one, whose `mine` is then the total.
  __device__ bool add_up(Sums& mine) const {
    if constexpr (!std::is_empty_v<Sums>) {
      add_over_block(mine);
      if (threadIdx.x == 0) of_blocks_[blockIdx.x] = mine;
    }
    if (!is_last_block(*arrived_)) return false;
    if constexpr (!std::is_empty_v<Sums>) {
      mine = {};
      for (unsigned b = threadIdx.x; b < gridDim.x; b += fold_threads) mine += of_blocks_[b];
      add_over_block(mine);
    }
    return threadIdx.x == 0;
  }

 private:
  // Leaves the block's sum in its first thread.
  __device__ static void add_over_block(Sums& mine) {
    constexpr int warps = fold_threads / warp_size;
    __shared__ shared_array<Sums, warps> of_warps;
    mine = sum_over_lanes(mine);
    if (lane_index() == 0) of_warps.data()[warp_index()] = mine;
    __syncthreads();
    if (warp_index() == 0) mine = sum_over_lanes(of_warps.data()[lane_index() % warps], warps);
  }

  Sums* of_blocks_;
  unsigned* arrived_;
};

template <bool Early, class Work, class Sums>
__global__ void __launch_bounds__(fold_threads)
    fold_kernel(std::size_t count, Work work, block_sums<Sums> blocks) {
  await_previous_kernel<Early>();
  let_next_kernel_start<Early>();
  auto kept = work.begin();
  if (kept.is_void) return;
  const auto tiles = ceil_div<std::size_t>(kept.is_idle ? 0 : count, fold_threads);
  Sums mine{};
  SPLA_UNROLL(1)
  for (std::size_t tile = blockIdx.x; tile < tiles; tile += gridDim.x) {
    const std::size_t i =
        (Work::goes_backwards ? tiles - 1 - tile : tile) * fold_threads + threadIdx.x;
    if (i < count) mine += work(kept, i);
  }
  if constexpr (Work::has_end) {
    if (blocks.add_up(mine)) work.end(kept, mine);
  }
}

// Must not be called during graph capture.
template <class Work>
void fold(const context& ctx, device_memory /*space*/, std::size_t count, const Work& work) {
  using total = decltype(work(work.begin(), 0));
  constexpr bool early = SPLA_CAN_START_EARLY;
  const device_scope scope(ctx);
  const auto tiles = ceil_div<std::size_t>(greater<std::size_t>(count, 1), fold_threads);
  // Many sums take long to add up over a block, and their loads keep memory busy with fewer
  // threads.
  constexpr std::size_t most = sizeof(total) > 64 ? most_fold_blocks / 4 : most_fold_blocks;
  detail::launch(scope, {lesser(tiles, most), fold_threads, early}, fold_kernel<early, Work, total>,
                 count, work, block_sums<total>(scope));
}

#else
SPLA_NEEDS_NVCC(fold)
#endif

}  // namespace spla::detail
