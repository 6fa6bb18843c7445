// A matrix in coordinate format that owns its arrays, and its view.
#pragma once

#include <spla/array1d.h>
#include <spla/convert.h>
#include <spla/detail/coo_sorting.h>
#include <spla/detail/sparse_owner.h>
#include <spla/views/coo_matrix_view.h>

#include <cstddef>
#include <utility>

namespace spla {

/// A COO matrix; `coo_matrix_view` says what the arrays mean. Index is a 32-bit or 64-bit integer
/// that holds the numbers of rows, columns and entries: a shape past it throws
/// `invalid_input_exception` before any allocation. Otherwise members wait and throw as
/// `array1d`'s.
template <class Index, class Value, class Space>
class coo_matrix
    : public detail::sparse_owner<coo_matrix_view<
          array_view<Index, Space>, array_view<Index, Space>, array_view<Value, Space>>>,
      public detail::coo_sort_members<coo_matrix<Index, Value, Space>> {
 public:
  using row_indices_array_type = array1d<Index, Space>;

  array1d<Index, Space> row_indices;
  array1d<Index, Space> column_indices;
  array1d<Value, Space> values;

  coo_matrix() = default;

  /// Arrays of zeros, for the caller to fill.
  coo_matrix(std::size_t rows, std::size_t cols, std::size_t entries)
      : coo_matrix(default_context(), rows, cols, entries) {}
  coo_matrix(const context& ctx, std::size_t rows, std::size_t cols, std::size_t entries)
      : coo_matrix::sparse_owner("coo_matrix", rows, cols, entries),
        row_indices(ctx, entries),
        column_indices(ctx, entries),
        values(ctx, entries) {}

  /// A copy of any matrix, as by `copy`.
  template <detail::operand Source>
  coo_matrix(const Source& source) {
    detail::assign(default_context(), "coo_matrix", source, *this);
  }
  template <detail::operand Source>
  coo_matrix(const context& ctx, const Source& source) {
    detail::copy_and_wait(ctx, "coo_matrix", source, *this);
  }

  coo_matrix(const coo_matrix&) = default;
  coo_matrix(coo_matrix&&) noexcept = default;
  coo_matrix& operator=(coo_matrix&&) noexcept = default;
  ~coo_matrix() = default;

  coo_matrix& operator=(const coo_matrix& other) {
    if (this != &other) operator= <coo_matrix>(other);
    return *this;
  }
  template <detail::operand Source>
  coo_matrix& operator=(const Source& source) {
    detail::assign(detail::array_access::home(values), "coo_matrix", source, *this);
    return *this;
  }

  /// Resizes the three arrays, keeping their first elements; the caller then fills them.
  void resize(std::size_t rows, std::size_t cols, std::size_t entries) {
    detail::resize_owner(*this, rows, cols, entries);
  }

  void swap(coo_matrix& other) noexcept { std::swap(*this, other); }
};

}  // namespace spla
