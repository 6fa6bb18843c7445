// The lists, in the memory space of the work, that take A's entries to the fronts and to the solve.
#pragma once

#include <spla/direct/pivoted/assemble.h>
#include <spla/direct/pivoted/pivoted_analysis.h>
#include <spla/direct/symbolic/front_tree.h>

#include <cstddef>
#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

namespace spla::detail {

// The entries outside the diagonal blocks, by the row of A or of its transpose that they are in.
// Rows and columns are named by their front rows.
template <class Space>
struct block_coupling {
  buffer<std::uint64_t, Space> starts;  // for each column of the factor; none if there is one block
  buffer<front_entry, Space> entries;
};

// The stages and the columns of the factor that end with one diagonal block.
struct block_end {
  std::size_t stage;
  std::size_t column;
};

template <class Space>
struct pivoted_tree : front_tree<Space> {
  front_kind kind = front_kind::general;
  buffer<front_entry, Space> entries;
  std::vector<std::uint64_t> entries_before;  // each front
  buffer<front_row_id, Space> row_of_equation;
  buffer<std::int8_t, Space> signs;  // for each front row, if they were given
  std::vector<block_end> block_ends;
  buffer<node_id, Space> block_of_row;  // of A, and then of each column; none if there is one block
  block_coupling<Space> coupling;
  block_coupling<Space> transposed_coupling;
  std::vector<std::uint32_t> dense_rows;  // at the end of each front's update
  std::vector<node_id> first_child;
  std::vector<node_id> next_sibling;

  pivoted_tree() = default;

  // Waits.
  pivoted_tree(const context& ctx, const pivoted_analysis& analysis, const front_indices& indices)
      : front_tree<Space>(ctx, analysis.schedule, indices),
        kind(analysis.kind),
        first_child(analysis.schedule.fronts.size(), no_node),
        next_sibling(first_child) {
    for (auto f = static_cast<node_id>(first_child.size()); f-- > 0;) {
      const node_id parent = analysis.schedule.parents[f];
      if (parent != no_node) next_sibling[f] = std::exchange(first_child[parent], f);
    }
    std::vector<front_row_id> equations;
    for (const node_id v : analysis.column_of_row) equations.push_back(indices.row_of_vertex[v]);
    row_of_equation = detail::keep<Space>(ctx, equations);
    if (const auto& given = analysis.settings.signs) {
      std::vector<std::int8_t> by_row(analysis.schedule.front_rows);
      for (std::size_t v = 0; v < given->size(); ++v)
        by_row[indices.row_of_vertex[v]] = (*given)[v];
      signs = detail::keep<Space>(ctx, by_row);
    }
    count_dense_rows(analysis, indices);
    list_entries(ctx, analysis, indices);
    find_blocks(analysis);
    if (block_ends.size() == 1) return;
    std::vector<node_id> blocks;
    blocks.reserve(2 * analysis.blocks.size());
    for (const node_id v : analysis.column_of_row) blocks.push_back(analysis.blocks[v]);
    blocks.insert(blocks.end(), analysis.blocks.begin(), analysis.blocks.end());
    block_of_row = detail::keep<Space>(ctx, blocks);
    coupling = list_coupling(ctx, analysis, indices, false);
    transposed_coupling = list_coupling(ctx, analysis, indices, true);
  }

  // An upper bound.
  static std::size_t bytes(const pivoted_analysis& analysis) {
    const std::size_t copies = analysis.is_symmetric() ? 1 : 2;
    return front_indices::bytes(analysis.schedule) + analysis.schedule.front_rows +
           copies * (sizeof(front_entry) * analysis.pattern.columns.size() +
                     16 * (analysis.mark.num_rows + 1));
  }

 private:
  // Calls visit(k, i, j), with columns of the factor, for the entries inside or outside the blocks.
  template <class Visit>
  static void for_each_entry(const pivoted_analysis& analysis, const front_indices& indices,
                             bool inside, const Visit& visit) {
    const host_pattern& A = analysis.pattern;
    for (node_id row = 0; row < A.size(); ++row) {
      const node_id own = analysis.column_of_row[row];
      for (auto k = A.offsets[row]; k < A.offsets[row + 1]; ++k) {
        const node_id column = A.columns[k];
        if (analysis.is_symmetric() && column > row) break;
        if ((analysis.blocks[own] == analysis.blocks[column]) != inside) continue;
        visit(static_cast<std::uint64_t>(k), indices.column_of[own], indices.column_of[column]);
      }
    }
  }

  // A counting sort. list(visit) calls visit(group, entry) for each entry.
  template <class List>
  static std::vector<front_entry> group_entries(std::size_t groups, const List& list,
                                                std::vector<std::uint64_t>& starts) {
    starts.assign(groups + 2, 0);
    list([&](std::size_t group, const front_entry& /*entry*/) { ++starts[group + 2]; });
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    std::vector<front_entry> sorted(starts.back());
    list([&](std::size_t group, const front_entry& entry) { sorted[starts[group + 1]++] = entry; });
    starts.pop_back();
    return sorted;
  }

  void list_entries(const context& ctx, const pivoted_analysis& analysis,
                    const front_indices& indices) {
    const std::vector<front>& all = analysis.schedule.fronts;
    const auto list = [&](const auto& visit) {
      for_each_entry(analysis, indices, true, [&](std::uint64_t k, front_row_id i, front_row_id j) {
        const bool crosses = analysis.is_symmetric() && i < j;
        visit(indices.front_of_row[indices.row_of_column[lesser(i, j)]],
              crosses ? front_entry{2 * k + 1, j, i} : front_entry{2 * k, i, j});
      });
    };
    std::vector<front_entry> sorted = group_entries(all.size(), list, entries_before);
    std::vector<front_row_id> row_here(this->size());
    for (std::size_t f = 0; f < all.size(); ++f) {
      for (front_row_id id = all[f].first_row; id < all[f].first_row + all[f].rows; ++id)
        row_here[indices.column_of_row[id]] = id;
      for (auto k = entries_before[f]; k < entries_before[f + 1]; ++k) {
        sorted[k] = {sorted[k].source, row_here[sorted[k].row], row_here[sorted[k].column]};
      }
    }
    entries = detail::keep<Space>(ctx, sorted);
  }

  void count_dense_rows(const pivoted_analysis& analysis, const front_indices& indices) {
    const auto is_dense = [&](front_row_id id) {
      return analysis.graph.is_dense(analysis.schedule.order[indices.column_of_row[id]]);
    };
    for (const front& own : analysis.schedule.fronts) {
      std::uint32_t count = 0;
      while (count < own.update_rows() && is_dense(own.first_row + own.rows - 1 - count)) ++count;
      dense_rows.push_back(count);
    }
  }

  void find_blocks(const pivoted_analysis& analysis) {
    const front_schedule& plan = analysis.schedule;
    std::size_t column = 0;
    for (std::size_t s = 0; s < plan.stages.size(); ++s) {
      const bool goes_on =
          s != 0 && analysis.blocks[plan.order[column]] == analysis.blocks[plan.order[column - 1]];
      if (goes_on) block_ends.pop_back();
      for (auto f = plan.stages[s].first; f < plan.stages[s].end; ++f)
        column += plan.fronts[f].columns;
      block_ends.push_back({s + 1, column});
    }
  }

  block_coupling<Space> list_coupling(const context& ctx, const pivoted_analysis& analysis,
                                      const front_indices& indices, bool transposed) const {
    const auto list = [&](const auto& visit) {
      for_each_entry(analysis, indices, false, [&](std::uint64_t k, node_id i, node_id j) {
        if (transposed) std::swap(i, j);
        visit(i, front_entry{2 * k, indices.row_of_column[i], indices.row_of_column[j]});
      });
    };
    std::vector<std::uint64_t> starts;
    const std::vector<front_entry> sorted = group_entries(this->size(), list, starts);
    return {detail::keep<Space>(ctx, starts), detail::keep<Space>(ctx, sorted)};
  }
};

}  // namespace spla::detail
