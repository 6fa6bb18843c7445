// Gets an answer out of one method, and checks it. Whatever the method, its corrections are added
// until the backward error is that of rounding.
#pragma once

#include <spla/solve/method.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <sstream>
#include <string>
#include <utility>

namespace spla::detail {

inline constexpr const char* solve_call = "solve";

inline std::string two_digits(double number) {
  std::ostringstream text;
  text.precision(2);
  text << number;
  return text.str();
}

constexpr bool is_least_squares(solve_method method) { return method >= solve_method::dense_qr; }

constexpr bool is_iterative(solve_method method) {
  return method >= solve_method::multigrid_cg && method != solve_method::dense_qr;
}

// Every member waits.
template <class Index, class T, class Space, class Halo>
class checked_solution {
  using vector = work_vector<T, Space>;

 public:
  vector x;
  double backward_error = 0;
  double relative_residual = 0;
  double error_estimate = 0;
  bool is_singular = false;
  stop_reason last_stop = stop_reason::converged;

  checked_solution(const context& ctx, kept_matrix<Index, T, Space, Halo>& A,
                   solution_method<Index, T, Space, Halo>& method, const vector& b,
                   const correction_goal& goal)
      : x(ctx, A.cols()),
        ctx_(&ctx),
        A_(&A),
        method_(&method),
        b_(&b),
        r_(ctx, A.rows()),
        goal_(goal) {}

  // Returns why there is no answer, or nothing. Throws if it has shown that there can be none.
  std::string find() {
    is_singular = method_->is_singular();
    if (is_singular && A_->max_norm(*ctx_, *b_) != 0) test_consistency();
    refine(*b_);
    is_singular = method_->is_singular();
    if (is_acceptable()) estimate_error();
    if (kind() == solve_method::multigrid_cg &&
        !(is_acceptable() && error_estimate < half_digits)) {
      solve_beside_null_vector();
    }
    if (!is_acceptable()) {
      if (last_stop != stop_reason::converged)
        return join(last_stop == stop_reason::stopped ? "too slow" : name_of(last_stop), " after ",
                    goal_.attempt->steps, " steps");
      return join("the backward error stays at ", two_digits(backward_error),
                  ", and the residual at ", two_digits(relative_residual), " of b");
    }
    // An iteration on an inconsistent system can grow x along a null vector until it passes.
    if (is_iterative(kind()) && !is_least_squares(kind()) && !is_singular &&
        error_estimate >= 0.1 && A_->scaled_residual(*ctx_, *b_, r_) > half_digits) {
      return join("no digit of x is sure, and the residual is ", two_digits(relative_residual),
                  " of b");
    }
    if (is_least_squares(kind()) && A_->is_square()) {
      if (const double left = A_->strict_residual(*ctx_, *b_, r_); left > half_digits) {
        if (!A_->annuls_adjoint(*ctx_, r_, half_digits)) return "A is too near to singular";
        fail_inconsistent(lesser(greater(left, relative_residual), 1.0));
      }
      backward_error = A_->backward_error(*ctx_, x, *b_, r_);
    }
    return {};
  }

 private:
  static constexpr double target = 2 * epsilon<T>;
  static constexpr double enough = 32 * epsilon<T>;
  static inline const double half_digits = std::sqrt(epsilon<T>);

  [[noreturn]] static void fail_inconsistent(double share) {
    fail_at(solve_call, numerical_cause::inconsistent, 0, 0,
            "A is singular and A x = b is inconsistent: no x gives the part of b, about ",
            two_digits(share),
            " of it, that lies outside A's range; krylov::lsqr finds the closest fit");
  }

  // A vector y with A^H y = 0 proves that A is singular, and that there is no x unless y^H b = 0.
  std::optional<vector> test_consistency() {
    std::optional<vector> y = method_->suspect(*ctx_, *A_, *b_, goal_);
    if (!y || !A_->annuls_adjoint(*ctx_, *y)) return std::nullopt;
    if (const double share = A_->share_along(*ctx_, *y, *b_); share > half_digits)
      fail_inconsistent(lesser(share, 1.0));
    return y;
  }

  [[nodiscard]] solve_method kind() const { return goal_.attempt->method; }

  // CG cannot tell a singular matrix from a hard one, so a null vector is looked for.
  void solve_beside_null_vector() {
    null_ = test_consistency();
    if (!null_) return;
    const vector& null = *null_;
    is_singular = true;
    if (!is_acceptable()) {
      // What there is of b along it is too small to matter, but keeps CG from converging.
      const vector consistent(*ctx_, A_->rows());
      blas::copy(*ctx_, b_->view(), consistent.view());
      A_->project_out(*ctx_, null, consistent);
      goal_.most_steps += goal_.attempt->steps;
      refine(consistent);
    }
    estimate_error();
  }

  [[nodiscard]] double measure(const vector& b) {
    A_->find_residual(*ctx_, x, b, r_);
    const double left = A_->norm(*ctx_, r_);
    relative_residual = left == 0 ? 0 : left / A_->norm(*ctx_, b);
    if (is_least_squares(kind())) return A_->least_squares_error(*ctx_, x, b, r_);
    return A_->backward_error(*ctx_, x, b, r_);
  }

  // The backward error at which a method is not asked for more.
  [[nodiscard]] double wanted() const {
    if (kind() == solve_method::augmented_ldlt && !method_->is_singular()) return target;
    if (!is_iterative(kind())) return kind() == solve_method::dense_qr ? enough : target;
    return is_least_squares(kind()) ? 8 * enough : enough;
  }

  void refine(const vector& b) {
    constexpr int most_rounds = 12;
    solve_attempt& attempt = *goal_.attempt;
    detail::clear_bytes(*ctx_, x.view());
    attempt.residuals.push_back(1);
    backward_error = measure(b);
    last_stop = stop_reason::converged;
    for (int round = 0; round < most_rounds && backward_error > wanted(); ++round) {
      correction_goal goal = goal_;
      goal.tolerance = std::clamp(wanted() / backward_error / 8, goal_.tolerance, 0.1);
      const vector change(*ctx_, A_->cols());
      const std::size_t recorded = attempt.residuals.size();
      last_stop = method_->correct(*ctx_, *A_, r_, change, goal);
      blas::axpy(*ctx_, change.view(), x.view(), 1);
      const double before = std::exchange(backward_error, measure(b));
      if (attempt.residuals.size() == recorded)
        attempt.residuals.push_back(is_least_squares(kind()) ? backward_error : relative_residual);
      if (round != 0 && before <= enough && !(backward_error <= before)) {
        blas::axpy(*ctx_, change.view(), x.view(), -1);
        backward_error = measure(b);
        break;
      }
      left_by_last_ =
          A_->max_norm(*ctx_, change) * (round == 0 ? 0 : lesser(1.0, backward_error / before));
      const bool can_go_on =
          last_stop == stop_reason::converged || last_stop == stop_reason::stagnation;
      if (!can_go_on || !(backward_error < before / 2)) break;
      // A method that has come half way gets the steps to finish.
      if (round == 0)
        goal_.most_steps =
            greater(goal_.most_steps, lesser(3 * attempt.steps, goal_.options->iteration_limit));
    }
    if (&b != b_) backward_error = measure(*b_);
    if (kind() == solve_method::cholesky) settle_rows();
  }

  // Cholesky reads one triangle, and a row with small terms may depend on how the other differs.
  void settle_rows() {
    double before = HUGE_VAL;
    for (int round = 0; round < 4; ++round) {
      const double error = A_->componentwise_error(*ctx_, x, *b_, r_);
      if (error <= enough || !(error < before / 2)) return;
      before = error;
      const vector change(*ctx_, A_->cols());
      method_->correct(*ctx_, *A_, r_, change, goal_);
      blas::axpy(*ctx_, change.view(), x.view(), 1);
      backward_error = measure(*b_);
    }
  }

  // A huge x has a small backward error even if it solves nothing. Only a factor that has passed
  // the test for singularity may give one.
  [[nodiscard]] bool is_acceptable() {
    if (is_least_squares(kind())) return backward_error <= 128 * enough;
    if (is_singular) return A_->strict_residual(*ctx_, *b_, r_) <= half_digits;
    const double left = A_->scaled_residual(*ctx_, *b_, r_);
    return backward_error <= enough && (!is_iterative(kind()) || left <= std::sqrt(half_digits));
  }

  // The largest change in x that a residual would call for, with random rounding errors in the
  // data.
  [[nodiscard]] double change_for(const vector& residual, std::uint64_t seed) {
    const solve_options quiet;
    const double tolerance = kind() == solve_method::multigrid_cg ? 1e-2 : 1e-4;
    solve_attempt unreported;
    unreported.steps = 1;
    unreported.residuals = {1};
    const vector side = A_->with_rounding(*ctx_, x, *b_, residual, seed);
    const vector change(*ctx_, A_->cols());
    if (null_) A_->project_out(*ctx_, *null_, side);
    method_->correct(*ctx_, *A_, side, change,
                     {tolerance, goal_.attempt->steps + 2, false, &unreported, &quiet});
    if (null_) A_->project_out(*ctx_, *null_, change);
    const double found = A_->max_norm(*ctx_, change);
    return std::isfinite(found) ? found : HUGE_VAL;
  }

  void estimate_error() {
    const double size = A_->max_norm(*ctx_, x);
    if (size == 0) return;
    double largest = greater(change_for(r_, 0), is_iterative(kind()) ? left_by_last_ : 0);
    const auto estimate = [&] { return epsilon<T> + 3 * largest / size; };
    const bool is_fit = is_least_squares(kind()) && !is_singular;
    if (is_fit) {
      // A fit's residual is large, and can round the errors away. The estimate is also to be
      // squared, so one unlucky draw must not decide it.
      const vector none(*ctx_, A_->rows());
      for (std::uint64_t seed = 1; seed == 1 || (seed <= 4 && estimate() > 1e3 * epsilon<T>);
           ++seed)
        largest = greater(largest, change_for(none, seed));
    } else if (!is_iterative(kind()) && !is_least_squares(kind())) {
      largest = greater(largest, change_for(r_, 1));
    }
    error_estimate = estimate();
    if (!is_fit) return;
    // Where the fit is not exact, rounding A counts with the square of the condition number.
    error_estimate *=
        1 + lesser(A_->backward_error(*ctx_, x, *b_, r_), 1.0) * error_estimate / epsilon<T> / 3;
  }

  const context* ctx_;
  kept_matrix<Index, T, Space, Halo>* A_;
  solution_method<Index, T, Space, Halo>* method_;
  const vector* b_;
  vector r_;
  correction_goal goal_;
  std::optional<vector> null_;
  double left_by_last_ =
      0;  // the error after the last correction, if that fell as the residual did
};

}  // namespace spla::detail
