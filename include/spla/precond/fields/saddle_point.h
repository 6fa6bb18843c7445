// A preconditioner for a saddle point, such as incompressible flow, from the matrix alone.
//   spla::krylov::gmres(A, x, b, 50, monitor, spla::precond::saddle_point(A));
#pragma once

#include <spla/algebra/format_utils.h>
#include <spla/precond/fields/block_preconditioner.h>
#include <spla/precond/fields/schur_inverse.h>

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>

namespace spla {
namespace detail {

template <class T>
struct has_diagonal_sign {
  const T* diagonal;
  int sign;
  bool wanted = true;

  SPLA_HOST_DEVICE bool operator()(std::size_t row) const {
    return (spla::real(diagonal[row]) * static_cast<real_t<T>>(sign) > 0) == wanted;
  }
};

}  // namespace detail

namespace precond {

/// Splits a saddle point in two. The first field has the unknowns whose diagonal entries have the
/// more common sign, and the second the constraints, whose diagonal is zero or has the other sign.
/// Waits. Throws `invalid_input_exception` if K is not square or a field would be empty, and
/// `format_exception` for broken indices.
template <sparse_operand Matrix>
auto split_by_diagonal(const context& ctx, const Matrix& K) {
  using namespace detail;
  using index = own_index_t<Matrix>;
  using value = compute_t<typename Matrix::value_type>;
  using space = typename Matrix::memory_space;
  constexpr const char* call = "precond::split_by_diagonal";
  require_square(call, K);
  const buffer<value, space> diagonal(ctx, K.num_rows);
  spla::extract_diagonal(ctx, K, whole(diagonal));
  const auto rows_with = [&](int sign, bool wanted) {
    return select<index>(ctx, space{}, K.num_rows,
                         has_diagonal_sign<value>{diagonal.data(), sign, wanted});
  };
  const int sign = rows_with(1, true).size() >= rows_with(-1, true).size() ? 1 : -1;
  const auto first = rows_with(sign, true);
  if (first.size() == 0 || first.size() == K.num_rows) {
    fail(call, "K is no saddle point, since its whole diagonal ",
         first.size() == 0 ? "is zero" : "has one sign");
  }
  return field_split<index, space>(ctx, K.num_rows, whole(first), whole(rows_with(sign, false)));
}

template <sparse_operand Matrix>
auto split_by_diagonal(const Matrix& K) {
  return precond::split_by_diagonal(detail::after_all_streams(typename Matrix::memory_space{}), K);
}

/// A `block_preconditioner` for K = [A B; C D], with the fields of `split_by_diagonal`, multigrid
/// for A, and a `schur_inverse`. The default form takes the fewest steps, and suits GMRES and
/// BiCGStab. MINRES needs `block_form::diagonal`, and a Hermitian K whose A is positive definite.
/// Waits, and throws as those parts do.
template <sparse_operand Matrix>
auto saddle_point(const context& ctx, const Matrix& K, block_form form = block_form::upper) {
  using namespace detail;
  using index = own_index_t<Matrix>;
  using value = compute_t<typename Matrix::value_type>;
  using space = typename Matrix::memory_space;
  const auto split = precond::split_by_diagonal(ctx, K);
  schur_inverse<value, space, index> second(ctx, K, split,
                                            {.is_negated = form == block_form::diagonal});
  csr_matrix<index, value, space> A;
  spla::submatrix(ctx, K, split.unknowns(0), split.unknowns(0), A);
  return block_preconditioner<value, space, index>(
      ctx, K, split, form, multigrid_for(ctx, "precond::saddle_point", A), std::move(second));
}

template <sparse_operand Matrix>
auto saddle_point(const Matrix& K, block_form form = block_form::upper) {
  return precond::saddle_point(detail::after_all_streams(typename Matrix::memory_space{}), K, form);
}

}  // namespace precond
}  // namespace spla
