// Greedy colouring, with the colours that one thread would choose.
//   std::size_t colors = spla::graph::vertex_coloring(A, labels);
#pragma once

#include <spla/algebra/usual_containers.h>
#include <spla/graph/detail/adjacency.h>
#include <spla/graph/detail/spread.h>

#include <cstddef>
#include <cstdint>

namespace spla {
namespace detail {

// A vertex joins the front once all its lower-numbered neighbours are coloured.
template <class Graph>
struct first_free_color {
  using vertex = typename Graph::vertex;

  Graph graph;
  vertex* waiting;
  std::uint8_t* taken;  // a flag for each edge, since no vertex needs more colours than that
  vertex* colors;

  SPLA_HOST_DEVICE void operator()(std::size_t v) const {
    waiting[v] = static_cast<vertex>(graph.find(v, v).entry - graph.first(v));
  }

  [[nodiscard]] SPLA_HOST_DEVICE vertex open(vertex v) const {
    std::size_t k = graph.first(v);
    while (k < graph.end(v) && taken[k] != 0) ++k;
    const auto color = static_cast<vertex>(k - graph.first(v));
    shared_word(colors[v]).set(color);
    return color;
  }

  [[nodiscard]] SPLA_HOST_DEVICE bool reach(vertex color, vertex v, vertex w) const {
    if (w <= v) return false;
    if (const std::size_t k = graph.first(w) + color; k < graph.end(w))
      shared_word(taken[k]).set(1);
    return shared_word(waiting[w]).add(-1) == 1;
  }
};

}  // namespace detail

namespace graph {

/// Gives each vertex the lowest colour, from 0, that none of its lower-numbered neighbours has, and
/// returns how many colours there are. An edge counts in both directions, so no entry off the
/// diagonal joins two vertices of one colour. Otherwise as `breadth_first_search`.
template <sparse_operand Graph, vector_operand Colors>
std::size_t vertex_coloring(const context& ctx, const Graph& G, Colors&& colors) {
  using namespace detail;
  using vertex = vertex_t<typename Graph::container::index_type>;
  using space = typename Graph::memory_space;
  constexpr const char* call = "graph::vertex_coloring";
  const graph_of graph(ctx, call, G, edges::both_ways);
  const buffer<vertex, space> waiting(ctx, G.num_rows);
  const buffer<vertex, space> chosen(ctx, G.num_rows);
  const buffer<std::uint8_t, space> taken(ctx, graph.slots().count);
  clear_bytes(ctx, whole(taken));
  const first_free_color<decltype(graph.view())> rule{graph.view(), waiting.data(), taken.data(),
                                                      chosen.data()};
  detail::for_each(ctx, space{}, G.num_rows, rule);
  spread(ctx, graph.view(), array_holds<vertex>{waiting.data(), 0}, rule);
  const std::size_t count = G.num_rows == 0 ? 0 : greatest_element<vertex>::of(ctx, chosen) + 1;
  store_labels(ctx, call, chosen, colors);
  return count;
}

template <sparse_operand Graph, vector_operand Colors>
std::size_t vertex_coloring(const Graph& G, Colors&& colors) {
  return graph::vertex_coloring(default_context(), G, colors);
}

}  // namespace graph
}  // namespace spla
