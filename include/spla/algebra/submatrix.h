// Some rows and columns of a matrix, as a new matrix.
#pragma once

#include <spla/algebra/kept_entries.h>
#include <spla/algebra/picked_lines.h>
#include <spla/algebra/picked_rows.h>
#include <spla/formats/store_triplets.h>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>

namespace spla {
namespace detail {

// An entry appears once for each time that its row is picked and each time that its column is.
template <class Index, class Value, class Rows, class Columns>
struct entry_copies {
  entry_reader<Index, Value> entries;
  std::size_t count;
  Rows rows;
  Columns columns;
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
template <class Target, class Index, class Value, class Space, class Rows, class Columns>
triplets<Target, Value, Space> picked_entries(const context& ctx, std::string_view call,
                                              const triplets<Index, Value, Space>& all, Rows rows,
                                              Columns columns) {
  const std::size_t count = all.values.size();
  const buffer<std::uint64_t, Space> starts(ctx, count + 1);
  using copies_type = entry_copies<Index, Value, Rows, Columns>;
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

template <class Index, class Matrix, class Rows, class Columns, class To>
void store_picked_entries(const context& ctx, std::string_view call, const Matrix& A, Rows& down,
                          Columns& across, To& to) {
  using element = typename To::value_type;
  const auto all = detail::merged_entries<element>(ctx, call, A);
  down.rank(ctx, all.values.size());
  across.rank(ctx, all.values.size());
  auto picked = detail::picked_entries<Index>(ctx, call, all, down.picks(), across.picks());
  if constexpr (!std::same_as<Rows, picked_range> || !std::same_as<Columns, picked_range>) {
    const coordinates<Index, Index, typename Matrix::memory_space> at{
        picked.rows.data(), picked.columns.data(), picked.rows.size(), down.size(), across.size()};
    picked = detail::sort_and_merge<Index, sum_t<typename Matrix::value_type, element>>(
        ctx, call, at, picked.values.data());
  }
  detail::store_triplets(ctx, call, std::move(picked), to);
}

}  // namespace detail

/// B(i, j) = A(rows[i], columns[j]). `rows` and `columns` are each an `index_range` or a vector of
/// indices, in either space, in any order and with repeats if wanted. B may be A, or have another
/// format, space and types. The work is done in A's space. Of CSR it reads and checks only the
/// chosen rows; any other format is read whole.
///
/// Waits, and treats B and throws as `convert` does. Throws `invalid_input_exception` for a range
/// or an index outside A.
template <matrix_operand Matrix, index_selection Rows, index_selection Columns,
          matrix_operand Result>
void submatrix(const context& ctx, const Matrix& A, const Rows& rows, const Columns& columns,
               Result&& B) {
  using namespace detail;
  using space = typename Matrix::memory_space;
  using index = passing_index_t<Matrix, bare<Result>>;
  using number = typename triplet_index<Matrix>::type;
  constexpr const char* call = "submatrix";
  const auto matrix = input_of(call, A);
  picked_lines<Rows, number, space> down(ctx, call, "rows", rows, A.num_rows);
  picked_lines<Columns, number, space> across(ctx, call, "columns", columns, A.num_cols);
  require_shape_storable(call, down.size(), across.size(), B);
  require_index_fits<index>(call, "the number of rows", down.size());
  require_index_fits<index>(call, "the number of columns", across.size());
  if constexpr (has_format<Matrix, csr_format>) {
    store_picked_rows<index>(ctx, call, matrix, down, across, B);
  } else {
    store_picked_entries<index>(ctx, call, matrix, down, across, B);
  }
}

template <matrix_operand Matrix, index_selection Rows, index_selection Columns,
          matrix_operand Result>
void submatrix(const Matrix& A, const Rows& rows, const Columns& columns, Result&& B) {
  spla::submatrix(default_context(), A, rows, columns, B);
}

}  // namespace spla
