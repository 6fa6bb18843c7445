// Parses the lines that follow a Matrix Market header.
#pragma once

#include <spla/io/detail/mtx_header.h>
#include <spla/io/detail/parse_number.h>
#include <spla/io/detail/row_buckets.h>

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace spla::detail::mtx {

// Value must be able to hold the field.
template <class Value>
inline Value parse_value(line_cursor& line, field kind) {
  using real = real_t<Value>;
  if (kind == field::pattern) return Value(1);
  if constexpr (std::integral<Value>) {
    return parse_integer<Value>(line, "value");
  } else {
    if (kind == field::integer) require_integer("value", line_cursor(line).required_word("value"));
    const real first = parse_real<real>(line, "value");
    if constexpr (complex_value<Value>) {
      if (kind == field::complex) return {first, parse_real<real>(line, "imaginary part")};
    }
    return Value(first);
  }
}

// Parses the value, which must be the last thing on the line.
template <class Value>
inline Value finish_entry(line_cursor& line, const file_header& header) {
  const auto value = parse_value<Value>(line, header.field);
  if (line.has_word(comment_mark)) {
    refuse_line("unexpected ", excerpt(line.word()), " after the entry; the banner says ",
                word_for(header.format), " ", word_for(header.field),
                ", and a line holds one entry");
  }
  if (!mtx::has_mirror(header.symmetry, value)) {
    refuse_line("the matrix is skew-symmetric, and this value's negative is outside the range of ",
                number_type_name<real_t<Value>>());
  }
  return value;
}

// Adds an entry that the file lists, and the one that its symmetry implies.
template <class Entries, class Value>
inline void add_listed(Entries& entries, symmetry kind, std::size_t i, std::size_t j,
                       const Value& value) {
  entries.add(i, j, value, false);
  if (kind == symmetry::general) return;
  if (i != j) {
    entries.add(j, i, mtx::mirror_of(kind, value), true);
  } else if (const auto fault = mtx::diagonal_fault(kind, value); !fault.empty()) {
    refuse_line(fault);
  }
}

template <class Index, class Value, class Entries = bucket_filler<Index, Value>>
struct coordinate_parser {
  file_header header;
  Entries entries;

  void parse_entry(line_cursor& line) {
    constexpr std::string_view name = "Matrix Market";
    const std::size_t i = parse_index(line, "row index", header.num_rows, name);
    const std::size_t j =
        header.is_vector ? 0 : parse_index(line, "column index", header.num_cols, name);
    mtx::add_listed(entries, header.symmetry, i, j, finish_entry<Value>(line, header));
  }

  auto finish_chunk() { return entries.finish_chunk(); }
};

template <class Value>
struct array_parser {
  file_header header;
  const context* ctx;
  arena<Value>* memory;
  std::vector<Value> pending = {};

  void parse_entry(line_cursor& line) { pending.push_back(finish_entry<Value>(line, header)); }

  std::span<const Value> finish_chunk() {
    const std::span values(memory->take(*ctx, pending.size()), pending.size());
    std::copy(pending.begin(), pending.end(), values.begin());
    pending.clear();
    return values;
  }
};

}  // namespace spla::detail::mtx
