// The convergence test for an eigenpair: the residual must be small relative to the eigenvalue.
// That is impossible near a zero eigenvalue, so each row is also allowed its own rounding error. An
// allowance from the norm of A would not do, since one huge entry would let any vector pass.
#pragma once

#include <spla/eigen/detail/basis.h>
#include <spla/eigen/detail/operands.h>
#include <spla/iterative/row_sizes.h>

#include <cfloat>
#include <cmath>
#include <cstddef>
#include <optional>

namespace spla::detail {

template <class T>
struct share_of_allowance {
  const T* residual;
  const double* sizes;
  double common;
  double rounding;  // the rounding error of the largest rows; also an empty row's allowance
  double per_size;
  double most;  // caps a row's allowance, though never below its own rounding error

  SPLA_HOST_DEVICE double operator()(std::size_t i) const {
    const double size = spla::abs(residual[i]);
    const double spread = lesser(per_size * sizes[i], greater(most, 2 * epsilon<T> * sizes[i]));
    const double own = sizes[i] > 0 ? lesser(rounding, spread) : rounding;
    const double share = size != 0 ? size / (common + own) : 0;
    return share * share;
  }
};

template <class T>
struct shrink_large_row {
  const double* sizes;
  double ordinary;
  T* vector;

  SPLA_HOST_DEVICE void operator()(std::size_t i) const {
    if (sizes[i] > ordinary) vector[i] *= static_cast<real_t<T>>(ordinary / sizes[i]);
  }
};

template <class T, class Space, class Halo = no_halo>
class pair_judge {
  using vector = array_view<T, Space>;

 public:
  // In multiples of epsilon: the error to aim for, and the error to accept if progress stops.
  static constexpr double few_roundings = 2;
  static constexpr double most_roundings = 64;

  pair_judge(const context& ctx, std::size_t rows, Halo halo = {})
      : ctx_(ctx), halo_(std::move(halo)), sizes_(ctx, rows) {}

  // Estimates A's row sizes, using x and y as scratch. Waits.
  void size_rows(const square_map<T, Space>& A, vector x, vector y) {
    const std::size_t rows = halo_.total(sizes_.size());
    if (rows != 0) detail::estimate_row_sizes(ctx_, x, y, sizes_.data(), A.apply);
    const auto summary = halo_.total(detail::measure<row_size_summary>(ctx_, whole(sizes_)));
    norm_ = lesser(summary.largest, DBL_MAX);
    typical_size_ = lesser(norm_, static_cast<double>(rows) / summary.reciprocals);
  }

  // Records a lower bound on the norm of A.
  void see(double bound) { norm_ = greater(norm_, bound); }

  struct tolerance {
    double relative;
    double absolute = 0;
    double largest_scale = HUGE_VAL;  // a larger eigenvalue is treated as this
    double roundings = most_roundings;
    double most_of_row = HUGE_VAL;  // becomes `share_of_allowance::most`
  };

  // `length` is the residual's norm. Waits.
  [[nodiscard]] bool passes(double value, vector residual, double length, tolerance limit) const {
    const double size = std::fabs(value);
    const double allowed = limit.absolute + limit.relative * lesser(size, limit.largest_scale);
    if (length <= allowed) return true;
    // For an eigenvalue that is zero to rounding, the tolerance is relative to the row sizes.
    const bool is_zero = size <= few_roundings * epsilon<T> * typical_size_;
    const double share =
        is_zero ? limit.relative : lesser(limit.roundings * epsilon<T>, limit.relative);
    if (length > allowed + share * norm_) return false;
    // A method spreads the rounding errors of large rows over the others, by up to this factor.
    const double spread = 1 / std::sqrt(std::sqrt(epsilon<T>));
    const share_of_allowance<T> term{residual.raw_data(),
                                     sizes_.data(),
                                     allowed,
                                     share * norm_,
                                     greater(share, limit.roundings * epsilon<T> * spread),
                                     is_zero ? HUGE_VAL : limit.most_of_row};
    return halo_.total(detail::reduce<double>(ctx_, Space{}, sizes_.size(), term, plus{})) <= 1;
  }

  struct measured_pair {
    double value;
    double residual_norm;  // as `eigen::result` gives it
    double length;         // of `residual`, which is for an x with a 2-norm of 1
    double mass;           // the 2-norm of M x for that x, which turns a value into K's units
  };

  // From column j of X, which is a unit vector in its metric, and K times it. Writes `residual`.
  // Unless it is given, the value is x^H K x. Waits.
  [[nodiscard]] measured_pair measure_pair(const pencil<T, Space>& problem,
                                           const column_basis<T, Space, Halo>& X, dense_block<T> Kx,
                                           std::size_t j, vector residual,
                                           std::optional<double> given = {}) const {
    const double value = given ? *given : spla::real(X.inner_products(j, 1, Kx)(0, 0));
    const vector product(Kx.data, Kx.rows);
    double size = 1;
    double mass = 1;
    if (problem.M.apply) {
      problem.M.apply(X[j], residual);
      size = X.length(j);
      mass = X.length_of(residual) / size;
    }
    blas::axpby(ctx_, product, problem.M.apply ? residual : X[j], residual, 1 / size,
                -value / size);
    const double length = X.length_of(residual);
    return {value, length / mass, length, mass};
  }

  [[nodiscard]] bool passes(const measured_pair& pair, vector residual, tolerance limit) const {
    return passes(pair.value * pair.mass, residual, pair.length, limit);
  }

  // Used when there is no preconditioner: scales down rows that are far larger than both a typical
  // row and the eigenvalue, since they would dominate every residual.
  void even_out(vector residual, double value) const {
    const double ordinary = 16 * greater(typical_size_, std::fabs(value));
    if (ordinary >= norm_) return;
    detail::for_each(ctx_, Space{}, sizes_.size(),
                     shrink_large_row<T>{sizes_.data(), ordinary, residual.raw_data()});
  }

 private:
  context ctx_;
  Halo halo_;
  buffer<double, Space> sizes_;
  double norm_ = 0;
  double typical_size_ = 0;  // the harmonic mean, which huge rows do not raise
};

}  // namespace spla::detail
