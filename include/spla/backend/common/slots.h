// Every sparse format as numbered slots, each an entry or padding. Work that needs no order, such
// as gathering triplets or a transposed product, is written once over these.
//
// `slots_of(view)` gives an object for host and device code with:
//   value_type            the type in which values are visited
//   count                 the number of slots
//   run                   how many consecutive slots one device thread should take
//   has_padding           false if every slot is an entry
//   is_sound()            false if the offsets do not run from 0 to the number of entries
//   offset_rows()         the CSR slots that hold its offsets, if it has any
//   row_of(slot)          with offsets: the row of them that holds the slot
//   starts_by(i, slot)    with offsets: whether that row is i or a later one
//   keep_row(i)           with offsets: spares that search; only row i may then be visited
//   visit(first, last, f) calls f(slot, row, column, value) for each entry in a non-empty range
// Unless the matrix has been checked, the row and column may lie outside it.
#pragma once

#include <spla/backend/common/product_rows.h>
#include <spla/views/operand.h>

#include <cstddef>
#include <type_traits>

namespace spla::detail {

template <class Offset, class Column, class Value>
struct csr_slots {
  using value_type = compute_t<Value>;
  // Rows and entries fit the offsets' type, and narrow numbers halve a GPU's work.
  using narrow_size = std::make_unsigned_t<std::common_type_t<Offset, int>>;

  static constexpr std::size_t run = 4;  // they share one search for the row
  static constexpr bool has_padding = false;

  std::size_t count;
  std::size_t rows;
  const Offset* offsets;
  const Column* columns;
  const Value* values;
  std::size_t first_row = 0;  // where the search for a row starts

  [[nodiscard]] SPLA_HOST_DEVICE std::size_t row_start(std::size_t i) const { return offsets[i]; }
  [[nodiscard]] SPLA_HOST_DEVICE std::size_t row_end(std::size_t i) const { return offsets[i + 1]; }
  [[nodiscard]] SPLA_HOST_DEVICE std::size_t column(std::size_t k) const { return columns[k]; }

  [[nodiscard]] SPLA_HOST_DEVICE bool is_sound() const {
    return count == 0 || (offsets[0] == 0 && static_cast<std::size_t>(offsets[rows]) == count);
  }

  [[nodiscard]] SPLA_HOST_DEVICE csr_slots offset_rows() const { return *this; }

  [[nodiscard]] SPLA_HOST_DEVICE std::size_t row_of(std::size_t k) const {
    using size = narrow_size;
    const Offset* const ends = offsets + first_row + 1;
    return first_row +
           detail::partition_point<size>(static_cast<size>(rows - first_row), [&](size i) {
             return static_cast<size>(ends[i]) <= static_cast<size>(k);
           });
  }

  [[nodiscard]] SPLA_HOST_DEVICE bool starts_by(std::size_t i, std::size_t k) const {
    return static_cast<narrow_size>(offsets[i]) <= static_cast<narrow_size>(k);
  }

  SPLA_HOST_DEVICE void keep_row(std::size_t i) { first_row = rows = i; }

  template <class Visit>
  SPLA_HOST_DEVICE void visit(std::size_t first, std::size_t last, const Visit& action) const {
    std::size_t row = row_of(first);
    const auto is_past_row = [&](std::size_t k) { return row_end(row) <= k; };
    for (std::size_t k = first;;) {
      action(k, row, column(k), detail::read(values[k]));
      if (++k >= last) return;
      if (is_past_row(k)) ++row;
      if (is_past_row(k)) row = row_of(k);  // over empty rows
    }
  }
};

template <has_format<csr_format> View>
auto slots_of(const View& matrix) {
  return csr_slots<row_array_value<View>, typename View::index_type, typename View::value_type>{
      matrix.num_entries, matrix.num_rows, matrix.row_offsets.raw_data(),
      matrix.column_indices.raw_data(), matrix.values.raw_data()};
}

// For the formats that have no offsets.
struct direct_slots {
  static constexpr std::size_t run = 1;

  std::size_t count;

  SPLA_HOST_DEVICE static bool is_sound() { return true; }
};

template <class Row, class Column, class Value>
struct coo_slots : direct_slots {
  using value_type = compute_t<Value>;

  static constexpr bool has_padding = false;

  const Row* rows;
  const Column* columns;
  const Value* values;

  template <class Visit>
  SPLA_HOST_DEVICE void visit(std::size_t first, std::size_t last, const Visit& action) const {
    for (std::size_t k = first; k < last; ++k) {
      action(k, static_cast<std::size_t>(rows[k]), static_cast<std::size_t>(columns[k]),
             detail::read(values[k]));
    }
  }
};

template <has_format<coo_format> View>
auto slots_of(const View& matrix) {
  return coo_slots<row_array_value<View>, typename View::index_type, typename View::value_type>{
      {matrix.num_entries},
      matrix.row_indices.raw_data(),
      matrix.column_indices.raw_data(),
      matrix.values.raw_data()};
}

template <bool Conjugated, class T>
SPLA_HOST_DEVICE T conjugate_if(const T& value) {
  if constexpr (Conjugated) {
    return spla::conj(value);
  } else {
    return value;
  }
}

template <class Slots, bool Conjugated, bool Flipped>
struct transposed_slots : Slots {
  static constexpr bool is_flipped = Flipped;

  template <class Visit>
  SPLA_HOST_DEVICE void visit(std::size_t first, std::size_t last, const Visit& action) const {
    Slots::visit(first, last, [&](std::size_t k, std::size_t i, std::size_t j, const auto& value) {
      action(k, Flipped ? j : i, Flipped ? i : j, detail::conjugate_if<Conjugated>(value));
    });
  }
};

template <has_format<transposed_format> View>
auto slots_of(const View& matrix) {
  return transposed_slots<decltype(slots_of(matrix.base)), View::is_conjugated, View::is_flipped>{
      slots_of(matrix.base)};
}

template <class Slots>
struct holds_entry {
  Slots slots;

  SPLA_HOST_DEVICE bool operator()(std::size_t k) const {
    bool found = false;
    slots.visit(k, k + 1, [&](const auto&... /*entry*/) { found = true; });
    return found;
  }
};

// Index i stands for the i-th run of slots.
template <class Slots, class Visit>
struct visit_run {
  Slots slots;
  Visit action;
  std::size_t run;

  SPLA_HOST_DEVICE void operator()(std::size_t i) const {
    if (slots.is_sound()) slots.visit(i * run, lesser((i + 1) * run, slots.count), action);
  }
};

}  // namespace spla::detail
