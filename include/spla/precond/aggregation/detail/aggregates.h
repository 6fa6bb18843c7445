// Groups the vertices of a graph around roots that are more than two edges apart.
#pragma once

#include <spla/graph/detail/sort_vertices.h>
#include <spla/graph/maximal_independent_set.h>

#include <cstddef>
#include <cstdint>
#include <utility>

namespace spla::detail {

template <class Vertex>
struct mark_root {
  const std::uint64_t* standings;
  Vertex size;
  Vertex* roots;

  SPLA_HOST_DEVICE void operator()(std::size_t v) const {
    roots[v] = standings[v] == inside_set ? static_cast<Vertex>(v) : size;
  }
};

// A vertex with no root adopts a neighbour's. The choice depends only on the candidate roots, so
// vertices with the same neighbours stay together.
template <class Graph>
struct join_neighbour {
  using vertex = typename Graph::vertex;

  Graph graph;
  const vertex* from;
  const bool* is_wanted;  // null for all
  vertex* to;

  SPLA_HOST_DEVICE void operator()(std::size_t v) const {
    const auto none = static_cast<vertex>(graph.size);
    vertex root = from[v];
    std::uint64_t best = 0;
    for (std::size_t k = root == none ? graph.first(v) : graph.end(v); k < graph.end(v); ++k) {
      const vertex other = from[graph.neighbours[k]];
      const std::uint64_t rank = other != none ? split_mix(1, other) : 0;
      root = rank > best ? other : root;
      best = greater(best, rank);
    }
    to[v] = is_wanted == nullptr || is_wanted[v] ? root : none;
  }
};

// Whether position i of the sorted roots, or the one past their end, starts an aggregate. Vertices
// with no root sort last, and their start marks the end of the last aggregate.
template <class Vertex>
struct starts_aggregate {
  const Vertex* roots;
  std::size_t size;

  SPLA_HOST_DEVICE bool operator()(std::size_t i) const {
    return i == 0 || (i < size ? roots[i] : size) != roots[i - 1];
  }
};

template <class Vertex, class Space>
struct aggregate_list {
  buffer<Vertex, Space> members;        // ascending within each aggregate
  buffer<std::uint64_t, Space> starts;  // one more than there are aggregates

  [[nodiscard]] std::size_t count() const { return starts.size() - 1; }
};

// Puts each wanted vertex, and no other, in one aggregate. Edges may be directed and in any order.
// The graph must have a vertex. Waits.
template <class Graph>
auto find_aggregates(const context& ctx, const Graph& graph, const bool* is_wanted) {
  using vertex = typename Graph::vertex;
  using space = typename Graph::memory_space;
  const std::size_t size = graph.size;
  buffer<vertex, space> roots(ctx, size);
  buffer<vertex, space> members(ctx, size);
  detail::for_each(ctx, space{}, size,
                   mark_root<vertex>{independent_standings(ctx, graph, 2).data(),
                                     static_cast<vertex>(size), roots.data()});
  detail::for_each(ctx, space{}, size,
                   join_neighbour<Graph>{graph, roots.data(), nullptr, members.data()});
  detail::for_each(ctx, space{}, size,
                   join_neighbour<Graph>{graph, members.data(), is_wanted, roots.data()});
  detail::for_each(ctx, space{}, size, list_vertex<vertex>{members.data()});
  detail::sort_pairs(ctx, roots, members, bits_below(size + 1));
  auto starts =
      detail::select(ctx, space{}, size + 1, starts_aggregate<vertex>{roots.data(), size});
  return aggregate_list<vertex, space>{std::move(members), std::move(starts)};
}

}  // namespace spla::detail
