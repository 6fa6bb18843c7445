// Reads and writes distributed matrices and vectors in spla's binary format.
#pragma once

#include <spla/distributed/assemble.h>
#include <spla/distributed/detail/binary_parts.h>

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <utility>

namespace spla::io::inline SPLA_ZLIB_TAG {

/// Reads a binary file into a distributed matrix or vector, which is shared out as by
/// `read_matrix_market_file`. Each rank reads a part of the file. Rank 0 reads all of its own file,
/// and needs the memory for that, if it is gzipped or a pipe or if the ranks do not all have it.
/// Collective, and waits. Throws on every rank as a local read does; `target` is then as it was.
template <distributed_operand Target>
void read_binary_file(const context& ctx, Target& target, const std::filesystem::path& path) {
  using namespace detail;
  using element = typename Target::value_type;
  constexpr const char* call = "io::read_binary_file";
  rank_group& group = group_of(call, row_partition_of(target));
  Target found;
  group.together([&] {
    if (const auto shared = open_shared(group, call, path)) {
      const binary_header header = binary::read_header(*shared);
      // A damaged file goes the other way, which names the fault.
      if (binary::is_undamaged(group, *shared, {shared->call(), header})) {
        file_target<Target> to(shared->call(), target, header.num_rows, header.num_cols);
        binary::read_own_entries(ctx, group, *shared, header, to);
        found = to.finish(ctx, target);
        return;
      }
    }
    coo_matrix<std::int64_t, compute_t<element>, host_memory> all;
    if (group.rank() == 0) io::read_binary_file(ctx, all, path);
    group.agree();
    file_target<Target> to(call_on_file(call, path), target, group.value_of_rank(0, all.num_rows),
                           group.value_of_rank(0, all.num_cols));
    if (to.transposes) std::swap(all.row_indices, all.column_indices);
    const auto add = [&](std::size_t k, auto& finder) {
      finder.add(all.row_indices[k], all.column_indices[k], all.values[k]);
    };
    collect_rows<element>(ctx, call, to.rows, to.cols, all.num_entries, add, to.own);
    found = to.finish(ctx, target);
  });
  target = std::move(found);
}

template <distributed_operand Target>
void read_binary_file(Target& target, const std::filesystem::path& path) {
  io::read_binary_file(detail::after_all_streams(typename Target::memory_space{}), target, path);
}

/// Writes a binary file, with 64-bit indices. Otherwise as `write_matrix_market_file`.
template <distributed_operand Source>
void write_binary_file(const context& ctx, const Source& source,
                       const std::filesystem::path& path) {
  using namespace detail;
  constexpr const char* call = "io::write_binary_file";
  rank_group& group = group_of(call, row_partition_of(source));
  group.together([&] {
    group.agree();
    require_one_partition(call, "the source", row_partition_of(source));
    if (binary::write_shares(ctx, call_on_file(call, path), source, path)) return;
    detail::with_whole(ctx, call, source, 0,
                       [&](const auto& all) { io::write_binary_file(ctx, all, path); });
  });
}

template <distributed_operand Source>
void write_binary_file(const Source& source, const std::filesystem::path& path) {
  io::write_binary_file(detail::after_all_streams(typename Source::memory_space{}), source, path);
}

}  // namespace spla::io::inline SPLA_ZLIB_TAG
