// How a call is told which half of a matrix counts.
#pragma once

#include <cstdint>

namespace spla {

/// The part of a square matrix that is read or written, diagonal included.
enum class triangle : std::uint8_t { both, lower, upper };

namespace detail {

constexpr triangle mirrored(triangle part) {
  if (part == triangle::both) return part;
  return part == triangle::lower ? triangle::upper : triangle::lower;
}

}  // namespace detail
}  // namespace spla
