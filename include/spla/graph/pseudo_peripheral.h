// A vertex at the far end of a graph, by George and Liu's repeated searches.
//   auto vertex = spla::graph::pseudo_peripheral_vertex(A);
#pragma once

#include <spla/algebra/usual_containers.h>
#include <spla/graph/connected_components.h>
#include <spla/graph/detail/spread.h>

#include <cstddef>
#include <cstdint>
#include <utility>

namespace spla {
namespace detail {

// Finds each component's last level, then the least degree in it, then the lowest such vertex.
// Those three arrays are indexed by root.
template <class Graph>
struct seek_far_vertex {
  using vertex = typename Graph::vertex;
  enum class goal : std::uint8_t { depth, degree, number };

  Graph graph;
  goal wanted;
  const vertex* roots;
  const vertex* levels;
  vertex* depths;
  vertex* degrees;
  vertex* far_vertices;

  SPLA_HOST_DEVICE void operator()(std::size_t v) const {
    const vertex root = roots[v];
    if (wanted == goal::depth) {
      shared_word(depths[root]).raise_to(levels[v]);
    } else if (levels[v] != depths[root]) {
      return;
    } else if (wanted == goal::degree) {
      shared_word(degrees[root]).lower_to(graph.degree(v));
    } else if (graph.degree(v) == degrees[root]) {
      shared_word(far_vertices[root]).lower_to(static_cast<vertex>(v));
    }
  }
};

template <class Vertex>
struct mark_source {
  const Vertex* roots;
  const Vertex* source_of_root;
  Vertex* levels;

  SPLA_HOST_DEVICE void operator()(std::size_t v) const {
    levels[v] = source_of_root[roots[v]] == v ? 0 : no_vertex<Vertex>;
  }
};

// Each component's levels from a pseudo-peripheral vertex of its own. All components are searched
// at once, so that many small ones cost no more than one large one.
template <class Graph>
struct peripheral_levels {
  using vertex_array = typename Graph::vertex_array;

  vertex_array roots;
  vertex_array levels;
  vertex_array depths;  // by root, and 0 elsewhere

  // Waits.
  peripheral_levels(const context& ctx, const Graph& graph, vertex_array component_roots)
      : roots(std::move(component_roots)), levels(ctx, graph.size) {
    using space = typename Graph::memory_space;
    using goal = typename seek_far_vertex<Graph>::goal;
    vertex_array far_vertices;
    for (const auto* sources = roots.data();; sources = far_vertices.data()) {
      detail::for_each(ctx, space{}, graph.size,
                       mark_source<typename Graph::vertex>{roots.data(), sources, levels.data()});
      detail::fill_levels(ctx, graph, levels.data());
      const vertex_array earlier = std::exchange(depths, {ctx, graph.size});
      detail::clear_bytes(ctx, whole(depths));
      const vertex_array degrees = graph.blank_array(ctx);
      far_vertices = graph.blank_array(ctx);
      const auto seek = [&](goal wanted) {
        detail::for_each(
            ctx, space{}, graph.size,
            seek_far_vertex<Graph>{graph, wanted, roots.data(), levels.data(), depths.data(),
                                   degrees.data(), far_vertices.data()});
      };
      seek(goal::depth);
      if (earlier.size() == graph.size && detail::are_equal(ctx, earlier, depths)) return;
      seek(goal::degree);
      seek(goal::number);
    }
  }
};

template <class Vertex>
struct keep_one_component {
  const Vertex* roots;
  std::size_t kept;
  Vertex* levels;

  SPLA_HOST_DEVICE void operator()(std::size_t v) const {
    if (roots[v] != kept) levels[v] = no_vertex<Vertex>;
  }
};

// Calls use(levels) with those of the deepest component, and returns their source.
template <class Matrix, class Use>
auto find_peripheral_vertex(const context& ctx, const Matrix& G, const Use& use) {
  using index = typename Matrix::container::index_type;
  using vertex = vertex_t<index>;
  using space = typename Matrix::memory_space;
  constexpr const char* call = "graph::pseudo_peripheral_vertex";
  const graph_of graph(ctx, call, G, edges::both_ways);
  const std::size_t size = G.num_rows;
  if (size == 0) fail(call, "G has no vertices");
  peripheral_levels found(ctx, graph.view(), detail::component_roots(ctx, graph));
  const vertex depth = greatest_element<vertex>::of(ctx, found.depths);
  const std::size_t root =
      detail::find_first(ctx, space{}, size, array_holds<vertex>{found.depths.data(), depth});
  detail::for_each(ctx, space{}, size,
                   keep_one_component<vertex>{found.roots.data(), root, found.levels.data()});
  const std::size_t source =
      detail::find_first(ctx, space{}, size, array_holds<vertex>{found.levels.data(), 0});
  use(call, found.levels);
  return static_cast<index>(source);
}

}  // namespace detail

namespace graph {

/// Returns a vertex whose farthest vertex is nearly as far as any two are apart; of several
/// components, it is in the deepest. `levels` gets the distances from it, and -1 in the other
/// components. An edge counts in both directions. Throws `invalid_input_exception` if G has no
/// vertices. Otherwise as `breadth_first_search`.
template <sparse_operand Graph, vector_operand Levels>
auto pseudo_peripheral_vertex(const context& ctx, const Graph& G, Levels&& levels) {
  return detail::find_peripheral_vertex(ctx, G, [&](const char* call, const auto& found) {
    detail::store_labels(ctx, call, found, levels);
  });
}

template <sparse_operand Graph, vector_operand Levels>
auto pseudo_peripheral_vertex(const Graph& G, Levels&& levels) {
  return graph::pseudo_peripheral_vertex(default_context(), G, levels);
}

/// The same without the levels.
template <sparse_operand Graph>
auto pseudo_peripheral_vertex(const context& ctx, const Graph& G) {
  return detail::find_peripheral_vertex(ctx, G, [](const auto&... /*levels*/) {});
}

template <sparse_operand Graph>
auto pseudo_peripheral_vertex(const Graph& G) {
  return graph::pseudo_peripheral_vertex(default_context(), G);
}

}  // namespace graph
}  // namespace spla
