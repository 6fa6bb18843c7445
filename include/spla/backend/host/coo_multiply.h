// y = alpha A x + beta y for COO: in parallel if the rows are sorted, else on one thread.
#pragma once

#include <spla/backend/host/for_each.h>
#include <spla/backend/host/row_pieces.h>
#include <spla/views/coo_matrix_view.h>

#include <cstddef>
#include <cstdint>

namespace spla::detail {

template <class Matrix, class Input, class Sum, class Output>
void multiply_sorted_coo(const context& ctx, const Matrix& matrix, const Input* x,
                         row_update<Sum, Output> update) {
  const auto* const rows = matrix.row_indices.raw_data();
  const auto row_of = [rows](std::size_t k) { return static_cast<std::size_t>(rows[k]); };

  // Merge-path splitting, as for CSR: entry k comes after k entries and row_of(k) row ends.
  const std::size_t steps = matrix.num_rows + matrix.num_entries;
  const auto entries_within = [&](std::size_t taken) {
    return detail::count_below(rows, matrix.num_entries, taken, 1);
  };

  const buffer<loose_ends<Sum>, host_memory> pieces(ctx, ceil_div(steps, host_piece));
  detail::for_each_range(steps, [&](std::size_t first, std::size_t last) {
    const auto products = detail::entry_sums_of<Sum>(matrix, x);
    const auto store = update;  // a local copy, which stores to y cannot alias
    const std::size_t end_entry = entries_within(last);
    const std::size_t end_row = last - end_entry;
    std::size_t entry = entries_within(first);
    std::size_t row = first - entry;
    const auto sum_row = [&] {
      Sum sum{};
      for (; entry < end_entry && row_of(entry) == row; ++entry) sum += products.term(entry);
      return sum;
    };
    loose_ends<Sum>& ends = pieces.data()[first / host_piece];
    ends = {};
    if (row < end_row) {
      ends.head = {sum_row(), static_cast<std::int64_t>(row)};
      for (++row; row < end_row; ++row) store(row, sum_row());
    }
    ends.tail = sum_row();
  });
  detail::join_pieces(pieces, update);
}

template <class Matrix, class Input, class Sum, class Output>
void multiply_coo(const context& ctx, host_memory space, const Matrix& matrix, const Input* x,
                  row_update<Sum, Output> update) {
  const auto* const rows = matrix.row_indices.raw_data();
  const std::size_t pairs = matrix.num_entries - 1;
  const auto require_row = [&](std::size_t k) {
    if (static_cast<std::size_t>(rows[k]) < matrix.num_rows) return;
    fail<format_exception>("multiply", "row_indices[", k, "] is ", rows[k], " but A has ",
                           matrix.num_rows, " rows");
  };
  const auto falls = [rows](std::size_t k) { return rows[k + 1] < rows[k]; };
  if (detail::find_first(ctx, space, pairs, falls) == pairs) {
    require_row(0);
    require_row(pairs);
    detail::multiply_sorted_coo(ctx, matrix, x, update);
    return;
  }
  const auto products = detail::entry_sums_of<Sum>(matrix, x);
  const buffer<Sum, host_memory> sums(ctx, matrix.num_rows);
  for (std::size_t row = 0; row < sums.size(); ++row) sums.data()[row] = Sum();
  for (std::size_t k = 0; k < matrix.num_entries; ++k) {
    require_row(k);
    sums.data()[static_cast<std::size_t>(rows[k])] += products.term(k);
  }
  detail::for_each(ctx, space, sums.size(),
                   update_from_sums<Sum, Sum, Output>{sums.data(), update});
}

}  // namespace spla::detail
