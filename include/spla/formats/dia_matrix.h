// A matrix in diagonal format that owns its arrays, and its view.
#pragma once

#include <spla/formats/store_padded.h>
#include <spla/views/dia_matrix_view.h>

#include <cstddef>
#include <utility>

namespace spla {

/// A DIA matrix; `dia_matrix_view` says what the arrays mean. Index is signed; otherwise members
/// wait and throw as `csr_matrix`'s.
template <class Index, class Value, class Space>
class dia_matrix
    : public detail::sparse_owner<dia_matrix_view<array_view<Index, Space>,
                                                  detail::dense_view<Value, Space, column_major>>> {
 public:
  using diagonal_offsets_array_type = array1d<Index, Space>;
  using values_array_type = array2d<Value, Space, column_major>;

  diagonal_offsets_array_type diagonal_offsets;
  values_array_type values;

  /// A conversion into this matrix that needs more slots than this for each entry, and more than
  /// 2^20 in all, throws `format_conversion_exception`.
  std::size_t fill_limit = detail::default_fill_limit;

  dia_matrix() = default;

  /// Arrays of zeros, for the caller to fill. The pitch is a multiple of `alignment`.
  dia_matrix(std::size_t rows, std::size_t cols, std::size_t entries, std::size_t diagonals,
             std::size_t alignment = detail::default_alignment)
      : dia_matrix(default_context(), rows, cols, entries, diagonals, alignment) {}
  dia_matrix(const context& ctx, std::size_t rows, std::size_t cols, std::size_t entries,
             std::size_t diagonals, std::size_t alignment = detail::default_alignment)
      : dia_matrix::sparse_owner("dia_matrix", rows, cols, entries),
        diagonal_offsets(ctx, diagonals),
        values(detail::make_slots<Value, Space>(ctx, "dia_matrix", rows, diagonals, alignment)) {}

  /// A copy of any matrix, as by `copy`.
  template <any_operand Source>
  dia_matrix(const Source& source) {
    detail::assign(default_context(), "dia_matrix", source, *this);
  }
  template <any_operand Source>
  dia_matrix(const context& ctx, const Source& source) {
    detail::copy_and_wait(ctx, "dia_matrix", source, *this);
  }

  dia_matrix(const dia_matrix&) = default;
  dia_matrix(dia_matrix&&) noexcept = default;
  dia_matrix& operator=(dia_matrix&&) noexcept = default;
  ~dia_matrix() = default;

  dia_matrix& operator=(const dia_matrix& other) {
    if (this != &other) operator= <dia_matrix>(other);
    return *this;
  }
  template <any_operand Source>
  dia_matrix& operator=(const Source& source) {
    detail::assign(detail::home_of(*this), "dia_matrix", source, *this);
    return *this;
  }

  /// Reallocates the arrays. Slots inside both shapes keep their values; new ones are zero.
  void resize(std::size_t rows, std::size_t cols, std::size_t entries, std::size_t diagonals,
              std::size_t alignment = detail::default_alignment) {
    detail::resize_padded(*this, rows, cols, entries, diagonals, alignment);
  }

  void swap(dia_matrix& other) noexcept { std::swap(*this, other); }
};

}  // namespace spla
