// Device memory: the private pool, and ownership of one block.
#pragma once

#include <spla/core/checked_size.h>
#include <spla/core/context.h>
#include <spla/core/cuda_status.h>

#include <atomic>
#include <cstdint>

namespace spla::detail {

// Marks one call whose work is all on one stream. A block that is allocated and freed inside it is
// freed in stream order with no wait, even if its owner could have outlived the call. It must not
// enclose a caller's own code, which may use other streams.
class call_scope {
 public:
  explicit call_scope(const context& ctx) : stream_(ctx.stream()) {
    static std::atomic<std::uint64_t> count = 0;
    if (outermost() != nullptr) return;
    number_ = ++count;
    outermost() = this;
  }
  call_scope(const call_scope&) = delete;
  call_scope& operator=(const call_scope&) = delete;
  ~call_scope() {
    if (outermost() == this) outermost() = nullptr;
  }

  // The number of the scope that this thread has open on a context's stream, or 0.
  static std::uint64_t open_on(stream_handle stream) noexcept {
    const call_scope* const scope = outermost();
    return scope != nullptr && scope->stream_ == stream ? scope->number_ : 0;
  }

 private:
  static const call_scope*& outermost() noexcept {
    thread_local const call_scope* scope = nullptr;
    return scope;
  }

  stream_handle stream_;
  std::uint64_t number_ = 0;
};

}  // namespace spla::detail

#if SPLA_HAS_CUDA
#include <cstddef>
#include <memory>
#include <mutex>
#include <new>
#include <optional>
#include <utility>

namespace spla::detail {

// Detects a `cudaDeviceReset`, which destroys the driver's context. The next one has the same
// address but a new ID, which only the driver API reports.
class device_life {
 public:
  // Whether the device, which must be current, was reset since the last call.
  bool has_ended(int device) noexcept {
    std::optional<unsigned long long> now = context_number();
    // A new thread, or one that has just reset the device, has no live context yet.
    if (!now && succeeded(cudaSetDevice(device))) now = context_number();
    const auto before = std::exchange(number_, now);
    return before && before != now;
  }

 private:
  static std::optional<unsigned long long> context_number() noexcept {
    using query = int (*)(void* context, unsigned long long* number);
    static const auto ask = [] {
      constexpr unsigned since_version = 12000;
      void* address = nullptr;
      cudaDriverEntryPointQueryResult found{};
      succeeded(cudaGetDriverEntryPointByVersion("cuCtxGetId", &address, since_version,
                                                 cudaEnableDefault, &found));
      return reinterpret_cast<query>(address);
    }();
    unsigned long long number = 0;
    if (ask == nullptr || ask(nullptr, &number) != 0) return std::nullopt;
    return number;
  }

  std::optional<unsigned long long> number_;
};

inline constexpr std::size_t device_alignment = 256;

// Makes a device current and restores the caller's afterwards.
class device_guard {
 public:
  explicit device_guard(int device) : device_guard(device, std::nothrow) {
    if (status_ != cudaSuccess) check(status_, join("selecting device ", device));
  }

  device_guard(int device, std::nothrow_t /*unused*/) noexcept
      : status_(cudaGetDevice(&previous_)) {
    if (!succeeded(status_) || previous_ == device) return;
    status_ = cudaSetDevice(device);
    switched_ = succeeded(status_);
  }

  device_guard(const device_guard&) = delete;
  device_guard& operator=(const device_guard&) = delete;
  ~device_guard() {
    if (switched_) succeeded(cudaSetDevice(previous_));
  }

  // False as the program exits, when the driver may be gone and must not be called directly.
  [[nodiscard]] bool is_current() const noexcept { return status_ == cudaSuccess; }

 private:
  int previous_ = 0;
  cudaError_t status_;
  bool switched_ = false;
};

inline bool is_capturing(stream_handle stream) {
  if (stream == cudaStreamLegacy) return false;
  cudaStreamCaptureStatus status{};
  check(cudaStreamIsCapturing(stream, &status), "querying the stream");
  return status != cudaStreamCaptureStatusNone;
}

// Enabling peer access does not cover a pool's memory, and the caller may do it at any time. So a
// new pool calls open(peer) for every other device for which can_reach(peer, device) holds.
template <class CanReach, class Open>
void open_to_peers(int device, int device_count, const CanReach& can_reach, const Open& open) {
  for (int peer = 0; peer < device_count; ++peer) {
    if (peer != device && can_reach(peer, device)) open(peer);
  }
}

// A stream-ordered pool that keeps what is freed. The device's default pool is left alone.
class private_pool final : public device_allocator {
 public:
  explicit private_pool(int device) : device_(device) {}
  private_pool(const private_pool&) = delete;
  private_pool& operator=(const private_pool&) = delete;
  ~private_pool() override {
    if (pool_ == nullptr) return;
    // The driver would destroy a pool with queued frees during some later wait, and that can
    // deadlock with another thread's wait.
    const device_guard guard(device_, std::nothrow);
    if (!guard.is_current() || life_.has_ended(device_)) return;
    succeeded(cudaDeviceSynchronize());
    succeeded(cudaMemPoolDestroy(pool_));
  }

  // The one that default contexts share; like them it is never destroyed.
  static std::shared_ptr<private_pool> shared(int device) {
    struct entry {
      std::shared_ptr<private_pool> pool;
      const entry* next;
    };
    static auto* const mutex = new std::mutex;
    static const entry* first = nullptr;
    const std::scoped_lock lock(*mutex);
    for (const entry* at = first; at != nullptr; at = at->next) {
      if (at->pool->device_ == device) return at->pool;
    }
    first = new entry{std::make_shared<private_pool>(device), first};
    return first->pool;
  }

  void* allocate(std::size_t bytes, stream_handle stream) override {
    void* block = nullptr;
    // A graph owns what is allocated during capture, and making the pool would end the capture.
    const cudaError_t status = is_capturing(stream)
                                   ? cudaMallocAsync(&block, bytes, stream)
                                   : cudaMallocFromPoolAsync(&block, bytes, pool(), stream);
    if (status != cudaSuccess) check(status, join("allocating ", bytes, " bytes of device memory"));
    return block;
  }

  void deallocate(void* block, std::size_t /*bytes*/, stream_handle stream) noexcept override {
    succeeded(cudaFreeAsync(block, stream));
  }

  std::size_t reserved_bytes() {
    std::uint64_t bytes = 0;
    check(cudaMemPoolGetAttribute(pool(), cudaMemPoolAttrReservedMemCurrent, &bytes),
          "reading the pool's size");
    return bytes;
  }

  void trim() { check(cudaMemPoolTrimTo(pool(), 0), "trimming the pool"); }

 private:
  // Made on first use, so that a context's first call may come during graph capture. A pool from
  // before a device reset is leaked, since containers may still hold its blocks.
  cudaMemPool_t pool() {
    const std::scoped_lock lock(creation_);
    const device_guard guard(device_);
    if (life_.has_ended(device_)) pool_ = nullptr;
    if (pool_ != nullptr) return pool_;
    int supported = 0;
    check(cudaDeviceGetAttribute(&supported, cudaDevAttrMemoryPoolsSupported, device_),
          "querying the device");
    if (supported == 0) {
      fail<not_implemented_exception>("context", "device ", device_,
                                      " has no memory pools; pass a spla::device_allocator");
    }
    cudaMemPoolProps properties{};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location.type = cudaMemLocationTypeDevice;
    properties.location.id = device_;
    check(cudaMemPoolCreate(&pool_, &properties), "creating a memory pool");
    std::uint64_t keep_everything = UINT64_MAX;
    check(cudaMemPoolSetAttribute(pool_, cudaMemPoolAttrReleaseThreshold, &keep_everything),
          "configuring the memory pool");
    grant_peer_access();
    return pool_;
  }

  // Errors are ignored: they must not stop work on this device, and show if the peer ever reads.
  void grant_peer_access() const {
    int count = 0;
    check(cudaGetDeviceCount(&count), "counting the devices");
    const auto can_reach = [](int peer, int device) {
      int can = 0;
      return succeeded(cudaDeviceCanAccessPeer(&can, peer, device)) && can != 0;
    };
    detail::open_to_peers(device_, count, can_reach, [&](int peer) {
      cudaMemAccessDesc access{};
      access.location.type = cudaMemLocationTypeDevice;
      access.location.id = peer;
      access.flags = cudaMemAccessFlagsProtReadWrite;
      succeeded(cudaMemPoolSetAccess(pool_, &access, 1));
    });
  }

  int device_;
  device_life life_;
  std::mutex creation_;
  cudaMemPool_t pool_ = nullptr;
};

// Owns one allocation and keeps its allocator alive. It starts as a temporary of one call, freed in
// the order of that call's stream with no wait.
class device_block {
 public:
  device_block() = default;

  // The device must be current.
  device_block(int device, std::shared_ptr<device_allocator> allocator, stream_handle stream,
               std::size_t bytes)
      : allocator_(std::move(allocator)),
        data_(allocator_->allocate(bytes, stream)),
        bytes_(bytes),
        stream_(stream),
        scope_(open_scope()),
        device_(device) {
    if (data_ == nullptr) {
      fail<runtime_exception>("context", "the allocator returned null for ", bytes, " bytes");
    }
    if (!is_aligned(data_, device_alignment)) {
      allocator_->deallocate(data_, bytes, stream);
      fail<runtime_exception>("context", "the allocator's blocks must be aligned to ",
                              device_alignment, " bytes");
    }
  }

  device_block(device_block&& other) noexcept { swap(other); }
  device_block& operator=(device_block&& other) noexcept {
    device_block(std::move(other)).swap(*this);
    return *this;
  }

  ~device_block() {
    if (data_ == nullptr) return;
    const device_guard guard(device_, std::nothrow);
    const bool waits = is_detached_ && (scope_ == 0 || scope_ != open_scope());
    if (waits) succeeded(cudaDeviceSynchronize());
    allocator_->deallocate(data_, bytes_, waits ? cudaStreamLegacy : stream_);
  }

  // For a block that outlives the call. Views of it may be in use on any stream, and its own
  // stream may be gone, so freeing it waits for the whole device, as cudaFree does.
  void detach() noexcept { is_detached_ = true; }

  // Drops the block without freeing it. After a device reset its address may have been reused.
  void abandon() noexcept {
    data_ = nullptr;
    bytes_ = 0;
  }

  [[nodiscard]] void* data() const noexcept { return data_; }
  [[nodiscard]] std::size_t bytes() const noexcept { return bytes_; }

  // A context that allocates where this block came from.
  [[nodiscard]] context home() const {
    if (data_ == nullptr) return default_context();
    return context(context_options{.device = device_, .allocator = allocator_});
  }

 private:
  [[nodiscard]] std::uint64_t open_scope() const noexcept {
    return call_scope::open_on(stream_ != cudaStreamLegacy ? stream_ : nullptr);
  }

  void swap(device_block& other) noexcept {
    std::swap(allocator_, other.allocator_);
    std::swap(data_, other.data_);
    std::swap(bytes_, other.bytes_);
    std::swap(stream_, other.stream_);
    std::swap(scope_, other.scope_);
    std::swap(device_, other.device_);
    std::swap(is_detached_, other.is_detached_);
  }

  std::shared_ptr<device_allocator> allocator_;
  void* data_ = nullptr;
  std::size_t bytes_ = 0;
  stream_handle stream_ = nullptr;
  std::uint64_t scope_ = 0;
  int device_ = 0;
  bool is_detached_ = false;
};

}  // namespace spla::detail
#endif
