// How a solver, which has norms but no residual vector to show, drives a monitor.
#pragma once

#include <spla/monitor.h>

#include <cmath>
#include <cstddef>
#include <iostream>

namespace spla::detail {

template <class X>
inline constexpr bool is_monitor = false;

template <class T>
inline constexpr bool is_monitor<monitor<T>> = true;

template <class X>
concept writable_monitor = is_monitor<std::remove_reference_t<X>>;

template <class Monitor>
class monitor_access {
 public:
  explicit monitor_access(Monitor& watched) : monitor_(&watched) {}

  // With the default settings. It takes the norm of b from the first solve.
  static Monitor unmeasured() { return {}; }

  // `replaces_b` is for a solver whose residual is not measured against the caller's b.
  void begin(double norm, double b_norm, bool replaces_b) const {
    // b may have been refilled since the monitor measured it.
    monitor_->b_norm_ = replaces_b || !is_fresh() ? b_norm : std::fmin(monitor_->b_norm_, b_norm);
    monitor_->restart();
    monitor_->record(norm);
  }

  // Whether b is zero and the monitor was made from x, which a solve would then set to zero. Waits.
  template <class X, class B>
  [[nodiscard]] bool looks_swapped(const context& ctx, const X& x, const B& b) const {
    return is_fresh() && monitor_->b_norm_ != 0 && Monitor::norm_of(ctx, b) == 0 &&
           Monitor::norm_of(ctx, x) == monitor_->b_norm_;
  }

  // Returns whether the callback asks to stop.
  [[nodiscard]] bool step(double norm) const { return (++*monitor_).record(norm); }

  // Puts the true norm in place of the last estimate.
  void correct(double norm) const {
    monitor_->norm_ = norm;
    monitor_->residuals.back() = monitor_->residual_norm();
  }

  [[nodiscard]] bool has_callback() const { return static_cast<bool>(monitor_->callback_); }
  [[nodiscard]] double tolerance() const { return monitor_->threshold(); }
  [[nodiscard]] std::size_t steps_left() const {
    return monitor_->limit_ - lesser(monitor_->count_, monitor_->limit_);
  }

  // How many steps may run before the monitor has to see them.
  [[nodiscard]] std::size_t steps_unseen() const {
    const std::size_t every = monitor_->callback_every_;
    return monitor_->callback_ ? lesser(steps_left(), every - monitor_->count_ % every)
                               : steps_left();
  }

  [[nodiscard]] solve_result end(stop_reason reason) const {
    const solve_result result{monitor_->count_, monitor_->norm_, reason};
    if (monitor_->verbose_) std::cout << result << '\n';
    return result;
  }

 private:
  [[nodiscard]] bool is_fresh() const {
    return monitor_->is_measured_ && monitor_->residuals.empty();
  }

  Monitor* monitor_;
};

}  // namespace spla::detail
