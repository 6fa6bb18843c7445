// Whether an address is aligned.
#pragma once

#include <cstddef>
#include <cstdint>

namespace spla::detail {

inline bool is_aligned(const void* address, std::size_t bytes) {
  return reinterpret_cast<std::uintptr_t>(address) % bytes == 0;
}

}  // namespace spla::detail
