// Reads and writes distributed matrices and vectors as Matrix Market files.
#pragma once

#include <spla/distributed/detail/mtx_parts.h>
#include <spla/io/matrix_market.h>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace spla {
namespace detail::mtx {

// The functions here are collective.

template <class Part>
void require_same_file(rank_group& group, const std::string& call, const char* name,
                       const Part& own) {
  group.agree();
  if (own == group.value_of_rank(0, own)) return;
  fail<io_exception>(call, "the ", name,
                     " is not the one that rank 0 read; every rank must read the same file");
}

// With a shared file, each rank parses its part, and a fault gives nothing. Otherwise each parses
// all of its own source, and keeps its rows.
template <class Target>
std::optional<Target> read_shares(const context& ctx, byte_source& source, range_source* shared,
                                  const Target& target) {
  using element = typename Target::value_type;
  rank_group& group = group_of(source.call(), row_partition_of(target));
  chunk_reader reader(source);
  const file_header header = read_header(reader);
  mtx::require_field_storable<element>(source, header);
  mtx::require_same_file<io::matrix_market_header>(group, source.call(), "header", header);
  file_target<Target> to(source.call_at(header.size_line), target, header.num_rows,
                         header.num_cols);
  {
    row_collector<element> collector(source.call(), to.rows, header.num_listed);
    std::atomic<std::uint64_t> hash = 0;
    const entry_finder<element> finder{
        {ctx, collector, shared == nullptr}, to.transposes, shared == nullptr ? &hash : nullptr};
    if (shared != nullptr) {
      const std::size_t first = shared->position() - reader.unread_bytes();
      if (!mtx::find_own_entries(group, *shared, first, header, finder, collector)) return {};
    } else {
      mtx::find_entries(reader, header, entries_after(header), 0, finder, collector);
      mtx::require_same_file(group, source.call(), "list of entries", hash.load());
    }
    if (header.format == format::array && header.symmetry == symmetry::skew_symmetric) {
      collector.find_each(ctx, to.rows.local_size(), [&](std::size_t i, auto& found) {
        found.add(to.rows.first() + i, to.rows.first() + i, {});
      });
    }
    collector.finish(ctx, to.cols, to.own);
  }
  return to.finish(ctx, target);
}

class counting_sink final : public byte_sink {
 public:
  std::size_t count = 0;

  void write(std::string_view bytes) override { count += bytes.size(); }
  void finish() override {}
};

// Each rank writes the lines of its `count` entries. Returns false if they cannot share the file.
template <class Entries>
bool write_own_lines(rank_group& group, const std::string& call, const std::filesystem::path& path,
                     const io::matrix_market_header& header, std::size_t count,
                     const Entries& entries) {
  const auto write = [&](byte_sink& sink) {
    if (group.rank() == 0) sink.write(header_text(header));
    detail::write_lines(sink, count, [&](std::string& text, std::size_t k) {
      mtx::append_entry(text, header, entries(k));
    });
  };
  return detail::write_shared(group, call, path, [&](range_sink& file) {
    counting_sink own;
    write(own);
    write(file.from(count_before(group, own.count)));
  });
}

template <class Source>
bool write_shares(const context& ctx, const std::string& call, const Source& source,
                  const std::filesystem::path& path) {
  using value = compute_t<typename Source::value_type>;
  constexpr field real_or_complex = complex_value<value> ? field::complex : field::real;
  const distributed::partition& rows = row_partition_of(source);
  rank_group& group = group_of(call, rows);
  io::matrix_market_header header{.num_rows = rows.size(),
                                  .num_cols = 1,
                                  .format = format::array,
                                  .field = std::integral<value> ? field::integer : real_or_complex};
  if constexpr (distributed_vector_operand<Source>) {
    require_elements(call, "x", source);
    const array1d<value, host_memory> own(ctx, source.local());
    return mtx::write_own_lines(group, call, path, header, own.size(), [&](std::size_t k) {
      return placed_value<value>{rows.first() + k, 0, &own[k]};
    });
  } else {
    const auto own = detail::sorted_own_entries(ctx, call, source);
    header.num_cols = source.column_partition().size();
    header.format = format::coordinate;
    group.agree();
    header.num_listed = group.combine(own.num_entries);
    return mtx::write_own_lines(group, call, path, header, own.num_entries, [&](std::size_t k) {
      return coordinate_entries<std::int64_t, value>{&own}[k];
    });
  }
}

}  // namespace detail::mtx

namespace io::inline SPLA_ZLIB_TAG {

/// Reads a file into a distributed matrix or vector, on its communicator, with the entries and
/// errors of a read into a local one. Each rank parses a part of the file; of a gzipped one, each
/// parses all. Rows and columns are shared out evenly, except that a vector of the right size keeps
/// its partition. Collective, and waits. Also throws `io_exception` if the ranks' files differ.
/// After a throw, `target` is as it was on every rank.
template <distributed_operand Target>
void read_matrix_market_file(const context& ctx, Target& target,
                             const std::filesystem::path& path) {
  using namespace detail;
  constexpr const char* call = "io::read_matrix_market_file";
  rank_group& group = group_of(call, row_partition_of(target));
  std::optional<Target> found;
  group.together([&] {
    if (const auto shared = open_shared(group, call, path))
      found = mtx::read_shares(ctx, *shared, shared.get(), target);
    if (found) return;
    file_source source(call, path);
    found = mtx::read_shares(ctx, source, nullptr, target);
  });
  if (found) target = std::move(*found);
}

template <distributed_operand Target>
void read_matrix_market_file(Target& target, const std::filesystem::path& path) {
  io::read_matrix_market_file(detail::after_all_streams(typename Target::memory_space{}), target,
                              path);
}

/// Writes the file that a local matrix or vector would give, with each rank writing its own rows.
/// Only rank 0's path and options count. That rank gathers the whole, and needs the memory for it,
/// if an option is set, if the file is gzipped or a pipe, or if another rank cannot reach it.
/// Collective; the file is complete when any rank returns, and all throw if it cannot be written.
template <distributed_operand Source>
void write_matrix_market_file(const context& ctx, const Source& source,
                              const std::filesystem::path& path,
                              const matrix_market_options& options = {}) {
  using namespace detail;
  constexpr const char* call = "io::write_matrix_market_file";
  rank_group& group = group_of(call, row_partition_of(source));
  const bool has_options =
      options.format || options.field || options.symmetry != matrix_market_symmetry::general;
  group.together([&] {
    group.agree();
    require_one_partition(call, "the source", row_partition_of(source));
    if (!group.any(group.rank() == 0 && has_options) &&
        mtx::write_shares(ctx, call_on_file(call, path), source, path))
      return;
    detail::with_whole(ctx, call, source, 0, [&](const auto& all) {
      io::write_matrix_market_file(ctx, all, path, options);
    });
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
