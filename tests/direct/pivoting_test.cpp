// Sparse LU and L D L^T.
#include <spla/dense/eigh.h>
#include <spla/direct/ldlt.h>
#include <spla/direct/lu.h>
#include <spla/gallery/poisson.h>
#include <spla/krylov/gmres.h>

#include <complex>
#include <limits>

#include "pivoting_reference.h"
#include "square_reference.h"

namespace test::pivoting {
namespace {

namespace direct = spla::direct;
using cause = spla::numerical_cause;
using complex = std::complex<double>;
using list = entry_list<double>;
using matrix = spla::csr_matrix<int, double, space>;

// The factor alone must be nearly right, so that refinement cannot hide a fault in it.
template <class Factor, class Matrix>
void check_solves(std::mt19937& random, const Factor& factor, const Matrix& A,
                  bool has_even_units = true) {
  using T = typename Matrix::value_type;
  const auto entries = exact_entries(A);
  array<T> b = random_right_side<T>(random, A.num_rows);
  array<T> x(A.num_rows);
  factor(b, x);
  if (has_even_units) CHECK(backward_error(entries, x, b) < 3e3 * rounding<T>);
  factor.solve(x, b);
  CHECK(backward_error(entries, x, b) < 20 * rounding<T>);
}

template <class Factor, class Matrix>
void check_determinant(const Factor& factor, const Matrix& A, double tolerance) {
  const exact expected = determinant(exact_entries(A));
  const auto found = factor.log_determinant();
  CHECK(std::abs(found.logarithm - std::log(std::abs(expected))) < tolerance);
  CHECK(std::abs(exactly(found.sign) - expected / std::abs(expected)) < tolerance);
}

template <class Matrix>
direct::matrix_inertia inertia_by_lapack(const Matrix& A) {
  spla::array2d<typename Matrix::value_type, space, spla::column_major> dense;
  spla::convert(A, dense);
  array<double> values;
  spla::dense::eigh(dense, values);
  direct::matrix_inertia counts;
  for (const double value : to_std(values)) ++(value < 0 ? counts.negative : counts.positive);
  return counts;
}

TEST_CASE("LU solves a small matrix that has no diagonal") {
  const matrix A = list{3, 3, {{0, 1, 2}, {0, 2, 1}, {1, 0, 4}, {2, 0, 1}, {2, 1, 3}}}.csr();
  const direct::lu factor(A);
  array<double> x;
  factor.solve(x, array<double>{7.0, 4.0, 7.0});
  CHECK(distance(to_std(x), {1, 2, 3}) < 1e-15);
  factor.solve_transposed(x, array<double>{11.0, 11.0, 1.0});
  CHECK(distance(to_std(x), {1, 2, 3}) < 1e-15);
  CHECK(factor.determinant() == doctest::Approx(12));
  CHECK(factor.describe().entries == factor.cost().entries);

  const direct::lu empty{matrix()};
  x.clear();
  empty.solve(x, x);
  CHECK(empty.determinant() == 1);
}

TEST_CASE_TEMPLATE("property: LU solves with A, its transpose and its adjoint", T, double,
                   complex) {
  std::mt19937 random(1);
  for (unsigned seed = 0; seed < 12; ++seed) {
    CAPTURE(seed);
    const int size = 1 + below(random, 160);
    const auto A = random_matrix<T>(seed, random, shape::general, size, 1 + below(random, 4),
                                    1 + below(random, size))
                       .csr();
    const direct::lu factor(A, tunings()[seed % 3]);
    check_solves(random, factor, A);
    check_determinant(factor, A, 1e-8);
    std::vector<T> elements(size);
    for (T& element : elements) element = random_value<T>(random);
    const array<T> b = elements;
    array<T> x;
    CHECK(factor.solve_transposed(x, b).steps <= 3);
    CHECK(backward_error(flipped(exact_entries(A), false), x, b) < 4e-15);
    CHECK(factor.solve_adjoint(x, b).steps <= 3);
    CHECK(backward_error(flipped(exact_entries(A), true), x, b) < 4e-15);
    spla::array2d<T, space, spla::column_major> X(A.num_rows, 3, 1);
    CHECK(factor.solve_adjoint(X, X).steps <= 2);
    CHECK(backward_error(flipped(exact_entries(A), true), X.column(2), array<T>(A.num_rows, 1)) <
          4e-15);
  }
}

list tridiagonal(int size, double below, double diagonal, double above) {
  list A{static_cast<std::size_t>(size), static_cast<std::size_t>(size), {{0, 0, diagonal}}};
  for (int i = 1; i < size; ++i)
    A.entries.insert(A.entries.end(), {{i, i - 1, below}, {i, i, diagonal}, {i - 1, i, above}});
  return A;
}

TEST_CASE("a refactor is right even if the first values had very different units") {
  std::mt19937 random(1);
  list wild = tridiagonal(100, -3, 2, 1);
  std::vector<int> shifts(200);
  for (int& shift : shifts) shift = below(random, 201) - 100;
  for (auto& e : wild.entries)
    e.value = std::ldexp(e.value, shifts[e.row] + shifts[100 + e.column]);
  for (const auto& [first, second] :
       {std::pair{wild, tridiagonal(100, -3, 2, 1)},
        std::pair{tridiagonal(700, -3, 2, 1), tridiagonal(700, -11, 2, 9)}}) {
    direct::lu factor(first.csr());
    const matrix A = second.csr();
    factor.refactor(A);
    array<double> b(A.num_rows);
    b[0] = 1;
    array<double> x;
    factor.solve(x, b);
    CHECK(backward_error(exact_entries(A), x, b) < 4e-15);
  }
}

TEST_CASE("a long chain's solution does not underflow in the matching's units") {
  // Convection by central differences, with x = 1 at the inlet and 0 at the outlet.
  for (const int size : {1200, 2200, 3000}) {
    std::vector<double> b(size);
    b[0] = 3;
    array<double> x;
    direct::lu(tridiagonal(size, -3, 2, 1).csr()).solve(x, array<double>(b));
    CHECK(to_std(x).back() == doctest::Approx(4.0 / 3).epsilon(1e-11));
  }
}

TEST_CASE_TEMPLATE("property: L D L^T solves, with the inertia of the eigenvalues", T, double,
                   complex) {
  std::mt19937 random(2);
  for (unsigned seed = 0; seed < 12; ++seed) {
    CAPTURE(seed);
    const int size = 1 + below(random, 160);
    const int reach = 1 + below(random, size);
    const auto whole =
        random_matrix<T>(seed, random, shape::hermitian, size, 1 + below(random, 3), reach);
    const auto part = static_cast<spla::triangle>(below(random, 3));
    auto given = whole;
    std::erase_if(given.entries, [&](const auto& e) {
      return part != spla::triangle::both &&
             (part == spla::triangle::lower ? e.column > e.row : e.column < e.row);
    });
    const direct::ldlt factor(given.csr(), part, tunings()[seed % 3]);
    check_solves(random, factor, whole.csr());
    check_determinant(factor, whole.csr(), 1e-8);
    CHECK(factor.inertia() == inertia_by_lapack(whole.csr()));
    const array<T> b = random_right_side<T>(random, size);
    array<T> x;
    factor.solve_transposed(x, b);
    CHECK(backward_error(flipped(exact_entries(whole.csr()), false), x, b) < 4e-15);
  }
}

TEST_CASE("L D L^T takes a complex symmetric matrix only when told") {
  std::mt19937 random(3);
  for (unsigned seed = 0; seed < 3; ++seed) {
    const auto A = random_matrix<complex>(seed, random, shape::symmetric, 120, 3, 60).csr();
    const direct::ldlt factor(A, direct::complex_symmetric, tunings()[seed]);
    check_solves(random, factor, A);
    check_determinant(factor, A, 1e-8);
    check_throws<spla::invalid_input_exception>([&] { return factor.inertia(); }, {"inertia"});
    check_throws<spla::numerical_exception>([&] { return direct::ldlt(A); },
                                            {"not Hermitian", "complex_symmetric"});
  }
}

TEST_CASE("property: new values that spoil the pivots delay them") {
  std::mt19937 random(4);
  for (const shape kind : {shape::general, shape::hermitian}) {
    for (unsigned seed = 0; seed < 6; ++seed) {
      CAPTURE(seed);
      const auto make = [&](double spread) {
        return random_matrix<double>(seed, random, kind, 420, 6, seed < 3 ? 30 : 420, spread).csr();
      };
      const auto check = [&](auto factor) {
        std::size_t delayed = 0;
        for (const double spread : {5, 0, 7}) {
          const matrix A = make(spread);
          factor.refactor(A);
          delayed += factor.delayed_pivots();
          check_solves(random, factor, A);
          if constexpr (requires { factor.inertia(); })
            CHECK(factor.inertia() == inertia_by_lapack(A));
        }
        CHECK(delayed != 0);
      };
      if (kind == shape::general) {
        check(direct::lu(make(5), tunings()[seed % 3]));
      } else {
        check(direct::ldlt(make(5), tunings()[seed % 3]));
      }
    }
  }
}

TEST_CASE_TEMPLATE("property: rows and columns in any units and order", T, float, double) {
  std::mt19937 random(5);
  const int decades = std::is_same_v<T, float> ? 6 : 60;
  for (unsigned seed = 0; seed < 20; ++seed) {
    CAPTURE(seed);
    const shape kind = seed % 2 == 0 ? shape::general : shape::hermitian;
    const auto A =
        disguised(random, random_matrix<T>(seed, random, kind, 60, 3, 20), kind, decades).csr();
    const array<T> b = random_right_side<T>(random, 60);
    array<T> x;
    if (kind == shape::general) {
      direct::lu(A).solve(x, b);
    } else {
      direct::ldlt(A).solve(x, b);
    }
    CHECK(componentwise_error(exact_entries(A), x, b) < 30 * rounding<T>);
  }
}

TEST_CASE_TEMPLATE("property: a singular matrix is refused, in any units", T, float, double) {
  std::mt19937 random(6);
  for (unsigned seed = 0; seed < 40; ++seed) {
    CAPTURE(seed);
    // B^T C has less than full rank, exactly, since the numbers are whole.
    const int size = 3 + below(random, 30);
    const shape kind = seed % 2 == 0 ? shape::general : shape::hermitian;
    entry_list<T> A{static_cast<std::size_t>(size), static_cast<std::size_t>(size), {}};
    for (int term = 0; term + 1 < size; ++term) {
      const std::vector<int> places{term, term + 1, below(random, size)};
      const auto left = small_values<T>(random, 3);
      const auto right = kind == shape::general ? small_values<T>(random, 3) : left;
      for (int k = 0; k < 9; ++k)
        A.entries.push_back({places[k / 3], places[k % 3],
                             left[k / 3] * right[k % 3] * static_cast<T>(term % 2 * 2 - 1)});
    }
    spla::csr_matrix<int, T, space> summed;
    spla::convert(A.csr(), summed);
    const auto hidden = disguised(random, entries_of(summed), kind, seed % 4 < 2 ? 0 : 5).csr();
    check_throws<spla::numerical_exception>([&] { return direct::lu(hidden); }, {"singular"});
    if (kind != shape::general)
      check_throws<spla::numerical_exception>([&] { return direct::ldlt(hidden); }, {"singular"});
  }
}

TEST_CASE("a grid in wild units is as far from singular as in its own") {
  std::mt19937 random(14);
  for (const int decades : {18, 30}) {
    const matrix A = disguised(random, laplacian<double>(60, 60), shape::general, decades).csr();
    const array<double> b = random_right_side<double>(random, A.num_rows);
    array<double> x;
    direct::lu(A).solve(x, b);
    CHECK(componentwise_error(exact_entries(A), x, b) < 1e-14);
    direct::mixed_lu(A).solve(x, b);
    CHECK(componentwise_error(exact_entries(A), x, b) < 1e-13);
  }
}

TEST_CASE("a solution may grow from block to block") {
  for (const auto& [size, ratio] :
       {std::pair<int, double>(100, 2), std::pair<int, double>(1000, 1.05)}) {
    list A = diagonal_matrix(std::vector<double>(size, 1));
    for (int i = 1; i < size; ++i) A.entries.push_back({i, i - 1, -ratio});
    array<double> x(size);
    x[0] = 1;
    direct::lu(A.csr()).solve(x, x);
    CHECK(to_std(x).back() == doctest::Approx(std::pow(ratio, size - 1)).epsilon(1e-12));
  }
}

TEST_CASE("a multiplier for the mean value delays few pivots") {
  constexpr int side = 70;
  list A{side * side + 1, side * side + 1, {}};
  for (int k = 0; k < side * side; ++k) {
    if (k % side != 0) join(A, k, k - 1);
    if (k >= side) join(A, k, k - side);
    A.entries.insert(A.entries.end(), {{k, side * side, 1}, {side * side, k, 1}});
  }
  std::mt19937 random(15);
  const direct::ldlt factor(A.csr());
  CHECK(factor.delayed_pivots() < 10);
  check_solves(random, factor, A.csr(), false);
}

TEST_CASE("a structurally singular matrix names a row that has no match") {
  const matrix A =
      list{4, 4, {{0, 0, 1}, {0, 1, 1}, {0, 2, 1}, {1, 0, 1}, {2, 0, 1}, {2, 2, 0}, {3, 3, 1}}}
          .csr();
  check_fails_at([&] { return direct::lu(A); }, cause::singular, 2);
  check_throws<spla::numerical_exception>([&] { return direct::ldlt_analysis(A); },
                                          {"structurally", "row 2"});

  // Inverse iteration wants the direction of the huge solution.
  array<double> x;
  direct::lu(A, spla::nearly_singular::allow).solve(x, array<double>{0.0, 1.0, 0.0, 0.0});
  const auto found = to_std(x);
  CHECK(std::abs(found[1]) > 1e10);
  CHECK(found[2] / found[1] == doctest::Approx(-1));
}

TEST_CASE("a failed refactor names its cause, and a later one mends the factor") {
  list values{2, 2, {{0, 0, 1}, {0, 1, 2}, {1, 0, 2}, {1, 1, 1}}};
  const array<double> b{3.0, 3.0};
  const auto check = [&](auto factor) {
    array<double> x(2, 7);
    list other = values;
    other.entries.pop_back();
    check_throws<spla::invalid_input_exception>([&] { factor.refactor(other.csr()); }, {"pattern"});
    other.entries.push_back({1, 1, NAN});
    check_throws<spla::numerical_exception>([&] { factor.refactor(other.csr()); },
                                            {"not finite at (1, 1)"});
    other.entries.back().value = 4;
    check_throws<spla::numerical_exception>([&] { factor.refactor(other.csr()); }, {"singular"});
    check_throws<spla::numerical_exception>([&] { factor.solve(x, b); }, {"singular"});
    CHECK(to_std(x) == std::vector{7.0, 7.0});
    factor.update_values(values.csr());
    factor.solve(x, b);
    CHECK(distance(to_std(x), {1, 1}) < 1e-15);
  };
  check(direct::lu(values.csr()));
  check(direct::ldlt(values.csr()));
  check(direct::mixed_lu(values.csr()));
  values.entries[1].value = 3;
  check_throws<spla::numerical_exception>([&] { return direct::ldlt(values.csr()); },
                                          {"not symmetric"});
  values.entries.erase(values.entries.begin() + 1);
  check_throws<spla::invalid_input_exception>(
      [&] { return direct::ldlt(values.csr(), spla::triangle::upper); }, {"triangle::lower"});
}

TEST_CASE("values that make the old analysis useless get a new one") {
  // Each point of a grid has three more unknowns, whose pivots are good at first and then tiny.
  constexpr int size = 4900;
  const auto make = [](double pivot) {
    list A = laplacian<double>(70, 70);
    A.rows = A.cols = std::size_t{4} * size;
    for (int own = size; own < 4 * size; ++own) {
      A.entries.insert(A.entries.end(),
                       {{own % size, own, 1}, {own, own % size, -1}, {own, own, pivot}});
    }
    return A.csr();
  };
  std::mt19937 random(7);
  direct::lu factor(make(5));
  factor.refactor(make(1e-6));
  CHECK(factor.delayed_pivots() == 0);
  check_solves(random, factor, make(1e-6));
}

TEST_CASE("a block triangular matrix stores no fill outside its blocks") {
  std::mt19937 random(8);
  list A{300, 300, {}};
  for (int i = 0; i < 300; ++i) {
    A.entries.push_back({i, i, 9});
    A.entries.push_back({i, i ^ 1, 1});
    for (int k = 0; k < 4 && i >= 100; ++k)
      A.entries.push_back({i, below(random, i / 100 * 100), 1});
  }
  matrix hidden;
  spla::convert(disguised(random, A, shape::general, 0).csr(), hidden);
  const direct::lu_analysis analysis(hidden);
  CHECK(analysis.cost().entries == hidden.num_entries);
  check_solves(random, direct::lu(hidden, analysis), hidden);
}

TEST_CASE("a dense row and column go last") {
  constexpr int size = 3000;
  list A = laplacian<double>(size);
  for (int i = 2; i < size; ++i) {
    A.entries.push_back({0, i, 1e-3 * (i % 7)});
    A.entries.push_back({i, 0, 0.5});
  }
  std::mt19937 random(9);
  const direct::lu factor(A.csr());
  CHECK(factor.cost().entries <= 8 * size);
  check_solves(random, factor, A.csr());
}

// [H B^T; B -regularization], where H is diagonal with elements from 10^-decades to 10^decades.
list saddle_point(std::mt19937& random, int decades, double regularization) {
  std::mt19937 places(1);
  list K{150, 150, {}};
  for (int i = 0; i < 100; ++i)
    K.entries.push_back({i, i, std::pow(10.0, below(random, 2 * decades + 1) - decades)});
  for (int i = 100; i < 150; ++i) {
    K.entries.push_back({i, i, -regularization});
    for (const int j : {i - 100, below(places, 100), 50 + below(places, 50)}) {
      const auto value = random_value<double>(random);
      K.entries.insert(K.entries.end(), {{i, j, value}, {j, i, value}});
    }
  }
  return K;
}

TEST_CASE("a quasi-definite matrix needs no pivoting, and wrong signs do no harm") {
  std::mt19937 random(10);
  std::vector<int> signs(150, 1);
  std::fill(signs.begin() + 100, signs.end(), -1);
  for (const auto& tuning : tunings()) {
    direct::ldlt factor(saddle_point(random, 0, 1).csr(), direct::quasi_definite(signs), tuning);
    for (const auto& [decades, regularization] : {std::pair(3, 1e-6), std::pair(1, 0.0)}) {
      const matrix K = saddle_point(random, decades, regularization).csr();
      factor.refactor(K);
      CHECK(factor.delayed_pivots() == 0);
      CHECK(factor.inertia() == direct::matrix_inertia{100, 50});
      check_solves(random, factor, K, false);
      check_determinant(factor, K, 1e-6);
    }
    const matrix other = scaled(saddle_point(random, 1, 0), -1).csr();
    factor.refactor(other);
    CHECK(factor.inertia() == direct::matrix_inertia{50, 100});
    check_solves(random, factor, other);
  }
  signs.pop_back();
  const matrix K = saddle_point(random, 0, 1).csr();
  check_throws<spla::invalid_input_exception>(
      [&] { return direct::ldlt(K, direct::quasi_definite(signs)); }, {"149 signs", "150 rows"});
  signs[7] = 0;
  check_throws<spla::invalid_input_exception>([&] { return direct::quasi_definite(signs); },
                                              {"element 7"});
}

TEST_CASE(
    "each ordering serves, with many right-hand sides, and the same values give the same bits") {
  std::mt19937 random(11);
  const matrix K = saddle_point(random, 1, 0).csr();
  const direct::ldlt_analysis analysis(K);
  spla::array2d<double, spla::host_memory> sides(150, 19);
  for (double& value : sides.values) value = random_value<double>(random);
  const spla::array2d<double, space> B = sides;
  for (const direct::ordering& order :
       {direct::ordering::natural(), direct::ordering(analysis.permutation())}) {
    const auto check = [&](auto factor) {
      spla::array2d<double, space> X;
      spla::array2d<double, space> again;
      factor.solve(X, B);
      for (const std::size_t j : {0, 18})
        CHECK(backward_error(exact_entries(K), X.column(j), B.column(j)) < 4e-15);
      factor.refactor(saddle_point(random, 1, 0).csr());
      factor.refactor(K);
      factor.solve(again, B);
      CHECK(same_bits(to_std(X.values), to_std(again.values)));
    };
    check(direct::lu(K, order, tunings()[1]));
    check(direct::ldlt(K, order));
  }
}

TEST_CASE("a float factor is refined to double, or gives way to a double one") {
  std::mt19937 random(12);
  const auto check = [&](const auto& factor, const matrix& A, bool falls_back) {
    const array<double> b = random_right_side<double>(random, A.num_rows);
    array<double> x;
    CHECK(factor.solve(x, b).fell_back == falls_back);
    CHECK(backward_error(exact_entries(A), x, b) < 4e-15);
  };
  const matrix K = saddle_point(random, 1, 0).csr();
  check(direct::mixed_lu(K), K, false);
  check(direct::mixed_ldlt(K), K, false);
  const direct::lu_analysis analysis(K);
  CHECK(analysis.mixed_cost().bytes < analysis.cost().bytes);
  const matrix close = list{2, 2, {{0, 0, 1}, {0, 1, 1}, {1, 0, 1}, {1, 1, 1 + 1e-11}}}.csr();
  check(direct::mixed_lu(close), close, true);
  check(direct::mixed_ldlt(close), close, true);
}

TEST_CASE("a float LU preconditions a solve in double, in units past a float's range") {
  std::mt19937 random(13);
  const matrix A = random_matrix<double>(1, random, shape::general, 200, 3, 20).csr();
  const direct::lu<float, space> M(A);
  const array<double> b(200, 1e-60);
  array<double> x(200);
  const auto result = spla::krylov::gmres(A, x, b, 10, spla::monitor<double>(b, 10, 1e-10), M);
  CHECK(result.converged());
  CHECK(relative_residual(A, x, b) < 1e-9);
}

}  // namespace
}  // namespace test::pivoting
