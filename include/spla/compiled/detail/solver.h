// The code of the compiled solver.
#pragma once

#include <spla/compiled/detail/views.h>
#include <spla/compiled/solver.h>
#include <spla/solve/solver.h>

namespace spla::compiled {

template <class T, class Space, class Index>
struct solver<T, Space, Index>::state : spla::solver<T, Space, Index> {
  static constexpr const char* name = "compiled::solver";

  explicit state(const solve_options& options)
      : spla::solver<T, Space, Index>(
            spla::solve_options{.iteration_limit = options.iteration_limit,
                                .max_factor_flops = options.max_factor_flops,
                                .max_factor_bytes = options.max_factor_bytes,
                                .progress = options.progress}) {}
};

template <class T, class Space, class Index>
solver<T, Space, Index>::solver(const solve_options& options)
    : state_(detail::make_state<state>(options)) {}

template <class T, class Space, class Index>
solve_report solver<T, Space, Index>::solve(const context& ctx, const matrix& A,
                                            columns_ref<T, Space> x,
                                            columns_ref<const T, Space> b) {
  state& own = detail::state_of(state::name, state_);
  const detail::plain_matrix plain(ctx, detail::solve_call, A);
  return detail::with_view(x, [&](const auto& to) {
    return detail::with_view(
        b, [&](const auto& from) { return own.solve(ctx, plain.view, to, from); });
  });
}

template <class T, class Space, class Index>
void solver<T, Space, Index>::solve_adjoint(const context& ctx, columns_ref<T, Space> x,
                                            columns_ref<const T, Space> b) {
  state& own = detail::state_of(state::name, state_);
  detail::with_view(x, [&](const auto& to) {
    detail::with_view(b, [&](const auto& from) { own.solve_adjoint(ctx, to, from); });
  });
}

template <class T, class Space, class Index>
const solve_report& solver<T, Space, Index>::report() const {
  return detail::state_of(state::name, state_).report();
}

}  // namespace spla::compiled
