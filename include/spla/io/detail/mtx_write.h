// Writes any container or view as Matrix Market text, unless it would read back as another matrix.
#pragma once

#include <spla/backend/common/search.h>
#include <spla/formats/array2d.h>
#include <spla/formats/coo_matrix.h>
#include <spla/formats/csr_matrix.h>
#include <spla/formats/store_triplets.h>
#include <spla/io/detail/byte_sink.h>
#include <spla/io/detail/host_storage.h>
#include <spla/io/detail/mtx_header.h>
#include <spla/io/detail/write_lines.h>

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

namespace spla::detail::mtx {

template <class Value>
using host_array = array2d<Value, host_memory, column_major>;

template <class Value>
auto real_part(const Value& value) {
  if constexpr (complex_value<Value>) {
    return value.real();
  } else {
    return value;
  }
}

template <class Value>
real_t<Value> imaginary_part(const Value& value) {
  if constexpr (complex_value<Value>) {
    return value.imag();
  } else {
    return {};
  }
}

template <class Value>
bool same_or_both_nan(const Value& a, const Value& b) {
  if constexpr (complex_value<Value>) {
    return same_or_both_nan(a.real(), b.real()) && same_or_both_nan(a.imag(), b.imag());
  } else if constexpr (std::floating_point<Value>) {
    return a == b || (std::isnan(a) && std::isnan(b));
  } else {
    return a == b;
  }
}

// Why the banner cannot describe `value` at (i, j), or "". `across` is entry (j, i), or null.
template <class Value>
std::string_view entry_fault(const io::matrix_market_header& header, bool on_diagonal,
                             const Value& value, const Value* across) {
  const bool is_pattern = header.field == field::pattern;
  if (!is_pattern && header.field != field::complex && imaginary_part(value) != real_t<Value>()) {
    return "it has an imaginary part";
  }
  if constexpr (!std::integral<Value>) {
    const auto real = real_part(value);
    if (header.field == field::integer &&
        (std::trunc(real) != real || !integer_range<std::int64_t>::holds(real))) {
      return "it is not a 64-bit integer";
    }
  }
  const symmetry kind = header.symmetry;
  if (kind == symmetry::general) return {};
  if (across == nullptr) return "nothing is stored across the diagonal from it";
  if (is_pattern && kind != symmetry::skew_symmetric) return {};
  if (on_diagonal) {
    if (is_pattern) return "a skew-symmetric pattern has nothing on its diagonal";
    return mtx::diagonal_fault(kind, value);
  }
  if (mtx::has_mirror(kind, value) && same_or_both_nan(mtx::mirror_of(kind, value), *across)) {
    return {};
  }
  return "it does not match the entry across the diagonal";
}

template <class Value>
struct placed_value {
  std::size_t row;
  std::size_t column;
  const Value* value;
};

// The matrix is sorted and unique.
template <class Index, class Value>
struct coordinate_entries {
  const coo_matrix<Index, Value, host_memory>* matrix;

  placed_value<Value> operator[](std::size_t k) const {
    return {static_cast<std::size_t>(matrix->row_indices[k]),
            static_cast<std::size_t>(matrix->column_indices[k]), &matrix->values[k]};
  }

  [[nodiscard]] const Value* find(std::size_t row, std::size_t column) const {
    const Index* const rows = matrix->row_indices.data();
    const column_place found = detail::find_column(
        matrix->column_indices.data(), detail::count_below(rows, matrix->num_entries, row),
        detail::count_at_most(rows, matrix->num_entries, row), column);
    return found.is_present ? matrix->values.data() + found.entry : nullptr;
  }
};

// The matrix has no padding.
template <class Value>
struct array_entries {
  const host_array<Value>* matrix;

  placed_value<Value> operator[](std::size_t k) const {
    return {k % matrix->num_rows, k / matrix->num_rows, &matrix->values[k]};
  }

  [[nodiscard]] const Value* find(std::size_t row, std::size_t column) const {
    return &(*matrix)(row, column);
  }
};

template <class Entries>
void require_banner_fits(const context& ctx, std::string_view call,
                         const io::matrix_market_header& header, const Entries& entries) {
  const auto fault_of = [&](std::size_t k) {
    const auto [i, j, value] = entries[k];
    return mtx::entry_fault(header, i == j, *value,
                            header.symmetry == symmetry::general ? nullptr : entries.find(j, i));
  };
  const std::size_t count = entries.matrix->num_entries;
  const std::size_t bad = detail::find_first(ctx, host_memory{}, count,
                                             [&](std::size_t k) { return !fault_of(k).empty(); });
  if (bad == count) return;
  fail<format_conversion_exception>(call, "the matrix cannot be written as ",
                                    word_for(header.field), " ", word_for(header.symmetry),
                                    " because of the entry at (", entries[bad].row, ", ",
                                    entries[bad].column, "), counting from 0: ", fault_of(bad));
}

template <class Value>
void append_entry(std::string& text, const io::matrix_market_header& header,
                  const placed_value<Value>& entry) {
  if (header.format == format::coordinate) {
    append_number(text, entry.row + 1);
    append_number(text, entry.column + 1);
  }
  if (header.field == field::integer && !std::integral<Value>) {
    append_number(text, static_cast<std::int64_t>(real_part(*entry.value)));
  } else if (header.field != field::pattern) {
    append_number(text, real_part(*entry.value));
  }
  if (header.field == field::complex) append_number(text, imaginary_part(*entry.value));
  text.back() = '\n';
}

template <class Entries>
void write_entries(const context& ctx, std::string_view call, io::matrix_market_header header,
                   const Entries& entries, const sink_opener& open) {
  const std::size_t count = entries.matrix->num_entries;
  header.num_rows = entries.matrix->num_rows;
  header.num_cols = entries.matrix->num_cols;
  if (header.symmetry != symmetry::general && header.num_rows != header.num_cols) {
    fail<format_conversion_exception>(call, "a ", word_for(header.symmetry),
                                      " matrix is square, not ", header.num_rows, " x ",
                                      header.num_cols);
  }
  mtx::require_banner_fits(ctx, call, header, entries);

  // A skew-symmetric file has no diagonal, so a zero that is stored there is left out.
  const auto is_listed = [&](const auto& entry) {
    return entry.row >= first_listed_row(header.symmetry, entry.column);
  };
  if (header.format == format::coordinate) {
    for (std::size_t k = 0; k < count; ++k) header.num_listed += is_listed(entries[k]) ? 1 : 0;
  }

  const std::unique_ptr<byte_sink> sink = open();
  sink->write(header_text(header));
  detail::write_lines(*sink, count, [&](std::string& text, std::size_t k) {
    if (const auto entry = entries[k]; is_listed(entry)) mtx::append_entry(text, header, entry);
  });
  sink->finish();
}

template <class From>
void write_matrix(const context& ctx, std::string_view call, const From& from,
                  const io::matrix_market_options& options, const sink_opener& open) {
  static_assert(number<typename From::value_type>, "spla: a Matrix Market file holds numbers");
  using value = compute_t<typename From::value_type>;
  constexpr field real_or_complex = complex_value<value> ? field::complex : field::real;
  const io::matrix_market_header header{
      .format = options.format.value_or(sparse_operand<From> ? format::coordinate : format::array),
      .field = options.field.value_or(std::integral<value> ? field::integer : real_or_complex),
      .symmetry = options.symmetry};

  if (header.format == format::coordinate) {
    using index = typename triplet_index<From>::type;
    const auto matrix = converted_on_host<coo_matrix<index, value, host_memory>>(ctx, call, from);
    mtx::write_entries(ctx, call, header, coordinate_entries<index, value>{&matrix}, open);
    return;
  }
  if (header.field == field::pattern) fail(call, "an array file cannot have the field pattern");
  if constexpr (sparse_operand<From>) {
    require_memory(call, "dense elements", checked_product(call, from.num_rows, from.num_cols),
                   sizeof(value));
  }
  const auto matrix = converted_on_host<host_array<value>>(ctx, call, from);
  mtx::write_entries(ctx, call, header, array_entries<value>{&matrix}, open);
}

}  // namespace spla::detail::mtx
