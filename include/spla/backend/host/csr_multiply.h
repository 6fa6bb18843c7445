// y = alpha A x + beta y for CSR. Each piece of work holds the same number of entries plus rows.
#pragma once

#include <spla/backend/host/for_each.h>
#include <spla/backend/host/row_pieces.h>
#include <spla/views/csr_matrix_view.h>

#include <cstddef>
#include <cstdint>

namespace spla::detail {

// Calls update(row, sum) once a row; sums(first, last) adds up entries. Needs valid offsets.
template <class Sum, class Matrix, class Sums, class Update>
void sum_csr_rows(const context& ctx, const Matrix& matrix, const Sums& sums,
                  const Update& update) {
  const auto* const offsets = matrix.row_offsets.raw_data();
  const std::size_t rows = matrix.num_rows;
  const auto offset = [offsets](std::size_t row) { return static_cast<std::size_t>(offsets[row]); };

  // Merge-path splitting: each entry and each row's end counts as one step.
  const std::size_t steps = rows + matrix.num_entries;
  const auto rows_ended_within = [&](std::size_t taken) {
    return detail::count_below(offsets + 1, rows, taken, 1);
  };

  const buffer<loose_ends<Sum>, host_memory> pieces(ctx, ceil_div(steps, host_piece));
  detail::for_each_range(steps, [&](std::size_t first, std::size_t last) {
    // Local copies, which stores to y cannot alias.
    const auto sum = sums;
    const auto store = update;
    const std::size_t end_row = rows_ended_within(last);
    std::size_t row = rows_ended_within(first);
    std::size_t entry = first - row;
    loose_ends<Sum>& ends = pieces.data()[first / host_piece];
    ends = {};
    if (row < end_row) {
      ends.head = {sum(entry, offset(row + 1)), static_cast<std::int64_t>(row)};
      for (entry = offset(++row); row < end_row; ++row) {
        const std::size_t next = offset(row + 1);
        store(row, sum(entry, next));
        entry = next;
      }
    }
    ends.tail = sum(entry, last - end_row);
  });
  detail::join_pieces(pieces, update);
}

template <class Matrix, class Input, class Sum, class Output>
void multiply_csr(const context& ctx, host_memory /*space*/, const Matrix& matrix, const Input* x,
                  row_update<Sum, Output> update) {
  detail::require_rising_offsets(matrix.row_offsets.raw_data(), matrix.num_rows,
                                 matrix.num_entries);
  detail::sum_csr_rows<Sum>(ctx, matrix, detail::entry_sums_of<Sum>(matrix, x), update);
}

}  // namespace spla::detail
