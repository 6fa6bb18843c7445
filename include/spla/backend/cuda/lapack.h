// cuSOLVER. The host's file of this name says what each function does. All but getrs wait.
#pragma once

#include <spla/backend/common/dense_library.h>

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace spla::detail {

constexpr std::int64_t pivot_of(device_memory /*space*/) { return 0; }

// Xgetrf's row swaps compute an offset in 32 bits, and past that give wrong results.
inline void require_lu_shape(device_memory /*space*/, std::string_view call, std::size_t pitch,
                             std::size_t cols) {
  if (checked_product(call, pitch, cols) <= INT32_MAX) return;
  fail(call, "cuSOLVER's LU is unreliable past ", INT32_MAX, " elements, and A has ", pitch, " x ",
       cols);
}

}  // namespace spla::detail

#if SPLA_HAS_CUDA && __has_include(<cusolverDn.h>)
#include <spla/backend/cuda/blas.h>
#include <spla/backend/cuda/cusolver_handle.h>
#include <spla/core/scratch.h>

#include <vector>

namespace spla::detail {

inline void require_dense_call(const context& ctx, device_memory /*space*/, std::string_view call) {
  if (!device_scope(ctx).capturing()) return;
  fail(call, "this call waits for its checks, so it cannot be captured in a CUDA graph");
}

// Null parameters select each routine's default algorithm.
inline constexpr std::nullptr_t default_params = nullptr;

// One call of cuSOLVER's 64-bit interface, with its two workspaces and its `info`.
class cusolver_call {
 public:
  cusolver_call(const context& ctx, const char* routine)
      : scope_(ctx), routine_(routine), handle_(cusolver::handle(ctx)) {}

  void checked(cusolverStatus_t status) const { check(status, routine_); }

  // Both functions take `args` first. `last` follows `info` in the call itself.
  template <class Query, class Routine, class... Last>
  auto with(Query query, Routine routine, Last... last) const {
    return [=, this](auto... args) {
      std::size_t device_bytes = 0;
      std::size_t host_bytes = 0;
      checked(query(handle_, default_params, args..., &device_bytes, &host_bytes));
      std::vector<std::byte> host_work(host_bytes);  // in use until the wait below
      scratch_layout layout;
      const auto info = layout.add<int>(1);
      const auto work = layout.add<std::byte>(device_bytes);
      const scratch memory(scope_, layout);
      check(cudaMemsetAsync(memory[info], 0, sizeof(int), scope_.stream()), routine_);
      const cusolverStatus_t status =
          routine(handle_, default_params, args..., memory[work], device_bytes, host_work.data(),
                  host_bytes, memory[info], last...);
      const int reported = scope_.fetch(memory[info]);
      checked(status);
      if (reported < 0) {
        fail<runtime_exception>("dense", "cuSOLVER's ", routine_, " refused argument ", -reported);
      }
      return static_cast<library_info>(reported);
    };
  }

  [[nodiscard]] const device_scope& scope() const { return scope_; }
  [[nodiscard]] cusolverDnHandle_t handle() const { return handle_; }

 private:
  device_scope scope_;
  const char* routine_;
  cusolverDnHandle_t handle_;
};

template <class T>
library_info potrf(const context& ctx, device_memory /*space*/, dense_block<T> a) {
  using cuda_blas::size;
  constexpr auto type = vendor_type<T>();
  return cusolver_call(ctx, "potrf")
      .with(cusolverDnXpotrf_bufferSize, cusolverDnXpotrf)(CUBLAS_FILL_MODE_LOWER, size(a.rows),
                                                           type, a.data, size(a.pitch), type);
}

template <class T>
library_info getrf(const context& ctx, device_memory /*space*/, dense_block<T> a,
                   std::int64_t* pivots) {
  using cuda_blas::size;
  constexpr auto type = vendor_type<T>();
  // Only the call itself takes the pivots.
  const auto routine = [pivots](auto handle, auto params, auto rows, auto cols, auto a_type,
                                auto data, auto pitch, auto... rest) {
    return cusolverDnXgetrf(handle, params, rows, cols, a_type, data, pitch, pivots, rest...);
  };
  return cusolver_call(ctx, "getrf")
      .with(cusolverDnXgetrf_bufferSize, routine)(size(a.rows), size(a.cols), type, a.data,
                                                  size(a.pitch), type);
}

template <class T>
void getrs(const context& ctx, device_memory /*space*/, dense_block<const T> a,
           const std::int64_t* pivots, bool adjoint, dense_block<T> b) {
  using cuda_blas::size;
  constexpr auto type = vendor_type<T>();
  const auto operation = cuda_blas::operation(adjoint ? a.adjoint() : a);
  const cusolver_call call(ctx, "getrs");
  scratch_layout layout;
  const auto info = layout.add<int>(1);
  const scratch memory(call.scope(), layout);
  // The row swaps are those of getrf, so they too stay within 32-bit offsets.
  const auto most = greater<std::size_t>(INT32_MAX / b.pitch, 1);
  for (std::size_t j = 0; j < b.cols; j += most) {
    call.checked(cusolverDnXgetrs(call.handle(), default_params, operation, size(a.rows),
                                  size(lesser(most, b.cols - j)), type, a.data, size(a.pitch),
                                  pivots, type, &b(0, j), size(b.pitch), memory[info]));
  }
}

template <class T>
void geqrf(const context& ctx, device_memory /*space*/, dense_block<T> a, T* scales) {
  using cuda_blas::size;
  constexpr auto type = vendor_type<T>();
  cusolver_call(ctx, "geqrf")
      .with(cusolverDnXgeqrf_bufferSize, cusolverDnXgeqrf)(size(a.rows), size(a.cols), type, a.data,
                                                           size(a.pitch), type, scales, type);
}

template <class T>
library_info gesvd(const context& ctx, device_memory /*space*/, dense_block<T> a, real_t<T>* s,
                   dense_block<T> u, dense_block<T> vh) {
  using cuda_blas::size;
  constexpr auto type = vendor_type<T>();
  const signed char thin_or_full = u.cols == a.cols ? 'S' : 'A';
  const signed char job = u.empty() ? static_cast<signed char>('N') : thin_or_full;
  return cusolver_call(ctx, "gesvd")
      .with(cusolverDnXgesvd_bufferSize, cusolverDnXgesvd)(
          job, job, size(a.rows), size(a.cols), type, a.data, size(a.pitch),
          vendor_type<real_t<T>>(), s, type, u.data, size(greater(u.pitch, a.rows)), type, vh.data,
          size(greater(vh.pitch, a.cols)), type);
}

// By the polar decomposition. It gives V, not its adjoint, and says how far it had to perturb A.
template <class T>
library_info gesvdp(const context& ctx, device_memory /*space*/, dense_block<T> a, real_t<T>* s,
                    dense_block<T> u, dense_block<T> v, double* perturbation) {
  using cuda_blas::size;
  constexpr auto type = vendor_type<T>();
  return cusolver_call(ctx, "gesvdp")
      .with(cusolverDnXgesvdp_bufferSize, cusolverDnXgesvdp, perturbation)(
          CUSOLVER_EIG_MODE_VECTOR, u.cols == a.cols ? 1 : 0, size(a.rows), size(a.cols), type,
          a.data, size(a.pitch), vendor_type<real_t<T>>(), s, type, u.data, size(u.pitch), type,
          v.data, size(v.pitch), type);
}

template <class T>
library_info heevd(const context& ctx, device_memory /*space*/, dense_block<T> a, real_t<T>* w,
                   bool vectors) {
  using cuda_blas::size;
  constexpr auto type = vendor_type<T>();
  return cusolver_call(ctx, "syevd")
      .with(cusolverDnXsyevd_bufferSize, cusolverDnXsyevd)(
          vectors ? CUSOLVER_EIG_MODE_VECTOR : CUSOLVER_EIG_MODE_NOVECTOR, CUBLAS_FILL_MODE_LOWER,
          size(a.rows), type, a.data, size(a.pitch), vendor_type<real_t<T>>(), w, type);
}

}  // namespace spla::detail
#else
namespace spla::detail {
SPLA_NEEDS_LIBRARY(device_memory, require_dense_call, "the cuSOLVER headers")
}  // namespace spla::detail
#endif
