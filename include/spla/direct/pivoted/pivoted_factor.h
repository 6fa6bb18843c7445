// The numerical factorization with pivoting, stage by stage.
#pragma once

#include <spla/core/interruption.h>
#include <spla/direct/pivoted/front_layout.h>
#include <spla/direct/pivoted/library_steps.h>
#include <spla/direct/substitution/substitution.h>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace spla::detail {

// For each row's id, its pivot and the id of that pivot's column. A 2 x 2 pivot gives two numbers
// with its determinant as their product and, if it is Hermitian, the signs of its eigenvalues.
template <class T>
struct list_pivots {
  static constexpr std::uint32_t team_size = 32;

  pivoted_fronts<T> all;
  T* pivots;
  front_row_id* columns;

  template <class Team>
  SPLA_HOST_DEVICE void operator()(const Team& team) const {
    const front_matrix<T> F = all.matrix(team.task);
    for (std::uint32_t k = team.member; k < all.progress[team.task].eliminated(); k += Team::size) {
      const std::uint32_t width = all.is_symmetric() ? F.pivot_width(k) : 1;
      columns[F.row_ids[k]] = all.is_symmetric() ? F.row_ids[k] : F.column_ids[k];
      if (width == 1) pivots[F.row_ids[k]] = F(k, k);
      if (width != 2) continue;
      const T sign = spla::real(F(k, k) + F(k + 1, k + 1)) < 0 ? -1 : 1;
      pivots[F.row_ids[k]] = sign;
      pivots[F.row_ids[k + 1]] =
          sign * (F(k, k) * F(k + 1, k + 1) - F(k, k + 1) * mirror_of(all.kind, F(k, k + 1)));
    }
  }
};

// Follows the delayed rows of one stage's fronts. `latest` has two places for each id, as the
// result has for each summed row.
template <class T>
struct link_delayed_rows {
  static constexpr std::uint32_t team_size = 32;

  pivoted_fronts<T> all;
  std::size_t first_front;
  std::uint32_t* latest;
  std::uint32_t* delayed_from;

  template <class Team>
  SPLA_HOST_DEVICE void operator()(const Team& team) const {
    const std::size_t f = first_front + team.task;
    const pivoted_front<T> own = all.fronts[f];
    for (std::uint32_t side = 0; side < (all.is_symmetric() ? 1U : 2U); ++side) {
      for (std::uint32_t i = team.member; i < own.summed; i += Team::size) {
        const std::size_t id = own.ids[side * own.summed + i];
        const std::size_t place = own.summed_before + i;
        if (id < all.lists.fronts[f].first_row)
          delayed_from[2 * place + side] = latest[2 * id + side];
        latest[2 * id + side] = static_cast<std::uint32_t>(place);
      }
    }
  }
};

// L and U, and the memory that making them needs.
template <class T, class Space>
class pivoted_factor {
 public:
  front_layout<T, Space> layout;
  substitution_plan<T, Space> plan;

  pivoted_factor() = default;
  pivoted_factor(const context& ctx, const pivoted_analysis& analysis) : layout(ctx, analysis) {}

  // The elements in the panels.
  [[nodiscard]] std::size_t size() const {
    return layout.stages.empty() ? 0 : layout.stages.back().factor_size;
  }

  // Factors a matrix that is scaled to entries of about 1; with a threshold of 0, by the tree's
  // signs. Gives up and returns false once delayed pivots take the size past `most_size`. A
  // border's front is only assembled, and the factor then serves no solve. Waits.
  template <class Value>
  bool factor(const context& ctx, const pivoted_tree<Space>& tree, const Value* values,
              float threshold, std::size_t most_size, bool may_delay = true) {
    rule_ = {tree.kind, threshold, threshold == 0 ? tree.signs.data() : nullptr, may_delay};
    steps_.assign(tree.schedule.stages.size(), {});
    for (std::size_t s = 0; s < tree.schedule.stages.size(); ++s) {
      allow_interruption();
      if (s == layout.stages.size()) {
        plan = {};
        if (!layout.add_stage(ctx, tree, most_size)) return false;
      }
      const stage_work work = work_of(ctx, tree, s);
      assemble(work, tree, s, values);
      if (tree.schedule.has_border && s + 1 == tree.schedule.stages.size()) return true;
      eliminate(work, steps_[s]);
      bool is_as_before = true;
      for (std::size_t f = work.range.first; f < work.range.end; ++f) {
        const std::uint32_t count = progress_[f - work.range.first].eliminated();
        if (std::exchange(layout.eliminated[f], count) != count) is_as_before = false;
      }
      update(work);
      if (is_as_before) continue;
      layout.stages.resize(s + 1);
      plan = {};
    }
    plan_solves(ctx, tree);
    return true;
  }

  // Factors new values by the launches of the last `factor`, which was not allowed to delay. The
  // pivots are still chosen anew. Does not wait.
  template <class Value>
  void repeat(const context& ctx, const pivoted_tree<Space>& tree, const Value* values) const {
    for (std::size_t s = 0; s < steps_.size(); ++s) {
      const stage_work work = work_of(ctx, tree, s);
      assemble(work, tree, s, values);
      for (const std::size_t count : steps_[s]) take_step(work, count);
      finish_fronts(work, work.range.first);
      update(work);
    }
  }

 private:
  static constexpr auto runner = stage_runner(Space{});

  struct stage_work {
    const context& ctx;
    const front_stage& range;
    const stage_layout<T, Space>& stage;
    pivoted_fronts<T> all;
    pivot_rule rule;
    const front_tuning& tuning;
  };

  [[nodiscard]] stage_work work_of(const context& ctx, const pivoted_tree<Space>& tree,
                                   std::size_t s) const {
    stage_work work{ctx,   tree.schedule.stages[s], layout.stages[s], layout.for_kernels(tree),
                    rule_, tree.schedule.tuning};
    if (work.stage.scratch != nullptr) work.all.scratch = work.stage.scratch;
    if (rule_.threshold < good_pivot) work.all.dense_weight = 1 / static_cast<float>(tree.size());
    return work;
  }

  // Waits.
  void plan_solves(const context& ctx, const pivoted_tree<Space>& tree) {
    const front_schedule& schedule = tree.schedule;
    if (plan.empty()) {
      std::vector<factored_front<T>> fronts;
      fronts.reserve(schedule.fronts.size());
      for (std::size_t f = 0; f < schedule.fronts.size(); ++f) {
        const pivoted_front<T>& own = layout.fronts[f];
        const front& planned = schedule.fronts[f];
        fronts.push_back({own.panel, own.ids, schedule.front_rows + own.summed_before,
                          planned.first_row, planned.first_row + planned.columns,
                          layout.eliminated[f], own.summed, own.rows});
      }
      plan = {ctx, schedule, std::move(fronts)};
    }
    if constexpr (!std::same_as<Space, host_memory>) {
      if (layout.stages.back().summed != tree.size()) link_delayed(ctx, tree);
    }
  }

  void link_delayed(const context& ctx, const pivoted_tree<Space>& tree) {
    const front_schedule& schedule = tree.schedule;
    const std::size_t summed = layout.stages.back().summed;
    require_index_fits<std::uint32_t>("direct", "the number of delayed pivots", summed);
    if (plan.delayed_from.size() == 0) {
      plan.delayed_from = {ctx, 2 * summed};
      plan.delayed_from.detach();
    }
    const buffer<std::uint32_t, Space> latest(ctx, 2 * schedule.front_rows);
    for (const front_stage& stage : schedule.stages) {
      detail::for_each_team(ctx, runner, stage.end - stage.first,
                            link_delayed_rows<T>{layout.for_kernels(tree), stage.first,
                                                 latest.data(), plan.delayed_from.data()});
    }
  }

  template <class Value>
  static void assemble(const stage_work& work, const pivoted_tree<Space>& tree, std::size_t s,
                       const Value* values) {
    const auto& [ctx, range, stage, all, rule, tuning] = work;
    detail::clear_bytes(ctx, array_view<T, Space>(stage.panels, stage.panel_size));
    detail::for_each(ctx, runner, tree.entries.count(s),
                     place_entry<Value, T>{all, tree.entries.of(s), values});
    detail::for_each_column<Space>(
        ctx, tree.schedule, range,
        assemble_pivoted_column<T>{all, tree.schedule.rows_before(range.first)});
    detail::for_each_team(ctx, runner, stage.delayed.size(),
                          move_delayed_pivots<T>{all, stage.delayed.data()});
  }

  // One step of the first `count` stepped fronts.
  void take_step(const stage_work& work, std::size_t count) const {
    allow_interruption();
    const auto& [ctx, range, stage, all, rule, tuning] = work;
    const stepped_front& last = stage.stepped[count - 1];
    const complete_rows<T> complete{all, stage.strips.data(), layout.orders(),
                                    !tuning.steps_use_blas};
    detail::for_each_team(
        ctx, runner, count,
        factor_block<T>{all, rule, stage.stepped_numbers.data(), layout.orders()});
    if constexpr (std::same_as<Space, host_memory>) {
      if (tuning.steps_use_blas) {
        for (std::size_t k = 0, strip = 0; k < count; ++k) {
          const std::uint32_t f = stage.stepped[k].front;
          detail::divide_below_by_blas(ctx, all, f, layout.orders()[f], rule.threshold);
          while (strip < stage.stepped[k].strips_end) detail::run_as_team_of_one(complete, strip++);
          detail::finish_step_by_blas(ctx, all, f);
        }
        return;
      }
    }
    detail::for_each_team(
        ctx, runner, last.strips_end,
        divide_below<T>{all, rule.threshold, stage.strips.data(), layout.orders()});
    detail::for_each_team(ctx, runner, last.strips_end, complete);
    detail::for_each_team(ctx, runner, last.tiles_end,
                          subtract_pivots<T>{all, stage.tiles.data(), false});
  }

  // Waits.
  void read_progress(const stage_work& work) {
    progress_.resize(work.range.end - work.range.first);
    detail::copy_elements(work.ctx, "copy",
                          array_view<const front_progress, Space>(
                              work.all.progress + work.range.first, progress_.size()),
                          spla::make_array1d_view(progress_));
  }

  // Takes the steps that would do if no pivot failed, then more for as long as much is left, and
  // leaves the rest to one team for each front. Lists the steps in `taken`. Waits.
  void eliminate(const stage_work& work, std::vector<std::size_t>& taken) {
    constexpr std::size_t few_elements = 4096;
    const std::vector<stepped_front>& stepped = work.stage.stepped;
    for (std::size_t count = stepped.size(), first = 0; count != 0; first += front::step) {
      while (count != 0 && layout.fronts[stepped[count - 1].front].summed <= first) --count;
      if (count != 0) take_step(work, taken.emplace_back(count));
    }
    for (;;) {
      read_progress(work);
      std::size_t count = 0;
      std::size_t columns = 0;
      for (std::size_t k = 0; k < stepped.size(); ++k) {
        const pivoted_front<T>& own = layout.fronts[stepped[k].front];
        const front_progress next = progress_[stepped[k].front - work.range.first].next(own.summed);
        if (next.width == 0 || std::size_t{own.summed - next.done} * own.rows <= few_elements)
          continue;
        count = k + 1;
        columns = greater<std::size_t>(columns, next.end - next.done);
      }
      if (count == 0) break;
      for (std::size_t first = 0; first < columns; first += front::step)
        take_step(work, taken.emplace_back(count));
    }
    for (std::size_t k = 0; k < progress_.size(); ++k) {
      if (progress_[k].eliminated() == layout.fronts[work.range.first + k].summed) continue;
      finish_fronts(work, work.range.first + k);
      read_progress(work);
      break;
    }
  }

  static void finish_fronts(const stage_work& work, std::size_t first) {
    detail::for_each_team(work.ctx, runner, work.range.end - first,
                          finish_front<T>{work.all, work.rule, first});
  }

  void update(const stage_work& work) const {
    const auto& [ctx, range, stage, all, rule, tuning] = work;
    detail::for_each_team(ctx, runner, stage.update_tiles.size(),
                          subtract_pivots<T>{all, stage.update_tiles.data(), true});
    for (std::size_t f = range.first; f < range.end; ++f) {
      const pivoted_front<T>& own = layout.fronts[f];
      if (front_work(own.rows, own.summed) <= tuning.product_flops) continue;
      detail::subtract_by_blas(ctx, Space{}, update_product(all, own, layout.eliminated[f]));
    }
  }

  pivot_rule rule_{};
  std::vector<std::vector<std::size_t>> steps_;  // for each stage, the fronts in each of its steps
  std::vector<front_progress> progress_;         // of the fronts of one stage
};

}  // namespace spla::detail
