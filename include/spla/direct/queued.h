// Sparse factors that a CUDA graph can refactor and solve with; link `spla::dense`.
//   spla::direct::queued_lu factor(ctx, A);
//   factor.refactor(ctx, A);  // these two may be captured
//   factor.solve(ctx, x, b);
//   if (factor.status(ctx) != spla::direct::queued_status::ok) { /* x is NaN */ }
#pragma once

#include <spla/direct/queued/queued_factorization.h>

namespace spla::direct {

/// `lu` that only queues its work, and keeps its failures for `status`. It keeps its first analysis
/// and delays no pivot, so it suits values that stay like the first ones. Move-only, and for one
/// stream at a time; it must outlive any graph of its calls.
template <class T, class Space, class Index = int>
class queued_lu : public detail::queued_factorization<queued_lu<T, Space, Index>,
                                                      detail::factor_method::lu, T, Space, Index> {
 public:
  using queued_lu::queued_factorization::queued_factorization;

  /// The class's name, as errors give it.
  static constexpr const char* name = "direct::queued_lu";
};

SPLA_DEDUCE_SPARSE_FACTOR(queued_lu);

/// The same for `ldlt`. It serves positive definite matrices too.
template <class T, class Space, class Index = int>
class queued_ldlt
    : public detail::queued_factorization<queued_ldlt<T, Space, Index>, detail::factor_method::ldlt,
                                          T, Space, Index> {
 public:
  using queued_ldlt::queued_factorization::queued_factorization;

  /// The class's name, as errors give it.
  static constexpr const char* name = "direct::queued_ldlt";
};

SPLA_DEDUCE_SPARSE_FACTOR(queued_ldlt);

}  // namespace spla::direct
