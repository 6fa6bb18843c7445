// Lays a coarse grid over a matrix, and draws the cells that hold an entry as SVG.
#pragma once

#include <spla/formats/verify.h>
#include <spla/io/detail/byte_sink.h>
#include <spla/primitives/copy_elements.h>
#include <spla/primitives/for_each_entry.h>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cwchar>
#include <locale>
#include <string>
#include <string_view>
#include <utility>

namespace spla::io {

/// How `spy` draws.
struct spy_options {
  /// Any UTF-8 text, shown as it is above the picture.
  std::string title = {};
  /// The most cells along a side, from 1 to 1024.
  std::size_t resolution = 256;
};

}  // namespace spla::io

namespace spla::detail {

// One side of the grid. Its last cell may span fewer indices than the others.
struct spy_axis {
  std::size_t size;
  std::size_t span;
  std::size_t cells;

  spy_axis(std::size_t indices, std::size_t resolution)
      : size(indices),
        span(greater<std::size_t>(ceil_div(indices, resolution), 1)),
        cells(ceil_div(indices, span)) {}
};

struct mark_cell {
  spy_axis down;
  spy_axis across;
  std::uint8_t* marks;

  // Several threads may write one cell, but all store the same byte.
  template <class Value>
  SPLA_HOST_DEVICE void operator()(std::size_t /*slot*/, std::size_t row, std::size_t column,
                                   const Value& /*value*/) const {
    const std::size_t cell = row / down.span * across.cells + column / across.span;
#if defined(__CUDA_ARCH__)
    marks[cell] = 1;
#else
    const std::atomic_ref<std::uint8_t> mark(marks[cell]);
    if (mark.load(std::memory_order_relaxed) == 0) mark.store(1, std::memory_order_relaxed);
#endif
  }
};

template <class Elements>
struct mark_nonzero {
  Elements elements;
  mark_cell mark;

  SPLA_HOST_DEVICE void operator()(std::size_t k) const {
    const auto value = detail::read(elements[k]);
    if (value != 0) mark(k, k / elements.width, k % elements.width, value);
  }
};

// One byte for each cell, row by row. Takes a const view. Waits.
template <class Matrix>
buffer<std::uint8_t, host_memory> occupied_cells(const context& ctx, std::string_view call,
                                                 const Matrix& matrix, spy_axis down,
                                                 spy_axis across) {
  using space = typename Matrix::memory_space;
  buffer<std::uint8_t, space> marks(ctx, down.cells * across.cells);
  detail::clear_bytes(ctx, whole(marks));
  const mark_cell mark{down, across, marks.data()};
  if constexpr (dense_operand<Matrix>) {
    auto elements = detail::flat_elements<row_major>(matrix);
    detail::for_each(ctx, space{}, matrix.num_entries,
                     mark_nonzero<decltype(elements)>{elements, mark});
  } else {
    require_no_fault(call, structure_fault(ctx, matrix));
    detail::for_each_entry(ctx, space{}, slots_of(matrix), mark);
  }
  return detail::convert_buffer<std::uint8_t, host_memory>(ctx, call, std::move(marks));
}

// ASCII that an XML parser reads as this text. What XML cannot hold becomes U+FFFD.
inline std::string xml_text(std::string_view text) {
  const auto& utf8 =
      std::use_facet<std::codecvt<char32_t, char8_t, std::mbstate_t>>(std::locale::classic());
  const std::u8string bytes(text.begin(), text.end());
  const char8_t* const end = bytes.data() + bytes.size();
  std::string escaped;
  for (const char8_t* next = bytes.data(); next != end;) {
    std::mbstate_t state{};
    char32_t c = 0;
    char32_t* filled = nullptr;
    utf8.in(state, next, end, next, &c, &c + 1, filled);
    if (filled == &c) ++next;
    const bool is_allowed = c == '\t' || c == '\n' || c == '\r' || (c >= ' ' && c < 0xD800) ||
                            (c >= 0xE000 && c < 0xFFFE) || c >= 0x10000;
    if (c >= ' ' && c <= '~' && c != '&' && c != '<' && c != '>') {
      escaped += static_cast<char>(c);
    } else {
      escaped += join("&#", is_allowed ? static_cast<std::uint32_t>(c) : 0xFFFDU, ";");
    }
  }
  return escaped;
}

// One rectangle for each run of marked cells in a row.
inline std::string cell_path(const std::uint8_t* marks, std::size_t rows, std::size_t cols) {
  std::string path;
  for (std::size_t i = 0; i < rows; ++i, marks += cols) {
    for (std::size_t j = 0; j < cols; ++j) {
      const std::size_t first = j;
      while (j < cols && marks[j] != 0) ++j;
      if (j != first) path += join("M", first, " ", i, "h", j - first, "v1H", first, "z");
    }
    if (path.ends_with('z')) path += '\n';
  }
  return path;
}

inline std::string spy_svg(const std::uint8_t* marks, spy_axis down, spy_axis across,
                           std::string_view title) {
  constexpr std::size_t longest = 768;
  constexpr std::size_t margin = 16;
  constexpr std::size_t line = 24;
  // Keeps the aspect ratio, except that a thin matrix is widened until it can be seen.
  const auto pixels = [&](std::size_t size) {
    const auto larger = greater<std::size_t>(greater(down.size, across.size), 1);
    const double share = static_cast<double>(size) / static_cast<double>(larger);
    return greater(static_cast<std::size_t>(share * longest), longest / 16);
  };
  const auto text_at = [&](std::size_t y, const std::string& text) {
    return join("<text x='", margin, "' y='", y, "'>", text, "</text>\n");
  };
  const std::size_t top = margin + (title.empty() ? 0 : line);
  const std::size_t bottom = top + pixels(down.size) + line;
  const std::size_t width = longest + 2 * margin;
  const std::size_t height = bottom + margin;
  const std::string frame = join("x='", margin, "' y='", top, "' width='", pixels(across.size),
                                 "' height='", pixels(down.size), "'");
  const bool is_coarse = down.span > 1 || across.span > 1;
  return join(
      "<svg xmlns='http://www.w3.org/2000/svg' width='", width, "' height='", height,
      "' viewBox='0 0 ", width, " ", height, "' font-family='sans-serif' font-size='16'>\n",
      "<rect width='100%' height='100%' fill='white'/>\n",
      title.empty() ? "" : text_at(line + 4, xml_text(title)), "<svg ", frame, " viewBox='0 0 ",
      across.cells, " ", down.cells, "' preserveAspectRatio='none'>\n",
      "<path fill='#1f4e8c' shape-rendering='crispEdges' d='\n",
      cell_path(marks, down.cells, across.cells), "'/>\n</svg>\n", "<rect ", frame,
      " fill='none' stroke='gray'/>\n",
      text_at(bottom, join(down.size, " x ", across.size,
                           is_coarse ? join(", in cells of ", down.span, " x ", across.span) : "")),
      "</svg>\n");
}

template <class Matrix>
void write_spy(const context& ctx, std::string_view call, const Matrix& matrix,
               const io::spy_options& options, const sink_opener& open) {
  constexpr std::size_t finest = 1024;
  if (options.resolution == 0 || options.resolution > finest) {
    fail(call, "the resolution is ", static_cast<std::int64_t>(options.resolution),
         " but must be from 1 to ", finest);
  }
  const spy_axis down(matrix.num_rows, options.resolution);
  const spy_axis across(matrix.num_cols, options.resolution);
  const auto marks = detail::occupied_cells(ctx, call, matrix, down, across);
  const std::string picture = spy_svg(marks.data(), down, across, options.title);
  const auto sink = open();
  sink->write(picture);
  sink->finish();
}

}  // namespace spla::detail
