// The default order: nested dissection, unless minimum degree does better.
#pragma once

#include <spla/direct/dissection/nested_dissection.h>
#include <spla/direct/symbolic/elimination_tree.h>

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace spla::detail {

struct rated_order {
  std::vector<node_id> order;
  std::size_t entries = 0;  // of the factor
  node_id height = 0;       // of the elimination tree

  rated_order(const host_pattern& graph, std::vector<node_id> given) : order(std::move(given)) {
    const elimination_tree tree = analyse_tree(graph, order);
    std::vector<node_id> depths(order.size());
    for (node_id column = graph.size() - 1; column >= 0; --column) {
      const node_id parent = tree.parents[column];
      depths[column] = parent != no_node ? depths[parent] + 1 : 1;
      height = greater(height, depths[column]);
      entries += static_cast<std::size_t>(tree.lengths[column]);
    }
  }
};

// Circuits and networks are nearly trees, or have hubs. Meshes are neither.
inline bool is_like_network(const host_pattern& graph, std::size_t hub_degree) {
  std::size_t at_hubs = 0;
  for (node_id v = 0; v < graph.size(); ++v) {
    if (graph[v].size() > hub_degree && !graph.is_dense(v)) at_hubs += graph[v].size();
  }
  return 2 * graph.columns.size() < 7 * graph.offsets.size() || at_hubs > graph.columns.size() / 8;
}

inline std::vector<node_id> automatic_order(const host_pattern& graph, const top_cutter& cut_top) {
  constexpr node_id largest_small = 32768;
  constexpr node_id shallow = 256;
  if (graph.size() <= shallow) return minimum_degree(graph).order();
  const bool is_small = graph.size() <= largest_small;
  const auto hub_degree = greater<std::size_t>(3 * graph.columns.size() / graph.size(), 16);
  if (!is_small && !is_like_network(graph, hub_degree)) return dissection_order(graph, cut_top);

  // Keeping track of the hubs' degrees would take far more than linear time.
  rated_order by_degree(graph,
                        minimum_degree(graph, {}, is_small ? 32 * hub_degree : hub_degree).order());
  const std::size_t without_fill = graph.columns.size() / 2 + by_degree.order.size();
  if (by_degree.entries <= 2 * without_fill && by_degree.height <= shallow)
    return std::move(by_degree.order);
  // A tree's levels are worked in turn, so a very deep one is slow however little it fills.
  rated_order dissected(graph, dissection_order(graph, cut_top));
  const bool is_too_deep = (by_degree.height - shallow) / 4 > dissected.height;
  return std::move(
      (by_degree.entries < dissected.entries && !is_too_deep ? by_degree : dissected).order);
}

}  // namespace spla::detail
