// Brings any container or view to the host, and writes it in spla's binary format.
#pragma once

#include <spla/array2d.h>
#include <spla/convert.h>
#include <spla/coo_matrix.h>
#include <spla/io/detail/binary_format.h>
#include <spla/io/detail/byte_sink.h>

#include <cstddef>
#include <initializer_list>
#include <string>
#include <string_view>

namespace spla::detail::binary {

template <class Array>
std::string_view bytes_of(const Array& array) {
  return {reinterpret_cast<const char*>(array.data()), array.size() * sizeof(*array.data())};
}

inline void write_arrays(const io::binary_header& header,
                         std::initializer_list<std::string_view> arrays, const sink_opener& open) {
  const auto sink = open();
  sink->write(encode(header));
  checksum sum;
  for (const std::string_view array : arrays) {
    const std::string padding(padding_after(array.size()), '\0');
    for (const std::string_view part : {array, std::string_view(padding)}) {
      sum.add(part);
      if (!part.empty()) sink->write(part);
    }
  }
  std::string trailer;
  append_integer(trailer, sum.value(), checksum_bytes);
  sink->write(trailer);
  sink->finish();
}

template <class Matrix>
io::binary_header header_of(const Matrix& matrix, layout kind) {
  using value = typename Matrix::value_type;
  return {.num_rows = matrix.num_rows,
          .num_cols = matrix.num_cols,
          .num_entries = matrix.num_entries,
          .layout = kind,
          .field = field_of<value>(),
          .value_bytes = sizeof(value),
          .index_bytes = is_sparse(kind) ? sizeof(typename Matrix::index_type) : 0};
}

// `from` is a const view.
template <class From>
void write_matrix(const context& ctx, std::string_view call, const From& from,
                  const sink_opener& open) {
  using value = compute_t<typename From::value_type>;
  if constexpr (sparse_operand<From>) {
    using index = typename triplet_index<From>::type;
    auto matrix = converted_on_host<coo_matrix<index, value, host_memory>>(ctx, call, from);
    // Whichever is shorter, so that a vast shape with few entries makes a small file.
    const bool has_offsets = matrix.num_rows < matrix.num_entries;
    buffer<index, host_memory> offsets;
    if (has_offsets) {
      offsets = detail::offsets_of_rows(ctx, view_of(call, matrix.row_indices), matrix.num_rows);
    }
    write_arrays(header_of(matrix, has_offsets ? layout::csr : layout::coo),
                 {has_offsets ? bytes_of(offsets) : bytes_of(matrix.row_indices),
                  bytes_of(matrix.column_indices), bytes_of(matrix.values)},
                 open);
  } else {
    using order = typename order_of<From>::type;
    constexpr layout dense = by_rows<order> ? layout::row_major : layout::column_major;
    const auto matrix = converted_on_host<array2d<value, host_memory, order>>(ctx, call, from);
    write_arrays(header_of(matrix, vector_operand<From> ? layout::vector : dense),
                 {bytes_of(matrix.values)}, open);
  }
}

}  // namespace spla::detail::binary
