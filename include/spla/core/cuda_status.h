// CUDA runtime status codes as text and as exceptions.
#pragma once

#include <spla/core/exception.h>

#if SPLA_HAS_CUDA
#include <cuda_runtime_api.h>

#include <string>
#include <string_view>

namespace spla {

/// The name and meaning of a CUDA runtime status. Needs no driver.
inline std::string status_text(cudaError_t status) {
  const bool no_gpu = status == cudaErrorNoDevice || status == cudaErrorInsufficientDriver ||
                      status == cudaErrorStubLibrary;
  return detail::join(no_gpu ? "no usable GPU or driver: " : "", cudaGetErrorString(status), " (",
                      cudaGetErrorName(status), ", ", static_cast<int>(status), ")");
}

namespace detail {

// Also clears a failure from the runtime, where the caller's next cudaGetLastError would see it.
inline bool succeeded(cudaError_t status) noexcept {
  if (status != cudaSuccess) static_cast<void>(cudaGetLastError());
  return status == cudaSuccess;
}

inline void check(cudaError_t status, std::string_view action) {
  if (succeeded(status)) return;
  throw cuda_exception(join("spla: ", action, " failed: ", status_text(status)), "CUDA", status);
}

}  // namespace detail
}  // namespace spla
#endif
