// A view of a matrix in block compressed sparse row format.
#pragma once

#include <spla/views/array_view.h>
#include <spla/views/sparse_shape.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

namespace spla {

/// The size of each block of a BSR matrix.
struct block_shape {
  std::size_t rows = 1;
  std::size_t cols = 1;

  friend bool operator==(const block_shape&, const block_shape&) = default;
};

namespace detail {

template <class Visit, has_format<bsr_format>... Matrices>
void visit_arrays(const Visit& visit, Matrices&... matrices) {
  visit(matrices.row_offsets...);
  visit(matrices.column_indices...);
  visit(matrices.values...);
}

template <class Exception = invalid_input_exception>
void require_whole_blocks(std::string_view call, std::size_t rows, std::size_t cols,
                          block_shape block) {
  require_index_fits<std::int32_t>(call, "the size of a block",
                                   checked_product(call, block.rows, block.cols));
  if (block.rows == 0 || block.cols == 0) {
    fail(call, "a block cannot be ", block.rows, " x ", block.cols);
  }
  if (rows % block.rows == 0 && cols % block.cols == 0) return;
  fail<Exception>(call, "a ", rows, " x ", cols, " matrix does not divide into blocks of ",
                  block.rows, " x ", block.cols);
}

// Checks the shape, and returns the number of entries in a BSR matrix that has it.
template <class Matrix>
std::size_t entries_in_blocks(std::string_view call, std::size_t rows, std::size_t cols,
                              std::size_t blocks, block_shape block) {
  require_shape_fits<Matrix>(call, rows, cols, blocks);
  require_whole_blocks(call, rows, cols, block);
  return checked_product(call, blocks, block.rows * block.cols);
}

template <has_format<bsr_format> Matrix>
std::string layout_text(const Matrix& matrix) {
  return join(shape_text(matrix), " in blocks of ", matrix.block.rows, " x ", matrix.block.cols);
}

template <has_format<bsr_format> Matrix>
void require_consistent(std::string_view call, const Matrix& matrix) {
  const std::size_t blocks = matrix.column_indices.size();
  const std::size_t entries =
      entries_in_blocks<Matrix>(call, matrix.num_rows, matrix.num_cols, blocks, matrix.block);
  const auto require_count = [&](std::string_view name, std::size_t count, std::size_t needed) {
    if (count == needed || (count == 0 && blocks == 0)) return;
    fail(call, name, " is ", count, " but a ", matrix.num_rows, " x ", matrix.num_cols,
         " matrix with ", blocks, " blocks of ", matrix.block.rows, " x ", matrix.block.cols,
         " needs ", needed);
  };
  require_count("the size of row_offsets", matrix.row_offsets.size(),
                matrix.num_rows / matrix.block.rows + 1);
  require_count("the size of values", matrix.values.size(), entries);
  require_count("num_entries", matrix.num_entries, entries);
  require_room_for_entries(call, matrix);
}

}  // namespace detail

/// A BSR matrix over three `array_view`s that someone else owns: CSR whose entries are dense
/// blocks. `row_offsets` and `column_indices` count blocks, and `values` holds each block row by
/// row. Blocks may be in any order; duplicates add up. Every element of a block is an entry, zero
/// or not. `num_rows`, `num_cols` and `num_entries` count elements. No member waits or reads one.
template <class OffsetsView, class ColumnsView = OffsetsView, class ValuesView = ColumnsView>
class bsr_matrix_view
    : public detail::sparse_view_base<bsr_matrix, OffsetsView, ColumnsView, ValuesView> {
 public:
  using format = bsr_format;
  using row_offsets_array_type = OffsetsView;
  using view = bsr_matrix_view;
  using const_view =
      bsr_matrix_view<typename OffsetsView::const_view, typename ColumnsView::const_view,
                      typename ValuesView::const_view>;

  block_shape block;
  OffsetsView row_offsets;
  ColumnsView column_indices;
  ValuesView values;

  bsr_matrix_view() = default;

  /// Needs a shape that divides into blocks and arrays of exactly its sizes, else throws
  /// `invalid_input_exception`. `is_valid_matrix` checks what the arrays hold.
  bsr_matrix_view(std::size_t rows, std::size_t cols, std::size_t blocks, block_shape shape,
                  OffsetsView offsets, ColumnsView columns, ValuesView elements)
      : bsr_matrix_view::sparse_view_base{rows, cols,
                                          detail::entries_in_blocks<bsr_matrix_view>(
                                              "bsr_matrix_view", rows, cols, blocks, shape)},
        block(shape),
        row_offsets(offsets),
        column_indices(columns),
        values(elements) {
    if (columns.size() != blocks) {
      detail::fail("bsr_matrix_view", "column_indices has ", columns.size(),
                   " elements but there are ", blocks, " blocks");
    }
    detail::require_consistent("bsr_matrix_view", *this);
  }

  /// All of a `bsr_matrix`, or of another view.
  template <viewable_as<bsr_format, bsr_matrix_view, ValuesView> Matrix>
  bsr_matrix_view(Matrix&& matrix)
      : bsr_matrix_view(matrix.num_rows, matrix.num_cols, matrix.num_blocks(), matrix.block,
                        matrix.row_offsets, matrix.column_indices, matrix.values) {}

  /// The blocks that are stored.
  [[nodiscard]] std::size_t num_blocks() const noexcept { return column_indices.size(); }

  /// Views more or less of the same arrays. Throws `invalid_input_exception` past their capacity.
  void resize(std::size_t rows, std::size_t cols, std::size_t blocks, block_shape shape) {
    bsr_matrix_view all = *this;
    all.values.resize(detail::entries_in_blocks<view>("resize", rows, cols, blocks, shape));
    all.column_indices.resize(blocks);
    all.row_offsets.resize(rows / shape.rows + 1);
    *this = {rows, cols, blocks, shape, all.row_offsets, all.column_indices, all.values};
  }

  /// Does not compile, and says how to swap the views or their elements.
  template <class View>
  void swap(View&& /*other*/) const {
    detail::refuse_view_swap<View>();
  }
};

/// Views BSR arrays: views, `array1d`s, std or Thrust vectors, or spans. Throws as
/// `bsr_matrix_view` does.
template <contiguous_operand Offsets, contiguous_operand Columns, contiguous_operand Values>
auto make_bsr_matrix_view(std::size_t rows, std::size_t cols, std::size_t blocks, block_shape block,
                          Offsets&& row_offsets, Columns&& column_indices, Values&& values) {
  return bsr_matrix_view(rows, cols, blocks, block,
                         spla::make_array1d_view(std::forward<Offsets>(row_offsets)),
                         spla::make_array1d_view(std::forward<Columns>(column_indices)),
                         spla::make_array1d_view(std::forward<Values>(values)));
}

/// Views a `bsr_matrix`, or another view; the elements are const if the owner is.
template <has_format<bsr_format> Matrix>
  requires lasting_operand<Matrix>
auto make_bsr_matrix_view(Matrix&& matrix) {
  return spla::make_bsr_matrix_view(matrix.num_rows, matrix.num_cols, matrix.num_blocks(),
                                    matrix.block, matrix.row_offsets, matrix.column_indices,
                                    matrix.values);
}

}  // namespace spla
