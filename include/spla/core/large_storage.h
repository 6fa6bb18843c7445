// Storage that may be a large share of the machine's memory.
#pragma once

#include <spla/core/buffer.h>
#include <sys/mman.h>
#include <unistd.h>

#include <concepts>
#include <cstddef>
#include <memory>

namespace spla::detail {

// The system may overcommit and kill the process later, so callers compare with this first.
inline std::size_t installed_memory() {
  return static_cast<std::size_t>(::sysconf(_SC_PHYS_PAGES)) *
         static_cast<std::size_t>(::sysconf(_SC_PAGESIZE));
}

// Gives the system advice on the whole pages, of this size, that lie within the elements.
template <class T>
void advise_on_pages(T* elements, std::size_t count, std::size_t page, int advice) {
  void* first = elements;
  std::size_t bytes = count * sizeof(T);
  if (std::align(page, page, first, bytes) != nullptr)
    ::madvise(first, bytes - bytes % page, advice);
}

// For host elements that are about to be freed, whose memory malloc might otherwise keep.
template <class T>
void return_to_system(T* elements, std::size_t count) {
  advise_on_pages(elements, count, static_cast<std::size_t>(::sysconf(_SC_PAGESIZE)),
                  MADV_DONTNEED);
}

// For storage that is about to be filled. On the host, huge pages avoid most of the page faults.
template <class T, class Space = host_memory>
buffer<T, Space> large_buffer(const context& ctx, std::size_t size) {
  buffer<T, Space> storage(ctx, size);
#if defined(MADV_HUGEPAGE)
  if constexpr (std::same_as<Space, host_memory>) {
    constexpr std::size_t huge_page = std::size_t{2} << 20U;
    advise_on_pages(storage.data(), size, huge_page, MADV_HUGEPAGE);
  }
#endif
  return storage;
}

}  // namespace spla::detail
