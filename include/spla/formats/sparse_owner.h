// What the owners of sparse matrices share.
#pragma once

#include <spla/core/owner_shape.h>
#include <spla/formats/array1d.h>

#include <cstddef>
#include <string_view>

namespace spla::detail {

template <class View>
struct sparse_owner : owner_shape {
  using view = View;
  using const_view = typename View::const_view;
  using format = typename View::format;
  using index_type = typename View::index_type;
  using value_type = typename View::value_type;
  using memory_space = typename View::memory_space;
  using container = typename View::container;
  using column_indices_array_type = array1d<index_type, memory_space>;
  using values_array_type = array1d<value_type, memory_space>;
  template <class OtherSpace>
  using rebind = typename View::template rebind<OtherSpace>;

  sparse_owner() = default;

  // Runs before the arrays' constructors, so an impossible shape allocates nothing.
  sparse_owner(std::string_view call, std::size_t rows, std::size_t cols, std::size_t entries)
      : owner_shape(rows, cols, entries) {
    require_shape_fits<View>(call, rows, cols, entries);
  }
};

template <csr_or_coo_operand Matrix>
void resize_owner(Matrix& matrix, std::size_t rows, std::size_t cols, std::size_t entries) {
  require_shape_fits<Matrix>("resize", rows, cols, entries);
  const std::size_t row_size = row_array_size<Matrix>(rows, entries);
  // Reserves all the memory first, so that running out of it changes no size.
  row_array(matrix).reserve(row_size);
  matrix.column_indices.reserve(entries);
  matrix.values.reserve(entries);
  row_array(matrix).resize(row_size);
  matrix.column_indices.resize(entries);
  matrix.values.resize(entries);
  static_cast<owner_shape&>(matrix) = {rows, cols, entries};
}

}  // namespace spla::detail
