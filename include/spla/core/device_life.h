// Detects a `cudaDeviceReset`.
#pragma once

#include <spla/core/cuda_status.h>

#if SPLA_HAS_CUDA
#include <optional>
#include <utility>

namespace spla::detail {

// A reset destroys the driver's context and everything in it. The next context has the same address
// but a new ID, which only the driver API reports.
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

}  // namespace spla::detail
#endif
