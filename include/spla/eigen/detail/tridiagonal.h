// The eigenproblem of a real symmetric tridiagonal matrix, on the host.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <utility>
#include <vector>

namespace spla::detail {

// One implicit QR step on rows first to last, with Wilkinson's shift.
template <class Rotate>
void tridiagonal_qr_step(std::vector<double>& diagonal, std::vector<double>& beside,
                         std::size_t first, std::size_t last, const Rotate& rotate) {
  const double half_gap = (diagonal[last - 1] - diagonal[last]) / 2;
  const double corner = beside[last - 1];
  const double reach = half_gap + std::copysign(std::hypot(half_gap, corner), half_gap);
  double kept = (diagonal[first] - diagonal[last]) + corner * (corner / reach);
  double bulge = beside[first];
  for (std::size_t i = first; i < last; ++i) {
    const double length = std::hypot(kept, bulge);
    const double c = length == 0 ? 1 : kept / length;
    const double s = length == 0 ? 0 : bulge / length;
    if (i != first) beside[i - 1] = length;
    const double turned = s * (diagonal[i + 1] - diagonal[i]) + 2 * c * beside[i];
    diagonal[i] += s * turned;
    diagonal[i + 1] -= s * turned;
    kept = beside[i] = c * turned - beside[i];
    if (i + 1 != last) {
      bulge = s * beside[i + 1];
      beside[i + 1] *= c;
    }
    rotate(i, c, s);
  }
}

// The eigenvalues in no particular order, with errors of a few epsilon times the largest.
// `beside[i]` is element (i, i + 1); any further elements are ignored. All are NaN if an element is
// not finite or the iteration fails.
//
// The eigenvectors are the columns that the identity turns into if each rotate(i, c, s) replaces
// columns u = i and v = i + 1 by c u + s v and c v - s u.
template <class Rotate>
std::vector<double> diagonalize_tridiagonal(std::vector<double> diagonal,
                                            std::vector<double> beside, const Rotate& rotate) {
  using limits = std::numeric_limits<double>;
  const std::size_t size = diagonal.size();
  if (size == 0) return diagonal;
  beside.resize(size - 1);
  double largest = 0;
  for (const auto* part : {&diagonal, &beside}) {
    for (const double element : *part) {
      if (!std::isfinite(element)) return std::vector<double>(size, limits::quiet_NaN());
      largest = std::max(largest, std::fabs(element));
    }
  }
  if (largest == 0) return diagonal;
  const int exponent = std::ilogb(largest);
  for (auto* part : {&diagonal, &beside}) {
    for (double& element : *part) element = std::ldexp(element, -exponent);
  }

  // An off-diagonal element below the rounding error of its diagonal neighbours counts as zero.
  const auto joins_next = [&](std::size_t i) {
    const double neighbours = std::fabs(diagonal[i]) + std::fabs(diagonal[i + 1]);
    return std::fabs(beside[i]) > limits::epsilon() * std::max(neighbours, 0.25);
  };
  std::size_t steps_left = 30 * size;
  for (std::size_t last = size - 1; last > 0;) {
    std::size_t first = last;
    while (first > 0 && joins_next(first - 1)) --first;
    if (first == last) {
      --last;
    } else if (steps_left-- == 0) {
      return std::vector<double>(size, limits::quiet_NaN());
    } else {
      tridiagonal_qr_step(diagonal, beside, first, last, rotate);
    }
  }
  for (double& value : diagonal) value = std::ldexp(value, exponent);
  return diagonal;
}

// The eigenvalues alone, ascending.
inline std::vector<double> tridiagonal_eigenvalues(std::vector<double> diagonal,
                                                   std::vector<double> beside) {
  std::vector<double> values = diagonalize_tridiagonal(std::move(diagonal), std::move(beside),
                                                       [](std::size_t, double, double) {});
  std::ranges::sort(values);
  return values;
}

}  // namespace spla::detail
