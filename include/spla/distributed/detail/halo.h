// Brings a rank the elements of x that its rows use and other ranks hold.
#pragma once

#include <spla/core/buffer.h>
#include <spla/core/checked_size.h>
#include <spla/distributed/detail/rank_group.h>
#include <spla/distributed/device.h>
#include <spla/distributed/partition.h>
#include <spla/primitives/copy_elements.h>

#include <cstddef>
#include <cstdint>
#include <exception>
#include <memory>
#include <string_view>
#include <vector>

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

// Whatever is posted must be waited for before its memory is touched.
class messages {
 public:
  explicit messages(const rank_group& group) : comm_(group.comm()) {}

  template <class T>
  void send(const T* elements, std::size_t count, int to) {
    post(MPI_Isend, reinterpret_cast<const std::byte*>(elements), count * sizeof(T), to);
  }

  template <class T>
  void receive(T* elements, std::size_t count, int from) {
    post(MPI_Irecv, reinterpret_cast<std::byte*>(elements), count * sizeof(T), from);
  }

  void wait() {
    check_mpi(MPI_Waitall(static_cast<int>(posted_.size()), posted_.data(), MPI_STATUSES_IGNORE),
              "exchanging messages");
    posted_.clear();
  }

 private:
  // MPI counts in an int. Parts with one tag arrive in the order in which they were sent.
  template <class Start, class Byte>
  void post(Start start, Byte* bytes, std::size_t size, int peer) {
    constexpr std::size_t longest = std::size_t{1} << 30U;
    for (std::size_t done = 0; done < size; done += longest) {
      const auto length = static_cast<int>(lesser(size - done, longest));
      check_mpi(start(bytes + done, length, MPI_BYTE, peer, 0, comm_, &posted_.emplace_back()),
                "posting a message");
    }
  }

  MPI_Comm comm_;
  std::vector<MPI_Request> posted_;
};

template <class Index, class T>
struct pack_element {
  const Index* indices;
  const T* x;
  T* packed;

  SPLA_HOST_DEVICE void operator()(std::size_t k) const { detail::write(packed[k], x[indices[k]]); }
};

template <class Index, class Space>
class halo {
 public:
  // `wanted` is ascending, and holds none of this rank's columns. Collective, and waits.
  halo(const context& ctx, std::string_view call, const distributed::partition& columns,
       const std::vector<std::uint64_t>& wanted)
      : messages_(group_of(call, columns)), received_(wanted.size()) {
    rank_group& group = group_of(call, columns);
    std::vector<std::uint64_t> counts(group.size());
    for (const std::uint64_t column : wanted) ++counts[columns.owner(column)];
    sources_ = runs_of(counts);
    check_mpi(
        MPI_Alltoall(MPI_IN_PLACE, 1, MPI_UINT64_T, counts.data(), 1, MPI_UINT64_T, group.comm()),
        "counting the halos");
    targets_ = runs_of(counts);

    std::vector<std::uint64_t> asked;
    group.together([&] { asked.resize(targets_.empty() ? 0 : targets_.back().end()); });
    post(sources_, wanted.data(), targets_, asked.data());
    messages_.wait();
    group.together([&] {
      std::vector<Index> own(asked.size());
      for (std::size_t k = 0; k < own.size(); ++k) {
        own[k] = static_cast<Index>(asked[k] - columns.first());
      }
      sent_ = detail::upload<Space>(ctx, own);
      sent_.detach();
    });
  }

  // Makes room for elements of this size.
  void reserve(const context& ctx, std::size_t element_bytes) {
    if (element_bytes <= element_bytes_ || is_alone()) return;
    buffers_ = std::make_unique<halo_buffers<Space>>(ctx, sent_.size() * element_bytes,
                                                     received_ * element_bytes);
    element_bytes_ = element_bytes;
  }

  // Calls meanwhile() while the messages are in flight, then use(the halo) unless it is empty. The
  // exchange completes even if meanwhile() throws. Call `reserve` first.
  template <class T, class Meanwhile, class Use>
  void exchange(const context& ctx, const T* x, const Meanwhile& meanwhile, const Use& use) {
    if (is_alone()) return meanwhile();
    T* const packed = static_cast<T*>(buffers_->outgoing(ctx));
    detail::for_each(ctx, Space{}, sent_.size(), pack_element<Index, T>{sent_.data(), x, packed});
    buffers_->mark_packed(ctx);
    const auto start = [&] {
      buffers_->await_packed();
      post(targets_, packed, sources_, static_cast<T*>(buffers_->incoming()));
    };
    // Device work is only queued, so there it starts first and overlaps the host's MPI calls.
    if constexpr (!any_on_device<Space>) start();
    std::exception_ptr fault;
    try {
      meanwhile();
    } catch (...) {
      fault = std::current_exception();
    }
    if constexpr (any_on_device<Space>) start();
    messages_.wait();
    if (fault) std::rethrow_exception(fault);
    if (received_ == 0) return;
    use(static_cast<const T*>(buffers_->deliver(ctx, received_ * sizeof(T))));
    buffers_->mark_used(ctx);
  }

 private:
  // One neighbour's part of a buffer.
  struct run {
    int rank;
    std::size_t first;
    std::size_t count;

    [[nodiscard]] std::size_t end() const { return first + count; }
  };

  static std::vector<run> runs_of(const std::vector<std::uint64_t>& counts) {
    std::vector<run> runs;
    for (std::size_t rank = 0; rank < counts.size(); ++rank) {
      if (counts[rank] == 0) continue;
      runs.push_back({static_cast<int>(rank), runs.empty() ? 0 : runs.back().end(), counts[rank]});
    }
    return runs;
  }

  [[nodiscard]] bool is_alone() const { return sources_.empty() && targets_.empty(); }

  template <class T>
  void post(const std::vector<run>& to, const T* outgoing, const std::vector<run>& from,
            T* incoming) {
    for (const run& part : from) messages_.receive(incoming + part.first, part.count, part.rank);
    for (const run& part : to) messages_.send(outgoing + part.first, part.count, part.rank);
  }

  messages messages_;
  std::vector<run> sources_;
  std::vector<run> targets_;
  buffer<Index, Space> sent_;  // indices into this rank's part of x
  std::size_t received_;
  std::size_t element_bytes_ = 0;
  std::unique_ptr<halo_buffers<Space>> buffers_;
};

}  // namespace spla::detail
