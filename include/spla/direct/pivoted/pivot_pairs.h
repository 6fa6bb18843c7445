// Pairs the unknowns of a symmetric matrix that are likely to form 2 x 2 pivots, and orders them so
// that each pair stays together (Duff and Pralet).
#pragma once

#include <spla/direct/ordering.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

namespace spla::detail {

// Cuts each cycle of a matching into pairs, and returns each vertex's partner or itself. A cycle of
// odd length leaves alone the vertex whose diagonal entry is largest.
inline std::vector<node_id> pair_vertices(const std::vector<node_id>& column_of_row,
                                          const std::vector<std::int64_t>& diagonal_costs) {
  std::vector<node_id> partners(column_of_row.size(), no_node);
  std::vector<node_id> cycle;
  for (node_id start = 0; start < static_cast<node_id>(partners.size()); ++start) {
    if (partners[start] != no_node) continue;
    cycle.assign(1, start);
    while (column_of_row[cycle.back()] != start) cycle.push_back(column_of_row[cycle.back()]);
    if (cycle.size() % 2 != 0) {
      const auto alone =
          std::ranges::min_element(cycle, {}, [&](node_id v) { return diagonal_costs[v]; });
      partners[*alone] = *alone;
      std::ranges::rotate(cycle, alone + 1);
    }
    for (std::size_t k = 0; k + 1 < cycle.size(); k += 2) {
      partners[cycle[k]] = cycle[k + 1];
      partners[cycle[k + 1]] = cycle[k];
    }
  }
  return partners;
}

// Lists the vertices as they are to be eliminated. Of a pair, the larger diagonal entry goes first.
inline std::vector<node_id> order_pairs(const order_request& request, const host_pattern& graph,
                                        const std::vector<node_id>& partners,
                                        const std::vector<std::int64_t>& diagonal_costs,
                                        const direct::ordering& order) {
  std::vector<node_id> pair_of(graph.size());
  std::vector<node_id> members;  // one of each pair
  for (node_id v = 0; v < graph.size(); ++v) {
    if (partners[v] < v) continue;
    pair_of[v] = pair_of[partners[v]] = static_cast<node_id>(members.size());
    members.push_back(v);
  }
  const order_function& find_order = ordering_access::function(order);
  const auto count = static_cast<node_id>(members.size());
  if (count == graph.size()) return find_order(request, graph);

  std::vector<node_id> pairs;
  if (ordering_access::is_given(order)) {
    std::vector<bool> is_seen(graph.size());
    for (const node_id v : find_order(request, graph)) {
      is_seen[v] = true;
      if (is_seen[partners[v]]) pairs.push_back(pair_of[v]);
    }
  } else {
    pairs = find_order(request, graph_of_edges(count, [&](const auto& visit) {
                         for (node_id v = 0; v < graph.size(); ++v) {
                           for (const node_id w : graph[v]) {
                             if (w < v) visit(pair_of[v], pair_of[w]);
                           }
                         }
                       }));
  }
  std::vector<node_id> vertices;
  for (const node_id pair : pairs) {
    const node_id v = members[pair];
    vertices.push_back(diagonal_costs[partners[v]] < diagonal_costs[v] ? partners[v] : v);
    if (partners[v] != v) vertices.push_back(partners[vertices.back()]);
  }
  return vertices;
}

}  // namespace spla::detail
