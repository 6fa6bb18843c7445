// The factors of `ilut`: rounds of pivots in the matrix's memory space, then the rest on the host.
#pragma once

#include <spla/algebra/elementwise.h>
#include <spla/core/interruption.h>
#include <spla/direct/ordering.h>
#include <spla/precond/detail/pivot_rounds.h>

#include <cstddef>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

namespace spla::detail {

// The rows and columns that the rounds have left, numbered from 0 on the host.
template <class T>
struct matrix_left {
  std::vector<node_id> rows;  // in A
  std::vector<node_id> columns;
  std::vector<node_id> column_of_row;
  host_pattern pattern;
  std::vector<T> values;

  // Waits.
  template <class Index, class Space>
  matrix_left(const context& ctx, const pivot_rounds<Index, T, Space>& rounds,
              const std::vector<node_id>& step_of_column, const std::vector<node_id>& matched)
      : rows(detail::download(ctx, rounds.rows_left)),
        values(detail::download(ctx, rounds.left.values)) {
    spla::copy(ctx, whole(rounds.left.offsets), pattern.offsets);
    spla::copy(ctx, whole(rounds.left.columns), pattern.columns);
    std::vector<node_id> numbers(matched.size(), no_node);
    for (std::size_t column = 0; column < matched.size(); ++column) {
      if (step_of_column[column] != no_node) continue;
      numbers[column] = static_cast<node_id>(columns.size());
      columns.push_back(static_cast<node_id>(column));
    }
    for (node_id& column : pattern.columns) column = numbers[column];
    // A row whose column another has taken gets any that is free.
    for (const node_id row : rows)
      column_of_row.push_back(std::exchange(numbers[matched[row]], no_node));
    std::erase(numbers, no_node);
    auto free = numbers.begin();
    for (node_id& column : column_of_row) column = column != no_node ? column : *free++;
  }
};

// L below the diagonal, and U on and above it.
template <class Index, class T, class Space>
struct threshold_elimination {
  csr_matrix<Index, T, Space> LU;
  std::vector<node_id> rows;  // that each step takes
  std::vector<node_id> columns;

  // `scaled` is as `threshold_factors` needs it. Waits.
  threshold_elimination(const context& ctx, std::string_view call,
                        owned_csr<Index, T, Space> scaled, const std::vector<node_id>& matched,
                        double drop, double fill, const direct::ordering& order,
                        const round_tuning& tuning) {
    const std::size_t size = scaled.rows;
    const double most = fill * static_cast<double>(scaled.values.size());
    pivot_rounds<Index, T, Space> rounds(ctx, call, std::move(scaled), matched, drop);
    const auto room = [&] { return most - static_cast<double>(rounds.entries + rounds.left.rows); };
    for (;;) {
      allow_interruption();
      const std::size_t entries = rounds.left.values.size();
      if (entries <= tuning.least_entries || static_cast<double>(entries) > room()) break;
      if (rounds.take_round(ctx) <= tuning.price(entries)) break;
    }

    std::vector<node_id> step_of_row = detail::download(ctx, rounds.step_of_row);
    std::vector<node_id> step_of_column = detail::download(ctx, rounds.step_of_column);
    const matrix_left<T> left(ctx, rounds, step_of_column, matched);
    const double share = room() / static_cast<double>(greater<std::size_t>(left.values.size(), 1));
    rounds.left = {};
    // Vertex v is column v with its matched row.
    const host_pattern graph = graph_of_edges(left.pattern.size(), [&](const auto& visit) {
      for (node_id row = 0; row < left.pattern.size(); ++row) {
        for (const node_id column : left.pattern[row]) visit(left.column_of_row[row], column);
      }
    });
    const std::vector<node_id> vertices =
        ordering_access::function(order)(order_request::in<Space>(ctx, call), graph);
    const std::vector<node_id> places = inverse_permutation(vertices);
    const std::vector<node_id> row_of_vertex = inverse_permutation(left.column_of_row);

    const auto first = static_cast<node_id>(size - left.rows.size());
    threshold_factors<T> factors(left.pattern.size(), drop, share);
    std::vector<typename threshold_factors<T>::entry> given;
    for (const node_id v : vertices) {
      const node_id row = row_of_vertex[v];
      allow_interruption();
      given.clear();
      for (auto k = left.pattern.offsets[row]; k < left.pattern.offsets[row + 1]; ++k)
        given.push_back({places[left.pattern.columns[k]], left.values[k]});
      factors.add_row(given);
      step_of_row[left.rows[row]] = first + places[v];
      step_of_column[left.columns[vertices[factors.column_at[places[v]]]]] = first + places[v];
    }
    rows = inverse_permutation(step_of_row);
    columns = inverse_permutation(step_of_column);
    LU = {ctx, std::move(factors).template joined<Index>(call, first)};
    if (first == 0) return;
    rounds.step_of_row = detail::upload<Space>(ctx, step_of_row);
    rounds.step_of_column = detail::upload<Space>(ctx, step_of_column);
    spla::add(ctx, std::move(rounds).factors(ctx), LU, LU);
  }
};

}  // namespace spla::detail
