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
#include <string_view>
#include <utility>
#include <vector>

namespace spla::detail {

// The host's copy of what `front_lists` points to, and of the other lists that the kernels read.
class front_indices {
 public:
  thread_filled<std::uint32_t> front_of_row;
  thread_filled<front_row_id> row_in_parent;
  thread_filled<front_row_id> source_starts;
  thread_filled<front_row_id> sources;
  thread_filled<front_row_id> row_of_column;
  thread_filled<front_row_id> row_of_vertex;
  thread_filled<front_row_id> pivot_row;
  std::vector<node_id> first_child;
  std::vector<node_id> next_sibling;

  front_indices(std::string_view call, const front_schedule& schedule, const host_pattern& graph)
      : front_of_row(checked_rows(call, schedule)),
        row_in_parent(schedule.front_rows),
        source_starts(schedule.front_rows + 1),
        sources(schedule.front_rows - schedule.order.size()),
        row_of_column(schedule.order.size()),
        row_of_vertex(schedule.order.size()),
        pivot_row(schedule.front_rows),
        first_child(schedule.fronts.size(), no_node),
        next_sibling(first_child) {
    std::vector<front_row_id> first_source(schedule.fronts.size() + 1);
    for (auto f = static_cast<node_id>(first_child.size()); f-- > 0;) {
      const node_id parent = schedule.parents[f];
      if (parent == no_node) continue;
      next_sibling[f] = std::exchange(first_child[parent], f);
      first_source[parent + 1] += static_cast<front_row_id>(schedule.fronts[f].update_rows());
    }
    std::partial_sum(first_source.begin(), first_source.end(), first_source.begin());
    for_each_node(static_cast<node_id>(schedule.fronts.size()), [&](node_id f) {
      const front& own = schedule.fronts[f];
      for (std::uint32_t j = 0; j < own.columns; ++j) {
        const std::uint32_t column = own.first_column + j;
        const front_row_id row = own.first_row + j;
        pivot_row[row] = row_of_column[column] = row_of_vertex[schedule.order[column]] = row;
      }
    });
    source_starts[0] = 0;
    for (const front_stage& stage : schedule.stages) {
      const std::size_t count = stage.end - stage.first;
      const std::size_t rows = schedule.rows_before(stage.end) - schedule.rows_before(stage.first);
      const std::size_t tasks = lesser(count, ceil_div(rows, host_piece / 16));
      run_tasks<row_lists>(0, tasks, [&](std::size_t task, row_lists& scratch) {
        for (auto k = count * task / tasks; k < count * (task + 1) / tasks; ++k) {
          const auto f = static_cast<std::uint32_t>(stage.first + k);
          list_rows(schedule, graph, f, scratch);
          link_children(schedule, f, first_source[f]);
        }
      });
    }
  }

  // An upper bound on the lists that go to the memory space.
  static std::size_t bytes(const front_schedule& schedule) {
    return sizeof(front_row_id) * (5 * schedule.front_rows + 1 + 2 * schedule.order.size()) +
           sizeof(front) * schedule.fronts.size();
  }

 private:
  struct row_lists {
    std::vector<front_row_id> rows;
    std::vector<front_row_id> joined;
  };

  static std::size_t checked_rows(std::string_view call, const front_schedule& schedule) {
    require_index_fits<front_row_id>(call, "the number of rows in all fronts",
                                     schedule.front_rows + 1);
    return schedule.front_rows;
  }

  [[nodiscard]] std::span<const front_row_id> update_of(const front& own) const {
    return {pivot_row.data() + own.first_row + own.columns, own.update_rows()};
  }

  // An update has the later rows of the children's updates and of the front's entries.
  void list_rows(const front_schedule& schedule, const host_pattern& graph, std::uint32_t f,
                 row_lists& scratch) const {
    const front& own = schedule.fronts[f];
    const front_row_id first_of_update = own.first_row + own.columns;
    auto& [rows, joined] = scratch;
    rows.clear();
    for (const node_id v : std::span(schedule.order).subspan(own.first_column, own.columns)) {
      for (const node_id w : graph[v]) {
        if (row_of_vertex[w] >= first_of_update) rows.push_back(row_of_vertex[w]);
      }
    }
    // A short update is sorted in, since a hub may have very many.
    const auto is_long = [&](std::span<const front_row_id> update) {
      return 8 * update.size() > own.update_rows();
    };
    const auto for_each_update = [&](const auto& visit) {
      for (node_id child = first_child[f]; child != no_node; child = next_sibling[child]) {
        const std::span<const front_row_id> update = update_of(schedule.fronts[child]);
        visit(update.subspan(detail::count_below(update.data(), update.size(), first_of_update)));
      }
    };
    for_each_update([&](std::span<const front_row_id> update) {
      if (!is_long(update)) rows.insert(rows.end(), update.begin(), update.end());
    });
    std::ranges::sort(rows);
    rows.erase(std::ranges::unique(rows).begin(), rows.end());
    for_each_update([&](std::span<const front_row_id> update) {
      if (!is_long(update) || rows.size() == own.update_rows()) return;
      joined.resize(own.update_rows());
      joined.erase(std::ranges::set_union(rows, update, joined.begin()).out, joined.end());
      rows.swap(joined);
    });
    std::ranges::copy(rows, pivot_row.data() + first_of_update);
    std::fill_n(front_of_row.data() + own.first_row, own.rows, f);
    std::fill_n(row_in_parent.data() + own.first_row, own.columns, 0);
  }

  void link_children(const front_schedule& schedule, std::uint32_t f, front_row_id source) const {
    const front& own = schedule.fronts[f];
    const front_lists lists{nullptr, nullptr, nullptr, nullptr, nullptr, pivot_row.data()};
    // Each holds a row's count, then its start, and at last its end.
    front_row_id* const ends = source_starts.data() + 1;
    std::fill_n(ends + own.first_row, own.rows, 0);
    for (node_id child = first_child[f]; child != no_node; child = next_sibling[child]) {
      const front& below = schedule.fronts[child];
      const bool is_short = 8 * below.update_rows() < own.rows;
      front_row_id above = own.first_row;
      for (auto id = below.first_row + below.columns; id < below.first_row + below.rows; ++id) {
        if (is_short) above = lists.row_in(own, pivot_row[id]);
        while (pivot_row[above] != pivot_row[id]) ++above;
        ++ends[row_in_parent[id] = above];
      }
    }
    for (front_row_id& end : std::span(ends + own.first_row, own.rows))
      end = std::exchange(source, source + end);
    for (node_id child = first_child[f]; child != no_node; child = next_sibling[child]) {
      const front& below = schedule.fronts[child];
      for (auto id = below.first_row + below.columns; id < below.first_row + below.rows; ++id)
        sources[ends[row_in_parent[id]]++] = id;
    }
  }
};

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
  buffer<front_row_id, Space> pivot_row;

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
        row_of_vertex(detail::keep<Space>(ctx, indices.row_of_vertex)),
        pivot_row(detail::keep<Space>(ctx, indices.pivot_row)) {}

  [[nodiscard]] std::size_t size() const { return row_of_column.size(); }

  [[nodiscard]] front_lists lists() const {
    return {fronts.data(),        front_of_row.data(), row_in_parent.data(),
            source_starts.data(), sources.data(),      pivot_row.data()};
  }
};

}  // namespace spla::detail
