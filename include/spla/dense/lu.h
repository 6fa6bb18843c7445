// P A = L U, for a square matrix.
#pragma once

#include <spla/dense/detail/factorization.h>
#include <spla/dense/detail/pivots.h>

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>

namespace spla::dense {

/// The LU factors of a dense matrix, with row pivoting, kept for many solves. Move-only. Every
/// member waits.
template <class T, class Space>
class lu : public detail::factorization<lu<T, Space>, T, Space> {
 public:
  /// Factors a copy of A, in any layout; a column-major `array2d` passed by `std::move` is factored
  /// in place, unless it is complex and on the host. Throws `invalid_input_exception` if A is not
  /// square or, on the device, has 2^31 elements or more, and `numerical_exception` if it is not
  /// finite or is singular to working precision.
  template <detail::dense_matrix Matrix>
  lu(const context& ctx, Matrix&& A) : lu::factorization(ctx) {
    refactor(ctx, std::forward<Matrix>(A));
  }

  /// The same on the default context, once the whole device is idle.
  template <detail::dense_matrix Matrix>
  explicit lu(Matrix&& A) : lu(detail::after_all_streams(Space{}), std::forward<Matrix>(A)) {}

  /// Factors another matrix, in the same storage unless it is larger. Throws as the constructor.
  template <detail::dense_matrix Matrix>
  void refactor(const context& ctx, Matrix&& A) {
    using namespace detail;
    require_square(name, A);
    require_lu_shape(Space{}, name, surrendered<Matrix, T, Space> ? A.pitch : A.num_rows,
                     A.num_cols);
    this->overwrite(ctx, [&] {
      const auto source = take_matrix<false>(ctx, name, std::forward<Matrix>(A), this->factors_);
      const auto matrix = this->factors_.block();
      const double largest = load_block(ctx, Space{}, name, "A", source, matrix);
      pivots_.reshape_to_keep(ctx, matrix.rows, 1);
      if (matrix.empty()) return;
      getrf(ctx, Space{}, matrix, pivots_.block().data);  // an exact zero is found again below
      const std::size_t j = first_lost_pivot(ctx, Space{}, name, matrix.read_only(),
                                             factor_kind::lu, noise_level<T>(matrix.rows), largest);
      if (j == matrix.rows) return;
      fail_at(name, numerical_cause::singular, j, j, "A is singular to working precision at pivot ",
              j);
    });
  }
  template <detail::dense_matrix Matrix>
  void refactor(Matrix&& A) {
    refactor(this->home(), std::forward<Matrix>(A));
  }

  /// A read-only, column-major view, valid until `refactor`: U on and above the diagonal, and below
  /// it L, whose diagonal is all ones.
  [[nodiscard]] auto factors() const& {
    this->require_usable();
    return this->factors_.view();
  }
  void factors() const&& = delete;  // the view would dangle

  /// Row i of L U is row `row_order()[i]` of A, counting from 0.
  [[nodiscard]] array1d<std::int64_t, host_memory> row_order() const {
    array1d<std::int64_t, host_memory> rows = counting_array<std::int64_t>(this->size());
    for_each_swap([&](std::size_t i, std::size_t j) { std::swap(rows[i], rows[j]); });
    return rows;
  }

  /// A's determinant. Past T's range it is infinity or 0; `log_determinant` has no such limit.
  [[nodiscard]] T determinant() const { return product().template value<T>(); }

  /// The determinant as its sign and the natural logarithm of its modulus.
  [[nodiscard]] signed_logarithm<T> log_determinant() const {
    return product().template logarithm<T>();
  }

 private:
  friend typename lu::factorization;
  using pivot = decltype(detail::pivot_of(Space{}));
  static constexpr const char* name = "dense::lu";

  void solve_in_place(const context& ctx, detail::dense_block<T> columns) const {
    detail::getrs(ctx, Space{}, this->factors_.input(), pivots_.input().data, columns);
  }

  // The libraries count pivots from 1; nothing outside this function does.
  template <class Function>
  void for_each_swap(const Function& function) const {
    this->require_usable();
    const auto pivots =
        detail::clone_as<pivot, host_memory>(this->home(), name, pivots_.view().values);
    for (std::size_t i = 0; i < pivots.size(); ++i) {
      const auto other = static_cast<std::size_t>(pivots.data()[i] - 1);
      if (other != i) function(i, other);
    }
  }

  [[nodiscard]] detail::diagonal_product product() const {
    this->require_usable();
    detail::diagonal_product result(this->home(), Space{}, this->factors_.input());
    for_each_swap([&](std::size_t /*i*/, std::size_t /*j*/) { result.negate(); });
    return result;
  }

  detail::dense_storage<pivot, Space> pivots_;
};

SPLA_DEDUCE_FACTOR(lu);

}  // namespace spla::dense
