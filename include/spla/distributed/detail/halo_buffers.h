// The memory that a halo travels through.
#pragma once

#include <spla/core/buffer.h>
#include <spla/distributed/device.h>

#include <cstddef>
#include <memory>

namespace spla::detail {

// The halo's send and receive buffers, and their ordering with the context's stream. An exchange
// calls `outgoing`, packs, calls `mark_packed` and `await_packed`, lets MPI fill `incoming`, and
// reads what `deliver` returns until `mark_used`.
template <class Space>
class halo_buffers;

template <>
class halo_buffers<host_memory> {
 public:
  halo_buffers(const context& ctx, std::size_t sent_bytes, std::size_t received_bytes)
      : outgoing_(ctx, sent_bytes), incoming_(ctx, received_bytes) {}

  [[nodiscard]] void* outgoing(const context& /*ctx*/) const { return outgoing_.data(); }
  [[nodiscard]] void* incoming() const { return incoming_.data(); }
  [[nodiscard]] const void* deliver(const context& /*ctx*/, std::size_t /*bytes*/) const {
    return incoming();
  }
  void mark_packed(const context& /*ctx*/) const {}
  void await_packed() const {}
  void mark_used(const context& /*ctx*/) const {}

 private:
  buffer<std::byte, host_memory> outgoing_;
  buffer<std::byte, host_memory> incoming_;
};

#if SPLA_HAS_CUDA

// Both kernels and MPI access the buffers. They are device memory if MPI is CUDA-aware, and
// otherwise pinned host memory, which the packing kernel writes directly.
template <>
class halo_buffers<device_memory> {
 public:
  halo_buffers(const context& ctx, std::size_t sent_bytes, std::size_t received_bytes) {
    const device_scope scope(ctx);
    const bool is_direct = distributed::is_cuda_aware();
    outgoing_ = allocate(sent_bytes, is_direct);
    incoming_ = allocate(received_bytes, is_direct);
    packed_ = make_event();
    used_ = make_event();
    if (is_direct) return;
    landing_ = {ctx, received_bytes};
    landing_.detach();
    cudaStream_t stream = nullptr;
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "making a stream");
    copies_ = {stream, [](cudaStream_t made) { succeeded(cudaStreamDestroy(made)); }};
    wait_for_stream(ctx, device_memory{});
  }

  // The last exchange may have been on another stream.
  [[nodiscard]] void* outgoing(const context& ctx) const {
    check(cudaStreamWaitEvent(device_scope(ctx).stream(), used_.get()), "ordering two streams");
    return outgoing_.get();
  }

  [[nodiscard]] void* incoming() const { return incoming_.get(); }

  // The copy has a stream of its own, so that it runs beside the local product.
  [[nodiscard]] const void* deliver(const context& ctx, std::size_t bytes) const {
    if (landing_.size() == 0) return incoming();
    const device_scope scope(ctx);
    check(cudaMemcpyAsync(landing_.data(), incoming(), bytes, cudaMemcpyDefault, copies_.get()),
          "copying a halo");
    check(cudaStreamSynchronize(copies_.get()), "copying a halo");
    return landing_.data();
  }

  void mark_packed(const context& ctx) const { record(ctx, packed_); }
  void await_packed() const { check(cudaEventSynchronize(packed_.get()), "packing a halo"); }
  void mark_used(const context& ctx) const { record(ctx, used_); }

 private:
  using event = std::shared_ptr<CUevent_st>;

  // Not from the context's pool: a CUDA-aware MPI cannot share pool memory between processes.
  static std::shared_ptr<void> allocate(std::size_t bytes, bool on_device) {
    if (bytes == 0) return nullptr;
    void* block = nullptr;
    check(on_device ? cudaMalloc(&block, bytes) : cudaMallocHost(&block, bytes),
          join("allocating ", bytes, " bytes for a halo"));
    return {block, [on_device](void* made) {
              succeeded(on_device ? cudaFree(made) : cudaFreeHost(made));
            }};
  }

  static event make_event() {
    cudaEvent_t handle = nullptr;
    check(cudaEventCreateWithFlags(&handle, cudaEventDisableTiming), "making an event");
    return {handle, [](cudaEvent_t made) { succeeded(cudaEventDestroy(made)); }};
  }

  static void record(const context& ctx, const event& mark) {
    check(cudaEventRecord(mark.get(), device_scope(ctx).stream()), "recording an event");
  }

  std::shared_ptr<void> outgoing_;
  std::shared_ptr<void> incoming_;
  event packed_;
  event used_;
  std::shared_ptr<CUstream_st> copies_;
  buffer<std::byte, device_memory> landing_;
};

#endif

}  // namespace spla::detail
