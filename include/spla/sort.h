// Sorts triplets, and arrays with integer keys.
//
// Each sort is stable and in place, on vectors in one space. It waits to look at the keys, but not
// for its result. It throws `invalid_input_exception` if the vectors differ in size or share
// memory; they are then as they were.
#pragma once

#include <spla/detail/key_order.h>
#include <spla/memory.h>

#include <concepts>
#include <cstdint>

namespace spla {
namespace detail {

template <class X>
concept index_bound = std::convertible_to<X, std::int64_t>;

}  // namespace detail

/// Orders the triplets (rows[k], columns[k], values[k]) by row.
template <detail::vector_operand Rows, detail::vector_operand Columns,
          detail::vector_operand Values>
void sort_by_row(const context& ctx, Rows&& rows, Columns&& columns, Values&& values) {
  detail::sort_triplet_arrays(ctx, "sort_by_row", rows, columns, values, false);
}

template <detail::vector_operand Rows, detail::vector_operand Columns,
          detail::vector_operand Values>
void sort_by_row(Rows&& rows, Columns&& columns, Values&& values) {
  spla::sort_by_row(default_context(), rows, columns, values);
}

/// Orders the triplets by row and then by column. Duplicates stay; `assemble` adds them up.
template <detail::vector_operand Rows, detail::vector_operand Columns,
          detail::vector_operand Values>
void sort_by_row_and_column(const context& ctx, Rows&& rows, Columns&& columns, Values&& values) {
  detail::sort_triplet_arrays(ctx, "sort_by_row_and_column", rows, columns, values, true);
}

template <detail::vector_operand Rows, detail::vector_operand Columns,
          detail::vector_operand Values>
void sort_by_row_and_column(Rows&& rows, Columns&& columns, Values&& values) {
  spla::sort_by_row_and_column(default_context(), rows, columns, values);
}

/// As `sort_by_row`. The bounds are CUSP's hints at the range of the indices, which these sorts
/// find for themselves, so they change nothing.
template <detail::vector_operand Rows, detail::vector_operand Columns,
          detail::vector_operand Values, detail::index_bound... Bounds>
  requires(sizeof...(Bounds) == 1 || sizeof...(Bounds) == 2)
void sort_by_row(const context& ctx, Rows&& rows, Columns&& columns, Values&& values,
                 const Bounds&... /*min_and_max*/) {
  spla::sort_by_row(ctx, rows, columns, values);
}

template <detail::vector_operand Rows, detail::vector_operand Columns,
          detail::vector_operand Values, detail::index_bound... Bounds>
  requires(sizeof...(Bounds) == 1 || sizeof...(Bounds) == 2)
void sort_by_row(Rows&& rows, Columns&& columns, Values&& values,
                 const Bounds&... /*min_and_max*/) {
  spla::sort_by_row(rows, columns, values);
}

/// Likewise for `sort_by_row_and_column`, with the bounds of the rows and then of the columns.
template <detail::vector_operand Rows, detail::vector_operand Columns,
          detail::vector_operand Values, detail::index_bound... Bounds>
  requires(sizeof...(Bounds) >= 1 && sizeof...(Bounds) <= 4)
void sort_by_row_and_column(const context& ctx, Rows&& rows, Columns&& columns, Values&& values,
                            const Bounds&... /*mins_and_maxes*/) {
  spla::sort_by_row_and_column(ctx, rows, columns, values);
}

template <detail::vector_operand Rows, detail::vector_operand Columns,
          detail::vector_operand Values, detail::index_bound... Bounds>
  requires(sizeof...(Bounds) >= 1 && sizeof...(Bounds) <= 4)
void sort_by_row_and_column(Rows&& rows, Columns&& columns, Values&& values,
                            const Bounds&... /*mins_and_maxes*/) {
  spla::sort_by_row_and_column(rows, columns, values);
}

/// Sorts integers that lie from `min` to `max`, both included, and throws `invalid_input_exception`
/// for one that does not. A narrow range is quicker, and a wide one costs no more memory.
template <detail::vector_operand Keys>
void counting_sort(const context& ctx, Keys&& keys, typename detail::view_t<Keys>::value_type min,
                   typename detail::view_t<Keys>::value_type max) {
  constexpr const char* call = "counting_sort";
  detail::sort_bounded(ctx, call, min, max, detail::named_output(call, "keys", keys));
}

template <detail::vector_operand Keys>
void counting_sort(Keys&& keys, typename detail::view_t<Keys>::value_type min,
                   typename detail::view_t<Keys>::value_type max) {
  spla::counting_sort(default_context(), keys, min, max);
}

/// As `counting_sort`, and each value moves with its key.
template <detail::vector_operand Keys, detail::vector_operand Values>
void counting_sort_by_key(const context& ctx, Keys&& keys, Values&& values,
                          typename detail::view_t<Keys>::value_type min,
                          typename detail::view_t<Keys>::value_type max) {
  constexpr const char* call = "counting_sort_by_key";
  detail::sort_bounded(ctx, call, min, max, detail::named_output(call, "keys", keys),
                       detail::named_output(call, "values", values));
}

template <detail::vector_operand Keys, detail::vector_operand Values>
void counting_sort_by_key(Keys&& keys, Values&& values,
                          typename detail::view_t<Keys>::value_type min,
                          typename detail::view_t<Keys>::value_type max) {
  spla::counting_sort_by_key(default_context(), keys, values, min, max);
}

}  // namespace spla
