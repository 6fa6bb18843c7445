// The methods of `spla::solve` that factor a square matrix.
#pragma once

#include <spla/direct/cholesky.h>
#include <spla/direct/ldlt.h>
#include <spla/direct/lu.h>
#include <spla/solve/method.h>

#include <concepts>
#include <memory>
#include <optional>

namespace spla::detail {

// Cholesky refuses a singular matrix. The other two factor it all the same: if b is consistent,
// only the part of x in the null space is then arbitrary.
template <template <class, class, class> class Analysis,
          template <class, class, class> class Factor, class Index, class T, class Space>
class factor_method_of final : public solution_method<Index, T, Space> {
  using matrix = kept_matrix<Index, T, Space>;
  using vector = work_vector<T, Space>;
  using analysis = Analysis<T, Space, Index>;
  using factor = Factor<T, Space, Index>;
  static constexpr bool pivots = !std::same_as<factor, direct::cholesky<T, Space, Index>>;
  static constexpr nearly_singular policy =
      pivots ? nearly_singular::allow : nearly_singular::refuse;

 public:
  direct::factor_cost cost(const context& ctx, matrix& A, const solve_options& options) override {
    if constexpr (complex_value<T> && std::same_as<factor, direct::ldlt<T, Space, Index>>) {
      if (std::exchange(is_hermitian_, A.is_hermitian) != A.is_hermitian) {
        analysis_.reset();
        factor_.reset();
      }
      if (!analysis_ && !A.is_hermitian)
        analysis_ = std::make_unique<analysis>(ctx, A.view(), options.order, policy,
                                               direct::complex_symmetric);
    }
    if (!analysis_) analysis_ = std::make_unique<analysis>(ctx, A.view(), options.order, policy);
    return analysis_->cost();
  }

  void set_up(const context& ctx, matrix& A, const solve_options& options) override {
    cost(ctx, A, options);
    null_ = {};
    if (factor_) {
      factor_->refactor(ctx, A.view());
    } else {
      factor_ = std::make_unique<factor>(ctx, A.view(), *analysis_, policy);
    }
    if constexpr (pivots) {
      if (!factor_->is_singular(ctx)) return;
      null_ = {ctx, A.rows()};
      null_.detach();
      (*factor_)(ctx, A.random_side(ctx).view(), whole(null_));
    }
  }

  stop_reason correct(const context& ctx, matrix& A, const vector& r, const vector& change,
                      const correction_goal& goal) override {
    ++goal.attempt->steps;
    if constexpr (pivots) {
      // The first solution is refined row by row. That would pile up a null vector's multiples.
      if (goal.attempt->steps == 1 && !is_singular()) {
        goal.attempt->steps += factor_->solve(ctx, change.view(), r.view()).steps;
        return stop_reason::converged;
      }
    }
    (*factor_)(ctx, r.view(), change.view());
    if (is_singular()) {
      const vector direction(ctx, A.cols());
      blas::copy(ctx, whole(null_), direction.view());
      A.project_out(ctx, direction, change);
    }
    return stop_reason::converged;
  }

  bool solve_adjoint(const context& ctx, const vector& b, dense_block<T> x) override {
    if constexpr (pivots) {
      if (is_singular()) return false;
      factor_->solve_adjoint(ctx, array_view<T, Space>(x.data, x.rows), b.view());
    }
    return pivots;
  }

  [[nodiscard]] bool is_singular() const override { return null_.size() != 0; }

  // With y = inverse(A^H) inverse(A) b, y^H b is the squared norm of what b's inconsistency gives.
  std::optional<vector> suspect(const context& ctx, matrix& A, const vector& b,
                                const correction_goal& /*goal*/) override {
    if constexpr (pivots) {
      if (is_singular()) {
        vector y(ctx, A.rows());
        (*factor_)(ctx, b.view(), y.view());
        blas::scal(ctx, y.view(), 1 / blas::nrmmax(ctx, y.view()));
        factor_->solve_adjoint(ctx, y.view(), y.view());
        return y;
      }
    }
    return std::nullopt;
  }

 private:
  std::unique_ptr<analysis> analysis_;
  std::unique_ptr<factor> factor_;
  buffer<T, Space> null_;  // a vector that A takes to zero, if it is singular
  bool is_hermitian_ = true;
};

}  // namespace spla::detail
