// Builds a matrix from unordered triplets.
#pragma once

#include <spla/convert.h>

#include <cstddef>
#include <string_view>

namespace spla {
namespace detail {

// The places of a caller's triplets, contiguous and inside the shape.
template <class Space, class Rows, class Columns>
class checked_places {
  using row_type = typename input_t<Rows>::value_type;
  using column_type = typename input_t<Columns>::value_type;
  static_assert(std::integral<row_type> && std::integral<column_type>,
                "spla: row and column indices must be integers");

  contiguous_input<Space, input_t<Rows>> rows_;
  contiguous_input<Space, input_t<Columns>> columns_;

 public:
  coordinates<row_type, column_type, Space> at;

  // Waits.
  checked_places(const context& ctx, std::string_view call, std::size_t rows, std::size_t cols,
                 const Rows& row_indices, const Columns& column_indices)
      : rows_(ctx, call, input_of(call, row_indices)),
        columns_(ctx, call, input_of(call, column_indices)),
        at{rows_.data(), columns_.data(), std::size(row_indices), rows, cols} {
    if (std::size(column_indices) != at.count) {
      fail(call, "there are ", at.count, " row indices and ", std::size(column_indices),
           " column indices");
    }
    require_no_fault<invalid_input_exception>(
        call, index_fault(ctx, "row_indices", rows_.view(), rows, "rows"));
    require_no_fault<invalid_input_exception>(
        call, index_fault(ctx, "column_indices", columns_.view(), cols, "columns"));
  }
};

}  // namespace detail

/// Makes `matrix` the `rows` x `cols` matrix with `values[k]` added at (`row_indices[k]`,
/// `column_indices[k]`), counting from 0. Triplets come in any order; duplicates are added in that
/// order, and zeros are kept. The three arrays share a space, where the work is done; `matrix` may
/// have any format and space.
///
/// Waits. Throws `invalid_input_exception` if the arrays differ in size, an index is out of range
/// or a size is past the index type, and `format_conversion_exception` for a sum outside an integer
/// type's range; `matrix` is then as it was.
template <detail::matrix_operand Matrix, detail::vector_operand Rows,
          detail::vector_operand Columns, detail::vector_operand Values>
void assemble(const context& ctx, Matrix&& matrix, std::size_t rows, std::size_t cols,
              const Rows& row_indices, const Columns& column_indices, const Values& values) {
  using namespace detail;
  using target = bare<Matrix>;
  if constexpr (require_one_space<input_t<Rows>, input_t<Columns>, input_t<Values>>()) {
    using space = space_of<input_t<Rows>, input_t<Columns>, input_t<Values>>;
    constexpr const char* call = "assemble";
    const std::size_t count = std::size(values);
    if (std::size(row_indices) != count || std::size(column_indices) != count) {
      fail(call, "there are ", std::size(row_indices), " row indices, ", std::size(column_indices),
           " column indices and ", count, " values");
    }
    require_shape_storable(call, rows, cols, matrix);
    const checked_places<space, Rows, Columns> given(ctx, call, rows, cols, row_indices,
                                                     column_indices);
    const contiguous_input<space, input_t<Values>> v(ctx, call, input_of(call, values));
    using sum = sum_t<typename input_t<Values>::value_type, typename target::value_type>;
    store_triplets(
        ctx, call,
        sort_and_merge<typename triplet_index<target>::type, sum>(ctx, call, given.at, v.data()),
        matrix);
  }
}

template <detail::matrix_operand Matrix, detail::vector_operand Rows,
          detail::vector_operand Columns, detail::vector_operand Values>
void assemble(Matrix&& matrix, std::size_t rows, std::size_t cols, const Rows& row_indices,
              const Columns& column_indices, const Values& values) {
  spla::assemble(default_context(), matrix, rows, cols, row_indices, column_indices, values);
}

}  // namespace spla
