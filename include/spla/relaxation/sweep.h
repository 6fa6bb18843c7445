// The directions in which Gauss-Seidel and SOR take the rows.
#pragma once

#include <cstdint>

namespace spla::relaxation {

/// `SYMMETRIC` is `FORWARD` and then `BACKWARD`, and is the one that suits CG.
enum class sweep : std::uint8_t { FORWARD, BACKWARD, SYMMETRIC };
using enum sweep;

}  // namespace spla::relaxation
