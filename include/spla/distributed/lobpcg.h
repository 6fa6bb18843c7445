// LOBPCG for distributed matrices.
#pragma once

#include <spla/distributed/csr_matrix.h>
#include <spla/distributed/detail/column_halo.h>
#include <spla/eigen/lobpcg.h>

#include <cmath>
#include <cstddef>
#include <iterator>
#include <string_view>

namespace spla {
namespace detail {

// A rank that has failed must meet the others before they wait for its halo.
template <class T, class Space>
square_map<T, Space> map_across_ranks(const context& ctx, rank_group& group,
                                      solver_operator<T, Space>& A) {
  return {A.num_rows, [&ctx, &group, &A](array_view<const T, Space> x, array_view<T, Space> y) {
            group.agree();
            A.apply(ctx, x.raw_data(), y.raw_data());
          }};
}

// M is a distributed matrix, or `no_preconditioner` for the identity.
template <class Stiffness, class Mass, class Values, class Vectors, class Preconditioner>
eigen::result lobpcg_across_ranks(const context& ctx, const Stiffness& K, const Mass& M,
                                  Values& values, Vectors& vectors,
                                  const eigen::lobpcg_options& options,
                                  Preconditioner& preconditioner) {
  using T = compute_t<typename Stiffness::value_type>;
  using space = typename Stiffness::memory_space;
  constexpr std::string_view call = lobpcg_call;
  const distributed::partition& runs = K.row_partition();
  rank_group& group = group_of(call, runs);
  const std::size_t wanted = std::size(values);
  const double tolerance = options.tolerance.value_or(lobpcg_tolerance<T>);
  require_square_system(call, K);
  eigen::result outcome;
  group.together([&] {
    require_eigen_settings(call, wanted, runs.size(), options.tolerance, options.iteration_limit);
    require_vectors_shape(call, "this rank's vectors", vectors, runs.local_size(), wanted);
    const auto own_K = own_preconditioner<T, space>(ctx, call, K, runs);
    const auto own_M = own_preconditioner<T, space>(ctx, call, M, runs);
    const auto own_inverse = own_preconditioner<T, space>(ctx, call, preconditioner, runs);
    if constexpr (distributed_matrix_operand<Mass>)
      require_no_negative_mass(ctx, call, M.diagonal_block());
    group.agree();
    group.require_same(call, "the number of values", wanted);
    group.require_same(call, "largest", options.largest ? 1 : 0);
    monitor<T> limits(ctx, array_view<const T, host_memory>(), options.iteration_limit, tolerance);
    const monitor_across_ranks same_limits(call, group, limits);

    pencil<T, space> problem{map_across_ranks(ctx, group, *own_K)};
    if (distributed_matrix_operand<Mass>) problem.M = map_across_ranks(ctx, group, *own_M);
    square_map<T, space> inverse;
    if (!std::same_as<bare<Preconditioner>, no_preconditioner>)
      inverse = map_across_ranks(ctx, group, *own_inverse);
    block_descent method(ctx, problem, inverse, wanted, options.largest,
                         column_halo<int, space>(runs, runs, {}));
    clear_bytes(ctx, method.iterates().values);
    outcome = method.run(limits);
    store_pairs(ctx, call, method, values, vectors);
  });
  return outcome;
}

}  // namespace detail

namespace eigen {

/// `lobpcg` for distributed K and M, in K's value type. Every rank gets all the `values` and the
/// result, and its own rows of the `vectors`. The preconditioner is one that a distributed solver
/// takes. Collective; every rank needs the same options and number of values.
template <distributed_matrix_operand Stiffness, distributed_matrix_operand Mass,
          vector_operand Values, dense_operand Vectors,
          system_preconditioner Preconditioner = detail::no_preconditioner>
[[nodiscard]] result lobpcg(const context& ctx, const Stiffness& K, const Mass& M, Values&& values,
                            Vectors&& vectors, const lobpcg_options& options,
                            Preconditioner&& preconditioner = {}) {
  return detail::lobpcg_across_ranks(ctx, K, M, values, vectors, options, preconditioner);
}

/// The same for A x = value x.
template <distributed_matrix_operand Matrix, vector_operand Values, dense_operand Vectors,
          system_preconditioner Preconditioner = detail::no_preconditioner>
[[nodiscard]] result lobpcg(const context& ctx, const Matrix& A, Values&& values, Vectors&& vectors,
                            const lobpcg_options& options, Preconditioner&& preconditioner = {}) {
  return detail::lobpcg_across_ranks(ctx, A, detail::no_preconditioner(), values, vectors, options,
                                     preconditioner);
}

template <distributed_matrix_operand Stiffness, distributed_matrix_operand Mass,
          vector_operand Values, dense_operand Vectors,
          system_preconditioner Preconditioner = detail::no_preconditioner>
[[nodiscard]] result lobpcg(const Stiffness& K, const Mass& M, Values&& values, Vectors&& vectors,
                            const lobpcg_options& options, Preconditioner&& preconditioner = {}) {
  return eigen::lobpcg(default_context(), K, M, values, vectors, options, preconditioner);
}

template <distributed_matrix_operand Matrix, vector_operand Values, dense_operand Vectors,
          system_preconditioner Preconditioner = detail::no_preconditioner>
[[nodiscard]] result lobpcg(const Matrix& A, Values&& values, Vectors&& vectors,
                            const lobpcg_options& options, Preconditioner&& preconditioner = {}) {
  return eigen::lobpcg(default_context(), A, values, vectors, options, preconditioner);
}

}  // namespace eigen
}  // namespace spla
