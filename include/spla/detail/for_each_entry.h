// Visits the entries of any sparse format in parallel.
#pragma once

#include <spla/backend/slots.h>
#include <spla/detail/light_primitives.h>

#include <concepts>
#include <cstddef>

namespace spla::detail {

// Calls action(slot, row, column, value) for each entry.
template <class Space, class Slots, class Visit>
void for_each_entry(const context& ctx, Space space, const Slots& slots, const Visit& action) {
  const std::size_t run = std::same_as<Space, host_memory> ? 16 : Slots::run;
  detail::for_each(ctx, space, ceil_div(slots.count, run),
                   visit_run<Slots, Visit>{slots, action, run});
}

}  // namespace spla::detail
