// Orders a graph's vertices so that a partition's runs are joined by few edges.
#pragma once

#include <spla/direct/dissection/find_separator.h>
#include <spla/distributed/partition.h>

#include <algorithm>
#include <cstddef>
#include <numeric>
#include <span>
#include <vector>

namespace spla::detail {

// From one end of the graph to the other: by their distance from a separator, with a sign for the
// side. A cut at any place near the middle then runs beside that separator.
inline std::vector<node_id> order_across(const weighted_graph& graph) {
  bool tries_both = true;
  const bisection cut = find_separator(graph, tries_both);
  std::vector<node_id> distances(graph.size(), graph.size());
  std::vector<node_id> order = cut.separator;
  for (const node_id v : order) distances[v] = 0;
  for (std::size_t at = 0; at < order.size(); ++at) {
    for (const node_id w : graph[order[at]]) {
      if (distances[w] != graph.size()) continue;
      distances[w] = distances[order[at]] + 1;
      order.push_back(w);
    }
  }
  level_structure apart(graph.size());  // each of the other components stays together
  for (node_id v = 0; v < graph.size(); ++v) {
    if (distances[v] == graph.size() && apart.levels[v] == no_node) apart.search(graph, v);
  }
  order.insert(order.end(), apart.reached.data(), apart.reached.data() + apart.count);
  const std::vector<node_id> places = inverse_permutation(order);
  std::ranges::sort(order, {}, [&](node_id v) {
    return std::pair(cut.sides[v] == left_side ? -distances[v] : distances[v], places[v]);
  });
  return order;
}

// `vertices` has the names of the graph's vertices, which are as many as the ranks from `first` to
// `end` hold. It gets them in their new order.
inline void order_for_ranks(const weighted_graph& graph, std::span<node_id> vertices,
                            const distributed::partition& runs, int first, int end) {
  if (graph.size() < 2) return;
  const std::vector<node_id> names(vertices.begin(), vertices.end());
  if (end - first == 1) {
    // A search keeps neighbours close in memory.
    level_structure found(graph.size());
    for (node_id v = 0; v < graph.size(); ++v) {
      if (found.levels[v] == no_node) found.search(graph, v);
    }
    for (node_id k = 0; k < graph.size(); ++k) vertices[k] = names[found.reached[k]];
    return;
  }
  const std::vector<node_id> order = order_across(graph);
  for (node_id k = 0; k < graph.size(); ++k) vertices[k] = names[order[k]];
  const int middle = (first + end) / 2;
  const std::size_t left = runs.first(middle) - runs.first(first);
  const auto order_side = [&](std::size_t side, no_scratch /*unused*/) {
    const std::size_t start = side == 0 ? 0 : left;
    const auto kept = std::span(order).subspan(start, side == 0 ? left : order.size() - left);
    std::vector<node_id> numbers(order.size(), no_node);
    for (std::size_t k = 0; k < kept.size(); ++k) numbers[kept[k]] = static_cast<node_id>(k);
    order_for_ranks(graph.subgraph(kept, numbers), vertices.subspan(start, kept.size()), runs,
                    side == 0 ? first : middle, side == 0 ? middle : end);
  };
  run_tasks(0, 2, order_side, 2);
}

}  // namespace spla::detail
