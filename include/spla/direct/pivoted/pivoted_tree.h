// The lists, in the memory space of the work, that take A's entries to the fronts and to the solve.
#pragma once

#include <spla/direct/pivoted/assemble.h>
#include <spla/direct/pivoted/pivoted_analysis.h>
#include <spla/direct/symbolic/front_tree.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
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
  std::vector<std::uint64_t> entries_before;  // each stage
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
        first_child(indices.first_child),
        next_sibling(indices.next_sibling) {
    const thread_filled<front_row_id> equations(this->size());
    for_each_node(analysis.pattern.size(), [&](node_id row) {
      equations[row] = indices.row_of_vertex[analysis.column_of_row[row]];
    });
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
  // Sorts the entries inside the blocks, or those outside, into groups, by counting. group_of(i, j)
  // and entry_of(k, i, j) take entry k's row and column as columns of the factor.
  template <class GroupOf, class EntryOf>
  static buffer<front_entry, Space> group_entries(const context& ctx,
                                                  const pivoted_analysis& analysis,
                                                  const front_indices& indices, bool inside,
                                                  const GroupOf& group_of, const EntryOf& entry_of,
                                                  std::vector<std::uint64_t>& starts) {
    const host_pattern& A = analysis.pattern;
    const std::size_t groups = starts.size() - 1;
    const std::size_t pieces =
        std::clamp<std::size_t>(A.columns.size() / (groups + host_piece), 1, 64);
    std::vector<std::uint64_t> places(pieces * groups);
    const auto for_each_entry = [&](const auto& visit) {
      detail::for_each_piece(pieces, [&](std::size_t piece) {
        for (auto row = A.size() * piece / pieces; row < A.size() * (piece + 1) / pieces; ++row) {
          const node_id own = analysis.column_of_row[row];
          for (auto k = A.offsets[row]; k < A.offsets[row + 1]; ++k) {
            const node_id column = A.columns[k];
            if (analysis.is_symmetric() && std::cmp_greater(column, row)) break;
            if ((analysis.blocks[own] == analysis.blocks[column]) != inside) continue;
            const node_id i = indices.column_of[own];
            const node_id j = indices.column_of[column];
            visit(places[piece * groups + group_of(i, j)], static_cast<std::uint64_t>(k), i, j);
          }
        }
      });
    };
    for_each_entry([](std::uint64_t& count, auto... /*entry*/) { ++count; });
    std::uint64_t total = 0;
    for (std::size_t group = 0; group < groups; ++group) {
      for (std::size_t k = group; k < places.size(); k += groups)
        places[k] = std::exchange(total, total + places[k]);
      starts[group + 1] = total;
    }
    const thread_filled<front_entry> sorted(total);
    for_each_entry(
        [&](std::uint64_t& place, auto... entry) { sorted[place++] = entry_of(entry...); });
    return detail::keep<Space>(ctx, sorted);
  }

  void list_entries(const context& ctx, const pivoted_analysis& analysis,
                    const front_indices& indices) {
    const front_schedule& plan = analysis.schedule;
    std::vector<std::uint32_t> stage_of_column;
    stage_of_column.reserve(this->size());
    for (std::uint32_t s = 0; s < plan.stages.size(); ++s) {
      for (auto f = plan.stages[s].first; f < plan.stages[s].end; ++f)
        stage_of_column.insert(stage_of_column.end(), plan.fronts[f].columns, s);
    }
    const auto entry_of = [&](std::uint64_t k, node_id i, node_id j) {
      const front_row_id pivot = indices.row_of_column[lesser(i, j)];
      const front& own = plan.fronts[indices.front_of_row[pivot]];
      const auto other =
          own.first_row + static_cast<front_row_id>(indices.row_in(own, greater(i, j)));
      if (i >= j) return front_entry{2 * k, other, pivot};
      return analysis.is_symmetric() ? front_entry{2 * k + 1, other, pivot}
                                     : front_entry{2 * k, pivot, other};
    };
    entries_before.resize(plan.stages.size() + 1);
    entries = group_entries(
        ctx, analysis, indices, true,
        [&](node_id i, node_id j) { return stage_of_column[lesser(i, j)]; }, entry_of,
        entries_before);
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
    const auto entry_of = [&](std::uint64_t k, node_id i, node_id j) {
      if (transposed) std::swap(i, j);
      return front_entry{2 * k, indices.row_of_column[i], indices.row_of_column[j]};
    };
    std::vector<std::uint64_t> starts(this->size() + 1);
    auto sorted = group_entries(
        ctx, analysis, indices, false, [&](node_id i, node_id j) { return transposed ? j : i; },
        entry_of, starts);
    return {detail::keep<Space>(ctx, starts), std::move(sorted)};
  }
};

}  // namespace spla::detail
