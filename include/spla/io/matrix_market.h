// Reads and writes Matrix Market files, in the forms that docs/files.md gives.
//   spla::io::read_matrix_market_file(A, "matrix.mtx");
#pragma once

#include <spla/algebra/usual_containers.h>
#include <spla/core/device_scope.h>
#include <spla/io/detail/byte_sink.h>
#include <spla/io/detail/byte_source.h>
#include <spla/io/detail/file_sink.h>
#include <spla/io/detail/mtx_header.h>
#include <spla/io/detail/mtx_read.h>
#include <spla/io/detail/mtx_write.h>

#include <filesystem>
#include <istream>
#include <memory>
#include <ostream>
#include <string>

namespace spla::io {

/// Reads the rest of the stream into any container or view, as `read_matrix_market_file` reads a
/// file, except that gzip is not unpacked. Other threads may call the stream's buffer, one at a
/// time.
template <any_operand Matrix>
void read_matrix_market_stream(const context& ctx, Matrix&& matrix, std::istream& stream) {
  detail::stream_source source("io::read_matrix_market_stream", stream);
  detail::mtx::read_matrix(ctx, source, matrix);
}

template <any_operand Matrix>
void read_matrix_market_stream(Matrix&& matrix, std::istream& stream) {
  io::read_matrix_market_stream(
      detail::after_all_streams(detail::space_of<detail::input_t<Matrix>>{}), matrix, stream);
}

/// As `read_matrix_market_header_file`. It reads ahead, so rewind the stream to read the matrix.
inline matrix_market_header read_matrix_market_header_stream(std::istream& stream) {
  detail::stream_source source("io::read_matrix_market_header_stream", stream);
  return detail::mtx::read_only_header(source);
}

/// Writes and flushes the text that `write_matrix_market_file` would write, whatever the stream's
/// locale and flags. A matrix that is refused writes nothing.
template <any_operand Matrix>
void write_matrix_market_stream(const context& ctx, const Matrix& matrix, std::ostream& stream,
                                const matrix_market_options& options = {}) {
  constexpr const char* call = "io::write_matrix_market_stream";
  detail::mtx::write_matrix(ctx, call, detail::input_of(call, matrix), options,
                            [&] { return std::make_unique<detail::stream_sink>(call, stream); });
}

template <any_operand Matrix>
void write_matrix_market_stream(const Matrix& matrix, std::ostream& stream,
                                const matrix_market_options& options = {}) {
  io::write_matrix_market_stream(
      detail::after_all_streams(detail::space_of<detail::input_t<Matrix>>{}), matrix, stream,
      options);
}

inline namespace SPLA_ZLIB_TAG {

/// Reads a file, gzipped or not, into any container or view in either space. An owner or a std or
/// Thrust vector is resized; a view must have the result's shape. A sparse result is sorted by row
/// and column, has duplicates added in the order of the file, and keeps explicit zeros.
///
/// Waits for the context's stream or, given none, for the whole device, and has finished when it
/// returns. Throws `io_exception`, with the path and line, for a file that cannot be read or that
/// `matrix` cannot hold, and `runtime_exception` or `std::bad_alloc` when memory runs out; `matrix`
/// is then as it was.
template <any_operand Matrix>
void read_matrix_market_file(const context& ctx, Matrix&& matrix,
                             const std::filesystem::path& path) {
  detail::file_source source("io::read_matrix_market_file", path);
  detail::mtx::read_matrix(ctx, source, matrix);
}

template <any_operand Matrix>
void read_matrix_market_file(Matrix&& matrix, const std::filesystem::path& path) {
  io::read_matrix_market_file(
      detail::after_all_streams(detail::space_of<detail::input_t<Matrix>>{}), matrix, path);
}

/// A file's banner and sizes, so that a program can choose a container or refuse a shape. The
/// entries are not checked. Throws `io_exception`.
inline matrix_market_header read_matrix_market_header_file(const std::filesystem::path& path) {
  detail::file_source source("io::read_matrix_market_header_file", path);
  return detail::mtx::read_only_header(source);
}

/// Writes any container or view so that it reads back with the same values, gzipped if the path
/// ends in .gz. Entries are sorted, with duplicates added. The file is replaced only once the new
/// one is complete.
///
/// Waits for the context's stream or, given none, for the whole device. Throws `io_exception` if
/// the file cannot be written, `format_conversion_exception` if the matrix lacks the symmetry or
/// does not fit the field in `options`, `invalid_input_exception` for `array` with `pattern`, and
/// `format_exception` for a broken sparse matrix.
template <any_operand Matrix>
void write_matrix_market_file(const context& ctx, const Matrix& matrix,
                              const std::filesystem::path& path,
                              const matrix_market_options& options = {}) {
  const std::string call = detail::call_on_file("io::write_matrix_market_file", path);
  detail::mtx::write_matrix(ctx, call, detail::input_of(call, matrix), options,
                            [&] { return detail::open_file_sink(call, path); });
}

template <any_operand Matrix>
void write_matrix_market_file(const Matrix& matrix, const std::filesystem::path& path,
                              const matrix_market_options& options = {}) {
  io::write_matrix_market_file(
      detail::after_all_streams(detail::space_of<detail::input_t<Matrix>>{}), matrix, path,
      options);
}

}  // namespace SPLA_ZLIB_TAG
}  // namespace spla::io
