// The part of a spectrum that a Chebyshev polynomial is to damp.
#pragma once

namespace spla::detail {

struct smoothing_interval {
  double lower = 0;
  double upper = 0;

  // An estimate of the radius is too low, and errors past the upper end would grow.
  static smoothing_interval below(double radius) { return {radius / 30, 1.1 * radius}; }

  [[nodiscard]] double centre() const { return lower / 2 + upper / 2; }
  [[nodiscard]] double half_width() const { return upper / 2 - lower / 2; }
};

}  // namespace spla::detail
