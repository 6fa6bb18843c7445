// The iteration of LOBPCG.
#pragma once

#include <spla/eigen/detail/mass_units.h>
#include <spla/eigen/detail/pair_judge.h>
#include <spla/iterative/monitor_access.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <string_view>
#include <vector>

namespace spla::detail {

inline constexpr std::string_view lobpcg_call = "eigen::lobpcg";

template <class T>
inline constexpr double lobpcg_tolerance = precision<T>::is_single ? 1e-5 : 1e-8;

// The coefficients of the first `count` Ritz vectors, followed by orthonormal coefficients for the
// search directions P: the part of each vector's step that is orthogonal to those before it.
template <class T>
projected_matrix<T> with_step_directions(const projected_matrix<T>& Y, std::size_t count) {
  const std::size_t size = Y.rows;
  projected_matrix<T> C = Y.corner(size, lesser(size, 2 * count));
  std::size_t found = count;
  for (std::size_t pair = 0; pair < count && found < C.cols; ++pair) {
    T* const step = &C(0, found);
    for (std::size_t i = 0; i < size; ++i) step[i] = i < count ? T() : Y(i, pair);
    double length = 0;
    for (int pass = 0; pass < 3; ++pass) {
      for (std::size_t j = 0; j < found && pass != 0; ++j) {
        small_add_multiple(step, -small_inner_product(&C(0, j), step, size), &C(0, j), size);
      }
      length = std::sqrt(spla::real(small_inner_product(step, step, size)));
      if (length == 0) break;
      for (std::size_t i = 0; i < size; ++i) step[i] = step[i] / length;
    }
    if (length > 0.7) ++found;  // or else what the first pass left was rounding error
  }
  return C.corner(size, found);
}

// The search space is S = [X, P, W]: the iterates, the previous steps and the preconditioned
// residuals. It is kept orthonormal, so the projected problem stays well conditioned.
template <class T, class Space, class Halo = no_halo>
class block_descent {
  using basis = column_basis<T, Space, Halo>;
  using judge = pair_judge<T, Space, Halo>;

 public:
  // The preconditioner has no `apply` if the caller gave none.
  block_descent(const context& ctx, const pencil<T, Space>& problem,
                const square_map<T, Space>& preconditioner, std::size_t wanted, bool largest,
                const Halo& halo = {})
      : ctx_(ctx),
        units_(ctx, problem.M, halo, largest ? square_map<T, Space>() : problem.K),
        problem_{units_.scaled(problem.K), units_.scaled(problem.M)},
        preconditioner_(units_.scaled(preconditioner, true)),
        size_(halo.total(problem.K.size)),
        wanted_(wanted),
        largest_(largest),
        S_(ctx, lobpcg_call, problem.K.size, 3 * wanted, problem_.M, halo),
        AS_(ctx, lobpcg_call, problem.K.size, 3 * wanted, {}, halo),
        spare_(ctx, lobpcg_call, problem.K.size, 2 * wanted, problem_.M, halo),
        judge_(ctx, problem.K.size, halo),
        pairs_(wanted) {
    S_.draw_evenly();
    spare_.draw_evenly();
  }

  // The guesses before `run`, which must be zero if there is an M, and the eigenvectors after.
  [[nodiscard]] auto iterates() const { return view_of_block<Space>(S_.columns(0, wanted_)); }
  [[nodiscard]] auto vectors() const { return input_of(lobpcg_call, iterates()); }
  [[nodiscard]] auto values() const { return spla::host_view(values_.data(), wanted_); }

  template <class Monitor>
  eigen::result run(Monitor& monitor) {
    const monitor_access<Monitor> watch(monitor);
    relative_ = watch.relative();
    absolute_ = watch.absolute();
    const bool must_recheck = wanted_ != 0 && !start();
    watch.begin(worst_residual(), 0);
    stop_reason reason = descend(watch.steps_left(), [&] { return watch.step(worst_residual()); });
    if (reason == stop_reason::converged && must_recheck) {
      constexpr std::size_t least_steps = 1000;
      disturb();
      reason = descend(greater(monitor.iteration_limit(), least_steps), [] { return false; });
      watch.correct(worst_residual());
    }
    for (std::size_t j = 0; j < wanted_; ++j) units_.multiply(S_[j]);
    double largest_value = 0;
    for (const double value : values()) largest_value = greater(largest_value, std::fabs(value));
    watch.set_tolerance(absolute_ + relative_ * largest_value);
    return {watch.end(reason), residual_norms()};
  }

 private:
  // A guess that is orthogonal to a wanted eigenvector would never find it, so guesses are
  // perturbed. Rough ones are perturbed now. Good ones are perturbed only after they converge, so
  // that a run which stops early still improves them; this then returns false.
  bool start() {
    judge_.size_rows(problem_.K, spare_[0], spare_[1]);
    bool has_guess = false;
    double norm = 0;
    for (; known_ < lesser(2 * wanted_, size_); ++known_) {
      if (known_ < wanted_ && S_.orthonormalize(known_) != 0) {
        has_guess = true;
      } else {
        S_.draw(known_);
      }
      problem_.K.apply(S_[known_], AS_[known_]);
      norm = std::max(norm, AS_.length(known_) / S_.length(known_));
    }
    judge_.see(norm);
    const bool is_whole_space = known_ == size_;
    project();
    if (!has_guess || is_whole_space) return true;
    if (std::ranges::min(residual_norms()) < 0.1 * norm) return false;
    disturb();
    return true;
  }

  // The random part must be comparable to the guess along every eigenvector. Otherwise a wanted
  // eigenvalue just beyond the guess's would add too little to the residual to be noticed.
  void disturb() {
    const double length = std::sqrt(static_cast<double>(size_)) / 2;
    for (known_ = 0; known_ < wanted_; ++known_) {
      do {
        spare_.draw(0);
        blas::axpy(ctx_, spare_[0], S_[known_], length);
      } while (S_.orthonormalize(known_) == 0);
      problem_.K.apply(S_[known_], AS_[known_]);
    }
    project();
  }

  // after_step() returns whether to stop.
  template <class AfterStep>
  stop_reason descend(std::size_t steps_left, const AfterStep& after_step) {
    const auto unless_enough = [&](stop_reason reason) {
      for (std::size_t j = 0; j < wanted_; ++j) {
        if (!passes(j, {relative_, absolute_})) return reason;
      }
      return stop_reason::converged;
    };
    for (bool is_stopped = false;; --steps_left) {
      // With no M, it aims to meet the tolerance as an absolute one too, which is CUSP's meaning.
      std::vector<std::size_t> open;
      for (std::size_t j = 0; j < wanted_; ++j) {
        if (!passes(j,
                    {relative_, absolute_, problem_.M.apply ? HUGE_VAL : 1, judge_.few_roundings}))
          open.push_back(j);
      }
      if (open.empty()) return stop_reason::converged;
      if (is_stopped) return unless_enough(stop_reason::stopped);
      if (steps_left == 0) return unless_enough(stop_reason::iteration_limit);
      if (!add_residuals(open)) return unless_enough(stop_reason::stagnation);
      project();
      is_stopped = after_step();
    }
  }

  [[nodiscard]] bool passes(std::size_t j, typename judge::tolerance limit) const {
    // An allowance as large as the eigenvalue would let a wrong one pass.
    limit.most_of_row = std::fabs(values_[j]) * pairs_[j].mass / 64;
    return judge_.passes(pairs_[j], spare_[j], limit);
  }

  // W is the preconditioned residuals of these pairs, orthonormalised against S. Returns whether S
  // has grown.
  bool add_residuals(const std::vector<std::size_t>& pairs) {
    const std::size_t before = known_;
    for (const std::size_t j : pairs) {
      if (known_ == size_) break;
      if (preconditioner_.apply) {
        preconditioner_.apply(spare_[j], S_[known_]);
      } else {
        S_.copy_columns(known_, spare_, j, 1);
        judge_.even_out(S_[known_], values_[j] * pairs_[j].mass);
      }
      if (S_.orthonormalize(known_) == 0) continue;
      problem_.K.apply(S_[known_], AS_[known_]);
      ++known_;
    }
    return known_ != before;
  }

  // The Rayleigh-Ritz step. It leaves the true residuals R in `spare_`.
  void project() {
    // (S^H A S) Y = Y Theta; [X, P] = S C, where C comes from Y
    const auto ritz =
        hermitian_pairs(lobpcg_call, S_.inner_products(0, known_, AS_.columns(0, known_)),
                        largest_ ? pair_order::largest : pair_order::smallest);
    values_ = ritz.values;
    const auto C = detail::with_step_directions(ritz.vectors, wanted_);
    known_ = C.cols;
    for (const basis* const part : {&S_, &AS_}) {
      part->combine(C, spare_.columns(0, known_));
      part->copy_columns(0, spare_, 0, known_);
    }
    for (std::size_t j = 0; j < wanted_; ++j) {
      S_.orthonormalize(j);
      problem_.K.apply(S_[j], AS_[j]);
      // theta = <x, A x>, which is more accurate than the Ritz value; r = A x - theta M x
      pairs_[j] = judge_.measure_pair(problem_, S_, AS_.columns(j, 1), j, spare_[j]);
      values_[j] = pairs_[j].value;
    }
    // P and A P are updated by recurrence and drift near rounding level, so they are recomputed.
    constexpr std::size_t refresh_every = 8;
    if (++projections_ % refresh_every != 0) return;
    for (std::size_t j = wanted_; j < known_; ++j) {
      if (S_.orthonormalize(j) == 0) S_.draw(j);
      problem_.K.apply(S_[j], AS_[j]);
    }
  }

  [[nodiscard]] std::vector<double> residual_norms() const {
    std::vector<double> norms;
    norms.reserve(pairs_.size());
    for (const auto& pair : pairs_) norms.push_back(pair.residual_norm);
    return norms;
  }

  [[nodiscard]] double worst_residual() const {
    return wanted_ == 0 ? 0 : std::ranges::max(residual_norms());
  }

  context ctx_;
  mass_units<T, Space> units_;
  pencil<T, Space> problem_;  // in those units, as all vectors are
  square_map<T, Space> preconditioner_;
  std::size_t size_;  // over all ranks
  std::size_t wanted_;
  bool largest_;
  std::size_t known_ = 0;  // the columns of S that are in use
  std::size_t projections_ = 0;
  basis S_;
  basis AS_;
  basis spare_;
  judge judge_;
  double relative_ = 0;
  double absolute_ = 0;
  std::vector<double> values_;
  std::vector<typename judge::measured_pair> pairs_;
};

}  // namespace spla::detail
