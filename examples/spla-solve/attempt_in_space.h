// An attempt, and `spla::solve`, written once for both memory spaces.
#pragma once

#include <spla/compiled.h>
#include <spla/convert.h>
#include <spla/dense/least_squares.h>
#include <spla/krylov/bicg.h>
#include <spla/krylov/bicgstab.h>
#include <spla/krylov/cg.h>
#include <spla/krylov/cgls.h>
#include <spla/krylov/cr.h>
#include <spla/krylov/gmres.h>
#include <spla/krylov/lsqr.h>
#include <spla/krylov/minres.h>

#include <chrono>
#include <concepts>
#include <cstddef>
#include <utility>
#include <vector>

#include "attempt.h"
#include "preconditioners.h"

namespace spla_solve {

template <class T, class Space>
struct operands {
  spla::csr_matrix<int, T, Space> A;
  spla::csr_matrix<int, T, Space> At;  // empty unless the solver needs it
  spla::array1d<T, Space> x;
  spla::array1d<T, Space> b;
};

template <class T, class Space, class Preconditioner>
spla::solve_result run_solver(solver method, operands<T, Space>& on, std::size_t restart,
                              spla::monitor<T>& monitor, const Preconditioner& M,
                              const Preconditioner& Mt) {
  namespace krylov = spla::krylov;
  auto& [A, At, x, b] = on;
  switch (method) {
    case solver::cholesky:  // M is the factor: one step solves, and any more refine
    case solver::cg:
      return krylov::cg(A, x, b, monitor, M);
    case solver::cr:
      return krylov::cr(A, x, b, monitor, M);
    case solver::minres:
      return krylov::minres(A, x, b, monitor, M);
    case solver::bicgstab:
      return krylov::bicgstab(A, x, b, monitor, M);
    case solver::bicg:
      return krylov::bicg(A, At, x, b, monitor, M, Mt);
    case solver::ldlt:
    case solver::lu:
    case solver::gmres:
      return krylov::gmres(A, x, b, restart, monitor, M);
    case solver::cgls:
      return krylov::cgls(A, At, x, b, monitor, 0.0, M);
    case solver::lsqr:
    case solver::qr:
      break;
  }
  return krylov::lsqr(A, At, x, b, monitor);
}

// A direct solve has no tolerance to meet. LSQR, with no step to take, measures what it leaves.
template <class T, class Space>
void solve_densely(operands<T, Space>& on, outcome& done) {
  const auto measure = [&] {
    return spla::krylov::lsqr(on.A, on.At, on.x, on.b, spla::monitor<T>(on.b, 0)).residual_norm;
  };
  const double before = measure();
  spla::dense::least_squares(spla::array2d<T, Space, spla::column_major>(on.A), on.x, on.b);
  done.result = {1, measure(), spla::stop_reason::converged};
  done.history = {1, before != 0 ? done.result.residual_norm / before : 0};
}

class stopwatch {
 public:
  // The seconds since the last call, or since it was made.
  double lap() {
    const auto before = std::exchange(last_, std::chrono::steady_clock::now());
    return std::chrono::duration<double>(last_ - before).count();
  }

 private:
  std::chrono::steady_clock::time_point last_ = std::chrono::steady_clock::now();
};

template <class Space, class T>
outcome attempt_in(const problem<T>& system, method_pair methods, const solve_settings& settings,
                   std::vector<T>& x) {
  const std::size_t size = system.A.num_cols;
  operands<T, Space> on{system.A, {}, spla::array1d<T, Space>(size), system.b};
  outcome done;
  done.methods = methods;
  stopwatch watch;

  const bool is_bicg = methods.iteration == solver::bicg;
  if (is_bicg || is_least_squares(methods.iteration)) spla::convert(spla::adjoint(on.A), on.At);
  any_preconditioner<T, Space> M;
  any_preconditioner<T, Space> Mt;
  try {
    if (methods.iteration == solver::qr) {
      solve_densely(on, done);
      done.solve_seconds = watch.lap();
      spla::copy(on.x, x);
      return done;
    }
    M = set_up(methods, on.A, system.A, settings.block_size);
    if (is_bicg) Mt = set_up(methods, on.At, system.A, settings.block_size);
  } catch (const spla::cuda_exception&) {
    throw;  // no other method would fare better
  } catch (const spla::exception& error) {
    done.setup_error = error.what();
    return done;
  }
  done.setup_seconds = watch.lap();

  spla::monitor<T> monitor(on.b, settings.limit, settings.tolerance);
  const auto relative = [&](double norm) { return norm == 0 ? 0 : norm / monitor.residuals[0]; };
  if (settings.progress) {
    constexpr std::size_t every = 32;  // a device solve waits for the host at each call
    monitor.set_callback(
        [&](std::size_t steps, double norm) { settings.progress(steps, relative(norm)); }, every);
  }
  const spla::identity_operator<T, Space> identity(size, size);
  done.result =
      methods.helper == preconditioner::none && !is_factor(methods.iteration)
          ? run_solver(methods.iteration, on, settings.restart, monitor, identity, identity)
          : run_solver(methods.iteration, on, settings.restart, monitor, M, Mt);
  done.solve_seconds = watch.lap();
  for (const double norm : monitor.residuals) done.history.push_back(relative(norm));
  spla::copy(on.x, x);
  return done;
}

template <class Space, class T>
chosen_outcome solve_in(const problem<T>& system, const solve_settings& settings,
                        std::vector<T>& x) {
  spla::compiled::solver<T, Space> solver(
      {.iteration_limit = settings.limit, .progress = settings.progress});
  spla::array1d<T, Space> found(system.A.num_cols);
  try {
    solver.solve(spla::csr_matrix<int, T, Space>(system.A), found,
                 spla::array1d<T, Space>(system.b));
  } catch (const spla::numerical_exception& error) {
    return {solver.report(), error.what()};
  }
  spla::copy(found, x);
  return {solver.report(), {}};
}

}  // namespace spla_solve
