// Distances from one vertex, or a tree of shortest paths.
//   spla::graph::breadth_first_search(A, /*source=*/0, labels);
#pragma once

#include <spla/algebra/usual_containers.h>
#include <spla/graph/detail/adjacency.h>
#include <spla/graph/detail/spread.h>

#include <cstddef>
#include <cstdint>

namespace spla {
namespace detail {

template <class Vertex>
struct offer_parent {
  const Vertex* levels;
  Vertex* parents;

  template <class Value>
  SPLA_HOST_DEVICE void operator()(std::size_t /*k*/, std::size_t v, std::size_t w,
                                   const Value& /*value*/) const {
    if (levels[v] == no_vertex<Vertex> || levels[w] != levels[v] + 1) return;
    shared_word(parents[w]).lower_to(static_cast<Vertex>(v));
  }
};

template <class Vertex>
struct parent_label {
  label_or_minus_one<Vertex> parent;
  std::size_t source;

  SPLA_HOST_DEVICE std::int64_t operator()(std::size_t v) const {
    return v == source ? -2 : parent(v);
  }
};

}  // namespace detail

namespace graph {

/// Follows edges from row to column, starting at `source`. `labels` gets each vertex's distance or,
/// without `mark_levels`, its lowest-numbered predecessor on a shortest path, and -2 for the
/// source. A vertex that no path reaches gets -1.
///
/// This holds for every graph algorithm: G is a square sparse matrix of any format, in which each
/// stored entry is an edge whatever its value, and self-loops change nothing. An owner or a std or
/// Thrust vector is resized. Results are the same in both spaces. The call waits. It throws
/// `invalid_input_exception` for a wrong shape or vertex, `format_exception` for broken indices and
/// `format_conversion_exception` for a label past the output's type; that is then as it was.
template <sparse_operand Graph, vector_operand Labels>
void breadth_first_search(const context& ctx, const Graph& G, std::size_t source, Labels&& labels,
                          bool mark_levels = true) {
  using namespace detail;
  using vertex = vertex_t<typename Graph::container::index_type>;
  using space = typename Graph::memory_space;
  constexpr const char* call = "graph::breadth_first_search";
  require_size(call, "the source", source);
  if (source >= G.num_rows) {
    fail(call, "the source is ", source, " but G has ", G.num_rows, " vertices, numbered from 0");
  }
  const graph_of graph(ctx, call, G, edges::as_stored);
  const auto levels = graph.view().blank_array(ctx);
  clear_bytes(ctx, whole(levels).subarray(source, 1));
  fill_levels(ctx, graph.view(), levels.data());
  if (mark_levels) {
    store_labels(ctx, call, levels, labels);
    return;
  }
  const auto parents = graph.view().blank_array(ctx);
  for_each_entry(ctx, space{}, graph.slots(), offer_parent<vertex>{levels.data(), parents.data()});
  store_labels<space>(ctx, call, G.num_rows, parent_label<vertex>{{parents.data()}, source},
                      labels);
}

template <sparse_operand Graph, vector_operand Labels>
void breadth_first_search(const Graph& G, std::size_t source, Labels&& labels,
                          bool mark_levels = true) {
  graph::breadth_first_search(default_context(), G, source, labels, mark_levels);
}

}  // namespace graph
}  // namespace spla
