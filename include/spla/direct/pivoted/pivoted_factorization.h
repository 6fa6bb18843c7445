// What the LU and L D L^T classes share.
#pragma once

#include <spla/direct/pivoted/pivoted_factors.h>

#include <concepts>
#include <cstddef>
#include <type_traits>

namespace spla::detail {

struct analysis_access {
  template <class Factor>
  static const pivoted_analysis& of(const Factor& factor) {
    return factor.factors_.analysis();
  }
};

// Only a factor that is not mixed is a `linear_operator`.
template <class Derived, factor_method Method, class T, class Space, class Index, class Low = T>
// NOLINTNEXTLINE(bugprone-crtp-constructor-accessibility): Derived inherits the constructors
class pivoted_factorization
    : public sparse_factorization<
          Derived, Method, T, Space, Index, pivoted_factors<T, Space, Index, Low>,
          std::conditional_t<std::same_as<T, Low>, linear_operator<T, Space, Index>, owner_shape>> {
  static constexpr bool is_mixed = !std::same_as<T, Low>;

 public:
  using pivoted_factorization::sparse_factorization::sparse_factorization;

  /// As `solve`, for A^T x = b. The first one after a `refactor` makes a copy of A^T.
  template <columns_operand X, columns_operand B>
  refinement_report solve_transposed(const context& ctx, X&& x, const B& b) const {
    return solve_with<operation::transposed>(ctx, x, b);
  }

  template <columns_operand X, columns_operand B>
  refinement_report solve_transposed(X&& x, const B& b) const {
    return solve_transposed(this->by_default(), x, b);
  }

  /// The same for A^H x = b.
  template <columns_operand X, columns_operand B>
  refinement_report solve_adjoint(const context& ctx, X&& x, const B& b) const {
    return solve_with<operation::adjoint>(ctx, x, b);
  }

  template <columns_operand X, columns_operand B>
  refinement_report solve_adjoint(X&& x, const B& b) const {
    return solve_adjoint(this->by_default(), x, b);
  }

  /// A's determinant. Past T's range it is infinity or 0; `log_determinant` has no such limit.
  /// Waits, and throws if the last `refactor` failed.
  [[nodiscard]] T determinant(const context& ctx) const
    requires(!is_mixed)
  {
    return product(ctx).template value<T>();
  }
  [[nodiscard]] T determinant() const
    requires(!is_mixed)
  {
    return determinant(this->by_default());
  }

  /// The same as its sign and the natural logarithm of its modulus.
  [[nodiscard]] dense::signed_logarithm<T> log_determinant(const context& ctx) const
    requires(!is_mixed)
  {
    return product(ctx).template logarithm<T>();
  }
  [[nodiscard]] dense::signed_logarithm<T> log_determinant() const
    requires(!is_mixed)
  {
    return log_determinant(this->by_default());
  }

  /// Whether A is singular to working precision, as it can be with `nearly_singular::allow`. It
  /// takes one or more solves. Waits, and throws if the last `refactor` failed.
  [[nodiscard]] bool is_singular(const context& ctx) const {
    const auto turn = this->take_turn(ctx);
    return this->factors_.is_singular(ctx);
  }
  [[nodiscard]] bool is_singular() const { return is_singular(this->by_default()); }

  /// How many times a pivot had to move to a later front, which makes the factor larger than its
  /// analysis said. Throws if the last `refactor` failed.
  [[nodiscard]] std::size_t delayed_pivots() const {
    this->require_usable();
    return this->factors_.delayed_pivots();
  }

 protected:
  [[nodiscard]] listed_pivots<compute_t<T>> pivots(const context& ctx) const {
    const auto turn = this->take_turn(ctx);
    return this->factors_.pivots(ctx);
  }

 private:
  friend typename pivoted_factorization::factorization;
  friend analysis_access;

  // A solve that needs a safer factor may fail to make one.
  template <operation Which = operation::plain>
  refinement_report solve_in_place(const context& ctx, dense_block<T> columns) const {
    const dense_block<compute_t<T>> sides{reinterpret_cast<compute_t<T>*>(columns.data),
                                          columns.rows, columns.cols, columns.pitch};
    refinement_report report;
    while (!this->factors_.template refine<Which>(ctx, Derived::name, sides, report)) {
      this->factors_.require_safer_way(Derived::name);
      this->overwrite(ctx, [&] { this->factors_.factor_strictly(ctx, Derived::name); });
    }
    return report;
  }

  template <operation Which, class X, class B>
  refinement_report solve_with(const context& ctx, X& x, const B& b) const {
    return this->solve_by(
        ctx, x, b, [&] { return this->factors_.units(Which); },
        [&](dense_block<T> columns) { return solve_in_place<Which>(ctx, columns); });
  }

  [[nodiscard]] diagonal_product product(const context& ctx) const {
    const auto turn = this->take_turn(ctx);
    // Pivots that were forced to their signs are those of a slightly different matrix.
    if (this->factors_.is_approximate())
      this->overwrite(ctx, [&] { this->factors_.factor_strictly(ctx, Derived::name); });
    return this->factors_.determinant(ctx);
  }
};

template <factor_method Method, class T, class Space, class Index>
using pivoted_analysis_for =
    sparse_analysis<Method, T, Space, Index, pivoted_factors<T, Space, Index>,
                    pivoted_factors<T, Space, Index, low_t<T>>>;

}  // namespace spla::detail
