// A stable radix sort of keys with a payload.
#pragma once

#include <spla/backend/cuda/cub_call.h>
#include <spla/core/buffer.h>
#include <spla/views/array_view.h>

#include <cstddef>
#include <cstdint>

#if SPLA_HAS_KERNELS
#include <cub/device/device_radix_sort.cuh>
#endif

namespace spla::detail {

#if SPLA_HAS_KERNELS

// Orders the payload by the low `bits` of the keys. The keys are left in no particular order.
template <class Payload>
void sort_by_key(const context& ctx, device_memory /*space*/,
                 array_view<std::uint64_t, device_memory> keys,
                 array_view<Payload, device_memory> payload, int bits) {
  if (keys.empty() || bits == 0) return;
  const device_scope scope(ctx);
  const buffer<std::uint64_t, device_memory> spare_keys(ctx, keys.size());
  const buffer<Payload, device_memory> spare_payload(ctx, keys.size());
  cub::DoubleBuffer<std::uint64_t> key_pair(keys.raw_data(), spare_keys.data());
  cub::DoubleBuffer<Payload> payload_pair(payload.raw_data(), spare_payload.data());
  detail::call_cub(scope, "a sort", [&](void* workspace, std::size_t& bytes) {
    return cub::DeviceRadixSort::SortPairs(workspace, bytes, key_pair, payload_pair, keys.size(), 0,
                                           bits, scope.stream());
  });
  if (payload_pair.Current() == payload.raw_data()) return;
  check(cudaMemcpyAsync(payload.raw_data(), payload_pair.Current(), keys.size() * sizeof(Payload),
                        cudaMemcpyDeviceToDevice, scope.stream()),
        "a sort");
}

#else
SPLA_NEEDS_NVCC(sort_by_key)
#endif

}  // namespace spla::detail
