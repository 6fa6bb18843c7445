// Householder QR in place, with no scaling, on storage that the caller owns.
#pragma once

#include <spla/backend/cuda/reflectors.h>
#include <spla/dense/detail/pivots.h>
#include <spla/dense/detail/singularity.h>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace spla::detail {

// LAPACK's limit, kept on the device too so that both spaces take the same shapes.
inline void require_qr_shape(std::string_view call, std::size_t rows) {
  if (rows <= INT32_MAX) return;
  fail(call, "A has ", rows, " rows or columns, and the limit is ", INT32_MAX);
}

// All but `factor` and `apply` need a matrix that is at least as tall as it is wide.
template <class T, class Space>
class householder {
 public:
  // Leaves R and the reflectors in the matrix.
  void factor(const context& ctx, dense_block<T> matrix) {
    factors_ = matrix;
    scales_.reshape_to_keep(ctx, lesser(matrix.rows, matrix.cols), 1);
    if (!matrix.empty()) detail::geqrf(ctx, Space{}, matrix, scales_.block().data);
  }

  [[nodiscard]] dense_block<T> r() const { return factors_.top(scales_.rows()); }

  // Multiplies by the square Q, or by its adjoint.
  void apply(const context& ctx, bool adjoint, dense_block<T> columns) const {
    if (columns.empty() || factors_.empty()) return;
    detail::apply_q(ctx, Space{}, factors_.read_only().part(0, 0, factors_.rows, scales_.rows()),
                    scales_.input().data, adjoint, columns.top(factors_.rows));
  }

  void solve_r(const context& ctx, bool adjoint, dense_block<T> columns) const {
    if (columns.empty() || factors_.empty()) return;
    const auto upper = r().read_only();
    detail::trsm(ctx, Space{}, side::left, triangle::upper, 1, adjoint ? upper.adjoint() : upper,
                 columns.top(upper.cols));
  }

  // Multiplies by Q's first columns, one for each of R's.
  void expand(const context& ctx, dense_block<T> columns) const {
    const std::size_t n = factors_.cols;
    make_diagonal(ctx, Space{}, columns.part(n, 0, factors_.rows - n, columns.cols), 0);
    apply(ctx, false, columns);
  }

  // Applies the pseudo-inverse of the matrix, or of its adjoint, to the top of the columns.
  void solve(const context& ctx, bool adjoint, dense_block<T> columns) const {
    if (!adjoint) apply(ctx, true, columns);
    solve_r(ctx, adjoint, columns);
    if (adjoint) expand(ctx, columns);
  }

  // Tests whether the factored matrix has numerically dependent columns. Waits.
  singularity_verdict judge(const context& ctx, column_reducer<Space>& reducer,
                            const scaled_block<T>& matrix, double size, double examined_below = 0) {
    if (factors_.empty()) return {false, 1, 1};
    weakest_ = weakest_pivot(ctx, reducer, factors_.cols, pivot_size<T>{r().read_only()});
    if (weakest_.size == 0) return {};
    const auto solve_once = [&](dense_block<T> column, bool adjoint) {
      solve_r(ctx, adjoint, column);
    };
    const auto measure = [&](const T* u, const T* v) {
      left_.reshape_to_keep(ctx, factors_.rows, 1);
      detail::copy_block(ctx, Space{}, packed_block(u, factors_.cols, 1),
                         left_.block().top(factors_.cols));
      expand(ctx, left_.block());
      return measure_dense(ctx, reducer,
                           dense_bilinear_term<T>{matrix, left_.input().data, v, true});
    };
    // A column's rounding error is proportional to its 2-norm, not to its largest element.
    const bool is_weak =
        weakest_.size < size * std::sqrt(epsilon<T> * static_cast<double>(factors_.rows));
    return probe_.judge(ctx, reducer,
                        {factors_.cols, size, false, is_weak ? HUGE_VAL : examined_below},
                        solve_once, measure);
  }

  // The column with the smallest pivot, as of the last `judge`.
  [[nodiscard]] std::size_t weakest_column() const { return weakest_.index; }

  // Of a square matrix. A reflector I - t v v^H has the determinant -t / conj(t). Waits.
  [[nodiscard]] diagonal_product determinant(const context& ctx) const {
    diagonal_product result(ctx, Space{}, r().read_only());
    const auto scales = clone_as<T, host_memory>(ctx, "dense", scales_.view().values);
    for (const T& stored : whole(scales)) {
      const auto scale = detail::cast<complex<double>>(stored);
      if (scale != 0) result.multiply(-scale / spla::conj(scale));
    }
    return result;
  }

 private:
  dense_block<T> factors_;
  dense_storage<T, Space> scales_;
  dense_storage<T, Space> left_;
  singularity_probe<T, Space> probe_;
  weak_pivot weakest_;
};

}  // namespace spla::detail
