// A matrix in block compressed sparse row format that owns its arrays, and its view.
#pragma once

#include <spla/formats/store_padded.h>
#include <spla/views/bsr_matrix_view.h>

#include <cstddef>
#include <utility>

namespace spla {

/// A BSR matrix; `bsr_matrix_view` says what the arrays mean. The numbers of rows and columns are
/// multiples of the block's; otherwise members wait and throw as `csr_matrix`'s.
///
/// A conversion into it uses its `block`, and throws `format_conversion_exception` if the shape
/// does not divide. The zeros that complete a block become entries: they turn an infinity in x into
/// NaN, and a semiring sees them. A copy of another BSR matrix takes that one's `block`.
template <class Index, class Value, class Space>
class bsr_matrix
    : public detail::sparse_owner<bsr_matrix_view<
          array_view<Index, Space>, array_view<Index, Space>, array_view<Value, Space>>> {
 public:
  using row_offsets_array_type = array1d<Index, Space>;

  block_shape block;
  array1d<Index, Space> row_offsets;
  array1d<Index, Space> column_indices;
  array1d<Value, Space> values;

  /// A conversion into this matrix that needs more slots than this for each entry, and more than
  /// 2^20 in all, throws `format_conversion_exception`.
  std::size_t fill_limit = detail::default_fill_limit;

  bsr_matrix() = default;

  /// Empty, as the destination of a conversion, of `assemble` or of reading a file.
  explicit bsr_matrix(block_shape shape) : block(shape) {
    detail::require_whole_blocks("bsr_matrix", 0, 0, shape);
  }

  /// Arrays of zeros, for the caller to fill.
  bsr_matrix(std::size_t rows, std::size_t cols, std::size_t blocks, block_shape shape)
      : bsr_matrix(default_context(), rows, cols, blocks, shape) {}
  bsr_matrix(const context& ctx, std::size_t rows, std::size_t cols, std::size_t blocks,
             block_shape shape)
      : bsr_matrix::sparse_owner("bsr_matrix", rows, cols, blocks), block(shape) {
    this->num_entries =
        detail::entries_in_blocks<bsr_matrix>("bsr_matrix", rows, cols, blocks, shape);
    row_offsets = array1d<Index, Space>(ctx, rows / shape.rows + 1);
    column_indices = array1d<Index, Space>(ctx, blocks);
    values = array1d<Value, Space>(ctx, this->num_entries);
  }

  /// A copy of any matrix, as by `copy`.
  template <any_operand Source>
  bsr_matrix(const Source& source) {
    detail::assign(default_context(), "bsr_matrix", source, *this);
  }
  template <any_operand Source>
  bsr_matrix(const context& ctx, const Source& source) {
    detail::copy_and_wait(ctx, "bsr_matrix", source, *this);
  }

  /// Any matrix in blocks of this shape, as by `convert`.
  template <any_operand Source>
  bsr_matrix(const Source& source, block_shape shape) : block(shape) {
    detail::wait_for_device(default_context(),
                            detail::space_of<detail::input_t<Source>, bsr_matrix>{});
    *this = bsr_matrix(default_context(), source, shape);
  }
  template <any_operand Source>
  bsr_matrix(const context& ctx, const Source& source, block_shape shape) : block(shape) {
    detail::convert(ctx, "bsr_matrix", detail::input_of("bsr_matrix", source), *this);
    detail::wait_for_stream(ctx, Space{});
  }

  bsr_matrix(const bsr_matrix&) = default;
  bsr_matrix(bsr_matrix&&) noexcept = default;
  bsr_matrix& operator=(bsr_matrix&&) noexcept = default;
  ~bsr_matrix() = default;

  bsr_matrix& operator=(const bsr_matrix& other) {
    if (this != &other) operator= <bsr_matrix>(other);
    return *this;
  }
  template <any_operand Source>
  bsr_matrix& operator=(const Source& source) {
    detail::assign(detail::home_of(*this), "bsr_matrix", source, *this);
    return *this;
  }

  /// The blocks that are stored.
  [[nodiscard]] std::size_t num_blocks() const noexcept { return column_indices.size(); }

  /// Reallocates the arrays, keeping their first elements; the caller then fills them.
  void resize(std::size_t rows, std::size_t cols, std::size_t blocks, block_shape shape) {
    detail::resize_padded(*this, rows, cols, blocks, shape);
  }

  void swap(bsr_matrix& other) noexcept { std::swap(*this, other); }
};

}  // namespace spla
