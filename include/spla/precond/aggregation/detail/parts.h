// Smoothed aggregation, as the parts of a `hierarchy`.
#pragma once

#include <spla/precond/aggregation/detail/strength.h>
#include <spla/precond/aggregation/detail/tentative.h>
#include <spla/precond/aggregation/options.h>
#include <spla/precond/multigrid/dense_inverse.h>
#include <spla/precond/multigrid/hierarchy.h>

#include <cstddef>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

namespace spla::detail {

// Turns a row of A T into that of T - weight inv(D) A T. T's pattern is within that of A T.
template <class Index, class T>
struct smooth_prolongator_row {
  csr_slots<Index, Index, T> tentative;
  csr_slots<Index, Index, T> product;
  const T* inverse_diagonal;
  real_t<T> weight;
  T* values;

  SPLA_HOST_DEVICE void operator()(std::size_t row) const {
    const T factor = weight * inverse_diagonal[row];
    std::size_t next = tentative.row_start(row);
    for (std::size_t k = product.row_start(row); k < product.row_end(row); ++k) {
      const bool is_own =
          next < tentative.row_end(row) && tentative.column(next) == product.column(k);
      values[k] = (is_own ? tentative.values[next++] : T()) - factor * values[k];
    }
  }
};

// P = (I - omega inv(D) A) T with omega = 4 / (3 radius): one Jacobi step on each column of T.
template <class Index, class T, class Space>
owned_csr<Index, T, Space> smoothed_prolongator(const context& ctx, std::string_view call,
                                                const const_csr_view<Index, T, Space>& A,
                                                const owned_csr<Index, T, Space>& tentative,
                                                const T* inverse_diagonal, double radius) {
  auto P = detail::owned_product(ctx, call, A, tentative);
  detail::for_each(ctx, Space{}, P.rows,
                   smooth_prolongator_row<Index, T>{
                       slots_of(tentative.view()), slots_of(P.view()), inverse_diagonal,
                       static_cast<real_t<T>>(4 / (3 * radius)), P.values.data()});
  return P;
}

// One level's aggregation. `update_values` reuses it, so all the patterns stay the same.
template <class Index, class T, class Space>
struct level_aggregates {
  owned_csr<Index, T, Space> tentative;
  buffer<bool, Space> is_weak;  // the entries left out when smoothing it; empty if there are none

  void detach() {
    tentative.detach();
    is_weak.detach();
  }
};

template <class Index, class T, class Space>
class aggregation_parts {
  using view = const_csr_view<Index, T, Space>;
  using choice = level_aggregates<Index, T, Space>;
  using filtered = filtered_matrix<Index, T, Space>;
  using options = precond::aggregation::multigrid_options;

 public:
  using levels =
      hierarchy<Index, T, Space, chebyshev_smoother<T, Space>, dense_inverse<Index, T, Space>>;

  // Reuses `choices` if `keeps_choices`, and otherwise appends to them.
  aggregation_parts(const context& ctx, std::string_view call, const options& settings,
                    const near_null_vectors<T, Space>& vectors, std::vector<choice>& choices,
                    bool keeps_choices)
      : ctx_(&ctx),
        call_(call),
        options_(settings),
        vectors_(&vectors),
        choices_(&choices),
        keeps_choices_(keeps_choices) {}

  bool coarsens(const view& A, const inspected_rows<T, Space>& rows, std::size_t number) {
    if (!keeps_choices_) {
      if (auto chosen = choose(A, rows, number)) choices_->push_back(std::move(*chosen));
    }
    return number < choices_->size();
  }

  [[nodiscard]] auto prolongator(const view& A, const inspected_rows<T, Space>& rows, double radius,
                                 std::size_t number) const {
    const choice& chosen = (*choices_)[number];
    return detail::smoothed_prolongator(*ctx_, call_, filtered(*ctx_, A, chosen.is_weak).view,
                                        chosen.tentative, rows.inverse_diagonal.data(), radius);
  }

  [[nodiscard]] auto restriction(const view& A, owned_csr<Index, T, Space> P) const {
    return detail::restrict_by_adjoint(*ctx_, call_, A, std::move(P));
  }

  [[nodiscard]] chebyshev_smoother<T, Space> smoother(inspected_rows<T, Space> rows,
                                                      double radius) const {
    return {std::move(rows.inverse_diagonal), radius, rows.disk, options_.smoother_degree};
  }

 private:
  // Nothing if the level is to be the last.
  std::optional<choice> choose(const view& A, const inspected_rows<T, Space>& rows,
                               std::size_t number) {
    if (A.num_rows <= options_.coarsest_rows || number + 1 == options_.max_levels) return {};
    choice chosen;
    constexpr double scalar_threshold = 0.15;
    chosen.is_weak = detail::find_weak_entries(
        *ctx_, A, rows.inverse_diagonal,
        options_.strength_threshold.value_or(vectors_->count == 1 ? scalar_threshold : 0));
    const auto aggregates = detail::find_aggregates(
        *ctx_, filtered(*ctx_, A, chosen.is_weak).graph(), rows.is_coupled.data());
    const std::size_t coarse_rows = aggregates.count() * vectors_->count;
    if (coarse_rows == 0 || 10 * coarse_rows > 9 * A.num_rows) return {};

    // Lumping weak entries into the diagonal preserves only a constant near-null vector.
    if (vectors_->count > 1) chosen.is_weak = {};
    near_null_vectors<T, Space> coarse;
    chosen.tentative = detail::tentative_prolongator<Index>(*ctx_, call_, aggregates,
                                                            rows.is_coupled, *vectors_, coarse);
    coarse_vectors_ = std::move(coarse);
    vectors_ = &coarse_vectors_;
    return chosen;
  }

  const context* ctx_;
  std::string_view call_;
  options options_;
  const near_null_vectors<T, Space>* vectors_;  // of the level that is being coarsened
  near_null_vectors<T, Space> coarse_vectors_;
  std::vector<choice>* choices_;
  bool keeps_choices_;
};

}  // namespace spla::detail
