// Brings a rank the elements of x that its rows use and other ranks hold.
#pragma once

#include <spla/distributed/detail/halo_buffers.h>
#include <spla/distributed/detail/messages.h>
#include <spla/distributed/partition.h>
#include <spla/primitives/copy_elements.h>

#include <cstddef>
#include <cstdint>
#include <exception>
#include <memory>
#include <string_view>
#include <vector>

namespace spla::detail {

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
    const auto asking =
        sort_by_rank(group, wanted, [&](std::uint64_t column) { return columns.owner(column); });
    const auto asked = detail::deliver(group, asking);
    group.together([&] {
      sources_ = runs_of(asking.counts);
      targets_ = runs_of(asked.counts);
      std::vector<Index> own(asked.items.size());
      for (std::size_t k = 0; k < own.size(); ++k) {
        own[k] = static_cast<Index>(asked.items[k] - columns.first());
      }
      sent_ = detail::upload<Space>(ctx, own);
      sent_.detach();
    });
  }

  // What one exchange brings this rank.
  [[nodiscard]] std::size_t message_count() const { return sources_.size(); }
  [[nodiscard]] std::size_t element_count() const { return received_; }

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
