// Some rows and columns of a matrix, as a new matrix.
#pragma once

#include <spla/convert.h>
#include <spla/detail/kept_entries.h>
#include <spla/detail/picked_lines.h>
#include <spla/index_range.h>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>

namespace spla {
namespace detail {

// An entry appears once for each time that its row is picked and each time that its column is.
template <class Index, class Value>
struct entry_copies {
  entry_reader<Index, Value> entries;
  std::size_t count;
  line_picks<Index> rows;
  line_picks<Index> columns;
  std::uint64_t* starts;

  SPLA_HOST_DEVICE void operator()(std::size_t k) const {
    const std::size_t down = k < count ? rows.times_picked(entries.row(k)) : 0;
    starts[k] = down == 0 ? 0 : down * columns.times_picked(entries.column(k));
  }
};

template <class Copies, class Writer>
struct write_entry_copy {
  Copies from;
  Writer write;

  SPLA_HOST_DEVICE void operator()(std::size_t place) const {
    const std::size_t k = detail::count_at_most(from.starts + 1, from.count, place);
    const std::size_t copy = place - from.starts[k];
    const std::size_t across = from.columns.times_picked(from.entries.column(k));
    write(place, from.rows.place_of(from.entries.row(k), copy / across),
          from.columns.place_of(from.entries.column(k), copy % across), from.entries.value(k));
  }
};

// Unique, and sorted if the choices ascend.
template <class Target, class Index, class Value, class Space>
triplets<Target, Value, Space> picked_entries(const context& ctx, std::string_view call,
                                              const triplets<Index, Value, Space>& all,
                                              line_picks<Index> rows, line_picks<Index> columns) {
  require_index_fits<Target>(call, "the number of rows", rows.count);
  require_index_fits<Target>(call, "the number of columns", columns.count);
  const std::size_t count = all.values.size();
  const buffer<std::uint64_t, Space> starts(ctx, count + 1);
  using copies_type = entry_copies<Index, Value>;
  const copies_type copies{detail::reader_of(all), count, rows, columns, starts.data()};
  detail::for_each(ctx, Space{}, count + 1, copies);
  detail::exclusive_scan(ctx, Space{}, whole(starts));
  const std::size_t total = detail::element_at(ctx, whole(starts), count);
  require_index_fits<Target>(call, "the number of entries", total);
  triplets<Target, Value, Space> picked(ctx, rows.count, columns.count, total);
  detail::for_each(ctx, Space{}, total,
                   write_entry_copy<copies_type, decltype(picked.write())>{copies, picked.write()});
  return picked;
}

}  // namespace detail

/// B(i, j) = A(rows[i], columns[j]). Each choice is an `index_range` or a vector of indices, in
/// either space, in any order and with repeats if wanted. B may be A, or have another format, space
/// and types. The work is done in A's space, and reads all of A.
///
/// Waits, and treats B and throws as `convert` does. Throws `invalid_input_exception` for a range
/// or an index outside A.
template <detail::matrix_operand Matrix, detail::line_choice Rows, detail::line_choice Columns,
          detail::matrix_operand Result>
void submatrix(const context& ctx, const Matrix& A, const Rows& rows, const Columns& columns,
               Result&& B) {
  using namespace detail;
  using space = typename Matrix::memory_space;
  using index = passing_index_t<Matrix, bare<Result>>;
  using element = typename bare<Result>::value_type;
  using lines = picked_lines<typename triplet_index<Matrix>::type, space>;
  constexpr const char* call = "submatrix";
  const lines down(ctx, call, "rows", rows, A.num_rows);
  const lines across(ctx, call, "columns", columns, A.num_cols);
  require_shape_storable(call, down.size(), across.size(), B);
  auto picked = picked_entries<index>(ctx, call, merged_entries<element>(ctx, call, A),
                                      down.picks(), across.picks());
  if constexpr (vector_operand<Rows> || vector_operand<Columns>) {
    const coordinates<index, index, space> at{picked.rows.data(), picked.columns.data(),
                                              picked.rows.size(), down.size(), across.size()};
    picked = sort_and_merge<index, sum_t<typename Matrix::value_type, element>>(
        ctx, call, at, picked.values.data());
  }
  store_triplets(ctx, call, std::move(picked), B);
}

template <detail::matrix_operand Matrix, detail::line_choice Rows, detail::line_choice Columns,
          detail::matrix_operand Result>
void submatrix(const Matrix& A, const Rows& rows, const Columns& columns, Result&& B) {
  spla::submatrix(default_context(), A, rows, columns, B);
}

}  // namespace spla
