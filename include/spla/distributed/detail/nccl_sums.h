// Adds up device numbers over the ranks without the host, where the build has NCCL.
#pragma once

#include <spla/core/device_scope.h>
#include <spla/distributed/detail/rank_group.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <functional>
#include <memory>

#if defined(SPLA_WITH_NCCL) && SPLA_HAS_KERNELS
#include <nccl.h>
#endif

namespace spla::detail {

struct nccl_sums {
  int device;
  // In place, in the order of the context's stream. Collective. Empty if NCCL cannot be used.
  std::function<void(const context& ctx, void* doubles, std::size_t count)> add_up;
};

// Null if MPI has to add them. Collective.
template <class Space>
const nccl_sums* nccl_for(const context& /*ctx*/, Space /*space*/, rank_group& /*group*/) {
  return nullptr;
}

#if defined(SPLA_WITH_NCCL) && SPLA_HAS_KERNELS

// NCCL needs a GPU of its own for each rank.
inline bool ranks_share_a_gpu(rank_group& group, int device) {
  cudaDeviceProp properties{};
  group.together(
      [&] { check(cudaGetDeviceProperties(&properties, device), "querying the device"); });
  auto names = group.values_of_all(std::bit_cast<std::array<char, 16>>(properties.uuid));
  std::ranges::sort(names);
  return std::ranges::adjacent_find(names) != names.end();
}

inline nccl_sums start_nccl(const context& ctx, rank_group& group) {
  const device_scope scope(ctx);
  const int device = scope.resources().device();
  ncclUniqueId name{};
  if (ranks_share_a_gpu(group, device) ||
      group.any(group.rank() == 0 && ncclGetUniqueId(&name) != ncclSuccess)) {
    return {device, nullptr};
  }
  ncclComm_t raw = nullptr;
  const ncclResult_t status =
      ncclCommInitRank(&raw, group.size(), group.value_of_rank(0, name), group.rank());
  // Aborting involves no other rank. At exit the driver may be gone, so then nothing is freed.
  const std::shared_ptr<ncclComm> comm(raw, [](ncclComm_t made) {
    if (made != nullptr && !is_mpi_finalized()) ncclCommAbort(made);
  });
  if (group.any(status != ncclSuccess)) return {device, nullptr};
  return {device, [comm](const context& of, void* doubles, std::size_t count) {
            const ncclResult_t result = ncclAllReduce(doubles, doubles, count, ncclDouble, ncclSum,
                                                      comm.get(), device_scope(of).stream());
            if (result != ncclSuccess) fail<runtime_exception>("NCCL", ncclGetErrorString(result));
          }};
}

inline const nccl_sums* nccl_for(const context& ctx, device_memory space, rank_group& group) {
  if (group.is_alone()) return nullptr;
  if (!group.nccl) group.nccl = std::make_shared<nccl_sums>(start_nccl(ctx, group));
  const auto* const sums = static_cast<const nccl_sums*>(group.nccl.get());
  return sums->add_up && !group.any(sums->device != device_of(ctx, space)) ? sums : nullptr;
}

#endif

}  // namespace spla::detail
