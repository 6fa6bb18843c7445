// Preconditioners, against the equations that define them.
#include <spla/dia_matrix.h>
#include <spla/krylov/cg.h>
#include <spla/precond/ainv.h>
#include <spla/precond/block_jacobi.h>
#include <spla/precond/diagonal.h>
#include <spla/precond/ic0.h>
#include <spla/precond/ilu0.h>

#include <set>
#include <utility>

#include "square_reference.h"

namespace precond_test {
namespace {

namespace precond = spla::precond;
using spla::invalid_input_exception;
using spla::numerical_cause;
using test::applied;
using test::complex_double;
using test::distance;
using list = test::entry_list<double>;
using reals = std::vector<double>;

template <class T, class Keep>
test::entry_list<T> where(test::entry_list<T> A, const Keep& keep) {
  std::erase_if(A.entries, [&](const auto& e) { return !keep(e.row, e.column); });
  return A;
}

template <class T>
std::set<std::pair<int, int>> places_of(const test::entry_list<T>& A) {
  std::set<std::pair<int, int>> places;
  for (const auto& e : A.entries) places.emplace(e.row, e.column);
  return places;
}

// Checks that L U equals A on its pattern, and that M solves with it.
template <class T, class Preconditioner>
void check_factors(std::mt19937& random, const Preconditioner& M, const test::entry_list<T>& A,
                   const test::entry_list<T>& L, const test::entry_list<T>& U) {
  const auto a = test::table_of(A);
  const auto l = test::table_of(L);
  const auto u = test::table_of(U);
  std::vector<T> found;
  std::vector<T> expected;
  for (const auto& [i, j] : places_of(A)) {
    found.emplace_back();
    for (int k = 0; k <= std::min(i, j); ++k) found.back() += l[i][k] * u[k][j];
    expected.push_back(a[i][j]);
  }
  CHECK(distance(found, expected) < 1e-13);
  const auto x = test::small_values<T>(random, A.rows);
  CHECK(distance(applied(M, L.times(U.times(x))), x) < 1e-12);
}

template <class T, class Preconditioner>
void check_adjoints(std::mt19937& random, const Preconditioner& M, const Preconditioner& Mh) {
  const auto x = test::small_values<T>(random, M.num_rows);
  const auto y = test::small_values<T>(random, M.num_rows);
  const T forward = test::inner_product(y, applied(M, x));
  CHECK(std::abs(forward - test::inner_product(applied(Mh, y), x)) < 1e-12);
}

TEST_CASE("the factors of the 3 x 3 Laplacian are exact") {
  const auto A = test::laplacian<double>(3).csr();
  const auto LU = test::table_of(test::entries_of(precond::ilu0(A).factors()));
  CHECK(distance(reals{LU[0][0], LU[1][1], LU[2][2]}, reals{2, 1.5, 4.0 / 3}) < 1e-15);

  const test::array<double> b{1, 0, 1};
  test::array<double> x(3);
  spla::monitor<double> monitor(b, 10, 1e-12);
  const auto result = spla::krylov::cg(A, x, b, monitor, precond::ic0(A));
  CHECK(result.converged());
  CHECK(result.iterations == 1);
  CHECK(distance(test::to_std(x), reals{1, 1, 1}) < 1e-15);
}

TEST_CASE_TEMPLATE("incomplete factors keep the pattern and equal the matrix on it", T, double,
                   complex_double) {
  std::mt19937 random(1);
  for (const auto& [size, length] :
       {std::pair{0, 0}, {1, 1}, {7, 0}, {30, 2}, {70, 60}, {200, 3}}) {
    const auto A = test::dominant<T>(random, size, length, false);
    const precond::ilu0 M(A.csr());
    const auto LU = test::entries_of(M.factors());
    CHECK(places_of(LU) == places_of(A));
    auto L = where(LU, std::greater{});
    for (int i = 0; i < size; ++i) L.entries.push_back({i, i, T(1)});
    check_factors(random, M, A, L, where(LU, std::less_equal{}));

    const auto H = test::dominant<T>(random, size, length, true);
    const precond::ic0 C(H.csr());
    const auto G = test::entries_of(C.factor());
    CHECK(places_of(G) == places_of(where(H, std::greater_equal{})));
    check_factors(random, C, H, G, test::adjoint_of(G));
    const precond::ic0 from_triangle(where(H, std::greater_equal{}).csr());
    CHECK(test::same_bits(test::to_std(from_triangle.factor().values),
                          test::to_std(C.factor().values)));
  }
}

TEST_CASE("ILU(0) takes a dense first row and column") {
  constexpr int size = 20'000;
  list A{size, size, {{0, 0, size}}};
  for (int i = 1; i < size; ++i) {
    A.entries.insert(A.entries.end(), {{0, i, 1}, {i, 0, 1}, {i, i, 2}});
  }
  CHECK(test::to_std(precond::ilu0(A.csr()).factors().values).back() == 2 - 1.0 / size);
}

TEST_CASE_TEMPLATE("Jacobi preconditioners invert the diagonal and its blocks", T, double,
                   complex_double) {
  std::mt19937 random(2);
  for (const int size : {0, 1, 10, 75}) {
    const auto A = test::dominant<T>(random, size, 12, false);
    const auto x = test::small_values<T>(random, size);
    const precond::diagonal D(A.csr());
    CHECK(distance(applied(D, where(A, std::equal_to{}).times(x)), x) < 1e-14);
    CHECK(applied(D, std::vector<T>(size, T(1))) == test::to_std(D.diagonal_reciprocals));

    for (const int block : {1, 3, 40, 100}) {
      // With the rows of each block in another order, elimination has to exchange them.
      std::vector<int> moved(size);
      std::iota(moved.begin(), moved.end(), 0);
      for (int i = 0; i < size; i += block) {
        std::shuffle(moved.begin() + i, moved.begin() + std::min(i + block, size), random);
      }
      auto B = A;
      for (auto& e : B.entries) e.row = moved[e.row];
      const auto blocks = where(B, [&](int i, int j) { return i / block == j / block; });
      CHECK(distance(applied(precond::block_jacobi(B.csr(), block), blocks.times(x)), x) < 1e-13);
    }
  }
}

TEST_CASE("block Jacobi takes offsets, and checks them") {
  const auto A = test::laplacian<double>(5).csr();
  const precond::block_jacobi M(A, test::array<int>{0, 1, 1, 4, 5});
  CHECK(distance(applied(M, reals{2, 1, 0, 1, 4}), reals{1, 1, 1, 1, 2}) < 1e-15);
  const auto refuses = [&](const std::vector<int>& offsets, std::string_view words) {
    test::check_throws<invalid_input_exception>([&] { precond::block_jacobi(A, offsets); },
                                                {words});
  };
  refuses({}, "empty");
  refuses({1, 5}, "from 1 to 5");
  refuses({0, 6}, "from 0 to 6");
  refuses({0, 3, 2, 5}, "falls from 3 to 2");
  test::check_throws<invalid_input_exception>([&] { precond::block_jacobi(A, 0); }, {"is 0"});
  test::check_throws<invalid_input_exception>([&] { precond::block_jacobi(A, SIZE_MAX); },
                                              {"negative"});
}

TEST_CASE_TEMPLATE("an approximate inverse that drops nothing is the inverse", T, double,
                   complex_double) {
  std::mt19937 random(3);
  for (const int size : {0, 1, 25}) {
    const auto x = test::small_values<T>(random, size);
    const auto H = test::dominant<T>(random, size, 3, true);
    const precond::bridson_ainv M(H.csr(), 0);
    const precond::scaled_bridson_ainv S(H.csr(), 0);
    CHECK(distance(applied(M, H.times(x)), x) < 1e-13);
    CHECK(distance(applied(S, H.times(x)), x) < 1e-13);
    CHECK(test::table_of(test::entries_of(S.upper_factor())) ==
          test::table_of(test::adjoint_of(test::entries_of(S.lower_factor()))));
    const auto A = test::dominant<T>(random, size, 3, false);
    CHECK(distance(applied(precond::nonsym_bridson_ainv(A.csr(), 0), A.times(x)), x) < 1e-13);
  }
}

TEST_CASE("an approximate inverse drops by size and by count, whatever the units") {
  const auto A = test::laplacian<double>(8, 8);
  const auto longest_row = [&](double drop, int count, bool follows, int extra) {
    const precond::bridson_ainv M(A.csr(), drop, count, follows, extra);
    std::vector<int> lengths(A.rows);
    for (const auto& e : test::entries_of(M.lower_factor()).entries) ++lengths[e.row];
    return *std::ranges::max_element(lengths);
  };
  CHECK(longest_row(0, -1, false, 0) == 64);
  CHECK(longest_row(0.2, -1, false, 0) == 3);
  CHECK(longest_row(1, -1, false, 0) == 1);
  CHECK(longest_row(0, 4, false, 0) == 4);
  CHECK(longest_row(0, 4, true, 2) == 7);

  // The exact last row is 1/4, 2/4, 3/4, 1.
  const precond::bridson_ainv cut(test::laplacian<double>(4).csr(), 0, 3);
  const auto Z = test::table_of(test::entries_of(cut.upper_factor()));
  CHECK(distance(reals{Z[0][3], Z[1][3], Z[2][3], Z[3][3]}, reals{0, 0.5, 0.75, 1}) < 1e-15);

  const reals ones(A.rows, 1);
  const auto expected = applied(precond::bridson_ainv(A.csr()), ones);
  for (const double scale : {0x1p-600, 0x1p600}) {
    CHECK(applied(precond::bridson_ainv(test::scaled(A, scale).csr()), reals(A.rows, scale)) ==
          expected);
  }
}

TEST_CASE("the preconditioner of the adjoint is the adjoint of the preconditioner") {
  using T = complex_double;
  std::mt19937 random(4);
  const auto A = test::dominant<T>(random, 40, 4, false).csr();
  const auto Ah = spla::adjoint(A);
  check_adjoints<T>(random, precond::diagonal(A), precond::diagonal(Ah));
  check_adjoints<T>(random, precond::block_jacobi(A, 6), precond::block_jacobi(Ah, 6));
  check_adjoints<T>(random, precond::ilu0(A), precond::ilu0(Ah));
  check_adjoints<T>(random, precond::nonsym_bridson_ainv(A, 0.03),
                    precond::nonsym_bridson_ainv(Ah, 0.03));
}

// What every preconditioner promises. make(A) builds one.
template <class Make>
void check_contract(const Make& make) {
  std::mt19937 random(5);
  const auto A = test::dominant<double>(random, 12, 2, true);
  const auto x = test::small_values<double>(random, 12);
  auto M = make(A.csr());
  const auto first = applied(M, x);
  CHECK(test::same_bits(applied(make(A.shuffled(random).csr()), x), first));

  auto B = A;
  for (auto& e : B.entries) e.value *= 1 + e.row + e.column + (e.row == e.column ? 24 : 0);
  M.update_values(B.shuffled(random).csr());
  const auto second = applied(M, x);
  CHECK(second != first);
  CHECK(test::same_bits(second, applied(make(B.csr()), x)));

  const auto refuses = [&](const list& C, std::string_view words) {
    test::check_throws<invalid_input_exception>([&] { M.update_values(C.csr()); }, {words});
  };
  refuses(test::laplacian<double>(11), "11 x 11");
  auto moved = A;
  for (auto& e : moved.entries) e = {11 - e.row, 11 - e.column, e.value};
  refuses(moved, "pattern");
  CHECK_THROWS_AS(M.update_values(test::scaled(A, 0).csr()), spla::numerical_exception);
  CHECK_THROWS_AS(M.update_values(test::scaled(A, NAN).csr()), spla::numerical_exception);
  CHECK(test::same_bits(applied(M, x), second));

  test::array<double> v(24, 1);
  test::check_throws<invalid_input_exception>([&] { M(v.subarray(0, 11), v.subarray(12, 12)); },
                                              {"x has 11"});
  test::check_throws<invalid_input_exception>([&] { M(v.subarray(0, 12), v.subarray(12, 11)); },
                                              {"y has 11"});
  test::check_throws<invalid_input_exception>([&] { M(v.subarray(0, 12), v.subarray(11, 12)); },
                                              {"shares memory"});
  CHECK(test::to_std(v) == reals(24, 1));
  test::check_throws<invalid_input_exception>([&] { make(test::sample<double>().csr()); },
                                              {"4 x 3", "square"});
  CHECK_THROWS_AS(make(list{2, 2, {{0, 0, 1}, {1, 2, 1}}}.csr()), spla::format_exception);

  const auto taken = std::move(M);
  CHECK(test::same_bits(applied(taken, x), second));
}

TEST_CASE("preconditioners take new values, and refuse bad operands without changing") {
  check_contract([](const auto& A) { return precond::diagonal(A); });
  check_contract([](const auto& A) { return precond::block_jacobi(A, 5); });
  check_contract([](const auto& A) { return precond::ilu0(A); });
  check_contract([](const auto& A) { return precond::ic0(A); });
  check_contract([](const auto& A) { return precond::bridson_ainv(A); });
}

TEST_CASE("a pivot that cannot be used is named") {
  const auto ending = [](double corner, double beside = 1) {
    return list{3, 3, {{0, 0, 1}, {0, 1, beside}, {1, 0, 1}, {1, 1, corner}, {2, 1, 1}, {2, 2, 9}}}
        .csr();
  };
  const auto absent = list{2, 2, {{0, 0, 1}, {0, 1, 1}, {1, 0, 1}}}.csr();
  using test::check_fails_at;
  check_fails_at([&] { return precond::diagonal(absent); }, numerical_cause::singular, 1);
  check_fails_at([&] { return precond::diagonal(ending(1e-320)); }, numerical_cause::overflow, 1);
  check_fails_at([&] { return precond::diagonal(ending(HUGE_VAL)); }, numerical_cause::not_finite,
                 1);
  check_fails_at([&] { return precond::ilu0(absent); }, numerical_cause::singular, 1);
  check_fails_at([&] { return precond::ilu0(ending(1)); }, numerical_cause::singular, 1);
  check_fails_at([&] { return precond::ilu0(ending(2, NAN)); }, numerical_cause::not_finite, 0);
  check_fails_at([&] { return precond::ic0(absent); }, numerical_cause::singular, 1);
  check_fails_at([&] { return precond::block_jacobi(ending(1), 2); }, numerical_cause::singular, 1);
  check_fails_at([&] { return precond::nonsym_bridson_ainv(ending(1)); }, numerical_cause::singular,
                 1);
  for (const double corner : {1.0, 0.5}) {
    constexpr auto cause = numerical_cause::not_positive_definite;
    check_fails_at([&] { return precond::ic0(ending(corner)); }, cause, 1);
    check_fails_at([&] { return precond::bridson_ainv(ending(corner)); }, cause, 1);
  }
  for (const std::size_t count : {3, 4}) {  // the fourth entry is a stored zero
    test::entry_list<double> upper{2, 2, {{0, 0, 4}, {0, 1, 2}, {1, 1, 5}, {1, 0, 0}}};
    upper.entries.resize(count);
    test::check_throws<invalid_input_exception>([&] { return precond::ic0(upper.csr()); },
                                                {"precond::ic0", "only above"});
  }
  CHECK_THROWS_AS(precond::bridson_ainv(ending(2), -1), invalid_input_exception);
}

TEST_CASE("a preconditioner takes other formats, and a DIA matrix may gain entries") {
  using dia = spla::dia_matrix<int, double, test::space>;
  const auto A = test::laplacian<double>(4);
  const reals x{1, 2, 3, 4};
  precond::ilu0 M(dia(where(A, std::less_equal{}).csr()));
  M.update_values(dia(A.csr()));
  CHECK(distance(applied(M, A.times(x)), x) < 1e-15);
  M.update_values(test::scaled(A, 2).coo());
  CHECK(distance(applied(M, test::scaled(A, 2).times(x)), x) < 1e-15);
  CHECK(applied(precond::diagonal(A.coo()), x) == reals{0.5, 1, 1.5, 2});
}

TEST_CASE("a float preconditioner works in the precision of its vectors, strided ones too") {
  const auto A = list{2, 2, {{0, 0, 4}, {0, 1, 2}, {1, 0, 2}, {1, 1, 5}}}.csr();
  constexpr double large = 0x1.0000000001p500;
  const reals b{6 * large, 7 * large};
  CHECK(applied(precond::ilu0<float, test::space>(A), b) == reals{large, large});

  test::array<double> both{4, 0, 10, 0};
  using strided = spla::strided_view<double, test::space>;
  spla::multiply(precond::diagonal(A), strided(both, 2), strided(both.subarray(1, 3), 2));
  CHECK(distance(test::to_std(both), reals{4, 1, 10, 2}) < 1e-15);
}

}  // namespace
}  // namespace precond_test
