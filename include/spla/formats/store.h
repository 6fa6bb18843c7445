// Puts a finished result into an output. An owner takes the result's shape, and keeps its storage
// if that already fits; a view must have the shape. Whatever can fail comes before the first write.
#pragma once

#include <spla/core/owner_shape.h>
#include <spla/primitives/copy_elements.h>

#include <cstddef>
#include <string_view>
#include <utility>

namespace spla::detail {

struct array_access {
  template <class T, class Space>
  static void adopt(array1d<T, Space>& array, buffer<T, Space> storage) noexcept {
    storage.detach();
    array.size_ = storage.size();
    array.storage_ = std::move(storage);
  }

  template <class T, class Space>
  static buffer<T, Space> release(array1d<T, Space>& array) noexcept {
    array.size_ = 0;
    return std::move(array.storage_);
  }

  template <class T, class Space>
  static context home(const array1d<T, Space>& array) {
    return array.storage_.home();
  }
};

// std::vector and the Thrust vectors.
template <class X>
concept resizable_range = !spla_type<X> && requires(X& x) { x.resize(std::size_t{}); };

template <class Vector, class From>
void store_vector(const context& ctx, std::string_view call, const From& from, Vector& to) {
  using view = view_t<Vector>;
  if (const view existing = detail::view_of(call, to); existing.size() == from.size()) {
    detail::copy_elements(ctx, call, from, existing);
  } else if constexpr (owner<Vector>) {
    array_access::adopt(
        to, clone_as<typename view::value_type, typename view::memory_space>(ctx, call, from));
  } else if constexpr (resizable_range<Vector>) {
    Vector resized(from.size(), to.get_allocator());
    detail::copy_elements(ctx, call, from, detail::view_of(call, resized));
    to.swap(resized);
  } else {
    fail(call, "the source has ", from.size(), " elements but the destination view has ",
         existing.size());
  }
}

template <class Matrix>
void require_view_shape(std::string_view call, std::size_t rows, std::size_t cols,
                        const Matrix& to) {
  if (owner<Matrix> || detail::has_shape(to, rows, cols)) return;
  fail(call, "the source is ", rows, " x ", cols, " but the destination view is ", to.num_rows,
       " x ", to.num_cols);
}

template <dense_operand Matrix, class From>
void store_dense(const context& ctx, std::string_view call, const From& from, Matrix& to) {
  detail::require_view_shape(call, from.num_rows, from.num_cols, to);
  if (detail::has_shape(to, from.num_rows, from.num_cols)) {
    detail::copy_elements(ctx, call, from, detail::view_of(call, to));
  } else if constexpr (owner<Matrix>) {
    const std::size_t pitch =
        dense_shape<typename Matrix::orientation>(from.num_rows, from.num_cols).width;
    buffer<typename Matrix::value_type, typename Matrix::memory_space> storage(ctx,
                                                                               from.num_entries);
    detail::copy_elements(
        ctx, call, from,
        typename Matrix::view(from.num_rows, from.num_cols, pitch, whole(storage)));
    to.num_rows = from.num_rows;
    to.num_cols = from.num_cols;
    to.num_entries = from.num_entries;
    to.pitch = pitch;
    array_access::adopt(to.values, std::move(storage));
  }
}

template <csr_or_coo_operand Matrix>
void require_room(std::string_view call, std::size_t rows, std::size_t cols, std::size_t entries,
                  const Matrix& to) {
  require_shape_fits<Matrix>(call, rows, cols, entries);
  if constexpr (!owner<Matrix>) {
    detail::require_consistent(call, to);
    detail::require_view_shape(call, rows, cols, to);
    if (to.num_entries == entries) return;
    fail(call, "the result has ", entries, " entries but the destination view has ",
         to.num_entries);
  }
}

template <class Array, class T, class Space>
void store_array(const context& ctx, std::string_view call, buffer<T, Space> from, Array& to) {
  if (to.size() == from.size()) {
    detail::copy_elements(ctx, call, input_of(call, whole(from)), detail::view_of(call, to));
  } else if constexpr (owner<Array>) {
    array_access::adopt(to, std::move(from));
  }
}

// The three arrays are in the format of `to`, in any space and with any element types.
template <csr_or_coo_operand Matrix, class Rows, class Columns, class Values>
void store_sparse(const context& ctx, std::string_view call, std::size_t rows, std::size_t cols,
                  Rows row_data, Columns columns, Values values, Matrix& to) {
  using space = typename Matrix::memory_space;
  const std::size_t entries = values.size();
  detail::require_room(call, rows, cols, entries, to);
  auto new_rows = convert_buffer<row_array_value<Matrix>, space>(ctx, call, std::move(row_data));
  auto new_columns =
      convert_buffer<typename Matrix::index_type, space>(ctx, call, std::move(columns));
  auto new_values =
      convert_buffer<typename Matrix::value_type, space>(ctx, call, std::move(values));
  detail::store_array(ctx, call, std::move(new_rows), row_array(to));
  detail::store_array(ctx, call, std::move(new_columns), to.column_indices);
  detail::store_array(ctx, call, std::move(new_values), to.values);
  if constexpr (owner<Matrix>) {
    to.num_rows = rows;
    to.num_cols = cols;
    to.num_entries = entries;
  }
}

// A matrix with one row or one column, or no elements, as a vector.
template <dense_operand View>
auto as_vector(const View& matrix) {
  const bool is_one_line =
      dense_shape<typename View::orientation>(matrix.num_rows, matrix.num_cols).lines <= 1;
  const strided_view<typename View::element_type, typename View::memory_space> spaced(
      matrix.values, is_one_line ? 1 : greater<std::size_t>(matrix.pitch, 1));
  return spaced.subarray(0, matrix.num_entries);
}

// Refuses a shape that the output cannot take, before any work is spent on it.
template <class To>
void require_shape_storable(std::string_view call, std::size_t rows, std::size_t cols,
                            const To& to) {
  require_size(call, "the number of rows", rows);
  require_size(call, "the number of columns", cols);
  static_assert(!has_format<To, transposed_format>, "spla: a transposed view is read-only");
  if constexpr (sparse_operand<To>) {
    require_shape_fits<To>(call, rows, cols, 0);
  } else {
    checked_product(call, rows, cols);
  }
  if constexpr (matrix_operand<To>) {
    detail::require_view_shape(call, rows, cols, to);
  } else if (rows > 1 && cols > 1) {
    fail<format_conversion_exception>(call, "a ", rows, " x ", cols, " matrix is not a vector");
  }
}

}  // namespace spla::detail
