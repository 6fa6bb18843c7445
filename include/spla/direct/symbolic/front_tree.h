// Each front's rows, and where every update goes, as lists in the memory space of
// the work. Factors of any value type can share them.
#pragma once

#include <spla/backend/common/search.h>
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

// The rows of all fronts by front row, as columns of L. They rise within each front.
inline std::vector<node_id> list_front_rows(const front_schedule& schedule,
                                            const host_pattern& graph,
                                            const std::vector<node_id>& column_of) {
  const std::size_t count = schedule.fronts.size();
  std::vector<node_id> rows(schedule.front_rows);
  std::vector<node_id> first_child(count, no_node);
  std::vector<node_id> next_sibling(count, no_node);
  std::vector<std::size_t> listed_in(column_of.size(), count);
  node_id end_column = 0;
  for (std::size_t f = 0; f < count; ++f) {
    const front& own = schedule.fronts[f];
    const std::span<node_id> list(rows.data() + own.first_row, own.rows);
    std::iota(list.begin(), list.begin() + own.columns, end_column);
    end_column += static_cast<node_id>(own.columns);
    std::size_t length = own.columns;
    const auto add = [&](node_id row) {
      if (row >= end_column && std::exchange(listed_in[row], f) != f) list[length++] = row;
    };
    for (node_id child = first_child[f]; child != no_node; child = next_sibling[child]) {
      const front& below = schedule.fronts[child];
      for (std::size_t i = below.columns; i < below.rows; ++i) add(rows[below.first_row + i]);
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
  std::vector<std::uint32_t> front_of_row;
  std::vector<front_row_id> row_in_parent;
  std::vector<front_row_id> source_starts;
  std::vector<front_row_id> sources;
  std::vector<front_row_id> row_of_column;
  std::vector<front_row_id> row_of_vertex;
  std::vector<node_id> column_of;      // each vertex
  std::vector<node_id> column_of_row;  // each front row

  front_indices(const front_schedule& schedule, const host_pattern& graph)
      : column_of(inverse_permutation(schedule.order)),
        column_of_row(list_front_rows(schedule, graph, column_of)) {
    for (std::uint32_t f = 0; f < schedule.fronts.size(); ++f) {
      const front& own = schedule.fronts[f];
      front_of_row.insert(front_of_row.end(), own.rows, f);
      for (std::uint32_t j = 0; j < own.columns; ++j) row_of_column.push_back(own.first_row + j);
    }
    for (const node_id column : column_of) row_of_vertex.push_back(row_of_column[column]);
    link_updates(schedule);
  }

  // An upper bound on the lists that go to the memory space.
  static std::size_t bytes(const front_schedule& schedule) {
    return sizeof(front_row_id) * (4 * schedule.front_rows + 1 + 2 * schedule.order.size()) +
           sizeof(front) * schedule.fronts.size();
  }

  // The place within a front of the row that stands for a column of the factor.
  [[nodiscard]] std::size_t row_in(const front& own, node_id column) const {
    return detail::count_below(column_of_row.data() + own.first_row, own.rows, column);
  }

 private:
  void link_updates(const front_schedule& schedule) {
    const auto for_each_update_row = [&](const auto& visit) {
      for (std::size_t f = 0; f < schedule.fronts.size(); ++f) {
        const front& own = schedule.fronts[f];
        for (auto i = own.columns; i < own.rows; ++i) visit(own.first_row + i, schedule.parents[f]);
      }
    };
    row_in_parent.resize(schedule.front_rows);
    source_starts.resize(schedule.front_rows + 1);
    for_each_update_row([&](front_row_id front_row, node_id parent) {
      const front& above = schedule.fronts[parent];
      row_in_parent[front_row] =
          above.first_row + static_cast<front_row_id>(row_in(above, column_of_row[front_row]));
      ++source_starts[row_in_parent[front_row] + 1];
    });
    std::partial_sum(source_starts.begin(), source_starts.end(), source_starts.begin());
    sources.resize(source_starts.back());
    std::vector<front_row_id> next = source_starts;
    for_each_update_row([&](front_row_id front_row, node_id /*parent*/) {
      sources[next[row_in_parent[front_row]]++] = front_row;
    });
  }
};

// A copy that may outlive the call. Waits.
template <class Space, class T>
buffer<T, Space> keep(const context& ctx, const std::vector<T>& list) {
  auto copy = detail::upload<Space>(ctx, list);
  copy.detach();
  return copy;
}

template <class Space>
struct front_tree {
  front_schedule schedule;
  buffer<front, Space> fronts;
  buffer<std::uint32_t, Space> front_of_row;
  buffer<front_row_id, Space> row_in_parent;
  buffer<front_row_id, Space> source_starts;
  buffer<front_row_id, Space> sources;
  buffer<front_row_id, Space> row_of_column;
  buffer<front_row_id, Space> row_of_vertex;

  front_tree() = default;

  // Waits.
  front_tree(const context& ctx, front_schedule given, const front_indices& indices)
      : schedule(std::move(given)),
        fronts(detail::keep<Space>(ctx, schedule.fronts)),
        front_of_row(detail::keep<Space>(ctx, indices.front_of_row)),
        row_in_parent(detail::keep<Space>(ctx, indices.row_in_parent)),
        source_starts(detail::keep<Space>(ctx, indices.source_starts)),
        sources(detail::keep<Space>(ctx, indices.sources)),
        row_of_column(detail::keep<Space>(ctx, indices.row_of_column)),
        row_of_vertex(detail::keep<Space>(ctx, indices.row_of_vertex)) {}

  [[nodiscard]] std::size_t size() const { return row_of_column.size(); }

  [[nodiscard]] front_lists lists() const {
    return {fronts.data(), front_of_row.data(), row_in_parent.data(), source_starts.data(),
            sources.data()};
  }
};

}  // namespace spla::detail
