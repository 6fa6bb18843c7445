// Combines one term per index, in an order that repeats on one device.
#pragma once

#include <spla/backend/cuda/launch.h>
#include <spla/core/scratch.h>

#include <cstddef>

#if SPLA_HAS_KERNELS
#include <thrust/iterator/counting_iterator.h>

#include <cub/device/device_reduce.cuh>
#endif

namespace spla::detail {

#if SPLA_HAS_KERNELS

// `combine` must be commutative, with Result() as its identity. Waits.
template <class Result, class Term, class Combine>
Result reduce(const context& ctx, device_memory /*space*/, std::size_t count, const Term& term,
              const Combine& combine) {
  if (count == 0) return Result();
  const device_scope scope(ctx);
  std::size_t bytes = 0;
  const auto run = [&](void* workspace, Result* result) {
    check(cub::DeviceReduce::TransformReduce(workspace, bytes,
                                             thrust::counting_iterator<std::size_t>(0), result,
                                             count, combine, term, Result(), scope.stream()),
          "a reduction");
  };
  run(nullptr, nullptr);
  scratch_layout layout;
  const auto result = layout.add<Result>(1);
  const auto workspace = layout.add<std::byte>(bytes);
  const scratch memory(scope, layout);
  run(memory[workspace], memory[result]);
  return scope.fetch(memory[result]);
}

#else
SPLA_NEEDS_NVCC(reduce)
#endif

}  // namespace spla::detail
