// The extreme eigenpairs of a Hermitian operator, by locally optimal block preconditioned CG.
//   auto result = spla::eigen::lobpcg(A, values, X, monitor, M, /*largest=*/false);
#pragma once

#include <spla/algebra/usual_containers.h>
#include <spla/eigen/detail/block_descent.h>
#include <spla/formats/dense_operands.h>
#include <spla/iterative/linear_operator.h>

#include <concepts>
#include <cstddef>
#include <iterator>
#include <optional>
#include <string_view>

namespace spla::eigen {

/// Finds the largest or smallest eigenvalues of a Hermitian matrix, view, plan or operator, one for
/// each column of the dense matrix X, or one if X is a vector. X holds guesses, of which zero or
/// dependent ones are replaced, and gets the orthonormal eigenvectors. `values` starts with the
/// most extreme; an owner is resized. Both are written even if the method has not converged. M
/// should be Hermitian positive definite; for the smallest it approximates the inverse of A.
/// `largest` must be a bool, so that no tolerance or pointer is taken for it.
///
/// The monitor records the largest true residual, and its b is ignored. Its relative tolerance is
/// relative to each pair's eigenvalue; while steps remain, they go on until it holds as an absolute
/// tolerance too. Good guesses are perturbed once they converge, to check that no eigenvalue was
/// missed, and converge again in steps that the monitor does not count.
///
/// Waits. Throws `invalid_input_exception` if shapes do not match or X has more columns than rows,
/// `format_exception` for broken indices, and `numerical_exception` if a guess or a product is not
/// finite; the outputs are then as they were.
template <operator_operand Operator, vector_operand Values, columns_operand Guesses,
          writable_monitor Monitor, operator_operand Preconditioner, std::same_as<bool> Flag = bool>
result lobpcg(const context& ctx, Operator&& A, Values&& values, Guesses&& X, Monitor&& monitor,
              Preconditioner&& M, Flag largest = true) {
  using namespace detail;
  constexpr std::string_view call = lobpcg_call;
  using element = typename view_t<Guesses>::value_type;
  using value = eigen_value_t<typename bare<Operator>::value_type, element>;
  if constexpr (require_one_space<bare<Operator>, bare<Preconditioner>, view_t<Guesses>>() &&
                require_storable<value, typename view_t<Guesses>::element_type>()) {
    const auto map = detail::map_of<value>(ctx, call, A);
    auto inverse = detail::map_of_type<value>(ctx, call, "M", M);
    if (is_identity_operator<bare<Preconditioner>>) inverse.apply = nullptr;
    const auto guesses = detail::as_matrix(view_of(call, X));
    if (inverse.size != map.size) {
      fail(call, "M has ", inverse.size, " rows but A has ", map.size);
    }
    if (guesses.num_rows != map.size || guesses.num_cols > map.size) {
      fail(call, "X is ", guesses.num_rows, " x ", guesses.num_cols, " but must have ", map.size,
           " rows and no more columns");
    }
    block_descent method(ctx, {map}, inverse, guesses.num_cols, largest);
    detail::copy_elements(ctx, call, input_of(call, guesses), method.iterates());
    result outcome = method.run(monitor);
    detail::store_eigenvalues(ctx, call, method.values(), values);
    detail::copy_elements(ctx, call, input_of(call, method.iterates()), guesses);
    wait_for_stream(ctx, typename view_t<Guesses>::memory_space{});
    return outcome;
  } else {
    return {};
  }
}

/// The same with no preconditioner.
template <operator_operand Operator, vector_operand Values, columns_operand Guesses,
          writable_monitor Monitor, std::same_as<bool> Flag = bool>
result lobpcg(const context& ctx, Operator&& A, Values&& values, Guesses&& X, Monitor&& monitor,
              Flag largest = true) {
  using operand = detail::bare<Operator>;
  const identity_operator<typename operand::value_type, typename operand::memory_space> M(
      A.num_rows, A.num_rows);
  return eigen::lobpcg(ctx, A, values, X, monitor, M, largest);
}

/// The same with at most 1000 steps and a relative tolerance of 1e-8, or 1e-5 in single precision.
template <operator_operand Operator, vector_operand Values, columns_operand Guesses,
          std::same_as<bool> Flag = bool>
[[nodiscard]] result lobpcg(const context& ctx, Operator&& A, Values&& values, Guesses&& X,
                            Flag largest = true) {
  using namespace detail;
  using value =
      eigen_value_t<typename bare<Operator>::value_type, typename view_t<Guesses>::value_type>;
  monitor<value> defaults(ctx, array_view<const value, host_memory>(), 1000,
                          lobpcg_tolerance<value>);
  return eigen::lobpcg(ctx, A, values, X, defaults, largest);
}

template <operator_operand Operator, vector_operand Values, columns_operand Guesses,
          writable_monitor Monitor, class... Settings>
result lobpcg(Operator&& A, Values&& values, Guesses&& X, Monitor&& monitor,
              Settings&&... settings) {
  return eigen::lobpcg(default_context(), A, values, X, monitor, settings...);
}

template <operator_operand Operator, vector_operand Values, columns_operand Guesses,
          std::same_as<bool> Flag = bool>
[[nodiscard]] result lobpcg(Operator&& A, Values&& values, Guesses&& X, Flag largest = true) {
  return eigen::lobpcg(default_context(), A, values, X, largest);
}

/// What `lobpcg` looks for in K x = value M x, and when it stops.
struct lobpcg_options {
  /// The largest eigenvalues, or else the smallest. The most extreme comes first.
  bool largest = true;
  /// The residual allowed, relative to the modulus of the pair's eigenvalue. The default is 1e-8 in
  /// double precision and 1e-5 in single.
  std::optional<double> tolerance = std::nullopt;
  /// The limit on steps.
  std::size_t iteration_limit = 1000;
};

/// Finds as many eigenpairs of K x = value M x as `values` has elements, with no factor. K is
/// Hermitian and M Hermitian positive definite; both may be matrices, views, plans or operators.
/// `vectors` gets columns that are orthonormal in the inner product that M gives; an `array2d` is
/// resized. For the smallest values the preconditioner approximates the inverse of K, as multigrid
/// does.
///
/// Waits, and throws as `lanczos`; also `numerical_exception` if M is seen not to be positive
/// definite.
template <operator_operand Stiffness, operator_operand Mass, vector_operand Values,
          dense_operand Vectors, preconditioner_operand Preconditioner = detail::no_preconditioner>
[[nodiscard]] result lobpcg(const context& ctx, Stiffness&& K, Mass&& M, Values&& values,
                            Vectors&& vectors, const lobpcg_options& options,
                            Preconditioner&& preconditioner = {}) {
  using namespace detail;
  constexpr std::string_view call = lobpcg_call;
  using value = eigen_value_t<typename bare<Stiffness>::value_type, typename bare<Mass>::value_type,
                              typename bare<Vectors>::value_type>;
  const auto problem = pencil_of<value>(ctx, call, K, M);
  const std::size_t size = problem.K.size;
  const std::size_t wanted = std::size(values);
  require_eigen_settings(call, wanted, size, options.tolerance, options.iteration_limit);
  require_vectors_shape(call, "vectors", vectors, size, wanted);
  if constexpr (sparse_operand<Mass>) require_no_negative_mass(ctx, call, M);
  square_map<value, typename bare<Stiffness>::memory_space> inverse{size, nullptr};
  if constexpr (operator_operand<Preconditioner>) {
    inverse = map_of_type<value>(ctx, call, "the preconditioner", preconditioner);
  }
  if (inverse.size != size)
    fail(call, "the preconditioner has ", inverse.size, " rows but K has ", size);
  block_descent method(ctx, problem, inverse, wanted, options.largest);
  clear_bytes(ctx, method.iterates().values);
  monitor<value> limits(ctx, array_view<const value, host_memory>(), options.iteration_limit,
                        options.tolerance.value_or(lobpcg_tolerance<value>));
  result outcome = method.run(limits);
  store_pairs(ctx, call, method, values, vectors);
  return outcome;
}

template <operator_operand Stiffness, operator_operand Mass, vector_operand Values,
          dense_operand Vectors, preconditioner_operand Preconditioner = detail::no_preconditioner>
[[nodiscard]] result lobpcg(Stiffness&& K, Mass&& M, Values&& values, Vectors&& vectors,
                            const lobpcg_options& options, Preconditioner&& preconditioner = {}) {
  return eigen::lobpcg(default_context(), K, M, values, vectors, options, preconditioner);
}

}  // namespace spla::eigen
