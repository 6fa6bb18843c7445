// Each front's rows, and where every entry and every update goes, as lists in the memory space of
// the work. Factors of any value type can share them.
#pragma once

#include <spla/backend/common/search.h>
#include <spla/backend/host/for_each.h>
#include <spla/direct/symbolic/schedule.h>
#include <spla/primitives/copy_elements.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

namespace spla::detail {

// Where an entry of A goes in L: twice the element's number, plus 1 if it crosses the diagonal.
inline constexpr std::uint64_t unread_entry = UINT64_MAX;

// The rows of all fronts by slot, as columns of L. They rise within each front.
inline std::vector<node_id> front_rows(const front_schedule& schedule, const host_pattern& graph,
                                       const std::vector<node_id>& column_of) {
  const std::size_t count = schedule.fronts.size();
  std::vector<node_id> rows(schedule.slots);
  std::vector<node_id> first_child(count, no_node);
  std::vector<node_id> next_sibling(count, no_node);
  std::vector<std::size_t> listed_in(column_of.size(), count);
  node_id end_column = 0;
  for (std::size_t f = 0; f < count; ++f) {
    const front& own = schedule.fronts[f];
    const std::span<node_id> list(rows.data() + own.first_slot, own.rows);
    std::iota(list.begin(), list.begin() + own.columns, end_column);
    end_column += static_cast<node_id>(own.columns);
    std::size_t length = own.columns;
    const auto add = [&](node_id row) {
      if (row >= end_column && std::exchange(listed_in[row], f) != f) list[length++] = row;
    };
    for (node_id child = first_child[f]; child != no_node; child = next_sibling[child]) {
      const front& below = schedule.fronts[child];
      for (std::size_t i = below.columns; i < below.rows; ++i) add(rows[below.first_slot + i]);
    }
    for (const node_id column : list.first(own.columns)) {
      for (const node_id neighbour : graph[schedule.order[column]]) add(column_of[neighbour]);
    }
    std::ranges::sort(list.subspan(own.columns));
    if (const node_id parent = schedule.parents[f]; parent != no_node) {
      next_sibling[f] = std::exchange(first_child[parent], static_cast<node_id>(f));
    }
  }
  return rows;
}

// The host's copy of what `front_lists` points to, and of the other lists that the kernels read.
class front_indices {
 public:
  std::vector<std::uint32_t> front_of_slot;
  std::vector<slot_number> slot_in_parent;
  std::vector<slot_number> source_starts;
  std::vector<slot_number> sources;
  std::vector<slot_number> slot_of_column;
  std::vector<slot_number> slot_of_vertex;
  std::vector<std::uint64_t> entry_places;
  std::vector<front_tile> tiles;
  std::vector<std::size_t> tiles_before{0};  // each front

  front_indices(const front_schedule& schedule, const host_pattern& A, triangle part)
      : column_of_(inverse_permutation(schedule.order)),
        rows_(front_rows(schedule, symmetric_graph(A, part), column_of_)) {
    for (const front_stage& stage : schedule.stages) {
      for (std::size_t f = stage.first; f < stage.end; ++f) {
        list_front(schedule.fronts[f], static_cast<std::uint32_t>(f), f < stage.first_large);
      }
    }
    for (const node_id column : column_of_) slot_of_vertex.push_back(slot_of_column[column]);
    link_updates(schedule);
    place_entries(schedule, A, part);
  }

  // An upper bound on the lists that go to the memory space.
  static std::size_t bytes(const front_schedule& schedule, std::size_t entries) {
    const std::size_t fronts = schedule.fronts.size();
    return sizeof(slot_number) * (4 * schedule.slots + 1 + 2 * schedule.order.size()) +
           sizeof(std::uint64_t) * entries + sizeof(front) * fronts +
           sizeof(front_tile) * (schedule.slots / front::tile + 2 * fronts);
  }

 private:
  void list_front(const front& own, std::uint32_t number, bool is_tiled) {
    front_of_slot.insert(front_of_slot.end(), own.rows, number);
    for (std::uint32_t j = 0; j < own.columns; ++j) slot_of_column.push_back(own.first_slot + j);
    if (is_tiled) {
      for (auto j = front::step; j < own.columns; j += front::tile) tiles.push_back({number, j});
      for (auto j = own.columns; j < own.rows; j += front::tile) tiles.push_back({number, j});
    }
    tiles_before.push_back(tiles.size());
  }

  [[nodiscard]] std::size_t row_in(const front& own, node_id row) const {
    return detail::count_below(rows_.data() + own.first_slot, own.rows, row);
  }

  void link_updates(const front_schedule& schedule) {
    const auto for_each_update_row = [&](const auto& visit) {
      for (std::size_t f = 0; f < schedule.fronts.size(); ++f) {
        const front& own = schedule.fronts[f];
        for (auto i = own.columns; i < own.rows; ++i)
          visit(own.first_slot + i, schedule.parents[f]);
      }
    };
    slot_in_parent.resize(schedule.slots);
    source_starts.resize(schedule.slots + 1);
    for_each_update_row([&](slot_number slot, node_id parent) {
      const front& above = schedule.fronts[parent];
      slot_in_parent[slot] =
          above.first_slot + static_cast<slot_number>(row_in(above, rows_[slot]));
      ++source_starts[slot_in_parent[slot] + 1];
    });
    std::partial_sum(source_starts.begin(), source_starts.end(), source_starts.begin());
    sources.resize(source_starts.back());
    std::vector<slot_number> next = source_starts;
    for_each_update_row([&](slot_number slot, node_id /*parent*/) {
      sources[next[slot_in_parent[slot]]++] = slot;
    });
  }

  void place_entries(const front_schedule& schedule, const host_pattern& A, triangle part) {
    entry_places.assign(A.columns.size(), unread_entry);
    detail::for_each(default_context(), host_memory{}, A.size(), [&](std::size_t row) {
      for (auto k = A.offsets[row]; k < A.offsets[row + 1]; ++k) {
        if (!is_in_part(part, static_cast<node_id>(row), A.columns[k])) continue;
        const node_id i = column_of_[row];
        const node_id j = column_of_[A.columns[k]];
        const slot_number slot = slot_of_column[lesser(i, j)];
        const front& own = schedule.fronts[front_of_slot[slot]];
        const std::size_t element =
            own.panel + std::size_t{slot - own.first_slot} * own.rows + row_in(own, greater(i, j));
        entry_places[k] = 2 * element + (i < j ? 1 : 0);
      }
    });
  }

  std::vector<node_id> column_of_;
  std::vector<node_id> rows_;
};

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
