// Renumbers the unknowns of a distributed matrix so that its halos are small.
#pragma once

#include <spla/distributed/assemble.h>
#include <spla/distributed/detail/column_halo.h>
#include <spla/distributed/detail/even_parts.h>
#include <spla/distributed/gather.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <string_view>
#include <vector>

namespace spla::distributed {

/// A new number for each unknown of a square matrix, which gives every rank an equal, compact piece
/// of its graph. The pieces come from the separators of nested dissection. Every member but
/// `new_numbers` is collective, and waits.
class repartition {
 public:
  /// Has no communicator; collective calls throw if they are given it.
  repartition() = default;

  /// Rank 0 gathers the pattern and finds the numbers, in about 24 bytes of host memory an entry.
  /// Throws `invalid_input_exception` unless A's rows and columns have one partition and number
  /// below 2^31.
  template <distributed_matrix_operand Matrix>
  repartition(const context& ctx, const Matrix& A) : before_(A.row_partition()) {
    using namespace detail;
    require_square_system(name, A);
    after_ = partition_access::even(name, before_, before_.size());
    rank_group& group = group_of(name, before_);
    group.together([&] {
      require_index_fits<node_id>(name, "the number of rows", before_.size());
      const std::vector<node_id> order = find_order(join_on_root(group, 0, edges_of(ctx, A)));
      old_numbers_ = share_out(after_, order);
      new_numbers_ = share_out(before_, inverse_permutation(order));
    });
  }

  template <distributed_matrix_operand Matrix>
  explicit repartition(const Matrix& A)
      : repartition(detail::after_all_streams(typename Matrix::memory_space{}), A) {}

  /// The new number of each unknown that this rank held before.
  [[nodiscard]] const std::vector<int>& new_numbers() const { return new_numbers_; }

  /// A matrix or a vector in the new numbering, on an even partition. Throws
  /// `invalid_input_exception` unless it has the partition that the first matrix had.
  template <distributed_operand Source>
  [[nodiscard]] Source apply(const context& ctx, const Source& source) const {
    return renumbered(ctx, source, before_, new_numbers_, after_);
  }

  template <distributed_operand Source>
  [[nodiscard]] Source apply(const Source& source) const {
    return apply(detail::after_all_streams(typename Source::memory_space{}), source);
  }

  /// The inverse of `apply`, as for a solution.
  template <distributed_operand Source>
  [[nodiscard]] Source undo(const context& ctx, const Source& source) const {
    return renumbered(ctx, source, after_, old_numbers_, before_);
  }

  template <distributed_operand Source>
  [[nodiscard]] Source undo(const Source& source) const {
    return undo(detail::after_all_streams(typename Source::memory_space{}), source);
  }

 private:
  using node_id = detail::node_id;
  using edge = std::array<node_id, 2>;
  static constexpr std::string_view name = "distributed::repartition";

  template <class Matrix>
  static std::vector<edge> edges_of(const context& ctx, const Matrix& A) {
    const auto entries = detail::own_entries(ctx, name, A);
    std::vector<edge> edges(entries.num_entries);
    for (std::size_t k = 0; k < edges.size(); ++k) {
      edges[k] = {static_cast<node_id>(entries.row_indices[k]),
                  static_cast<node_id>(entries.column_indices[k])};
    }
    return edges;
  }

  // Empty except on rank 0.
  [[nodiscard]] std::vector<node_id> find_order(std::vector<edge> edges) const {
    using namespace detail;
    if (after_.rank() != 0) return {};
    const host_pattern graph =
        graph_of_edges(static_cast<node_id>(after_.size()), [&](const auto& visit) {
          for (const auto& [row, column] : edges) visit(row, column);
        });
    edges = std::vector<edge>();
    std::vector<node_id> order(graph.size());
    std::iota(order.begin(), order.end(), 0);
    order_for_ranks(weighted_graph(graph), order, after_, 0, after_.num_ranks());
    return order;
  }

  static std::vector<int> share_out(const partition& runs, std::vector<node_id> all) {
    return detail::share_from_root(detail::group_of(name, runs), runs, std::move(all));
  }

  template <class Source>
  static Source renumbered(const context& ctx, const Source& source, const partition& from,
                           const std::vector<int>& numbers, const partition& to) {
    using namespace detail;
    Source result;
    group_of(name, from).together([&] {
      if (numbers.size() != from.local_size()) fail(name, "it has been moved from");
      if constexpr (distributed_vector_operand<Source>) {
        require_vector(name, "the vector", source, "the numbering", from, "unknowns");
        result = Source(ctx, to);
        distributed::assemble(ctx, numbers, source.local(), result);
      } else {
        require_partition(name, "a column", source.row_partition(), "the numbering", from,
                          "unknowns");
        require_partition(name, "a row", source.column_partition(), "the numbering", from,
                          "unknowns");
        auto entries = detail::own_entries(ctx, name, source);
        const column_halo<std::int64_t, host_memory> halo(
            from, from, matrix_access::rows(name, source)->parts().halo_columns);
        const auto all = halo.extend(ctx, detail::upload<host_memory>(ctx, numbers));
        for (auto& row : entries.row_indices) row = numbers[row - from.first()];
        for (auto& column : entries.column_indices)
          column = all.data()[halo.place_of(column).value_or(0)];
        matrix_access::options(result) = matrix_access::options(source);
        distributed::assemble(ctx, to, to, entries.row_indices, entries.column_indices,
                              entries.values, result);
      }
    });
    return result;
  }

  partition before_;
  partition after_;
  std::vector<int> new_numbers_;  // on `before_`
  std::vector<int> old_numbers_;  // on `after_`
};

}  // namespace spla::distributed
