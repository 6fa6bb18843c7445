// CR, MINRES, BiCG, the multi-shift methods and the least-squares methods.
#include <spla/array2d.h>
#include <spla/gallery/poisson.h>
#include <spla/krylov/bicg.h>
#include <spla/krylov/bicgstab_m.h>
#include <spla/krylov/cg_m.h>
#include <spla/krylov/cgls.h>
#include <spla/krylov/cr.h>
#include <spla/krylov/lsqr.h>
#include <spla/krylov/minres.h>
#include <spla/precond/diagonal.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "square_reference.h"
#include "systems.h"

namespace krylov_methods_test {
namespace {

using spla::stop_reason;
using test::array;
using test::entry_list;
using test::exact;
using test::exact_elements;
using test::hidden;
using test::norm_of;
using test::relative_residual;
using test::space;
using test::to_std;
using matrix = spla::csr_matrix<int, double, space>;
using monitor = spla::monitor<double>;
using jacobi = spla::precond::diagonal<double, space>;
using refused = spla::invalid_input_exception;
using exact_vector = std::vector<exact>;
namespace krylov = spla::krylov;

template <class T>
entry_list<T> plus_shift(entry_list<T> list, T shift) {
  for (int i = 0; i < static_cast<int>(list.rows); ++i) list.entries.push_back({i, i, shift});
  return list;
}

entry_list<double> path_laplacian(int size) {
  entry_list<double> list{static_cast<std::size_t>(size), static_cast<std::size_t>(size), {}};
  for (int i = 1; i < size; ++i) test::join(list, i, i - 1);
  return list;
}

double distance(exact_vector x, const exact_vector& y) {
  for (std::size_t i = 0; i < x.size(); ++i) x[i] -= y[i];
  return norm_of(x);
}

// Calls check(solve), where solve(A, x, b, [monitor, [M]]) is each method, for a symmetric A and M.
template <class Check>
void for_each_square_method(const Check& check) {
  SUBCASE("cr") {
    check([](auto&&... operands) { return krylov::cr(operands...); });
  }
  SUBCASE("minres") {
    check([](auto&&... operands) { return krylov::minres(operands...); });
  }
  SUBCASE("bicg") {
    check([](const auto& A, auto& x, const auto& b, auto&& watch, auto&&... M) {
      return krylov::bicg(A, A, x, b, watch, M..., M...);
    });
  }
}

template <class Check>
void for_each_shifted_method(const Check& check) {
  SUBCASE("cg_m") {
    check([](auto&&... operands) { return krylov::cg_m(operands...); });
  }
  SUBCASE("bicgstab_m") {
    check([](auto&&... operands) { return krylov::bicgstab_m(operands...); });
  }
}

template <class Check>
void for_each_least_squares_method(const Check& check) {
  SUBCASE("lsqr") {
    check([](auto&&... operands) { return krylov::lsqr(operands...); });
  }
  SUBCASE("cgls") {
    check([](auto&&... operands) { return krylov::cgls(operands...); });
  }
}

// Calls check(solve), where solve(A, x, b, monitor) is every method of this file, for a symmetric
// A.
template <class Check>
void for_every_method(const Check& check) {
  for_each_square_method(check);
  for_each_least_squares_method(check);
  for_each_shifted_method([&](const auto& solve) {
    check([&](const matrix& A, array<double>& x, const array<double>& b, auto&& watch) {
      return solve(A, x, b, std::vector<double>{0}, watch);
    });
  });
}

template <class T>
void check_square_systems(double tolerance) {
  std::mt19937 random(21);
  for (const int size : {1, 2, 7, 33, 700}) {
    CAPTURE(size);
    const auto hermitian = test::dominant_matrix<T>(random, size, true);
    const auto general = test::dominant_matrix<T>(random, size, false);
    auto indefinite = hermitian;
    for (auto& entry : indefinite.entries) {
      if (entry.row == entry.column && entry.row % 3 == 0) entry.value = -entry.value;
    }
    const auto b = test::random_right_side<T>(random, size);
    const auto guess = test::random_right_side<T>(random, size);
    const auto check = [&](const entry_list<T>& list, const entry_list<T>& near,
                           const auto& solve) {
      const auto A = list.csr();
      const spla::precond::diagonal<T, space> fused(near.csr());
      hidden unfused(fused);
      const auto steps_with = [&](auto&... M) {
        array<T> x = guess;
        spla::monitor<T> watch(b, 500, tolerance);
        const spla::solve_result result = solve(A, x, watch, M...);
        CHECK(result.reason == stop_reason::converged);
        CHECK(relative_residual(A, x, b) <= 1.05 * tolerance);
        return static_cast<int>(result.iterations);
      };
      const int plain_steps = steps_with();
      const int fused_steps = steps_with(fused);
      CHECK(std::abs(fused_steps - steps_with(unfused)) <= 1);
      CHECK((size < 700 ? fused_steps <= 2 * size : fused_steps < plain_steps));
    };
    check(hermitian, hermitian,
          [&](auto& A, auto& x, auto&... rest) { return krylov::cr(A, x, b, rest...); });
    check(indefinite, hermitian,
          [&](auto& A, auto& x, auto&... rest) { return krylov::minres(A, x, b, rest...); });
    const auto At = adjoint_of(general).csr();
    check(general, general, [&](auto& A, auto& x, auto& watch, auto&... M) {
      return krylov::bicg(A, At, x, b, watch, M..., M...);  // the diagonal is real
    });
  }
}

TEST_CASE("krylov methods: random square systems, from a guess, with each kind of preconditioner") {
  check_square_systems<double>(1e-11);
  check_square_systems<std::complex<float>>(1e-4);
}

TEST_CASE("krylov methods: BiCG with a complex preconditioner ends within n steps") {
  using T = std::complex<float>;
  std::mt19937 random(2);
  auto list = test::dominant_matrix<T>(random, 6, false);
  for (int i = 0; i < 6; ++i) list.entries.push_back({i, i, T(0, static_cast<float>(9 - 4 * i))});
  const auto A = list.csr();
  const auto At = adjoint_of(list).csr();
  const spla::precond::diagonal<T, space> M(A);
  const spla::precond::diagonal<T, space> Mt(At);
  const auto b = test::random_right_side<T>(random, 6);
  array<T> x(6);
  CHECK(krylov::bicg(A, At, x, b, spla::monitor<T>(b, 6, 1e-5), M, Mt).converged());
  CHECK(relative_residual(A, x, b) <= 1e-5);
}

TEST_CASE("krylov methods: the recorded norms are 2-norms of the residual, whatever M is") {
  std::mt19937 random(8);
  const matrix A = test::dominant_matrix<double>(random, 60, true).csr();
  const auto b = test::random_right_side<double>(random, 60);
  std::vector<double> weights(60);
  for (double& weight : weights) weight = -1e3 * (1 + test::below(random, 9));
  const jacobi M(test::diagonal_matrix(weights).csr());
  for_each_square_method([&](const auto& solve) {
    array<double> x(60);
    monitor whole(b, 200, 1e-9);
    REQUIRE(solve(A, x, b, whole, M).converged());
    for (const std::size_t steps : {1, 2, 5, 12}) {
      array<double> early(60);
      CHECK(solve(A, early, b, monitor(b, steps, 0), M).iterations == steps);
      CHECK(whole.residuals[steps] / whole.residuals[0] / relative_residual(A, early, b) ==
            doctest::Approx(1).epsilon(1e-6));
    }
  });
}

TEST_CASE("krylov methods: MINRES goes on where CR and BiCG break down, but needs a definite M") {
  const matrix A = test::diagonal_matrix<double>({1, -1}).csr();
  const array<double> b(2, 1.0);
  array<double> x(2);
  CHECK(krylov::cr(A, x, b).reason == stop_reason::breakdown);
  CHECK(krylov::bicg(A, A, x, b).reason == stop_reason::breakdown);
  const jacobi indefinite(test::diagonal_matrix<double>({1, -2}).csr());
  CHECK(krylov::minres(A, x, b, monitor(b), indefinite).reason == stop_reason::breakdown);
  CHECK(to_std(x) == std::vector<double>{0, 0});
  CHECK(krylov::minres(A, x, b).iterations == 2);
  CHECK(distance(exact_elements(x), {1, -1}) < 1e-14);
}

TEST_CASE("krylov methods: none claims a singular system that has no solution") {
  const matrix A = test::diagonal_matrix<double>({1, 2, 0, 3}).csr();
  const array<double> b(4, 1.0);
  for_each_square_method([&](const auto& solve) {
    array<double> x(4);
    const auto result = solve(A, x, b, monitor(b));
    CHECK(!result.converged());
    CHECK(result.residual_norm >= 1);
  });
}

TEST_CASE("krylov methods: the scale of b does not matter") {
  const matrix A = plus_shift(path_laplacian(9), 1.0).csr();
  for_every_method([&](const auto& solve) {
    for (const double size : {1e170, 1e-170}) {
      array<double> b(9, size);
      b[2] = -3 * size;
      array<double> x(9);
      CHECK(solve(A, x, b, monitor(b, 20, 1e-10)).converged());
      CHECK(relative_residual(A, x, b) <= 1e-9);
    }
  });
}

TEST_CASE("krylov methods: empty systems, a zero b, and values that are not finite") {
  for_every_method([&](const auto& solve) {
    array<double> none;
    CHECK(solve(matrix(), none, none, monitor(none)).converged());

    matrix A = plus_shift(path_laplacian(5), 1.0).csr();
    array<double> b(5);
    array<double> x(5, 1.0);
    CHECK(solve(A, x, b, monitor(b)).converged());
    CHECK(x == b);
    for (const double bad : {NAN, INFINITY}) {
      b[3] = bad;
      CHECK(solve(A, x, b, monitor(b)).reason == stop_reason::not_finite);
    }
    b[3] = 1;
    A.values[5] = NAN;
    CHECK(solve(A, x, b, monitor(b)).reason == stop_reason::not_finite);
    CHECK(to_std(x) == std::vector<double>(5));
  });
}

TEST_CASE("krylov methods: the limit and the callback stop at the very step") {
  matrix A;
  spla::gallery::poisson5pt(A, 20, 21);
  const array<double> b(420, 1.0);
  for_every_method([&](const auto& solve) {
    array<double> limited(420);
    CHECK(solve(A, limited, b, monitor(b, 9, 1e-12)).reason == stop_reason::iteration_limit);
    array<double> stopped(420);
    monitor watch(b, 1000, 1e-12);
    watch.set_callback([](std::size_t steps, double /*norm*/) { return steps == 9; }, 3);
    CHECK(solve(A, stopped, b, watch).reason == stop_reason::stopped);
    CHECK(test::same_bits(to_std(stopped), to_std(limited)));
  });
}

// The largest relative residual of the solutions in x.
template <class T>
double worst_shift(const entry_list<T>& list, const array<T>& x, const array<T>& b,
                   const std::vector<T>& shifts) {
  double worst = 0;
  for (std::size_t j = 0; j < shifts.size(); ++j) {
    const double own =
        relative_residual(plus_shift(list, shifts[j]).csr(), x.subarray(j * b.size(), b.size()), b);
    worst = test::larger_error(worst, own);
  }
  return worst;
}

// All shifts together take hardly more steps than the first alone, which is the hardest.
template <class T, class Solve>
void check_shifts(const Solve& solve, const entry_list<T>& list, std::vector<T> shifts,
                  double tolerance) {
  std::mt19937 random(4);
  const auto A = list.csr();
  const auto b = test::random_right_side<T>(random, list.rows);
  spla::monitor<T> watch(b, 1000, tolerance);
  array<T> one(list.rows);
  const std::size_t alone = solve(A, one, b, std::vector<T>{shifts[0]}, watch).iterations;
  std::shuffle(shifts.begin(), shifts.end(), random);
  array<T> x(list.rows * shifts.size(), T(NAN));
  const spla::solve_result result = solve(A, x, b, array<T>(shifts), watch);
  CHECK(result.converged());
  CHECK(result.iterations <= alone + 2);
  const double worst = worst_shift(list, x, b, shifts);
  CHECK(worst <= 1.05 * tolerance);
  CHECK(std::abs(result.residual_norm / norm_of(exact_elements(b)) - worst) <= 0.05 * tolerance);
}

TEST_CASE("krylov methods: many shifts for the steps of one") {
  using T = std::complex<float>;
  std::mt19937 random(6);
  for_each_shifted_method([&](const auto& solve) {
    const auto definite = test::dominant_matrix<double>(random, 400, true);
    check_shifts<double>(solve, definite, {-0.5, 0, 0, 3, 40, 1e4, 1e170, 1e300}, 1e-10);
    check_shifts<double>(solve, path_laplacian(200), {0.02, 0.1, 1, 1e9}, 1e-10);  // singular
    check_shifts<T>(solve, test::dominant_matrix<T>(random, 90, true), {0, 2, 9, 1e30F}, 1e-4);
    auto negative = definite;
    for (auto& entry : negative.entries) entry.value = -entry.value;
    check_shifts<double>(solve, negative, {0, -2, -1e6}, 1e-10);
  });
  const auto bicgstab_m = [](auto&&... operands) { return krylov::bicgstab_m(operands...); };
  check_shifts<T>(bicgstab_m, test::dominant_matrix<T>(random, 90, false),
                  {0, T(4, 3), T(9, -20), T(0, 1e20F)}, 1e-4);
}

TEST_CASE("krylov methods: a shift that the seed leaves behind is polished, or reported") {
  const auto list = path_laplacian(30);
  const matrix A = list.csr();
  std::mt19937 random(9);
  const auto b = test::random_right_side<double>(random, 30);
  for_each_shifted_method([&](const auto& solve) {
    // With the shift 0 there is no solution.
    array<double> x(90);
    const auto result = solve(A, x, b, std::vector<double>{1, 0, 5}, monitor(b, 300, 1e-9));
    CHECK(!result.converged());
    CHECK(result.residual_norm > 1e-3);
    CHECK(worst_shift(list, array<double>(x.subarray(0, 30)), b, {1}) <= 1e-9);
    CHECK(worst_shift(list, array<double>(x.subarray(60, 30)), b, {5}) <= 1e-9);

    // The seed, -2, breaks down at once.
    const auto pair = test::diagonal_matrix<double>({1, 3});
    const array<double> ones(2, 1.0);
    array<double> y(4);
    CHECK(solve(pair.csr(), y, ones, std::vector<double>{-2, 1}).reason == stop_reason::breakdown);
    CHECK(distance(exact_elements(y), {0, 0, 0.5, 0.25}) < 1e-9);

    array<double> none;
    CHECK(solve(A, none, b, std::vector<double>{}).converged());
    CHECK(solve(A, x, b, std::vector<double>{1, 2, 3}, monitor(b, 5000, 1e-19)).reason ==
          stop_reason::stagnation);
  });
}

// Solves (A^H A + D^2) x = A^H b by elimination, which needs no pivoting.
exact_vector dense_least_squares(const entry_list<exact>& A, const exact_vector& b,
                                 const std::vector<double>& damping) {
  const entry_list<exact> At = adjoint_of(A);
  std::vector<exact_vector> columns;
  for (std::size_t j = 0; j < A.cols; ++j) {
    exact_vector unit(A.cols);
    unit[j] = 1;
    columns.push_back(At.times(A.times(unit)));
    columns[j][j] += static_cast<long double>(damping[j]) * damping[j];
  }
  columns.push_back(At.times(b));
  for (std::size_t k = 0; k < A.cols; ++k) {
    for (std::size_t j = k + 1; j <= A.cols; ++j) {
      const exact factor = columns[j][k] / columns[k][k];
      for (std::size_t i = 0; i < A.cols; ++i) columns[j][i] -= factor * columns[k][i];
      columns[j][k] = factor;
    }
  }
  return columns.back();
}

template <class T>
entry_list<T> random_rectangle(std::mt19937& random, int rows, int cols) {
  auto list = test::with_row_lengths<T>(random, std::vector<int>(rows, 3), cols);
  for (int i = 0; i < std::min(rows, cols); ++i) list.entries.push_back({i, i, T(12)});
  return list;
}

template <class T, class Solve>
void check_least_squares(const Solve& solve, double tolerance) {
  std::mt19937 random(13);
  for (const auto& shape : {std::pair{1, 1}, {9, 1}, {25, 25}, {300, 20}, {8, 30}}) {
    const int rows = shape.first;
    const int cols = shape.second;
    CAPTURE(rows);
    const auto A = random_rectangle<T>(random, rows, cols).csr();
    const auto b = test::random_right_side<T>(random, rows);
    const auto check = [&](const std::vector<double>& diagonal, const auto& D) {
      auto x = test::random_right_side<T>(random, cols);
      CHECK(solve(A, x, b, spla::monitor<T>(b, 2 * cols + 10, tolerance), D).converged());
      const auto expected =
          dense_least_squares(test::exact_entries(A), exact_elements(b), diagonal);
      CHECK(distance(exact_elements(x), expected) <= 100 * tolerance * norm_of(expected));
    };
    std::vector<double> diagonal(cols);
    if (rows >= cols) check(diagonal, 0.0);
    check(std::vector<double>(cols, 2.5), 2.5);
    for (double& element : diagonal) element = 3 + test::below(random, 6);
    check(diagonal, array<double>(diagonal));
  }
}

TEST_CASE("krylov methods: least squares of any shape, from a guess, with each kind of damping") {
  for_each_least_squares_method([&](const auto& solve) {
    check_least_squares<double>(solve, 1e-11);
    check_least_squares<std::complex<float>>(solve, 1e-5);
  });
}

TEST_CASE("krylov methods: least squares watches the residual of the normal equations") {
  std::mt19937 random(14);
  const matrix A = random_rectangle<double>(random, 50, 20).csr();
  const auto b = test::random_right_side<double>(random, 50);
  const auto entries = test::exact_entries(A);
  const exact_vector right = adjoint_of(entries).times(exact_elements(b));
  for_each_least_squares_method([&](const auto& solve) {
    array<double> x(20);
    monitor whole(b, 100, 1e-8);
    CHECK(solve(A, x, b, whole, 2.0).converged());
    CHECK(whole.tolerance() / norm_of(right) * 1e8 == doctest::Approx(1));

    array<double> early(20);
    const auto result = solve(A, early, b, monitor(b, 3, 0), 2.0);
    const exact_vector y = exact_elements(early);
    exact_vector left = adjoint_of(entries).times(entries.times(y));
    for (std::size_t i = 0; i < 20; ++i) left[i] += 4.0L * y[i];
    CHECK(result.residual_norm == doctest::Approx(distance(left, right)));
    CHECK(whole.residuals[3] == doctest::Approx(distance(left, right)));
  });
}

TEST_CASE("krylov methods: least squares finds the least norm, and keeps it past its precision") {
  std::mt19937 random(15);
  auto deficient = random_rectangle<double>(random, 40, 12);
  deficient.cols = 25;  // twelve more columns, each thrice an earlier one, and an empty one
  for (const auto& entry : std::vector(deficient.entries)) {
    deficient.entries.push_back({entry.row, entry.column + 12, 3 * entry.value});
  }
  for_each_least_squares_method([&](const auto& solve) {
    for (const matrix& A : {deficient.csr(), random_rectangle<double>(random, 7, 25).csr()}) {
      const auto b = test::random_right_side<double>(random, A.num_rows);
      const auto expected = dense_least_squares(test::exact_entries(A), exact_elements(b),
                                                std::vector<double>(25, 1e-3));
      for (const double tolerance : {1e-12, 1e-30}) {
        array<double> x(25);
        const auto result = solve(A, x, b, monitor(b, 5000, tolerance));
        CHECK(result.iterations < 200);
        CHECK((result.converged() || tolerance < 1e-12));
        CHECK(distance(exact_elements(x), expected) <= 1e-6 * norm_of(expected));
      }
    }
  });
}

TEST_CASE("krylov methods: least squares takes any scale of A, or says that it cannot") {
  for_each_least_squares_method([&](const auto& solve) {
    for (const double size : {1e170, 1e-170}) {
      const matrix A = entry_list<double>{3, 2, {{0, 0, size}, {1, 0, size}, {2, 1, size}}}.csr();
      array<double> b{1.0, 2.0, 4.0};
      array<double> x(2);
      CHECK(solve(A, x, b, monitor(b, 9, 1e-12)).converged());
      CHECK(x[0] * size == doctest::Approx(1.5));
      CHECK(x[1] * size == doctest::Approx(4));
      b = array<double>(3, size);
      CHECK(solve(A, x, b, monitor(b)).reason == stop_reason::not_finite);
    }
    const array<double> b(3, 1.0);
    array<double> x(2, 1.0);
    CHECK(solve(matrix(3, 2, 0), x, b, monitor(b), 1.0).converged());
    CHECK(to_std(x) == std::vector<double>(2));
  });
}

TEST_CASE("krylov methods: least squares takes operators, a dense matrix and a preconditioner") {
  std::mt19937 random(16);
  auto list = random_rectangle<double>(random, 60, 30);
  for (auto& entry : list.entries) entry.value *= 1 + entry.column * entry.column;
  const matrix A = list.csr();
  const matrix At = adjoint_of(list).csr();
  const auto b = test::random_right_side<double>(random, 60);
  const auto expected =
      dense_least_squares(test::exact_entries(A), exact_elements(b), std::vector<double>(30));
  std::vector<double> squares(30);
  for (const auto& entry : list.entries) squares[entry.column] += entry.value * entry.value;
  const jacobi M(test::diagonal_matrix(squares).csr());
  const auto steps_of = [&](const auto& solve) {
    array<double> x(30);
    const spla::solve_result result = solve(x, monitor(b, 500, 1e-13));
    CHECK(result.converged());
    CHECK(distance(exact_elements(x), expected) <= 1e-7 * norm_of(expected));
    return result.iterations;
  };
  const spla::array2d<double, space> dense(A);
  steps_of([&](auto& x, auto watch) { return krylov::lsqr(dense, x, b, watch); });
  steps_of([&](auto& x, auto watch) { return krylov::lsqr(hidden(A), hidden(At), x, b, watch); });
  const auto plain = steps_of([&](auto& x, auto watch) { return krylov::cgls(A, x, b, watch); });
  CHECK(2 * steps_of([&](auto& x, auto watch) { return krylov::cgls(A, x, b, watch, 0.0, M); }) <
        plain);
  CHECK(2 * steps_of([&](auto& x, auto watch) {
          return krylov::cgls(A, At, x, b, watch, 0.0, hidden(M));
        }) <
        plain);
}

TEST_CASE("krylov methods: operands that do not fit are refused, with x untouched") {
  using test::check_throws;
  const matrix tall = test::sample<double>().csr();
  const matrix square = path_laplacian(4).csr();
  const jacobi M(square);
  const jacobi small(path_laplacian(3).csr());
  const array<double> b(4, 1.0);
  array<double> x(4, 7.0);
  array<double> y(3, 7.0);
  const std::vector<double> two{1, 2};
  check_throws<refused>([&] { return krylov::minres(tall, y, b); }, {"krylov::minres", "4 x 3"});
  check_throws<refused>([&] { return krylov::cr(square, y, b); }, {"krylov::cr", "x has 3"});
  check_throws<refused>([&] { return krylov::bicg(square, tall, x, b); }, {"At is 4 x 3"});
  check_throws<refused>([&] { return krylov::bicg(square, square, x, b, monitor(b), M, small); },
                        {"Mt is 3 x 3"});
  check_throws<refused>([&] { return krylov::cg_m(square, x, b, two); }, {"x has 4", "2 shifts"});
  check_throws<refused>([&] { return krylov::cg_m(square, x, y, two); }, {"b has 3"});
  check_throws<refused>([&] { return krylov::bicgstab_m(square, x, b, std::vector<double>{NAN}); },
                        {"shift 0", "finite"});
  check_throws<refused>([&] { return krylov::lsqr(tall, x, b); }, {"krylov::lsqr", "3 columns"});
  check_throws<refused>([&] { return krylov::lsqr(tall, y, b, monitor(b), b); }, {"D has 4"});
  check_throws<refused>([&] { return krylov::cgls(tall, tall, y, b); }, {"At is 4 x 3", "3 x 4"});
  check_throws<refused>([&] { return krylov::cgls(tall, y, b, monitor(b), 0.0, M); },
                        {"M is 4 x 4"});
  CHECK(to_std(x) == std::vector<double>(4, 7.0));
  CHECK(to_std(y) == std::vector<double>(3, 7.0));

  using T = std::complex<float>;
  array<T> z(1);
  const array<T> one(1, T(1));
  const auto A = test::diagonal_matrix<T>({T(1)}).csr();
  check_throws<refused>([&] { return krylov::cg_m(A, z, one, std::vector<T>{T(0, 1)}); },
                        {"bicgstab_m"});
}

}  // namespace
}  // namespace krylov_methods_test
