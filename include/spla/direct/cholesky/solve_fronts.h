// Solves with L and then with its adjoint, stage by stage.
#pragma once

#include <spla/direct/cholesky/factor_fronts.h>
#include <spla/direct/cholesky/solve_steps.h>
#include <spla/direct/substitution/streamed_solve.h>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <ranges>

namespace spla::detail {

template <class T, class Space>
void substitute_large_front(const context& ctx, Space space, const front& own, const T* factor,
                            const dense_block<T>& work, bool is_forward) {
  const dense_block<const T> panel = panel_of(own, factor);
  const dense_block<const T> top = panel.top(own.columns);
  const dense_block<const T> below = panel.part(own.columns, 0, own.update_rows(), own.columns);
  const dense_block<T> x = work.part(own.first_row, 0, own.columns, work.cols);
  const dense_block<T> rest = work.part(own.first_row + own.columns, 0, below.rows, work.cols);
  if (is_forward) {
    detail::trsm(ctx, space, side::left, triangle::lower, 1, top, x);
    if (!below.empty()) detail::gemm(ctx, space, -1, below, x.read_only(), 1, rest);
  } else {
    if (!below.empty()) detail::gemm(ctx, space, -1, below.adjoint(), rest.read_only(), 1, x);
    detail::trsm(ctx, space, side::left, triangle::lower, 1, top.adjoint(), x);
  }
}

template <class T, class Space>
void substitute_stage(const context& ctx, const cholesky_tree<Space>& tree,
                      const front_stage& stage, const T* factor, const dense_block<T>& work,
                      bool is_forward) {
  const front_schedule& schedule = tree.schedule;
  const front_vectors<T> columns{work.data, work.pitch};
  detail::pass_rows_along(ctx, tree, stage, work, is_forward);
  bool has_small = false;
  for (std::size_t f = stage.first; f < stage.end; ++f) {
    if (schedule.fronts[f].panel_size() <= schedule.tuning.library_panel) {
      has_small = true;
    } else {
      detail::substitute_large_front(ctx, Space{}, schedule.fronts[f], factor, work, is_forward);
    }
  }
  detail::for_each_team(ctx, stage_runner(Space{}),
                        has_small ? (stage.end - stage.first) * work.cols : 0,
                        substitute_front<T>{tree.fronts.data() + stage.first, factor, columns,
                                            work.cols, schedule.tuning.library_panel, is_forward});
}

// Which of L and its adjoint to solve with. Either alone keeps the rows in A's order.
enum class substitution : std::uint8_t { both, forward, backward };

// x may be b itself. Column j is multiplied by 2^shifts[j] while it is in T. Does not wait.
template <class T, class Space, class X, class B>
void solve_fronts(const context& ctx, const cholesky_tree<Space>& tree,
                  const front_factor<T, Space>& factor, const dense_block<X>& x,
                  const dense_block<const B>& b, substitution which = substitution::both,
                  const int* shifts = nullptr) {
  if (b.empty()) return;
  const front_row_id* const places = tree.row_of_vertex.data();
  const T* const L = factor.data();
  const auto solve = [&](const dense_block<T>& work) {
    if constexpr (std::same_as<Space, device_memory>) {
      if (work.cols <= tree.schedule.tuning.most_streamed_sides) {
        for (const bool is_forward : {true, false}) {
          if (which == (is_forward ? substitution::backward : substitution::forward)) continue;
          const streamed_pass pass{0, tree.schedule.stages.size(), is_forward, false, !is_forward};
          detail::stream_pass(ctx, Space{}, tree, factor.plan(), pass, work);
        }
        return;
      }
    }
    for (const front_stage& stage : tree.schedule.stages) {
      if (which != substitution::backward)
        detail::substitute_stage(ctx, tree, stage, L, work, true);
    }
    for (const front_stage& stage : std::views::reverse(tree.schedule.stages)) {
      if (which != substitution::forward)
        detail::substitute_stage(ctx, tree, stage, L, work, false);
    }
  };
  detail::through_front_rows<T, Space>(ctx, tree.schedule.front_rows, places, places, x, b,
                                       {.columns = shifts}, solve);
}

}  // namespace spla::detail
