// The extreme eigenpairs of a Hermitian operator, by locally optimal block preconditioned CG.
//   auto result = spla::eigen::lobpcg(A, values, X, monitor, M, /*largest=*/false);
#pragma once

#include <spla/algebra/usual_containers.h>
#include <spla/eigen/detail/operands.h>
#include <spla/eigen/detail/pair_judge.h>
#include <spla/formats/dense_operands.h>
#include <spla/iterative/linear_operator.h>
#include <spla/iterative/monitor_access.h>

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <string_view>
#include <vector>

namespace spla {
namespace detail {

inline constexpr std::string_view lobpcg_call = "eigen::lobpcg";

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
template <class T, class Space>
class block_descent {
  using basis = column_basis<T, Space>;

 public:
  // M has no `apply` if the caller gave none.
  block_descent(const context& ctx, const square_map<T, Space>& A, const square_map<T, Space>& M,
                std::size_t wanted, bool largest)
      : ctx_(ctx),
        A_(A),
        M_(M),
        wanted_(wanted),
        largest_(largest),
        S_(ctx, lobpcg_call, A.size, 3 * wanted),
        AS_(ctx, lobpcg_call, A.size, 3 * wanted),
        spare_(ctx, lobpcg_call, A.size, 2 * wanted),
        judge_(ctx, A.size),
        residual_norms_(wanted) {}

  // The guesses before `run`, and the eigenvectors after.
  [[nodiscard]] auto iterates() const { return view_of_block<Space>(S_.columns(0, wanted_)); }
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
    double largest_value = 0;
    for (const double value : values()) largest_value = greater(largest_value, std::fabs(value));
    watch.set_tolerance(absolute_ + relative_ * largest_value);
    return {watch.end(reason), residual_norms_};
  }

 private:
  // A guess that is orthogonal to a wanted eigenvector would never find it, so guesses are
  // perturbed. Rough ones are perturbed now. Good ones are perturbed only after they converge, so
  // that a run which stops early still improves them; this then returns false.
  bool start() {
    judge_.size_rows(A_, spare_[0], spare_[1]);
    bool has_guess = false;
    double norm = 0;
    for (; known_ < lesser(2 * wanted_, A_.size); ++known_) {
      if (known_ < wanted_ && S_.orthonormalize(known_) != 0) {
        has_guess = true;
      } else {
        S_.draw(known_);
      }
      A_.apply(S_[known_], AS_[known_]);
      norm = std::max(norm, AS_.length(known_));
    }
    judge_.see(norm);
    const bool is_whole_space = known_ == A_.size;
    project();
    if (!has_guess || is_whole_space) return true;
    if (std::ranges::min(residual_norms_) < 0.1 * norm) return false;
    disturb();
    return true;
  }

  // The random part must be comparable to the guess along every eigenvector. Otherwise a wanted
  // eigenvalue just beyond the guess's would add too little to the residual to be noticed.
  void disturb() {
    const double length = std::sqrt(static_cast<double>(A_.size)) / 2;
    for (known_ = 0; known_ < wanted_; ++known_) {
      do {
        spare_.draw(0);
        blas::axpy(ctx_, spare_[0], S_[known_], length);
      } while (S_.orthonormalize(known_) == 0);
      A_.apply(S_[known_], AS_[known_]);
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
      // Aims to meet the tolerance as an absolute one too, which is CUSP's meaning.
      std::vector<std::size_t> open;
      for (std::size_t j = 0; j < wanted_; ++j) {
        if (!passes(j, {relative_, absolute_, 1, judge_.few_roundings})) open.push_back(j);
      }
      if (open.empty()) return stop_reason::converged;
      if (is_stopped) return unless_enough(stop_reason::stopped);
      if (steps_left == 0) return unless_enough(stop_reason::iteration_limit);
      if (!add_residuals(open)) return unless_enough(stop_reason::stagnation);
      project();
      is_stopped = after_step();
    }
  }

  [[nodiscard]] bool passes(std::size_t j, typename pair_judge<T, Space>::tolerance limit) const {
    // An allowance as large as the eigenvalue would let a wrong one pass.
    limit.most_of_row = std::fabs(values_[j]) / 64;
    return judge_.passes(values_[j], spare_[j], residual_norms_[j], limit);
  }

  // W = M R for these pairs, orthonormalised against S. Returns whether S has grown.
  bool add_residuals(const std::vector<std::size_t>& pairs) {
    const std::size_t before = known_;
    for (const std::size_t j : pairs) {
      if (known_ == A_.size) break;
      if (M_.apply) {
        M_.apply(spare_[j], S_[known_]);
      } else {
        S_.copy_columns(known_, spare_, j, 1);
        judge_.even_out(S_[known_], values_[j]);
      }
      if (S_.orthonormalize(known_) == 0) continue;
      A_.apply(S_[known_], AS_[known_]);
      ++known_;
    }
    return known_ != before;
  }

  // The Rayleigh-Ritz step. It leaves the true residuals R in `spare_`.
  void project() {
    // (S^H A S) Y = Y Theta; [X, P] = S C, where C comes from Y
    const auto ritz = hermitian_pairs(
        lobpcg_call, S_.inner_products(0, known_, AS_.columns(0, known_)), largest_);
    values_ = ritz.values;
    const auto C = detail::with_step_directions(ritz.vectors, wanted_);
    known_ = C.cols;
    for (const basis* const part : {&S_, &AS_}) {
      part->combine(C, spare_.columns(0, known_));
      part->copy_columns(0, spare_, 0, known_);
    }
    for (std::size_t j = 0; j < wanted_; ++j) {
      S_.orthonormalize(j);
      A_.apply(S_[j], AS_[j]);
      // theta = <x, A x>, which is more accurate than the Ritz value; r = A x - theta x
      values_[j] = spla::real(S_.inner_products(j, 1, AS_.columns(j, 1))(0, 0));
      blas::axpby(ctx_, AS_[j], S_[j], spare_[j], 1, -values_[j]);
      residual_norms_[j] = spare_.length(j);
    }
    // P and A P are updated by recurrence and drift near rounding level, so they are recomputed.
    constexpr std::size_t refresh_every = 8;
    if (++projections_ % refresh_every != 0) return;
    for (std::size_t j = wanted_; j < known_; ++j) {
      if (S_.orthonormalize(j) == 0) S_.draw(j);
      A_.apply(S_[j], AS_[j]);
    }
  }

  [[nodiscard]] double worst_residual() const {
    return wanted_ == 0 ? 0 : std::ranges::max(residual_norms_);
  }

  context ctx_;
  square_map<T, Space> A_;
  square_map<T, Space> M_;
  std::size_t wanted_;
  bool largest_;
  std::size_t known_ = 0;  // the columns of S that are in use
  std::size_t projections_ = 0;
  basis S_;
  basis AS_;
  basis spare_;
  pair_judge<T, Space> judge_;
  double relative_ = 0;
  double absolute_ = 0;
  std::vector<double> values_;
  std::vector<double> residual_norms_;
};

}  // namespace detail

namespace eigen {

/// Finds the largest or smallest eigenvalues of a Hermitian matrix, view, plan or operator, one for
/// each column of the dense matrix X, or one if X is a vector. X holds guesses, of which zero or
/// dependent ones are replaced, and gets the orthonormal eigenvectors. `values` starts with the
/// most extreme; an owner is resized. Both are written even if the method has not converged. M
/// should be Hermitian positive definite; for the smallest it approximates the inverse of A.
/// `largest` must be a bool, so that no tolerance or pointer is taken for it.
///
/// The monitor records the largest true residual, and its b is ignored. Its relative tolerance is
/// relative to each pair's eigenvalue; while steps remain, they go on until it holds as an absolute
/// tolerance too. Good guesses are perturbed once they converge, to check that no eigenvalue was
/// missed, and converge again in steps that the monitor does not count.
///
/// Waits. Throws `invalid_input_exception` if shapes do not match or X has more columns than rows,
/// `format_exception` for broken indices, and `numerical_exception` if a guess or a product is not
/// finite; the outputs are then as they were.
template <operator_operand Operator, vector_operand Values, columns_operand Guesses,
          writable_monitor Monitor, operator_operand Preconditioner, std::same_as<bool> Flag = bool>
result lobpcg(const context& ctx, Operator&& A, Values&& values, Guesses&& X, Monitor&& monitor,
              Preconditioner&& M, Flag largest = true) {
  using namespace detail;
  constexpr std::string_view call = lobpcg_call;
  using element = typename view_t<Guesses>::value_type;
  using value = eigen_value_t<typename bare<Operator>::value_type, element>;
  if constexpr (require_one_space<bare<Operator>, bare<Preconditioner>, view_t<Guesses>>() &&
                require_storable<value, typename view_t<Guesses>::element_type>()) {
    const auto map = detail::map_of<value>(ctx, call, A);
    auto inverse = detail::map_of_type<value>(ctx, call, "M", M);
    if (is_identity_operator<bare<Preconditioner>>) inverse.apply = nullptr;
    const auto guesses = detail::as_matrix(view_of(call, X));
    if (inverse.size != map.size) {
      fail(call, "M has ", inverse.size, " rows but A has ", map.size);
    }
    if (guesses.num_rows != map.size || guesses.num_cols > map.size) {
      fail(call, "X is ", guesses.num_rows, " x ", guesses.num_cols, " but must have ", map.size,
           " rows and no more columns");
    }
    block_descent method(ctx, map, inverse, guesses.num_cols, largest);
    detail::copy_elements(ctx, call, input_of(call, guesses), method.iterates());
    result outcome = method.run(monitor);
    detail::store_eigenvalues(ctx, call, method.values(), values);
    detail::copy_elements(ctx, call, input_of(call, method.iterates()), guesses);
    wait_for_stream(ctx, typename view_t<Guesses>::memory_space{});
    return outcome;
  } else {
    return {};
  }
}

/// The same with no preconditioner.
template <operator_operand Operator, vector_operand Values, columns_operand Guesses,
          writable_monitor Monitor, std::same_as<bool> Flag = bool>
result lobpcg(const context& ctx, Operator&& A, Values&& values, Guesses&& X, Monitor&& monitor,
              Flag largest = true) {
  using operand = detail::bare<Operator>;
  const identity_operator<typename operand::value_type, typename operand::memory_space> M(
      A.num_rows, A.num_rows);
  return eigen::lobpcg(ctx, A, values, X, monitor, M, largest);
}

/// The same with at most 1000 steps and a relative tolerance of 1e-8, or 1e-5 in single precision.
template <operator_operand Operator, vector_operand Values, columns_operand Guesses,
          std::same_as<bool> Flag = bool>
[[nodiscard]] result lobpcg(const context& ctx, Operator&& A, Values&& values, Guesses&& X,
                            Flag largest = true) {
  using namespace detail;
  using value =
      eigen_value_t<typename bare<Operator>::value_type, typename view_t<Guesses>::value_type>;
  monitor<value> defaults(ctx, array_view<const value, host_memory>(), 1000,
                          detail::precision<value>::is_single ? 1e-5 : 1e-8);
  return eigen::lobpcg(ctx, A, values, X, defaults, largest);
}

template <operator_operand Operator, vector_operand Values, columns_operand Guesses,
          writable_monitor Monitor, class... Settings>
result lobpcg(Operator&& A, Values&& values, Guesses&& X, Monitor&& monitor,
              Settings&&... settings) {
  return eigen::lobpcg(default_context(), A, values, X, monitor, settings...);
}

template <operator_operand Operator, vector_operand Values, columns_operand Guesses,
          std::same_as<bool> Flag = bool>
[[nodiscard]] result lobpcg(Operator&& A, Values&& values, Guesses&& X, Flag largest = true) {
  return eigen::lobpcg(default_context(), A, values, X, largest);
}

}  // namespace eigen
}  // namespace spla
