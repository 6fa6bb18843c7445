// A rank's rows as two matrices: the entries in its own columns, and those in other ranks'.
#pragma once

#include <spla/backend/common/product_rows.h>
#include <spla/formats/csr_adapter.h>
#include <spla/formats/csr_matrix.h>
#include <spla/primitives/copy_elements.h>

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

namespace spla::detail {

// Ascending numbers, each once.
struct number_set {
  const std::uint64_t* numbers;
  std::size_t size;

  [[nodiscard]] SPLA_HOST_DEVICE std::size_t count_below(std::size_t limit) const {
    return detail::count_below(numbers, size, limit);
  }
};

template <class Space>
number_set as_set(const buffer<std::uint64_t, Space>& numbers) {
  return {numbers.data(), numbers.size()};
}

template <class Given>
struct is_remote_entry {
  const Given* columns;
  std::size_t first;
  std::size_t count;

  SPLA_HOST_DEVICE bool operator()(std::size_t k) const {
    return static_cast<std::size_t>(columns[k]) - first >= count;
  }
};

template <class Given>
struct find_row_of_entry {
  const Given* offsets;
  std::size_t rows;
  const std::uint64_t* entries;
  std::uint64_t* found;

  SPLA_HOST_DEVICE void operator()(std::size_t k) const {
    found[k] = detail::count_at_most(offsets + 1, rows, entries[k]);
  }
};

template <class From>
struct pick_number {
  const std::uint64_t* places;
  const From* from;
  std::uint64_t* picked;

  SPLA_HOST_DEVICE void operator()(std::size_t k) const {
    picked[k] = static_cast<std::uint64_t>(from[places[k]]);
  }
};

struct is_new_number {
  const std::uint64_t* sorted;

  SPLA_HOST_DEVICE bool operator()(std::size_t k) const {
    return k == 0 || sorted[k] != sorted[k - 1];
  }
};

template <class Given, class Index, std::size_t Stretch>
struct split_offsets {
  const Given* offsets;
  std::size_t rows;
  number_set remote;
  number_set border;
  Index* own;
  Index* of_border;

  // A row with remote entries writes its offset in the remote matrix, and so does the end.
  SPLA_HOST_DEVICE void operator()(std::size_t task) const {
    std::size_t before = remote.count_below(offsets[task * Stretch]);
    std::size_t place = border.count_below(task * Stretch);
    for (std::size_t row = task * Stretch; row < lesser(rows + 1, (task + 1) * Stretch); ++row) {
      const auto start = static_cast<std::size_t>(offsets[row]);
      while (before < remote.size && remote.numbers[before] < start) ++before;
      own[row] = static_cast<Index>(start - before);
      if (row == rows || (place < border.size && border.numbers[place] == row))
        of_border[place++] = static_cast<Index>(before);
    }
  }
};

// Writes what convert(element, is_remote) makes of each entry to the matrix that it belongs to.
template <class From, class To, class Convert, std::size_t Stretch>
struct split_entries {
  const From* from;
  std::size_t count;
  number_set remote;
  Convert convert;
  To* own;
  To* others;

  SPLA_HOST_DEVICE void operator()(std::size_t task) const {
    std::size_t before = remote.count_below(task * Stretch);
    for (std::size_t k = task * Stretch; k < lesser(count, (task + 1) * Stretch); ++k) {
      const bool is_remote = before < remote.size && remote.numbers[before] == k;
      detail::write(is_remote ? others[before] : own[k - before],
                    convert(detail::read(from[k]), is_remote));
      before += is_remote ? 1 : 0;
    }
  }
};

struct renumber_column {
  std::size_t first;
  number_set halo;

  SPLA_HOST_DEVICE std::size_t operator()(std::size_t column, bool is_remote) const {
    return is_remote ? halo.count_below(column) : column - first;
  }
};

struct keep_value {
  template <class T>
  SPLA_HOST_DEVICE T operator()(T value, bool /*is_remote*/) const {
    return value;
  }
};

// Both keep the order and the duplicates of the CSR that they were made from.
template <class Index, class T, class Space>
class split_rows {
  using numbers = buffer<std::uint64_t, Space>;

 public:
  csr_matrix<Index, T, Space> own;     // columns count from the rank's first
  csr_matrix<Index, T, Space> remote;  // of the border rows and the halo's columns alone
  numbers border_rows;                 // those that have a remote entry
  std::vector<std::uint64_t> halo_columns;

  // A is valid and has offsets. The rank's own columns are `count` from `first`. Waits.
  template <class Given>
  split_rows(const context& ctx, std::string_view call, const const_csr_view<Given, T, Space>& A,
             std::size_t first, std::size_t count, pattern_mark mark = {})
      : mark_(std::move(mark)) {
    const Given* const offsets = A.row_offsets.raw_data();
    const Given* const columns = A.column_indices.raw_data();
    require_index_fits<Index>(call, "the number of this rank's rows", A.num_rows);
    require_index_fits<Index>(call, "the number of this rank's columns", count);
    require_index_fits<Index>(call, "the number of this rank's entries", A.num_entries);

    remote_entries_ =
        detail::select(ctx, Space{}, A.num_entries, is_remote_entry<Given>{columns, first, count});
    const number_set moved = as_set(remote_entries_);
    const numbers rows(ctx, moved.size);
    detail::for_each(ctx, Space{}, moved.size,
                     find_row_of_entry<Given>{offsets, A.num_rows, moved.numbers, rows.data()});
    border_rows = distinct(ctx, rows);
    const numbers halo = distinct_remote_columns(ctx, columns, A.num_cols);
    halo_columns = detail::download(ctx, halo);

    own = {ctx, A.num_rows, count, A.num_entries - moved.size};
    remote = {ctx, border_rows.size(), halo.size(), moved.size};
    detail::for_each(ctx, Space{}, ceil_div(A.num_rows + 1, stretch),
                     split_offsets<Given, Index, stretch>{
                         offsets, A.num_rows, moved, as_set(border_rows),
                         own.row_offsets.raw_data(), remote.row_offsets.raw_data()});
    split(ctx, A.column_indices, renumber_column{first, as_set(halo)},
          own.column_indices.raw_data(), remote.column_indices.raw_data());
    take_values(ctx, A.values);
    remote_entries_.detach();
    border_rows.detach();
    detail::wait_for_stream(ctx, Space{});
  }

  [[nodiscard]] const pattern_mark& mark() const { return mark_; }

  // The values must come from a matrix with the same pattern.
  void take_values(const context& ctx, array_view<const T, Space> values) {
    split(ctx, values, keep_value{}, own.values.raw_data(), remote.values.raw_data());
  }

 private:
  static constexpr std::size_t stretch = any_on_device<Space> ? 1 : 64;  // that share a search

  template <class From, class Convert, class To>
  void split(const context& ctx, array_view<const From, Space> from, const Convert& convert,
             To* to_own, To* to_remote) const {
    detail::for_each(
        ctx, Space{}, ceil_div(from.size(), stretch),
        split_entries<From, To, Convert, stretch>{
            from.raw_data(), from.size(), as_set(remote_entries_), convert, to_own, to_remote});
  }

  template <class From>
  static numbers pick(const context& ctx, const numbers& places, const From* from) {
    numbers picked(ctx, places.size());
    detail::for_each(ctx, Space{}, places.size(),
                     pick_number<From>{places.data(), from, picked.data()});
    return picked;
  }

  template <class Given>
  numbers distinct_remote_columns(const context& ctx, const Given* columns,
                                  std::size_t limit) const {
    numbers sorted = pick(ctx, remote_entries_, columns);
    numbers unused(ctx, sorted.size());
    detail::clear_bytes(ctx, whole(unused));
    detail::sort_pairs(ctx, sorted, unused, bits_below(limit));
    return distinct(ctx, sorted);
  }

  static numbers distinct(const context& ctx, const numbers& sorted) {
    return pick(ctx, detail::select(ctx, Space{}, sorted.size(), is_new_number{sorted.data()}),
                sorted.data());
  }

  pattern_mark mark_;
  numbers remote_entries_;  // their places among the given ones
};

}  // namespace spla::detail
