// What a file in spla's binary format says about itself.
#pragma once

#include <cstddef>
#include <cstdint>

namespace spla::io {

/// Which arrays follow the header. The numbers are those in the file.
enum class binary_layout : std::uint8_t {
  vector = 1,
  row_major = 2,
  column_major = 3,
  csr = 4,
  coo = 5
};

/// The kind of value. The numbers are those in the file.
enum class binary_field : std::uint8_t {
  signed_integer = 1,
  unsigned_integer = 2,
  real = 3,
  complex = 4
};

/// A binary file's shape and types. A vector has one column.
struct binary_header {
  std::size_t num_rows = 0;
  std::size_t num_cols = 0;
  std::size_t num_entries = 0;
  binary_layout layout = binary_layout::vector;
  binary_field field = binary_field::real;
  /// The size of a value, with both parts of a complex one.
  std::size_t value_bytes = 0;
  /// 4 or 8 for a sparse matrix, else 0.
  std::size_t index_bytes = 0;
};

}  // namespace spla::io
