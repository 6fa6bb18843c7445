// The graph of a symmetric pattern, on the host, as the orderings and the analysis read it.
#pragma once

#include <spla/backend/host/for_each.h>
#include <spla/views/dense_block.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

namespace spla::detail {

// A vertex, a column or a front. There are fewer than 2^31 of each.
using node_id = std::int32_t;

inline constexpr node_id no_node = -1;

// Ordered CSR.
struct host_pattern {
  std::vector<std::int64_t> offsets{0};
  std::vector<node_id> columns;

  [[nodiscard]] node_id size() const { return static_cast<node_id>(offsets.size() - 1); }
  [[nodiscard]] std::span<const node_id> operator[](node_id row) const {
    return {columns.data() + offsets[row], columns.data() + offsets[row + 1]};
  }

  [[nodiscard]] bool is_dense(node_id row) const {
    return static_cast<double>((*this)[row].size()) > greater(16.0, 10 * std::sqrt(size()));
  }
};

// Calls work(v) for each of so many vertices, on all threads.
template <class Work>
void for_each_node(node_id count, const Work& work) {
  detail::for_each_range(count, [&](std::size_t first, std::size_t last) {
    for (std::size_t v = first; v < last; ++v) work(static_cast<node_id>(v));
  });
}

// Whether an entry is one of those that are factored. Of a whole matrix, they are the lower ones.
template <class Index>
SPLA_HOST_DEVICE bool is_in_part(triangle part, Index row, Index column) {
  return part == triangle::upper ? row <= column : column <= row;
}

// list(visit) calls visit(v, w) for each edge, in any order and any number of times. Loops are left
// out, and each vertex's neighbours rise.
template <class List>
host_pattern graph_of_edges(node_id size, const List& list) {
  const auto for_each_end = [&](const auto& visit) {
    list([&](node_id v, node_id w) {
      if (v == w) return;
      visit(v, w);
      visit(w, v);
    });
  };
  host_pattern graph{std::vector<std::int64_t>(size + std::size_t{1}), {}};
  for_each_end([&](node_id from, node_id /*to*/) { ++graph.offsets[from + 1]; });
  std::partial_sum(graph.offsets.begin(), graph.offsets.end(), graph.offsets.begin());
  graph.columns.resize(graph.offsets.back());
  std::vector<std::int64_t> ends = graph.offsets;
  for_each_end([&](node_id from, node_id to) { graph.columns[ends[from]++] = to; });

  const auto all = graph.columns.begin();
  for (node_id v = 0; v < size; ++v) {
    const auto first = all + (v == 0 ? 0 : ends[v - 1]);
    const auto last = all + ends[v];
    if (!std::is_sorted(first, last)) std::sort(first, last);
    std::int64_t kept = graph.offsets[v];
    for (auto at = first; at != last; ++at) {
      if (kept == graph.offsets[v] || all[kept - 1] != *at) all[kept++] = *at;
    }
    graph.offsets[v + 1] = kept;
  }
  graph.columns.resize(graph.offsets.back());
  return graph;
}

// Each entry of the part gives an edge.
inline host_pattern symmetric_graph(const host_pattern& A, triangle part) {
  return graph_of_edges(A.size(), [&](const auto& visit) {
    for (node_id row = 0; row < A.size(); ++row) {
      for (const node_id column : A[row]) {
        if (is_in_part(part, row, column)) visit(row, column);
      }
    }
  });
}

inline std::vector<node_id> inverse_permutation(const std::vector<node_id>& permutation) {
  std::vector<node_id> inverse(permutation.size());
  for_each_node(static_cast<node_id>(inverse.size()),
                [&](node_id k) { inverse[permutation[k]] = k; });
  return inverse;
}

}  // namespace spla::detail
