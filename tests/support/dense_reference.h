// Dense test matrices, plain reference arithmetic and LAPACK's scaled residuals.
#pragma once

#include <spla/array2d.h>

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstddef>
#include <limits>
#include <numeric>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "reference.h"

#define DENSE_VALUE_TYPES float, double, spla::complex<float>, spla::complex<double>

namespace test::dense {

using number = std::complex<double>;
using cause = spla::numerical_cause;
using spla::column_major;
using spla::row_major;
using spla::triangle;

// LAPACK's own tests pass a scaled residual that is under this.
inline constexpr double threshold = 30;
inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
inline constexpr double infinite = std::numeric_limits<double>::infinity();

template <class T>
using real_of = typename spla::norm_type<T>::type;

template <class T, class Order = column_major, class Space = space>
using owner = spla::array2d<T, Space, Order>;

// What the reference code needs to know of a value type, so that it need not be a template.
struct precision {
  bool complex;
  bool single;

  [[nodiscard]] double epsilon() const { return single ? 0x1p-23 : 0x1p-52; }
  [[nodiscard]] double worst_condition() const { return single ? 1e4 : 1e12; }
};

template <class T>
inline constexpr precision precision_of{is_complex<T>, std::is_same_v<real_of<T>, float>};

struct matrix {
  std::size_t rows = 0;
  std::size_t cols = 0;
  std::vector<number> values;

  matrix() = default;
  matrix(std::size_t m, std::size_t n) : rows(m), cols(n), values(m * n) {}

  number& operator()(std::size_t i, std::size_t j) { return values[j * rows + i]; }
  const number& operator()(std::size_t i, std::size_t j) const { return values[j * rows + i]; }
  bool operator==(const matrix&) const = default;
};

template <class Element>
matrix tabulate(std::size_t rows, std::size_t cols, const Element& element) {
  matrix A(rows, cols);
  for (std::size_t j = 0; j < cols; ++j) {
    for (std::size_t i = 0; i < rows; ++i) A(i, j) = element(i, j);
  }
  return A;
}

inline matrix from_rows(const std::vector<std::vector<double>>& rows) {
  return tabulate(rows.size(), rows.front().size(), [&](auto i, auto j) { return rows[i][j]; });
}

inline matrix column_of(const std::vector<double>& elements) {
  return tabulate(elements.size(), 1, [&](auto i, auto) { return elements[i]; });
}

inline matrix identity(std::size_t n) {
  return tabulate(n, n, [](auto i, auto j) { return i == j ? 1.0 : 0.0; });
}

inline matrix hilbert(std::size_t n) {
  return tabulate(n, n, [](auto i, auto j) { return 1 / static_cast<double>(i + j + 1); });
}

// The column `d` on the diagonal of a matrix of any shape.
inline matrix diagonal(const matrix& d, std::size_t rows, std::size_t cols) {
  matrix D(rows, cols);
  for (std::size_t k = 0; k < d.rows; ++k) D(k, k) = d(k, 0);
  return D;
}

inline matrix transposed(const matrix& A) {
  return tabulate(A.cols, A.rows, [&](auto i, auto j) { return A(j, i); });
}

inline matrix adjoint(const matrix& A) {
  return tabulate(A.cols, A.rows, [&](auto i, auto j) { return std::conj(A(j, i)); });
}

// `inside` in the triangle, diagonal included, and `outside` elsewhere.
inline matrix merged(triangle part, const matrix& inside, const matrix& outside) {
  return tabulate(inside.rows, inside.cols, [&](auto i, auto j) {
    const bool is_inside = part == triangle::lower ? i >= j : i <= j;
    return is_inside ? inside(i, j) : outside(i, j);
  });
}

inline matrix filled(std::size_t rows, std::size_t cols, number value) {
  return tabulate(rows, cols, [&](auto, auto) { return value; });
}

inline matrix triangle_of(triangle part, const matrix& A, double outside = 0) {
  return merged(part, A, filled(A.rows, A.cols, outside));
}

inline matrix operator*(number factor, matrix A) {
  for (number& value : A.values) value *= factor;
  return A;
}

inline matrix operator+(matrix A, const matrix& B) {
  REQUIRE((A.rows == B.rows && A.cols == B.cols));
  for (std::size_t k = 0; k < A.values.size(); ++k) A.values[k] += B.values[k];
  return A;
}

inline matrix operator-(const matrix& A, const matrix& B) { return A + -1.0 * B; }

// On bare doubles, since std::complex is many times slower in an unoptimized build.
inline void add_multiple(std::size_t count, number factor, const number* from, number* to) {
  const double re = factor.real();
  const double im = factor.imag();
  const auto* x = reinterpret_cast<const double*>(from);
  auto* y = reinterpret_cast<double*>(to);
  for (std::size_t k = 0; k < 2 * count; k += 2) {
    y[k] += re * x[k] - im * x[k + 1];
    y[k + 1] += re * x[k + 1] + im * x[k];
  }
}

inline matrix operator*(const matrix& A, const matrix& B) {
  REQUIRE(A.cols == B.rows);
  matrix C(A.rows, B.cols);
  for (std::size_t j = 0; j < B.cols && A.rows != 0; ++j) {
    for (std::size_t k = 0; k < A.cols; ++k) {
      if (B(k, j) != 0.0) add_multiple(A.rows, B(k, j), &A(0, k), &C(0, j));
    }
  }
  return C;
}

// The 1-norm. It is NaN if an element is, so that no bound on it holds.
inline double one_norm(const matrix& A) {
  double largest = 0;
  for (std::size_t j = 0; j < A.cols; ++j) {
    double sum = 0;
    for (std::size_t i = 0; i < A.rows; ++i) sum += std::abs(A(i, j));
    if (std::isnan(sum)) return sum;
    largest = std::max(largest, sum);
  }
  return largest;
}

// |got - wanted| / (n |wanted| eps), where n is the longer side unless given.
inline double distance(precision type, const matrix& got, const matrix& wanted, std::size_t n = 0) {
  const auto size = static_cast<double>(n != 0 ? n : std::max(wanted.rows, wanted.cols));
  return one_norm(got - wanted) / one_norm(wanted) / (size * type.epsilon());
}

// |b - A x| / (|A| |x| eps)
inline double solve_residual(precision type, const matrix& A, const matrix& x, const matrix& b) {
  return one_norm(b - A * x) / one_norm(A) / one_norm(x) / type.epsilon();
}

// |A^H (b - A x)| / (n |A| (|A| |x| + |b|) eps)
inline double normal_residual(precision type, const matrix& A, const matrix& x, const matrix& b) {
  const double scale = one_norm(A) * (one_norm(A) * one_norm(x) + one_norm(b));
  const auto size = static_cast<double>(std::max(A.rows, A.cols));
  return one_norm(adjoint(A) * (b - A * x)) / (size * scale * type.epsilon());
}

// |I - Q^H Q| / (m eps)
inline double orthogonality(precision type, const matrix& Q) {
  return distance(type, adjoint(Q) * Q, identity(Q.cols), Q.rows);
}

// In (-1, 1), and the same with every standard library.
inline double uniform(std::mt19937& random) {
  return (static_cast<double>(random()) + 0.5) * 0x1p-31 - 1;
}

inline matrix rounded(precision type, matrix A) {
  if (type.single) {
    for (number& value : A.values) value = std::complex<float>(value);
  }
  return A;
}

inline matrix random_matrix(precision type, std::size_t rows, std::size_t cols, unsigned seed) {
  std::mt19937 random(seed);
  return rounded(type, tabulate(rows, cols, [&](auto, auto) {
                   return number{uniform(random), type.complex ? uniform(random) : 0};
                 }));
}

// Small whole numbers, so that products are exact in any order and compare with ==.
inline matrix whole_matrix(precision type, std::size_t rows, std::size_t cols, unsigned seed) {
  std::mt19937 random(seed);
  return tabulate(rows, cols, [&](auto, auto) {
    const auto value = small_value<number>(random);
    return type.complex ? value : number(value.real());
  });
}

// A Q, for a unitary Q of determinant 1 that depends only on the seed and on its order. Rounds of
// plane rotations at doubling distances fill the matrix in n^2 log n steps.
inline matrix rotated(precision type, matrix A, unsigned seed) {
  std::mt19937 random(seed);
  for (std::size_t gap = 1; gap < A.cols; gap *= 2) {
    for (std::size_t j = 0; j + gap < A.cols; ++j) {
      if ((j & gap) != 0) continue;
      const double angle = 3 * uniform(random);
      const number sine = std::sin(angle) * std::polar(1.0, type.complex ? uniform(random) : 0);
      std::vector<number> pair(2 * A.rows);
      number* left = pair.data();
      number* right = left + A.rows;
      add_multiple(A.rows, std::cos(angle), &A(0, j), left);
      add_multiple(A.rows, sine, &A(0, j + gap), left);
      add_multiple(A.rows, -std::conj(sine), &A(0, j), right);
      add_multiple(A.rows, std::cos(angle), &A(0, j + gap), right);
      std::copy_n(left, A.rows, &A(0, j));
      std::copy_n(right, A.rows, &A(0, j + gap));
    }
  }
  return A;
}

// A column that falls geometrically from 1 to 1 / condition.
inline matrix graded(std::size_t n, double condition) {
  const auto steps = static_cast<double>(std::max<std::size_t>(n, 2) - 1);
  return tabulate(
      n, 1, [&](auto i, auto) { return std::pow(condition, -static_cast<double>(i) / steps); });
}

inline matrix with_singular_values(precision type, std::size_t rows, std::size_t cols,
                                   const matrix& values) {
  const matrix left = adjoint(rotated(type, diagonal(values, cols, rows), 1));
  return rounded(type, rotated(type, left, 2));
}

// Exactly Hermitian.
inline matrix with_eigenvalues(precision type, const matrix& values) {
  const matrix left = adjoint(rotated(type, diagonal(values, values.rows, values.rows), 3));
  const matrix A = rotated(type, left, 3);
  return rounded(type, 0.5 * (A + adjoint(A)));
}

inline matrix general(precision type, std::size_t rows, std::size_t cols, double condition = 10) {
  return with_singular_values(type, rows, cols, graded(std::min(rows, cols), condition));
}

inline matrix positive_definite(precision type, std::size_t n, double condition = 10) {
  return with_eigenvalues(type, graded(n, condition));
}

struct problem {
  std::size_t rows;
  std::size_t cols;
  double condition;
};

// Sizes on both sides of the libraries' block sizes, well and badly conditioned.
inline std::vector<problem> square_problems(precision type) {
  std::vector<problem> problems;
  for (const std::size_t n : {1, 2, 3, 7, 32, 33, 70}) {
    problems.push_back({n, n, 10});
    problems.push_back({n, n, type.worst_condition()});
  }
  problems.push_back({129, 129, std::sqrt(type.worst_condition())});
  problems.push_back({300, 300, type.worst_condition()});
  return problems;
}

// The square ones, then tall and wide ones.
inline std::vector<problem> all_problems(precision type) {
  std::vector<problem> problems = square_problems(type);
  for (const problem tall : {problem{9, 1, 1}, problem{7, 3, 10}, problem{66, 65, 1e3},
                             problem{300, 40, type.worst_condition()}}) {
    problems.push_back(tall);
    problems.push_back({tall.cols, tall.rows, tall.condition});
  }
  return problems;
}

inline std::string name_of(const problem& p) {
  return std::to_string(p.rows) + " x " + std::to_string(p.cols) + ", condition " +
         std::to_string(p.condition);
}

template <class T>
T value_as(number z) {
  if constexpr (is_complex<T>) {
    return T(static_cast<real_of<T>>(z.real()), static_cast<real_of<T>>(z.imag()));
  } else {
    return static_cast<T>(z.real());
  }
}

template <class T>
number number_of(const T& value) {
  if constexpr (is_complex<T>) {
    return number(value.real(), value.imag());
  } else {
    return static_cast<double>(value);
  }
}

template <class Order>
std::size_t offset_of(std::size_t i, std::size_t j, std::size_t pitch) {
  return std::is_same_v<Order, row_major> ? i * pitch + j : j * pitch + i;
}

// The matrix in a container. The padding is NaN, which spoils any result that reads it.
template <class T, class Order = column_major, class Space = space>
owner<T, Order, Space> stored(const matrix& A, std::size_t padding = 0) {
  const std::size_t pitch = (std::is_same_v<Order, row_major> ? A.cols : A.rows) + padding;
  owner<T, Order, Space> result(A.rows, A.cols, T(), pitch);
  std::vector<T> elements(result.values.size(), T(std::numeric_limits<real_of<T>>::quiet_NaN()));
  for (std::size_t j = 0; j < A.cols; ++j) {
    for (std::size_t i = 0; i < A.rows; ++i) {
      elements[offset_of<Order>(i, j, pitch)] = value_as<T>(A(i, j));
    }
  }
  spla::copy(elements, result.values);
  return result;
}

template <class T, class Space = space>
spla::array1d<T, Space> stored_vector(const matrix& x) {
  return stored<T, column_major, Space>(x).values;
}

// A dense matrix, or a contiguous vector as one column, brought back for checking.
template <class Operand>
matrix seen(const Operand& A) {
  if constexpr (requires { A.pitch; }) {
    const auto elements = to_std(A.values);
    return tabulate(A.num_rows, A.num_cols, [&](auto i, auto j) {
      return number_of(elements[offset_of<typename Operand::orientation>(i, j, A.pitch)]);
    });
  } else {
    const auto elements = to_std(A);
    return tabulate(elements.size(), 1, [&](auto i, auto) { return number_of(elements[i]); });
  }
}

// How many of a container's elements, padding included, are NaN.
template <class Owner>
std::size_t count_nan(const Owner& A) {
  return std::ranges::count_if(seen(A.values).values,
                               [](number z) { return std::isnan(z.real()); });
}

// What a call threw.
struct failure {
  std::optional<cause> why;
  std::size_t row = 0;
  std::size_t column = 0;
  std::string message = "nothing was thrown";

  [[nodiscard]] bool says(const std::string& words) const {
    return message.find(words) != std::string::npos;
  }
};

template <class Call>
failure failure_of(const Call& call) {
  try {
    call();
  } catch (const spla::numerical_exception& error) {
    return {error.cause(), error.row(), error.column(), error.what()};
  }
  return {};
}

inline void check_failure(const failure& got, cause why, const std::string& words) {
  INFO(got.message);
  CHECK((got.why == why));
  CHECK(got.says(words));
}

inline void check_failure(const failure& got, cause why, const std::string& words, std::size_t row,
                          std::size_t column) {
  check_failure(got, why, words);
  CHECK(got.row == row);
  CHECK(got.column == column);
}

inline void check_not_finite(const failure& got, std::size_t i, std::size_t j) {
  check_failure(got, cause::not_finite, "not finite", i, j);
  CHECK_MESSAGE(got.says(spla::detail::join("(", i, ", ", j, ")")), got.message);
}

struct spoiled_matrix {
  matrix A;
  std::size_t row;
  std::size_t column;
};

// Copies of A with one NaN or infinity: first, last, and on each side of the diagonal.
inline std::vector<spoiled_matrix> spoiled(precision type, const matrix& A) {
  std::vector<number> poisons{not_a_number, infinite, -infinite};
  if (type.complex) poisons.emplace_back(1, not_a_number);
  const std::size_t places[][2] = {
      {0, 0}, {A.rows / 2, A.cols / 3}, {A.rows / 3, A.cols / 2}, {A.rows - 1, A.cols - 1}};
  std::vector<spoiled_matrix> copies;
  for (const number poison : poisons) {
    for (const auto& [i, j] : places) {
      copies.push_back({A, i, j});
      copies.back().A(i, j) = poison;
    }
  }
  return copies;
}

}  // namespace test::dense
