// The graph of a symmetric pattern, on the host, as the orderings and the analysis read it.
#pragma once

#include <spla/views/dense_block.h>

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
};

// Whether an entry is one of those that are factored. Of a whole matrix, they are the lower ones.
template <class Index>
SPLA_HOST_DEVICE bool is_in_part(triangle part, Index row, Index column) {
  return part == triangle::upper ? row <= column : column <= row;
}

// Each entry of the part that is off the diagonal gives an edge both ways. Neighbours rise.
inline host_pattern symmetric_graph(const host_pattern& A, triangle part) {
  const auto for_each_edge = [&](const auto& visit) {
    for (node_id row = 0; row < A.size(); ++row) {
      for (const node_id column : A[row]) {
        if (column == row || !is_in_part(part, row, column)) continue;
        visit(row, column);
        visit(column, row);
      }
    }
  };
  host_pattern graph{std::vector<std::int64_t>(A.offsets.size()), {}};
  for_each_edge([&](node_id from, node_id /*to*/) { ++graph.offsets[from + 1]; });
  std::partial_sum(graph.offsets.begin(), graph.offsets.end(), graph.offsets.begin());
  graph.columns.resize(graph.offsets.back());
  std::vector<std::int64_t> next = graph.offsets;
  for_each_edge([&](node_id from, node_id to) { graph.columns[next[from]++] = to; });
  return graph;
}

inline std::vector<node_id> inverse_permutation(const std::vector<node_id>& permutation) {
  std::vector<node_id> inverse(permutation.size());
  for (std::size_t k = 0; k < inverse.size(); ++k)
    inverse[permutation[k]] = static_cast<node_id>(k);
  return inverse;
}

}  // namespace spla::detail
