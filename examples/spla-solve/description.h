// What one pass over a matrix can tell.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <string_view>

#include "problem.h"

namespace spla_solve {

struct description {
  std::size_t rows = 0;
  std::size_t cols = 0;
  std::size_t entries = 0;
  bool is_complex = false;
  bool is_hermitian = false;  // also if it is real and symmetric
  bool is_symmetric = false;
  bool is_skew = false;
  std::size_t positive_diagonal = 0;
  std::size_t negative_diagonal = 0;
  std::size_t zero_diagonal = 0;  // stored or not

  [[nodiscard]] bool is_square() const { return rows == cols; }

  [[nodiscard]] std::string_view symmetry() const {
    if (is_hermitian) return is_complex ? "hermitian" : "symmetric";
    if (is_symmetric) return "symmetric";
    return is_skew ? "skew-symmetric" : "general";
  }
};

template <class T>
T entry_at(const host_matrix<T>& A, int row, int column) {
  const int* const columns = A.column_indices.raw_data();
  const int* const end = columns + A.row_offsets[row + 1];
  const int* const found = std::lower_bound(columns + A.row_offsets[row], end, column);
  return found != end && *found == column ? A.values[found - columns] : T();
}

// The values decide, not the file's banner. Assembly often leaves rounding errors in them.
template <class T>
void find_symmetry(const host_matrix<T>& A, const std::vector<double>& diagonal_roots,
                   description& found) {
  constexpr double rounding = 1e-12;
  found.is_hermitian = found.is_symmetric = found.is_skew = true;
  for (int i = 0; i < static_cast<int>(A.num_rows); ++i) {
    for (int k = A.row_offsets[i]; k < A.row_offsets[i + 1]; ++k) {
      const int j = A.column_indices[k];
      const T value = A.values[k];
      const T mirror = entry_at(A, j, i);
      const double slack =
          rounding * std::max(spla::abs(value), diagonal_roots[i] * diagonal_roots[j]);
      found.is_hermitian = found.is_hermitian && spla::abs(value - spla::conj(mirror)) <= slack;
      found.is_symmetric = found.is_symmetric && spla::abs(value - mirror) <= slack;
      found.is_skew = found.is_skew && spla::abs(value + mirror) <= slack;
    }
  }
}

template <class T>
description describe(const host_matrix<T>& A) {
  description found{A.num_rows, A.num_cols, A.num_entries, std::same_as<T, complex>};
  std::vector<double> diagonal_roots(std::min(A.num_rows, A.num_cols));
  for (int i = 0; i < static_cast<int>(diagonal_roots.size()); ++i) {
    const T value = entry_at(A, i, i);
    diagonal_roots[i] = std::sqrt(spla::abs(value));
    found.positive_diagonal += spla::real(value) > 0 ? 1 : 0;
    found.negative_diagonal += spla::real(value) < 0 ? 1 : 0;
    found.zero_diagonal += value == T() ? 1 : 0;
  }
  if (found.is_square()) find_symmetry(A, diagonal_roots, found);
  return found;
}

}  // namespace spla_solve
