// Reads and writes a Matrix Market file's banner and size line.
#pragma once

#include <spla/core/scalar.h>
#include <spla/io/detail/chunk_reader.h>
#include <spla/io/detail/parse_number.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace spla::io {

/// `coordinate` lists entries with their indices; `array` lists every value, column by column.
enum class matrix_market_format : std::uint8_t { coordinate, array };

/// The kind of value. A `pattern` file has none: each of its entries reads as 1.
enum class matrix_market_field : std::uint8_t { real, integer, complex, pattern };

/// With any but `general`, the file lists one triangle, and an entry v also stands for v, -v or
/// conj(v) across the diagonal.
enum class matrix_market_symmetry : std::uint8_t { general, symmetric, skew_symmetric, hermitian };

/// A file's banner and size line.
struct matrix_market_header {
  std::size_t num_rows = 0;
  std::size_t num_cols = 0;
  /// The entries that the file claims to list, before mirroring and before duplicates are added.
  std::size_t num_listed = 0;
  matrix_market_format format = matrix_market_format::coordinate;
  matrix_market_field field = matrix_market_field::real;
  matrix_market_symmetry symmetry = matrix_market_symmetry::general;

  friend bool operator==(const matrix_market_header&, const matrix_market_header&) = default;
};

/// The banner to write.
struct matrix_market_options {
  /// By default `coordinate` for a sparse matrix, and `array` for a dense one or a vector.
  std::optional<matrix_market_format> format = std::nullopt;
  /// By default that of the element type.
  std::optional<matrix_market_field> field = std::nullopt;
  /// The matrix must have this symmetry exactly.
  matrix_market_symmetry symmetry = matrix_market_symmetry::general;
};

}  // namespace spla::io

namespace spla::detail::mtx {

using format = io::matrix_market_format;
using field = io::matrix_market_field;
using symmetry = io::matrix_market_symmetry;

inline constexpr char comment_mark = '%';

// In the order of the enumerators.
inline constexpr std::array<std::string_view, 2> format_words{"coordinate", "array"};
inline constexpr std::array<std::string_view, 4> field_words{"real", "integer", "complex",
                                                             "pattern"};
inline constexpr std::array<std::string_view, 4> symmetry_words{"general", "symmetric",
                                                                "skew-symmetric", "hermitian"};

inline std::string_view word_for(format x) { return format_words.at(static_cast<std::size_t>(x)); }
inline std::string_view word_for(field x) { return field_words.at(static_cast<std::size_t>(x)); }
inline std::string_view word_for(symmetry x) {
  return symmetry_words.at(static_cast<std::size_t>(x));
}

struct file_header : io::matrix_market_header {
  bool is_vector = false;  // then no line gives a column
  std::size_t banner_line = 0;
  std::size_t size_line = 0;
};

// The first row that a file lists in a column.
inline std::size_t first_listed_row(symmetry kind, std::size_t column) {
  if (kind == symmetry::general) return 0;
  return kind == symmetry::skew_symmetric ? column + 1 : column;
}

// The values that an array file lists in its first columns. rows * cols must not overflow.
inline std::size_t listed_in_columns(const io::matrix_market_header& header, std::size_t columns) {
  if (columns == 0) return 0;
  const std::size_t first_and_last =
      first_listed_row(header.symmetry, 0) + first_listed_row(header.symmetry, columns - 1);
  return header.num_rows * columns - first_and_last * columns / 2;
}

// The value across the diagonal. Subtracting keeps a zero from turning into -0.
template <class Value>
Value mirror_of(symmetry kind, const Value& value) {
  if (kind == symmetry::skew_symmetric) return static_cast<Value>(Value() - value);
  if constexpr (complex_value<Value>) {
    if (kind == symmetry::hermitian) return {value.real(), real_t<Value>() - value.imag()};
  }
  return value;
}

template <class Value>
bool has_mirror(symmetry kind, const Value& value) {
  if constexpr (std::integral<Value>) {
    if (kind != symmetry::skew_symmetric || value == Value()) return true;
    return std::is_signed_v<Value> && value != std::numeric_limits<Value>::min();
  } else {
    return true;
  }
}

// What is wrong with this value on the diagonal, or "".
template <class Value>
std::string_view diagonal_fault(symmetry kind, const Value& value) {
  if (kind == symmetry::skew_symmetric && value != Value()) {
    return "a skew-symmetric matrix has only zeros on its diagonal";
  }
  if constexpr (complex_value<Value>) {
    if (kind == symmetry::hermitian && value.imag() != 0) {
      return "a hermitian matrix has only real values on its diagonal";
    }
  }
  return {};
}

template <std::size_t Count>
std::size_t parse_choice(line_cursor& line, std::string_view name,
                         const std::array<std::string_view, Count>& choices) {
  const std::string_view word = line.word();
  std::string wanted = lower_case(word);
  if (wanted == "double") wanted = "real";
  if (wanted == "unsigned-integer") wanted = "integer";  // as SciPy writes it
  std::string listed;
  for (std::size_t k = 0; k < Count; ++k) {
    if (choices[k] == wanted) return k;
    listed += join(k == 0 ? "" : ", ", choices[k]);
  }
  refuse_line("the banner's ", name, " is ", word.empty() ? "missing" : excerpt(word),
              "; it must be one of ", listed);
}

inline void parse_banner(line_cursor& line, file_header& header) {
  const std::string_view text = line.rest_of_line();
  if (const std::string mark = lower_case(line.word());
      mark != "%%matrixmarket" && mark != "%matrixmarket") {
    refuse_line("the file must be ASCII or UTF-8 text that starts with a banner such as ",
                "\"%%MatrixMarket matrix coordinate real general\", not ", excerpt(text));
  }
  constexpr std::array<std::string_view, 2> object_words{"matrix", "vector"};
  header.is_vector = parse_choice(line, "object", object_words) == 1;
  header.format = static_cast<format>(parse_choice(line, "format", format_words));
  header.field = static_cast<field>(parse_choice(line, "field", field_words));
  header.symmetry = static_cast<symmetry>(parse_choice(line, "symmetry", symmetry_words));
  if (line.has_word(comment_mark)) {
    refuse_line("unexpected ", excerpt(line.word()), " after the banner's symmetry");
  }
  if (header.format == format::array && header.field == field::pattern) {
    refuse_line("an array file cannot have the field pattern");
  }
}

inline void parse_sizes(line_cursor& line, file_header& header) {
  std::string_view last_name;
  const auto next_size = [&](std::string_view name) {
    last_name = name;
    return detail::parse_size(line, name);
  };
  const std::size_t rows = header.num_rows = next_size("number of rows");
  const std::size_t cols = header.num_cols = header.is_vector ? 1 : next_size("number of columns");
  if (header.symmetry != symmetry::general && rows != cols) {
    refuse_line("a ", word_for(header.symmetry), " matrix is square, not ", rows, " x ", cols);
  }
  if (header.format == format::coordinate) {
    header.num_listed = next_size("number of entries");
  } else if (cols != 0 && rows > largest_size / cols) {
    refuse_line("the size ", rows, " x ", cols, " overflows 64 bits");
  } else {
    header.num_listed = listed_in_columns(header, cols);
  }
  if (line.has_word(comment_mark)) {
    refuse_line("unexpected ", excerpt(line.word()), " after the ", last_name, "; the banner says ",
                word_for(header.format));
  }
}

// Leaves the reader at the line after the size line.
inline file_header read_header(chunk_reader& reader) {
  file_header header;
  const auto parse_line = [&](line_cursor& line, std::size_t number) {
    if (header.banner_line == 0) {
      parse_banner(line, header);
      header.banner_line = number;
    } else if (line.has_word(comment_mark)) {
      parse_sizes(line, header);
      header.size_line = number;
    }
    return header.size_line != 0;
  };
  detail::read_first_lines(reader, "its size line", parse_line);
  return header;
}

inline io::matrix_market_header read_only_header(byte_source& source) {
  chunk_reader reader(source);
  const file_header header = read_header(reader);
  return static_cast<const io::matrix_market_header&>(header);
}

inline std::string header_text(const io::matrix_market_header& header) {
  return join("%%MatrixMarket matrix ", word_for(header.format), " ", word_for(header.field), " ",
              word_for(header.symmetry), "\n", header.num_rows, " ", header.num_cols,
              header.format == format::coordinate ? join(" ", header.num_listed) : "", "\n");
}

}  // namespace spla::detail::mtx
