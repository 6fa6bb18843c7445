// Brings any container or view to the host, and writes it as Matrix Market text.
#pragma once

#include <spla/formats/csr_matrix.h>
#include <spla/formats/store_triplets.h>
#include <spla/io/detail/byte_sink.h>
#include <spla/io/detail/host_storage.h>
#include <spla/io/detail/mtx_header.h>
#include <spla/io/detail/mtx_write_checks.h>
#include <spla/io/detail/write_lines.h>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

namespace spla::detail::mtx {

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

  // The format has no diagonal in a skew-symmetric file, so a zero that is stored there is left
  // out.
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
