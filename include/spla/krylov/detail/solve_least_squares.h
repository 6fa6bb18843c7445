// From the arguments of a least-squares solver to its method.
#pragma once

#include <spla/krylov/detail/with_adjoint.h>

#include <cstddef>
#include <string_view>
#include <type_traits>

namespace spla::detail {

template <class X>
concept damping_operand = std::is_arithmetic_v<X> || vector_operand<X>;

// What stands for the adjoint of a matrix, which the solver makes.
struct no_adjoint {};

// The diagonal of D; empty for a scalar 0.
template <class Real, class Space, class Damping>
buffer<Real, Space> damping_diagonal(const context& ctx, std::string_view call, const Damping& D,
                                     std::size_t size) {
  if constexpr (std::is_arithmetic_v<Damping>) {
    return damping_diagonal<Real, Space>(
        ctx, call, constant_array<Real>(D != 0 ? size : 0, static_cast<Real>(D)),
        D != 0 ? size : 0);
  } else {
    static_assert(!complex_number<typename input_t<Damping>::value_type>, "spla: D must be real");
    const auto diagonal = input_of(call, D);
    if (diagonal.size() != size) {
      fail(call, "D has ", diagonal.size(), " elements but A has ", size, " columns");
    }
    return detail::clone_as<Real, Space>(ctx, call, diagonal);
  }
}

template <class Matrix, class X>
auto operator_pair_for(const context& ctx, std::string_view call, Matrix& A, no_adjoint& /*At*/,
                       X& x) {
  static_assert(matrix_operand<Matrix>,
                "spla: a plan or an operator needs its adjoint, as the argument after A");
  using pair = with_adjoint<solve_value_t<X>, solve_space_t<X>>;
  if constexpr (dense_matrix<Matrix>) {
    // Only a sparse matrix has an adjoint view. The operator copies what it needs of it.
    const auto sparse = in_order<common_index_t<bare<Matrix>>>(ctx, call, A);
    const auto At = spla::adjoint(sparse.view);
    return pair{operator_for(ctx, call, A, x), operator_for(ctx, call, At, x)};
  } else {
    const auto stored = input_of(call, A);
    const auto At = spla::adjoint(stored);
    return pair{operator_for(ctx, call, A, x), operator_for(ctx, call, At, x)};
  }
}

template <template <class, class> class Method, class Operator, class Adjoint, class X, class B,
          class Monitor, class Damping, class Preconditioner>
solve_result solve_least_squares(const context& ctx, std::string_view call, Operator& A,
                                 Adjoint& At, X& x, const B& b, Monitor& monitor, const Damping& D,
                                 Preconditioner& M) {
  using adjoint_type = std::conditional_t<operator_operand<Adjoint>, Adjoint, Operator>;
  if constexpr (require_one_space<Operator, adjoint_type, view_t<X>>()) {
    using space = solve_space_t<X>;
    using real = real_t<solve_value_t<X>>;
    const auto diagonal = damping_diagonal<real, space>(ctx, call, D, A.num_cols);
    auto pair = operator_pair_for(ctx, call, A, At, x);
    solve_workspace<space> workspace;
    return solve_with<Method>(ctx, call, pair, workspace, x, b, monitor, M, pair.adjoint(),
                              diagonal.size() != 0 ? diagonal.data() : nullptr);
  } else {
    return {};
  }
}

}  // namespace spla::detail
