// Algebraic multigrid by smoothed aggregation.
//   spla::krylov::cg(A, x, b, monitor, spla::precond::aggregation::smoothed_aggregation(A));
#pragma once

#include <spla/algebra/usual_containers.h>
#include <spla/precond/aggregation/detail/parts.h>
#include <spla/precond/aggregation/options.h>
#include <spla/precond/multigrid/multigrid_method.h>

#include <cstddef>
#include <string_view>

namespace spla::detail {

inline precond::aggregation::multigrid_options checked_options(
    std::string_view call, const precond::aggregation::multigrid_options& options) {
  require_level_options(call, options.strength_threshold.value_or(0), options.coarsest_rows,
                        options.max_levels);
  require_option_within(call, "smoother_degree", options.smoother_degree, 1, 8);
  return options;
}

}  // namespace spla::detail

namespace spla::precond::aggregation {

/// A V-cycle preconditioner, for Hermitian definite matrices such as those of diffusion and
/// elasticity, and for those that are nearly so. It is set up and applied in `Space`, and repeats
/// bit for bit.
///
/// T is the precision of the hierarchy: float can precondition a solve in double, in about two
/// thirds of the time and memory. It holds its own copy of A, and work vectors that threads and
/// streams use in turn; in double, vectors of another type go through temporary copies. It moves
/// but does not copy. `update_values` keeps the aggregates, and so every pattern; it needs CSR to
/// list its entries in the same order as before.
template <class Index, class T, class Space>
class smoothed_aggregation : public detail::multigrid_method<
                                 smoothed_aggregation<Index, T, Space>, Index, T, Space,
                                 detail::aggregation_parts<Index, detail::compute_t<T>, Space>> {
  using value = detail::compute_t<T>;

 public:
  smoothed_aggregation() = default;

  /// From any square matrix or view in `Space`. The near-null space is a vector of ones, or one
  /// such vector for each unknown of a node, if A is seen to have several. Waits.
  ///
  /// Throws `invalid_input_exception` if A is not square or an option is out of range,
  /// `format_exception` for broken indices, and `numerical_exception`, with the first such row, for
  /// a value that is not finite in T or a diagonal entry that is missing or zero.
  template <matrix_operand Matrix>
  smoothed_aggregation(const context& ctx, const Matrix& A, const multigrid_options& options = {})
      : options_(detail::checked_options(name, options)) {
    this->set_up(ctx, A);
  }

  /// With a given near-null space: a vector, or the columns of a dense matrix, that A maps to
  /// nearly zero, such as the rigid-body modes of elasticity. Also throws unless that is finite and
  /// has A's number of rows and 1 to 32 columns.
  template <matrix_operand Matrix, columns_operand Vectors>
  smoothed_aggregation(const context& ctx, const Matrix& A, const Vectors& near_null_space,
                       const multigrid_options& options = {})
      : options_(detail::checked_options(name, options)),
        vectors_(detail::copy_near_null<value, Space>(ctx, name, "near-null space", A.num_rows,
                                                      near_null_space)) {
    this->set_up(ctx, A);
  }

  template <matrix_operand Matrix>
  explicit smoothed_aggregation(const Matrix& A, const multigrid_options& options = {})
      : smoothed_aggregation(detail::after_all_streams(Space{}), A, options) {}

  template <matrix_operand Matrix, columns_operand Vectors>
  smoothed_aggregation(const Matrix& A, const Vectors& near_null_space,
                       const multigrid_options& options = {})
      : smoothed_aggregation(detail::after_all_streams(Space{}), A, near_null_space, options) {}

  /// Does not compile, because CUSP's takes b before x while every other solve takes x first.
  template <class... Operands>
  solve_result solve(Operands&&... /*operands*/) const {
    static_assert(detail::never<Operands...>,
                  "spla: in place of multigrid's solve(b, x, monitor), write iterate(A, x, b, "
                  "monitor), with x before b");
    return {};
  }

 private:
  friend detail::method_access;
  static constexpr std::string_view name = "precond::aggregation::smoothed_aggregation";

  void build(const context& ctx, std::string_view call,
             const detail::unsorted_csr<Index, value, Space>& A, bool keeps_pattern) {
    this->build_levels(ctx, call, A.view, keeps_pattern, options_.coarsest_rows, options_,
                       vectors_);
    vectors_.elements.detach();
  }

  multigrid_options options_;
  detail::near_null_vectors<value, Space> vectors_;
};

template <matrix_operand Matrix>
smoothed_aggregation(const context&, const Matrix&, const multigrid_options& = {})
    -> smoothed_aggregation<detail::own_index_t<Matrix>, typename Matrix::value_type,
                            typename Matrix::memory_space>;

template <matrix_operand Matrix, columns_operand Vectors>
smoothed_aggregation(const context&, const Matrix&, const Vectors&, const multigrid_options& = {})
    -> smoothed_aggregation<detail::own_index_t<Matrix>, typename Matrix::value_type,
                            typename Matrix::memory_space>;

template <matrix_operand Matrix>
smoothed_aggregation(const Matrix&, const multigrid_options& = {})
    -> smoothed_aggregation<detail::own_index_t<Matrix>, typename Matrix::value_type,
                            typename Matrix::memory_space>;

template <matrix_operand Matrix, columns_operand Vectors>
smoothed_aggregation(const Matrix&, const Vectors&, const multigrid_options& = {})
    -> smoothed_aggregation<detail::own_index_t<Matrix>, typename Matrix::value_type,
                            typename Matrix::memory_space>;

}  // namespace spla::precond::aggregation
