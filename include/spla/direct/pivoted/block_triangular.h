// The block triangular form of a matrix whose rows are matched to its columns. Only the diagonal
// blocks need to be factored; the entries below them are used as they are in each solve.
#pragma once

#include <spla/direct/symbolic/symmetric_graph.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace spla::detail {

// Vertex v stands for column v and its matched row. Its level is 0 if its strongly connected
// component needs no other, and otherwise one more than that of any it needs. This is Tarjan's
// search, without recursion.
inline std::vector<node_id> component_levels(const host_pattern& A,
                                             const std::vector<node_id>& row_of_column) {
  struct visit {
    node_id vertex;
    node_id number;
    std::int64_t next_entry;
  };
  constexpr node_id finished = INT32_MAX;
  std::vector<node_id> lowest(A.size(), no_node);
  std::vector<node_id> levels(A.size());
  std::vector<node_id> open;
  std::vector<visit> path;
  node_id count = 0;
  const auto enter = [&](node_id v) {
    path.push_back({v, lowest[v] = count++, A.offsets[row_of_column[v]]});
    open.push_back(v);
  };
  for (node_id root = 0; root < A.size(); ++root) {
    if (lowest[root] == no_node) enter(root);
    while (!path.empty()) {
      const node_id v = path.back().vertex;
      if (auto& k = path.back().next_entry; k < A.offsets[row_of_column[v] + 1]) {
        const node_id w = A.columns[k];
        if (lowest[w] == no_node) {
          enter(w);  // the entry is looked at again afterwards
          continue;
        }
        lowest[v] = lesser(lowest[v], lowest[w]);
        levels[v] = greater(levels[v], levels[w] + (lowest[w] == finished ? 1 : 0));
        ++k;
        continue;
      }
      const bool heads_component = lowest[v] == path.back().number;
      path.pop_back();
      for (node_id member = no_node; heads_component && member != v; open.pop_back()) {
        member = open.back();
        lowest[member] = finished;
        levels[member] = levels[v];
      }
    }
  }
  return levels;
}

// The diagonal block of each vertex. A row has entries only in its own block and earlier ones. A
// solve takes the blocks in turn, so past about `most_blocks` levels the small ones are joined.
inline std::vector<node_id> triangular_blocks(const host_pattern& A,
                                              const std::vector<node_id>& row_of_column,
                                              std::size_t most_blocks) {
  std::vector<node_id> blocks = component_levels(A, row_of_column);
  if (blocks.empty()) return blocks;
  std::vector<std::size_t> sizes(std::ranges::max(blocks) + 1);
  if (sizes.size() <= most_blocks) return blocks;
  for (const node_id level : blocks) ++sizes[level];
  const std::size_t share = ceil_div(2 * blocks.size(), most_blocks);
  std::vector<node_id> block_of_level(sizes.size());
  std::size_t held = sizes[0];
  for (std::size_t level = 1; level < sizes.size(); ++level) {
    const bool starts_block = held + sizes[level] > share;
    block_of_level[level] = block_of_level[level - 1] + (starts_block ? 1 : 0);
    held = (starts_block ? 0 : held) + sizes[level];
  }
  for (node_id& block : blocks) block = block_of_level[block];
  return blocks;
}

// The graph of B + B^T, where B is the diagonal blocks of the matched matrix.
inline host_pattern graph_of_blocks(const host_pattern& A,
                                    const std::vector<node_id>& column_of_row,
                                    const std::vector<node_id>& blocks) {
  return graph_of_edges(A.size(), [&](const auto& visit) {
    for (node_id row = 0; row < A.size(); ++row) {
      const node_id own = column_of_row[row];
      for (const node_id column : A[row]) {
        if (blocks[column] == blocks[own]) visit(own, column);
      }
    }
  });
}

}  // namespace spla::detail
