// Reads and writes a binary file on several ranks. The functions that take a group are collective.
#pragma once

#include <spla/distributed/detail/row_collector.h>
#include <spla/distributed/detail/shared_file.h>
#include <spla/io/binary.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace spla::detail::binary {

// Where a file's three arrays are. A dense file has only the last.
struct array_places {
  std::array<std::size_t, 4> starts{header_bytes};  // the checksum's too
  std::array<std::size_t, 3> ends{};                // before the padding

  array_places(std::string_view call, const io::binary_header& header) {
    const std::array counts{header.layout == layout::csr ? header.num_rows + 1 : header.num_entries,
                            header.num_entries, header.num_entries};
    for (std::size_t k = 0; k < counts.size(); ++k) {
      const std::size_t each = k == 2 ? header.value_bytes : header.index_bytes;
      // The factor keeps the sum of the three from overflowing.
      const std::size_t bytes =
          blaming_the_file([&] { return checked_product(call, counts.at(k), 4 * each) / 4; });
      ends.at(k) = starts.at(k) + bytes;
      starts.at(k + 1) = ends.at(k) + padding_after(bytes);
    }
  }

  std::size_t operator[](std::size_t k) const { return starts.at(k); }
};

// Whether the file has the right length, padding and checksum.
inline bool is_undamaged(rank_group& group, range_source& file, const array_places& places) {
  const std::size_t end = places[3];
  if (file.size() != end + checksum_bytes) return false;
  for (std::size_t k = 0; k < places.ends.size(); ++k) {
    std::string padding(places[k + 1] - places.ends.at(k), '\0');
    file.between(places.ends.at(k)).read(padding.data(), padding.size());
    if (padding.find_first_not_of('\0') != std::string::npos) return false;
  }
  const auto start_of = [&](int rank) {
    return header_bytes + share_start(end - header_bytes, group, rank);
  };
  const checksum own =
      checksum_of_rest(file.between(start_of(group.rank()), start_of(group.rank() + 1)));
  std::string stored(checksum_bytes, '\0');
  file.between(end).read(stored.data(), stored.size());
  group.agree();
  return group.combine(own).value() == integer_in(stored);
}

// One of the file's arrays, a piece at a time. Throws `io_exception` if an element does not fit.
template <class T>
class array_window {
 public:
  array_window(range_source& file, std::size_t place, std::size_t count, decoder<T> element)
      : file_(&file), place_(place), count_(count), element_(element) {}

  T operator[](std::size_t k) {
    if (k - first_ >= held_.size()) {
      first_ = k;
      held_.resize(lesser<std::size_t>(count_ - k, 16384));
      bytes_.resize(held_.size() * element_.bytes);
      file_->between(place_ + k * element_.bytes).read(bytes_.data(), bytes_.size());
      if (const std::size_t good = element_.run(bytes_.data(), held_); good != held_.size()) {
        fail<io_exception>(file_->call(), "element ", k + good,
                           " of an array is outside the range of ", number_type_name<real_t<T>>());
      }
    }
    return held_[k - first_];
  }

 private:
  range_source* file_;
  std::size_t place_;
  std::size_t count_;
  decoder<T> element_;
  std::size_t first_ = 0;
  std::vector<T> held_;
  std::string bytes_;
};

// Each rank takes its own rows of CSR, and an equal share of any other layout's entries. Zeros in a
// dense file are not entries.
template <class Target>
void read_own_entries(const context& ctx, rank_group& group, range_source& file,
                      const io::binary_header& header, file_target<Target>& to) {
  using element = typename Target::value_type;
  using value = compute_t<element>;
  using index = std::int64_t;
  const std::string& call = file.call();
  const std::size_t count = header.num_entries;
  const bool has_offsets = header.layout == layout::csr;
  const array_places places(call, header);
  const auto require = [&](bool holds) {
    if (holds) return;
    fail<io_exception>(call, "the entries must lie within the matrix, and be sorted by row and ",
                       "column, with no duplicates");
  };
  array_window<index> rows(file, places[0], has_offsets ? header.num_rows + 1 : count,
                           index_decoder<index>(header));
  array_window<index> columns(file, places[1], count, index_decoder<index>(header));
  array_window<value> values(file, places[2], count, value_decoder<value>(call, header));
  const auto start_of = [&](int rank) -> std::size_t {
    if (!has_offsets) return share_start(count, group, rank);
    return rows[share_start(header.num_rows, group, rank)];
  };
  const std::size_t first = start_of(group.rank());
  const std::size_t end = start_of(group.rank() + 1);
  require(first <= end && end <= count && start_of(0) == 0 && start_of(group.size()) == count);

  std::size_t row = share_start(header.num_rows, group, group.rank());
  const auto place_of = [&](std::size_t k) -> std::pair<std::size_t, std::size_t> {
    if (header.layout == layout::coo) return {rows[k], columns[k]};
    if (header.layout == layout::column_major) return {k % header.num_rows, k / header.num_rows};
    if (!has_offsets) return {k / header.num_cols, k % header.num_cols};
    while (std::cmp_less_equal(rows[row + 1], k)) ++row;
    return {row, columns[k]};
  };
  for (std::size_t i = row;
       has_offsets && i < share_start(header.num_rows, group, group.rank() + 1); ++i) {
    const index start = rows[i];
    require(start <= rows[i + 1]);
  }
  std::optional<std::pair<std::size_t, std::size_t>> previous;
  if (header.layout == layout::coo && first != 0) previous = place_of(first - 1);
  row_collector<element> collector(call, to.rows, count);
  collector.find_each(ctx, end - first, [&](std::size_t k, auto& found) {
    auto place = place_of(first + k);
    if (is_sparse(header.layout)) {
      require(place.first < header.num_rows && place.second < header.num_cols && previous < place);
      previous = place;
    } else if (distributed_matrix_operand<Target> && values[first + k] == value()) {
      return;
    }
    if (to.transposes) std::swap(place.first, place.second);
    found.add(place.first, place.second, values[first + k]);
  });
  collector.finish(ctx, to.cols, to.own);
}

// This rank's part of each of the file's arrays.
using own_arrays = std::array<std::string_view, 3>;

// Returns false if the ranks cannot share the file.
inline bool write_own_arrays(rank_group& group, const std::string& call,
                             const std::filesystem::path& path, const io::binary_header& header,
                             const own_arrays& arrays) {
  const array_places places(call, header);
  return detail::write_shared(group, call, path, [&](range_sink& file) {
    checksum all;
    for (std::size_t k = 0; k < arrays.size(); ++k) {
      const std::size_t before = count_before(group, arrays.at(k).size());
      const bool is_last = group.rank() + 1 == group.size();
      const std::string padding(is_last ? padding_after(before + arrays.at(k).size()) : 0, '\0');
      checksum own;
      file.from(places[k] + before);
      for (const std::string_view part : {arrays.at(k), std::string_view(padding)}) {
        own.add(part);
        file.write(part);
      }
      group.agree();
      all = all + group.combine(own);
    }
    if (group.rank() != 0) return;
    std::string trailer;
    append_integer(trailer, all.value(), checksum_bytes);
    file.from(0).write(encode(header));
    file.from(places[3]).write(trailer);
  });
}

template <class Source>
bool write_shares(const context& ctx, const std::string& call, const Source& source,
                  const std::filesystem::path& path) {
  using value = compute_t<typename Source::value_type>;
  const distributed::partition& rows = row_partition_of(source);
  rank_group& group = group_of(call, rows);
  io::binary_header header{rows.size(),  1, rows.size(), layout::vector, field_of<value>(),
                           sizeof(value)};
  if constexpr (distributed_vector_operand<Source>) {
    require_elements(call, "x", source);
    const array1d<value, host_memory> own(ctx, source.local());
    return write_own_arrays(group, call, path, header, {{{}, {}, bytes_of(own)}});
  } else {
    auto own = detail::sorted_own_entries(ctx, call, source);
    const std::size_t before = count_before(group, own.num_entries);
    header.num_cols = own.num_cols;
    header.num_entries = group.combine(own.num_entries);
    header.layout = header.num_rows < header.num_entries ? layout::csr : layout::coo;
    header.index_bytes = sizeof(std::int64_t);
    if (header.layout == layout::csr) {
      array1d<std::int64_t, host_memory> offsets(rows.local_size() +
                                                 (group.rank() + 1 == group.size() ? 1 : 0));
      for (std::size_t i = 0, k = 0; i < offsets.size(); ++i) {
        while (k < own.num_entries && std::cmp_less(own.row_indices[k], rows.first() + i)) ++k;
        offsets[i] = static_cast<std::int64_t>(before + k);
      }
      own.row_indices = std::move(offsets);
    }
    return write_own_arrays(
        group, call, path, header,
        {bytes_of(own.row_indices), bytes_of(own.column_indices), bytes_of(own.values)});
  }
}

}  // namespace spla::detail::binary
