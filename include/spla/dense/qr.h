// A = Q R, by Householder reflections, for a matrix of any shape.
//   spla::dense::qr(D).solve(x, b);  // least squares
#pragma once

#include <spla/dense/detail/factorization.h>
#include <spla/dense/detail/least_squares_solver.h>

#include <cstddef>
#include <utility>

namespace spla::dense {

/// The QR factors of a dense matrix, kept for many least-squares solves: `solve` gives the x that
/// minimises the 2-norm of b - A x. It throws `invalid_input_exception` if A is wide and
/// `numerical_exception` if a column depends on those before it; `least_squares` takes both. If
/// A's rows differ greatly in size, it also keeps other factors, which solve accurately then.
/// Move-only. Every member waits.
template <class T, class Space>
class qr : public detail::factorization<qr<T, Space>, T, Space> {
 public:
  using matrix_type = array2d<T, Space, column_major>;

  /// Factors a copy of A, in any layout; a column-major `array2d` passed by `std::move` becomes the
  /// factors' storage, unless it is complex and on the host. `policy` is for `solve`. Throws
  /// `numerical_exception` if A is not finite, and `invalid_input_exception` if it has 2^31 rows or
  /// more.
  template <dense_operand Matrix>
  qr(const context& ctx, Matrix&& A, nearly_singular policy = nearly_singular::refuse)
      : qr::factorization(ctx, policy) {
    refactor(ctx, std::forward<Matrix>(A));
  }

  template <dense_operand Matrix>
  explicit qr(Matrix&& A, nearly_singular policy = nearly_singular::refuse)
      : qr(detail::after_all_streams(Space{}), std::forward<Matrix>(A), policy) {}

  /// Factors another matrix, in the same storage unless it is larger. Throws as the constructor.
  template <dense_operand Matrix>
  void refactor(const context& ctx, Matrix&& A) {
    using namespace detail;
    require_qr_shape(name, A.num_rows);
    this->overwrite(ctx, [&] {
      const auto source = take_matrix<false>(ctx, name, std::forward<Matrix>(A), this->factors_);
      const auto matrix = this->factors_.block();
      load_block(ctx, Space{}, name, "A", source, matrix);
      const bool is_wide = matrix.rows < matrix.cols;
      dense_storage<T, Space> spare;
      const auto original = is_wide ? source : keep_original(ctx, source, matrix, spare);
      solver_.factor(ctx, matrix, false);
      is_singular_ = !is_wide && !solver_.has_full_rank(ctx, original);
      if (is_singular_ && this->policy_ == nearly_singular::allow) {
        solver_.allow_singular(ctx);
        is_singular_ = false;
      }
      wait_for_stream(ctx, Space{});
    });
  }
  template <dense_operand Matrix>
  void refactor(Matrix&& A) {
    refactor(this->by_default(), std::forward<Matrix>(A));
  }

  /// Q, with orthonormal columns, as many as the lesser of A's rows and columns.
  [[nodiscard]] matrix_type q(const context& ctx) const {
    const auto turn = this->take_turn(ctx);
    matrix_type result(ctx, this->factors_.block().rows, rank_bound());
    const auto block = detail::block_of(spla::make_array2d_view(result));
    if (block.empty()) return result;
    detail::make_diagonal(ctx, Space{}, block, 1);
    solver_.qr().apply(ctx, false, block);
    detail::wait_for_stream(ctx, Space{});
    return result;
  }
  [[nodiscard]] matrix_type q() const { return q(this->by_default()); }

  /// R, upper triangular, with as many rows as Q has columns. Throws `numerical_exception` if an
  /// element overflows.
  [[nodiscard]] matrix_type r(const context& ctx) const {
    const auto turn = this->take_turn(ctx);
    matrix_type result(ctx, rank_bound(), this->size());
    const auto block = detail::block_of(spla::make_array2d_view(result));
    detail::make_diagonal(ctx, Space{}, block, 0);
    solver_.unscale_r(ctx, block);
    detail::require_finite_result(ctx, Space{}, name, "R", block);
    return result;
  }
  [[nodiscard]] matrix_type r() const { return r(this->by_default()); }

 private:
  friend typename qr::factorization;
  static constexpr const char* name = "dense::qr";

  [[nodiscard]] std::size_t rank_bound() const {
    return detail::lesser(this->factors_.block().rows, this->size());
  }

  [[nodiscard]] detail::factor_units units() const { return solver_.units(); }

  void solve_in_place(const context& ctx, detail::dense_block<T> columns) const {
    using namespace detail;
    const std::size_t rows = this->factors_.rows();
    if (rows < this->size()) {
      fail(name, "A is ", rows, " x ", this->size(), "; use least_squares for a wide matrix");
    }
    if (is_singular_) {
      const std::size_t j = solver_.qr().weakest_column();
      fail_at(name, numerical_cause::singular, j, j, "A is singular to working precision: column ",
              j, " depends on those before it; use least_squares");
    }
    solver_.solve(ctx, columns);
  }

  detail::least_squares_solver<T, Space> solver_;
  bool is_singular_ = false;
};

SPLA_DEDUCE_FACTOR(qr);

}  // namespace spla::dense
