// A lock for the mutable scratch memory of a const object, for both threads and streams.
#pragma once

#include <spla/core/device_scope.h>

#include <memory>
#include <mutex>

namespace spla::detail {

// A member of the object. Hold `turn(ctx)` while a call reads or writes the object's mutable state.
// The lock is recursive, and a copy has a lock of its own.
template <class Space>
class exclusive_use {
 public:
  exclusive_use() = default;
  exclusive_use(const exclusive_use& /*other*/) noexcept {}
  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment,cert-oop54-cpp): nothing is copied
  exclusive_use& operator=(const exclusive_use& /*other*/) noexcept { return *this; }
  ~exclusive_use() = default;

  [[nodiscard]] std::unique_lock<std::recursive_mutex> turn(const context& /*ctx*/) const {
    return std::unique_lock(mutex_);
  }

 private:
  mutable std::recursive_mutex mutex_;
};

#if SPLA_HAS_CUDA
// Device work outlasts the call that queued it, so a turn's stream also waits for the previous
// turn's work; the host does not. During graph capture nothing is ordered, as the graph runs later.
template <>
class exclusive_use<device_memory> {
 public:
  class held_turn {
   public:
    held_turn(const exclusive_use& owner, const context& ctx)
        : lock_(owner.host_.turn(ctx)), scope_(ctx) {
      if (scope_.capturing()) return;
      if (!owner.last_work_) {
        cudaEvent_t made = nullptr;
        check(cudaEventCreateWithFlags(&made, cudaEventDisableTiming), "making an event");
        owner.last_work_.reset(made);
      }
      check(cudaStreamWaitEvent(scope_.stream(), owner.last_work_.get()), "ordering two streams");
      last_work_ = owner.last_work_.get();
    }
    held_turn(const held_turn&) = delete;
    held_turn& operator=(const held_turn&) = delete;
    ~held_turn() {
      if (last_work_ != nullptr) succeeded(cudaEventRecord(last_work_, scope_.stream()));
    }

   private:
    std::unique_lock<std::recursive_mutex> lock_;
    device_scope scope_;
    cudaEvent_t last_work_ = nullptr;
  };

  exclusive_use() = default;
  exclusive_use(const exclusive_use& /*other*/) noexcept {}
  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment,cert-oop54-cpp): nothing is copied
  exclusive_use& operator=(const exclusive_use& /*other*/) noexcept { return *this; }
  ~exclusive_use() = default;

  [[nodiscard]] held_turn turn(const context& ctx) const { return {*this, ctx}; }

 private:
  struct destroy_event {
    void operator()(cudaEvent_t event) const noexcept { succeeded(cudaEventDestroy(event)); }
  };

  exclusive_use<host_memory> host_;
  mutable std::unique_ptr<CUevent_st, destroy_event> last_work_;
};
#endif

}  // namespace spla::detail
