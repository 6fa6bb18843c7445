// Times work on the default stream, and names the device.
#pragma once

#include <spla/memory.h>
#include <spla/system.h>

#include <chrono>
#include <string>

namespace bench {

inline std::string device_and_runtime() {
  const auto devices = spla::devices();
  return (devices.empty() ? "No GPU" : devices.front().name) + ", CUDA " + spla::runtime_version();
}

// From before the first of `repeats` calls to the end of the last one's device work, per call.
// Where launching takes longer than running, that is what is measured.
template <class Call>
double device_microseconds(int repeats, const Call& call) {
  using spla::detail::check;
  cudaEvent_t start = nullptr;
  cudaEvent_t stop = nullptr;
  check(cudaEventCreate(&start), "timing");
  check(cudaEventCreate(&stop), "timing");
  check(cudaEventRecord(start), "timing");
  for (int i = 0; i < repeats; ++i) call();
  check(cudaEventRecord(stop), "timing");
  check(cudaEventSynchronize(stop), "timing");
  float milliseconds = 0;
  check(cudaEventElapsedTime(&milliseconds, start, stop), "timing");
  check(cudaEventDestroy(start), "timing");
  check(cudaEventDestroy(stop), "timing");
  return 1000.0 * milliseconds / repeats;
}

// The time that the host waits for work that starts and ends on an idle device.
template <class Call>
double waiting_microseconds(const Call& call) {
  spla::detail::check(cudaDeviceSynchronize(), "timing");
  const auto start = std::chrono::steady_clock::now();
  call();
  spla::detail::check(cudaDeviceSynchronize(), "timing");
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start)
      .count();
}

}  // namespace bench
