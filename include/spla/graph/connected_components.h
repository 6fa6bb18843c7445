// Connected components, by merging trees.
//   std::size_t count = spla::graph::connected_components(A, labels);
#pragma once

#include <spla/algebra/usual_containers.h>
#include <spla/backend/common/shared_words.h>
#include <spla/graph/detail/adjacency.h>

#include <cstddef>
#include <cstdint>

namespace spla {
namespace detail {

// A parent is always a lower vertex, so a tree's root is its lowest whatever the threads' timing.
template <class Vertex>
struct forest {
  Vertex* parents;  // `no_vertex` at a root

  // Halves the path on the way.
  [[nodiscard]] SPLA_HOST_DEVICE Vertex root_of(Vertex v) const {
    while (true) {
      const Vertex parent = shared_word(parents[v]).get();
      if (parent == no_vertex<Vertex>) return v;
      const Vertex above = shared_word(parents[parent]).get();
      if (above == no_vertex<Vertex>) return parent;
      shared_word(parents[v]).set(above);
      v = above;
    }
  }

  template <class Value>
  SPLA_HOST_DEVICE void operator()(std::size_t /*k*/, std::size_t v, std::size_t w,
                                   const Value& /*value*/) const {
    auto a = static_cast<Vertex>(v);
    auto b = static_cast<Vertex>(w);
    do {
      a = root_of(a);
      b = root_of(b);
    } while (a != b &&
             !shared_word(parents[greater(a, b)]).replace(no_vertex<Vertex>, lesser(a, b)));
  }
};

template <class Vertex>
struct write_root {
  forest<Vertex> trees;
  Vertex* roots;

  SPLA_HOST_DEVICE void operator()(std::size_t v) const {
    roots[v] = trees.root_of(static_cast<Vertex>(v));
  }
};

// The lowest vertex of each vertex's component. An edge joins its ends whichever way it points.
template <class Matrix>
auto component_roots(const context& ctx, const graph_of<Matrix>& graph) {
  using vertex = typename decltype(graph.view())::vertex;
  using space = typename Matrix::memory_space;
  const auto parents = graph.view().blank_array(ctx);
  const forest<vertex> trees{parents.data()};
  detail::for_each_entry(ctx, space{}, graph.slots(), trees);
  buffer<vertex, space> roots(ctx, parents.size());
  detail::for_each(ctx, space{}, roots.size(), write_root<vertex>{trees, roots.data()});
  return roots;
}

template <class Vertex>
struct count_root {
  const Vertex* roots;

  SPLA_HOST_DEVICE std::uint64_t operator()(std::size_t v) const { return roots[v] == v ? 1 : 0; }
};

template <class Vertex>
struct component_label {
  const Vertex* roots;
  const std::uint64_t* roots_before;

  SPLA_HOST_DEVICE std::int64_t operator()(std::size_t v) const {
    return static_cast<std::int64_t>(roots_before[roots[v]]);
  }
};

}  // namespace detail

namespace graph {

/// Labels each vertex with its component, and returns how many there are. They are numbered from 0
/// in the order of their lowest vertices. An edge counts in both directions. Otherwise as
/// `breadth_first_search`.
template <sparse_operand Graph, vector_operand Labels>
std::size_t connected_components(const context& ctx, const Graph& G, Labels&& labels) {
  using namespace detail;
  using vertex = vertex_t<typename Graph::container::index_type>;
  using space = typename Graph::memory_space;
  constexpr const char* call = "graph::connected_components";
  const auto roots = component_roots(ctx, graph_of(ctx, call, G, edges::as_stored));
  const auto before = running_sums<space>(ctx, roots.size(), count_root<vertex>{roots.data()});
  const std::size_t count = element_at(ctx, whole(before), roots.size());
  store_labels<space>(ctx, call, roots.size(), component_label<vertex>{roots.data(), before.data()},
                      labels);
  return count;
}

template <sparse_operand Graph, vector_operand Labels>
std::size_t connected_components(const Graph& G, Labels&& labels) {
  return graph::connected_components(default_context(), G, labels);
}

}  // namespace graph
}  // namespace spla
