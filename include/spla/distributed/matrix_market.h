// Reads and writes distributed matrices and vectors as Matrix Market files.
#pragma once

#include <spla/distributed/gather.h>
#include <spla/distributed/partition.h>
#include <spla/io/detail/mtx_read.h>
#include <spla/io/matrix_market.h>

#include <array>
#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <utility>

namespace spla::detail::mtx {

// Replaces a `bucket_filler`, and passes on only the entries in a range of rows.
template <class Value>
struct row_filter {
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
struct filtered_array_parser {
  file_header header;
  row_filter<Value> entries;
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
  row_filter<value> filter{{ctx, store}, rows.first(), count, transposes, &hash};
  const bool is_array = header.format == format::array;
  auto chunks = is_array ? detail::parse_chunks(reader, entries_after(header),
                                                filtered_array_parser<value>{header, filter}, true)
                         : detail::parse_chunks(
                               reader, entries_after(header),
                               coordinate_parser<index, value, row_filter<value>>{header, filter});
  if (is_array && header.symmetry == symmetry::skew_symmetric) {
    for (std::size_t i = 0; i < count; ++i) filter.kept.add(i, rows.first() + i, value(), false);
    chunks.emplace_back().data = filter.kept.finish_chunk();
  }
  bucket_merger<index, element> merger(reader.source().call(), store, chunks, row_storage_for<To>,
                                       rows.first());
  detail::store_arrays(ctx, size_line, count, cols, merger.merge(ctx), own);
  return hash;
}

}  // namespace spla::detail::mtx

namespace spla {
namespace detail::mtx {

// Collective.
template <class Part>
void require_same_file(rank_group& group, const std::string& call, const char* name,
                       const Part& own) {
  const Part first = group.value_of_rank(0, own);
  group.together([&] {
    if (own == first) return;
    fail<io_exception>(call, "the ", name,
                       " is not the one that rank 0 read; every rank must read the same file");
  });
}

// The two overloads are collective.
template <distributed_matrix_operand Matrix>
void read_shares(const context& ctx, chunk_reader& reader, const file_header& header, Matrix& A) {
  const std::string& call = reader.source().call();
  const auto rows = partition_access::even(call, A.row_partition(), header.num_rows);
  const auto columns = partition_access::even(call, rows, header.num_cols);
  csr_matrix<std::int64_t, typename Matrix::value_type, typename Matrix::memory_space> own;
  rank_group& group = group_of(call, rows);
  std::uint64_t hash = 0;
  group.together([&] {
    detail::blaming_the_file([&] {
      require_index_fits<typename Matrix::index_type>(
          reader.source().call_at(header.size_line), "a rank's share of the rows or columns",
          greater(rows.local_size(), columns.local_size()));
    });
    hash = read_own_rows(ctx, reader, header, rows, header.num_cols, false, own);
  });
  require_same_file(group, call, "list of entries", hash);
  A = Matrix(ctx, rows, columns, own, matrix_access::options(A));
}

template <distributed_vector_operand X>
void read_shares(const context& ctx, chunk_reader& reader, const file_header& header, X& x) {
  const std::string& call = reader.source().call();
  rank_group& group = group_of(call, x.partition());
  array1d<typename X::value_type, host_memory> own;
  group.together([&] {
    detail::blaming_the_file([&] {
      detail::require_shape_storable(reader.source().call_at(header.size_line), header.num_rows,
                                     header.num_cols, own);
    });
  });
  const std::size_t size = header.num_rows * header.num_cols;
  const distributed::partition runs = group.any(size != x.size())
                                          ? partition_access::even(call, x.partition(), size)
                                          : x.partition();
  std::uint64_t hash = 0;
  group.together(
      [&] { hash = read_own_rows(ctx, reader, header, runs, 1, header.num_cols != 1, own); });
  require_same_file(group, call, "list of entries", hash);
  x = X(ctx, runs, own);
}

}  // namespace detail::mtx

namespace io::inline SPLA_ZLIB_TAG {

/// Reads a file into a distributed matrix or vector, on its communicator, with the entries and
/// errors of a read into a local one. Every rank parses the whole file, and keeps only its own
/// rows. Rows and columns are shared out evenly, except that a vector of the right size keeps its
/// partition. Collective, and waits. Also throws `io_exception` if the ranks' files differ.
/// After a throw, `target` is as it was on every rank.
template <distributed_operand Target>
void read_matrix_market_file(const context& ctx, Target& target,
                             const std::filesystem::path& path) {
  using namespace detail;
  constexpr const char* call = "io::read_matrix_market_file";
  const distributed::partition before = row_partition_of(target);
  std::unique_ptr<file_source> source;
  std::unique_ptr<chunk_reader> reader;
  mtx::file_header header;
  rank_group& group = group_of(call, before);
  group.together([&] {
    source = std::make_unique<file_source>(call, path);
    reader = std::make_unique<chunk_reader>(*source);
    header = mtx::read_header(*reader);
    mtx::require_field_storable<typename Target::value_type>(*source, header);
  });
  mtx::require_same_file<matrix_market_header>(group, source->call(), "header", header);
  mtx::read_shares(ctx, *reader, header, target);
}

template <distributed_operand Target>
void read_matrix_market_file(Target& target, const std::filesystem::path& path) {
  io::read_matrix_market_file(detail::after_all_streams(typename Target::memory_space{}), target,
                              path);
}

/// Gathers a distributed matrix or vector on rank 0, which needs the memory for that, and writes it
/// as a local one is written. Only that rank's path and options count. Collective; the file is
/// complete when any rank returns, and all throw if it cannot be written.
template <distributed_operand Source>
void write_matrix_market_file(const context& ctx, const Source& source,
                              const std::filesystem::path& path,
                              const matrix_market_options& options = {}) {
  detail::with_whole(ctx, "io::write_matrix_market_file", source, 0, [&](const auto& all) {
    io::write_matrix_market_file(ctx, all, path, options);
  });
}

template <distributed_operand Source>
void write_matrix_market_file(const Source& source, const std::filesystem::path& path,
                              const matrix_market_options& options = {}) {
  io::write_matrix_market_file(detail::after_all_streams(typename Source::memory_space{}), source,
                               path, options);
}

}  // namespace io::inline SPLA_ZLIB_TAG
}  // namespace spla
