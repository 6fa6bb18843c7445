// LAPACK's documented workspaces, in 64 bits. Its own queries add in its integers, so a large size
// wraps to a small one, which the routine then accepts and overruns.
#pragma once

#include <spla/backend/dense_library.h>

#include <cstddef>
#include <limits>

namespace spla::detail {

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
  if constexpr (complex_number<T>) {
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
  if (!vectors) return {per_column(2) + 1, complex_number<T> ? size : 0, 1};
  const std::size_t most = per_column(2 * size + 6) + 1;
  const std::size_t integers = per_column(5) + 3;
  if (complex_number<T>) return {per_column(size + 2), most, integers};
  return {most, 0, integers};
}

// The length that a query asked for, unless that has wrapped below the least that will do.
template <class Integer>
std::size_t workspace_length(std::size_t least, double wanted) {
  // A large length was rounded on its way into a float.
  const double padded = wanted * 1.0001 + 1;
  const bool fits =
      padded >= 1 && padded < static_cast<double>(std::numeric_limits<Integer>::max());
  return greater<std::size_t>(least, fits ? static_cast<std::size_t>(padded) : 1);
}

}  // namespace spla::detail
