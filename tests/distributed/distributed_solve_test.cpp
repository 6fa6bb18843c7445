// The solvers on distributed operands.
#include <spla/distributed.h>
#include <spla/krylov/bicgstab.h>
#include <spla/krylov/cg.h>
#include <spla/krylov/cr.h>
#include <spla/krylov/fgmres.h>
#include <spla/krylov/gmres.h>
#include <spla/precond/diagonal.h>
#include <spla/precond/ilu0.h>

#include <cmath>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

#include "ranks.h"
#include "systems.h"

namespace {

namespace krylov = spla::krylov;
using spla::stop_reason;
using spread_jacobi = spla::distributed::block_jacobi<spla::precond::diagonal<double, test::space>>;
using spread_ilu = spla::distributed::block_jacobi<spla::precond::ilu0<double, test::space>>;

enum class method : std::uint8_t { cg, bicgstab, gmres, fgmres };
constexpr method all_methods[] = {method::cg, method::bicgstab, method::gmres, method::fgmres};

template <class... Preconditioner>
spla::solve_result solve_by(method chosen, const auto& A, auto& x, const auto& b,
                            spla::monitor<double>& monitor, Preconditioner&... M) {
  constexpr std::size_t restart = 20;  // past two batches of inner products
  if (chosen == method::cg) return krylov::cg(A, x, b, monitor, M...);
  if (chosen == method::bicgstab) return krylov::bicgstab(A, x, b, monitor, M...);
  if (chosen == method::gmres) return krylov::gmres(A, x, b, restart, monitor, M...);
  return krylov::fgmres(A, x, b, restart, monitor, M...);
}

// Diffusion on a square, with a diagonal that varies.
test::entry_list<double> plate(int side) {
  const auto size = static_cast<std::size_t>(side) * side;
  test::entry_list<double> list{size, size, {}};
  for (int i = 0; i < side * side; ++i) {
    list.entries.push_back({i, i, 4 + 0.125 * (i % 5)});
    for (const int j : {i % side == 0 ? -1 : i - 1, i - side}) {
      if (j < 0) continue;
      list.entries.push_back({i, j, -1});
      list.entries.push_back({j, i, -1});
    }
  }
  return list;
}

template <class T>
struct spread_system {
  test::entry_list<T> whole;
  std::vector<T> right;
  spla::distributed::partition runs;
  test::spread_matrix<T> A{test::world(), test::own_rows(runs, whole)};
  test::spread_vector<T> b = test::spread(runs, right);
  test::spread_vector<T> x{runs};

  spread_system(std::mt19937& random, const test::entry_list<T>& matrix, bool is_even = false)
      : whole(matrix),
        right(test::to_std(test::random_right_side<T>(random, whole.rows))),
        runs(is_even ? spla::distributed::partition::even(test::world(), whole.rows)
                     : test::random_partition(random, whole.rows)) {}

  // norm(b - A x), from the whole system.
  [[nodiscard]] double residual() const {
    const std::vector<T> all = test::joined(x);
    std::vector<test::exact> left = test::exact_elements(right);
    for (const auto& e : whole.entries) {
      left[e.row] -= test::exactly(e.value) * test::exactly(all[e.column]);
    }
    return test::norm_of(left);
  }

  void check_solved(const spla::solve_result& result, double relative) const {
    CHECK(result.converged());
    CHECK(residual() <= 1.01 * relative * test::norm_of(test::exact_elements(right)));
    CHECK(test::is_same_on_all_ranks(result.iterations));
    CHECK(test::is_same_on_all_ranks(result.residual_norm));
  }
};

// Divides by 4, unfused, and fails at one call.
struct quarter : spla::linear_operator<double, test::space> {
  template <class Matrix>
  explicit quarter(const Matrix& block, int failing = -1)
      : linear_operator(block.num_rows, block.num_cols), calls_left(failing) {}

  template <class X, class Y>
  void operator()(const spla::context& ctx, const X& x, Y& y) {
    if (calls_left-- == 0) throw spla::not_implemented_exception("the block gave up");
    spla::blas::axpby(ctx, x, x, y, 0.25, 0);
  }

  int calls_left;
};

template <class Matrix, class Vector>
concept taken_by_cr = requires(Matrix A, Vector x) { krylov::cr(A, x, x); };

static_assert(taken_by_cr<spla::csr_matrix<int, double, test::space>, test::array<double>>);
static_assert(!taken_by_cr<test::spread_matrix<double>, test::spread_vector<double>>);
static_assert(!taken_by_cr<test::spread_matrix<double>, test::array<double>>);

}  // namespace

TEST_CASE("solves take the steps of one process") {
  std::mt19937 random(11);
  for (int round = 0; round < 6; ++round) {
    const bool is_hermitian = round % 3 != 2;
    spread_system<double> system(
        random, round % 3 == 0 ? plate(3 + 4 * round)
                               : test::dominant_matrix<double>(random, 40 * round, is_hermitian));
    const auto serial_A = system.whole.csr();
    const test::array<double> serial_b(system.right);
    for (const method chosen : all_methods) {
      if (chosen == method::cg && !is_hermitian) continue;
      CAPTURE(round);
      CAPTURE(static_cast<int>(chosen));
      spla::monitor monitor(system.b, 400, 1e-8);
      spla::blas::fill(system.x, 0);
      const auto result = solve_by(chosen, system.A, system.x, system.b, monitor);
      system.check_solved(result, 1e-8);

      test::array<double> serial_x(serial_b.size());
      spla::monitor serial_monitor(serial_b, 400, 1e-8);
      const auto serial = solve_by(chosen, serial_A, serial_x, serial_b, serial_monitor);
      CHECK(std::abs(static_cast<int>(result.iterations - serial.iterations)) <= 2);
      CHECK(monitor.residuals[1] == doctest::Approx(serial_monitor.residuals[1]).epsilon(1e-12));
    }
  }
}

TEST_CASE("local preconditioners serve as blocks, on ranks with no rows too") {
  std::mt19937 random(12);
  for (const int size : {1, 2, 90, 91}) {
    spread_system<double> system(random, test::dominant_matrix<double>(random, size, true));
    std::vector<double> reciprocals(size);
    for (const auto& e : system.whole.entries)
      reciprocals[e.row] += e.row == e.column ? e.value : 0;
    for (double& value : reciprocals) value = 1 / value;

    const spread_jacobi jacobi(system.A);
    const test::spread_matrix<double> inverse(
        test::world(), test::own_rows(system.runs, test::diagonal_matrix(reciprocals)));
    spla::distributed::block_jacobi<quarter> unfused(system.A);
    spla::multiply(jacobi, test::spread_vector<double>(system.runs, 1.0), system.x);
    CHECK(test::joined(system.x) == reciprocals);

    for (const method chosen : all_methods) {
      CAPTURE(size);
      CAPTURE(static_cast<int>(chosen));
      const auto steps_with = [&](auto& M) {
        spla::monitor monitor(system.b, 200, 1e-9);
        spla::blas::fill(system.x, 0);
        const auto result = solve_by(chosen, system.A, system.x, system.b, monitor, M);
        system.check_solved(result, 1e-9);
        return static_cast<int>(result.iterations);
      };
      const int fused = steps_with(jacobi);
      CHECK(std::abs(steps_with(inverse) - fused) <= 1);
      CHECK(steps_with(unfused) >= fused);
      // One rank's M can be fused and the others' cannot.
      CHECK((test::my_rank() == 0 ? steps_with(jacobi.local()) : steps_with(unfused)) > 0);
    }
  }
}

TEST_CASE("exact blocks solve a block-diagonal system in one step") {
  std::mt19937 random(17);
  const auto runs = test::random_partition(random, 30);
  test::entry_list<double> chains{30, 30, {}};
  for (int i = 0; i < 30; ++i) {
    chains.entries.push_back({i, i, 3});
    if (i == 0 || runs.owner(i - 1) != runs.owner(i)) continue;
    chains.entries.push_back({i, i - 1, -1});
    chains.entries.push_back({i - 1, i, -1});
  }
  const test::spread_matrix<double> A(test::world(), test::own_rows(runs, chains));
  const auto b = test::spread(runs, chains.times(std::vector<double>(30, 1)));
  test::spread_vector<double> x(runs);
  spla::monitor monitor(b, 9, 1e-12);
  CHECK(krylov::cg(A, x, b, monitor, spread_ilu(A)).iterations == 1);
  for (const double element : test::joined(x)) CHECK(element == doctest::Approx(1));
}

TEST_CASE("solver objects follow a distributed matrix") {
  std::mt19937 random(13);
  spread_system<double> system(random, plate(7));
  spread_jacobi M(system.A);
  krylov::cg_solver cg(system.A);
  krylov::bicgstab_solver bicgstab(system.A);
  krylov::gmres_solver gmres(system.A, 60);
  const auto check = [&](auto& solver) {
    for (auto& e : system.whole.entries) e.value *= 2;
    system.A.update_values(test::own_rows(system.runs, system.whole));
    M.update_values(system.A);
    spla::monitor monitor(system.b, 200, 1e-9);
    system.check_solved(solver.solve(system.A, system.x, system.b, monitor, M), 1e-9);
  };
  check(cg);
  check(bicgstab);
  check(gmres);

  spread_system<double> other(random, plate(5));
  const auto solve_other = [&] { return cg.solve(other.A, other.x, other.b); };
  other.check_solved(solve_other(), 1e-5);

  if (test::is_last_rank()) cg = {};
  test::check_throws<spla::invalid_input_exception>(solve_other, {"default-constructed"});
}

TEST_CASE("values that are fixed by a penalty come out right on every rank") {
  std::mt19937 random(19);
  spread_system<double> system(random, test::penalised_grid(8, 1e30), true);
  const auto b = test::spread(system.runs, system.whole.times(std::vector<double>(64, 1)));
  spread_jacobi M(system.A);
  for (const method chosen : all_methods) {
    CAPTURE(static_cast<int>(chosen));
    spla::blas::fill(system.x, 0);
    spla::monitor monitor(b, 900, 1e-9);
    CHECK(solve_by(chosen, system.A, system.x, b, monitor, M).converged());
    for (const double element : test::joined(system.x)) CHECK(element == doctest::Approx(1));
  }
}

TEST_CASE("property: rows and columns in mixed units hide no error from any rank") {
  std::mt19937 random(4);
  for (int round = 0; round < 8; ++round) {
    CAPTURE(round);
    const test::mixed_units mixed(random, 1e14);
    spread_system<double> system(random, mixed.A);
    system.b = test::spread(system.runs, mixed.A.times(mixed.solution));
    spla::monitor monitor(system.b, 60, 1e-8);
    const auto result = krylov::gmres(system.A, system.x, system.b, 20, monitor);
    CHECK(test::is_same_on_all_ranks(result.iterations));
    CHECK((!result.converged() || mixed.error_of(test::joined(system.x)) < 1e-3));
  }
}

TEST_CASE("CG is right on ranks with too many rows to overlap its sums") {
  std::mt19937 random(5);
  const int size = 8001 * test::rank_count();
  test::entry_list<double> chain{
      static_cast<std::size_t>(size), static_cast<std::size_t>(size), {}};
  for (int i = 0; i < size; ++i) {
    chain.entries.push_back({i, i, 6.0 + i % 3});
    if (i != 0) chain.entries.insert(chain.entries.end(), {{i, i - 1, -1}, {i - 1, i, -1}});
  }
  spread_system<double> system(random, chain);
  spla::monitor monitor(system.b, 40, 1e-8);
  system.check_solved(krylov::cg(system.A, system.x, system.b, monitor), 1e-8);
}

TEST_CASE("a matrix that took only some new values is refused until it takes all") {
  std::mt19937 random(18);
  spread_system<double> system(random, plate(5), true);
  const auto good = test::own_rows(system.runs, system.whole);
  test::spread_matrix<double> A(test::world(), good, {.storage = spla::plan_storage::float_copy});
  krylov::cg_solver cg(A);
  auto bad = good;
  spla::blas::fill(bad.values, test::is_last_rank() ? 1e300 : 1.0);
  test::check_throws<spla::format_conversion_exception>([&] { A.update_values(bad); }, {"float"});
  test::check_throws<spla::invalid_input_exception>([&] { spla::multiply(A, system.b, system.x); },
                                                    {"update it again"});
  test::check_throws<spla::invalid_input_exception>([&] { return cg.solve(A, system.x, system.b); },
                                                    {"update it again"});
  A.update_values(good);
  system.check_solved(cg.solve(A, system.x, system.b), 1e-5);
}

TEST_CASE("every rank stops for the same reason") {
  std::mt19937 random(14);
  spread_system<double> system(random, plate(10), true);
  for (const method chosen : all_methods) {
    CAPTURE(static_cast<int>(chosen));
    spla::monitor monitor(system.b, 9, 1e-12);
    const auto check_stop = [&](const auto& b, stop_reason reason, std::size_t steps) {
      spla::blas::fill(system.x, 0);
      const auto result = solve_by(chosen, system.A, system.x, b, monitor);
      CHECK(result.reason == reason);
      CHECK(result.iterations == steps);
      return result.residual_norm;
    };
    check_stop(system.b, stop_reason::iteration_limit, 9);
    if (test::is_last_rank()) monitor.set_callback([](auto steps, double) { return steps > 4; }, 3);
    const double norm = check_stop(system.b, stop_reason::stopped, 6);
    CHECK(norm == doctest::Approx(system.residual()));

    check_stop(test::spread_vector<double>(system.runs), stop_reason::converged, 0);
    std::vector<double> spoiled = system.right;
    spoiled.back() = std::numeric_limits<double>::quiet_NaN();
    check_stop(test::spread(system.runs, spoiled), stop_reason::not_finite, 0);
  }

  spla::monitor own_loop(system.b, 9, 1e-12);
  if (test::is_last_rank()) own_loop.set_callback([](auto steps, double) { return steps == 2; });
  while (!own_loop.finished(system.b)) ++own_loop;
  CHECK(own_loop.iteration_count() == 2);

  spread_system<double> indefinite(random, test::diagonal_matrix<double>({1, -1}), true);
  spla::blas::fill(indefinite.b, 1);
  CHECK(krylov::cg(indefinite.A, indefinite.x, indefinite.b).reason == stop_reason::breakdown);
}

TEST_CASE("a fault in a solve on one rank is an error on all") {
  using spla::invalid_input_exception;
  using test::check_throws;
  const bool is_odd = test::is_last_rank();
  std::mt19937 random(15);
  spread_system<double> system(random, plate(6), true);
  const auto& A = system.A;
  const auto& b = system.b;
  auto& x = system.x;
  spla::monitor monitor(b, 100, 1e-8);

  test::spread_vector<double> shorter(spla::distributed::partition::even(test::world(), 35));
  check_throws<invalid_input_exception>([&] { return krylov::cg(A, is_odd ? shorter : x, b); },
                                        {"krylov::cg", "x has 35 elements but A has 36"});
  check_throws<invalid_input_exception>([&] { return krylov::cg(A, x, is_odd ? x : b); },
                                        {"shares memory"});
  check_throws<invalid_input_exception>([&] { return krylov::gmres(A, x, b, 0); },
                                        {"restart is 0"});
  check_throws<invalid_input_exception>([&] { return spla::monitor(b, 9, is_odd ? -1.0 : 1.0); },
                                        {"tolerances"});
  quarter misfit(A.diagonal_block());
  if (is_odd) misfit.resize(77, 77);
  check_throws<invalid_input_exception>([&] { return krylov::cg(A, x, b, monitor, misfit); },
                                        {"this rank's M is 77 x 77"});
  const test::spread_matrix<double> tall(
      test::world(), test::own_rows(system.runs, test::entry_list<double>{36, 3, {}}));
  check_throws<invalid_input_exception>([&] { return krylov::cg(tall, x, b); },
                                        {"36 x 3", "square"});
  if (test::rank_count() > 1) {
    check_throws<invalid_input_exception>([&] { return krylov::gmres(A, x, b, is_odd ? 0 : 5); },
                                          {"restart", "5 on rank 0 and 0"});
    spla::monitor impatient(b, is_odd ? 3 : 100);
    check_throws<invalid_input_exception>([&] { return krylov::cg(A, x, b, impatient); },
                                          {"iteration limit", "100 on rank 0 and 3"});
    spla::monitor lax(b, 100, is_odd ? 1e-2 : 1e-8);
    check_throws<invalid_input_exception>([&] { return krylov::cg(A, x, b, lax); }, {"tolerance"});
  }
  CHECK(spla::blas::nrm2(x) == 0);

  for (const method chosen : all_methods) {
    quarter failing(A.diagonal_block(), is_odd ? 3 : -1);
    spla::blas::fill(x, 0);
    check_throws<spla::not_implemented_exception>(
        [&] { solve_by(chosen, A, x, b, monitor, failing); }, {"the block gave up"});
  }
  spla::monitor throwing = monitor;
  if (is_odd) throwing.set_callback([](auto, double) { throw std::runtime_error("disk full"); });
  check_throws<std::runtime_error>([&] { krylov::cg(A, x, b, throwing); }, {"disk full"});
  system.check_solved(krylov::cg(A, x, b, monitor), 1e-8);

  const spread_system<double> singular(random, test::diagonal_matrix<double>({1, 1, 1, 0}), true);
  try {
    const spread_ilu M(singular.A);
    FAIL_CHECK("nothing was thrown");
  } catch (const spla::numerical_exception& error) {
    CHECK(error.cause() == spla::numerical_cause::singular);
    CHECK(singular.runs.first(test::rank_count() - 1) + error.row() == 3);
  }
}

TEST_CASE("complex systems in float") {
  using number = std::complex<float>;
  std::mt19937 random(16);
  spread_system<number> system(random, test::dominant_matrix<number>(random, 70, false));
  spla::multiply(system.A, system.b, system.x);
  const std::vector<number> product = system.whole.times(system.right);
  number expected = 0;
  for (std::size_t i = 0; i < product.size(); ++i) {
    expected += std::conj(system.right[i]) * product[i];
  }
  CHECK(std::abs(spla::blas::dotc(system.b, system.x) - expected) <= 1e-5F * std::abs(expected));
  spla::blas::fill(system.x, 0);
  spla::monitor monitor(system.b, 200, 1e-4);
  system.check_solved(krylov::bicgstab(system.A, system.x, system.b, monitor), 1e-4);
}
