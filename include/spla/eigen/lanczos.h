// The extreme eigenpairs of a Hermitian operator, by band Lanczos with thick restarts.
//   auto result = spla::eigen::lanczos(A, values, X, {.largest = false});  // values.size() pairs
#pragma once

#include <spla/algebra/usual_containers.h>
#include <spla/eigen/detail/band_lanczos.h>

#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <optional>
#include <string_view>

namespace spla {
namespace eigen {

/// What `lanczos` looks for, and when it stops. The most extreme value comes first.
template <class = void>
struct lanczos_options {
  /// The largest eigenvalues, or else the smallest; by value, not by modulus.
  bool largest = true;
  /// The residual allowed, relative to the modulus of the pair's eigenvalue. The default is 1e-10
  /// in double precision and 1e-5 in single.
  std::optional<double> tolerance = std::nullopt;
  /// The limit on restart cycles, each of which fills the basis. At least one is run.
  std::size_t iteration_limit = 1000;
  /// The basis vectors for k eigenvalues: 30 + 8 k by default, and never fewer than 3 k.
  std::optional<std::size_t> basis_size = std::nullopt;
};

// NOLINTBEGIN(readability-identifier-naming,cppcoreguidelines-use-enum-class): CUSP's names

/// The smallest or the largest eigenvalues.
enum SpectrumPart : std::uint8_t { SA, LA };

#pragma push_macro("None")  // Xlib's
#undef None
/// Either way, `lanczos` keeps its basis orthogonal.
enum ReorthStrategy : std::uint8_t { None, Full };
#pragma pop_macro("None")

/// The settings as CUSP spells them. With these the values ascend, as CUSP's do.
template <std::floating_point T>
struct lanczos_options<T> {
  SpectrumPart eigPart = LA;
  /// As `tolerance`, which is the default if this is negative.
  T tol = static_cast<T>(1e-4);
  /// As `iteration_limit`, which is the default if this is 0.
  std::size_t maxIter = 0;

  /// Ignored: vectors are written whenever they are given, and the residuals decide when to stop.
  bool computeEigVecs = false;
  bool verbose = false;
  ReorthStrategy reorth = Full;
  std::size_t minIter = 0;
  std::size_t extraIter = 10;
  std::size_t stride = 10;
};

// NOLINTEND(readability-identifier-naming,cppcoreguidelines-use-enum-class)

}  // namespace eigen

namespace detail {

inline constexpr std::string_view lanczos_call = "eigen::lanczos";

template <class X>
inline constexpr bool is_lanczos_options = false;

template <class T>
inline constexpr bool is_lanczos_options<eigen::lanczos_options<T>> = true;

inline krylov_settings settings_of(const eigen::lanczos_options<>& options, std::size_t wanted) {
  return {options.largest ? pair_order::largest : pair_order::smallest, options.tolerance,
          options.iteration_limit, options.basis_size.value_or(30 + 8 * wanted)};
}

template <std::floating_point T>
krylov_settings settings_of(const eigen::lanczos_options<T>& options, std::size_t wanted) {
  const bool largest = options.eigPart == eigen::LA;
  krylov_settings settings = settings_of(eigen::lanczos_options<>{.largest = largest}, wanted);
  settings.ends_with_extreme = largest;
  if (std::isnan(options.tol) || options.tol >= 0) settings.tolerance = options.tol;
  if (options.maxIter != 0) settings.iteration_limit = options.maxIter;
  return settings;
}

template <class T, class Space, class Options>
band_lanczos<T, Space> plain_lanczos(const context& ctx, const square_map<T, Space>& A,
                                     std::size_t wanted, const Options& options) {
  return {ctx, lanczos_call, {A}, {A}, wanted, settings_of(options, wanted)};
}

}  // namespace detail

namespace eigen {

/// Finds as many eigenvalues as `values` has elements, at one end of the spectrum, of a
/// Hermitian matrix, view, plan or operator. A multiple eigenvalue appears as often as it occurs.
/// `vectors` gets the orthonormal eigenvectors as columns; an `array2d` is resized. Both may be in
/// either space. They are written even if the result says that the method has not converged, as it
/// will for an A that is not Hermitian.
///
/// Waits. Throws `invalid_input_exception` if A is not square or has too few rows, or for a bad
/// option or a view of the wrong shape, `format_exception` for broken indices, and
/// `numerical_exception` if a product is not finite; the outputs are then as they were.
template <operator_operand Operator, vector_operand Values, dense_operand Vectors, class T = void>
[[nodiscard]] result lanczos(const context& ctx, Operator&& A, Values&& values, Vectors&& vectors,
                             const lanczos_options<T>& options) {
  using namespace detail;
  using output = bare<Vectors>;
  const auto map = detail::map_of<typename output::value_type>(ctx, lanczos_call, A);
  const std::size_t wanted = std::size(values);
  require_vectors_shape(lanczos_call, "vectors", vectors, map.size, wanted);
  auto method = plain_lanczos(ctx, map, wanted, options);
  result outcome = method.run();
  store_pairs(ctx, lanczos_call, method, values, vectors);
  return outcome;
}

template <operator_operand Operator, vector_operand Values, dense_operand Vectors, class T = void>
[[nodiscard]] result lanczos(Operator&& A, Values&& values, Vectors&& vectors,
                             const lanczos_options<T>& options) {
  return eigen::lanczos(default_context(), A, values, vectors, options);
}

/// The same for the eigenvalues alone.
template <operator_operand Operator, vector_operand Values, class T = void>
[[nodiscard]] result lanczos(const context& ctx, Operator&& A, Values&& values,
                             const lanczos_options<T>& options) {
  using namespace detail;
  auto method =
      plain_lanczos(ctx, detail::map_of(ctx, lanczos_call, A), std::size(values), options);
  result outcome = method.run();
  detail::store_eigenvalues(ctx, lanczos_call, method.values(), values);
  return outcome;
}

template <operator_operand Operator, vector_operand Values, class T = void>
[[nodiscard]] result lanczos(Operator&& A, Values&& values, const lanczos_options<T>& options) {
  return eigen::lanczos(default_context(), A, values, options);
}

/// A call without options does not compile, since they decide the order of the values.
template <class... Operands>
  requires(!(detail::is_lanczos_options<detail::bare<Operands>> || ...))
result lanczos(Operands&&... /*operands*/) {
  static_assert(detail::never<Operands...>,
                "spla: lanczos needs options: end the call with {.largest = true} for descending "
                "values, or with lanczos_options<double>() for CUSP's ascending ones");
  return {};
}

}  // namespace eigen
}  // namespace spla
