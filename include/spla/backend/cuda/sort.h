// A stable radix sort of keys with a payload.
#pragma once

#include <spla/backend/cuda/cub_call.h>

#include <cstddef>

#if SPLA_HAS_KERNELS
#include <cub/device/device_radix_sort.cuh>
#endif

namespace spla::detail {

#if SPLA_HAS_KERNELS

// Sorts by the low `bits` of the keys. Returns true if the result is in the spare arrays.
template <class Key, class Payload>
bool radix_sort(const context& ctx, device_memory /*space*/, std::size_t count, int bits, Key* keys,
                Payload* payload, Key* spare_keys, Payload* spare_payload) {
  const device_scope scope(ctx);
  cub::DoubleBuffer<Key> key_pair(keys, spare_keys);
  cub::DoubleBuffer<Payload> payload_pair(payload, spare_payload);
  detail::call_cub(scope, "a sort", [&](void* workspace, std::size_t& bytes) {
    return cub::DeviceRadixSort::SortPairs(workspace, bytes, key_pair, payload_pair, count, 0, bits,
                                           scope.stream());
  });
  return key_pair.Current() != keys;
}

#else
SPLA_NEEDS_NVCC(radix_sort)
#endif

}  // namespace spla::detail
