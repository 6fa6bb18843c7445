// Reads a binary file on the host, and stores it in any container or view.
#pragma once

#include <spla/io/detail/binary_arrays.h>
#include <spla/io/detail/destination.h>

#include <algorithm>
#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <utility>

namespace spla::detail::binary {

// A checksum proves that the file is undamaged, but not that its indices are valid.
template <class Index>
void require_sound(const context& ctx, std::string_view call, const io::binary_header& header,
                   array_view<const Index, host_memory> rows,
                   array_view<const Index, host_memory> columns) {
  const bool has_offsets = header.layout == layout::csr;
  require_no_fault<io_exception>(
      call, has_offsets ? detail::offsets_fault(ctx, rows, header.num_entries)
                        : detail::index_fault(ctx, "row_indices", rows, header.num_rows, "rows"));
  require_no_fault<io_exception>(
      call, detail::index_fault(ctx, "column_indices", columns, header.num_cols, "columns"));
  const auto row_is_unsorted = [&](std::size_t i) {
    const Index* const last = columns.raw_data() + rows[i + 1];
    return std::adjacent_find(columns.raw_data() + rows[i], last, std::greater_equal<>()) != last;
  };
  const coordinates<Index, Index, host_memory> at{rows.raw_data(), columns.raw_data(),
                                                  columns.size(), header.num_rows, header.num_cols};
  if (has_offsets
          ? detail::find_first(ctx, host_memory{}, at.num_rows, row_is_unsorted) != at.num_rows
          : !detail::is_in_order(ctx, at, entry_order::sorted_and_unique)) {
    fail<io_exception>(call, "the entries must be sorted by row and column, with no duplicates");
  }
}

template <class Index>
buffer<Index, host_memory> rows_of_offsets(const context& ctx, const Index* offsets,
                                           const io::binary_header& header) {
  auto rows = large_buffer<Index>(ctx, header.num_entries);
  detail::for_each(ctx, host_memory{}, header.num_rows, [&](std::size_t i) {
    std::fill(rows.data() + offsets[i], rows.data() + offsets[i + 1], static_cast<Index>(i));
  });
  return rows;
}

template <class Index, class Element>
sparse_arrays<Index, Element> read_sparse(const context& ctx, byte_source& source,
                                          const io::binary_header& header, decoder<Element> value,
                                          row_storage wanted, bool ends_source) {
  const bool has_offsets = header.layout == layout::csr;
  const decoder<Index> index = index_decoder<Index>(header);
  array_reader reader(ctx, source);
  sparse_arrays<Index, Element> arrays(ctx, row_storage::indices, 0, 0);
  arrays.rows = has_offsets ? reader.read("row offsets", header.num_rows + 1, index)
                            : reader.read("row indices", header.num_entries, index);
  arrays.columns = reader.read("column indices", header.num_entries, index);
  arrays.values = reader.read("values", header.num_entries, value);
  reader.finish(ends_source);
  binary::require_sound<Index>(ctx, source.call(), header, whole(arrays.rows),
                               whole(arrays.columns));
  if (has_offsets && wanted == row_storage::indices) {
    arrays.rows = binary::rows_of_offsets(ctx, arrays.rows.data(), header);
  } else if (!has_offsets && wanted == row_storage::offsets) {
    arrays.rows = detail::offsets_of_rows(ctx, whole(arrays.rows), header.num_rows);
  }
  return arrays;
}

template <class Order, class Element, class To>
void store_elements(const context& ctx, std::string_view call, const io::binary_header& header,
                    const buffer<Element, host_memory>& elements, To& to) {
  const dense_view<const Element, host_memory, Order> dense(
      header.num_rows, header.num_cols, dense_shape<Order>(header.num_rows, header.num_cols).width,
      whole(elements));
  detail::convert(ctx, call, dense, to);
}

// A stream may hold more after the matrix; a file may not.
template <class To>
void read_matrix(const context& ctx, byte_source& source, bool ends_source, To& to) {
  using element = typename view_t<To>::value_type;
  const std::string& call = source.call();
  detail::require_destination(call, to);
  const io::binary_header header = read_header(source);
  const decoder<element> value = value_decoder<element>(call, header);
  // A dense file's zeros are dropped, so its size says nothing of a sparse result's.
  detail::require_sizes_storable(call, header.num_rows, header.num_cols,
                                 is_sparse(header.layout) ? header.num_entries : 0, to);
  detail::blaming_the_file([&] {
    if (is_sparse(header.layout)) {
      detail::store_arrays(ctx, call, header.num_rows, header.num_cols,
                           binary::read_sparse<typename triplet_index<To>::type>(
                               ctx, source, header, value, row_storage_for<To>, ends_source),
                           to);
      return;
    }
    array_reader reader(ctx, source);
    const auto elements = reader.read("values", header.num_entries, value);
    reader.finish(ends_source);
    if (header.layout == layout::column_major) {
      binary::store_elements<column_major>(ctx, call, header, elements, to);
    } else {
      binary::store_elements<row_major>(ctx, call, header, elements, to);
    }
  });
  detail::wait_for_stream(ctx, typename view_t<To>::memory_space{});
}

}  // namespace spla::detail::binary
