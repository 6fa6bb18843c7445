// The lower and upper triangles of a matrix.
#pragma once

#include <spla/convert.h>
#include <spla/detail/kept_entries.h>

#include <cstddef>

namespace spla {
namespace detail {

struct in_triangle {
  bool is_lower;
  std::ptrdiff_t offset;

  template <class Value>
  SPLA_HOST_DEVICE bool operator()(std::size_t row, std::size_t column,
                                   const Value& /*value*/) const {
    const auto diagonal = static_cast<std::ptrdiff_t>(column - row);
    return is_lower ? diagonal <= offset : diagonal >= offset;
  }
};

}  // namespace detail

/// Gives L the shape of A and its entries (i, j) with j - i <= `offset`: 0 keeps the diagonal and
/// -1 leaves it out. L may be A, or have another format, space and types. Waits, and treats L and
/// throws as `convert` does.
template <detail::matrix_operand Matrix, detail::matrix_operand Result>
void lower_triangle(const context& ctx, const Matrix& A, Result&& L, std::ptrdiff_t offset = 0) {
  detail::store_kept(ctx, "lower_triangle", A, detail::in_triangle{true, offset}, L);
}

template <detail::matrix_operand Matrix, detail::matrix_operand Result>
void lower_triangle(const Matrix& A, Result&& L, std::ptrdiff_t offset = 0) {
  spla::lower_triangle(default_context(), A, L, offset);
}

/// As `lower_triangle`, for j - i >= `offset`: 0 keeps the diagonal and 1 leaves it out.
template <detail::matrix_operand Matrix, detail::matrix_operand Result>
void upper_triangle(const context& ctx, const Matrix& A, Result&& U, std::ptrdiff_t offset = 0) {
  detail::store_kept(ctx, "upper_triangle", A, detail::in_triangle{false, offset}, U);
}

template <detail::matrix_operand Matrix, detail::matrix_operand Result>
void upper_triangle(const Matrix& A, Result&& U, std::ptrdiff_t offset = 0) {
  spla::upper_triangle(default_context(), A, U, offset);
}

}  // namespace spla
