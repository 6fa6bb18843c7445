// The loop that all solvers share: it runs a method until the true residual converges or it fails.
//
// A cycle is a run of steps from one true residual b - A x to the next. A method derives from
// `method_base` and has:
//   start()              begins a cycle from its residual vector
//   step(k)              queues step k of the cycle, which ends by recording a norm
//   finish(progress)     brings x up to date with the steps that were recorded
#pragma once

#include <spla/core/interruption.h>
#include <spla/iterative/hidden_error.h>
#include <spla/iterative/monitor_access.h>
#include <spla/iterative/penalty_rows.h>
#include <spla/iterative/solve_frame.h>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>

namespace spla::detail {

// Defaults, which a method overrides by declaring members of the same names.
template <class T, class Space>
class method_base {
 public:
  using value_type = T;

  // Whether to restart after a breakdown, if the cycle took at least one step.
  static constexpr bool restarts_after_breakdown = false;

  // Whether x can overflow while the updated residual looks fine. If so, x is saved before each
  // cycle and restored if the result is not finite.
  static constexpr bool may_lose_x = false;

  // Whether the method minimises the residual in the frame's `weights`. If not, an extra pass after
  // each step tests the row-scaled norm.
  static constexpr bool weighs_rows = false;

  // Whether the residual is b - A x for a square A, as `hidden_error` needs.
  static constexpr bool solves_square_system = true;

  explicit method_base(solve_frame<T, Space>& given) : frame(given), r(given.vector()) {}

  void size_rows() {
    frame.sizes = frame.sizes_of(frame.A, [this] { return spare(); }, r);
  }

  // r = b - A x. Returns the norms of r and b. Waits.
  [[nodiscard]] measured_norms measure() const {
    frame.A.apply(frame.ctx, frame.x, r);
    return measure_after(residual_change::subtract);
  }

  // Zeros the elements of r that are below the rounding error of b, and returns r's norms. Waits.
  [[nodiscard]] norm_pair drop_rounding() const {
    return measure_after(residual_change::drop_rounding).residual;
  }

  // A vector that is parallel to the residual after each step.
  [[nodiscard]] const T* residual_direction() const { return r; }

  // The residual norm below which further steps would only fit rounding errors.
  [[nodiscard]] static double noise() { return 0; }

  [[nodiscard]] static std::size_t longest_cycle() { return SIZE_MAX; }

  // One more vector, for use between cycles.
  T* spare() {
    if (spare_vector_ == nullptr) spare_vector_ = frame.vector();
    return spare_vector_;
  }

  solve_frame<T, Space>& frame;
  T* r;

 protected:
  [[nodiscard]] measured_norms measure_after(residual_change change) const {
    const T* const b = change != residual_change::none ? frame.b : nullptr;
    frame.run(measure_residual<T>{{}, change, b, r, frame.sizes});
    return frame.read_measured();
  }

 private:
  T* spare_vector_ = nullptr;
};

// How many steps to queue before the host next reads the progress. Steps after convergence are
// wasted, but a read costs about two small steps, so a batch stops short of the predicted end.
class batch_sizes {
 public:
  batch_sizes(bool is_on_device, bool has_tiny_steps)
      : least_(has_tiny_steps ? 8 : 2), next_(is_on_device ? 2 * least_ : 1) {}

  [[nodiscard]] std::size_t next() const { return next_; }

  void learn(std::size_t steps, double from, double to, double target) {
    if (next_ == 1) return;
    constexpr double caution = 0.6;
    auto wanted = static_cast<double>(lesser(2 * next_, solve_progress::most_unread));
    if (target < to && to < from) {
      const double rate = std::log(to / from) / static_cast<double>(steps);
      wanted = lesser(wanted, caution * std::log(target / to) / rate);
    }
    next_ = greater(least_, static_cast<std::size_t>(greater(wanted, 0.0)));
  }

 private:
  std::size_t least_;
  std::size_t next_;
};

struct cycle_end {
  halt halted = halt::none;
  std::size_t steps = 0;
  bool is_stopped = false;  // by the callback
};

// Runs one cycle, from a residual of norm `norm` until it falls to `target`. Waits.
template <class Method, class Watch>
cycle_end run_cycle(Method& method, const Watch& watch, double norm, double target,
                    std::size_t steps_before) {
  // With a costly preconditioner, a solve is often too short to repay planning A.
  constexpr std::size_t steps_that_pay_for_a_plan = 32;
  constexpr std::size_t most_entries_of_tiny_steps = 1 << 20;
  auto& frame = method.frame;
  using space = typename bare<decltype(frame)>::memory_space;
  const bool is_light = frame.M.is_elementwise();
  batch_sizes batches(any_on_device<space>,
                      is_light && frame.A.num_entries + frame.size() <= most_entries_of_tiny_steps);
  const bool needs_watching = frame.weights.sizes.largest != nullptr && !Method::weighs_rows;
  frame.begin(method.r, norm, needs_watching ? 0 : target);
  const watch_both_norms<typename bare<decltype(frame)>::value_type> both_norms{
      {}, method.residual_direction(), frame.weights, target / frame.unit};
  method.start();
  cycle_end end;
  solve_progress progress{};
  while (end.halted == halt::none && !end.is_stopped) {
    const std::size_t batch =
        lesser(lesser(batches.next(), watch.steps_unseen()), method.longest_cycle() - end.steps);
    if (batch == 0) break;
    allow_interruption();
    if ((is_light || steps_before + end.steps >= steps_that_pay_for_a_plan) &&
        watch.steps_left() >= steps_that_pay_for_a_plan) {
      frame.A.expect_many_products(frame.ctx);
    }
    for (std::size_t k = 0; k < batch; ++k) {
      method.step(end.steps + k);
      if (needs_watching) frame.run(both_norms);
    }
    progress = frame.read_progress();
    end.halted = progress.halted;
    const double norm_before = norm;
    for (; end.steps < progress.steps; ++end.steps) {
      norm = frame.unit * progress.norms[end.steps % solve_progress::most_unread];
      end.is_stopped = watch.step(norm);
    }
    batches.learn(batch, norm_before, norm, target);
  }
  method.finish(progress);
  return end;
}

// Decides from the true residuals whether to run another cycle.
class cycle_judge {
 public:
  explicit cycle_judge(double norm) : best_(norm), last_(norm) {}

  // Tightened each time the updated residual converges but the true one does not.
  [[nodiscard]] double target(double tolerance) const { return aim_ * tolerance; }

  std::optional<stop_reason> verdict(const cycle_end& end, double norm, bool may_restart) {
    constexpr double useful_gain = 0.9;
    constexpr double any_gain = 1 - 1e-9;
    if (!std::isfinite(norm) || end.halted == halt::not_finite) return stop_reason::not_finite;
    if (end.is_stopped) return stop_reason::stopped;
    if (end.halted == halt::breakdown && (!may_restart || end.steps == 0)) {
      return stop_reason::breakdown;
    }
    const bool has_gained =
        norm < (end.halted == halt::none ? any_gain * last_ : useful_gain * best_);
    best_ = lesser(best_, norm);
    last_ = norm;
    if (end.halted == halt::reached) aim_ *= aim_ == 1 ? useful_gain : 0.5;
    failures_ = has_gained ? 0 : failures_ + 1;
    if (failures_ < 2) return std::nullopt;
    return end.halted == halt::breakdown ? stop_reason::breakdown : stop_reason::stagnation;
  }

 private:
  double best_;
  double last_;
  double aim_ = 1;
  int failures_ = 0;
};

// Runs cycles from a true residual that the monitor has recorded, and leaves the final `norms`.
//
// The row-scaled norm is tested at each step only after the plain norm has converged without it.
// That test costs a pass, and a well-scaled system never needs it.
template <class Method, class Watch>
stop_reason run_cycles(Method& method, const Watch& watch, const residual_goal& goal,
                       norm_pair& norms) {
  auto& frame = method.frame;
  using T = typename bare<decltype(frame)>::value_type;
  if (!std::isfinite(norms.plain)) return stop_reason::not_finite;
  const auto at_rounding = [&] {
    return goal.is_enough(norms) ? stop_reason::converged : stop_reason::stagnation;
  };
  cycle_judge judge(norms.plain);
  auto* const saved = Method::may_lose_x ? frame.vector() : nullptr;
  bool watches_both = false;
  cycle_end end;
  for (std::size_t steps = 0; !goal.is_met(norms); steps += end.steps) {
    if (watch.steps_left() == 0) return stop_reason::iteration_limit;
    if (!watches_both && norms.scaled > goal.aim().scaled &&
        (norms.plain <= goal.aim().plain || end.halted == halt::reached)) {
      watches_both = true;
      judge = cycle_judge(goal.joint_norm(norms));
    }
    const norm_pair start = watches_both ? method.drop_rounding() : norms;
    if (start.plain == 0) return at_rounding();
    if (watches_both) {
      const double factor = start.plain / goal.joint_norm(start);
      frame.weights = {frame.sizes, factor, factor * goal.aim().plain / goal.aim().scaled};
    }
    // Below this, the updated residual no longer tracks the true one.
    const double floor = start.plain * epsilon<T>;
    const double target = greater(judge.target(goal.aim().plain), method.noise());
    if (saved != nullptr) frame.copy(frame.x, saved);
    end =
        run_cycle(method, watch, start.plain, greater(frame.weights.plain * target, floor), steps);
    const norm_pair before = std::exchange(norms, method.measure().residual);
    if (saved != nullptr && !std::isfinite(norms.plain)) {
      frame.copy(saved, frame.x);
      wait_for_stream(frame.ctx, typename bare<decltype(frame)>::memory_space{});
      norms = before;
      watch.correct(norms.plain);
      return stop_reason::not_finite;
    }
    watch.correct(norms.plain);
    if (goal.is_met(norms)) break;
    if (const auto reason = judge.verdict(end, watches_both ? goal.joint_norm(norms) : norms.plain,
                                          Method::restarts_after_breakdown)) {
      const bool is_rounding = reason == stop_reason::stagnation && end.halted == halt::reached;
      return is_rounding ? at_rounding() : *reason;
    }
  }
  return stop_reason::converged;
}

// Estimates the rounding error in b - A x as epsilon times the size of the terms of A x. Random
// signs on x keep the terms from cancelling. Restores r afterwards. Waits.
template <class Method>
norm_pair rounding_errors(Method& method) {
  auto& frame = method.frame;
  using T = typename bare<decltype(frame)>::value_type;
  T* const x = std::exchange(frame.x, method.spare());
  detail::for_each(frame.ctx, typename bare<decltype(frame)>::memory_space{}, frame.size(),
                   draw_signs<T>{0, x, frame.x});
  const measured_norms terms = method.measure();
  frame.x = x;
  static_cast<void>(method.measure());
  return {epsilon<T> * std::fmax(terms.residual.plain, terms.b.plain),
          epsilon<T> * std::fmax(terms.residual.scaled, terms.b.scaled)};
}

// Iterates on a guess that may already meet the tolerance; otherwise x would never move in a run of
// small time steps. Restores the guess if iterating spoils it, as it can when A is singular.
template <class Method, class Watch>
stop_reason improve_guess(Method& method, const Watch& watch, residual_goal goal,
                          norm_pair& norms) {
  auto& frame = method.frame;
  const bool was_enough = goal.is_enough(norms);
  goal.improve_on(norms, watch.relative(), detail::rounding_errors(method));
  watch.set_tolerance(goal.aim().plain);
  frame.copy(frame.x, method.spare());
  const stop_reason reason = detail::run_cycles(method, watch, goal, norms);
  if (was_enough && !goal.is_enough(norms)) {
    frame.copy(method.spare(), frame.x);
    norms = method.measure().residual;
    watch.correct(norms.plain);
  }
  return reason;
}

// Goes on while the `hidden_error` is far above the relative tolerance, `share`. Takes an x that
// has just met the goal, and its residual's norms. Waits.
template <class Method, class Watch>
stop_reason remove_hidden_error(Method& method, const Watch& watch, const residual_goal& goal,
                                double share, norm_pair norms) {
  constexpr int most_rounds = 4;
  const hidden_error hidden(method, share);
  auto& frame = method.frame;
  auto* const best = frame.vector();  // taken in any case, so that later solves allocate nothing
  double error = hidden.estimate();
  if (!(error > hidden.harmless)) return stop_reason::converged;
  frame.copy(frame.x, best);
  double least = error;
  stop_reason reason = stop_reason::converged;
  for (int round = 0;
       round < most_rounds && reason == stop_reason::converged && error > hidden.harmless;
       ++round) {
    residual_goal tighter = goal;
    tighter.improve_on(norms, share / error, detail::rounding_errors(method));
    reason = detail::run_cycles(method, watch, tighter, norms);
    if (!goal.is_enough(norms)) break;
    if (reason != stop_reason::converged) static_cast<void>(method.measure());  // r may be spoilt
    error = hidden.estimate();
    if (!(error < least)) continue;
    least = error;
    frame.copy(frame.x, best);
  }
  // Steps at the level of rounding can spoil x.
  frame.copy(best, frame.x);
  watch.correct(method.measure().residual.plain);
  // The rest may be owed to A's condition number, which no tolerance covers.
  if (least <= greater(hidden.harmless, std::sqrt(share))) return stop_reason::converged;
  return reason == stop_reason::converged ? stop_reason::stagnation : reason;
}

template <class Method, class Watch>
solve_result iterate(Method& method, const Watch& watch) {
  // Allocated even for a zero guess, so that a solver object's later solves allocate nothing.
  if (watch.has_default_tolerance()) method.spare();
  if (watch.relative() != 0) method.size_rows();
  const measured_norms first = detail::measure_first_residual(method);
  const norm_pair b = first.b;
  norm_pair norms = first.residual;
  watch.begin(norms.plain, b.plain);
  const residual_goal goal(watch, b, method.frame.sizes);
  const double share = watch.tolerance() / b.plain;
  // With b = 0 no step can meet a relative tolerance, but x = 0 is exact.
  if (b.plain == 0 && std::isfinite(norms.plain) && !goal.is_met(norms)) {
    method.frame.clear(method.frame.x);
    norms = method.measure().residual;
    watch.correct(norms.plain);
  }
  const bool is_warm = norms.plain != 0 && (norms.plain < b.plain || norms.scaled < b.scaled);
  stop_reason reason = is_warm && watch.has_default_tolerance()
                           ? detail::improve_guess(method, watch, goal, norms)
                           : detail::run_cycles(method, watch, goal, norms);
  if constexpr (Method::solves_square_system) {
    constexpr double widest_even_range = 1000;
    const auto rows = static_cast<double>(method.frame.size_over_ranks());
    if (reason == stop_reason::converged && b.plain != 0 && norms.plain > watch.absolute() &&
        first.sizes * first.reciprocal_sizes > widest_even_range * rows) {
      reason = detail::remove_hidden_error(method, watch, goal, share, norms);
    }
  }
  return watch.end(reason);
}

}  // namespace spla::detail
