// Each front's rows, and where every update goes, as lists in the memory space of the work.
#pragma once

#include <spla/direct/symbolic/front_structure.h>
#include <spla/primitives/copy_elements.h>

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace spla::detail {

// A copy that may outlive the call. Waits.
template <class Space, class T>
buffer<T, Space> keep(const context& ctx, const std::vector<T>& list) {
  auto copy = detail::upload<Space>(ctx, list);
  copy.detach();
  return copy;
}

template <class Space, class T>
buffer<T, Space> keep(const context& ctx, const buffer<T, host_memory>& list) {
  auto copy = detail::clone_as<T, Space>(ctx, "copy", whole(list));
  copy.detach();
  return copy;
}

// What the two passes that fill a tree's lists work on.
struct front_links {
  static constexpr std::uint32_t team_size = 128;

  front_lists lists;
  const node_id* first_child;
  const node_id* next_sibling;
  front_row_id* row_in_parent;
  front_row_id* source_ends;  // each holds a row's count, then its start, and at last its end

  // Calls visit(id) for each row of each child's update, one child after another.
  template <class Team, class Visit>
  SPLA_HOST_DEVICE void for_each_source(const Team& team, const Visit& visit) const {
    for (node_id child = first_child[team.task]; child != no_node; child = next_sibling[child]) {
      const front below = lists.fronts[child];
      team.meet();
      for (std::uint32_t i = below.columns + team.member; i < below.rows; i += Team::size)
        visit(below.first_row + i);
    }
  }
};

struct find_rows_in_parent : front_links {
  std::uint32_t* front_of_row;
  front_row_id* row_of_column;

  template <class Team>
  SPLA_HOST_DEVICE void operator()(const Team& team) const {
    const front own = lists.fronts[team.task];
    for (std::uint32_t i = team.member; i < own.rows; i += Team::size) {
      const front_row_id id = own.first_row + i;
      front_of_row[id] = static_cast<std::uint32_t>(team.task);
      source_ends[id] = 0;
      if (i >= own.columns) continue;
      row_in_parent[id] = 0;
      row_of_column[own.first_column + i] = id;
    }
    const front_row_id last = own.first_row + own.rows - 1;
    front_row_id above = own.first_row;
    for_each_source(team, [&](front_row_id id) {
      // Rows mostly come in runs, which spares the search.
      above = last - above < Team::size ? last : above + Team::size;
      if (lists.pivot_row[above] != lists.pivot_row[id])
        above = lists.row_in(own, lists.pivot_row[id]);
      ++source_ends[row_in_parent[id] = above];
    });
  }
};

struct list_sources : front_links {
  front_row_id* sources;

  template <class Team>
  SPLA_HOST_DEVICE void operator()(const Team& team) const {
    for_each_source(team, [&](front_row_id id) { sources[source_ends[row_in_parent[id]]++] = id; });
  }
};

template <class Space>
struct front_tree {
  front_schedule schedule;
  buffer<front, Space> fronts;
  buffer<front_row_id, Space> row_of_vertex;
  buffer<front_row_id, Space> pivot_row;
  buffer<front_row_id, Space> row_of_column;
  buffer<std::uint32_t, Space> front_of_row;
  buffer<front_row_id, Space> row_in_parent;
  buffer<front_row_id, Space> source_starts;
  buffer<front_row_id, Space> sources;

  front_tree() = default;

  // Waits.
  front_tree(const context& ctx, front_schedule given, const front_structure& rows)
      : schedule(std::move(given)),
        fronts(detail::keep<Space>(ctx, schedule.fronts)),
        row_of_vertex(detail::keep<Space>(ctx, rows.row_of_vertex)),
        pivot_row(detail::keep<Space>(ctx, rows.pivot_row)),
        row_of_column(ctx, row_of_vertex.size()),
        front_of_row(ctx, pivot_row.size()),
        row_in_parent(ctx, pivot_row.size()),
        source_starts(ctx, pivot_row.size() + 1),
        sources(ctx, pivot_row.size() - row_of_vertex.size()) {
    for (auto* list : {&row_of_column, &front_of_row, &row_in_parent, &source_starts, &sources})
      list->detach();
    const auto first_child = detail::upload<Space>(ctx, rows.first_child);
    const auto next_sibling = detail::upload<Space>(ctx, rows.next_sibling);
    const auto ends = whole(source_starts).subarray(1, pivot_row.size());
    const front_links links{lists(), first_child.data(), next_sibling.data(), row_in_parent.data(),
                            ends.raw_data()};
    detail::clear_bytes(ctx, whole(source_starts).subarray(0, 1));
    detail::for_each_team(ctx, Space{}, fronts.size(),
                          find_rows_in_parent{links, front_of_row.data(), row_of_column.data()});
    detail::exclusive_scan(ctx, Space{}, ends);
    detail::for_each_team(ctx, Space{}, fronts.size(), list_sources{links, sources.data()});
    detail::wait_for_stream(ctx, Space{});
  }

  // An upper bound.
  static std::size_t bytes(const front_schedule& schedule) {
    return sizeof(front_row_id) * (5 * schedule.front_rows + 1 + schedule.order.size()) +
           sizeof(front) * schedule.fronts.size();
  }

  [[nodiscard]] std::size_t size() const { return row_of_column.size(); }

  [[nodiscard]] front_lists lists() const {
    return {fronts.data(),        front_of_row.data(), row_in_parent.data(),
            source_starts.data(), sources.data(),      pivot_row.data()};
  }
};

}  // namespace spla::detail
