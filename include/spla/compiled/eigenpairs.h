// The compiled eigensolvers, for Hermitian matrices.
#pragma once

#include <spla/compiled/operands.h>
#include <spla/eigen/detail/result.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

namespace spla {
namespace compiled {

/// Which eigenvalues `eigenpairs` looks for, and so by which method.
enum class spectrum : std::uint8_t {
  /// By `eigen::lanczos`, as are the next two.
  largest,
  smallest,
  largest_modulus,
  /// Those nearest the shift, by `eigen::shift_invert`.
  nearest,
  /// The smallest of a definite matrix, by `eigen::lobpcg` with smoothed aggregation. It needs no
  /// factor.
  smallest_by_multigrid
};

/// What `eigenpairs` looks for. A setting that is left out has its method's default.
struct eigen_options {
  spectrum wanted = spectrum::largest;
  double shift = 0;
  std::optional<double> tolerance = std::nullopt;
  std::optional<std::size_t> iteration_limit = std::nullopt;
  std::optional<std::size_t> basis_size = std::nullopt;
};

/// An `eigen::result` with its eigenvalues, the most wanted first.
struct eigen_result : eigen::result {
  std::vector<double> values;
};

}  // namespace compiled

namespace detail {

template <class T, class Space, class Index>
struct compiled_eigensolver {
  static_assert(require_compiled<T, Space, Index>());
  using matrix = compiled::matrix_ref<T, Space, Index>;

  static compiled::eigen_result find(const context& ctx, const matrix& K,
                                     const std::optional<matrix>& M,
                                     compiled::columns_ref<T, Space> vectors,
                                     const compiled::eigen_options& options);
};

}  // namespace detail

namespace compiled {

/// Finds an eigenpair of a Hermitian A for each column of `vectors`. Waits. Throws as the method
/// does, and `invalid_input_exception` if A is not Hermitian.
template <sparse_operand Matrix, columns_operand Vectors>
[[nodiscard]] eigen_result eigenpairs(const context& ctx, const Matrix& A, Vectors&& vectors,
                                      const eigen_options& options = {}) {
  return detail::compiled_for<detail::compiled_eigensolver, Matrix>::find(ctx, A, std::nullopt,
                                                                          vectors, options);
}

/// The same for K x = value M x.
template <sparse_operand Stiffness, sparse_operand Mass, columns_operand Vectors>
[[nodiscard]] eigen_result eigenpairs(const context& ctx, const Stiffness& K, const Mass& M,
                                      Vectors&& vectors, const eigen_options& options = {}) {
  return detail::compiled_for<detail::compiled_eigensolver, Stiffness>::find(ctx, K, M, vectors,
                                                                             options);
}

template <sparse_operand Matrix, columns_operand Vectors>
[[nodiscard]] eigen_result eigenpairs(const Matrix& A, Vectors&& vectors,
                                      const eigen_options& options = {}) {
  return compiled::eigenpairs(default_context(), A, vectors, options);
}

template <sparse_operand Stiffness, sparse_operand Mass, columns_operand Vectors>
[[nodiscard]] eigen_result eigenpairs(const Stiffness& K, const Mass& M, Vectors&& vectors,
                                      const eigen_options& options = {}) {
  return compiled::eigenpairs(default_context(), K, M, vectors, options);
}

}  // namespace compiled
}  // namespace spla
