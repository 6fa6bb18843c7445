// P A P^T = L L^H, for a sparse Hermitian positive definite matrix; link `spla::dense`.
//   spla::direct::cholesky factor(A);
//   factor.solve(x, b);
#pragma once

#include <spla/direct/cholesky_analysis.h>

namespace spla::direct {

/// The Cholesky factor of a sparse matrix, kept for many solves and for new values on the same
/// pattern. Move-only. As a `linear_operator` it is the inverse of A, and so a preconditioner for
/// matrices near A; a float factor serves a solve in double.
///
/// Its settings are a `triangle`, an `ordering` and `nearly_singular`. With `triangle::both`, the
/// default, A must be Hermitian to half its digits; otherwise only that triangle is read.
template <class T, class Space, class Index = int>
class cholesky : public detail::sparse_factorization<
                     cholesky<T, Space, Index>, detail::factor_method::cholesky, T, Space, Index,
                     detail::exact_factors<T, Space, Index>, linear_operator<T, Space, Index>> {
  using base = typename cholesky::sparse_factorization;

 public:
  using base::base;

  /// The natural logarithm of A's determinant. Waits. Throws if the last `refactor` failed.
  [[nodiscard]] typename norm_type<T>::type log_determinant(const context& ctx) const {
    const auto turn = this->take_turn(ctx);
    return static_cast<typename norm_type<T>::type>(
        this->factors_.factor.log_determinant(ctx, this->factors_.tree));
  }
  [[nodiscard]] typename norm_type<T>::type log_determinant() const {
    return log_determinant(this->by_default());
  }

 private:
  using linear_operator<T, Space, Index>::resize;
  friend base;
  friend typename cholesky::factorization;
  static constexpr const char* name = "direct::cholesky";

  void solve_in_place(const context& ctx, detail::dense_block<T> columns) const {
    detail::solve_fronts(ctx, this->factors_.tree, this->factors_.factor, columns,
                         columns.read_only());
  }
};

SPLA_DEDUCE_SPARSE_FACTOR(cholesky);

}  // namespace spla::direct
