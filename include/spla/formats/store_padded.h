// Lays sorted, unique triplets out as DIA, ELL, HYB or BSR, in the triplets' space.
#pragma once

#include <spla/formats/coo_matrix.h>
#include <spla/formats/padded_owner.h>
#include <spla/formats/padded_structure.h>
#include <spla/views/bsr_matrix_view.h>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>

namespace spla::detail {

// Refuses `count` groups of `size` slots if that is both large and mostly padding.
template <class Triplets, class To>
void require_modest_fill(std::string_view call, const Triplets& from, std::size_t count,
                         std::string_view groups, std::size_t size, const To& to) {
  constexpr std::size_t always_allowed = std::size_t{1} << 20U;
  const std::size_t entries = from.values.size();
  const bool overflows = size != 0 && count > largest_size / size;
  const std::size_t slots = overflows ? largest_size : count * size;
  std::size_t limit = default_fill_limit;
  if constexpr (owner<To>) {
    limit = to.fill_limit;
  } else if (slots <= element_count(to.values)) {
    return;
  }
  if (slots <= always_allowed || ceil_div(slots, entries) <= limit) return;
  fail<format_conversion_exception>(
      call, "a ", from.num_rows, " x ", from.num_cols, " matrix with ", entries, " entries needs ",
      count, " ", groups, " of ", size, ", ", overflows ? "over " : "", slots,
      " slots in all; the destination's fill_limit allows ", limit, " an entry");
}

// Consecutive entries that belong together: a row, a diagonal or a block.
struct entry_groups {
  const std::uint64_t* starts;
  std::size_t count;
  std::size_t entries;

  [[nodiscard]] SPLA_HOST_DEVICE std::size_t holding(std::size_t k) const {
    return detail::count_at_most(starts, count, k) - 1;
  }
};

template <class Index>
struct is_past_slot {
  const Index* rows;
  std::size_t width;

  SPLA_HOST_DEVICE bool operator()(std::size_t k) const {
    return k >= width && rows[k - width] == rows[k];
  }
};

template <class Index>
struct starts_row {
  const Index* rows;

  SPLA_HOST_DEVICE bool operator()(std::size_t k) const { return k == 0 || rows[k - 1] != rows[k]; }
};

struct has_at_least {
  entry_groups rows;
  std::size_t length;

  SPLA_HOST_DEVICE bool operator()(std::size_t i) const {
    return (i + 1 < rows.count ? rows.starts[i + 1] : rows.entries) - rows.starts[i] >= length;
  }
};

// The greatest length, up to `most`, that at least `wanted` rows reach.
template <class Space>
std::size_t length_reached_by(const context& ctx, Space space, entry_groups rows,
                              std::size_t wanted, std::size_t most) {
  std::size_t reached = 0;
  std::size_t missed = lesser(most, rows.entries / greater<std::size_t>(wanted, 1)) + 1;
  while (reached + 1 < missed) {
    const std::size_t length = lesser(2 * reached + 1, reached + (missed - reached) / 2);
    const std::size_t count =
        detail::count_matches(ctx, space, rows.count, has_at_least{rows, length});
    (count >= wanted ? reached : missed) = length;
  }
  return reached;
}

template <class Index, class Value>
struct triplet_arrays {
  const Index* rows;
  const Index* columns;
  const Value* values;
};

template <class Index, class Value, class Space>
triplet_arrays<Index, Value> arrays_of(const triplets<Index, Value, Space>& from) {
  return {from.rows.data(), from.columns.data(), from.values.data()};
}

template <class Index, class Value>
struct place_in_ell {
  triplet_arrays<Index, Value> from;
  entry_groups rows;
  std::size_t width;
  dense_elements<Index, column_major> columns;
  dense_elements<Value, column_major> values;

  SPLA_HOST_DEVICE void operator()(std::size_t k) const {
    const std::size_t slot = k - rows.starts[rows.holding(k)];
    if (slot >= width) return;
    const auto row = static_cast<std::size_t>(from.rows[k]);
    columns(row, slot) = from.columns[k];
    detail::write(values(row, slot), from.values[k]);
  }
};

// Gives `ell` as many of each row's first entries as it has room for.
template <class Index, class Value, class Space>
void fill_ell(const context& ctx, const triplets<Index, Value, Space>& from, entry_groups rows,
              ell_matrix<Index, Value, Space>& ell) {
  detail::for_each(
      ctx, Space{}, rows.entries,
      place_in_ell<Index, Value>{arrays_of(from),
                                 rows,
                                 ell.values.num_cols,
                                 {ell.column_indices.values.raw_data(), ell.column_indices.pitch},
                                 {ell.values.values.raw_data(), ell.values.pitch}});
}

template <class Index, class Value, class Space, has_format<ell_format> To>
auto lay_out(const context& ctx, std::string_view call, const triplets<Index, Value, Space>& from,
             const To& to) {
  const std::size_t entries = from.values.size();
  const auto starts = detail::select(ctx, Space{}, entries, starts_row<Index>{from.rows.data()});
  const entry_groups rows{starts.data(), starts.size(), entries};
  const std::size_t width = detail::length_reached_by(ctx, Space{}, rows, 1, from.num_cols);
  detail::require_modest_fill(call, from, from.num_rows, "rows", width, to);
  ell_matrix<Index, Value, Space> result(ctx, from.num_rows, from.num_cols, entries, width,
                                         alignment_for(from.num_rows));
  detail::fill_ell(ctx, from, rows, result);
  return result;
}

template <class Index, class Value, class Space, has_format<hyb_format> To>
auto lay_out(const context& ctx, std::string_view /*call*/,
             const triplets<Index, Value, Space>& from, const To& /*to*/) {
  const std::size_t entries = from.values.size();
  const auto starts = detail::select(ctx, Space{}, entries, starts_row<Index>{from.rows.data()});
  const entry_groups rows{starts.data(), starts.size(), entries};
  // A slot is worth having if a third of the rows use it. With few rows the width is capped too,
  // since one thread takes a whole row.
  const std::size_t width =
      detail::length_reached_by(ctx, Space{}, rows, ceil_div<std::size_t>(from.num_rows, 3),
                                greater<std::size_t>(from.num_rows / 32, 32));
  const auto rest =
      detail::select(ctx, Space{}, entries, is_past_slot<Index>{from.rows.data(), width});
  hyb_matrix<Index, Value, Space> result(ctx, from.num_rows, from.num_cols, entries - rest.size(),
                                         rest.size(), width, alignment_for(from.num_rows));
  detail::fill_ell(ctx, from, rows, result.ell);
  const auto gather = [&]<class T>(const buffer<T, Space>& source, array1d<T, Space>& target) {
    detail::for_each(
        ctx, Space{}, rest.size(),
        gather_element<T, std::uint64_t>{source.data(), rest.data(), target.raw_data()});
  };
  gather(from.rows, result.coo.row_indices);
  gather(from.columns, result.coo.column_indices);
  gather(from.values, result.coo.values);
  return result;
}

// The entries in order of two keys, and where each run of equal keys starts.
template <class Index, class Space>
struct grouping {
  using position = position_t<Index>;

  buffer<position, Space> order;
  buffer<std::uint64_t, Space> starts;

  grouping(const context& ctx, const coordinates<position, position, Space>& keys) {
    if (keys.count == 0) return;
    auto sorted = detail::sort_entries<position>(ctx, keys, keys.columns != keys.rows);
    starts = detail::select(ctx, Space{}, keys.count, sorted.places(keys));
    order = std::move(sorted.order);
  }

  [[nodiscard]] entry_groups groups() const { return {starts.data(), starts.size(), order.size()}; }
};

// Counts diagonals from the bottom left corner.
template <class Index, class Value>
struct diagonal_of_entry {
  triplet_arrays<Index, Value> from;
  std::size_t rows;
  position_t<Index>* keys;

  SPLA_HOST_DEVICE void operator()(std::size_t k) const {
    keys[k] = static_cast<position_t<Index>>(rows - 1 + (from.columns[k] - from.rows[k]));
  }
};

template <class Index, class Value>
struct place_in_dia {
  triplet_arrays<Index, Value> from;
  const position_t<Index>* order;
  entry_groups diagonals;
  Index* offsets;
  dense_elements<Value, column_major> values;

  SPLA_HOST_DEVICE void operator()(std::size_t i) const {
    const std::size_t k = order[i];
    const std::size_t diagonal = diagonals.holding(i);
    if (diagonals.starts[diagonal] == i) offsets[diagonal] = from.columns[k] - from.rows[k];
    detail::write(values(static_cast<std::size_t>(from.rows[k]), diagonal), from.values[k]);
  }
};

template <class Index, class Value, class Space, has_format<dia_format> To>
auto lay_out(const context& ctx, std::string_view call, const triplets<Index, Value, Space>& from,
             const To& to) {
  const std::size_t entries = from.values.size();
  const buffer<position_t<Index>, Space> keys(ctx, entries);
  detail::for_each(ctx, Space{}, entries,
                   diagonal_of_entry<Index, Value>{arrays_of(from), from.num_rows, keys.data()});
  const grouping<Index, Space> sorted(
      ctx, {keys.data(), keys.data(), entries, from.num_rows + from.num_cols, 1});
  const entry_groups diagonals = sorted.groups();
  detail::require_modest_fill(call, from, diagonals.count, "diagonals", from.num_rows, to);
  dia_matrix<Index, Value, Space> result(ctx, from.num_rows, from.num_cols, entries,
                                         diagonals.count, alignment_for(from.num_rows));
  detail::for_each(
      ctx, Space{}, entries,
      place_in_dia<Index, Value>{arrays_of(from),
                                 sorted.order.data(),
                                 diagonals,
                                 result.diagonal_offsets.raw_data(),
                                 {result.values.values.raw_data(), result.values.pitch}});
  return result;
}

template <class Index, class Value>
struct block_of_entry {
  triplet_arrays<Index, Value> from;
  block_shape block;
  position_t<Index>* rows;
  position_t<Index>* columns;

  SPLA_HOST_DEVICE void operator()(std::size_t k) const {
    rows[k] = static_cast<position_t<Index>>(from.rows[k] / block.rows);
    columns[k] = static_cast<position_t<Index>>(from.columns[k] / block.cols);
  }
};

template <class Index, class Value>
struct place_in_bsr {
  triplet_arrays<Index, Value> from;
  const position_t<Index>* order;
  entry_groups blocks;
  block_shape block;
  Index* block_rows;
  Index* block_columns;
  Value* values;

  SPLA_HOST_DEVICE void operator()(std::size_t i) const {
    const std::size_t k = order[i];
    const std::size_t number = blocks.holding(i);
    const auto row = static_cast<std::size_t>(from.rows[k]);
    const auto column = static_cast<std::size_t>(from.columns[k]);
    if (blocks.starts[number] == i) {
      block_rows[number] = static_cast<Index>(row / block.rows);
      block_columns[number] = static_cast<Index>(column / block.cols);
    }
    detail::write(
        values[(number * block.rows + row % block.rows) * block.cols + column % block.cols],
        from.values[k]);
  }
};

template <class Index, class Value, class Space, has_format<bsr_format> To>
auto lay_out(const context& ctx, std::string_view call, const triplets<Index, Value, Space>& from,
             const To& to) {
  const block_shape block = to.block;
  require_whole_blocks<format_conversion_exception>(call, from.num_rows, from.num_cols, block);
  const std::size_t entries = from.values.size();
  const std::size_t block_rows = from.num_rows / block.rows;
  const buffer<position_t<Index>, Space> rows(ctx, entries);
  const buffer<position_t<Index>, Space> columns(ctx, entries);
  detail::for_each(
      ctx, Space{}, entries,
      block_of_entry<Index, Value>{arrays_of(from), block, rows.data(), columns.data()});
  const grouping<Index, Space> sorted(
      ctx, {rows.data(), columns.data(), entries, block_rows, from.num_cols / block.cols});
  const entry_groups blocks = sorted.groups();
  detail::require_modest_fill(call, from, blocks.count, "blocks", block.rows * block.cols, to);
  bsr_matrix<Index, Value, Space> result(ctx, from.num_rows, from.num_cols, blocks.count, block);
  const buffer<Index, Space> row_of_block(ctx, blocks.count);
  detail::for_each(ctx, Space{}, entries,
                   place_in_bsr<Index, Value>{arrays_of(from), sorted.order.data(), blocks, block,
                                              row_of_block.data(), result.column_indices.raw_data(),
                                              result.values.raw_data()});
  detail::for_each(
      ctx, Space{}, block_rows + 1,
      offset_of_row<Index>{row_of_block.data(), blocks.count, result.row_offsets.raw_data()});
  return result;
}

template <class Index, class Value, class Space, padded_operand To>
void store_padded(const context& ctx, std::string_view call,
                  const triplets<Index, Value, Space>& from, To& to) {
  auto result = detail::lay_out(ctx, call, from, to);
  if constexpr (std::same_as<decltype(result), typename To::container>) {
    detail::store_result(ctx, call, std::move(result), to);
  } else {
    detail::copy_padded(ctx, call, input_of(call, result), to);
  }
}

}  // namespace spla::detail
