// Uninitialised, move-only storage in either memory space.
#pragma once

#include <spla/core/checked_size.h>
#include <spla/core/context.h>
#include <spla/core/device_scope.h>
#include <spla/core/memory_space.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <type_traits>
#include <utility>

namespace spla::detail {

class host_block {
 public:
  host_block() = default;

  explicit host_block(std::size_t bytes) : data_(::operator new(bytes, cache_line, std::nothrow)) {
    if (!data_) {
      throw runtime_exception(join("spla: allocating ", bytes, " bytes of host memory failed"));
    }
  }

  void detach() noexcept {}
  [[nodiscard]] void* data() const noexcept { return data_.get(); }
  [[nodiscard]] static context home() { return default_context(); }

 private:
  static constexpr std::align_val_t cache_line{64};

  struct release {
    void operator()(void* data) const noexcept { ::operator delete(data, cache_line); }
  };

  std::unique_ptr<void, release> data_;
};

template <class Space>
struct block_source {
  static_assert(never<Space>,
                "spla: a container lives in spla::host_memory or spla::device_memory, and device "
                "memory needs nvcc or the CUDA headers on the include path");
};

template <>
struct block_source<host_memory> {
  using block = host_block;
  static block allocate(const context& /*ctx*/, std::size_t bytes) { return block(bytes); }
};

#if SPLA_HAS_CUDA
template <>
struct block_source<device_memory> {
  using block = device_block;
  static block allocate(const context& ctx, std::size_t bytes) {
    return device_scope(ctx).resources().allocate(bytes);
  }
};
#endif

// Starts as a temporary of one call. After `detach` it may outlive the context's stream.
template <class T, class Space>
class buffer {
  static_assert(std::is_trivially_copyable_v<T> && !std::is_const_v<T>,
                "spla: a container's elements must be trivially copyable and not const");

 public:
  buffer() = default;

  buffer(const context& ctx, std::size_t size) : size_(size) {
    const std::size_t bytes = checked_product("array1d", size, sizeof(T));
    if (bytes != 0) block_ = block_source<Space>::allocate(ctx, bytes);
  }

  buffer(buffer&& other) noexcept
      : block_(std::move(other.block_)), size_(std::exchange(other.size_, 0)) {}

  buffer& operator=(buffer&& other) noexcept {
    block_ = std::move(other.block_);
    size_ = std::exchange(other.size_, 0);
    return *this;
  }

  ~buffer() = default;

  [[nodiscard]] T* data() const noexcept { return static_cast<T*>(block_.data()); }
  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  [[nodiscard]] std::size_t bytes() const noexcept { return size_ * sizeof(T); }
  [[nodiscard]] context home() const { return block_.home(); }
  void detach() noexcept { block_.detach(); }

 private:
  typename block_source<Space>::block block_;
  std::size_t size_ = 0;
};

template <class... Buffers>
std::size_t bytes_of(const Buffers&... buffers) {
  return (buffers.bytes() + ...);
}

}  // namespace spla::detail
