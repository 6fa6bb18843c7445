// The schedule's lists in the memory space of the work. Factors of any value type can share them.
#pragma once

#include <spla/detail/host_lists.h>
#include <spla/direct/detail/front_indices.h>

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace spla::detail {

template <class Space>
struct front_tree {
  front_schedule schedule;
  std::vector<std::size_t> tiles_before;
  buffer<front, Space> fronts;
  buffer<front_tile, Space> tiles;
  buffer<std::uint32_t, Space> front_of_slot;
  buffer<slot_number, Space> slot_in_parent;
  buffer<slot_number, Space> source_starts;
  buffer<slot_number, Space> sources;
  buffer<slot_number, Space> slot_of_column;
  buffer<slot_number, Space> slot_of_vertex;
  buffer<std::uint64_t, Space> entry_places;

  front_tree() = default;

  // Waits.
  front_tree(const context& ctx, front_schedule given, const host_pattern& A, triangle part)
      : schedule(std::move(given)) {
    front_indices indices(schedule, A, part);
    const auto keep = [&](auto& to, const auto& list) {
      to = detail::upload<Space>(ctx, list);
      to.detach();
    };
    tiles_before = std::move(indices.tiles_before);
    keep(fronts, schedule.fronts);
    keep(tiles, indices.tiles);
    keep(front_of_slot, indices.front_of_slot);
    keep(slot_in_parent, indices.slot_in_parent);
    keep(source_starts, indices.source_starts);
    keep(sources, indices.sources);
    keep(slot_of_column, indices.slot_of_column);
    keep(slot_of_vertex, indices.slot_of_vertex);
    keep(entry_places, indices.entry_places);
  }

  [[nodiscard]] std::size_t size() const { return slot_of_column.size(); }

  [[nodiscard]] front_lists lists() const {
    return {fronts.data(), front_of_slot.data(), slot_in_parent.data(), source_starts.data(),
            sources.data()};
  }
};

}  // namespace spla::detail
