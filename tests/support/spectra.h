// Matrices whose eigenvalues are known by construction, and checks of eigenpairs.
#pragma once

#include <spla/array2d.h>

#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>
#include <numeric>
#include <vector>

#include "systems.h"

namespace test {

struct known_pencil {
  entry_list<double> K;
  entry_list<double> M;
  std::vector<double> values;  // ascending
};

// Linear elements on equal strings, held at both ends or at neither, so that each eigenvalue occurs
// once for each string. The unknowns are shuffled, in units of up to 2^spread either way.
inline known_pencil strings(std::mt19937& random, int count, int nodes, bool is_free,
                            int spread = 0) {
  const auto size = static_cast<std::size_t>(count) * nodes;
  known_pencil made{{size, size, {}}, {size, size, {}}, {}};
  std::vector<int> order(size);
  std::iota(order.begin(), order.end(), 0);
  std::shuffle(order.begin(), order.end(), random);
  std::vector<double> units(size);
  for (double& unit : units) unit = std::ldexp(1.0, below(random, 2 * spread + 1) - spread);
  const auto add = [&](int i, int j, double stiffness, double mass) {
    made.K.entries.push_back({order[i], order[j], stiffness * units[i] * units[j]});
    made.M.entries.push_back({order[i], order[j], mass / 6 * units[i] * units[j]});
  };
  for (int i = 0; i < count * nodes; ++i) {
    const int at = i % nodes;
    const int elements = is_free && (at == 0 || at == nodes - 1) ? 1 : 2;
    add(i, i, elements, 2 * elements);
    if (at != 0) add(i, i - 1, -1, 1);
    if (at != nodes - 1) add(i, i + 1, -1, 1);
    const double c =
        std::cos(std::numbers::pi * (is_free ? at / (nodes - 1.0) : (at + 1) / (nodes + 1.0)));
    made.values.push_back(6 * (1 - c) / (2 + c));
  }
  std::ranges::sort(made.values);
  return made;
}

// The `count` values for which rank(value) is least, in that order.
template <class T, class Rank>
std::vector<T> first_by(std::vector<T> values, std::size_t count, const Rank& rank) {
  std::ranges::sort(values, {}, rank);
  values.resize(count);
  return values;
}

template <class Vectors>
std::vector<exact> exact_column(const Vectors& X, std::size_t j) {
  return exact_elements(X.column(j));
}

inline exact exact_dot(const std::vector<exact>& a, const std::vector<exact>& b) {
  exact sum = 0;
  for (std::size_t i = 0; i < a.size(); ++i) sum += std::conj(a[i]) * b[i];
  return sum;
}

// norm(a - value b)
inline double gap(std::vector<exact> a, exact value, const std::vector<exact>& b) {
  for (std::size_t i = 0; i < a.size(); ++i) a[i] -= value * b[i];
  return norm_of(a);
}

// Checks the values, that the vectors belong to them, and that those are orthonormal in M.
template <class Result, class Vectors>
void check_modes(const known_pencil& problem, const Result& result,
                 const std::vector<double>& values, const Vectors& X,
                 const std::vector<double>& expected) {
  CHECK(result.converged());
  REQUIRE(X.num_cols == expected.size());
  for (std::size_t j = 0; j < expected.size(); ++j) {
    CHECK(std::abs(values[j] - expected[j]) < 1e-11);
    const auto x = exact_column(X, j);
    const auto weighted = problem.M.times(x);
    const double residual = gap(problem.K.times(x), values[j], weighted) / norm_of(weighted);
    CHECK(residual < 1e-6);
    CHECK(std::abs(residual - result.residual_norms[j]) < 1e-13);
    for (std::size_t i = 0; i <= j; ++i)
      CHECK(std::abs(exact_dot(exact_column(X, i), weighted) - exact(i == j ? 1 : 0)) < 1e-12);
  }
}

using complex_values = std::vector<std::complex<double>>;

// Copies of a damped shift around a ring, which is normal, under a mild change of units. Adds its
// eigenvalues to `values`.
inline entry_list<double> rings(std::mt19937& random, int count, int nodes,
                                complex_values& values) {
  const auto size = static_cast<std::size_t>(count) * nodes;
  entry_list<double> A{size, size, {}};
  std::vector<double> units(size);
  for (double& unit : units) unit = 1 + below(random, 4);
  for (int i = 0; i < count * nodes; ++i) {
    const int next = i - i % nodes + (i + 1) % nodes;
    A.entries.insert(A.entries.end(), {{i, i, 0.5}, {i, next, units[i] / units[next]}});
    values.push_back(0.5 + std::polar(1.0, 2 * std::numbers::pi * (i % nodes) / nodes));
  }
  return A;
}

// Each value must use up one of those expected, and have a unit eigenvector.
template <class Result, class Vectors>
void check_complex_pairs(const entry_list<double>& A, const Result& result,
                         const complex_values& values, const Vectors& X, complex_values expected) {
  CHECK(result.converged());
  for (std::size_t j = 0; j < values.size(); ++j) {
    const auto match =
        std::ranges::min_element(expected, {}, [&](auto z) { return std::abs(z - values[j]); });
    CHECK(std::abs(*match - values[j]) < 1e-9);
    expected.erase(match);
    const auto x = exact_column(X, j);
    CHECK(norm_of(x) == doctest::Approx(1));
    CHECK(gap(A.times(x), exactly(values[j]), x) < 1e-9);
    for (std::size_t i = 0; i < j; ++i) CHECK(std::abs(exact_dot(exact_column(X, i), x)) < 0.9);
  }
}

}  // namespace test
