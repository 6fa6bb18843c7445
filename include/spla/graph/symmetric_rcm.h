// The reverse Cuthill-McKee ordering, which gathers a matrix's entries near its diagonal.
//   spla::graph::symmetric_rcm(A, P);
//   P.symmetric_permute(A);
#pragma once

#include <spla/algebra/usual_containers.h>
#include <spla/graph/detail/sort_vertices.h>
#include <spla/graph/pseudo_peripheral.h>
#include <spla/multiply/permutation.h>

#include <concepts>
#include <cstddef>
#include <cstdint>

namespace spla {
namespace detail {

template <class Graph>
struct degree_key {
  Graph graph;

  SPLA_HOST_DEVICE std::uint64_t operator()(std::size_t v) const { return graph.degree(v); }
};

// Cuthill and McKee's queue takes a level's vertices in the order of their first-placed neighbours.
template <class Graph>
struct first_placed_neighbour {
  Graph graph;
  typename Graph::vertex* places;  // `no_vertex` from the present level on

  SPLA_HOST_DEVICE std::uint64_t operator()(std::size_t v) const {
    auto least = no_vertex<typename Graph::vertex>;
    for (std::size_t k = graph.first(v); k < graph.end(v); ++k) {
      least = lesser(least, places[graph.neighbours[k]]);
    }
    return least;
  }
};

struct level_range {
  std::size_t level;
  std::size_t first;
  std::size_t end;
};

// One team goes on for as long as the levels are narrow enough to be sorted by counting.
template <class Graph>
struct place_narrow_levels {
  static constexpr std::uint32_t team_size = 256;

  write_vertex_key<typename Graph::vertex, first_placed_neighbour<Graph>> sorted;
  const std::uint64_t* level_starts;
  std::size_t levels;
  std::size_t start;
  level_range* stop;

  template <class Team>
  SPLA_HOST_DEVICE void operator()(const Team& team) const {
    constexpr std::size_t widest = Team::size == 1 ? 32 : Team::size;
    level_range at{start, 0, 0};
    for (; at.level < levels; ++at.level) {
      at = {at.level, level_starts[at.level], level_starts[at.level + 1]};
      if (at.end - at.first > widest) break;
      for (std::size_t i = at.first + team.member; i < at.end; i += Team::size) sorted(i);
      team.meet();
      for (std::size_t i = at.first + team.member; i < at.end; i += Team::size) {
        const std::uint64_t key = sorted.keys[i];
        auto place = static_cast<typename Graph::vertex>(at.first);
        for (std::size_t j = at.first; j < at.end; ++j) {
          if (sorted.keys[j] < key || (sorted.keys[j] == key && j < i)) ++place;
        }
        sorted.key.places[sorted.order[i]] = place;
      }
      team.meet();
    }
    if (team.member == 0) *stop = at;
  }
};

// Each vertex's place when the levels of all components are taken together. Waits.
template <class Graph>
auto cuthill_mckee_places(const context& ctx, const Graph& graph,
                          const typename Graph::vertex_array& levels) {
  using vertex = typename Graph::vertex;
  using space = typename Graph::memory_space;
  using keyed = write_vertex_key<vertex, first_placed_neighbour<Graph>>;
  const int bits = bits_below(graph.size);
  auto order = detail::all_vertices<vertex, space>(ctx, graph.size);
  detail::sort_vertices(ctx, order, degree_key<Graph>{graph}, bits);
  const auto keys =
      detail::sort_vertices(ctx, order, label_or_minus_one<vertex>{levels.data()}, bits);
  const std::size_t depth = detail::element_at(ctx, whole(keys), graph.size - 1) + 1;
  const auto starts = detail::offsets_of_rows(ctx, whole(keys), depth);

  auto places = graph.blank_array(ctx);
  const first_placed_neighbour<Graph> key{graph, places.data()};
  const buffer<level_range, space> stop(ctx, 1);
  for (std::size_t level = 0; level < depth; ++level) {
    detail::for_each_team(ctx, space{}, 1,
                          place_narrow_levels<Graph>{keyed{order.data(), key, keys.data()},
                                                     starts.data(), depth, level, stop.data()});
    const level_range wide = detail::element_at(ctx, whole(stop), 0);
    level = wide.level;
    if (level == depth) break;
    const std::size_t width = wide.end - wide.first;
    detail::for_each(ctx, space{}, width, keyed{order.data() + wide.first, key, keys.data()});
    detail::sort_by_key(ctx, space{}, whole(keys).subarray(0, width),
                        whole(order).subarray(wide.first, width), bits);
    detail::for_each(ctx, space{}, width,
                     place_vertex<vertex>{order.data(), wide.first, places.data()});
  }
  return places;
}

template <class Vertex>
struct reversed_place {
  const Vertex* places;
  std::size_t size;

  SPLA_HOST_DEVICE std::int64_t operator()(std::size_t v) const {
    return static_cast<std::int64_t>(size - 1 - places[v]);
  }
};

}  // namespace detail

namespace graph {

/// Sets `P.permutation[v]` to vertex v's number in the reverse Cuthill-McKee order, so that
/// `P.symmetric_permute(G)` has a narrow band. Each component is numbered on its own, from a
/// pseudo-peripheral vertex. An edge counts in both directions. P is a `permutation_matrix`, which
/// is resized, or a view of one. Otherwise as `breadth_first_search`.
template <sparse_operand Graph, has_format<permutation_format> Permutation>
void symmetric_rcm(const context& ctx, const Graph& G, Permutation&& P) {
  using namespace detail;
  using vertex = vertex_t<typename Graph::container::index_type>;
  using space = typename Graph::memory_space;
  constexpr const char* call = "graph::symmetric_rcm";
  const graph_of graph(ctx, call, G, edges::both_ways);
  const std::size_t size = G.num_rows;
  require_shape_storable(call, size, size, P);
  buffer<vertex, space> places;
  if (size != 0) {
    const peripheral_levels found(ctx, graph.view(), component_roots(ctx, graph));
    auto order = places_in(ctx, cuthill_mckee_places(ctx, graph.view(), found.levels));
    sort_vertices(ctx, order, label_or_minus_one<vertex>{found.roots.data()}, bits_below(size));
    places = places_in(ctx, order);
  }
  store_labels<space>(ctx, call, size, reversed_place<vertex>{places.data(), size}, P.permutation);
  P.num_rows = P.num_cols = P.num_entries = size;
}

template <sparse_operand Graph, has_format<permutation_format> Permutation>
void symmetric_rcm(const Graph& G, Permutation&& P) {
  graph::symmetric_rcm(default_context(), G, P);
}

}  // namespace graph
}  // namespace spla
