// Gives each task to a team of one thread.
#pragma once

#include <spla/backend/common/team.h>
#include <spla/backend/host/for_each.h>
#include <spla/core/buffer.h>

#include <cstddef>
#include <cstdint>

namespace spla::detail {

// Memory that a thread keeps from call to call. Each use names its own Purpose.
template <class T, class Purpose>
T* thread_workspace(std::size_t count) {
  thread_local buffer<T, host_memory> kept;
  if (kept.size() < count) kept = {default_context(), count};
  return kept.data();
}

template <class Work>
void run_as_team_of_one(const Work& work, std::size_t task) {
  if constexpr (requires { typename Work::team_memory; }) {
    thread_local typename Work::team_memory memory;
    work(team<1>{{}, task, 0}, memory);
  } else {
    work(team<1>{{}, task, 0});
  }
}

template <class Work>
void for_each_team(const context& /*ctx*/, host_memory /*space*/, std::size_t tasks,
                   const Work& work) {
  detail::for_each_piece(tasks, [&](std::size_t task) { detail::run_as_team_of_one(work, task); });
}

inline std::size_t most_team_workspace(const context& /*ctx*/, host_memory /*space*/) {
  return largest_size;
}

template <class Work>
void for_each_team(const context& /*ctx*/, host_memory /*space*/, const lane_tasks& tasks,
                   const Work& work) {
  const auto per_piece = ceil_div<std::size_t>(host_piece, tasks.capacity);
  detail::for_each_piece(ceil_div(tasks.count, per_piece), [&](std::size_t piece) {
    auto* const workspace = thread_workspace<std::byte, lane_team>(tasks.workspace_bytes);
    const std::size_t end = lesser(tasks.count, (piece + 1) * per_piece);
    for (std::size_t task = piece * per_piece; task < end; ++task) {
      work(lane_team{{1, true, tasks.capacity, workspace},
                     tasks.numbers != nullptr ? tasks.numbers[task] : task,
                     0});
    }
  });
}

}  // namespace spla::detail
