// A = Q diag(w) Q^H, for a symmetric or Hermitian matrix.
//   spla::dense::eigh(D, values, X);  // X gets the eigenvectors
#pragma once

#include <spla/dense/detail/results.h>

#include <cstddef>

namespace spla {
namespace detail {

inline constexpr const char* eigh_call = "dense::eigh";

template <class T, class Space>
struct eigen_decomposition {
  dense_storage<T, Space> vectors;
  dense_storage<real_t<T>, Space> values;

  template <class Matrix>
  eigen_decomposition(const context& ctx, const Matrix& matrix, triangle part, bool with_vectors) {
    require_dense_call(ctx, Space{}, eigh_call);
    vectors.reshape(ctx, matrix.num_rows, matrix.num_rows);
    values.reshape(ctx, matrix.num_rows, 1);
    const auto work = vectors.block();
    if (work.empty()) return;
    const auto source = bring<Space>(ctx, eigh_call, input_of(eigh_call, matrix), work);
    const double largest =
        load_hermitian(ctx, Space{}, eigh_call, source, part, definiteness::unknown, false, work);
    const int shift = normalize(ctx, Space{}, work, largest);
    require_converged(eigh_call, heevd(ctx, Space{}, work, values.block().data, with_vectors));
    rescale(ctx, Space{}, values.block(), shift);
  }
};

}  // namespace detail

namespace dense {

/// Writes A's eigenvalues, ascending, to the real vector w, and its orthonormal eigenvectors to the
/// columns of Q. Owners are resized. With `triangle::both` A must be Hermitian to within
/// sqrt(epsilon); otherwise only `part` is read. Waits. Throws `invalid_input_exception` for a
/// wrong shape or an empty `part`, and `numerical_exception` if A is not finite or not Hermitian,
/// or the method does not converge.
template <std::derived_from<context> Context, dense_operand Matrix, vector_operand Values,
          dense_operand Vectors>
void eigh(const Context& ctx, const Matrix& A, Values&& w, Vectors&& Q,
          triangle part = triangle::both) {
  using namespace detail;
  using space = work_space<Context, Matrix>;
  static_assert(require_one_space<Matrix, view_t<Values>, bare<Vectors>>());
  const std::size_t n = A.num_rows;
  require_square(eigh_call, A);
  require_output_shape(eigh_call, "w", w, n, 1);
  require_output_shape(eigh_call, "Q", Q, n, n);
  require_disjoint(eigh_call, "w", view_of(eigh_call, w), "Q", view_of(eigh_call, Q));
  const eigen_decomposition<typename Matrix::value_type, space> result(ctx, A, part, true);
  pending_output new_q(ctx, Q, n, n);
  store_result(ctx, space{}, eigh_call, "w", result.values.block(), w);
  new_q.store(ctx, space{}, eigh_call, result.vectors.input());
  wait_for_stream(ctx, space{});
}

template <dense_operand Matrix, vector_operand Values, dense_operand Vectors>
void eigh(const Matrix& A, Values&& w, Vectors&& Q, triangle part = triangle::both) {
  dense::eigh(default_context(), A, w, Q, part);
}

/// The eigenvalues alone; otherwise as the form with vectors.
template <std::derived_from<context> Context, dense_operand Matrix, vector_operand Values>
void eigh(const Context& ctx, const Matrix& A, Values&& w, triangle part = triangle::both) {
  using namespace detail;
  using space = work_space<Context, Matrix>;
  static_assert(require_one_space<Matrix, view_t<Values>>());
  require_square(eigh_call, A);
  require_output_shape(eigh_call, "w", w, A.num_rows, 1);
  const eigen_decomposition<typename Matrix::value_type, space> result(ctx, A, part, false);
  store_result(ctx, space{}, eigh_call, "w", result.values.block(), w);
}

template <dense_operand Matrix, vector_operand Values>
void eigh(const Matrix& A, Values&& w, triangle part = triangle::both) {
  dense::eigh(default_context(), A, w, part);
}

}  // namespace dense
}  // namespace spla
