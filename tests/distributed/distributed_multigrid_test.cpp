// Multigrid, `spla::solve` and LOBPCG across ranks.
#include <spla/distributed.h>
#include <spla/gallery/diffusion.h>
#include <spla/gallery/elasticity.h>
#include <spla/gallery/poisson.h>
#include <spla/krylov/minres.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numbers>
#include <numeric>
#include <random>
#include <stdexcept>
#include <vector>

#include "flow_systems.h"
#include "ranks.h"

namespace distributed_multigrid_test {
namespace {

namespace dist = spla::distributed;
using test::check_throws;
using test::joined;
using test::spread;
using test::world;
using list = test::entry_list<double>;
using reals = std::vector<double>;
using matrix = test::spread_matrix<double>;
using vector = test::spread_vector<double>;
using local_matrix = spla::csr_matrix<int, double, test::space>;
using refused = spla::invalid_input_exception;

template <class Make>
list generated(const Make& make) {
  spla::coo_matrix<int, double, spla::host_memory> A;
  make(A);
  list entries{A.num_rows, A.num_cols, {}};
  for (std::size_t k = 0; k < A.num_entries; ++k)
    entries.entries.push_back({A.row_indices[k], A.column_indices[k], A.values[k]});
  return entries;
}

list square(int side) {
  return generated([&](auto& A) { spla::gallery::poisson5pt(A, side, side); });
}

list in_other_units_and_order(std::mt19937& random, list A) {
  std::vector<int> names(A.rows);
  std::iota(names.begin(), names.end(), 0);
  std::ranges::shuffle(names, random);
  for (auto& e : A.entries)
    e = {names[e.row], names[e.column], std::ldexp(e.value, e.row % 2 + e.column % 2 - 30)};
  return A;
}

struct spread_problem {
  list whole;
  reals right;
  dist::partition runs;
  matrix A{world(), test::own_rows(runs, whole)};
  vector b = spread(runs, right);
  vector x{A.column_partition()};

  spread_problem(std::mt19937& random, list given, bool is_even = false)
      : whole(std::move(given)),
        right(whole.times(test::to_std(test::random_right_side<double>(random, whole.cols)))),
        runs(is_even ? dist::partition::even(world(), whole.rows)
                     : test::random_partition(random, whole.rows)) {}

  [[nodiscard]] double residual() const {
    return test::relative_residual(whole.csr(), joined(x), right);
  }

  template <class Preconditioner>
  int cg_steps(const Preconditioner& M) {
    spla::blas::fill(x, 0);
    const auto result = spla::krylov::cg(A, x, b, spla::monitor(b, 150, 1e-8), M);
    CHECK(result.converged());
    CHECK(residual() <= 1.01e-8);
    return static_cast<int>(result.iterations);
  }

  // The ranks' hierarchy has the levels of one process's, and takes its steps.
  template <class Spread, class Local>
  void check_as_serial(const Spread& M, const Local& serial) {
    const auto levels = M.levels();
    CHECK(levels.size() == serial.levels().size());
    for (std::size_t k = 0; k < std::min(levels.size(), serial.levels().size()); ++k) {
      CHECK(levels[k].rows == serial.levels()[k].rows);
      CHECK(levels[k].entries == serial.levels()[k].entries);
    }
    CHECK((levels.back().ranks == 1 && levels.back().messages == 0));
    const test::array<double> all_b(right);
    test::array<double> all_x(right.size());
    const auto result =
        spla::krylov::cg(whole.csr(), all_x, all_b, spla::monitor(all_b, 150, 1e-8), serial);
    CHECK(std::abs(cg_steps(M) - static_cast<int>(result.iterations)) <= 1);
  }
};

}  // namespace

TEST_CASE("property: multigrid is the same on any ranks") {
  using spla::precond::aggregation::smoothed_aggregation;
  std::mt19937 random(31);
  const list rotated = generated([](auto& A) {
    spla::gallery::diffusion<spla::gallery::FE>(A, 26, 26, 1e-3, std::numbers::pi / 6);
  });
  const list solid = generated([](auto& A) { spla::gallery::elasticity3d(A, 7, 5, 4); });
  list penalised = test::penalised_grid(24, 0.0);
  for (const list& given :
       {square(31), in_other_units_and_order(random, square(24)), rotated, penalised, solid}) {
    const list whole = generated([&](auto& A) { spla::convert(given.coo(), A); });
    for (const bool is_even : {true, false}) {
      CAPTURE(whole.rows);
      CAPTURE(is_even);
      spread_problem problem(random, whole, is_even);
      const spla::precond::aggregation::multigrid_options options{.coarsest_rows = 12};
      problem.check_as_serial(dist::smoothed_aggregation(problem.A, options),
                              smoothed_aggregation(whole.csr(), options));
    }
  }

  spread_problem problem(random, solid);
  spla::array2d<double, test::space> modes;
  spla::gallery::rigid_body_modes(modes, 7, 5, 4);
  const auto own = modes.block(problem.runs.first(), 0, problem.runs.local_size(), 6);
  problem.check_as_serial(dist::smoothed_aggregation(problem.A, own),
                          smoothed_aggregation(solid.csr(), modes));
}

TEST_CASE("multigrid counts its messages, takes new values, and serves in float") {
  std::mt19937 random(32);
  spread_problem problem(random, square(24), true);
  dist::smoothed_aggregation M(problem.A, {.coarsest_rows = 10});
  const dist::multigrid_level finest = M.levels().front();
  const std::size_t borders = 2 * static_cast<std::size_t>(test::rank_count() - 1);
  CHECK(finest.ranks == test::rank_count());
  CHECK(finest.messages >= 6 * borders);
  CHECK(finest.bytes >= 6 * borders * 24 * sizeof(double));
  const int steps = problem.cg_steps(M);

  spla::multiply(M, problem.b, problem.x);
  const reals before = joined(problem.x);
  for (auto& e : problem.whole.entries) e.value *= 4;
  problem.A.update_values(test::own_rows(problem.runs, problem.whole));
  M.update_values(problem.A);
  spla::multiply(M, problem.b, problem.x);
  const reals after = joined(problem.x);
  for (std::size_t i = 0; i < after.size(); ++i) CHECK(4 * after[i] == doctest::Approx(before[i]));

  const dist::smoothed_aggregation<int, float, test::space> single(problem.A,
                                                                   {.coarsest_rows = 10});
  CHECK(std::abs(problem.cg_steps(single) - steps) <= 1);
  spla::blas::fill(problem.x, 0);
  CHECK(spla::krylov::minres(problem.A, problem.x, problem.b,
                             spla::monitor(problem.b, steps + 2, 1e-8), M)
            .converged());
  CHECK(problem.residual() <= 1.01e-8);

  for (const int side : {1, 2, 5}) {
    spread_problem tiny(random, square(side));
    CHECK(tiny.cg_steps(dist::smoothed_aggregation(tiny.A)) <= 8);
  }
  CHECK(dist::smoothed_aggregation(matrix(world())).levels().empty());
}

TEST_CASE("multigrid: bad input on one rank throws on all, and changes nothing") {
  std::mt19937 random(33);
  spread_problem problem(random, square(20), true);
  dist::smoothed_aggregation M(problem.A, {.coarsest_rows = 10});
  const int steps = problem.cg_steps(M);
  list other = problem.whole;
  other.entries.back().value = 0;
  const matrix singular(world(), test::own_rows(problem.runs, other));
  check_throws<spla::numerical_exception>([&] { M.update_values(singular); },
                                          {"row 399", test::on_last_rank()});
  other.entries.pop_back();
  check_throws<refused>(
      [&] { M.update_values(matrix(world(), test::own_rows(problem.runs, other))); },
      {"pattern", test::on_last_rank()});
  const reals ones(problem.runs.local_size() + (test::is_last_rank() ? 1 : 0), 1);
  check_throws<refused>([&] { return dist::smoothed_aggregation(problem.A, ones); }, {"near-null"});
  if (test::rank_count() > 1) {
    const std::size_t degree = test::is_last_rank() ? 2 : 3;
    check_throws<refused>(
        [&] { return dist::smoothed_aggregation(problem.A, {.smoother_degree = degree}); },
        {"smoother_degree"});
  }
  CHECK(problem.cg_steps(M) == steps);
}

TEST_CASE("solve across ranks chooses and checks as in one process") {
  using enum spla::solve_method;
  std::mt19937 random(34);
  const spla::solve_options no_factor{.max_factor_flops = 0};
  const auto check = [&](const list& whole, spla::solve_method expected,
                         const spla::solve_options& options = {}) {
    CAPTURE(whole.rows);
    spread_problem problem(random, whole);
    const spla::solve_report report = spla::solve(problem.A, problem.x, problem.b, options);
    CHECK(spla::name_of(report.method) == spla::name_of(expected));
    CHECK(problem.residual() <= 1e-12);
    CHECK(test::is_same_on_all_ranks(report.error_estimate));
    CHECK(test::is_same_on_all_ranks(report.attempts.back().residuals.back()));
    return report;
  };
  list lopsided = square(9);
  lopsided.entries.push_back({0, 80, 0.5});
  list tall = square(5);
  tall.entries.push_back({static_cast<int>(tall.rows++), 3, 2});
  check(square(9), cholesky);
  check(lopsided, lu);
  check(test::staggered_flow(5), ldlt);
  check(tall, dense_qr);
  CHECK(check(test::penalised_grid(6, 0.0), ldlt).is_singular);
  check(in_other_units_and_order(random, square(22)), multigrid_cg, no_factor);
  check(test::penalised_grid(22, 0.0), multigrid_cg, no_factor);
  check(test::recirculating(16, 5), multigrid_bicgstab, no_factor);
  check(test::dominant_matrix<double>(random, 90, false), ilu_bicgstab, no_factor);
  check(test::staggered_flow(6), saddle_bicgstab, no_factor);

  spread_problem floating(random, test::penalised_grid(22, 0.0), true);
  spla::blas::fill(floating.x, 7);
  const vector ones(floating.runs, 1.0);
  for (const spla::solve_options& options : {spla::solve_options(), no_factor}) {
    check_throws<spla::numerical_exception>(
        [&] { spla::solve(floating.A, floating.x, ones, options); }, {"inconsistent"});
  }
  const vector broken(floating.runs, test::is_last_rank() ? NAN : 0.0);
  check_throws<spla::numerical_exception>([&] { spla::solve(floating.A, floating.x, broken); },
                                          {"not finite", test::on_last_rank()});
  list long_solve = square(40);  // progress is told every 16 steps
  long_solve.entries.push_back({0, 80, 0.5});
  spread_problem slow(random, in_other_units_and_order(random, long_solve));
  spla::solve_options watched = no_factor;
  watched.progress = [](std::size_t /*steps*/, double /*residual*/) {
    if (test::is_last_rank()) throw std::out_of_range("enough");
  };
  check_throws<std::exception>([&] { spla::solve(slow.A, slow.x, slow.b, watched); }, {"enough"});
  CHECK(joined(floating.x) == reals(floating.right.size(), 7));
}

TEST_CASE("LOBPCG across ranks finds a square's modes, double ones included") {
  std::mt19937 random(35);
  constexpr int side = 17;
  const spread_problem problem(random, square(side));
  const matrix mass(world(), test::own_rows(problem.runs, test::diagonal_matrix(reals(289, 2))));
  const auto mode = [](int i, int j) {
    return 4 - 2 * std::cos(std::numbers::pi * i / (side + 1)) -
           2 * std::cos(std::numbers::pi * j / (side + 1));
  };
  reals values(3);
  spla::array2d<double, test::space> vectors;
  const auto result = spla::eigen::lobpcg(problem.A, mass, values, vectors, {.largest = false},
                                          dist::smoothed_aggregation(problem.A));
  CHECK((result.converged() && result.iterations <= 40));
  const reals expected{mode(1, 1), mode(1, 2), mode(2, 1)};
  for (std::size_t j = 0; j < values.size(); ++j) {
    CHECK(2 * values[j] == doctest::Approx(expected[j]).epsilon(1e-10));
    reals x = joined(vector(problem.runs, vectors.column(j)));
    CHECK(std::inner_product(x.begin(), x.end(), x.begin(), 0.0) == doctest::Approx(0.5));
    reals image = x;
    for (double& element : image) element *= expected[j];
    CHECK(test::relative_residual(problem.whole.csr(), x, image) <= 1e-7);
  }
  values.resize(1);
  CHECK(spla::eigen::lobpcg(problem.A, values, vectors, {.tolerance = 1e-5}).converged());
  CHECK(values[0] == doctest::Approx(mode(side, side)));
  values.resize(test::is_last_rank() ? 290 : 1);
  check_throws<refused>([&] { return spla::eigen::lobpcg(problem.A, values, vectors, {}); },
                        {"290"});
}

}  // namespace distributed_multigrid_test
