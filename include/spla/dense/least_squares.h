// The shortest x that minimises the 2-norm of b - A x, for a matrix of any shape and rank.
//   std::size_t rank = spla::dense::least_squares(D, x, b);
#pragma once

#include <spla/dense/qr.h>
#include <spla/dense/svd.h>

#include <cstddef>
#include <optional>

namespace spla::dense {

/// How `least_squares` decides the rank.
struct least_squares_options {
  /// Singular values of the unscaled A count as zero up to this fraction of the largest. If it is
  /// not set, the rank does not depend on the scaling of rows or columns: only what is rounding
  /// error relative to its own row and column is dropped.
  std::optional<double> tolerance = std::nullopt;
};

/// Solves a tall, wide or rank-deficient system, for a vector or for each column of b, and returns
/// the rank that it used. x is resized only if it is an empty owner. Waits. Throws
/// `invalid_input_exception` for a wrong shape or a negative tolerance, and `numerical_exception`
/// if A or b is not finite.
template <std::derived_from<context> Context, dense_operand Matrix, columns_operand X,
          columns_operand B>
std::size_t least_squares(const Context& ctx, const Matrix& A, X&& x, const B& b,
                          least_squares_options options = {}) {
  using namespace detail;
  using T = typename Matrix::value_type;
  using space = work_space<Context, Matrix>;
  static_assert(require_one_space<Matrix, view_t<X>, input_t<B>>());
  constexpr const char* call = "dense::least_squares";
  const std::size_t m = A.num_rows;
  const std::size_t n = A.num_cols;
  require_system_shapes(call, m, n, x, b);
  require_qr_shape(call, greater(m, n));
  if (!(options.tolerance.value_or(0) >= 0)) fail(call, "the tolerance must be 0 or more");
  require_dense_call(ctx, space{}, call);

  const call_scope scope(ctx);
  dense_storage<T, space> tall;
  const auto source = load_tall(ctx, space{}, call, input_of(call, A), tall).first;
  dense_storage<T, space> spare;
  const auto original =
      options.tolerance ? source : keep_original(ctx, source, tall.block(), spare);
  least_squares_solver<T, space> solver;
  solver.factor(ctx, tall.block(), m < n, options.tolerance.has_value());
  if (options.tolerance) {
    solver.truncate(ctx, call, *options.tolerance, tall.cols());
  } else if (!solver.has_full_rank(ctx, original)) {
    solver.truncate(ctx, call, original);
  }
  right_hand_sides<T, space>().solve(ctx, call, m, n, solver.units(), x, b,
                                     [&](dense_block<T> columns) { solver.solve(ctx, columns); });
  return solver.rank();
}

template <dense_operand Matrix, columns_operand X, columns_operand B>
std::size_t least_squares(const Matrix& A, X&& x, const B& b, least_squares_options options = {}) {
  return dense::least_squares(default_context(), A, x, b, options);
}

}  // namespace spla::dense
