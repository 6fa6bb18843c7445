// Lets a solver report to a monitor by norms, where the public interface takes vectors.
#pragma once

#include <spla/iterative/monitor.h>

#include <cstddef>
#include <iostream>

namespace spla::detail {

template <class Monitor>
class monitor_access {
 public:
  explicit monitor_access(Monitor& watched) : monitor_(&watched) {}

  // A monitor with the default settings.
  static Monitor unmeasured() { return {}; }

  void begin(double norm, double b_norm) const {
    monitor_->restart(b_norm);
    monitor_->record(norm);
  }

  void set_tolerance(double tolerance) const { monitor_->threshold_ = tolerance; }

  // Returns whether the callback asks to stop.
  [[nodiscard]] bool step(double norm) const { return (++*monitor_).record(norm); }

  // Replaces the last estimate by the true residual norm.
  void correct(double norm) const {
    monitor_->norm_ = norm;
    monitor_->residuals.back() = monitor_->residual_norm();
  }

  [[nodiscard]] bool has_callback() const { return static_cast<bool>(monitor_->callback_); }
  [[nodiscard]] double tolerance() const { return monitor_->threshold_; }
  [[nodiscard]] double relative() const { return monitor_->relative(); }
  [[nodiscard]] double absolute() const { return monitor_->absolute_; }
  [[nodiscard]] bool has_default_tolerance() const { return !monitor_->relative_; }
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
    monitor_->has_converged_ = result.converged();
    if (monitor_->verbose_) std::cout << result << '\n';
    return result;
  }

 private:
  Monitor* monitor_;
};

}  // namespace spla::detail
