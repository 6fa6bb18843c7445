// Whether the ranks can each take a part of a file, and how they write one together.
#pragma once

#include <spla/distributed/gather.h>
#include <spla/io/detail/binary_format.h>
#include <spla/io/detail/destination.h>
#include <spla/io/detail/file_range.h>
#include <spla/io/detail/file_sink.h>

#include <array>
#include <climits>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <numeric>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

namespace spla::detail {

// Reads to the source's end.
inline checksum checksum_of_rest(byte_source& source) {
  checksum sum;
  std::string bytes(std::size_t{1} << 18U, '\0');
  while (const std::size_t count = source.read(bytes.data(), bytes.size()))
    sum.add({bytes.data(), count});
  return sum;
}

// Where a rank's share of so many things starts.
inline std::size_t share_start(std::size_t count, const rank_group& group, int rank) {
  const auto ranks = static_cast<std::size_t>(group.size());
  return count / ranks * rank + lesser<std::size_t>(count % ranks, rank);
}

// The sum of the earlier ranks' counts. Collective.
inline std::size_t count_before(rank_group& group, std::size_t own) {
  group.agree();
  const std::vector<std::size_t> all = group.values_of_all(own);
  return std::reduce(all.begin(), all.begin() + group.rank());
}

// Null unless every rank has the same regular file, and it is not gzipped. Copies are compared by
// their checksums. Collective.
inline std::unique_ptr<range_source> open_shared(rank_group& group, std::string_view call,
                                                 const std::filesystem::path& path) {
  std::error_code ignored;
  if (group.any(!std::filesystem::is_regular_file(path, ignored))) return nullptr;
  auto file = std::make_unique<range_source>(call, path);
  std::string start(2, '\0');
  file->read(start.data(), start.size());
  if (group.any(start == "\x1F\x8B")) return nullptr;
  const auto differs = [&](const auto& own) {
    group.agree();
    return group.any(own != group.value_of_rank(0, own));
  };
  const struct stat& status = file->status();
  const std::array<std::int64_t, 3> identity{static_cast<std::int64_t>(status.st_ino),
                                             status.st_ctim.tv_sec, status.st_ctim.tv_nsec};
  if (differs(file->size()) ||
      (differs(identity) && differs(checksum_of_rest(file->between(0)).value()))) {
    return nullptr;
  }
  file->between(0);
  return file;
}

// Calls write(a range_sink) on every rank, and then puts the file in place of the one at rank 0's
// path. Returns false, with nothing written, unless that is a plain file that all ranks can reach.
// Collective.
template <class Write>
bool write_shared(rank_group& group, const std::string& call, const std::filesystem::path& path,
                  const Write& write) {
  std::unique_ptr<replacing_file> file;
  std::array<char, PATH_MAX> name{};
  std::error_code ignored;
  group.together([&] {
    if (group.rank() != 0 || has_gzip_name(path) || std::filesystem::is_other(path, ignored))
      return;
    file = std::make_unique<replacing_file>(call, path);
    if (file->temporary().empty()) return;
    std::filesystem::absolute(file->temporary()).string().copy(name.data(), name.size() - 1);
  });
  range_sink part(call, group.value_of_rank(0, name).data());
  if (group.any(!part.is_open())) return false;
  group.together([&] {
    write(part);
    part.finish();
  });
  group.together([&] {
    if (file) file->finish();
  });
  return true;
}

// This rank's entries, by their places in the whole, sorted and without duplicates.
template <distributed_matrix_operand Matrix>
auto sorted_own_entries(const context& ctx, std::string_view call, const Matrix& A) {
  coo_matrix<std::int64_t, compute_t<typename Matrix::value_type>, host_memory> sorted;
  detail::convert(ctx, call, input_of(call, detail::own_entries(ctx, call, A)), sorted);
  return sorted;
}

// How a file of some shape is shared out, and where the rank's rows of it go. All is collective.
template <class Target>
class file_target {
  using element = typename Target::value_type;
  static constexpr bool is_vector = distributed_vector_operand<Target>;

 public:
  distributed::partition rows;
  std::size_t cols;
  bool transposes;  // a vector may be a row
  std::conditional_t<is_vector, array1d<element, host_memory>,
                     csr_matrix<std::int64_t, element, typename Target::memory_space>>
      own;

  // `call` names the place of the file's sizes.
  file_target(const std::string& call, const Target& target, std::size_t file_rows,
              std::size_t file_cols)
      : rows(row_partition_of(target)),
        cols(is_vector ? 1 : file_cols),
        transposes(is_vector && file_cols != 1) {
    if constexpr (is_vector) {
      blaming_the_file([&] { detail::require_shape_storable(call, file_rows, file_cols, own); });
      if (group_of(call, rows).any(file_rows * file_cols != rows.size()))
        rows = partition_access::even(call, rows, file_rows * file_cols);
    } else {
      rows = partition_access::even(call, rows, file_rows);
      columns_ = partition_access::even(call, rows, cols);
      blaming_the_file([&] {
        require_index_fits<typename Target::index_type>(
            call, "a rank's share of the rows or columns",
            greater(rows.local_size(), columns_.local_size()));
      });
    }
    require_memory(call, "rows", rows.local_size(), sizeof(std::int64_t));
  }

  [[nodiscard]] Target finish(const context& ctx, [[maybe_unused]] const Target& target) {
    if constexpr (is_vector) {
      return Target(ctx, rows, own);
    } else {
      return matrix_access::consuming(ctx, rows, columns_, own, target);
    }
  }

 private:
  distributed::partition columns_;
};

}  // namespace spla::detail
