// P A = L U, for a square matrix.
//   spla::dense::lu(D).solve(x, b);
#pragma once

#include <spla/dense/detail/factorization.h>
#include <spla/dense/detail/scaled_lu.h>

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>

namespace spla::dense {

/// The LU factors of a dense matrix, with row pivoting, kept for many solves. If A is badly scaled
/// it is equilibrated, and a copy is kept to refine each solution; if the pivots grow, solutions
/// and determinants come from QR factors instead. Move-only. Every member waits.
template <class T, class Space>
class lu : public detail::factorization<lu<T, Space>, T, Space> {
 public:
  /// Factors a copy of A, in any layout; a column-major `array2d` passed by `std::move` becomes the
  /// factors' storage, unless it is complex and on the host. Throws `invalid_input_exception` if A
  /// is not square or, on the device, has 2^31 elements or more, and `numerical_exception` if it is
  /// not finite, or is singular to working precision and `policy` refuses that.
  template <dense_operand Matrix>
  lu(const context& ctx, Matrix&& A, nearly_singular policy = nearly_singular::refuse)
      : lu::factorization(ctx, policy) {
    refactor(ctx, std::forward<Matrix>(A));
  }

  template <dense_operand Matrix>
  explicit lu(Matrix&& A, nearly_singular policy = nearly_singular::refuse)
      : lu(detail::after_all_streams(Space{}), std::forward<Matrix>(A), policy) {}

  /// Factors another matrix, in the same storage unless it is larger. Throws as the constructor.
  template <dense_operand Matrix>
  void refactor(const context& ctx, Matrix&& A) {
    using namespace detail;
    require_square(name, A);
    require_lu_shape(Space{}, name, surrendered<Matrix, T, Space> ? A.pitch : A.num_rows,
                     A.num_cols);
    this->overwrite(ctx, [&] {
      const auto source = take_matrix<false>(ctx, name, std::forward<Matrix>(A), this->factors_);
      const auto matrix = this->factors_.block();
      load_block(ctx, Space{}, name, "A", source, matrix);
      is_unscaled_ = false;
      dense_storage<T, Space> spare;
      const auto original = keep_original(ctx, source, matrix, spare);
      const bool is_singular = scaled_.factor(ctx, original, matrix, this->policy_);
      if (!is_singular || this->policy_ == nearly_singular::allow) return;
      const std::size_t j = scaled_.weakest_column();
      fail_at(name, numerical_cause::singular, j, j, "A is singular to working precision at pivot ",
              j);
    });
  }
  template <dense_operand Matrix>
  void refactor(Matrix&& A) {
    refactor(this->by_default(), std::forward<Matrix>(A));
  }

  /// A read-only, column-major view, valid until `refactor`: U on and above the diagonal, and below
  /// it L, whose diagonal is all ones. They are A's own, with any scaling undone, so L's elements
  /// may then exceed 1. Throws `numerical_exception` if one of them overflows.
  [[nodiscard]] auto factors(const context& ctx) const& {
    const auto turn = this->take_turn(ctx);
    const auto& shown = scaled_.is_scaled() ? unscaled_ : this->factors_;
    if (scaled_.is_scaled() && !is_unscaled_) {
      unscaled_.reshape_to_keep(ctx, this->size(), this->size());
      scaled_.unscale(ctx, unscaled_.block());
      is_unscaled_ = true;
    }
    if (scaled_.is_scaled() || scaled_.has_grown()) {
      detail::require_finite_result(ctx, Space{}, name, "a factor", shown.block());
    }
    return shown.view();
  }
  [[nodiscard]] auto factors() const& { return factors(this->by_default()); }
  void factors(const context&) const&& = delete;  // the view would dangle
  void factors() const&& = delete;

  /// Row i of L U is row `row_order()[i]` of A, counting from 0.
  [[nodiscard]] array1d<std::int64_t, host_memory> row_order(const context& ctx) const {
    const auto turn = this->take_turn(ctx);
    return array1d<std::int64_t, host_memory>(scaled_.row_order(ctx));
  }
  [[nodiscard]] array1d<std::int64_t, host_memory> row_order() const {
    return row_order(this->by_default());
  }

  /// A's determinant. Past T's range it is infinity or 0; `log_determinant` has no such limit.
  [[nodiscard]] T determinant(const context& ctx) const { return product(ctx).template value<T>(); }
  [[nodiscard]] T determinant() const { return determinant(this->by_default()); }

  /// The determinant as its sign and the natural logarithm of its modulus.
  [[nodiscard]] signed_logarithm<T> log_determinant(const context& ctx) const {
    return product(ctx).template logarithm<T>();
  }
  [[nodiscard]] signed_logarithm<T> log_determinant() const {
    return log_determinant(this->by_default());
  }

 private:
  friend typename lu::factorization;
  static constexpr const char* name = "dense::lu";

  [[nodiscard]] detail::factor_units units() const { return scaled_.units(); }

  void solve_in_place(const context& ctx, detail::dense_block<T> columns) const {
    scaled_.solve(ctx, columns);
  }

  [[nodiscard]] detail::diagonal_product product(const context& ctx) const {
    const auto turn = this->take_turn(ctx);
    return scaled_.determinant(ctx);
  }

  detail::scaled_lu<T, Space> scaled_;
  // Made on demand, since unscaled factors may overflow where the scaled ones do not.
  mutable detail::dense_storage<T, Space> unscaled_;
  mutable bool is_unscaled_ = false;
};

SPLA_DEDUCE_FACTOR(lu);

}  // namespace spla::dense
