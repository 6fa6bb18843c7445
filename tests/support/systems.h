// Linear systems for the solvers' tests, and their residuals by plain arithmetic on the host.
#pragma once

#include <spla/linear_operator.h>
#include <spla/monitor.h>

#include <cmath>
#include <complex>
#include <cstddef>
#include <random>
#include <vector>

#include "reference.h"

namespace test {

using exact = std::complex<long double>;

template <class T>
exact exactly(const T& value) {
  if constexpr (is_complex<T>) {
    return {value.real(), value.imag()};
  } else {
    return {value, 0};
  }
}

template <class Vector>
std::vector<exact> exact_elements(const Vector& vector) {
  std::vector<exact> elements;
  for (const auto& value : to_std(vector)) elements.push_back(exactly(value));
  return elements;
}

inline double norm_of(const std::vector<exact>& vector) {
  long double sum = 0;
  for (const exact& value : vector) sum += std::norm(value);
  return static_cast<double>(std::sqrt(sum));
}

template <class Matrix>
entry_list<exact> exact_entries(const Matrix& A) {
  const spla::csr_matrix<int, typename Matrix::value_type, spla::host_memory>& on_host = A;
  entry_list<exact> list{on_host.num_rows, on_host.num_cols, {}};
  for (int row = 0; row < static_cast<int>(on_host.num_rows); ++row) {
    for (int k = on_host.row_offsets[row]; k < on_host.row_offsets[row + 1]; ++k) {
      list.entries.push_back({row, on_host.column_indices[k], exactly(on_host.values[k])});
    }
  }
  return list;
}

// norm(b - A x) / norm(b)
template <class Matrix, class X, class B>
double relative_residual(const Matrix& A, const X& x, const B& b) {
  std::vector<exact> residual = exact_elements(b);
  const double b_norm = norm_of(residual);
  const std::vector<exact> product = exact_entries(A).times(exact_elements(x));
  for (std::size_t i = 0; i < residual.size(); ++i) residual[i] -= product[i];
  return norm_of(residual) / b_norm;
}

// Diagonally dominant, in no order and with duplicates; Hermitian on request.
template <class T>
entry_list<T> dominant_matrix(std::mt19937& random, int size, bool is_hermitian) {
  using real = typename spla::norm_type<T>::type;
  const auto rows = static_cast<std::size_t>(size);
  entry_list<T> list{rows, rows, {}};
  const auto add = [&](int row, int column, T value) {
    list.entries.push_back({row, column, value});
    list.entries.push_back({row, row, T(static_cast<real>(std::abs(exactly(value))))});
  };
  for (int row = 0; row < size; ++row) {
    list.entries.push_back({row, row, T(static_cast<real>(1 + below(random, 9)))});
    for (int k = below(random, 5); k > 0; --k) {
      const int column = below(random, size);
      if (column == row) continue;
      T value = small_value<T>(random);
      add(row, column, value);
      if constexpr (is_complex<T>) value = T(value.real(), -value.imag());
      if (is_hermitian) add(column, row, value);
    }
  }
  return list.shuffled(random);
}

template <class T>
entry_list<T> diagonal_matrix(const std::vector<T>& diagonal) {
  entry_list<T> list{diagonal.size(), diagonal.size(), {}};
  for (const T& value : diagonal) {
    const auto i = static_cast<int>(list.entries.size());
    list.entries.push_back({i, i, value});
  }
  return list;
}

// Adds an edge to the Laplacian of a graph.
template <class T>
void join(entry_list<T>& list, int i, int j, T weight = 1) {
  list.entries.insert(list.entries.end(),
                      {{i, i, weight}, {j, j, weight}, {i, j, -weight}, {j, i, -weight}});
}

// The Laplacian of a square grid, with `penalty` added to the diagonal along one edge.
template <class T>
entry_list<T> penalised_grid(int side, T penalty) {
  const auto size = static_cast<std::size_t>(side) * side;
  entry_list<T> list{size, size, {}};
  for (int i = 0; i < side * side; ++i) {
    if (i % side != 0) join(list, i, i - 1);
    if (i >= side) join(list, i, i - side);
    if (i < side) list.entries.push_back({i, i, penalty});
  }
  return list;
}

// A 4 x 4 grid in which each row and each column, by chance, is multiplied by `unit`.
struct mixed_units {
  entry_list<double> A = penalised_grid(4, 1.0);
  std::vector<double> solution;

  mixed_units(std::mt19937& random, double unit) {
    std::vector<double> of_rows;
    std::vector<double> of_columns;
    for (std::size_t i = 0; i < A.rows; ++i) {
      of_rows.push_back(below(random, 2) == 0 ? 1 : unit);
      of_columns.push_back(below(random, 2) == 0 ? 1 : unit);
      solution.push_back((1 + below(random, 1000) / 999.0) / of_columns.back());
    }
    for (auto& e : A.entries) e.value *= of_rows[e.row] * of_columns[e.column];
  }

  // The largest error of an element; NaN counts as huge. The solution's largest is from 1 to 2.
  [[nodiscard]] double error_of(const std::vector<double>& x) const {
    double worst = 0;
    for (std::size_t i = 0; i < x.size(); ++i) {
      worst = larger_error(worst, std::abs(x[i] - solution[i]));
    }
    return worst;
  }
};

template <class T>
array<T> random_right_side(std::mt19937& random, std::size_t size) {
  std::vector<T> values = small_values<T>(random, size);
  values.at(0) = T(1);
  return values;
}

// An operator that hides what it is, so that nothing is fused.
template <class Inner>
struct hidden : spla::linear_operator<typename Inner::value_type, space> {
  explicit hidden(const Inner& given)
      : hidden::linear_operator(given.num_rows, given.num_cols), inner(&given) {}

  template <class X, class Y>
  void operator()(const X& x, Y& y) {
    ++calls;
    spla::multiply(*inner, x, y);
  }

  const Inner* inner;
  std::size_t calls = 0;
};

}  // namespace test
