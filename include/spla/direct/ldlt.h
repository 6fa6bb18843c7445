// P A P^T = L D L^H, for a sparse symmetric matrix that may be indefinite; link `spla::dense`.
//   spla::direct::ldlt factor(A, spla::triangle::lower);
//   factor.solve(x, b);
//   std::cout << factor.inertia().negative;
#pragma once

#include <spla/direct/pivoted/pivoted_factorization.h>

#include <concepts>
#include <cstddef>

namespace spla::direct {

/// How many eigenvalues have each sign.
struct matrix_inertia {
  std::size_t positive = 0;
  std::size_t negative = 0;

  friend bool operator==(const matrix_inertia&, const matrix_inertia&) = default;
};

/// Scales, pairs the unknowns that are likely to form 2 x 2 pivots and orders them, mostly on the
/// host, without allocating the factor. It reads A's values, and serves any matrix of that pattern.
/// Also throws `numerical_exception` if A is not finite or, with an unmatched row, structurally
/// singular.
template <class T, class Space, class Index = int>
class ldlt_analysis
    : public detail::pivoted_analysis_for<detail::factor_method::ldlt, T, Space, Index> {
 public:
  using ldlt_analysis::sparse_analysis::sparse_analysis;
};

SPLA_DEDUCE_SPARSE_FACTOR(ldlt_analysis);

/// The factors, with 1 x 1 and 2 x 2 pivots in D, in about half the time and memory of `lu`, and
/// otherwise like it. The diagonal may have zeros. Its settings are a `triangle`, an `ordering`,
/// `nearly_singular`, `complex_symmetric` and `quasi_definite`. With `triangle::both`, the default,
/// A must be symmetric to half its digits; otherwise only that triangle is read.
template <class T, class Space, class Index = int>
class ldlt : public detail::pivoted_factorization<ldlt<T, Space, Index>,
                                                  detail::factor_method::ldlt, T, Space, Index> {
 public:
  using ldlt::pivoted_factorization::pivoted_factorization;

  /// The signs of A's eigenvalues. Those of a nearly singular matrix that are only rounding errors
  /// may have either. Waits. Throws `invalid_input_exception` if A is complex symmetric, and
  /// `numerical_exception` if the last `refactor` failed.
  [[nodiscard]] matrix_inertia inertia(const context& ctx) const {
    const auto listed = this->pivots(ctx);
    if (this->factors_.analysis().kind != detail::front_kind::hermitian) {
      detail::fail(name, "a complex symmetric matrix has no inertia");
    }
    matrix_inertia counts;
    for (const auto& pivot : listed.values)
      ++(spla::real(pivot) < 0 ? counts.negative : counts.positive);
    return counts;
  }
  [[nodiscard]] matrix_inertia inertia() const { return inertia(this->by_default()); }

  /// The class's name, as errors give it.
  static constexpr const char* name = "direct::ldlt";
};

SPLA_DEDUCE_SPARSE_FACTOR(ldlt);

/// `ldlt` for double and complex double that factors in float, in about half the memory, and
/// refines each solution to double accuracy. If refinement fails on a trial solve or a real one, it
/// factors in double too, and stays so until `refactor`. It is no `linear_operator`.
template <class T, class Space, class Index = int>
class mixed_ldlt
    : public detail::pivoted_factorization<mixed_ldlt<T, Space, Index>, detail::factor_method::ldlt,
                                           T, Space, Index, detail::low_t<T>> {
  static_assert(std::same_as<detail::real_t<T>, double>,
                "spla: mixed_ldlt refines to double; use ldlt for a float matrix");

 public:
  using mixed_ldlt::pivoted_factorization::pivoted_factorization;

  /// The class's name, as errors give it.
  static constexpr const char* name = "direct::mixed_ldlt";
};

SPLA_DEDUCE_SPARSE_FACTOR(mixed_ldlt);

}  // namespace spla::direct
