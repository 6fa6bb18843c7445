// Host memory for data whose size a file decides.
#pragma once

#include <spla/core/large_storage.h>

#include <cstddef>
#include <mutex>
#include <string_view>
#include <vector>

namespace spla::detail {

inline void require_memory(std::string_view call, std::string_view name, std::size_t count,
                           std::size_t element_bytes) {
  const std::size_t installed = installed_memory();
  if (count <= installed / element_bytes) return;
  fail<io_exception>(call, count, " ", name, " of ", element_bytes, " bytes need more than the ",
                     installed >> 20U, " MiB of memory that this machine has");
}

// Hands out pieces of a few large blocks to any thread. Unlike many small allocations, such blocks
// go back to the system when they are freed. They grow with what has been taken.
template <class T>
class arena {
 public:
  T* take(const context& ctx, std::size_t count) {
    const std::scoped_lock lock(mutex_);
    if (count > room_) {
      blocks_.push_back(large_buffer<T>(ctx, greater(count, lesser(3 * taken_, largest_block))));
      next_ = blocks_.back().data();
      room_ = blocks_.back().size();
    }
    taken_ += count;
    room_ -= count;
    return std::exchange(next_, next_ + count);
  }

  void clear() {
    blocks_.clear();
    next_ = nullptr;
    room_ = taken_ = 0;
  }

 private:
  static constexpr std::size_t largest_block = (std::size_t{64} << 20U) / sizeof(T);

  std::mutex mutex_;
  std::vector<buffer<T, host_memory>> blocks_;
  T* next_ = nullptr;
  std::size_t room_ = 0;
  std::size_t taken_ = 0;
};

}  // namespace spla::detail
