// Chooses the methods for a matrix, and tries them in turn until one gives a checked answer.
#pragma once

#include <spla/solve/checked_solution.h>
#include <spla/solve/local_methods.h>

#include <array>
#include <chrono>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <utility>

namespace spla::detail {

// The rough speeds by which methods are compared. They are fixed, so that the choice repeats.
struct solve_speeds {
  double cheap_flops;      // a factor of no more takes a fraction of a second
  double flops_per_entry;  // a factor does so many in the time of a Krylov step over one entry
};

constexpr solve_speeds speeds_of(host_memory /*space*/) { return {5e9, 300}; }
constexpr solve_speeds speeds_of(device_memory /*space*/) { return {1e12, 3000}; }

template <class Index, class T, class Space, class Methods = local_methods<Index, T, Space>>
class method_chooser {
  using halo_type = typename Methods::halo_type;
  using vector = work_vector<T, Space>;
  using matrix = kept_matrix<Index, T, Space, halo_type>;
  using method = solution_method<Index, T, Space, halo_type>;

 public:
  solve_options options;
  solve_report report;

  explicit method_chooser(Methods maker = {}) : maker_(std::move(maker)) {}

  // Keeps whatever work still holds for A. Waits.
  void take(const context& ctx, const ordered_csr<Index, T, Space>& A, const halo_type& halo = {}) {
    using change = typename matrix::change;
    const change found = A_.take(ctx, solve_call, A, halo);
    if (found == change::none) return;
    for (kept_method& each : methods_) {
      each.is_set_up = false;
      each.setup_failure.reset();
      if (found == change::pattern) each.object.reset();
    }
    if (found == change::pattern || (last_good_ && !suits(last_good_->kind))) last_good_.reset();
  }

  // Writes x, and adds to the report. Waits.
  void solve(const context& ctx, const vector& b, dense_block<T> x) {
    const job work{ctx, b, x};
    for (kept_method& each : methods_) each.steps_tried.reset();
    if (last_good_ &&
        attempt(work, last_good_->kind, "it solved the last system", last_good_->steps))
      return;
    if (A_.is_square() && solve_square(work)) return;
    if (solve_least_squares(work)) return;
    std::string story;
    for (const solve_attempt& each : report.attempts) {
      if (!each.failure.empty()) story += join("; ", name_of(each.method), ": ", each.failure);
    }
    fail_at(solve_call, numerical_cause::no_convergence, 0, 0,
            "no method gave an answer that passed its check", story);
  }

  // The same for A^H x = b. If the last method cannot serve, `other` takes A^H and solves.
  void solve_adjoint(const context& ctx, const vector& b, dense_block<T> x, method_chooser& other) {
    if (A_.is_square() && A_.is_hermitian) {
      report = {};
      return solve(ctx, b, x);
    }
    if (last_good_ && kept(last_good_->kind).is_set_up &&
        kept(last_good_->kind).object->solve_adjoint(ctx, b, x)) {
      return;
    }
    other.options = options;
    other.report = {};
    other.take(ctx, {ctx, solve_call, A_.adjoint(ctx)});
    other.solve(ctx, b, x);
  }

  [[nodiscard]] std::size_t rows() const { return A_.rows(); }
  [[nodiscard]] std::size_t cols() const { return A_.cols(); }

 private:
  struct job {
    const context& ctx;
    const vector& b;
    dense_block<T> x;
  };

  struct kept_method {
    std::unique_ptr<method> object;
    bool is_set_up = false;
    std::optional<std::string> setup_failure;  // for these values
    std::optional<std::size_t> steps_tried;    // for this right-hand side
  };

  struct choice {
    solve_method kind;
    std::size_t steps;
  };

  // Ordering a larger matrix takes longer than a good iterative method needs to solve it.
  static constexpr std::size_t quickly_analysed = 1'000'000;
  static constexpr std::size_t few_steps = 100;

  [[nodiscard]] bool suits(solve_method kind) const {
    if (kind == solve_method::cholesky) return A_.is_hermitian && A_.has_positive_diagonal;
    if (kind == solve_method::ldlt) return A_.is_hermitian || A_.is_symmetric;
    if (kind == solve_method::multigrid_cg) return A_.may_be_definite();
    if (kind == solve_method::ilu_bicgstab) return A_.has_full_diagonal;
    if (kind == solve_method::multigrid_bicgstab) return A_.is_like_transport;
    if (kind == solve_method::saddle_bicgstab) return A_.is_like_saddle;
    return is_least_squares(kind) != A_.is_square();
  }

  kept_method& kept(solve_method kind) {
    kept_method& own = methods_.at(static_cast<std::size_t>(kind));
    if (!own.object) own.object = maker_.make(kind);
    return own;
  }

  // The message of the exception that is being handled, if another method may do better.
  static std::optional<std::string> caught_failure() {
    try {
      throw;
    } catch (const numerical_exception& error) {
      if (error.cause() == numerical_cause::inconsistent) return {};
      return error.what();
    } catch (const cuda_exception& error) {
      if (!is_out_of_memory(error)) return {};
      return "the device's memory ran out";
    } catch (const exception& error) {
      return error.what();
    } catch (const std::bad_alloc&) {
      return "memory ran out";
    } catch (...) {
      return {};
    }
  }

  // Calls work() and returns the message of what it throws, if another method may do better.
  template <class Work>
  [[nodiscard]] std::string failure_of(const Work& work) const {
    const halo_type halo = A_.halo();
    halo.together([] {});  // another rank's earlier exception is no failure of this work
    try {
      halo.together(work);
    } catch (...) {
      const std::optional<std::string> failure = caught_failure();
      if (halo.any(!failure)) throw;
      return failure.value_or("");
    }
    return {};
  }

  // Infinite if the factor is not allowed, or cannot be analysed.
  double flops_of(const job& work, solve_method kind) {
    kept_method& own = kept(kind);
    if (own.setup_failure) return HUGE_VAL;
    double flops = 0;
    const std::string failure = failure_of([&] {
      const direct::factor_cost cost = own.object->cost(work.ctx, A_, options);
      flops = cost.flops;
      if (flops <= options.max_factor_flops && cost.bytes <= options.max_factor_bytes) return;
      throw runtime_exception(join("its factor of ", two_digits(flops), " flops and ", cost.bytes,
                                   " bytes is past the limits in solve_options"));
    });
    if (failure.empty()) return flops;
    own.setup_failure = failure;
    return HUGE_VAL;
  }

  // Returns whether the method is ready for A's values.
  bool set_up(const job& work, solve_method kind) {
    kept_method& own = kept(kind);
    if (own.is_set_up || !std::isfinite(flops_of(work, kind))) return own.is_set_up;
    const std::string failure = failure_of([&] { own.object->set_up(work.ctx, A_, options); });
    own.is_set_up = failure.empty();
    if (!own.is_set_up) own.setup_failure = failure;
    return own.is_set_up;
  }

  // Returns whether it wrote the answer. A method is tried again only with more steps.
  bool attempt(const job& work, solve_method kind, std::string why, std::size_t steps = SIZE_MAX) {
    using clock = std::chrono::steady_clock;
    steps = lesser(steps, options.iteration_limit);
    kept_method& own = kept(kind);
    if (own.steps_tried && *own.steps_tried >= steps / 2) return false;
    own.steps_tried = SIZE_MAX;
    solve_attempt& made = report.attempts.emplace_back();
    made.method = kind;
    made.why = std::move(why);
    const auto start = clock::now();
    set_up(work, kind);
    const auto ready = clock::now();
    made.setup_seconds = std::chrono::duration<double>(ready - start).count();
    if (own.setup_failure) {
      made.failure = *own.setup_failure;
      own.object.reset();
      return false;
    }
    checked_solution<Index, T, Space, halo_type> solution(
        work.ctx, A_, *own.object, work.b,
        {std::sqrt(epsilon<T>), steps, steps < options.iteration_limit, &made, &options});
    made.failure = "A x = b is inconsistent";  // if that is thrown
    const std::string thrown = failure_of([&] { made.failure = solution.find(); });
    if (!thrown.empty()) made.failure = thrown;
    made.solve_seconds = std::chrono::duration<double>(clock::now() - ready).count();
    if (made.failure.empty() || solution.last_stop != stop_reason::converged) {
      made.reason = made.failure.empty() ? stop_reason::converged : solution.last_stop;
    }
    if (!made.failure.empty()) {
      if (solution.last_stop == stop_reason::stopped ||
          solution.last_stop == stop_reason::iteration_limit)
        own.steps_tried = steps;
      return false;
    }
    copy_block(work.ctx, Space{}, solution.x.block().read_only(), work.x);
    report.method = kind;
    report.backward_error = greater(report.backward_error, solution.backward_error);
    report.error_estimate = greater(report.error_estimate, solution.error_estimate);
    report.relative_residual = greater(report.relative_residual, solution.relative_residual);
    report.is_singular = report.is_singular || solution.is_singular;
    last_good_ = {kind, steps};
    return true;
  }

  // The Krylov steps that take half as long as a factor.
  [[nodiscard]] std::size_t steps_worth(double flops) const {
    const double step =
        speeds_of(Space{}).flops_per_entry * static_cast<double>(A_.entries() + A_.all_rows());
    return static_cast<std::size_t>(lesser(flops / step / 2, 1e9));
  }

  [[nodiscard]] bool is_cheap(const job& work, solve_method kind) {
    return A_.entries() <= quickly_analysed &&
           flops_of(work, kind) <= speeds_of(Space{}).cheap_flops;
  }

  // Iterates briefly, and then for as long as a factor would make worth while.
  bool iterate_before(const job& work, solve_method iterative, solve_method factored,
                      const std::string& seen) {
    const std::string why = seen + ", and a factor would be costly";
    if (attempt(work, iterative, why, few_steps)) return true;
    const std::size_t steps = steps_worth(flops_of(work, factored));
    return steps > 2 * few_steps && attempt(work, iterative, why, steps);
  }

  bool solve_square(const job& work) {
    using enum solve_method;
    std::string seen = suits(ldlt) ? "A is symmetric" : "A is not symmetric";
    if (A_.is_hermitian && complex_value<T>) seen = "A is Hermitian";
    if (A_.may_be_definite()) seen += " with a diagonal of one sign";
    if (A_.is_like_transport) seen += " with rows that add up to about zero";
    if (!A_.has_full_diagonal) seen += " with a zero on its diagonal";
    const solve_method pivoted = suits(ldlt) ? ldlt : lu;
    const solve_method first =
        suits(cholesky) && !kept(cholesky).setup_failure ? cholesky : pivoted;
    solve_method iterative = ilu_bicgstab;
    for (const solve_method better : {multigrid_cg, multigrid_bicgstab, saddle_bicgstab}) {
      if (suits(better)) iterative = better;
    }
    if (suits(iterative) && !is_cheap(work, first) && iterate_before(work, iterative, first, seen))
      return true;
    if (attempt(work, first, seen) ||
        attempt(work, pivoted, "A is not positive definite, or is singular"))
      return true;
    if (kept(pivoted).is_set_up) return false;
    const std::string why = "no factor could be made";
    return (suits(iterative) && attempt(work, iterative, why)) ||
           (iterative == multigrid_bicgstab && attempt(work, ilu_bicgstab, why)) ||
           attempt(work, ilut_bicgstab, why);
  }

  bool solve_least_squares(const job& work) {
    using enum solve_method;
    constexpr double few_dense_flops = 5e7;
    constexpr double most_dense_flops = 3e9;  // deciding the rank takes many times as long
    const std::string seen =
        A_.is_square() ? "the methods for a square matrix failed" : "A is not square";
    const double dense_flops = flops_of(work, dense_qr);
    if (dense_flops <= few_dense_flops && attempt(work, dense_qr, seen + ", and it is small"))
      return true;
    if (!is_cheap(work, augmented_ldlt) && iterate_before(work, cgls, augmented_ldlt, seen))
      return true;
    const bool may_be_dense = dense_flops <= most_dense_flops;
    if (may_be_dense && !A_.is_square() && set_up(work, augmented_ldlt) &&
        kept(augmented_ldlt).object->is_singular() &&
        attempt(work, dense_qr, "A nearly lacks full rank, and it fits in memory in full")) {
      return true;
    }
    return attempt(work, augmented_ldlt, seen) ||
           (may_be_dense && attempt(work, dense_qr, "A fits in memory in full")) ||
           attempt(work, cgls, "nothing else is left");
  }

  Methods maker_;
  matrix A_;
  std::array<kept_method, 11> methods_;  // by solve_method
  std::optional<choice> last_good_;
};

}  // namespace spla::detail
