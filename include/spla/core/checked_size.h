// Arithmetic on sizes and addresses. Sizes throw instead of wrapping.
#pragma once

#include <spla/core/exception.h>

#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

namespace spla::detail {

inline constexpr auto largest_size = static_cast<std::size_t>(PTRDIFF_MAX);

template <class Integer>
SPLA_HOST_DEVICE constexpr Integer ceil_div(Integer a, Integer b) {
  return a / b + (a % b != 0 ? 1 : 0);
}

template <class Integer>
SPLA_HOST_DEVICE constexpr Integer round_up(Integer size, Integer unit) {
  return ceil_div(size, unit) * unit;
}

template <class T>
SPLA_HOST_DEVICE constexpr T lesser(T a, T b) {
  return b < a ? b : a;
}

template <class T>
SPLA_HOST_DEVICE constexpr T greater(T a, T b) {
  return a < b ? b : a;
}

// Sizes arrive as size_t, so a caller's negative number shows up as more than largest_size.
inline void require_size(std::string_view call, std::string_view name, std::size_t size) {
  if (size > largest_size) fail(call, name, " is negative (", static_cast<std::int64_t>(size), ")");
}

inline void require_at_least_one(std::string_view call, std::string_view name, std::size_t count) {
  require_size(call, name, count);
  if (count == 0) fail(call, name, " is 0 but must be at least 1");
}

template <class Shape>
void require_square(std::string_view call, const Shape& A, std::string_view name = "A") {
  if (A.num_rows == A.num_cols) return;
  fail(call, name, " is ", A.num_rows, " x ", A.num_cols, " but must be square");
}

inline std::size_t checked_product(std::string_view call, std::size_t a, std::size_t b) {
  require_size(call, "a size", a);
  require_size(call, "a size", b);
  if (b != 0 && a > largest_size / b) fail(call, "the size ", a, " x ", b, " overflows 64 bits");
  return a * b;
}

template <class Integer>
std::string integer_type_name() {
  return join(std::is_signed_v<Integer> ? "int" : "uint", 8 * sizeof(Integer), "_t");
}

template <class Index>
void require_index_fits(std::string_view call, std::string_view name, std::size_t size) {
  require_size(call, name, size);
  constexpr Index limit = std::numeric_limits<Index>::max();
  if (std::cmp_greater(size, limit)) {
    fail(call, name, " is ", size, " but the index type ", integer_type_name<Index>(),
         " holds at most ", limit);
  }
}

inline bool is_aligned(const void* address, std::size_t bytes) {
  return reinterpret_cast<std::uintptr_t>(address) % bytes == 0;
}

}  // namespace spla::detail
