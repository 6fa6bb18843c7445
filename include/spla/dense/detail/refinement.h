// Iterative refinement, which ends when each row's residual is rounding error in that row's own
// terms, |b| + |A| |x|. That test is the same in any units of the rows and columns.
#pragma once

#include <spla/dense/detail/load.h>
#include <spla/dense/detail/singularity.h>

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <vector>

namespace spla {

/// What a solve with iterative refinement did.
struct refinement_report {
  /// The corrections after the first solve, whether or not they were enough.
  std::size_t steps = 0;
  /// Whether a mixed-precision factor had to solve in double.
  bool fell_back = false;
};

namespace detail {

template <class T>
using low_t = std::conditional_t<complex_value<T>, complex<float>, float>;

// A power of two, which scales exactly, and brings a diagonal element to between 1 and 4.
SPLA_HOST_DEVICE inline double scale_for_diagonal(double diagonal) {
  return std::ldexp(1.0, -std::ilogb(std::sqrt(diagonal)));
}

SPLA_HOST_DEVICE inline double scale_at(const double* scales, std::size_t i) {
  return scales == nullptr ? 1 : scales[i];
}

// The largest magnitudes in one column, in the scaled system and in the units of the caller's x.
struct column_sizes {
  double residual = 0;
  double solution = 0;
  double residual_over_diagonal = 0;
  double given_solution = 0;

  SPLA_HOST_DEVICE void add(column_sizes other) {
    residual = greater(residual, other.residual);
    solution = greater(solution, other.solution);
    residual_over_diagonal = greater(residual_over_diagonal, other.residual_over_diagonal);
    given_solution = greater(given_solution, other.given_solution);
  }
};

template <class T>
struct element_sizes {
  dense_block<const T> residual;
  dense_block<const T> solution;
  const double* scales;

  SPLA_HOST_DEVICE column_sizes operator()(std::size_t i, std::size_t j) const {
    const double scale = scale_at(scales, i);
    const double r = magnitude(residual.value(i, j)) * scale;
    const double x = magnitude(solution.value(i, j));
    return {r, x / scale, r * scale, x};
  }
};

// Each residual is brought to about 1, since float has far less range than it shrinks through.
SPLA_HOST_DEVICE inline int shift_for(column_sizes sizes) {
  return sizes.residual == 0 ? 0 : exponent_of(sizes.residual);
}

template <class T, class Low>
struct residual_to_low {
  dense_block<const T> residual;
  const double* scales;
  const column_sizes* sizes;
  dense_block<Low> low;

  SPLA_HOST_DEVICE void operator()(std::size_t i, std::size_t j) const {
    const auto scaled = detail::cast<wide_t<T>>(residual.value(i, j)) * scale_at(scales, i);
    detail::write(low(i, j), times_two_to(scaled, -shift_for(sizes[j])));
  }
};

// Also puts b back in the residual's place, ready for the product to be taken from it.
template <class T, class Low>
struct add_correction {
  dense_block<Low> low;
  const double* scales;
  const column_sizes* sizes;
  dense_block<const T> b;
  dense_block<T> solution;
  dense_block<T> residual;

  SPLA_HOST_DEVICE void operator()(std::size_t i, std::size_t j) const {
    const auto scaled = times_two_to(detail::cast<wide_t<T>>(low.value(i, j)), shift_for(sizes[j]));
    const auto correction = detail::cast<T>(scaled * scale_at(scales, i));
    detail::write(solution(i, j), solution.value(i, j) + correction);
    detail::write(residual(i, j), b.value(i, j));
  }
};

// The rounding error of large rows would otherwise drown what is left to correct in small ones.
template <class T>
struct clear_settled_residual {
  dense_block<const T> b;
  dense_block<const real_t<T>> moduli;
  double tolerance;
  dense_block<T> residual;

  SPLA_HOST_DEVICE void operator()(std::size_t i, std::size_t j) const {
    const double terms = static_cast<double>(moduli(i, j)) + magnitude(b.value(i, j));
    if (magnitude(residual.value(i, j)) <= tolerance * terms && !std::isinf(terms)) {
      detail::write(residual(i, j), compute_t<T>());
    }
  }
};

// The size beside which an element of x counts as nothing, both as it is and in the caller's units.
template <class T>
struct write_size_of_solution {
  const column_sizes* sizes;
  const exponent_range* given;
  const int* shifts;
  dense_block<T> to;

  SPLA_HOST_DEVICE void operator()(std::size_t i, std::size_t j) const {
    const double in_given_units = times_two_to(1.0, given[j].most - shifts[i]);
    detail::write(to(i, j), 4 * lesser(sizes[j].solution, in_given_units));
  }
};

// The largest of |r| / (weight * sizes + |b|), where an absent b counts as 0.
template <class T>
struct residual_over_terms {
  const T* r;
  const real_t<T>* sizes;
  double weight;
  const T* b;

  SPLA_HOST_DEVICE running_maximum operator()(std::size_t i, std::size_t /*j*/) const {
    const double left = magnitude(detail::read(r[i]));
    if (left == 0) return {};
    const double terms = weight * sizes[i] + (b != nullptr ? magnitude(detail::read(b[i])) : 0);
    return {std::isinf(left) ? HUGE_VAL : left / terms};
  }
};

template <class T>
struct copy_modulus {
  dense_block<const T> from;
  dense_block<real_t<T>> to;

  SPLA_HOST_DEVICE void operator()(std::size_t i, std::size_t j) const {
    to(i, j) = magnitude(from.value(i, j));
  }
};

template <class T>
struct modulus_term {
  dense_block<const T> transpose;
  const T* x;

  SPLA_HOST_DEVICE running_sum operator()(std::size_t j, std::size_t i) const {
    return {static_cast<double>(magnitude(transpose.value(j, i))) * magnitude(detail::read(x[j]))};
  }
};

template <class Real>
struct store_sum {
  const running_sum* sums;
  Real* to;

  SPLA_HOST_DEVICE void operator()(std::size_t i) const {
    to[i] = static_cast<Real>(sums[i].value);
  }
};

// |A| |X| for a dense A: in one pass for one column, and by BLAS, a panel at a time, for more.
template <class T, class Space>
class product_of_moduli {
 public:
  void multiply(const context& ctx, dense_block<const T> a, dense_block<const T> x,
                dense_block<real_t<T>> sums) {
    if (x.cols == 1) {
      const auto* const totals = reducer_.template each<running_sum>(
          ctx, a.cols, a.rows, !a.transposed, modulus_term<T>{a.flipped(), x.data});
      detail::for_each(ctx, Space{}, a.rows, store_sum<real_t<T>>{totals, sums.data});
      return;
    }
    constexpr std::size_t panel_width = 256;
    for (std::size_t k = 0; k < a.cols; k += panel_width) {
      const std::size_t width = lesser(panel_width, a.cols - k);
      detail::gemm(ctx, Space{}, 1, moduli(ctx, a.part(0, k, a.rows, width), left_),
                   moduli(ctx, x.part(k, 0, width, x.cols), right_), k == 0 ? 0 : 1, sums);
    }
  }

 private:
  static dense_block<const real_t<T>> moduli(const context& ctx, dense_block<const T> from,
                                             dense_storage<real_t<T>, Space>& to) {
    to.reshape_to_keep(ctx, from.rows, from.cols);
    detail::for_each_element(ctx, Space{}, from.rows, from.cols, copy_modulus<T>{from, to.block()});
    return to.input();
  }

  column_reducer<Space> reducer_;
  dense_storage<real_t<T>, Space> left_;
  dense_storage<real_t<T>, Space> right_;
};

template <class T>
struct draw_scaled_probe {
  draw_probe<T> draw;
  const double* scales;

  SPLA_HOST_DEVICE void operator()(std::size_t i) const {
    draw(i);
    detail::write(draw.elements[i], detail::read(draw.elements[i]) / scale_at(scales, i));
  }
};

template <class T>
inline constexpr double target_error = 4 * epsilon<T>;

// The residual's own rounding error grows with its terms, and may lie above the target.
template <class T>
double attainable_error(std::size_t terms) {
  return target_error<T> * std::sqrt(static_cast<double>(terms));
}

// The factor, in precision Low, is of D A D, where D is `scales` or, without them, the identity.
// solve(columns, spare) solves with it in place, subtract(x, r) is r -= A x, and moduli(x, sums)
// writes |A| |x|. Every member waits.
template <class T, class Low, class Space>
class refinement {
 public:
  bool needs_every_row = false;  // to meet the target, however small its terms
  double enough_at_first = 0;  // a first solution with no larger error in any row is not corrected
  const int* solution_shifts = nullptr;  // the powers of two that take x to the caller's units

  // Overwrites b with the solution and returns true, or leaves b and returns false. The sums of
  // A x have at most `terms` terms.
  template <class Solve, class Subtract, class Moduli>
  bool run(const context& ctx, const double* scales, const Solve& solve, const Subtract& subtract,
           const Moduli& moduli, std::size_t terms, dense_block<T> b, std::size_t& steps) {
    const double attainable = attainable_error<T>(terms);
    start(ctx, scales, b.read_only());
    double previous = INFINITY;
    for (steps = 0;; ++steps) {
      correct(ctx, solve, subtract);
      measure(ctx);
      const double error = backward_error();
      const bool is_packed = b.cols == 1 || b.pitch == b.rows;
      if (steps == 0 && is_packed && error < 4 * enough_at_first &&
          worst_row(ctx, moduli) <= enough_at_first) {
        copy_block(ctx, Space{}, solution().read_only(), b);
        return true;
      }
      if (error <= target) break;
      if (!(error < previous / 2) || steps == most_steps) {
        if (error <= attainable) break;
        return false;
      }
      previous = error;
    }
    steps += settle_rows(ctx, solve, subtract, moduli);
    if (needs_every_row) {
      for_each_element(ctx, Space{}, b_.rows, b_.cols,
                       clear_settled_residual<T>{b_, moduli_.input(), attainable, residual()});
      measure(ctx);
    }
    // Rows that never settle are those where x has died away; they must be nothing beside the rest.
    const bool is_negligible = std::ranges::all_of(latest_, [&](const column_sizes& sizes) {
      return sizes.residual_over_diagonal <=
             (needs_every_row ? 0 : attainable * sizes.given_solution);
    });
    if (!is_negligible || backward_error() > attainable) return false;
    if (!is_negligible_to_caller(ctx, moduli, attainable)) return false;
    copy_block(ctx, Space{}, solution().read_only(), b);
    return true;
  }

  // Overwrites b with the solution, for a factor that is already backward stable in norm.
  template <class Solve, class Subtract, class Moduli>
  void polish(const context& ctx, const Solve& solve, const Subtract& subtract,
              const Moduli& moduli, dense_block<T> b) {
    start(ctx, nullptr, b.read_only());
    correct(ctx, solve, subtract);
    settle_rows(ctx, solve, subtract, moduli);
    copy_block(ctx, Space{}, solution().read_only(), b);
  }

  // Whether the residual of a fixed random b dies away. It cannot if A is singular, whatever the
  // low factor made of that.
  template <class Solve, class Subtract>
  bool converges(const context& ctx, const double* scales, std::size_t n, const Solve& solve,
                 const Subtract& subtract) {
    if (n == 0) return true;
    probe_.reshape_to_keep(ctx, n, 1);
    detail::for_each(ctx, Space{}, n, draw_scaled_probe<T>{{probe_.block().data}, scales});
    start(ctx, scales, probe_.input());
    double previous = INFINITY;
    for (std::size_t step = 0; step <= most_steps; ++step) {
      correct(ctx, solve, subtract);
      measure(ctx);
      const double left = latest_[0].residual;
      if (left <= 1e-6 * first_[0].residual) return true;
      if (!(left < previous / 2)) break;
      previous = left;
    }
    return false;
  }

 private:
  static constexpr double target = target_error<T>;
  static constexpr std::size_t most_steps = 30;
  static constexpr std::size_t most_settling_steps = std::same_as<T, Low> ? 16 : 6;

  [[nodiscard]] dense_block<T> solution() const {
    return wide_.block().part(0, 0, b_.rows, b_.cols);
  }
  [[nodiscard]] dense_block<T> residual() const {
    return wide_.block().part(0, b_.cols, b_.rows, b_.cols);
  }

  void start(const context& ctx, const double* scales, dense_block<const T> b) {
    scales_ = scales;
    b_ = b;
    wide_.reshape_to_keep(ctx, b.rows, 2 * b.cols);
    low_.reshape_to_keep(ctx, b.rows, 2 * b.cols);
    make_diagonal(ctx, Space{}, solution(), 0);
    copy_block(ctx, Space{}, b, residual());
    measure(ctx);
    first_ = latest_;
  }

  template <class Solve, class Subtract>
  void correct(const context& ctx, const Solve& solve, const Subtract& subtract) {
    const auto low = low_.block().part(0, 0, b_.rows, b_.cols);
    for_each_element(ctx, Space{}, b_.rows, b_.cols,
                     residual_to_low<T, Low>{residual().read_only(), scales_, sizes_, low});
    solve(low, low_.block().part(0, b_.cols, b_.rows, b_.cols));
    for_each_element(ctx, Space{}, b_.rows, b_.cols,
                     add_correction<T, Low>{low, scales_, sizes_, b_, solution(), residual()});
    subtract(solution().read_only(), residual());
  }

  template <class Moduli>
  double worst_row(const context& ctx, const Moduli& moduli) {
    moduli_.reshape_to_keep(ctx, b_.rows, b_.cols);
    moduli(solution().read_only(), moduli_.block());
    const residual_over_terms<T> ratio{residual().data, moduli_.input().data, 1, b_.data};
    return row_reducer_.template all<running_maximum>(ctx, b_.rows * b_.cols, 1, false, ratio)
        .value;
  }

  // Corrects the rows that have not met the target, while they improve. Returns the steps.
  template <class Solve, class Subtract, class Moduli>
  std::size_t settle_rows(const context& ctx, const Solve& solve, const Subtract& subtract,
                          const Moduli& moduli) {
    moduli_.reshape_to_keep(ctx, b_.rows, b_.cols);
    std::vector<double> least(b_.cols, INFINITY);
    for (std::size_t steps = 0;; ++steps) {
      moduli(solution().read_only(), moduli_.block());
      for_each_element(ctx, Space{}, b_.rows, b_.cols,
                       clear_settled_residual<T>{b_, moduli_.input(), target, residual()});
      measure(ctx);
      bool improves = false;
      for (std::size_t j = 0; j < b_.cols; ++j) {
        const double left = latest_[j].residual;
        if (std::isinf(left)) return steps;
        improves = improves || (left != 0 && left < least[j] / 2);
        least[j] = lesser(least[j], left);
      }
      if (!improves || steps == most_settling_steps) return steps;
      correct(ctx, solve, subtract);
    }
  }

  // Where x has died away in the scaled units, it may still be large in the caller's.
  template <class Moduli>
  bool is_negligible_to_caller(const context& ctx, const Moduli& moduli, double tolerance) {
    const auto has_settled = [&] {
      return std::ranges::all_of(latest_, [](const column_sizes& s) { return s.residual == 0; });
    };
    if (solution_shifts == nullptr || has_settled()) return true;
    const auto* const given = row_reducer_.template each<exponent_range>(
        ctx, b_.rows, b_.cols, false,
        element_exponent<T>{{solution().read_only(), solution_shifts}});
    probe_.reshape_to_keep(ctx, b_.rows, b_.cols);
    for_each_element(ctx, Space{}, b_.rows, b_.cols,
                     write_size_of_solution<T>{sizes_, given, solution_shifts, probe_.block()});
    moduli(probe_.input(), moduli_.block());
    for_each_element(ctx, Space{}, b_.rows, b_.cols,
                     clear_settled_residual<T>{b_, moduli_.input(), tolerance, residual()});
    measure(ctx);
    return has_settled();
  }

  void measure(const context& ctx) {
    sizes_ = reducer_.template each<column_sizes>(
        ctx, b_.rows, b_.cols, false,
        element_sizes<T>{residual().read_only(), solution().read_only(), scales_});
    latest_.resize(b_.cols);
    copy_elements(ctx, "dense", array_view<const column_sizes, Space>(sizes_, b_.cols),
                  spla::make_array1d_view(latest_));
  }

  // The worst column's, in norm. The scaled matrix's is at least 1, so this never understates it.
  [[nodiscard]] double backward_error() const {
    double worst = 0;
    for (std::size_t j = 0; j < latest_.size(); ++j) {
      const double scale = latest_[j].solution + first_[j].residual;
      if (std::isinf(scale)) return INFINITY;
      if (latest_[j].residual != 0) worst = greater(worst, latest_[j].residual / scale);
    }
    return worst;
  }

  const double* scales_ = nullptr;
  dense_block<const T> b_;
  dense_storage<T, Space> wide_;
  dense_storage<Low, Space> low_;
  dense_storage<real_t<T>, Space> moduli_;
  dense_storage<T, Space> probe_;
  column_reducer<Space> reducer_;
  column_reducer<Space> row_reducer_;
  const column_sizes* sizes_ = nullptr;  // in the reducer
  std::vector<column_sizes> first_;
  std::vector<column_sizes> latest_;
};

}  // namespace detail
}  // namespace spla
