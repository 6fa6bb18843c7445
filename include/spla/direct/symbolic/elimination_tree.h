// The elimination tree of an ordered graph, and the length of each column of its factor. Both take
// time nearly in proportion to the graph, however large the factor.
#pragma once

#include <spla/backend/common/shared_words.h>
#include <spla/backend/host/run_tasks.h>
#include <spla/direct/symbolic/symmetric_graph.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace spla::detail {

// Columns are numbered in postorder, which changes nothing of the fill.
struct elimination_tree {
  std::vector<node_id> vertices;  // of each column
  std::vector<node_id> parents;
  std::vector<node_id> lengths;  // with the diagonal
};

// Liu's algorithm. A range of columns that meets no earlier one is worked on a thread of its own,
// and the columns that join such ranges afterwards.
inline std::vector<node_id> tree_parents(const host_pattern& graph,
                                         const std::vector<node_id>& order) {
  const std::vector<node_id> column_of = inverse_permutation(order);
  std::vector<node_id> starts(order.size());  // of the shortest such range that ends at each column
  for_each_row(graph, [&](node_id column, no_scratch /*unused*/) {
    starts[column] = column;
    for (const node_id w : graph[order[column]])
      starts[column] = lesser(starts[column], column_of[w]);
  });
  for (node_id column = 0; column < graph.size(); ++column) {
    node_id start = column;
    while (starts[column] < start) start = starts[start - 1];
    starts[column] = start;
  }
  const node_id longest = greater(graph.size() / 64, static_cast<node_id>(host_piece));
  std::vector<std::pair<node_id, node_id>> ranges;
  std::vector<node_id> joining;
  for (node_id end = graph.size(); end > 0;) {
    if (end - starts[end - 1] > longest) {
      joining.push_back(--end);
      continue;
    }
    if (ranges.empty() || ranges.back().first != end || ranges.back().second - end > longest / 4)
      ranges.emplace_back(end, end);
    ranges.back().first = end = starts[end - 1];
  }

  std::vector<node_id> parents(order.size(), no_node);
  std::vector<node_id> highest_known(order.size(), no_node);
  const auto add_row = [&](node_id row) {
    for (const node_id neighbour : graph[order[row]]) {
      for (node_id at = column_of[neighbour]; at != no_node && at < row;) {
        const node_id above = std::exchange(highest_known[at], row);
        if (above == no_node) parents[at] = row;
        at = above;
      }
    }
  };
  detail::for_each_piece(ranges.size(), [&](std::size_t k) {
    for (node_id row = ranges[k].first; row < ranges[k].second; ++row) add_row(row);
  });
  for (std::size_t k = joining.size(); k-- > 0;) add_row(joining[k]);
  return parents;
}

// The number of nodes in each subtree of a forest whose parents come after their children.
inline std::vector<node_id> subtree_sizes(const std::vector<node_id>& parents) {
  std::vector<node_id> sizes(parents.size(), 1);
  for (std::size_t v = 0; v < parents.size(); ++v) {
    if (parents[v] != no_node) sizes[parents[v]] += sizes[v];
  }
  return sizes;
}

// The new number of each node of such a forest.
inline std::vector<node_id> postorder_numbers(const std::vector<node_id>& parents) {
  const auto size = static_cast<node_id>(parents.size());
  const std::vector<node_id> spans = subtree_sizes(parents);
  std::vector<node_id> numbers(size);
  std::vector<node_id> ends(size);  // of the range that is still free for each node's children
  node_id roots_end = size;
  for (node_id v = size - 1; v >= 0; --v) {
    node_id& end = parents[v] != no_node ? ends[parents[v]] : roots_end;
    ends[v] = numbers[v] = end - 1;
    end -= spans[v];
  }
  return numbers;
}

// Finds where two paths to the root meet, in a few jumps along the forest's heavy paths.
class common_ancestors {
 public:
  explicit common_ancestors(const std::vector<node_id>& parents)
      : parents_(&parents), tops_(parents.size()) {
    const std::vector<node_id> sizes = subtree_sizes(parents);
    for (auto v = static_cast<node_id>(parents.size()); v-- > 0;) {
      const bool is_heavy = parents[v] != no_node && sizes[v] > (sizes[parents[v]] - 1) / 2;
      tops_[v] = is_heavy ? tops_[parents[v]] : v;
    }
  }

  // Needs two nodes of one tree.
  [[nodiscard]] node_id lowest(node_id v, node_id w) const {
    while (tops_[v] != tops_[w]) {
      node_id& lower = tops_[v] < tops_[w] ? v : w;
      lower = (*parents_)[tops_[lower]];
    }
    return greater(v, w);
  }

 private:
  const std::vector<node_id>* parents_;
  std::vector<node_id> tops_;  // of each node's path
};

// Row i of the factor is the union of the paths from its entries up to i. Counting +1 at each
// entry, -1 where two successive paths meet and -1 above i makes a subtree's sum the rows that
// reach its root.
inline std::vector<node_id> column_lengths(const host_pattern& graph,
                                           const elimination_tree& tree) {
  const std::vector<node_id> column_of = inverse_permutation(tree.vertices);
  const common_ancestors ancestors(tree.parents);
  std::vector<std::uint32_t> counts(graph.size());
  for_each_row<std::vector<node_id>>(graph, [&](node_id row, std::vector<node_id>& entries) {
    entries.clear();
    for (const node_id w : graph[tree.vertices[row]]) {
      if (column_of[w] < row) entries.push_back(column_of[w]);
    }
    if (entries.empty()) entries.push_back(row);
    std::ranges::sort(entries);
    (void)shared_word(counts[entries[0]]).add(1);
    for (std::size_t k = 1; k < entries.size(); ++k) {
      const node_id meeting = ancestors.lowest(entries[k - 1], entries[k]);
      if (meeting == entries[k]) continue;
      (void)shared_word(counts[entries[k]]).add(1);
      (void)shared_word(counts[meeting]).add(-1);
    }
  });
  for (node_id column = 0; column < graph.size(); ++column) {
    if (tree.parents[column] != no_node) counts[tree.parents[column]] += counts[column] - 1;
  }
  return {counts.begin(), counts.end()};
}

// `order` lists the vertices as they are eliminated.
inline elimination_tree analyse_tree(const host_pattern& graph, const std::vector<node_id>& order) {
  const std::vector<node_id> parents = tree_parents(graph, order);
  const std::vector<node_id> numbers = postorder_numbers(parents);
  elimination_tree tree{order, parents, {}};
  for_each_node(graph.size(), [&](node_id v) {
    tree.vertices[numbers[v]] = order[v];
    tree.parents[numbers[v]] = parents[v] != no_node ? numbers[parents[v]] : no_node;
  });
  tree.lengths = column_lengths(graph, tree);
  return tree;
}

}  // namespace spla::detail
