// The graph of a symmetric pattern, on the host, as the orderings and the analysis read it.
#pragma once

#include <spla/backend/host/for_each.h>
#include <spla/backend/host/run_tasks.h>
#include <spla/core/large_storage.h>
#include <spla/views/dense_block.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <optional>
#include <span>
#include <utility>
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

// A list that starts uninitialised, so that the threads that fill it share its page faults too.
template <class T>
struct thread_filled : buffer<T, host_memory> {
  thread_filled() = default;
  explicit thread_filled(std::size_t size)
      : buffer<T, host_memory>(large_buffer<T>(default_context(), size)) {}

  T& operator[](std::size_t k) const { return this->data()[k]; }
};

// Calls work(v) for each of so many vertices, on all threads.
template <class Work>
void for_each_node(node_id count, const Work& work) {
  detail::for_each_range(count, [&](std::size_t first, std::size_t last) {
    for (std::size_t v = first; v < last; ++v) work(static_cast<node_id>(v));
  });
}

// Calls work(row, scratch) for each row, on all threads if there are many entries, however few
// rows.
template <class Scratch = no_scratch, class Work>
void for_each_row(const host_pattern& A, const Work& work) {
  const std::size_t rows = A.size();
  const std::size_t pieces = lesser(ceil_div(A.columns.size() + rows, 2 * host_piece), rows);
  run_tasks<Scratch>(0, pieces, [&](std::size_t piece, Scratch& scratch) {
    for (auto row = rows * piece / pieces; row < rows * (piece + 1) / pieces; ++row)
      work(static_cast<node_id>(row), scratch);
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

// If each entry has a mirror, as in most matrices, the graph is the pattern without its diagonal.
inline std::optional<host_pattern> graph_if_symmetric(const host_pattern& A) {
  host_pattern graph{std::vector<std::int64_t>(A.offsets.size()), {}};
  std::atomic<bool> lacks_mirror = false;
  for_each_row(A, [&](node_id v, no_scratch /*unused*/) {
    if (lacks_mirror) return;
    for (const node_id w : A[v]) {
      if (w == v) continue;
      ++graph.offsets[v + 1];
      if (!std::ranges::binary_search(A[w], v)) lacks_mirror = true;
    }
  });
  if (lacks_mirror) return std::nullopt;
  std::partial_sum(graph.offsets.begin(), graph.offsets.end(), graph.offsets.begin());
  graph.columns.resize(graph.offsets.back());
  for_each_row(A, [&](node_id v, no_scratch /*unused*/) {
    std::ranges::remove_copy(A[v], graph.columns.data() + graph.offsets[v], v);
  });
  return graph;
}

// Each entry of the part gives an edge.
inline host_pattern symmetric_graph(const host_pattern& A, triangle part) {
  if (auto graph = graph_if_symmetric(A)) return std::move(*graph);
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
