// Removes a matrix's small entries.
#pragma once

#include <spla/convert.h>
#include <spla/detail/kept_entries.h>
#include <spla/detail/modulus.h>

#include <cmath>
#include <cstddef>

namespace spla {
namespace detail {

struct is_not_small {
  double tolerance;

  template <class Value>
  SPLA_HOST_DEVICE bool operator()(std::size_t /*row*/, std::size_t /*column*/,
                                   const Value& value) const {
    return !(detail::wide_modulus(value) <= tolerance);
  }
};

}  // namespace detail

/// Gives B the matrix A without the entries whose modulus, once duplicates are added, is at most
/// `tolerance`; by default, without its explicit zeros. A NaN is never small, and the diagonal is
/// not spared. The comparison is in double.
///
/// B may be A, or have another format, space and types. Waits, and treats B and throws as `convert`
/// does. Throws `invalid_input_exception` for a tolerance that is negative or NaN.
template <detail::matrix_operand Matrix, detail::matrix_operand Result>
void drop_small_entries(const context& ctx, const Matrix& A, Result&& B, double tolerance = 0) {
  constexpr const char* call = "drop_small_entries";
  if (std::isnan(tolerance) || tolerance < 0) {
    detail::fail(call, "the tolerance is ", tolerance < 0 ? "negative" : "NaN",
                 " but must be at least 0");
  }
  detail::store_kept(ctx, call, A, detail::is_not_small{tolerance}, B);
}

template <detail::matrix_operand Matrix, detail::matrix_operand Result>
void drop_small_entries(const Matrix& A, Result&& B, double tolerance = 0) {
  spla::drop_small_entries(default_context(), A, B, tolerance);
}

}  // namespace spla
