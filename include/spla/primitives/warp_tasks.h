// Gives each of a list of tasks to some lanes of a warp, or to one host thread.
#pragma once

#include <spla/backend/cuda/for_each_row.h>
#include <spla/backend/host/for_each_row.h>

#include <cstddef>
#include <cstdint>

namespace spla::detail {

inline constexpr std::uint32_t whole_warp = 32;

// Calls work(team) with `team.row` from 0 to count - 1. `weight` is about how many items a task
// has. With a whole warp each, a team that has no row may return at once.
template <class Space, class Work>
void for_each_task(const context& ctx, Space space, std::size_t count, std::uint32_t lanes,
                   const Work& work, std::uint32_t weight = row_tier::least_capacity) {
  if (count == 0) return;
  detail::for_each_row(ctx, space, row_tier{nullptr, count, weight, lanes}, 0, work);
}

// Gives every member the sum over its team, added in a fixed order.
template <class T>
SPLA_HOST_DEVICE T sum_over_team(const row_team& team, T mine) {
  for (std::uint32_t gap = team.size / 2; gap != 0; gap /= 2) {
    mine += team.from(mine, team.member ^ gap);
  }
  return mine;
}

}  // namespace spla::detail
