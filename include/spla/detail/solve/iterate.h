// Runs a method until the true residual is small enough, or there is a reason why it will not be.
//
// A method works in cycles, each of which starts from the true residual. It derives from
// `method_base` and has:
//   start()              begins a cycle from its residual vector
//   step(k)              queues step k of the cycle, which ends by recording a norm
//   finish(progress)     brings x up to date with the steps that were recorded
#pragma once

#include <spla/detail/solve/monitor_access.h>
#include <spla/detail/solve/solve_frame.h>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <utility>

namespace spla::detail {

// A method hides the members that do not suit it.
template <class T, class Space>
class method_base {
 public:
  // Whether a cycle that broke down after some steps is worth following with another.
  static constexpr bool restarts_after_breakdown = false;

  // Whether x can grow without bound while the recurrence looks sound. The x that a cycle started
  // from is then kept, to be handed back in place of one that is not finite.
  static constexpr bool may_lose_x = false;

  // Whether `measure` gives another right-hand side's norm than that of the caller's b.
  static constexpr bool replaces_b = false;

  explicit method_base(solve_frame<T, Space>& given) : frame(given), r(given.vector()) {}

  // Works out the true residual. Waits.
  [[nodiscard]] measured_norms measure() const { return frame.true_residual(r); }

  [[nodiscard]] static std::size_t longest_cycle() { return SIZE_MAX; }

  solve_frame<T, Space>& frame;
  T* r;
};

// How many steps to queue before the host next looks. Steps past the last are wasted, and a look
// costs about as much as two of the smallest steps, so it aims short of where the rate points.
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

// Takes the steps of one cycle, from a residual of this norm. Waits.
template <class Method, class Watch>
cycle_end run_cycle(Method& method, const Watch& watch, double norm, double target,
                    std::size_t steps_before) {
  // A costly preconditioner often needs too few steps to pay for a plan.
  constexpr std::size_t steps_that_pay_for_a_plan = 32;
  constexpr std::size_t most_entries_of_tiny_steps = 1 << 20;
  auto& frame = method.frame;
  using space = typename bare<decltype(frame)>::memory_space;
  const bool is_light = frame.M.is_elementwise();
  batch_sizes batches(any_on_device<space>,
                      is_light && frame.A.num_entries + frame.size() <= most_entries_of_tiny_steps);
  frame.begin(method.r, norm, target);
  method.start();
  cycle_end end;
  solve_progress progress{};
  while (end.halted == halt::none && !end.is_stopped) {
    const std::size_t batch =
        lesser(lesser(batches.next(), watch.steps_unseen()), method.longest_cycle() - end.steps);
    if (batch == 0) break;
    if ((is_light || steps_before + end.steps >= steps_that_pay_for_a_plan) &&
        watch.steps_left() >= steps_that_pay_for_a_plan) {
      frame.A.expect_many_products(frame.ctx);
    }
    for (std::size_t k = 0; k < batch; ++k) method.step(end.steps + k);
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

// Decides, from the true residuals between cycles, whether another is worth its while.
class cycle_judge {
 public:
  explicit cycle_judge(double norm) : best_(norm), last_(norm) {}

  // A recurrence that has claimed too much is asked for more the next time.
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

// Goes on from a true residual of this norm, which the monitor has seen.
template <class Method, class Watch>
stop_reason run_cycles(Method& method, const Watch& watch, double norm) {
  auto& frame = method.frame;
  using real = real_t<typename bare<decltype(frame)>::value_type>;
  if (!std::isfinite(norm)) return stop_reason::not_finite;
  cycle_judge judge(norm);
  auto* const saved = Method::may_lose_x ? frame.vector() : nullptr;
  for (std::size_t steps = 0; !(norm <= watch.tolerance());) {
    if (watch.steps_left() == 0) return stop_reason::iteration_limit;
    // Below this a recurrence says nothing of the true residual.
    const double floor = norm * std::numeric_limits<real>::epsilon();
    if (saved != nullptr) frame.copy(frame.x, saved);
    const cycle_end end =
        run_cycle(method, watch, norm, greater(judge.target(watch.tolerance()), floor), steps);
    steps += end.steps;
    const double norm_before = std::exchange(norm, method.measure().residual);
    if (saved != nullptr && !std::isfinite(norm)) {
      frame.copy(saved, frame.x);
      wait_for_stream(frame.ctx, typename bare<decltype(frame)>::memory_space{});
      watch.correct(norm_before);
      return stop_reason::not_finite;
    }
    watch.correct(norm);
    if (norm <= watch.tolerance()) break;
    if (const auto reason = judge.verdict(end, norm, Method::restarts_after_breakdown)) {
      return *reason;
    }
  }
  return stop_reason::converged;
}

template <class Method, class Watch>
solve_result iterate(Method& method, const Watch& watch) {
  measured_norms norms = method.measure();
  watch.begin(norms.residual, norms.b, Method::replaces_b);
  // No relative tolerance could be met by steps, but the answer is known.
  if (norms.b == 0 && std::isfinite(norms.residual) && norms.residual > watch.tolerance()) {
    method.frame.clear(method.frame.x);
    norms = method.measure();
    watch.correct(norms.residual);
  }
  return watch.end(detail::run_cycles(method, watch, norms.residual));
}

}  // namespace spla::detail
