// Checks what a matrix's arrays hold, and names the first fault.
#pragma once

#include <spla/core/device_scope.h>
#include <spla/primitives/primitives.h>

#include <cstddef>
#include <ostream>
#include <string>
#include <string_view>

namespace spla {
namespace detail {

template <class Index>
struct index_outside {
  const Index* indices;
  std::size_t limit;

  // A negative index wraps to a huge one, so one comparison is enough.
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
template <csr_or_coo_operand Matrix>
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

template <class Matrix>
std::string matrix_fault(const context& ctx, std::string_view call, const Matrix& matrix) {
  input_t<Matrix> view;
  try {
    view = detail::input_of(call, matrix);
  } catch (const invalid_input_exception& mismatch) {
    return mismatch.what();
  }
  if constexpr (sparse_operand<Matrix>) {
    std::string fault = structure_fault(ctx, view);
    if constexpr (has_format<Matrix, ell_format, hyb_format>) {
      if (fault.empty()) fault = entry_count_fault(ctx, matrix);
    }
    if (!fault.empty()) return join("spla::", call, ": ", fault);
  }
  return {};
}

}  // namespace detail

/// Whether the arrays' sizes fit the shape, offsets rise from 0 to the number of entries or blocks,
/// every index is in range, and ELL and HYB hold `num_entries` entries. Any order, and duplicates,
/// are valid. Writes the first fault to `stream`, if one is given. Waits.
template <matrix_operand Matrix>
bool is_valid_matrix(const context& ctx, const Matrix& matrix, std::ostream& stream) {
  const std::string fault = detail::matrix_fault(ctx, "is_valid_matrix", matrix);
  stream << fault;
  return fault.empty();
}

template <matrix_operand Matrix>
bool is_valid_matrix(const context& ctx, const Matrix& matrix) {
  return detail::matrix_fault(ctx, "is_valid_matrix", matrix).empty();
}

template <matrix_operand Matrix>
bool is_valid_matrix(const Matrix& matrix, std::ostream& stream) {
  return spla::is_valid_matrix(default_context(), matrix, stream);
}

template <matrix_operand Matrix>
bool is_valid_matrix(const Matrix& matrix) {
  return spla::is_valid_matrix(default_context(), matrix);
}

/// Throws a `format_exception` that names the first fault unless `is_valid_matrix`. Waits.
template <matrix_operand Matrix>
void assert_is_valid_matrix(const context& ctx, const Matrix& matrix) {
  const std::string fault = detail::matrix_fault(ctx, "assert_is_valid_matrix", matrix);
  if (!fault.empty()) throw format_exception(fault);
}

template <matrix_operand Matrix>
void assert_is_valid_matrix(const Matrix& matrix) {
  spla::assert_is_valid_matrix(default_context(), matrix);
}

}  // namespace spla
