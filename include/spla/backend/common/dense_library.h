// What the adapters for BLAS, LAPACK, cuBLAS and cuSOLVER share.
#pragma once

#include <spla/core/checked_size.h>
#include <spla/core/context.h>
#include <spla/views/dense_block.h>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string_view>
#include <type_traits>

// Calls the routine for T's precision: `prefix` and one of four letters, then the name for real or
// for complex types. The names may be macros, so a template could not choose among them.
#define SPLA_CALL_TYPED(T, wrap, prefix, s, d, c, z, real_name, complex_name, ...) \
  do {                                                                             \
    if constexpr (std::same_as<T, float>) {                                        \
      wrap(prefix##s##real_name(__VA_ARGS__));                                     \
    } else if constexpr (std::same_as<T, double>) {                                \
      wrap(prefix##d##real_name(__VA_ARGS__));                                     \
    } else if constexpr (std::same_as<real_t<T>, float>) {                         \
      wrap(prefix##c##complex_name(__VA_ARGS__));                                  \
    } else {                                                                       \
      wrap(prefix##z##complex_name(__VA_ARGS__));                                  \
    }                                                                              \
  } while (false)

// What stands in for a back-end function whose library's header is missing.
#define SPLA_NEEDS_LIBRARY(Space, name, advice)                                   \
  template <class Result = std::size_t, class... Args>                            \
  Result name(const context& /*ctx*/, Space /*space*/, const Args&... /*args*/) { \
    static_assert(never<Args...>, "spla: this call needs " advice);               \
    __builtin_unreachable();                                                      \
  }

namespace spla::detail {

// Each library has its own name for a complex number; this becomes a pointer to any of them.
template <class T>
struct any_pointer {
  T* address;

  template <class Target>
  operator Target*() const {
    return reinterpret_cast<Target*>(const_cast<std::remove_const_t<T>*>(address));
  }
};

template <class T>
any_pointer<T> raw(T* address) {
  return {address};
}

template <class T>
any_pointer<T> raw(const dense_block<T>& block) {
  return {block.data};
}

template <class Integer = int>
Integer narrow(std::string_view library, std::size_t size) {
  if (size > static_cast<std::size_t>(std::numeric_limits<Integer>::max())) {
    fail("dense", "a size of ", size, " is past the limit of ", library, ", ",
         std::numeric_limits<Integer>::max());
  }
  return static_cast<Integer>(size);
}

enum class side : std::uint8_t { left, right };

// `fast` lets a float product round its inputs to 11 bits and use tensor cores.
enum class product_precision : std::uint8_t { full, fast };

// How far a library's factorization got: 0, or the 1-based `info` that it reported.
using library_info = std::size_t;

}  // namespace spla::detail
