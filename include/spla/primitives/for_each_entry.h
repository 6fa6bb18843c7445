// Visits the entries of any sparse format in parallel.
#pragma once

#include <spla/backend/common/slots.h>
#include <spla/primitives/primitives.h>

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

// Index i stands for the i-th run of slots.
template <class Slots, class Predicate, std::size_t Run = 8>
struct run_has_match {
  static constexpr std::size_t run = Run;

  Slots slots;
  Predicate predicate;

  SPLA_HOST_DEVICE bool operator()(std::size_t i) const {
    bool found = false;
    slots.visit(i * run, lesser((i + 1) * run, slots.count),
                [&](std::size_t k, std::size_t row, std::size_t column, const auto& /*value*/) {
                  found = found || predicate(k, row, column);
                });
    return found;
  }
};

// Whether predicate(slot, row, column) holds for some entry of a checked matrix. Waits.
template <class Space, class Slots, class Predicate>
bool any_entry(const context& ctx, Space space, const Slots& slots, const Predicate& predicate) {
  using search = run_has_match<Slots, Predicate>;
  const std::size_t runs = ceil_div(slots.count, search::run);
  return detail::find_first(ctx, space, runs, search{slots, predicate}) != runs;
}

}  // namespace spla::detail
