// The exceptions that spla throws, and how their messages are put together.
#pragma once

#include <spla/core/platform.h>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <new>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>

namespace spla {

/// The base of every exception that spla throws. `what()` names the call and the cause.
class exception : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Operands that do not fit together: shapes, aliasing, null arrays, or a size past its type.
class invalid_input_exception : public exception {
 public:
  using exception::exception;
};

/// A file or stream that cannot be opened, parsed or written.
class io_exception : public exception {
 public:
  using exception::exception;
};

/// A matrix whose arrays break the rules of its format.
class format_exception : public exception {
 public:
  using exception::exception;
};

/// Data that the destination's format or element type cannot hold.
class format_conversion_exception : public format_exception {
 public:
  using format_exception::format_exception;
};

/// A request that this build or this library does not support.
class not_implemented_exception : public exception {
 public:
  using exception::exception;
};

/// A failure that is not the fault of the operands' shapes, such as running out of memory.
class runtime_exception : public exception {
 public:
  using exception::exception;
};

/// A failure reported by the CUDA runtime or by one of the CUDA libraries.
class cuda_exception : public runtime_exception {
 public:
  /// `library` must be a string literal.
  cuda_exception(const std::string& message, const char* library, int status)
      : runtime_exception(message), library_(library), status_(status) {}

  /// "CUDA", "cuSPARSE", "cuBLAS" or "cuSOLVER".
  [[nodiscard]] std::string_view library() const noexcept { return library_; }

  /// That library's status code.
  [[nodiscard]] int status() const noexcept { return status_; }

 private:
  const char* library_;
  int status_;
};

/// Why a method could not work on the values that it was given.
enum class numerical_cause : std::uint8_t {
  not_finite,
  not_hermitian,
  not_positive_definite,
  singular,
  no_convergence,
  overflow,
  /// A is singular, and no x gives b.
  inconsistent
};

/// Values on which a method cannot work, such as a singular matrix.
class numerical_exception : public runtime_exception {
 public:
  numerical_exception(const std::string& message, numerical_cause cause, std::size_t row,
                      std::size_t column)
      : runtime_exception(message), cause_(cause), row_(row), column_(column) {}

  [[nodiscard]] numerical_cause cause() const noexcept { return cause_; }

  /// The element at fault, from 0. For a pivot both are its index; for `no_convergence` both are
  /// the number that the library reported.
  [[nodiscard]] std::size_t row() const noexcept { return row_; }
  [[nodiscard]] std::size_t column() const noexcept { return column_; }

 private:
  numerical_cause cause_;
  std::size_t row_;
  std::size_t column_;
};

namespace detail {

// A word or an integer in a message. Messages are lists of these, and are built out of line: code
// for each at its call site would cost every program seconds of compile time.
class text_part {
 public:
  text_part(const char* text) : text_(text) {}
  text_part(std::string_view text) : text_(text) {}
  text_part(const std::string& text) : text_(text) {}

  template <std::integral Number>
  text_part(Number number)
      : number_(static_cast<std::uint64_t>(+number)),
        kind_(std::is_signed_v<Number> ? kind::signed_number : kind::unsigned_number) {}

  void append_to(std::string& text) const {
    if (kind_ == kind::word) {
      text += text_;
    } else if (kind_ == kind::signed_number) {
      text += std::to_string(static_cast<std::int64_t>(number_));
    } else {
      text += std::to_string(number_);
    }
  }

 private:
  enum class kind : std::uint8_t { word, signed_number, unsigned_number };

  std::string_view text_;
  std::uint64_t number_ = 0;
  kind kind_ = kind::word;
};

[[gnu::cold]] inline std::string join_parts(std::initializer_list<text_part> parts) {
  std::string text;
  for (const text_part& part : parts) part.append_to(text);
  return text;
}

template <class Exception>
[[noreturn, gnu::cold]] void throw_parts(std::string_view call,
                                         std::initializer_list<text_part> parts) {
  throw Exception(join_parts({"spla::", call, ": ", join_parts(parts)}));
}

// Constrained, since a user's own `join` of a matrix would otherwise find this one through its
// base.
template <std::convertible_to<text_part>... Parts>
std::string join(const Parts&... parts) {
  return join_parts({text_part(parts)...});
}

// Throws with the message "spla::<call>: <parts>".
template <class Exception = invalid_input_exception, std::convertible_to<text_part>... Parts>
[[noreturn]] void fail(std::string_view call, const Parts&... parts) {
  throw_parts<Exception>(call, {text_part(parts)...});
}

template <class... Parts>
[[noreturn]] void fail_at(std::string_view call, numerical_cause cause, std::size_t row,
                          std::size_t column, const Parts&... parts) {
  throw numerical_exception(detail::join("spla::", call, ": ", parts...), cause, row, column);
}

}  // namespace detail
}  // namespace spla

namespace spla::detail {

inline bool is_out_of_memory(const cuda_exception& error) {
  constexpr int cuda_out_of_memory = 2;
  return error.library() == "CUDA" && error.status() == cuda_out_of_memory;
}

// Runs the work and returns true, or returns false if that runs out of memory.
template <class Work>
bool fits_in_memory(const Work& work) {
  try {
    work();
    return true;
  } catch (const std::bad_alloc&) {
    return false;
  } catch (const cuda_exception& error) {
    if (is_out_of_memory(error)) return false;
    throw;
  } catch (const runtime_exception&) {
    return false;
  }
}

}  // namespace spla::detail
