// Restarted GMRES, for any square matrix.
//   spla::solve_result result = spla::krylov::gmres(A, x, b, /*restart=*/30, monitor, M);
#pragma once

#include <spla/algebra/usual_containers.h>
#include <spla/krylov/detail/gmres_method.h>
#include <spla/krylov/detail/kept_solver.h>

#include <cstddef>

namespace spla::krylov {

/// Solves A x = b for any square A and M. It restarts after `restart` steps and holds that many
/// vectors; the monitor counts every step. M is applied on the right, so it minimises b - A x
/// itself. Throws `invalid_input_exception` if `restart` is not positive; otherwise as `cg`.
template <system_operator Operator, system_vector X, system_vector B, monitor_operand Monitor,
          system_preconditioner Preconditioner = detail::no_preconditioner>
solve_result gmres(const context& ctx, Operator&& A, X&& x, const B& b, std::size_t restart,
                   Monitor&& monitor, Preconditioner&& M = {}) {
  constexpr const char* call = "krylov::gmres";
  return detail::solve_once<detail::gmres_method>(
      ctx, call, A, x, b, monitor, M, detail::checked_gmres_settings(call, A, restart, false));
}

template <system_operator Operator, system_vector X, system_vector B, monitor_operand Monitor,
          system_preconditioner Preconditioner = detail::no_preconditioner>
solve_result gmres(Operator&& A, X&& x, const B& b, std::size_t restart, Monitor&& monitor,
                   Preconditioner&& M = {}) {
  return krylov::gmres(default_context(), A, x, b, restart, monitor, M);
}

SPLA_WITHOUT_MONITOR(gmres);

/// `gmres` for many right-hand sides; otherwise as `cg_solver`.
template <class T, class Space>
class gmres_solver
    : public detail::kept_solver<detail::gmres_method, T, Space, detail::gmres_settings> {
 public:
  gmres_solver() = default;

  /// Waits, and throws as `gmres`.
  template <system_operator Operator>
  gmres_solver(const context& ctx, Operator&& A, std::size_t restart)
      : gmres_solver::kept_solver(ctx, call, A,
                                  detail::checked_gmres_settings(call, A, restart, false)) {}

  template <system_operator Operator>
  gmres_solver(Operator&& A, std::size_t restart)
      : gmres_solver(detail::after_all_streams(Space{}), A, restart) {}

 private:
  static constexpr const char* call = "krylov::gmres_solver";
};

SPLA_DEDUCE_SOLVER(gmres_solver);

}  // namespace spla::krylov
