// The header of spla's binary format. docs/binary-format.md defines it, and it must not change.
#pragma once

#include <spla/core/checked_size.h>
#include <spla/core/scalar.h>
#include <spla/io/detail/byte_source.h>

#include <array>
#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>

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

namespace spla::detail {

// The CRC-32 of gzip and PNG. zlib has it too, but spla works without zlib.
class checksum {
 public:
  void add(std::string_view bytes) {
    static const tables table = make_tables();
    const auto byte = [&](std::size_t k) { return static_cast<unsigned char>(bytes[k]); };
    std::uint32_t state = state_;
    std::size_t at = 0;
    for (; at + step <= bytes.size(); at += step) {
      std::uint32_t next = 0;
      for (std::size_t k = 0; k < step; ++k, state >>= 8U) {
        next ^= table[step - 1 - k][(state ^ byte(at + k)) % 256];
      }
      state = next;
    }
    for (; at < bytes.size(); ++at) state = (state >> 8U) ^ table[0][(state ^ byte(at)) % 256];
    state_ = state;
    length_ += bytes.size();
  }

  // The checksum of these bytes and then another's. That multiplies by x once for each later bit.
  checksum operator+(const checksum& later) const {
    std::uint32_t shifted = value();
    std::uint32_t power = 1U << 23U;  // x^8; the highest bit is x^0
    for (std::uint64_t left = later.length_; left != 0; left /= 2, power = product(power, power)) {
      if (left % 2 != 0) shifted = product(shifted, power);
    }
    checksum both;
    both.state_ = ~(shifted ^ later.value());
    both.length_ = length_ + later.length_;
    return both;
  }

  [[nodiscard]] std::uint32_t value() const { return ~state_; }

 private:
  // Table k is for a byte that has k more after it, so that one step's look-ups are independent.
  static constexpr std::size_t step = 16;
  using tables = std::array<std::array<std::uint32_t, 256>, step>;

  static std::uint32_t times_x(std::uint32_t a) { return (a >> 1U) ^ (a % 2 * 0xEDB88320U); }

  // Of two polynomials, modulo the checksum's own.
  static std::uint32_t product(std::uint32_t a, std::uint32_t b) {
    std::uint32_t sum = 0;
    for (; a != 0; a <<= 1U, b = times_x(b)) sum ^= (a >> 31U) * b;
    return sum;
  }

  static tables make_tables() {
    tables made{};
    for (std::uint32_t byte = 0; byte < 256; ++byte) {
      std::uint32_t state = byte;
      for (auto& table : made) {
        for (int bit = 0; bit < 8; ++bit) state = times_x(state);
        table[byte] = state;
      }
    }
    return made;
  }

  std::uint32_t state_ = UINT32_MAX;
  std::uint64_t length_ = 0;
};

inline std::uint32_t checksum_of(std::string_view bytes) {
  checksum sum;
  sum.add(bytes);
  return sum.value();
}

}  // namespace spla::detail

namespace spla::detail::binary {

using layout = io::binary_layout;
using field = io::binary_field;

inline constexpr std::string_view magic = "\x89SPLA\r\n\x1A";
inline constexpr std::uint32_t version = 1;
inline constexpr std::size_t header_bytes = 48;
inline constexpr std::size_t checksum_bytes = 4;

inline bool is_sparse(layout kind) { return kind == layout::csr || kind == layout::coo; }

// The zeros that follow an array, so that each starts at a multiple of 16 bytes.
inline std::size_t padding_after(std::size_t bytes) { return (16 - bytes % 16) % 16; }

template <class T>
constexpr field field_of() {
  static_assert(std::endian::native == std::endian::little || never<T>,
                "spla: binary files are read and written only on little-endian machines");
  static_assert(number<T> && sizeof(real_t<T>) <= 8,
                "spla: a binary file holds integers, float, double and their complex forms");
  if constexpr (std::integral<T>) {
    return std::is_signed_v<T> ? field::signed_integer : field::unsigned_integer;
  } else {
    return complex_value<T> ? field::complex : field::real;
  }
}

inline void append_integer(std::string& bytes, std::uint64_t value, std::size_t size) {
  for (std::size_t k = 0; k < size; ++k, value >>= 8U) bytes += static_cast<char>(value % 256);
}

inline std::uint64_t integer_in(std::string_view bytes) {
  std::uint64_t value = 0;
  for (std::size_t k = bytes.size(); k-- > 0;)
    value = 256 * value + static_cast<unsigned char>(bytes[k]);
  return value;
}

inline std::string encode(const io::binary_header& header) {
  std::string bytes(magic);
  append_integer(bytes, version, 4);
  append_integer(bytes, static_cast<std::uint8_t>(header.layout), 1);
  append_integer(bytes, static_cast<std::uint8_t>(header.field), 1);
  append_integer(bytes, header.value_bytes, 1);
  append_integer(bytes, header.index_bytes, 1);
  append_integer(bytes, header.num_rows, 8);
  append_integer(bytes, header.num_cols, 8);
  append_integer(bytes, header.num_entries, 8);
  append_integer(bytes, 0, 4);
  append_integer(bytes, checksum_of(bytes), checksum_bytes);
  return bytes;
}

inline bool has_known_types(const io::binary_header& header) {
  const std::size_t part = header.value_bytes / (header.field == field::complex ? 2 : 1);
  const bool is_integer = header.field < field::real;
  return header.layout >= layout::vector && header.layout <= layout::coo &&
         header.field >= field::signed_integer && header.field <= field::complex &&
         std::has_single_bit(header.value_bytes) && part <= 8 && (is_integer || part >= 4) &&
         (is_sparse(header.layout) ? header.index_bytes == 4 || header.index_bytes == 8
                                   : header.index_bytes == 0);
}

inline bool has_possible_sizes(const io::binary_header& header) {
  const std::size_t rows = header.num_rows;
  const std::size_t cols = header.num_cols;
  if (greater(greater(rows, cols), header.num_entries) > largest_size) return false;
  if (header.layout == layout::vector && cols != 1) return false;
  if (cols != 0 && rows > largest_size / cols) return is_sparse(header.layout);
  return is_sparse(header.layout) ? header.num_entries <= rows * cols
                                  : header.num_entries == rows * cols;
}

inline io::binary_header read_header(byte_source& source) {
  const auto refuse = [&](const auto&... parts) { fail<io_exception>(source.call(), parts...); };
  std::string storage(header_bytes, '\0');
  const std::string_view bytes(storage.data(), source.read(storage.data(), header_bytes));
  const auto at = [&](std::size_t first, std::size_t size) {
    return integer_in(bytes.substr(first, size));
  };
  if (bytes.empty()) refuse("the file is empty");
  if (!magic.starts_with(bytes.substr(0, magic.size()))) {
    refuse(bytes.substr(0, magic.size()).find("SPLA") != std::string_view::npos
               ? "the file is damaged, as if it had been copied as text"
               : "the file is not in spla's binary format");
  }
  if (bytes.size() < header_bytes) refuse("the file ends inside its header");
  // Checked before the checksum, which another version may keep elsewhere.
  if (at(8, 4) != version) {
    refuse("the file has version ", at(8, 4), " but this spla reads only version ", version);
  }
  if (at(44, checksum_bytes) != checksum_of(bytes.substr(0, 44))) {
    refuse("the file is damaged: its header does not match its checksum");
  }
  const io::binary_header header{.num_rows = at(16, 8),
                                 .num_cols = at(24, 8),
                                 .num_entries = at(32, 8),
                                 .layout = static_cast<layout>(at(12, 1)),
                                 .field = static_cast<field>(at(13, 1)),
                                 .value_bytes = at(14, 1),
                                 .index_bytes = at(15, 1)};
  if (!has_known_types(header)) {
    refuse("this spla does not know layout ", at(12, 1), " with field ", at(13, 1), ", values of ",
           header.value_bytes, " bytes and indices of ", header.index_bytes, " bytes");
  }
  if (at(40, 4) != 0) refuse("the header's reserved bytes are not zero");
  if (!has_possible_sizes(header)) {
    refuse("layout ", at(12, 1), " cannot be ", header.num_rows, " x ", header.num_cols, " with ",
           header.num_entries, " entries");
  }
  return header;
}

}  // namespace spla::detail::binary
