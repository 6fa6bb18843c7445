// cuBLAS's statuses, version and handle.
#pragma once

#include <spla/backend/cuda/vendor.h>

#if SPLA_HAS_CUDA
#include <cublas_v2.h>

#include <memory>
#include <string>
#include <string_view>

namespace spla {

/// The name and meaning of a cuBLAS status. Needs no driver.
inline std::string status_text(cublasStatus_t status) {
  return detail::join(cublasGetStatusString(status), " (", cublasGetStatusName(status), ", ",
                      static_cast<int>(status), ")");
}

namespace detail {

inline void check(cublasStatus_t status, std::string_view action) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  throw_vendor_error("cuBLAS", action, status_text(status), status);
}

}  // namespace detail

namespace cublas {

/// The linked library's version, such as "13.0.0". Needs no driver.
inline std::string version() { return detail::vendor_version(cublasGetProperty); }

/// The context's handle, on its stream, made on first use. The context owns it: leave its stream
/// and pointer mode as they are. Throws `cuda_exception`.
inline cublasHandle_t handle(const context& ctx = default_context()) {
  const detail::device_scope scope(ctx);
  return detail::vendor_handle<cublasHandle_t>(scope, detail::vendor::cublas, [&] {
    cublasHandle_t made = nullptr;
    detail::check(cublasCreate(&made), "start");
    std::shared_ptr<void> owned(made, cublasDestroy);
    detail::check(cublasSetStream(made, scope.stream()), "start");
    return owned;
  });
}

}  // namespace cublas
}  // namespace spla
#endif
