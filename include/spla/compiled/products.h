// The compiled products and plans.
#pragma once

#include <spla/compiled/operands.h>
#include <spla/plan/options.h>

namespace spla {
namespace detail {

// The calls that belong to no object.
template <class T, class Space, class Index>
struct compiled_products {
  static_assert(require_compiled<T, Space, Index>());
  using matrix = compiled::matrix_ref<T, Space, Index>;

  static void require_valid(const context& ctx, const matrix& A);
  static void multiply(const context& ctx, T alpha, const matrix& A,
                       compiled::columns_ref<const T, Space> x, T beta,
                       compiled::columns_ref<T, Space> y);
  static void multiply(const context& ctx, const matrix& A, const matrix& B,
                       csr_matrix<Index, T, Space>& C);
};

}  // namespace detail

namespace compiled {

/// `spmv_plan`. It moves but does not copy, and is a `linear_operator`.
template <class T, class Space, class Index = int>
class plan : public detail::owner_shape, public detail::operator_tag {
  static_assert(detail::require_compiled<T, Space, Index>());
  using matrix = matrix_ref<T, Space, Index>;

 public:
  using index_type = Index;
  using value_type = T;
  using memory_space = Space;

  /// Waits, and throws as `spmv_plan` does. `no_copy` takes no transposed matrix.
  plan(const context& ctx, const matrix& A, const plan_options& options = {});
  explicit plan(const matrix& A, const plan_options& options = {})
      : plan(detail::compiled_default_context<Space>(), A, options) {}

  /// As `spmv_plan::update_values`.
  void update_values(const context& ctx, const matrix& A);
  void update_values(const matrix& A) {
    update_values(detail::compiled_default_context<Space>(), A);
    detail::compiled_default_context<Space>();  // waits, so that any stream may use the new values
  }

  /// y = alpha A x + beta y, as `compiled::multiply`.
  void multiply(const context& ctx, T alpha, columns_ref<const T, Space> x, T beta,
                columns_ref<T, Space> y) const;

  /// y = A x.
  void operator()(const context& ctx, columns_ref<const T, Space> x,
                  columns_ref<T, Space> y) const {
    multiply(ctx, 1, x, 0, y);
  }

  /// As `spmv_plan::describe`.
  [[nodiscard]] plan_description describe() const;

 private:
  struct state;
  detail::compiled_state<state> state_;
};

SPLA_DEDUCE_COMPILED(plan, plan_options);

/// y = alpha A x + beta y, for a matrix or a `plan`, and vectors or dense matrices. Does not wait.
/// Throws `invalid_input_exception` if a shape does not match or y shares memory with an input.
template <class Matrix, columns_operand X, columns_operand Y>
void multiply(const context& ctx, detail::compute_t<typename Matrix::value_type> alpha,
              const Matrix& A, const X& x, detail::compute_t<typename Matrix::value_type> beta,
              Y&& y) {
  if constexpr (sparse_operand<Matrix>) {
    detail::compiled_for<detail::compiled_products, Matrix>::multiply(ctx, alpha, A, x, beta, y);
  } else {
    A.multiply(ctx, alpha, x, beta, y);
  }
}

template <class Matrix, columns_operand X, columns_operand Y>
void multiply(detail::compute_t<typename Matrix::value_type> alpha, const Matrix& A, const X& x,
              detail::compute_t<typename Matrix::value_type> beta, Y&& y) {
  compiled::multiply(default_context(), alpha, A, x, beta, y);
}

/// y = A x; otherwise as the form with alpha and beta.
template <class Matrix, columns_operand X, columns_operand Y>
void multiply(const context& ctx, const Matrix& A, const X& x, Y&& y) {
  compiled::multiply(ctx, 1, A, x, 0, y);
}

template <class Matrix, columns_operand X, columns_operand Y>
void multiply(const Matrix& A, const X& x, Y&& y) {
  compiled::multiply(default_context(), 1, A, x, 0, y);
}

/// C = A B, for sparse A and B. Waits, and throws as `spla::multiply` does for them.
template <sparse_operand Left, sparse_operand Right, class Index, class T, class Space>
void multiply(const context& ctx, const Left& A, const Right& B, csr_matrix<Index, T, Space>& C) {
  detail::compiled_products<T, Space, Index>::multiply(ctx, A, B, C);
}

template <sparse_operand Left, sparse_operand Right, class Index, class T, class Space>
void multiply(const Left& A, const Right& B, csr_matrix<Index, T, Space>& C) {
  compiled::multiply(default_context(), A, B, C);
}

/// Waits, and throws `format_exception` if A's indices are broken. A product with a vector does not
/// look for that.
template <sparse_operand Matrix>
void assert_is_valid_matrix(const context& ctx, const Matrix& A) {
  detail::compiled_for<detail::compiled_products, Matrix>::require_valid(ctx, A);
}

template <sparse_operand Matrix>
void assert_is_valid_matrix(const Matrix& A) {
  compiled::assert_is_valid_matrix(default_context(), A);
}

}  // namespace compiled
}  // namespace spla
