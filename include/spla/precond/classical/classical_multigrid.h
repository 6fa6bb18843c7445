// Algebraic multigrid for matrices that are not symmetric, such as those of transport by a flow.
//   spla::krylov::gmres(A, x, b, 30, monitor, spla::precond::classical_multigrid(A));
#pragma once

#include <spla/algebra/usual_containers.h>
#include <spla/precond/classical/detail/parts.h>
#include <spla/precond/classical/options.h>
#include <spla/precond/multigrid/multigrid_method.h>

#include <string_view>

namespace spla::precond {

/// A V-cycle preconditioner, for matrices whose large entries off the diagonal mostly have the sign
/// opposite to the diagonal's: those of convection and diffusion in any proportion, or of a Markov
/// chain. The cycle is not Hermitian, so use it with GMRES or BiCGStab, and not with CG.
///
/// In all else it is like `aggregation::smoothed_aggregation`. `update_values` keeps the choice of
/// coarse unknowns and every pattern, so make a new one if the flow has turned.
template <class Index, class T, class Space>
class classical_multigrid
    : public detail::multigrid_method<classical_multigrid<Index, T, Space>, Index, T, Space,
                                      detail::classical_parts<Index, detail::compute_t<T>, Space>> {
 public:
  classical_multigrid() = default;

  /// From any square matrix or view in `Space`. Waits.
  ///
  /// Throws `invalid_input_exception` if A is not square or an option is out of range,
  /// `format_exception` for broken indices, and `numerical_exception`, with the first such row, for
  /// a value that is not finite in T or a diagonal entry that is missing or zero.
  template <matrix_operand Matrix>
  classical_multigrid(const context& ctx, const Matrix& A, const classical_options& options = {})
      : options_(options) {
    detail::require_level_options(name, options.strength_threshold, options.coarsest_rows,
                                  options.max_levels);
    this->set_up(ctx, A);
  }

  template <matrix_operand Matrix>
  explicit classical_multigrid(const Matrix& A, const classical_options& options = {})
      : classical_multigrid(detail::after_all_streams(Space{}), A, options) {}

 private:
  friend detail::method_access;
  static constexpr std::string_view name = "precond::classical_multigrid";

  void build(const context& ctx, std::string_view call,
             const detail::ordered_csr<Index, detail::compute_t<T>, Space>& A, bool keeps_pattern) {
    this->build_levels(ctx, call, A.view, keeps_pattern, options_.coarsest_rows, options_);
  }

  classical_options options_;
};

template <matrix_operand Matrix>
classical_multigrid(const context&, const Matrix&, const classical_options& = {})
    -> classical_multigrid<detail::own_index_t<Matrix>, typename Matrix::value_type,
                           typename Matrix::memory_space>;

template <matrix_operand Matrix>
classical_multigrid(const Matrix&, const classical_options& = {})
    -> classical_multigrid<detail::own_index_t<Matrix>, typename Matrix::value_type,
                           typename Matrix::memory_space>;

}  // namespace spla::precond
