// Flexible GMRES, whose preconditioner may change from step to step.
//   spla::solve_result result = spla::krylov::fgmres(A, x, b, /*restart=*/30, monitor, M);
#pragma once

#include <spla/algebra/usual_containers.h>
#include <spla/krylov/detail/gmres_method.h>
#include <spla/krylov/detail/kept_solver.h>

#include <cstddef>

namespace spla::krylov {

/// As `gmres`, for an M that may vary, such as an inner solve. It holds twice as many vectors.
template <system_operator Operator, system_vector X, system_vector B, monitor_operand Monitor,
          system_preconditioner Preconditioner = detail::no_preconditioner>
solve_result fgmres(const context& ctx, Operator&& A, X&& x, const B& b, std::size_t restart,
                    Monitor&& monitor, Preconditioner&& M = {}) {
  constexpr const char* call = "krylov::fgmres";
  return detail::solve_once<detail::gmres_method>(
      ctx, call, A, x, b, monitor, M, detail::checked_gmres_settings(call, A, restart, true));
}

template <system_operator Operator, system_vector X, system_vector B, monitor_operand Monitor,
          system_preconditioner Preconditioner = detail::no_preconditioner>
solve_result fgmres(Operator&& A, X&& x, const B& b, std::size_t restart, Monitor&& monitor,
                    Preconditioner&& M = {}) {
  return krylov::fgmres(default_context(), A, x, b, restart, monitor, M);
}

SPLA_WITHOUT_MONITOR(fgmres);

/// `fgmres` for many right-hand sides; otherwise as `cg_solver`.
template <class T, class Space>
class fgmres_solver
    : public detail::kept_solver<detail::gmres_method, T, Space, detail::gmres_settings> {
 public:
  fgmres_solver() = default;

  /// Waits, and throws as `fgmres`.
  template <system_operator Operator>
  fgmres_solver(const context& ctx, Operator&& A, std::size_t restart)
      : fgmres_solver::kept_solver(ctx, call, A,
                                   detail::checked_gmres_settings(call, A, restart, true)) {}

  template <system_operator Operator>
  fgmres_solver(Operator&& A, std::size_t restart)
      : fgmres_solver(detail::after_all_streams(Space{}), A, restart) {}

 private:
  static constexpr const char* call = "krylov::fgmres_solver";
};

SPLA_DEDUCE_SOLVER(fgmres_solver);

}  // namespace spla::krylov
