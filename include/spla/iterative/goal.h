// What a true residual must come to. It is measured twice: plainly, and with each element over the
// size of its row. Alone, the first would not see the small rows beside a large one.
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
  double reciprocal_sizes = 0;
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

  // Asks for this share of a guess's own residual too, but for no less than its rounding errors.
  void improve_on(norm_pair guess, double share, norm_pair rounding) {
    aim_.plain = lesser(bound_.plain, greater(share * guess.plain, rounding.plain));
    const double scaled = slack_ * greater(share * guess.scaled, rounding.scaled);
    if (scaled > 0) aim_.scaled = lesser(bound_.scaled, scaled);
  }

  [[nodiscard]] const norm_pair& aim() const { return aim_; }
  [[nodiscard]] bool is_met(norm_pair residual) const { return is_within(residual, aim_); }

  // Whether it will do if rounding stands in the way of the aim.
  [[nodiscard]] bool is_enough(norm_pair residual) const { return is_within(residual, bound_); }

  // One norm of the residual that is at most the plain aim only if both aims are met.
  [[nodiscard]] double joint_norm(norm_pair residual) const {
    return std::hypot(residual.plain, residual.scaled / aim_.scaled * aim_.plain);
  }

 private:
  // So that the chance in an estimate costs a well-scaled operator no step.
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

// The joint norm of a goal, row by row, over a factor that makes it equal the plain norm at the
// start of a cycle. With no sizes it is the plain norm.
struct row_weights {
  row_sizes sizes;
  double plain = 1;
  double scaled = 0;

  [[nodiscard]] SPLA_HOST_DEVICE double squared_at(std::size_t row) const {
    return sizes.largest != nullptr ? plain * plain + squared(sizes.divide(scaled, row)) : 1;
  }
};

// Ends a cycle once both norms of the recurrence's residual are small enough. v is parallel to it.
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
  drop_rounding  // what is only the rounding of b would, in a large row, swamp all the small ones
};

// Changes r, and measures it and b, which may be null.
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
             sum_of_squares::of(sizes.divide(1, i), i)}};
  }
  SPLA_HOST_DEVICE void after(no_scalars /*s*/, const totals& sum, solve_progress& progress) const {
    progress.measured = sum;
  }
};

}  // namespace spla::detail
