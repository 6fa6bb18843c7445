// Runs work in phases within one kernel, with a grid-wide barrier between them.
#pragma once

#include <spla/backend/cuda/launch.h>

#if SPLA_HAS_KERNELS
#include <cstddef>

namespace spla::detail {

// Every thread of the grid calls this. It is true in the block that calls last, which then sees all
// that the others wrote. The counter is zero before and after.
__device__ inline bool is_last_block(unsigned& arrived) {
  __syncthreads();
  if (gridDim.x == 1) return true;
  bool is_last = false;
  if (threadIdx.x == 0) {
    __threadfence();
    is_last = atomicInc(&arrived, gridDim.x - 1) == gridDim.x - 1;
    __threadfence();
  }
  return __syncthreads_or(static_cast<int>(is_last)) != 0;
}

struct phase_counters {
  unsigned taken;
  unsigned done;
  unsigned blocks_left;
};

// Every thread of the grid calls this, and work(phase, first, step) then covers a phase's items as
// a grid-stride loop would. Blocks take their shares in order, so one only ever waits for blocks
// that are running, and the grid need not fit on the device at once.
// The counters are zero before and after. Returns true in one thread, once all others are done.
template <class Work>
__device__ bool run_phases(phase_counters& counters, unsigned phases, const Work& work) {
  __shared__ unsigned share;
  while (true) {
    if (threadIdx.x == 0) {
      share = atomicAdd(&counters.taken, 1U);
      const unsigned earlier = lesser(share / gridDim.x, phases) * gridDim.x;
      while (*static_cast<volatile unsigned*>(&counters.done) < earlier) __nanosleep(100);
      __threadfence();
    }
    __syncthreads();
    const unsigned phase = share / gridDim.x;
    if (phase >= phases) break;
    work(phase, std::size_t{share % gridDim.x} * blockDim.x + threadIdx.x, grid_threads());
    __threadfence();
    __syncthreads();
    if (threadIdx.x == 0) atomicAdd(&counters.done, 1U);
  }
  if (threadIdx.x != 0 || atomicAdd(&counters.blocks_left, 1U) != gridDim.x - 1) return false;
  counters = {};
  return true;
}

}  // namespace spla::detail
#endif
