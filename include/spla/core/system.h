// What GPUs and CUDA versions this machine has. Nothing here throws for lack of a driver.
#pragma once

#include <spla/core/cuda_status.h>

#include <cstddef>
#include <string>
#include <vector>

namespace spla {

/// One CUDA device.
struct device_info {
  /// What `cudaSetDevice` and `context_options` take.
  int number = 0;
  std::string name;
  /// 90 for compute capability 9.0.
  int compute_capability = 0;
  int multiprocessors = 0;
  std::size_t memory_bytes = 0;
};

namespace detail {

inline std::string cuda_version_text(int version) {
  return version == 0 ? "none" : join(version / 1000, ".", version % 1000 / 10);
}

}  // namespace detail

inline namespace SPLA_CUDA_TAG {

/// The usable devices: none where there is no GPU or no driver, or in a file built without CUDA.
inline std::vector<device_info> devices() {
  std::vector<device_info> found;
#if SPLA_HAS_CUDA
  int count = 0;
  if (!detail::succeeded(cudaGetDeviceCount(&count))) return found;
  for (int number = 0; number < count; ++number) {
    cudaDeviceProp device{};
    if (!detail::succeeded(cudaGetDeviceProperties(&device, number))) continue;
    found.push_back({number, device.name, 10 * device.major + device.minor,
                     device.multiProcessorCount, device.totalGlobalMem});
  }
#endif
  return found;
}

/// The newest CUDA version that the driver supports, such as "13.0", or "none".
inline std::string driver_version() {
  int version = 0;
#if SPLA_HAS_CUDA
  detail::succeeded(cudaDriverGetVersion(&version));
#endif
  return detail::cuda_version_text(version);
}

/// The version of the CUDA runtime that this file was built with, or "none".
inline std::string runtime_version() {
#if SPLA_HAS_CUDA
  return detail::cuda_version_text(CUDART_VERSION);
#else
  return detail::cuda_version_text(0);
#endif
}

}  // namespace SPLA_CUDA_TAG
}  // namespace spla
