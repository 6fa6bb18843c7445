// The eigenpairs nearest a number, such as the lowest modes of vibration; link `spla::dense`.
//   spla::array2d<double, spla::host_memory> V;
//   auto result = spla::eigen::shift_invert(A, values, V, {.shift = 0.5});  // values.size() pairs
#pragma once

#include <spla/algebra/elementwise.h>
#include <spla/algebra/norms.h>
#include <spla/direct/cholesky.h>
#include <spla/direct/detail/entry_counts.h>
#include <spla/direct/ldlt.h>
#include <spla/direct/lu.h>
#include <spla/eigen/krylov_schur.h>
#include <spla/eigen/lanczos.h>

#include <cmath>
#include <cstddef>
#include <iterator>
#include <memory>
#include <numeric>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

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

inline constexpr std::string_view shift_invert_call = "eigen::shift_invert";

// inverse(factor) M, where an M with no `apply` is the identity. The result owns the factor.
template <class Factor, class T, class Space>
spectral_transform<T, Space> inverse_times(const context& ctx, Factor factor,
                                           const square_map<T, Space>& M) {
  const std::size_t size = factor.num_rows;
  const auto kept = std::make_shared<Factor>(std::move(factor));
  const auto image = std::make_shared<buffer<T, Space>>(ctx, M.apply ? size : 0);
  const auto map = [&](bool is_exact) {
    return square_map<T, Space>{size, [&ctx, kept, image, M, is_exact](array_view<const T, Space> x,
                                                                       array_view<T, Space> y) {
                                  if (M.apply) {
                                    M.apply(x, whole(*image));
                                    x = whole(*image);
                                  }
                                  if (is_exact) {
                                    kept->solve(ctx, y, x);
                                  } else {
                                    (*kept)(ctx, x, y);
                                  }
                                }};
  };
  return {map(false), map(true)};
}

// K and M as checked CSR, for forming K - shift M.
template <class Index, class T, class Space>
class shifted_matrices {
  using matrix = csr_matrix<Index, T, Space>;

 public:
  matrix K;
  matrix M;

  template <class Stiffness>
  shifted_matrices(const context& ctx, const Stiffness& A) : K(finite(ctx, A)) {
    std::vector<Index> places(K.num_rows + 1);
    std::iota(places.begin(), places.end(), 0);
    const std::vector<T> ones(K.num_rows, T(1));
    const auto offsets = spla::make_array1d_view(places);
    M = matrix(ctx, spla::make_csr_matrix_view(K.num_rows, K.num_rows, K.num_rows, offsets,
                                               offsets.subarray(0, K.num_rows),
                                               spla::make_array1d_view(ones)));
  }

  template <class Stiffness, class Mass>
  shifted_matrices(const context& ctx, const Stiffness& stiffness, const Mass& mass)
      : K(finite(ctx, stiffness)), M(finite(ctx, mass)) {}

  void require_hermitian(const context& ctx, const char* advice) const {
    for (const matrix* each : {&K, &M}) {
      if (count_entries(ctx, input_of(shift_invert_call, *each)).not_hermitian == 0) continue;
      fail(shift_invert_call, each == &K ? "the first matrix" : "M", " is not Hermitian", advice);
    }
  }

  // Calls solve(factor of K - shift M, shift), which returns a method that has run and its result.
  // A shift that is nearly an eigenvalue drowns the other pairs in rounding errors, so it is then
  // moved a little.
  template <class Factor, class Solve>
  auto near_shift(const context& ctx, complex<double> wanted_shift, const Solve& solve) const {
    constexpr int most_tries = 4;
    const double fraction = std::sqrt(std::sqrt(epsilon<T>));
    const double masses = blas::nrmmax(ctx, M.values);
    const double stiffness = blas::nrmmax(ctx, K.values);
    const double scale =
        (stiffness != 0 && masses != 0 ? stiffness / masses : 1) + spla::abs(wanted_shift);
    double move = 0;
    for (int tries = 1;; ++tries) {
      const complex<double> shift = wanted_shift - move;
      matrix shifted;
      spla::add(ctx, 1, K, -scalar(shift), M, shifted);
      bool has_factored = false;
      try {
        Factor factor(ctx, shifted);
        has_factored = true;
        auto found = solve(std::move(factor), shift);
        const auto values = found.first.values();
        if (found.second.reason != stop_reason::stagnation || tries == most_tries) return found;
        const double range = spla::abs(values[values.size() - 1] - wanted_shift);
        if (spla::abs(values[0] - shift) >= fraction * range / 2) return found;
        move = fraction * range;
      } catch (const numerical_exception& error) {
        if (error.cause() != numerical_cause::singular || has_factored) throw;
        if (tries == most_tries) {
          fail_at(shift_invert_call, numerical_cause::singular, error.row(), error.column(),
                  "K - shift M is singular for every shift tried; do K and M share a null vector?");
        }
        move = greater(64 * move, 4096 * epsilon<T> * scale);
      }
    }
  }

 private:
  template <class Matrix>
  static matrix finite(const context& ctx, const Matrix& A) {
    require_square(shift_invert_call, A);
    const ordered_csr<Index, T, Space> checked(ctx, shift_invert_call,
                                               input_of(shift_invert_call, A));
    require_finite_part(ctx, shift_invert_call, checked.view, triangle::both);
    return matrix(ctx, checked.view);
  }

  static T scalar(complex<double> shift) {
    if constexpr (complex_value<T>) {
      return cast<T>(shift);
    } else {
      return static_cast<T>(shift.real());
    }
  }
};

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
  const auto [method, outcome] = both.template near_shift<direct::ldlt<T, Space, Index>>(
      ctx, options.shift, [&](auto factor, complex<double> shift) {
        auto transform = inverse_times(ctx, std::move(factor), problem.M);
        transform.shift = shift;
        band_lanczos<T, Space> lanczos(
            ctx, call, problem, transform, wanted,
            {pair_order::largest_modulus, options.tolerance, options.iteration_limit,
             options.basis_size.value_or(20 + 4 * wanted)});
        eigen::result result = lanczos.run();
        return std::pair(std::move(lanczos), std::move(result));
      });
  store_pairs(ctx, call, method, values, vectors);
  return outcome;
}

template <class Index, class T, class Space, class Values, class Vectors>
eigen::result nearest_pairs(const context& ctx, const shifted_matrices<Index, T, Space>& both,
                            Values& values, Vectors& vectors,
                            const eigen::shift_invert_options& options) {
  constexpr std::string_view call = shift_invert_call;
  const std::size_t wanted = std::size(values);
  const auto A = complex_map(ctx, call, map_of(ctx, call, both.K));
  require_shift(options.shift, !complex_value<T>);
  require_eigen_settings(call, wanted, A.size, options.tolerance, options.iteration_limit);
  require_vectors_shape(call, "vectors", vectors, A.size, wanted);
  const auto [method, outcome] = both.template near_shift<direct::lu<T, Space, Index>>(
      ctx, options.shift, [&](auto factor, complex<double> shift) {
        const auto inverse = inverse_times(ctx, std::move(factor), square_map<T, Space>{});
        band_arnoldi arnoldi(
            ctx, call, A,
            {complex_map(ctx, call, inverse.quick), complex_map(ctx, call, inverse.exact), shift},
            wanted,
            {eigen::spectrum_part::largest_modulus, options.tolerance, options.iteration_limit,
             options.basis_size.value_or(20 + 4 * wanted)});
        eigen::result result = arnoldi.run();
        return std::pair(std::move(arnoldi), std::move(result));
      });
  store_pairs(ctx, call, method, values, vectors);
  return outcome;
}

}  // namespace detail

namespace eigen {

/// Finds the eigenpairs of a sparse matrix that are nearest the shift, nearest first, and as many
/// as `values` has elements. With real `values`, A must be Hermitian, and the rest is as for
/// `lanczos`. With complex ones it may be any square matrix, and the rest is as for `krylov_schur`.
///
/// It factors A - shift I. If the shift is nearly an eigenvalue, it is moved down by about 1e-4 of
/// the distance to the farthest value found, or 2e-2 in single precision, and "nearest" then refers
/// to that. Waits. Throws as `lanczos` and `direct::lu`, and `invalid_input_exception` for a shift
/// or a matrix that does not suit the type of `values`.
template <sparse_operand Matrix, vector_operand Values, dense_operand Vectors>
[[nodiscard]] result shift_invert(const context& ctx, const Matrix& A, Values&& values,
                                  Vectors&& vectors, const shift_invert_options& options = {}) {
  using namespace detail;
  using T = eigen_value_t<typename Matrix::value_type, real_t<typename bare<Vectors>::value_type>>;
  const shifted_matrices<own_index_t<Matrix>, T, typename Matrix::memory_space> both(ctx, A);
  if constexpr (complex_value<typename view_t<Values>::value_type>) {
    return nearest_pairs(ctx, both, values, vectors, options);
  } else {
    return nearest_hermitian_pairs(ctx, both, false, values, vectors, options);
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
  band_lanczos<T, space> method(ctx, lanczos_call, problem, {inverse.quick}, wanted,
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
