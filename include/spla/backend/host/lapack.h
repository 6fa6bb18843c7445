// LAPACK. Every matrix is stored by columns and is not empty; inputs are overwritten as in LAPACK.
#pragma once

#include <spla/backend/common/dense_library.h>

#include <cstddef>
#include <limits>
#include <vector>

namespace spla::detail {

// LAPACK's documented workspace sizes, in 64 bits. Its own queries compute in its integers, so a
// large size wraps to a small one, which the routine then accepts and overruns.

// Counts of elements. Only the complex routines take reals.
struct lapack_workspace {
  std::size_t values;
  std::size_t reals;
  std::size_t integers;

  template <class Integer>
  void require_within() const {
    narrow<Integer>("LAPACK's workspace", greater(values, greater(reals, integers)));
  }
};

// For rows >= cols, and a U of `u_cols` columns, which is 0 for the values alone.
template <class T>
lapack_workspace gesdd_workspace(std::size_t rows, std::size_t cols, std::size_t u_cols) {
  const auto per_column = [&](std::size_t count) { return checked_product("dense", cols, count); };
  const std::size_t integers = per_column(8);
  if constexpr (complex_value<T>) {
    if (u_cols == 0) return {per_column(2) + rows, per_column(7), integers};
    return {per_column(cols + 2) + (u_cols == cols ? cols : rows),
            per_column(greater(5 * cols + 7, 2 * (rows + cols) + 1)), integers};
  } else {
    if (u_cols == 0) return {per_column(3) + greater(rows, per_column(7)), 0, integers};
    // Only a matrix that is tall enough to be reduced by QR first needs a fourth square.
    const std::size_t squares = rows >= cols * 11 / 6 ? 4 : 3;
    return {per_column(squares * cols + 7) + rows, 0, integers};
  }
}

template <class T>
lapack_workspace heevd_workspace(std::size_t size, bool vectors) {
  const auto per_column = [&](std::size_t count) { return checked_product("dense", size, count); };
  if (!vectors) return {per_column(2) + 1, complex_value<T> ? size : 0, 1};
  const std::size_t most = per_column(2 * size + 6) + 1;
  const std::size_t integers = per_column(5) + 3;
  if (complex_value<T>) return {per_column(size + 2), most, integers};
  return {most, 0, integers};
}

// The length that a query returned, or the documented minimum if the query has overflowed.
template <class Integer>
std::size_t workspace_length(std::size_t least, double wanted) {
  // LAPACK returns the length as a float, which may have rounded it down.
  const double padded = wanted * 1.0001 + 1;
  const bool fits =
      padded >= 1 && padded < static_cast<double>(std::numeric_limits<Integer>::max());
  return greater<std::size_t>(least, fits ? static_cast<std::size_t>(padded) : 1);
}

}  // namespace spla::detail

#if __has_include(<lapack.h>)
#include <lapack.h>

#define SPLA_LAPACK(T, real_name, complex_name, ...) \
  SPLA_CALL_TYPED(T, static_cast<void>, LAPACK_, s, d, c, z, real_name, complex_name, __VA_ARGS__)

namespace spla::detail {

constexpr lapack_int pivot_of(host_memory /*space*/) { return 0; }

// A size that lives to the end of the call that is given its address.
class lapack_size {
 public:
  explicit lapack_size(std::size_t size) : size_(narrow<lapack_int>("LAPACK", size)) {}
  operator const lapack_int*() const { return &size_; }

 private:
  lapack_int size_;
};

inline library_info checked_info(lapack_int info, const char* routine) {
  if (info < 0) fail<runtime_exception>("dense", "LAPACK's ", routine, " refused argument ", -info);
  return static_cast<library_info>(info);
}

// Calls routine(work, length) twice: with length -1 to query the size in work[0], and then to do
// the work. `least` is the documented minimum.
template <class T, class Routine>
void with_workspace(std::vector<compute_t<T>>& work, std::size_t least, const Routine& routine) {
  narrow<lapack_int>("LAPACK's workspace", least);
  compute_t<T> wanted{};
  const lapack_int query = -1;
  routine(&wanted, &query);
  const std::size_t length = workspace_length<lapack_int>(least, spla::real(wanted));
  if (work.size() < length) work.resize(length);
  routine(work.data(), lapack_size(length));
}

template <class T>
library_info potrf(const context& /*ctx*/, host_memory /*space*/, dense_block<T> a) {
  using n = lapack_size;
  lapack_int info = 0;
  SPLA_LAPACK(T, potrf, potrf, "L", n(a.rows), raw(a), n(a.pitch), &info);
  return checked_info(info, "potrf");
}

template <class T>
library_info getrf(const context& /*ctx*/, host_memory /*space*/, dense_block<T> a,
                   lapack_int* pivots) {
  using n = lapack_size;
  lapack_int info = 0;
  SPLA_LAPACK(T, getrf, getrf, n(a.rows), n(a.cols), raw(a), n(a.pitch), pivots, &info);
  return checked_info(info, "getrf");
}

template <class T>
void getrs(const context& /*ctx*/, host_memory /*space*/, dense_block<const T> a,
           const lapack_int* pivots, bool adjoint, dense_block<T> b) {
  using n = lapack_size;
  lapack_int info = 0;
  SPLA_LAPACK(T, getrs, getrs, adjoint ? "C" : "N", n(a.rows), n(b.cols), raw(a), n(a.pitch),
              pivots, raw(b), n(b.pitch), &info);
  checked_info(info, "getrs");
}

template <class T>
void geqrf(const context& /*ctx*/, host_memory /*space*/, dense_block<T> a, T* scales) {
  using n = lapack_size;
  lapack_int info = 0;
  std::vector<compute_t<T>> workspace;
  with_workspace<T>(workspace, a.cols, [&](compute_t<T>* work, const lapack_int* length) {
    SPLA_LAPACK(T, geqrf, geqrf, n(a.rows), n(a.cols), raw(a), n(a.pitch), raw(scales), raw(work),
                length, &info);
  });
  checked_info(info, "geqrf");
}

// C = Q C, or Q^H C, where Q has one reflector for each column of `a`. LAPACK writes to `a` and
// restores it, so two threads may not share one.
template <class T>
void apply_q(const context& /*ctx*/, host_memory /*space*/, dense_block<const T> a, const T* scales,
             bool adjoint, dense_block<T> c) {
  using n = lapack_size;
  constexpr const char* reversed = complex_value<T> ? "C" : "T";
  lapack_int info = 0;
  thread_local std::vector<compute_t<T>> workspace;  // small, and kept for the next solve
  with_workspace<T>(workspace, c.cols, [&](compute_t<T>* work, const lapack_int* length) {
    SPLA_LAPACK(T, ormqr, unmqr, "L", adjoint ? reversed : "N", n(c.rows), n(c.cols), n(a.cols),
                raw(a), n(a.pitch), raw(scales), raw(c), n(c.pitch), raw(work), length, &info);
  });
  checked_info(info, "ormqr");
}

// A has no more columns than rows. U is thin or square; it and Vh are empty for the values alone.
template <class T>
library_info gesvd(const context& /*ctx*/, host_memory /*space*/, dense_block<T> a, real_t<T>* s,
                   dense_block<T> u, dense_block<T> vh) {
  using n = lapack_size;
  const char* const thin_or_full = u.cols == a.cols ? "S" : "A";
  const char* const job = u.empty() ? "N" : thin_or_full;
  lapack_int info = 0;
  const auto least = gesdd_workspace<T>(a.rows, a.cols, u.empty() ? 0 : u.cols);
  least.template require_within<lapack_int>();
  std::vector<lapack_int> integers(least.integers);
  std::vector<real_t<T>> reals(least.reals);
  std::vector<compute_t<T>> workspace;
  with_workspace<T>(workspace, least.values, [&](compute_t<T>* work, const lapack_int* length) {
    const auto run = [&](auto... real_work) {
      SPLA_LAPACK(T, gesdd, gesdd, job, n(a.rows), n(a.cols), raw(a), n(a.pitch), raw(s), raw(u),
                  n(u.pitch), raw(vh), n(vh.pitch), raw(work), length, real_work...,
                  integers.data(), &info);
    };
    if constexpr (complex_value<T>) {
      run(raw(reals.data()));
    } else {
      run();
    }
  });
  return checked_info(info, "gesdd");
}

// Reads the lower triangle, and leaves the eigenvectors in its place if they are wanted.
template <class T>
library_info heevd(const context& /*ctx*/, host_memory /*space*/, dense_block<T> a, real_t<T>* w,
                   bool vectors) {
  using n = lapack_size;
  const std::size_t size = a.rows;
  const auto least = heevd_workspace<T>(size, vectors);
  least.template require_within<lapack_int>();
  lapack_int info = 0;
  std::vector<lapack_int> integers(least.integers);
  std::vector<real_t<T>> reals(least.reals);
  std::vector<compute_t<T>> workspace;
  with_workspace<T>(workspace, least.values, [&](compute_t<T>* work, const lapack_int* length) {
    const auto run = [&](auto... real_work) {
      SPLA_LAPACK(T, syevd, heevd, vectors ? "V" : "N", "L", n(size), raw(a), n(a.pitch), raw(w),
                  raw(work), length, real_work..., integers.data(), n(integers.size()), &info);
    };
    if constexpr (complex_value<T>) {
      run(raw(reals.data()), n(reals.size()));
    } else {
      run();
    }
  });
  return checked_info(info, "syevd");
}

}  // namespace spla::detail

#undef SPLA_LAPACK
#else
namespace spla::detail {
constexpr int pivot_of(host_memory /*space*/) { return 0; }
SPLA_NEEDS_LIBRARY(host_memory, potrf, "lapack.h, from LAPACKE")
SPLA_NEEDS_LIBRARY(host_memory, getrf, "lapack.h, from LAPACKE")
SPLA_NEEDS_LIBRARY(host_memory, getrs, "lapack.h, from LAPACKE")
SPLA_NEEDS_LIBRARY(host_memory, geqrf, "lapack.h, from LAPACKE")
SPLA_NEEDS_LIBRARY(host_memory, apply_q, "lapack.h, from LAPACKE")
SPLA_NEEDS_LIBRARY(host_memory, gesvd, "lapack.h, from LAPACKE")
SPLA_NEEDS_LIBRARY(host_memory, heevd, "lapack.h, from LAPACKE")
}  // namespace spla::detail
#endif

namespace spla::detail {

// The host's limits are those of LAPACK's integers, which each call checks.
inline void require_dense_call(const context& /*ctx*/, host_memory /*space*/,
                               std::string_view /*call*/) {}
inline void require_lu_shape(host_memory /*space*/, std::string_view /*call*/,
                             std::size_t /*pitch*/, std::size_t /*cols*/) {}

}  // namespace spla::detail
