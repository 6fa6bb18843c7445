// Walks through lines of text word by word.
#pragma once

#include <spla/core/exception.h>

#include <cstddef>
#include <stdexcept>
#include <string>
#include <string_view>

namespace spla::detail {

// Thrown where the line's number is not known yet, and caught where it is.
class bad_line : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

template <class... Parts>
[[noreturn]] void refuse_line(const Parts&... parts) {
  throw bad_line(detail::join(parts...));
}

// Text from a file, made short and printable for a message.
inline std::string excerpt(std::string_view text) {
  constexpr std::size_t longest = 40;
  constexpr std::string_view hex = "0123456789abcdef";
  std::string shown = "\"";
  for (const char c : text.substr(0, longest)) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte >= ' ' && byte <= '~') {
      shown += c;
    } else {
      shown += {'\\', 'x', hex[byte / 16], hex[byte % 16]};
    }
  }
  shown += text.size() > longest ? "...\"" : "\"";
  // Text pasted from a web page has these, and an editor shows them as spaces.
  const bool has_no_break_space = text.find("\xC2\xA0") != std::string_view::npos;
  return has_no_break_space ? shown + " (with a no-break space)" : shown;
}

// Not std::tolower, which depends on the locale.
inline std::string lower_case(std::string_view word) {
  std::string lowered(word);
  for (char& c : lowered) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return lowered;
}

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }
inline bool is_blank(char c) { return c == ' ' || c == '\t'; }
inline bool is_line_end(char c) { return c == '\n' || c == '\r'; }
inline bool ends_word(char c) { return is_blank(c) || is_line_end(c); }

// The text must finish with a line end, which is what stops every scan.
struct line_cursor {
  const char* next = nullptr;
  const char* end = nullptr;

  line_cursor() = default;
  explicit line_cursor(std::string_view text) : next(text.data()), end(next + text.size()) {}

  [[nodiscard]] bool at_end() const { return next == end; }
  [[nodiscard]] std::string_view rest() const { return {next, end}; }
  [[nodiscard]] std::string_view rest_of_line() const {
    return rest().substr(0, rest().find_first_of("\r\n"));
  }

  void skip_blanks() {
    while (is_blank(*next)) ++next;
  }

  // Whether the line holds anything more before its end or a comment.
  bool has_word(char comment) {
    skip_blanks();
    return !is_line_end(*next) && *next != comment;
  }

  // Empty at the end of the line.
  std::string_view word() {
    skip_blanks();
    const char* const first = next;
    while (!ends_word(*next)) ++next;
    return {first, next};
  }

  std::string_view required_word(std::string_view name) {
    const std::string_view found = word();
    if (found.empty()) refuse_line("the line ends before the ", name);
    return found;
  }

  void skip_line() {
    while (!is_line_end(*next)) ++next;
    const bool is_crlf = *next == '\r' && next + 1 != end && next[1] == '\n';
    next += is_crlf ? 2 : 1;
  }
};

}  // namespace spla::detail
