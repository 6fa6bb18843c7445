// Chooses the vertices that become one in a coarser graph.
#pragma once

#include <spla/direct/dissection/weighted_graph.h>
#include <spla/views/generated_array.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

namespace spla::detail {

// Each vertex names the lowest one of its group.
inline vertex_groups groups_of_leaders(std::vector<node_id> leaders) {
  vertex_groups groups{std::move(leaders), {}, {}};
  std::vector<node_id>& group_of = groups.group_of;
  const auto size = static_cast<node_id>(group_of.size());
  groups.starts.resize(group_of.size() + 2);
  node_id count = 0;
  for (node_id v = 0; v < size; ++v) {
    group_of[v] = group_of[v] == v ? count++ : group_of[group_of[v]];
    ++groups.starts[group_of[v] + 2];
  }
  std::partial_sum(groups.starts.begin(), groups.starts.begin() + count + 2, groups.starts.begin());
  groups.members.resize(size);
  for (node_id v = 0; v < size; ++v) groups.members[groups.starts[group_of[v] + 1]++] = v;
  groups.starts.resize(count + std::size_t{1});
  return groups;
}

// Whether two neighbours have the same other neighbours.
inline bool are_twins(const host_pattern& graph, node_id v, node_id w) {
  const std::span<const node_id> first = graph[v];
  const std::span<const node_id> second = graph[w];
  if (first.size() != second.size()) return false;
  for (std::size_t i = 0, j = 0;; ++i, ++j) {
    if (i < first.size() && first[i] == w) ++i;
    if (j < second.size() && second[j] == v) ++j;
    if (i == first.size() || j == second.size()) return true;
    if (first[i] != second[j]) return false;
  }
}

// Twins, such as the unknowns of one node of a mesh, can always be eliminated together.
inline vertex_groups group_twins(const host_pattern& graph) {
  std::vector<std::uint64_t> sums(graph.size());
  std::vector<node_id> leaders(graph.size());
  for_each_node(graph.size(), [&](node_id v) {
    sums[v] = split_mix(0, v);
    for (const node_id w : graph[v]) sums[v] += split_mix(0, w);
  });
  for_each_node(graph.size(), [&](node_id v) {
    const auto twin = std::ranges::find_if(graph[v], [&](node_id w) {
      return w > v || (sums[w] == sums[v] && are_twins(graph, v, w));
    });
    leaders[v] = twin != graph[v].end() ? lesser(*twin, v) : v;
  });
  return groups_of_leaders(std::move(leaders));
}

// The few free neighbours to which a vertex is tied most strongly for their weight.
class strongest_ties {
 public:
  void offer(node_id v, float strength) {
    if (count_ == ties_.size() && strength <= ties_.back().first) return;
    std::size_t at = count_ < ties_.size() ? count_++ : count_ - 1;
    for (; at > 0 && ties_[at - 1].first < strength; --at) ties_[at] = ties_[at - 1];
    ties_[at] = {strength, v};
  }

  // The strongest first, and none that is much weaker.
  template <class Visit>
  void for_each(const Visit& visit) const {
    for (std::size_t k = 0; k < count_ && ties_[k].first >= 0.7F * ties_[0].first; ++k) {
      visit(ties_[k].second);
    }
  }

  [[nodiscard]] bool empty() const { return count_ == 0; }

 private:
  std::array<std::pair<float, node_id>, 7> ties_;
  std::size_t count_ = 0;
};

// Each free vertex takes its strongest ties. On meshes such stars give separators as small as the
// usual pairs do, through a third as many graphs.
inline vertex_groups group_stars(const weighted_graph& graph, node_id most_weight) {
  std::vector<node_id> leaders(graph.size(), no_node);
  std::vector<node_id> rooms(graph.size());  // the weight that each star may still take
  std::vector<node_id> overflow(graph.size(), no_node);
  for (node_id v = 0; v < graph.size(); ++v) {
    if (leaders[v] != no_node) continue;
    leaders[v] = v;
    const std::span<const node_id> neighbours = graph[v];
    const std::uint32_t* const strengths = graph.strengths(v);
    node_id room = most_weight - graph.weight(v);
    std::uint64_t noise = split_mix(graph.size(), v);  // so that no direction of a grid is favoured
    strongest_ties ties;
    for (std::size_t k = 0; k < neighbours.size(); ++k) {
      const node_id w = neighbours[k];
      if (leaders[w] != no_node || graph.weight(w) > room) continue;
      noise = std::rotr(noise, 7);
      ties.offer(w, static_cast<float>(strengths != nullptr ? strengths[k] : 1) *
                        static_cast<float>(1024 + (noise & 255U)) /
                        static_cast<float>(graph.weight(w)));
    }
    ties.for_each([&](node_id w) {
      if (graph.weight(w) > room) return;
      room -= graph.weight(w);
      leaders[w] = v;
    });
    rooms[v] = room;
    if (!ties.empty() || neighbours.empty()) continue;
    // A vertex whose neighbours are all taken joins one's star. If that is full, as a hub's soon
    // is, it starts one that the same neighbour's other neighbours may join.
    node_id& star = overflow[neighbours[noise % neighbours.size()]];
    if (star == no_node) star = leaders[neighbours[noise % neighbours.size()]];
    if (star == no_node || rooms[star] < graph.weight(v)) {
      star = v;
    } else {
      rooms[leaders[v] = star] -= graph.weight(v);
    }
  }
  return groups_of_leaders(std::move(leaders));
}

}  // namespace spla::detail
