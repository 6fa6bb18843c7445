// The checks that read a sparse matrix's indices. Each returns the first fault, or "" for none.
#pragma once

#include <spla/detail/light_primitives.h>

#include <cstddef>
#include <string>
#include <string_view>

namespace spla::detail {

template <class Index>
struct index_outside {
  const Index* indices;
  std::size_t limit;

  // A negative index becomes a huge one.
  SPLA_HOST_DEVICE bool operator()(std::size_t k) const {
    return static_cast<std::size_t>(indices[k]) >= limit;
  }
};

template <class Index>
struct next_is_less {
  const Index* indices;

  SPLA_HOST_DEVICE bool operator()(std::size_t k) const { return indices[k + 1] < indices[k]; }
};

template <class Index, class Space>
std::string index_fault(const context& ctx, std::string_view name,
                        array_view<const Index, Space> indices, std::size_t limit,
                        std::string_view dimension) {
  const std::size_t bad = detail::find_first(ctx, Space{}, indices.size(),
                                             index_outside<Index>{indices.raw_data(), limit});
  if (bad == indices.size()) return {};
  return join(name, "[", bad, "] is ", detail::element_at(ctx, indices, bad),
              " but the matrix has ", limit, " ", dimension, ", numbered from 0");
}

template <class Index, class Space>
std::string offsets_fault(const context& ctx, array_view<const Index, Space> offsets,
                          std::size_t entries, std::string_view unit = "entries") {
  if (offsets.empty()) return {};
  const std::size_t rows = offsets.size() - 1;
  const auto at = [&](std::size_t row) { return detail::element_at(ctx, offsets, row); };
  if (const Index first = at(0); first != 0) {
    return join("row_offsets[0] is ", first, " but must be 0");
  }
  if (const Index last = at(rows); static_cast<std::size_t>(last) != entries) {
    return join("row_offsets[", rows, "] is ", last, " but the matrix has ", entries, " ", unit);
  }
  const std::size_t bad =
      detail::find_first(ctx, Space{}, rows, next_is_less<Index>{offsets.raw_data()});
  if (bad == rows) return {};
  return join("row_offsets falls from ", at(bad), " to ", at(bad + 1), " at row ", bad);
}

// Takes a const view. Waits.
template <sparse_matrix Matrix>
std::string structure_fault(const context& ctx, const Matrix& matrix) {
  std::string fault;
  if constexpr (has_format<Matrix, csr_format>) {
    fault = detail::offsets_fault(ctx, matrix.row_offsets, matrix.num_entries);
  } else {
    fault = detail::index_fault(ctx, "row_indices", matrix.row_indices, matrix.num_rows, "rows");
  }
  if (!fault.empty()) return fault;
  return detail::index_fault(ctx, "column_indices", matrix.column_indices, matrix.num_cols,
                             "columns");
}

template <has_format<transposed_format> Matrix>
std::string structure_fault(const context& ctx, const Matrix& matrix) {
  return structure_fault(ctx, matrix.base);
}

template <class Exception = format_exception>
void require_no_fault(std::string_view call, const std::string& fault) {
  if (!fault.empty()) fail<Exception>(call, fault);
}

}  // namespace spla::detail
