// Sparse Cholesky in float, with solutions refined to double accuracy; link `spla::dense`.
//   spla::direct::mixed_cholesky factor(A);
//   const spla::refinement_report report = factor.solve(x, b);
#pragma once

#include <spla/direct/cholesky_analysis.h>

#include <concepts>

namespace spla::direct {

/// `cholesky` for double and complex double that factors in float, in about half the memory, and
/// refines each solution against a copy of A until its residual is as small as a double factor
/// would leave. `solve` returns a `refinement_report`. If the float factor fails, or refinement
/// stalls on a trial solve or a real one, it also factors in double, and stays so until `refactor`;
/// `solve` may then find that factor too large for memory. Move-only. Every member waits.
template <class T, class Space, class Index = int>
class mixed_cholesky
    : public detail::sparse_factorization<
          mixed_cholesky<T, Space, Index>, detail::factor_method::cholesky, T, Space, Index,
          detail::mixed_factors<T, Space, Index>, detail::owner_shape> {
  static_assert(std::same_as<detail::real_t<T>, double>,
                "spla: mixed_cholesky refines to double; use cholesky for a float matrix");
  using base = typename mixed_cholesky::sparse_factorization;

 public:
  using base::base;

 private:
  friend base;
  friend typename mixed_cholesky::factorization;
  static constexpr const char* name = "direct::mixed_cholesky";

  refinement_report solve_in_place(const context& ctx, detail::dense_block<T> columns) const {
    const auto& factors = this->factors_;
    refinement_report report{.fell_back = factors.has_fallen_back()};
    if (columns.empty()) return report;
    if (!report.fell_back) {
      if (factors.refine(ctx, columns, report.steps)) return report;
      this->overwrite(ctx, [&] { factors.fall_back(ctx, name); });
    }
    factors.solve_in_double(ctx, columns);
    report.fell_back = true;
    return report;
  }
};

SPLA_DEDUCE_SPARSE_FACTOR(mixed_cholesky);

}  // namespace spla::direct
