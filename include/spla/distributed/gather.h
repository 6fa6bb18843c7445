// Brings a distributed vector or matrix together on one rank.
#pragma once

#include <spla/distributed/csr_matrix.h>
#include <spla/formats/coo_matrix.h>

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

namespace spla::detail {

// This rank's run of the items, which only rank 0 has. Collective.
template <class Item>
std::vector<Item> share_from_root(rank_group& group, const distributed::partition& runs,
                                  std::vector<Item> all) {
  parcels<Item> outgoing{std::move(all), {}};
  for (int rank = 0; rank < group.size(); ++rank)
    outgoing.counts.push_back(group.rank() == 0 ? runs.local_size(rank) : 0);
  return detail::deliver(group, outgoing).items;
}

template <class Source>
const distributed::partition& row_partition_of(const Source& source) {
  if constexpr (distributed_vector_operand<Source>) {
    return source.partition();
  } else {
    return source.row_partition();
  }
}

template <distributed_vector_operand X>
auto collect(const context& ctx, std::string_view call, rank_group& group, int root, const X& x) {
  std::vector<typename X::value_type> own;
  group.together([&] {
    require_elements(call, "x", x);
    spla::copy(ctx, x.local(), own);
  });
  return detail::join_on_root(group, root, std::move(own));
}

// This rank's entries, by their rows and columns in the whole matrix.
template <distributed_matrix_operand Matrix>
auto own_entries(const context& ctx, std::string_view call, const Matrix& A) {
  using value = typename Matrix::value_type;
  const auto& parts = matrix_access::rows(call, A)->parts();
  coo_matrix<std::int64_t, value, host_memory> entries(
      A.num_rows, A.num_cols, parts.own.num_entries + parts.remote.num_entries);
  std::size_t next = 0;
  const auto append = [&](const auto& part, const auto& row_of, const auto& column_of) {
    const csr_matrix<typename Matrix::index_type, value, host_memory> copy(ctx, part);
    for (std::size_t i = 0; i < copy.num_rows; ++i) {
      for (auto k = copy.row_offsets[i]; k < copy.row_offsets[i + 1]; ++k, ++next) {
        entries.row_indices[next] = A.row_partition().first() + row_of(i);
        entries.column_indices[next] = column_of(copy.column_indices[k]);
        entries.values[next] = copy.values[k];
      }
    }
  };
  const std::vector<std::uint64_t> border_rows = detail::download(ctx, parts.border_rows);
  append(
      parts.own, [](std::size_t i) { return i; },
      [&](std::size_t j) { return A.column_partition().first() + j; });
  append(
      parts.remote, [&](std::size_t i) { return border_rows[i]; },
      [&](std::size_t j) { return parts.halo_columns[j]; });
  return entries;
}

template <distributed_matrix_operand Matrix>
auto collect(const context& ctx, std::string_view call, rank_group& group, int root,
             const Matrix& A) {
  coo_matrix<std::int64_t, typename Matrix::value_type, host_memory> entries;
  group.together([&] { entries = own_entries(ctx, call, A); });
  const auto join = [&](auto& array) {
    using element = typename bare<decltype(array)>::value_type;
    array = detail::join_on_root(group, root, std::vector<element>(array.begin(), array.end()));
  };
  group.together([&] {
    join(entries.row_indices);
    join(entries.column_indices);
    join(entries.values);
  });
  entries.num_entries = entries.values.size();
  return entries;
}

// Calls use(the whole, on the host) on the root alone. Collective.
template <distributed_operand Source, class Use>
void with_whole(const context& ctx, std::string_view call, const Source& source, int root,
                const Use& use) {
  rank_group& group = group_of(call, row_partition_of(source));
  group.together([&] {
    if (root < 0 || root >= group.size()) {
      fail(call, "the root is ", root, " but there are ", group.size(), " ranks");
    }
  });
  group.require_same(call, "the root", root);
  require_one_partition(call, "the source", row_partition_of(source));
  group.together([&] {
    const auto all = collect(ctx, call, group, root, source);
    if (group.rank() == root) use(input_of(call, all));
  });
}

}  // namespace spla::detail

namespace spla::distributed {

/// Gives `whole` all of a distributed vector or matrix on the rank `root`, as `convert` would, and
/// leaves it alone on the others. It is any container or view in either space. The root also needs
/// host memory for every element, or for two 64-bit indices and a value an entry.
///
/// Collective, and waits. Throws `invalid_input_exception` unless all ranks name one root that
/// exists, and otherwise as `convert`.
template <distributed_operand Source, any_operand Whole>
void gather(const context& ctx, const Source& source, Whole&& whole, int root = 0) {
  constexpr const char* call = "distributed::gather";
  detail::with_whole(ctx, call, source, root, [&](const auto& all) {
    detail::convert(ctx, call, all, whole);
    detail::wait_for_stream(ctx, typename detail::view_t<Whole>::memory_space{});
  });
}

/// Without a context it waits for the whole device first.
template <distributed_operand Source, any_operand Whole>
void gather(const Source& source, Whole&& whole, int root = 0) {
  using space = detail::space_of<Source, detail::view_t<Whole>>;
  distributed::gather(detail::after_all_streams(space{}), source, whole, root);
}

}  // namespace spla::distributed
