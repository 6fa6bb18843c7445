// How DIA, ELL, HYB and BSR matrices are allocated, resized and copied. None of it needs a kernel.
#pragma once

#include <spla/formats/array2d.h>
#include <spla/formats/sparse_owner.h>

#include <concepts>
#include <cstddef>
#include <string_view>
#include <utility>

namespace spla::detail {

inline constexpr std::size_t default_alignment = 32;
inline constexpr std::size_t default_fill_limit = 10;

// The alignment for a result. Padding a few rows to the default would multiply their size.
inline std::size_t alignment_for(std::size_t rows) {
  return rows < default_alignment ? 1 : default_alignment;
}

// A table of slots with `byte` in every byte.
template <class T, class Space>
array2d<T, Space, column_major> make_slots(const context& ctx, std::string_view call,
                                           std::size_t rows, std::size_t width,
                                           std::size_t alignment, unsigned char byte = 0) {
  array2d<T, Space, column_major> table;
  table.pitch = aligned_pitch(call, rows, alignment);
  buffer<T, Space> storage(ctx, checked_product(call, table.pitch, width));
  detail::clear_bytes(ctx, whole(storage), byte);
  if (storage.size() != 0) detail::wait_for_stream(ctx, Space{});
  static_cast<owner_shape&>(table) = {rows, width, rows * width};
  array_access::adopt(table.values, std::move(storage));
  return table;
}

// The context that an owner's memory came from.
template <class Matrix>
context home_of(const Matrix& matrix) {
  if constexpr (has_format<Matrix, hyb_format>) {
    return detail::home_of(matrix.ell);
  } else if constexpr (has_format<Matrix, array1d_format>) {
    return array_access::home(matrix);
  } else {
    return detail::home_of(matrix.values);
  }
}

// Copies the elements that both have, array by array.
template <class From, class To>
void copy_common_slots(const context& ctx, std::string_view call, const From& from, To& to) {
  const auto copy_array = [&](const auto& source, auto& target) {
    const auto old_part = detail::as_matrix(input_of(call, source));
    const auto new_part = detail::as_matrix(view_of(call, target));
    const std::size_t rows = lesser(old_part.num_rows, new_part.num_rows);
    const std::size_t cols = lesser(old_part.num_cols, new_part.num_cols);
    if constexpr (dense_operand<decltype(source)>) {
      detail::copy_elements(ctx, call, old_part.block(0, 0, rows, cols),
                            new_part.block(0, 0, rows, cols));
    } else {
      detail::copy_elements(ctx, call, old_part.values.subarray(0, rows),
                            new_part.values.subarray(0, rows));
    }
  };
  visit_arrays(copy_array, from, to);
}

// Keeps `fill_limit`, which is the caller's setting and not part of the matrix.
template <class Matrix>
void replace_arrays(Matrix& matrix, Matrix replacement) {
  if constexpr (requires { matrix.fill_limit; }) replacement.fill_limit = matrix.fill_limit;
  matrix = std::move(replacement);
}

template <class Matrix, class... Sizes>
void resize_padded(Matrix& matrix, const Sizes&... sizes) {
  const context home = detail::home_of(matrix);
  detail::wait_for_device(home, space_of<Matrix>{});
  Matrix resized(home, sizes...);
  detail::copy_common_slots(home, "resize", matrix, resized);
  detail::wait_for_stream(home, space_of<Matrix>{});
  detail::replace_arrays(matrix, std::move(resized));
}

// An owner keeps its storage if that fits, and a view must fit.
template <class To>
void store_result(const context& ctx, std::string_view call, typename To::container result,
                  To& to) {
  if constexpr (!owner<To>) require_consistent(call, to);
  bool fits = layout_text(result) == layout_text(to);
  visit_arrays(
      [&](const auto& a, const auto& b) { fits = fits && element_count(a) == element_count(b); },
      result, to);
  if (fits) {
    detail::copy_common_slots(ctx, call, result, to);
  } else if constexpr (owner<To>) {
    detail::replace_arrays(to, std::move(result));
  } else {
    fail(call, "the result is ", layout_text(result), " but the destination view is ",
         layout_text(to));
  }
}

template <class Owner, class Matrix>
Owner blank_like(const context& ctx, const Matrix& model) {
  const std::size_t rows = model.num_rows;
  const std::size_t cols = model.num_cols;
  if constexpr (has_format<Matrix, bsr_format>) {
    return {ctx, rows, cols, model.num_blocks(), model.block};
  } else if constexpr (has_format<Matrix, hyb_format>) {
    return {ctx,
            rows,
            cols,
            model.ell.num_entries,
            model.coo.num_entries,
            model.ell.values.num_cols,
            alignment_for(rows)};
  } else {
    return {ctx, rows, cols, model.num_entries, model.values.num_cols, alignment_for(rows)};
  }
}

// Copies between two matrices of one format. It goes through a temporary, so that they may share
// memory and a failure leaves `to` as it was.
template <class From, class To>
void copy_padded(const context& ctx, std::string_view call, const From& from, To& to) {
  detail::require_shape_storable(call, from.num_rows, from.num_cols, to);
  auto result = detail::blank_like<typename To::container>(ctx, from);
  detail::copy_common_slots(ctx, call, from, result);
  detail::wait_for_stream(ctx, space_of<To>{});
  detail::store_result(ctx, call, std::move(result), to);
}

}  // namespace spla::detail
