// A picture of where a matrix has entries.
//   spla::io::spy(A, "pattern.svg");
#pragma once

#include <spla/algebra/usual_containers.h>
#include <spla/core/device_scope.h>
#include <spla/io/detail/byte_sink.h>
#include <spla/io/detail/file_sink.h>
#include <spla/io/detail/spy_svg.h>

#include <filesystem>
#include <memory>
#include <ostream>
#include <string>

namespace spla::io::inline SPLA_ZLIB_TAG {

/// Draws any matrix as an SVG file, in a grid of at most `options.resolution` cells a side. A cell
/// is filled if it holds a stored entry, explicit zeros included, or a dense matrix's nonzero. The
/// cells are found in the matrix's own space. Apart from the title, the file takes at most
/// 10 resolution^2 bytes and 2 KB. It is replaced only once the new one is complete.
///
/// Waits for the context's stream or, given none, for the whole device. Throws `io_exception` if
/// the file cannot be written, `invalid_input_exception` for a resolution out of range and
/// `format_exception` for a broken sparse matrix.
template <matrix_operand Matrix>
void spy(const context& ctx, const Matrix& matrix, const std::filesystem::path& path,
         const spy_options& options = {}) {
  const std::string call = detail::call_on_file("spy", path);
  detail::write_spy(ctx, call, detail::input_of(call, matrix), options,
                    [&] { return detail::open_file_sink(call, path); });
}

template <matrix_operand Matrix>
void spy(const Matrix& matrix, const std::filesystem::path& path, const spy_options& options = {}) {
  io::spy(detail::after_all_streams(detail::space_of<detail::input_t<Matrix>>{}), matrix, path,
          options);
}

/// Writes and flushes the same picture to a stream, whatever its locale and flags.
template <matrix_operand Matrix>
void spy(const context& ctx, const Matrix& matrix, std::ostream& stream,
         const spy_options& options = {}) {
  constexpr const char* call = "spy";
  detail::write_spy(ctx, call, detail::input_of(call, matrix), options,
                    [&] { return std::make_unique<detail::stream_sink>(call, stream); });
}

template <matrix_operand Matrix>
void spy(const Matrix& matrix, std::ostream& stream, const spy_options& options = {}) {
  io::spy(detail::after_all_streams(detail::space_of<detail::input_t<Matrix>>{}), matrix, stream,
          options);
}

}  // namespace spla::io::inline SPLA_ZLIB_TAG
