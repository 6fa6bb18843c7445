// The Jacobi preconditioner.
//   spla::krylov::cg(A, x, b, monitor, spla::precond::diagonal(A));
#pragma once

#include <spla/algebra/usual_containers.h>
#include <spla/blas/elementwise.h>
#include <spla/iterative/inverse_diagonal.h>
#include <spla/precond/detail/preconditioner.h>

#include <string_view>

namespace spla::precond {

/// Divides by the diagonal of A. Applying it allocates nothing for contiguous vectors. It does not
/// sort a CSR matrix, so there `update_values` counts duplicates as part of the pattern.
template <class T, class Space, class Index = int>
class diagonal : public detail::preconditioner<diagonal<T, Space, Index>, T, Space, Index,
                                               detail::inverse_diagonal<T, Space>> {
 public:
  /// Element i is 1 / A(i, i). `update_values` keeps its address.
  array1d<T, Space> diagonal_reciprocals;

  diagonal() = default;

  /// From any square matrix or view in `Space`. Waits. Throws `invalid_input_exception` if A is not
  /// square, `format_exception` for broken indices, and `numerical_exception`, with the first such
  /// row, for a diagonal entry that is missing, zero, not finite or too small to divide by.
  template <matrix_operand Matrix>
  diagonal(const context& ctx, const Matrix& A) {
    this->set_up(ctx, A);
  }

  template <matrix_operand Matrix>
  explicit diagonal(const Matrix& A) : diagonal(detail::after_all_streams(Space{}), A) {}

 private:
  friend detail::method_access;
  static constexpr std::string_view name = "precond::diagonal";

  void build(const context& ctx, std::string_view call, const detail::inverse_diagonal<T, Space>& A,
             bool /*keeps_pattern*/) {
    A.store(ctx, call, diagonal_reciprocals);
  }

  template <class X, class Y>
  void apply(const context& ctx, const X& x, const Y& y) const {
    blas::xmy(ctx, diagonal_reciprocals, x, y);
  }
};

SPLA_DEDUCE_METHOD(diagonal);

}  // namespace spla::precond

namespace spla {

template <class T, class Space, class Index>
inline constexpr bool is_diagonal_operator<precond::diagonal<T, Space, Index>> = true;

}  // namespace spla
