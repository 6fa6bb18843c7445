// The elimination tree of an ordered graph, and the length of each column of its factor. Both take
// time nearly in proportion to the graph, however large the factor.
#pragma once

#include <spla/direct/symbolic/symmetric_graph.h>

#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

namespace spla::detail {

// Columns are numbered in postorder, which changes nothing of the fill.
struct elimination_tree {
  std::vector<node_id> vertices;  // of each column
  std::vector<node_id> parents;
  std::vector<node_id> lengths;  // with the diagonal
};

inline std::vector<node_id> tree_parents(const host_pattern& graph,
                                         const std::vector<node_id>& order) {
  const std::vector<node_id> column_of = inverse_permutation(order);
  std::vector<node_id> parents(order.size(), no_node);
  std::vector<node_id> highest_known(order.size(), no_node);
  for (node_id row = 0; row < graph.size(); ++row) {
    for (const node_id neighbour : graph[order[row]]) {
      for (node_id at = column_of[neighbour]; at != no_node && at < row;) {
        const node_id above = std::exchange(highest_known[at], row);
        if (above == no_node) parents[at] = row;
        at = above;
      }
    }
  }
  return parents;
}

// The new number of each node of a forest whose parents come after their children.
inline std::vector<node_id> postorder_numbers(const std::vector<node_id>& parents) {
  const auto size = static_cast<node_id>(parents.size());
  std::vector<node_id> spans(size, 1);
  for (node_id v = 0; v < size; ++v) {
    if (parents[v] != no_node) spans[parents[v]] += spans[v];
  }
  std::vector<node_id> numbers(size);
  std::vector<node_id> ends(size);  // of the range that is still free for each node_id's children
  node_id roots_end = size;
  for (node_id v = size - 1; v >= 0; --v) {
    node_id& end = parents[v] != no_node ? ends[parents[v]] : roots_end;
    ends[v] = numbers[v] = end - 1;
    end -= spans[v];
  }
  return numbers;
}

// Row i of the factor is the union of the paths from its entries up to i. Counting +1 at each
// entry, -1 where two successive paths meet and -1 above i makes a subtree's sum the rows that
// reach its root.
inline std::vector<node_id> column_lengths(const host_pattern& graph,
                                           const elimination_tree& tree) {
  const node_id size = graph.size();
  const std::vector<node_id> column_of = inverse_permutation(tree.vertices);
  std::vector<std::int64_t> counts(size);
  std::vector<node_id> last_entry(size, no_node);
  std::vector<node_id> joined(size);
  std::iota(joined.begin(), joined.end(), 0);
  const auto unfinished_ancestor = [&](node_id at) {
    while (joined[at] != at) at = joined[at] = joined[joined[at]];
    return at;
  };
  std::vector<node_id> lengths(size);
  for (node_id column = 0; column < size; ++column) {
    const auto add_entry = [&](node_id row) {
      ++counts[column];
      const node_id before = std::exchange(last_entry[row], column);
      if (before != no_node) --counts[unfinished_ancestor(before)];
    };
    add_entry(column);
    for (const node_id neighbour : graph[tree.vertices[column]]) {
      if (column_of[neighbour] > column) add_entry(column_of[neighbour]);
    }
    lengths[column] = static_cast<node_id>(counts[column]);
    if (const node_id parent = tree.parents[column]; parent != no_node) {
      counts[parent] += counts[column] - 1;
      joined[column] = parent;
    }
  }
  return lengths;
}

// `order` lists the vertices as they are eliminated.
inline elimination_tree analyse_tree(const host_pattern& graph, const std::vector<node_id>& order) {
  const std::vector<node_id> parents = tree_parents(graph, order);
  const std::vector<node_id> numbers = postorder_numbers(parents);
  elimination_tree tree{order, parents, {}};
  for (node_id v = 0; v < graph.size(); ++v) {
    tree.vertices[numbers[v]] = order[v];
    tree.parents[numbers[v]] = parents[v] != no_node ? numbers[parents[v]] : no_node;
  }
  tree.lengths = column_lengths(graph, tree);
  return tree;
}

}  // namespace spla::detail
