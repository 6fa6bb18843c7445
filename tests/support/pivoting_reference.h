// Random matrices that need pivoting, and plain dense elimination to check their factors by.
#pragma once

#include <spla/direct/settings.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <random>
#include <vector>

#include "cholesky_reference.h"

namespace test::pivoting {

enum class shape : std::uint8_t { general, hermitian, symmetric };

template <class T>
constexpr double rounding = std::numeric_limits<typename spla::norm_type<T>::type>::epsilon();

// This space's own way through the fronts, the device's way with small limits, so that modest
// fronts reach every path, and one pivot at a time.
inline std::vector<spla::detail::front_tuning> tunings() {
  return {spla::detail::tuning_for(space{}),
          {1e9, 600, 1U << 12U, 0, 0, 1e5, false, 4, 8, 20},
          {1e9, 1U << 18U, 1U << 24U, 6, 1e30, 1e30, false, 1, 1000, 1000}};
}

template <class T>
T random_value(std::mt19937& random) {
  using real = typename spla::norm_type<T>::type;
  const auto part = [&] {
    return static_cast<real>((500 + below(random, 1000)) * (below(random, 2) != 0 ? 1e-3 : -1e-3));
  };
  if constexpr (is_complex<T>) {
    const real first = part();
    return T(first, part());
  } else {
    return part();
  }
}

template <class T>
T conjugate(T value) {
  if constexpr (is_complex<T>) return T(value.real(), -value.imag());
  return value;
}

inline std::vector<int> random_order(std::mt19937& random, int size) {
  std::vector<int> order(size);
  std::iota(order.begin(), order.end(), 0);
  std::shuffle(order.begin(), order.end(), random);
  return order;
}

// Entries lie up to `reach` from the diagonal, or from a shuffle of it that makes the matrix
// structurally nonsingular. Most of the diagonal is missing. Equal seeds give equal patterns.
template <class T>
entry_list<T> random_matrix(unsigned pattern_seed, std::mt19937& random, shape kind, int size,
                            int per_row, int reach, double spread = 0) {
  std::mt19937 places(pattern_seed);
  entry_list<T> A{static_cast<std::size_t>(size), static_cast<std::size_t>(size), {}};
  const auto add = [&](int i, int j) {
    T value = random_value<T>(random) * static_cast<typename spla::norm_type<T>::type>(
                                            std::pow(10.0, -spread * below(random, 100) / 99));
    if (kind == shape::hermitian && i == j) value += conjugate(value);
    A.entries.push_back({i, j, value});
    if (kind != shape::general && i != j)
      A.entries.push_back({j, i, kind == shape::hermitian ? conjugate(value) : value});
  };
  std::vector<int> order(size);
  std::iota(order.begin(), order.end(), 0);
  for (int first = 0; first < size; first += reach) {
    std::shuffle(order.begin() + first, order.begin() + std::min(first + reach, size), places);
  }
  for (int i = 0; i < size; ++i) {
    if (kind == shape::general) {
      add(i, order[i]);
    } else if (i % 2 == 0) {
      add(order[i], order[std::min(i + 1, size - 1)]);
    }
    for (int k = 0; k < per_row; ++k)
      add(i, std::clamp(i + below(places, 2 * reach + 1) - reach, 0, size - 1));
  }
  return A;
}

// Puts the rows and columns in random order and units, up to 10^decades either way.
template <class T>
entry_list<T> disguised(std::mt19937& random, entry_list<T> A, shape kind, int decades) {
  using real = typename spla::norm_type<T>::type;
  const auto units = [&] {
    std::vector<double> sizes(A.rows);
    for (double& size : sizes) size = std::pow(10.0, below(random, 2 * decades + 1) - decades);
    return sizes;
  };
  const auto row_order = random_order(random, static_cast<int>(A.rows));
  const auto row_units = units();
  const auto column_order =
      kind == shape::general ? random_order(random, static_cast<int>(A.rows)) : row_order;
  const auto column_units = kind == shape::general ? units() : row_units;
  for (auto& e : A.entries) {
    e = {row_order[e.row], column_order[e.column],
         e.value * static_cast<real>(row_units[e.row] * column_units[e.column])};
  }
  return A;
}

// The largest |b - A x| / (|A| |x| + |b|) of any row, which is the same in any units.
template <class X, class B>
double componentwise_error(const entry_list<exact>& A, const X& x, const B& b) {
  const std::vector<exact> solution = exact_elements(x);
  std::vector<exact> residual = exact_elements(b);
  std::vector<long double> terms;
  terms.reserve(residual.size());
  for (const exact& value : residual) terms.push_back(std::abs(value));
  for (const auto& e : A.entries) {
    residual[e.row] -= e.value * solution[e.column];
    terms[e.row] += std::abs(e.value * solution[e.column]);
  }
  for (std::size_t i = 0; i < A.rows; ++i) {
    if (residual[i] != exact()) residual[i] /= terms[i];
  }
  return largest_of(residual);
}

inline entry_list<exact> flipped(entry_list<exact> A, bool conjugates) {
  std::swap(A.rows, A.cols);
  for (auto& e : A.entries) e = {e.column, e.row, conjugates ? std::conj(e.value) : e.value};
  return A;
}

inline exact determinant(const entry_list<exact>& A) {
  std::vector<std::vector<exact>> dense(A.rows, std::vector<exact>(A.rows));
  for (const auto& e : A.entries) dense[e.row][e.column] += e.value;
  exact product = 1;
  for (std::size_t p = 0; p < A.rows; ++p) {
    for (std::size_t i = p + 1; i < A.rows; ++i) {
      if (std::norm(dense[i][p]) <= std::norm(dense[p][p])) continue;
      std::swap(dense[i], dense[p]);
      product = -product;
    }
    product *= dense[p][p];
    for (std::size_t i = p + 1; i < A.rows; ++i) {
      const exact multiple = dense[i][p] / dense[p][p];
      if (multiple == exact()) continue;
      for (std::size_t j = p; j < A.rows; ++j) dense[i][j] -= multiple * dense[p][j];
    }
  }
  return product;
}

}  // namespace test::pivoting
