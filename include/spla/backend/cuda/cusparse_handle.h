// cuSPARSE's statuses, version and handle.
#pragma once

#include <spla/backend/cuda/vendor.h>

#if SPLA_HAS_CUDA
#include <cusparse.h>

#include <memory>
#include <string>
#include <string_view>

namespace spla {

/// The name and meaning of a cuSPARSE status. Needs no driver.
inline std::string status_text(cusparseStatus_t status) {
  return detail::join(cusparseGetErrorString(status), " (", cusparseGetErrorName(status), ", ",
                      static_cast<int>(status), ")");
}

namespace detail {

inline void check(cusparseStatus_t status, std::string_view action) {
  if (status == CUSPARSE_STATUS_SUCCESS) return;
  throw_vendor_error("cuSPARSE", action, status_text(status), status);
}

}  // namespace detail

namespace cusparse {

/// The linked library's version, such as "12.6.3". Needs no driver.
inline std::string version() { return detail::vendor_version(cusparseGetProperty); }

/// The context's handle, on its stream, made on first use. The context owns it: leave its stream
/// and pointer mode as they are. Throws `cuda_exception`.
inline cusparseHandle_t handle(const context& ctx = default_context()) {
  const detail::device_scope scope(ctx);
  return detail::vendor_handle<cusparseHandle_t>(scope, detail::vendor::cusparse, [&] {
    cusparseHandle_t made = nullptr;
    detail::check(cusparseCreate(&made), "start");
    std::shared_ptr<void> owned(made, cusparseDestroy);
    detail::check(cusparseSetStream(made, scope.stream()), "start");
    return owned;
  });
}

}  // namespace cusparse
}  // namespace spla
#endif
