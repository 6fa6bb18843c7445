// The LU factors of any nonsingular sparse matrix; link `spla::dense`.
//   spla::direct::lu factor(A);
//   factor.solve(x, b);
//   factor.refactor(B);  // new values on the same pattern
#pragma once

#include <spla/direct/pivoted/pivoted_factorization.h>

#include <concepts>

namespace spla::direct {

/// Matches rows to columns, scales, finds the block triangular form and orders A + A^T, mostly on
/// the host, without allocating the factor. It reads A's values, and serves any matrix of that
/// pattern. Also throws `numerical_exception` if A is not finite or, with an unmatched row,
/// structurally singular.
template <class T, class Space, class Index = int>
class lu_analysis
    : public detail::pivoted_analysis_for<detail::factor_method::lu, T, Space, Index> {
 public:
  using lu_analysis::sparse_analysis::sparse_analysis;
};

SPLA_DEDUCE_SPARSE_FACTOR(lu_analysis);

/// P A Q = L U with threshold pivoting, kept for many solves and for new values on the same
/// pattern. Its settings are an `ordering` and `nearly_singular`. Move-only.
///
/// `solve` refines each solution against a copy of A until the residual is rounding error, and
/// returns a `refinement_report`, or throws `numerical_exception`. `refactor` pivots afresh, and
/// analyses again if the new values make that much cheaper. As a `linear_operator` it is the
/// inverse of A, and so a preconditioner for matrices near A.
template <class T, class Space, class Index = int>
class lu : public detail::pivoted_factorization<lu<T, Space, Index>, detail::factor_method::lu, T,
                                                Space, Index> {
 public:
  using lu::pivoted_factorization::pivoted_factorization;

  /// The class's name, as errors give it.
  static constexpr const char* name = "direct::lu";
};

SPLA_DEDUCE_SPARSE_FACTOR(lu);

/// `lu` for double and complex double that factors in float, in about half the memory, and refines
/// each solution to double accuracy. If refinement fails on a trial solve or a real one, it factors
/// in double too, and stays so until `refactor`. It is no `linear_operator`.
template <class T, class Space, class Index = int>
class mixed_lu
    : public detail::pivoted_factorization<mixed_lu<T, Space, Index>, detail::factor_method::lu, T,
                                           Space, Index, detail::low_t<T>> {
  static_assert(std::same_as<detail::real_t<T>, double>,
                "spla: mixed_lu refines to double; use lu for a float matrix");

 public:
  using mixed_lu::pivoted_factorization::pivoted_factorization;

  /// The class's name, as errors give it.
  static constexpr const char* name = "direct::mixed_lu";
};

SPLA_DEDUCE_SPARSE_FACTOR(mixed_lu);

}  // namespace spla::direct
