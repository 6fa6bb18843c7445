// The shortest x that minimises the 2-norm of b - A x, for a matrix of any shape and rank.
#pragma once

#include <spla/dense/qr.h>
#include <spla/dense/svd.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <optional>

namespace spla {
namespace dense {

/// How `least_squares` decides the rank.
struct least_squares_options {
  /// Singular values up to this fraction of the largest count as zero. By default that is the level
  /// of rounding error, and applies only if QR finds the columns nearly dependent.
  std::optional<double> tolerance = std::nullopt;
};

}  // namespace dense

namespace detail {

inline constexpr const char* least_squares_call = "dense::least_squares";

template <class T>
struct divide_rows {
  dense_block<T> matrix;
  const real_t<T>* divisors;
  std::size_t rank;

  SPLA_HOST_DEVICE void operator()(std::size_t i, std::size_t j) const {
    detail::write(matrix(i, j), i < rank ? matrix.value(i, j) / divisors[i] : compute_t<T>());
  }
};

template <class T>
struct draw_probe {
  dense_block<const T> r;
  dense_block<T> probe;

  SPLA_HOST_DEVICE void operator()(std::size_t i, std::size_t j) const {
    const bool negative = split_mix(j, i) % 2 == 1;
    detail::write(probe(i, j), negative ? -r.value(i, i) : r.value(i, i));
  }
};

// R can be nearly singular with no small pivot. A solve for random signs then grows, and this
// returns by how much, with each column scaled to a pivot of 1.
template <class Space, class T>
double inverse_growth(const context& ctx, Space space, dense_block<const T> r) {
  const dense_storage<T, Space> probe(ctx, r.cols, 2);
  for_each_element(ctx, space, r.cols, 2, draw_probe<T>{r, probe.block()});
  trsm(ctx, space, side::left, triangle::upper, 1, r.adjoint(), probe.block());
  return copy_and_survey(ctx, space, probe.input(), probe.block()).largest;
}

// Applies the pseudo-inverse of R, or of its adjoint, to the columns. Returns R's rank.
template <class Space, class T>
std::size_t solve_truncated(const context& ctx, Space space, dense_block<const T> factors,
                            double largest, bool adjoint, double tolerance,
                            dense_block<T> columns) {
  const std::size_t k = factors.cols;
  const dense_storage<T, Space> r(ctx, k, k);
  keep_upper_triangle(ctx, space, factors, r.block());
  const tall_svd<T, Space> svd(ctx, least_squares_call, r.block(), largest, true, {});
  const auto stored = clone_as<real_t<T>, host_memory>(ctx, least_squares_call,
                                                       view_of_block<Space>(svd.values()).values);
  const double cut = tolerance * stored.data()[0];
  const auto rank = static_cast<std::size_t>(
      std::count_if(stored.data(), stored.data() + k, [cut](double value) { return value > cut; }));
  if (columns.empty()) return rank;
  const dense_storage<T, Space> between(ctx, k, columns.cols);
  gemm(ctx, space, 1, adjoint ? svd.vh() : svd.u().adjoint(), columns.read_only(), 0,
       between.block());
  for_each_element(ctx, space, k, columns.cols,
                   divide_rows<T>{between.block(), svd.values().data, rank});
  gemm(ctx, space, 1, adjoint ? svd.u() : svd.vh().adjoint(), between.input(), 0, columns);
  return rank;
}

// `tall` is A, or its adjoint if `wide`. The columns hold b above zeros, and then x.
template <class Space, class T>
std::size_t solve_least_squares(const context& ctx, Space space, dense_block<T> tall,
                                double largest, bool wide, std::optional<double> tolerance,
                                dense_block<T> columns) {
  const std::size_t k = tall.cols;
  if (k == 0) return 0;
  const dense_storage<T, Space> scales(ctx, k, 1);
  // Without pivoting R's diagonal only hints at the rank, so half the digits lost is enough doubt.
  const double doubt = greater(std::sqrt(epsilon<T>), noise_level<T>(tall.rows));
  const auto factors = tall.read_only();
  const bool is_doubtful =
      factor_qr(ctx, space, least_squares_call, tall, largest, scales.block().data, doubt) < k ||
      inverse_growth(ctx, space, factors.top(k)) > 1 / doubt;
  const auto reflect = [&](bool adjoint) {
    if (!columns.empty()) apply_q(ctx, space, factors, scales.input().data, adjoint, columns);
  };
  std::size_t rank = k;
  if (!wide) reflect(true);
  if (is_doubtful || tolerance) {
    rank = solve_truncated(ctx, space, factors, largest, wide,
                           tolerance.value_or(noise_level<T>(tall.rows)), columns.top(k));
  } else if (!columns.empty()) {
    trsm(ctx, space, side::left, triangle::upper, 1,
         wide ? factors.top(k).adjoint() : factors.top(k), columns.top(k));
  }
  if (wide) reflect(false);
  return rank;
}

}  // namespace detail

namespace dense {

/// Solves a tall, wide or rank-deficient system, for a vector or for each column of b, and returns
/// the rank that it used. x is resized only if it is an empty owner. Waits. Throws
/// `invalid_input_exception` for a wrong shape or a negative tolerance, and `numerical_exception`
/// if A or b is not finite.
template <detail::any_context Context, detail::dense_matrix Matrix, detail::columns_operand X,
          detail::columns_operand B>
std::size_t least_squares(const Context& ctx, const Matrix& A, X&& x, const B& b,
                          least_squares_options options = {}) {
  using namespace detail;
  using T = typename Matrix::value_type;
  using space = work_space<Context, Matrix>;
  static_assert(require_one_space<Matrix, view_t<X>, input_t<B>>());
  constexpr const char* call = least_squares_call;
  const std::size_t m = A.num_rows;
  const std::size_t n = A.num_cols;
  require_system_shapes(call, m, n, x, b);
  require_qr_shape(call, greater(m, n));
  if (!(options.tolerance.value_or(0) >= 0)) fail(call, "the tolerance must be 0 or more");
  require_dense_call(ctx, space{}, call);

  dense_storage<T, space> tall;
  const double largest = load_tall(ctx, space{}, call, input_of(call, A), tall);
  const dense_storage<T, space> columns(ctx, greater(m, n), cols_of(b));
  if (m < n) make_diagonal(ctx, space{}, columns.block(), 0);
  load(ctx, space{}, call, "b", input_of(call, b), columns.block().top(m));
  const std::size_t rank = solve_least_squares(ctx, space{}, tall.block(), largest, m < n,
                                               options.tolerance, columns.block());
  store_result(ctx, space{}, call, "x", columns.block().top(n), x);
  return rank;
}

template <detail::dense_matrix Matrix, detail::columns_operand X, detail::columns_operand B>
std::size_t least_squares(const Matrix& A, X&& x, const B& b, least_squares_options options = {}) {
  return dense::least_squares(default_context(), A, x, b, options);
}

}  // namespace dense
}  // namespace spla
