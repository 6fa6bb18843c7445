// A context's resources on one device, and the scope in which a back end uses them.
#pragma once

#include <spla/core/context.h>
#include <spla/core/device_block.h>
#include <spla/core/memory_space.h>

#if SPLA_HAS_CUDA
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <utility>
#endif

namespace spla::detail {

inline void wait_for_stream(const context& /*ctx*/, host_memory /*space*/) {}
inline void wait_for_device(const context& /*ctx*/, host_memory /*space*/) {}
inline void wait_for_device(const context& /*ctx*/, any_memory /*space*/) {}

#if SPLA_HAS_CUDA

enum class vendor : std::uint8_t { cusparse, cublas, cusolver };

// Scratch memory that a plan lends to a context for one call.
struct lent_scratch {
  void* data = nullptr;
  std::size_t bytes = 0;
  std::size_t most_wanted = 0;
};

class device_resources {
 public:
  device_resources(const context_state& owner, int device)
      : device_(device),
        // Explicit, since null means another stream under --default-stream per-thread.
        stream_(owner.options.stream != nullptr ? owner.options.stream : cudaStreamLegacy),
        allocator_(owner.options.allocator) {
    if (allocator_) return;
    pool_ =
        owner.is_default ? private_pool::shared(device) : std::make_shared<private_pool>(device);
    allocator_ = pool_;
  }

  device_resources(const device_resources&) = delete;
  device_resources& operator=(const device_resources&) = delete;
  ~device_resources() {
    const device_guard guard(device_, std::nothrow);
    if (guard.is_current()) forget_if_reset();
    scratch_.detach();
    handles_ = {};
  }

  static device_resources& of(const context& ctx) {
    context_state& state = context_access::state(ctx);
    const std::scoped_lock lock(state.in_use);
    int device = state.options.device;
    if (device == current_device) check(cudaGetDevice(&device), "finding a CUDA device");
    if (!state.is_default) state.options.device = device;
    for (const auto* at = state.bindings; at != nullptr; at = at->next) {
      if (at->device == device) return *from(at->resources);
    }
    state.bindings = new device_binding{device,
                                        new device_resources(state, device),
                                        [](void* r) { delete from(r); },
                                        [](void* r) { return from(r)->reserved_bytes(); },
                                        [](void* r) { from(r)->synchronize(); },
                                        [](void* r) { from(r)->trim(); },
                                        state.bindings};
    return *from(state.bindings->resources);
  }

  [[nodiscard]] int device() const noexcept { return device_; }
  [[nodiscard]] stream_handle stream() const noexcept { return stream_; }

  // Unique, even if a later object reuses this one's address.
  [[nodiscard]] std::uint64_t serial() const noexcept { return serial_; }

  [[nodiscard]] std::size_t attribute(cudaDeviceAttr name) const {
    int value = 0;
    check(cudaDeviceGetAttribute(&value, name, device_), "querying the device");
    return static_cast<std::size_t>(value);
  }

  // The most shared memory that a block may have. Tests lower it to that of an older device.
  std::size_t& shared_bytes() {
    if (shared_bytes_ == 0) shared_bytes_ = attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin);
    return shared_bytes_;
  }

  // After a reset, drops the dead resources, to be remade on use. The device must be current.
  void forget_if_reset() noexcept {
    if (!life_.has_ended(device_)) return;
    scratch_.abandon();
    // Destroying a handle would destroy its streams and events a second time.
    for (std::shared_ptr<void>& made : handles_) std::construct_at(&made);
  }

  [[nodiscard]] std::size_t reserved_bytes() const { return pool_ ? pool_->reserved_bytes() : 0; }

  void synchronize() const {
    const device_guard guard(device_);
    check(cudaStreamSynchronize(stream_), "waiting for the stream");
  }

  void trim() {
    const device_guard guard(device_);
    forget_if_reset();
    scratch_ = {};
    synchronize();
    // Containers free their memory on the default stream.
    check(cudaStreamSynchronize(cudaStreamLegacy), "waiting for the default stream");
    if (pool_) pool_->trim();
  }

  [[nodiscard]] device_block allocate(std::size_t bytes) const {
    return {device_, allocator_, stream_, bytes};
  }

  device_block& scratch() noexcept { return scratch_; }
  lent_scratch& loan() noexcept { return loan_; }

  std::shared_ptr<void>& handle(vendor library) {
    return handles_.at(static_cast<std::size_t>(library));
  }

 private:
  static device_resources* from(void* erased) { return static_cast<device_resources*>(erased); }

  // Visible, so that a shared library and its caller count together.
  [[gnu::visibility("default")]] static std::uint64_t next_serial() {
    static std::atomic<std::uint64_t> made = 0;
    return ++made;
  }

  std::uint64_t serial_ = next_serial();
  device_life life_;
  std::size_t shared_bytes_ = 0;
  int device_;
  stream_handle stream_;
  std::shared_ptr<private_pool> pool_;
  std::shared_ptr<device_allocator> allocator_;
  device_block scratch_;
  lent_scratch loan_;
  std::array<std::shared_ptr<void>, 3> handles_;
};

// Every CUDA call is made inside one of these. It makes the context's device current, and locks its
// scratch memory and handles against other threads.
class device_scope {
 public:
  explicit device_scope(const context& ctx)
      : lock_(context_access::state(ctx).in_use),
        resources_(&device_resources::of(ctx)),
        guard_(resources_->device()) {
    resources_->forget_if_reset();
  }

  [[nodiscard]] device_resources& resources() const noexcept { return *resources_; }
  [[nodiscard]] stream_handle stream() const noexcept { return resources_->stream(); }

  [[nodiscard]] bool capturing() const { return is_capturing(stream()); }

  // Copies one object to the host and waits for it.
  template <class T>
  T fetch(const T* on_device) const {
    T value{};
    check(cudaMemcpyAsync(&value, on_device, sizeof(T), cudaMemcpyDeviceToHost, stream()),
          "reading a result");
    resources_->synchronize();
    return value;
  }

 private:
  std::scoped_lock<std::recursive_mutex> lock_;
  device_resources* resources_;
  device_guard guard_;
};

inline void wait_for_stream(const context& ctx, device_memory /*space*/) {
  device_resources::of(ctx).synchronize();
}

inline void wait_for_device(const context& ctx, device_memory /*space*/) {
  const device_scope scope(ctx);
  check(cudaDeviceSynchronize(), "waiting for the device");
}

#else

template <class... Args>
void needs_cuda_headers() {
  static_assert(never<Args...>,
                "spla: device memory needs CUDA; compile this file with nvcc, or put the CUDA "
                "headers on the include path");
}

template <std::same_as<device_memory> Space>
void wait_for_stream(const context& /*ctx*/, Space /*space*/) {
  needs_cuda_headers<Space>();
}

template <std::same_as<device_memory> Space>
void wait_for_device(const context& /*ctx*/, Space /*space*/) {
  needs_cuda_headers<Space>();
}

#endif

// For a call that is given no context, and so cannot know which stream last wrote an operand.
template <class Space>
const context& after_all_streams(Space space) {
  detail::wait_for_device(default_context(), space);
  return default_context();
}

inline int device_of(const context& /*ctx*/, host_memory /*space*/) { return current_device; }

// `after_all_streams` for an object whose device need not be the current one. That device is
// current for as long as this lives.
template <class Space>
struct default_context_on : context {
  explicit default_context_on(int /*device*/) : context(default_context()) {}
};

#if SPLA_HAS_CUDA
inline int device_of(const context& ctx, device_memory /*space*/) {
  return device_resources::of(ctx).device();
}

template <>
struct default_context_on<device_memory> : private device_guard, context {
  explicit default_context_on(int number)
      : device_guard(number), context(after_all_streams(device_memory{})) {}
};
#endif

}  // namespace spla::detail
