// Generalized LOBPCG, Krylov-Schur and singular values, against spectra that are known.
#include <spla/eigen/krylov_schur.h>
#include <spla/eigen/lobpcg.h>
#include <spla/eigen/singular_values.h>
#include <spla/precond/aggregation/smoothed_aggregation.h>

#include <numbers>

#include "spectra.h"

namespace spectra_test {
namespace {

namespace eigen = spla::eigen;
using eigen::spectrum_part;
using test::complex_values;
using test::first_by;
using list = test::entry_list<double>;
using reals = std::vector<double>;
using refused = spla::invalid_input_exception;
template <class T>
using columns = spla::array2d<T, test::space, spla::column_major>;

TEST_CASE("property: generalized LOBPCG finds each mode as often as it occurs") {
  for (int seed = 0; seed < 4; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const bool largest = seed == 3;
    const auto problem = test::strings(random, 2, largest ? 12 : 30, seed == 1, seed == 2 ? 2 : 0);
    const auto K = problem.K.csr();
    const auto M = problem.M.csr();
    reals values(4);
    columns<double> X;
    const auto result = largest
                            ? eigen::lobpcg(K, M, values, X, {})
                            : eigen::lobpcg(K, M, values, X, {.largest = false},
                                            spla::precond::aggregation::smoothed_aggregation(K));
    test::check_modes(problem, result, values, X, first_by(problem.values, 4, [&](double value) {
                        return largest ? -value : value;
                      }));
  }
}

TEST_CASE("generalized LOBPCG is not misled by unknowns with next to no mass") {
  // A massless node halves the stiffness between its neighbours.
  constexpr int masses = 20;
  reals weights(2 * masses + 1, 1e-30);
  for (int i = 1; i < 2 * masses; i += 2) weights[i] = 1;
  auto chain = test::diagonal_matrix(reals(weights.size()));
  chain.entries.front().value = chain.entries.back().value = 1;
  for (int i = 1; i <= 2 * masses; ++i) test::join(chain, i, i - 1);
  reals values(1);
  spla::array2d<double, test::space> X;
  CHECK(eigen::lobpcg(chain.csr(), test::diagonal_matrix(weights).csr(), values, X,
                      {.largest = false, .iteration_limit = 2000})
            .converged());
  CHECK(values[0] == doctest::Approx(1 - std::cos(std::numbers::pi / (masses + 1))).epsilon(1e-8));
}

TEST_CASE("generalized LOBPCG refuses an M that is indefinite or of another size") {
  const auto K = test::diagonal_matrix(reals{1, 2, 3}).csr();
  reals values(3, 7);
  columns<double> X;
  const auto solve = [&](const reals& masses) {
    static_cast<void>(eigen::lobpcg(K, test::diagonal_matrix(masses).csr(), values, X, {}));
  };
  test::check_throws<spla::numerical_exception>([&] { solve({1, -1e-9, 1}); },
                                                {"not positive definite"});
  test::check_throws<refused>([&] { solve({1, 1}); }, {"M has 2 rows"});
  CHECK(values == reals(3, 7));
}

TEST_CASE("Krylov-Schur finds each edge of a spectrum, with double eigenvalues twice") {
  std::mt19937 random(1);
  complex_values all;
  const list A = test::rings(random, 2, 24, all);
  for (const auto part :
       {spectrum_part::largest_modulus, spectrum_part::rightmost, spectrum_part::leftmost}) {
    complex_values values(6);
    columns<std::complex<double>> X;
    const auto result = eigen::krylov_schur(A.csr(), values, X, {.part = part, .basis_size = 30});
    CHECK(result.iterations > 1);
    test::check_complex_pairs(A, result, values, X, first_by(all, 6, [&](std::complex<double> z) {
                                return part == spectrum_part::leftmost ? z.real() : -z.real();
                              }));
  }
  complex_values values(2);
  columns<std::complex<double>> X;
  CHECK(eigen::krylov_schur(A.csr(), values, X, {.iteration_limit = 1, .basis_size = 6}).reason ==
        spla::stop_reason::iteration_limit);
  test::check_throws<refused>(
      [&] { static_cast<void>(eigen::krylov_schur(test::sample<double>().csr(), values, X)); },
      {"4 x 3"});
}

TEST_CASE("Krylov-Schur does not take an outlier for the rightmost eigenvalue") {
  list oscillators{200, 200, {}};
  for (int k = 0; k < 100; ++k) {
    double growth = -0.1 - 0.9 * std::fmod(0.618 * k, 1);
    if (k % 50 == 0) growth = k == 0 ? -0.01 : 0.05;
    const double frequency = k == 0 ? 300 : k;
    oscillators.entries.insert(oscillators.entries.end(), {{2 * k, 2 * k, growth},
                                                           {2 * k, 2 * k + 1, frequency},
                                                           {2 * k + 1, 2 * k, -frequency},
                                                           {2 * k + 1, 2 * k + 1, growth}});
  }
  complex_values values(1);
  columns<std::complex<double>> X;
  const auto result = eigen::krylov_schur(oscillators.csr(), values, X,
                                          {.part = spectrum_part::rightmost, .iteration_limit = 2});
  CHECK(result.reason == spla::stop_reason::iteration_limit);
}

TEST_CASE("property: singular values come out with their vectors, tiny, repeated or zero") {
  const reals spectrum{5, 5, 2, 1e-7, 0, 0};
  for (int seed = 0; seed < 6; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const std::size_t count = spectrum.size() - seed / 2;
    list A{static_cast<std::size_t>(20 + 9 * seed), 12, {}};
    // Each value is the length of one column, and the columns share no row.
    std::vector<int> rows(A.rows);
    std::iota(rows.begin(), rows.end(), 0);
    std::shuffle(rows.begin(), rows.end(), random);
    for (int k = 0; k < 6; ++k)
      A.entries.insert(A.entries.end(), {{rows[k], 2 * k, 0.6 * spectrum[k]},
                                         {rows[k + 6], 2 * k, -0.8 * spectrum[k]}});
    if (seed % 2 == 1) A = test::flipped(A);
    reals values(count);
    columns<double> U;
    columns<double> V;
    CHECK(eigen::singular_values(A.csr(), values, U, V).converged());
    for (std::size_t j = 0; j < count; ++j) {
      CHECK(std::abs(values[j] - spectrum[j]) < 1e-14);
      const auto u = test::exact_column(U, j);
      const auto v = test::exact_column(V, j);
      CHECK(test::gap(A.times(v), values[j], u) < 1e-13);
      CHECK(test::gap(test::flipped(A).times(u), values[j], v) < 1e-13);
      for (std::size_t i = 0; i <= j; ++i) {
        CHECK(std::abs(test::exact_dot(test::exact_column(U, i), u) - test::exact(i == j)) < 1e-13);
        CHECK(std::abs(test::exact_dot(test::exact_column(V, i), v) - test::exact(i == j)) < 1e-13);
      }
    }
    values.resize(13);
    test::check_throws<refused>(
        [&] { static_cast<void>(eigen::singular_values(A.csr(), values, U, V)); }, {"13 elements"});
  }
}

}  // namespace
}  // namespace spectra_test
