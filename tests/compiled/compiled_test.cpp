// The compiled library. Even for the device, this file is compiled without nvcc.
#include <spla/array2d.h>
#include <spla/compiled.h>

#include <cstdint>
#include <numbers>
#include <tuple>

#include "systems.h"

namespace test::compiled {
namespace {

namespace library = spla::compiled;
using refusal = spla::invalid_input_exception;

template <class T, class Index>
struct choice {
  using value = T;
  using index = Index;
  static constexpr double tolerance = sizeof(T) == sizeof(float) ? 1e-4 : 1e-11;
};

using choices = std::tuple<choice<float, int>, choice<double, int>,
                           choice<spla::complex<double>, int>, choice<double, std::int64_t>>;

template <class T>
array<T> filled(std::size_t size, T value = T()) {
  return std::vector<T>(size, value);
}

template <class T>
entry_list<T> adjoint_of(entry_list<T> list) {
  for (auto& each : list.entries) each.value = spla::conj(each.value);
  return flipped(list);
}

template <class T>
double residual_of(const entry_list<T>& list, const std::vector<T>& x, const std::vector<T>& b) {
  entry_list<exact> A{list.rows, list.cols, {}};
  for (const auto& [row, column, value] : list.entries)
    A.entries.push_back({row, column, exactly(value)});
  std::vector<exact> left = A.times(exact_elements(x));
  for (std::size_t i = 0; i < left.size(); ++i) left[i] -= exactly(b[i]);
  return norm_of(left) / norm_of(exact_elements(b));
}

template <class T>
auto as_matrix(array<T>& elements, std::size_t rows, std::size_t cols) {
  return spla::make_array2d_view(rows, cols, rows, elements.subarray(0, rows * cols),
                                 spla::column_major());
}

template <class T>
std::vector<T> column_of(const array<T>& elements, std::size_t rows, std::size_t column) {
  return to_std(elements.subarray(column * rows, rows));
}

TEST_CASE_TEMPLATE_DEFINE("compiled products agree with plain sums", Choice, products) {
  using T = typename Choice::value;
  std::mt19937 random(1);
  auto list = with_row_lengths<T>(random, {3, 0, 40, 7, 1}, 9);
  const auto A = list.template csr<typename Choice::index>();
  const auto x = small_values<T>(random, 9);
  const auto w = small_values<T>(random, 5);
  array<T> y = filled<T>(5);
  array<T> z = filled<T>(9);
  library::multiply(A, array<T>(x), y);
  CHECK(to_std(y) == list.times(x));
  library::multiply(spla::adjoint(A), array<T>(w), z);
  CHECK(to_std(z) == adjoint_of(list).times(w));

  library::plan plan(A);
  library::multiply(T(2), plan, array<T>(x), T(-2), y);
  CHECK(to_std(y) == std::vector<T>(5));
  for (auto& each : list.entries) each.value = small_value<T>(random);
  plan.update_values(list.template csr<typename Choice::index>());
  library::multiply(plan, array<T>(x), y);
  CHECK(to_std(y) == list.times(x));
  check_throws<refusal>([&] { library::multiply(plan, array<T>(w), y); }, {"9", "5"});
}
TEST_CASE_TEMPLATE_APPLY(products, choices);

TEST_CASE_TEMPLATE_DEFINE("compiled solves and factors leave small residuals", Choice, solves) {
  using T = typename Choice::value;
  std::mt19937 random(2);
  for (const bool is_hermitian : {true, false}) {
    const auto list = dominant_matrix<T>(random, 60, is_hermitian);
    const auto A = list.template csr<typename Choice::index>();
    array<T> b = random_right_side<T>(random, 120);
    array<T> x = filled<T>(120);
    const auto check = [&](const entry_list<T>& matrix) {
      for (const std::size_t j : {0, 1})
        CHECK(residual_of(matrix, column_of(x, 60, j), column_of(b, 60, j)) < Choice::tolerance);
      x = filled<T>(120);
    };
    CHECK(library::is_hermitian(A) == is_hermitian);
    library::solve(A, as_matrix(x, 60, 2), as_matrix(b, 60, 2));
    check(list);
    library::solve(spla::transposed(A), as_matrix(x, 60, 2), as_matrix(b, 60, 2));
    check(flipped(list));

    // A factor serves the adjoint too; without one, another method is set up.
    for (const double most_flops : {1e14, 0.0}) {
      library::solver<T, space, typename Choice::index> solver({.max_factor_flops = most_flops});
      solver.solve(A, as_matrix(x, 60, 2), as_matrix(b, 60, 2));
      solver.solve_adjoint(as_matrix(x, 60, 2), as_matrix(b, 60, 2));
      check(adjoint_of(list));
    }

    const library::factor factor(A);
    CHECK(factor.method() ==
          (is_hermitian ? library::factor_method::cholesky : library::factor_method::lu));
    factor.solve(as_matrix(x, 60, 2), as_matrix(b, 60, 2));
    check(list);
    factor.solve_adjoint(as_matrix(x, 60, 2), as_matrix(b, 60, 2));
    check(adjoint_of(list));
  }
}
TEST_CASE_TEMPLATE_APPLY(solves, choices);

TEST_CASE("a compiled factor changes its method with its values, and survives a singular matrix") {
  const auto matrix = [](double a, double b, double c, double d) {
    return entry_list<double>{2, 2, {{0, 0, a}, {0, 1, b}, {1, 0, c}, {1, 1, d}}};
  };
  const std::vector<double> b{1, 2};
  array<double> x = filled<double>(2);
  library::factor factor(matrix(2, 1, 1, 2).csr());
  const auto check = [&](const entry_list<double>& list, library::factor_method method) {
    factor.refactor(list.csr());
    factor.solve(x, array<double>(b));
    CHECK(factor.method() == method);
    CHECK(residual_of(list, to_std(x), b) < 1e-15);
  };
  check(matrix(1, 2, 2, 1), library::factor_method::ldlt);
  check(matrix(1, 2, 3, 1), library::factor_method::lu);
  CHECK_THROWS_AS(factor.refactor(matrix(1, 1, 1, 1).csr()), spla::numerical_exception);
  CHECK_THROWS_AS(factor.solve(x, array<double>(b)), spla::exception);
  check(matrix(3, 1, 1, 2), library::factor_method::cholesky);
  CHECK_THROWS_AS(factor.refactor(diagonal_matrix<double>({1, 2}).csr()), refusal);

  const auto taken = std::move(factor);
  // NOLINTNEXTLINE(bugprone-use-after-move,clang-analyzer-cplusplus.Move)
  check_throws<refusal>([&] { factor.solve(x, array<double>(b)); }, {"moved"});
}

TEST_CASE("a compiled batch solves each member, and names the singular one") {
  const entry_list<double> pattern{2, 2, {{0, 0, 1}, {0, 1, 1}, {1, 0, 1}, {1, 1, 1}}};
  array<double> values = std::vector<double>{2, 0, 0, 4, 1, 1, 1, 1, 1, 1, 0, 1};
  array<double> b = filled<double>(6, 4);
  array<double> x = filled<double>(6);
  library::batch batch(pattern.csr(), as_matrix(values, 4, 3));
  const auto report = batch.solve(as_matrix(x, 2, 3), as_matrix(b, 2, 3));
  CHECK(column_of(x, 2, 0) == std::vector<double>{2, 1});
  CHECK(report.failures.at(1) == spla::numerical_cause::singular);
  CHECK(column_of(x, 2, 2) == std::vector<double>{0, 4});
}

TEST_CASE_TEMPLATE_DEFINE("compiled multigrid solves a grid in few steps", Choice, multigrids) {
  using T = typename Choice::value;
  std::mt19937 random(3);
  const auto list = penalised_grid<T>(30, T(1));
  const auto A = list.template csr<typename Choice::index>();
  const array<T> b = list.times(small_values<T>(random, list.rows));
  for (const auto method :
       {library::multigrid_method::automatic, library::multigrid_method::classical}) {
    array<T> x = filled<T>(list.rows);
    const auto result = library::multigrid(A, method).solve(A, x, b, Choice::tolerance);
    CHECK(result.converged());
    CHECK(result.iterations < 25);
    CHECK(residual_of(list, to_std(x), to_std(b)) < 1.1 * Choice::tolerance);
  }
}
TEST_CASE_TEMPLATE_APPLY(multigrids, choices);

TEST_CASE("the compiled eigensolvers find the known values of a chain") {
  constexpr int size = 40;
  entry_list<double> chain{size, size, {{0, 0, 1}, {size - 1, size - 1, 1}}};
  for (int i = 1; i < size; ++i) join(chain, i - 1, i);
  const auto mass = diagonal_matrix(std::vector<double>(size, 2.0)).csr();
  const auto value = [](int k) { return 2 - 2 * std::cos(k * std::numbers::pi / (size + 1)); };
  array<double> vectors = filled<double>(size);
  for (const auto& [wanted, k] : {std::pair(library::spectrum::largest, size),
                                  {library::spectrum::smallest, 1},
                                  {library::spectrum::largest_modulus, size},
                                  {library::spectrum::nearest, 1},
                                  {library::spectrum::smallest_by_multigrid, 1}}) {
    const auto plain = library::eigenpairs(chain.csr(), vectors, {.wanted = wanted});
    CHECK(plain.converged());
    CHECK(plain.values.at(0) == doctest::Approx(value(k)).epsilon(1e-8));
    const auto general = library::eigenpairs(chain.csr(), mass, vectors, {.wanted = wanted});
    CHECK(general.values.at(0) == doctest::Approx(value(k) / 2).epsilon(1e-8));
  }
  chain.entries.push_back({0, 5, 1});
  check_throws<refusal>([&] { (void)library::eigenpairs(chain.csr(), vectors); }, {"Hermitian"});
}

TEST_CASE("the caller can interrupt a compiled solve, and the solver stays usable") {
  struct interrupted {};
  const auto list = penalised_grid<double>(30, 1);
  const auto A = list.csr();
  const array<double> b = filled<double>(list.rows, 1);
  array<double> x = filled<double>(list.rows);
  library::solver<double, space> solver;
  {
    const spla::interruption_scope scope([] { throw interrupted(); });
    CHECK_THROWS_AS(solver.solve(A, x, b), interrupted);
  }
  solver.solve(A, x, b);
  CHECK(residual_of(list, to_std(x), to_std(b)) < 1e-11);
}

}  // namespace
}  // namespace test::compiled
