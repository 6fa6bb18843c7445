// Incomplete Cholesky factorisation with no fill.
//   spla::krylov::cg(A, x, b, monitor, spla::precond::ic0(A));
#pragma once

#include <spla/algebra/kept_entries.h>
#include <spla/algebra/usual_containers.h>
#include <spla/precond/detail/incomplete_factors.h>
#include <spla/precond/detail/preconditioner.h>
#include <spla/triangular/empty_triangle.h>
#include <spla/triangular/triangular_solve.h>

#include <string_view>
#include <utility>

namespace spla::precond {

/// Solves with L adjoint(L), where L has the pattern of A's lower triangle and the product equals A
/// there. A is taken to be Hermitian: the values above its diagonal, and the imaginary parts on it,
/// are not used. Applying it allocates only as a `triangular_plan` does. It moves but does not
/// copy.
template <class T, class Space, class Index = int>
class ic0 : public detail::preconditioner<ic0<T, Space, Index>, T, Space, Index,
                                          detail::ordered_csr<Index, T, Space>> {
 public:
  ic0() = default;

  /// Factors any square matrix or view in `Space`. Waits. Throws as `ilu0` does, and also for a
  /// pivot that is not positive, which even a positive definite matrix can give. Throws
  /// `invalid_input_exception` if A's values off the diagonal are all above it.
  template <matrix_operand Matrix>
  ic0(const context& ctx, const Matrix& A) {
    this->set_up(ctx, A);
  }

  template <matrix_operand Matrix>
  explicit ic0(const Matrix& A) : ic0(detail::after_all_streams(Space{}), A) {}

  /// L, with its diagonal.
  [[nodiscard]] const csr_matrix<Index, T, Space>& factor() const { return factor_; }

 private:
  friend detail::method_access;
  static constexpr std::string_view name = "precond::ic0";
  using matrix = csr_matrix<Index, T, Space>;
  using plan = triangular_plan<Index, T, Space>;

  void build(const context& ctx, std::string_view call,
             const detail::ordered_csr<Index, T, Space>& A, bool keeps_pattern) {
    if (detail::is_empty_triangle(ctx, A.view, triangle::lower)) {
      detail::fail(call, "A has entries only above its diagonal, and the lower triangle is read; ",
                   "pass spla::adjoint(A)");
    }
    matrix factored;
    spla::lower_triangle(ctx, A.view, factored);
    detail::row_groups<Index, Space> levels;
    if (!keeps_pattern) levels = detail::lower_levels(ctx, factored);
    detail::factor_in_place<detail::eliminate_cholesky_row>(
        ctx, call, keeps_pattern ? levels_ : levels, factored);
    const matrix mirrored(ctx, spla::adjoint(factored));
    if (keeps_pattern) {
      // Neither can throw for bad input, since the pattern and the pivots have been checked.
      lower_.update_values(ctx, factored);
      upper_.update_values(ctx, mirrored);
    } else {
      plan lower(ctx, factored, triangle::lower);
      upper_ = plan(ctx, mirrored, triangle::upper);
      lower_ = std::move(lower);
      levels_ = std::move(levels);
    }
    factor_ = std::move(factored);
  }

  template <class X, class Y>
  void apply(const context& ctx, const X& x, const Y& y) const {
    lower_.solve(ctx, y, x);
    upper_.solve(ctx, y, y);
  }

  matrix factor_;
  detail::row_groups<Index, Space> levels_;
  plan lower_;
  plan upper_;
};

SPLA_DEDUCE_METHOD(ic0);

}  // namespace spla::precond
