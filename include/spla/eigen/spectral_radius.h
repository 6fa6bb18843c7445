// A bound on the largest modulus of an eigenvalue, and estimates of it.
//   double radius = spla::eigen::ritz_spectral_radius(A, 20);
#pragma once

#include <spla/algebra/norms.h>
#include <spla/algebra/usual_containers.h>
#include <spla/eigen/arnoldi.h>
#include <spla/eigen/detail/schur_form.h>
#include <spla/iterative/inverse_diagonal.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <string_view>
#include <vector>

namespace spla {
namespace detail {

inline constexpr std::size_t radius_steps = 20;

template <class T, class Space>
double power_radius(const context& ctx, std::string_view call, const square_map<T, Space>& A,
                    std::size_t k) {
  if (krylov_steps(call, k, A.size) == 0) return 0;
  column_basis<T, Space> V(ctx, call, A.size, 2);
  V.draw(0);
  double growth = 1;
  for (std::size_t step = 0; step < k && growth != 0; ++step) {
    // v = A v / |A v|; |A v| tends to the spectral radius
    A.apply(V[step % 2], V[1 - step % 2]);
    growth = V.normalize(1 - step % 2);
  }
  return growth;
}

// The three-term recurrence loses orthogonality, but that only duplicates extreme Ritz values.
template <class T, class Space>
double lanczos_radius(const context& ctx, std::string_view call, const square_map<T, Space>& A,
                      std::size_t k) {
  const std::size_t steps = krylov_steps(call, k, A.size);
  if (steps == 0) return 0;
  column_basis<T, Space> V(ctx, call, A.size, 3);
  V.draw(0);
  std::vector<double> diagonal;
  std::vector<double> beside;
  for (std::size_t j = 0; j < steps; ++j) {
    const std::size_t next = (j + 1) % 3;
    // w = A v_j - beta_(j-1) v_(j-1); alpha_j = <v_j, w>; beta_j v_(j+1) = w - alpha_j v_j
    A.apply(V[j % 3], V[next]);
    if (j != 0) blas::axpy(ctx, V[(j - 1) % 3], V[next], -beside.back());
    diagonal.push_back(spla::real(V.inner_products(j % 3, 1, V.columns(next, 1))(0, 0)));
    blas::axpy(ctx, V[j % 3], V[next], -diagonal.back());
    beside.push_back(V.normalize(next));
    if (beside.back() == 0) break;
  }
  const auto values = tridiagonal_eigenvalues(diagonal, beside);
  if (!std::isfinite(values.front())) fail_for_projected_problem(call);
  return std::max(std::fabs(values.front()), std::fabs(values.back()));
}

template <class T, class Space>
double arnoldi_radius(const context& ctx, std::string_view call, const square_map<T, Space>& A,
                      std::size_t k) {
  const auto H = detail::arnoldi_projection(ctx, call, A, k);
  return projected_spectral_radius(call, H.template corner<complex<double>>(H.cols, H.cols));
}

// Splits each reciprocal into two factors of one modulus.
template <class Reciprocal, class T>
struct split_reciprocal {
  const Reciprocal* reciprocals;
  T* left;
  T* right;

  SPLA_HOST_DEVICE void operator()(std::size_t i) const {
    const T reciprocal = detail::cast<T>(reciprocals[i]);
    const real_t<T> root = std::sqrt(spla::abs(reciprocal));
    left[i] = reciprocal / root;
    right[i] = root;
  }
};

// The radius of inverse(D) A. Scaling on both sides keeps its eigenvalues, and keeps a Hermitian A
// Hermitian, however uneven D is.
template <class T, class Space, class Reciprocal>
double radius_over_diagonal(const context& ctx, std::string_view call,
                            const square_map<T, Space>& A,
                            const array1d<Reciprocal, Space>& reciprocals) {
  const column_basis<T, Space> work(ctx, call, A.size, 3);
  detail::for_each(ctx, Space{}, A.size,
                   split_reciprocal<Reciprocal, T>{reciprocals.raw_data(), work[0].raw_data(),
                                                   work[1].raw_data()});
  const square_map<T, Space> scaled{A.size,
                                    [&](array_view<const T, Space> x, array_view<T, Space> y) {
                                      blas::xmy(ctx, work[1], x, work[2]);
                                      A.apply(work[2], y);
                                      blas::xmy(ctx, work[0], y, y);
                                    }};
  return detail::arnoldi_radius(ctx, call, scaled, radius_steps);
}

}  // namespace detail

namespace eigen {

/// An upper bound for any matrix or view, from Gershgorin's disks: `norm_inf(A)`. Waits. Throws
/// `invalid_input_exception` if A is not square, and `format_exception` for broken indices.
template <matrix_operand Matrix>
double disks_spectral_radius(const context& ctx, const Matrix& A) {
  constexpr const char* call = "eigen::disks_spectral_radius";
  detail::require_square(call, A);
  return detail::largest_sum(ctx, detail::merged_entries<typename Matrix::value_type>(ctx, call, A),
                             detail::summed_over::rows);
}

template <matrix_operand Matrix>
double disks_spectral_radius(const Matrix& A) {
  return eigen::disks_spectral_radius(default_context(), A);
}

/// An estimate for any matrix, view, plan or operator, from k steps of the power method. It starts
/// from a fixed pseudo-random vector and does not test for convergence. For a Hermitian A it is
/// below the radius, and for a far from normal one it may be well above; for 0 x 0 it is 0.
///
/// Waits. Throws `invalid_input_exception` if A is not square or k is not positive,
/// `format_exception` for broken indices, and `numerical_exception` if a product is not finite.
template <operator_operand Operator>
double estimate_spectral_radius(const context& ctx, Operator&& A, std::size_t k = 20) {
  constexpr const char* call = "eigen::estimate_spectral_radius";
  return detail::power_radius(ctx, call, detail::map_of(ctx, call, A), k);
}

template <operator_operand Operator>
double estimate_spectral_radius(Operator&& A, std::size_t k = 20) {
  return eigen::estimate_spectral_radius(default_context(), A, k);
}

/// A closer estimate: the largest Ritz value of k steps of Arnoldi's method, which holds k + 1
/// vectors. `symmetric` promises that A is Hermitian, and takes Lanczos steps, which hold three.
/// Otherwise as `estimate_spectral_radius`.
template <operator_operand Operator>
double ritz_spectral_radius(const context& ctx, Operator&& A, std::size_t k = 10,
                            bool symmetric = false) {
  constexpr const char* call = "eigen::ritz_spectral_radius";
  const auto map = detail::map_of(ctx, call, A);
  return symmetric ? detail::lanczos_radius(ctx, call, map, k)
                   : detail::arnoldi_radius(ctx, call, map, k);
}

template <operator_operand Operator>
double ritz_spectral_radius(Operator&& A, std::size_t k = 10, bool symmetric = false) {
  return eigen::ritz_spectral_radius(default_context(), A, k, symmetric);
}

/// Deleted, because a bool in k's place would be read as a number of steps.
template <operator_operand Operator, std::same_as<bool> Flag>
void ritz_spectral_radius(const context&, Operator&&, Flag) = delete;

template <operator_operand Operator, std::same_as<bool> Flag>
void ritz_spectral_radius(Operator&&, Flag) = delete;

/// An estimate for inverse(D) A, where D is the diagonal of the matrix or view A, from 20 Arnoldi
/// steps. Waits. Throws as `estimate_spectral_radius` and `precond::diagonal` do.
template <matrix_operand Matrix>
double estimate_rho_Dinv_A(const context& ctx, const Matrix& A) {
  using namespace detail;
  using value = eigen_value_t<typename Matrix::value_type>;
  using space = typename Matrix::memory_space;
  constexpr const char* call = "eigen::estimate_rho_Dinv_A";
  const call_scope scope(ctx);
  const auto map = detail::map_of(ctx, call, A);
  array1d<value, space> reciprocals;
  inverse_diagonal<value, space>(ctx, call, input_of(call, A)).store(ctx, call, reciprocals);
  return detail::radius_over_diagonal(ctx, call, map, reciprocals);
}

template <matrix_operand Matrix>
double estimate_rho_Dinv_A(const Matrix& A) {
  return eigen::estimate_rho_Dinv_A(default_context(), A);
}

}  // namespace eigen
}  // namespace spla
