// Eigenproblems of the small dense matrices that projection leaves, on the host.
#pragma once

#include <spla/core/checked_size.h>
#include <spla/core/scalar.h>
#include <spla/eigen/detail/tridiagonal.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <string_view>
#include <utility>
#include <vector>

namespace spla::detail {

// T is double or its complex form. The elements lie by columns, and start as zeros.
template <class T>
struct projected_matrix {
  std::size_t rows = 0;
  std::size_t cols = 0;
  std::vector<T> elements;

  projected_matrix(std::size_t height, std::size_t width)
      : rows(height), cols(width), elements(checked_product("eigen", height, width)) {}

  T& operator()(std::size_t i, std::size_t j) { return elements[j * rows + i]; }
  const T& operator()(std::size_t i, std::size_t j) const { return elements[j * rows + i]; }

  template <class Element = T>
  [[nodiscard]] projected_matrix<Element> corner(std::size_t height, std::size_t width) const {
    projected_matrix<Element> part(height, width);
    for (std::size_t j = 0; j < width; ++j) {
      for (std::size_t i = 0; i < height; ++i) part(i, j) = (*this)(i, j);
    }
    return part;
  }

  // Divides by the largest modulus, so that squares cannot overflow, and returns it.
  double normalize() {
    double largest = 0;
    for (const T& element : elements) largest = std::max(largest, spla::abs(element));
    if (largest == 0) return 0;
    for (T& element : elements) element = element / largest;
    return largest;
  }
};

template <class T>
T phase_of(const T& value) {
  return value == T() ? T(1) : value / spla::abs(value);
}

template <class T>
T small_inner_product(const T* x, const T* y, std::size_t count) {
  T sum{};
  for (std::size_t i = 0; i < count; ++i) sum += spla::conj(x[i]) * y[i];
  return sum;
}

// y += a x
template <class T>
void small_add_multiple(T* y, T a, const T* x, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) y[i] += a * x[i];
}

[[noreturn]] inline void fail_for_projected_problem(std::string_view call) {
  fail_at(call, numerical_cause::no_convergence, 0, 0,
          "the projected eigenproblem overflowed or did not converge");
}

// A Householder step: A = H A H and Q = Q H, where H zeros column c below its subdiagonal. Of
// column c, only the subdiagonal element is updated.
template <class T>
void reflect_below_column(projected_matrix<T>& A, projected_matrix<T>& Q, std::size_t c) {
  constexpr double negligible = 1e-100;
  const std::size_t first = c + 1;
  const std::size_t count = A.rows - first;
  std::vector<T> v(&A(first, c), &A(first, c) + count);
  const auto length_of_v = [&] {
    return std::sqrt(spla::real(small_inner_product(v.data(), v.data(), count)));
  };
  const double length = length_of_v();
  if (length < negligible) return;
  A(first, c) = -phase_of(v[0]) * length;
  v[0] -= A(first, c);
  const double scale = std::sqrt(2.0) / length_of_v();
  for (T& element : v) element = element * scale;

  std::vector<T> p(count);
  std::vector<T> q(Q.rows);
  for (std::size_t j = 0; j < count; ++j) {
    small_add_multiple(p.data(), v[j], &A(first, first + j), count);
    small_add_multiple(q.data(), v[j], &Q(0, first + j), Q.rows);
  }
  small_add_multiple(p.data(), small_inner_product(v.data(), p.data(), count) / -2.0, v.data(),
                     count);
  for (std::size_t j = 0; j < count; ++j) {
    small_add_multiple(&A(first, first + j), -spla::conj(p[j]), v.data(), count);
    small_add_multiple(&A(first, first + j), -spla::conj(v[j]), p.data(), count);
    small_add_multiple(&Q(0, first + j), -spla::conj(v[j]), q.data(), Q.rows);
  }
}

// Which eigenvalues come first. The first two go by the real part.
enum class pair_order : std::uint8_t { smallest, largest, largest_modulus };

// A number that is least for the eigenvalue that comes first.
template <class T>
double rank_in(pair_order order, T value) {
  if (order == pair_order::largest_modulus) return -spla::abs(value);
  return order == pair_order::largest ? -spla::real(value) : spla::real(value);
}

template <class T>
struct projected_pairs {
  std::vector<double> values;
  projected_matrix<T> vectors;
};

// The eigenpairs of the Hermitian matrix that has A's upper triangle.
template <class T>
projected_pairs<T> hermitian_pairs(std::string_view call, projected_matrix<T> A,
                                   pair_order wanted) {
  const std::size_t size = A.rows;
  projected_matrix<T> Q(size, size);
  for (std::size_t j = 0; j < size; ++j) {
    Q(j, j) = 1;
    A(j, j) = spla::real(A(j, j));
    for (std::size_t i = 0; i < j; ++i) A(j, i) = spla::conj(A(i, j));
  }
  const double scale = A.normalize();
  for (std::size_t c = 0; c + 2 < size; ++c) detail::reflect_below_column(A, Q, c);

  std::vector<double> diagonal(size);
  std::vector<double> beside(size);
  T phase = 1;  // of each column of Q, which makes the tridiagonal matrix real
  for (std::size_t j = 0; j < size; ++j) {
    diagonal[j] = spla::real(A(j, j));
    if (j + 1 == size) break;
    beside[j] = spla::abs(A(j + 1, j));
    phase = phase_of(phase * phase_of(A(j + 1, j)));
    for (std::size_t i = 0; i < size; ++i) Q(i, j + 1) *= phase;
  }
  const auto values =
      detail::diagonalize_tridiagonal(diagonal, beside, [&](std::size_t j, double c, double s) {
        T* const u = &Q(0, j);
        T* const v = &Q(0, j + 1);
        for (std::size_t i = 0; i < size; ++i) {
          const T turned = u[i] * c + v[i] * s;
          v[i] = v[i] * c - u[i] * s;
          u[i] = turned;
        }
      });
  for (const double value : values) {
    if (!std::isfinite(value * scale)) fail_for_projected_problem(call);
  }

  std::vector<std::size_t> order(size);
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(), [&](std::size_t a, std::size_t b) {
    return std::pair(rank_in(wanted, values[a]), a) < std::pair(rank_in(wanted, values[b]), b);
  });
  projected_pairs<T> pairs{std::vector<double>(size), {size, size}};
  for (std::size_t j = 0; j < size; ++j) {
    pairs.values[j] = values[order[j]] * scale;
    std::copy_n(&Q(0, order[j]), size, &pairs.vectors(0, j));
  }
  return pairs;
}

}  // namespace spla::detail
