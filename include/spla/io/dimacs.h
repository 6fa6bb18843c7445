// Reads and writes DIMACS maximum-flow files, in the forms that docs/files.md gives.
//   auto [source, sink] = spla::io::read_dimacs_file(A, "network.max");
#pragma once

#include <spla/algebra/usual_containers.h>
#include <spla/core/device_scope.h>
#include <spla/formats/coo_matrix.h>
#include <spla/formats/store_triplets.h>
#include <spla/io/detail/byte_sink.h>
#include <spla/io/detail/byte_source.h>
#include <spla/io/detail/dimacs_read.h>
#include <spla/io/detail/file_sink.h>
#include <spla/io/detail/write_lines.h>
#include <spla/io/dimacs_terminals.h>

#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <istream>
#include <memory>
#include <ostream>
#include <string>
#include <string_view>
#include <type_traits>

namespace spla::detail::dimacs {

// Most DIMACS programs read only integers, so a million must not become 1e+06.
template <class Value>
void append_capacity(std::string& text, Value value) {
  if constexpr (std::floating_point<Value>) {
    if (std::trunc(value) == value && integer_range<std::int64_t>::holds(value)) {
      detail::append_number(text, static_cast<std::int64_t>(value));
      return;
    }
  }
  detail::append_number(text, value);
}

template <class From>
void write_network(const context& ctx, std::string_view call, const From& from,
                   io::dimacs_terminals terminals, const sink_opener& open) {
  using value = typename From::value_type;
  static_assert(std::is_arithmetic_v<value>, "spla: a DIMACS file holds integers or real numbers");
  const std::size_t nodes = from.num_rows;
  if (from.num_cols != nodes) {
    fail(call, "a network's matrix is square, not ", nodes, " x ", from.num_cols);
  }
  if (terminals.source >= nodes || terminals.sink >= nodes) {
    fail(call, "the source is ", static_cast<std::int64_t>(terminals.source), " and the sink is ",
         static_cast<std::int64_t>(terminals.sink), " but there are ", nodes,
         " nodes, numbered from 0");
  }
  using index = typename triplet_index<From>::type;
  const auto arcs = converted_on_host<coo_matrix<index, value, host_memory>>(ctx, call, from);

  const auto sink = open();
  sink->write(join("p max ", nodes, " ", arcs.num_entries, "\nn ", terminals.source + 1, " s\nn ",
                   terminals.sink + 1, " t\n"));
  detail::write_lines(*sink, arcs.num_entries, [&](std::string& text, std::size_t k) {
    text += "a ";
    detail::append_number(text, arcs.row_indices[k] + 1);
    detail::append_number(text, arcs.column_indices[k] + 1);
    dimacs::append_capacity(text, arcs.values[k]);
    text.back() = '\n';
  });
  sink->finish();
}

}  // namespace spla::detail::dimacs

namespace spla::io {

/// Reads the rest of the stream as `read_dimacs_file` reads a file, except that gzip is not
/// unpacked. Other threads may call the stream's buffer, one at a time.
template <matrix_operand Matrix>
dimacs_terminals read_dimacs_stream(const context& ctx, Matrix&& matrix, std::istream& stream) {
  detail::stream_source source("io::read_dimacs_stream", stream);
  return detail::dimacs::read_network(ctx, source, matrix);
}

template <matrix_operand Matrix>
dimacs_terminals read_dimacs_stream(Matrix&& matrix, std::istream& stream) {
  return io::read_dimacs_stream(
      detail::after_all_streams(detail::space_of<detail::input_t<Matrix>>{}), matrix, stream);
}

/// Writes and flushes the text that `write_dimacs_file` would write, whatever the stream's locale
/// and flags. A matrix that is refused writes nothing.
template <matrix_operand Matrix>
void write_dimacs_stream(const context& ctx, const Matrix& matrix, dimacs_terminals terminals,
                         std::ostream& stream) {
  constexpr const char* call = "io::write_dimacs_stream";
  detail::dimacs::write_network(ctx, call, detail::input_of(call, matrix), terminals, [&] {
    return std::make_unique<detail::stream_sink>(call, stream);
  });
}

template <matrix_operand Matrix>
void write_dimacs_stream(const Matrix& matrix, dimacs_terminals terminals, std::ostream& stream) {
  io::write_dimacs_stream(detail::after_all_streams(detail::space_of<detail::input_t<Matrix>>{}),
                          matrix, terminals, stream);
}

inline namespace SPLA_ZLIB_TAG {

/// Reads a network, gzipped or not, into any matrix in either space, and returns its source and
/// sink. Entry (i, j) is the capacity from node i to node j, counting from 0; parallel arcs are
/// added in the order of the file. An owner is resized; a view must have the result's shape.
///
/// Waits and throws as `read_matrix_market_file` does; after a failure `matrix` is as it was.
template <matrix_operand Matrix>
dimacs_terminals read_dimacs_file(const context& ctx, Matrix&& matrix,
                                  const std::filesystem::path& path) {
  detail::file_source source("io::read_dimacs_file", path);
  return detail::dimacs::read_network(ctx, source, matrix);
}

template <matrix_operand Matrix>
dimacs_terminals read_dimacs_file(Matrix&& matrix, const std::filesystem::path& path) {
  return io::read_dimacs_file(
      detail::after_all_streams(detail::space_of<detail::input_t<Matrix>>{}), matrix, path);
}

/// Writes a square matrix of integers or reals as a network with one arc for each entry, gzipped if
/// the path ends in .gz. The file is replaced only once the new one is complete.
///
/// Waits for the context's stream or, given none, for the whole device. Throws `io_exception` if
/// the file cannot be written, `invalid_input_exception` if the matrix is not square or lacks the
/// source or the sink, and `format_exception` for a broken sparse matrix.
template <matrix_operand Matrix>
void write_dimacs_file(const context& ctx, const Matrix& matrix, dimacs_terminals terminals,
                       const std::filesystem::path& path) {
  const std::string call = detail::call_on_file("io::write_dimacs_file", path);
  detail::dimacs::write_network(ctx, call, detail::input_of(call, matrix), terminals,
                                [&] { return detail::open_file_sink(call, path); });
}

template <matrix_operand Matrix>
void write_dimacs_file(const Matrix& matrix, dimacs_terminals terminals,
                       const std::filesystem::path& path) {
  io::write_dimacs_file(detail::after_all_streams(detail::space_of<detail::input_t<Matrix>>{}),
                        matrix, terminals, path);
}

}  // namespace SPLA_ZLIB_TAG
}  // namespace spla::io
