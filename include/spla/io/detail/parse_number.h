// Reads the next word of a line as a number, the same in every locale. Each throws `bad_line`.
#pragma once

#include <spla/core/checked_size.h>
#include <spla/io/detail/line_cursor.h>

#include <algorithm>
#include <charconv>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <system_error>

namespace spla::detail {

template <class Number>
std::string number_type_name() {
  if constexpr (std::floating_point<Number>) {
    if (std::same_as<Number, float>) return "float";
    return std::same_as<Number, double> ? "double" : "long double";
  } else {
    return std::same_as<Number, bool> ? "bool" : integer_type_name<Number>();
  }
}

[[noreturn]] inline void refuse_number(std::string_view name, std::string_view word,
                                       std::string_view kind) {
  const bool has_comma = word.find_first_of(",;") != std::string_view::npos;
  refuse_line("the ", name, " ", excerpt(word), " is not ", kind,
              has_comma ? "; put spaces between numbers and a point before decimals" : "");
}

template <class Number>
[[noreturn]] void refuse_range(std::string_view name, std::string_view word) {
  refuse_line("the ", name, " ", excerpt(word), " is outside the range of ",
              number_type_name<Number>());
}

inline std::string_view without_sign(std::string_view word) {
  return word.substr(word.starts_with('-') || word.starts_with('+') ? 1 : 0);
}

inline void require_integer(std::string_view name, std::string_view word) {
  const std::string_view digits = without_sign(word);
  if (digits.empty() || !std::ranges::all_of(digits, is_digit)) {
    refuse_number(name, word, "written as an integer");
  }
}

template <std::integral Integer>
Integer parse_any_integer(std::string_view name, std::string_view word) {
  require_integer(name, word);
  const std::string_view digits = without_sign(word);
  const bool negative = word.starts_with('-');
  constexpr auto highest = static_cast<std::uint64_t>(std::numeric_limits<Integer>::max());
  constexpr std::uint64_t most_negative = std::is_signed_v<Integer> ? highest + 1 : 0;
  std::uint64_t magnitude = 0;
  if (std::from_chars(digits.data(), digits.data() + digits.size(), magnitude).ec != std::errc() ||
      magnitude > (negative ? most_negative : highest)) {
    refuse_range<Integer>(name, word);
  }
  return static_cast<Integer>(negative ? 0 - magnitude : magnitude);
}

template <std::integral Integer>
inline Integer parse_integer(line_cursor& line, std::string_view name) {
  line.skip_blanks();
  const char* last = line.next;
  std::uint64_t value = 0;
  for (; is_digit(*last); ++last) value = 10 * value + static_cast<std::uint64_t>(*last - '0');
  const std::ptrdiff_t digits = last - line.next;
  if (digits == 0 || digits > std::numeric_limits<Integer>::digits10 || !ends_word(*last)) {
    return parse_any_integer<Integer>(name, line.required_word(name));
  }
  line.next = last;
  return static_cast<Integer>(value);
}

inline std::size_t parse_size(line_cursor& line, std::string_view name) {
  const auto size = parse_integer<std::int64_t>(line, name);
  if (size < 0) refuse_line("the ", name, " is negative (", size, ")");
  return static_cast<std::size_t>(size);
}

[[noreturn]] inline void refuse_index(std::string_view name, std::int64_t index, std::size_t limit,
                                      std::string_view file_format) {
  refuse_line("the ", name, " ", index, " is outside 1 to ", limit,
              index == 0 ? join("; ", file_format, " counts from 1") : "");
}

// Returns it counted from 0.
inline std::size_t parse_index(line_cursor& line, std::string_view name, std::size_t limit,
                               std::string_view file_format) {
  const auto index = parse_integer<std::int64_t>(line, name);
  if (static_cast<std::size_t>(index) - 1 >= limit) refuse_index(name, index, limit, file_format);
  return static_cast<std::size_t>(index) - 1;
}

// Tells underflow from overflow, which from_chars reports alike. `number` is unsigned and not 0.
inline bool is_below_one(std::string_view number) {
  const std::size_t mark = lesser(number.find_first_of("eE"), number.size());
  const auto point = static_cast<double>(lesser(number.find('.'), mark));
  const auto first_digit = static_cast<double>(number.find_first_not_of("0."));
  const std::string_view exponent = number.substr(lesser(mark + 1, number.size()));
  double power = 0;
  for (const char digit : without_sign(exponent)) power = 10 * power + (digit - '0');
  return point - first_digit + (exponent.starts_with('-') ? -power : power) < 0;
}

// Also takes a leading plus and Fortran's D exponent. Too small a value rounds to zero.
template <std::floating_point Real>
Real parse_any_real(std::string_view name, std::string_view word) {
  std::string number(without_sign(word));
  std::ranges::replace_if(number, [](char c) { return c == 'D' || c == 'd'; }, 'e');
  Real value = 0;
  const auto [last, status] = std::from_chars(number.data(), number.data() + number.size(), value);
  if (number.empty() || number.starts_with('-') || last != number.data() + number.size()) {
    refuse_number(name, word, "a number");
  }
  if (status != std::errc() && !is_below_one(number)) refuse_range<Real>(name, word);
  return word.starts_with('-') ? -value : value;
}

template <std::floating_point Real>
inline Real parse_real(line_cursor& line, std::string_view name) {
  line.skip_blanks();
  Real value = 0;
  const auto [last, status] = std::from_chars(line.next, line.end, value);
  if (status != std::errc() || !ends_word(*last)) {
    return parse_any_real<Real>(name, line.required_word(name));
  }
  line.next = last;
  return value;
}

}  // namespace spla::detail
