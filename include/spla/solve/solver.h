// `spla::solve` and `spla::solver`.
#pragma once

#include <spla/core/interruption.h>
#include <spla/solve/method_chooser.h>

#include <concepts>
#include <memory>
#include <type_traits>
#include <utility>

namespace spla {
namespace detail {

// A matrix of integers is solved in double.
template <class A, class B = float, class X = float>
using solved_t = common_t<std::conditional_t<std::integral<A>, double, A>,
                          std::conditional_t<std::integral<B>, float, B>, X>;

}  // namespace detail

/// `spla::solve` that keeps its work. While A's values stay, a solve reuses the factor or the
/// preconditioner; while its pattern stays, it reuses the analysis. It holds a copy of A, with
/// which it compares the A of each solve. It computes in T. Move-only, and for one thread at a
/// time.
template <class T, class Space, class Index = int>
class solver {
  static_assert(detail::library_value<T>,
                "spla: a solver computes in float or double, real or complex");
  using value = detail::compute_t<T>;

 public:
  using index_type = Index;
  using value_type = T;
  using memory_space = Space;

  /// A solver that has seen no matrix. Does not wait.
  explicit solver(solve_options options = {}) { chooser_.options = std::move(options); }

  /// Copies and checks A; the first solve does the rest. Waits, and throws as `spla::solve` does
  /// for a bad A.
  template <matrix_operand Matrix>
  solver(const context& ctx, const Matrix& A, solve_options options = {})
      : solver(std::move(options)) {
    take(ctx, A);
  }

  template <matrix_operand Matrix>
  explicit solver(const Matrix& A, solve_options options = {})
      : solver(detail::after_all_streams(Space{}), A, std::move(options)) {}

  /// As `spla::solve`. A may have other values, another pattern or another shape than the last.
  template <matrix_operand Matrix, columns_operand X, columns_operand B>
  solve_report solve(const context& ctx, const Matrix& A, X&& x, const B& b) {
    solve_columns(
        ctx, A.num_rows, A.num_cols, x, b,
        [&] {
          take(ctx, A);
          chooser_.report = {};
        },
        [&](const auto& side, const auto& solution) { chooser_.solve(ctx, side, solution); });
    return chooser_.report;
  }

  template <matrix_operand Matrix, columns_operand X, columns_operand B>
  solve_report solve(const Matrix& A, X&& x, const B& b) {
    return solve(detail::after_all_streams(Space{}), A, x, b);
  }

  /// Solves A^H x = b for the A of the last solve, as a gradient needs. It reuses the work of that
  /// solve if A is Hermitian or was factored. Otherwise as `solve`.
  template <columns_operand X, columns_operand B>
  void solve_adjoint(const context& ctx, X&& x, const B& b) {
    solve_columns(
        ctx, chooser_.cols(), chooser_.rows(), x, b,
        [&] {
          if (!of_adjoint_) of_adjoint_ = std::make_unique<chooser>();
        },
        [&](const auto& side, const auto& solution) {
          chooser_.solve_adjoint(ctx, side, solution, *of_adjoint_);
        });
  }

  template <columns_operand X, columns_operand B>
  void solve_adjoint(X&& x, const B& b) {
    solve_adjoint(detail::after_all_streams(Space{}), x, b);
  }

  /// That of the last solve. If that threw, it has the attempts that were made.
  [[nodiscard]] const solve_report& report() const { return chooser_.report; }

 private:
  using chooser = detail::method_chooser<Index, value, Space>;

  // Checks the operands, calls prepare(), and then solve_one(side, solution) for each column.
  template <class X, class B, class Prepare, class SolveOne>
  static void solve_columns(const context& ctx, std::size_t rows, std::size_t cols, X& x,
                            const B& b, const Prepare& prepare, const SolveOne& solve_one) {
    using namespace detail;
    if constexpr (require_one_space<solver, view_t<X>, input_t<B>>() &&
                  require_storable<common_t<T, typename input_t<B>::value_type>,
                                   typename view_t<X>::element_type>()) {
      static_assert(complex_value<T> || !complex_value<typename input_t<B>::value_type>,
                    "spla: a complex b needs a solver with a complex value type");
      require_dense_call(ctx, Space{}, solve_call);
      require_system_shapes(solve_call, rows, cols, x, b);
      prepare();
      const dense_storage<value, Space> sides(ctx, rows, cols_of(b));
      const dense_storage<value, Space> solutions(ctx, cols, cols_of(b));
      detail::load(ctx, Space{}, solve_call, "b", input_of(solve_call, b), sides.block());
      detail::make_diagonal(ctx, Space{}, solutions.block(), 0);
      for (std::size_t j = 0; j < cols_of(b) && rows != 0 && cols != 0; ++j) {
        allow_interruption();
        const work_vector<value, Space> side(ctx, rows);
        copy_block(ctx, Space{}, sides.input().part(0, j, rows, 1), side.block());
        solve_one(side, solutions.block().part(0, j, cols, 1));
      }
      store_result(ctx, Space{}, solve_call, "x", solutions.block(), x);
    }
  }

  template <class Matrix>
  void take(const context& ctx, const Matrix& A) {
    detail::require_plan_space<Space, Matrix>();
    chooser_.take(ctx, {ctx, detail::solve_call, detail::input_of(detail::solve_call, A)});
  }

  chooser chooser_;
  std::unique_ptr<chooser> of_adjoint_;
};

template <matrix_operand Matrix>
solver(const context&, const Matrix&, solve_options = {})
    -> solver<detail::solved_t<typename Matrix::value_type>, typename Matrix::memory_space,
              detail::own_index_t<Matrix>>;

template <matrix_operand Matrix>
solver(const Matrix&, solve_options = {})
    -> solver<detail::solved_t<typename Matrix::value_type>, typename Matrix::memory_space,
              detail::own_index_t<Matrix>>;

/// Solves A x = b for any matrix or view, and for a vector or each column of a dense b, in the
/// widest of the element types. It chooses the method from A's symmetry, shape and the predicted
/// cost, and returns only an answer whose backward error it has checked. If A is not square, x
/// minimises norm(b - A x), and if A is wide it is the least such x. If A is singular but b is
/// consistent, x is one of the solutions. x may be b, is not read, and is resized only if it is an
/// empty owner.
///
/// Waits. Throws `invalid_input_exception` for a wrong shape and `format_exception` for broken
/// indices. Throws `numerical_exception` if A or b is not finite, if A is singular and b
/// `inconsistent`, or with `no_convergence` if no method succeeds within `options`. x is then as it
/// was.
template <matrix_operand Matrix, columns_operand X, columns_operand B>
solve_report solve(const context& ctx, const Matrix& A, X&& x, const B& b,
                   solve_options options = {}) {
  using namespace detail;
  using T = solved_t<typename Matrix::value_type, typename input_t<B>::value_type,
                     typename view_t<X>::value_type>;
  // A progress function is the caller's own code, which no scope may span.
  std::optional<call_scope> scope;
  if (!options.progress) scope.emplace(ctx);
  return solver<T, typename Matrix::memory_space, own_index_t<Matrix>>(std::move(options))
      .solve(ctx, A, x, b);
}

template <matrix_operand Matrix, columns_operand X, columns_operand B>
solve_report solve(const Matrix& A, X&& x, const B& b, solve_options options = {}) {
  return spla::solve(default_context(), A, x, b, std::move(options));
}

}  // namespace spla
