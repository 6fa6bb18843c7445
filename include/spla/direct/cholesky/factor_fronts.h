// The numerical factorization, stage by stage.
#pragma once

#include <spla/backend/cuda/blas.h>
#include <spla/backend/cuda/lapack.h>
#include <spla/backend/host/blas.h>
#include <spla/backend/host/lapack.h>
#include <spla/core/interruption.h>
#include <spla/core/large_storage.h>
#include <spla/dense/detail/pivots.h>
#include <spla/direct/cholesky/cholesky_tree.h>
#include <spla/direct/cholesky/factor_steps.h>
#include <spla/direct/substitution/substitution.h>
#include <spla/direct/symbolic/front_team.h>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace spla::detail {

template <class Value, class T>
struct entry_to_factor {
  front_lists lists;
  const front_entry* entries;
  const Value* from;
  T* factor;
  real_t<T>* diagonal;

  SPLA_HOST_DEVICE void operator()(std::size_t k) const {
    const front_entry entry = entries[k];
    const front own = lists.fronts[lists.front_of_row[entry.column]];
    const std::size_t j = entry.column - own.first_row;
    const T value = detail::cast<T>(detail::read(from[entry.source / 2]));
    factor[own.panel + j * own.rows + (entry.row - own.first_row)] =
        entry.source % 2 != 0 ? spla::conj(value) : value;
    if (entry.row == entry.column) diagonal[own.first_column + j] = spla::real(value);
  }
};

template <class T>
struct factor_diagonal {
  front_lists lists;
  const front_row_id* row_of_column;
  const T* factor;

  SPLA_HOST_DEVICE real_t<T> operator[](std::size_t column) const {
    const front_row_id front_row = row_of_column[column];
    const front own = lists.fronts[lists.front_of_row[front_row]];
    return spla::real(
        factor[own.panel + (front_row - own.first_row) * (std::size_t{own.rows} + 1)]);
  }
};

template <class T>
struct sparse_pivot_over_diagonal {
  factor_diagonal<T> roots;
  const real_t<T>* entries;

  SPLA_HOST_DEVICE double operator()(std::size_t column) const {
    const double root = roots[column];
    return root > 0 ? root * root / entries[column] : 0;
  }
};

template <class T>
struct log_of_pivot {
  factor_diagonal<T> roots;

  SPLA_HOST_DEVICE double operator()(std::size_t column) const {
    return 2 * ::log(static_cast<double>(roots[column]));
  }
};

template <class T>
dense_block<T> panel_of(const front& own, T* factor) {
  return packed_block(factor + own.panel, own.rows, own.columns);
}

template <class T, class Space>
void factor_small_fronts(const context& ctx, const cholesky_tree<Space>& tree,
                         const front_stage& stage, const front_values<T>& values) {
  constexpr auto runner = stage_runner(Space{});
  const front_schedule& schedule = tree.schedule;
  const std::size_t first_row = schedule.rows_before(stage.first);
  const std::size_t first_tile = tree.tiles_before[stage.first];
  std::size_t end = stage.first_large;
  for (std::uint32_t first = 0;; first += front::step) {
    while (end > stage.first && schedule.fronts[end - 1].columns <= first) --end;
    if (end == stage.first) return;
    detail::for_each_team(
        ctx, runner, end - stage.first,
        factor_diagonal_block<T>{tree.fronts.data() + stage.first, values, first});
    detail::for_each(ctx, runner, schedule.rows_before(end) - first_row,
                     solve_panel_row<T>{tree.lists(), values, first_row, first});
    detail::for_each_team(
        ctx, runner, tree.tiles_before[end] - first_tile,
        update_tile<T>{tree.fronts.data(), tree.tiles.data() + first_tile, values, first});
  }
}

// Like the small fronts, it marks a pivot that is not positive and goes on. Waits.
template <class T, class Space>
void factor_large_front(const context& ctx, Space space, const front& own,
                        const front_values<T>& values) {
  const dense_block<T> panel = panel_of(own, values.storage);
  const dense_block<T> top = panel.top(own.columns);
  if (const library_info minor = detail::potrf(ctx, space, top); minor != 0) {
    detail::clear_bytes(ctx, array_view<T, Space>(&top(minor - 1, minor - 1), 1));
  }
  const std::size_t rows = own.update_rows();
  if (rows == 0) return;
  const dense_block<T> below = panel.part(own.columns, 0, rows, own.columns);
  detail::trsm(ctx, space, side::right, triangle::lower, 1, top.read_only().adjoint(), below);
  detail::herk(ctx, space, triangle::lower, -1, below.read_only(), 1,
               packed_block(values.storage + own.update, rows, rows));
}

// L, and the memory that making it needs.
template <class T, class Space>
class front_factor {
 public:
  front_factor() = default;

  // Waits.
  front_factor(const context& ctx, const front_schedule& schedule)
      : factor_(large_buffer<T, Space>(ctx, schedule.storage_size)),
        diagonal_(ctx, schedule.order.size()) {
    factor_.detach();
    diagonal_.detach();
    std::vector<factored_front<T>> fronts;
    fronts.reserve(schedule.fronts.size());
    for (const front& own : schedule.fronts) {
      fronts.push_back({factor_.data() + own.panel, nullptr, own.first_row, own.first_row,
                        own.first_row + own.columns, own.columns, own.columns, own.rows});
    }
    plan_ = {ctx, schedule, std::move(fronts)};
  }

  static double bytes(const front_schedule& schedule) {
    return sizeof(T) * static_cast<double>(schedule.storage_size) +
           sizeof(real_t<T>) * static_cast<double>(schedule.order.size()) +
           static_cast<double>(substitution_plan<T, Space>::bytes(schedule));
  }

  [[nodiscard]] bool empty() const { return factor_.size() == 0; }
  [[nodiscard]] const substitution_plan<T, Space>& plan() const { return plan_; }

  // Overwrites L from A's values, which must include the whole diagonal. Returns the pivot that is
  // least beside its element of A, or, with a size of 0, the first that is not positive. Waits.
  template <class Value>
  weak_pivot factor(const context& ctx, const cholesky_tree<Space>& tree, const Value* entries,
                    column_reducer<Space>& reducer) {
    const front_schedule& schedule = tree.schedule;
    const front_values<T> values{factor_.data()};
    for (std::size_t s = 0; s < schedule.stages.size(); ++s) {
      allow_interruption();
      const front_stage& stage = schedule.stages[s];
      const std::size_t panels = schedule.panels_before(stage.first);
      detail::clear_bytes(
          ctx, whole(factor_).subarray(panels, schedule.panels_before(stage.end) - panels));
      detail::for_each(ctx, stage_runner(Space{}), tree.entries.count(s),
                       entry_to_factor<Value, T>{tree.lists(), tree.entries.of(s), entries,
                                                 values.storage, diagonal_.data()});
      detail::for_each_column<Space>(
          ctx, schedule, stage,
          assemble_column<T>{tree.lists(), values, schedule.rows_before(stage.first)});
      detail::factor_small_fronts(ctx, tree, stage, values);
      for (std::size_t f = stage.first_large; f < stage.end; ++f) {
        allow_interruption();
        detail::factor_large_front(ctx, Space{}, schedule.fronts[f], values);
      }
    }
    return weakest_pivot(ctx, reducer, tree.size(),
                         sparse_pivot_over_diagonal<T>{diagonal_in(tree), diagonal_.data()});
  }

  // Waits.
  [[nodiscard]] double log_determinant(const context& ctx, const cholesky_tree<Space>& tree) const {
    return detail::reduce<double>(ctx, Space{}, tree.size(), log_of_pivot<T>{diagonal_in(tree)},
                                  sum_of_two{});
  }

 private:
  [[nodiscard]] factor_diagonal<T> diagonal_in(const cholesky_tree<Space>& tree) const {
    return {tree.lists(), tree.row_of_column.data(), factor_.data()};
  }

  buffer<T, Space> factor_;            // and the updates, while it is made
  buffer<real_t<T>, Space> diagonal_;  // of A
  substitution_plan<T, Space> plan_;
};

}  // namespace spla::detail
