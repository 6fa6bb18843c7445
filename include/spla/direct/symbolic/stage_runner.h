// Who runs the work of a stage.
#pragma once

#include <spla/primitives/primitives.h>

#include <cstddef>

namespace spla::detail {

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

}  // namespace spla::detail
