// The code of the compiled eigensolvers.
#pragma once

#include <spla/compiled/detail/factor.h>
#include <spla/compiled/eigenpairs.h>
#include <spla/eigen/lobpcg.h>
#include <spla/eigen/shift_invert.h>
#include <spla/precond/aggregation/smoothed_aggregation.h>

#include <optional>
#include <string_view>
#include <vector>

namespace spla::detail {

inline constexpr std::string_view eigenpairs_call = "compiled::eigenpairs";

// The three ways to the pairs of K and an M that may be null. Each writes `values` and `vectors`.
template <class T, class Space, class Index>
struct hermitian_problem {
  using view = const_csr_view<Index, T, Space>;

  const context& ctx;
  const view& K;
  const view* M;
  std::vector<double>& values;
  dense_view<T, Space, column_major> vectors;
  const compiled::eigen_options& options;

  template <class Options>
  [[nodiscard]] Options with_limits(Options own) const {
    own.tolerance = options.tolerance;
    own.iteration_limit = options.iteration_limit.value_or(own.iteration_limit);
    if constexpr (requires { own.basis_size; }) own.basis_size = options.basis_size;
    return own;
  }

  [[nodiscard]] eigen::result nearest() const {
    const auto own = with_limits(eigen::shift_invert_options{.shift = options.shift});
    return M != nullptr ? eigen::shift_invert(ctx, K, *M, values, vectors, own)
                        : eigen::shift_invert(ctx, K, values, vectors, own);
  }

  [[nodiscard]] eigen::result by_multigrid() const {
    const auto own = with_limits(eigen::lobpcg_options{.largest = false});
    const precond::aggregation::smoothed_aggregation<Index, T, Space> inverse(ctx, K);
    const identity_operator<T, Space> identity(K.num_rows, K.num_rows);
    return M != nullptr ? eigen::lobpcg(ctx, K, *M, values, vectors, own, inverse)
                        : eigen::lobpcg(ctx, K, identity, values, vectors, own, inverse);
  }

  [[nodiscard]] eigen::result extreme() const {
    krylov_settings settings =
        settings_of(with_limits(eigen::lanczos_options<>{.largest = options.wanted ==
                                                                    compiled::spectrum::largest}),
                    values.size());
    if (options.wanted == compiled::spectrum::largest_modulus)
      settings.order = pair_order::largest_modulus;
    const auto problem = M != nullptr ? pencil_of<T>(ctx, lanczos_call, K, *M)
                                      : pencil<T, Space>{map_of(ctx, lanczos_call, K)};
    require_vectors_shape(lanczos_call, "vectors", vectors, K.num_rows, values.size());
    const auto map = M != nullptr
                         ? inverse_times(ctx, direct::cholesky<T, Space, Index>(ctx, *M), problem.K)
                         : problem.K;
    band_lanczos<T, Space> method(ctx, lanczos_call, problem, {map}, values.size(), settings);
    eigen::result outcome = method.run();
    store_pairs(ctx, lanczos_call, method, values, vectors);
    return outcome;
  }
};

template <class T, class Space, class Index>
compiled::eigen_result compiled_eigensolver<T, Space, Index>::find(
    const context& ctx, const matrix& K, const std::optional<matrix>& M,
    compiled::columns_ref<T, Space> vectors, const compiled::eigen_options& options) {
  using checks = compiled_survey<T, Space, Index>;
  require_square(eigenpairs_call, K.stored);
  if (!checks::is_hermitian(ctx, K)) fail(eigenpairs_call, "A is not Hermitian");
  if (M && !checks::is_hermitian(ctx, *M)) fail(eigenpairs_call, "M is not Hermitian");
  const plain_matrix stiffness(ctx, eigenpairs_call, K);
  const auto mass = M ? std::make_optional(plain_matrix(ctx, eigenpairs_call, *M)) : std::nullopt;
  const dense_storage<T, Space> found(ctx, vectors.block.rows, vectors.block.cols);
  compiled::eigen_result result;
  result.values.resize(vectors.block.cols);
  const hermitian_problem<T, Space, Index> problem{ctx,
                                                   stiffness.view,
                                                   mass ? &mass->view : nullptr,
                                                   result.values,
                                                   view_of_block<Space>(found.block()),
                                                   options};
  eigen::result& outcome = result;
  if (options.wanted == compiled::spectrum::nearest) {
    outcome = problem.nearest();
  } else if (options.wanted == compiled::spectrum::smallest_by_multigrid) {
    outcome = problem.by_multigrid();
  } else {
    outcome = problem.extreme();
  }
  detail::with_view(vectors, [&](const auto& to) { spla::copy(ctx, found.view(), to); });
  wait_for_stream(ctx, Space{});
  return result;
}

}  // namespace spla::detail
