// The compiled `spla::solve` and `spla::solver`.
#pragma once

#include <spla/compiled/operands.h>
#include <spla/solve/report.h>

#include <cstddef>
#include <cstdint>
#include <functional>

namespace spla::compiled {

/// `spla::solve_options` without an ordering.
struct solve_options {
  std::size_t iteration_limit = 5000;
  double max_factor_flops = 1e14;
  std::size_t max_factor_bytes = SIZE_MAX;
  std::function<void(std::size_t steps, double residual)> progress = nullptr;
};

/// `spla::solver`. It moves but does not copy.
template <class T, class Space, class Index = int>
class solver {
  static_assert(detail::require_compiled<T, Space, Index>());
  using matrix = matrix_ref<T, Space, Index>;

 public:
  using index_type = Index;
  using value_type = T;
  using memory_space = Space;

  /// A solver that has seen no matrix. Does not wait.
  explicit solver(const solve_options& options = {});

  /// Waits, and throws as `spla::solve` does.
  solve_report solve(const context& ctx, const matrix& A, columns_ref<T, Space> x,
                     columns_ref<const T, Space> b);
  solve_report solve(const matrix& A, columns_ref<T, Space> x, columns_ref<const T, Space> b) {
    return solve(detail::compiled_default_context<Space>(), A, x, b);
  }

  /// As `spla::solver::solve_adjoint`.
  void solve_adjoint(const context& ctx, columns_ref<T, Space> x, columns_ref<const T, Space> b);
  void solve_adjoint(columns_ref<T, Space> x, columns_ref<const T, Space> b) {
    solve_adjoint(detail::compiled_default_context<Space>(), x, b);
  }

  /// That of the last solve. If that threw, it has the attempts that were made.
  [[nodiscard]] const solve_report& report() const;

 private:
  struct state;
  detail::compiled_state<state> state_;
};

/// `spla::solve`, for A, x and b of one value type. Waits, and throws as that does.
template <sparse_operand Matrix, columns_operand X, columns_operand B>
solve_report solve(const context& ctx, const Matrix& A, X&& x, const B& b,
                   const solve_options& options = {}) {
  return detail::compiled_for<solver, Matrix>(options).solve(ctx, A, x, b);
}

template <sparse_operand Matrix, columns_operand X, columns_operand B>
solve_report solve(const Matrix& A, X&& x, const B& b, const solve_options& options = {}) {
  return compiled::solve(default_context(), A, x, b, options);
}

}  // namespace spla::compiled
