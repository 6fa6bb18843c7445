// When an iterative solve should stop, and the residuals on its way.
#pragma once

#include <spla/blas/reductions.h>
#include <spla/formats/array1d.h>
#include <spla/iterative/concepts.h>
#include <spla/iterative/solve_result.h>

#include <cfloat>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <functional>
#include <iostream>
#include <limits>
#include <optional>
#include <type_traits>
#include <utility>

namespace spla {
namespace detail {

template <class Monitor>
class monitor_access;

// These convert silently, so `monitor(b, 1e-8, 1000)` would accept any x as converged.
template <class Limit = int, class Relative = double, class Absolute = double, class... Rest>
inline constexpr bool misplaced_settings =
    std::floating_point<Limit> || std::same_as<Limit, bool> || std::same_as<Relative, bool> ||
    std::same_as<Absolute, bool>;

template <class... Settings>
constexpr void require_placed_settings() {
  static_assert(!misplaced_settings<Settings...>,
                "spla: a monitor takes b, an integer iteration limit, the relative tolerance, the "
                "absolute tolerance and verbose, in that order");
}

}  // namespace detail

/// The stopping test of an iterative solve, and its history of residuals.
///
/// A solve has converged when norm(b - A x) <= absolute + relative * norm(b), and the same ratio to
/// b holds after each row is divided by the largest modulus in that row of A. A residual within
/// `absolute` always passes. If no relative tolerance is given it is 1e-5, and an initial guess's
/// residual must also fall by that factor, down to rounding level.
///
/// T is the vectors' type. Each solve resets the count and the history, and uses its own b; the b
/// given here is for a loop of your own. Calls on a `distributed::vector` are collective.
template <class T>
class monitor {
 public:
  using real_type = detail::real_t<T>;

  /// The residual norm before the first step and after each. It is the solver's running estimate,
  /// or the true norm where the solver computed that, as it does for the first and the last.
  array1d<real_type, host_memory> residuals;

  /// `verbose` prints each residual to `std::cout`. Waits for the norm of b. Throws
  /// `invalid_input_exception` for a negative limit, or a negative or non-finite tolerance.
  template <system_vector B>
  monitor(const context& ctx, const B& b, std::size_t iteration_limit = default_limit,
          std::optional<double> relative = std::nullopt, double absolute = 0, bool verbose = false)
      : limit_(iteration_limit), relative_(relative), absolute_(absolute), verbose_(verbose) {
    if constexpr (distributed_vector_operand<B>) {
      check_on_all_ranks("monitor", b, [this] { require_valid_settings(); });
    } else {
      require_valid_settings();
    }
    reset(ctx, b);
  }

  template <system_vector B>
  explicit monitor(const B& b, std::size_t iteration_limit = default_limit,
                   std::optional<double> relative = std::nullopt, double absolute = 0,
                   bool verbose = false)
      : monitor(context_for<B>(), b, iteration_limit, relative, absolute, verbose) {}

  /// A tolerance in the limit's place, or `verbose` in a tolerance's, does not compile.
  template <system_vector B, class... Settings>
    requires detail::misplaced_settings<Settings...>
  monitor(const context& /*ctx*/, const B& /*b*/, Settings... /*settings*/) {
    detail::require_placed_settings<Settings...>();
  }
  template <system_vector B, class... Settings>
    requires detail::misplaced_settings<Settings...>
  explicit monitor(const B& /*b*/, Settings... /*settings*/) {
    detail::require_placed_settings<Settings...>();
  }

  /// Forgets the history, and measures against this b from now on. Waits.
  template <system_vector B>
  void reset(const context& ctx, const B& b) {
    restart(norm_of(ctx, b));
  }
  template <system_vector B>
  void reset(const B& b) {
    reset(context_for<B>(), b);
  }

  /// Calls callback(steps so far, residual norm) after each `every` steps. If that returns true the
  /// solve stops at that step; it may also return nothing. A device solve waits for the host at
  /// each call. Throws `invalid_input_exception` if `every` is not positive.
  template <class Callback>
  void set_callback(Callback callback, std::size_t every = 1) {
    detail::require_at_least_one("monitor::set_callback", "every", every);
    callback_every_ = every;
    callback_ = [callback = std::move(callback)](std::size_t steps, real_type norm) mutable {
      if constexpr (std::is_void_v<decltype(callback(steps, norm))>) {
        callback(steps, norm);
        return false;
      } else {
        return static_cast<bool>(callback(steps, norm));
      }
    };
  }

  /// For a loop of your own: records the norm of the residual r. Returns true if that is within the
  /// tolerance or not finite, the limit is reached, or the callback asks to stop. Waits.
  template <system_vector R>
  bool finished(const context& ctx, const R& r) {
    const auto decide = [this, norm = norm_of(ctx, r)] {
      has_converged_ = std::isfinite(norm) && norm <= threshold_;
      const bool is_stopped = record(norm);
      return is_stopped || converged() || !std::isfinite(norm_) || count_ >= limit_;
    };
    if constexpr (distributed_vector_operand<R>) {
      return holds_on_any_rank("monitor::finished", r, decide);
    } else {
      return decide();
    }
  }
  template <system_vector R>
  bool finished(const R& r) {
    return finished(default_context(), r);
  }

  /// Counts a step of such a loop.
  monitor& operator++() {
    ++count_;
    return *this;
  }

  /// Whether the last solve converged, or the last residual given to `finished` was within the
  /// tolerance; false before either.
  [[nodiscard]] bool converged() const { return has_converged_; }

  /// The last residual's norm; infinity before the first.
  [[nodiscard]] real_type residual_norm() const { return static_cast<real_type>(norm_); }

  /// The steps taken so far.
  [[nodiscard]] std::size_t iteration_count() const { return count_; }

  /// The settings that it was made with.
  [[nodiscard]] std::size_t iteration_limit() const { return limit_; }
  [[nodiscard]] real_type relative_tolerance() const { return static_cast<real_type>(relative()); }
  [[nodiscard]] real_type absolute_tolerance() const { return static_cast<real_type>(absolute_); }

  /// absolute + relative * norm(b), or less if the last solve had to improve on its guess.
  [[nodiscard]] real_type tolerance() const { return static_cast<real_type>(threshold_); }

  /// Whether each residual is printed to `std::cout`.
  void set_verbose(bool verbose = true) { verbose_ = verbose; }
  [[nodiscard]] bool is_verbose() const { return verbose_; }

  /// The ratio of a residual to the one before: the last, the geometric mean and the arithmetic
  /// mean. Each is NaN until there are two residuals.
  [[nodiscard]] real_type immediate_rate() const {
    return has_rate() ? rate_at(residuals.size() - 1) : no_rate;
  }
  [[nodiscard]] real_type geometric_mean_rate() const {
    if (!has_rate()) return no_rate;
    return std::pow(residuals.back() / residuals.front(), 1 / rate_count());
  }
  [[nodiscard]] real_type average_rate() const {
    real_type sum = 0;
    for (std::size_t k = 1; k < residuals.size(); ++k) sum += rate_at(k);
    return has_rate() ? sum / rate_count() : no_rate;
  }

  /// Does not compile, because CUSP's function of this name is not a geometric mean.
  template <class Never = void>
  [[nodiscard]] real_type geometric_rate() const {
    static_assert(detail::never<Never>,
                  "spla: write geometric_mean_rate(); CUSP's geometric_rate() is that to the power "
                  "(n - 1) / n, for n residuals");
    return no_rate;
  }

  /// Writes the tolerance and where the solve stands.
  void print(std::ostream& stream = std::cout) const {
    stream << "tolerance " << tolerance() << ", at most " << limit_ << " steps\n";
    if (residuals.empty()) return;
    stream << (converged() ? "converged" : "not converged") << " at step " << count_
           << ", residual " << residual_norm() << '\n';
    if (!has_rate()) return;
    stream << "rate " << geometric_mean_rate() << " a step, " << immediate_rate()
           << " at the last\n";
  }

 private:
  friend class detail::monitor_access<monitor>;

  static constexpr std::size_t default_limit = 500;
  static constexpr double default_relative = 1e-5;
  static constexpr real_type no_rate = std::numeric_limits<real_type>::quiet_NaN();

  monitor() = default;

  template <class B>
  static const context& context_for() {
    return detail::after_all_streams(typename detail::local_input_t<B>::memory_space{});
  }

  // In double, since the norm of floats need not be within float's range.
  template <class Vector>
  static double norm_of(const context& ctx, const Vector& vector) {
    if constexpr (distributed_vector_operand<Vector>) {
      return norm_over_ranks(ctx, "monitor", vector);
    } else {
      return detail::measure<detail::sum_of_squares>(ctx, vector).root();
    }
  }

  void require_valid_settings() const {
    detail::require_size("monitor", "the iteration limit", limit_);
    if (!std::isfinite(relative()) || !std::isfinite(absolute_) || relative() < 0 ||
        absolute_ < 0) {
      detail::fail("monitor", "the tolerances must be finite and not negative");
    }
  }

  [[nodiscard]] double relative() const { return relative_.value_or(default_relative); }
  [[nodiscard]] bool has_rate() const { return residuals.size() > 1; }
  [[nodiscard]] real_type rate_at(std::size_t k) const { return residuals[k] / residuals[k - 1]; }
  [[nodiscard]] real_type rate_count() const {
    return static_cast<real_type>(residuals.size() - 1);
  }

  void restart(double b_norm) {
    // A norm of b that has overflowed would let any residual pass.
    threshold_ = absolute_ + relative() * (std::isinf(b_norm) ? DBL_MAX : b_norm);
    has_converged_ = false;
    residuals.clear();
    count_ = 0;
    norm_ = HUGE_VAL;
  }

  // Returns whether the callback asks to stop.
  bool record(double norm) {
    residuals.push_back(static_cast<real_type>(norm));
    norm_ = norm;
    if (verbose_) std::cout << "step " << count_ << ": residual " << norm << '\n';
    return callback_ && count_ != 0 && count_ % callback_every_ == 0 &&
           callback_(count_, residual_norm());
  }

  std::size_t limit_ = default_limit;
  std::optional<double> relative_;
  double absolute_ = 0;
  bool verbose_ = false;
  bool has_converged_ = false;
  double threshold_ = 0;
  double norm_ = HUGE_VAL;
  std::size_t count_ = 0;
  std::function<bool(std::size_t, real_type)> callback_;
  std::size_t callback_every_ = 1;
};

template <system_vector B, class... Settings>
monitor(const B&, Settings...) -> monitor<typename detail::local_input_t<B>::value_type>;

template <system_vector B, class... Settings>
monitor(const context&, const B&, Settings...)
    -> monitor<typename detail::local_input_t<B>::value_type>;

}  // namespace spla
