// Groups the vertices of a graph around roots that are more than two edges apart.
#pragma once

#include <spla/graph/detail/sort_vertices.h>
#include <spla/graph/maximal_independent_set.h>

#include <cstddef>
#include <cstdint>
#include <utility>

namespace spla::detail {

template <class Number>
struct mark_root {
  const std::uint64_t* standings;
  std::size_t first;
  Number none;
  Number* roots;

  SPLA_HOST_DEVICE void operator()(std::size_t v) const {
    roots[v] = standings[v] == inside_set ? static_cast<Number>(first + v) : none;
  }
};

// A vertex with no root adopts a neighbour's. The choice depends only on the candidate roots, so
// vertices with the same neighbours stay together.
template <class Graph, class Number>
struct join_neighbour {
  Graph graph;
  Number none;
  const Number* from;
  const bool* is_wanted;  // null for all
  Number* to;

  SPLA_HOST_DEVICE void operator()(std::size_t v) const {
    Number root = from[v];
    std::uint64_t best = 0;
    for (std::size_t k = root == none ? graph.first(v) : graph.end(v); k < graph.end(v); ++k) {
      const Number other = from[graph.neighbours[k]];
      const std::uint64_t rank = other != none ? split_mix(1, other) : 0;
      root = rank > best ? other : root;
      best = greater(best, rank);
    }
    to[v] = is_wanted == nullptr || is_wanted[v] ? root : none;
  }
};

// Whether position i of the sorted roots, or the one past their end, starts an aggregate. Vertices
// with no root sort last, and their start marks the end of the last aggregate.
template <class Number>
struct starts_aggregate {
  const Number* roots;
  std::size_t size;
  Number none;

  SPLA_HOST_DEVICE bool operator()(std::size_t i) const {
    return i == 0 || (i < size ? roots[i] : none) != roots[i - 1];
  }
};

template <class Vertex, class Space>
struct aggregate_list {
  buffer<Vertex, Space> members;        // ascending within each aggregate
  buffer<std::uint64_t, Space> starts;  // one more than there are aggregates

  [[nodiscard]] std::size_t count() const { return starts.size() - 1; }
};

// The number, in the whole graph, of each vertex's root.
template <class Number, class Space>
struct root_list {
  buffer<Number, Space> roots;
  Number none;  // the size of the whole graph
};

// Gives each wanted vertex a root, and no other. Edges may be directed and in any order. The roots
// do not depend on how the graph is spread over ranks. Waits.
template <class Graph, class Halo>
auto find_roots(const context& ctx, const Graph& graph, const bool* is_wanted, const Halo& halo) {
  using number = typename Halo::template number<typename Graph::vertex>;
  using space = typename Graph::memory_space;
  using join = join_neighbour<Graph, number>;
  const std::size_t size = graph.size;
  const auto none = static_cast<number>(halo.total(size));
  buffer<number, space> roots(ctx, size + halo.size());
  const buffer<number, space> nearest(ctx, roots.size());
  detail::for_each(ctx, space{}, size,
                   mark_root<number>{independent_standings(ctx, graph, 2, halo).data(),
                                     halo.first_row(), none, roots.data()});
  halo.fill(ctx, roots);
  detail::for_each(ctx, space{}, size, join{graph, none, roots.data(), nullptr, nearest.data()});
  halo.fill(ctx, nearest);
  detail::for_each(ctx, space{}, size, join{graph, none, nearest.data(), is_wanted, roots.data()});
  return root_list<number, space>{std::move(roots), none};
}

// The aggregates are in the order of their roots. Waits.
template <class Vertex, class Number, class Space>
aggregate_list<Vertex, Space> group_by_root(const context& ctx, root_list<Number, Space> list) {
  const std::size_t size = list.roots.size();
  auto members = all_vertices<Vertex, Space>(ctx, size);
  detail::sort_pairs(ctx, list.roots, members, bits_below(std::size_t{list.none} + 1));
  return {std::move(members),
          detail::select(ctx, Space{}, size + 1,
                         starts_aggregate<Number>{list.roots.data(), size, list.none})};
}

}  // namespace spla::detail
