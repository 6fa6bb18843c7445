// What a factorization does with a matrix that is singular to working precision.
#pragma once

#include <cstdint>

namespace spla {

/// `allow` is for methods such as inverse iteration, which want the direction of a huge solution.
/// LU and QR then replace a pivot of exactly zero by rounding error; Cholesky's must be positive.
enum class nearly_singular : std::uint8_t { refuse, allow };

}  // namespace spla
