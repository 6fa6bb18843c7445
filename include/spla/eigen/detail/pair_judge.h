// Whether an eigenpair is good enough. Its residual is held to a share of its own eigenvalue. An
// eigenvalue at or near zero allows no such share, so each row may also keep its rounding errors.
// Those of the whole matrix would not do: one huge entry would let any vector pass.
#pragma once

#include <spla/eigen/detail/basis.h>
#include <spla/eigen/detail/operands.h>
#include <spla/iterative/row_sizes.h>

#include <cfloat>
#include <cmath>
#include <cstddef>

namespace spla::detail {

struct row_size_summary {
  double largest = 0;
  double reciprocals = 0;

  SPLA_HOST_DEVICE static row_size_summary of(double size, std::size_t /*row*/) {
    return {size, size > 0 ? 1 / size : 0};
  }
  SPLA_HOST_DEVICE row_size_summary operator+(const row_size_summary& other) const {
    return {greater(largest, other.largest), reciprocals + other.reciprocals};
  }
};

template <class T>
struct share_of_allowance {
  const T* residual;
  const double* sizes;
  double common;
  double rounding;  // of the largest rows, which an empty row is allowed too
  double per_size;
  double most;  // for a row whose own few roundings are less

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

template <class T, class Space>
class pair_judge {
  using vector = array_view<T, Space>;

 public:
  // How many roundings a method should come down to, and how many will do if it cannot.
  static constexpr double few_roundings = 2;
  static constexpr double most_roundings = 64;

  pair_judge(const context& ctx, std::size_t rows) : ctx_(ctx), sizes_(ctx, rows) {}

  // Overwrites x and y. Waits.
  void size_rows(const square_map<T, Space>& A, vector x, vector y) {
    detail::estimate_row_sizes(ctx_, x, y, sizes_.data(), A.apply);
    const auto summary = detail::measure<row_size_summary>(ctx_, whole(sizes_));
    norm_ = lesser(summary.largest, DBL_MAX);
    typical_size_ = lesser(norm_, static_cast<double>(sizes_.size()) / summary.reciprocals);
  }

  // Takes note of a lower bound on the norm of A.
  void see(double bound) { norm_ = greater(norm_, bound); }

  struct tolerance {
    double relative;
    double absolute = 0;
    double largest_scale = HUGE_VAL;  // what a larger eigenvalue counts as
    double roundings = most_roundings;
    double most_of_row = HUGE_VAL;  // what a row may keep, if that is more than a few roundings
  };

  // `length` is the residual's. Waits.
  [[nodiscard]] bool passes(double value, vector residual, double length, tolerance limit) const {
    const double size = std::fabs(value);
    const double allowed = limit.absolute + limit.relative * lesser(size, limit.largest_scale);
    if (length <= allowed) return true;
    // A value that is zero to the last digit cannot improve, so the tolerance is then one of rows.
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
    return detail::reduce<double>(ctx_, Space{}, sizes_.size(), term, plus{}) <= 1;
  }

  // Stands in for a preconditioner: rows far larger than most, and than the eigenvalue, would
  // otherwise be all of every residual.
  void even_out(vector residual, double value) const {
    const double ordinary = 16 * greater(typical_size_, std::fabs(value));
    if (ordinary >= norm_) return;
    detail::for_each(ctx_, Space{}, sizes_.size(),
                     shrink_large_row<T>{sizes_.data(), ordinary, residual.raw_data()});
  }

 private:
  context ctx_;
  buffer<double, Space> sizes_;
  double norm_ = 0;
  double typical_size_ = 0;  // the harmonic mean, which huge rows do not raise
};

}  // namespace spla::detail
