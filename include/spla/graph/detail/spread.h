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
struct queued_front {
  Vertex head;
  Vertex width;
};

// The fronts take turns in three places: the one being expanded, the next, and one being cleared.
// So a step needs no word from the host.
template <class Vertex>
struct front_ring {
  static constexpr std::uint32_t size = 3;

  queued_front<Vertex> fronts[size];
  std::uint32_t current;  // as of the last time that the fronts were narrow
};

template <class Graph, class Rule>
struct front_queue {
  using vertex = typename Graph::vertex;
  using ring_type = front_ring<vertex>;

  Graph graph;
  Rule rule;
  vertex* queue;
  ring_type* ring;

  [[nodiscard]] SPLA_HOST_DEVICE std::size_t width_at(std::uint32_t place) const {
    return shared_word(ring->fronts[place].width).get();
  }

  // Does one worker's share of the front at this place in the ring.
  SPLA_HOST_DEVICE void expand(std::uint32_t place, std::size_t worker, std::size_t workers) const {
    const std::size_t head = shared_word(ring->fronts[place].head).get();
    const std::size_t width = width_at(place);
    queued_front<vertex>& next = ring->fronts[(place + 1) % ring_type::size];
    if (worker == 0) {
      next.head = static_cast<vertex>(head + width);
      ring->fronts[(place + 2) % ring_type::size].width = 0;
    }
    if (width == 0) return;
    const auto lanes = greater<std::size_t>(workers / width, 1);
    for (std::size_t i = worker; i < width * lanes; i += workers) {
      const vertex v = queue[head + i / lanes];
      const auto message = rule.open(v);
      for (std::size_t k = graph.first(v) + i % lanes; k < graph.end(v); k += lanes) {
        const auto w = static_cast<vertex>(graph.neighbours[k]);
        if (rule.reach(message, v, w)) queue[head + width + shared_word(next.width).add(1)] = w;
      }
    }
  }
};

template <class Queue>
struct expand_wide_front {
  Queue queue;
  std::uint32_t place;
  std::size_t workers;

  SPLA_HOST_DEVICE void operator()(std::size_t i) const { queue.expand(place, i, workers); }
};

// One team continues for as long as the fronts are narrow, so that a long path costs one launch.
template <class Queue>
struct expand_narrow_fronts {
  static constexpr std::uint32_t team_size = 512;

  Queue queue;
  std::uint32_t start;

  template <class Team>
  SPLA_HOST_DEVICE void operator()(const Team& team) const {
    std::uint32_t place = start;
    for (; queue.width_at(place) != 0 && queue.width_at(place) <= team_size;
         place = (place + 1) % Queue::ring_type::size) {
      queue.expand(place, team.member, Team::size);
      team.meet();
    }
    if (team.member == 0) queue.ring->current = place;
  }
};

// The first front is the vertices that `is_seed` picks. Waits.
template <class Graph, class IsSeed, class Rule>
void spread(const context& ctx, const Graph& graph, const IsSeed& is_seed, const Rule& rule) {
  using vertex = typename Graph::vertex;
  using space = typename Graph::memory_space;
  using queue_type = front_queue<Graph, Rule>;
  constexpr bool on_device = std::same_as<space, device_memory>;

  const auto seeds = detail::select<vertex>(ctx, space{}, graph.size, is_seed);
  const buffer<vertex, space> vertices(ctx, graph.size);
  detail::copy_elements(ctx, "", input_of("", whole(seeds)),
                        whole(vertices).subarray(0, seeds.size()));
  front_ring<vertex> seen{{{0, static_cast<vertex>(seeds.size())}}, 0};
  const auto ring = detail::clone_as<front_ring<vertex>, space>(ctx, "", spla::host_view(&seen, 1));
  const queue_type queue{graph, rule, vertices.data(), ring.data()};
  // Looking at the device takes as long as several steps, so ever more are queued between looks.
  for (std::size_t steps = 1;; steps = on_device ? lesser<std::size_t>(2 * steps, 32) : 1) {
    detail::for_each_team(ctx, space{}, 1, expand_narrow_fronts<queue_type>{queue, seen.current});
    seen = detail::element_at(ctx, whole(ring), 0);
    const std::size_t width = seen.fronts[seen.current].width;
    if (width == 0) return;
    const std::size_t workers = on_device ? greater<std::size_t>(8 * width, 1U << 16U) : width;
    for (std::size_t step = 0; step < steps; ++step) {
      detail::for_each(ctx, space{}, workers,
                       expand_wide_front<queue_type>{queue, seen.current, workers});
      seen.current = (seen.current + 1) % seen.size;
    }
  }
}

template <class Vertex>
struct count_levels {
  Vertex* levels;
  Vertex last = no_vertex<Vertex>;  // the highest level to give

  [[nodiscard]] SPLA_HOST_DEVICE Vertex open(Vertex v) const {
    return shared_word(levels[v]).get() + 1;
  }

  [[nodiscard]] SPLA_HOST_DEVICE bool reach(Vertex next, Vertex /*v*/, Vertex w) const {
    const shared_word level(levels[w]);
    return next <= last && level.get() == no_vertex<Vertex> &&
           level.replace(no_vertex<Vertex>, next);
  }
};

// On entry, sources have level 0 and the rest `no_vertex`, which unreached vertices keep. Waits.
template <class Graph>
void fill_levels(const context& ctx, const Graph& graph, typename Graph::vertex* levels) {
  using vertex = typename Graph::vertex;
  detail::spread(ctx, graph, array_holds<vertex>{levels, 0}, count_levels<vertex>{levels});
}

}  // namespace spla::detail
