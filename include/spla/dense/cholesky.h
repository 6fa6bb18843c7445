// A = L L^H, for a symmetric or Hermitian positive definite matrix.
#pragma once

#include <spla/dense/detail/factorization.h>
#include <spla/dense/detail/pivots.h>

#include <cstddef>
#include <optional>
#include <string_view>
#include <utility>

namespace spla {
namespace detail {

// Overwrites the lower triangle with L. `largest` is that of A.
template <class Space, class T>
void factor_cholesky(const context& ctx, Space space, std::string_view call, dense_block<T> matrix,
                     double largest) {
  if (matrix.empty()) return;
  const library_info failed_minor = detail::potrf(ctx, space, matrix);
  const std::size_t done = failed_minor == 0 ? matrix.rows : failed_minor - 1;
  const std::size_t j =
      first_lost_pivot(ctx, space, call, matrix.part(0, 0, done, done).read_only(),
                       factor_kind::cholesky, noise_level<T>(matrix.rows), largest);
  if (j == matrix.rows) return;
  fail_at(call, numerical_cause::not_positive_definite, j, j,
          "A is not positive definite at minor ", j + 1, " (row ", j, ")");
}

template <class Space, class T>
void solve_cholesky(const context& ctx, Space space, dense_block<const T> lower,
                    dense_block<T> columns) {
  detail::trsm(ctx, space, side::left, triangle::lower, 1, lower, columns);
  detail::trsm(ctx, space, side::left, triangle::lower, 1, lower.adjoint(), columns);
}

}  // namespace detail

namespace dense {

/// The Cholesky factor of a dense matrix, kept for many solves. Move-only. Every member waits.
template <class T, class Space>
class cholesky : public detail::factorization<cholesky<T, Space>, T, Space> {
 public:
  /// Factors a copy of A, in any layout; an `array2d` passed by `std::move` is factored in place,
  /// unless it is complex and on the host.
  /// With `triangle::both` A must be Hermitian to half its digits; otherwise only `part` is read.
  /// Throws `invalid_input_exception` if A is not square, and `numerical_exception` if it is not
  /// finite, not Hermitian, or not positive definite to working precision.
  template <detail::dense_matrix Matrix>
  cholesky(const context& ctx, Matrix&& A, triangle part = triangle::both)
      : cholesky::factorization(ctx) {
    refactor(ctx, std::forward<Matrix>(A), part);
  }

  /// The same on the default context, once the whole device is idle.
  template <detail::dense_matrix Matrix>
  explicit cholesky(Matrix&& A, triangle part = triangle::both)
      : cholesky(detail::after_all_streams(Space{}), std::forward<Matrix>(A), part) {}

  /// Factors another matrix, in the same storage unless it is larger. With no `part`, it reads the
  /// one that was last given. Throws as the constructor.
  template <detail::dense_matrix Matrix>
  void refactor(const context& ctx, Matrix&& A, std::optional<triangle> part = std::nullopt) {
    using namespace detail;
    require_square(name, A);
    part_ = part.value_or(part_);
    this->overwrite(ctx, [&] {
      const auto source = take_matrix<true>(ctx, name, std::forward<Matrix>(A), this->factors_);
      is_triangular_ = false;
      const auto matrix = this->factors_.block();
      const double largest = load_hermitian(ctx, Space{}, name, source, part_, false, matrix);
      factor_cholesky(ctx, Space{}, name, matrix, largest);
    });
  }
  template <detail::dense_matrix Matrix>
  void refactor(Matrix&& A, std::optional<triangle> part = std::nullopt) {
    refactor(this->home(), std::forward<Matrix>(A), part);
  }

  /// A read-only, column-major view of L, with zeros above the diagonal, valid until `refactor`.
  [[nodiscard]] auto factor() const& {
    const auto lock = this->take_turn();
    if (!is_triangular_) {
      const auto matrix = this->factors_.block();
      detail::keep_upper_triangle(this->home(), Space{}, matrix.read_only().flipped(),
                                  matrix.flipped());
      detail::wait_for_stream(this->home(), Space{});
      is_triangular_ = true;
    }
    return this->factors_.view();
  }
  void factor() const&& = delete;  // the view would dangle

  /// The natural logarithm of A's determinant.
  [[nodiscard]] typename norm_type<T>::type log_determinant() const {
    this->require_usable();
    const detail::diagonal_product product(this->home(), Space{}, this->factors_.input());
    return 2 * product.logarithm<T>().logarithm;
  }

 private:
  friend typename cholesky::factorization;
  static constexpr const char* name = "dense::cholesky";

  void solve_in_place(const context& ctx, detail::dense_block<T> columns) const {
    detail::solve_cholesky(ctx, Space{}, this->factors_.input(), columns);
  }

  triangle part_ = triangle::both;
  mutable bool is_triangular_ = false;  // no solve reads above the diagonal, so it is cleared late
};

SPLA_DEDUCE_FACTOR(cholesky);

}  // namespace dense
}  // namespace spla
