// What a Cholesky factorization must give, by plain elimination and plain products on the host.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <set>
#include <vector>

#include "systems.h"

namespace test {

inline double largest_of(const std::vector<exact>& vector) {
  long double largest = 0;
  for (const exact& value : vector) {
    if (!(std::abs(value) <= largest) && !std::isnan(largest)) largest = std::abs(value);
  }
  return static_cast<double>(largest);
}

// norm(b - A x) / (norm(A) norm(x) + norm(b)), in the infinity norm.
template <class X, class B>
double backward_error(const entry_list<exact>& A, const X& x, const B& b) {
  const std::vector<exact> solution = exact_elements(x);
  std::vector<exact> residual = exact_elements(b);
  const double b_norm = largest_of(residual);
  std::vector<exact> row_sums(A.rows);
  for (const auto& e : A.entries) {
    residual[e.row] -= e.value * solution[e.column];
    row_sums[e.row] += std::abs(e.value);
  }
  return largest_of(residual) / (largest_of(row_sums) * largest_of(solution) + b_norm);
}

inline double log_determinant(const entry_list<exact>& A) {
  std::vector<std::vector<exact>> dense(A.rows, std::vector<exact>(A.rows));
  for (const auto& e : A.entries) dense[e.row][e.column] += e.value;
  long double sum = 0;
  for (std::size_t p = 0; p < A.rows; ++p) {
    sum += std::log(dense[p][p].real());
    for (std::size_t i = p + 1; i < A.rows; ++i) {
      const exact multiple = dense[i][p] / dense[p][p];
      if (multiple == exact()) continue;
      for (std::size_t j = p; j < A.rows; ++j) dense[i][j] -= multiple * dense[p][j];
    }
  }
  return static_cast<double>(sum);
}

// The length of each column of L, where unknown v is eliminated in place numbers[v].
template <class T, class Numbers>
std::vector<std::size_t> factor_lengths(const entry_list<T>& A, const Numbers& numbers) {
  std::vector<std::set<std::size_t>> below(A.rows);
  for (const auto& e : A.entries) {
    if (numbers[e.row] > numbers[e.column]) below[numbers[e.column]].insert(numbers[e.row]);
  }
  std::vector<std::size_t> lengths;
  for (const auto& rows : below) {
    lengths.push_back(rows.size() + 1);
    if (!rows.empty()) below[*rows.begin()].insert(std::next(rows.begin()), rows.end());
  }
  return lengths;
}

}  // namespace test
