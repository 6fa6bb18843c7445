// Smoothed aggregation, as the parts of a `hierarchy`.
#pragma once

#include <spla/precond/aggregation/detail/nodes.h>
#include <spla/precond/aggregation/detail/strength.h>
#include <spla/precond/aggregation/options.h>
#include <spla/precond/multigrid/galerkin.h>
#include <spla/precond/multigrid/jacobi_radius.h>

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

// What was decided for one level. `update_values` follows it, so all the patterns stay the same.
template <class Index, class T, class Space, class Halo>
struct level_aggregates {
  typename Halo::template csr<Index, T, Space> tentative;
  buffer<bool, Space> is_weak;  // the entries left out when smoothing it; empty if there are none
  std::size_t smoothings = 1;
  double radius_over_disk = 0;
  kept_product<Index, Space> product;

  [[nodiscard]] std::size_t bytes() const { return bytes_of(tentative, is_weak, product); }

  void detach() {
    tentative.detach();
    is_weak.detach();
  }
};

template <class Index, class T, class Space, class Halo = no_halo>
class aggregation_parts {
  using view = typename Halo::template view<Index, T, Space>;
  using csr = typename Halo::template csr<Index, T, Space>;
  using transfer = level_transfer<Index, T, Space, Halo>;
  using filtered = filtered_matrix<Index, T, Space>;
  using options = precond::aggregation::multigrid_options;

 public:
  using reader = unsorted_csr<Index, T, Space>;
  using choice = level_aggregates<Index, T, Space, Halo>;
  using smoother_type = chebyshev_smoother<T, Space>;
  static constexpr bool is_hermitian = true;

  aggregation_parts(const context& ctx, std::string_view call, std::vector<choice>& choices,
                    const options& settings, const near_null_vectors<T, Space>& vectors)
      : ctx_(&ctx), call_(call), options_(settings), vectors_(&vectors), choices_(&choices) {}

  std::optional<transfer> coarsen(const view& A, const inspected_rows<T, Space>& rows,
                                  std::size_t number) {
    if (number + 1 == options_.max_levels) return {};
    if (number == 0) survey(A, rows);
    std::optional<choice> chosen = aggregate(A, rows);
    if (!chosen) return {};
    radii_.push_back(detail::jacobi_radius(*ctx_, A, rows));
    chosen->radius_over_disk = radii_.back() / rows.disk;
    const Halo halo = halo_of(A);
    const std::size_t squares = vectors_->count * vectors_->count;
    // On a graph with short paths, each smoothing fills the coarse matrix. With none it is never
    // larger than A, for one near-null vector.
    for (std::size_t smoothings = most_smoothings_ + 1; smoothings-- > 0;) {
      chosen->smoothings = smoothings;
      const product_budget budget{smoothings == 0 ? SIZE_MAX : most_terms_ * squares,
                                  smoothings == 0 ? entries_left_ : entries_left_ * 2 / 3};
      std::optional<csr> P = prolongator(A, rows, *chosen, budget, nullptr);
      if (!P) continue;
      if (smoothings == 2 && number == 0 &&
          halo.total(P->values.size()) > few_in_a_row * halo.total(P->rows)) {
        most_smoothings_ = 1;
        continue;
      }
      auto found = detail::restrict_by_adjoint<transfer>(*ctx_, call_, A, std::move(*P), budget,
                                                         chosen->product);
      if (!found) continue;
      entries_left_ -= halo.total(found->coarse.values.size());
      choices_->push_back(std::move(*chosen));
      return found;
    }
    return {};
  }

  void refresh(const view& A, const inspected_rows<T, Space>& rows, std::size_t number,
               transfer& to) {
    choice& chosen = (*choices_)[number];
    // Gershgorin's bound is always safe, and good enough where it was close.
    const bool is_close = chosen.radius_over_disk * smoother_type::margin >= 1;
    radii_.push_back(is_close ? chosen.radius_over_disk * rows.disk
                              : detail::jacobi_radius(*ctx_, A, rows));
    if constexpr (Halo::is_spread) {
      // The ranks keep no patterns, and find the same ones again.
      // NOLINTBEGIN(bugprone-unchecked-optional-access): there is no budget
      to = *detail::restrict_by_adjoint<transfer>(
          *ctx_, call_, A, *prolongator(A, rows, chosen, {}, nullptr), {}, chosen.product);
      // NOLINTEND(bugprone-unchecked-optional-access)
    } else {
      if (auto P = prolongator(A, rows, chosen, {}, &to.prolongator))
        to.prolongator = std::move(*P);
      detail::take_adjoint(*ctx_, to.prolongator, to.restrictor);
      chosen.product.with_product(*ctx_, call_, A, to.prolongator, [&](const view& product) {
        to.coarse.values = detail::product_on(*ctx_, to.coarse, to.restrictor.view(), product);
      });
    }
  }

  [[nodiscard]] smoother_type smoother(const view& A, inspected_rows<T, Space> rows,
                                       std::size_t number) const {
    const double radius =
        number < radii_.size() ? radii_[number] : detail::jacobi_radius(*ctx_, A, rows);
    return {std::move(rows.inverse_diagonal), radius, rows.disk, options_.smoother_degree};
  }

 private:
  // A prolongator that is smoothed twice has about so many entries a row in 2D, and far more in 3D.
  static constexpr std::size_t few_in_a_row = 6;

  // Returns use(the strength of A's entries).
  template <class Use>
  auto with_strength(const view& A, const inspected_rows<T, Space>& rows, const Use& use) const {
    using strength = entry_strength<Index, T>;
    const Halo halo = halo_of(A);
    const auto& inverse = halo.extend(*ctx_, rows.inverse_diagonal);
    if (vectors_->count != 1 || !halo.any(vectors_->elements.size() != 0))
      return use(strength{slots_of(A), inverse.data(), nullptr});
    return use(
        strength{slots_of(A), inverse.data(), halo.extend(*ctx_, vectors_->elements).data()});
  }

  // The decisions that the finest level makes for all.
  void survey(const view& A, const inspected_rows<T, Space>& rows) {
    const Halo halo = halo_of(A);
    const std::size_t entries = halo.total(A.num_entries);
    entries_left_ = 2 * entries * vectors_->count * vectors_->count - 1;
    most_terms_ = 64 * entries;
    if (!halo.any(vectors_->elements.size() != 0)) {
      own_vectors_ = detail::guess_near_null<Index>(*ctx_, A, halo);
      vectors_ = &own_vectors_;
    }
    if (vectors_->count > 1) return;
    // Repelling entries are the mark of anisotropy that does not follow the mesh. No aggregate has
    // the right shape for that, but a smoother prolongator makes up for it.
    const std::size_t marked = with_strength(A, rows, [&](const auto& strength) {
      return detail::total_of<Space>(*ctx_, A.num_rows, has_repelling_entries<Index, T>{strength});
    });
    if (2 * halo.total(marked) > halo.total(A.num_rows)) most_smoothings_ = 2;
  }

  // Nothing if aggregation makes too little progress.
  std::optional<choice> aggregate(const view& A, const inspected_rows<T, Space>& rows) {
    const Halo halo = halo_of(A);
    choice chosen;
    constexpr double scalar_threshold = 0.15;
    const double threshold =
        options_.strength_threshold.value_or(vectors_->count == 1 ? scalar_threshold : 0);
    chosen.is_weak = with_strength(A, rows, [&](const auto& strength) {
      return detail::find_weak_entries<Space>(*ctx_, strength, threshold, halo);
    });
    auto roots = detail::find_roots(*ctx_, filtered(*ctx_, A, chosen.is_weak).graph(),
                                    rows.is_coupled.data(), halo);
    // Lumping weak entries into the diagonal preserves only a constant near-null vector.
    if (vectors_->count > 1) chosen.is_weak = {};
    near_null_vectors<T, Space> coarse;
    chosen.tentative =
        tentative_prolongator<Index>(halo, *ctx_, call_, std::move(roots), rows.is_coupled,
                                     *vectors_, coarse, options_.coarsest_rows);
    const std::size_t coarse_rows = halo.total(coarse.elements.size() / coarse.count);
    if (coarse_rows == 0 || 10 * coarse_rows > 9 * halo.total(A.num_rows)) return {};
    own_vectors_ = std::move(coarse);
    vectors_ = &own_vectors_;
    return chosen;
  }

  // P = (I - weight inv(D) A) T, once for each smoothing, with the weights of the Chebyshev
  // smoother of that degree; the first is 4 / (3 radius). `known` has the result's pattern, or is
  // null.
  std::optional<csr> prolongator(const view& A, const inspected_rows<T, Space>& rows,
                                 const choice& chosen, const product_budget& budget,
                                 csr* known) const {
    if (chosen.smoothings == 0) {
      return halo_of(chosen.tentative)
          .attach(owned_csr<Index, T, Space>::copy_of(*ctx_, call_, chosen.tentative.view()));
    }
    const filtered strong(*ctx_, A, chosen.is_weak);
    const std::vector<double> weights = chebyshev_weights(chosen.smoothings, radii_.back());
    std::optional<csr> P;
    for (std::size_t step = 0; step < weights.size(); ++step) {
      const auto& from = rows_for(halo_of(A), *ctx_, call_, P ? *P : chosen.tentative);
      std::optional<csr> next;
      if (known != nullptr && step + 1 == weights.size()) {
        known->values = detail::product_on(*ctx_, *known, strong.view, from.view());
        next = std::move(*known);
      } else {
        next = detail::product_within(*ctx_, call_, strong.view, from, {budget.terms});
      }
      if (!next) return {};
      detail::for_each(
          *ctx_, Space{}, A.num_rows,
          smooth_prolongator_row<Index, T>{
              slots_of(from.view()), slots_of(next->view()), rows.inverse_diagonal.data(),
              static_cast<real_t<T>>(weights[step]), next->values.data()});
      P = std::move(next);
    }
    return P;
  }

  const context* ctx_;
  std::string_view call_;
  options options_;
  const near_null_vectors<T, Space>* vectors_;  // of the level that is being coarsened
  near_null_vectors<T, Space> own_vectors_;
  std::vector<choice>* choices_;
  std::vector<double> radii_;  // of inv(D) A, on each level so far
  std::size_t most_smoothings_ = 1;
  std::size_t most_terms_ = 0;    // in one product, for each pair of near-null vectors
  std::size_t entries_left_ = 0;  // for coarse matrices; this bounds the operator complexity
};

}  // namespace spla::detail
