// The base of the solver objects, which keep their workspace and A's plan between solves.
#pragma once

#include <spla/iterative/solve.h>

#include <cstddef>
#include <memory>
#include <string_view>
#include <tuple>

namespace spla::detail {

template <class First, class... Rest>
inline constexpr bool lacks_matrix = system_vector<First>;

template <class Second, class... Rest>
inline constexpr bool lacks_matrix<context, Second, Rest...> = system_vector<Second>;

template <template <class, class> class Method, class T, class Space, class... Settings>
class kept_solver {
  using value = compute_t<T>;

 public:
  using value_type = T;
  using memory_space = Space;

  /// Solves as the free function of the same method does. It rereads A's values, at the cost of a
  /// few products, and plans again only if the pattern has changed. With CSR, a plan or an
  /// operator, repeating a call allocates no memory in Space. Also throws `invalid_input_exception`
  /// if the solver is default-constructed.
  template <system_operator Operator, system_vector X, system_vector B, monitor_operand Monitor,
            system_preconditioner Preconditioner = no_preconditioner>
  solve_result solve(const context& ctx, Operator&& A, X&& x, const B& b, Monitor&& monitor,
                     Preconditioner&& M = {}) {
    if constexpr (require_one_distribution<distributed_matrix_operand<Operator>, X, B,
                                           Preconditioner>()) {
      require_usable(A);
      operator_pointer<value, Space> borrowed;
      if constexpr (matrix_operand<Operator>) {
        require_disjoint(call_, "A", input_of(call_, A), "x", view_of(call_, x));
        take(ctx, A);
      } else {
        borrowed = make_solver_operator<value, Space>(ctx, call_, A);
      }
      return std::apply(
          [&](const Settings&... settings) {
            return solve_with<Method>(ctx, call_, borrowed ? *borrowed : *matrix_, workspace_, x, b,
                                      monitor, M, settings...);
          },
          settings_);
    } else {
      return {};
    }
  }

  template <system_operator Operator, system_vector X, system_vector B, monitor_operand Monitor,
            system_preconditioner Preconditioner = no_preconditioner>
  solve_result solve(Operator&& A, X&& x, const B& b, Monitor&& monitor, Preconditioner&& M = {}) {
    return solve(default_context(), A, x, b, monitor, M);
  }

  /// The same with a default monitor.
  template <system_operator Operator, system_vector X, system_vector B>
  [[nodiscard]] solve_result solve(const context& ctx, Operator&& A, X&& x, const B& b) {
    return solve(ctx, A, x, b, no_monitor());
  }

  template <system_operator Operator, system_vector X, system_vector B>
  [[nodiscard]] solve_result solve(Operator&& A, X&& x, const B& b) {
    return solve(default_context(), A, x, b, no_monitor());
  }

  /// A solve that is not given A does not compile.
  template <class First, class... Rest>
    requires lacks_matrix<bare<First>, bare<Rest>...>
  solve_result solve(First&& /*first*/, Rest&&... /*rest*/) {
    static_assert(never<First>,
                  "spla: a solver object is given A each time: write solve(A, x, b, ...), and "
                  "drop its update_values");
    return {};
  }

 protected:
  kept_solver() = default;

  template <class Operator>
  kept_solver([[maybe_unused]] const context& ctx, std::string_view call, Operator& A,
              Settings... settings)
      : call_(call), settings_(settings...) {
    require_usable(A);
    if constexpr (matrix_operand<Operator>) take(ctx, A);
  }

 private:
  static constexpr std::string_view unnamed = "krylov";

  // Collective if A is distributed.
  template <class Operator>
  void require_usable(const Operator& A) const {
    require_plan_space<Space, Operator>();
    const auto check = [&] {
      if (call_ == unnamed) fail(call_, "the solver is default-constructed");
    };
    if constexpr (distributed_matrix_operand<Operator>) {
      check_on_all_ranks(call_, A, check);
    } else {
      check();
    }
    require_square_system(call_, A);
  }

  template <class Matrix>
  void take(const context& ctx, Matrix& A) {
    auto* const kept = dynamic_cast<system_matrix_for<bare<Matrix>, value>*>(matrix_.get());
    if (kept != nullptr && kept->take_values(ctx, call_, input_of(call_, A))) return;
    matrix_.reset();
    matrix_ = make_solver_operator<value, Space>(ctx, call_, A, lifetime::object);
  }

  std::string_view call_ = unnamed;
  std::tuple<Settings...> settings_;
  operator_pointer<value, Space> matrix_;
  solve_workspace<Space> workspace_{lifetime::object};
};

}  // namespace spla::detail

// Lets a solver's element type and space be deduced from its operator.
#define SPLA_DEDUCE_SOLVER(solver)                                               \
  template <system_operator Operator, class... Settings>                         \
  solver(const context&, const Operator&, Settings...)                           \
      -> solver<typename Operator::value_type, typename Operator::memory_space>; \
  template <system_operator Operator, class... Settings>                         \
  solver(const Operator&, Settings...)                                           \
      ->solver<typename Operator::value_type, typename Operator::memory_space>
