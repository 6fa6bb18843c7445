// Scratch memory that an object keeps for its own calls, so that they never allocate.
#pragma once

#include <spla/core/memory_space.h>
#include <spla/core/scratch.h>

#include <atomic>
#include <cstddef>

namespace spla::detail {

// Host calls use none.
template <class Space>
class kept_scratch {
 public:
  void reserve(const context& /*ctx*/, std::size_t /*bytes*/) {}

  template <class Work>
  void reserve_for(const context& /*ctx*/, const Work& /*work*/) {}

  template <class Work>
  void lend(const context& /*ctx*/, const Work& work) const {
    work();
  }

  [[nodiscard]] std::size_t bytes() const { return 0; }
  [[nodiscard]] bool is_in_a_graph() const { return false; }
};

#if SPLA_HAS_CUDA
template <>
class kept_scratch<device_memory> {
 public:
  // Room for one array of this size.
  void reserve(const context& ctx, std::size_t bytes) {
    scratch_layout layout;
    layout.add<std::byte>(bytes);
    allocate(device_scope(ctx), layout.bytes());
  }

  // As much as a trial run of the work asks for.
  template <class Work>
  void reserve_for(const context& ctx, const Work& work) {
    const device_scope scope(ctx);
    const loan nothing(scope.resources(), {});
    work();
    allocate(scope, scope.resources().loan().most_wanted);
  }

  // Other contexts may be running the same work at the same time, so they use their own memory.
  template <class Work>
  void lend(const context& ctx, const Work& work) const {
    const device_scope scope(ctx);
    const bool capturing = scope.capturing();
    if (capturing) std::atomic_ref(is_in_a_graph_).store(true);
    const bool lends = capturing || &scope.resources() == home_;
    const loan lent(scope.resources(), {block_.data(), lends ? block_.bytes() : 0});
    work();
  }

  [[nodiscard]] std::size_t bytes() const { return block_.bytes(); }
  [[nodiscard]] bool is_in_a_graph() const { return is_in_a_graph_; }

 private:
  class loan {
   public:
    loan(device_resources& borrower, lent_scratch memory) : lent_(&borrower.loan()) {
      *lent_ = memory;
    }
    loan(const loan&) = delete;
    loan& operator=(const loan&) = delete;
    ~loan() { *lent_ = {}; }

   private:
    lent_scratch* lent_;
  };

  void allocate(const device_scope& scope, std::size_t bytes) {
    if (bytes == 0) return;
    block_ = scratch::with_zero_counters(scope, scope.resources().allocate(bytes));
    block_.detach();
    home_ = &scope.resources();
  }

  device_block block_;
  const device_resources* home_ = nullptr;  // only compared
  mutable bool is_in_a_graph_ = false;
};
#endif

}  // namespace spla::detail
