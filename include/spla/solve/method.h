// What `spla::solve` needs of a method: a way to turn a residual into a correction.
#pragma once

#include <spla/direct/settings.h>
#include <spla/iterative/solve_result.h>
#include <spla/solve/kept_matrix.h>
#include <spla/solve/options.h>
#include <spla/solve/report.h>

#include <cstddef>
#include <optional>

namespace spla::detail {

// How hard one correction is to try, and where it writes its steps.
struct correction_goal {
  double tolerance;        // relative, for an iterative method
  std::size_t most_steps;  // with those that the attempt has taken already
  bool may_give_up;        // as soon as those seem too few
  solve_attempt* attempt;
  const solve_options* options;
};

// Every member waits, and may throw spla's exceptions to say that the method does not suit.
template <class Index, class T, class Space, class Halo = no_halo>
class solution_method {
 public:
  using matrix = kept_matrix<Index, T, Space, Halo>;
  using vector = work_vector<T, Space>;

  solution_method() = default;
  solution_method(const solution_method&) = delete;
  solution_method& operator=(const solution_method&) = delete;
  virtual ~solution_method() = default;

  // What its factor will cost, for a method that has one. It analyses the pattern once.
  virtual direct::factor_cost cost(const context& /*ctx*/, matrix& /*A*/,
                                   const solve_options& /*options*/) {
    return {};
  }

  // Called once for each set of values of one pattern.
  virtual void set_up(const context& ctx, matrix& A, const solve_options& options) = 0;

  // Writes about inverse(A) r to `change`, which is zero beforehand. An iterative method returns
  // why it stopped.
  virtual stop_reason correct(const context& ctx, matrix& A, const vector& r, const vector& change,
                              const correction_goal& goal) = 0;

  // Writes a checked solution of A^H x = b, if what it has set up serves for that.
  virtual bool solve_adjoint(const context& /*ctx*/, const vector& /*b*/, dense_block<T> /*x*/) {
    return false;
  }

  // Whether the set-up found A singular.
  [[nodiscard]] virtual bool is_singular() const { return false; }

  // If A may be singular, a vector that A^H may take to zero and that may not be orthogonal to b.
  virtual std::optional<vector> suspect(const context& /*ctx*/, matrix& /*A*/, const vector& /*b*/,
                                        const correction_goal& /*goal*/) {
    return std::nullopt;
  }
};

}  // namespace spla::detail
