#include <spla/dense.h>

#include <cstdint>
#include <utility>

#include "dense_reference.h"

namespace test::dense::factors {
namespace {

namespace la = spla::dense;
using invalid = spla::invalid_input_exception;
constexpr precision doubles = precision_of<double>;

template <class T, class Factor>
matrix solution(Factor& factor, const matrix& b) {
  owner<T> x;
  factor.solve(x, stored<T>(b));
  return seen(x);
}

double log_product(const matrix& values) {
  double sum = 0;
  for (const number value : values.values) sum += std::log(value.real());
  return sum;
}

void check_cholesky(precision type, const matrix& A, const matrix& L) {
  CHECK(L == triangle_of(triangle::lower, L));
  CHECK(distance(type, L * adjoint(L), A) < threshold);
}

void check_lu(precision type, const matrix& A, const matrix& packed,
              const std::vector<std::int64_t>& order) {
  std::vector<std::int64_t> rows(A.rows);
  std::iota(rows.begin(), rows.end(), 0);
  REQUIRE(std::ranges::is_permutation(order, rows));
  const matrix L = merged(triangle::upper, identity(A.rows), packed);
  const matrix permuted = tabulate(A.rows, A.cols, [&](auto i, auto j) { return A(order[i], j); });
  CHECK(distance(type, L * triangle_of(triangle::upper, packed), permuted) < threshold);
}

void check_qr(precision type, const matrix& A, const matrix& Q, const matrix& R) {
  CHECK(Q.cols == std::min(A.rows, A.cols));
  CHECK(R == triangle_of(triangle::upper, R));
  CHECK(orthogonality(type, Q) < threshold);
  CHECK(distance(type, Q * R, A) < threshold);
}

TEST_CASE("Cholesky solves a small system and names the minor that fails") {
  la::cholesky factor(stored<double>(from_rows({{4, 2}, {2, 3}})));
  CHECK(distance(doubles, solution<double>(factor, column_of({6, 5})), column_of({1, 1})) < 2);
  check_failure(failure_of([] { la::cholesky(stored<double>(from_rows({{1, 2}, {2, 1}}))); }),
                cause::not_positive_definite, "not positive definite at minor 2", 1, 1);
}

TEST_CASE_TEMPLATE("Cholesky has small residuals", T, DENSE_VALUE_TYPES) {
  constexpr precision type = precision_of<T>;
  for (const problem& p : square_problems(type)) {
    INFO(name_of(p));
    const matrix A = positive_definite(type, p.rows, p.condition);
    la::cholesky factor(stored<T>(A));
    CHECK(factor.size() == p.rows);
    check_cholesky(type, A, seen(factor.factor()));
    for (const std::size_t count : {1, 5}) {
      const matrix b = random_matrix(type, p.rows, count, 4);
      CHECK(solve_residual(type, A, solution<T>(factor, b), b) < threshold);
    }
    const double error = factor.log_determinant() - log_product(graded(p.rows, p.condition));
    CHECK(std::abs(error) < threshold * p.rows * p.condition * type.epsilon());
  }
}

TEST_CASE_TEMPLATE("LU has small residuals", T, DENSE_VALUE_TYPES) {
  constexpr precision type = precision_of<T>;
  for (const problem& p : square_problems(type)) {
    INFO(name_of(p));
    const matrix A = general(type, p.rows, p.cols, p.condition);
    la::lu factor(stored<T>(A));
    check_lu(type, A, seen(factor.factors()), to_std(factor.row_order()));
    for (const std::size_t count : {1, 5}) {
      const matrix b = random_matrix(type, p.rows, count, 4);
      CHECK(solve_residual(type, A, solution<T>(factor, b), b) < threshold);
    }
    const auto [sign, logarithm] = factor.log_determinant();
    const double bound = threshold * p.rows * p.condition * type.epsilon();
    CHECK(std::abs(logarithm - log_product(graded(p.rows, p.condition))) < bound);
    CHECK(std::abs(number_of(sign) - 1.0) < std::min(bound, 0.5));
  }
}

TEST_CASE_TEMPLATE("QR has small residuals in every shape", T, DENSE_VALUE_TYPES) {
  constexpr precision type = precision_of<T>;
  for (const problem& p : all_problems(type)) {
    INFO(name_of(p));
    const matrix A = general(type, p.rows, p.cols, p.condition);
    la::qr factor(stored<T>(A));
    check_qr(type, A, seen(factor.q()), seen(factor.r()));
    const matrix b = random_matrix(type, p.rows, 3, 4);
    if (p.rows < p.cols) {
      CHECK_THROWS_AS(solution<T>(factor, b), invalid);
      continue;
    }
    CHECK(normal_residual(type, A, solution<T>(factor, b), b) < threshold);
    const matrix reachable = rounded(type, A * random_matrix(type, p.cols, 1, 5));
    CHECK(solve_residual(type, A, solution<T>(factor, reachable), reachable) < threshold);
  }
}

TEST_CASE_TEMPLATE("solve and inverse have small residuals", T, DENSE_VALUE_TYPES) {
  constexpr precision type = precision_of<T>;
  for (const problem& p : square_problems(type)) {
    INFO(name_of(p));
    const matrix A = general(type, p.rows, p.cols, p.condition);
    const matrix b = random_matrix(type, p.rows, 2, 4);
    owner<T> result;
    la::solve(stored<T>(A), result, stored<T>(b));
    CHECK(solve_residual(type, A, seen(result), b) < threshold);
    la::inverse(stored<T>(A), result);
    CHECK(solve_residual(type, A, seen(result), identity(p.rows)) < threshold);
  }
}

TEST_CASE_TEMPLATE("determinants have the sign of the row order", T, DENSE_VALUE_TYPES) {
  const auto determinant = [](const matrix& A) { return number_of(la::determinant(stored<T>(A))); };
  for (const std::size_t n : {4, 5}) {
    matrix A = identity(n);
    CHECK(determinant(A) == 1.0);
    for (std::size_t j = 0; j < n; ++j) std::swap(A(0, j), A(2, j));
    CHECK(determinant(A) == -1.0);
    for (std::size_t j = 0; j < n; ++j) std::swap(A(0, j), A(n - 1, j));
    CHECK(determinant(A) == 1.0);
  }
  CHECK(determinant(from_rows({{1, 2}, {2, 4}})) == 0.0);
  CHECK(determinant(matrix(3, 3)) == 0.0);
  CHECK(la::log_determinant(stored<T>(matrix(3, 3))).logarithm == -infinite);

  const matrix A = whole_matrix(precision_of<T>, 2, 2, 6) + from_rows({{0, 8}, {8, 0}});
  const number wanted = A(0, 0) * A(1, 1) - A(0, 1) * A(1, 0);
  const double bound = threshold * precision_of<T>.epsilon();
  CHECK(std::abs(determinant(A) / wanted - 1.0) < bound);
  CHECK(std::abs(number_of(la::lu(stored<T>(A)).determinant()) / wanted - 1.0) < bound);
  const auto [sign, logarithm] = la::log_determinant(stored<T>(A));
  CHECK(std::abs(number_of(sign) * std::exp(static_cast<double>(logarithm)) / wanted - 1.0) <
        bound);
}

TEST_CASE("determinants survive products that leave the range of the type") {
  const auto [sign, logarithm] = la::log_determinant(stored<double>(-1e200 * identity(5)));
  CHECK(sign == -1);
  CHECK(logarithm == doctest::Approx(1000 * std::log(10.0)));
  const matrix up_then_down = tabulate(200, 1, [](auto i, auto) { return i < 100 ? 1e4 : 1e-4; });
  CHECK(la::determinant(stored<double>(diagonal(up_then_down, 200, 200))) == doctest::Approx(1));
}

TEST_CASE_TEMPLATE("every factorization names an element that is not finite", T,
                   DENSE_VALUE_TYPES) {
  constexpr precision type = precision_of<T>;
  const auto b = stored<T>(filled(40, 1, 1));
  auto x = stored<T>(filled(40, 1, 7));
  auto inverse = stored<T>(filled(40, 40, 7));
  for (const spoiled_matrix& bad : spoiled(type, positive_definite(type, 40))) {
    const auto A = stored<T>(bad.A);
    for (const failure& got :
         {failure_of([&] { return la::cholesky(A); }), failure_of([&] { return la::lu(A); }),
          failure_of([&] { return la::qr(A); }), failure_of([&] { la::solve(A, x, b); }),
          failure_of([&] { la::inverse(A, inverse); }),
          failure_of([&] { return la::determinant(A); }),
          failure_of([&] { return la::log_determinant(A); })}) {
      check_not_finite(got, bad.row, bad.column);
    }
  }
  CHECK(seen(x) == filled(40, 1, 7));
  CHECK(seen(inverse) == filled(40, 40, 7));
}

TEST_CASE("a bad element has the same index in a row-major matrix") {
  for (const spoiled_matrix& bad : spoiled(doubles, positive_definite(doubles, 40))) {
    const auto A = stored<double, row_major>(bad.A, 3);
    check_not_finite(failure_of([&] { return la::cholesky(A); }), bad.row, bad.column);
    check_not_finite(failure_of([&] { return la::lu(A); }), bad.row, bad.column);
    check_not_finite(failure_of([&] { return la::mixed_cholesky(A); }), bad.row, bad.column);
  }
}

// Runs the check on a factor of each kind, made from the same matrix.
template <class Check>
void for_each_factor(const matrix& A, const Check& check) {
  const auto input = stored<double>(A);
  check(la::cholesky(input));
  check(la::lu(input));
  check(la::qr(input));
  check(la::mixed_cholesky(input));
}

TEST_CASE("a right-hand side that is not finite is refused") {
  for_each_factor(positive_definite(doubles, 9), [](auto factor) {
    auto x = stored<double>(filled(9, 4, 7));
    for (const spoiled_matrix& bad : spoiled(doubles, filled(9, 4, 1))) {
      const auto b = stored<double>(bad.A);
      check_not_finite(failure_of([&] { factor.solve(x, b); }), bad.row, bad.column);
    }
    CHECK(seen(x) == filled(9, 4, 7));
  });
}

TEST_CASE("a solution that overflows is an error") {
  for_each_factor(1e-200 * identity(3), [](auto factor) {
    auto x = stored<double>(filled(3, 1, 7));
    const auto b = stored<double>(filled(3, 1, 1e200));
    CHECK((failure_of([&] { factor.solve(x, b); }).why == cause::overflow));
    CHECK(seen(x) == filled(3, 1, 7));
  });
}

TEST_CASE_TEMPLATE("indefinite and singular matrices give the pivot", T, DENSE_VALUE_TYPES) {
  constexpr precision type = precision_of<T>;
  for (const std::size_t k : {0, 37, 69}) {
    matrix A = positive_definite(type, 70);
    A(k, k) = -1;
    check_failure(failure_of([&] { return la::cholesky(stored<T>(A)); }),
                  cause::not_positive_definite, "at minor " + std::to_string(k + 1), k, k);
    for (std::size_t i = 0; i < 70; ++i) A(i, k) = 0;
    check_failure(failure_of([&] { return la::lu(stored<T>(A)); }), cause::singular, "singular", k,
                  k);
  }
}

TEST_CASE_TEMPLATE("a repeated column is singular though no pivot is exactly zero", T,
                   DENSE_VALUE_TYPES) {
  constexpr precision type = precision_of<T>;
  for (const std::size_t n : {6, 20, 100}) {
    CAPTURE(n);
    matrix A = random_matrix(type, n, n, 7);
    for (std::size_t i = 0; i < n; ++i) A(i, 4) = A(i, 1);
    check_failure(failure_of([&] { return la::lu(stored<T>(A)); }), cause::singular, "singular", 4,
                  4);
    la::qr factor(stored<T>(A));
    check_qr(type, A, seen(factor.q()), seen(factor.r()));
    check_failure(failure_of([&] { solution<T>(factor, filled(n, 1, 1)); }), cause::singular,
                  "singular", 4, 4);
  }
}

TEST_CASE("the Hilbert matrix of order 14 is singular to working precision") {
  const auto A = stored<double>(hilbert(14));
  const auto b = stored<double>(filled(14, 1, 1));
  auto x = stored<double>(filled(14, 1, 7));
  owner<double> inverse;
  for (const failure& got :
       {failure_of([&] { la::solve(A, x, b); }), failure_of([&] { la::qr(A).solve(x, b); }),
        failure_of([&] { la::inverse(A, inverse); })}) {
    check_failure(got, cause::singular, "singular");
  }
  CHECK(seen(x) == filled(14, 1, 7));
  CHECK(inverse.num_rows == 0);
}

TEST_CASE("a failed refactor refuses to solve until a good one, of any size") {
  for_each_factor(positive_definite(doubles, 6), [](auto factor) {
    for (const std::size_t n : {6, 40, 3}) {
      for (const double element : {not_a_number, 0.0}) {
        const matrix b = random_matrix(doubles, n, 2, 8);
        const failure got = failure_of([&] {
          factor.refactor(stored<double>(filled(n, n, element)));
          solution<double>(factor, b);
        });
        CHECK(got.why.has_value());
        CHECK_THROWS_AS(solution<double>(factor, b), spla::numerical_exception);
        const matrix A = positive_definite(doubles, n, 100);
        factor.refactor(stored<double>(A));
        CHECK(solve_residual(doubles, A, solution<double>(factor, b), b) < threshold);
      }
    }
  });
}

TEST_CASE_TEMPLATE("Cholesky reads one triangle, or checks that both agree", Order, row_major,
                   column_major) {
  using value = spla::complex<double>;
  constexpr precision type = precision_of<value>;
  const matrix A = positive_definite(type, 37);
  const matrix b = random_matrix(type, 37, 2, 9);
  for (const triangle part : {triangle::lower, triangle::upper}) {
    const auto half = stored<value, Order>(triangle_of(part, A, not_a_number));
    la::cholesky factor(half, part);
    check_cholesky(type, A, seen(factor.factor()));
    factor.refactor(stored<value, Order>(triangle_of(part, 2.0 * A, not_a_number)));
    check_cholesky(type, 2.0 * A, seen(factor.factor()));
    la::mixed_cholesky mixed(half, part);
    CHECK(solve_residual(type, A, solution<value>(mixed, b), b) < threshold);
  }

  matrix lopsided = A;
  lopsided(30, 2) += 1e-3;
  const failure got = failure_of([&] { return la::cholesky(stored<value, Order>(lopsided)); });
  CHECK((got.why == cause::not_hermitian));
  CHECK(std::min(got.row, got.column) == 2);
  CHECK(std::max(got.row, got.column) == 30);

  matrix complex_diagonal = A;
  complex_diagonal(5, 5) += number(0, 1e-3);
  for (const matrix& bad : {merged(triangle::lower, A, transposed(A)), complex_diagonal}) {
    CHECK((failure_of([&] { return la::cholesky(stored<value, Order>(bad)); }).why ==
           cause::not_hermitian));
  }
}

TEST_CASE_TEMPLATE("any layout and pitch is solved, and the input is unchanged", Order, row_major,
                   column_major) {
  const matrix A = general(doubles, 35, 35);
  const matrix S = positive_definite(doubles, 35);
  const matrix b = random_matrix(doubles, 35, 3, 10);
  for (const std::size_t padding : {0, 3}) {
    auto input = stored<double, Order>(A, padding);
    auto symmetric = stored<double, Order>(S, padding);
    auto right = stored<double, Order>(b, padding);
    const auto before = to_std(input.values);
    const auto symmetric_before = to_std(symmetric.values);
    const auto check = [&](const matrix& system, auto factor) {
      auto x = stored<double, Order>(matrix(35, 3), padding);
      const std::size_t gaps = count_nan(x);
      factor.solve(spla::make_array2d_view(x), right);
      CHECK(solve_residual(doubles, system, seen(x), b) < threshold);
      CHECK(count_nan(x) == gaps);
    };
    check(A, la::lu(input));
    check(A, la::qr(spla::make_array2d_view(input)));
    check(transposed(A), la::lu(input.T()));
    check(S, la::cholesky(symmetric));
    check(S, la::cholesky(spla::make_array2d_view(symmetric)));
    check(S, la::mixed_cholesky(symmetric));

    owner<double, Order> inverse;
    la::inverse(input.T(), inverse);
    CHECK(solve_residual(doubles, transposed(A), seen(inverse), identity(35)) < threshold);
    CHECK(same_bits(to_std(input.values), before));
    CHECK(same_bits(to_std(symmetric.values), symmetric_before));
    CHECK(seen(right) == b);
  }
}

TEST_CASE("x and b may be vectors, strided, or one object") {
  const matrix A = positive_definite(doubles, 12);
  const matrix b = random_matrix(doubles, 12, 1, 11);
  for_each_factor(A, [&](auto factor) {
    auto right = stored_vector<double>(b);
    array<double> x;
    factor.solve(x, right);
    CHECK(solve_residual(doubles, A, seen(x), b) < threshold);
    factor.solve(right, right);
    CHECK(seen(right) == seen(x));

    auto table = stored<double, row_major>(b * from_rows({{1, 0, 2}}));
    factor.solve(table.column(1), table.column(0));
    CHECK(seen(table) == b * from_rows({{1, 0, 2}}) + seen(x) * from_rows({{0, 1, 0}}));

    const matrix many = random_matrix(doubles, 12, 4, 12);
    auto both = stored<double>(many);
    factor.solve(both, both);
    CHECK(solve_residual(doubles, A, seen(both), many) < threshold);
  });
}

TEST_CASE("a matrix may be replaced by its inverse") {
  const matrix A = general(doubles, 12, 12);
  auto both = stored<double>(A);
  la::inverse(both, both);
  CHECK(solve_residual(doubles, A, seen(both), identity(12)) < threshold);
}

TEST_CASE("a column-major matrix passed by move is factored where it is") {
  const matrix A = positive_definite(doubles, 35);
  const matrix b = random_matrix(doubles, 35, 2, 13);
  for (const std::size_t padding : {0, 3}) {
    auto first = stored<double>(A, padding);
    const double* address = first.values.raw_data();
    la::cholesky cholesky(std::move(first));
    CHECK(cholesky.factor().values.raw_data() == address);
    check_cholesky(doubles, A, seen(cholesky.factor()));

    auto second = stored<double>(A, padding);
    address = second.values.raw_data();
    la::lu lu(std::move(second));
    CHECK(lu.factors().values.raw_data() == address);
    CHECK(solve_residual(doubles, A, solution<double>(lu, b), b) < threshold);

    la::qr qr(stored<double>(A, padding));
    check_qr(doubles, A, seen(qr.q()), seen(qr.r()));
  }
  const auto upper = la::cholesky(stored<double>(triangle_of(triangle::upper, A)), triangle::upper);
  check_cholesky(doubles, A, seen(upper.factor()));
}

TEST_CASE("a complex matrix passed by move is copied on the host, where OpenBLAS reads past it") {
  using complex = spla::complex<double>;
  constexpr precision type = precision_of<complex>;
  constexpr bool in_place = std::is_same_v<space, spla::device_memory>;
  const matrix A = positive_definite(type, 35);
  auto given = stored<complex>(A);
  const complex* address = given.values.raw_data();
  const la::cholesky cholesky(std::move(given));
  CHECK((cholesky.factor().values.raw_data() == address) == in_place);
  check_cholesky(type, A, seen(cholesky.factor()));

  given = stored<complex>(A);
  address = given.values.raw_data();
  const la::lu lu(std::move(given));
  CHECK((lu.factors().values.raw_data() == address) == in_place);
}

TEST_CASE("wrong shapes are refused, and outputs keep their values") {
  const auto square = stored<double>(identity(3));
  const auto tall = stored<double>(general(doubles, 4, 3));
  const auto b = stored<double>(filled(3, 1, 1));
  auto x = stored<double>(filled(3, 1, 7));
  CHECK_THROWS_AS(la::cholesky{tall}, invalid);
  CHECK_THROWS_AS(la::mixed_cholesky{tall}, invalid);
  CHECK_THROWS_AS(la::lu{tall}, invalid);
  CHECK_THROWS_AS(static_cast<void>(la::determinant(tall)), invalid);
  CHECK_THROWS_AS(la::solve(tall, x, b), invalid);
  CHECK_THROWS_AS(la::inverse(tall, x), invalid);
  CHECK_THROWS_AS(la::inverse(square, spla::make_array2d_view(x)), invalid);
  for_each_factor(identity(3), [&](auto factor) {
    CHECK_THROWS_AS(factor.solve(x, stored<double>(matrix(4, 1))), invalid);
    CHECK_THROWS_AS(factor.solve(spla::make_array2d_view(x), square), invalid);
    array<double> too_long(4);
    CHECK_THROWS_AS(factor.solve(too_long, b.values), invalid);
  });
  CHECK(seen(x) == filled(3, 1, 7));
}

TEST_CASE("factors of size 0, and solves with no right-hand side, work") {
  for_each_factor(
      matrix(), [](auto factor) { CHECK(solution<double>(factor, matrix(0, 2)) == matrix(0, 2)); });
  for_each_factor(identity(3), [](auto factor) {
    CHECK(solution<double>(factor, matrix(3, 0)) == matrix(3, 0));
  });
  const owner<double> none;
  CHECK(la::determinant(none) == 1);
  CHECK(la::cholesky(none).log_determinant() == 0);
  auto inverse = stored<double>(identity(2));
  la::inverse(none, inverse);
  CHECK(seen(inverse) == matrix());
  la::qr no_columns(stored<double>(matrix(3, 0)));
  CHECK(seen(no_columns.q()) == matrix(3, 0));
  CHECK(seen(no_columns.r()) == matrix());
  CHECK(solution<double>(no_columns, filled(3, 1, 1)) == matrix(0, 1));
}

TEST_CASE("two runs of a factorization give the same bits") {
  const matrix A = positive_definite(doubles, 200, 1e3);
  const matrix b = random_matrix(doubles, 200, 3, 14);
  std::vector<matrix> runs[2];
  for (auto& run : runs) {
    for_each_factor(A, [&](auto factor) { run.push_back(solution<double>(factor, b)); });
  }
  CHECK(runs[0] == runs[1]);
}

// Checks the residual, and returns the report.
template <class T>
auto refine(const matrix& A, const matrix& b) {
  la::mixed_cholesky factor(stored<T>(A));
  owner<T> x;
  const auto report = factor.solve(x, stored<T>(b));
  CHECK(solve_residual(doubles, A, seen(x), b) < threshold);
  return report;
}

TEST_CASE_TEMPLATE("mixed Cholesky reaches double accuracy, and says how", T, double,
                   spla::complex<double>) {
  constexpr precision type = precision_of<T>;
  for (const problem& p : square_problems(type)) {
    INFO(name_of(p));
    const matrix A = positive_definite(type, p.rows, p.condition);
    const auto report = refine<T>(A, random_matrix(type, p.rows, 3, 15));
    if (p.condition == 10) {
      CHECK_FALSE(report.fell_back);
      if (p.rows > 1) CHECK(report.steps > 0);
    }
  }
  CHECK(refine<T>(positive_definite(type, 128, 1e10), random_matrix(type, 128, 1, 16)).fell_back);
}

TEST_CASE("a factor moves, and the one left behind says so") {
  la::cholesky first(stored<double>(from_rows({{4}})));
  const la::cholesky second = std::move(first);
  CHECK(seen(second.factor()) == from_rows({{2}}));
  // NOLINTNEXTLINE(*-use-after-move, *.Move): that use is what is tested
  check_throws<spla::invalid_input_exception>([&] { return first.factor(); }, {"moved from"});
}

TEST_CASE_TEMPLATE("mixed Cholesky over several blocks", T, double, spla::complex<double>) {
  constexpr precision type = precision_of<T>;
  const std::size_t n = std::is_same_v<space, spla::device_memory> ? 2201 : 401;
  const matrix noise = random_matrix(type, n, n, 19);
  const matrix A = noise + adjoint(noise) + 4 * std::sqrt(static_cast<double>(n)) * identity(n);
  for (const std::size_t columns : {1, 2}) {
    const auto report = refine<T>(A, random_matrix(type, n, columns, 20));
    CHECK_FALSE(report.fell_back);
    CHECK(report.steps <= 8);
  }
}

TEST_CASE("mixed Cholesky scales values that low precision cannot hold") {
  const matrix A = positive_definite(doubles, 50);
  const matrix b = random_matrix(doubles, 50, 2, 17);
  for (const double scale : {1e300, 1e-300}) {
    CAPTURE(scale);
    CHECK_FALSE(refine<double>(scale * A, scale * b).fell_back);
  }
  CHECK_FALSE(refine<double>(A, 1e200 * b).fell_back);
  CHECK_FALSE(refine<double>(A, 1e-200 * b).fell_back);
}

TEST_CASE("mixed Cholesky refines each column, however small") {
  const matrix A = positive_definite(doubles, 50, 100);
  const matrix b = random_matrix(doubles, 50, 3, 18) * diagonal(column_of({1, 1e-60, 0}), 3, 3);
  la::mixed_cholesky factor(stored<double>(A));
  const matrix x = solution<double>(factor, b);
  for (const matrix& pick : {column_of({1, 0, 0}), column_of({0, 1, 0})}) {
    CHECK(solve_residual(doubles, A, x * pick, b * pick) < threshold);
  }
  CHECK(x * column_of({0, 0, 1}) == matrix(50, 1));
}

TEST_CASE("mixed Cholesky refuses singular and indefinite matrices") {
  for (const matrix& A : {filled(2, 2, 1), from_rows({{1, 2}, {2, 1}}), from_rows({{1, 0}, {0, 0}}),
                          from_rows({{1, 0}, {0, -1}})}) {
    check_failure(failure_of([&] { refine<double>(A, column_of({1, 2})); }),
                  cause::not_positive_definite, "not positive definite at minor 2", 1, 1);
  }
}

}  // namespace
}  // namespace test::dense::factors
