// Copies some entries of a CSR matrix, row by row.
#pragma once

#include <spla/backend/common/slots.h>
#include <spla/formats/owned_csr.h>

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace spla::detail {

template <class Index, class T>
struct count_flagged {
  csr_slots<Index, Index, T> A;
  const bool* flags;

  SPLA_HOST_DEVICE std::uint64_t operator()(std::size_t row) const {
    std::uint64_t count = 0;
    for (std::size_t k = A.row_start(row); k < A.row_end(row); ++k) count += flags[k] ? 1 : 0;
    return count;
  }
};

template <class Index, class T>
struct copy_flagged {
  count_flagged<Index, T> from;
  const Index* offsets;
  Index* columns;
  T* values;

  SPLA_HOST_DEVICE void operator()(std::size_t row) const {
    std::size_t k = from.A.row_start(row);
    for (Index next = offsets[row]; next < offsets[row + 1]; ++k) {
      columns[next] = from.A.columns[k];
      values[next] = from.A.values[k];
      next += from.flags[k] ? 1 : 0;
    }
  }
};

// `flags` has one element for each entry of A. Waits.
template <class Index, class T, class Space>
owned_csr<Index, T, Space> flagged_entries(const context& ctx, std::string_view call,
                                           const const_csr_view<Index, T, Space>& A,
                                           const buffer<bool, Space>& flags) {
  const count_flagged<Index, T> from{slots_of(A), flags.data()};
  auto kept = owned_csr<Index, T, Space>::with_offsets(ctx, call, A.num_cols,
                                                       running_sums<Space>(ctx, A.num_rows, from));
  detail::for_each(
      ctx, Space{}, A.num_rows,
      copy_flagged<Index, T>{from, kept.offsets.data(), kept.columns.data(), kept.values.data()});
  return kept;
}

}  // namespace spla::detail
