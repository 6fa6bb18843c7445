// A vertex separator, and its improvement by the moves of Fiduccia and Mattheyses. Each pass moves
// vertices to one side only, as Ashcraft and Liu's and METIS's do.
#pragma once

#include <spla/direct/dissection/weighted_graph.h>

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace spla::detail {

enum vertex_side : std::uint8_t { left_side, right_side, in_separator };

using side_weights = std::array<node_id, 3>;

// The separator's weight, raised where the sides are uneven. Infinite if a side is empty.
inline double cost_of(const side_weights& weights) {
  const double left = weights[left_side];
  const double right = weights[right_side];
  if (left == 0 || right == 0) return HUGE_VAL;
  return weights[in_separator] * (1 + 0.2 * (left - right) * (left - right) / (left * right));
}

// Cutting off only a little at a time would take quadratic time.
inline bool makes_progress(const side_weights& weights) {
  const node_id larger = greater(weights[left_side], weights[right_side]);
  const node_id smaller = lesser(weights[left_side], weights[right_side]);
  const node_id separator = weights[in_separator];
  return smaller != 0 && (separator == 0 || smaller + separator >= larger / 16);
}

// No edge joins the left side to the right.
struct bisection {
  std::vector<vertex_side> sides;
  std::vector<node_id> separator;
  side_weights weights{};

  bisection() = default;

  template <class SideOf>
  bisection(const weighted_graph& graph, const SideOf& side_of) : sides(graph.size()) {
    node_id right = 0;
    for (node_id v = 0; v < graph.size(); ++v) {
      sides[v] = side_of(v);
      right += sides[v] == right_side ? graph.weight(v) : 0;
      if (sides[v] == in_separator) separator.push_back(v);
    }
    for (const node_id v : separator) weights[in_separator] += graph.weight(v);
    weights[right_side] = right;
    weights[left_side] = graph.total_weight() - right - weights[in_separator];
  }

  [[nodiscard]] double cost() const { return cost_of(weights); }
  [[nodiscard]] bool makes_progress() const { return detail::makes_progress(weights); }
};

// Gives a vertex of about the highest gain; among those, the one that was added last. A vertex
// whose gain rises is added again.
class gain_queue {
 public:
  // `scale` is the buckets for each unit of gain.
  explicit gain_queue(float scale) : scale_(scale) {}

  void reset() {
    heads_.fill(no_entry);
    entries_.clear();
    highest_ = 0;
  }

  void add(node_id v, node_id gain) {
    const float place = static_cast<float>(gain) * scale_ + (buckets - 15.5F);
    const auto bucket = static_cast<int>(lesser(greater(place, 0.0F), buckets - 1.0F));
    entries_.push_back(
        {v, std::exchange(heads_[bucket], static_cast<std::uint32_t>(entries_.size()))});
    highest_ = greater(highest_, bucket);
  }

  node_id take() {
    while (highest_ > 0 && heads_[highest_] == no_entry) --highest_;
    if (heads_[highest_] == no_entry) return no_node;
    const entry taken = entries_[heads_[highest_]];
    heads_[highest_] = taken.next;
    return taken.vertex;
  }

 private:
  static constexpr int buckets = 128;
  static constexpr std::uint32_t no_entry = UINT32_MAX;

  struct entry {
    node_id vertex;
    std::uint32_t next;
  };

  std::array<std::uint32_t, buckets> heads_{};
  std::vector<entry> entries_;
  int highest_ = 0;
  float scale_;
};

class separator_refiner {
 public:
  // `movable_weight` leaves out any vertices that are too heavy ever to move.
  separator_refiner(const weighted_graph& graph, node_id movable_weight)
      : graph_(&graph),
        gains_(default_context(), graph.size()),
        queue_(4 * static_cast<float>(graph.size()) /
               static_cast<float>(greater(movable_weight, 1))) {}

  explicit separator_refiner(const weighted_graph& graph)
      : separator_refiner(graph, graph.total_weight()) {}

  // Lets the left side grow from one vertex.
  bisection grow(node_id seed) {
    bisection cut(*graph_, [&](node_id v) { return v == seed ? in_separator : right_side; });
    pass(cut, left_side, SIZE_MAX);
    return cut;
  }

  void refine(bisection& cut) {
    constexpr int most_passes = 10;
    vertex_side to = cut.weights[left_side] < cut.weights[right_side] ? left_side : right_side;
    for (int count = 0, failed = 0; count < most_passes && failed < 2; ++count) {
      const double before = cut.cost();
      pass(cut, to, lesser<std::size_t>(2 * cut.separator.size() + 4, 300));
      failed = cut.cost() < 0.999 * before ? 0 : failed + 1;
      to = opposite(to);
    }
  }

 private:
  static vertex_side opposite(vertex_side side) {
    return side == left_side ? right_side : left_side;
  }

  // A vertex that leaves the separator for one side pulls in its neighbours from the other. Moves
  // go on, for better or worse, until `patience` of them have found nothing better.
  void pass(bisection& cut, vertex_side to, std::size_t patience) {
    const weighted_graph& graph = *graph_;
    const vertex_side from = opposite(to);
    vertex_side* const sides = cut.sides.data();
    node_id* const gains = gains_.data();
    queue_.reset();
    for (const node_id v : cut.separator) {
      node_id gain = graph.weight(v);
      for (const node_id w : graph[v]) gain -= sides[w] == from ? graph.weight(w) : 0;
      queue_.add(v, gains[v] = gain);
    }
    side_weights weights = cut.weights;
    const auto pull = [&](node_id v) {
      const node_id weight = graph.weight(v);
      node_id gain = weight;
      for (const node_id w : graph[v]) {
        gain -= sides[w] == from ? graph.weight(w) : 0;
        if (sides[w] == in_separator) queue_.add(w, gains[w] += weight);
      }
      queue_.add(v, gains[v] = gain);
      sides[v] = in_separator;
      weights[from] -= weight;
      weights[in_separator] += weight;
      cut.separator.push_back(v);
    };
    moved_.clear();
    double least = cut.cost();
    std::size_t moves_kept = 0;
    std::size_t pulls_kept = cut.separator.size();
    for (node_id v = queue_.take(); v != no_node; v = queue_.take()) {
      if (sides[v] != in_separator) continue;
      sides[v] = to;
      weights[to] += graph.weight(v);
      weights[in_separator] -= graph.weight(v);
      moved_.push_back(v);
      for (const node_id w : graph[v]) {
        if (sides[w] == from) pull(w);
      }
      if (const double cost = cost_of(weights); cost < least) {
        least = cost;
        cut.weights = weights;
        moves_kept = moved_.size();
        pulls_kept = cut.separator.size();
      } else if (moved_.size() - moves_kept > patience || weights[from] < weights[to] / 4) {
        break;
      }
    }
    for (std::size_t k = moves_kept; k < moved_.size(); ++k) sides[moved_[k]] = in_separator;
    for (std::size_t k = pulls_kept; k < cut.separator.size(); ++k) sides[cut.separator[k]] = from;
    std::erase_if(cut.separator, [&](node_id v) { return sides[v] != in_separator; });
  }

  const weighted_graph* graph_;
  buffer<node_id, host_memory> gains_;  // by how much the separator shrinks if a vertex leaves it
  gain_queue queue_;
  std::vector<node_id> moved_;
};

}  // namespace spla::detail
