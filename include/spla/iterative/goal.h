// The convergence test. The true residual must pass in two norms: the plain 2-norm, and the 2-norm
// with each element divided by its row's size. The first alone would ignore small rows.
#pragma once

#include <spla/iterative/pass.h>
#include <spla/iterative/row_sizes.h>

#include <cfloat>
#include <cmath>
#include <cstddef>
#include <cstdint>

namespace spla::detail {

struct norm_pair {
  double plain;
  double scaled;
};

struct measured_norms {
  norm_pair residual;
  norm_pair b;
  double reciprocal_sizes = 0;  // the 2-norms of those, and of the row sizes themselves
  double sizes = 0;
};

class residual_goal {
 public:
  template <class Watch>
  residual_goal(const Watch& watch, norm_pair b, const row_sizes& sizes)
      : absolute_(watch.absolute()), slack_(sizes.is_estimate ? slack_of_estimates : 1) {
    const double share = watch.tolerance() / lesser(b.plain, DBL_MAX);
    const double scaled = slack_ * share * lesser(b.scaled, DBL_MAX);
    aim_ = bound_ = {watch.tolerance(), scaled > 0 ? scaled : HUGE_VAL};
  }

  // Also requires the initial residual to fall by the factor `share`, down to rounding level.
  void improve_on(norm_pair guess, double share, norm_pair rounding) {
    aim_.plain = lesser(bound_.plain, greater(share * guess.plain, rounding.plain));
    const double scaled = slack_ * greater(share * guess.scaled, rounding.scaled);
    if (scaled > 0) aim_.scaled = lesser(bound_.scaled, scaled);
  }

  [[nodiscard]] const norm_pair& aim() const { return aim_; }
  [[nodiscard]] bool is_met(norm_pair residual) const { return is_within(residual, aim_); }

  // Whether the caller's tolerance holds, which is enough if rounding blocks the tighter aim.
  [[nodiscard]] bool is_enough(norm_pair residual) const { return is_within(residual, bound_); }

  // Combines both norms: if this is at most the plain aim, both aims are met.
  [[nodiscard]] double joint_norm(norm_pair residual) const {
    return std::hypot(residual.plain, residual.scaled / aim_.scaled * aim_.plain);
  }

 private:
  // Estimated row sizes are noisy; this margin spares a well-scaled operator extra steps.
  static constexpr double slack_of_estimates = 4;

  [[nodiscard]] bool is_within(norm_pair residual, norm_pair limit) const {
    return residual.plain <= absolute_ ||
           (residual.plain <= limit.plain && residual.scaled <= limit.scaled);
  }

  double absolute_;
  double slack_;
  norm_pair bound_{};
  norm_pair aim_{};
};

// Row weights that give `joint_norm` as a weighted 2-norm, normalised to equal the plain norm at
// the start of a cycle. With no row sizes, every weight is 1.
struct row_weights {
  row_sizes sizes;
  double plain = 1;
  double scaled = 0;

  [[nodiscard]] SPLA_HOST_DEVICE double squared_at(std::size_t row) const {
    return sizes.largest != nullptr ? plain * plain + squared(sizes.divide(scaled, row)) : 1;
  }
};

// Ends a cycle once the updated residual, which is parallel to v, is small enough in both norms.
template <class T>
struct watch_both_norms : pass_over<no_scalars> {
  const T* v;
  row_weights weights;
  double target;

  SPLA_HOST_DEVICE sums<double, 2> operator()(no_scalars /*s*/, std::size_t i) const {
    const double size = spla::abs(v[i]);
    return {{size * size, squared(weights.sizes.divide(weights.scaled * size, i))}};
  }
  SPLA_HOST_DEVICE void after(no_scalars /*s*/, sums<double, 2> sum,
                              solve_progress& progress) const {
    const double norm = progress.norms[(progress.steps - 1) % solve_progress::most_unread];
    const double weight = greater(weights.plain, ::sqrt(sum.at[1] / sum.at[0]));
    if (sum.at[0] == 0 || weight * norm <= target) progress.halt_for(halt::reached);
  }
};

enum class residual_change : std::uint8_t {
  none,
  subtract,      // r holds A x, and becomes b - A x
  drop_rounding  // zeros what is below b's rounding error, so that large rows hide no small ones
};

// Applies `first` to r, then computes the norms of r and of b. b may be null.
template <class T>
struct measure_residual : pass_over<no_scalars> {
  static constexpr bool runs_when_halted = true;
  static constexpr double rounding = 2 * epsilon<T>;
  using totals = decltype(solve_progress::measured);

  residual_change first;
  const T* b;
  T* r;
  row_sizes sizes;

  SPLA_HOST_DEVICE totals operator()(no_scalars /*s*/, std::size_t i) const {
    const T right = b != nullptr ? b[i] : T();
    const double b_size = spla::abs(cast<wide_t<T>>(right));
    T left = first == residual_change::subtract ? right - r[i] : r[i];
    if (first == residual_change::drop_rounding && spla::abs(left) <= rounding * b_size) left = T();
    r[i] = left;
    return {{sum_of_squares::of(left, i),
             sum_of_squares::of(sizes.divide(spla::abs(cast<wide_t<T>>(left)), i), i),
             sum_of_squares::of(right, i), sum_of_squares::of(sizes.divide(b_size, i), i),
             sum_of_squares::of(sizes.divide(1, i), i), sum_of_squares::of(sizes.at(i), i)}};
  }
  SPLA_HOST_DEVICE void after(no_scalars /*s*/, const totals& sum, solve_progress& progress) const {
    progress.measured = sum;
  }
};

}  // namespace spla::detail
