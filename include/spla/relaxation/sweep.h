// The directions in which Gauss-Seidel and SOR take the rows.
#pragma once

#include <cstdint>

namespace spla::relaxation {

/// `SYMMETRIC` is `FORWARD` and then `BACKWARD`, and is the one that suits CG.
enum sweep : std::uint8_t { FORWARD, BACKWARD, SYMMETRIC };

}  // namespace spla::relaxation
