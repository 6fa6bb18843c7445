// Orders a caller's work on the default stream with a context's stream.
#pragma once

#include <spla/core/device_scope.h>

namespace spla::detail {

template <class Work>
void on_default_stream(const context& /*ctx*/, host_memory /*space*/, const Work& work) {
  work();
}

#if SPLA_HAS_CUDA

inline void order_streams(cudaStream_t earlier, cudaStream_t later) {
  if (earlier == later) return;
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "making an event");
  cudaError_t status = cudaEventRecord(event, earlier);
  if (status == cudaSuccess) status = cudaStreamWaitEvent(later, event);
  succeeded(cudaEventDestroy(event));
  check(status, "ordering two streams");
}

// The work comes after all that is on the context's stream, and before all that follows there.
template <class Work>
void on_default_stream(const context& ctx, device_memory /*space*/, const Work& work) {
  const device_scope scope(ctx);
  order_streams(scope.stream(), cudaStreamLegacy);
  work();
  check(cudaGetLastError(), "the caller's operator");
  order_streams(cudaStreamLegacy, scope.stream());
}

#endif

}  // namespace spla::detail
