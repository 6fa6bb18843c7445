// The analysis for LU and L D L^T. Unlike Cholesky's it reads the values, to put large entries
// where the pivots will be.
#pragma once

#include <spla/dense/detail/scaling.h>
#include <spla/direct/detail/value_checks.h>
#include <spla/direct/pivoted/block_triangular.h>
#include <spla/direct/pivoted/eliminate.h>
#include <spla/direct/pivoted/front_sizes.h>
#include <spla/direct/pivoted/matching.h>
#include <spla/direct/pivoted/pivot_pairs.h>
#include <spla/direct/pivoted/units.h>
#include <spla/direct/symbolic/analysed_pattern.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

namespace spla::detail {

struct pivoted_analysis : analysed_pattern {
  factor_settings settings;
  factor_method method;
  front_kind kind;

  // If one triangle was given, `pattern` has both, and this has the given entry for each of its
  // own: twice its number, plus 1 if it is mirrored.
  std::vector<std::uint64_t> sources;

  // Vertex v is column v with its matched row.
  std::vector<node_id> column_of_row;
  std::vector<node_id> blocks;  // of the block triangular form, for each vertex

  // The powers of two that scale A.
  std::vector<int> row_shifts;
  std::vector<int> column_shifts;

  std::size_t longest_line = 0;  // the most entries in a row or column

  bool is_matched;
  bool rests_on_noise = false;  // as `matching_evidence` says
  // Many scalings suit one matching. Where they span a wide range, the one that was found may make
  // a sound matrix look singular in norm.
  bool has_wide_units = false;
  bool has_drifted = false;  // as `line_prices` says

  // With signs the diagonal stays where it is, unless it `must_match`. Waits.
  template <class Index, class T, class Space>
  pivoted_analysis(const context& ctx, std::string_view call, const ordered_csr<Index, T, Space>& A,
                   factor_settings given, factor_method given_method, bool must_match = false)
      : analysed_pattern(ctx, A, given.part),
        settings(std::move(given)),
        method(given_method),
        kind(settings.is_complex_symmetric && complex_value<T> ? front_kind::symmetric
                                                               : front_kind::hermitian),
        is_matched(must_match || !settings.signs) {
    if (method == factor_method::lu) kind = front_kind::general;
    if (settings.signs && settings.signs->size() != A.view.num_rows) {
      fail(call, "there are ", settings.signs->size(), " signs but A has ", A.view.num_rows,
           " rows");
    }
    require_finite_part(ctx, call, A.view, part);
    std::vector<entry_cost> costs = entry_costs(ctx, A.view.values);
    if (part != triangle::both) add_mirror(costs);
    for (node_id row = 0; row < pattern.size(); ++row)
      longest_line = greater(longest_line, pattern[row].size());
    match<T>(call, costs);
    const auto request = order_request::in<Space>(ctx, call);
    if (is_symmetric()) {
      order_symmetric(request, costs, settings.tuning.value_or(tuning_for(Space{})));
    } else {
      order_general(request, settings.tuning.value_or(tuning_for(Space{})));
    }
    plan_rooms();
  }

  // For LU of a matrix that is another with a border of rows and columns after it. `inner` must
  // have one block. The border's shifts are left as 0. Waits.
  template <class Index, class T, class Space>
  pivoted_analysis(const context& ctx, const ordered_csr<Index, T, Space>& A,
                   const pivoted_analysis& inner)
      : analysed_pattern(ctx, A, triangle::both),
        method(factor_method::lu),
        kind(front_kind::general),
        column_of_row(inner.column_of_row),
        blocks(pattern.size()),
        row_shifts(inner.row_shifts),
        column_shifts(inner.column_shifts),
        is_matched(true) {
    std::vector<node_id> order = inner.schedule.order;
    for (node_id v = inner.pattern.size(); v < pattern.size(); ++v) {
      order.push_back(v);
      column_of_row.push_back(v);
    }
    row_shifts.resize(order.size());
    column_shifts.resize(order.size());
    graph = graph_of_blocks(pattern, column_of_row, blocks);
    plan_fronts(order, inner.schedule.tuning, {.border = pattern.size() - inner.pattern.size()});
    plan_rooms();
  }

  [[nodiscard]] bool is_symmetric() const { return kind != front_kind::general; }

  // Of the panels, if no pivot is delayed.
  [[nodiscard]] std::size_t factor_size() const {
    std::size_t size = schedule.factor_size;
    if (is_symmetric()) return size;
    for (const front& own : schedule.fronts) size += own.update_rows() * own.columns;
    return size;
  }

  template <class Visit>
  void for_each_entry(const Visit& visit) const {
    for (node_id row = 0; row < pattern.size(); ++row) {
      for (auto k = pattern.offsets[row]; k < pattern.offsets[row + 1]; ++k)
        visit(k, row, pattern.columns[k]);
    }
  }

 private:
  // A stage's scratch lies just after its panels.
  void plan_rooms() {
    std::size_t panels = with_delays(factor_size()) - factor_size();
    plan_storage([&](const front_stage& stage) {
      std::size_t scratch = 0;
      for (std::size_t f = stage.first; f < stage.end; ++f) {
        const front& own = schedule.fronts[f];
        panels += own.panel_size() + (is_symmetric() ? 0 : own.update_rows() * own.columns);
        scratch += scratch_for(own.rows, own.columns, is_symmetric(), schedule.tuning);
      }
      return panels + scratch;
    });
  }

  // Going through the rows in order leaves each row's columns rising.
  void add_mirror(std::vector<entry_cost>& costs) {
    const auto for_each_place = [&](const auto& visit) {
      for_each_entry([&](std::uint64_t k, node_id row, node_id column) {
        if (!is_in_part(part, row, column)) return;
        visit(row, column, 2 * k);
        if (row != column) visit(column, row, 2 * k + 1);
      });
    };
    host_pattern full{std::vector<std::int64_t>(pattern.offsets.size()), {}};
    for_each_place([&](node_id row, node_id /*column*/, std::uint64_t /*source*/) {
      ++full.offsets[row + 1];
    });
    std::partial_sum(full.offsets.begin(), full.offsets.end(), full.offsets.begin());
    full.columns.resize(full.offsets.back());
    sources.resize(full.offsets.back());
    std::vector<entry_cost> all_costs(sources.size());
    std::vector<std::int64_t> next = full.offsets;
    for_each_place([&](node_id row, node_id column, std::uint64_t source) {
      full.columns[next[row]] = column;
      all_costs[next[row]] = costs[source / 2];
      sources[next[row]++] = source;
    });
    pattern = std::move(full);
    costs = std::move(all_costs);
  }

  template <class T>
  void match(std::string_view call, const std::vector<entry_cost>& costs) {
    const node_id size = pattern.size();
    row_shifts.resize(size);
    column_shifts.resize(size);
    if (!is_matched) {
      column_of_row = natural_order(pattern);
      return;
    }
    sparse_matching matching(pattern, costs);
    if (const node_id row = matching.unmatched_row;
        row != no_node && settings.policy == nearly_singular::refuse) {
      fail_at(
          call, numerical_cause::singular, row, matching.column_of_row[row],
          "A is structurally singular: its nonzero entries leave no column to be matched with row ",
          row);
    }
    const line_prices prices = choose_units<T>(pattern, costs, matching);
    rests_on_noise = prices.rest_on_noise;
    has_drifted = prices.have_drifted;
    has_wide_units = !rests_on_noise && size != 0 &&
                     prices.spread() > matching_evidence::cost_of_noise(precision<T>::digits);
    column_of_row = preferring_diagonal(pattern, costs, matching);
    const auto shift_for = [](std::int64_t twice) {
      return static_cast<int>(std::lround(static_cast<double>(twice) / (2 * costs_per_bit)));
    };
    for_each_node(size, [&](node_id v) {
      const std::int64_t row = prices.rows[v];
      const std::int64_t column = prices.columns[v];
      row_shifts[v] = shift_for(row + (is_symmetric() ? column : row));
      column_shifts[v] = shift_for(column + (is_symmetric() ? row : column));
    });
  }

  void order_general(const order_request& request, const front_tuning& tuning) {
    std::optional<host_pattern> own;
    if (std::ranges::is_sorted(column_of_row)) own = graph_if_symmetric(pattern);
    if (own) {
      blocks.resize(pattern.size());
      graph = std::move(*own);
    } else {
      blocks = triangular_blocks(pattern, inverse_permutation(column_of_row), tuning.most_blocks);
      graph = graph_of_blocks(pattern, column_of_row, blocks);
    }
    std::vector<node_id> order = ordering_access::function(settings.order)(request, graph);
    if (!std::ranges::is_sorted(order, {}, [&](node_id v) { return blocks[v]; })) {
      const std::vector<node_id> places = inverse_permutation(order);
      std::ranges::sort(order, {}, [&](node_id v) { return std::pair(blocks[v], places[v]); });
    }
    plan_fronts(order, tuning, {.blocks = blocks});
    // L and U have the same pattern, and the entries outside the blocks are kept as they are.
    entries = 2 * entries - order.size();
    flops *= 2;
    if (own) return;
    std::vector<std::uint32_t> in_column(pattern.size());
    for_each_entry([&](std::size_t /*k*/, node_id row, node_id column) {
      longest_line = greater<std::size_t>(longest_line, ++in_column[column]);
      entries += blocks[column] != blocks[column_of_row[row]] ? 1 : 0;
    });
  }

  void order_symmetric(const order_request& request, const std::vector<entry_cost>& costs,
                       const front_tuning& tuning) {
    std::vector<std::int64_t> diagonal(pattern.size(), cost_of_zero);  // once it is scaled
    for_each_node(pattern.size(), [&](node_id row) {
      for (auto k = pattern.offsets[row]; k < pattern.offsets[row + 1]; ++k) {
        if (pattern.columns[k] == row && costs[k] != cost_of_zero)
          diagonal[row] = costs[k] - 2 * costs_per_bit * row_shifts[row];
      }
    });
    std::vector<node_id> partners = pair_vertices(column_of_row, diagonal);
    column_of_row = natural_order(pattern);
    blocks.resize(pattern.size());
    graph = symmetric_graph(pattern, triangle::lower);
    const std::vector<node_id> order =
        order_pairs(request, graph, partners, diagonal, settings.order);
    // A pair need not share a front if its first diagonal entry will do as a pivot.
    const entry_cost good = cost_of_entry(good_pivot);
    for (node_id v = 0; v < pattern.size(); ++v) {
      if (diagonal[v] <= good) partners[v] = v;
    }
    plan_fronts(order, tuning, {.partners = partners});
  }
};

}  // namespace spla::detail
