// The approximate minimum degree ordering of Amestoy, Davis and Duff.
//
// An eliminated vertex becomes an element, which stands for the clique of its members. A variable,
// which is a vertex that is left, lists its elements and then the variables that it meets outside
// them. Variables with the same lists are merged, and weigh as many vertices as they hold.
#pragma once

#include <spla/core/interruption.h>
#include <spla/direct/symbolic/symmetric_graph.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

namespace spla::detail {

// Gives a variable of least degree; among those, the one that was added last.
class degree_queue {
 public:
  degree_queue(node_id size, node_id most_degree)
      : heads_(most_degree + std::size_t{1}, no_node), links_(size) {}

  void add(node_id v, node_id degree) {
    links_[v] = {no_node, heads_[degree], degree};
    if (heads_[degree] != no_node) links_[heads_[degree]].before = v;
    heads_[degree] = v;
    least_ = lesser(least_, degree);
  }

  void remove(node_id v) {
    const link gone = links_[v];
    (gone.before != no_node ? links_[gone.before].after : heads_[gone.degree]) = gone.after;
    if (gone.after != no_node) links_[gone.after].before = gone.before;
  }

  // Needs a variable.
  node_id take() {
    while (heads_[least_] == no_node) ++least_;
    const node_id v = heads_[least_];
    remove(v);
    return v;
  }

 private:
  struct link {
    node_id before;
    node_id after;
    node_id degree;
  };

  std::vector<node_id> heads_;
  std::vector<link> links_;
  node_id least_ = 0;
};

class minimum_degree {
 public:
  // Any vertex has weight 1 if none are given. Weights past the graph's rows are those of a halo:
  // vertices that its rows may name, which count in the degrees and are never eliminated.
  // A vertex with more than `most_degree` neighbours goes last.
  explicit minimum_degree(const host_pattern& graph, std::span<const node_id> weights = {},
                          std::size_t most_degree = SIZE_MAX)
      : size_(graph.size()),
        lists_(graph.columns),
        variables_(greater<std::size_t>(size_, weights.size())),
        elements_(size_),
        queue_(size_, weights.empty() ? size_ : std::reduce(weights.begin(), weights.end())) {
    for (std::size_t v = 0; v < weights.size(); ++v) variables_[v].weight = weights[v];
    for (node_id v = 0; v < size_; ++v) {
      variables_[v].first = graph.offsets[v];
      variables_[v].length = static_cast<node_id>(graph[v].size());
      variables_[v].last_held = v;
      // A vertex that meets very many would be looked through at every step.
      if (graph.is_dense(v) || graph[v].size() > most_degree) {
        variables_[v].weight = 0;
        postponed_.push_back(v);
      }
    }
    if (variables_.size() > elements_.size()) list_halo();
    for (const variable& each : variables_) left_ += each.weight;
    for (node_id v = 0; v < size_; ++v) {
      if (variables_[v].weight == 0) continue;
      for (const node_id other : graph[v]) variables_[v].degree += variables_[other].weight;
      queue_.add(v, variables_[v].degree);
    }
  }

  // The vertices in the order of their elimination.
  std::vector<node_id> order() && {
    while (!is_finished()) {
      allow_interruption();
      eliminate(queue_.take());
    }
    order_.insert(order_.end(), postponed_.begin(), postponed_.end());
    return std::move(order_);
  }

 private:
  struct variable {
    std::int64_t first = 0;  // of its list, which never grows
    node_id length = 0;
    node_id element_count = 0;
    node_id weight = 1;  // 0 once it is eliminated or merged into another
    node_id degree = 0;
    node_id member_of = no_node;  // the newest element that holds it
    node_id next_held = no_node;  // the chain of the vertices that were merged into it
    node_id last_held = no_node;
  };

  struct element {
    std::vector<node_id> members;  // empty once a newer element covers them
    node_id weight = 0;
    node_id outside = 0;  // the weight of its members that are not in element `compared_with`
    node_id compared_with = no_node;
  };

  [[nodiscard]] bool is_finished() const {
    return order_.size() + postponed_.size() == elements_.size();
  }

  [[nodiscard]] std::span<node_id> list_of(node_id v) {
    return {lists_.data() + variables_[v].first, static_cast<std::size_t>(variables_[v].length)};
  }
  [[nodiscard]] std::span<node_id> elements_of(node_id v) {
    return list_of(v).first(variables_[v].element_count);
  }
  [[nodiscard]] std::span<node_id> neighbours_of(node_id v) {
    return list_of(v).subspan(variables_[v].element_count);
  }

  // A vertex of the halo lists only its elements, of which it has at most one for each neighbour.
  void list_halo() {
    for (const node_id v : lists_) variables_[v].degree += v >= size_ ? 1 : 0;
    auto end = std::ssize(lists_);
    for (variable& each : std::span(variables_).subspan(size_))
      each.first = std::exchange(end, end + std::exchange(each.degree, 0));
    lists_.resize(end);
  }

  void add_to_halo(node_id v, node_id pivot) {
    variable& member = variables_[v];
    node_id* const list = list_of(v).data();
    node_id kept = 0;
    for (const node_id e : elements_of(v)) {
      if (!elements_[e].members.empty()) list[kept++] = e;
    }
    list[kept] = pivot;
    member.length = member.element_count = kept + 1;
  }

  void absorb(node_id e) { elements_[e].members = std::vector<node_id>(); }

  void emit(node_id v) {
    for (node_id held = v; held != no_node; held = variables_[held].next_held)
      order_.push_back(held);
    left_ -= std::exchange(variables_[v].weight, 0);
  }

  void eliminate(node_id pivot) {
    emit(pivot);
    std::vector<node_id> members = gather_members(pivot);
    compare_elements(pivot, members);
    hashed_.clear();
    for (const node_id v : members) v < size_ ? prune(v, pivot) : add_to_halo(v, pivot);
    merge_twins();
    std::erase_if(members, [&](node_id v) { return variables_[v].weight == 0; });
    node_id weight = 0;
    for (const node_id v : members) weight += variables_[v].weight;
    for (const node_id v : members) {
      if (v >= size_) continue;
      variable& member = variables_[v];
      member.degree = lesser(member.degree, left_ - weight) + (weight - member.weight);
      queue_.add(v, member.degree);
    }
    elements_[pivot] = {.members = std::move(members), .weight = weight};
  }

  std::vector<node_id> gather_members(node_id pivot) {
    std::vector<node_id> members;
    const auto add_all = [&](std::span<const node_id> candidates) {
      for (const node_id v : candidates) {
        if (variables_[v].weight == 0 || variables_[v].member_of == pivot) continue;
        variables_[v].member_of = pivot;
        if (v < size_) queue_.remove(v);
        members.push_back(v);
      }
    };
    for (const node_id e : elements_of(pivot)) {
      add_all(elements_[e].members);
      absorb(e);
    }
    add_all(neighbours_of(pivot));
    return members;
  }

  void compare_elements(node_id pivot, const std::vector<node_id>& members) {
    for (const node_id v : members) {
      for (const node_id e : elements_of(v)) {
        element& other = elements_[e];
        if (std::exchange(other.compared_with, pivot) != pivot) other.outside = other.weight;
        other.outside -= variables_[v].weight;
      }
    }
  }

  // Drops from v's list what the new element covers, and bounds v's degree outside that element.
  void prune(node_id v, node_id pivot) {
    variable& member = variables_[v];
    node_id* const list = list_of(v).data();
    node_id kept = 0;
    std::int64_t degree = 0;
    std::uint64_t hash = 0;
    const auto keep = [&](node_id entry, node_id weight) {
      list[kept++] = entry;
      degree += weight;
      hash += static_cast<std::uint64_t>(entry);
    };
    for (const node_id e : elements_of(v)) {
      if (elements_[e].outside == 0) absorb(e);
      if (!elements_[e].members.empty()) keep(e, elements_[e].outside);
    }
    const node_id element_count = kept;
    for (const node_id other : neighbours_of(v)) {
      const variable& met = variables_[other];
      if (met.weight != 0 && met.member_of != pivot) keep(other, met.weight);
    }
    if (kept == 0) {  // eliminating it now makes no fill
      emit(v);
      return;
    }
    // There is room, since v met the pivot through an entry that has just gone.
    list[kept] = list[element_count];
    list[element_count] = list[0];
    list[0] = pivot;
    member.length = kept + 1;
    member.element_count = element_count + 1;
    member.degree = static_cast<node_id>(lesser<std::int64_t>(member.degree, degree));
    hashed_.emplace_back(hash, v);
  }

  // Elements and variables never share a number, so two lists can be compared as sets.
  void merge_twins() {
    std::ranges::sort(hashed_);
    for (std::size_t i = 0; i + 1 < hashed_.size(); ++i) {
      const auto [hash, v] = hashed_[i];
      if (variables_[v].weight == 0 || hashed_[i + 1].first != hash) continue;
      ++comparison_;
      for (const node_id entry : list_of(v)) listed_in_[entry] = comparison_;
      const auto is_listed = [&](node_id entry) { return listed_in_[entry] == comparison_; };
      for (std::size_t j = i + 1; j < hashed_.size() && hashed_[j].first == hash; ++j) {
        const node_id other = hashed_[j].second;
        variable& twin = variables_[other];
        if (twin.weight == 0 || twin.length != variables_[v].length ||
            !std::ranges::all_of(list_of(other), is_listed)) {
          continue;
        }
        variables_[v].weight += std::exchange(twin.weight, 0);
        variables_[std::exchange(variables_[v].last_held, twin.last_held)].next_held = other;
      }
    }
  }

  node_id size_;  // without the halo
  std::vector<node_id> lists_;
  std::vector<variable> variables_;
  std::vector<element> elements_;
  degree_queue queue_;
  node_id left_ = 0;
  std::vector<node_id> order_;
  std::vector<node_id> postponed_;
  std::vector<std::pair<std::uint64_t, node_id>> hashed_;
  std::vector<std::uint64_t> listed_in_ = std::vector<std::uint64_t>(variables_.size());
  std::uint64_t comparison_ = 0;
};

}  // namespace spla::detail
