// What the solver objects share.
#pragma once

#include <spla/detail/solve/solve.h>

#include <cstddef>
#include <memory>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

namespace spla::detail {

// Its public members are those of `cg_solver`, `bicgstab_solver` and `gmres_solver`.
template <template <class, class> class Method, class T, class Space, class... Settings>
class kept_solver {
  using value = compute_t<T>;

 public:
  using value_type = T;
  using memory_space = Space;

  /// As the function of the same method, with the A that this was made from. After the first call
  /// with a preconditioner, later ones with the same allocate no memory in Space.
  template <system_vector X, system_vector B, monitor_operand Monitor = no_monitor,
            system_preconditioner Preconditioner = no_preconditioner>
  solve_result solve(const context& ctx, X&& x, const B& b, Monitor&& monitor = {},
                     Preconditioner&& M = {}) {
    if constexpr (require_one_distribution<distributed_vector<X>, X, B, Preconditioner>()) {
      require_distributed_as_made(call_, "x", x);
      return std::apply(
          [&](const Settings&... settings) {
            return solve_with<Method>(ctx, call_, *matrix_, workspace_, x, b, monitor, M,
                                      settings...);
          },
          settings_);
    } else {
      return {};
    }
  }

  template <system_vector X, system_vector B, monitor_operand Monitor = no_monitor,
            system_preconditioner Preconditioner = no_preconditioner>
  solve_result solve(X&& x, const B& b, Monitor&& monitor = {}, Preconditioner&& M = {}) {
    return solve(default_context(), x, b, monitor, M);
  }

  /// Takes the values of a matrix with the first one's pattern and element types. Waits. Throws
  /// `invalid_input_exception` for any other, or if this was made from a plan or an operator, and
  /// is then as it was.
  template <matrix_operand Matrix>
  void update_values(const context& ctx, const Matrix& A) {
    require_plan_space<Space, Matrix>();
    const std::string call = join(call_, "::update_values");
    require_distributed_as_made(call, "A", A);
    auto* const kept = dynamic_cast<system_matrix_for<Matrix, value>*>(matrix_.get());
    if (kept == nullptr) {
      fail(call, "the solver was made from a plan, an operator or a matrix of other element types");
    }
    kept->update_values(ctx, call, input_of(call, A));
    wait_for_stream(ctx, Space{});
  }

  /// Refers to this distributed matrix from now on. The one that it refers to needs no such call
  /// after its own `update_values`. Collective; throws as the constructor.
  template <distributed_matrix Matrix>
  void update_values(const context& ctx, const Matrix& A) {
    require_plan_space<Space, Matrix>();
    const std::string call = join(call_, "::update_values");
    require_distributed_as_made(call, "A", A);
    require_square_system(call, A);
    matrix_ = make_solver_operator<value, Space>(ctx, call, A, lifetime::object);
  }

  /// The same on the default context, once the whole device is idle.
  template <class Matrix>
    requires matrix_operand<Matrix> || distributed_matrix<Matrix>
  void update_values(const Matrix& A) {
    update_values(after_all_streams(Space{}), A);
  }

 protected:
  kept_solver() = default;

  template <class Operator>
  kept_solver(const context& ctx, std::string_view call, Operator&& A, Settings... settings)
      : call_(call), settings_(settings...), is_distributed_(distributed_matrix<Operator>) {
    static_assert(matrix_operand<Operator> || std::is_lvalue_reference_v<Operator>,
                  "spla: a solver refers to a plan or an operator, so that cannot be a temporary");
    require_plan_space<Space, bare<Operator>>();
    require_square_system(call, A);
    matrix_ = make_solver_operator<value, Space>(ctx, call, A, lifetime::object);
  }

 private:
  // Collective if the operand is distributed.
  template <class Operand>
  void require_distributed_as_made(std::string_view call, std::string_view name,
                                   [[maybe_unused]] const Operand& operand) const {
    constexpr bool is_distributed = distributed_vector<Operand> || distributed_matrix<Operand>;
    const auto check = [&] {
      if (!matrix_) fail(call, "the solver has no matrix");
      if (is_distributed == is_distributed_) return;
      fail(call, name, is_distributed ? " is" : " is not", " distributed but the solver's matrix",
           is_distributed_ ? " is" : " is not");
    };
    if constexpr (is_distributed) {
      check_on_all_ranks(call, operand, check);
    } else {
      check();
    }
  }

  std::string_view call_ = "krylov";
  std::tuple<Settings...> settings_;
  bool is_distributed_ = false;
  operator_pointer<value, Space> matrix_;
  solve_workspace<Space> workspace_{lifetime::object};
};

}  // namespace spla::detail

// Lets a solver's element type and space be deduced from its operator.
#define SPLA_DEDUCE_SOLVER(solver)                                               \
  template <detail::system_operator Operator, class... Settings>                 \
  solver(const context&, const Operator&, Settings...)                           \
      -> solver<typename Operator::value_type, typename Operator::memory_space>; \
  template <detail::system_operator Operator, class... Settings>                 \
  solver(const Operator&, Settings...)                                           \
      ->solver<typename Operator::value_type, typename Operator::memory_space>
