// The elimination tree of an ordered graph, and the length of each column of its factor. Both take
// time nearly in proportion to the graph, however large the factor.
#pragma once

#include <spla/direct/detail/symmetric_graph.h>

#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

namespace spla::detail {

// Columns are numbered in postorder, which changes nothing of the fill.
struct elimination_tree {
  std::vector<node> vertices;  // of each column
  std::vector<node> parents;
  std::vector<node> lengths;  // with the diagonal
};

inline std::vector<node> tree_parents(const host_pattern& graph, const std::vector<node>& order) {
  const std::vector<node> column_of = inverse_permutation(order);
  std::vector<node> parents(order.size(), no_node);
  std::vector<node> highest_known(order.size(), no_node);
  for (node row = 0; row < graph.size(); ++row) {
    for (const node neighbour : graph[order[row]]) {
      for (node at = column_of[neighbour]; at != no_node && at < row;) {
        const node above = std::exchange(highest_known[at], row);
        if (above == no_node) parents[at] = row;
        at = above;
      }
    }
  }
  return parents;
}

// The new number of each node of a forest whose parents come after their children.
inline std::vector<node> postorder_numbers(const std::vector<node>& parents) {
  const auto size = static_cast<node>(parents.size());
  std::vector<node> spans(size, 1);
  for (node v = 0; v < size; ++v) {
    if (parents[v] != no_node) spans[parents[v]] += spans[v];
  }
  std::vector<node> numbers(size);
  std::vector<node> ends(size);  // of the range that is still free for each node's children
  node roots_end = size;
  for (node v = size - 1; v >= 0; --v) {
    node& end = parents[v] != no_node ? ends[parents[v]] : roots_end;
    ends[v] = numbers[v] = end - 1;
    end -= spans[v];
  }
  return numbers;
}

// Row i of the factor is the union of the paths from its entries up to i. Counting +1 at each entry,
// -1 where two successive paths meet and -1 above i makes a subtree's sum the rows that reach its root.
inline std::vector<node> column_lengths(const host_pattern& graph, const elimination_tree& tree) {
  const node size = graph.size();
  const std::vector<node> column_of = inverse_permutation(tree.vertices);
  std::vector<std::int64_t> counts(size);
  std::vector<node> last_entry(size, no_node);
  std::vector<node> joined(size);
  std::iota(joined.begin(), joined.end(), 0);
  const auto unfinished_ancestor = [&](node at) {
    while (joined[at] != at) at = joined[at] = joined[joined[at]];
    return at;
  };
  std::vector<node> lengths(size);
  for (node column = 0; column < size; ++column) {
    const auto add_entry = [&](node row) {
      ++counts[column];
      const node before = std::exchange(last_entry[row], column);
      if (before != no_node) --counts[unfinished_ancestor(before)];
    };
    add_entry(column);
    for (const node neighbour : graph[tree.vertices[column]]) {
      if (column_of[neighbour] > column) add_entry(column_of[neighbour]);
    }
    lengths[column] = static_cast<node>(counts[column]);
    if (const node parent = tree.parents[column]; parent != no_node) {
      counts[parent] += counts[column] - 1;
      joined[column] = parent;
    }
  }
  return lengths;
}

// `order` lists the vertices as they are eliminated.
inline elimination_tree analyse_tree(const host_pattern& graph, const std::vector<node>& order) {
  const std::vector<node> parents = tree_parents(graph, order);
  const std::vector<node> numbers = postorder_numbers(parents);
  elimination_tree tree{order, parents, {}};
  for (node v = 0; v < graph.size(); ++v) {
    tree.vertices[numbers[v]] = order[v];
    tree.parents[numbers[v]] = parents[v] != no_node ? numbers[parents[v]] : no_node;
  }
  tree.lengths = column_lengths(graph, tree);
  return tree;
}

}  // namespace spla::detail
