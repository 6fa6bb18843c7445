// Smoothed aggregation: its algebra, its convergence, and what it refuses.
#include <spla/array2d.h>
#include <spla/blas.h>
#include <spla/drop.h>
#include <spla/gallery/diffusion.h>
#include <spla/gallery/elasticity.h>
#include <spla/gallery/poisson.h>
#include <spla/krylov/cg.h>
#include <spla/krylov/gmres.h>
#include <spla/precond/aggregation/rigid_body_modes.h>
#include <spla/precond/aggregation/smoothed_aggregation.h>

#include <array>
#include <atomic>
#include <map>
#include <sstream>
#include <thread>
#include <utility>

#include "flow_systems.h"

namespace multigrid_test {
namespace {

using spla::precond::aggregation::multigrid_options;
using spla::precond::aggregation::smoothed_aggregation;
using test::applied;
using test::array;
using test::exact;
using test::relative_residual;
using test::space;
using test::to_std;
using matrix = spla::csr_matrix<int, double, space>;
using multigrid = smoothed_aggregation<int, double, space>;

constexpr multigrid_options deep{.coarsest_rows = 10};

matrix poisson(std::size_t side) {
  matrix A;
  spla::gallery::poisson5pt(A, side, side);
  return A;
}

// The steps that CG takes to a right answer.
template <class Matrix, class Preconditioner, class T = typename Matrix::value_type>
std::size_t steps_with(const Matrix& A, const Preconditioner& M, double tolerance = 1e-8) {
  std::mt19937 random(1);
  const auto b = test::random_right_side<T>(random, A.num_rows);
  array<T> x(A.num_rows);
  const auto result = spla::krylov::cg(A, x, b, spla::monitor<T>(b, 300, tolerance), M);
  CHECK(result.reason == spla::stop_reason::converged);
  CHECK(relative_residual(A, x, b) <= 1.05 * tolerance);
  return result.iterations;
}

exact inner_product(const std::vector<exact>& a, const std::vector<exact>& b) {
  exact sum = 0;
  for (std::size_t i = 0; i < a.size(); ++i) sum += std::conj(a[i]) * b[i];
  return sum;
}

// u^H C v must be (P u)^H A (P v) at each level, and the cycle Hermitian and positive.
template <class T>
void check_algebra(double tolerance) {
  std::mt19937 random(7);
  const auto draw = [&](std::size_t size) { return test::random_right_side<T>(random, size); };
  for (const int size : {1, 9, 11, 150, 700}) {
    CAPTURE(size);
    const auto A = test::dominant_matrix<T>(random, size, true).csr();
    const smoothed_aggregation M(A, deep);
    CHECK(M.levels().size() >= (size >= 150 ? 2 : 1));
    auto above = test::exact_entries(A);
    for (std::size_t level = 1; level < M.levels().size(); ++level) {
      const auto P = test::exact_entries(M.prolongator(level));
      const auto C = test::exact_entries(M.coarse_matrix(level));
      const auto u = test::exact_elements(draw(C.rows));
      const auto v = test::exact_elements(draw(C.rows));
      const exact expected = inner_product(P.times(u), above.times(P.times(v)));
      CHECK(std::abs(inner_product(u, C.times(v)) - expected) <=
            tolerance * test::norm_of(u) * test::norm_of(C.times(v)));
      above = C;
    }
    const array<T> u = draw(A.num_rows);
    const array<T> v = draw(A.num_rows);
    const auto mu = test::exact_elements(applied(M, u));
    const auto mv = test::exact_elements(applied(M, v));
    const exact form = inner_product(test::exact_elements(u), mu);
    CHECK(form.real() > 0);
    CHECK(std::abs(inner_product(test::exact_elements(u), mv) -
                   inner_product(mu, test::exact_elements(v))) <= tolerance * form.real());
    CHECK(steps_with(A, M, 100 * tolerance) <= (size <= 10 ? 1 : 12));
  }
}

TEST_CASE("multigrid: coarse matrices are Galerkin products, and the cycle suits CG") {
  check_algebra<double>(1e-12);
  check_algebra<std::complex<float>>(1e-5);
}

TEST_CASE("multigrid: steps hardly grow with the grid, and a float hierarchy takes no more") {
  const matrix small = poisson(20);
  const matrix large = poisson(80);
  const std::size_t steps = steps_with(large, multigrid(large, deep));
  CHECK(steps <= 14);
  CHECK(steps <= steps_with(small, multigrid(small, deep)) + 4);
  const smoothed_aggregation<int, float, space> narrow(large, deep);
  CHECK(steps_with(large, narrow) <= steps + 1);
  CHECK(steps_with(large, narrow, 1e-13) <= 2 * steps);
  CHECK(steps_with(large, multigrid(large, {.smoother_degree = 1})) > steps);
}

TEST_CASE("multigrid: it repeats bit for bit, and new values keep every pattern") {
  matrix A = poisson(30);
  const array<double> b(900, 1.0);
  const multigrid first(A, deep);
  multigrid second(A, deep);
  const std::vector<double> x = applied(first, b);
  CHECK(test::same_bits(x, applied(second, b)));

  const auto check_patterns = [&] {
    REQUIRE(second.levels() == first.levels());
    for (std::size_t level = 1; level < first.levels().size(); ++level) {
      CHECK(to_std(second.coarse_matrix(level).column_indices) ==
            to_std(first.coarse_matrix(level).column_indices));
    }
  };
  spla::blas::scal(A.values, 2);
  second.update_values(A);
  check_patterns();
  const std::vector<double> halved = applied(second, b);
  for (std::size_t i = 0; i < x.size(); ++i) CHECK(2 * halved[i] == doctest::Approx(x[i]));

  // A weaker coupling along x would give other aggregates if they were chosen again.
  spla::csr_matrix<int, double, spla::host_memory> changed = A;
  for (int row = 0; row < 900; ++row) {
    for (int k = changed.row_offsets[row]; k < changed.row_offsets[row + 1]; ++k) {
      if (std::abs(changed.column_indices[k] - row) == 1) changed.values[k] /= 100;
    }
  }
  A = changed;
  second.update_values(A);
  check_patterns();
  CHECK(multigrid(A, deep).levels() != first.levels());
  CHECK(steps_with(A, second) <= 10);

  const std::vector<double> before = applied(second, b);
  test::check_throws<spla::invalid_input_exception>([&] { second.update_values(poisson(29)); },
                                                    {"841", "900"});
  A.values[7] = NAN;
  test::check_throws<spla::numerical_exception>([&] { second.update_values(A); },
                                                {"row 2 of A", "not finite"});
  CHECK(test::same_bits(applied(second, b), before));
}

TEST_CASE("multigrid: aggregates follow the strong direction") {
  matrix A;
  spla::gallery::diffusion<spla::gallery::FD>(A, 48, 48, 1e-3, 0);
  const multigrid M(A, deep);
  CHECK(M.operator_complexity() < 2);
  CHECK(3 * steps_with(A, M) < steps_with(A, multigrid(A, {.strength_threshold = 0})));
}

TEST_CASE("multigrid: rigid-body modes serve elasticity, even when one is given twice") {
  matrix A;
  spla::array2d<double, space> modes;
  spla::gallery::elasticity3d(A, 14, 4, 4);
  spla::gallery::rigid_body_modes(modes, 14, 4, 4);
  const multigrid M(A, modes);
  CHECK(M.levels().at(1).rows % 6 == 0);
  const std::size_t steps = steps_with(A, M);
  CHECK(2 * steps < steps_with(A, multigrid(A, array<double>(A.num_rows, 1.0))));

  spla::array2d<double, space> repeated(A.num_rows, 7);
  for (std::size_t j = 0; j < 7; ++j) spla::copy(modes.column(j % 6), repeated.column(j));
  CHECK(steps_with(A, multigrid(A, repeated)) <= steps + 1);
  CHECK(steps_with(A, multigrid(A, repeated, deep)) <= 3 * steps);
}

TEST_CASE("multigrid: it finds a node's unknowns, with or without the zeros of their blocks") {
  matrix A;
  spla::gallery::elasticity3d(A, 7, 6, 6);
  const std::size_t scalar_steps =
      steps_with(A, multigrid(A, array<double>(A.num_rows, 1.0), deep));
  const auto check = [&](const matrix& K) {
    const multigrid M(K, deep);
    CHECK(to_std(M.prolongator(1).row_offsets).at(1) % 3 == 0);
    CHECK(steps_with(K, M) + 4 <= scalar_steps);
  };
  check(A);
  auto by_unknown = test::entry_list<double>{A.num_rows, A.num_rows, {}};
  const auto place = [](int row) { return row % 3 * 252 + row / 3; };
  for (const auto& e : test::exact_entries(A).entries)
    by_unknown.entries.push_back(
        {place(e.row), place(e.column), static_cast<double>(e.value.real())});
  check(by_unknown.csr());
  spla::drop_small_entries(A, A);
  check(A);
  spla::drop_small_entries(by_unknown.csr(), A);
  check(A);
}

TEST_CASE("multigrid: modes from coordinates are the null space of a floating body, and serve it") {
  matrix A;
  spla::gallery::elasticity3d(A, 10, 4, 4, {.clamped = false});
  spla::array2d<double, spla::host_memory> places(160, 3);
  for (int node = 0; node < 160; ++node) {
    const std::array at{node % 10, node / 10 % 4, node / 40};
    for (int axis = 0; axis < 3; ++axis) places(node, axis) = 1e6 + at.at(axis);
  }
  using spla::precond::aggregation::rigid_body_modes;
  const auto modes = rigid_body_modes(spla::array2d<double, space>(places));
  const auto entries = test::exact_entries(A);
  for (std::size_t j = 0; j < 6; ++j) {
    const auto mode = test::exact_elements(modes.column(j));
    CHECK(test::norm_of(entries.times(mode)) < 1e-14 * test::norm_of(mode));
  }
  std::mt19937 random(1);
  array<double> b(480);
  spla::multiply(A, test::random_right_side<double>(random, 480), b);
  array<double> x(480);
  CHECK(spla::krylov::cg(A, x, b, spla::monitor(b, 15, 1e-8), multigrid(A, modes)).converged());
  CHECK(relative_residual(A, x, b) <= 1e-8);
  CHECK(spla::blas::nrmmax(x) < 100);

  places = spla::array2d<double, spla::host_memory>(2, 2);
  places.values = std::vector<double>{1, 1, 3, 4};
  CHECK(to_std(rigid_body_modes(spla::array2d<double, space>(places)).values) ==
        std::vector<double>{1, 0, 0, 0, 1, 0, 1, 0, -3, 0, 1, 2});
  test::check_throws<spla::invalid_input_exception>([&] { rigid_body_modes(modes); }, {"480 x 6"});
}

TEST_CASE("multigrid: anisotropy across the grid takes few steps, also after an update") {
  matrix A;
  spla::gallery::diffusion<spla::gallery::FE>(A, 60, 60, 1e-3, 1.0);
  multigrid M(A, deep);
  CHECK(M.operator_complexity() < 1.6);
  const std::size_t steps = steps_with(A, M);
  CHECK(steps <= 20);
  M.update_values(A);
  CHECK(steps_with(A, M) == steps);
}

TEST_CASE(
    "property: the levels of a graph with hubs or short paths have under 3 times its entries") {
  for (int seed = 0; seed < 4; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    constexpr int size = 2500;
    auto graph = test::diagonal_matrix(std::vector<double>(size, 1e-3));
    std::vector<int> ends{0};
    for (int v = 1; v < size; ++v) {
      for (int k = 0; k <= seed / 2; ++k) {
        const int other = seed % 2 == 0 ? ends[random() % ends.size()] : test::below(random, v);
        test::join(graph, v, other);
        ends.insert(ends.end(), {v, other});
      }
    }
    const matrix A = spla::coo_matrix<int, double, space>(graph.csr());
    multigrid M(A, deep);
    CHECK(M.levels().size() > 1);
    CHECK(M.operator_complexity() < 3);
    M.update_values(A);
    CHECK(steps_with(A, M) <= 30);
  }
}

TEST_CASE("multigrid: a near-null vector undoes a scaling of the unknowns") {
  std::mt19937 random(2);
  spla::csr_matrix<int, double, spla::host_memory> scaled = poisson(30);
  std::vector<double> factors(900);
  for (double& factor : factors) factor = test::below(random, 2) == 0 ? 0.5 : -4;
  for (int row = 0; row < 900; ++row) {
    for (int k = scaled.row_offsets[row]; k < scaled.row_offsets[row + 1]; ++k) {
      scaled.values[k] /= factors[row] * factors[scaled.column_indices[k]];
    }
  }
  const matrix A = scaled;
  const std::size_t steps = steps_with(A, multigrid(A, factors, deep));
  CHECK(steps <= 14);
  CHECK(2 * steps < steps_with(A, multigrid(A, deep)));
}

TEST_CASE("multigrid: one unknown in other units does not make the smoother diverge") {
  auto grid = test::penalised_grid(16, 1.0);
  for (auto& e : grid.entries) e.value *= (e.row == 100 ? 1e-4 : 1) * (e.column == 100 ? 1e-4 : 1);
  const matrix A = grid.csr();
  CHECK(steps_with(A, multigrid(A), 1e-6) < 30);
}

TEST_CASE("multigrid: diagonal, singular, negative and unsymmetric matrices") {
  const matrix diagonal = test::diagonal_matrix(std::vector<double>(500, 4.0)).csr();
  CHECK(multigrid(diagonal).levels().size() == 1);
  CHECK(steps_with(diagonal, multigrid(diagonal)) == 1);

  matrix negative = poisson(20);
  spla::blas::scal(negative.values, -1e100);
  CHECK(steps_with(negative, multigrid(negative, deep)) <= 12);

  // A ring's Laplacian takes a constant to zero, and b has no part along that.
  test::entry_list<double> ring{600, 600, {}};
  std::vector<double> wave(600);
  for (int i = 0; i < 600; ++i) {
    ring.entries.insert(ring.entries.end(),
                        {{i, i, 2}, {i, (i + 1) % 600, -1}, {(i + 1) % 600, i, -1}});
    wave[i] = i < 300 ? 1 : -1;
  }
  const matrix singular = ring.csr();
  const array<double> b = wave;
  array<double> x(600);
  CHECK(spla::krylov::cg(singular, x, b, spla::monitor(b, 25, 1e-8), multigrid(singular))
            .converged());
  CHECK(relative_residual(singular, x, b) <= 1e-8);

  std::mt19937 random(4);
  const auto list = test::dominant_matrix<double>(random, 600, false);
  const matrix A = list.csr();
  CHECK(spla::krylov::gmres(A, x, b, 20, spla::monitor(b, 20, 1e-8), multigrid(list.coo()))
            .converged());
  CHECK(relative_residual(A, x, b) <= 1e-8);
}

TEST_CASE("multigrid: many parts that nothing holds in place") {
  std::mt19937 random(3);
  for (const auto& [parts, length] : {std::pair{60, 50}, {400, 3}, {90, 7}, {3, 900}}) {
    for (const bool is_even : {true, false}) {
      CAPTURE(parts);
      const int size = parts * length;
      auto chains = test::diagonal_matrix(std::vector<double>(size));
      for (int i = 0; i < size; ++i) {
        if (i % length != 0) test::join(chains, i, i - 1, is_even ? 1 : 0.1 * (1 + i % 7));
      }
      const matrix A = chains.csr();
      const array<double> b = chains.times(test::small_values<double>(random, size));
      const auto check = [&](const auto& M) {
        array<double> x(size);
        CHECK(spla::krylov::cg(A, x, b, spla::monitor(b, 30, 1e-8), M).converged());
        CHECK(relative_residual(A, x, b) <= 1e-8);
        CHECK(spla::blas::nrmmax(x) < 100);
      };
      check(multigrid(A));
      check(smoothed_aggregation<int, float, space>(A));
    }
  }
}

TEST_CASE("multigrid: threads share a const hierarchy") {
  const multigrid M(poisson(30), deep);
  std::mt19937 random(5);
  std::array<array<double>, 4> inputs;
  std::array<std::vector<double>, 4> outputs;
  for (int k = 0; k < 4; ++k) {
    inputs.at(k) = test::random_right_side<double>(random, 900);
    outputs.at(k) = applied(M, inputs.at(k));
  }
  std::atomic<int> wrong = 0;
  const auto apply_often = [&](const array<double>& b, const std::vector<double>& expected) {
    const spla::context ctx = test::own_context();
    array<double> y(900);
    for (int round = 0; round < 30; ++round) {
      M(ctx, b, y);
      ctx.synchronize();
      if (!test::same_bits(to_std(y), expected)) ++wrong;
    }
  };
  std::array<std::thread, 4> threads;
  for (int k = 0; k < 4; ++k) {
    threads.at(k) = std::thread([&, k] { apply_often(inputs.at(k), outputs.at(k)); });
  }
  for (std::thread& thread : threads) thread.join();
  CHECK(wrong == 0);
}

TEST_CASE("multigrid: it solves on its own, outlives its matrix, and prints its levels") {
  const multigrid M(poisson(30));
  const array<double> b(900, 1.0);
  array<double> x(900);
  const auto result = M.iterate(poisson(30), x, b, spla::monitor(b, 30, 1e-8));
  CHECK(result.converged());
  CHECK(relative_residual(poisson(30), x, b) <= 1e-8);
  array<double> rough(900);
  CHECK(M.iterate(poisson(30), rough, b).converged());
  CHECK(relative_residual(poisson(30), rough, b) <= 1e-5);

  REQUIRE(M.levels().size() == 2);
  const auto [rows, entries] = M.levels()[1];
  CHECK(M.grid_complexity() == doctest::Approx(1 + static_cast<double>(rows) / 900));
  CHECK(M.operator_complexity() == doctest::Approx(1 + static_cast<double>(entries) / 4380));
  std::ostringstream text;
  M.print(text);
  CHECK(text.str().find("    0         900          4380      4.87\n") != std::string::npos);
  CHECK(multigrid(poisson(30), {.max_levels = 1}).levels().size() == 1);

  array<double> none;
  CHECK(multigrid(matrix()).iterate(matrix(), none, none).converged());
}

TEST_CASE("multigrid: bad input is refused") {
  using refused = spla::invalid_input_exception;
  matrix A = poisson(4);
  test::check_throws<refused>([&] { multigrid{test::sample<double>().csr()}; }, {"4 x 3"});
  test::check_throws<refused>([&] { multigrid(A, array<double>(15)); }, {"15 x 1", "16 rows"});
  test::check_throws<refused>([&] { multigrid(A, {.smoother_degree = 0}); }, {"smoother_degree"});
  test::check_throws<refused>([&] { multigrid(A, {.strength_threshold = 2}); }, {"threshold"});
  const multigrid one_level(A);
  test::check_throws<refused>([&] { static_cast<void>(one_level.coarse_matrix(1)); }, {"level 1"});
  test::check_throws<spla::numerical_exception>([&] { multigrid(A, array<double>(16, NAN)); },
                                                {"(0, 0)"});
  A.values[0] = 1e300;
  test::check_throws<spla::numerical_exception>([&] { smoothed_aggregation<int, float, space>{A}; },
                                                {"row 0", "in float"});
  A.values[4] = 0;
  test::check_throws<spla::numerical_exception>([&] { multigrid{A}; }, {"row 1", "zero"});
}

}  // namespace
}  // namespace multigrid_test
