// What the sparse factor classes share: being made from a matrix, and taking new values.
#pragma once

#include <spla/dense/detail/factorization.h>
#include <spla/direct/cholesky_analysis.h>

#include <string_view>

namespace spla::detail {

// Factors is `exact_factors` or `mixed_factors`, and Shape is or derives from `owner_shape`.
template <class Derived, class T, class Space, class Index, class Factors, class Shape>
// NOLINTNEXTLINE(bugprone-crtp-constructor-accessibility): Derived inherits the constructors
class sparse_factorization : public factorization<Derived, T, Space, Factors>, public Shape {
 public:
  using index_type = Index;
  using value_type = T;
  using memory_space = Space;

  /// Analyses and factors any square matrix or view in `Space`. With `triangle::both`, A must be
  /// Hermitian to half its digits; otherwise only `part` is read. `policy` holds for each
  /// `refactor` too. Waits.
  ///
  /// Throws as `cholesky_analysis` and `refactor` do, and `runtime_exception`, with the bytes that
  /// are needed, if the factor is too large for memory.
  template <matrix_operand Matrix>
  sparse_factorization(const context& ctx, const Matrix& A, triangle part = triangle::both,
                       const direct::ordering& order = direct::ordering::minimum_degree(),
                       nearly_singular policy = nearly_singular::refuse)
      : sparse_factorization::factorization(ctx, policy) {
    const auto ordered = ordered_for_factoring<Index, T, Space>(ctx, Derived::name, A);
    allocate(ctx, analysed_pattern(ctx, Derived::name, ordered, part, order));
    factor(ctx, Derived::name, ordered);
  }

  template <matrix_operand Matrix>
  sparse_factorization(const context& ctx, const Matrix& A, const direct::ordering& order,
                       nearly_singular policy = nearly_singular::refuse)
      : sparse_factorization(ctx, A, triangle::both, order, policy) {}

  template <matrix_operand Matrix>
  sparse_factorization(const context& ctx, const Matrix& A, triangle part, nearly_singular policy)
      : sparse_factorization(ctx, A, part, direct::ordering::minimum_degree(), policy) {}

  template <matrix_operand Matrix>
  sparse_factorization(const context& ctx, const Matrix& A, nearly_singular policy)
      : sparse_factorization(ctx, A, triangle::both, policy) {}

  /// The same with an analysis of A's pattern, for any value type, which need not outlive the call.
  template <matrix_operand Matrix, class Analysed>
  sparse_factorization(const context& ctx, const Matrix& A,
                       const direct::cholesky_analysis<Analysed, Space, Index>& analysis,
                       nearly_singular policy = nearly_singular::refuse)
      : sparse_factorization::factorization(ctx, policy) {
    const auto ordered = read_same_pattern(ctx, Derived::name, A, analysis.analysed_->mark);
    allocate(ctx, *analysis.analysed_);
    factor(ctx, Derived::name, ordered);
  }

  /// Each of those on the default context, once the whole device is idle.
  template <matrix_operand Matrix, class... Settings>
  explicit sparse_factorization(const Matrix& A, const Settings&... settings)
      : sparse_factorization(after_all_streams(Space{}), A, settings...) {}

  /// Factors a matrix with the same pattern, in any format and order, in the same storage. Its
  /// values stay in their memory space, and the same values give the same bits. Waits.
  ///
  /// Throws `invalid_input_exception` for another shape or pattern, and the factor is then as it
  /// was. Throws `numerical_exception`, with a row in A's numbering, if A is not finite, not
  /// Hermitian, not positive definite, or singular to working precision, and
  /// `invalid_input_exception` if its values are all in the triangle that is not read; so does
  /// every use after that, until a `refactor` succeeds.
  template <matrix_operand Matrix>
  void refactor(const context& ctx, const Matrix& A) {
    this->require_present();
    const auto call = join(Derived::name, "::refactor");
    factor(ctx, call, read_same_pattern(ctx, call, A, mark_));
  }

  template <matrix_operand Matrix>
  void refactor(const Matrix& A) {
    refactor(this->by_default(), A);
  }

  /// The size of A, the entries of the factor and the memory that it holds. Does not wait.
  [[nodiscard]] description describe() const {
    return {"Cholesky factor", mark_.num_rows, mark_.num_cols, cost_.entries, cost_.bytes};
  }

  /// As the analysis reported it.
  [[nodiscard]] direct::cholesky_cost cost() const { return cost_; }

 private:
  template <class Matrix>
  static ordered_csr<Index, T, Space> read_same_pattern(const context& ctx, std::string_view call,
                                                        const Matrix& A, const pattern_mark& mark) {
    detail::require_dense_call(ctx, Space{}, call);
    mark.require_shape(call, "A", A);
    auto ordered = ordered_for_factoring<Index, T, Space>(ctx, call, A);
    mark.require_same(call, "A", ordered.mark(), drops_zeros<Matrix>());
    return ordered;
  }

  void allocate(const context& ctx, const analysed_pattern& analysed) {
    allocate_factor<Space>(Derived::name, Factors::bytes(analysed),
                           [&] { this->factors_.allocate(ctx, Derived::name, analysed); });
    static_cast<owner_shape&>(*this) = mark_ = analysed.mark;
    part_ = analysed.part;
    cost_ = cost_of<Factors>(analysed);
  }

  void factor(const context& ctx, std::string_view call, const ordered_csr<Index, T, Space>& A) {
    this->overwrite(ctx, [&] { this->factors_.refactor(ctx, call, A.view, part_, this->policy_); });
  }

  pattern_mark mark_;
  triangle part_ = triangle::both;
  direct::cholesky_cost cost_;
};

}  // namespace spla::detail
