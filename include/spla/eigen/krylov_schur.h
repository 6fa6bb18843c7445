// A few eigenpairs of any square operator, by Arnoldi's method with Krylov-Schur restarts.
//   std::vector<std::complex<double>> found(3);
//   spla::array2d<std::complex<double>, spla::host_memory> V;
//   auto result = spla::eigen::krylov_schur(A, found, V);  // those of largest modulus
#pragma once

#include <spla/algebra/usual_containers.h>
#include <spla/eigen/detail/balance.h>
#include <spla/eigen/detail/band_arnoldi.h>

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <optional>
#include <string_view>

namespace spla::eigen {

/// Which eigenvalues of the complex plane are wanted. The most extreme comes first.
enum class spectrum_part : std::uint8_t { largest_modulus, rightmost, leftmost };

/// What `krylov_schur` looks for, and when it stops.
struct krylov_schur_options {
  spectrum_part part = spectrum_part::largest_modulus;
  /// The residual allowed, relative to the modulus of the pair's eigenvalue. The default is 1e-10
  /// in double precision and 1e-5 in single.
  std::optional<double> tolerance = std::nullopt;
  /// The limit on restart cycles, each of which fills the basis. At least one is run.
  std::size_t iteration_limit = 300;
  /// The basis vectors for k eigenvalues: 30 + 8 k by default, and never fewer than 3 k.
  std::optional<std::size_t> basis_size = std::nullopt;
};

/// Finds as many eigenvalues as `values` has elements, at one edge of the spectrum of any square
/// matrix, view, plan or operator. `values` and `vectors` are complex, even if A is real, and may
/// be in either space. `vectors` gets unit eigenvectors as columns; an `array2d` is resized. A
/// multiple eigenvalue appears as often as it occurs, but the last value may lack its conjugate.
///
/// A sparse matrix is first balanced, in a copy, so that the units of its unknowns do not matter;
/// the tolerance applies to that. A converged value is an exact eigenvalue of a matrix within its
/// residual norm of A. If A is far from normal, it can still be far from A's own. Waits, and throws
/// as `lanczos`.
template <operator_operand Operator, vector_operand Values, dense_operand Vectors>
[[nodiscard]] result krylov_schur(const context& ctx, Operator&& A, Values&& values,
                                  Vectors&& vectors, const krylov_schur_options& options = {}) {
  using namespace detail;
  using output = bare<Vectors>;
  static_assert(complex_value<typename output::value_type> &&
                    complex_value<typename view_t<Values>::value_type>,
                "spla: krylov_schur needs complex values and vectors; lanczos takes a Hermitian A");
  constexpr std::string_view call = "eigen::krylov_schur";
  using space = typename bare<Operator>::memory_space;
  using T = eigen_value_t<typename bare<Operator>::value_type, real_t<typename output::value_type>>;
  const std::size_t wanted = std::size(values);
  pair_order order = pair_order::largest_modulus;
  if (options.part != spectrum_part::largest_modulus)
    order = options.part == spectrum_part::rightmost ? pair_order::largest : pair_order::smallest;
  const auto solve = [&](auto& B, const auto& finish) {
    const auto map = complex_map(ctx, call, map_of_type<T>(ctx, call, "A", B));
    require_vectors_shape(call, "vectors", vectors, map.size, wanted);
    found_pairs<complex<real_t<T>>, space, complex<double>> found(
        ctx, call,
        band_arnoldi(ctx, call, map, {map}, wanted,
                     {order, options.tolerance, options.iteration_limit,
                      options.basis_size.value_or(30 + 8 * wanted)}));
    finish(map, found);
    store_pairs(ctx, call, found, values, vectors);
    return found.result;
  };
  if constexpr (sparse_operand<Operator>) {
    const balanced_matrix<own_index_t<bare<Operator>>, T, space> balanced(ctx, call, A);
    const auto B = balanced.view();
    return solve(B, [&](const auto& map, auto& found) { balanced.restore(ctx, call, map, found); });
  } else {
    return solve(A, [](const auto& /*map*/, const auto& /*found*/) {});
  }
}

template <operator_operand Operator, vector_operand Values, dense_operand Vectors>
[[nodiscard]] result krylov_schur(Operator&& A, Values&& values, Vectors&& vectors,
                                  const krylov_schur_options& options = {}) {
  return eigen::krylov_schur(default_context(), A, values, vectors, options);
}

}  // namespace spla::eigen
