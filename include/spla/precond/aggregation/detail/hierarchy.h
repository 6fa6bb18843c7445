// Builds the levels of smoothed aggregation.
#pragma once

#include <spla/precond/aggregation/detail/coarsest.h>
#include <spla/precond/aggregation/detail/cycle.h>
#include <spla/precond/aggregation/detail/galerkin.h>
#include <spla/precond/aggregation/detail/jacobi_radius.h>
#include <spla/precond/aggregation/detail/strength.h>
#include <spla/precond/aggregation/detail/tentative.h>

#include <cstddef>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

namespace spla::detail {

// What was chosen for one level. It stays when only values change, and so every pattern does.
template <class Index, class T, class Space>
struct coarsening {
  owned_csr<Index, T, Space> tentative;
  buffer<bool, Space> is_weak;  // the entries that smoothing it leaves out, if there are any

  void detach() {
    tentative.detach();
    is_weak.detach();
  }
};

template <class Index, class T, class Space>
class hierarchy_builder {
  using view = const_csr_view<Index, T, Space>;
  using level = cycle_level<Index, T, Space>;
  using choice = coarsening<Index, T, Space>;
  using filtered = filtered_matrix<Index, T, Space>;
  using options = precond::aggregation::multigrid_options;

 public:
  hierarchy_builder(const context& ctx, std::string_view call, const options& settings,
                    const near_null_vectors<T, Space>& vectors)
      : ctx_(&ctx), call_(call), options_(settings), vectors_(&vectors) {}

  // Follows `choices` if it `keeps_choices`, and otherwise adds to them. Waits.
  std::vector<level> build(const view& finest, std::vector<choice>& choices, bool keeps_choices) {
    std::vector<level> levels;
    if (finest.num_rows == 0) return levels;
    owned_csr<Index, T, Space> next;
    buffer<double, Space> rounding;
    for (bool is_last = false; !is_last;) {
      const std::size_t number = levels.size();
      level& made = levels.emplace_back();
      made.A.rows = std::exchange(next, {});
      const view A = number == 0 ? finest : made.A.rows.view();
      inspected_rows<T, Space> rows(*ctx_, call_, A, number, std::exchange(rounding, {}));
      if (!keeps_choices) {
        if (auto chosen = choose(A, rows, number)) choices.push_back(std::move(*chosen));
      }
      is_last = number == choices.size();
      if (is_last && A.num_rows <= options_.coarsest_rows) {
        made.inverse.rows = detail::coarsest_inverse<Index>(*ctx_, A, rows);
      } else {
        // The estimate is from below, and the smoother stays stable up to a little past its bound.
        constexpr double margin = 1.1;
        const double radius = detail::jacobi_radius(*ctx_, A, rows);
        made.weights = chebyshev_sweep_weights(options_.smoother_degree,
                                               greater(1.0, lesser(rows.disk, margin * radius)));
        if (!is_last) {
          next = coarsen(A, rows, radius, choices[number], made);
          rounding = detail::coarse_rounding(*ctx_, made.restrictor.rows, rows);
        }
      }
      made.size = {A.num_rows, A.num_entries};
      made.inverse_diagonal = std::move(rows.inverse_diagonal);
    }
    // Only now, so that these are not held beside the products' temporaries.
    levels.front().A = level::matrix::copy_of(*ctx_, call_, finest);
    for (level& each : levels) {
      each.spare = {*ctx_, each.size.rows};
      // The first level works on the caller's vectors, which beside float are likely to be wider.
      if (&each == &levels.front() && !precision<T>::is_single) continue;
      each.b = {*ctx_, each.size.rows};
      each.x = {*ctx_, each.size.rows};
    }
    return levels;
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

    // Moving weak entries to the diagonal would spoil any vector but a constant.
    if (vectors_->count > 1) chosen.is_weak = {};
    near_null_vectors<T, Space> coarse;
    chosen.tentative = detail::tentative_prolongator<Index>(*ctx_, call_, aggregates,
                                                            rows.is_coupled, *vectors_, coarse);
    coarse_vectors_ = std::move(coarse);
    vectors_ = &coarse_vectors_;
    return chosen;
  }

  // Gives the level its transfers, and returns the next one's matrix.
  owned_csr<Index, T, Space> coarsen(const view& A, const inspected_rows<T, Space>& rows,
                                     double radius, const choice& chosen, level& made) const {
    auto& P = made.prolongator.rows;
    auto& R = made.restrictor.rows;
    P = detail::smoothed_prolongator(*ctx_, call_, filtered(*ctx_, A, chosen.is_weak).view,
                                     chosen.tentative, rows.inverse_diagonal.data(), radius);
    R = detail::owned_adjoint(*ctx_, call_, P);
    auto product = detail::owned_product(*ctx_, call_, A, P);
    // Memory peaks in the next product, and P is quick to make again.
    P = {};
    product = detail::owned_product(*ctx_, call_, R.view(), product);
    P = detail::owned_adjoint(*ctx_, call_, R);
    return product;
  }

  const context* ctx_;
  std::string_view call_;
  options options_;
  const near_null_vectors<T, Space>* vectors_;  // of the level that is being coarsened
  near_null_vectors<T, Space> coarse_vectors_;
};

}  // namespace spla::detail
