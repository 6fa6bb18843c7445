// The second half of sorting a file's entries: each bucket is sorted by one thread, has its
// duplicates added in the order of the file, and goes straight into the result's arrays.
#pragma once

#include <spla/backend/host/run_tasks.h>
#include <spla/core/scalar.h>
#include <spla/io/detail/parse_chunks.h>
#include <spla/io/detail/parse_number.h>
#include <spla/io/detail/row_buckets.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <deque>
#include <limits>
#include <numeric>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

namespace spla::detail {

enum class row_storage : std::uint8_t { offsets, indices };

// The arrays of a CSR or COO matrix on the host.
template <class Index, class Element>
struct sparse_arrays {
  buffer<Index, host_memory> rows;
  buffer<Index, host_memory> columns;
  buffer<Element, host_memory> values;

  sparse_arrays(const context& ctx, row_storage kind, std::size_t num_rows, std::size_t entries)
      : rows(large_buffer<Index>(ctx, kind == row_storage::offsets ? num_rows + 1 : entries)),
        columns(large_buffer<Index>(ctx, entries)),
        values(large_buffer<Element>(ctx, entries)) {
    if (kind == row_storage::offsets) rows.data()[num_rows] = static_cast<Index>(entries);
  }
};

template <class Value>
bool sum_overflows(const Value& a, const Value& b) {
  if constexpr (complex_value<Value>) {
    return sum_overflows(a.real(), b.real()) || sum_overflows(a.imag(), b.imag());
  } else if constexpr (std::floating_point<Value>) {
    return std::isinf(a + b) && std::isfinite(a) && std::isfinite(b);
  } else {
    using limits = std::numeric_limits<Value>;
    return b > Value() ? a > limits::max() - b : a < limits::min() - b;
  }
}

// Stable, and quickest on the short or already sorted rows that most files have. Unlike
// std::stable_sort, it does not allocate for each row.
template <class Entry>
void sort_by_position(Entry* first, Entry* last, std::vector<Entry>& spare) {
  const auto precedes = [](const Entry& a, const Entry& b) {
    return a.row_in_bucket() != b.row_in_bucket() ? a.row_in_bucket() < b.row_in_bucket()
                                                  : a.column < b.column;
  };
  Entry* unsorted = std::is_sorted_until(first, last, precedes);
  if (last - first > 64 && unsorted != last) {
    Entry* right = first + (last - first) / 2;
    detail::sort_by_position(first, right, spare);
    detail::sort_by_position(right, last, spare);
    spare.assign(first, right);
    for (const Entry& left : spare) {
      while (right != last && precedes(*right, left)) *first++ = *right++;
      *first++ = left;
    }
    return;
  }
  for (; unsorted != last; ++unsorted) {
    const Entry moving = *unsorted;
    Entry* place = unsorted;
    for (; place != first && precedes(moving, place[-1]); --place) *place = place[-1];
    *place = moving;
  }
}

template <class Index, class Element>
class bucket_merger {
  using entry = bucket_entry<Index, compute_t<Element>>;
  using arrays = sparse_arrays<Index, Element>;

 public:
  using chunk_list = std::deque<parsed_chunk<bucketed_chunk<entry>>>;

  // `rows_before` is the number, in the file, of the store's first row.
  bucket_merger(std::string_view call, bucket_store<entry>& store, const chunk_list& chunks,
                row_storage kind, std::size_t rows_before = 0)
      : call_(call),
        store_(&store),
        chunks_(&chunks),
        kind_(kind),
        rows_before_(rows_before),
        starts_(store.buckets + 1) {
    for (const auto& chunk : chunks) {
      for (std::size_t b = 0; b < starts_.size(); ++b) starts_[b] += chunk.data.starts[b];
    }
  }

  // Empties the store.
  arrays merge(const context& ctx) {
    require_index_fits<Index>(call_, "the number of entries", starts_.back());
    arrays result(ctx, kind_, store_->num_rows, starts_.back());
    std::vector<std::size_t> kept(store_->buckets + 1);
    for (std::size_t shelf = 0; shelf < bucket_layout::shelves; ++shelf) {
      run_tasks<scratch>(store_->first_bucket(shelf), store_->first_bucket(shelf + 1),
                         [&](std::size_t bucket, scratch& space) {
                           kept[bucket + 1] = emit(bucket, sorted(bucket, space), result);
                         });
      store_->shelf_memory[shelf].clear();
    }
    std::partial_sum(kept.begin(), kept.end(), kept.begin());
    if (kept.back() == starts_.back()) return result;
    return without_gaps(ctx, result, kept);
  }

 private:
  struct scratch {
    std::vector<std::span<entry>> runs;
    std::vector<std::size_t> cell_ends;
    std::vector<entry> entries;
    std::vector<entry> spare;
  };

  // A counting sort into cells, then a sort of each. A cell is one row, unless the bucket has more
  // rows than entries: the work must not grow with the declared shape.
  std::span<const entry> sorted(std::size_t bucket, scratch& space) const {
    const std::size_t count = starts_[bucket + 1] - starts_[bucket];
    const auto cell_bits = lesser<unsigned>(store_->row_bits, std::bit_width(count));
    const unsigned shift = store_->row_bits - cell_bits;
    space.runs.clear();
    for (const auto& chunk : *chunks_) {
      const std::vector<std::uint32_t>& starts = chunk.data.starts;
      if (starts[bucket] == starts[bucket + 1]) continue;
      space.runs.push_back(chunk.data.bucket(*store_, bucket));
    }
    std::vector<std::size_t>& ends = space.cell_ends;
    ends.assign(std::size_t{1} << cell_bits, 0);
    for (const auto run : space.runs) {
      for (const entry& item : run) ++ends[item.row_in_bucket() >> shift];
    }
    std::exclusive_scan(ends.begin(), ends.end(), ends.begin(), std::size_t{0});
    if (space.entries.size() < count) space.entries.resize(count);
    entry* const entries = space.entries.data();
    for (const auto run : space.runs) {
      for (const entry& item : run) entries[ends[item.row_in_bucket() >> shift]++] = item;
    }
    std::size_t first = 0;
    for (const std::size_t last : ends) {
      detail::sort_by_position(entries + std::exchange(first, last), entries + last, space.spare);
    }
    return {entries, count};
  }

  // Writes a bucket at the offset it would have with no duplicates. Returns the number written.
  std::size_t emit(std::size_t bucket, std::span<const entry> entries, const arrays& to) const {
    const std::size_t first_row = store_->first_row(bucket);
    const bool has_offsets = kind_ == row_storage::offsets;
    Index* const rows = to.rows.data();
    std::size_t place = starts_[bucket];
    std::size_t next_row = first_row;
    for (std::size_t k = 0; k < entries.size(); ++place) {
      entry sum = entries[k];
      const std::size_t row = first_row + sum.row_in_bucket();
      for (++k; k < entries.size() && entries[k].is_at(sum); ++k) {
        add_duplicate(rows_before_ + row, sum, entries[k]);
      }
      if (has_offsets) {
        while (next_row <= row) rows[next_row++] = static_cast<Index>(place);
      } else {
        rows[place] = static_cast<Index>(row);
      }
      to.columns.data()[place] = sum.column;
      detail::write(to.values.data()[place], sum.value);
    }
    if (has_offsets) {
      std::fill(rows + next_row, rows + store_->first_row(bucket + 1), static_cast<Index>(place));
    }
    return place - starts_[bucket];
  }

  void add_duplicate(std::size_t row, entry& sum, const entry& duplicate) const {
    const auto column = static_cast<std::size_t>(sum.column);
    // Adding them would silently double a full matrix that was saved under a symmetric banner.
    if (sum.is_mirror() != duplicate.is_mirror()) {
      fail<io_exception>(call_, "both (", row + 1, ", ", column + 1, ") and (", column + 1, ", ",
                         row + 1, ") are listed, but the banner's symmetry makes one from the ",
                         "other; list one triangle, or make the banner say general");
    }
    if (detail::sum_overflows(sum.value, duplicate.value)) {
      fail<io_exception>(call_, "the entries at (", row + 1, ", ", column + 1,
                         ") add up to a value outside the range of ",
                         number_type_name<real_t<Element>>());
    }
    sum.value += duplicate.value;
  }

  // Closes the gaps that merged duplicates leave after their buckets.
  arrays without_gaps(const context& ctx, const arrays& from,
                      const std::vector<std::size_t>& kept) const {
    arrays to(ctx, kind_, store_->num_rows, kept.back());
    run_tasks(0, store_->buckets, [&](std::size_t bucket, no_scratch /*unused*/) {
      const auto move_down = [&](const auto& source, const auto& target) {
        std::copy_n(source.data() + starts_[bucket], kept[bucket + 1] - kept[bucket],
                    target.data() + kept[bucket]);
      };
      move_down(from.columns, to.columns);
      move_down(from.values, to.values);
      if (kind_ == row_storage::indices) {
        move_down(from.rows, to.rows);
        return;
      }
      const auto gap = static_cast<Index>(starts_[bucket] - kept[bucket]);
      for (std::size_t i = store_->first_row(bucket); i < store_->first_row(bucket + 1); ++i) {
        to.rows.data()[i] = from.rows.data()[i] - gap;
      }
    });
    return to;
  }

  std::string_view call_;
  bucket_store<entry>* store_;
  const chunk_list* chunks_;
  row_storage kind_;
  std::size_t rows_before_;
  std::vector<std::size_t> starts_;
};

}  // namespace spla::detail
