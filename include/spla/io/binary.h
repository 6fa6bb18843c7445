// Reads and writes spla's own binary format, which docs/binary-format.md defines.
//   spla::io::write_binary_file(A, "matrix.spla");
#pragma once

#include <spla/algebra/usual_containers.h>
#include <spla/core/device_scope.h>
#include <spla/formats/array2d.h>
#include <spla/formats/coo_matrix.h>
#include <spla/formats/store_triplets.h>
#include <spla/io/detail/binary_format.h>
#include <spla/io/detail/binary_read.h>
#include <spla/io/detail/byte_sink.h>
#include <spla/io/detail/byte_source.h>
#include <spla/io/detail/file_sink.h>

#include <cstddef>
#include <filesystem>
#include <initializer_list>
#include <istream>
#include <memory>
#include <ostream>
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

template <class From>
void write_matrix(const context& ctx, std::string_view call, const From& from,
                  const sink_opener& open) {
  using value = compute_t<typename From::value_type>;
  if constexpr (sparse_operand<From>) {
    using index = typename triplet_index<From>::type;
    auto matrix = converted_on_host<coo_matrix<index, value, host_memory>>(ctx, call, from);
    // Offsets or row indices, whichever is shorter, so that empty rows cost nothing.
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

namespace spla::io {

/// As `read_binary_file`, except that gzip is not unpacked and that it reads no byte past the
/// matrix, so one stream can hold several.
template <any_operand Matrix>
void read_binary_stream(const context& ctx, Matrix&& matrix, std::istream& stream) {
  detail::stream_source source("io::read_binary_stream", stream);
  detail::binary::read_matrix(ctx, source, false, matrix);
}

template <any_operand Matrix>
void read_binary_stream(Matrix&& matrix, std::istream& stream) {
  io::read_binary_stream(detail::after_all_streams(detail::space_of<detail::input_t<Matrix>>{}),
                         matrix, stream);
}

/// As `read_binary_header_file`. It takes 48 bytes, so rewind the stream to read the matrix.
inline binary_header read_binary_header_stream(std::istream& stream) {
  detail::stream_source source("io::read_binary_header_stream", stream);
  return detail::binary::read_header(source);
}

/// As `write_binary_file`, to a stream, which it flushes. A matrix that is refused writes nothing.
template <any_operand Matrix>
void write_binary_stream(const context& ctx, const Matrix& matrix, std::ostream& stream) {
  constexpr const char* call = "io::write_binary_stream";
  detail::binary::write_matrix(ctx, call, detail::input_of(call, matrix),
                               [&] { return std::make_unique<detail::stream_sink>(call, stream); });
}

template <any_operand Matrix>
void write_binary_stream(const Matrix& matrix, std::ostream& stream) {
  io::write_binary_stream(detail::after_all_streams(detail::space_of<detail::input_t<Matrix>>{}),
                          matrix, stream);
}

inline namespace SPLA_ZLIB_TAG {

/// Reads a file, gzipped or not, into any container or view in either space, whatever format and
/// types it was written from. An owner or a std or Thrust vector is resized; a view must have the
/// result's shape. As in `convert`, a dense file's zeros are dropped from a sparse result.
///
/// Waits for the context's stream or, given none, for the whole device, and has finished when it
/// returns. Throws `io_exception` for a file that is cut off, damaged or of a later version, or
/// whose shape or values `matrix` cannot hold, and `runtime_exception` or `std::bad_alloc` when
/// memory runs out; `matrix` is then as it was.
template <any_operand Matrix>
void read_binary_file(const context& ctx, Matrix&& matrix, const std::filesystem::path& path) {
  detail::file_source source("io::read_binary_file", path);
  detail::binary::read_matrix(ctx, source, true, matrix);
}

template <any_operand Matrix>
void read_binary_file(Matrix&& matrix, const std::filesystem::path& path) {
  io::read_binary_file(detail::after_all_streams(detail::space_of<detail::input_t<Matrix>>{}),
                       matrix, path);
}

/// A file's shape and types, so that a program can choose a container or refuse a shape. The arrays
/// are not checked. Throws `io_exception`.
inline binary_header read_binary_header_file(const std::filesystem::path& path) {
  detail::file_source source("io::read_binary_header_file", path);
  return detail::binary::read_header(source);
}

/// Writes any container or view with the bits of its values, gzipped if the path ends in .gz. A
/// sparse matrix's entries are sorted, with duplicates added. The file is replaced only once the
/// new one is complete.
///
/// Waits for the context's stream or, given none, for the whole device. Throws `io_exception` if
/// the file cannot be written and `format_exception` for a broken sparse matrix.
template <any_operand Matrix>
void write_binary_file(const context& ctx, const Matrix& matrix,
                       const std::filesystem::path& path) {
  const std::string call = detail::call_on_file("io::write_binary_file", path);
  detail::binary::write_matrix(ctx, call, detail::input_of(call, matrix),
                               [&] { return detail::open_file_sink(call, path); });
}

template <any_operand Matrix>
void write_binary_file(const Matrix& matrix, const std::filesystem::path& path) {
  io::write_binary_file(detail::after_all_streams(detail::space_of<detail::input_t<Matrix>>{}),
                        matrix, path);
}

}  // namespace SPLA_ZLIB_TAG
}  // namespace spla::io
