// Solves for many shifts: one shared cycle, then the ordinary method for any that needs more.
#pragma once

#include <spla/iterative/solve.h>
#include <spla/iterative/solver_operator.h>
#include <spla/krylov/detail/shifted_method.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <string_view>
#include <utility>
#include <vector>

namespace spla::detail {

// Adds shift x to y, and gives the dots of the sum.
template <class T>
struct shift_element {
  T shift;
  const T* x;
  T* y;
  const T* w;

  SPLA_HOST_DEVICE product_dots<T> operator()(std::size_t i) const {
    const T sum = y[i] + shift * x[i];
    y[i] = sum;
    return product_dots<T>::of(w[i], sum);
  }
};

template <class T, class Space>
class shifted_operator final : public solver_operator<T, Space> {
 public:
  T shift{};

  shifted_operator(const context& ctx, solver_operator<T, Space>& A)
      : solver_operator<T, Space>(owner_shape(A)), unshifted_(&A), unread_dots_(ctx, 1) {}

  void apply(const context& ctx, const T* x, T* y) override {
    apply_with_dots(ctx, x, y, x, unread_dots_.data());
  }

  void apply_with_dots(const context& ctx, const T* x, T* y, const T* w,
                       product_dots<T>* dots) override {
    if (shift == T()) {
      unshifted_->apply_with_dots(ctx, x, y, w, dots);
      return;
    }
    unshifted_->apply(ctx, x, y);
    detail::fold(ctx, Space{}, this->num_rows,
                 store_total<product_dots<T>, shift_element<T>>{{shift, x, y, w}, dots});
  }

  void expect_many_products(const context& ctx) override { unshifted_->expect_many_products(ctx); }

 private:
  solver_operator<T, Space>* unshifted_;
  buffer<product_dots<T>, Space> unread_dots_;
};

template <class Method, class T, class Space>
class shifted_solve {
 public:
  shifted_solve(const context& ctx, solver_operator<T, Space>& A, std::vector<T> shifts, T* x,
                const T* b)
      : ctx_(&ctx),
        unshifted_(&A),
        A_(ctx, A),
        M_(owner_shape(A)),
        shifts_(std::move(shifts)),
        x_(x),
        b_(b) {}

  // Waits.
  template <class Watch>
  solve_result run(const Watch& watch) {
    const std::size_t count = shifts_.size();
    const double b_norm =
        detail::measure<sum_of_squares>(*ctx_, array_view<const T, Space>(b_, A_.num_rows)).root();
    detail::clear_bytes(*ctx_, array_view<T, Space>(x_, count * A_.num_rows));
    watch.begin(count != 0 ? b_norm : 0, b_norm);
    if (count == 0) return watch.end(stop_reason::converged);

    solve_workspace<Space> of_sizes;
    const solve_frame<T, Space> sizing{*ctx_, A_, M_, x_, b_, of_sizes, 0};
    sizes_ = sizing.sizes_of(*unshifted_, [&] { return sizing.vector(); }, x_);
    if (sizes_.is_estimate) sizing.clear(x_);

    std::size_t seed = 0;
    bool is_stopped = false;
    if (std::isfinite(b_norm) && b_norm > watch.tolerance() && watch.steps_left() != 0) {
      seed = hardest_shift(b_norm);
      is_stopped = run_together(watch, seed, b_norm).is_stopped;
    }
    // The seed goes last, since it is the likeliest to be singular and use up the remaining steps.
    outcome worst{0, stop_reason::converged};
    double largest = 0;
    for (std::size_t k = 1; k <= count; ++k) {
      const outcome own = polish(watch, (seed + k) % count, b_norm, is_stopped);
      is_stopped = is_stopped || own.reason == stop_reason::stopped;
      if (!own.is_better_than(worst)) worst = own;
      if (!(own.norm <= largest) && !std::isnan(largest)) largest = own.norm;
    }
    watch.correct(largest);
    return watch.end(worst.reason);
  }

 private:
  struct outcome {
    double norm;
    stop_reason reason;

    [[nodiscard]] bool is_better_than(const outcome& other) const {
      return reason == stop_reason::converged ||
             (other.reason != stop_reason::converged && norm <= other.norm);
    }
  };

  // Invalidates the previous frame.
  solve_frame<T, Space> frame_for(T shift, T* x) {
    A_.shift = shift;
    workspace_.rewind();
    return {*ctx_, A_, M_, x, b_, workspace_, 0};
  }

  // The shift nearest to singular, by b's Rayleigh quotient. For a definite A it converges last.
  std::size_t hardest_shift(double b_norm) {
    auto frame = frame_for(T(), x_);
    T* const r = frame.vector();
    frame.copy(b_, r);
    frame.begin(r, b_norm, 0);
    frame.multiply_with_dots(r, frame.vector(), r);
    const auto dots = detail::element_at(
        *ctx_, array_view<const product_dots<T>, Space>(&frame.state->dots, 1), 0);
    const wide_t<T> quotient = dots.with_w / squared(b_norm / frame.unit);
    const auto distance = [&](T shift) { return spla::abs(quotient + cast<wide_t<T>>(shift)); };
    return std::ranges::min_element(shifts_, {}, distance) - shifts_.begin();
  }

  template <class Watch>
  cycle_end run_together(const Watch& watch, std::size_t seed, double b_norm) {
    std::vector<shift_state<T>> list;
    list.reserve(shifts_.size());
    for (const T shift : shifts_) {
      list.push_back({cast<wide_t<T>>(shift) - cast<wide_t<T>>(shifts_[seed])});
    }
    const buffer<shift_state<T>, Space> states(*ctx_, list.size());
    detail::copy_elements(*ctx_, "krylov", input_of("krylov", list), whole(states));
    auto frame = frame_for(shifts_[seed], x_);
    Method method(frame, whole(states));
    frame.copy(b_, method.r);
    const double floor = b_norm * epsilon<T>;
    return detail::run_cycle(method, watch, b_norm, greater(watch.tolerance(), floor), 0);
  }

  template <class Watch>
  outcome polish(const Watch& watch, std::size_t j, double b_norm, bool is_stopped) {
    auto frame = frame_for(shifts_[j], x_ + j * A_.num_rows);
    typename Method::ordinary method(frame);
    frame.sizes = sizes_;
    frame.sizes.least = spla::abs(shifts_[j]);
    const measured_norms first = detail::measure_first_residual(method);
    const residual_goal goal(watch, first.b, sizes_);
    norm_pair norms = first.residual;
    if (!std::isfinite(b_norm)) return {b_norm, stop_reason::not_finite};
    if (goal.is_met(norms)) return {norms.plain, stop_reason::converged};
    if (is_stopped) return {norms.plain, stop_reason::stopped};
    if (!(norms.plain <= b_norm) && watch.steps_left() != 0) {
      frame.clear(frame.x);
      norms = method.measure().residual;
    }
    const stop_reason reason = detail::run_cycles(method, watch, goal, norms);
    return {norms.plain, reason};
  }

  const context* ctx_;
  solver_operator<T, Space>* unshifted_;
  shifted_operator<T, Space> A_;
  row_sizes sizes_;  // of the unshifted rows
  absent_operator<T, Space> M_;
  solve_workspace<Space> workspace_;
  std::vector<T> shifts_;
  T* x_;
  const T* b_;
};

// The shifts on the host, checked. Waits.
template <class T, class Shifts>
std::vector<T> checked_shifts(const context& ctx, std::string_view call, const Shifts& shifts,
                              bool must_be_real) {
  const auto given = input_of(call, shifts);
  std::vector<T> list(given.size());
  detail::copy_elements(ctx, call, given, spla::make_array1d_view(list));
  for (std::size_t j = 0; j < list.size(); ++j) {
    if (!is_finite(list[j])) fail(call, "shift ", j, " is not finite");
    if (must_be_real && spla::imag(list[j]) != 0) {
      fail(call, "shift ", j, " is not real; krylov::bicgstab_m takes complex shifts");
    }
  }
  return list;
}

template <template <class, class> class Method, class Operator, class X, class B, class Shifts,
          class Monitor>
solve_result solve_shifted(const context& ctx, std::string_view call, Operator& A, X& x, const B& b,
                           const Shifts& shifts, Monitor& monitor) {
  if constexpr (require_one_space<Operator, view_t<X>, input_t<B>>()) {
    using T = solve_value_t<X>;
    using space = solve_space_t<X>;
    using method = Method<T, space>;
    require_square_system(call, A);
    const auto unknowns = view_of(call, x);
    const auto right = input_of(call, b);
    const auto list = checked_shifts<T>(ctx, call, shifts, method::needs_real_shifts);
    if (right.size() != A.num_rows) {
      fail(call, "b has ", right.size(), " elements but A has ", A.num_rows, " rows");
    }
    if (unknowns.size() != checked_product(call, list.size(), A.num_cols)) {
      fail(call, "x has ", unknowns.size(), " elements but must have ", A.num_cols,
           " for each of the ", list.size(), " shifts");
    }
    const auto unshifted = operator_for(ctx, call, A, x);
    auto&& watched = monitor_or_default<T>(monitor);
    solve_workspace<space> workspace;
    return with_plain_vectors<T>(ctx, call, workspace, unknowns, right, [&](T* to, const T* from) {
      return shifted_solve<method, T, space>(ctx, *unshifted, list, to, from)
          .run(monitor_access(watched));
    });
  } else {
    return {};
  }
}

}  // namespace spla::detail
