// The symbolic factorization: which unknown each front row stands for.
#pragma once

#include <spla/backend/common/search.h>
#include <spla/direct/symbolic/schedule.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

namespace spla::detail {

class front_structure {
 public:
  thread_filled<front_row_id> pivot_row;  // as in `front_lists`
  thread_filled<front_row_id> row_of_vertex;
  std::vector<node_id> first_child;
  std::vector<node_id> next_sibling;

  front_structure(std::string_view call, const front_schedule& schedule, const host_pattern& graph)
      : pivot_row(checked_rows(call, schedule)),
        row_of_vertex(schedule.order.size()),
        first_child(schedule.fronts.size(), no_node),
        next_sibling(first_child) {
    for (auto f = static_cast<node_id>(first_child.size()); f-- > 0;) {
      const node_id parent = schedule.parents[f];
      if (parent != no_node) next_sibling[f] = std::exchange(first_child[parent], f);
    }
    for_each_node(static_cast<node_id>(schedule.fronts.size()), [&](node_id f) {
      const front& own = schedule.fronts[f];
      for (std::uint32_t j = 0; j < own.columns; ++j) {
        const front_row_id row = own.first_row + j;
        pivot_row[row] = row_of_vertex[schedule.order[own.first_column + j]] = row;
      }
    });
    for (const front_stage& stage : schedule.stages) {
      const std::size_t count = stage.end - stage.first;
      const std::size_t rows = schedule.rows_before(stage.end) - schedule.rows_before(stage.first);
      const std::size_t tasks = lesser(count, ceil_div(rows, host_piece / 16));
      run_tasks<row_lists>(0, tasks, [&](std::size_t task, row_lists& scratch) {
        for (auto k = count * task / tasks; k < count * (task + 1) / tasks; ++k) {
          list_rows(schedule, graph, stage.first + k, scratch);
        }
      });
    }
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
  void list_rows(const front_schedule& schedule, const host_pattern& graph, std::size_t f,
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
  }
};

}  // namespace spla::detail
