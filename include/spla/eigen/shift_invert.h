// The eigenpairs nearest a number, such as the lowest modes of vibration; link `spla::dense`.
//   spla::array2d<double, spla::host_memory> V;
//   auto result = spla::eigen::shift_invert(A, values, V, {.shift = 0.5});  // values.size() pairs
#pragma once

#include <spla/direct/cholesky.h>
#include <spla/direct/ldlt.h>
#include <spla/direct/lu.h>
#include <spla/eigen/detail/shifted_matrices.h>
#include <spla/eigen/krylov_schur.h>
#include <spla/eigen/lanczos.h>

#include <cstddef>
#include <iterator>
#include <optional>
#include <string_view>

namespace spla {
namespace eigen {

/// What `shift_invert` looks for, and when it stops.
struct shift_invert_options {
  /// The eigenvalues nearest this are found. It must be real unless the matrix is complex and not
  /// taken as Hermitian.
  complex<double> shift = 0;
  /// As for `lanczos`.
  std::optional<double> tolerance = std::nullopt;
  /// The limit on restart cycles, each of which fills the basis. At least one is run.
  std::size_t iteration_limit = 100;
  /// The basis vectors for k eigenvalues: 20 + 4 k by default, and never fewer than 3 k.
  std::optional<std::size_t> basis_size = std::nullopt;
};

}  // namespace eigen

namespace detail {

inline krylov_settings settings_of(const eigen::shift_invert_options& options, std::size_t wanted) {
  return {pair_order::largest_modulus, options.tolerance, options.iteration_limit,
          options.basis_size.value_or(20 + 4 * wanted)};
}

inline void require_shift(complex<double> shift, bool must_be_real) {
  if (!is_finite(shift)) fail(shift_invert_call, "the shift is not finite");
  if (must_be_real && shift.imag() != 0)
    fail(shift_invert_call, "a shift that is not real needs a complex matrix and complex values");
}

template <class Index, class T, class Space, class Values, class Vectors>
eigen::result nearest_hermitian_pairs(const context& ctx,
                                      const shifted_matrices<Index, T, Space>& both, bool has_mass,
                                      Values& values, Vectors& vectors,
                                      const eigen::shift_invert_options& options) {
  constexpr std::string_view call = shift_invert_call;
  const std::size_t wanted = std::size(values);
  auto problem = pencil_of<T>(ctx, call, both.K, both.M);
  if (!has_mass) problem.M = {};
  require_shift(options.shift, true);
  require_eigen_settings(call, wanted, problem.K.size, options.tolerance, options.iteration_limit);
  require_vectors_shape(call, "vectors", vectors, problem.K.size, wanted);
  both.require_hermitian(ctx,
                         has_mass ? "" : "; give complex values and vectors for its eigenpairs");
  const auto found = both.template nearest<direct::ldlt<T, Space, Index>>(
      ctx, options.shift, wanted, problem.M, [&](const auto& transform, std::size_t count) {
        return found_pairs<T, Space, double>(
            ctx, call,
            band_lanczos<T, Space>(ctx, call, problem, transform, count,
                                   settings_of(options, count)));
      });
  store_pairs(ctx, call, found, values, vectors);
  return found.result;
}

template <class Index, class T, class Space, class Values, class Vectors>
eigen::result nearest_pairs(const context& ctx, const balanced_matrix<Index, T, Space>& balanced,
                            Values& values, Vectors& vectors,
                            const eigen::shift_invert_options& options) {
  constexpr std::string_view call = shift_invert_call;
  const std::size_t wanted = std::size(values);
  const shifted_matrices<Index, T, Space> both(ctx, balanced.view());
  const auto A = complex_map(ctx, call, map_of(ctx, call, both.K));
  require_shift(options.shift, !complex_value<T>);
  require_eigen_settings(call, wanted, A.size, options.tolerance, options.iteration_limit);
  require_vectors_shape(call, "vectors", vectors, A.size, wanted);
  auto found = both.template nearest<direct::lu<T, Space, Index>>(
      ctx, options.shift, wanted, {}, [&](const auto& inverse, std::size_t count) {
        return found_pairs<complex<real_t<T>>, Space, complex<double>>(
            ctx, call,
            band_arnoldi(ctx, call, A, {complex_map(ctx, call, inverse.map), true, inverse.shift},
                         count, settings_of(options, count)));
      });
  balanced.restore(ctx, call, A, found);
  store_pairs(ctx, call, found, values, vectors);
  return found.result;
}

}  // namespace detail

namespace eigen {

/// Finds the eigenpairs of a sparse matrix that are nearest the shift, nearest first, and as many
/// as `values` has elements. With real `values`, A must be Hermitian, and the rest is as for
/// `lanczos`. With complex ones it may be any square matrix, and the rest is as for `krylov_schur`.
///
/// It factors A - shift I. A shift that is nearly an eigenvalue costs a few more factors, at shifts
/// nearby. Waits. Throws as `lanczos` and `direct::lu`, and `invalid_input_exception` for a shift
/// or a matrix that does not suit the type of `values`.
template <sparse_operand Matrix, vector_operand Values, dense_operand Vectors>
[[nodiscard]] result shift_invert(const context& ctx, const Matrix& A, Values&& values,
                                  Vectors&& vectors, const shift_invert_options& options = {}) {
  using namespace detail;
  using T = eigen_value_t<typename Matrix::value_type, real_t<typename bare<Vectors>::value_type>>;
  using index = own_index_t<Matrix>;
  using space = typename Matrix::memory_space;
  if constexpr (complex_value<typename view_t<Values>::value_type>) {
    return nearest_pairs(ctx, balanced_matrix<index, T, space>(ctx, shift_invert_call, A), values,
                         vectors, options);
  } else {
    return nearest_hermitian_pairs(ctx, shifted_matrices<index, T, space>(ctx, A), false, values,
                                   vectors, options);
  }
}

/// The same for K x = value M x, with K Hermitian and M Hermitian positive semidefinite, such as a
/// stiffness and a mass matrix. The vectors are orthonormal in the inner product that M gives. Also
/// throws `numerical_exception` if M is seen to be indefinite, or its rank is below the number
/// wanted.
template <sparse_operand Stiffness, sparse_operand Mass, vector_operand Values,
          dense_operand Vectors>
[[nodiscard]] result shift_invert(const context& ctx, const Stiffness& K, const Mass& M,
                                  Values&& values, Vectors&& vectors,
                                  const shift_invert_options& options = {}) {
  using namespace detail;
  using T = eigen_value_t<typename Stiffness::value_type, typename Mass::value_type,
                          real_t<typename bare<Vectors>::value_type>>;
  const shifted_matrices<common_index_t<Stiffness, Mass>, T, typename Stiffness::memory_space> both(
      ctx, K, M);
  return nearest_hermitian_pairs(ctx, both, true, values, vectors, options);
}

template <sparse_operand Matrix, vector_operand Values, dense_operand Vectors>
[[nodiscard]] result shift_invert(const Matrix& A, Values&& values, Vectors&& vectors,
                                  const shift_invert_options& options = {}) {
  return eigen::shift_invert(default_context(), A, values, vectors, options);
}

template <sparse_operand Stiffness, sparse_operand Mass, vector_operand Values,
          dense_operand Vectors>
[[nodiscard]] result shift_invert(const Stiffness& K, const Mass& M, Values&& values,
                                  Vectors&& vectors, const shift_invert_options& options = {}) {
  return eigen::shift_invert(default_context(), K, M, values, vectors, options);
}

/// `lanczos` for K x = value M x, at either end of the spectrum. K is any Hermitian operator, and M
/// a positive definite sparse matrix, which is factored. The vectors are orthonormal in the inner
/// product that M gives. For the smallest values `shift_invert` is usually far faster. Also throws
/// as `direct::cholesky` does for M.
template <operator_operand Stiffness, sparse_operand Mass, vector_operand Values,
          dense_operand Vectors>
[[nodiscard]] result lanczos(const context& ctx, Stiffness&& K, const Mass& M, Values&& values,
                             Vectors&& vectors, const lanczos_options<>& options) {
  using namespace detail;
  using space = typename Mass::memory_space;
  using T = eigen_value_t<typename bare<Stiffness>::value_type, typename Mass::value_type,
                          typename bare<Vectors>::value_type>;
  const auto problem = pencil_of<T>(ctx, lanczos_call, K, M);
  const std::size_t wanted = std::size(values);
  require_vectors_shape(lanczos_call, "vectors", vectors, problem.K.size, wanted);
  const auto inverse =
      inverse_times(ctx, direct::cholesky<T, space, own_index_t<Mass>>(ctx, M), problem.K);
  band_lanczos<T, space> method(ctx, lanczos_call, problem, {inverse}, wanted,
                                settings_of(options, wanted));
  result outcome = method.run();
  store_pairs(ctx, lanczos_call, method, values, vectors);
  return outcome;
}

template <operator_operand Stiffness, sparse_operand Mass, vector_operand Values,
          dense_operand Vectors>
[[nodiscard]] result lanczos(Stiffness&& K, const Mass& M, Values&& values, Vectors&& vectors,
                             const lanczos_options<>& options) {
  return eigen::lanczos(default_context(), K, M, values, vectors, options);
}

}  // namespace eigen
}  // namespace spla
