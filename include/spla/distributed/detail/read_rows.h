// Parses all of a Matrix Market file, and keeps one rank's rows.
#pragma once

#include <spla/distributed/partition.h>
#include <spla/io/detail/mtx_read.h>

#include <array>
#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <utility>

namespace spla::detail::mtx {

// Stands for a `bucket_filler`, and passes on the entries of some rows.
template <class Value>
struct row_window {
  bucket_filler<std::int64_t, Value> kept;
  std::size_t first;
  std::size_t count;
  bool transposes;
  std::atomic<std::uint64_t>* hash_of_all;  // of the other rows' entries too, in any order
  std::uint64_t hash_of_chunk = 0;

  void add(std::size_t row, std::size_t column, const Value& value, bool is_mirror) {
    const auto parts = std::bit_cast<std::array<std::uint64_t, 2>>(cast<complex<double>>(value));
    hash_of_chunk += split_mix(split_mix(parts[0], row), split_mix(parts[1], column));
    if (transposes) std::swap(row, column);
    if (row - first < count) kept.add(row - first, column, value, is_mirror);
  }

  auto finish_chunk() {
    *hash_of_all += std::exchange(hash_of_chunk, 0);
    return kept.finish_chunk();
  }
};

// A value's place in an array file follows from those before it, so this must see them in order.
template <class Value>
struct array_window_parser {
  file_header header;
  row_window<Value> entries;
  std::size_t row = first_listed_row(header.symmetry, 0);
  std::size_t column = 0;

  void parse_entry(line_cursor& line) {
    const auto value = finish_entry<Value>(line, header);
    if (row >= header.num_rows || column >= header.num_cols) return;  // refused once counted
    mtx::add_listed(entries, header.symmetry, row, column, value);
    if (++row == header.num_rows) row = first_listed_row(header.symmetry, ++column);
  }

  auto finish_chunk() { return entries.finish_chunk(); }
};

// Gives `own` this rank's rows of the file's matrix, or of its transpose, which has `cols` columns.
// Returns a hash of all the file's entries.
template <class To>
std::uint64_t read_own_rows(const context& ctx, chunk_reader& reader, const file_header& header,
                            const distributed::partition& rows, std::size_t cols, bool transposes,
                            To& own) {
  using element = typename To::value_type;
  using value = compute_t<element>;
  using index = std::int64_t;
  const std::size_t count = rows.local_size();
  const std::string size_line = reader.source().call_at(header.size_line);
  require_memory(size_line, "rows", count, sizeof(index));

  bucket_store<bucket_entry<index, value>> store(count, header.num_listed / rows.num_ranks());
  std::atomic<std::uint64_t> hash = 0;
  row_window<value> window{{ctx, store}, rows.first(), count, transposes, &hash};
  const bool is_array = header.format == format::array;
  auto chunks = is_array ? detail::parse_chunks(reader, entries_after(header),
                                                array_window_parser<value>{header, window}, true)
                         : detail::parse_chunks(
                               reader, entries_after(header),
                               coordinate_parser<index, value, row_window<value>>{header, window});
  if (is_array && header.symmetry == symmetry::skew_symmetric) {
    for (std::size_t i = 0; i < count; ++i) window.kept.add(i, rows.first() + i, value(), false);
    chunks.emplace_back().data = window.kept.finish_chunk();
  }
  bucket_merger<index, element> merger(reader.source().call(), store, chunks, row_storage_for<To>,
                                       rows.first());
  detail::store_arrays(ctx, size_line, count, cols, merger.merge(ctx), own);
  return hash;
}

}  // namespace spla::detail::mtx
