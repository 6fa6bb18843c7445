// Gives each task to a team of one thread.
#pragma once

#include <spla/backend/host/for_each.h>
#include <spla/backend/common/team.h>

#include <cstddef>

namespace spla::detail {

template <class Work>
void run_as_team_of_one(const Work& work, std::size_t task) {
  if constexpr (requires { typename Work::team_memory; }) {
    thread_local typename Work::team_memory memory;
    work(team<1>{task, 0}, memory);
  } else {
    work(team<1>{task, 0});
  }
}

template <class Work>
void for_each_team(const context& /*ctx*/, host_memory /*space*/, std::size_t tasks,
                   const Work& work) {
  detail::for_each_piece(tasks, [&](std::size_t task) { detail::run_as_team_of_one(work, task); });
}

}  // namespace spla::detail
