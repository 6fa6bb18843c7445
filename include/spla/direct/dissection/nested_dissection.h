// George's nested dissection: a separator goes last, after the two parts that it leaves, which are
// ordered in the same way. No choice depends on the number of threads.
#pragma once

#include <spla/core/interruption.h>
#include <spla/direct/dissection/find_separator.h>
#include <spla/direct/symbolic/minimum_degree.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <iterator>
#include <numeric>
#include <utility>
#include <vector>

namespace spla::detail {

// The first levels of a dissection. A vertex of a separator has -1 minus its depth in the tree. Any
// other has a vertex's number that it shares with the rest of its part.
using top_labels = std::vector<node_id>;

// May decline a graph, by giving no labels.
using top_cutter = std::function<top_labels(const weighted_graph&)>;

class nested_dissection {
 public:
  static constexpr node_id largest_leaf = 160;
  static constexpr node_id top_share = 16;  // the top parts have over one in so many vertices

  nested_dissection(const weighted_graph& graph, const top_labels& labels)
      : whole_(&graph), order_(graph.size()), places_(graph.size()) {
    std::vector<node_id> all(graph.size());
    std::iota(all.begin(), all.end(), 0);
    std::vector<part> parts;
    if (labels.empty()) {
      divide(graph, all, 0, true, parts);
    } else {
      parts = take_labels(labels, all);
    }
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

  static std::vector<part> joined(std::vector<std::vector<part>> lists) {
    std::vector<part> parts;
    for (std::vector<part>& some : lists) std::ranges::move(some, std::back_inserter(parts));
    return parts;
  }

  // Places the separators, the deepest first, after all the parts. Tiny parts are taken as one.
  std::vector<part> take_labels(const top_labels& labels, const std::vector<node_id>& all) {
    std::vector<node_id> numbers(labels.size());  // at first the size of each part
    std::vector<node_id> separators;
    for (const node_id v : all) {
      if (labels[v] < 0) {
        separators.push_back(v);
      } else {
        ++numbers[labels[v]];
      }
    }
    std::ranges::sort(separators, {}, [&](node_id v) { return std::pair(labels[v], v); });
    place_last(separators, all, whole_->size());
    std::vector<std::vector<node_id>> members(1);
    std::vector<node_id> list_of(labels.size());
    for (const node_id v : all) {
      if (numbers[v] <= largest_leaf) continue;
      list_of[v] = static_cast<node_id>(members.size());
      members.emplace_back().reserve(numbers[v]);
    }
    for (const node_id v : all) {
      numbers[v] = no_node;
      if (labels[v] < 0) continue;
      std::vector<node_id>& list = members[list_of[labels[v]]];
      numbers[v] = static_cast<node_id>(list.size());
      list.push_back(v);
    }
    std::vector<node_id> firsts{0};
    for (const auto& list : members)
      firsts.push_back(firsts.back() + static_cast<node_id>(list.size()));
    std::vector<std::vector<part>> made(members.size());
    run_tasks(0, members.size(), [&](std::size_t k, no_scratch /*unused*/) {
      add_part(*whole_, all, std::move(members[k]), numbers, firsts[k], false, made[k]);
    });
    return joined(std::move(made));
  }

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
    return joined(std::move(left));
  }

  // Places a separator, and the parts that are small. Adds the others to the list.
  void divide(const weighted_graph& graph, const std::vector<node_id>& vertices, node_id first,
              bool tries_both, std::vector<part>& parts) {
    allow_interruption();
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
    place_last(members[in_separator], vertices, first + graph.size());
    for (const vertex_side side : {left_side, right_side}) {
      const auto size = static_cast<node_id>(members.at(side).size());
      add_part(graph, vertices, std::move(members.at(side)), numbers, first,
               tries_both && size > whole_->size() / top_share, parts);
      first += size;
    }
  }

  void place_last(const std::vector<node_id>& separator, const std::vector<node_id>& vertices,
                  node_id end) {
    node_id place = end - static_cast<node_id>(separator.size());
    for (const node_id v : separator) {
      places_[vertices[v]] = place;
      order_[place++] = vertices[v];
    }
  }

  // Orders these members of a graph if they are few, and otherwise adds them to the list.
  void add_part(const weighted_graph& graph, const std::vector<node_id>& vertices,
                std::vector<node_id> members, const std::vector<node_id>& numbers, node_id first,
                bool tries_both, std::vector<part>& parts) {
    const bool is_leaf = std::ssize(members) <= largest_leaf;
    weighted_graph own = is_leaf ? weighted_graph() : graph.subgraph(members, numbers);
    for (node_id& v : members) v = vertices[v];
    if (!is_leaf) {
      parts.push_back({std::move(own), std::move(members), first, tries_both});
    } else if (!members.empty()) {
      order_leaf(members, first);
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
inline std::vector<node_id> dissection_order(const host_pattern& pattern,
                                             const top_cutter& cut_top) {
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
  const bool may_cut_top = cut_top && pattern.columns.size() <= INT32_MAX;
  for (const node_id k :
       nested_dissection(graph, may_cut_top ? cut_top(graph) : top_labels()).order())
    add(kept[k]);
  for (const node_id v : dense) add(v);
  return order;
}

}  // namespace spla::detail
