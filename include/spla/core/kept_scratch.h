// Scratch memory that an object keeps for its own calls, so that they never allocate.
#pragma once

#include <spla/core/exclusive_use.h>
#include <spla/core/memory_space.h>
#include <spla/core/scratch.h>

#include <cstddef>
#include <cstdint>
#include <optional>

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
  // Reserves room for one array of this size.
  void reserve(const context& ctx, std::size_t bytes) {
    scratch_layout layout;
    layout.add<std::byte>(bytes);
    allocate(device_scope(ctx), layout.bytes());
  }

  // Reserves as much as a trial run of the work asks for.
  template <class Work>
  void reserve_for(const context& ctx, const Work& work) {
    const device_scope scope(ctx);
    const loan nothing(scope.resources(), {});
    work();
    allocate(scope, scope.resources().loan().most_wanted);
  }

  // Other contexts and graphs may be running the same work at the same time, so each block is lent
  // to one of them only, and the rest use their own memory.
  template <class Work>
  void lend(const context& ctx, const Work& work) const {
    const device_scope scope(ctx);
    const loan lent(scope.resources(), memory_for(scope));
    work();
  }

  [[nodiscard]] std::size_t bytes() const { return for_home_.bytes() + for_graph_.bytes(); }
  [[nodiscard]] bool is_in_a_graph() const { return first_capture_.has_value(); }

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
    for (device_block* block : {&for_home_, &for_graph_}) {
      *block = scratch::with_zero_counters(scope, scope.resources().allocate(bytes));
      block->detach();
    }
    home_ = scope.resources().serial();
  }

  [[nodiscard]] lent_scratch memory_for(const device_scope& scope) const {
    if (!scope.capturing()) {
      return {for_home_.data(), scope.resources().serial() == home_ ? for_home_.bytes() : 0};
    }
    capture now{0, scope.stream()};
    cudaStreamCaptureStatus status{};
    check(cudaStreamGetCaptureInfo(now.stream, &status, &now.number), "querying the stream");
    const auto turn = claims_.turn(default_context());
    if (!first_capture_) first_capture_ = now;
    // Work that asks for no array writes nothing, so any number of graphs may share its block.
    const bool lends = *first_capture_ == now || for_graph_.bytes() == scratch_layout().bytes();
    return {for_graph_.data(), lends ? for_graph_.bytes() : 0};
  }

  // The branches of one graph may run at once too, and each is captured on a stream of its own.
  struct capture {
    unsigned long long number;
    stream_handle stream;

    bool operator==(const capture&) const = default;
  };

  device_block for_home_;
  device_block for_graph_;
  std::uint64_t home_ = 0;
  exclusive_use<host_memory> claims_;
  mutable std::optional<capture> first_capture_;
};
#endif

}  // namespace spla::detail
