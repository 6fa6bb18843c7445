// The compiled multigrid.
#pragma once

#include <spla/compiled/operands.h>
#include <spla/core/description.h>
#include <spla/iterative/solve_result.h>

#include <cstddef>
#include <cstdint>

namespace spla::compiled {

/// Which class a `multigrid` is.
enum class multigrid_method : std::uint8_t {
  /// `aggregation` if A is Hermitian, and otherwise `classical`.
  automatic,
  /// `precond::aggregation::smoothed_aggregation`.
  aggregation,
  /// `precond::classical_multigrid`.
  classical
};

/// A multigrid preconditioner with default options. It moves but does not copy, and as a
/// `linear_operator` it is one V-cycle.
template <class T, class Space, class Index = int>
class multigrid : public detail::owner_shape, public detail::operator_tag {
  static_assert(detail::require_compiled<T, Space, Index>());
  using matrix = matrix_ref<T, Space, Index>;
  using input = columns_ref<const T, Space>;
  using output = columns_ref<T, Space>;

 public:
  using index_type = Index;
  using value_type = T;
  using memory_space = Space;

  /// Waits, and throws as the method's class does.
  multigrid(const context& ctx, const matrix& A, multigrid_method wanted = {});
  explicit multigrid(const matrix& A, multigrid_method wanted = {})
      : multigrid(detail::compiled_default_context<Space>(), A, wanted) {}

  /// Smoothed aggregation with a given near-null space.
  multigrid(const context& ctx, const matrix& A, input near_null_space);
  multigrid(const matrix& A, input near_null_space)
      : multigrid(detail::compiled_default_context<Space>(), A, near_null_space) {}

  /// Takes new values on the same pattern. Waits, and throws as the constructor, or
  /// `invalid_input_exception` for another pattern.
  void update_values(const context& ctx, const matrix& A);
  void update_values(const matrix& A) {
    update_values(detail::compiled_default_context<Space>(), A);
  }

  /// y = M x, for each column. Does not wait. Throws `invalid_input_exception` for a wrong shape.
  void operator()(const context& ctx, input x, output y) const;

  /// Solves A x = b from the guess in x, to a tolerance relative to b. It uses CG if A is Hermitian
  /// and the method is `aggregation`, and otherwise BiCGStab. x and b are contiguous vectors.
  /// Waits, and throws as `krylov::cg` does.
  [[nodiscard]] solve_result solve(const context& ctx, const matrix& A, output x, input b,
                                   double tolerance, std::size_t iteration_limit = 500) const;
  [[nodiscard]] solve_result solve(const matrix& A, output x, input b, double tolerance,
                                   std::size_t iteration_limit = 500) const {
    return solve(default_context(), A, x, b, tolerance, iteration_limit);
  }

  /// The method in use, which is never `automatic`.
  [[nodiscard]] multigrid_method method() const;

  /// The size of A, the entries of all levels' matrices, and the memory held.
  [[nodiscard]] description describe() const;

 private:
  struct state;
  detail::compiled_state<state> state_;
};

SPLA_DEDUCE_COMPILED(multigrid, multigrid_method);

template <sparse_operand Matrix, columns_operand Vectors>
multigrid(const context&, const Matrix&, const Vectors&)
    -> multigrid<detail::compute_t<typename Matrix::value_type>, typename Matrix::memory_space,
                 typename Matrix::index_type>;

template <sparse_operand Matrix, columns_operand Vectors>
multigrid(const Matrix&, const Vectors&)
    -> multigrid<detail::compute_t<typename Matrix::value_type>, typename Matrix::memory_space,
                 typename Matrix::index_type>;

}  // namespace spla::compiled
