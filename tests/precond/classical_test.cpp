// Classical multigrid: its algebra, its convergence on transport, and its pivoted coarse solve.
#include <spla/precond/classical/classical_multigrid.h>

#include <numeric>

#include "flow_systems.h"

namespace classical_test {
namespace {

using spla::precond::classical_multigrid;
using spla::precond::classical_options;
using test::applied;
using test::array;
using test::gmres_steps;
using test::recirculating;
using list = test::entry_list<double>;
using multigrid = classical_multigrid<int, double, test::space>;

constexpr classical_options deep{.coarsest_rows = 10};

TEST_CASE("classical multigrid: few steps for any wind, on any size of grid") {
  for (const double peclet : {0.0, 10.0, 1e4}) {
    CAPTURE(peclet);
    const list small = recirculating(16, peclet);
    const list large = recirculating(48, peclet);
    const multigrid M(large.csr(), deep);
    CHECK(M.levels().size() >= 4);
    CHECK(M.operator_complexity() < 3);
    const std::size_t steps = gmres_steps(large, M);
    CHECK(steps <= 15);
    CHECK(steps <= gmres_steps(small, multigrid(small.csr(), deep)) + 5);
  }
}

TEST_CASE("classical multigrid: interpolation keeps a constant where the rows add up to zero") {
  const multigrid M(recirculating(20, 5).csr(), deep);
  const auto P = test::exact_entries(M.prolongator(1));
  const auto ones = P.times(std::vector<test::exact>(P.cols, 1));
  // Two cells from the wall, beyond the reach of the boundary's rows.
  for (int at = 0; at < 400; ++at) {
    if (std::min({at % 20, at / 20, 19 - at % 20, 19 - at / 20}) < 2) continue;
    CHECK(std::abs(ones[at] - test::exact(1)) < 1e-13);
  }
}

TEST_CASE("property: classical multigrid does not mind the rows' units and signs, or the order") {
  const list A = recirculating(24, 30);
  const std::size_t plain_steps = gmres_steps(A, multigrid(A.csr(), deep));
  for (int seed = 0; seed < 4; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    std::vector<int> order(A.rows);
    std::iota(order.begin(), order.end(), 0);
    std::shuffle(order.begin(), order.end(), random);
    list shuffled = A.shuffled(random);
    for (auto& e : shuffled.entries) e = {order[e.row], order[e.column], e.value};
    const multigrid M(shuffled.coo(), deep);
    CHECK(gmres_steps(shuffled, M) <= plain_steps + 3);

    // Powers of two change no digit, so the cycle for D A must take D b to the very same vector.
    std::vector<double> b = test::small_values<double>(random, A.rows);
    const std::vector<double> x = applied(M, array<double>(b));
    std::vector<double> units(A.rows);
    for (double& unit : units)
      unit = std::ldexp(seed % 2 == 0 ? 1 : -1, test::below(random, 121) - 60);
    for (auto& e : shuffled.entries) e.value *= units[e.row];
    for (std::size_t i = 0; i < b.size(); ++i) b[i] *= units[i];
    CHECK(applied(multigrid(shuffled.coo(), deep), array<double>(b)) == x);
  }
}

TEST_CASE("classical multigrid: complex values in float, under a solve in double") {
  auto A = recirculating<std::complex<double>>(24, 20);
  for (auto& e : A.entries) e.value *= std::polar(1.0, 0.1 * e.row);
  const classical_multigrid<int, std::complex<float>, test::space> M(A.csr(), deep);
  CHECK(gmres_steps(A, M, 1e-5) <= 10);
}

TEST_CASE("classical multigrid: new values keep every pattern, and a failure keeps the values") {
  const list A = recirculating(24, 10);
  const array<double> b(A.rows, 1.0);
  multigrid M(A.csr(), deep);
  const auto levels = M.levels();
  const std::vector<double> x = applied(M, b);
  const list faster = recirculating(24, 20);
  M.update_values(faster.csr());
  CHECK(M.levels() == levels);
  CHECK(gmres_steps(faster, M) <= gmres_steps(faster, multigrid(faster.csr(), deep)) + 2);
  M.update_values(A.csr());
  CHECK(test::same_bits(applied(M, b), x));

  list broken = A;
  broken.entries.push_back({5, 5, NAN});
  test::check_throws<spla::numerical_exception>([&] { M.update_values(broken.csr()); }, {"row 5"});
  CHECK(test::same_bits(applied(M, b), x));
}

TEST_CASE("classical multigrid: the last level is solved with pivoting") {
  // The first pivot is tiny, and the second zero, unless rows are exchanged.
  const list tiny{2, 2, {{0, 0, 1e-20}, {0, 1, 1}, {1, 0, 1}, {1, 1, 1}}};
  const list cancelling{
      3, 3, {{0, 0, 1}, {0, 1, 1}, {1, 0, 1}, {1, 1, 1}, {1, 2, 1}, {2, 1, 1}, {2, 2, 1}}};
  std::mt19937 random(3);
  list mixed = test::with_row_lengths<double>(random, std::vector<int>(40, 12), 40);
  for (int i = 0; i < 40; ++i) mixed.entries.push_back({i, i, 0.25});
  for (const list& A : {tiny, cancelling, mixed}) {
    const array<double> b = test::random_right_side<double>(random, A.rows);
    CHECK(test::relative_residual(A.csr(), applied(multigrid(A.csr()), b), b) < 1e-12);
  }
}

TEST_CASE("classical multigrid: matrices with nothing to coarsen, and bad input") {
  std::mt19937 random(4);
  list repelling = recirculating(20, 1);
  for (auto& e : repelling.entries) e.value = e.row == e.column ? 2 * e.value : -e.value;
  const multigrid M(repelling.csr());
  CHECK(M.levels().size() == 1);
  CHECK(gmres_steps(repelling, M) <= 8);
  const list dominant = test::dominant_matrix<double>(random, 500, false);
  CHECK(gmres_steps(dominant, multigrid(dominant.csr(), deep)) <= 8);
  CHECK(multigrid(list().csr()).levels().empty());

  using refused = spla::invalid_input_exception;
  test::check_throws<refused>([&] { multigrid{test::sample<double>().csr()}; }, {"4 x 3"});
  test::check_throws<refused>([&] { multigrid(dominant.csr(), {.max_levels = 0}); },
                              {"max_levels"});
  test::check_throws<spla::numerical_exception>([&] { multigrid{test::staggered_flow(3).csr()}; },
                                                {"row 12", "missing"});
}

}  // namespace
}  // namespace classical_test
