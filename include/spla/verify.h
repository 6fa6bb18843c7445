// Checks what a matrix's arrays hold. It names the first fault, where a product only gives NaN.
#pragma once

#include <spla/detail/structure.h>
#include <spla/memory.h>

#include <ostream>
#include <string>

namespace spla {
namespace detail {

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
template <detail::matrix_operand Matrix>
bool is_valid_matrix(const context& ctx, const Matrix& matrix, std::ostream& stream) {
  const std::string fault = detail::matrix_fault(ctx, "is_valid_matrix", matrix);
  stream << fault;
  return fault.empty();
}

template <detail::matrix_operand Matrix>
bool is_valid_matrix(const context& ctx, const Matrix& matrix) {
  return detail::matrix_fault(ctx, "is_valid_matrix", matrix).empty();
}

template <detail::matrix_operand Matrix>
bool is_valid_matrix(const Matrix& matrix, std::ostream& stream) {
  return spla::is_valid_matrix(default_context(), matrix, stream);
}

template <detail::matrix_operand Matrix>
bool is_valid_matrix(const Matrix& matrix) {
  return spla::is_valid_matrix(default_context(), matrix);
}

/// Throws a `format_exception` that names the first fault unless `is_valid_matrix`. Waits.
template <detail::matrix_operand Matrix>
void assert_is_valid_matrix(const context& ctx, const Matrix& matrix) {
  const std::string fault = detail::matrix_fault(ctx, "assert_is_valid_matrix", matrix);
  if (!fault.empty()) throw format_exception(fault);
}

template <detail::matrix_operand Matrix>
void assert_is_valid_matrix(const Matrix& matrix) {
  spla::assert_is_valid_matrix(default_context(), matrix);
}

}  // namespace spla
