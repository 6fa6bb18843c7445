// Who runs the work of a stage, and how a team shares out a front.
#pragma once

#include <spla/direct/symbolic/schedule.h>
#include <spla/primitives/primitives.h>

#include <cstddef>
#include <cstdint>

namespace spla::detail {

// How a team spreads over a block: up to a warp down each column, and the warps across.
template <class Team>
struct team_grid {
  static constexpr std::uint32_t lanes = Team::size < 32 ? Team::size : 32;
  static constexpr std::uint32_t groups = Team::size / lanes;

  std::uint32_t lane;
  std::uint32_t group;

  SPLA_HOST_DEVICE explicit team_grid(const Team& team)
      : lane(Team::size == 1 ? 0 : team.member % lanes),
        group(Team::size == 1 ? 0 : team.member / lanes) {}
};

// Adds part of a column of a child's update to its parent. `places` are the front rows that the
// elements go to, and `to` is the element of front row `top`.
template <class Team, class T>
SPLA_HOST_DEVICE void extend_add(const Team& team, const T* from, const front_row_id* places,
                                 std::size_t count, T* to, front_row_id top) {
  constexpr std::size_t batch = 4;  // loads go first, since a store might change what follows
  std::size_t i = team.member;
  for (; i + (batch - 1) * Team::size < count; i += batch * Team::size) {
    front_row_id at[batch];
    T sums[batch];
    SPLA_UNROLL()
    for (std::size_t k = 0; k < batch; ++k) {
      at[k] = places[i + k * Team::size] - top;
      sums[k] = from[i + k * Team::size] + to[at[k]];
    }
    SPLA_UNROLL()
    for (std::size_t k = 0; k < batch; ++k) to[at[k]] = sums[k];
  }
  for (; i < count; i += Team::size) to[places[i] - top] += from[i];
}

// A BLAS has threads of its own. Taking turns with OpenMP's, hundreds of times a factor, leaves
// each set spinning on the other's cores, so short work between BLAS calls stays on one thread.
struct calling_thread {};

constexpr calling_thread stage_runner(host_memory /*space*/) { return {}; }
constexpr device_memory stage_runner(device_memory space) { return space; }

template <class Function>
void for_each(const context& /*ctx*/, calling_thread /*runner*/, std::size_t count,
              const Function function) {
  for (std::size_t i = 0; i < count; ++i) function(i);
}

template <class Work>
void for_each_team(const context& /*ctx*/, calling_thread /*runner*/, std::size_t tasks,
                   const Work work) {
  for (std::size_t task = 0; task < tasks; ++task) detail::run_as_team_of_one(work, task);
}

// Gives a team to each row of the stage's fronts, for the column that goes with it.
template <class Space, class Work>
void for_each_column(const context& ctx, const front_schedule& schedule, const front_stage& stage,
                     const Work& work) {
  constexpr std::size_t rows_worth_all_threads = 2048;
  const std::size_t count = schedule.rows_before(stage.end) - schedule.rows_before(stage.first);
  if (schedule.fronts[stage.end - 1].rows >= rows_worth_all_threads) {
    detail::for_each_team(ctx, Space{}, count, work);
  } else {
    detail::for_each_team(ctx, stage_runner(Space{}), count, work);
  }
}

}  // namespace spla::detail
