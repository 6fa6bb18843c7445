// A matrix in ELLPACK format that owns its arrays, and its view.
#pragma once

#include <spla/formats/store_padded.h>
#include <spla/views/ell_matrix_view.h>

#include <cstddef>
#include <utility>

namespace spla {

/// An ELL matrix; `ell_matrix_view` says what the arrays mean. Index is signed; otherwise members
/// wait and throw as `csr_matrix`'s.
template <class Index, class Value, class Space>
class ell_matrix
    : public detail::sparse_owner<ell_matrix_view<detail::dense_view<Index, Space, column_major>,
                                                  detail::dense_view<Value, Space, column_major>>> {
 public:
  using column_indices_array_type = array2d<Index, Space, column_major>;
  using values_array_type = array2d<Value, Space, column_major>;
  static constexpr Index invalid_index = -1;

  column_indices_array_type column_indices;
  values_array_type values;

  /// A conversion into this matrix that needs more slots than this for each entry, and more than
  /// 2^20 in all, throws `format_conversion_exception`.
  std::size_t fill_limit = detail::default_fill_limit;

  ell_matrix() = default;

  /// All padding, for the caller to fill. The pitch is a multiple of `alignment`.
  ell_matrix(std::size_t rows, std::size_t cols, std::size_t entries, std::size_t entries_per_row,
             std::size_t alignment = detail::default_alignment)
      : ell_matrix(default_context(), rows, cols, entries, entries_per_row, alignment) {}
  ell_matrix(const context& ctx, std::size_t rows, std::size_t cols, std::size_t entries,
             std::size_t entries_per_row, std::size_t alignment = detail::default_alignment)
      : ell_matrix::sparse_owner("ell_matrix", rows, cols, entries),
        column_indices(detail::make_slots<Index, Space>(ctx, "ell_matrix", rows, entries_per_row,
                                                        alignment, 0xff)),
        values(detail::make_slots<Value, Space>(ctx, "ell_matrix", rows, entries_per_row,
                                                alignment)) {}

  /// A copy of any matrix, as by `copy`.
  template <any_operand Source>
  ell_matrix(const Source& source) {
    detail::assign(default_context(), "ell_matrix", source, *this);
  }
  template <any_operand Source>
  ell_matrix(const context& ctx, const Source& source) {
    detail::copy_and_wait(ctx, "ell_matrix", source, *this);
  }

  ell_matrix(const ell_matrix&) = default;
  ell_matrix(ell_matrix&&) noexcept = default;
  ell_matrix& operator=(ell_matrix&&) noexcept = default;
  ~ell_matrix() = default;

  ell_matrix& operator=(const ell_matrix& other) {
    if (this != &other) operator= <ell_matrix>(other);
    return *this;
  }
  template <any_operand Source>
  ell_matrix& operator=(const Source& source) {
    detail::assign(detail::home_of(*this), "ell_matrix", source, *this);
    return *this;
  }

  /// Reallocates the arrays. Slots inside both shapes keep what they hold; new ones are padding.
  void resize(std::size_t rows, std::size_t cols, std::size_t entries, std::size_t entries_per_row,
              std::size_t alignment = detail::default_alignment) {
    detail::resize_padded(*this, rows, cols, entries, entries_per_row, alignment);
  }

  void swap(ell_matrix& other) noexcept { std::swap(*this, other); }
};

}  // namespace spla
