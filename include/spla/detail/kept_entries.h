// Makes a matrix of some of another's entries.
#pragma once

#include <spla/detail/store_triplets.h>

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>
#include <utility>

namespace spla::detail {

// The sorted, unique entries of an owner or view, added up for an output whose elements are Target.
template <class Target, class Matrix>
auto merged_entries(const context& ctx, std::string_view call, const Matrix& matrix) {
  using view = input_t<Matrix>;
  using sum = sum_t<typename view::value_type, Target>;
  return detail::to_triplets<typename triplet_index<view>::type, sum>(ctx, call,
                                                                      input_of(call, matrix));
}

// Triplets for device code.
template <class Index, class Value>
struct entry_reader {
  const Index* rows;
  const Index* columns;
  const Value* values;

  [[nodiscard]] SPLA_HOST_DEVICE std::size_t row(std::size_t k) const {
    return static_cast<std::size_t>(rows[k]);
  }
  [[nodiscard]] SPLA_HOST_DEVICE std::size_t column(std::size_t k) const {
    return static_cast<std::size_t>(columns[k]);
  }
  [[nodiscard]] SPLA_HOST_DEVICE compute_t<Value> value(std::size_t k) const {
    return detail::read(values[k]);
  }
};

template <class Index, class Value, class Space>
entry_reader<Index, Value> reader_of(const triplets<Index, Value, Space>& entries) {
  return {entries.rows.data(), entries.columns.data(), entries.values.data()};
}

// The index type of triplets on their way from one matrix to another.
template <class From, class To>
using passing_index_t =
    typename triplet_index<std::conditional_t<sparse_operand<To>, To, From>>::type;

template <class Reader, class Keep>
struct is_kept {
  Reader entries;
  Keep keep;

  SPLA_HOST_DEVICE bool operator()(std::size_t k) const {
    return keep(entries.row(k), entries.column(k), entries.value(k));
  }
};

template <class Reader, class Writer>
struct gather_kept {
  Reader entries;
  const std::uint64_t* places;
  Writer write;

  SPLA_HOST_DEVICE void operator()(std::size_t k) const {
    write(k, entries.row(places[k]), entries.column(places[k]), entries.value(places[k]));
  }
};

// Gives `to` the entries for which keep(row, column, value) holds once duplicates are added.
template <class From, class Keep, class To>
void store_kept(const context& ctx, std::string_view call, const From& from, const Keep& keep,
                To& to) {
  using space = typename From::memory_space;
  using index = passing_index_t<From, To>;
  using sum = sum_t<typename From::value_type, typename To::value_type>;
  detail::require_shape_storable(call, from.num_rows, from.num_cols, to);
  const auto all = detail::merged_entries<typename To::value_type>(ctx, call, from);
  auto entries = detail::reader_of(all);
  const auto places = detail::select(ctx, space{}, all.values.size(),
                                     is_kept<decltype(entries), Keep>{entries, keep});
  require_index_fits<index>(call, "the number of entries", places.size());
  triplets<index, sum, space> kept(ctx, from.num_rows, from.num_cols, places.size());
  detail::for_each(
      ctx, space{}, places.size(),
      gather_kept<decltype(entries), decltype(kept.write())>{entries, places.data(), kept.write()});
  detail::store_triplets(ctx, call, std::move(kept), to);
}

}  // namespace spla::detail
