// The sparse algebra of the set-up: restriction, and the coarse matrix R A P.
#pragma once

#include <spla/formats/store_transpose.h>
#include <spla/multiply/product/row_tiers.h>
#include <spla/precond/multigrid/rows.h>
#include <spla/primitives/primitives.h>

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>

namespace spla::detail {

// Only B has to be ordered. Waits.
template <class Index, class T, class Space>
owned_csr<Index, T, Space> owned_product(const context& ctx, std::string_view call,
                                         const const_csr_view<Index, T, Space>& A,
                                         const owned_csr<Index, T, Space>& B) {
  row_tiers<Index, Space> tiers(ctx, A, B.view());
  owned_csr<Index, T, Space> C{tiers.find_pattern(ctx, call, A, B.view()), {}};
  C.values = {ctx, C.columns.size()};
  tiers.add_terms(ctx, A, B.view(), detail::keys_of(C.offsets.data(), C.columns.data()),
                  plus_times<T, T>{{C.values.data(), 1, 0}});
  return C;
}

// P must have an entry.
template <class Index, class T, class Space>
owned_csr<Index, T, Space> owned_adjoint(const context& ctx, std::string_view call,
                                         const owned_csr<Index, T, Space>& P) {
  const std::size_t entries = P.values.size();
  owned_csr<Index, T, Space> R{{P.cols, P.rows, {ctx, P.cols + 1}, {ctx, entries}}, {ctx, entries}};
  auto to = spla::make_csr_matrix_view(R.rows, R.cols, entries, whole(R.offsets), whole(R.columns),
                                       whole(R.values));
  detail::store_transpose<Index>(ctx, call, input_of(call, spla::adjoint(P.view())), to);
  return R;
}

// Estimates the rounding error of each diagonal entry of R A R^H from its terms, which may cancel.
template <class Index, class T>
struct carry_rounding {
  csr_slots<Index, Index, T> R;
  const T* inverse_diagonal;
  const double* fine;  // null on the finest level
  double* coarse;

  SPLA_HOST_DEVICE void operator()(const lane_team& team) const {
    double sum = 0;
    for (std::size_t k = R.row_start(team.task) + team.member; k < R.row_end(team.task);
         k += team.size) {
      const std::size_t i = R.column(k);
      sum += squared(R.values[k]) *
             (fine != nullptr ? fine[i] : epsilon<T> / spla::abs(inverse_diagonal[i]));
    }
    sum = team.sum(sum);
    if (team.has_task && team.member == 0) coarse[team.task] = sum;
  }
};

template <class Index, class T, class Space>
buffer<double, Space> coarse_rounding(const context& ctx, const owned_csr<Index, T, Space>& R,
                                      const inspected_rows<T, Space>& fine) {
  constexpr std::uint32_t lanes = 8;
  buffer<double, Space> rounding(ctx, R.rows);
  detail::for_each_team(ctx, Space{}, lane_tasks{R.rows, lanes},
                        carry_rounding<Index, T>{slots_of(R.view()), fine.inverse_diagonal.data(),
                                                 fine.rounding.data(), rounding.data()});
  return rounding;
}

// The prolongator and restriction between a level and the next, and the next level's matrix.
template <class Index, class T, class Space>
struct level_transfer {
  owned_csr<Index, T, Space> prolongator;
  owned_csr<Index, T, Space> restrictor;
  owned_csr<Index, T, Space> coarse;
};

// The restriction R = P^H, for a Hermitian A. Waits.
template <class Index, class T, class Space>
level_transfer<Index, T, Space> restrict_by_adjoint(const context& ctx, std::string_view call,
                                                    const const_csr_view<Index, T, Space>& A,
                                                    owned_csr<Index, T, Space> P) {
  auto R = detail::owned_adjoint(ctx, call, P);
  auto product = detail::owned_product(ctx, call, A, P);
  // Memory peaks in the next product, so P is freed now and rebuilt from R afterwards.
  P = {};
  product = detail::owned_product(ctx, call, R.view(), product);
  P = detail::owned_adjoint(ctx, call, R);
  return {std::move(P), std::move(R), std::move(product)};
}

}  // namespace spla::detail
