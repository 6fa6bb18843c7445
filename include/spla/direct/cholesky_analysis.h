// The symbolic half of a sparse Cholesky factorization, which tells what the factor will cost.
//   const spla::direct::cholesky_analysis analysis(A);
//   std::cout << analysis.cost().bytes;
#pragma once

#include <spla/direct/cholesky/mixed_factors.h>

namespace spla::direct {

/// Orders a matrix's pattern and lays out its factor, mostly on the host, without allocating the
/// factor. It reads only the pattern of the given `triangle`, or of the lower one. Any number of
/// factors of that pattern, of any value type, can be made from it. Copies share their data.
template <class T, class Space, class Index = int>
class cholesky_analysis
    : public detail::sparse_analysis<detail::factor_method::cholesky, T, Space, Index,
                                     detail::exact_factors<T, Space, Index>,
                                     detail::mixed_factors<T, Space, Index>> {
 public:
  using cholesky_analysis::sparse_analysis::sparse_analysis;
};

SPLA_DEDUCE_SPARSE_FACTOR(cholesky_analysis);

}  // namespace spla::direct
