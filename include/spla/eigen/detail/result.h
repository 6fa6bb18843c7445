// What the eigensolvers return.
#pragma once

#include <spla/iterative/solve_result.h>

#include <vector>

namespace spla::eigen {

/// What the eigensolvers return. It has converged only if every pair has, and `residual_norm`
/// is the largest of `residual_norms`.
struct result : solve_result {
  /// For each pair, the 2-norm of A x - value x for the unit vector x, from a fresh product. A
  /// Hermitian A has an eigenvalue within that distance of the value. For K x = value M x, it is
  /// the norm of K x - value M x over that of M x.
  std::vector<double> residual_norms;
};

}  // namespace spla::eigen
