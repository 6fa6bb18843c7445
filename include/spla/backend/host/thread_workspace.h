// The host's counterpart of shared memory.
#pragma once

#include <spla/core/buffer.h>

#include <cstddef>

namespace spla::detail {

// Memory that a thread keeps from call to call. Each use names its own Purpose.
template <class T, class Purpose>
T* thread_workspace(std::size_t count) {
  thread_local buffer<T, host_memory> kept;
  if (kept.size() < count) kept = {default_context(), count};
  return kept.data();
}

}  // namespace spla::detail
