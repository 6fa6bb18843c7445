// The pivots that the members of a batch share, and the pattern of their factors.
#pragma once

#include <spla/direct/batch/member_factor.h>
#include <spla/direct/pivoted/pivoted_analysis.h>
#include <spla/direct/symbolic/front_tree.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace spla::detail {

// Each entry's median size over some members, which an odd member does not sway. It is never zero.
template <class T>
struct typical_entry {
  static constexpr std::size_t most_members = 15;

  dense_block<const T> values;
  double* typical;

  SPLA_HOST_DEVICE void operator()(std::size_t k) const {
    double sorted[most_members];
    std::size_t count = 0;
    const std::size_t members = lesser(values.cols, std::size_t{most_members});
    for (std::size_t m = 0; m < members; ++m) {
      const double size = magnitude(values.value(k, m * values.cols / members));
      if (!std::isfinite(size)) continue;
      std::size_t at = count++;
      for (; at > 0 && sorted[at - 1] > size; --at) sorted[at] = sorted[at - 1];
      sorted[at] = size;
    }
    typical[k] = greater(count != 0 ? sorted[count / 2] : 0, 1e-300);
  }
};

template <class Space>
class batch_pattern {
 public:
  batch_pattern() = default;

  // Takes the analysis of an LU factor with one block. Waits.
  batch_pattern(const context& ctx, const pivoted_analysis& analysis) {
    const host_pattern& graph = analysis.graph;
    const std::vector<node_id>& order = analysis.schedule.order;
    const std::vector<node_id> places = inverse_permutation(order);
    const std::vector<node_id> parents = tree_parents(graph, order);
    // Row p of L is the union of the tree's paths from its entries up to p, and U mirrors L.
    host_pattern factor = graph_of_edges(graph.size(), [&](const auto& visit) {
      std::vector<node_id> seen_by(order.size(), no_node);
      for (node_id p = 0; p < graph.size(); ++p) {
        for (const node_id w : graph[order[p]]) {
          for (node_id q = places[w]; q < p && std::exchange(seen_by[q], p) != p; q = parents[q])
            visit(p, q);
        }
      }
    });
    std::vector<std::int64_t> pivots(order.size());
    std::vector<node_id> with_pivots;
    std::vector<node_id> rows(order.size());
    with_pivots.reserve(factor.columns.size() + order.size());
    for (node_id p = 0; p < graph.size(); ++p) {
      const auto split = std::ranges::lower_bound(factor[p], p);
      with_pivots.insert(with_pivots.end(), factor[p].begin(), split);
      pivots[p] = std::ssize(with_pivots);
      with_pivots.push_back(p);
      with_pivots.insert(with_pivots.end(), split, factor[p].end());
      rows[places[analysis.column_of_row[p]]] = p;
    }
    for (node_id p = 0; p <= graph.size(); ++p) factor.offsets[p] += p;
    starts_ = detail::keep<Space>(ctx, factor.offsets);
    pivots_ = detail::keep<Space>(ctx, pivots);
    places_ = detail::keep<Space>(ctx, with_pivots);
    row_of_place_ = detail::keep<Space>(ctx, rows);
    place_of_column_ = detail::keep<Space>(ctx, places);
  }

  [[nodiscard]] batch_lists lists() const {
    return {starts_.data(), pivots_.data(), places_.data(), row_of_place_.data(),
            place_of_column_.data()};
  }

 private:
  buffer<std::int64_t, Space> starts_;
  buffer<std::int64_t, Space> pivots_;
  buffer<node_id, Space> places_;
  buffer<node_id, Space> row_of_place_;
  buffer<node_id, Space> place_of_column_;
};

}  // namespace spla::detail
