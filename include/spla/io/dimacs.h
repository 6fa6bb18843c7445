// Reads and writes DIMACS maximum-flow files. docs/files.md gives the accepted forms.
#pragma once

#include <spla/detail/usual_containers.h>
#include <spla/io/detail/call_context.h>
#include <spla/io/detail/dimacs_read.h>
#include <spla/io/detail/dimacs_write.h>
#include <spla/io/detail/file_sink.h>
#include <spla/io/detail/file_source.h>
#include <spla/io/dimacs_terminals.h>

#include <filesystem>
#include <istream>
#include <memory>
#include <ostream>
#include <string>

namespace spla::io {

/// Reads the rest of the stream as `read_dimacs_file` reads a file, except that gzip is not
/// unpacked. Other threads may call the stream's buffer, one at a time.
template <detail::matrix_operand Matrix>
dimacs_terminals read_dimacs_stream(const context& ctx, Matrix&& matrix, std::istream& stream) {
  detail::stream_source source("io::read_dimacs_stream", stream);
  return detail::dimacs::read_network(ctx, source, matrix);
}

template <detail::matrix_operand Matrix>
dimacs_terminals read_dimacs_stream(Matrix&& matrix, std::istream& stream) {
  return io::read_dimacs_stream(detail::context_after_all_work<Matrix>(), matrix, stream);
}

/// Writes and flushes the text that `write_dimacs_file` would write, whatever the stream's locale
/// and flags. A matrix that is refused writes nothing.
template <detail::matrix_operand Matrix>
void write_dimacs_stream(const context& ctx, const Matrix& matrix, dimacs_terminals terminals,
                         std::ostream& stream) {
  constexpr const char* call = "io::write_dimacs_stream";
  detail::dimacs::write_network(ctx, call, detail::input_of(call, matrix), terminals, [&] {
    return std::make_unique<detail::stream_sink>(call, stream);
  });
}

template <detail::matrix_operand Matrix>
void write_dimacs_stream(const Matrix& matrix, dimacs_terminals terminals, std::ostream& stream) {
  io::write_dimacs_stream(detail::context_after_all_work<Matrix>(), matrix, terminals, stream);
}

inline namespace SPLA_ZLIB_TAG {

/// Reads a network, gzipped or not, into any matrix in either space, and returns its source and
/// sink. Entry (i, j) is the capacity from node i to node j, counting from 0; parallel arcs are
/// added in the order of the file. An owner is resized; a view must have the result's shape.
///
/// Waits and throws as `read_matrix_market_file` does; after a failure `matrix` is as it was.
template <detail::matrix_operand Matrix>
dimacs_terminals read_dimacs_file(const context& ctx, Matrix&& matrix,
                                  const std::filesystem::path& path) {
  detail::file_source source("io::read_dimacs_file", path);
  return detail::dimacs::read_network(ctx, source, matrix);
}

template <detail::matrix_operand Matrix>
dimacs_terminals read_dimacs_file(Matrix&& matrix, const std::filesystem::path& path) {
  return io::read_dimacs_file(detail::context_after_all_work<Matrix>(), matrix, path);
}

/// Writes a square matrix of integers or reals as a network with one arc for each entry, gzipped if
/// the path ends in .gz. The file is replaced only once the new one is complete.
///
/// Waits for the context's stream or, given none, for the whole device. Throws `io_exception` if
/// the file cannot be written, `invalid_input_exception` if the matrix is not square or lacks the
/// source or the sink, and `format_exception` for a broken sparse matrix.
template <detail::matrix_operand Matrix>
void write_dimacs_file(const context& ctx, const Matrix& matrix, dimacs_terminals terminals,
                       const std::filesystem::path& path) {
  const std::string call = detail::call_on_file("io::write_dimacs_file", path);
  detail::dimacs::write_network(ctx, call, detail::input_of(call, matrix), terminals,
                                [&] { return detail::open_file_sink(call, path); });
}

template <detail::matrix_operand Matrix>
void write_dimacs_file(const Matrix& matrix, dimacs_terminals terminals,
                       const std::filesystem::path& path) {
  io::write_dimacs_file(detail::context_after_all_work<Matrix>(), matrix, terminals, path);
}

}  // namespace SPLA_ZLIB_TAG
}  // namespace spla::io
