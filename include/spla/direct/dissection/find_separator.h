// Finds a small separator in two ways, and keeps the better.
#pragma once

#include <spla/direct/dissection/bisection.h>
#include <spla/direct/dissection/grouping.h>

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

namespace spla::detail {

// A breadth-first search. Each level separates the earlier ones from the later.
struct level_structure {
  std::vector<node_id> levels;   // of each vertex, or `no_node`
  std::vector<node_id> reached;  // in order
  std::size_t count = 0;

  explicit level_structure(node_id size) : levels(size, no_node), reached(size + std::size_t{1}) {}

  // Adds the component of a vertex that has not been reached.
  void search(const weighted_graph& graph, node_id root) {
    std::size_t end = count;
    node_id* const level_of = levels.data();
    node_id* const queue = reached.data();
    level_of[root] = 0;
    queue[end++] = root;
    for (std::size_t at = count; at < end; ++at) {
      const node_id next = level_of[queue[at]] + 1;
      for (const node_id w : graph[queue[at]]) {
        const node_id known = level_of[w];
        queue[end] = w;
        level_of[w] = known == no_node ? next : known;
        end += known == no_node ? 1 : 0;
      }
    }
    count = end;
  }

  [[nodiscard]] node_id last() const { return reached[count - 1]; }
};

// Needs the search of one component of several. The others are shared out to even the sides.
inline bisection split_components(const weighted_graph& graph, level_structure found) {
  std::vector<vertex_side> sides(graph.size(), left_side);
  std::array<std::size_t, 2> sizes{found.count, 0};
  for (node_id v = 0; v < graph.size(); ++v) {
    if (found.levels[v] != no_node) continue;
    const std::size_t first = found.count;
    found.search(graph, v);
    const vertex_side side = sizes[left_side] < sizes[right_side] ? left_side : right_side;
    sizes[side] += found.count - first;
    for (std::size_t k = first; k < found.count; ++k) sides[found.reached[k]] = side;
  }
  return {graph, [&](node_id v) { return sides[v]; }};
}

struct level_cut {
  double cost = HUGE_VAL;
  node_id level = 0;
};

inline level_cut best_level(std::span<const node_id> widths) {
  level_cut best;
  node_id before = 0;
  node_id after = std::reduce(widths.begin(), widths.end());
  for (node_id level = 0; std::cmp_less(level, widths.size()); before += widths[level++]) {
    after -= widths[level];
    const double cost = cost_of({before, after, widths[level]});
    if (cost < best.cost) best = {cost, level};
  }
  return best;
}

// Needs a connected graph.
inline level_cut best_level(const weighted_graph& graph, const level_structure& found) {
  std::vector<node_id> widths(found.levels[found.last()] + std::size_t{1});
  for (node_id v = 0; v < graph.size(); ++v) widths[found.levels[v]] += graph.weight(v);
  return best_level(widths);
}

// The best level of a search, or of a second one from where that ended. On a regular grid these run
// along the diagonals, and are smaller than the flat separators that coarser graphs lead to.
inline bisection level_separator(const weighted_graph& graph, const level_structure& first) {
  level_structure second(graph.size());
  second.search(graph, first.last());
  const level_cut from_first = best_level(graph, first);
  const level_cut from_second = best_level(graph, second);
  const bool takes_first = from_first.cost <= from_second.cost;
  const std::vector<node_id>& levels = (takes_first ? first : second).levels;
  const node_id level = (takes_first ? from_first : from_second).level;
  bisection cut(graph, [&](node_id v) {
    if (levels[v] == level) return in_separator;
    return levels[v] < level ? left_side : right_side;
  });
  separator_refiner(graph).refine(cut);
  return cut;
}

// A separator of a coarser graph is one of this graph too, and needs only to be thinned.
inline bisection multilevel_separator(const weighted_graph& graph) {
  constexpr node_id coarsest = 60;
  constexpr int trials = 4;
  separator_refiner refiner(graph);
  bisection best;
  if (graph.size() > coarsest) {
    const vertex_groups groups = group_stars(graph, graph.total_weight() / coarsest * 3 + 1);
    if (groups.size() < 0.9 * graph.size()) {
      const bisection coarse = multilevel_separator(graph.contracted(groups));
      best = {graph, [&](node_id v) { return coarse.sides[groups.group_of[v]]; }};
      refiner.refine(best);
      if (best.cost() < HUGE_VAL) return best;
    }
  }
  for (int trial = 0; trial < trials; ++trial) {
    bisection cut = refiner.grow(static_cast<node_id>(split_mix(0, trial) % graph.size()));
    refiner.refine(cut);
    if (trial == 0 || cut.cost() < best.cost()) best = std::move(cut);
  }
  return best;
}

// Whether a level is of no use as a separator, or wide enough to add much fill.
inline bool calls_for_multilevel(const side_weights& flat) {
  const double width = flat[in_separator];
  return width * width > 50.0 * std::reduce(flat.begin(), flat.end()) || !makes_progress(flat);
}

inline bool wins_clearly(const side_weights& flat, const side_weights& multilevel) {
  return cost_of(flat) < 0.95 * cost_of(multilevel);
}

inline bool is_preferred(const side_weights& flat, const side_weights& multilevel) {
  return (makes_progress(flat) && cost_of(flat) <= cost_of(multilevel)) ||
         !makes_progress(multilevel);
}

// The multilevel search takes several times as long as the other. It is made if `tries_both`, or if
// the other calls for it. Clears `tries_both` if it loses clearly.
inline bisection find_separator(const weighted_graph& graph, bool& tries_both) {
  level_structure found(graph.size());
  bisection flat;
  bisection multilevel;
  const auto find = [&](std::size_t task, no_scratch /*unused*/) {
    if (task == 1) {
      multilevel = multilevel_separator(graph);
      return;
    }
    found.search(graph, 0);
    if (std::cmp_equal(found.count, graph.size())) flat = level_separator(graph, found);
  };
  run_tasks(0, tries_both ? 2 : 1, find, graph.size() < 2048 ? SIZE_MAX : 2);
  if (std::cmp_less(found.count, graph.size())) return split_components(graph, std::move(found));
  if (!tries_both && calls_for_multilevel(flat.weights)) multilevel = multilevel_separator(graph);
  if (wins_clearly(flat.weights, multilevel.weights)) tries_both = false;
  return std::move(is_preferred(flat.weights, multilevel.weights) ? flat : multilevel);
}

}  // namespace spla::detail
