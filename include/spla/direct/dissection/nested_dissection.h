// George's nested dissection: a separator goes last, after the two parts that it leaves, which are
// ordered in the same way. No choice depends on the number of threads.
#pragma once

#include <spla/direct/dissection/find_separator.h>
#include <spla/direct/symbolic/minimum_degree.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <functional>
#include <iterator>
#include <numeric>
#include <utility>
#include <vector>

namespace spla::detail {

class nested_dissection {
 public:
  explicit nested_dissection(const weighted_graph& graph)
      : whole_(&graph), order_(graph.size()), places_(graph.size()) {
    std::vector<node_id> all(graph.size());
    std::iota(all.begin(), all.end(), 0);
    std::vector<part> parts;
    divide(graph, all, 0, true, parts);
    while (!parts.empty()) parts = divide_each(std::move(parts));
  }

  // The vertices in the order of their elimination.
  std::vector<node_id> order() && { return std::move(order_); }

 private:
  struct part {
    weighted_graph graph;
    std::vector<node_id> vertices;  // in the whole graph
    node_id first;                  // of its places in the order
    bool tries_both;                // ways to find a separator
  };

  static constexpr node_id largest_leaf = 160;

  // One level of the tree. The parts that are small beside the whole wait until all are, and are
  // then ordered to the end.
  std::vector<part> divide_each(std::vector<part> parts) {
    std::ranges::sort(parts, std::greater(), [](const part& each) { return each.graph.size(); });
    const node_id small = whole_->size() / 64;
    const bool goes_to_end = parts.front().graph.size() <= small;
    std::vector<std::vector<part>> left(parts.size());
    const auto work = [&](std::size_t k, no_scratch /*unused*/) {
      left[k].push_back(std::move(parts[k]));
      if (!goes_to_end && left[k].back().graph.size() <= small) return;
      do {
        const part next = std::move(left[k].back());
        left[k].pop_back();
        divide(next.graph, next.vertices, next.first, next.tries_both, left[k]);
      } while (goes_to_end && !left[k].empty());
    };
    run_tasks(0, parts.size(), work, whole_->size() < 2048 ? SIZE_MAX : 2);
    parts.clear();
    for (std::vector<part>& some : left) std::ranges::move(some, std::back_inserter(parts));
    return parts;
  }

  // Places a separator, and the parts that are small. Adds the others to the list.
  void divide(const weighted_graph& graph, const std::vector<node_id>& vertices, node_id first,
              bool tries_both, std::vector<part>& parts) {
    const bisection cut =
        graph.size() > largest_leaf ? find_separator(graph, tries_both) : bisection();
    if (!cut.makes_progress()) {
      order_leaf(vertices, first);
      return;
    }
    std::array<std::vector<node_id>, 3> members;
    std::vector<node_id> numbers(graph.size());
    for (auto& list : members) list.reserve(graph.size());
    for (node_id v = 0; v < graph.size(); ++v) {
      std::vector<node_id>& list = members.at(cut.sides[v]);
      numbers[v] = cut.sides[v] == in_separator ? no_node : static_cast<node_id>(list.size());
      list.push_back(v);
    }
    node_id place = first + graph.size() - static_cast<node_id>(members[in_separator].size());
    for (const node_id v : members[in_separator]) {
      places_[vertices[v]] = place;
      order_[place++] = vertices[v];
    }
    for (const vertex_side side : {left_side, right_side}) {
      std::vector<node_id>& list = members.at(side);
      const auto size = static_cast<node_id>(list.size());
      weighted_graph half = size > largest_leaf ? graph.subgraph(list, numbers) : weighted_graph();
      for (node_id& v : list) v = vertices[v];
      if (size > largest_leaf) {
        parts.push_back(
            {std::move(half), std::move(list), first, tries_both && size > whole_->size() / 16});
      } else {
        order_leaf(list, first);
      }
      first += size;
    }
  }

  // By minimum degree, which also counts the neighbours in separators: the leaf's halo.
  void order_leaf(const std::vector<node_id>& vertices, node_id first) {
    const auto size = static_cast<node_id>(vertices.size());
    for (node_id k = 0; k < size; ++k) places_[vertices[k]] = first + k;
    std::vector<node_id> halo;
    host_pattern leaf;
    std::vector<node_id> weights;
    for (const node_id v : vertices) {
      for (const node_id w : (*whole_)[v]) {
        leaf.columns.push_back(places_[w] - first);
        if (leaf.columns.back() >= size) halo.push_back(leaf.columns.back());
      }
      leaf.offsets.push_back(std::ssize(leaf.columns));
      weights.push_back(whole_->weight(v));
    }
    std::ranges::sort(halo);
    halo.erase(std::ranges::unique(halo).begin(), halo.end());
    for (node_id& w : leaf.columns) {
      if (w >= size)
        w = size + static_cast<node_id>(std::ranges::lower_bound(halo, w) - halo.begin());
    }
    for (const node_id w : halo) weights.push_back(whole_->weight(order_[first + w]));
    // A large leaf had no good separator, and its hubs would make this take quadratic time.
    const auto most_degree =
        size > largest_leaf ? greater<std::size_t>(10 * leaf.columns.size() / size, 64) : SIZE_MAX;
    for (const node_id k : minimum_degree(leaf, weights, most_degree).order())
      order_[first++] = vertices[k];
  }

  const weighted_graph* whole_;
  std::vector<node_id> order_;
  std::vector<node_id> places_;  // of the vertices of separators, and of a leaf while it is ordered
};

// Twins are ordered as one, and the vertices that meet very many go last.
inline std::vector<node_id> dissection_order(const host_pattern& pattern) {
  weighted_graph graph(pattern);
  const vertex_groups twins = group_twins(pattern);
  if (twins.size() < graph.size()) graph = graph.contracted(twins);
  std::vector<node_id> kept;
  std::vector<node_id> dense;
  std::vector<node_id> numbers(graph.size(), no_node);
  for (node_id v = 0; v < graph.size(); ++v) {
    const bool is_dense = pattern.is_dense(twins[v].front());
    if (!is_dense) numbers[v] = static_cast<node_id>(kept.size());
    (is_dense ? dense : kept).push_back(v);
  }
  if (!dense.empty()) graph = graph.subgraph(kept, numbers);
  std::vector<node_id> order;
  order.reserve(pattern.size());
  const auto add = [&](node_id v) {
    for (const node_id twin : twins[v]) order.push_back(twin);
  };
  for (const node_id k : nested_dissection(graph).order()) add(kept[k]);
  for (const node_id v : dense) add(v);
  return order;
}

}  // namespace spla::detail
