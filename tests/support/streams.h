// Streams and allocators for device tests.
#pragma once

#include <spla/memory.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <new>
#include <vector>

#include "support.h"

namespace test {

static __global__ void spin(long long cycles) {
  const long long start = clock64();
  while (clock64() - start < cycles) {
  }
}

// It is not ordered with the default stream, so work that strays there runs too early.
class lone_stream {
 public:
  lone_stream() {
    REQUIRE(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking) == cudaSuccess);
  }
  lone_stream(const lone_stream&) = delete;
  lone_stream& operator=(const lone_stream&) = delete;
  ~lone_stream() { cudaStreamDestroy(stream_); }

  [[nodiscard]] cudaStream_t get() const { return stream_; }

  // Holds up what is queued next by some tens of milliseconds.
  void stall() const { spin<<<1, 1, 0, stream_>>>(50'000'000); }

 private:
  cudaStream_t stream_ = nullptr;
};

// The CUDA graph of some work on a stream.
class captured {
 public:
  template <class Work>
  captured(const lone_stream& stream, const Work& work) : stream_(stream.get()) {
    REQUIRE(cudaStreamBeginCapture(stream_, cudaStreamCaptureModeGlobal) == cudaSuccess);
    work();
    REQUIRE(cudaStreamEndCapture(stream_, &graph_) == cudaSuccess);
    REQUIRE(cudaGraphInstantiate(&replay_, graph_) == cudaSuccess);
  }
  captured(const captured&) = delete;
  captured& operator=(const captured&) = delete;
  ~captured() {
    cudaGraphExecDestroy(replay_);
    cudaGraphDestroy(graph_);
  }

  void replay() const { REQUIRE(cudaGraphLaunch(replay_, stream_) == cudaSuccess); }

  [[nodiscard]] bool has_only_kernels() const {
    std::vector<cudaGraphNode_t> nodes(64);
    std::size_t count = nodes.size();
    REQUIRE(cudaGraphGetNodes(graph_, nodes.data(), &count) == cudaSuccess);
    nodes.resize(count);
    return count != 0 && std::ranges::all_of(nodes, [](cudaGraphNode_t node) {
             cudaGraphNodeType type{};
             return cudaGraphNodeGetType(node, &type) == cudaSuccess &&
                    type == cudaGraphNodeTypeKernel;
           });
  }

 private:
  cudaStream_t stream_;
  cudaGraph_t graph_ = nullptr;
  cudaGraphExec_t replay_ = nullptr;
};

// Counts its blocks, and refuses the one numbered `failing`.
struct counting_allocator final : spla::device_allocator {
  std::size_t made = 0;
  std::size_t live = 0;
  std::size_t failing = SIZE_MAX;

  void* allocate(std::size_t bytes, spla::stream_handle stream) override {
    void* block = nullptr;
    if (made++ == failing || cudaMallocAsync(&block, bytes, stream) != cudaSuccess) {
      throw std::bad_alloc();
    }
    ++live;
    return block;
  }

  void deallocate(void* block, std::size_t /*bytes*/,
                  spla::stream_handle stream) noexcept override {
    cudaFreeAsync(block, stream);
    --live;
  }
};

}  // namespace test
