// Sorted, unique triplets: the form through which every format converts to every other.
#pragma once

#include <spla/backend/common/product_rows.h>
#include <spla/formats/entry_order.h>
#include <spla/formats/verify.h>
#include <spla/primitives/copy_elements.h>
#include <spla/primitives/for_each_entry.h>

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace spla::detail {

template <class Index, class Value, class Space>
struct triplets {
  std::size_t num_rows;
  std::size_t num_cols;
  buffer<Index, Space> rows;
  buffer<Index, Space> columns;
  buffer<Value, Space> values;

  triplets(const context& ctx, std::size_t row_count, std::size_t column_count, std::size_t count)
      : num_rows(row_count),
        num_cols(column_count),
        rows(ctx, count),
        columns(ctx, count),
        values(ctx, count) {}

  struct writer {
    Index* rows;
    Index* columns;
    Value* values;

    template <class Row, class Column>
    SPLA_HOST_DEVICE void operator()(std::size_t k, Row row, Column column,
                                     compute_t<Value> value) const {
      rows[k] = static_cast<Index>(row);
      columns[k] = static_cast<Index>(column);
      detail::write(values[k], value);
    }
  };

  [[nodiscard]] writer write() const { return {rows.data(), columns.data(), values.data()}; }
};

// One thread adds an entry's duplicates in their input order, so both spaces get the same bits.
template <class Position>
struct duplicate_runs {
  const Position* order;
  const Position* starts;
  std::size_t unique;
  std::size_t count;

  template <class Sum, class Source>
  [[nodiscard]] SPLA_HOST_DEVICE compute_t<working_t<Sum>> sum(std::size_t k,
                                                               const Source* values) const {
    const std::size_t end = k + 1 < unique ? starts[k + 1] : count;
    auto total = detail::cast<working_t<Sum>>(values[order[starts[k]]]);
    for (std::size_t i = starts[k] + std::size_t{1}; i < end; ++i)
      total += detail::cast<working_t<Sum>>(values[order[i]]);
    return total;
  }
};

template <class Sum, class Position, class Source>
struct run_overflows {
  duplicate_runs<Position> runs;
  const Source* values;

  SPLA_HOST_DEVICE bool operator()(std::size_t k) const {
    return !integer_range<Sum>::holds(runs.template sum<Sum>(k, values));
  }
};

// Waits, unless the types alone show that the sums fit.
template <class Sum, class Space, class Position, class Source>
void require_sums_fit(const context& ctx, std::string_view call,
                      const duplicate_runs<Position>& runs, const Source* values) {
  if constexpr (overflowing<Sum>) {
    if (runs.order == nullptr) return;
    const std::size_t bad = detail::find_first(ctx, Space{}, runs.unique,
                                               run_overflows<Sum, Position, Source>{runs, values});
    if (bad == runs.unique) return;
    fail<format_conversion_exception>(call, "the duplicates of entry ", bad, " of ", runs.unique,
                                      " add up to a value outside the range of ",
                                      integer_type_name<Sum>());
  }
}

template <class Sum, class Places, class Position, class Source, class Writer>
struct merge_duplicates {
  Places places;
  duplicate_runs<Position>
      runs;  // without an order if the entries are sorted and unique as they are
  const Source* values;
  Writer write;

  SPLA_HOST_DEVICE void operator()(std::size_t k) const {
    if (runs.order == nullptr) {
      write(k, places.at.rows[k], places.at.columns[k], detail::cast<Sum>(values[k]));
    } else {
      write(k, places.row(runs.starts[k]), places.column(runs.starts[k]),
            detail::cast<Sum>(runs.template sum<Sum>(k, values)));
    }
  }
};

template <class Index, class Value, class Row, class Column, class Space, class Source>
triplets<Index, Value, Space> sort_and_merge(const context& ctx, std::string_view call,
                                             const coordinates<Row, Column, Space>& at,
                                             const Source* values) {
  using position = position_t<Index>;
  require_index_fits<position>(call, "the number of entries", at.count);
  sorted_entries<position, Space> sorted;
  buffer<position, Space> starts;
  std::size_t unique = at.count;
  if (!detail::is_in_order(ctx, at, entry_order::sorted_and_unique)) {
    sorted = detail::sort_entries<position>(ctx, at);
    starts = detail::select<position>(ctx, Space{}, at.count, sorted.places(at));
    unique = starts.size();
  }
  const duplicate_runs<position> runs{sorted.order.data(), starts.data(), unique, at.count};
  detail::require_sums_fit<Value, Space>(ctx, call, runs, values);
  triplets<Index, Value, Space> result(ctx, at.num_rows, at.num_cols, unique);
  detail::for_each(
      ctx, Space{}, unique,
      merge_duplicates<Value, decltype(sorted.places(at)), position, Source,
                       decltype(result.write())>{sorted.places(at), runs, values, result.write()});
  return result;
}

template <class Offset>
struct row_of_entry {
  const Offset* offsets;
  std::size_t rows;
  Offset* entry_rows;

  SPLA_HOST_DEVICE void operator()(std::size_t k) const {
    entry_rows[k] = static_cast<Offset>(detail::count_at_most(offsets + 1, rows, k));
  }
};

// Each `to_triplets` takes a const view, checks its structure, and waits.
template <class Index, class Value, has_format<coo_format> Matrix>
auto to_triplets(const context& ctx, std::string_view call, const Matrix& matrix) {
  require_no_fault(call, detail::structure_fault(ctx, matrix));
  return detail::sort_and_merge<Index, Value>(ctx, call, detail::coordinates_of(matrix),
                                              matrix.values.raw_data());
}

template <class Index, class Value, has_format<csr_format> Matrix>
auto to_triplets(const context& ctx, std::string_view call, const Matrix& matrix) {
  using offset = row_array_value<Matrix>;
  using space = typename Matrix::memory_space;
  require_no_fault(call, detail::structure_fault(ctx, matrix));
  const buffer<offset, space> rows(ctx, matrix.num_entries);
  detail::for_each(
      ctx, space{}, rows.size(),
      row_of_entry<offset>{matrix.row_offsets.raw_data(), matrix.num_rows, rows.data()});
  const coordinates<offset, typename Matrix::index_type, space> at{
      rows.data(), matrix.column_indices.raw_data(), rows.size(), matrix.num_rows, matrix.num_cols};
  return detail::sort_and_merge<Index, Value>(ctx, call, at, matrix.values.raw_data());
}

template <class Slots, class Writer>
struct gather_slot {
  Slots slots;
  const std::uint64_t* places;
  Writer write;

  SPLA_HOST_DEVICE void operator()(std::size_t k) const {
    slots.visit(places[k], places[k] + 1,
                [&](std::size_t /*slot*/, const auto&... entry) { write(k, entry...); });
  }
};

// The entries in the order of their slots, so neither sorted nor unique.
template <class Matrix>
auto list_entries(const context& ctx, const Matrix& matrix) {
  using space = typename Matrix::memory_space;
  using list = triplets<typename Matrix::container::index_type, typename Matrix::value_type, space>;
  using slots_type = decltype(slots_of(matrix));
  const slots_type slots = slots_of(matrix);
  if constexpr (slots_type::has_padding) {
    const auto places = detail::select(ctx, space{}, slots.count, holds_entry<slots_type>{slots});
    list result(ctx, matrix.num_rows, matrix.num_cols, places.size());
    detail::for_each(
        ctx, space{}, places.size(),
        gather_slot<slots_type, typename list::writer>{slots, places.data(), result.write()});
    return result;
  } else {
    list result(ctx, matrix.num_rows, matrix.num_cols, slots.count);
    detail::for_each_entry(ctx, space{}, slots, result.write());
    return result;
  }
}

template <class Index, class Value, sparse_operand Matrix>
  requires(!csr_or_coo_operand<Matrix>)
auto to_triplets(const context& ctx, std::string_view call, const Matrix& matrix) {
  using index = typename Matrix::container::index_type;
  require_no_fault(call, structure_fault(ctx, matrix));
  const auto list = detail::list_entries(ctx, matrix);
  const coordinates<index, index, typename Matrix::memory_space> at{
      list.rows.data(), list.columns.data(), list.rows.size(), matrix.num_rows, matrix.num_cols};
  return detail::sort_and_merge<Index, Value>(ctx, call, at, list.values.data());
}

template <class Elements>
struct is_nonzero {
  Elements elements;

  SPLA_HOST_DEVICE bool operator()(std::size_t k) const { return detail::read(elements[k]) != 0; }
};

template <class Value, class Elements, class Writer>
struct gather_nonzeros {
  Elements elements;
  const std::uint64_t* places;
  Writer write;

  SPLA_HOST_DEVICE void operator()(std::size_t k) const {
    write(k, places[k] / elements.width, places[k] % elements.width,
          detail::cast<Value>(elements[places[k]]));
  }
};

template <class Index, class Value, dense_operand Matrix>
auto to_triplets(const context& ctx, std::string_view /*call*/, const Matrix& matrix) {
  using space = typename Matrix::memory_space;
  auto elements = detail::flat_elements<row_major>(matrix);
  const auto places =
      detail::select(ctx, space{}, matrix.num_entries, is_nonzero<decltype(elements)>{elements});
  triplets<Index, Value, space> result(ctx, matrix.num_rows, matrix.num_cols, places.size());
  detail::for_each(ctx, space{}, places.size(),
                   gather_nonzeros<Value, decltype(elements), decltype(result.write())>{
                       elements, places.data(), result.write()});
  return result;
}

}  // namespace spla::detail
