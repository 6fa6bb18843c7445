// A breadth-first traversal, one frontier ("front") at a time, that visits each edge once.
//
// A rule has `open(v)`, which returns a vertex's message and may be called more than once, and
// `reach(message, v, w)`, which is true once for each w that is to join the next front. The order
// within a front differs from run to run, so a rule's results must not depend on it.
#pragma once

#include <spla/backend/common/shared_words.h>
#include <spla/graph/detail/adjacency.h>

#include <concepts>
#include <cstddef>
#include <cstdint>

namespace spla::detail {

template <class Vertex>
struct queue_ends {
  Vertex head;
  Vertex tail;
};

template <class Graph, class Rule>
struct front_queue {
  using vertex = typename Graph::vertex;

  Graph graph;
  Rule rule;
  vertex* queue;
  queue_ends<vertex>* ends;

  // Does work item i of the front that starts at `head`; each vertex has `lanes` items.
  SPLA_HOST_DEVICE void expand(std::size_t head, std::size_t lanes, std::size_t i) const {
    const vertex v = queue[head + i / lanes];
    const auto message = rule.open(v);
    for (std::size_t k = graph.first(v) + i % lanes; k < graph.end(v); k += lanes) {
      const auto w = static_cast<vertex>(graph.neighbours[k]);
      if (rule.reach(message, v, w)) queue[shared_word(ends->tail).add(1)] = w;
    }
  }
};

template <class Queue>
struct expand_wide_front {
  Queue queue;
  std::size_t head;
  std::size_t lanes;

  SPLA_HOST_DEVICE void operator()(std::size_t i) const { queue.expand(head, lanes, i); }
};

// One team continues for as long as the fronts are narrow, so that a long path costs one launch.
template <class Queue>
struct expand_narrow_fronts {
  static constexpr std::uint32_t team_size = 512;

  Queue queue;
  std::size_t start;

  template <class Team>
  SPLA_HOST_DEVICE void operator()(const Team& team) const {
    std::size_t head = start;
    while (true) {
      const std::size_t width = shared_word(queue.ends->tail).get() - head;
      if (width == 0 || width > team_size) break;
      team.meet();
      const auto lanes = greater<std::size_t>(Team::size / width, 1);
      for (std::size_t i = team.member; i < width * lanes; i += Team::size) {
        queue.expand(head, lanes, i);
      }
      head += width;
      team.meet();
    }
    if (team.member == 0) queue.ends->head = static_cast<typename Queue::vertex>(head);
  }
};

// The first front is the vertices that `is_seed` picks. Waits.
template <class Graph, class IsSeed, class Rule>
void spread(const context& ctx, const Graph& graph, const IsSeed& is_seed, const Rule& rule) {
  using vertex = typename Graph::vertex;
  using space = typename Graph::memory_space;
  using queue_type = front_queue<Graph, Rule>;
  constexpr std::size_t lanes = std::same_as<space, device_memory> ? 8 : 1;

  const auto seeds = detail::select<vertex>(ctx, space{}, graph.size, is_seed);
  const buffer<vertex, space> vertices(ctx, graph.size);
  detail::copy_elements(ctx, "", input_of("", whole(seeds)),
                        whole(vertices).subarray(0, seeds.size()));
  queue_ends<vertex> front{0, static_cast<vertex>(seeds.size())};
  const auto ends =
      detail::clone_as<queue_ends<vertex>, space>(ctx, "", spla::host_view(&front, 1));
  const queue_type queue{graph, rule, vertices.data(), ends.data()};
  while (true) {
    detail::for_each_team(ctx, space{}, 1, expand_narrow_fronts<queue_type>{queue, front.head});
    front = detail::element_at(ctx, whole(ends), 0);
    if (front.head == front.tail) return;
    detail::for_each(ctx, space{}, (front.tail - front.head) * lanes,
                     expand_wide_front<queue_type>{queue, front.head, lanes});
    front.head = front.tail;
  }
}

template <class Vertex>
struct count_levels {
  Vertex* levels;

  [[nodiscard]] SPLA_HOST_DEVICE Vertex open(Vertex v) const {
    return shared_word(levels[v]).get() + 1;
  }

  [[nodiscard]] SPLA_HOST_DEVICE bool reach(Vertex next, Vertex /*v*/, Vertex w) const {
    const shared_word level(levels[w]);
    return level.get() == no_vertex<Vertex> && level.replace(no_vertex<Vertex>, next);
  }
};

// On entry, sources have level 0 and the rest `no_vertex`, which unreached vertices keep. Waits.
template <class Graph>
void fill_levels(const context& ctx, const Graph& graph, typename Graph::vertex* levels) {
  using vertex = typename Graph::vertex;
  detail::spread(ctx, graph, array_holds<vertex>{levels, 0}, count_levels<vertex>{levels});
}

}  // namespace spla::detail
