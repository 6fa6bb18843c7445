// The methods of `spla::solve` for a matrix of any shape and rank.
#pragma once

#include <spla/dense/least_squares.h>
#include <spla/direct/ldlt.h>
#include <spla/krylov/cgls.h>
#include <spla/multiply/multiply.h>
#include <spla/solve/factor_methods.h>
#include <spla/solve/krylov_methods.h>

#include <cmath>
#include <cstddef>
#include <memory>

namespace spla::detail {

template <class Index, class T, class Space>
class dense_qr_method final : public solution_method<Index, T, Space> {
  using matrix = kept_matrix<Index, T, Space>;
  using vector = work_vector<T, Space>;

 public:
  direct::factor_cost cost(const context& /*ctx*/, matrix& A,
                           const solve_options& /*options*/) override {
    const double elements = static_cast<double>(A.rows()) * static_cast<double>(A.cols());
    const auto count = static_cast<std::size_t>(lesser(elements, 1e17));
    return {count, 2 * elements * static_cast<double>(lesser(A.rows(), A.cols())),
            3 * count * sizeof(T)};
  }

  void set_up(const context& ctx, matrix& A, const solve_options& /*options*/) override {
    is_singular_ = false;
    spla::convert(ctx, A.view(), dense_);
  }

  stop_reason correct(const context& ctx, matrix& /*A*/, const vector& r, const vector& change,
                      const correction_goal& goal) override {
    ++goal.attempt->steps;
    const std::size_t rank = dense::least_squares(ctx, dense_, change.view(), r.view());
    is_singular_ = rank < lesser(dense_.num_rows, dense_.num_cols);
    return stop_reason::converged;
  }

  [[nodiscard]] bool is_singular() const override { return is_singular_; }

 private:
  array2d<T, Space, column_major> dense_;
  bool is_singular_ = false;
};

// Writes a row of the lower triangle of [I A; A^H -D].
template <class Index, class T>
struct augmented_row {
  csr_slots<Index, Index, T> adjoint;
  std::size_t rows;  // of A
  double damping;
  Index* offsets;
  Index* columns;
  T* values;

  SPLA_HOST_DEVICE void operator()(std::size_t row) const {
    std::size_t at = row;
    T diagonal = 1;
    if (row >= rows) {
      const std::size_t j = row - rows;
      at += adjoint.row_start(j);
      double norm = 0;
      for (std::size_t k = adjoint.row_start(j); k < adjoint.row_end(j); ++k, ++at) {
        columns[at] = adjoint.columns[k];
        values[at] = adjoint.values[k];
        norm = greater<double>(norm, magnitude(values[at]));
      }
      if (norm == 0) norm = 1;
      diagonal = static_cast<real_t<T>>(-damping * norm * norm);
    }
    columns[at] = static_cast<Index>(row);
    values[at] = diagonal;
    offsets[row + 1] = static_cast<Index>(at + 1);
    if (row == 0) offsets[0] = 0;
  }
};

template <class Index, class T>
struct times_last_entry {
  const Index* offsets;
  const T* values;
  T* x;

  SPLA_HOST_DEVICE void operator()(std::size_t row) const {
    x[row] *= values[offsets[row + 1] - 1];
  }
};

// For a tall A, M = inverse(A^H A + D) with a small diagonal D, by a factor of the augmented
// system. Unlike the normal equations that stays sparse if A has a dense row, and D makes it
// nonsingular at any rank. For a wide A, N = inverse(A A^H + D) comes likewise, and M = A^H N N A
// keeps CGLS in the range of A^H, where the x of least norm lies.
template <class Index, class T, class Space>
class augmented_factor : public linear_operator<T, Space, Index>, public prefers_compute_type {
  using matrix = kept_matrix<Index, T, Space>;
  using vector = work_vector<T, Space>;
  using analysis = direct::ldlt_analysis<T, Space, Index>;
  using factor = direct::ldlt<T, Space, Index>;

 public:
  bool is_damped = false;        // since it is singular with no D
  bool lacks_full_rank = false;  // to within the damping

  direct::factor_cost cost(const context& ctx, matrix& A, const solve_options& options) {
    if (!analysis_)
      analysis_ = std::make_unique<analysis>(ctx, augmented(ctx, A, 0).view(), triangle::lower,
                                             options.order, nearly_singular::allow);
    return analysis_->cost();
  }

  // It refers to A from now on.
  void set_up(const context& ctx, matrix& A, const solve_options& options) {
    cost(ctx, A, options);
    this->resize(A.cols(), A.cols());
    A_ = A.view();
    adjoint_ = A.adjoint(ctx);
    factor_.reset();
    factor_ = std::make_unique<factor>(ctx, augmented(ctx, A, 0).view(), *analysis_,
                                       nearly_singular::allow);
    lacks_full_rank = false;
    is_damped = factor_->is_singular(ctx);
    if (!is_damped) return;
    const auto K = augmented(ctx, A, std::pow(epsilon<T>, 0.7));
    factor_->refactor(ctx, K.view());
    lacks_full_rank = damping_matters(ctx, K);
  }

  // With no damping, the system gives the answer itself, and keeps light rows beside heavy ones:
  // [I A; A^H 0] [r; x] = [b; 0] if A is tall, and [I A^H; A 0] [x; y] = [0; b] if it is wide.
  void solve(const context& ctx, const vector& b, const vector& x) const {
    const bool is_tall = A_.num_rows >= A_.num_cols;
    const vector both(ctx, A_.num_rows + A_.num_cols);
    blas::copy(ctx, b.view(), both.view().subarray(is_tall ? 0 : A_.num_cols, A_.num_rows));
    factor_->solve(ctx, both.view(), both.view());
    blas::copy(ctx, both.view().subarray(is_tall ? A_.num_rows : 0, A_.num_cols), x.view());
  }

  void operator()(const context& ctx, array_view<const T, Space> x, array_view<T, Space> y) const {
    if (A_.num_rows >= A_.num_cols) return invert(ctx, x, y);
    const vector z(ctx, A_.num_rows);
    spla::multiply(ctx, A_, x, z.view());
    invert(ctx, z.view(), z.view());
    invert(ctx, z.view(), z.view());
    spla::multiply(ctx, adjoint_, z.view(), y);
  }

 private:
  // [I A; A^H -D] [-A y; y] = [0; -x]. The two may be one.
  void invert(const context& ctx, array_view<const T, Space> x, array_view<T, Space> y) const {
    const std::size_t size = factor_->size();
    const vector side(ctx, size);
    const vector solution(ctx, size);
    blas::axpy(ctx, x, side.view().subarray(size - x.size(), x.size()), -1);
    (*factor_)(ctx, side.view(), solution.view());
    blas::copy(ctx, solution.view().subarray(size - x.size(), x.size()), y);
  }

  // The power method on M D, whose eigenvalues are near 1 where A^H A is less than D, and else near
  // 0.
  [[nodiscard]] bool damping_matters(const context& ctx,
                                     const owned_csr<Index, T, Space>& K) const {
    const std::size_t size = lesser(A_.num_rows, A_.num_cols);
    const vector v(ctx, size);
    detail::for_each(ctx, Space{}, size, draw_probe<T>{v.data()});
    double growth = 1;
    for (int step = 0; step < 4 && growth > 0; ++step) {
      detail::for_each(ctx, Space{}, size,
                       times_last_entry<Index, T>{K.offsets.data() + (K.rows - size),
                                                  K.values.data(), v.data()});
      invert(ctx, v.view(), v.view());
      growth = blas::nrm2(ctx, v.view());
      blas::scal(ctx, v.view(), 1 / growth);
    }
    return growth > 0.5;
  }

  static owned_csr<Index, T, Space> augmented(const context& ctx, matrix& A, double damping) {
    const std::size_t size = A.rows() + A.cols();
    require_index_fits<Index>("solve", "the number of entries in the augmented system",
                              A.entries() + size);
    owned_csr<Index, T, Space> K{{size, size, {ctx, size + 1}, {ctx, A.entries() + size}},
                                 {ctx, A.entries() + size}};
    const auto wide = A.rows() < A.cols() ? A.view() : A.adjoint(ctx);
    detail::for_each(ctx, Space{}, size,
                     augmented_row<Index, T>{slots_of(wide), wide.num_cols, damping,
                                             K.offsets.data(), K.columns.data(), K.values.data()});
    return K;
  }

  const_csr_view<Index, T, Space> A_;
  const_csr_view<Index, T, Space> adjoint_;
  std::unique_ptr<analysis> analysis_;
  std::unique_ptr<factor> factor_;
};

// The reciprocal of the square of the largest entry in a column of A.
template <class Index, class T>
struct invert_column_size {
  csr_slots<Index, Index, T> adjoint;
  T* reciprocals;

  SPLA_HOST_DEVICE void operator()(std::size_t j) const {
    real_t<T> size = 0;
    for (std::size_t k = adjoint.row_start(j); k < adjoint.row_end(j); ++k)
      size = greater(size, magnitude(adjoint.values[k]));
    reciprocals[j] = size > 0 ? 1 / size / size : 1;
  }
};

// Without a factor it only evens out the columns, and for a wide A not even that, which would
// change the norm that is least.
template <class Index, class T, class Space>
class cgls_method_of final : public solution_method<Index, T, Space> {
  using matrix = kept_matrix<Index, T, Space>;
  using vector = work_vector<T, Space>;

 public:
  explicit cgls_method_of(bool is_factored) : is_factored_(is_factored) {}

  direct::factor_cost cost(const context& ctx, matrix& A, const solve_options& options) override {
    return is_factored_ ? factored_.cost(ctx, A, options) : direct::factor_cost{};
  }

  void set_up(const context& ctx, matrix& A, const solve_options& options) override {
    if (is_factored_) return factored_.set_up(ctx, A, options);
    array_access::adopt(diagonal_.reciprocals, buffer<T, Space>(ctx, A.cols()));
    diagonal_.resize(A.cols(), A.cols());
    detail::for_each(
        ctx, Space{}, A.cols(),
        invert_column_size<Index, T>{slots_of(A.adjoint(ctx)), diagonal_.reciprocals.raw_data()});
    if (A.rows() < A.cols()) blas::fill(ctx, diagonal_.reciprocals, 1);
  }

  stop_reason correct(const context& ctx, matrix& A, const vector& r, const vector& change,
                      const correction_goal& goal) override {
    if (is_factored_ && !factored_.is_damped) {
      ++goal.attempt->steps;
      factored_.solve(ctx, r, change);
      return stop_reason::converged;
    }
    // With a factor, later steps would only chase rounding errors unless they start afresh.
    constexpr std::size_t longest_run = 24;
    correction_goal own = goal;
    if (is_factored_)
      own = {goal.tolerance, lesser(goal.most_steps, goal.attempt->steps + longest_run), false,
             goal.attempt, goal.options};
    const stop_reason reason = iterate_towards(ctx, r.view(), own, [&](monitor<T>& watch) {
      const auto with = [&](const auto& M) {
        return krylov::cgls(ctx, A.view(), A.adjoint(ctx), change.view(), r.view(), watch, 0.0, M);
      };
      return is_factored_ ? with(factored_) : with(diagonal_);
    });
    return reason == stop_reason::iteration_limit && own.most_steps < goal.most_steps
               ? stop_reason::stagnation
               : reason;
  }

  [[nodiscard]] bool is_singular() const override { return factored_.lacks_full_rank; }

 private:
  struct diagonal : linear_operator<T, Space, Index>, prefers_compute_type {
    array1d<T, Space> reciprocals;

    void operator()(const context& ctx, array_view<const T, Space> x,
                    array_view<T, Space> y) const {
      blas::xmy(ctx, reciprocals, x, y);
    }
  };

  bool is_factored_;
  augmented_factor<Index, T, Space> factored_;
  diagonal diagonal_;
};

}  // namespace spla::detail
