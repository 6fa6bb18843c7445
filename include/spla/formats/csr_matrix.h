// A matrix in compressed sparse row format that owns its arrays, and its view.
#pragma once

#include <spla/formats/array1d.h>
#include <spla/formats/sparse_owner.h>
#include <spla/views/csr_matrix_view.h>

#include <cstddef>
#include <utility>

namespace spla {

/// A CSR matrix; `csr_matrix_view` says what the arrays mean. Index is a 32-bit or 64-bit integer
/// that holds the numbers of rows, columns and entries: a shape past it throws
/// `invalid_input_exception` before any allocation. Otherwise members wait and throw as
/// `array1d`'s.
template <class Index, class Value, class Space>
class csr_matrix
    : public detail::sparse_owner<csr_matrix_view<
          array_view<Index, Space>, array_view<Index, Space>, array_view<Value, Space>>> {
 public:
  using row_offsets_array_type = array1d<Index, Space>;

  array1d<Index, Space> row_offsets;
  array1d<Index, Space> column_indices;
  array1d<Value, Space> values;

  csr_matrix() = default;

  /// Arrays of zeros, for the caller to fill.
  csr_matrix(std::size_t rows, std::size_t cols, std::size_t entries)
      : csr_matrix(default_context(), rows, cols, entries) {}
  csr_matrix(const context& ctx, std::size_t rows, std::size_t cols, std::size_t entries)
      : csr_matrix::sparse_owner("csr_matrix", rows, cols, entries),
        row_offsets(ctx, rows + 1),
        column_indices(ctx, entries),
        values(ctx, entries) {}

  /// A copy of any matrix, as by `copy`.
  template <any_operand Source>
  csr_matrix(const Source& source) {
    detail::assign(default_context(), "csr_matrix", source, *this);
  }
  template <any_operand Source>
  csr_matrix(const context& ctx, const Source& source) {
    detail::copy_and_wait(ctx, "csr_matrix", source, *this);
  }

  csr_matrix(const csr_matrix&) = default;
  csr_matrix(csr_matrix&&) noexcept = default;
  csr_matrix& operator=(csr_matrix&&) noexcept = default;
  ~csr_matrix() = default;

  csr_matrix& operator=(const csr_matrix& other) {
    if (this != &other) operator= <csr_matrix>(other);
    return *this;
  }
  template <any_operand Source>
  csr_matrix& operator=(const Source& source) {
    detail::assign(detail::array_access::home(values), "csr_matrix", source, *this);
    return *this;
  }

  /// Resizes the three arrays, keeping their first elements; the caller then fills them.
  void resize(std::size_t rows, std::size_t cols, std::size_t entries) {
    detail::resize_owner(*this, rows, cols, entries);
  }

  void swap(csr_matrix& other) noexcept { std::swap(*this, other); }
};

}  // namespace spla
