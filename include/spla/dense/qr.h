// A = Q R, by Householder reflections, for a matrix of any shape.
#pragma once

#include <spla/backend/cuda/reflectors.h>
#include <spla/dense/detail/factorization.h>
#include <spla/dense/detail/pivots.h>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>

namespace spla {
namespace detail {

// LAPACK's limit, kept on the device too so that both spaces take the same shapes.
inline void require_qr_shape(std::string_view call, std::size_t rows) {
  if (rows <= INT32_MAX) return;
  fail(call, "A has ", rows, " rows or columns, and the limit is ", INT32_MAX);
}

// Leaves R and the reflectors in the matrix. Returns the first column that depends on those before
// it to within `tolerance`, or the number of columns.
template <class Space, class T>
std::size_t factor_qr(const context& ctx, Space space, std::string_view call, dense_block<T> matrix,
                      double largest, T* scales, double tolerance) {
  if (matrix.empty()) return matrix.cols;
  const int shift = normalize(ctx, space, matrix, largest);
  detail::geqrf(ctx, space, matrix, scales);
  rescale(ctx, space, matrix, shift, triangle::upper);
  const double longest_column = largest * std::sqrt(2 * static_cast<double>(matrix.rows));
  return first_lost_pivot(ctx, space, call, matrix.read_only(), factor_kind::qr, tolerance,
                          longest_column);
}

}  // namespace detail

namespace dense {

/// The QR factors of a dense matrix, kept for many least-squares solves: `solve` gives the x that
/// minimises the 2-norm of b - A x. It throws `invalid_input_exception` if A is wide and
/// `numerical_exception` if a column depends on those before it; `least_squares` takes both.
/// Move-only. Every member waits.
template <class T, class Space>
class qr : public detail::factorization<qr<T, Space>, T, Space> {
 public:
  using matrix_type = array2d<T, Space, column_major>;

  /// Factors a copy of A, in any layout; a column-major `array2d` passed by `std::move` is factored
  /// in place, unless it is complex and on the host. Throws `numerical_exception` if A is not
  /// finite, and `invalid_input_exception` if it has 2^31 rows or more.
  template <detail::dense_matrix Matrix>
  qr(const context& ctx, Matrix&& A) : qr::factorization(ctx) {
    refactor(ctx, std::forward<Matrix>(A));
  }

  /// The same on the default context, once the whole device is idle.
  template <detail::dense_matrix Matrix>
  explicit qr(Matrix&& A) : qr(detail::after_all_streams(Space{}), std::forward<Matrix>(A)) {}

  /// Factors another matrix, in the same storage unless it is larger. Throws as the constructor.
  template <detail::dense_matrix Matrix>
  void refactor(const context& ctx, Matrix&& A) {
    using namespace detail;
    require_qr_shape(name, A.num_rows);
    this->overwrite(ctx, [&] {
      const auto source = take_matrix<false>(ctx, name, std::forward<Matrix>(A), this->factors_);
      const auto matrix = this->factors_.block();
      const double largest = load_block(ctx, Space{}, name, "A", source, matrix);
      scales_.reshape_to_keep(ctx, rank_bound(), 1);
      dependent_column_ = factor_qr(ctx, Space{}, name, matrix, largest, scales_.block().data,
                                    noise_level<T>(matrix.rows));
    });
  }
  template <detail::dense_matrix Matrix>
  void refactor(Matrix&& A) {
    refactor(this->home(), std::forward<Matrix>(A));
  }

  /// Q, with orthonormal columns, as many as the lesser of A's rows and columns.
  [[nodiscard]] matrix_type q() const {
    const auto lock = this->take_turn();
    const context& ctx = this->home();
    matrix_type result(ctx, this->factors_.block().rows, rank_bound());
    const auto block = detail::block_of(spla::make_array2d_view(result));
    if (block.empty()) return result;
    detail::make_diagonal(ctx, Space{}, block, 1);
    apply(ctx, false, block);
    detail::wait_for_stream(ctx, Space{});
    return result;
  }

  /// R, upper triangular, with as many rows as Q has columns.
  [[nodiscard]] matrix_type r() const {
    const auto lock = this->take_turn();
    const context& ctx = this->home();
    matrix_type result(ctx, rank_bound(), this->size());
    detail::keep_upper_triangle(ctx, Space{}, this->factors_.input(),
                                detail::block_of(spla::make_array2d_view(result)));
    detail::wait_for_stream(ctx, Space{});
    return result;
  }

 private:
  friend typename qr::factorization;
  static constexpr const char* name = "dense::qr";

  [[nodiscard]] std::size_t rank_bound() const {
    return detail::lesser(this->factors_.block().rows, this->size());
  }

  void apply(const context& ctx, bool adjoint, detail::dense_block<T> columns) const {
    detail::apply_q(ctx, Space{}, this->factors_.input().part(0, 0, columns.rows, rank_bound()),
                    scales_.input().data, adjoint, columns);
  }

  void solve_in_place(const context& ctx, detail::dense_block<T> columns) const {
    using namespace detail;
    const std::size_t n = this->size();
    if (columns.rows < n) {
      fail(name, "A is ", columns.rows, " x ", n, "; use least_squares for a wide matrix");
    }
    if (dependent_column_ < n) {
      fail_at(name, numerical_cause::singular, dependent_column_, dependent_column_,
              "A is singular to working precision: column ", dependent_column_,
              " depends on those before it; use least_squares");
    }
    apply(ctx, true, columns);
    trsm(ctx, Space{}, side::left, triangle::upper, 1, this->factors_.input().top(n),
         columns.top(n));
  }

  detail::dense_storage<T, Space> scales_;
  std::size_t dependent_column_ = 0;
};

SPLA_DEDUCE_FACTOR(qr);

}  // namespace dense
}  // namespace spla
