// cuSOLVER's statuses, version and handle.
#pragma once

#include <spla/backend/cuda/vendor.h>

#if SPLA_HAS_CUDA
#include <cusolverDn.h>

#include <memory>
#include <string>
#include <string_view>
#include <utility>

namespace spla {

namespace detail {

inline std::string cusolver_status_text(int status) {
  // cuSOLVER has no such function of its own, and its codes have gaps.
  static constexpr std::pair<int, const char*> meanings[] = {
      {CUSOLVER_STATUS_SUCCESS, "success"},
      {CUSOLVER_STATUS_NOT_INITIALIZED, "the library could not start"},
      {CUSOLVER_STATUS_ALLOC_FAILED, "out of memory"},
      {CUSOLVER_STATUS_INVALID_VALUE, "an argument is invalid"},
      {CUSOLVER_STATUS_ARCH_MISMATCH, "the device lacks a needed feature"},
      {CUSOLVER_STATUS_MAPPING_ERROR, "device memory could not be accessed"},
      {CUSOLVER_STATUS_EXECUTION_FAILED, "a kernel failed"},
      {CUSOLVER_STATUS_INTERNAL_ERROR, "an internal error"},
      {CUSOLVER_STATUS_MATRIX_TYPE_NOT_SUPPORTED, "the matrix type is not supported"},
      {CUSOLVER_STATUS_NOT_SUPPORTED, "the operation is not supported"},
      {CUSOLVER_STATUS_ZERO_PIVOT, "a pivot is zero"},
      {CUSOLVER_STATUS_INVALID_LICENSE, "the licence is invalid"},
      {CUSOLVER_STATUS_IRS_PARAMS_NOT_INITIALIZED, "the refinement parameters are not set up"},
      {CUSOLVER_STATUS_IRS_PARAMS_INVALID, "the refinement parameters are invalid"},
      {CUSOLVER_STATUS_IRS_PARAMS_INVALID_PREC, "the refinement precision is invalid"},
      {CUSOLVER_STATUS_IRS_PARAMS_INVALID_REFINE, "the refinement method is invalid"},
      {CUSOLVER_STATUS_IRS_PARAMS_INVALID_MAXITER, "the refinement step limit is invalid"},
      {CUSOLVER_STATUS_IRS_INTERNAL_ERROR, "an internal error in refinement"},
      {CUSOLVER_STATUS_IRS_NOT_SUPPORTED, "this refinement is not supported"},
      {CUSOLVER_STATUS_IRS_OUT_OF_RANGE, "a value is out of range for refinement"},
      {CUSOLVER_STATUS_IRS_NRHS_NOT_SUPPORTED_FOR_REFINE_GMRES,
       "GMRES refinement takes one right-hand side"},
      {CUSOLVER_STATUS_IRS_INFOS_NOT_INITIALIZED, "the refinement report is not set up"},
      {CUSOLVER_STATUS_IRS_INFOS_NOT_DESTROYED, "the refinement report is still in use"},
      {CUSOLVER_STATUS_IRS_MATRIX_SINGULAR, "the matrix is singular"},
      {CUSOLVER_STATUS_INVALID_WORKSPACE, "the workspace is invalid"},
  };
  const char* meaning = "an unknown status";
  for (const auto& [code, text] : meanings) {
    if (code == status) meaning = text;
  }
  return detail::join(meaning, " (cuSOLVER status ", status, ")");
}

inline void check(cusolverStatus_t status, std::string_view action) {
  if (status == CUSOLVER_STATUS_SUCCESS) return;
  throw_vendor_error("cuSOLVER", action, cusolver_status_text(status), status);
}

}  // namespace detail

/// The meaning and number of a cuSOLVER status. Needs no driver.
inline std::string status_text(cusolverStatus_t status) {
  return detail::cusolver_status_text(status);
}

namespace cusolver {

/// The linked library's version, such as "12.0.4". Needs no driver.
inline std::string version() { return detail::vendor_version(cusolverGetProperty); }

/// The context's handle, on its stream, made on first use. The context owns it: leave its stream
/// and modes as they are. Throws `cuda_exception`.
inline cusolverDnHandle_t handle(const context& ctx = default_context()) {
  const detail::device_scope scope(ctx);
  return detail::vendor_handle<cusolverDnHandle_t>(scope, detail::vendor::cusolver, [&] {
    cusolverDnHandle_t made = nullptr;
    detail::check(cusolverDnCreate(&made), "start");
    std::shared_ptr<void> owned(made, cusolverDnDestroy);
    detail::check(cusolverDnSetStream(made, scope.stream()), "start");
    detail::check(cusolverDnSetDeterministicMode(made, CUSOLVER_DETERMINISTIC_RESULTS), "start");
#if CUSOLVER_VER_MAJOR >= 12
    detail::check(cusolverDnSetMathMode(made, CUSOLVER_DEFAULT_MATH), "start");
#endif
    return owned;
  });
}

}  // namespace cusolver
}  // namespace spla
#endif
