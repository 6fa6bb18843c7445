// Cholesky in low precision, with solutions refined to double accuracy.
//   auto report = spla::dense::mixed_cholesky(D).solve(x, b);
#pragma once

#include <spla/dense/cholesky.h>
#include <spla/dense/detail/low_factor.h>

#include <cstddef>
#include <optional>
#include <utility>

namespace spla {
namespace detail {

template <class T>
struct scale_or_refuse_diagonal {
  dense_block<const T> matrix;
  double* scales;

  SPLA_HOST_DEVICE bool operator()(std::size_t i) const {
    const double diagonal = spla::real(matrix.value(i, i));
    if (diagonal <= 0) return true;
    scales[i] = scale_for_diagonal(diagonal);
    return false;
  }
};

}  // namespace detail

namespace dense {

/// `cholesky` for double and complex double that factors in float, on tensor cores on the device,
/// and refines each solution until its residual is as small as a double factor would leave. `solve`
/// returns a `refinement_report`. If the float factor fails, or refinement stalls in a trial or a
/// real solve, it factors in double and uses that until `refactor`. It holds 1.5 times A's bytes.
/// Move-only. Every member waits.
template <class T, class Space>
class mixed_cholesky : public detail::factorization<mixed_cholesky<T, Space>, T, Space> {
  static_assert(std::same_as<detail::real_t<T>, double>,
                "spla: mixed_cholesky refines to double; use cholesky for a float matrix");

 public:
  /// Factors A, with the arguments and exceptions of `cholesky`.
  template <dense_operand Matrix>
  mixed_cholesky(const context& ctx, Matrix&& A, triangle part = triangle::both,
                 nearly_singular policy = nearly_singular::refuse)
      : mixed_cholesky::factorization(ctx, policy) {
    refactor(ctx, std::forward<Matrix>(A), part);
  }

  template <dense_operand Matrix>
  mixed_cholesky(const context& ctx, Matrix&& A, nearly_singular policy)
      : mixed_cholesky(ctx, std::forward<Matrix>(A), triangle::both, policy) {}

  template <dense_operand Matrix>
  explicit mixed_cholesky(Matrix&& A, triangle part = triangle::both,
                          nearly_singular policy = nearly_singular::refuse)
      : mixed_cholesky(detail::after_all_streams(Space{}), std::forward<Matrix>(A), part, policy) {}

  template <dense_operand Matrix>
  mixed_cholesky(Matrix&& A, nearly_singular policy)
      : mixed_cholesky(std::forward<Matrix>(A), triangle::both, policy) {}

  /// Factors another matrix, in the same storage unless it is larger. With no `part`, it reads the
  /// one that was last given. Throws as the constructor.
  template <dense_operand Matrix>
  void refactor(const context& ctx, Matrix&& A, std::optional<triangle> part = std::nullopt) {
    using namespace detail;
    require_square(name, A);
    part_ = part.value_or(part_);
    this->overwrite(ctx, [&] {
      const auto source = take_matrix<true>(ctx, name, std::forward<Matrix>(A), this->factors_);
      const auto matrix = this->factors_.input();
      load_hermitian(ctx, Space{}, name, source, part_, definiteness::positive, true,
                     this->factors_.block());
      fell_back_ = false;
      scales_.reshape_to_keep(ctx, matrix.rows, 1);
      double* const scales = scales_.block().data;
      const scale_or_refuse_diagonal<T> scale{matrix, scales};
      const bool is_scaled = find_first(ctx, Space{}, matrix.rows, scale) == matrix.rows;
      if (!is_scaled || !low_.factor(ctx, matrix, scales) ||
          !refinement_.converges(ctx, scales, matrix.rows, solve_low(ctx), subtract(ctx))) {
        fall_back(ctx);
      }
    });
  }
  template <dense_operand Matrix>
  void refactor(Matrix&& A, std::optional<triangle> part = std::nullopt) {
    refactor(this->by_default(), std::forward<Matrix>(A), part);
  }

 private:
  friend typename mixed_cholesky::factorization;
  static constexpr const char* name = "dense::mixed_cholesky";

  [[nodiscard]] static detail::factor_units units() { return {}; }

  [[nodiscard]] auto solve_low(const context& ctx) const {
    return [this, &ctx](auto low, auto spare) { low_.solve(ctx, low, spare); };
  }

  [[nodiscard]] auto subtract(const context& ctx) const {
    return [this, &ctx](auto x, auto r) {
      detail::subtract_hermitian_product(ctx, Space{}, this->factors_.input(), x, r);
    };
  }

  // Factors the stored copy of A in place, in double.
  void fall_back(const context& ctx) const {
    fell_back_ = true;
    checked_.factor(ctx, name, this->factors_.input().adjoint(), this->factors_.block(),
                    this->policy_);
  }

  refinement_report solve_in_place(const context& ctx, detail::dense_block<T> columns) const {
    refinement_report report{.fell_back = fell_back_};
    if (columns.empty()) return report;
    const auto matrix = this->factors_.input();
    if (!fell_back_) {
      const auto moduli = [&](auto x, auto sums) { moduli_.multiply(ctx, matrix, x, sums); };
      if (refinement_.run(ctx, scales_.input().data, solve_low(ctx), subtract(ctx), moduli,
                          matrix.rows, columns, report.steps)) {
        return report;
      }
      this->overwrite(ctx, [&] { fall_back(ctx); });
    }
    detail::solve_cholesky(ctx, Space{}, matrix, columns);
    report.fell_back = true;
    return report;
  }

  triangle part_ = triangle::both;
  detail::dense_storage<double, Space> scales_;
  detail::low_factor<T, Space> low_;
  // A solve changes these while it holds the object's lock.
  mutable detail::refinement<T, detail::low_t<T>, Space> refinement_;
  mutable detail::product_of_moduli<T, Space> moduli_;
  mutable detail::checked_cholesky<T, Space> checked_;
  mutable bool fell_back_ = false;
};

SPLA_DEDUCE_FACTOR(mixed_cholesky);

}  // namespace dense
}  // namespace spla
