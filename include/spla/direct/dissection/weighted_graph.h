// The graphs that nested dissection works on: parts of the matrix's graph, and coarser forms of
// those, in which a vertex stands for several.
#pragma once

#include <spla/backend/host/for_each.h>
#include <spla/backend/host/run_tasks.h>
#include <spla/direct/symbolic/symmetric_graph.h>

#include <bit>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

namespace spla::detail {

// Each vertex's group, and the members of each group.
struct vertex_groups {
  std::vector<node_id> group_of;
  std::vector<node_id> starts{0};
  std::vector<node_id> members;

  [[nodiscard]] node_id size() const { return static_cast<node_id>(starts.size() - 1); }
  [[nodiscard]] std::span<const node_id> operator[](node_id group) const {
    return {members.data() + starts[group], members.data() + starts[group + 1]};
  }
};

class weighted_graph {
 public:
  weighted_graph() = default;

  // Refers to the pattern's columns.
  explicit weighted_graph(const host_pattern& graph)
      : vertices_(graph.size()), ends_(graph.columns.data()), total_weight_(graph.size()) {
    for_each_node(size(), [&](node_id v) {
      vertices_[v] = {graph.offsets[v], static_cast<node_id>(graph[v].size()), 1};
    });
  }

  // The same with weights, and with strengths unless there are none.
  weighted_graph(const host_pattern& graph, std::span<const std::uint32_t> weights,
                 std::span<const float> strengths)
      : weighted_graph(graph) {
    total_weight_ = 0;
    for (node_id v = 0; v < size(); ++v)
      total_weight_ += vertices_[v].weight = static_cast<node_id>(weights[v]);
    strengths_ = thread_filled<std::uint32_t>(strengths.size());
    for (std::size_t k = 0; k < strengths.size(); ++k)
      strengths_[k] = static_cast<std::uint32_t>(strengths[k]);
  }

  [[nodiscard]] node_id size() const { return static_cast<node_id>(vertices_.size()); }
  [[nodiscard]] node_id weight(node_id v) const { return vertices_[v].weight; }
  [[nodiscard]] node_id total_weight() const { return total_weight_; }

  [[nodiscard]] std::span<const node_id> operator[](node_id v) const {
    return {ends_ + vertices_[v].first, static_cast<std::size_t>(vertices_[v].degree)};
  }

  // For each of v's edges, the number of edges that it stands for. Null if they all count as one.
  [[nodiscard]] const std::uint32_t* strengths(node_id v) const {
    return strengths_.size() != 0 ? strengths_.data() + vertices_[v].first : nullptr;
  }

  // Of the `kept` vertices. `numbers` gives their places in that list, and is negative for each of
  // their neighbours that is not in it.
  [[nodiscard]] weighted_graph subgraph(std::span<const node_id> kept,
                                        std::span<const node_id> numbers,
                                        bool with_strengths = false) const {
    weighted_graph part;
    const auto members = [&](node_id v) { return kept.subspan(v, 1); };
    const std::vector<std::int64_t> starts = part.make_room(*this, kept.size(), members);
    if (with_strengths) part.strengths_ = thread_filled<std::uint32_t>(starts.back());
    run_tasks(0, starts.size() - 1, [&](std::size_t piece, no_scratch /*unused*/) {
      node_id* const out = part.own_ends_.data();
      std::int64_t at = starts[piece];
      part.for_each_in_piece(piece, [&](node_id v, vertex& made) {
        made.first = at;
        const std::uint32_t* strength = with_strengths ? strengths(kept[v]) : nullptr;
        for (const node_id w : (*this)[kept[v]]) {
          out[at] = numbers[w];
          if (strength != nullptr) part.strengths_[at] = *strength++;
          at += numbers[w] >= 0 ? 1 : 0;
        }
        made.degree = static_cast<node_id>(at - made.first);
      });
    });
    return part;
  }

  // With a vertex for each group.
  [[nodiscard]] weighted_graph contracted(const vertex_groups& groups) const {
    weighted_graph coarse;
    const auto members = [&](node_id v) { return groups[v]; };
    const std::vector<std::int64_t> starts = coarse.make_room(*this, groups.size(), members);
    coarse.strengths_ = thread_filled<std::uint32_t>(starts.back());
    run_tasks(0, starts.size() - 1, [&](std::size_t piece, no_scratch /*unused*/) {
      coarse.contract_piece(*this, groups, piece, starts[piece]);
    });
    return coarse;
  }

 private:
  struct vertex {
    std::int64_t first;  // of its edges
    node_id degree;
    node_id weight;
  };

  // Each piece of the vertices gets room for all its members' edges, so that threads can write the
  // pieces side by side. Until then a degree is that bound. Returns where the pieces start.
  template <class Members>
  std::vector<std::int64_t> make_room(const weighted_graph& from, std::size_t count,
                                      const Members& members) {
    vertices_ = thread_filled<vertex>(count);
    std::vector<std::int64_t> starts(ceil_div(count, host_piece) + 1);
    std::vector<node_id> weights(starts.size());
    run_tasks(0, starts.size() - 1, [&](std::size_t piece, no_scratch /*unused*/) {
      std::int64_t room = 0;
      node_id weight = 0;
      for_each_in_piece(piece, [&](node_id v, vertex& made) {
        const std::int64_t before = room;
        made.weight = 0;
        for (const node_id member : members(v)) {
          room += from.vertices_[member].degree;
          made.weight += from.weight(member);
        }
        made.degree = static_cast<node_id>(lesser<std::int64_t>(room - before, size()));
        weight += made.weight;
      });
      starts[piece + 1] = room;
      weights[piece] = weight;
    });
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    total_weight_ = std::reduce(weights.begin(), weights.end());
    own_ends_ = thread_filled<node_id>(starts.back());
    ends_ = own_ends_.data();
    return starts;
  }

  template <class Visit>
  void for_each_in_piece(std::size_t piece, const Visit& visit) {
    const std::size_t end = lesser(vertices_.size(), (piece + 1) * host_piece);
    for (std::size_t v = piece * host_piece; v < end; ++v)
      visit(static_cast<node_id>(v), vertices_[v]);
  }

  // A hash table finds the edges that a vertex already has. It holds their places, and those of
  // earlier vertices count as empty, so it is never cleared.
  void contract_piece(const weighted_graph& fine, const vertex_groups& groups, std::size_t piece,
                      std::int64_t at) {
    std::vector<std::int64_t> table(std::bit_ceil(lesser<std::size_t>(size() + 1, 2048)), -1);
    node_id* const ends = own_ends_.data();
    std::uint32_t* const sums = strengths_.data();
    const node_id* const group_of = groups.group_of.data();
    for_each_in_piece(piece, [&](node_id v, vertex& made) {
      const std::size_t needed = lesser(std::size_t{4} * made.degree, vertices_.size() + 1);
      if (needed > table.size()) table.resize(std::bit_ceil(needed), -1);
      const std::size_t mask = table.size() - 1;
      const std::int64_t first = made.first = at;
      for (const node_id member : groups[v]) {
        const std::span<const node_id> neighbours = fine[member];
        const std::uint32_t* const strengths = fine.strengths(member);
        for (std::size_t k = 0; k < neighbours.size(); ++k) {
          const node_id w = group_of[neighbours[k]];
          if (w == v) continue;
          const auto key = static_cast<std::size_t>(w);
          std::size_t cell = (key + (key >> 11U) * 37) & mask;
          while (table[cell] >= first && ends[table[cell]] != w) cell = (cell + 1) & mask;
          const std::uint32_t strength = strengths != nullptr ? strengths[k] : 1;
          if (table[cell] >= first) {
            sums[table[cell]] += strength;
          } else {
            table[cell] = at;
            ends[at] = w;
            sums[at++] = strength;
          }
        }
      }
      made.degree = static_cast<node_id>(at - first);
    });
  }

  thread_filled<vertex> vertices_;
  const node_id* ends_ = nullptr;
  thread_filled<node_id> own_ends_;
  thread_filled<std::uint32_t> strengths_;
  node_id total_weight_ = 0;
};

}  // namespace spla::detail
