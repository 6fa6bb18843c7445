// The eigensolvers that use a factor, against spectra that are known.
#include <spla/eigen/lobpcg.h>
#include <spla/eigen/shift_invert.h>

#include <numbers>

#include "spectra.h"

namespace shift_invert_test {
namespace {

namespace eigen = spla::eigen;
using test::first_by;
using reals = std::vector<double>;
using refused = spla::invalid_input_exception;
using columns = spla::array2d<double, test::space, spla::column_major>;

TEST_CASE("property: shift-invert finds the nearest modes, also from a shift that is one of them") {
  for (int seed = 0; seed < 9; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const auto problem = test::strings(random, 3, 25, seed % 2 == 1, seed % 4);
    const double shift = reals{0, 1.3, problem.values[30]}[seed % 3];
    reals values(6);
    columns X;
    const auto result =
        eigen::shift_invert(problem.K.csr(), problem.M.csr(), values, X, {.shift = shift});
    test::check_modes(problem, result, values, X, first_by(problem.values, 6, [&](double value) {
                        return std::abs(value - shift);
                      }));
  }
}

TEST_CASE("shift-invert moves off an eigenvalue by little, even beside a huge row") {
  const test::known_pencil penalised{
      test::diagonal_matrix(reals{1, 2, 3, 4, 4.5, 1e16}), test::diagonal_matrix(reals(6, 1)), {}};
  reals values(2);
  columns X;
  const auto result = eigen::shift_invert(penalised.K.csr(), values, X, {.shift = 4});
  test::check_modes(penalised, result, values, X, {4, 4.5});
}

TEST_CASE("shift-invert takes a shift that is an eigenvalue to eight digits") {
  constexpr int size = 200;
  auto chain = test::diagonal_matrix(reals(size));
  chain.entries.front().value = chain.entries.back().value = 1;
  for (int i = 1; i < size; ++i) test::join(chain, i - 1, i);
  for (const int k : {20, 70, 130}) {
    const double value = 2 - 2 * std::cos(k * std::numbers::pi / (size + 1));
    reals values(6);
    columns X;
    CHECK(eigen::shift_invert(chain.csr(), values, X, {.shift = value + 3e-9}).converged());
    CHECK(values[0] == doctest::Approx(value).epsilon(1e-10));
  }
}

TEST_CASE("the lowest mode is found in a part whose units make it very light") {
  // The parts have the values 2, 3, 4, ... and 1, 2, 3, ...
  reals stiffness;
  reals mass;
  for (const double unit : {1.0, 1e-30}) {
    for (int k = 1; k <= 60; ++k) {
      stiffness.push_back(unit * (unit == 1 ? k + 1 : k));
      mass.push_back(unit);
    }
  }
  const auto K = test::diagonal_matrix(stiffness).csr();
  const auto M = test::diagonal_matrix(mass).csr();
  reals values(1);
  columns X;
  const auto check = [&](const eigen::result& result) {
    CHECK(result.converged());
    CHECK(values[0] == doctest::Approx(1).epsilon(1e-8));
    CHECK(std::abs(test::to_std(X.column(0))[60]) == doctest::Approx(1e15).epsilon(1e-6));
  };
  check(eigen::lobpcg(K, M, values, X, {.largest = false}));
  check(eigen::lanczos(K, M, values, X, {.largest = false}));
  check(eigen::shift_invert(K, M, values, X));
}

TEST_CASE("generalized Lanczos finds both ends") {
  std::mt19937 random(1);
  const auto problem = test::strings(random, 2, 30, false, 1);
  for (const bool largest : {true, false}) {
    reals values(4);
    columns X;
    const auto result = eigen::lanczos(problem.K.csr(), problem.M.csr(), values, X,
                                       {.largest = largest, .basis_size = 40});
    test::check_modes(problem, result, values, X, first_by(problem.values, 4, [&](double value) {
                        return largest ? -value : value;
                      }));
  }
}

TEST_CASE("shift-invert takes unknowns without mass, and no M at all") {
  // A massless node halves the stiffness between its neighbours.
  constexpr int masses = 8;
  test::known_pencil chain{test::diagonal_matrix(reals(2 * masses + 1)), {}, {}};
  chain.M = chain.K;
  for (int i = 0; i <= 2 * masses; ++i) {
    if (i != 0) test::join(chain.K, i, i - 1);
    if (i % (2 * masses) == 0) chain.K.entries.push_back({i, i, 1});
    chain.M.entries[i].value = i % 2;
    if (i < masses) chain.values.push_back(1 - std::cos(std::numbers::pi * (i + 1) / (masses + 1)));
  }
  reals values(3);
  columns X;
  auto result = eigen::shift_invert(chain.K.csr(), chain.M.csr(), values, X);
  test::check_modes(chain, result, values, X, first_by(chain.values, 3, std::identity()));
  values.resize(masses + 1);
  test::check_throws<spla::numerical_exception>(
      [&] { result = eigen::shift_invert(chain.K.csr(), chain.M.csr(), values, X); },
      {"rank", "8"});

  const test::known_pencil plain{
      test::diagonal_matrix(reals{4, -1, 9, 2.5, 4}), test::diagonal_matrix(reals(5, 1)), {}};
  values.resize(3);
  result = eigen::shift_invert(plain.K.csr(), values, X, {.shift = 3.5});
  test::check_modes(plain, result, values, X, {4, 4, 2.5});
}

TEST_CASE("shift-invert of a matrix that is not Hermitian needs complex values") {
  std::mt19937 random(2);
  test::complex_values all;
  const auto A = test::rings(random, 2, 30, all);
  test::complex_values found(6);
  spla::array2d<std::complex<double>, test::space, spla::column_major> Z;
  for (const double shift : {-0.3, 1.5}) {
    const auto result = eigen::shift_invert(A.csr(), found, Z, {.shift = shift});
    test::check_complex_pairs(A, result, found, Z, first_by(all, 6, [&](std::complex<double> z) {
                                return std::abs(z - shift);
                              }));
  }
  // The same eigenvalues, with unknowns in very different units.
  auto mixed = A;
  for (auto& e : mixed.entries) e.value *= std::pow(1e12, e.row % 2 - e.column % 2);
  CHECK(eigen::shift_invert(mixed.csr(), found, Z, {.shift = 1.4}).converged());
  CHECK(std::abs(found[1] - 1.5) < 1e-12);

  // A Jordan block has three copies of its eigenvalue, and no more.
  auto defective = test::diagonal_matrix(reals{1, 1, 1, 2, 3, 4});
  defective.entries.insert(defective.entries.end(), {{0, 1, 1}, {1, 2, 1}});
  found.resize(4);
  CHECK(eigen::shift_invert(defective.csr(), found, Z, {.shift = 1}).converged());
  CHECK(std::abs(found[2] - 1.0) < 1e-3);
  CHECK(std::abs(found[3] - 2.0) < 1e-9);

  reals values(2, 7);
  columns X;
  test::check_throws<refused>([&] { static_cast<void>(eigen::shift_invert(A.csr(), values, X)); },
                              {"not Hermitian", "complex"});
  test::check_throws<refused>(
      [&] { static_cast<void>(eigen::shift_invert(A.csr(), found, Z, {.shift = {0, 1}})); },
      {"not real"});
  const auto deficient = test::diagonal_matrix(reals{1, 0, 2}).csr();
  test::check_throws<spla::numerical_exception>(
      [&] { static_cast<void>(eigen::shift_invert(deficient, deficient, values, X)); },
      {"null vector"});
  CHECK(values == reals(2, 7));
}

}  // namespace
}  // namespace shift_invert_test
