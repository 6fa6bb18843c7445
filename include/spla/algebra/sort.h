// Sorts triplets, and arrays with integer keys.
#pragma once

#include <spla/backend/cuda/reduce.h>
#include <spla/backend/host/reduce.h>
#include <spla/core/device_scope.h>
#include <spla/formats/entry_order.h>
#include <spla/primitives/copy_elements.h>
#include <spla/primitives/transform.h>

#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>

namespace spla {
namespace detail {

// Maps a key to an unsigned number with the same order, negative keys included.
template <std::integral Key>
SPLA_HOST_DEVICE std::uint64_t ordinal_of(Key key) {
  constexpr std::uint64_t bias = std::is_signed_v<Key> ? std::uint64_t{1} << 63U : 0;
  return static_cast<std::uint64_t>(key) + bias;
}

struct ordinal_bounds {
  std::uint64_t low = ~std::uint64_t{0};
  std::uint64_t high = 0;
};

struct widen_bounds {
  SPLA_HOST_DEVICE ordinal_bounds operator()(ordinal_bounds a, ordinal_bounds b) const {
    return {lesser(a.low, b.low), greater(a.high, b.high)};
  }
};

template <class Keys>
struct bounds_of_key {
  Keys keys;

  SPLA_HOST_DEVICE ordinal_bounds operator()(std::size_t k) const {
    return {ordinal_of(keys[k]), ordinal_of(keys[k])};
  }
};

template <class Keys>
struct key_outside {
  Keys keys;
  ordinal_bounds bounds;

  SPLA_HOST_DEVICE bool operator()(std::size_t k) const {
    return ordinal_of(keys[k]) < bounds.low || ordinal_of(keys[k]) > bounds.high;
  }
};

template <class Keys, class Position>
struct load_ordinal {
  Keys keys;
  std::uint64_t low;
  bool starts_order;
  Position* order;
  std::uint64_t* ordinals;

  SPLA_HOST_DEVICE void operator()(std::size_t k) const {
    if (starts_order) order[k] = static_cast<Position>(k);
    ordinals[k] = ordinal_of(keys[order[k]]) - low;
  }
};

template <class From, class Position, class T>
struct gather_in_order {
  From from;
  const Position* order;
  T* to;

  SPLA_HOST_DEVICE void operator()(std::size_t k) const { detail::write(to[k], from[order[k]]); }
};

// Each sort is stable, so the last one decides and the earlier ones break its ties.
template <class Keys>
class key_order {
  using space = typename Keys::memory_space;
  using position = position_t<typename Keys::value_type>;

 public:
  key_order(const context& ctx, std::string_view call, std::size_t count)
      : ctx_(&ctx), call_(call) {
    require_index_fits<position>(call, "the number of elements", count);
    order_ = {ctx, count};
  }

  template <class View>
  void sort_by(const View& keys, ordinal_bounds bounds) {
    if (keys.empty()) return;
    const buffer<std::uint64_t, space> ordinals(*ctx_, keys.size());
    detail::for_each(*ctx_, space{}, keys.size(),
                     load_ordinal<elements_t<View>, position>{
                         elements_of(keys), bounds.low, is_new_, order_.data(), ordinals.data()});
    detail::sort_by_key(*ctx_, space{}, whole(ordinals), whole(order_),
                        static_cast<int>(std::bit_width(bounds.high - bounds.low)));
    is_new_ = false;
  }

  template <class View>
  void sort_by(const View& keys) {
    sort_by(keys, detail::reduce<ordinal_bounds>(*ctx_, space{}, keys.size(),
                                                 bounds_of_key<elements_t<View>>{elements_of(keys)},
                                                 widen_bounds{}));
  }

  // Every array is gathered before the first is written, so a failure changes none.
  template <class View, class... Others>
  void rearrange(const View& array, const Others&... others) const {
    using value = typename View::value_type;
    const buffer<value, space> sorted(*ctx_, array.size());
    detail::for_each(*ctx_, space{}, array.size(),
                     gather_in_order<elements_t<View>, position, value>{
                         elements_of(array), order_.data(), sorted.data()});
    if constexpr (sizeof...(Others) != 0) rearrange(others...);
    detail::copy_elements(*ctx_, call_, input_of(call_, whole(sorted)), array);
  }

 private:
  const context* ctx_;
  std::string_view call_;
  buffer<position, space> order_;
  bool is_new_ = true;
};

template <class Vector>
named<view_t<Vector>> named_output(std::string_view call, std::string_view name, Vector& vector) {
  return {name, detail::view_of(call, vector)};
}

template <class First, class... Others>
void require_parallel_arrays(std::string_view call, const named<First>& first,
                             const named<Others>&... others) {
  if constexpr (sizeof...(Others) != 0) {
    (require_same_size(call, first, others), ...);
    (require_disjoint(call, first.name, first.view, others.name, others.view), ...);
    detail::require_parallel_arrays(call, others...);
  }
}

template <class Rows, class Columns, class Values>
void sort_triplet_arrays(const context& ctx, std::string_view call, Rows& rows, Columns& columns,
                         Values& values, bool by_column) {
  if constexpr (require_one_space<view_t<Rows>, view_t<Columns>, view_t<Values>>()) {
    const auto i = named_output(call, "rows", rows);
    const auto j = named_output(call, "columns", columns);
    const auto v = named_output(call, "values", values);
    detail::require_parallel_arrays(call, i, j, v);
    key_order<view_t<Rows>> order(ctx, call, i.view.size());
    if (by_column) order.sort_by(j.view);
    order.sort_by(i.view);
    order.rearrange(i.view, j.view, v.view);
  }
}

template <class Keys, class... Values>
void sort_bounded(const context& ctx, std::string_view call, typename Keys::value_type min,
                  typename Keys::value_type max, const named<Keys>& keys,
                  const named<Values>&... values) {
  if constexpr (require_one_space<Keys, Values...>()) {
    detail::require_parallel_arrays(call, keys, values...);
    const ordinal_bounds bounds{ordinal_of(min), ordinal_of(max)};
    const std::size_t count = keys.view.size();
    const std::size_t bad =
        detail::find_first(ctx, space_of<Keys>{}, count,
                           key_outside<elements_t<Keys>>{elements_of(keys.view), bounds});
    if (bad != count) {
      fail(call, "keys[", bad, "] is ", +element_at(ctx, keys.view, bad), " but must be from ",
           +min, " to ", +max);
    }
    key_order<Keys> order(ctx, call, count);
    order.sort_by(keys.view, bounds);
    order.rearrange(keys.view, values.view...);
  }
}

}  // namespace detail

/// Orders the triplets (rows[k], columns[k], values[k]) by row, stably and in place. The vectors
/// share a space. Waits to read the keys, but not for the result. Throws `invalid_input_exception`
/// if the vectors differ in size or share memory; they are then as they were.
template <vector_operand Rows, vector_operand Columns, vector_operand Values>
void sort_by_row(const context& ctx, Rows&& rows, Columns&& columns, Values&& values) {
  detail::sort_triplet_arrays(ctx, "sort_by_row", rows, columns, values, false);
}

template <vector_operand Rows, vector_operand Columns, vector_operand Values>
void sort_by_row(Rows&& rows, Columns&& columns, Values&& values) {
  spla::sort_by_row(default_context(), rows, columns, values);
}

/// As `sort_by_row`, and by column within each row. Duplicates stay; `assemble` adds them up.
template <vector_operand Rows, vector_operand Columns, vector_operand Values>
void sort_by_row_and_column(const context& ctx, Rows&& rows, Columns&& columns, Values&& values) {
  detail::sort_triplet_arrays(ctx, "sort_by_row_and_column", rows, columns, values, true);
}

template <vector_operand Rows, vector_operand Columns, vector_operand Values>
void sort_by_row_and_column(Rows&& rows, Columns&& columns, Values&& values) {
  spla::sort_by_row_and_column(default_context(), rows, columns, values);
}

/// As `sort_by_row`. The bounds are CUSP's hints at the range of the indices, which these sorts
/// find for themselves, so they change nothing.
template <vector_operand Rows, vector_operand Columns, vector_operand Values,
          std::convertible_to<std::int64_t>... Bounds>
  requires(sizeof...(Bounds) == 1 || sizeof...(Bounds) == 2)
void sort_by_row(const context& ctx, Rows&& rows, Columns&& columns, Values&& values,
                 const Bounds&... /*min_and_max*/) {
  spla::sort_by_row(ctx, rows, columns, values);
}

template <vector_operand Rows, vector_operand Columns, vector_operand Values,
          std::convertible_to<std::int64_t>... Bounds>
  requires(sizeof...(Bounds) == 1 || sizeof...(Bounds) == 2)
void sort_by_row(Rows&& rows, Columns&& columns, Values&& values,
                 const Bounds&... /*min_and_max*/) {
  spla::sort_by_row(rows, columns, values);
}

/// Likewise for `sort_by_row_and_column`, with the bounds of the rows and then of the columns.
template <vector_operand Rows, vector_operand Columns, vector_operand Values,
          std::convertible_to<std::int64_t>... Bounds>
  requires(sizeof...(Bounds) >= 1 && sizeof...(Bounds) <= 4)
void sort_by_row_and_column(const context& ctx, Rows&& rows, Columns&& columns, Values&& values,
                            const Bounds&... /*mins_and_maxes*/) {
  spla::sort_by_row_and_column(ctx, rows, columns, values);
}

template <vector_operand Rows, vector_operand Columns, vector_operand Values,
          std::convertible_to<std::int64_t>... Bounds>
  requires(sizeof...(Bounds) >= 1 && sizeof...(Bounds) <= 4)
void sort_by_row_and_column(Rows&& rows, Columns&& columns, Values&& values,
                            const Bounds&... /*mins_and_maxes*/) {
  spla::sort_by_row_and_column(rows, columns, values);
}

/// Sorts integers from `min` to `max`, both included, and throws `invalid_input_exception` for any
/// other. A narrow range is quicker; memory does not depend on it. Otherwise as `sort_by_row`.
template <vector_operand Keys>
void counting_sort(const context& ctx, Keys&& keys, typename detail::view_t<Keys>::value_type min,
                   typename detail::view_t<Keys>::value_type max) {
  constexpr const char* call = "counting_sort";
  detail::sort_bounded(ctx, call, min, max, detail::named_output(call, "keys", keys));
}

template <vector_operand Keys>
void counting_sort(Keys&& keys, typename detail::view_t<Keys>::value_type min,
                   typename detail::view_t<Keys>::value_type max) {
  spla::counting_sort(default_context(), keys, min, max);
}

/// As `counting_sort`, and each value moves with its key.
template <vector_operand Keys, vector_operand Values>
void counting_sort_by_key(const context& ctx, Keys&& keys, Values&& values,
                          typename detail::view_t<Keys>::value_type min,
                          typename detail::view_t<Keys>::value_type max) {
  constexpr const char* call = "counting_sort_by_key";
  detail::sort_bounded(ctx, call, min, max, detail::named_output(call, "keys", keys),
                       detail::named_output(call, "values", values));
}

template <vector_operand Keys, vector_operand Values>
void counting_sort_by_key(Keys&& keys, Values&& values,
                          typename detail::view_t<Keys>::value_type min,
                          typename detail::view_t<Keys>::value_type max) {
  spla::counting_sort_by_key(default_context(), keys, values, min, max);
}

}  // namespace spla
