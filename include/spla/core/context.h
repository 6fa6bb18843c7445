// Where device work runs and where its memory comes from. Nothing here calls CUDA.
#pragma once

#include <spla/core/platform.h>

#include <cstddef>
#include <memory>
#include <mutex>
#include <utility>

struct CUstream_st;

namespace spla {

/// `cudaStream_t`, spelled so that it needs no CUDA header.
using stream_handle = CUstream_st*;

/// The caller's own source of device memory. Both calls are made with the context's device current,
/// from whichever thread uses the context or destroys a container.
class device_allocator {
 public:
  virtual ~device_allocator() = default;

  /// Returns `bytes` (never 0) aligned to 256, usable by later work on `stream`, or throws.
  virtual void* allocate(std::size_t bytes, stream_handle stream) = 0;

  /// Takes a block back. Work already queued on `stream` may still be using it.
  virtual void deallocate(void* block, std::size_t bytes, stream_handle stream) noexcept = 0;
};

/// Stands for whichever device is current when a context first does device work.
inline constexpr int current_device = -1;

/// What a `context` is made from.
struct context_options {
  /// The device's number. `stream` must belong to it.
  int device = current_device;
  /// Not owned: it need only exist during each call. Null is the legacy default stream.
  stream_handle stream = nullptr;
  /// Null gives the context a private pool that keeps freed memory until `trim`.
  std::shared_ptr<device_allocator> allocator = nullptr;
};

namespace detail {

// A context's resources on one device, behind function pointers, so that `context` is the same
// class with or without the CUDA headers. Virtual functions would not do: g++ guesses their one
// implementation and emits it, and a host program would then have to link CUDA.
struct device_binding {
  int device;
  void* resources;
  void (*destroy)(void*);
  std::size_t (*reserved_bytes)(void*);
  void (*synchronize)(void*);
  void (*trim)(void*);
  device_binding* next;
};

// The lists here are intrusive, since each standard container adds to every file's compile time.
struct context_state {
  explicit context_state(context_options given) : options(std::move(given)) {}
  context_state(const context_state&) = delete;
  context_state& operator=(const context_state&) = delete;
  ~context_state() {
    while (bindings != nullptr) {
      bindings->destroy(bindings->resources);
      delete std::exchange(bindings, bindings->next);
    }
  }

  std::recursive_mutex in_use;  // guards all below, and the resources of each binding
  context_options options;
  bool is_default = false;  // then it follows the current device, with one binding for each
  device_binding* bindings = nullptr;
};

struct context_access;

}  // namespace detail

/// A device, a stream, a source of memory, scratch memory and vendor handles made on first use.
/// Making one does not start CUDA, and host work ignores it. Copies refer to the same context, and
/// threads that share one take turns. Destroying the last copy waits for the device if the context
/// has used device memory.
///
/// Every algorithm takes a context as an optional first argument, and uses `default_context()`
/// without one. A call "waits" if it blocks the host until the context's stream has caught up.
/// Given no context, these wait for the whole device first and have finished when they return:
/// constructors, `update_values`, `refactor`, the members of containers and factors, and those of
/// `assembly_plan`, `sum_plan` and `product_plan`.
class context {
 public:
  /// The current device, the default stream and a private pool.
  context() : context(context_options{}) {}

  /// The current device, the caller's stream, and a private pool or the caller's allocator.
  explicit context(stream_handle stream, std::shared_ptr<device_allocator> allocator = nullptr)
      : context(context_options{.stream = stream, .allocator = std::move(allocator)}) {}

  explicit context(context_options options)
      : state_(new detail::context_state(std::move(options))) {}

  // No moves, so that no context is ever empty.
  context(const context&) = default;
  context& operator=(const context&) = default;
  ~context() = default;

  /// The stream that the context was given.
  [[nodiscard]] stream_handle stream() const noexcept { return state_->options.stream; }

  /// The device's number, or `current_device` while none is fixed.
  [[nodiscard]] int device() const noexcept { return state_->options.device; }

  /// Waits for all work queued through this context. Throws `cuda_exception` if any failed.
  void synchronize() const {
    const std::scoped_lock lock(state_->in_use);
    for (const auto* at = state_->bindings; at != nullptr; at = at->next)
      at->synchronize(at->resources);
  }

  /// The bytes that the private pool holds, in use or not; 0 with the caller's allocator.
  [[nodiscard]] std::size_t reserved_bytes() const {
    const std::scoped_lock lock(state_->in_use);
    std::size_t bytes = 0;
    for (const auto* at = state_->bindings; at != nullptr; at = at->next)
      bytes += at->reserved_bytes(at->resources);
    return bytes;
  }

  /// Waits, frees the scratch space and hands the pool's unused memory back to the driver.
  void trim() const {
    const std::scoped_lock lock(state_->in_use);
    for (const auto* at = state_->bindings; at != nullptr; at = at->next) at->trim(at->resources);
  }

 private:
  friend struct detail::context_access;
  std::shared_ptr<detail::context_state> state_;
};

namespace detail {

struct context_access {
  static context_state& state(const context& ctx) noexcept { return *ctx.state_; }
};

// Default contexts are never destroyed, since freeing vendor handles at exit can crash. When a
// thread ends, its context is reused by the next thread, so that their number stays bounded.
class default_context_lease {
 public:
  static const context& of_this_thread() {
    if (held() == nullptr) {
      held() = take();
      thread_local const default_context_lease lease;
    }
    return held()->ctx;
  }

  default_context_lease() = default;
  default_context_lease(const default_context_lease&) = delete;
  default_context_lease& operator=(const default_context_lease&) = delete;
  ~default_context_lease() {
    const std::scoped_lock lock(spares().mutex);
    held()->next = spares().idle;
    spares().idle = std::exchange(held(), nullptr);
  }

 private:
  struct entry {
    context ctx;
    entry* next = nullptr;
  };

  struct shelf {
    std::mutex mutex;
    entry* idle = nullptr;
  };

  static shelf& spares() {
    static auto* const instance = new shelf;
    return *instance;
  }

  static entry*& held() {
    thread_local entry* instance = nullptr;
    return instance;
  }

  static entry* take() {
    const std::scoped_lock lock(spares().mutex);
    if (spares().idle == nullptr) {
      auto* made = new entry;
      context_access::state(made->ctx).is_default = true;
      return made;
    }
    return std::exchange(spares().idle, spares().idle->next);
  }
};

}  // namespace detail

/// The calling thread's context for calls that are given none: the current device and the legacy
/// default stream, so that work is ordered with the caller's `cudaMemcpy` and kernels. All threads'
/// defaults share one pool on each device.
inline const context& default_context() { return detail::default_context_lease::of_this_thread(); }

}  // namespace spla
