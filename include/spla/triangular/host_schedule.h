// The order in which the host solves a triangle's rows, and the slices that threads may share.
#pragma once

#include <spla/backend/host/run_tasks.h>
#include <spla/primitives/copy_elements.h>
#include <spla/triangular/schedule.h>

#include <cstddef>
#include <numeric>
#include <vector>

namespace spla::detail {

// Levels of runs. A run is a few consecutive rows, which one thread solves in turn, so that they
// share cache lines. It depends on no other run of its level.
template <class Index>
class leveled_runs {
 public:
  explicit leveled_runs(const triangle_pattern<Index>& pattern)
      : levels_(pattern.size), starts_run_(pattern.size) {
    std::size_t run_start = 0;
    Index run_level = 0;
    for (std::size_t turn = 0; turn < pattern.size; ++turn) {
      const std::size_t row = pattern.in_turn(turn);
      const std::size_t count = pattern.dependencies(row);
      Index after_others = 0;
      bool needs_run = false;
      for (std::size_t rank = 0; rank < count; ++rank) {
        const auto needed = static_cast<std::size_t>(pattern.columns[pattern.entry(row, rank)]);
        if (pattern.in_turn(needed) >= run_start) {
          needs_run = true;
        } else {
          after_others = greater<Index>(after_others, levels_[needed] + 1);
        }
      }
      if (!needs_run || after_others > run_level || turn - run_start == longest_run) {
        run_level = needs_run ? greater<Index>(after_others, run_level + 1) : after_others;
        run_start = turn;
        starts_run_[row] = true;
      }
      levels_[row] = run_level;
      if (work_.size() == static_cast<std::size_t>(run_level)) work_.push_back(0);
      work_[run_level] += count + 1;
    }
  }

  [[nodiscard]] bool is_mostly_wide() const {
    std::size_t in_wide = 0;
    for (const std::size_t work : work_) in_wide += work >= wide_level ? work : 0;
    return 2 * in_wide > std::reduce(work_.begin(), work_.end());
  }

  // Orders the rows by level, and returns the slices. A wide level is cut between its runs, and
  // neighbouring narrow ones make one slice. A slice's gate is the first step of its level.
  std::vector<triangular_slice<Index>> arrange(const triangle_pattern<Index>& pattern,
                                               position_t<Index>* row_of_step) const {
    std::vector<std::size_t> ends(work_.size());
    for (const Index level : levels_) ++ends[level];
    std::exclusive_scan(ends.begin(), ends.end(), ends.begin(), std::size_t{0});
    for (std::size_t turn = 0; turn < pattern.size; ++turn) {
      const std::size_t row = pattern.in_turn(turn);
      row_of_step[ends[levels_[row]]++] = static_cast<position_t<Index>>(row);
    }
    std::vector<triangular_slice<Index>> slices;
    for (std::size_t level = 0; level < ends.size(); ++level) {
      const bool is_wide = work_[level] >= wide_level;
      if (!is_wide && level != 0 && work_[level - 1] < wide_level) continue;
      const std::size_t first = level == 0 ? 0 : ends[level - 1];
      const std::size_t rows =
          ceil_div(ends[level] - first, is_wide ? work_[level] / slice_work : 1);
      for (std::size_t step = first; step < ends[level];) {
        slices.push_back({static_cast<Index>(step), static_cast<Index>(first), 0});
        step += rows;
        while (step < ends[level] && !starts_run_[row_of_step[step]]) ++step;
      }
    }
    slices.push_back({static_cast<Index>(pattern.size), 0, 0});
    return slices;
  }

 private:
  static constexpr std::size_t longest_run = 64;
  static constexpr std::size_t slice_work = 512;
  static constexpr std::size_t wide_level = 8 * slice_work;  // it repays a barrier

  std::vector<Index> levels_;      // by row
  std::vector<bool> starts_run_;   // by row
  std::vector<std::size_t> work_;  // by level, in entries
};

// Rows stay in their stored order, with no slices, unless most of the work is in wide levels. One
// thread is faster in that order, and either gives the same bits.
template <class Index>
triangular_schedule<Index, host_memory> schedule_rows(const context& ctx, host_memory space,
                                                      const triangle_pattern<Index>& pattern) {
  triangular_schedule<Index, host_memory> schedule{{ctx, pattern.size}, {}};
  auto* const row_of_step = schedule.row_of_step.data();
  if (has_several_threads()) {
    if (const leveled_runs<Index> runs(pattern); runs.is_mostly_wide()) {
      schedule.slices = detail::upload<host_memory>(ctx, runs.arrange(pattern, row_of_step));
      return schedule;
    }
  }
  detail::for_each(ctx, space, pattern.size, [&](std::size_t step) {
    row_of_step[step] = static_cast<position_t<Index>>(pattern.in_turn(step));
  });
  return schedule;
}

}  // namespace spla::detail
