// A maximal set of vertices that are more than k edges apart.
//   std::size_t members = spla::graph::maximal_independent_set(A, labels, /*k=*/2);
#pragma once

#include <spla/algebra/usual_containers.h>
#include <spla/formats/no_halo.h>
#include <spla/graph/detail/adjacency.h>

#include <cstddef>
#include <cstdint>
#include <utility>

namespace spla {
namespace detail {

// A vertex's standing is one of these two or, while it is undecided, its rank: a hash of its
// number. Ranks are distinct, and no vertex that fits in memory hashes to either of these.
inline constexpr std::uint64_t outside_set = 0;
inline constexpr std::uint64_t inside_set = ~std::uint64_t{0};

struct rank_vertex {
  std::uint64_t* standings;
  std::size_t first = 0;

  SPLA_HOST_DEVICE void operator()(std::size_t v) const { standings[v] = split_mix(0, first + v); }
};

struct is_undecided {
  const std::uint64_t* standings;

  SPLA_HOST_DEVICE bool operator()(std::size_t v) const {
    return standings[v] != outside_set && standings[v] != inside_set;
  }
};

struct count_member {
  const std::uint64_t* standings;

  SPLA_HOST_DEVICE std::uint64_t operator()(std::size_t v) const {
    return standings[v] == inside_set ? 1 : 0;
  }
};

template <class Graph>
struct look_one_edge_further {
  Graph graph;
  is_undecided undecided;
  bool is_last;  // then only the undecided need an answer
  const std::uint64_t* from;
  std::uint64_t* to;

  SPLA_HOST_DEVICE void operator()(std::size_t v) const {
    std::uint64_t best = from[v];
    if (best != inside_set && (!is_last || undecided(v))) {
      for (std::size_t k = graph.first(v); k < graph.end(v); ++k) {
        best = greater(best, from[graph.neighbours[k]]);
      }
    }
    to[v] = best;
  }
};

struct decide_vertex {
  const std::uint64_t* best_near;
  std::uint64_t* standings;

  SPLA_HOST_DEVICE void operator()(std::size_t v) const {
    if (!is_undecided{standings}(v)) return;
    const std::uint64_t best = best_near[v];
    if (best == standings[v]) standings[v] = inside_set;
    if (best == inside_set) standings[v] = outside_set;
  }
};

// In each round a vertex joins if it outranks all within k edges, and leaves if one of those has
// joined. Hashed ranks make the rounds few however the vertices are numbered. Waits.
template <class Graph, class Halo = no_halo>
auto independent_standings(const context& ctx, const Graph& graph, std::size_t k,
                           const Halo& halo = {}) {
  using space = typename Graph::memory_space;
  constexpr std::size_t passes_between_checks = 8;
  const std::size_t size = graph.size;
  buffer<std::uint64_t, space> standings(ctx, size + halo.size());
  buffer<std::uint64_t, space> seen(ctx, size + halo.size());
  buffer<std::uint64_t, space> next(ctx, size + halo.size());
  const is_undecided undecided{standings.data()};
  detail::for_each(ctx, space{}, size, rank_vertex{standings.data(), halo.first_row()});
  while (halo.any(detail::find_first(ctx, space{}, size, undecided) != size)) {
    const std::uint64_t* best = standings.data();
    for (std::size_t pass = 1; pass <= k; ++pass) {
      halo.fill(ctx, pass == 1 ? standings : seen);
      detail::for_each(
          ctx, space{}, size,
          look_one_edge_further<Graph>{graph, undecided, pass == k, best, next.data()});
      std::swap(seen, next);
      best = seen.data();
      // Stops once nothing changes, since k may far exceed the graph's diameter.
      if (pass % passes_between_checks == 0 && detail::are_equal(ctx, seen, next)) break;
    }
    detail::for_each(ctx, space{}, size, decide_vertex{best, standings.data()});
  }
  return standings;
}

}  // namespace detail

namespace graph {

/// Sets `stencil` to 1 for the members of a set and 0 for the rest, and returns how many members
/// there are. No two are within k edges of each other, and every vertex is within k edges of one.
/// An edge counts in both directions. The work grows with k. Otherwise as `breadth_first_search`.
template <sparse_operand Graph, vector_operand Stencil>
std::size_t maximal_independent_set(const context& ctx, const Graph& G, Stencil&& stencil,
                                    std::size_t k = 1) {
  using namespace detail;
  using space = typename Graph::memory_space;
  constexpr const char* call = "graph::maximal_independent_set";
  require_size(call, "k", k);
  const auto standings =
      independent_standings(ctx, graph_of(ctx, call, G, edges::both_ways).view(), k);
  const count_member member{standings.data()};
  const std::size_t count = total_of<space>(ctx, standings.size(), member);
  store_labels<space>(ctx, call, standings.size(), member, stencil);
  return count;
}

template <sparse_operand Graph, vector_operand Stencil>
std::size_t maximal_independent_set(const Graph& G, Stencil&& stencil, std::size_t k = 1) {
  return graph::maximal_independent_set(default_context(), G, stencil, k);
}

}  // namespace graph
}  // namespace spla
