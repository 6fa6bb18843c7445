// Reads and writes spla's own binary format, which docs/binary-format.md defines.
#pragma once

#include <spla/detail/usual_containers.h>
#include <spla/io/binary_header.h>
#include <spla/io/detail/binary_read.h>
#include <spla/io/detail/binary_write.h>
#include <spla/io/detail/call_context.h>
#include <spla/io/detail/file_sink.h>
#include <spla/io/detail/file_source.h>

#include <filesystem>
#include <istream>
#include <memory>
#include <ostream>
#include <string>

namespace spla::io {

/// As `read_binary_file`, except that gzip is not unpacked and that it reads no byte past the
/// matrix, so one stream can hold several.
template <detail::operand Matrix>
void read_binary_stream(const context& ctx, Matrix&& matrix, std::istream& stream) {
  detail::stream_source source("io::read_binary_stream", stream);
  detail::binary::read_matrix(ctx, source, false, matrix);
}

template <detail::operand Matrix>
void read_binary_stream(Matrix&& matrix, std::istream& stream) {
  io::read_binary_stream(detail::context_after_all_work<Matrix>(), matrix, stream);
}

/// As `read_binary_header_file`. It takes 48 bytes, so rewind the stream to read the matrix.
inline binary_header read_binary_header_stream(std::istream& stream) {
  detail::stream_source source("io::read_binary_header_stream", stream);
  return detail::binary::read_header(source);
}

/// Writes and flushes the bytes that `write_binary_file` would write. A matrix that is refused
/// writes nothing.
template <detail::operand Matrix>
void write_binary_stream(const context& ctx, const Matrix& matrix, std::ostream& stream) {
  constexpr const char* call = "io::write_binary_stream";
  detail::binary::write_matrix(ctx, call, detail::input_of(call, matrix),
                               [&] { return std::make_unique<detail::stream_sink>(call, stream); });
}

template <detail::operand Matrix>
void write_binary_stream(const Matrix& matrix, std::ostream& stream) {
  io::write_binary_stream(detail::context_after_all_work<Matrix>(), matrix, stream);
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
template <detail::operand Matrix>
void read_binary_file(const context& ctx, Matrix&& matrix, const std::filesystem::path& path) {
  detail::file_source source("io::read_binary_file", path);
  detail::binary::read_matrix(ctx, source, true, matrix);
}

template <detail::operand Matrix>
void read_binary_file(Matrix&& matrix, const std::filesystem::path& path) {
  io::read_binary_file(detail::context_after_all_work<Matrix>(), matrix, path);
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
template <detail::operand Matrix>
void write_binary_file(const context& ctx, const Matrix& matrix,
                       const std::filesystem::path& path) {
  const std::string call = detail::call_on_file("io::write_binary_file", path);
  detail::binary::write_matrix(ctx, call, detail::input_of(call, matrix),
                               [&] { return detail::open_file_sink(call, path); });
}

template <detail::operand Matrix>
void write_binary_file(const Matrix& matrix, const std::filesystem::path& path) {
  io::write_binary_file(detail::context_after_all_work<Matrix>(), matrix, path);
}

}  // namespace SPLA_ZLIB_TAG
}  // namespace spla::io
