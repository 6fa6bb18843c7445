// Sparse Cholesky of matrices that are badly scaled or singular.
#include <spla/direct/cholesky.h>
#include <spla/direct/mixed_cholesky.h>
#include <spla/krylov/cg.h>

#include <cmath>
#include <cstddef>
#include <future>
#include <random>
#include <vector>

#include "cholesky_reference.h"

namespace cholesky_scaling_test {
namespace {

using spla::numerical_exception;
using spla::triangle;
using spla::direct::cholesky;
using spla::direct::mixed_cholesky;
using test::array;
using test::check_throws;
using test::entry_list;
using test::space;
using reals = std::vector<double>;

// The Laplacian of a free square grid, with `tie` added to the diagonal along one edge.
template <class T>
entry_list<T> grid(int side, double weight = 1, double tie = 0) {
  const int size = side * side;
  entry_list<T> list{static_cast<std::size_t>(size), static_cast<std::size_t>(size), {}};
  const auto w = static_cast<T>(weight);
  const auto join = [&](int i, int j) {
    list.entries.insert(list.entries.end(), {{i, i, w}, {j, j, w}, {i, j, -w}, {j, i, -w}});
  };
  for (int i = 0; i < size; ++i) {
    if (i % side != 0) join(i, i - 1);
    if (i >= side) join(i, i - side);
    if (i < side) list.entries.push_back({i, i, static_cast<T>(tie)});
  }
  return list;
}

// The b for which that grid's x is `level` everywhere.
array<double> pull(int side, double tie, double level = 1) {
  reals b(static_cast<std::size_t>(side) * side);
  std::fill_n(b.begin(), side, tie * level);
  return b;
}

double error_from(double level, const array<double>& x) {
  double worst = 0;
  for (const double element : test::to_std(x)) {
    const double error = std::abs(element / level - 1);
    if (!(error <= worst) && !std::isnan(worst)) worst = error;
  }
  return worst;
}

TEST_CASE_TEMPLATE("small singular sparse matrices are refused, in any units", T, float, double) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 300; ++trial) {
    CAPTURE(trial);
    const int n = 2 + trial % 7;
    reals units(n);
    for (double& unit : units) unit = std::ldexp(1, trial % 2 * (test::below(random, 41) - 20));
    entry_list<T> list{units.size(), units.size(), {}};
    for (int term = 1; term < n; ++term) {
      const auto v = test::small_values<double>(random, n);
      for (int k = 0; k < n * n; ++k) {
        const int i = k / n;
        const int j = k % n;
        list.entries.push_back({i, j, static_cast<T>(v[i] * v[j] * units[i] * units[j])});
      }
    }
    const auto A = list.csr();
    CHECK_THROWS_AS(cholesky{A}, numerical_exception);
    if constexpr (std::is_same_v<T, double>)
      CHECK_THROWS_AS(mixed_cholesky{A}, numerical_exception);
  }
  const entry_list<T> gram{
      3, 3, {{0, 0, 29}, {1, 0, 24}, {1, 1, 45}, {2, 0, 34}, {2, 1, 30}, {2, 2, 40}}};
  CHECK_THROWS_AS(cholesky(gram.csr(), triangle::lower), numerical_exception);
}

TEST_CASE("a free grid is refused in float, and a tied one is solved") {
  constexpr int side = 200;
  const auto tied = grid<float>(side, 1, 1).csr();
  cholesky factor(tied);
  array<double> x;
  factor.solve(x, pull(side, 1));
  CHECK(error_from(1, x) < 0.05);
  for (const double weight : {1.0, 0.1}) {
    check_throws<numerical_exception>([&] { factor.refactor(grid<float>(side, weight).csr()); },
                                      {"not positive definite"});
  }
  CHECK_THROWS_AS(mixed_cholesky(grid<double>(40, 0.3).csr()), numerical_exception);
}

TEST_CASE("inverse iteration may ask for a nearly singular sparse solve") {
  const auto A = entry_list<double>{2, 2, {{0, 0, 1}, {1, 0, -1}, {1, 1, 1 + 0x1p-51}}}.csr();
  CHECK_THROWS_AS(cholesky(A, triangle::lower), numerical_exception);
  const auto check_direction = [&](auto factor) {
    factor.refactor(A);
    array<double> x;
    factor.solve(x, array<double>{1, 2});
    CHECK(error_from(x[0], x) < 1e-12);
  };
  check_direction(cholesky(A, triangle::lower, spla::nearly_singular::allow));
  check_direction(mixed_cholesky(A, triangle::lower, spla::nearly_singular::allow));
}

TEST_CASE("a mixed sparse factor refines the rows beside a penalty") {
  for (const double penalty : {1e12, 1e30, 1e300}) {
    CAPTURE(penalty);
    array<double> x;
    const auto report =
        mixed_cholesky(grid<double>(30, 1, penalty).csr()).solve(x, pull(30, penalty));
    CHECK(error_from(1, x) < 1e-11);
    CHECK_FALSE(report.fell_back);
  }
}

TEST_CASE("a solution that dies away does not make a mixed sparse factor fall back") {
  entry_list<double> list = grid<double>(30, 1e-6);
  for (int i = 0; i < 900; ++i) list.entries.push_back({i, i, 1});
  const auto A = list.csr();
  const array<double> b = pull(30, 1);
  array<double> x;
  CHECK_FALSE(mixed_cholesky(A).solve(x, b).fell_back);
  CHECK(test::backward_error(test::exact_entries(A), x, b) < 1e-15);
}

TEST_CASE("a float sparse factor takes vectors beyond the range of float") {
  const auto A = grid<double>(10, 1, 1).csr();
  const cholesky<float, space> M(A);
  for (const double level : {1e-60, 1e60}) {
    const array<double> b = pull(10, 1, level);
    array<double> x(100);
    M.solve(x, b);
    CHECK(error_from(level, x) < 1e-4);
    x = array<double>(100);
    M(b, x);
    CHECK(error_from(level, x) < 1e-4);
    x = array<double>(100);
    spla::monitor<double> watch(b, 6, 1e-12);
    CHECK(spla::krylov::cg(A, x, b, watch, M).converged());
    CHECK(error_from(level, x) < 1e-9);
  }
}

TEST_CASE("a triangle that holds only stored zeros is refused") {
  const auto A = entry_list<double>{2, 2, {{0, 0, 4}, {0, 1, 0}, {1, 0, 2}, {1, 1, 5}}}.csr();
  check_throws<spla::invalid_input_exception>([&] { cholesky(A, triangle::upper); },
                                              {"only below"});
  check_throws<spla::invalid_input_exception>([&] { mixed_cholesky(A, triangle::upper); },
                                              {"only below"});
}

TEST_CASE("threads with their own contexts share a const sparse factor") {
  const auto A = grid<double>(12, 1, 1).csr();
  const cholesky exact(A);
  const mixed_cholesky mixed(A);
  const auto work = [&](double level) {
    const spla::context ctx;
    const array<double> b = pull(12, 1, level);
    array<double> x(144);
    double errors = 0;
    for (int round = 0; round < 20; ++round) {
      mixed.solve(ctx, x, b);
      errors += error_from(level, x);
      exact.solve(ctx, x, b);
      errors += error_from(level, x);
      exact(ctx, b, x);
      ctx.synchronize();
      errors += error_from(level, x);
    }
    return errors;
  };
  std::vector<std::future<double>> threads;
  threads.reserve(4);
  for (const double level : {1, 2, 3, 4})
    threads.push_back(std::async(std::launch::async, work, level));
  for (auto& thread : threads) CHECK(thread.get() < 1e-9);
}

}  // namespace
}  // namespace cholesky_scaling_test
