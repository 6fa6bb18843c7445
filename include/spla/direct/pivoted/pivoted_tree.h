// The lists, in the memory space of the work, that take A's entries to the fronts and to the solve.
#pragma once

#include <spla/direct/pivoted/pivoted_analysis.h>
#include <spla/direct/symbolic/front_tree.h>
#include <spla/direct/symbolic/grouped_entries.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <utility>
#include <vector>

namespace spla::detail {

// The stages and the front rows that end with one diagonal block.
struct block_end {
  std::size_t stage;
  std::size_t row;
};

template <class Space>
struct pivoted_tree : front_tree<Space> {
  front_kind kind = front_kind::general;
  stage_entries<Space> entries;
  buffer<front_row_id, Space> row_of_equation;
  buffer<std::int8_t, Space> signs;  // for each front row, if they were given
  std::vector<block_end> block_ends;
  buffer<node_id, Space> block_of_row;  // of A, and then of each column; none if there is one block
  // The entries outside the diagonal blocks, by the front row of their row, and of their column.
  grouped_entries<Space> coupling;
  grouped_entries<Space> transposed_coupling;
  std::vector<std::uint32_t> dense_rows;  // at the end of each front's update
  std::vector<node_id> first_child;
  std::vector<node_id> next_sibling;

  pivoted_tree() = default;

  // A has the analysis's pattern. Waits.
  template <class Slots>
  pivoted_tree(const context& ctx, const pivoted_analysis& analysis, const front_structure& listed,
               const Slots& A)
      : front_tree<Space>(ctx, analysis.schedule, listed),
        kind(analysis.kind),
        first_child(listed.first_child),
        next_sibling(listed.next_sibling) {
    const thread_filled<front_row_id> equations(this->size());
    for_each_node(analysis.pattern.size(), [&](node_id row) {
      equations[row] = listed.row_of_vertex[analysis.column_of_row[row]];
    });
    row_of_equation = detail::keep<Space>(ctx, equations);
    if (const auto& given = analysis.settings.signs) {
      std::vector<std::int8_t> by_row(analysis.schedule.front_rows);
      for (std::size_t v = 0; v < given->size(); ++v) by_row[listed.row_of_vertex[v]] = (*given)[v];
      signs = detail::keep<Space>(ctx, by_row);
    }
    count_dense_rows(analysis, listed);
    find_blocks(ctx, analysis);
    list_entries(ctx, A);
  }

  // An upper bound.
  static std::size_t bytes(const pivoted_analysis& analysis) {
    const std::size_t rows = analysis.mark.num_rows;
    const std::size_t front_rows = analysis.schedule.front_rows;
    const std::size_t entries = analysis.pattern.columns.size();
    std::size_t total = front_tree<Space>::bytes(analysis.schedule) + sizeof(front_row_id) * rows +
                        (analysis.settings.signs ? front_rows : 0);
    // A symmetric factor reads the lower triangle, and `graph` has each of its edges twice.
    if (analysis.is_symmetric())
      return total + sizeof(front_entry) * (analysis.graph.columns.size() / 2 + rows);
    total += sizeof(front_entry) * entries;
    if (std::ranges::adjacent_find(analysis.blocks, std::not_equal_to()) == analysis.blocks.end())
      return total;
    return total + sizeof(front_entry) * entries + 8 * rows + 16 * (front_rows + 1);
  }

 private:
  template <class Slots>
  void list_entries(const context& ctx, const Slots& A) {
    const front_schedule& plan = this->schedule;
    const auto by = [&](entry_grouping grouping) {
      return entry_sorter{grouping,
                          kind == front_kind::general ? triangle::both : triangle::lower,
                          this->lists(),
                          row_of_equation.data(),
                          this->row_of_vertex.data(),
                          block_of_row.data(),
                          this->size()};
    };
    entries = {ctx, plan, A, by(entry_grouping::stage)};
    if (block_of_row.size() == 0) return;
    coupling = {ctx, A, plan.front_rows, by(entry_grouping::row)};
    transposed_coupling = {ctx, A, plan.front_rows, by(entry_grouping::column)};
  }

  void count_dense_rows(const pivoted_analysis& analysis, const front_structure& listed) {
    std::vector<bool> is_dense(analysis.schedule.front_rows);
    for (node_id v = 0; v < analysis.graph.size(); ++v) {
      if (analysis.graph.is_dense(v)) is_dense[listed.row_of_vertex[v]] = true;
    }
    for (const front& own : analysis.schedule.fronts) {
      const front_row_id last = own.first_row + own.rows - 1;
      std::uint32_t count = 0;
      while (count < own.update_rows() && is_dense[listed.pivot_row[last - count]]) ++count;
      dense_rows.push_back(count);
    }
  }

  void find_blocks(const context& ctx, const pivoted_analysis& analysis) {
    const front_schedule& plan = analysis.schedule;
    std::size_t column = 0;
    for (std::size_t s = 0; s < plan.stages.size(); ++s) {
      const bool goes_on =
          s != 0 && analysis.blocks[plan.order[column]] == analysis.blocks[plan.order[column - 1]];
      if (goes_on) block_ends.pop_back();
      for (auto f = plan.stages[s].first; f < plan.stages[s].end; ++f)
        column += plan.fronts[f].columns;
      block_ends.push_back({s + 1, plan.rows_before(plan.stages[s].end)});
    }
    if (block_ends.size() == 1) return;
    std::vector<node_id> blocks;
    blocks.reserve(2 * analysis.blocks.size());
    for (const node_id v : analysis.column_of_row) blocks.push_back(analysis.blocks[v]);
    blocks.insert(blocks.end(), analysis.blocks.begin(), analysis.blocks.end());
    block_of_row = detail::keep<Space>(ctx, blocks);
  }
};

}  // namespace spla::detail
