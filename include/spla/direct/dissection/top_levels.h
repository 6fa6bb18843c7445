// The first levels of nested dissection, in a memory space. They have too few parts to keep the
// host's threads busy, so the device takes them.
#pragma once

#include <spla/direct/dissection/joint_separators.h>
#include <spla/direct/dissection/nested_dissection.h>
#include <spla/graph/connected_components.h>

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

namespace spla::detail {

// The vertices of a `joint_graph` in the whole graph, and their `top_labels`.
struct joint_labels {
  static constexpr node_id open = INT32_MAX;  // still to be cut

  const joint_id* vertices;
  node_id* labels;

  SPLA_HOST_DEVICE node_id& operator[](std::size_t v) const { return labels[vertices[v]]; }
};

template <class Space>
struct join_open_neighbours {
  joint_view<Space> graph;
  joint_labels labels;
  forest<joint_id> trees;

  SPLA_HOST_DEVICE void operator()(std::size_t v) const {
    if (labels[v] != joint_labels::open) return;
    for (std::size_t k = graph.first(v); k < graph.end(v); ++k) {
      const std::size_t w = graph.neighbours[k];
      if (w < v && labels[w] == joint_labels::open) trees(k, v, w, 0);
    }
  }
};

struct add_to_component {
  const joint_id* roots;
  joint_id* sizes;

  SPLA_HOST_DEVICE void operator()(std::size_t v) const {
    (void)shared_word(sizes[roots[v]]).add(1);
  }
};

// Counts the vertices of large components or, without `roots`, those components.
struct count_large {
  const joint_id* sizes;
  std::size_t largest_small;
  const joint_id* roots;

  SPLA_HOST_DEVICE std::uint64_t operator()(std::size_t v) const {
    return sizes[roots != nullptr ? roots[v] : v] > largest_small ? 1 : 0;
  }
};

// A small component is left to the host, and a large one is a part of the next level.
struct sort_out_vertex {
  joint_labels labels;
  const joint_id* roots;
  const std::uint64_t* parts_before;
  const std::uint64_t* kept_before;
  joint_id* parts;
  joint_id* numbers;
  joint_id* kept_vertices;
  joint_id* kept_roots;  // in the whole graph, for each part

  SPLA_HOST_DEVICE void operator()(std::size_t v) const {
    if (kept_before[v] == kept_before[v + 1]) {
      numbers[v] = no_joint_id;
      if (labels[v] == joint_labels::open)
        labels[v] = static_cast<node_id>(labels.vertices[roots[v]]);
      return;
    }
    numbers[v] = static_cast<joint_id>(kept_before[v]);
    parts[v] = static_cast<joint_id>(parts_before[roots[v]]);
    kept_vertices[numbers[v]] = labels.vertices[v];
    if (roots[v] == v) kept_roots[parts[v]] = labels.vertices[v];
  }
};

struct label_separator {
  joint_labels labels;
  const joint_id* parts;
  const vertex_side* const* sides;  // of each part's cut; null if it has no good one
  const joint_id* roots;
  node_id depth;

  SPLA_HOST_DEVICE void operator()(std::size_t v) const {
    if (sides[parts[v]] == nullptr) {
      labels[v] = static_cast<node_id>(roots[parts[v]]);
    } else if (sides[parts[v]][v] == in_separator) {
      labels[v] = -1 - depth;
    }
  }
};

// Each level's parts are the large components that the separators so far have left. Every member
// waits.
template <class Space>
class top_levels {
 public:
  top_levels(const context& ctx, const weighted_graph& graph)
      : ctx_(ctx),
        graph_(ctx, graph),
        labels_(detail::upload<Space>(ctx, top_labels(graph.size(), joint_labels::open))) {
    std::vector<joint_id> all(graph.size());
    std::iota(all.begin(), all.end(), 0);
    vertices_ = detail::upload<Space>(ctx, all);
    for (node_id depth = 0; find_parts(); ++depth) cut_parts(depth);
  }

  [[nodiscard]] top_labels labels() const { return detail::download(ctx_, labels_); }

 private:
  [[nodiscard]] joint_labels current() const { return {vertices_.data(), labels_.data()}; }

  // Returns whether there are any.
  bool find_parts() {
    const std::size_t size = graph_.size();
    const auto parents = graph_.view().blank_array(ctx_);
    const forest<joint_id> trees{parents.data()};
    const buffer<joint_id, Space> roots(ctx_, size);
    const buffer<joint_id, Space> sizes(ctx_, size);
    detail::for_each(ctx_, Space{}, size,
                     join_open_neighbours<Space>{graph_.view(), current(), trees});
    detail::for_each(ctx_, Space{}, size, write_root<joint_id>{trees, roots.data()});
    detail::clear_bytes(ctx_, whole(sizes));
    detail::for_each(ctx_, Space{}, size, add_to_component{roots.data(), sizes.data()});

    const auto small = greater<std::size_t>(labels_.size() / nested_dissection::top_share,
                                            nested_dissection::largest_leaf);
    const auto parts_before =
        running_sums<Space>(ctx_, size, count_large{sizes.data(), small, nullptr});
    const auto kept_before =
        running_sums<Space>(ctx_, size, count_large{sizes.data(), small, roots.data()});
    graph_.part_count = detail::element_at(ctx_, whole(parts_before), size);
    const buffer<joint_id, Space> numbers(ctx_, size);
    buffer<joint_id, Space> kept(ctx_, detail::element_at(ctx_, whole(kept_before), size));
    roots_ = {ctx_, graph_.part_count};
    detail::for_each(
        ctx_, Space{}, size,
        sort_out_vertex{current(), roots.data(), parts_before.data(), kept_before.data(),
                        graph_.parts.data(), numbers.data(), kept.data(), roots_.data()});
    if (kept.size() == 0) return false;
    if (kept.size() != size) graph_ = {ctx_, graph_, numbers, kept.size()};
    vertices_ = std::move(kept);
    return true;
  }

  void cut_parts(node_id depth) {
    const joint_bisection<Space> flat = detail::level_separators(ctx_, graph_);
    const bool is_wanted = tries_both_ || std::ranges::any_of(flat.weights, calls_for_multilevel);
    joint_bisection<Space> multilevel{{}, std::vector<side_weights>(graph_.part_count)};
    if (is_wanted) multilevel = detail::multilevel_separators(ctx_, graph_);
    tries_both_ = false;
    std::vector<const vertex_side*> chosen(graph_.part_count);
    for (std::size_t part = 0; part < graph_.part_count; ++part) {
      const side_weights& by_level = flat.weights[part];
      if (!wins_clearly(by_level, multilevel.weights[part])) tries_both_ = true;
      const auto& better = is_preferred(by_level, multilevel.weights[part]) ? flat : multilevel;
      if (makes_progress(better.weights[part])) chosen[part] = better.sides.data();
    }
    const auto placed = detail::upload<Space>(ctx_, chosen);
    detail::for_each(
        ctx_, Space{}, graph_.size(),
        label_separator{current(), graph_.parts.data(), placed.data(), roots_.data(), depth});
  }

  context ctx_;
  joint_graph<Space> graph_;
  bool tries_both_ = true;
  buffer<node_id, Space> labels_;
  buffer<joint_id, Space> vertices_;
  buffer<joint_id, Space> roots_;
};

// For a matrix in this space. It lasts no longer than the context.
template <class Space>
top_cutter top_cutter_for([[maybe_unused]] const context& ctx) {
  if constexpr (std::same_as<Space, device_memory>) {
    return [&ctx](const weighted_graph& graph) {
      constexpr node_id least_worth_launches = 100'000;
      top_labels labels;
      // Short of memory, the host does it all, so that an analysis can still say what a factor
      // needs.
      if (graph.size() >= least_worth_launches)
        fits_in_memory([&] { labels = top_levels<Space>(ctx, graph).labels(); });
      return labels;
    };
  } else {
    return {};
  }
}

}  // namespace spla::detail
