// A = L L^H, for a symmetric or Hermitian positive definite matrix.
//   spla::dense::cholesky(D).solve(x, b);
#pragma once

#include <spla/dense/detail/factorization.h>
#include <spla/dense/detail/pivots.h>
#include <spla/dense/detail/singularity.h>

#include <cstddef>
#include <optional>
#include <string_view>
#include <utility>

namespace spla {
namespace detail {

template <class T>
struct copy_diagonal {
  dense_block<const T> matrix;
  double* diagonal;

  SPLA_HOST_DEVICE void operator()(std::size_t i) const {
    diagonal[i] = spla::real(matrix.value(i, i));
  }
};

template <class T>
struct pivot_over_diagonal {
  dense_block<const T> lower;
  const double* diagonal;

  SPLA_HOST_DEVICE double operator()(std::size_t j) const {
    const double root = magnitude(lower.value(j, j));
    return root * root / diagonal[j];
  }
};

template <class T>
struct lower_hermitian_term {
  dense_block<const T> lower;
  hermitian_form<T> form;

  SPLA_HOST_DEVICE bilinear_sums operator()(std::size_t i, std::size_t j) const {
    if (i == j) return form.term(i, j, form.diagonal[i]);
    return i < j ? bilinear_sums() : form.term(i, j, lower.value(i, j));
  }
};

// Runs potrf and checks the factor.
template <class T, class Space>
class checked_cholesky {
 public:
  // Overwrites the lower triangle with L. `original` has A's elements below its diagonal, in other
  // memory, such as the adjoint of the matrix's own upper triangle. Waits.
  void factor(const context& ctx, std::string_view call, dense_block<const T> original,
              dense_block<T> matrix, nearly_singular policy) {
    const std::size_t n = matrix.rows;
    diagonal_.reshape_to_keep(ctx, n, 1);
    if (n == 0) return;
    const auto lower = matrix.read_only();
    detail::for_each(ctx, Space{}, n, copy_diagonal<T>{lower, diagonal_.block().data});
    const library_info failed_minor = detail::potrf(ctx, Space{}, matrix);
    const std::size_t done = failed_minor == 0 ? n : failed_minor - 1;
    const weak_pivot weakest =
        weakest_pivot(ctx, reducer_, done, pivot_over_diagonal<T>{lower, diagonal()});
    const auto fail_at_pivot = [&](std::size_t j, std::string_view reason) {
      fail_at(call, numerical_cause::not_positive_definite, j, j,
              "A is not positive definite at minor ", j + 1, " (row ", j, ")", reason);
    };
    // A negative pivot often follows from an earlier one at rounding level, so that is reported.
    if (done != n || weakest.size == 0) {
      fail_at_pivot(weakest.size <= noise_level<T>(n) ? weakest.index : done, "");
    }
    if (policy == nearly_singular::allow) return;
    const auto solve = [&](dense_block<T> column, bool adjoint) {
      detail::trsm(ctx, Space{}, side::left, triangle::lower, 1, adjoint ? lower.adjoint() : lower,
                   column);
    };
    const auto measure = [&](const hermitian_form<T>& form) {
      return reducer_.template all<bilinear_sums>(ctx, n, n, original.transposed,
                                                  lower_hermitian_term<T>{original, form});
    };
    if (cholesky_is_singular(ctx, probe_, reducer_, diagonal_.view().values, weakest.size, solve,
                             measure)) {
      fail_at_pivot(weakest.index, ": it is singular to working precision");
    }
  }

  // A's diagonal.
  [[nodiscard]] const double* diagonal() const { return diagonal_.input().data; }

 private:
  dense_storage<double, Space> diagonal_;
  column_reducer<Space> reducer_;
  singularity_probe<T, Space> probe_;
};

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
  /// unless it is complex and on the host. With `triangle::both` A must be Hermitian to within
  /// sqrt(epsilon); otherwise only `part` is read. Throws `invalid_input_exception` if A is not
  /// square or has elements only in the other triangle, and `numerical_exception` if it is not
  /// finite, not Hermitian, not positive definite, or singular to working precision and `policy`
  /// refuses that.
  template <dense_operand Matrix>
  cholesky(const context& ctx, Matrix&& A, triangle part = triangle::both,
           nearly_singular policy = nearly_singular::refuse)
      : cholesky::factorization(ctx, policy) {
    refactor(ctx, std::forward<Matrix>(A), part);
  }

  template <dense_operand Matrix>
  cholesky(const context& ctx, Matrix&& A, nearly_singular policy)
      : cholesky(ctx, std::forward<Matrix>(A), triangle::both, policy) {}

  template <dense_operand Matrix>
  explicit cholesky(Matrix&& A, triangle part = triangle::both,
                    nearly_singular policy = nearly_singular::refuse)
      : cholesky(detail::after_all_streams(Space{}), std::forward<Matrix>(A), part, policy) {}

  template <dense_operand Matrix>
  cholesky(Matrix&& A, nearly_singular policy)
      : cholesky(std::forward<Matrix>(A), triangle::both, policy) {}

  /// Factors another matrix, in the same storage unless it is larger. With no `part`, it reads the
  /// one that was last given. Throws as the constructor.
  template <dense_operand Matrix>
  void refactor(const context& ctx, Matrix&& A, std::optional<triangle> part = std::nullopt) {
    using namespace detail;
    require_square(name, A);
    part_ = part.value_or(part_);
    this->overwrite(ctx, [&] {
      const auto source = take_matrix<true>(ctx, name, std::forward<Matrix>(A), this->factors_);
      is_triangular_ = false;
      const auto matrix = this->factors_.block();
      const bool in_place = source.data == matrix.data;
      load_hermitian(ctx, Space{}, name, source, part_, definiteness::positive, in_place, matrix);
      const auto given = part_ == triangle::upper ? source.adjoint() : source;
      checked_.factor(ctx, name, in_place ? matrix.read_only().adjoint() : given, matrix,
                      this->policy_);
    });
  }
  template <dense_operand Matrix>
  void refactor(Matrix&& A, std::optional<triangle> part = std::nullopt) {
    refactor(this->by_default(), std::forward<Matrix>(A), part);
  }

  /// A read-only, column-major view of L, with zeros above the diagonal, valid until `refactor`.
  [[nodiscard]] auto factor(const context& ctx) const& {
    const auto turn = this->take_turn(ctx);
    if (!is_triangular_) {
      const auto matrix = this->factors_.block();
      detail::keep_upper_triangle(ctx, Space{}, matrix.read_only().flipped(), matrix.flipped());
      detail::wait_for_stream(ctx, Space{});
      is_triangular_ = true;
    }
    return this->factors_.view();
  }
  [[nodiscard]] auto factor() const& { return factor(this->by_default()); }
  void factor(const context&) const&& = delete;  // the view would dangle
  void factor() const&& = delete;

  /// The natural logarithm of A's determinant.
  [[nodiscard]] typename norm_type<T>::type log_determinant(const context& ctx) const {
    const auto turn = this->take_turn(ctx);
    const detail::diagonal_product product(ctx, Space{}, this->factors_.input());
    return 2 * product.logarithm<T>().logarithm;
  }
  [[nodiscard]] typename norm_type<T>::type log_determinant() const {
    return log_determinant(this->by_default());
  }

 private:
  friend typename cholesky::factorization;
  static constexpr const char* name = "dense::cholesky";

  [[nodiscard]] detail::factor_units units() const { return {.diagonal = checked_.diagonal()}; }

  void solve_in_place(const context& ctx, detail::dense_block<T> columns) const {
    detail::solve_cholesky(ctx, Space{}, this->factors_.input(), columns);
  }

  triangle part_ = triangle::both;
  detail::checked_cholesky<T, Space> checked_;
  mutable bool is_triangular_ = false;  // no solve reads above the diagonal, so it is cleared late
};

SPLA_DEDUCE_FACTOR(cholesky);

}  // namespace dense
}  // namespace spla
