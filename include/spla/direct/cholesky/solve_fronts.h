// Solves with L and then with its adjoint, stage by stage.
#pragma once

#include <spla/direct/cholesky/factor_fronts.h>
#include <spla/direct/cholesky/solve_steps.h>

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
  const std::size_t first_row = schedule.rows_before(stage.first);
  const std::size_t front_rows = schedule.rows_before(stage.end) - first_row;
  detail::for_each(ctx, stage_runner(Space{}), front_rows * work.cols,
                   pass_row_along<T>{tree.lists(), columns, first_row, front_rows, is_forward});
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

template <class B, class T>
struct move_row_to_front {
  const front_row_id* front_rows;
  scaled_block<B> from;
  std::size_t first;
  dense_block<T> work;

  SPLA_HOST_DEVICE void operator()(std::size_t row) const {
    for (std::size_t j = 0; j < work.cols; ++j) {
      detail::write(work(front_rows[row], j), from.value(row, first + j));
    }
  }
};

template <class X, class T>
struct move_row_from_front {
  const front_row_id* front_rows;
  dense_block<T> work;
  const int* shifts;
  std::size_t first;
  dense_block<X> to;

  SPLA_HOST_DEVICE void operator()(std::size_t row) const {
    for (std::size_t j = 0; j < work.cols; ++j) {
      const auto value = detail::cast<wide_t<T>>(work(front_rows[row], j));
      detail::write(to(row, first + j), times_two_to(value, -shift_at(shifts, first + j)));
    }
  }
};

// Which of L and its adjoint to solve with. Either alone keeps the rows in A's order.
enum class substitution : std::uint8_t { both, forward, backward };

inline constexpr std::size_t most_sides_at_once = 16;

// x may be b itself. Column j is multiplied by 2^shifts[j] while it is in T. Does not wait.
template <class T, class Space, class X, class B>
void solve_fronts(const context& ctx, const cholesky_tree<Space>& tree,
                  const front_factor<T, Space>& factor, const dense_block<X>& x,
                  const dense_block<const B>& b, substitution which = substitution::both,
                  const int* shifts = nullptr) {
  if (b.empty()) return;
  const std::size_t front_rows = tree.schedule.front_rows;
  const front_row_id* const places = tree.row_of_vertex.data();
  const T* const L = factor.data();
  const buffer<T, Space> memory(ctx, front_rows * lesser(b.cols, most_sides_at_once));
  for (std::size_t first = 0; first < b.cols; first += most_sides_at_once) {
    const std::size_t count = lesser(b.cols - first, most_sides_at_once);
    const dense_block<T> work = packed_block(memory.data(), front_rows, count);
    detail::clear_bytes(ctx, whole(memory));
    detail::for_each(ctx, Space{}, b.rows,
                     move_row_to_front<B, T>{places, {b, nullptr, shifts}, first, work});
    for (const front_stage& stage : tree.schedule.stages) {
      if (which != substitution::backward)
        detail::substitute_stage(ctx, tree, stage, L, work, true);
    }
    for (const front_stage& stage : std::views::reverse(tree.schedule.stages)) {
      if (which != substitution::forward)
        detail::substitute_stage(ctx, tree, stage, L, work, false);
    }
    detail::for_each(ctx, Space{}, x.rows,
                     move_row_from_front<X, T>{places, work, shifts, first, x});
  }
}

}  // namespace spla::detail
