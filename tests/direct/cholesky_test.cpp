// Sparse Cholesky: solutions, orderings, costs, new values and faults.
#include <spla/array2d.h>
#include <spla/blas.h>
#include <spla/direct/cholesky.h>
#include <spla/direct/metis_ordering.h>
#include <spla/direct/mixed_cholesky.h>
#include <spla/gallery/poisson.h>
#include <spla/krylov/cg.h>

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>
#include <limits>
#include <numeric>
#include <random>
#include <utility>
#include <vector>

#include "cholesky_reference.h"

namespace cholesky_test {
namespace {

using spla::invalid_input_exception;
using spla::numerical_cause;
using spla::triangle;
using spla::direct::cholesky;
using spla::direct::cholesky_analysis;
using spla::direct::mixed_cholesky;
using spla::direct::ordering;
using test::array;
using test::check_throws;
using test::entry_list;
using test::space;
using matrix = spla::csr_matrix<int, double, space>;

template <class T>
constexpr double allowed_error = 20 * std::numeric_limits<spla::detail::real_t<T>>::epsilon();

template <class Factor, class Matrix>
auto check_solves(const Factor& factor, const Matrix& A) {
  using T = typename Factor::value_type;
  std::mt19937 random(A.num_rows);
  const array<T> b = test::random_right_side<T>(random, A.num_rows);
  array<T> x;
  factor.solve(x, b);
  CHECK(test::backward_error(test::exact_entries(A), x, b) <= allowed_error<T>);
  return test::to_std(x);
}

template <class Call>
void check_refuses_at(numerical_cause cause, std::size_t row, std::size_t column,
                      const Call& call) {
  try {
    call();
    FAIL_CHECK("nothing was thrown");
  } catch (const spla::numerical_exception& error) {
    CHECK(error.cause() == cause);
    CHECK(error.row() == row);
    CHECK(error.column() == column);
  }
}

// The other triangle is left out, or with `spoils` is NaN.
template <class T>
entry_list<T> one_triangle(entry_list<T> list, triangle part, bool spoils) {
  const auto is_other = [&](const auto& e) {
    return part == triangle::lower ? e.column > e.row : e.column < e.row;
  };
  if (!spoils) std::erase_if(list.entries, is_other);
  for (auto& e : list.entries) {
    if (is_other(e)) e.value = T(NAN);
  }
  return list;
}

spla::permutation_matrix<int, space> random_permutation(std::mt19937& random, int size) {
  std::vector<int> numbers(size);
  std::iota(numbers.begin(), numbers.end(), 0);
  std::ranges::shuffle(numbers, random);
  return {numbers.size(), numbers};
}

std::vector<ordering> every_ordering(std::mt19937& random, int size) {
  return {ordering::automatic(),
          ordering::nested_dissection(),
          ordering::minimum_degree(),
          ordering::natural(),
          ordering::reverse_cuthill_mckee(),
          spla::direct::metis_ordering(),
          random_permutation(random, size)};
}

// A chain with 2 on the diagonal.
entry_list<double> chain(int size) {
  entry_list<double> list = test::diagonal_matrix(std::vector<double>(size, 2));
  for (int i = 1; i < size; ++i) {
    list.entries.push_back({i, i - 1, -1});
    list.entries.push_back({i - 1, i, -1});
  }
  return list;
}

matrix with_entry(entry_list<double> list, int row, int column, double value) {
  std::erase_if(list.entries, [&](const auto& e) { return e.row == row && e.column == column; });
  list.entries.push_back({row, column, value});
  return list.csr();
}

TEST_CASE_TEMPLATE("sparse Cholesky solves random systems in every order", T, double, float,
                   std::complex<double>) {
  std::mt19937 random(1);
  for (const int size : {1, 2, 7, 33, 70, 260}) {
    CAPTURE(size);
    const auto list = test::dominant_matrix<T>(random, size, true);
    const auto A = list.csr();
    const double logarithm = test::log_determinant(test::exact_entries(A));
    for (const ordering& order : every_ordering(random, size)) {
      const cholesky factor(A, order);
      check_solves(factor, A);
      CHECK(std::abs(factor.log_determinant() - logarithm) <=
            allowed_error<T> * (size + logarithm));
    }
    for (const triangle part : {triangle::lower, triangle::upper}) {
      check_solves(cholesky(one_triangle(list, part, false).csr(), part), A);
      check_solves(cholesky(one_triangle(list, part, true).csr(), part), A);
    }
  }
}

TEST_CASE("an analysis counts the factor of the order that it reports") {
  std::mt19937 random(2);
  for (int trial = 0; trial < 12; ++trial) {
    const int size = 1 + test::below(random, 120);
    const auto list = test::dominant_matrix<double>(random, size, true);
    const matrix A = list.csr();
    for (const ordering& order : every_ordering(random, size)) {
      const cholesky_analysis analysis(A, order);
      const auto lengths = test::factor_lengths(list, analysis.permutation().permutation);
      CHECK(analysis.cost().entries == std::reduce(lengths.begin(), lengths.end()));
      CHECK(analysis.cost().flops ==
            std::inner_product(lengths.begin(), lengths.end(), lengths.begin(), 0.0));
      CHECK(analysis.cost().bytes > sizeof(double) * analysis.cost().entries);
    }
    const auto P = random_permutation(random, size);
    const auto lengths = test::factor_lengths(list, test::to_std(P.permutation));
    const cholesky_analysis analysis(A, P);
    CHECK(analysis.cost().entries == std::reduce(lengths.begin(), lengths.end()));
    const cholesky factor(A, analysis);
    CHECK(factor.cost().bytes == analysis.cost().bytes);
    check_solves(factor, A);
  }
}

TEST_CASE("an analysis serves a factor of another value type") {
  std::mt19937 random(7);
  const matrix A = test::dominant_matrix<double>(random, 90, true).csr();
  const spla::csr_matrix<int, float, space> rounded(A);
  const cholesky_analysis analysis(A);
  const cholesky factor(rounded, analysis);
  CHECK(factor.cost().entries == analysis.cost().entries);
  CHECK(factor.cost().bytes < analysis.cost().bytes);
  check_solves(factor, rounded);
}

TEST_CASE("a sparse factor solves many right-hand sides, in any layout and in place") {
  matrix A;
  spla::gallery::poisson7pt(A, 9, 8, 7);
  const cholesky factor(A);
  const mixed_cholesky mixed(A);
  const auto entries = test::exact_entries(A);
  std::mt19937 random(4);
  spla::array2d<double, spla::host_memory> sides(A.num_rows, 19);
  sides.values = test::small_values<double>(random, sides.values.size());
  const auto check_columns = [&](const auto& X) {
    REQUIRE(X.num_cols == 19);
    for (std::size_t j = 0; j < X.num_cols; ++j) {
      CHECK(test::backward_error(entries, X.column(j), sides.column(j)) <= allowed_error<double>);
    }
  };
  spla::array2d<double, space> B(sides);
  spla::array2d<double, space, spla::column_major> X;
  factor.solve(X, B);
  check_columns(X);
  factor.solve(X.column(3), B.column(3));
  check_columns(X);
  CHECK_FALSE(mixed.solve(B, B).fell_back);
  check_columns(B);
}

TEST_CASE("refactor takes new values in any format, and repeats bit for bit") {
  std::mt19937 random(5);
  auto list = test::dominant_matrix<double>(random, 200, true);
  const matrix first = list.csr();
  cholesky factor(first);
  const auto before = check_solves(factor, first);
  for (auto& e : list.entries) e.value *= e.row == e.column ? 3 : 0.5;
  factor.refactor(list.shuffled(random).coo());
  check_solves(factor, list.csr());
  factor.update_values(first);
  CHECK(test::same_bits(check_solves(factor, first), before));

  const auto wide = list.csr<std::int64_t>();
  check_solves(cholesky(wide), wide);
}

TEST_CASE("refactor refuses another pattern and keeps the factor") {
  const matrix A = with_entry(chain(9), 5, 2, 0);
  cholesky factor(A);
  check_throws<invalid_input_exception>([&] { factor.refactor(chain(8).csr()); },
                                        {"direct::cholesky::refactor", "8 x 8", "9 x 9"});
  check_throws<invalid_input_exception>([&] { factor.refactor(chain(9).csr()); },
                                        {"pattern", "25", "26"});
  const matrix moved = with_entry(chain(9), 5, 1, 0);
  check_throws<invalid_input_exception>([&] { factor.refactor(moved); }, {"pattern"});
  check_throws<invalid_input_exception>([&] { cholesky(moved, cholesky_analysis(A)); },
                                        {"pattern"});
  check_solves(factor, A);
}

TEST_CASE("a matrix that is not positive definite names its row, and a good one then works") {
  matrix good;
  spla::gallery::poisson7pt(good, 8, 8, 8);
  entry_list<double> list{512, 512, {}};
  for (const auto& e : test::exact_entries(good).entries) {
    list.entries.push_back({e.row, e.column, static_cast<double>(e.value.real())});
  }
  std::mt19937 random(6);
  for (const ordering& order : every_ordering(random, 512)) {
    const cholesky_analysis analysis(good, order);
    const auto numbers = analysis.permutation().permutation;
    cholesky factor(good, analysis);
    for (const int place : {200, 400, 480, 511}) {
      const auto row = static_cast<int>(std::ranges::find(numbers, place) - numbers.begin());
      const bool follows_a_neighbour = std::ranges::any_of(
          list.entries, [&](const auto& e) { return e.row == row && numbers[e.column] < place; });
      const matrix bad = with_entry(list, row, row, follows_a_neighbour ? 0.01 : -1);
      check_refuses_at(numerical_cause::not_positive_definite, row, row,
                       [&] { factor.refactor(bad); });
    }
    array<double> x(512);
    check_throws<spla::numerical_exception>([&] { factor.solve(x, x); }, {"not positive definite"});
    CHECK_THROWS_AS(static_cast<void>(factor.log_determinant()), spla::numerical_exception);
    CHECK_THROWS_AS(factor(array<double>(512), x), spla::numerical_exception);
    factor.refactor(good);
    check_solves(factor, good);
  }
}

TEST_CASE("sparse Cholesky refuses singular, lopsided and non-finite matrices") {
  for (const double weight : {0.1, 1 / 3.0, 0.7}) {
    spla::csr_matrix<int, double, spla::host_memory> floating;
    spla::gallery::poisson5pt(floating, 120, 120);
    for (int row = 0; row < 120 * 120; ++row) {
      const int neighbours = floating.row_offsets[row + 1] - floating.row_offsets[row] - 1;
      for (int k = floating.row_offsets[row]; k < floating.row_offsets[row + 1]; ++k) {
        floating.values[k] = floating.column_indices[k] == row ? neighbours * weight : -weight;
      }
    }
    check_throws<spla::numerical_exception>([&] { cholesky(matrix(floating)); }, {"pivot of row"});
  }

  entry_list<double> gap = chain(5);
  gap.entries.erase(gap.entries.begin() + 3);
  check_refuses_at(numerical_cause::not_positive_definite, 3, 3, [&] { cholesky(gap.csr()); });
  check_refuses_at(numerical_cause::not_finite, 2, 3,
                   [] { cholesky(with_entry(chain(5), 2, 3, NAN)); });

  entry_list<double> penalised = chain(5);
  penalised.entries[0].value = 1e30;
  check_refuses_at(numerical_cause::not_hermitian, 3, 4,
                   [&] { cholesky(with_entry(penalised, 4, 3, -0.5)); });
  const matrix upper = one_triangle(chain(5), triangle::upper, false).csr();
  check_throws<spla::numerical_exception>([&] { return cholesky(upper); }, {"triangle::lower or"});
  check_throws<invalid_input_exception>([&] { cholesky(upper, triangle::lower); },
                                        {"only above", "triangle::upper"});
  const auto skew = test::diagonal_matrix<std::complex<double>>({{1, 0}, {1, 1}}).csr();
  check_refuses_at(numerical_cause::not_hermitian, 1, 1, [&] { cholesky(skew, triangle::lower); });
}

TEST_CASE("sparse Cholesky checks shapes and right-hand sides") {
  check_throws<invalid_input_exception>([] { cholesky(test::sample<double>().csr()); },
                                        {"4 x 3", "square"});
  const matrix A = chain(4).csr();
  check_throws<invalid_input_exception>(
      [&] { cholesky(A, spla::permutation_matrix<int, space>(5)); }, {"4 x 4", "has 5"});
  spla::permutation_matrix<int, space> repeated(4);
  repeated.permutation[1] = 0;
  check_throws<spla::format_exception>([&] { cholesky(A, repeated); }, {"both 0"});

  cholesky factor(A);
  array<double> x(4, 7.0);
  check_throws<invalid_input_exception>([&] { factor.solve(x, array<double>(3)); }, {"b has 3"});
  check_refuses_at(numerical_cause::not_finite, 0, 0,
                   [&] { factor.solve(x, array<double>(4, INFINITY)); });
  CHECK_THROWS_AS(factor(x, x), invalid_input_exception);
  CHECK(x == array<double>(4, 7.0));

  const auto moved = std::move(factor);
  check_solves(moved, A);
  // NOLINTNEXTLINE(bugprone-use-after-move)
  check_throws<invalid_input_exception>([&] { factor.refactor(A); }, {"moved from"});

  array<double> nothing;
  const cholesky empty((matrix()));
  empty.solve(nothing, nothing);
  CHECK(empty.log_determinant() == 0);
  CHECK_FALSE(mixed_cholesky(matrix()).solve(nothing, nothing).fell_back);
}

TEST_CASE("a factor too large for memory is measured, and refused with its size") {
  constexpr int size = 600'000;
  entry_list<double> arrow = test::diagonal_matrix(std::vector<double>(size, size));
  for (int i = 1; i < size; ++i) arrow.entries.push_back({i, 0, 1});
  const matrix A = arrow.csr();
  const cholesky_analysis analysis(A, triangle::lower, ordering::natural());
  CHECK(analysis.cost().entries == std::size_t{size} * (size + 1) / 2);
  check_throws<spla::runtime_exception>([&] { cholesky(A, analysis); },
                                        {"the factor needs", "MiB"});
}

TEST_CASE("a float factor of a nearby matrix preconditions CG in double") {
  matrix A;
  spla::gallery::poisson5pt(A, 20, 20);
  const cholesky<float, space> M(A);
  spla::blas::scal(A.values, 1.5);
  const array<double> b(400, 1.0);
  array<double> x(400);
  spla::monitor<double> watch(b, 4, 1e-12);
  CHECK(spla::krylov::cg(A, x, b, watch, M).converged());
  CHECK(test::relative_residual(A, x, b) <= 1.1e-12);
}

TEST_CASE_TEMPLATE("a mixed sparse factor refines to double, whatever the rows' units", T, double,
                   std::complex<double>) {
  std::mt19937 random(7);
  auto list = test::dominant_matrix<T>(random, 150, true);
  const auto A = list.csr();
  const array<T> b = test::random_right_side<T>(random, 150);
  array<T> x;
  for (const triangle part : {triangle::both, triangle::lower, triangle::upper}) {
    const mixed_cholesky factor(part == triangle::both ? A : one_triangle(list, part, true).csr(),
                                part);
    const spla::refinement_report report = factor.solve(x, b);
    CHECK((report.steps >= 1 && report.steps <= 3 && !report.fell_back));
    CHECK(test::backward_error(test::exact_entries(A), x, b) <= allowed_error<T>);
  }

  const auto unit = [](int row) { return std::ldexp(1.0, 100 * (row % 5 - 2)); };
  for (auto& e : list.entries) e.value *= unit(e.row) * unit(e.column);
  std::vector<T> scaled = test::to_std(b);
  for (int row = 0; row < 150; ++row) scaled[row] *= unit(row);
  CHECK_FALSE(mixed_cholesky(list.csr()).solve(scaled, scaled).fell_back);
  for (int row = 0; row < 150; ++row) scaled[row] *= unit(row);
  CHECK(test::backward_error(test::exact_entries(A), scaled, b) <= allowed_error<T>);
}

TEST_CASE("a mixed sparse factor falls back to double until it is refactored") {
  entry_list<double> loose = chain(60);
  for (auto& e : loose.entries) e.value *= 0.3;
  loose.entries[0].value = 0.3;
  const matrix hard = with_entry(loose, 59, 59, 0.3 + 1e-11);
  const array<double> b(60, 1.0);
  array<double> x;
  mixed_cholesky factor(hard);
  CHECK(factor.solve(x, b).fell_back);
  check_solves(factor, hard);
  factor.refactor(chain(60).csr());
  CHECK_FALSE(factor.solve(x, b).fell_back);
  check_throws<spla::numerical_exception>(
      [&] {
        factor.refactor(with_entry(loose, 59, 59, 0.3));
        factor.solve(x, b);
      },
      {"not positive definite"});

  matrix grid;
  spla::gallery::poisson7pt(grid, 14, 14, 14);
  const cholesky_analysis analysis(grid);
  CHECK(analysis.mixed_cost().bytes < 3 * analysis.cost().bytes / 4);
}

}  // namespace
}  // namespace cholesky_test
