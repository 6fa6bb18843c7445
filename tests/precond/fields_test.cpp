// Field splits, block preconditioners and the preconditioner of a saddle point.
#include <spla/array2d.h>
#include <spla/krylov/minres.h>
#include <spla/precond/diagonal.h>
#include <spla/precond/fields/saddle_point.h>
#include <spla/precond/projected.h>

#include <numeric>

#include "flow_systems.h"

namespace fields_test {
namespace {

namespace precond = spla::precond;
using precond::block_form;
using precond::schur_method;
using spla::index_range;
using test::applied;
using test::array;
using test::gmres_steps;
using test::staggered_flow;
using ints = std::vector<int>;
using list = test::entry_list<double>;
using refused = spla::invalid_input_exception;
using split_type = precond::field_split<int, test::space>;

TEST_CASE("property: a block preconditioner solves with its part of the matrix") {
  for (int seed = 0; seed < 9; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    constexpr int size = 40;
    ints order(size);
    std::iota(order.begin(), order.end(), 0);
    std::shuffle(order.begin(), order.end(), random);
    std::vector<ints> fields(3);
    ints field_of(size);
    for (const int unknown : order) {
      field_of[unknown] = seed == 4 ? 2 * test::below(random, 2) : test::below(random, 3);
      fields[field_of[unknown]].push_back(unknown);
    }
    // The diagonal blocks are diagonal, so that `precond::diagonal` inverts them exactly.
    list K = test::dominant_matrix<double>(random, size, false);
    std::erase_if(K.entries, [&](const auto& e) {
      return e.row != e.column && field_of[e.row] == field_of[e.column];
    });
    const auto form = static_cast<block_form>(seed % 3);
    const auto matrix = K.csr();
    const split_type split(size, fields[0], array<int>(fields[1]), fields[2]);
    const precond::diagonal kept(split.block(matrix, 1, 1));
    const precond::block_preconditioner M(matrix, split, form,
                                          precond::diagonal(split.block(matrix, 0, 0)), kept,
                                          precond::diagonal(split.block(matrix, 2, 2)));
    std::erase_if(K.entries, [&](const auto& e) {
      const int above = field_of[e.column] - field_of[e.row];
      return (above > 0 && form != block_form::upper) || (above < 0 && form != block_form::lower);
    });
    const array<double> b = test::random_right_side<double>(random, size);
    CHECK(test::relative_residual(K.csr(), applied(M, b), b) < 1e-14);
  }
}

TEST_CASE("a field split and a block preconditioner name what does not fit") {
  test::check_throws<refused>([] { split_type(4, index_range(0, 2), ints{3}); },
                              {"unknown 2", "0 times"});
  test::check_throws<refused>([] { split_type(4, ints{0, 1}, ints{1, 3}); },
                              {"unknown 1", "2 times"});
  test::check_throws<refused>([] { split_type(2, ints{0, 1}, ints{1}); }, {"more than 2"});
  test::check_throws<refused>([] { split_type(2, ints{0, 2}); }, {"2"});
  const auto K = staggered_flow(3).csr();
  const split_type split = precond::split_by_diagonal(K);
  CHECK(test::to_std(split.unknowns(1)) == ints{12, 13, 14, 15, 16, 17, 18, 19});
  const precond::diagonal part(split.block(K, 0, 0));
  test::check_throws<refused>([&] { static_cast<void>(split.unknowns(2)); }, {"no field 2"});
  test::check_throws<refused>(
      [&] { precond::block_preconditioner(K, split, block_form::upper, part); },
      {"2 fields", "1 parts"});
  test::check_throws<refused>(
      [&] { precond::block_preconditioner(K, split, block_form::upper, part, part); },
      {"part 1 is 12 x 12", "8 unknowns"});
  test::check_throws<refused>([&] { precond::schur_inverse(staggered_flow(4).csr(), split); },
                              {"39 x 39", "20 unknowns"});
  test::check_throws<refused>([] { precond::saddle_point(test::recirculating(3, 1).csr()); },
                              {"no saddle point"});
  array<double> y(20, 7.0);
  test::check_throws<refused>([&] { precond::saddle_point(K)(array<double>(19), y); }, {"19"});
  CHECK(test::to_std(y) == std::vector<double>(20, 7));

  // One unknown in every constraint makes their Schur complement dense.
  list hub = test::diagonal_matrix(std::vector<double>(1000, 1.0));
  hub.rows = hub.cols = 1900;
  for (int i = 1000; i < 1900; ++i) hub.entries.insert(hub.entries.end(), {{i, 0, 1}, {0, i, 1}});
  test::check_throws<refused>([&] { precond::saddle_point(hub.csr()); }, {"too many constraints"});
}

TEST_CASE("saddle point: each kind of flow gets its Schur complement, and takes few steps") {
  const auto check = [](const test::flow_terms& terms, schur_method method, std::size_t most) {
    CAPTURE(most);
    const list K = staggered_flow(24, terms);
    const auto matrix = K.csr();
    CHECK(precond::schur_inverse(matrix, precond::split_by_diagonal(matrix)).method() == method);
    CHECK(gmres_steps(K, precond::saddle_point(matrix)) <= most);
  };
  check({}, schur_method::diagonal, 24);
  check({.fixes_pressure = false}, schur_method::diagonal, 25);
  check({.mass = 0.3}, schur_method::sparse, 22);
  check({.mass = 1e3}, schur_method::sparse, 23);
  check({.peclet = 8}, schur_method::commutator, 32);
}

TEST_CASE("saddle point: a multiplier may hold the mean pressure") {
  for (const test::flow_terms& terms :
       {test::flow_terms{0, 0, false}, {8, 0, false}, {0, 0.3, false}}) {
    CAPTURE(terms.peclet);
    list K = staggered_flow(20, terms);
    const int last = static_cast<int>(K.rows++);
    ++K.cols;
    for (int cell = last - 400; cell < last; ++cell)
      K.entries.insert(K.entries.end(), {{last, cell, 1e-3}, {cell, last, 1e-3}});
    CHECK(gmres_steps(K, precond::saddle_point(K.csr())) <= 36);
  }
}

TEST_CASE("a projected preconditioner gives the solution of least norm") {
  // Two loose rings, whose null vectors are given in a basis that is not orthogonal.
  constexpr int ring = 150;
  constexpr std::size_t size = 2 * std::size_t{ring};
  list L{size, size, {}};
  spla::array2d<double, spla::host_memory> modes(size, 2);
  for (int i = 0; i < 2 * ring; ++i) {
    const int j = i - i % ring + (i + 1) % ring;
    const double w = 1 + i % 7;
    L.entries.insert(L.entries.end(), {{i, i, w}, {j, j, w}, {i, j, -w}, {j, i, -w}});
    modes(i, 0) = 3;
    modes(i, 1) = i < ring ? 1 : 2;
  }
  const auto A = L.csr();
  const precond::projected M{precond::aggregation::smoothed_aggregation(A), modes};
  std::mt19937 random(3);
  array<double> b = test::random_right_side<double>(random, size);
  M.project(b);
  array<double> x(size);
  CHECK(spla::krylov::minres(A, x, b, spla::monitor(b, 40, 1e-10), M).converged());
  CHECK(test::relative_residual(A, x, b) <= 1e-10);
  const std::vector<double> found = test::to_std(x);
  CHECK(std::abs(std::reduce(found.begin(), found.begin() + ring)) < 1e-10);
  CHECK(std::abs(std::reduce(found.begin() + ring, found.end())) < 1e-10);

  test::check_throws<refused>([&] { M.project(x.subarray(0, 2)); }, {"2 elements"});
  test::check_throws<refused>([&] { precond::projected(A, array<double>(3)); }, {"null space"});
  for (std::size_t i = 0; i < size; ++i) modes(i, 1) = 1;
  test::check_throws<spla::numerical_exception>([&] { precond::projected(A, modes); },
                                                {"column 1"});
}

TEST_CASE("saddle point: the diagonal form suits MINRES, in any order of the unknowns") {
  std::mt19937 random(2);
  list K = staggered_flow(20);
  ints order(K.rows);
  std::iota(order.begin(), order.end(), 0);
  std::shuffle(order.begin(), order.end(), random);
  for (auto& e : K.entries) e = {order[e.row], order[e.column], e.value};
  const auto matrix = K.csr();
  const array<double> b = test::random_right_side<double>(random, K.rows);
  array<double> x(K.rows);
  CHECK(spla::krylov::minres(matrix, x, b, spla::monitor(b, 55, 1e-8),
                             precond::saddle_point(matrix, block_form::diagonal))
            .converged());
  CHECK(test::relative_residual(matrix, x, b) <= 1e-8);
}

}  // namespace
}  // namespace fields_test
