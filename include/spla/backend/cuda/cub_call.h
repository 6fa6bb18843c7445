// Runs a CUB device algorithm in the context's scratch memory.
#pragma once

#include <spla/backend/cuda/launch.h>
#include <spla/core/scratch.h>

#if SPLA_HAS_KERNELS
#include <cstddef>
#include <string_view>

namespace spla::detail {

// `call(workspace, bytes)` follows CUB's protocol: with no workspace it only sets `bytes`.
template <class Call>
void call_cub(const device_scope& scope, std::string_view action, const Call& call) {
  std::size_t bytes = 0;
  check(call(nullptr, bytes), action);
  scratch_layout layout;
  const auto workspace = layout.add<std::byte>(bytes);
  const scratch memory(scope, layout);
  check(call(memory[workspace], bytes), action);
}

}  // namespace spla::detail
#endif
