// The factors that only queue their work.
#include <spla/direct/queued.h>
#include <spla/gallery/poisson.h>

#include <cmath>
#include <complex>

#include "pivoting_reference.h"
#include "square_reference.h"

#if defined(SPLA_TEST_ON_DEVICE)
#include "streams.h"
#endif

namespace test::queued {
namespace {

using namespace pivoting;  // NOLINT(google-build-using-namespace)
using spla::direct::queued_ldlt;
using spla::direct::queued_lu;
using status = spla::direct::queued_status;
using entries = entry_list<double>;
using csr = spla::csr_matrix<int, double, space>;

template <class T>
bool is_all_nan(const array<T>& x) {
  return std::ranges::all_of(to_std(x),
                             [](const T& value) { return std::isnan(std::real(value)); });
}

template <class T>
auto ordered(const entry_list<T>& list) {
  entry_list<T> sums{list.rows, list.cols, {}};
  for (const auto& [at, value] : summed(list)) sums.entries.push_back({at.first, at.second, value});
  return sums.csr();
}

// Returns whether it solved. If not, it must have said so.
template <class Factor, class Matrix>
bool solves(std::mt19937& random, Factor& factor, const Matrix& A) {
  using T = typename Matrix::value_type;
  const auto& ctx = spla::default_context();
  const array<T> b = random_right_side<T>(random, A.num_rows);
  array<T> x = b;
  factor.refactor(ctx, A);
  factor.solve(ctx, x, x);
  const bool is_solved = factor.status(ctx) == status::ok;
  CHECK((is_solved ? backward_error(exact_entries(A), x, b) < 50 * rounding<T> : is_all_nan(x)));
  return is_solved;
}

TEST_CASE_TEMPLATE("property: a queued factor solves in any units, and with new values", T, double,
                   std::complex<float>) {
  std::mt19937 random(1);
  for (unsigned seed = 0; seed < 12; ++seed) {
    CAPTURE(seed);
    const shape kind = seed % 2 == 0 ? shape::general : shape::hermitian;
    const int size = 1 + below(random, 120);
    auto list = disguised(
        random, random_matrix<T>(seed, random, kind, size, 3, 1 + below(random, size)), kind, 4);
    const auto check = [&](auto factor) {
      CHECK(solves(random, factor, ordered(list)));
      for (auto& e : list.entries) e.value *= 300 + static_cast<float>((e.row * e.column) % 100);
      CHECK(solves(random, factor, ordered(list)));
    };
    if (kind == shape::general) {
      check(queued_lu(ordered(list), tunings()[seed % 3]));
    } else {
      check(queued_ldlt(ordered(list), tunings()[seed % 3]));
    }
  }
}

TEST_CASE("property: values that spoil a queued factor's pivots give a right x, or NaN") {
  std::mt19937 random(4);
  for (unsigned seed = 0; seed < 6; ++seed) {
    CAPTURE(seed);
    const shape kind = seed % 2 == 0 ? shape::general : shape::hermitian;
    const auto make = [&](double spread) {
      return ordered(
          random_matrix<double>(seed, random, kind, 300, 6, seed < 3 ? 30 : 300, spread));
    };
    const auto check = [&](auto factor) {
      for (const double spread : {5, 12, 40}) solves(random, factor, make(spread));
      CHECK(solves(random, factor, make(0)));
    };
    if (kind == shape::general) {
      check(queued_lu(make(0), tunings()[seed % 3]));
    } else {
      check(queued_ldlt(make(0), tunings()[seed % 3]));
    }
  }
}

TEST_CASE("a queued factor replaces a pivot of zero that it cannot delay") {
  std::mt19937 random(2);
  csr grid;
  spla::gallery::poisson5pt(grid, 24, 23);
  queued_ldlt factor(grid, tunings()[2]);
  // With no diagonal, a part of the grid is singular if it has an odd number of points.
  std::vector<double> values = to_std(grid.values);
  std::ranges::replace(values, 4.0, 0.0);
  grid.values = values;
  CHECK(solves(random, factor, grid));
}

TEST_CASE("a queued factor does not let large rows drown small ones") {
  const auto& ctx = spla::default_context();
  entry_list<float> A{
      3, 3, {{0, 0, 4}, {0, 2, 1}, {1, 1, 4}, {1, 2, 1}, {2, 0, 1}, {2, 1, 1}, {2, 2, 4}}};
  queued_lu factor(A.csr());
  A.entries = {{0, 0, 0}, {0, 2, 5}, {1, 1, 5e-30F}, {1, 2, -3}, {2, 0, 7}, {2, 1, 0}, {2, 2, -9}};
  factor.refactor(ctx, A.csr());
  const array<float> b{-9.0F, -9.0F, 9e28F};
  array<float> x(3);
  factor.solve(ctx, x, b, 0);
  CHECK((factor.status(ctx) != status::ok ||
         componentwise_error(exact_entries(A.csr()), x, b) < 1e-5));
  factor.solve(ctx, x, b);
  CHECK(factor.status(ctx) == status::ok);
  CHECK(componentwise_error(exact_entries(A.csr()), x, b) < 1e-5);
}

TEST_CASE("a queued factor takes one triangle, given signs, and several right-hand sides") {
  const auto& ctx = spla::default_context();
  const entries lower{3, 3, {{0, 0, 2}, {1, 1, 4}, {2, 0, 1}, {2, 1, 1}, {2, 2, -1}}};
  const spla::direct::quasi_definite signs(std::vector<int>{1, 1, -1});
  queued_ldlt factor(lower.csr(), spla::triangle::lower, signs);
  spla::array2d<double, space> X(3, 2);
  X.values = std::vector<double>{5, 0, 11, 0, 0, 0};
  factor.solve(ctx, X, X, 0);
  CHECK(factor.status(ctx) == status::ok);
  CHECK(distance(to_std(X.values), {1, 0, 2, 0, 3, 0}) < 1e-15);

  queued_lu empty{csr()};
  array<double> none;
  empty.refactor(ctx, csr());
  empty.solve(ctx, none, none);
  CHECK(empty.status(ctx) == status::ok);
}

TEST_CASE("a queued factor keeps its worst failure for status, and recovers") {
  const auto& ctx = spla::default_context();
  const entries good{3, 3, {{0, 0, 1}, {0, 1, -1}, {1, 0, -1}, {1, 1, 3}, {2, 2, 1e-200}}};
  queued_lu factor(good.csr());
  array<double> x(3);
  const auto outcome = [&](const entries& A, const std::vector<double>& b) {
    factor.refactor(ctx, A.csr());
    factor.solve(ctx, x, array<double>(b));
    const status found = factor.status(ctx);
    CHECK(is_all_nan(x) == (found != status::ok));
    return found;
  };
  const auto with = [&](int k, int column, double value) {
    entries changed = good;
    changed.entries[k].column = column;
    changed.entries[k].value = value;
    return changed;
  };
  CHECK(outcome(with(3, 1, 1), {1, -1, 0}) == status::bad_factor);  // although b is consistent
  CHECK(outcome(with(3, 1, NAN), {1, 1, 0}) == status::not_finite);
  CHECK(outcome(with(1, 2, -1), {1, 1, 0}) == status::changed_pattern);
  CHECK(outcome(good, {1, INFINITY, 0}) == status::not_finite);
  CHECK(outcome(good, {1, 1, 1e200}) == status::overflow);
  CHECK(outcome(good, {1, 1, 0}) == status::ok);

  factor.refactor(ctx, with(3, 1, 1).csr());
  CHECK(factor.status(ctx) == status::bad_factor);
  factor.solve(ctx, x, array<double>(3, 0));
  CHECK(is_all_nan(x));
  factor.refactor(ctx, good.csr());
  CHECK(factor.status(ctx) == status::bad_factor);
  CHECK(factor.status(ctx) == status::ok);

  // The factor reads one triangle, but the residual is that of the whole matrix.
  queued_ldlt symmetric(good.csr(), spla::nearly_singular::allow);
  symmetric.refactor(ctx, with(1, 1, -1.001).csr());
  symmetric.solve(ctx, x, array<double>{1.0, 1.0, 0.0}, 1);
  CHECK(symmetric.status(ctx) == status::inaccurate);
  CHECK(is_all_nan(x));
}

TEST_CASE("a queued factor throws for what it can see without waiting") {
  using invalid = spla::invalid_input_exception;
  const auto& ctx = spla::default_context();
  const entries full{2, 2, {{0, 0, 1}, {0, 1, 2}, {1, 0, 3}, {1, 1, 6}}};
  check_throws<spla::numerical_exception>([&] { return queued_lu(full.csr()); }, {"singular"});
  csr A = full.csr();
  A.column_indices = std::vector<int>{1, 0, 0, 1};
  check_throws<invalid>([&] { return queued_lu(A); }, {"ordered"});
  A.column_indices = std::vector<int>{0, 0, 0, 1};
  check_throws<invalid>([&] { return queued_lu(A); }, {"duplicates"});

  queued_lu factor(entries{2, 2, {{0, 0, 1}, {1, 1, 1}}}.csr());
  array<double> x(2);
  check_throws<invalid>([&] { factor.refactor(ctx, A); }, {"4 entries"});
  check_throws<invalid>([&] { factor.solve(ctx, x, array<double>(3)); }, {"b"});
  check_throws<invalid>([&] { factor.solve(ctx, array<double>(3), x); }, {"x"});
}

#if defined(SPLA_TEST_ON_DEVICE)
TEST_CASE("a refactor and a solve are captured in a graph") {
  std::mt19937 random(5);
  const lone_stream stream;
  const spla::context ctx(stream.get());
  csr A;
  spla::gallery::poisson7pt(A, 12, 12, 12);
  const std::vector<double> first = to_std(A.values);
  const array<double> b = random_right_side<double>(random, A.num_rows);
  array<double> x(A.num_rows);
  const auto check = [&](auto factor) {
    const captured graph(stream, [&] {
      factor.refactor(ctx, A);
      factor.solve(ctx, x, b);
    });
    for (const double diagonal : {7.0, double{NAN}, 2.5, 6.0}) {
      std::vector<double> values = first;
      std::ranges::replace(values, 6.0, diagonal);
      spla::copy(ctx, values, A.values.subarray(0, values.size()));
      graph.replay();
      CHECK(factor.status(ctx) == (std::isnan(diagonal) ? status::not_finite : status::ok));
      CHECK(
          (std::isnan(diagonal) ? is_all_nan(x) : backward_error(exact_entries(A), x, b) < 1e-14));
    }
  };
  check(queued_lu(ctx, A, tunings()[1]));
  check(queued_ldlt(ctx, A));
}
#endif

}  // namespace
}  // namespace test::queued
