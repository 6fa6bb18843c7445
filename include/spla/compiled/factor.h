// The compiled sparse factors.
#pragma once

#include <spla/compiled/operands.h>
#include <spla/core/description.h>
#include <spla/direct/batch/report.h>

#include <cstdint>

namespace spla {
namespace detail {

template <class T, class Space, class Index>
struct compiled_survey {
  static bool is_hermitian(const context& ctx, const compiled::matrix_ref<T, Space, Index>& A);
};

}  // namespace detail

namespace compiled {

/// Whether A equals its adjoint, but for rounding errors. Waits. Throws `format_exception` for
/// broken indices.
template <sparse_operand Matrix>
bool is_hermitian(const context& ctx, const Matrix& A) {
  return detail::compiled_for<detail::compiled_survey, Matrix>::is_hermitian(ctx, A);
}

template <sparse_operand Matrix>
bool is_hermitian(const Matrix& A) {
  return compiled::is_hermitian(default_context(), A);
}

/// Which of the classes in `spla::direct` a `factor` is.
enum class factor_method : std::uint8_t {
  /// The first of the others that A's values allow, chosen again at each `refactor`.
  automatic,
  cholesky,
  ldlt,
  lu
};

/// A sparse factor with default settings. It moves but does not copy, and as a `linear_operator` it
/// is the inverse of A.
template <class T, class Space, class Index = int>
class factor : public detail::owner_shape, public detail::operator_tag {
  static_assert(detail::require_compiled<T, Space, Index>());
  using matrix = matrix_ref<T, Space, Index>;
  using input = columns_ref<const T, Space>;
  using output = columns_ref<T, Space>;

 public:
  using index_type = Index;
  using value_type = T;
  using memory_space = Space;

  /// Waits, and throws as `direct::cholesky`, `ldlt` or `lu` does.
  factor(const context& ctx, const matrix& A, factor_method wanted = {});
  explicit factor(const matrix& A, factor_method wanted = {})
      : factor(detail::compiled_default_context<Space>(), A, wanted) {}

  /// Factors new values on the same pattern. Waits, and throws as those classes' `refactor` does.
  void refactor(const context& ctx, const matrix& A);
  void refactor(const matrix& A) { refactor(detail::compiled_default_context<Space>(), A); }

  /// Solves A x = b; x may be b. Waits, and throws as those classes' `solve` does.
  void solve(const context& ctx, output x, input b) const;
  void solve(output x, input b) const { solve(detail::compiled_default_context<Space>(), x, b); }

  /// The same for A^H x = b.
  void solve_adjoint(const context& ctx, output x, input b) const;
  void solve_adjoint(output x, input b) const {
    solve_adjoint(detail::compiled_default_context<Space>(), x, b);
  }

  /// Solves A y = x by the factor alone, for contiguous vectors. It checks no values, and does not
  /// wait.
  void operator()(const context& ctx, input x, output y) const;

  /// The method in use, which is never `automatic`.
  [[nodiscard]] factor_method method() const;

  /// The size of A, the entries of the factor and the memory that it holds.
  [[nodiscard]] description describe() const;

 private:
  struct state;
  detail::compiled_state<state> state_;
};

SPLA_DEDUCE_COMPILED(factor, factor_method);

/// `direct::batch`. It moves but does not copy.
template <class T, class Space, class Index = int>
class batch {
  static_assert(detail::require_compiled<T, Space, Index>());
  using input = columns_ref<const T, Space>;

 public:
  /// Column m of `values` is member m's values, in the order in which A stores its entries. Waits,
  /// and throws as `direct::batch` does. A may not be transposed.
  batch(const context& ctx, const matrix_ref<T, Space, Index>& A, input values);
  batch(const matrix_ref<T, Space, Index>& A, input values)
      : batch(detail::compiled_default_context<Space>(), A, values) {}

  /// As `direct::batch::refactor`.
  void refactor(const context& ctx, input values);
  void refactor(input values) { refactor(detail::compiled_default_context<Space>(), values); }

  /// As `direct::batch::solve`.
  [[nodiscard]] direct::batch_report solve(const context& ctx, columns_ref<T, Space> x, input b);
  [[nodiscard]] direct::batch_report solve(columns_ref<T, Space> x, input b) {
    return solve(detail::compiled_default_context<Space>(), x, b);
  }

  /// That of the last factorization.
  [[nodiscard]] const direct::batch_report& report() const;

 private:
  struct state;
  detail::compiled_state<state> state_;
};

template <sparse_operand Matrix, dense_operand Values>
batch(const context&, const Matrix&, const Values&)
    -> batch<detail::compute_t<typename Matrix::value_type>, typename Matrix::memory_space,
             typename Matrix::index_type>;

template <sparse_operand Matrix, dense_operand Values>
batch(const Matrix&, const Values&)
    -> batch<detail::compute_t<typename Matrix::value_type>, typename Matrix::memory_space,
             typename Matrix::index_type>;

}  // namespace compiled
}  // namespace spla
