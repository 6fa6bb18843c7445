// CG, BiCGStab and GMRES, and the monitor and solver objects that all methods share.
#include <spla/array2d.h>
#include <spla/blas.h>
#include <spla/gallery/poisson.h>
#include <spla/krylov/bicgstab.h>
#include <spla/krylov/cg.h>
#include <spla/krylov/fgmres.h>
#include <spla/krylov/gmres.h>
#include <spla/plan.h>
#include <spla/precond/diagonal.h>

#include <algorithm>
#include <cmath>
#include <iostream>
#include <limits>
#include <sstream>

#include "systems.h"

namespace krylov_test {
namespace {

using spla::stop_reason;
using test::array;
using test::hidden;
using test::relative_residual;
using test::space;
using test::to_std;
using matrix = spla::csr_matrix<int, double, space>;
using monitor = spla::monitor<double>;
using jacobi = spla::precond::diagonal<double, space>;

// Calls check(solve), where solve(A, x, b, [monitor, [M]]) is each method in turn.
template <class Check>
void for_each_method(const Check& check) {
  SUBCASE("cg") {
    check([](auto&&... operands) { return spla::krylov::cg(operands...); });
  }
  SUBCASE("bicgstab") {
    check([](auto&&... operands) { return spla::krylov::bicgstab(operands...); });
  }
  SUBCASE("gmres") {
    check([](auto& A, auto&& x, const auto& b, auto&&... rest) {
      return spla::krylov::gmres(A, x, b, 20, rest...);
    });
  }
}

matrix poisson(std::size_t m, std::size_t n) {
  matrix A;
  spla::gallery::poisson5pt(A, m, n);
  return A;
}

// The textbook method, with the norm of each residual.
std::vector<double> reference_cg(const matrix& A, const array<double>& b, double tolerance) {
  const auto entries = test::exact_entries(A);
  std::vector<test::exact> r = test::exact_elements(b);
  std::vector<test::exact> p = r;
  std::vector<double> norms{test::norm_of(r)};
  while (norms.back() > tolerance * norms.front()) {
    const std::vector<test::exact> q = entries.times(p);
    test::exact curvature = 0;
    for (std::size_t i = 0; i < r.size(); ++i) curvature += p[i] * q[i];
    const long double old = norms.back();
    for (std::size_t i = 0; i < r.size(); ++i) r[i] -= old * old / curvature * q[i];
    norms.push_back(test::norm_of(r));
    const long double ratio = norms.back() / old;
    for (std::size_t i = 0; i < r.size(); ++i) p[i] = r[i] + ratio * ratio * p[i];
  }
  return norms;
}

TEST_CASE("krylov: CG follows the textbook's residuals and stops at the very step") {
  const matrix A = poisson(23, 17);
  const array<double> b(A.num_rows, 1.0);
  for (const double tolerance : {1e-1, 1e-3, 1e-5, 1e-8}) {
    const std::vector<double> expected = reference_cg(A, b, tolerance);
    array<double> x(A.num_rows);
    monitor watch(b, 1000, tolerance);
    const auto result = spla::krylov::cg(A, x, b, watch);
    CHECK(result.converged());
    REQUIRE(result.iterations + 1 == expected.size());
    REQUIRE(watch.residuals.size() == expected.size());
    for (std::size_t k = 0; k < expected.size(); ++k) {
      CHECK(watch.residuals[k] / expected[k] == doctest::Approx(1).epsilon(1e-3));
    }
    CHECK(relative_residual(A, x, b) * expected[0] / result.residual_norm ==
          doctest::Approx(1).epsilon(1e-3));
    CHECK(watch.converged());
    CHECK(watch.iteration_count() == result.iterations);
  }
}

template <class T>
void check_random_systems(double tolerance) {
  std::mt19937 random(11);
  for (const int size : {1, 2, 7, 33, 300, 1500}) {
    for (const bool is_hermitian : {true, false}) {
      CAPTURE(size);
      CAPTURE(is_hermitian);
      const auto A = test::dominant_matrix<T>(random, size, is_hermitian).csr();
      const auto b = test::random_right_side<T>(random, A.num_rows);
      const auto guess = test::random_right_side<T>(random, A.num_rows);
      const spla::precond::diagonal<T, space> fused(A);
      hidden unfused(fused);
      const auto check = [&](const auto& solve) {
        const auto steps_with = [&](auto&... M) {
          array<T> x = guess;
          spla::monitor<T> watch(b, 500, tolerance);
          const spla::solve_result result = solve(x, watch, M...);
          CHECK(result.reason == stop_reason::converged);
          CHECK(relative_residual(A, x, b) <= 1.05 * tolerance);
          return static_cast<int>(result.iterations);
        };
        CHECK(steps_with() <= 100);
        CHECK(std::abs(steps_with(fused) - steps_with(unfused)) <= 1);
      };
      using namespace spla::krylov;
      if (is_hermitian) check([&](auto& x, auto&... rest) { return cg(A, x, b, rest...); });
      check([&](auto& x, auto&... rest) { return bicgstab(A, x, b, rest...); });
      check([&](auto& x, auto&... rest) { return gmres(A, x, b, 11, rest...); });
      check([&](auto& x, auto&... rest) { return fgmres(A, x, b, 19, rest...); });
    }
  }
}

TEST_CASE("krylov: random systems, from a guess, with each kind of preconditioner") {
  check_random_systems<double>(1e-11);
  check_random_systems<std::complex<float>>(1e-4);
}

TEST_CASE("krylov: full GMRES ends within n steps and its residual never rises") {
  std::mt19937 random(5);
  auto list = test::dominant_matrix<double>(random, 21, false);
  for (auto& entry : list.entries) entry.column = (entry.column + 1) % 21;  // far from definite
  const auto A = list.csr();
  const auto b = test::random_right_side<double>(random, 21);
  array<double> x(21);
  monitor watch(b, 100, 1e-10);
  const auto result = spla::krylov::gmres(A, x, b, 1000, watch);
  CHECK(result.converged());
  CHECK(result.iterations <= 21);
  CHECK(relative_residual(A, x, b) <= 1e-10);
  CHECK(std::ranges::is_sorted(watch.residuals, std::ranges::greater()));
}

TEST_CASE("krylov: GMRES keeps its basis orthogonal where a step nearly cancels") {
  constexpr int n = 60;
  // Each new direction is a tiny part of A v, or the eigenvalues span eight decades.
  for (const bool is_clustered : {true, false}) {
    test::entry_list<double> list{n, n, {}};
    for (int i = 0; i < n; ++i) {
      const double diagonal = is_clustered ? 1 + 1e-9 * i : std::pow(10.0, 8.0 * i / n);
      list.entries.push_back({i, i, is_clustered && i % 20 == 0 ? 1e-6 * (1 + i) : diagonal});
    }
    const auto A = list.csr();
    const array<double> b(n, 1);
    array<double> x(n);
    monitor watch(b, n, 1e-7);
    CHECK(spla::krylov::gmres(A, x, b, n, watch).converged());
    CHECK(relative_residual(A, x, b) <= 1e-7);
    CHECK(watch.iteration_count() <= (is_clustered ? 8 : n));
  }
}

// A few steps of CG, which is no linear map.
struct inner_solve : spla::linear_operator<double, space> {
  explicit inner_solve(const matrix& given)
      : linear_operator(given.num_rows, given.num_cols), A(&given), solver(given) {}

  template <class X, class Y>
  void operator()(const spla::context& ctx, const X& x, Y& y) {
    spla::blas::fill(ctx, y, 0);
    solver.solve(ctx, *A, y, x, monitor(ctx, x, 5, 0));
  }

  const matrix* A;
  spla::krylov::cg_solver<double, space> solver;
};

// Has a member of the name that a diagonal preconditioner has, but does something else.
struct more_than_diagonal : inner_solve {
  using inner_solve::inner_solve;
  array<double> diagonal_reciprocals = array<double>(num_rows, NAN);
};

TEST_CASE("krylov: only an operator that says so is taken for a diagonal") {
  const matrix A = poisson(4, 4);
  const array<double> b(16, 1.0);
  array<double> x(16);
  more_than_diagonal M(A);
  CHECK(spla::krylov::fgmres(A, x, b, 20, monitor(b), M).converged());
}

TEST_CASE("krylov: flexible GMRES takes an inner solve as its preconditioner") {
  const matrix A = poisson(20, 20);
  const array<double> b(400, 1.0);
  array<double> x(400);
  inner_solve M(A);
  const auto result = spla::krylov::fgmres_solver(A, 30).solve(A, x, b, monitor(b, 30, 1e-9), M);
  CHECK(result.converged());
  CHECK(result.iterations <= 16);
  CHECK(relative_residual(A, x, b) <= 1e-9);
}

TEST_CASE("krylov: any matrix, view, plan or operator, and any vectors") {
  std::mt19937 random(3);
  const auto list = test::dominant_matrix<double>(random, 90, true);
  const matrix A = list.csr();
  const auto b = test::random_right_side<double>(random, 90);
  const auto check = [&](auto&& operand) {
    array<double> x(90);
    CHECK(spla::krylov::cg(operand, x, b).converged());
    CHECK(relative_residual(A, x, b) <= 1e-5);
  };
  check(list.coo());
  check(spla::transposed(A));
  check(spla::spmv_plan(A));
  check(hidden(A));
  const spla::array2d<double, space> dense(A);
  check(dense);

  spla::array2d<double, space> columns(90, 2, 0.0);
  const spla::constant_array<float> ones(90, 1);
  CHECK(spla::krylov::cg(A, columns.column(1), ones).converged());
  CHECK(relative_residual(A, columns.column(1), ones) <= 1e-5);
  CHECK(to_std(columns.column(0)) == std::vector<double>(90));

  array<double> x(90);
  const spla::identity_operator<double, space> identity(90, 90);
  CHECK(spla::linear_operator<double, space>(90, 80, 7).num_entries == 7);
  CHECK(spla::krylov::cg(identity, x, b, monitor(b), identity).iterations == 1);
  CHECK(x == b);
}

TEST_CASE("krylov: a large matrix is planned, whatever its layout, and gives the same bits twice") {
  matrix grid;
  spla::gallery::poisson27pt(grid, 40, 36, 30);
  spla::array1d<double, spla::host_memory> values = grid.values;
  for (double& value : values) value = value > 0 ? 2 * value : value;
  grid.values = values;

  // An arrow: one row is far too long for a warp.
  test::entry_list<double> arrow = test::diagonal_matrix(std::vector<double>(20000, 3.0));
  arrow.entries[0].value = 50;
  for (int i = 1; i < 20000; ++i) {
    arrow.entries.push_back({0, i, 0.01 * (i % 7)});
    arrow.entries.push_back({i, 0, 0.01 * (i % 7)});
  }
  for (const matrix& A : {grid, arrow.csr()}) {
    const array<double> b(A.num_rows, 1.0);
    array<double> x(A.num_rows);
    array<double> again(A.num_rows);
    CHECK(spla::krylov::cg(A, x, b, monitor(b, 100, 1e-6)).converged());
    CHECK(relative_residual(A, x, b) <= 1e-6);

    spla::krylov::cg_solver solver(A);
    CHECK(solver.solve(A, again, b, monitor(b, 100, 1e-6)).converged());
    CHECK(test::same_bits(to_std(x), to_std(again)));

    matrix doubled = A;
    spla::blas::scal(doubled.values, 2);
    CHECK(solver.solve(doubled, again, b, monitor(b, 100, 1e-6)).converged());
    CHECK(relative_residual(doubled, again, b) <= 1e-6);
  }
}

TEST_CASE("krylov: a solver object solves with the matrix that it is given") {
  matrix A = poisson(9, 8);
  const array<double> b(72, 1.0);
  array<double> x(72);
  spla::krylov::bicgstab_solver solver(A);
  const auto check = [&](auto& user, auto&& operand, const matrix& expected) {
    CHECK(user.solve(operand, x, b).converged());
    CHECK(relative_residual(expected, x, b) <= 1e-5);
  };
  spla::blas::scal(A.values, 3);
  check(solver, A, A);
  check(solver, poisson(8, 9), poisson(8, 9));
  auto moved = std::move(solver);
  check(moved, hidden(A), A);
  spla::blas::scal(A.values, 3);
  check(moved, A, A);
  test::check_throws<spla::invalid_input_exception>(
      [&] { return decltype(moved)().solve(A, x, b); }, {"default-constructed"});
}

TEST_CASE("krylov: a monitor that is used again measures against the new b") {
  const matrix A = poisson(9, 8);
  array<double> b(72, 1.0);
  array<double> x(72);
  monitor watch(b, 100, 1e-6);
  const auto first = spla::krylov::cg(A, x, b, watch);
  spla::blas::scal(b, 0x1p-40);
  spla::blas::fill(x, 0);
  CHECK(spla::krylov::cg(A, x, b, watch).iterations == first.iterations);
  CHECK(watch.residuals.size() == first.iterations + 1);
  CHECK(relative_residual(A, x, b) <= 1e-6);
}

TEST_CASE("krylov: the b that a monitor was made from plays no part in a solve") {
  const matrix A = poisson(9, 8);
  const array<double> b(72, 1.0);
  array<double> expected(72);
  CHECK(spla::krylov::cg(A, expected, b, monitor(b, 100, 1e-6)).converged());
  for (const double earlier : {1e8, 1e-3, 0.0}) {
    array<double> x(72);
    monitor watch(array<double>(72, earlier), 100, 1e-6);
    CHECK(spla::krylov::cg(A, x, b, watch).converged());
    CHECK(x == expected);
  }
}

TEST_CASE("krylov: the limit and the callback stop at the very step") {
  const matrix A = poisson(30, 30);
  const array<double> b(900, 1.0);
  for_each_method([&](const auto& solve) {
    array<double> limited(900);
    const auto by_limit = solve(A, limited, b, monitor(b, 21, 1e-12));
    CHECK(by_limit.reason == stop_reason::iteration_limit);
    CHECK(by_limit.iterations == 21);
    CHECK(by_limit.residual_norm == doctest::Approx(30 * relative_residual(A, limited, b)));

    array<double> stopped(900);
    monitor watch(b, 1000, 1e-12);
    std::vector<std::size_t> seen;
    watch.set_callback(
        [&](std::size_t steps, double /*norm*/) {
          seen.push_back(steps);
          return steps == 21;
        },
        7);
    CHECK(solve(A, stopped, b, watch).reason == stop_reason::stopped);
    CHECK(seen == std::vector<std::size_t>{7, 14, 21});
    CHECK(test::same_bits(to_std(stopped), to_std(limited)));

    CHECK(solve(A, stopped, b, monitor(b, 0)).iterations == 0);
    CHECK(test::same_bits(to_std(stopped), to_std(limited)));
  });
}

TEST_CASE("krylov: the scale of b and of A does not matter") {
  for_each_method([&](const auto& solve) {
    const matrix identity = test::diagonal_matrix<double>({1, 1, 1}).csr();
    for (const double size : {1e170, 1e-170, 1e307, 1e-300}) {
      const array<double> b(3, size);
      array<double> x(3);
      CHECK(solve(identity, x, b).converged());
      for (const double element : to_std(x)) CHECK(element / size == doctest::Approx(1));
    }
    const matrix A =
        test::entry_list<double>{2, 2, {{0, 0, 4e10}, {0, 1, 1e10}, {1, 0, 1e10}, {1, 1, 3e10}}}
            .csr();
    const array<double> b(2, 1.0);
    array<double> x(2);
    CHECK(solve(A, x, b, monitor(b, 10, 1e-8), jacobi(A)).converged());
    CHECK(x[0] * 11e10 == doctest::Approx(2));
    CHECK(x[1] * 11e10 == doctest::Approx(3));
  });
}

TEST_CASE("krylov: a b whose norm overflows does not let every x pass") {
  const auto check = []<class T>(T size, T guess) {
    const auto identity = test::diagonal_matrix<T>({1, 1, 1, 1}).csr();
    const array<T> b(4, size);
    array<T> x(4, guess);
    spla::monitor<T> watch(b);
    CHECK(!watch.finished(x));
    watch.reset(b);
    CHECK(spla::krylov::cg(identity, x, b, watch).converged());
    for (const T element : to_std(x)) CHECK(element / size == doctest::Approx(1));
  };
  check(2e38F, 1e38F);
  check(1e308, 0.8e308);
}

TEST_CASE("krylov: GMRES hands back a finite x if the solution overflows") {
  const matrix A = test::diagonal_matrix<double>({1e-100, 1e-100}).csr();
  array<double> x(2, 3.0);
  CHECK(spla::krylov::gmres(A, x, array<double>(2, 1e250), 2).reason == stop_reason::not_finite);
  CHECK(to_std(x) == std::vector<double>(2, 3.0));
}

TEST_CASE("krylov: empty systems, a zero b, and values that are not finite") {
  for_each_method([&](const auto& solve) {
    array<double> none;
    matrix nothing;
    CHECK(solve(nothing, none, none).converged());

    matrix A = poisson(4, 4);
    array<double> b(16);
    array<double> x(16, 1.0);
    CHECK(solve(A, x, b).converged());
    CHECK(x == b);

    b[3] = NAN;
    CHECK(solve(A, x, b).reason == stop_reason::not_finite);
    b[3] = 1;
    jacobi M(A);
    M.diagonal_reciprocals[3] = INFINITY;
    CHECK(solve(A, x, b, monitor(b), M).reason == stop_reason::not_finite);
    A.values[5] = INFINITY;
    CHECK(solve(A, x, b).reason == stop_reason::not_finite);
    matrix zero(16, 16, 0);
    CHECK(solve(zero, x, b).reason == stop_reason::breakdown);
    CHECK(to_std(x) == std::vector<double>(16));
  });
}

TEST_CASE("krylov: CG stops on an indefinite matrix, and takes a negative definite one") {
  const array<double> b(2, 1.0);
  array<double> x(2);
  const auto result = spla::krylov::cg(test::diagonal_matrix<double>({1, -1}).csr(), x, b);
  CHECK(result.reason == stop_reason::breakdown);
  CHECK(result.iterations == 0);
  CHECK(to_std(x) == std::vector<double>{0, 0});
  CHECK(spla::krylov::cg(test::diagonal_matrix<double>({-1, -4}).csr(), x, b).converged());
  CHECK(x[1] + 0.0 == doctest::Approx(-0.25));
}

TEST_CASE("krylov: no method claims a singular system that has no solution") {
  const matrix A = test::diagonal_matrix<double>({1, 2, 0, 3}).csr();
  const array<double> b(4, 1.0);
  for_each_method([&](const auto& solve) {
    array<double> x(4);
    const auto result = solve(A, x, b);
    CHECK(!result.converged());
    CHECK(result.residual_norm >= 1);
  });
}

TEST_CASE("krylov: GMRES counts every step against the limit, and sees stagnation") {
  test::entry_list<double> hilbert{48, 48, {}};
  test::entry_list<double> shift{48, 48, {}};
  for (int i = 0; i < 48; ++i) {
    for (int j = 0; j < 48; ++j) hilbert.entries.push_back({i, j, 1.0 / (i + j + 1)});
    shift.entries.push_back({i, (i + 1) % 48, 1.0});
  }
  array<double> b(48, 1.0);
  array<double> x(48);
  const auto result = spla::krylov::gmres(hilbert.csr(), x, b, 2, monitor(b, 3, 1e-12));
  CHECK(result.reason == stop_reason::iteration_limit);
  CHECK(result.iterations == 3);

  spla::blas::fill(b, 0);
  spla::blas::fill(x, 0);
  b[0] = 1;
  CHECK(spla::krylov::gmres(shift.csr(), x, b, 5).reason == stop_reason::stagnation);
}

TEST_CASE("krylov: operands that do not fit are refused, with x untouched") {
  using refused = spla::invalid_input_exception;
  using spla::krylov::cg;
  matrix A = poisson(2, 2);
  const array<double> b(4, 1.0);
  array<double> x(4, 7.0);
  array<double> short_x(3);
  const matrix tall = test::sample<double>().csr();
  test::check_throws<refused>([&] { return cg(tall, short_x, b); },
                              {"krylov::cg", "4 x 3", "lsqr"});
  test::check_throws<refused>([&] { return cg(A, short_x, b); }, {"x has 3", "4 columns"});
  test::check_throws<refused>([&] { return cg(A, x, short_x); }, {"b has 3", "4 rows"});
  test::check_throws<refused>([&] { return cg(A, x, x); }, {"shares memory"});
  test::check_throws<refused>([&] { return cg(A, A.values.subarray(0, 4), b); }, {"shares memory"});
  test::check_throws<refused>([&] { cg(A, x, b, monitor(b), jacobi(poisson(3, 3))); },
                              {"M is 9 x 9", "4 x 4"});
  test::check_throws<refused>([&] { return spla::krylov::gmres(A, x, b, 0); }, {"restart"});
  test::check_throws<refused>([&] { monitor(b, 10, -1); }, {"tolerances"});
  test::check_throws<refused>([&] { monitor(b, static_cast<std::size_t>(-1)); }, {"limit"});
  A.column_indices[2] = 4;
  test::check_throws<spla::format_exception>([&] { return cg(A, x, b); }, {"krylov::cg"});
  CHECK(to_std(x) == std::vector<double>(4, 7.0));
}

TEST_CASE("monitor: a loop of one's own") {
  array<double> r{3.0, 4.0};
  monitor watch(r, 10, 0.1, 0.25);
  CHECK(watch.tolerance() == 0.75);
  CHECK(watch.relative_tolerance() == 0.1);
  CHECK(watch.absolute_tolerance() == 0.25);
  CHECK(!watch.converged());
  CHECK(std::isnan(watch.geometric_mean_rate()));
  for (; !watch.finished(r); ++watch) {
    spla::blas::scal(r, watch.iteration_count() == 0 ? 0.25 : 0.5);
  }
  CHECK(watch.converged());
  CHECK(to_std(watch.residuals) == std::vector<double>{5, 1.25, 0.625});
  CHECK(watch.immediate_rate() == 0.5);
  CHECK(watch.average_rate() == 0.375);
  CHECK(watch.geometric_mean_rate() == doctest::Approx(std::sqrt(0.125)));
  std::ostringstream text;
  watch.print(text);
  CHECK(text.str().find("converged at step 2") != std::string::npos);
  watch.reset(r);
  CHECK(watch.residuals.empty());
  CHECK(watch.tolerance() == 0.3125);
}

TEST_CASE("monitor: it prints only if it is verbose") {
  const matrix A = test::diagonal_matrix<double>({2}).csr();
  const array<double> b{4.0};
  monitor watch(b);
  const auto printed = [&] {
    array<double> x(1);
    const std::ostringstream text;
    std::cout << std::defaultfloat;  // doctest's --duration leaves it fixed
    std::streambuf* const screen = std::cout.rdbuf(text.rdbuf());
    spla::krylov::cg(A, x, b, watch);
    std::cout.rdbuf(screen);
    return text.str();
  };
  CHECK(printed().empty());
  watch.set_verbose();
  CHECK(watch.is_verbose());
  CHECK(monitor(b, 10, 1e-3, 0, true).is_verbose());
  CHECK(printed() ==
        "step 0: residual 4\nstep 1: residual 0\nconverged after 1 step, residual 0\n");
}

}  // namespace
}  // namespace krylov_test
