// Prefix sums of integers. Floating-point ones would not repeat from run to run.
#pragma once

#include <spla/backend/cuda/cub_call.h>
#include <spla/views/array_view.h>

#include <concepts>
#include <cstddef>

#if SPLA_HAS_KERNELS
#include <cub/device/device_scan.cuh>
#endif

namespace spla::detail {

#if SPLA_HAS_KERNELS

// Replaces each element by the sum of those before it.
template <std::integral T>
void exclusive_scan(const context& ctx, device_memory /*space*/,
                    array_view<T, device_memory> values) {
  if (values.empty()) return;
  const device_scope scope(ctx);
  detail::call_cub(scope, "a scan", [&](void* workspace, std::size_t& bytes) {
    return cub::DeviceScan::ExclusiveSum(workspace, bytes, values.raw_data(), values.size(),
                                         scope.stream());
  });
}

#else
SPLA_NEEDS_NVCC(exclusive_scan)
#endif

}  // namespace spla::detail
