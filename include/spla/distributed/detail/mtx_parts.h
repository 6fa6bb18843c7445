// Parses a Matrix Market file's entries on several ranks.
#pragma once

#include <spla/distributed/detail/row_collector.h>
#include <spla/distributed/detail/shared_file.h>
#include <spla/io/detail/mtx_read.h>

#include <array>
#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>

namespace spla::detail::mtx {

// Stands for a `bucket_filler`.
template <class Element>
struct entry_finder {
  using value = compute_t<Element>;

  typename row_collector<Element>::finder found;
  bool transposes;
  std::atomic<std::uint64_t>* hash_of_all;  // in any order; null if none is wanted
  std::uint64_t hash_of_chunk = 0;

  void add(std::size_t row, std::size_t column, const value& entry, bool is_mirror) {
    if (hash_of_all != nullptr) {
      const auto parts = std::bit_cast<std::array<std::uint64_t, 2>>(cast<complex<double>>(entry));
      hash_of_chunk += split_mix(split_mix(parts[0], row), split_mix(parts[1], column));
    }
    if (transposes) std::swap(row, column);
    found.add(row, column, entry, is_mirror);
  }

  auto finish_chunk() {
    if (hash_of_all != nullptr) *hash_of_all += std::exchange(hash_of_chunk, 0);
    return found.finish_chunk();
  }
};

// A value's place in an array file follows from those before it, so this must see them in order.
template <class Element>
struct placed_array_parser {
  file_header header;
  entry_finder<Element> entries;
  std::size_t before;  // values
  std::size_t column = column_of(header, before);
  std::size_t row =
      first_listed_row(header.symmetry, column) + before - listed_in_columns(header, column);

  void parse_entry(line_cursor& line) {
    const auto value = finish_entry<compute_t<Element>>(line, header);
    if (row >= header.num_rows || column >= header.num_cols) return;  // refused once counted
    mtx::add_listed(entries, header.symmetry, row, column, value);
    if (++row == header.num_rows) row = first_listed_row(header.symmetry, ++column);
  }

  auto finish_chunk() { return entries.finish_chunk(); }
};

struct counting_parser {
  static void parse_entry(line_cursor& /*line*/) {}
  static no_scratch finish_chunk() { return {}; }
};

template <class Chunks>
std::size_t entries_in(const Chunks& chunks) {
  std::size_t count = 0;
  for (const chunk_log& chunk : chunks) count += chunk.entries;
  return count;
}

// Parses the rest of the reader into the collector, and returns how many entries that had.
template <class Element>
std::size_t find_entries(chunk_reader& reader, const file_header& header, const entry_list& list,
                         std::size_t values_before, const entry_finder<Element>& finder,
                         row_collector<Element>& collector) {
  using coordinates = coordinate_parser<std::int64_t, compute_t<Element>, entry_finder<Element>>;
  auto chunks =
      header.format == format::array
          ? detail::parse_chunks(reader, list,
                                 placed_array_parser<Element>{header, finder, values_before}, true)
          : detail::parse_chunks(reader, list, coordinates{header, finder});
  for (auto& chunk : chunks) collector.keep(std::move(chunk.data));
  return entries_in(chunks);
}

// Where the first line that starts at or after `place` does.
inline std::size_t next_line_start(range_source& file, std::size_t place) {
  std::string text(256, '\0');
  file.between(place - 1);
  for (std::size_t at = place - 1;;) {
    const std::size_t count = file.read(text.data(), text.size());
    if (count == 0) return file.size();
    const std::size_t end = text.find_first_of("\n\r");
    if (end < count) return at + end + 1;
    at += count;
  }
}

// Each rank parses an equal share of the bytes from `first` on. Returns false if the file has a
// fault, whose line only a read from the start can name. Collective.
template <class Element>
bool find_own_entries(rank_group& group, range_source& file, std::size_t first,
                      const file_header& header, const entry_finder<Element>& finder,
                      row_collector<Element>& collector) {
  const auto start_of = [&](int rank) {
    if (rank == 0) return first;
    return next_line_start(file, first + share_start(file.size() - first, group, rank));
  };
  const std::size_t start = start_of(group.rank());
  const std::size_t end = start_of(group.rank() + 1);
  entry_list list = entries_after(header);
  list.is_part = true;
  std::size_t count = 0;
  const auto is_faulty = [&](const auto& parse) {
    bool has_fault = false;
    try {
      chunk_reader reader(file.between(start, end));
      count = parse(reader);
    } catch (const io_exception&) {
      has_fault = true;
    }
    auto total = static_cast<double>(count);
    group.add_up(std::as_writable_bytes(std::span(&total, 1)));
    return group.any(has_fault || total != static_cast<double>(header.num_listed));
  };
  if (header.format == format::array && is_faulty([&](chunk_reader& reader) {
        return entries_in(detail::parse_chunks(reader, list, counting_parser{}));
      })) {
    return false;
  }
  const std::size_t before = count_before(group, count);
  return !is_faulty([&](chunk_reader& reader) {
    return mtx::find_entries(reader, header, list, before, finder, collector);
  });
}

}  // namespace spla::detail::mtx
