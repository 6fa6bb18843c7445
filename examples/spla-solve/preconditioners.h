// Sets up a preconditioner that is chosen at run time.
#pragma once

#include <spla/compiled.h>
#include <spla/linear_operator.h>
#include <spla/precond/ainv.h>
#include <spla/precond/block_jacobi.h>
#include <spla/precond/diagonal.h>
#include <spla/precond/ic0.h>
#include <spla/precond/ilu0.h>
#include <spla/precond/relaxed.h>
#include <spla/relaxation/gauss_seidel.h>

#include <cmath>
#include <cstddef>
#include <functional>
#include <memory>
#include <numeric>
#include <utility>

#include "methods.h"
#include "problem.h"

namespace spla_solve {

// Holds any preconditioner under one type, so that each solver is compiled once for all of them.
template <class T, class Space>
class any_preconditioner : public spla::linear_operator<T, Space> {
  using input = typename spla::array1d<T, Space>::const_view;
  using output = typename spla::array1d<T, Space>::view;

 public:
  // Empty unless the method is a diagonal, which the solvers then fuse into their passes.
  input diagonal_reciprocals;

  any_preconditioner() = default;

  template <class Method>
  explicit any_preconditioner(Method M) : spla::linear_operator<T, Space>(M.num_rows, M.num_cols) {
    const auto held = std::make_shared<Method>(std::move(M));
    if constexpr (spla::is_diagonal_operator<Method>) {
      diagonal_reciprocals = held->diagonal_reciprocals;
    }
    apply_ = [held](const spla::context& ctx, input x, output y) { (*held)(ctx, x, y); };
  }

  void operator()(const spla::context& ctx, input x, output y) const { apply_(ctx, x, y); }

 private:
  std::function<void(const spla::context&, input, output)> apply_;
};

}  // namespace spla_solve

template <class T, class Space>
inline constexpr bool spla::is_diagonal_operator<spla_solve::any_preconditioner<T, Space>> = true;

namespace spla_solve {

// The 2-norms of A's columns, or their squares, as a diagonal matrix; 1 for a column of zeros.
template <class T>
host_matrix<T> column_norms(const host_matrix<T>& A, bool is_squared) {
  host_matrix<T> D(A.num_cols, A.num_cols, A.num_cols);
  std::iota(D.row_offsets.begin(), D.row_offsets.end(), 0);
  std::iota(D.column_indices.begin(), D.column_indices.end(), 0);
  for (std::size_t k = 0; k < A.num_entries; ++k) {
    T& norm = D.values[A.column_indices[k]];
    norm = std::hypot(spla::real(norm), spla::abs(A.values[k]));
  }
  for (T& norm : D.values) {
    if (norm == T()) norm = 1;
    if (is_squared) norm *= norm;
  }
  return D;
}

// `original` is the problem's matrix, and A is that or its adjoint. Throws as the library does.
template <class T, class Space>
any_preconditioner<T, Space> set_up(method_pair methods, const spla::csr_matrix<int, T, Space>& A,
                                    const host_matrix<T>& original, std::size_t block_size) {
  using any = any_preconditioner<T, Space>;
  namespace precond = spla::precond;
  using spla::compiled::factor;
  using spla::compiled::factor_method;
  if (methods.iteration == solver::cholesky) return any(factor(A, factor_method::cholesky));
  if (methods.iteration == solver::ldlt) return any(factor(A, factor_method::ldlt));
  if (methods.iteration == solver::lu) return any(factor(A, factor_method::lu));
  switch (methods.helper) {
    case preconditioner::none:
    case preconditioner::factor:
    case preconditioner::ilut:
    case preconditioner::classical:
    case preconditioner::saddle:
      break;
    case preconditioner::norms:
      return any(precond::diagonal<T, Space>(spla::csr_matrix<int, T, Space>(
          column_norms(original, is_least_squares(methods.iteration)))));
    case preconditioner::jacobi:
      return any(precond::diagonal<T, Space>(A));
    case preconditioner::block_jacobi:
      return any(precond::block_jacobi<T, Space>(A, block_size));
    case preconditioner::ilu0:
      return any(precond::ilu0<T, Space>(A));
    case preconditioner::ic0:
      return any(precond::ic0<T, Space>(A));
    case preconditioner::gauss_seidel:
      return any(precond::relaxed(A, spla::relaxation::gauss_seidel<T, Space>(A)));
    case preconditioner::ainv:
      if (needs_hermitian(methods.iteration)) return any(precond::bridson_ainv<T, Space>(A));
      return any(precond::nonsym_bridson_ainv<T, Space>(A));
    case preconditioner::amg:
      return any(spla::compiled::multigrid(A, spla::compiled::multigrid_method::aggregation));
  }
  return {};
}

}  // namespace spla_solve
