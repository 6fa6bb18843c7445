// The sparse algebra of the set-up: restriction, and the coarse matrix R A P.
#pragma once

#include <spla/formats/store_transpose.h>
#include <spla/multiply/product/row_tiers.h>
#include <spla/precond/multigrid/host_product.h>
#include <spla/precond/multigrid/rows.h>
#include <spla/primitives/primitives.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>

namespace spla::detail {

// The most work and memory that a product may take.
struct product_budget {
  std::size_t terms = SIZE_MAX;
  std::size_t entries = SIZE_MAX;
};

template <class Index, class T, class Space>
buffer<T, Space> product_values(const context& ctx, const row_tiers<Index, Space>& tiers,
                                const const_csr_view<Index, T, Space>& A,
                                const const_csr_view<Index, T, Space>& B,
                                const result_pattern<Index, Space>& pattern) {
  buffer<T, Space> values(ctx, pattern.columns.size());
  tiers.add_terms(ctx, A, B, detail::keys_of(pattern.offsets.data(), pattern.columns.data()),
                  plus_times<T, T>{{values.data(), 1, 0}});
  return values;
}

// The values of A B on a given pattern; other terms are left out. Only B has to be ordered. Waits.
template <class Index, class T, class Space>
buffer<T, Space> product_on(const context& ctx, const result_pattern<Index, Space>& pattern,
                            const const_csr_view<Index, T, Space>& A,
                            const const_csr_view<Index, T, Space>& B) {
  row_tiers<Index, Space> tiers(ctx, A, B);
  tiers.sort_rows(ctx, detail::keys_of(pattern.offsets.data(), pattern.columns.data()));
  return detail::product_values<Index>(ctx, tiers, A, B, pattern);
}

// Nothing if it is past the budget. Only B has to be ordered; across ranks it comes from
// `rows_for`. Waits.
template <class Index, class T, class Space, class Rows>
auto product_within(const context& ctx, std::string_view call,
                    const const_csr_view<Index, T, Space>& A, const Rows& right,
                    const product_budget& budget) {
  using csr = owned_csr<Index, T, Space>;
  const auto halo = halo_of(right);
  const const_csr_view<Index, T, Space> B = right.view();
  std::optional<decltype(halo.attach(csr()))> C;
  row_tiers<Index, Space> tiers(ctx, A, B);
  const std::size_t terms = halo.total(tiers.terms());
  if (terms > budget.terms) return C;
  if constexpr (std::same_as<Space, host_memory>) {
    if (host_product<Index, T>::suits(B.num_cols, tiers.terms())) {
      host_product<Index, T> product(A, B, tiers.terms(), budget.entries);
      if (terms <= budget.entries || halo.total(product.entries()) <= budget.entries)
        C = halo.attach(std::move(product).result(ctx, call));
      return C;
    }
  }
  auto offsets = tiers.find_offsets(ctx, A, B);
  if (terms > budget.entries &&
      halo.total(detail::element_at(ctx, whole(offsets), A.num_rows)) > budget.entries) {
    return C;
  }
  auto pattern = tiers.find_pattern(ctx, call, A, B, std::move(offsets));
  auto values = detail::product_values<Index>(ctx, tiers, A, B, pattern);
  C = halo.attach(csr{std::move(pattern), std::move(values)});
  return C;
}

template <class View, class Csr>
Csr owned_product(const context& ctx, std::string_view call, const View& A, const Csr& B) {
  auto C = detail::product_within(ctx, call, A, rows_for(halo_of(A), ctx, call, B), {});
  return std::move(*C);  // NOLINT(bugprone-unchecked-optional-access): there is no budget
}

// P must be ordered.
template <template <class, class, class> class Csr, class Index, class T, class Space>
Csr<Index, T, Space> owned_adjoint(const context& ctx, std::string_view call,
                                   const Csr<Index, T, Space>& P) {
  const std::size_t entries = P.values.size();
  owned_csr<Index, T, Space> R{{P.cols, P.rows, {ctx, P.cols + 1}, {ctx, entries}}, {ctx, entries}};
  auto to = spla::make_csr_matrix_view(R.rows, R.cols, entries, whole(R.offsets), whole(R.columns),
                                       whole(R.values));
  if (entries == 0) {
    detail::clear_bytes(ctx, whole(R.offsets));
  } else {
    detail::store_transpose<Index>(ctx, call,
                                   input_of(call, spla::adjoint(input_of(call, P.view()))), to);
  }
  return settle_transpose(halo_of(P), ctx, call, std::move(R));
}

template <class Index, class T>
struct gather_adjoint_row {
  csr_slots<Index, Index, T> P;
  csr_slots<Index, Index, T> R;
  T* values;

  SPLA_HOST_DEVICE void operator()(std::size_t row) const {
    for (std::size_t k = R.row_start(row); k < R.row_end(row); ++k) {
      std::size_t from = P.row_start(R.column(k));
      for (std::size_t left = P.row_end(R.column(k)) - from; left > 1; left -= left / 2)
        from += P.column(from + left / 2) <= row ? left / 2 : 0;
      values[k] = spla::conj(P.values[from]);
    }
  }
};

// Gives R, which has the pattern of P^H, its values.
template <class Index, class T, class Space>
void take_adjoint(const context& ctx, const owned_csr<Index, T, Space>& P,
                  owned_csr<Index, T, Space>& R) {
  detail::for_each(
      ctx, Space{}, R.rows,
      gather_adjoint_row<Index, T>{slots_of(P.view()), slots_of(R.view()), R.values.data()});
}

// Estimates the rounding error of each diagonal entry of R A P from its terms, which may cancel.
template <class Index, class T>
struct carry_rounding {
  csr_slots<Index, Index, T> R;
  const T* inverse_diagonal;
  bool is_adjoint;     // of P; otherwise P's entries are taken to be about 1
  const double* fine;  // null on the finest level
  double* coarse;

  SPLA_HOST_DEVICE void operator()(const lane_team& team) const {
    double sum = 0;
    for (std::size_t k = R.row_start(team.task) + team.member; k < R.row_end(team.task);
         k += team.size) {
      const std::size_t i = R.column(k);
      sum += (is_adjoint ? squared(R.values[k]) : spla::abs(R.values[k])) *
             (fine != nullptr ? fine[i] : epsilon<T> / spla::abs(inverse_diagonal[i]));
    }
    sum = team.sum(sum);
    if (team.has_task && team.member == 0) coarse[team.task] = sum;
  }
};

template <template <class, class, class> class Csr, class Index, class T, class Space>
buffer<double, Space> coarse_rounding(const context& ctx, const Csr<Index, T, Space>& R,
                                      const inspected_rows<T, Space>& fine, bool is_adjoint) {
  constexpr std::uint32_t lanes = 8;
  buffer<double, Space> rounding(ctx, R.rows);
  const auto carry = [&](const T* inverse_diagonal, const double* errors) {
    detail::for_each_team(ctx, Space{}, lane_tasks{R.rows, lanes},
                          carry_rounding<Index, T>{slots_of(R.view()), inverse_diagonal, is_adjoint,
                                                   errors, rounding.data()});
  };
  if (fine.is_finest) {
    carry(halo_of(R).extend(ctx, fine.inverse_diagonal).data(), nullptr);
  } else {
    carry(nullptr, halo_of(R).extend(ctx, fine.rounding).data());
  }
  return rounding;
}

// The prolongator and restriction between a level and the next, and the next level's matrix.
template <class Index, class T, class Space, class Halo = no_halo>
struct level_transfer {
  using csr = typename Halo::template csr<Index, T, Space>;

  csr prolongator;
  csr restrictor;
  csr coarse;
};

// The pattern of A P, which `update_values` needs. The host keeps it from the set-up on. Device
// memory is scarcer, so there the first update finds it again, and keeps it.
template <class Index, class Space>
class kept_product {
 public:
  void offer(result_pattern<Index, Space> pattern) {
    if constexpr (std::same_as<Space, host_memory>) pattern_ = std::move(pattern);
  }

  // Calls use(A P). Waits.
  template <class T, class Use>
  void with_product(const context& ctx, std::string_view call,
                    const const_csr_view<Index, T, Space>& A, const owned_csr<Index, T, Space>& P,
                    const Use& use) {
    if (pattern_.offsets.size() == 0) {
      auto found = row_tiers<Index, Space>(ctx, A, P.view()).find_pattern(ctx, call, A, P.view());
      found.detach();
      pattern_ = std::move(found);
    }
    const auto values = detail::product_on(ctx, pattern_, A, P.view());
    use(const_csr_view<Index, T, Space>(A.num_rows, P.cols, values.size(), whole(pattern_.offsets),
                                        whole(pattern_.columns), whole(values)));
  }

  [[nodiscard]] std::size_t bytes() const { return pattern_.bytes(); }

 private:
  result_pattern<Index, Space> pattern_;
};

// The transfer with R = P^H, for a Hermitian A. Nothing if a product has more terms than the
// budget, or the coarse matrix more entries. Waits.
template <class Transfer, class View, class Index, class Space>
std::optional<Transfer> restrict_by_adjoint(const context& ctx, std::string_view call,
                                            const View& A, typename Transfer::csr P,
                                            const product_budget& budget,
                                            kept_product<Index, Space>& kept) {
  constexpr bool is_spread = decltype(halo_of(A))::is_spread;
  constexpr bool saves_memory = std::same_as<Space, device_memory>;
  auto R = detail::owned_adjoint(ctx, call, P);
  // An entry of A P is in several terms of the next product.
  auto product = detail::product_within(ctx, call, A, rows_for(halo_of(A), ctx, call, P),
                                        {budget.terms, budget.terms / 4});
  if (!product) return {};
  // Memory peaks in the next product, so P is freed now and rebuilt from R afterwards.
  if (saves_memory) P = {};
  auto coarse = detail::product_within(ctx, call, R.view(),
                                       rows_for(halo_of(R), ctx, call, *product), budget);
  if (!coarse) return {};
  if constexpr (!is_spread) kept.offer(std::move(*product));
  product.reset();
  if (saves_memory) P = detail::owned_adjoint(ctx, call, R);
  return Transfer{std::move(P), std::move(R), std::move(*coarse)};
}

}  // namespace spla::detail
