// Incomplete LU factorisation with no fill.
//   spla::krylov::bicgstab(A, x, b, monitor, spla::precond::ilu0(A));
#pragma once

#include <spla/algebra/usual_containers.h>
#include <spla/precond/detail/incomplete_factors.h>
#include <spla/precond/detail/preconditioner.h>
#include <spla/triangular/triangular_solve.h>

#include <string_view>
#include <utility>

namespace spla::precond {

/// Solves with L U, where L has a unit diagonal, the two have A's pattern, and their product equals
/// A on that pattern. Rows are not exchanged. Applying it allocates only as a `triangular_plan`
/// does. It moves but does not copy.
template <class T, class Space, class Index = int>
class ilu0 : public detail::preconditioner<ilu0<T, Space, Index>, T, Space, Index,
                                           detail::ordered_csr<Index, T, Space>> {
 public:
  ilu0() = default;

  /// Factors any square matrix or view in `Space`. Waits. Throws `invalid_input_exception` if A is
  /// not square, `format_exception` for broken indices, and `numerical_exception`, with the row,
  /// for a pivot that is missing, zero or too small to divide by, or a value that is not finite.
  template <matrix_operand Matrix>
  ilu0(const context& ctx, const Matrix& A) {
    this->set_up(ctx, A);
  }

  template <matrix_operand Matrix>
  explicit ilu0(const Matrix& A) : ilu0(detail::after_all_streams(Space{}), A) {}

  /// L below the diagonal, and U on and above it.
  [[nodiscard]] const csr_matrix<Index, T, Space>& factors() const { return factors_; }

 private:
  friend detail::method_access;
  static constexpr std::string_view name = "precond::ilu0";
  using plan = triangular_plan<Index, T, Space>;

  void build(const context& ctx, std::string_view call,
             const detail::ordered_csr<Index, T, Space>& A, bool keeps_pattern) {
    csr_matrix<Index, T, Space> factored(ctx, A.view);
    detail::row_groups<Index, Space> levels;
    if (!keeps_pattern) levels = detail::lower_levels(ctx, factored);
    detail::factor_in_place<detail::eliminate_lu_row>(ctx, call, keeps_pattern ? levels_ : levels,
                                                      factored);
    if (keeps_pattern) {
      // Neither can throw for bad input, since the pattern and the pivots have been checked.
      lower_.update_values(ctx, factored);
      upper_.update_values(ctx, factored);
    } else {
      plan lower(ctx, factored, triangle::lower, diagonal_kind::unit);
      upper_ = plan(ctx, factored, triangle::upper);
      lower_ = std::move(lower);
      levels_ = std::move(levels);
    }
    factors_ = std::move(factored);
  }

  template <class X, class Y>
  void apply(const context& ctx, const X& x, const Y& y) const {
    lower_.solve(ctx, y, x);
    upper_.solve(ctx, y, y);
  }

  csr_matrix<Index, T, Space> factors_;
  detail::row_groups<Index, Space> levels_;
  plan lower_;
  plan upper_;
};

SPLA_DEDUCE_METHOD(ilu0);

}  // namespace spla::precond
