// Relaxations, against the textbook loops and polynomials.
#include <spla/precond/relaxed.h>
#include <spla/relaxation/chebyshev.h>
#include <spla/relaxation/gauss_seidel.h>
#include <spla/relaxation/jacobi.h>
#include <spla/relaxation/polynomial.h>
#include <spla/relaxation/sor.h>

#include <numbers>
#include <utility>

#include "square_reference.h"

namespace relaxation_test {
namespace {

namespace relaxation = spla::relaxation;
using spla::invalid_input_exception;
using spla::precond::relaxed;
using test::complex_double;
using test::distance;
using reals = std::vector<double>;

template <class Relaxation, class T, class... Parameters>
std::vector<T> stepped(const Relaxation& R, const test::entry_list<T>& A, const std::vector<T>& b,
                       const std::vector<T>& x, const Parameters&... parameters) {
  test::array<T> moved = x;
  R(A.csr(), test::array<T>(b), moved, parameters...);
  return test::to_std(moved);
}

// Each row takes the lowest colour that no earlier row joined to it has.
template <class T>
std::vector<int> greedy_colors(const test::entry_list<T>& A) {
  test::table<int> earlier(A.rows);
  for (const auto& e : A.entries) {
    if (e.row != e.column) earlier[std::max(e.row, e.column)].push_back(std::min(e.row, e.column));
  }
  std::vector<int> colors(A.rows);
  for (std::size_t i = 0; i < A.rows; ++i) {
    while (std::ranges::any_of(earlier[i], [&](int j) { return colors[j] == colors[i]; })) {
      ++colors[i];
    }
  }
  return colors;
}

template <class T>
std::vector<T> textbook_sor(const test::entry_list<T>& A, const std::vector<T>& b, std::vector<T> x,
                            double omega, relaxation::sweep direction) {
  const auto a = test::table_of(A);
  const auto colors = greedy_colors(A);
  std::vector<int> order(A.rows);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](int i) { return std::pair(colors[i], i); });
  for (const auto skipped_by : {relaxation::BACKWARD, relaxation::FORWARD}) {
    for (std::size_t turn = 0; turn < A.rows && direction != skipped_by; ++turn) {
      const int i = order[turn];
      T rest = b[i];
      for (std::size_t j = 0; j < A.rows; ++j) rest -= a[i][j] * x[j];
      x[i] += omega * rest / a[i][i];
    }
    std::ranges::reverse(order);
  }
  return x;
}

TEST_CASE_TEMPLATE("Gauss-Seidel and SOR equal the row-by-row loop in the order of the colours", T,
                   double, complex_double) {
  std::mt19937 random(1);
  for (const auto& [size, length] : {std::pair{0, 0}, {5, 0}, {40, 2}, {45, 14}, {90, 100}}) {
    const auto A = test::dominant<T>(random, size, length, false);
    const auto b = test::small_values<T>(random, size);
    const auto x = test::small_values<T>(random, size);
    const relaxation::gauss_seidel G(A.csr());
    const relaxation::sor S(A.csr(), 1.3, relaxation::BACKWARD);
    CHECK(test::to_std(G.colors()) == greedy_colors(A));
    const auto check = [&](const std::vector<T>& found, double omega, relaxation::sweep direction) {
      CHECK(distance(found, textbook_sor(A, b, x, omega, direction)) < 1e-13);
    };
    check(stepped(G, A, b, x), 1, relaxation::SYMMETRIC);
    check(stepped(relaxation::gauss_seidel(A.csr(), relaxation::BACKWARD), A, b, x), 1,
          relaxation::BACKWARD);
    check(stepped(G, A, b, x, relaxation::FORWARD), 1, relaxation::FORWARD);
    check(stepped(S, A, b, x), 1.3, relaxation::BACKWARD);
    check(stepped(S, A, b, x, 0.7), 0.7, relaxation::BACKWARD);
    check(stepped(S, A, b, x, relaxation::FORWARD), 1.3, relaxation::FORWARD);
    check(stepped(S, A, b, x, 1.6, relaxation::SYMMETRIC), 1.6, relaxation::SYMMETRIC);
  }
}

TEST_CASE_TEMPLATE("Jacobi and polynomial steps follow their formulas", T, double, complex_double) {
  std::mt19937 random(2);
  for (const int size : {0, 1, 30}) {
    const auto A = test::dominant<T>(random, size, 3, false);
    const auto b = test::small_values<T>(random, size);
    const auto x = test::small_values<T>(random, size);
    auto r = A.times(x);
    for (int i = 0; i < size; ++i) r[i] = b[i] - r[i];
    const auto a = test::table_of(A);
    const auto Ar = A.times(r);
    const auto AAr = A.times(Ar);
    const std::vector<T> p{T(2), test::small_value<T>(random), T(-5)};
    auto by_jacobi = x;
    auto by_polynomial = x;
    for (int i = 0; i < size; ++i) {
      by_jacobi[i] += 0.6 * r[i] / a[i][i];
      by_polynomial[i] += p[0] * AAr[i] + p[1] * Ar[i] + p[2] * r[i];
    }
    CHECK(distance(stepped(relaxation::jacobi(A.csr(), 0.6), A, b, x), by_jacobi) < 1e-14);
    CHECK(distance(stepped(relaxation::jacobi(A.csr()), A, b, x, 0.6), by_jacobi) < 1e-14);
    using form = relaxation::polynomial_form;
    const std::vector<T> q{-T(p[0]), -T(p[1]), -T(p[2]), T(1)};
    CHECK(stepped(relaxation::polynomial(A.csr(), p, form::correction), A, b, x) == by_polynomial);
    CHECK(stepped(relaxation::polynomial(A.csr(), q, form::residual), A, b, x) == by_polynomial);
    CHECK(stepped(relaxation::polynomial(A.csr()), A, b, x, test::array<T>(p)) == by_polynomial);
  }
}

// What the Chebyshev polynomial that is 1 at 0 leaves of an eigenvector.
double damping(int degree, double lower, double upper, double eigenvalue) {
  const auto chebyshev = [&](double t) {
    return std::cos(1.0 * degree *
                    std::acos(complex_double((upper + lower - 2 * t) / (upper - lower))))
        .real();
  };
  return chebyshev(eigenvalue) / chebyshev(0);
}

TEST_CASE("Chebyshev steps damp each eigenvector of the Laplacian as the polynomial says") {
  constexpr int size = 9;
  constexpr double angle = std::numbers::pi / (size + 1);
  const double radius = 2 + 2 * std::cos(angle);
  for (const double scale : {1.0, 1e200, 1e-200}) {
    const auto A = test::scaled(test::laplacian<double>(size), scale);
    const relaxation::polynomial P(A.csr());
    const relaxation::chebyshev estimated(A.csr());
    const relaxation::chebyshev given(A.csr(), 5, 0.3, 2);
    CHECK(estimated.upper() == doctest::Approx(1.1 * radius / 2));
    for (const int mode : {1, 4, 9}) {
      const double value = 2 - 2 * std::cos(mode * angle);
      reals error(size);
      for (int i = 0; i < size; ++i) error[i] = std::sin((i + 1) * mode * angle);
      const auto check = [&](const reals& found, double share) {
        reals expected = error;
        for (double& element : expected) element *= share;
        CHECK(distance(found, expected) < 1e-11);
      };
      const reals b(size);
      check(stepped(P, A, b, error), damping(3, radius / 30, 1.1 * radius, value));
      check(stepped(estimated, A, b, error), damping(3, radius / 60, 0.55 * radius, value / 2));
      check(stepped(given, A, b, error), damping(5, 0.3, 2, value / 2));
      check(stepped(given, A, b, error, 1), damping(1, 0.3, 2, value / 2));
    }
  }
}

// make(A) builds a relaxation that suits CG.
template <class T, class Make>
void check_as_preconditioner(const Make& make) {
  std::mt19937 random(3);
  const auto A = test::dominant<T>(random, 20, 2, true);
  const auto b = test::small_values<T>(random, 20);
  const auto c = test::small_values<T>(random, 20);
  const auto R = make(A.csr());
  relaxed M(A.csr(), R, 2);
  const auto Mb = test::applied(M, b);
  CHECK(distance(Mb, stepped(R, A, b, stepped(R, A, b, std::vector<T>(20)))) < 1e-15);
  CHECK(std::abs(test::inner_product(c, Mb) - test::inner_product(test::applied(M, c), b)) < 1e-13);
  CHECK(std::real(test::inner_product(b, Mb)) > 0);

  auto B = A;
  for (auto& e : B.entries) e.value *= 1 + e.row + e.column + (e.row == e.column ? 40 : 0);
  M.update_values(B.csr());
  const auto refreshed = test::applied(M, b);
  CHECK(test::same_bits(refreshed, test::applied(relaxed(B.csr(), make(B.csr()), 2), b)));
  CHECK_THROWS_AS(M.update_values(test::scaled(A, 0).csr()), spla::numerical_exception);
  CHECK_THROWS_AS(M.update_values(test::laplacian<T>(20).csr()), invalid_input_exception);
  CHECK(test::same_bits(test::applied(M, b), refreshed));
}

TEST_CASE("a relaxation from zero is a Hermitian positive preconditioner, and takes new values") {
  check_as_preconditioner<double>([](const auto& A) { return relaxation::jacobi(A, 0.8); });
  check_as_preconditioner<double>([](const auto& A) { return relaxation::polynomial(A); });
  check_as_preconditioner<complex_double>([](const auto& A) { return relaxation::sor(A, 1.4); });
  check_as_preconditioner<complex_double>([](const auto& A) { return relaxation::chebyshev(A); });
}

TEST_CASE("relaxations refuse bad operands and leave x alone") {
  const auto entries = test::laplacian<double>(4);
  auto A = entries.csr();
  const test::array<double> b(4, 1);
  test::array<double> x(4, 7);
  relaxation::sor R(A, 1.5);
  const auto refuses = [](const auto& call, std::string_view words) {
    test::check_throws<invalid_input_exception>(call, {words});
  };
  refuses([&] { R(A, b, x, 2.0); }, "omega");
  refuses([&] { R(A, x, x); }, "shares memory with b");
  refuses([&] { R(A, b, A.values.subarray(0, 4)); }, "shares memory with A");
  refuses([&] { R(A, test::array<double>(3), x); }, "b has 3");
  refuses([&] { R(A, b, x.subarray(0, 3)); }, "x has 3");
  refuses([&] { R(test::laplacian<double>(5).csr(), b, x); }, "5 x 5");
  refuses([&] { R.update_values(test::laplacian<double>(2, 2).csr()); }, "pattern");
  refuses([&] { return relaxation::sor(A, 0.0); }, "omega");
  refuses([&] { return relaxation::jacobi(A, NAN); }, "omega");
  refuses([&] { return relaxation::chebyshev(A, 0); }, "degree");
  refuses([&] { return relaxation::chebyshev(A, 2, 1.0, 0.5); }, "interval");
  refuses(
      [&] { return relaxation::polynomial(A, reals{}, relaxation::polynomial_form::correction); },
      "no coefficients");
  refuses(
      [&] {
        return relaxation::polynomial(A, reals{1, NAN}, relaxation::polynomial_form::correction);
      },
      "coefficient 1");
  refuses([&] { return relaxed(A, relaxation::jacobi(A), 0); }, "steps");
  refuses([&] { return relaxed(test::laplacian<double>(5).csr(), relaxation::jacobi(A)); },
          "R is 4");
  CHECK(test::to_std(x) == reals(4, 7));

  auto spoilt = entries;
  spoilt.entries.push_back({2, 2, -2});
  test::check_fails_at([&] { R.update_values(spoilt.csr()); }, spla::numerical_cause::singular, 2);
  spoilt.entries.back() = {3, 2, NAN};
  test::check_fails_at([&] { R.update_values(spoilt.csr()); }, spla::numerical_cause::not_finite,
                       3);
}

}  // namespace
}  // namespace relaxation_test
