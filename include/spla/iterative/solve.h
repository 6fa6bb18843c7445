// Checks a solver's arguments, copies strided or converted vectors, and runs the method.
#pragma once

#include <spla/iterative/concepts.h>
#include <spla/iterative/iterate.h>

#include <concepts>
#include <cstddef>
#include <string_view>

namespace spla::detail {

template <class X>
using solve_value_t = compute_t<typename local_input_t<X>::value_type>;

template <class X>
using solve_space_t = typename local_input_t<X>::memory_space;

// Guard a solver's body with `if constexpr` on this, so that the message is the only error.
template <bool IsDistributed, class X, class B, class Preconditioner>
constexpr bool require_one_distribution() {
  constexpr bool agree = distributed_vector_operand<X> == IsDistributed &&
                         distributed_vector_operand<B> == IsDistributed &&
                         (IsDistributed || !distributed_operator<Preconditioner>);
  static_assert(agree, "spla: if one operand of a solver is distributed, A, x and b must all be");
  return agree;
}

template <class T, class Monitor>
decltype(auto) monitor_or_default(Monitor& given) {
  if constexpr (writable_monitor<Monitor>) {
    return given;
  } else {
    return monitor_access<monitor<T>>::unmeasured();
  }
}

template <class Shape>
void require_square_system(std::string_view call, const Shape& A) {
  if (A.num_rows == A.num_cols) return;
  fail(call, "A is ", A.num_rows, " x ", A.num_cols,
       " but must be square; krylov::lsqr and krylov::cgls take any shape");
}

template <class Operator>
void require_operator_shape(std::string_view call, std::string_view name, const Operator& M,
                            std::size_t rows, std::size_t cols) {
  if (M.num_rows == rows && M.num_cols == cols) return;
  fail(call, name, " is ", M.num_rows, " x ", M.num_cols, " but must be ", rows, " x ", cols);
}

// Checks M and wraps it as an operator on vectors of this size, valid for one call.
template <class T, class Space, class Preconditioner>
operator_pointer<T, Space> preconditioner_for(std::string_view call, std::string_view name,
                                              Preconditioner& M, std::size_t size) {
  if constexpr (std::same_as<bare<Preconditioner>, no_preconditioner>) {
    return std::make_unique<absent_operator<T, Space>>(owner_shape(size, size, 0));
  } else if constexpr (require_one_space<array_view<T, Space>, Preconditioner>()) {
    require_operator_shape(call, name, M, size, size);
    return std::make_unique<borrowed_operator<T, Space, Preconditioner>>(call, M);
  } else {
    return nullptr;
  }
}

// Calls work(x, b) on contiguous arrays of T, copying x and b if needed, and x back.
template <class T, class Space, class X, class B, class Work>
solve_result with_plain_vectors(const context& ctx, std::string_view call,
                                solve_workspace<Space>& workspace, const X& x, const B& b,
                                const Work& work) {
  static_assert(library_value<T>,
                "spla: a solver's x must hold float, double or a complex of them");
  static_assert(!std::is_const_v<typename X::element_type>, "spla: a solver's x is const");
  static_assert(std::same_as<common_t<typename B::value_type, T>, T>,
                "spla: a solver's x must be at least as precise as b, and complex if b is");
  require_disjoint(call, "b", b, "x", x);
  const auto plain = [&]<class View>(const View& vector) {
    if constexpr (std::same_as<typename View::const_view, array_view<const T, Space>>) {
      return vector;
    } else {
      const array_view<T, Space> copy(workspace.template take<T>(ctx, vector.size()),
                                      vector.size());
      detail::copy_elements(ctx, call, input_of(call, vector), copy);
      return copy;
    }
  };
  workspace.rewind();
  const auto plain_x = plain(x);
  const solve_result result = work(plain_x.raw_data(), plain(b).raw_data());
  if constexpr (!std::same_as<X, array_view<T, Space>>) {
    detail::copy_elements(ctx, call, input_of(call, plain_x), x);
    detail::wait_for_stream(ctx, Space{});
  }
  return result;
}

// Runs Method(frame, settings...) on an A that is already a `solver_operator`.
template <template <class, class> class Method, class T, class Space, class X, class B,
          class Monitor, class Preconditioner, class... Settings>
solve_result solve_with(const context& ctx, std::string_view call, solver_operator<T, Space>& A,
                        solve_workspace<Space>& workspace, X& x, const B& b, Monitor& monitor,
                        Preconditioner& M, Settings&&... settings) {
  if constexpr (require_one_space<array_view<T, Space>, view_t<X>, input_t<B>>()) {
    static_assert(std::same_as<solve_value_t<X>, T>, "spla: x must have the solver's value type");
    const auto unknowns = view_of(call, x);
    const auto right = input_of(call, b);
    require_product_sizes(call, A, unknowns, right, "b");
    const auto preconditioner = preconditioner_for<T, Space>(call, "M", M, A.num_cols);
    auto&& watched = monitor_or_default<T>(monitor);
    return with_plain_vectors<T>(ctx, call, workspace, unknowns, right, [&](T* to, const T* from) {
      solve_frame<T, Space> frame{ctx,  A,         *preconditioner,          to,
                                  from, workspace, watched.iteration_limit()};
      Method<T, Space> method(frame, settings...);
      return detail::iterate(method, monitor_access(watched));
    });
  } else {
    return {};
  }
}

// Wraps A as a `solver_operator`, valid for one call.
template <class X, class Operator>
auto operator_for(const context& ctx, std::string_view call, Operator& A, X& x) {
  if constexpr (matrix_operand<Operator>) {
    require_disjoint(call, "A", input_of(call, A), "x", view_of(call, x));
  }
  return make_solver_operator<solve_value_t<X>, solve_space_t<X>>(ctx, call, A);
}

// The same as `solve_with`, for a square A as the caller gave it.
template <template <class, class> class Method, class Operator, class X, class B, class Monitor,
          class Preconditioner, class... Settings>
solve_result solve_once(const context& ctx, std::string_view call, Operator& A, X& x, const B& b,
                        Monitor& monitor, Preconditioner& M, Settings&&... settings) {
  if constexpr (require_one_distribution<distributed_matrix_operand<Operator>, X, B,
                                         Preconditioner>() &&
                require_one_space<Operator, local_input_t<X>>()) {
    require_square_system(call, A);
    solve_workspace<solve_space_t<X>> workspace;
    return solve_with<Method>(ctx, call, *operator_for(ctx, call, A, x), workspace, x, b, monitor,
                              M, settings...);
  } else {
    return {};
  }
}

}  // namespace spla::detail

// Defines the overloads without a monitor. Only their result reports failure, hence nodiscard.
#define SPLA_WITHOUT_MONITOR(solver)                                   \
  template <class... Operands>                                         \
    requires without_monitor<Operands...>                              \
  [[nodiscard]] auto solver(Operands&&... operands)                    \
      -> decltype(krylov::solver(operands..., detail::no_monitor())) { \
    return krylov::solver(operands..., detail::no_monitor());          \
  }                                                                    \
  static_assert(true)
