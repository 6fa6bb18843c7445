// Moves rows between ranks, for products and transposes. Only the rows that move pass through the
// host. Every function here waits, and those that take a halo first are collective.
#pragma once

#include <spla/core/large_storage.h>
#include <spla/distributed/detail/column_halo.h>
#include <spla/distributed/detail/rank_rows.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <string_view>
#include <utility>
#include <vector>

namespace spla::detail {

template <class T>
struct placed_entry {
  std::uint64_t row;
  std::uint64_t column;
  T value;
};

template <class T>
using entry_vector = std::vector<placed_entry<T>>;

template <class Index, class T>
struct length_of_moving_row {
  csr_slots<Index, Index, T> A;
  const std::uint64_t* rows;

  SPLA_HOST_DEVICE std::uint64_t operator()(std::size_t i) const {
    return A.row_end(rows[i]) - A.row_start(rows[i]);
  }
};

template <class Index, class T>
struct write_moving_row {
  length_of_moving_row<Index, T> listed;
  const std::uint64_t* starts;
  placed_entry<T>* entries;

  SPLA_HOST_DEVICE void operator()(std::size_t i) const {
    const std::size_t first = listed.A.row_start(listed.rows[i]);
    for (std::size_t k = 0; k < listed(i); ++k)
      entries[starts[i] + k] = {i, listed.A.column(first + k), listed.A.values[first + k]};
  }
};

// The entries of some rows, each with its row's place in the list.
template <class Index, class T, class Space>
entry_vector<T> entries_of_rows(const context& ctx, const const_csr_view<Index, T, Space>& A,
                                const buffer<std::uint64_t, Space>& rows) {
  const length_of_moving_row<Index, T> listed{slots_of(A), rows.data()};
  const auto starts = running_sums<Space>(ctx, rows.size(), listed);
  const buffer<placed_entry<T>, Space> entries(ctx, element_at(ctx, whole(starts), rows.size()));
  detail::for_each(ctx, Space{}, rows.size(),
                   write_moving_row<Index, T>{listed, starts.data(), entries.data()});
  return detail::download(ctx, entries);
}

template <class Index, class T, class Space>
entry_vector<T> entries_from_row(const context& ctx, const const_csr_view<Index, T, Space>& A,
                                 std::size_t first) {
  std::vector<std::uint64_t> rows(A.num_rows - first);
  std::iota(rows.begin(), rows.end(), first);
  return detail::entries_of_rows(ctx, A, detail::upload<Space>(ctx, rows));
}

template <class Index, class T>
struct join_row {
  csr_slots<Index, Index, T> top;
  std::size_t top_rows;
  number_of_column renumber;
  const placed_entry<T>* extra;
  std::size_t extra_count;
  Index* offsets;
  Index* columns;
  T* values;

  // Also takes the row past the last.
  SPLA_HOST_DEVICE void operator()(std::size_t row) const {
    std::size_t next =
        detail::partition_point(extra_count, [&](std::size_t k) { return extra[k].row < row; });
    std::size_t from = top.row_start(lesser(row, top_rows));
    std::size_t to = from + next;
    offsets[row] = static_cast<Index>(to);
    for (const std::size_t end = row < top_rows ? top.row_end(row) : 0; from < end; ++from, ++to) {
      columns[to] = static_cast<Index>(renumber(top.column(from)));
      values[to] = top.values[from];
    }
    for (; next < extra_count && extra[next].row == row; ++next, ++to) {
      columns[to] = static_cast<Index>(extra[next].column);
      values[to] = extra[next].value;
    }
  }
};

// A matrix with this halo and so many rows. Each row has the entries of `top`'s, if it is among the
// first `top_rows`, and then the extra ones. Those, and `top_halo`, give columns in the whole
// matrix.
template <class Index, class T, class Space>
spread_csr<Index, T, Space> join_rows(const context& ctx, std::string_view call,
                                      const column_halo<Index, Space>& halo, std::size_t rows,
                                      const const_csr_view<Index, T, Space>& top,
                                      std::size_t top_rows, std::vector<std::uint64_t> top_halo,
                                      entry_vector<T> extra) {
  const std::size_t own = halo.columns().local_size();
  const std::size_t cols = own + halo.size();
  for (std::uint64_t& column : top_halo) column = halo.place_of(column).value_or(cols);
  for (placed_entry<T>& entry : extra) entry.column = halo.place_of(entry.column).value_or(cols);
  std::erase_if(extra, [&](const placed_entry<T>& entry) { return entry.column == cols; });
  std::ranges::sort(extra, {}, [](const auto& at) { return std::pair(at.row, at.column); });
  const std::size_t entries = element_at(ctx, top.row_offsets, top_rows) + extra.size();
  require_index_fits<Index>(call, "the number of a rank's entries", entries);
  owned_csr<Index, T, Space> joined{
      {rows, cols, {ctx, rows + 1}, large_buffer<Index, Space>(ctx, entries)},
      large_buffer<T, Space>(ctx, entries)};
  detail::for_each(ctx, Space{}, rows + 1,
                   join_row<Index, T>{slots_of(top),
                                      top_rows,
                                      {0, own, detail::upload<Space>(ctx, top_halo).data()},
                                      detail::upload<Space>(ctx, extra).data(),
                                      extra.size(),
                                      joined.offsets.data(),
                                      joined.columns.data(),
                                      joined.values.data()});
  wait_for_stream(ctx, Space{});
  return halo.attach(std::move(joined));
}

template <class T>
std::vector<std::uint64_t> columns_of(const entry_vector<T>& entries,
                                      std::vector<std::uint64_t> others = {}) {
  for (const placed_entry<T>& entry : entries) others.push_back(entry.column);
  return others;
}

// The rank's rows of a distributed matrix, in the order that its diagonal block has.
template <class Index, class T, class Matrix, class Space = typename Matrix::memory_space>
spread_csr<Index, T, Space> joined_rows(const context& ctx, std::string_view call,
                                        const Matrix& A) {
  const auto& rows = matrix_access::rows(call, A);
  rows->require_whole(call);
  const auto& parts = rows->parts();
  // The parts are valid, so they need a pass only if their types differ.
  unsorted_csr<Index, T, Space> converted;
  const auto view_of_part = [&](const auto& part) {
    if constexpr (std::same_as<input_t<decltype(part)>, const_csr_view<Index, T, Space>>) {
      if (!part.row_offsets.empty()) return input_of(call, part);
    }
    converted = {ctx, call, input_of(call, part)};
    return converted.view;
  };
  entry_vector<T> extra = detail::entries_from_row(ctx, view_of_part(parts.remote), 0);
  const auto own = view_of_part(parts.own);
  const std::vector<std::uint64_t> border_rows = detail::download(ctx, parts.border_rows);
  for (placed_entry<T>& entry : extra)
    entry = {border_rows[entry.row], parts.halo_columns[entry.column], entry.value};
  return detail::join_rows<Index, T, Space>(
      ctx, call, {A.row_partition(), A.column_partition(), parts.halo_columns}, own.num_rows, own,
      own.num_rows, {}, std::move(extra));
}

// B's rows for the halo's columns. They count on from B's own, with columns in the whole matrix.
template <class Index, class T, class Space>
entry_vector<T> fetch_rows(const column_halo<Index, Space>& halo, const context& ctx,
                           const spread_csr<Index, T, Space>& B) {
  rank_group& group = halo.group();
  const distributed::partition& owners = halo.columns();
  const auto asked = detail::deliver(
      group, sort_by_rank(group, halo.numbers(), [&](auto row) { return owners.owner(row); }));
  std::vector<std::uint64_t> rows = asked.items;
  for (std::uint64_t& row : rows) row -= owners.first();
  parcels<placed_entry<T>> answers{
      detail::entries_of_rows(ctx, B.view(), detail::upload<Space>(ctx, rows)),
      std::vector<std::uint64_t>(group.size())};
  const number_of_column number = B.halo.whole_numbers();
  std::size_t rank = 0;
  std::size_t end = asked.counts[0];
  for (placed_entry<T>& entry : answers.items) {
    while (entry.row >= end) end += asked.counts[++rank];
    ++answers.counts[rank];
    entry = {asked.items[entry.row], number(entry.column), entry.value};
  }
  entry_vector<T> fetched = detail::deliver(group, answers).items;
  std::size_t place = 0;
  for (placed_entry<T>& entry : fetched) {
    while (halo.numbers()[place] != entry.row) ++place;
    entry.row = B.rows + place;
  }
  return fetched;
}

// Refers to B if no rows had to be fetched. `halo` is that of the product.
template <class Index, class T, class Space>
struct fetched_rows {
  owned_csr<Index, T, Space> storage;
  const_csr_view<Index, T, Space> rows;
  column_halo<Index, Space> halo;

  [[nodiscard]] const const_csr_view<Index, T, Space>& view() const { return rows; }
};

template <class Index, class T, class Space>
fetched_rows<Index, T, Space> rows_for(const column_halo<Index, Space>& halo, const context& ctx,
                                       std::string_view call,
                                       const spread_csr<Index, T, Space>& B) {
  entry_vector<T> fetched = detail::fetch_rows(halo, ctx, B);
  const column_halo<Index, Space> wider(halo.rows(), B.halo.columns(),
                                        detail::columns_of(fetched, B.halo.numbers()));
  if (halo.size() == 0) return {{}, B.view(), wider};
  owned_csr<Index, T, Space> all =
      detail::join_rows<Index, T, Space>(ctx, call, wider, B.rows + halo.size(), B.view(), B.rows,
                                         B.halo.numbers(), std::move(fetched));
  const auto view = all.view();
  return {std::move(all), view, wider};
}

template <class Index, class T, class Space>
spread_csr<Index, T, Space> square_part(const column_halo<Index, Space>& halo, const context& ctx,
                                        std::string_view call,
                                        const spread_csr<Index, T, Space>& A) {
  return detail::join_rows<Index, T, Space>(ctx, call, halo, A.cols, A.view(), A.rows,
                                            halo.numbers(), detail::fetch_rows(halo, ctx, A));
}

// `mixed` has the rank's own columns alone. After its own rows it has the `guests` of other ranks,
// which go to their owners. Collective.
template <class Index, class T, class Space>
spread_csr<Index, T, Space> send_guests_home(const context& ctx, std::string_view call,
                                             const distributed::partition& rows,
                                             const distributed::partition& columns,
                                             const owned_csr<Index, T, Space>& mixed,
                                             const std::vector<std::uint64_t>& guests) {
  rank_group& group = group_of(call, rows);
  const std::size_t own = rows.local_size();
  entry_vector<T> entries = detail::entries_from_row(ctx, mixed.view(), own);
  for (placed_entry<T>& entry : entries)
    entry = {guests[entry.row], columns.first() + entry.column, entry.value};
  const auto owner = [&](const placed_entry<T>& entry) { return rows.owner(entry.row); };
  entries = detail::deliver(group, sort_by_rank(group, entries, owner)).items;
  for (placed_entry<T>& entry : entries) entry.row -= rows.first();
  const column_halo<Index, Space> halo(rows, columns, detail::columns_of(entries));
  return detail::join_rows<Index, T, Space>(ctx, call, halo, own, mixed.view(), own, {},
                                            std::move(entries));
}

template <class Index, class T, class Space>
spread_csr<Index, T, Space> settle_transpose(const column_halo<Index, Space>& halo,
                                             const context& ctx, std::string_view call,
                                             owned_csr<Index, T, Space> flipped) {
  if (halo.group().is_alone())
    return column_halo<Index, Space>(halo.columns(), halo.rows(), {}).attach(std::move(flipped));
  return detail::send_guests_home(ctx, call, halo.columns(), halo.rows(), flipped, halo.numbers());
}

}  // namespace spla::detail
