// Reads a Matrix Market file on the host, and stores it in any container or view.
#pragma once

#include <spla/io/detail/destination.h>
#include <spla/io/detail/merge_buckets.h>
#include <spla/io/detail/mtx_header.h>
#include <spla/io/detail/parse_chunks.h>
#include <spla/io/detail/parse_number.h>
#include <spla/io/detail/row_buckets.h>

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <ranges>
#include <span>
#include <string>
#include <string_view>
#include <utility>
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

inline entry_list entries_after(const file_header& header) {
  return {header.size_line, header.num_listed, comment_mark};
}

template <class Index, class Element>
sparse_arrays<Index, Element> read_coordinates(const context& ctx, chunk_reader& reader,
                                               const file_header& header, row_storage kind) {
  using value = compute_t<Element>;
  bucket_store<bucket_entry<Index, value>> store(header.num_rows, header.num_listed);
  const auto chunks = detail::parse_chunks(reader, entries_after(header),
                                           coordinate_parser<Index, value>{header, {ctx, store}});
  return bucket_merger<Index, Element>(reader.source().call(), store, chunks, kind).merge(ctx);
}

// The column of an array file's value number `listed`.
inline std::size_t column_of(const file_header& header, std::size_t listed) {
  const auto columns =
      std::views::iota(std::size_t{0}, greater<std::size_t>(header.num_cols, 1) - 1);
  const auto is_before = [&](std::size_t j) { return listed_in_columns(header, j + 1) <= listed; };
  return static_cast<std::size_t>(std::ranges::partition_point(columns, is_before) -
                                  columns.begin());
}

// Every element of an array file's matrix, in Order and without padding.
template <class Element, class Order>
buffer<Element, host_memory> read_array(const context& ctx, chunk_reader& reader,
                                        const file_header& header) {
  using value = compute_t<Element>;
  arena<value> memory;
  const auto chunks = detail::parse_chunks(reader, entries_after(header),
                                           array_parser<value>{header, &ctx, &memory});
  auto elements = large_buffer<Element>(ctx, header.num_rows * header.num_cols);
  const dense_elements<Element, Order> at{
      elements.data(), dense_shape<Order>(header.num_rows, header.num_cols).width};
  const symmetry kind = header.symmetry;
  if (kind == symmetry::skew_symmetric) {
    for (std::size_t i = 0; i < header.num_rows; ++i) detail::write(at(i, i), value());
  }
  run_tasks(0, chunks.size(), [&](std::size_t number, no_scratch /*unused*/) {
    const auto& chunk = chunks[number];
    std::size_t j = column_of(header, chunk.entries_before);
    std::size_t i = first_listed_row(kind, j) + chunk.entries_before - listed_in_columns(header, j);
    for (std::size_t k = 0; k < chunk.data.size(); ++k) {
      detail::write(at(i, j), chunk.data[k]);
      if (i != j) {
        if (kind != symmetry::general) detail::write(at(j, i), mtx::mirror_of(kind, chunk.data[k]));
      } else if (const auto fault = mtx::diagonal_fault(kind, chunk.data[k]); !fault.empty()) {
        fail<io_exception>(reader.source().call_at(chunk.line_of(k)), fault);
      }
      if (++i == header.num_rows) i = first_listed_row(kind, ++j);
    }
  });
  return elements;
}

// An array file as a sparse matrix that stores every element.
template <class Index, class Element>
sparse_arrays<Index, Element> read_array_as_sparse(const context& ctx, chunk_reader& reader,
                                                   const file_header& header, row_storage kind) {
  auto values = read_array<Element, row_major>(ctx, reader, header);
  const std::size_t cols = header.num_cols;
  sparse_arrays<Index, Element> result(ctx, kind, header.num_rows, values.size());
  result.values = std::move(values);
  detail::for_each(ctx, host_memory{}, result.columns.size(),
                   [&](std::size_t k) { result.columns.data()[k] = static_cast<Index>(k % cols); });
  detail::for_each(ctx, host_memory{}, result.rows.size(), [&](std::size_t k) {
    result.rows.data()[k] = static_cast<Index>(kind == row_storage::offsets ? k * cols : k / cols);
  });
  return result;
}

template <class Element>
void require_field_storable(const byte_source& source, const file_header& header) {
  if ((header.field == field::complex && !complex_value<Element>) ||
      (header.field == field::real && std::integral<Element>)) {
    fail<io_exception>(source.call_at(header.banner_line), "the file holds ",
                       word_for(header.field), " values but the destination's elements are ",
                       number_type_name<real_t<Element>>());
  }
}

template <sparse_operand To>
void read_entries(const context& ctx, chunk_reader& reader, const file_header& header, To& to) {
  using index = typename triplet_index<To>::type;
  using element = typename To::value_type;
  constexpr row_storage kind = row_storage_for<To>;
  detail::blaming_the_file([&] {
    detail::store_arrays(ctx, reader.source().call_at(header.size_line), header.num_rows,
                         header.num_cols,
                         header.format == format::array
                             ? read_array_as_sparse<index, element>(ctx, reader, header, kind)
                             : read_coordinates<index, element>(ctx, reader, header, kind),
                         to);
  });
}

template <class To>
void read_entries(const context& ctx, chunk_reader& reader, const file_header& header, To& to) {
  using element = typename view_t<To>::value_type;
  const std::string& call = reader.source().call();
  if (header.format == format::coordinate) {
    auto arrays =
        read_coordinates<std::int64_t, element>(ctx, reader, header, row_storage::indices);
    detail::store_arrays(ctx, call, header.num_rows, header.num_cols, std::move(arrays), to);
    return;
  }
  using order = typename order_of<To>::type;
  const auto elements = read_array<element, order>(ctx, reader, header);
  if constexpr (dense_operand<To>) {
    const dense_view<const element, host_memory, order> dense(
        header.num_rows, header.num_cols,
        dense_shape<order>(header.num_rows, header.num_cols).width, whole(elements));
    detail::store_dense(ctx, call, dense, to);
  } else {
    detail::store_vector(ctx, call, input_of(call, whole(elements)), to);
  }
}

template <class To>
void read_matrix(const context& ctx, byte_source& source, To& to) {
  using view = view_t<To>;
  detail::require_destination(source.call(), to);
  chunk_reader reader(source);
  const file_header header = read_header(reader);
  require_field_storable<typename view::value_type>(source, header);
  const std::size_t entries =
      header.format == format::array ? header.num_rows * header.num_cols : header.num_listed;
  detail::require_sizes_storable(source.call_at(header.size_line), header.num_rows, header.num_cols,
                                 entries, to);
  mtx::read_entries(ctx, reader, header, to);
  detail::wait_for_stream(ctx, typename view::memory_space{});
}

}  // namespace spla::detail::mtx
