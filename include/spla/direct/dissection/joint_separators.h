// The two ways of `find_separator`, for all the parts of a `joint_graph` at once. Kernels do the
// work that grows with the parts. The host makes the moves that improve a separator, which come one
// after another, but it sees only a band round the separator, as in Chevalier and Pellegrini's
// PT-Scotch.
#pragma once

#include <spla/direct/dissection/find_separator.h>
#include <spla/direct/dissection/joint_graph.h>
#include <spla/graph/detail/spread.h>
#include <spla/graph/maximal_independent_set.h>

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace spla::detail {

// A separator of each part.
template <class Space>
struct joint_bisection {
  buffer<vertex_side, Space> sides;
  std::vector<side_weights> weights;
};

// to[v] = from[numbers[v]]
struct take_side {
  const vertex_side* from;
  const joint_id* numbers;
  vertex_side* to;

  SPLA_HOST_DEVICE void operator()(std::size_t v) const { to[v] = from[numbers[v]]; }
};

struct start_at_separator {
  const vertex_side* sides;
  joint_id* levels;

  SPLA_HOST_DEVICE void operator()(std::size_t v) const {
    levels[v] = sides[v] == in_separator ? 0 : no_joint_id;
  }
};

struct count_reached {
  const joint_id* levels;

  SPLA_HOST_DEVICE std::uint64_t operator()(std::size_t v) const {
    return levels[v] != no_joint_id ? 1 : 0;
  }
};

// The rest of each side of each part becomes one vertex, its anchor. The anchors come first.
struct number_band_vertex {
  const joint_id* parts;
  const vertex_side* sides;
  const std::uint64_t* in_band_before;
  std::size_t anchors;
  joint_id* numbers;
  vertex_side* band_sides;

  SPLA_HOST_DEVICE void operator()(std::size_t v) const {
    if (in_band_before[v] == in_band_before[v + 1]) {
      numbers[v] = 2 * parts[v] + sides[v];
      return;
    }
    numbers[v] = static_cast<joint_id>(anchors + in_band_before[v]);
    band_sides[numbers[v]] = sides[v];
  }
};

// Calls cut_of(graph, vertices) on the host for each part of `small`. Waits.
template <class Space, class CutOf>
joint_bisection<Space> cut_on_host(const context& ctx, const joint_graph<Space>& small,
                                   bool with_strengths, const CutOf& cut_of) {
  std::vector<vertex_side> sides(small.size());
  std::vector<side_weights> weights(small.part_count);
  small.for_each_part(
      ctx, with_strengths,
      [&](std::size_t part, const weighted_graph& graph, const std::vector<node_id>& vertices) {
        const bisection cut = cut_of(graph, vertices);
        for (node_id v = 0; v < graph.size(); ++v) sides[vertices[v]] = cut.sides[v];
        weights[part] = cut.weights;
      });
  return {detail::upload<Space>(ctx, sides), std::move(weights)};
}

// The cut of the graph from which another was merged by these numbers.
template <class Space>
joint_bisection<Space> unmerged(const context& ctx, const joint_bisection<Space>& cut,
                                const buffer<joint_id, Space>& numbers) {
  joint_bisection<Space> wider{{ctx, numbers.size()}, cut.weights};
  detail::for_each(ctx, Space{}, numbers.size(),
                   take_side{cut.sides.data(), numbers.data(), wider.sides.data()});
  return wider;
}

// Waits.
template <class Space>
joint_bisection<Space> refined_in_band(const context& ctx, const joint_graph<Space>& graph,
                                       const buffer<vertex_side, Space>& sides) {
  constexpr joint_id band_edges = 3;
  const buffer<joint_id, Space> numbers(ctx, graph.size());
  joint_id* const levels = numbers.data();
  detail::for_each(ctx, Space{}, graph.size(), start_at_separator{sides.data(), levels});
  detail::spread(ctx, graph.view(), array_holds<joint_id>{levels, 0},
                 count_levels<joint_id>{levels, band_edges});
  const auto before = running_sums<Space>(ctx, graph.size(), count_reached{levels});
  const std::size_t anchors = 2 * graph.part_count;
  const buffer<vertex_side, Space> band_sides(
      ctx, anchors + detail::element_at(ctx, whole(before), graph.size()));
  detail::clear_bytes(ctx, whole(band_sides));
  detail::for_each(ctx, Space{}, graph.size(),
                   number_band_vertex{graph.parts.data(), sides.data(), before.data(), anchors,
                                      numbers.data(), band_sides.data()});
  const std::vector<vertex_side> given = detail::download(ctx, band_sides);
  const auto refine = [&](const weighted_graph& band, const std::vector<node_id>& vertices) {
    const auto is_anchor = [&](node_id v) { return std::cmp_less(vertices[v], anchors); };
    bisection cut(band, [&](node_id v) {
      return is_anchor(v) ? static_cast<vertex_side>(vertices[v] % 2) : given[vertices[v]];
    });
    node_id band_weight = band.total_weight();
    for (node_id v = 0; v < band.size() && is_anchor(v); ++v) band_weight -= band.weight(v);
    separator_refiner(band, band_weight).refine(cut);
    return cut;
  };
  const joint_graph<Space> band(ctx, graph, numbers, band_sides.size());
  return detail::unmerged(ctx, detail::cut_on_host(ctx, band, false, refine), numbers);
}

// Finds each part's first vertex of the highest level, as that level above the vertex's complement.
struct offer_farthest {
  const joint_id* parts;
  const joint_id* levels;
  std::uint64_t* farthest;

  SPLA_HOST_DEVICE void operator()(std::size_t v) const {
    shared_word(farthest[parts[v]])
        .raise_to(std::uint64_t{levels[v]} << 32U | ~static_cast<joint_id>(v));
  }
};

struct start_at_farthest {
  const std::uint64_t* farthest;
  joint_id* levels;

  SPLA_HOST_DEVICE void operator()(std::size_t part) const {
    levels[~static_cast<joint_id>(farthest[part])] = 0;
  }
};

template <class Space>
struct add_to_level {
  joint_view<Space> graph;
  const joint_id* levels;
  const std::size_t* levels_before;  // each part
  joint_id* widths;

  SPLA_HOST_DEVICE void operator()(std::size_t v) const {
    (void)shared_word(widths[levels_before[graph.parts[v]] + levels[v]])
        .add(static_cast<int>(graph.weights[v]));
  }
};

struct chosen_level {
  const joint_id* levels;  // of one search
  joint_id level;
};

struct side_by_level {
  const joint_id* parts;
  const chosen_level* chosen;
  vertex_side* sides;

  SPLA_HOST_DEVICE void operator()(std::size_t v) const {
    const auto [levels, level] = chosen[parts[v]];
    const vertex_side side = levels[v] < level ? left_side : right_side;
    sides[v] = levels[v] == level ? in_separator : side;
  }
};

// Each part must be connected. Waits.
template <class Space>
joint_bisection<Space> level_separators(const context& ctx, const joint_graph<Space>& graph) {
  const joint_view<Space> view = graph.view();
  const buffer<std::uint64_t, Space> farthest(ctx, graph.part_count);
  const auto find_farthest = [&](const joint_id* levels) {
    detail::clear_bytes(ctx, whole(farthest));
    detail::for_each(ctx, Space{}, view.size, offer_farthest{view.parts, levels, farthest.data()});
  };
  const buffer<joint_id, Space> searches[] = {view.blank_array(ctx), view.blank_array(ctx)};
  find_farthest(searches[0].data());  // all tie, so these are the first vertices
  std::vector<chosen_level> chosen(graph.part_count);
  std::vector<double> costs(graph.part_count, HUGE_VAL);
  for (const auto& levels : searches) {
    detail::for_each(ctx, Space{}, graph.part_count,
                     start_at_farthest{farthest.data(), levels.data()});
    detail::fill_levels(ctx, view, levels.data());
    find_farthest(levels.data());
    std::vector<std::size_t> before{0};
    for (const std::uint64_t last : detail::download(ctx, farthest))
      before.push_back(before.back() + (last >> 32U) + 1);
    const buffer<joint_id, Space> sums(ctx, before.back());
    detail::clear_bytes(ctx, whole(sums));
    const auto starts = detail::upload<Space>(ctx, before);
    detail::for_each(ctx, Space{}, view.size,
                     add_to_level<Space>{view, levels.data(), starts.data(), sums.data()});
    std::vector<node_id> widths;
    spla::copy(ctx, whole(sums), widths);
    for (std::size_t part = 0; part < graph.part_count; ++part) {
      const level_cut best =
          best_level({widths.data() + before[part], widths.data() + before[part + 1]});
      if (chosen[part].levels != nullptr && best.cost >= costs[part]) continue;
      costs[part] = best.cost;
      chosen[part] = {levels.data(), static_cast<joint_id>(best.level)};
    }
  }
  const buffer<vertex_side, Space> sides(ctx, view.size);
  const auto placed = detail::upload<Space>(ctx, chosen);
  detail::for_each(ctx, Space{}, view.size, side_by_level{view.parts, placed.data(), sides.data()});
  return detail::refined_in_band(ctx, graph, sides);
}

// The members of an independent set are the centres of stars. Each other vertex joins the one to
// which it is tied most strongly.
template <class Space>
struct join_star {
  joint_view<Space> graph;
  const std::uint64_t* standings;
  const std::uint64_t* centres_before;
  joint_id* numbers;

  SPLA_HOST_DEVICE void operator()(std::size_t v) const {
    std::size_t centre = v;
    float strongest = 0;
    for (std::size_t k = graph.first(v); k < graph.end(v); ++k) {
      const std::size_t w = graph.neighbours[k];
      if (standings[w] != inside_set) continue;
      // The noise keeps any direction of a grid from being favoured.
      const float strength = graph.strengths[k] * static_cast<float>(1024 + split_mix(v, w) % 256) /
                             static_cast<float>(graph.weights[w]);
      if (strength <= strongest) continue;
      strongest = strength;
      centre = w;
    }
    numbers[v] = static_cast<joint_id>(centres_before[centre]);
  }
};

// Waits.
template <class Space>
joint_bisection<Space> multilevel_separators(const context& ctx, const joint_graph<Space>& graph) {
  constexpr std::size_t largest_for_host = 2048;  // as the mean of the parts
  if (graph.size() > largest_for_host * graph.part_count) {
    const auto standings = detail::independent_standings(ctx, graph.view(), 1);
    const auto before = running_sums<Space>(ctx, graph.size(), count_member{standings.data()});
    const std::size_t stars = detail::element_at(ctx, whole(before), graph.size());
    if (2 * stars <= graph.size()) {
      const buffer<joint_id, Space> numbers(ctx, graph.size());
      detail::for_each(
          ctx, Space{}, graph.size(),
          join_star<Space>{graph.view(), standings.data(), before.data(), numbers.data()});
      const auto coarse =
          detail::multilevel_separators(ctx, joint_graph<Space>(ctx, graph, numbers, stars));
      return detail::refined_in_band(ctx, graph, detail::unmerged(ctx, coarse, numbers).sides);
    }
  }
  return detail::cut_on_host(ctx, graph, true,
                             [](const weighted_graph& part, const auto& /*vertices*/) {
                               return multilevel_separator(part);
                             });
}

}  // namespace spla::detail
