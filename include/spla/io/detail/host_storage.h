// Host memory for data whose size a file decides.
#pragma once

#include <spla/core/buffer.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstddef>
#include <memory>
#include <mutex>
#include <string_view>
#include <vector>

namespace spla::detail {

// The system may grant more than it has and kill the process later, so this is asked first.
inline void require_memory(std::string_view call, std::string_view name, std::size_t count,
                           std::size_t element_bytes) {
  const auto installed = static_cast<std::size_t>(::sysconf(_SC_PHYS_PAGES)) *
                         static_cast<std::size_t>(::sysconf(_SC_PAGESIZE));
  if (count <= installed / element_bytes) return;
  fail<io_exception>(call, count, " ", name, " of ", element_bytes, " bytes need more than the ",
                     installed >> 20U, " MiB of memory that this machine has");
}

// Storage that is about to be filled. Huge pages spare most of the page faults.
template <class T>
buffer<T, host_memory> large_buffer(const context& ctx, std::size_t size) {
  buffer<T, host_memory> storage(ctx, size);
#if defined(MADV_HUGEPAGE)
  constexpr std::size_t huge_page = std::size_t{2} << 20U;
  void* first = storage.data();
  std::size_t bytes = size * sizeof(T);
  if (std::align(huge_page, huge_page, first, bytes) != nullptr) {
    ::madvise(first, bytes - bytes % huge_page, MADV_HUGEPAGE);
  }
#endif
  return storage;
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
