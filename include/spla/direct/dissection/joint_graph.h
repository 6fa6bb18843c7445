// All the parts of one level of the dissection as one graph, so that a kernel works on them at
// once.
#pragma once

#include <spla/backend/common/shared_words.h>
#include <spla/direct/dissection/grouping.h>
#include <spla/graph/detail/adjacency.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

namespace spla::detail {

inline constexpr std::string_view dissection_call = "direct::ordering";

using joint_id = vertex_t<node_id>;

inline constexpr joint_id no_joint_id = no_vertex<joint_id>;

// What kernels see of a `joint_graph`.
template <class Space>
struct joint_view : adjacency<node_id, Space> {
  const float* strengths;
  const joint_id* weights;
  const joint_id* parts;
};

template <class Space>
struct merged_edges {
  joint_view<Space> from;
  const joint_id* numbers;

  // Calls visit(k, the new number of the far end) for each of v's edges that is kept.
  template <class Visit>
  SPLA_HOST_DEVICE void for_each_kept(std::size_t v, const Visit& visit) const {
    if (numbers[v] == no_joint_id) return;
    for (std::size_t k = from.first(v); k < from.end(v); ++k) {
      const joint_id other = numbers[from.neighbours[k]];
      if (other != no_joint_id && other != numbers[v]) visit(k, other);
    }
  }

  SPLA_HOST_DEVICE std::uint64_t operator()(std::size_t v) const {
    std::uint64_t count = 0;
    for_each_kept(v, [&](std::size_t /*k*/, joint_id /*other*/) { ++count; });
    return count;
  }
};

template <class Space, class Writer>
struct write_merged_vertex {
  merged_edges<Space> edges;
  const std::uint64_t* edges_before;
  Writer write;
  joint_id* weights;
  joint_id* parts;

  SPLA_HOST_DEVICE void operator()(std::size_t v) const {
    const joint_id number = edges.numbers[v];
    if (number == no_joint_id) return;
    (void)shared_word(weights[number]).add(static_cast<int>(edges.from.weights[v]));
    shared_word(parts[number]).set(edges.from.parts[v]);
    std::size_t at = edges_before[v];
    edges.for_each_kept(v, [&](std::size_t k, joint_id other) {
      write(at++, number, other, edges.from.strengths[k]);
    });
  }
};

struct write_unit_strength {
  float* strengths;

  SPLA_HOST_DEVICE void operator()(std::size_t k) const { strengths[k] = 1; }
};

// Every member but `view` waits.
template <class Space>
class joint_graph {
 public:
  buffer<joint_id, Space> parts;  // of each vertex; no edge joins two
  std::size_t part_count = 0;

  // Its parts are not set. The edges must number less than 2^31.
  joint_graph(const context& ctx, const weighted_graph& graph) : parts(ctx, graph.size()) {
    std::vector<node_id> offsets(graph.size() + std::size_t{1});
    std::vector<joint_id> weights(graph.size());
    for (node_id v = 0; v < graph.size(); ++v) {
      offsets[v + 1] = offsets[v] + static_cast<node_id>(graph[v].size());
      weights[v] = graph.weight(v);
    }
    const thread_filled<node_id> ends(offsets.back());
    for_each_node(graph.size(),
                  [&](node_id v) { std::ranges::copy(graph[v], ends.data() + offsets[v]); });
    edges_ = {{size(), size(), detail::upload<Space>(ctx, offsets),
               detail::clone_as<node_id, Space>(ctx, dissection_call, whole(ends))},
              {ctx, ends.size()}};
    detail::for_each(ctx, Space{}, ends.size(), write_unit_strength{edges_.values.data()});
    weights_ = detail::upload<Space>(ctx, weights);
  }

  // Vertex v of `from` becomes part of vertex numbers[v], or is dropped for `no_joint_id`.
  joint_graph(const context& ctx, const joint_graph& from, const buffer<joint_id, Space>& numbers,
              std::size_t count)
      : parts(ctx, count), part_count(from.part_count), weights_(ctx, count) {
    const merged_edges<Space> kept{from.view(), numbers.data()};
    const auto before = running_sums<Space>(ctx, from.size(), kept);
    const std::size_t entries = detail::element_at(ctx, whole(before), from.size());
    const triplets<node_id, float, Space> list(ctx, count, count, entries);
    detail::clear_bytes(ctx, whole(weights_));
    detail::clear_bytes(ctx, whole(parts), 0xff);
    detail::for_each(ctx, Space{}, from.size(),
                     write_merged_vertex<Space, decltype(list.write())>{
                         kept, before.data(), list.write(), weights_.data(), parts.data()});
    const auto sums = detail::in_order<node_id>(
        ctx, dissection_call,
        spla::make_coo_matrix_view(count, count, entries, whole(list.rows), whole(list.columns),
                                   whole(list.values)));
    edges_ = decltype(edges_)::copy_of(ctx, dissection_call, sums.view);
  }

  [[nodiscard]] std::size_t size() const { return parts.size(); }

  [[nodiscard]] joint_view<Space> view() const {
    return {{size(), edges_.offsets.data(), edges_.columns.data()},
            edges_.values.data(),
            weights_.data(),
            parts.data()};
  }

  // Calls work(part, its graph, its vertices) for each part, on the host's threads.
  template <class Work>
  void for_each_part(const context& ctx, bool with_strengths, const Work& work) const {
    host_pattern pattern;
    spla::copy(ctx, whole(edges_.offsets), pattern.offsets);
    pattern.columns = detail::download(ctx, edges_.columns);
    const weighted_graph all(
        pattern, detail::download(ctx, weights_),
        with_strengths ? detail::download(ctx, edges_.values) : std::vector<float>());
    std::vector<std::vector<node_id>> members(part_count);
    std::vector<node_id> numbers;
    for (const joint_id part : detail::download(ctx, parts)) {
      numbers.push_back(part != no_joint_id ? static_cast<node_id>(members[part].size()) : no_node);
      if (part != no_joint_id) members[part].push_back(static_cast<node_id>(numbers.size() - 1));
    }
    run_tasks(
        0, part_count,
        [&](std::size_t part, no_scratch /*unused*/) {
          work(part, all.subgraph(members[part], numbers, with_strengths), members[part]);
        },
        2);
  }

 private:
  owned_csr<node_id, float, Space> edges_;
  buffer<joint_id, Space> weights_;
};

}  // namespace spla::detail
