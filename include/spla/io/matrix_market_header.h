// What a Matrix Market file says about itself, and what a writer may choose.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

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
  /// The matrix must have it exactly.
  matrix_market_symmetry symmetry = matrix_market_symmetry::general;
};

}  // namespace spla::io
