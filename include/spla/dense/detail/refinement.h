// Iterative refinement of a Hermitian system over a low-precision factor of D A D.
// Errors are measured in that scaled system, so the units of A's rows do not matter.
#pragma once

#include <spla/dense/detail/load.h>

#include <cmath>
#include <cstddef>
#include <vector>

namespace spla {

/// What a `mixed_cholesky` solve did.
struct refinement_report {
  /// The corrections after the first low-precision solve, whether or not they were enough.
  std::size_t steps = 0;
  /// Whether the solution came from a factor in double.
  bool fell_back = false;
};

namespace detail {

template <class T>
using low_t = std::conditional_t<complex_number<T>, complex<float>, float>;

// A power of two, which scales exactly, and brings a diagonal element to between 1 and 4.
SPLA_HOST_DEVICE inline double scale_for_diagonal(double diagonal) {
  return std::ldexp(1.0, -std::ilogb(std::sqrt(diagonal)));
}

// The largest magnitudes in one column, or in one thread's share of it.
struct column_sizes {
  double residual;
  double solution;
};

template <class T>
struct size_shares {
  dense_block<const T> residual;
  dense_block<const T> solution;
  const double* scales;
  dense_block<column_sizes> shares;

  SPLA_HOST_DEVICE void operator()(std::size_t k) const {
    const std::size_t j = k / shares.rows;
    column_sizes sizes{0, 0};
    SPLA_UNROLL(4)
    for (std::size_t i = k % shares.rows; i < residual.rows; i += shares.rows) {
      sizes.residual = greater(sizes.residual, magnitude(residual.value(i, j)) * scales[i]);
      sizes.solution = greater(sizes.solution, magnitude(solution.value(i, j)) / scales[i]);
    }
    shares.data[k] = sizes;
  }
};

struct join_shares {
  dense_block<column_sizes> shares;
  column_sizes* totals;

  SPLA_HOST_DEVICE void operator()(std::size_t j) const {
    column_sizes sizes{0, 0};
    SPLA_UNROLL(16)
    for (std::size_t i = 0; i < shares.rows; ++i) {
      sizes.residual = greater(sizes.residual, shares(i, j).residual);
      sizes.solution = greater(sizes.solution, shares(i, j).solution);
    }
    totals[j] = sizes;
  }
};

// Each residual is brought to about 1, since float has far less range than it shrinks through.
template <class T>
struct residual_to_low {
  dense_block<const T> residual;
  const double* scales;
  const column_sizes* sizes;
  dense_block<low_t<T>> low;

  SPLA_HOST_DEVICE void operator()(std::size_t i, std::size_t j) const {
    const double size = sizes[j].residual == 0 ? 1 : sizes[j].residual;
    low(i, j) = detail::cast<low_t<T>>(residual.value(i, j) * scales[i] / size);
  }
};

// Also puts b back in the residual's place, ready for the product to be taken from it.
template <class T>
struct add_correction {
  dense_block<low_t<T>> low;
  const double* scales;
  const column_sizes* sizes;
  dense_block<const T> b;
  dense_block<T> solution;
  dense_block<T> residual;

  SPLA_HOST_DEVICE void operator()(std::size_t i, std::size_t j) const {
    const auto correction = detail::cast<T>(low(i, j)) * sizes[j].residual * scales[i];
    detail::write(solution(i, j), solution.value(i, j) + correction);
    detail::write(residual(i, j), b.value(i, j));
  }
};

template <class T, class Space>
class refinement {
 public:
  // Overwrites b with the solution and returns true, or leaves b and returns false.
  // solve_low(columns, spare) solves in place, and subtract_product(x, r) is r -= A x, whose sums
  // have at most `terms` terms.
  template <class SolveLow, class SubtractProduct>
  bool run(const context& ctx, const double* scales, const SolveLow& solve_low,
           const SubtractProduct& subtract_product, std::size_t terms, dense_block<T> b,
           std::size_t& steps) {
    const Space space;
    const std::size_t n = b.rows;
    const std::size_t count = b.cols;
    wide_.reshape_to_keep(ctx, n, 2 * count);
    low_.reshape_to_keep(ctx, n, 2 * count);
    shares_.reshape_to_keep(ctx, lesser<std::size_t>(ceil_div<std::size_t>(n, 64), 256), count);
    sizes_.reshape_to_keep(ctx, count, 1);
    const auto solution = wide_.block().part(0, 0, n, count);
    const auto residual = wide_.block().part(0, count, n, count);
    const auto low = low_.block().part(0, 0, n, count);
    make_diagonal(ctx, space, solution, 0);
    copy_block(ctx, space, b.read_only(), residual);
    measure(ctx, residual, solution, scales);
    first_ = latest_;

    double previous = INFINITY;
    for (steps = 0;; ++steps) {
      for_each_element(ctx, space, n, count,
                       residual_to_low<T>{residual.read_only(), scales, sizes_.input().data, low});
      solve_low(low, low_.block().part(0, count, n, count));
      for_each_element(
          ctx, space, n, count,
          add_correction<T>{low, scales, sizes_.input().data, b.read_only(), solution, residual});
      subtract_product(solution.read_only(), residual);
      measure(ctx, residual, solution, scales);
      const double error = backward_error();
      if (error <= target) break;
      if (!(error < previous / 2) || steps == most_steps) {
        // The residual's own rounding error grows with the terms, and may lie above the target.
        if (error <= target * std::sqrt(static_cast<double>(terms))) break;
        return false;
      }
      previous = error;
    }
    copy_block(ctx, space, solution.read_only(), b);
    return true;
  }

 private:
  static constexpr double target = 4 * epsilon<T>;
  static constexpr std::size_t most_steps = 30;

  // Waits.
  void measure(const context& ctx, dense_block<T> residual, dense_block<T> solution,
               const double* scales) {
    const auto shares = shares_.block();
    for_each(ctx, Space{}, shares.rows * shares.cols,
             size_shares<T>{residual.read_only(), solution.read_only(), scales, shares});
    for_each(ctx, Space{}, shares.cols, join_shares{shares, sizes_.block().data});
    latest_.resize(shares.cols);
    copy_elements(ctx, "dense", sizes_.view().values, spla::make_array1d_view(latest_));
  }

  // The worst column's. The scaled matrix's norm is at least 1, so this never understates it.
  [[nodiscard]] double backward_error() const {
    double worst = 0;
    for (std::size_t j = 0; j < latest_.size(); ++j) {
      const double scale = latest_[j].solution + first_[j].residual;
      if (std::isinf(scale)) return INFINITY;
      if (latest_[j].residual != 0) worst = greater(worst, latest_[j].residual / scale);
    }
    return worst;
  }

  dense_storage<T, Space> wide_;
  dense_storage<low_t<T>, Space> low_;
  dense_storage<column_sizes, Space> shares_;
  dense_storage<column_sizes, Space> sizes_;
  std::vector<column_sizes> first_;
  std::vector<column_sizes> latest_;
};

}  // namespace detail
}  // namespace spla
