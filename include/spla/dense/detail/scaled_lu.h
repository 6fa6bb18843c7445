// LU with row pivoting and three safeguards: equilibration, a switch to QR if elements grow, and
// iterative refinement where the factors alone may lose a row's accuracy.
#pragma once

#include <spla/dense/detail/householder.h>
#include <spla/dense/detail/matching.h>
#include <spla/dense/detail/refinement.h>
#include <spla/dense/detail/right_hand_sides.h>
#include <spla/primitives/copy_elements.h>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

namespace spla::detail {

template <class T>
struct upper_element_size {
  dense_block<const T> factors;

  SPLA_HOST_DEVICE running_maximum operator()(std::size_t i, std::size_t j) const {
    return {i <= j ? static_cast<double>(magnitude(factors.value(i, j))) : 0.0};
  }
};

// From P R A C = L U to the factors of P A, where `row_shifts` is R in the order of the pivots.
template <class T>
struct unscale_lu_element {
  dense_block<const T> from;
  const int* row_shifts;
  const int* column_shifts;
  dense_block<T> to;

  SPLA_HOST_DEVICE void operator()(std::size_t i, std::size_t j) const {
    const int shift = (i > j ? row_shifts[j] : -column_shifts[j]) - row_shifts[i];
    detail::write(to(i, j), times_two_to(from.value(i, j), shift));
  }
};

template <class T, class Space>
class scaled_lu {
 public:
  // Factors `matrix`, a copy of `original`, in place. Returns whether it is singular. Waits.
  bool factor(const context& ctx, dense_block<const T> original, dense_block<T> matrix,
              nearly_singular policy) {
    factors_ = matrix;
    pivots_.reshape_to_keep(ctx, matrix.rows, 1);
    is_scaled_ = has_grown_ = refines_ = false;
    if (matrix.empty()) return false;
    scaling_.find(ctx, reducer_, matrix.read_only());
    refines_ = !scaling_.rows.is_even() || !scaling_.columns.is_even();
    is_scaled_ = refines_ || !scaling_.rows.template is_safe<T>();
    singularity_verdict verdict = eliminate(ctx, original);

    const bool blames_units = verdict.blames_units();
    if (blames_units && scale_by_matching(ctx, original, scaling_)) {
      is_scaled_ = refines_ = true;
      const bool was_singular = verdict.is_singular;
      verdict = eliminate(ctx, original);
      if (verdict.is_singular && !was_singular) {
        scaling_.find(ctx, reducer_, original);
        verdict = eliminate(ctx, original);
      }
    }
    if (verdict.is_singular && policy == nearly_singular::allow) {
      lift_zero_pivots(ctx, Space{}, has_grown_ ? qr_.r() : matrix, epsilon<T> * size());
    }
    refines_ = (refines_ || blames_units) && !verdict.is_singular;
    if (refines_) {
      kept_.reshape_to_keep(ctx, matrix.rows, matrix.cols);
      copy_scaled(ctx, Space{}, scaled(original), kept_.block());
    }
    detail::wait_for_stream(ctx, Space{});
    return verdict.is_singular;
  }

  [[nodiscard]] std::size_t weakest_column() const { return weakest_column_; }
  [[nodiscard]] bool is_scaled() const { return is_scaled_; }
  [[nodiscard]] bool has_grown() const { return has_grown_; }

  [[nodiscard]] factor_units units() const {
    if (!is_scaled_) return {nullptr, nullptr, scaling_.rows.most};
    return {scaling_.row_shifts.input().data, scaling_.column_shifts.input().data};
  }

  // In the scaling of `units()`. Not thread-safe.
  void solve(const context& ctx, dense_block<T> columns) const {
    if (columns.empty()) return;
    if (!refines_) return substitute(ctx, columns);
    const auto matrix = kept_.input();
    refinement_.polish(
        ctx, [&](dense_block<T> x, dense_block<T> /*spare*/) { substitute(ctx, x); },
        [&](auto x, auto r) { detail::gemm(ctx, Space{}, -1, matrix, x, 1, r); },
        [&](auto x, auto sums) { moduli_.multiply(ctx, matrix, x, sums); }, columns);
  }

  // Row i of L U is this row of A. Waits.
  [[nodiscard]] std::vector<std::int64_t> row_order(const context& ctx) const {
    std::vector<std::int64_t> rows(factors_.rows);
    std::iota(rows.begin(), rows.end(), 0);
    for_each_swap(ctx, [&](std::size_t i, std::size_t j) { std::swap(rows[i], rows[j]); });
    return rows;
  }

  // Writes the L and U of the caller's matrix, if this one `is_scaled`. Waits.
  void unscale(const context& ctx, dense_block<T> to) const {
    const auto shifts = on_host(ctx, scaling_.row_shifts);
    std::vector<int> ordered;
    for (const std::int64_t row : row_order(ctx)) ordered.push_back(shifts.data()[row]);
    const auto rows = detail::upload<Space>(ctx, ordered);
    detail::for_each_element(ctx, Space{}, to.rows, to.cols,
                             unscale_lu_element<T>{factors_.read_only(), rows.data(),
                                                   scaling_.column_shifts.input().data, to});
    detail::wait_for_stream(ctx, Space{});
  }

  // The determinant of the unscaled matrix. Waits.
  [[nodiscard]] diagonal_product determinant(const context& ctx) const {
    diagonal_product result =
        has_grown_ ? qr_.determinant(ctx) : diagonal_product(ctx, Space{}, factors_.read_only());
    if (!has_grown_) {
      for_each_swap(ctx, [&](std::size_t /*i*/, std::size_t /*j*/) { result.multiply(-1); });
    }
    if (!is_scaled_) return result;
    for (const auto* list : {&scaling_.row_shifts, &scaling_.column_shifts}) {
      const auto shifts = on_host(ctx, *list);
      for (const int shift : whole(shifts)) result.shift(-shift);
    }
    return result;
  }

 private:
  using pivot = decltype(pivot_of(Space{}));

  template <class Element>
  static auto on_host(const context& ctx, const dense_storage<Element, Space>& list) {
    return clone_as<Element, host_memory>(ctx, "dense::lu", list.view().values);
  }

  [[nodiscard]] scaled_block<T> scaled(dense_block<const T> original) const {
    return is_scaled_ ? scaling_.of(original) : scaled_block<T>{original};
  }

  [[nodiscard]] double size() const { return is_scaled_ ? 1 : std::ldexp(1, scaling_.rows.least); }

  singularity_verdict eliminate(const context& ctx, dense_block<const T> original) {
    const std::size_t n = factors_.rows;
    const auto factors = factors_.read_only();
    const scaled_block<T> matrix = scaled(original);
    if (is_scaled_) copy_scaled(ctx, Space{}, matrix, factors_);
    detail::getrf(ctx, Space{}, factors_, pivots_.block().data);  // a zero is found again below

    // The growth factor is about sqrt(n) for random matrices, and below n for orthogonal ones.
    const upper_element_size<T> element{factors};
    const double growth = reducer_.template all<running_maximum>(ctx, n, n, false, element).value /
                          std::ldexp(2, is_scaled_ ? 0 : scaling_.rows.most);
    refines_ = refines_ || growth > 4 * std::sqrt(static_cast<double>(n));
    has_grown_ = growth > 4 * static_cast<double>(n);
    if (has_grown_) {
      reflected_.reshape_to_keep(ctx, n, n);
      copy_scaled(ctx, Space{}, matrix, reflected_.block());
      qr_.factor(ctx, reflected_.block());
      const singularity_verdict verdict =
          qr_.judge(ctx, reducer_, matrix, size(), singularity_verdict::ill_conditioned);
      weakest_column_ = qr_.weakest_column();
      return verdict;
    }

    const weak_pivot weakest = weakest_pivot(ctx, reducer_, n, pivot_size<T>{factors});
    weakest_column_ = weakest.index;
    if (weakest.size == 0) return {};
    return probe_.judge(
        ctx, reducer_, {n, size(), false, singularity_verdict::ill_conditioned},
        [&](dense_block<T> column, bool adjoint) {
          detail::getrs(ctx, Space{}, factors, pivots_.input().data, adjoint, column);
        },
        [&](const T* u, const T* v) {
          return measure_dense(ctx, reducer_, dense_bilinear_term<T>{matrix, u, v, false});
        });
  }

  void substitute(const context& ctx, dense_block<T> columns) const {
    if (has_grown_) return qr_.solve(ctx, false, columns);
    detail::getrs(ctx, Space{}, factors_.read_only(), pivots_.input().data, false, columns);
  }

  // The libraries count pivots from 1; nothing outside this function does.
  template <class Function>
  void for_each_swap(const context& ctx, const Function& function) const {
    const auto pivots = on_host(ctx, pivots_);
    for (std::size_t i = 0; i < pivots.size(); ++i) {
      const auto other = static_cast<std::size_t>(pivots.data()[i] - 1);
      if (other != i) function(i, other);
    }
  }

  dense_block<T> factors_;
  dense_storage<pivot, Space> pivots_;
  equilibration<Space> scaling_;
  column_reducer<Space> reducer_;
  singularity_probe<T, Space> probe_;
  std::size_t weakest_column_ = 0;
  bool is_scaled_ = false;

  bool has_grown_ = false;
  dense_storage<T, Space> reflected_;
  householder<T, Space> qr_;

  bool refines_ = false;
  dense_storage<T, Space> kept_;  // the scaled matrix
  mutable refinement<T, T, Space> refinement_;
  mutable product_of_moduli<T, Space> moduli_;
};

}  // namespace spla::detail
