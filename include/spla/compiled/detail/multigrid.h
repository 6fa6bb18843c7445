// The code of the compiled multigrid.
#pragma once

#include <spla/compiled/detail/factor.h>
#include <spla/compiled/multigrid.h>
#include <spla/krylov/bicgstab.h>
#include <spla/krylov/cg.h>
#include <spla/precond/aggregation/smoothed_aggregation.h>
#include <spla/precond/classical/classical_multigrid.h>

#include <cstddef>

namespace spla::compiled {

template <class T, class Space, class Index>
struct multigrid<T, Space, Index>::state {
  static constexpr const char* name = "compiled::multigrid";

  multigrid_method method = multigrid_method::aggregation;
  precond::aggregation::smoothed_aggregation<Index, T, Space> aggregation;
  precond::classical_multigrid<Index, T, Space> classical;

  template <class Use>
  auto with_hierarchy(const Use& use) {
    return method == multigrid_method::classical ? use(classical) : use(aggregation);
  }

  static bool is_hermitian(const context& ctx, const matrix& A) {
    return detail::compiled_survey<T, Space, Index>::is_hermitian(ctx, A);
  }
};

template <class T, class Space, class Index>
multigrid<T, Space, Index>::multigrid(const context& ctx, const matrix& A, multigrid_method wanted)
    : owner_shape(A.stored.num_rows, A.stored.num_cols, A.stored.num_entries),
      state_(detail::make_state<state>()) {
  const detail::plain_matrix plain(ctx, state::name, A);
  if (wanted == multigrid_method::classical ||
      (wanted == multigrid_method::automatic && !state::is_hermitian(ctx, A))) {
    state_->method = multigrid_method::classical;
  }
  state_->with_hierarchy([&](auto& own) { own = {ctx, plain.view}; });
}

template <class T, class Space, class Index>
multigrid<T, Space, Index>::multigrid(const context& ctx, const matrix& A, input near_null_space)
    : owner_shape(A.stored.num_rows, A.stored.num_cols, A.stored.num_entries),
      state_(detail::make_state<state>()) {
  const detail::plain_matrix plain(ctx, state::name, A);
  detail::with_view(near_null_space,
                    [&](const auto& vectors) { state_->aggregation = {ctx, plain.view, vectors}; });
}

template <class T, class Space, class Index>
void multigrid<T, Space, Index>::update_values(const context& ctx, const matrix& A) {
  const detail::plain_matrix plain(ctx, state::name, A);
  detail::state_of(state::name, state_).with_hierarchy([&](auto& own) {
    own.update_values(ctx, plain.view);
  });
}

template <class T, class Space, class Index>
void multigrid<T, Space, Index>::operator()(const context& ctx, input x, output y) const {
  if (x.block.cols != y.block.cols)
    detail::fail(state::name, "x has ", x.block.cols, " columns but y has ", y.block.cols);
  detail::state_of(state::name, state_).with_hierarchy([&](const auto& own) {
    detail::with_view(x, [&](const auto& from) {
      detail::with_view(y, [&](const auto& to) {
        for (std::size_t j = 0; j < from.num_cols; ++j) own(ctx, from.column(j), to.column(j));
      });
    });
  });
}

template <class T, class Space, class Index>
solve_result multigrid<T, Space, Index>::solve(const context& ctx, const matrix& A, output x,
                                               input b, double tolerance,
                                               std::size_t iteration_limit) const {
  state& own = detail::state_of(state::name, state_);
  const detail::plain_matrix plain(ctx, state::name, A);
  const auto unknowns = detail::contiguous_view(state::name, "x", x);
  const auto right = detail::contiguous_view(state::name, "b", b);
  monitor<T> watch(ctx, right, iteration_limit, tolerance);
  if (own.method == multigrid_method::aggregation && state::is_hermitian(ctx, A))
    return krylov::cg(ctx, plain.view, unknowns, right, watch, own.aggregation);
  return own.with_hierarchy(
      [&](const auto& M) { return krylov::bicgstab(ctx, plain.view, unknowns, right, watch, M); });
}

template <class T, class Space, class Index>
multigrid_method multigrid<T, Space, Index>::method() const {
  return detail::state_of(state::name, state_).method;
}

template <class T, class Space, class Index>
description multigrid<T, Space, Index>::describe() const {
  return detail::state_of(state::name, state_).with_hierarchy([](const auto& own) {
    return own.describe();
  });
}

}  // namespace spla::compiled
