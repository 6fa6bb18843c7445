// The largest singular values of a sparse matrix, and their vectors.
//   spla::array2d<double, spla::host_memory> U, V;
//   auto result = spla::eigen::singular_values(A, values, U, V);  // values.size() of them
#pragma once

#include <spla/eigen/lanczos.h>
#include <spla/formats/csr_adapter.h>

#include <cmath>
#include <cstddef>
#include <iterator>
#include <string_view>
#include <vector>

namespace spla::eigen {

/// Finds as many of A's largest singular values as `values` has elements, in descending order, with
/// A V = U diag(values). A multiple one appears as often as it occurs. U and V get orthonormal
/// columns; an `array2d` is resized. `options.largest` must be true. A residual norm is the larger
/// of those of A v - value u and adjoint(A) u - value v. It may exceed the tolerance by 256
/// rounding errors of the largest value.
///
/// It runs `lanczos` on [0 A; adjoint(A) 0], which unlike adjoint(A) A keeps the digits of small
/// values, and holds a copy of adjoint(A). Waits, and throws as `lanczos`.
template <sparse_operand Matrix, vector_operand Values, dense_operand Left, dense_operand Right>
[[nodiscard]] result singular_values(const context& ctx, const Matrix& A, Values&& values, Left&& U,
                                     Right&& V, const lanczos_options<>& options = {}) {
  using namespace detail;
  using T = eigen_value_t<typename Matrix::value_type, typename bare<Left>::value_type,
                          typename bare<Right>::value_type>;
  using space = typename Matrix::memory_space;
  using vector = array_view<T, space>;
  constexpr std::string_view call = "eigen::singular_values";
  const std::size_t m = A.num_rows;
  const std::size_t n = A.num_cols;
  const std::size_t wanted = std::size(values);
  if (!options.largest) fail(call, "only the largest singular values can be found");
  if (wanted > lesser(m, n))
    fail(call, "values has ", wanted, " elements but A is only ", m, " x ", n);
  require_vectors_shape(call, "U", U, m, wanted);
  require_vectors_shape(call, "V", V, n, wanted);
  const auto rows = as_csr(ctx, call, input_of(call, A));
  const auto columns = in_order<own_index_t<Matrix>>(ctx, call, spla::adjoint(rows.view));
  const square_map<T, space> both{
      m + n, [&](array_view<const T, space> x, vector y) {
        spla::multiply(ctx, rows.view, x.subarray(m, n), y.subarray(0, m));
        spla::multiply(ctx, columns.view, x.subarray(0, m), y.subarray(m, n));
      }};
  band_lanczos<T, space> method(ctx, call, {both}, {both}, wanted, settings_of(options, wanted));
  result outcome = method.run();

  column_basis<T, space> left(ctx, call, m, wanted);
  column_basis<T, space> right(ctx, call, n, wanted);
  const column_basis<T, space> spare(ctx, call, m + n, 2);
  std::vector<double> found(wanted);
  outcome.residual_norm = 0;
  if (outcome.reason == stop_reason::stagnation)
    outcome.reason = stop_reason::converged;  // judged below
  for (std::size_t j = 0; j < wanted; ++j) {
    // The halves of a vector for a value of zero may be zero, or lie along earlier ones.
    const auto take = [&](column_basis<T, space>& side, std::size_t first) {
      blas::copy(ctx, method.vectors().column(j).subarray(first, side[j].size()), side[j]);
      if (side.orthonormalize(j) < std::sqrt(epsilon<T>)) side.draw(j);
      blas::copy(ctx, side[j], spare[0].subarray(first, side[j].size()));
    };
    take(left, 0);
    take(right, m);
    found[j] = greater(method.values()[j], 0.0);
    both.apply(spare[0], spare[1]);
    blas::axpy(ctx, spare[0], spare[1], -found[j]);
    const auto length = greater<double>(blas::nrm2(ctx, spare[1].subarray(0, m)),
                                        blas::nrm2(ctx, spare[1].subarray(m, n)));
    outcome.residual_norms[j] = length;
    outcome.residual_norm = greater(outcome.residual_norm, length);
    const double tolerance = default_tolerance<T>(options.tolerance);
    if (outcome.converged() && length > 2 * tolerance * found[j] + 256 * epsilon<T> * found[0])
      outcome.reason = stop_reason::stagnation;
  }
  store_dense(ctx, call, view_of_block<space>(left.columns(0, wanted).read_only()), U);
  store_dense(ctx, call, view_of_block<space>(right.columns(0, wanted).read_only()), V);
  store_eigenvalues(ctx, call, found, values);
  wait_for_stream(ctx, space{});
  return outcome;
}

template <sparse_operand Matrix, vector_operand Values, dense_operand Left, dense_operand Right>
[[nodiscard]] result singular_values(const Matrix& A, Values&& values, Left&& U, Right&& V,
                                     const lanczos_options<>& options = {}) {
  return eigen::singular_values(default_context(), A, values, U, V, options);
}

}  // namespace spla::eigen
