// Transposes ordered CSR. A stable sort by column alone leaves each new row in order.
#pragma once

#include <spla/detail/store.h>
#include <spla/detail/triplets.h>

#include <cstddef>
#include <string_view>
#include <utility>

namespace spla::detail {

template <class View>
inline constexpr bool is_transposed_csr = false;

template <has_format<csr_format> Base, bool Conjugated>
inline constexpr bool is_transposed_csr<transposed_view<Base, Conjugated, true>> = true;

// An entry's row and value go through the sort with it, since gathering them afterwards is slow
// where columns are scattered.
template <class Index, class Value>
struct moving_entry {
  Index row;
  unsigned char value[sizeof(Value)];  // bytes, so that there is no padding to move
};

template <class Index, class Value>
struct pack_entry {
  position_t<Index>* keys;
  moving_entry<Index, Value>* entries;

  SPLA_HOST_DEVICE void operator()(std::size_t k, std::size_t new_row, std::size_t new_column,
                                   const compute_t<Value>& value) const {
    moving_entry<Index, Value> entry{static_cast<Index>(new_column), {}};
    memcpy(entry.value, &value, sizeof(Value));
    keys[k] = static_cast<position_t<Index>>(new_row);
    entries[k] = entry;
  }
};

template <class Index, class Value>
struct unpack_entry {
  const moving_entry<Index, Value>* entries;
  Index* columns;
  Value* values;

  SPLA_HOST_DEVICE void operator()(std::size_t k) const {
    const moving_entry<Index, Value> entry = entries[k];
    compute_t<Value> value;
    memcpy(static_cast<void*>(&value), entry.value, sizeof(Value));
    columns[k] = entry.row;
    detail::write(values[k], value);
  }
};

template <class Index, class From, class To>
void store_transpose(const context& ctx, std::string_view call, const From& from, To& to) {
  using space = typename From::memory_space;
  using value = typename From::value_type;
  const std::size_t count = from.num_entries;
  detail::require_room(call, from.num_rows, from.num_cols, count, to);
  buffer<position_t<Index>, space> keys(ctx, count);
  buffer<moving_entry<Index, value>, space> entries(ctx, count);
  detail::for_each_entry(ctx, space{}, slots_of(from),
                         pack_entry<Index, value>{keys.data(), entries.data()});
  detail::sort_pairs(ctx, keys, entries, bits_below(from.num_rows));
  auto offsets = detail::offsets_of_rows(
      ctx, array_view<Index, space>(reinterpret_cast<Index*>(keys.data()), count), from.num_rows);
  buffer<Index, space> columns(ctx, count);
  buffer<value, space> values(ctx, count);
  detail::for_each(ctx, space{}, count,
                   unpack_entry<Index, value>{entries.data(), columns.data(), values.data()});
  detail::store_sparse(ctx, call, from.num_rows, from.num_cols, std::move(offsets),
                       std::move(columns), std::move(values), to);
}

}  // namespace spla::detail
