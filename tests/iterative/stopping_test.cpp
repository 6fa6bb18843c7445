// "Converged" must mean a right answer, whatever the units of the rows and wherever x starts.
#include <spla/gallery/poisson.h>
#include <spla/krylov/bicg.h>
#include <spla/krylov/bicgstab.h>
#include <spla/krylov/bicgstab_m.h>
#include <spla/krylov/cg_m.h>
#include <spla/krylov/cgls.h>
#include <spla/krylov/cr.h>
#include <spla/krylov/fgmres.h>
#include <spla/krylov/gmres.h>
#include <spla/krylov/lsqr.h>
#include <spla/krylov/minres.h>
#include <spla/plan.h>
#include <spla/precond/aggregation/smoothed_aggregation.h>
#include <spla/precond/classical/classical_multigrid.h>
#include <spla/precond/diagonal.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <vector>

#include "systems.h"

namespace stopping_test {
namespace {

namespace krylov = spla::krylov;
using test::array;
using test::space;
using test::to_std;
using list = test::entry_list<double>;
using reals = std::vector<double>;
using matrix = spla::csr_matrix<int, double, space>;
using monitor = spla::monitor<double>;
using jacobi = spla::precond::diagonal<double, space>;

// The largest error of an element, relative to that element.
template <class T>
double error_of(const array<T>& x, const std::vector<T>& expected) {
  const std::vector<T> found = to_std(x);
  double worst = 0;
  for (std::size_t i = 0; i < found.size(); ++i) {
    const double own = std::abs((found[i] - expected[i]) / expected[i]);
    worst = test::larger_error(worst, own);
  }
  return worst;
}

reals between_one_and_two(std::mt19937& random, std::size_t size) {
  reals values(size);
  for (double& value : values) value = 1 + test::below(random, 1000) / 999.0;
  return values;
}

// Calls check(solve), where solve(A, x, b, monitor, [M]) is each method for a symmetric A and M.
template <class Check>
void for_each_method(const Check& check) {
  const auto named = [&](const std::string& name, const auto& solve) {
    CAPTURE(name);
    check(solve);
  };
  named("cg", [](auto&&... operands) { return krylov::cg(operands...); });
  named("cr", [](auto&&... operands) { return krylov::cr(operands...); });
  named("minres", [](auto&&... operands) { return krylov::minres(operands...); });
  named("bicgstab", [](auto&&... operands) { return krylov::bicgstab(operands...); });
  named("bicg", [](auto& A, auto& x, auto& b, auto&& watch, auto&&... M) {
    return krylov::bicg(A, A, x, b, watch, M..., M...);
  });
  named("gmres", [](auto& A, auto& x, auto& b, auto&&... rest) {
    return krylov::gmres(A, x, b, 40, rest...);
  });
  named("fgmres", [](auto& A, auto& x, auto& b, auto&&... rest) {
    return krylov::fgmres(A, x, b, 40, rest...);
  });
}

TEST_CASE("stopping: one large row does not hide the other") {
  for (const double penalty : {1e6, 1e30}) {
    const matrix A = list{2, 2, {{0, 0, penalty + 1}, {0, 1, -1}, {1, 0, -1}, {1, 1, 1}}}.csr();
    const array<double> b{penalty, 0.0};
    const auto check = [&](const auto& solve) {
      array<double> x(2);
      CHECK(solve(A, x, b, monitor(b)).converged());
      CHECK(error_of(x, {1, 1}) < 1e-4);
    };
    for_each_method(check);
    const reals shift{0};
    check([&](auto& a, auto& x, auto& y, auto m) { return krylov::cg_m(a, x, y, shift, m); });
    check([&](auto& a, auto& x, auto& y, auto m) { return krylov::bicgstab_m(a, x, y, shift, m); });

    array<double> x(2);
    monitor one_step(b, 1);
    CHECK(krylov::cg(A, x, b, one_step).reason == spla::stop_reason::iteration_limit);
    CHECK(!one_step.converged());
  }
}

TEST_CASE("stopping: values that are fixed by a penalty") {
  std::mt19937 random(1);
  for (const double penalty : {1e8, 1e30}) {
    CAPTURE(penalty);
    const list grid = test::penalised_grid(8, penalty).shuffled(random);
    const reals expected = between_one_and_two(random, 64);
    const matrix A = grid.csr();
    const array<double> b = grid.times(expected);
    const jacobi M(A);
    for_each_method([&](const auto& solve) {
      array<double> x(64);
      CHECK(solve(A, x, b, monitor(b, 500, 1e-9), M).converged());
      CHECK(error_of(x, expected) < 1e-6);

      array<double> unaided(64);
      const bool has_converged = solve(A, unaided, b, monitor(b, 100, 1e-9)).converged();
      CHECK((!has_converged || error_of(unaided, expected) < 1e-6));
    });
    const auto check_operand = [&](auto&& operand) {
      array<double> x(64);
      CHECK(krylov::cg(operand, x, b, monitor(b, 500, 1e-9), M).converged());
      CHECK(error_of(x, expected) < 1e-6);
    };
    check_operand(grid.coo());
    check_operand(spla::spmv_plan(A));
    check_operand(test::hidden(A));
  }
}

TEST_CASE("stopping: a plan on diagonals takes the steps that its matrix does") {
  std::mt19937 random(1);
  const list grid = test::penalised_grid(70, 1e12);
  const reals expected = between_one_and_two(random, grid.rows);
  matrix A;
  spla::convert(grid.csr(), A);
  const array<double> b = grid.times(expected);
  const jacobi M(A);
  const spla::spmv_plan plan(A);
  REQUIRE(plan.describe().layouts.front().name == "diagonals");
  array<double> x(grid.rows);
  array<double> y(grid.rows);
  const auto by_matrix = krylov::cg(A, x, b, monitor(b, 900, 1e-9), M);
  const auto by_plan = krylov::cg(plan, y, b, monitor(b, 900, 1e-9), M);
  CHECK(by_plan.converged());
  CHECK(std::abs(static_cast<int>(by_plan.iterations - by_matrix.iterations)) <= 1);
  CHECK(error_of(y, expected) < 1e-5);
}

TEST_CASE("stopping: multigrid solves a grid that is held by a penalty") {
  using spla::precond::aggregation::smoothed_aggregation;
  const list grid = test::penalised_grid(30, 1e30);
  const matrix A = grid.csr();
  reals right(900);
  std::fill_n(right.begin(), 30, 1e30);
  const array<double> b = right;
  const smoothed_aggregation M(A);
  const auto check = [&](std::size_t steps, const auto& solve) {
    array<double> x(900);
    CHECK(solve(x, monitor(b, steps, 1e-8)).converged());
    CHECK(error_of(x, reals(900, 1)) < 1e-6);
  };
  check(15, [&](auto& x, auto watch) { return krylov::cg(A, x, b, watch, M); });
  check(15, [&](auto& x, auto watch) {
    return krylov::cg(A, x, b, watch, smoothed_aggregation<int, float, space>(A));
  });
  check(40, [&](auto& x, auto watch) { return M.iterate(A, x, b, watch); });
}

TEST_CASE("stopping: a penalty beside stiff rows, or beside unknowns in other units") {
  const auto check = [](const list& entries, const reals& right, const reals& expected) {
    const matrix A = entries.csr();
    const array<double> b = right;
    const jacobi M(A);
    const auto with = [&](auto&& operand, const auto& solve) {
      array<double> x(b.size());
      CHECK(solve(operand, x, b, monitor(b), M).converged());
      CHECK(error_of(x, expected) < 1e-3);
    };
    for_each_method([&](const auto& solve) { with(A, solve); });
    with(test::hidden(A), [](auto&&... operands) { return krylov::cg(operands...); });
  };
  list springs{3, 3, {{0, 0, 1e30}, {0, 1, -1}, {1, 0, -1}, {1, 1, 1e6 + 1}}};
  springs.entries.insert(springs.entries.end(), {{1, 2, -1e6}, {2, 1, -1e6}, {2, 2, 1e6}});
  check(springs, {1e30, 0, 0}, {1, 1, 1});
  check({2, 2, {{0, 0, 1e30}, {0, 1, -1e6}, {1, 0, -1e6}, {1, 1, 1e12}}}, {1e30, 0}, {1, 1e-6});

  // A soft layer joins the boundary to a stiff block.
  constexpr int side = 20;
  list grid{400, 400, {}};
  reals right(400);
  for (const auto& e : test::penalised_grid(side, 0.0).entries) {
    const double weight = std::min(e.row, e.column) < side ? e.value : 1e5 * e.value;
    if (e.row == e.column) continue;
    grid.entries.insert(grid.entries.end(), {{e.row, e.column, weight}, {e.row, e.row, -weight}});
  }
  for (int i = 0; i < side; ++i) grid.entries.push_back({i, i, right[i] = 1e30});
  const matrix A = grid.csr();
  const array<double> b = right;
  array<double> x(400);
  const spla::precond::aggregation::smoothed_aggregation M(A);
  CHECK(krylov::cg(A, x, b, monitor(b), M).converged());
  CHECK(error_of(x, reals(400, 1)) < 1e-3);
}

TEST_CASE("stopping: a heavy row does not hide the others in least squares") {
  const auto check = [](const list& entries, bool must_converge, double tolerance = 1e-5) {
    const matrix A = entries.csr();
    const reals ones(A.num_cols, 1);
    const array<double> b = entries.times(ones);
    const auto judge = [&](const auto& solve) {
      array<double> x(A.num_cols);
      CHECK((solve(x).converged() ? error_of(x, ones) < 1e-2 : !must_converge));
    };
    judge([&](auto& x) { return krylov::lsqr(A, x, b, monitor(b, 500, tolerance)); });
    judge([&](auto& x) { return krylov::cgls(A, x, b, monitor(b, 500, tolerance)); });
  };
  for (const double weight : {1e3, 1e6, 1e30}) {
    CAPTURE(weight);
    check({2, 2, {{0, 0, weight + 1}, {0, 1, -1}, {1, 0, -1}, {1, 1, 1}}}, weight < 1e9);
    check({3, 2, {{0, 0, weight}, {1, 0, -1}, {1, 1, 1}, {2, 1, 1}}}, weight < 1e9);
    check(test::penalised_grid(6, weight), false, 1e-7);
  }
}

// The rows of a well-conditioned matrix get random units, and the unknowns a random order.
template <class T>
void check_scaled_systems(int largest_exponent, double tolerance) {
  using real = typename spla::norm_type<T>::type;
  std::mt19937 random(2);
  for (int trial = 0; trial < 6; ++trial) {
    CAPTURE(trial);
    const int size = 5 + 11 * trial;
    auto scaled = test::dominant_matrix<T>(random, size, false);
    std::vector<int> order(size);
    std::iota(order.begin(), order.end(), 0);
    std::shuffle(order.begin(), order.end(), random);
    std::vector<real> units(size);
    for (real& unit : units) {
      unit = std::pow(real(10), real(test::below(random, 2 * largest_exponent) - largest_exponent));
    }
    for (auto& e : scaled.entries) e = {order[e.row], order[e.column], e.value * units[e.row]};
    std::vector<T> expected;
    for (const double value : between_one_and_two(random, size)) expected.push_back(real(value));
    const auto A = scaled.csr();
    const array<T> b = scaled.times(expected);
    const spla::precond::diagonal<T, space> M(A);
    const auto check = [&](bool must_converge, const auto& solve) {
      array<T> x(size);
      const bool has_converged = solve(x, spla::monitor<T>(b, 200, tolerance)).converged();
      CHECK((has_converged ? error_of(x, expected) < 100 * tolerance : !must_converge));
    };
    check(true, [&](auto& x, auto watch) { return krylov::bicgstab(A, x, b, watch, M); });
    check(true, [&](auto& x, auto watch) { return krylov::gmres(A, x, b, 11, watch, M); });
    check(false, [&](auto& x, auto watch) { return krylov::bicgstab(A, x, b, watch); });
  }
}

TEST_CASE("stopping: rows in random units and order") {
  check_scaled_systems<double>(20, 1e-10);
  check_scaled_systems<std::complex<float>>(5, 1e-4);
}

TEST_CASE("stopping: half of the rows and columns are in another unit") {
  std::mt19937 random(1);
  for (const double unit : {1e-5, 1e-14, 1e-30}) {
    CAPTURE(unit);
    list A = test::penalised_grid(20, 1.0);
    A.entries.insert(A.entries.end(), {{200, 199, -0.5}, {200, 200, 0.5}});  // with no mirror image
    reals expected = between_one_and_two(random, 400);
    for (auto& [row, column, value] : A.entries)
      value *= (row < 200 ? 1 : unit) * (column < 200 ? 1 : unit);
    for (std::size_t i = 200; i < 400; ++i) expected[i] /= unit;
    const array<double> b = A.times(expected);
    array<double> x(400, 0.0);
    monitor limits(b, 300, 1e-8);
    const matrix stored = A.csr();
    const bool has_converged =
        krylov::gmres(stored, x, b, 50, limits, spla::precond::classical_multigrid(stored))
            .converged();
    CHECK((has_converged ? error_of(x, expected) < 1e-3 : unit < 1e-5));
  }
}

TEST_CASE("stopping: with no M, an unknown that hardly shows in b is found") {
  list chain{9, 9, {}};
  const auto unit = [](int i) { return i == 4 ? 1e-6 : 1; };
  for (int i = 0; i < 9; ++i) {
    for (int j = std::max(i - 1, 0); j < std::min(i + 2, 9); ++j) {
      chain.entries.push_back({i, j, (i == j ? 4 : -1) * unit(i) * unit(j)});
    }
  }
  const matrix A = chain.csr();
  const reals ones(9, 1);
  const array<double> b = chain.times(ones);
  for_each_method([&](const auto& solve) {
    array<double> x(9);
    CHECK(solve(A, x, b, monitor(b)).converged());
    CHECK(error_of(x, ones) < 1e-2);
  });
}

TEST_CASE("property: with no M, rows and columns in mixed units hide no error") {
  std::mt19937 random(4);
  int converged = 0;
  for (int round = 0; round < 24; ++round) {
    CAPTURE(round);
    const test::mixed_units system(random, round % 2 == 0 ? 1e8 : 1e14);
    const matrix A = system.A.csr();
    const array<double> b = system.A.times(system.solution);
    const auto check = [&](auto&& given) {
      array<double> x(b.size(), 0.0);
      if (!krylov::gmres(given, x, b, 40, monitor(b, 120, 1e-8)).converged()) return;
      ++converged;
      // The solver lets an estimated error of 1e-4 of x's norm pass, and that norm is up to 8.
      CHECK(system.error_of(to_std(x)) < 1e-2);
    };
    check(A);
    check(test::hidden(A));
  }
  CHECK(converged > 0);
}

TEST_CASE("stopping: least squares sees columns in any units") {
  const auto check = [](const matrix& A, const array<double>& b, const reals& expected) {
    array<double> x(A.num_cols);
    CHECK(krylov::lsqr(A, x, b, monitor(b, 900, 1e-9)).converged());
    CHECK(error_of(x, expected) < 1e-6);
    array<double> y(A.num_cols);
    CHECK(krylov::cgls(A, y, b, monitor(b, 900, 1e-9)).converged());
    CHECK(error_of(y, expected) < 1e-6);
  };
  for (const double size : {1e6, 1e20}) {
    check(list{3, 2, {{0, 0, size}, {1, 1, 1}}}.csr(), {1.0, 1.0, 0.0}, {1 / size, 1});
  }
  std::mt19937 random(3);
  list tall = test::dominant_matrix<double>(random, 8, false);
  tall.rows = 9;
  reals expected = between_one_and_two(random, 8);
  reals b = tall.times(expected);
  b[8] = 5;
  for (auto& e : tall.entries) e.value *= std::pow(10.0, e.column);
  for (int j = 0; j < 8; ++j) expected[j] /= std::pow(10.0, j);
  check(tall.csr(), b, expected);
}

TEST_CASE("stopping: small time steps move under the default tolerance") {
  constexpr int size = 31;
  constexpr int steps = 50;
  constexpr double coupling = 4e-7 * (size + 1) * (size + 1);
  const double angle = std::numbers::pi / (size + 1);
  list heat = test::diagonal_matrix(reals(size, 1 + 2 * coupling));
  reals mode(size);
  for (int i = 0; i < size; ++i) {
    mode[i] = std::sin((i + 1) * angle);
    if (i == 0) continue;
    heat.entries.insert(heat.entries.end(), {{i, i - 1, -coupling}, {i - 1, i, -coupling}});
  }
  const matrix A = heat.csr();
  const double lost = 1 - std::pow(1 + coupling * (2 - 2 * std::cos(angle)), -steps);
  const auto check = [&](const auto& solve) {
    array<double> x = mode;
    monitor watch(x);
    for (int step = 0; step < steps; ++step) {
      const array<double> b = x;
      REQUIRE(solve(A, x, b, watch).converged());
    }
    CHECK((1 - x[size / 2]) / lost == doctest::Approx(1).epsilon(1e-4));
  };
  for_each_method(check);
  check([](auto&&... operands) { return krylov::lsqr(operands...); });
}

TEST_CASE("stopping: a guess that cannot be improved passes at once, or is left as it was") {
  matrix A;
  spla::gallery::poisson5pt(A, 12, 12);
  const array<double> b(144, 1.0);
  for_each_method([&](const auto& solve) {
    array<double> x(144);
    for (int round = 0; round < 5; ++round) CHECK(solve(A, x, b, monitor(b)).converged());
    CHECK(test::relative_residual(A, x, b) < 1e-13);
    const auto result = solve(A, x, b, monitor(b));
    CHECK(result.converged());
    CHECK(result.iterations == 0);
  });

  // A takes a constant to zero, and b has a small part along that.
  std::mt19937 random(4);
  const list loose = test::penalised_grid(6, 0.0);
  const reals guess = between_one_and_two(random, 36);
  reals nearly = loose.times(guess);
  for (double& element : nearly) element += 1e-7;
  array<double> x = guess;
  CHECK(!krylov::cg(loose.csr(), x, array<double>(nearly)).converged());
  CHECK(test::relative_residual(loose.csr(), x, array<double>(nearly)) < 1e-5);
}

TEST_CASE("stopping: a tolerance that the caller gives is all that a guess must meet") {
  const matrix A = test::diagonal_matrix<double>({1, 2}).csr();
  const array<double> b{1.0, 2.0};
  array<double> x{1.0, 1 + 1e-7};
  CHECK(krylov::cg(A, x, b, monitor(b, 10, 1e-5)).iterations == 0);
  CHECK(krylov::cg(A, x, b, monitor(b, 10, 0, 1e-6)).iterations == 0);
  CHECK(krylov::cg(A, x, b, monitor(b, 10)).iterations == 1);
}

}  // namespace
}  // namespace stopping_test
