// Goes between CSR's offsets and COO's row indices, takes out a matrix's diagonal, and counts what
// the padded formats would need.
#pragma once

#include <spla/algebra/assemble.h>
#include <spla/algebra/format_counts.h>
#include <spla/algebra/kept_entries.h>
#include <spla/formats/store_triplets.h>

#include <concepts>
#include <cstddef>
#include <string_view>

namespace spla {
namespace detail {

// to[k] is how many of the ascending values are below k + shift.
template <class From, class To>
struct offsets_of_sorted {
  const From* values;
  std::size_t count;
  std::size_t shift;
  To* to;

  SPLA_HOST_DEVICE void operator()(std::size_t k) const {
    to[k] = static_cast<To>(count_below(values, count, k + shift));
  }
};

template <class From, class Space, class Output>
void store_counts(const context& ctx, std::string_view call, array_view<const From, Space> values,
                  std::size_t shift, std::size_t size, Output& output) {
  using element = typename view_t<Output>::value_type;
  static_assert(std::integral<From> && std::integral<element>,
                "spla: offsets and indices must be integers");
  require_index_fits<element>(call, shift == 0 ? "the number of entries" : "the number of rows",
                              values.size());
  const buffer<element, Space> counts(ctx, size);
  detail::for_each(
      ctx, Space{}, size,
      offsets_of_sorted<From, element>{values.raw_data(), values.size(), shift, counts.data()});
  detail::store_vector(ctx, call, input_of(call, whole(counts)), output);
}

template <class Index, class Value>
struct copy_if_diagonal {
  entry_reader<Index, Value> entries;
  Value* diagonal;

  SPLA_HOST_DEVICE void operator()(std::size_t k) const {
    if (entries.row(k) != entries.column(k)) return;
    detail::write(diagonal[entries.row(k)], entries.value(k));
  }
};

template <class Slots, class Sum>
struct sum_row_diagonal {
  Slots csr;
  Sum* diagonal;

  SPLA_HOST_DEVICE void operator()(std::size_t row) const {
    compute_t<Sum> sum{};
    for (auto k = csr.offsets[row]; k < csr.offsets[row + 1]; ++k) {
      if (static_cast<std::size_t>(csr.columns[k]) == row) sum += detail::cast<Sum>(csr.values[k]);
    }
    detail::write(diagonal[row], sum);
  }
};

template <class Elements, class Sum>
struct copy_dense_diagonal {
  Elements elements;
  Sum* diagonal;

  SPLA_HOST_DEVICE void operator()(std::size_t i) const {
    detail::write(diagonal[i], elements(i, i));
  }
};

template <class Target, class Matrix>
auto diagonal_of(const context& ctx, std::string_view call, const Matrix& A) {
  using space = typename Matrix::memory_space;
  using sum = sum_t<typename Matrix::value_type, Target>;
  buffer<sum, space> diagonal(ctx, lesser(A.num_rows, A.num_cols));
  detail::clear_bytes(ctx, whole(diagonal));
  if constexpr (dense_operand<Matrix>) {
    detail::for_each(ctx, space{}, diagonal.size(),
                     copy_dense_diagonal<elements_t<Matrix>, sum>{elements_of(A), diagonal.data()});
  } else if constexpr (has_format<Matrix, csr_format>) {
    require_no_fault(call, detail::structure_fault(ctx, A));
    // A matrix with no entries may come without offsets.
    if (A.num_entries == 0) return diagonal;
    detail::store_results<sum>(ctx, call, whole(diagonal), false, [&](const auto& sums) {
      detail::for_each(
          ctx, space{}, diagonal.size(),
          sum_row_diagonal<decltype(slots_of(A)), working_t<sum>>{slots_of(A), sums.raw_data()});
    });
  } else {
    const auto entries = detail::merged_entries<Target>(ctx, call, A);
    detail::for_each(ctx, space{}, entries.values.size(),
                     copy_if_diagonal<typename triplet_index<Matrix>::type, sum>{
                         detail::reader_of(entries), diagonal.data()});
  }
  return diagonal;
}

}  // namespace detail

/// Gives `indices` the row of each entry: offsets 0 2 2 3 make 0 0 2. An owner or a std or Thrust
/// vector is resized to the last offset; a view must have that size.
///
/// Waits. Throws `format_exception` unless the offsets start at 0 and never fall, and
/// `invalid_input_exception` for a view of the wrong size or too many rows for its type; `indices`
/// is then as it was.
template <vector_operand Offsets, vector_operand Indices>
void offsets_to_indices(const context& ctx, const Offsets& offsets, Indices&& indices) {
  using namespace detail;
  constexpr const char* call = "offsets_to_indices";
  const contiguous_input<space_of<input_t<Offsets>>, input_t<Offsets>> given(
      ctx, call, input_of(call, offsets));
  const auto all = given.view();
  const auto ends = all.empty() ? all : all.subarray(1, all.size() - 1);
  const auto entries =
      static_cast<std::size_t>(all.empty() ? 0 : element_at(ctx, all, all.size() - 1));
  require_no_fault(call, offsets_fault(ctx, all, entries));
  store_counts(ctx, call, ends, 1, entries, indices);
}

template <vector_operand Offsets, vector_operand Indices>
void offsets_to_indices(const Offsets& offsets, Indices&& indices) {
  spla::offsets_to_indices(default_context(), offsets, indices);
}

/// The reverse of `offsets_to_indices`. `offsets` is never resized: its size, less one, is the
/// number of rows.
///
/// Waits. Throws `format_exception` unless the indices ascend and are below that number, and
/// `invalid_input_exception` if there are too many for the offsets' type; `offsets` is then as it
/// was.
template <vector_operand Indices, vector_operand Offsets>
void indices_to_offsets(const context& ctx, const Indices& indices, Offsets&& offsets) {
  using namespace detail;
  using space = space_of<input_t<Indices>>;
  constexpr const char* call = "indices_to_offsets";
  const contiguous_input<space, input_t<Indices>> given(ctx, call, input_of(call, indices));
  const auto rows = given.view();
  const std::size_t size = std::size(offsets);
  if (!rows.empty()) {
    if (size == 0) fail(call, "offsets is empty but needs one element more than there are rows");
    require_no_fault(call, index_fault(ctx, "indices", rows, size - 1, "rows"));
    const next_is_less<typename input_t<Indices>::value_type> falls{given.data()};
    if (const std::size_t k = find_first(ctx, space{}, rows.size() - 1, falls);
        k + 1 != rows.size()) {
      fail<format_exception>(call, "indices falls from ", element_at(ctx, rows, k), " to ",
                             element_at(ctx, rows, k + 1), " after element ", k,
                             "; sort by row first");
    }
  }
  store_counts(ctx, call, rows, 0, size, offsets);
}

template <vector_operand Indices, vector_operand Offsets>
void indices_to_offsets(const Indices& indices, Offsets&& offsets) {
  spla::indices_to_offsets(default_context(), indices, offsets);
}

/// d[i] = A(i, i) for i below the lesser of A's two sizes, with duplicates added and 0 where
/// nothing is stored. d may have another space and type. Waits unless A is dense, and treats d and
/// throws as `convert` does.
template <matrix_operand Matrix, vector_operand Vector>
void extract_diagonal(const context& ctx, const Matrix& A, Vector&& d) {
  using namespace detail;
  constexpr const char* call = "extract_diagonal";
  const auto diagonal =
      diagonal_of<typename view_t<Vector>::value_type>(ctx, call, input_of(call, A));
  store_vector(ctx, call, input_of(call, whole(diagonal)), d);
}

template <matrix_operand Matrix, vector_operand Vector>
void extract_diagonal(const Matrix& A, Vector&& d) {
  spla::extract_diagonal(default_context(), A, d);
}

/// How many diagonals of a `rows` x `cols` matrix hold one of the given places, as DIA would need.
/// Waits. Throws `invalid_input_exception` if the arrays differ in size or an index is out of
/// range.
template <vector_operand Rows, vector_operand Columns>
std::size_t count_diagonals(const context& ctx, std::size_t rows, std::size_t cols,
                            const Rows& row_indices, const Columns& column_indices) {
  using namespace detail;
  if constexpr (require_one_space<input_t<Rows>, input_t<Columns>>()) {
    using space = space_of<input_t<Rows>, input_t<Columns>>;
    constexpr const char* call = "count_diagonals";
    require_size(call, "the number of rows", rows);
    require_size(call, "the number of columns", cols);
    const checked_places<space, Rows, Columns> given(ctx, call, rows, cols, row_indices,
                                                     column_indices);
    return count_occupied_diagonals<space>(ctx, given.at);
  } else {
    return 0;
  }
}

template <vector_operand Rows, vector_operand Columns>
std::size_t count_diagonals(std::size_t rows, std::size_t cols, const Rows& row_indices,
                            const Columns& column_indices) {
  return spla::count_diagonals(default_context(), rows, cols, row_indices, column_indices);
}

/// The length of the longest row, as ELL would need. Waits. Throws `format_exception` unless the
/// offsets start at 0 and never fall.
template <vector_operand Offsets>
std::size_t compute_max_entries_per_row(const context& ctx, const Offsets& row_offsets) {
  return detail::row_lengths<Offsets>(ctx, "compute_max_entries_per_row", row_offsets).longest();
}

template <vector_operand Offsets>
std::size_t compute_max_entries_per_row(const Offsets& row_offsets) {
  return spla::compute_max_entries_per_row(default_context(), row_offsets);
}

/// A width for HYB's ELL part: the least width that fewer than one row in `relative_speed`, or
/// fewer than `breakeven_threshold` rows, exceed. It is at most the longest row's length. Waits and
/// throws as `compute_max_entries_per_row`.
template <vector_operand Offsets>
std::size_t compute_optimal_entries_per_row(const context& ctx, const Offsets& row_offsets,
                                            float relative_speed = 3,
                                            std::size_t breakeven_threshold = 4096) {
  const detail::row_lengths<Offsets> lengths(ctx, "compute_optimal_entries_per_row", row_offsets);
  std::size_t low = 0;
  for (std::size_t high = lengths.longest(); low < high;) {
    const std::size_t width = low + (high - low) / 2;
    const std::size_t longer = lengths.longer_than(width);
    if (relative_speed * static_cast<float>(longer) < static_cast<float>(lengths.rows()) ||
        longer < breakeven_threshold) {
      high = width;
    } else {
      low = width + 1;
    }
  }
  return low;
}

template <vector_operand Offsets>
std::size_t compute_optimal_entries_per_row(const Offsets& row_offsets, float relative_speed = 3,
                                            std::size_t breakeven_threshold = 4096) {
  return spla::compute_optimal_entries_per_row(default_context(), row_offsets, relative_speed,
                                               breakeven_threshold);
}

}  // namespace spla
