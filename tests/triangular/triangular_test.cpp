// Triangular solves, against solutions that were chosen first.
#include <spla/array2d.h>
#include <spla/dia_matrix.h>
#include <spla/transpose.h>
#include <spla/triangular_solve.h>

#include <bit>
#include <cmath>
#include <cstdint>

#include "reference.h"

namespace triangular_test {
namespace {

using spla::diagonal_kind;
using spla::triangle;

// A random square matrix, unsorted and with duplicates, whose diagonal entries add up to 2 or -4.
// Every step of a solve is then exact.
template <class T>
test::entry_list<T> solvable(std::mt19937& random, const std::vector<int>& lengths) {
  const int size = static_cast<int>(lengths.size());
  auto A = test::with_row_lengths<T>(random, lengths, size);
  std::erase_if(A.entries, [](const auto& e) { return e.row == e.column; });
  for (int i = 0; i < size; ++i) {
    A.entries.push_back({i, i, T(3)});
    A.entries.push_back({i, i, T(test::below(random, 2) == 0 ? -1 : -7)});
  }
  return A.shuffled(random);
}

template <class T>
test::entry_list<T> part_of(test::entry_list<T> A, triangle part,
                            diagonal_kind diagonal = diagonal_kind::stored) {
  const bool is_unit = diagonal == diagonal_kind::unit;
  std::erase_if(A.entries, [&](const auto& e) {
    return e.row == e.column ? is_unit : (e.column > e.row) == (part == triangle::lower);
  });
  for (int i = 0; is_unit && i < static_cast<int>(A.rows); ++i) A.entries.push_back({i, i, T(1)});
  return A;
}

template <class V, class Plan, class T>
void check_solves(std::mt19937& random, const Plan& plan, const test::entry_list<T>& part) {
  const auto expected = test::small_values<V>(random, part.rows);
  test::array<V> b = part.times(expected);
  test::array<V> x(b.size(), V(NAN));
  plan.solve(x, b);
  CHECK(test::to_std(x) == expected);
  plan.solve(b, b);
  CHECK(test::to_std(b) == expected);
}

test::entry_list<double> bidiagonal(int size) {
  test::entry_list<double> L{static_cast<std::size_t>(size), static_cast<std::size_t>(size), {}};
  for (int i = 0; i < size; ++i) {
    if (i > 0) L.entries.push_back({i, i - 1, -1});
    L.entries.push_back({i, i, 1});
  }
  return L;
}

TEST_CASE("a triangular plan solves with either triangle of a full matrix") {
  std::mt19937 random(1);
  for (const int size : {0, 1, 2, 31, 33, 200, 1500}) {
    for (const int longest : {1, 8, 60}) {
      std::vector<int> lengths(size);
      for (int& length : lengths) length = test::below(random, longest);
      if (longest == 8 && size > 100) lengths[0] = lengths[size / 2] = lengths.back() = 2 * size;
      const auto A = solvable<double>(random, lengths);
      const auto unsorted = A.csr();
      const spla::csr_matrix<int, double, test::space> sorted = A.coo();
      for (const triangle part : {triangle::lower, triangle::upper}) {
        check_solves<double>(random, spla::triangular_plan(unsorted, part), part_of(A, part));
        check_solves<double>(random, spla::triangular_plan(sorted, part, diagonal_kind::unit),
                             part_of(A, part, diagonal_kind::unit));
      }
    }
  }
}

TEST_CASE("a triangular plan takes adjoint views, complex values and wider vectors") {
  using single = std::complex<float>;
  std::mt19937 random(2);
  const auto A = solvable<single>(random, std::vector<int>(300, 12));
  auto flipped = A;
  for (auto& e : flipped.entries) e = {e.column, e.row, std::conj(e.value)};
  const auto stored = A.coo();
  spla::triangular_plan plan(spla::adjoint(stored), triangle::upper);
  check_solves<single>(random, plan, part_of(flipped, triangle::upper));
  check_solves<std::complex<double>>(random, plan, part_of(flipped, triangle::upper));
  test::check_throws<spla::invalid_input_exception>([&] { plan.update_values(stored); },
                                                    {"made from adjoint(A)"});
}

TEST_CASE("a triangular solve takes several right-hand sides, in any layouts") {
  std::mt19937 random(3);
  const auto A = solvable<double>(random, std::vector<int>(70, 6));
  spla::array2d<double, test::space> B(70, 3);
  spla::array2d<double, test::space, spla::column_major> X(70, 3);
  std::vector<std::vector<double>> expected;
  for (std::size_t j = 0; j < 3; ++j) {
    expected.push_back(test::small_values<double>(random, 70));
    spla::copy(part_of(A, triangle::lower).times(expected[j]), B.column(j));
  }
  spla::solve_triangular(A.coo(), X, B, triangle::lower);
  spla::solve_triangular(A.csr<long>(), B.column(1), B.column(1), triangle::lower);
  for (std::size_t j = 0; j < 3; ++j) CHECK(test::to_std(X.column(j)) == expected[j]);
  CHECK(test::to_std(B.column(1)) == expected[1]);
}

TEST_CASE("a long chain is solved, and no NaN holds it up") {
  constexpr int size = 20'000;
  const spla::triangular_plan plan(bidiagonal(size).csr(), triangle::lower);
  CHECK(plan.num_entries == 2 * size - 1);
  test::array<double> x(size);
  plan.solve(x, spla::constant_array<double>(size, 1));
  CHECK(test::to_std(x) == test::to_std(spla::counting_array<double>(size, 1)));

  test::array<double> b(size, 1.0);
  b[100] = std::bit_cast<double>(~std::uint64_t{0});  // what the device uses for "not yet"
  spla::solve_triangular(bidiagonal(size).csr(), x, b, triangle::lower, diagonal_kind::unit);
  const auto found = test::to_std(x);
  CHECK(found[99] == 100);
  CHECK(std::ranges::count_if(found, [](double v) { return std::isnan(v); }) == size - 100);
}

TEST_CASE("a triangle with wide and narrow levels, and runs of rows, is solved") {
  constexpr int size = 24'000;
  constexpr int band = 4000;
  std::mt19937 random(7);
  auto A = solvable<double>(random, std::vector<int>(size, 0));
  const auto join = [&](int i, int j) {
    A.entries.insert(A.entries.end(), {{i, j, 1}, {j, i, -2}});
  };
  for (int i = 1; i < size; ++i) {
    // One chain in the middle, which the rows on either side depend on.
    const bool is_in_chain = std::abs(i - size / 2) < 300;
    if (is_in_chain || test::below(random, 4) != 0) join(i, i - 1);
    if (i >= size / 2 + 300) join(i, size / 2 + 299);
    if (i < size / 2 - 300) join(i, size / 2 - 300);
    if (i >= band && !is_in_chain) join(i, i / band * band - 1 - test::below(random, band));
  }
  for (const triangle part : {triangle::lower, triangle::upper})
    check_solves<double>(random, spla::triangular_plan(A.csr(), part), part_of(A, part));
}

TEST_CASE("a triangular solve repeats bit for bit") {
  std::mt19937 random(4);
  auto A = solvable<double>(random, std::vector<int>(2000, 40));
  for (auto& e : A.entries) e.value /= e.row == e.column ? 1.1 : 70;
  const auto matrix = A.csr();
  const test::array<double> b = spla::random_array<double>(2000);
  test::array<double> first(2000);
  test::array<double> again(2000);
  spla::solve_triangular(matrix, first, b, triangle::upper);
  const spla::triangular_plan plan(matrix, triangle::upper);
  for (int run = 0; run < 10; ++run) {
    plan.solve(again, b);
    CHECK(test::same_bits(test::to_std(first), test::to_std(again)));
  }
}

TEST_CASE("a triangular plan takes new values, and stays as it was if it cannot") {
  std::mt19937 random(5);
  auto A = solvable<double>(random, std::vector<int>(100, 7));
  spla::triangular_plan plan(A.csr(), triangle::upper);
  for (auto& e : A.entries) e.value *= e.row == e.column ? 2 : -3;
  A.entries.push_back({99, 0, 5});  // outside the triangle
  plan.update_values(A.shuffled(random).coo());
  check_solves<double>(random, plan, part_of(A, triangle::upper));

  const auto small = [](int column, double last) {
    return test::entry_list<double>{3, 3, {{0, 0, 1}, {1, 1, 2}, {2, column, 4}, {2, 2, last}}};
  };
  plan = {small(0, 8).csr(), triangle::lower};
  for (const int column : {1, 2}) {
    test::check_throws<spla::invalid_input_exception>(
        [&] { plan.update_values(small(column, 8).csr()); }, {"pattern"});
  }
  test::check_throws<spla::numerical_exception>([&] { plan.update_values(small(0, 0).csr()); },
                                                {"row 2 is zero"});
  test::check_throws<spla::invalid_input_exception>([&] { plan.update_values(A.csr()); },
                                                    {"100 x 100", "3 x 3"});
  check_solves<double>(random, plan, small(0, 8));

  plan.update_values(spla::dia_matrix<int, double, test::space>(small(1, 2).coo()));
  check_solves<double>(random, plan, small(1, 2));
}

TEST_CASE("a triangular solve refuses what it cannot solve, and leaves x alone") {
  test::array<double> x(4, 7.0);
  const test::array<double> b(4, 1.0);
  auto A = bidiagonal(4);
  A.entries.push_back({3, 3, -1});
  test::check_throws<spla::numerical_exception>(
      [&] { spla::solve_triangular(A.csr(), x, b, triangle::lower); }, {"row 3 is zero"});
  std::erase_if(A.entries, [](const auto& e) { return e.row == 1 && e.column == 1; });
  for (const triangle part : {triangle::lower, triangle::upper}) {
    test::check_throws<spla::numerical_exception>(
        [&] { spla::solve_triangular(A.csr(), x, b, part); }, {"row 1 is missing"});
  }

  const auto refuses = [](const auto& call, std::string_view words) {
    test::check_throws<spla::invalid_input_exception>(call, {words});
  };
  refuses([&] { spla::solve_triangular(A.csr(), x, b, triangle::both); }, "lower or upper");
  refuses([&] { spla::solve_triangular(test::sample<double>().csr(), x, b, triangle::lower); },
          "4 x 3");
  const spla::triangular_plan plan(bidiagonal(3).csr(), triangle::lower);
  refuses([&] { plan.solve(x, b.subarray(0, 3)); }, "x has 4 elements but must have 3");
  refuses([&] { plan.solve(x.subarray(0, 3), b); }, "b has 4 elements but must have 3");
  refuses([&] { plan.solve(x.subarray(0, 3), x.subarray(1, 3)); }, "shares memory");
  auto broken = bidiagonal(4).csr();
  broken.column_indices[6] = 4;
  test::check_throws<spla::format_exception>(
      [&] { spla::solve_triangular(broken, x, b, triangle::lower); }, {"column_indices[6]"});
  CHECK(test::to_std(x) == std::vector<double>(4, 7));
}

}  // namespace
}  // namespace triangular_test
