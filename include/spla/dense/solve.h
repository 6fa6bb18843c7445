// One-line calls for a square matrix, by its LU factors.
//   spla::dense::solve(D, x, b);
#pragma once

#include <spla/dense/lu.h>

#include <limits>
#include <utility>

namespace spla {
namespace detail {

// Returns measure(A's LU factors), or `singular` if A is singular.
template <class Result, class Context, class Matrix, class Measure>
Result measure_lu(const Context& ctx, Matrix&& matrix, Result singular, const Measure& measure) {
  const call_scope scope(ctx);
  try {
    return measure(dense::lu(ctx, std::forward<Matrix>(matrix)));
  } catch (const numerical_exception& error) {
    if (error.cause() != numerical_cause::singular) throw;
    return singular;
  }
}

}  // namespace detail

namespace dense {

/// Solves A x = b. Waits, and throws as `lu` and its `solve` do.
template <std::derived_from<context> Context, dense_operand Matrix, columns_operand X,
          columns_operand B>
void solve(const Context& ctx, Matrix&& A, X&& x, const B& b,
           nearly_singular policy = nearly_singular::refuse) {
  if constexpr (detail::require_one_space<detail::bare<Matrix>, detail::view_t<X>,
                                          detail::input_t<B>>()) {
    detail::require_square("dense::solve", A);
    detail::require_system_shapes("dense::solve", A.num_rows, A.num_cols, x, b);
    const detail::call_scope scope(ctx);
    lu(ctx, std::forward<Matrix>(A), policy).solve(ctx, x, b);
  }
}

template <dense_operand Matrix, columns_operand X, columns_operand B>
void solve(Matrix&& A, X&& x, const B& b, nearly_singular policy = nearly_singular::refuse) {
  dense::solve(default_context(), std::forward<Matrix>(A), x, b, policy);
}

/// Writes A's inverse to `result`, which may be A and is resized if it is an owner. Waits, and
/// throws as `lu` does, or `invalid_input_exception` for a view of the wrong shape.
template <std::derived_from<context> Context, dense_operand Matrix, dense_operand Result>
void inverse(const Context& ctx, Matrix&& A, Result&& result) {
  using namespace detail;
  using space = work_space<Context, Matrix>;
  constexpr const char* call = "dense::inverse";
  if constexpr (require_one_space<bare<Matrix>, bare<Result>>()) {
    require_square(call, A);
    require_output_shape(call, "the result", result, A.num_rows, A.num_rows);
    const call_scope scope(ctx);
    const lu factors(ctx, std::forward<Matrix>(A));
    const dense_storage<typename bare<Matrix>::value_type, space> work(ctx, factors.size(),
                                                                       factors.size());
    const auto identity = view_of_block<space>(work.block());
    make_diagonal(ctx, space{}, work.block(), 1);
    factors.solve(ctx, identity, identity);
    store_result(ctx, space{}, call, "the result", work.block(), result);
  }
}

template <dense_operand Matrix, dense_operand Result>
void inverse(Matrix&& A, Result&& result) {
  dense::inverse(default_context(), std::forward<Matrix>(A), result);
}

/// A's determinant: 0 if A is singular to working precision, and infinity or 0 past its type's
/// range. Waits, and otherwise throws as `lu` does.
template <std::derived_from<context> Context, dense_operand Matrix>
auto determinant(const Context& ctx, Matrix&& A) {
  return detail::measure_lu(ctx, std::forward<Matrix>(A),
                            typename detail::bare<Matrix>::value_type(),
                            [&](const auto& factors) { return factors.determinant(ctx); });
}

template <dense_operand Matrix>
auto determinant(Matrix&& A) {
  return dense::determinant(default_context(), std::forward<Matrix>(A));
}

/// As `determinant`, but as a `signed_logarithm`, which cannot overflow. For a singular matrix the
/// sign is 0 and the logarithm minus infinity.
template <std::derived_from<context> Context, dense_operand Matrix>
auto log_determinant(const Context& ctx, Matrix&& A) {
  using T = typename detail::bare<Matrix>::value_type;
  const signed_logarithm<T> zero{T(), -std::numeric_limits<detail::real_t<T>>::infinity()};
  return detail::measure_lu(ctx, std::forward<Matrix>(A), zero,
                            [&](const auto& factors) { return factors.log_determinant(ctx); });
}

template <dense_operand Matrix>
auto log_determinant(Matrix&& A) {
  return dense::log_determinant(default_context(), std::forward<Matrix>(A));
}

}  // namespace dense
}  // namespace spla
