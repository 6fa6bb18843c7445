// The exceptions that spla throws, and how their messages are put together.
#pragma once

#include <spla/core/platform.h>

#include <concepts>
#include <cstddef>
#include <stdexcept>
#include <string>
#include <string_view>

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

/// Values on which a method cannot work, such as a singular matrix.
class numerical_exception : public runtime_exception {
 public:
  using runtime_exception::runtime_exception;
};

namespace detail {

inline void append(std::string& text, std::string_view part) { text += part; }

template <std::integral Number>
void append(std::string& text, Number part) {
  text += std::to_string(part);
}

template <class... Parts>
std::string join(const Parts&... parts) {
  std::string text;
  (detail::append(text, parts), ...);
  return text;
}

// Throws with the message "spla::<call>: <parts>".
template <class Exception = invalid_input_exception, class... Parts>
[[noreturn]] void fail(std::string_view call, const Parts&... parts) {
  throw Exception(detail::join("spla::", call, ": ", parts...));
}

}  // namespace detail
}  // namespace spla
