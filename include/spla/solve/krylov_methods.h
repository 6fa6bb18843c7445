// The methods of `spla::solve` that iterate on a square matrix.
#pragma once

#include <spla/krylov/bicgstab.h>
#include <spla/krylov/cg.h>
#include <spla/precond/fields/saddle_point.h>
#include <spla/precond/ilu0.h>
#include <spla/precond/ilut.h>
#include <spla/solve/method.h>

#include <cmath>
#include <concepts>
#include <cstddef>
#include <optional>

namespace spla::detail {

// Calls solve(monitor), and adds its steps and residuals to the attempt's.
template <system_vector Residual, class Solve>
stop_reason iterate_towards(const context& ctx, const Residual& r, const correction_goal& goal,
                            const Solve& solve) {
  constexpr std::size_t every = 16;  // a device solve waits for the host at each call
  solve_attempt& attempt = *goal.attempt;
  const std::size_t steps_left = goal.most_steps - lesser(goal.most_steps, attempt.steps);
  const double start = attempt.residuals.back();
  monitor<typename Residual::value_type> watch(ctx, r, steps_left, goal.tolerance);
  const auto relative = [&](double norm) { return norm == 0 ? 0 : norm / watch.residuals[0]; };
  double least = 1;
  const auto look = [&](std::size_t steps, double norm) {
    if (goal.options->progress)
      goal.options->progress(attempt.steps + steps, start * relative(norm));
    least = lesser(least, relative(norm));
    const double needed =
        std::log(goal.tolerance) * static_cast<double>(steps) / static_cast<double>(steps_left);
    return goal.may_give_up && steps > every && std::log(least) > needed / 2;
  };
  watch.set_callback(look, every);
  const solve_result result = solve(watch);
  attempt.steps += result.iterations;
  for (std::size_t k = 1; k < watch.residuals.size(); ++k)
    attempt.residuals.push_back(start * relative(watch.residuals[k]));
  return result.reason;
}

// CG, which can look for a null vector.
template <class Index, class T, class Space, class Halo = no_halo>
class semidefinite_method : public solution_method<Index, T, Space, Halo> {
  using matrix = kept_matrix<Index, T, Space, Halo>;
  using vector = work_vector<T, Space>;

 public:
  virtual void precondition(const context& ctx, const vector& x, const vector& y) = 0;

  // A y = 0 is consistent, so CG solves it. From y = M b, it leaves the part of y in the null
  // space, whose product with b is zero only if b is consistent.
  std::optional<vector> suspect(const context& ctx, matrix& A, const vector& b,
                                const correction_goal& goal) override {
    vector y(ctx, A.rows());
    const vector zeros(ctx, A.rows());
    const vector r(ctx, A.rows());
    // A little of a random vector finds a null vector even if b has nothing along one.
    const vector side = A.random_side(ctx);
    blas::axpby(ctx, side.view(), b.view(), side.view(), 1e-4 / A.scaled_residual(ctx, b, side), 1);
    precondition(ctx, side, y);
    for (int round = 0; round < 4; ++round) {
      solve_attempt unreported;
      unreported.residuals = {1};
      const vector change(ctx, A.rows());
      const double before = A.max_norm(ctx, y);
      A.find_residual(ctx, y, zeros, r);
      // The rounding errors in r are not consistent, so it is not taken below them.
      const double enough = 16 * epsilon<T> / A.backward_error(ctx, y, zeros, r);
      const correction_goal own{std::clamp(enough, goal.tolerance, 0.1), goal.most_steps, true,
                                &unreported, goal.options};
      if (this->correct(ctx, A, r, change, own) != stop_reason::converged) break;
      blas::axpy(ctx, change.view(), y.view(), 1);
      if (A.annuls_adjoint(ctx, y)) return y;
      if (round != 0 && A.max_norm(ctx, y) < before / 100) break;
    }
    return std::nullopt;
  }
};

template <class Index, class T, class Space>
class multigrid_cg_method final : public semidefinite_method<Index, T, Space> {
  using matrix = kept_matrix<Index, T, Space>;
  using vector = work_vector<T, Space>;

 public:
  void set_up(const context& ctx, matrix& A, const solve_options& /*options*/) override {
    if (M_.num_rows != 0) {
      M_.update_values(ctx, A.view());
    } else {
      M_ = {ctx, A.view()};
    }
  }

  stop_reason correct(const context& ctx, matrix& A, const vector& r, const vector& change,
                      const correction_goal& goal) override {
    return iterate_towards(ctx, r.view(), goal, [&](monitor<T>& watch) {
      return krylov::cg(ctx, A.view(), change.view(), r.view(), watch, M_);
    });
  }

  void precondition(const context& ctx, const vector& x, const vector& y) override {
    M_(ctx, x.view(), y.view());
  }

 private:
  precond::aggregation::smoothed_aggregation<Index, T, Space> M_;
};

template <class Index, class T, class Space, class Preconditioner>
class bicgstab_method_of final : public solution_method<Index, T, Space> {
  using matrix = kept_matrix<Index, T, Space>;
  using vector = work_vector<T, Space>;

 public:
  // A multigrid's patterns follow the flow, which new values may have turned, so it starts afresh.
  void set_up(const context& ctx, matrix& A, const solve_options& /*options*/) override {
    if constexpr (is_ilu) {
      if (M_.num_rows != 0) return M_.update_values(ctx, A.view());
    }
    M_ = {};
    if constexpr (std::same_as<Preconditioner, precond::block_preconditioner<T, Space, Index>>) {
      M_ = precond::saddle_point(ctx, A.view());
    } else {
      M_ = {ctx, A.view()};
    }
  }

  // With ILU the residual often rests for a while and then drops, so early steps foretell nothing.
  stop_reason correct(const context& ctx, matrix& A, const vector& r, const vector& change,
                      const correction_goal& goal) override {
    correction_goal own = goal;
    own.may_give_up = goal.may_give_up && !is_ilu;
    return iterate_towards(ctx, r.view(), own, [&](monitor<T>& watch) {
      return krylov::bicgstab(ctx, A.view(), change.view(), r.view(), watch, M_);
    });
  }

 private:
  static constexpr bool is_ilu = std::same_as<Preconditioner, precond::ilu0<T, Space, Index>> ||
                                 std::same_as<Preconditioner, precond::ilut<T, Space, Index>>;

  Preconditioner M_;
};

}  // namespace spla::detail
