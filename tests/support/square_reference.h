// Small square systems and plain dense arithmetic on them, for the tests of iterative methods.
#pragma once

#include <cmath>
#include <complex>
#include <cstddef>
#include <vector>

#include "reference.h"

namespace test {

using complex_double = std::complex<double>;

template <class T>
T conjugate(T value) {
  if constexpr (is_complex<T>) value = std::conj(value);
  return value;
}

template <class T>
using table = std::vector<std::vector<T>>;

template <class T>
table<T> table_of(const entry_list<T>& A) {
  table<T> rows(A.rows, std::vector<T>(A.cols));
  for (const auto& e : A.entries) rows[e.row][e.column] += e.value;
  return rows;
}

template <class Index, class T>
entry_list<T> entries_of(const spla::csr_matrix<Index, T, space>& matrix) {
  spla::csr_matrix<Index, T, spla::host_memory> A;
  spla::copy(matrix, A);
  entry_list<T> list{A.num_rows, A.num_cols, {}};
  for (int i = 0; i < static_cast<int>(A.num_rows); ++i) {
    for (Index k = A.row_offsets[i]; k < A.row_offsets[i + 1]; ++k) {
      list.entries.push_back({i, static_cast<int>(A.column_indices[k]), A.values[k]});
    }
  }
  return list;
}

template <class T>
entry_list<T> scaled(entry_list<T> A, double factor) {
  for (auto& e : A.entries) e.value *= factor;
  return A;
}

template <class T>
entry_list<T> adjoint_of(entry_list<T> A) {
  for (auto& e : A.entries) e.value = conjugate(e.value);
  return flipped(A);
}

// Diagonally dominant, unsorted and with duplicates. If Hermitian it is positive definite.
template <class T>
entry_list<T> dominant(std::mt19937& random, int size, int row_length, bool is_hermitian) {
  auto A = with_row_lengths<T>(random, std::vector<int>(size, row_length), size);
  std::erase_if(A.entries, [](const auto& e) { return e.row == e.column; });
  if (is_hermitian) {
    for (const auto& e : adjoint_of(A).entries) A.entries.push_back(e);
  }
  std::vector<double> sums(size, 2);
  for (const auto& e : A.entries) sums[e.row] += std::abs(e.value);
  for (int i = 0; i < size; ++i) {
    A.entries.push_back({i, i, T(std::ceil(sums[i]) + 5)});
    A.entries.push_back({i, i, is_hermitian ? T(-1) : small_value<T>(random)});
  }
  return A.shuffled(random);
}

// The five-point Laplacian, with 2 on the diagonal for each dimension longer than 1. A complex one
// has phases on its edges, which leave the spectrum as it is.
template <class T>
entry_list<T> laplacian(int width, int height = 1) {
  const int size = width * height;
  entry_list<T> A{static_cast<std::size_t>(size), static_cast<std::size_t>(size), {}};
  const auto join = [&](int i, int j) {
    T value = -1;
    if constexpr (is_complex<T>) value *= std::polar(1.0, 1.0 * i * i - 1.0 * j * j);
    A.entries.push_back({i, j, value});
    A.entries.push_back({j, i, conjugate(value)});
  };
  for (int i = 0; i < size; ++i) {
    A.entries.push_back({i, i, T(height > 1 ? 4 : 2)});
    if (i % width != 0) join(i, i - 1);
    if (i >= width) join(i, i - width);
  }
  return A;
}

// The largest difference, as a share of the largest expected element or of 1. NaN counts as huge.
template <class T>
double distance(const std::vector<T>& found, const std::vector<T>& expected) {
  if (found.size() != expected.size()) return HUGE_VAL;
  double worst = 0;
  double size = 1;
  for (std::size_t i = 0; i < found.size(); ++i) {
    worst = larger_error(worst, std::abs(found[i] - expected[i]));
    size = std::max<double>(size, std::abs(expected[i]));
  }
  return worst / size;
}

template <class T>
T inner_product(const std::vector<T>& x, const std::vector<T>& y) {
  T sum{};
  for (std::size_t i = 0; i < x.size(); ++i) sum += conjugate(x[i]) * y[i];
  return sum;
}

// M x, into a vector that starts as NaN.
template <class Preconditioner, class Vector, class T = typename Vector::value_type>
std::vector<T> applied(const Preconditioner& M, const Vector& x) {
  array<T> y(x.size(), T(NAN));
  M(array<T>(x), y);
  return to_std(y);
}

// Checks that the call throws `numerical_exception` for this cause and row, and names the row.
template <class Call>
void check_fails_at(const Call& call, spla::numerical_cause cause, std::size_t row) {
  try {
    call();
    FAIL_CHECK("nothing was thrown");
  } catch (const spla::numerical_exception& error) {
    CHECK_MESSAGE(error.cause() == cause, std::string(error.what()));
    CHECK(error.row() == row);
    CHECK(std::string(error.what()).find("row " + std::to_string(row)) != std::string::npos);
  }
}

}  // namespace test
