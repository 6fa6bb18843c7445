// Device memory that one back-end call borrows from its context.
#pragma once

#include <spla/core/checked_size.h>
#include <spla/core/device_scope.h>

#if SPLA_HAS_CUDA
#include <cstddef>
#include <memory>

namespace spla::detail {

// During capture the graph owns what is allocated, so a replay never touches a context's memory.
class graph_allocator final : public device_allocator {
 public:
  // It has no state, so one serves all, and the pointer owns nothing.
  static std::shared_ptr<device_allocator> shared() {
    static auto* const instance = new graph_allocator;
    return {std::shared_ptr<device_allocator>(), instance};
  }

  void* allocate(std::size_t bytes, stream_handle stream) override {
    void* block = nullptr;
    check(cudaMallocAsync(&block, bytes, stream), "allocating scratch memory in a graph");
    return block;
  }

  void deallocate(void* block, std::size_t /*bytes*/, stream_handle stream) noexcept override {
    succeeded(cudaFreeAsync(block, stream));
  }
};

// Adds up the arrays that a call needs, and gives each an aligned offset.
class scratch_layout {
 public:
  template <class T>
  struct reservation {
    std::size_t offset;
  };

  template <class T>
  reservation<T> add(std::size_t count) {
    const reservation<T> added{bytes_};
    const std::size_t bytes = checked_product("context", count, sizeof(T));
    bytes_ += round_up(bytes, device_alignment);
    return added;
  }

  [[nodiscard]] std::size_t bytes() const noexcept { return bytes_; }

 private:
  std::size_t bytes_ = device_alignment;  // the counters come first
};

// The context keeps the memory and only ever grows it, so a repeated call allocates nothing. At
// most one of these may be alive on a context at a time.
class scratch {
 public:
  scratch(const device_scope& scope, const scratch_layout& layout) {
    device_resources& resources = scope.resources();
    lent_scratch& loan = resources.loan();
    loan.most_wanted = greater(loan.most_wanted, layout.bytes());
    if (loan.bytes >= layout.bytes()) {
      base_ = static_cast<std::byte*>(loan.data);
      return;
    }
    if (scope.capturing()) {
      captured_ =
          with_zero_counters(scope, device_block(resources.device(), graph_allocator::shared(),
                                                 scope.stream(), layout.bytes()));
      base_ = static_cast<std::byte*>(captured_.data());
      return;
    }
    if (resources.scratch().bytes() < layout.bytes()) {
      resources.scratch() = {};
      resources.scratch() = with_zero_counters(scope, resources.allocate(layout.bytes()));
    }
    base_ = static_cast<std::byte*>(resources.scratch().data());
  }

  template <class T>
  T* operator[](scratch_layout::reservation<T> room) const {
    return reinterpret_cast<T*>(base_ + room.offset);
  }

  // All zero when a call starts; its kernels must leave them so. That saves a launch to clear them.
  template <class Counters>
  [[nodiscard]] Counters* counters() const {
    static_assert(sizeof(Counters) <= device_alignment);
    return reinterpret_cast<Counters*>(base_);
  }

  static device_block with_zero_counters(const device_scope& scope, device_block block) {
    check(cudaMemsetAsync(block.data(), 0, device_alignment, scope.stream()), "clearing scratch");
    return block;
  }

 private:
  device_block captured_;
  std::byte* base_ = nullptr;
};

}  // namespace spla::detail
#endif
