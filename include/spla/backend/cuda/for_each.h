// Calls a function for each index, and finds the first index that satisfies one.
#pragma once

#include <spla/backend/cuda/launch.h>
#include <spla/core/scratch.h>

#include <cstddef>

namespace spla::detail {

#if SPLA_HAS_KERNELS

inline constexpr int for_each_threads = 256;
inline constexpr std::size_t for_each_most_blocks = std::size_t{1} << 16U;

template <class Function>
__global__ void __launch_bounds__(for_each_threads)
    for_each_kernel(std::size_t count, Function function) {
  for (std::size_t i = grid_thread(); i < count; i += grid_threads()) function(i);
}

template <class Function>
void for_each(const context& ctx, device_memory /*space*/, std::size_t count,
              const Function& function) {
  if (count == 0) return;
  const auto blocks = ceil_div<std::size_t>(count, for_each_threads);
  detail::launch(device_scope(ctx), {lesser(blocks, for_each_most_blocks), for_each_threads},
                 for_each_kernel<Function>, count, function);
}

template <class Predicate>
struct note_least_match {
  Predicate predicate;
  unsigned long long* least;

  __device__ void operator()(std::size_t i) const {
    // The plain read first avoids atomic contention where the predicate holds everywhere.
    if (predicate(i) && i < *static_cast<volatile unsigned long long*>(least)) atomicMin(least, i);
  }
};

// The least index that satisfies the predicate, or `count`. Waits.
template <class Predicate>
std::size_t find_first(const context& ctx, device_memory space, std::size_t count,
                       const Predicate& predicate) {
  if (count == 0) return 0;
  const device_scope scope(ctx);
  scratch_layout layout;
  const auto least = layout.add<unsigned long long>(1);
  const scratch memory(scope, layout);
  check(cudaMemsetAsync(memory[least], 0xff, sizeof(unsigned long long), scope.stream()),
        "starting a search");
  detail::for_each(ctx, space, count, note_least_match<Predicate>{predicate, memory[least]});
  return lesser<std::size_t>(scope.fetch(memory[least]), count);
}

#else
SPLA_NEEDS_NVCC(for_each)
SPLA_NEEDS_NVCC(find_first)
#endif

}  // namespace spla::detail
