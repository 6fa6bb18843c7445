// Dense solves of matrices that are badly scaled, singular, or make the pivots grow.
#include <spla/dense.h>

#include <cstdint>
#include <future>
#include <utility>

#include "dense_reference.h"

namespace test::dense::scaling {
namespace {

namespace la = spla::dense;
using invalid = spla::invalid_input_exception;
using complex_double = spla::complex<double>;
constexpr precision doubles = precision_of<double>;
constexpr auto allow = spla::nearly_singular::allow;

#define SCALED_VALUE_TYPES float, double, complex_double

// The largest error of an element over the largest wanted one. NaN if there is one.
double error_of(const matrix& got, const matrix& wanted) {
  const auto largest = [](matrix A) {
    A.cols *= std::exchange(A.rows, 1);
    return one_norm(A);
  };
  return largest(got - wanted) / largest(wanted);
}

template <class T>
matrix solved(const matrix& A, const matrix& b) {
  owner<T> x;
  la::solve(stored<T>(A), x, stored<T>(b));
  return seen(x);
}

template <class T, class Factor>
matrix solved_by(const Factor& factor, const matrix& b) {
  owner<T> x;
  factor.solve(x, stored<T>(b));
  return seen(x);
}

template <class T>
matrix fitted(const matrix& A, const matrix& b, std::size_t rank) {
  owner<T> x;
  CHECK(la::least_squares(stored<T>(A), x, stored<T>(b)) == rank);
  return seen(x);
}

// A permutation times powers of two from 2^-most to 2^most, and its inverse.
struct units {
  matrix forward;
  matrix back;
  double log_determinant = 0;

  units(std::mt19937& random, std::size_t n, int most) : forward(n, n), back(n, n) {
    std::vector<std::size_t> order(n);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::shuffle(order, random);
    for (std::size_t i = 0; i < n; ++i) {
      const int exponent = test::below(random, 2 * most + 1) - most;
      forward(i, order[i]) = std::ldexp(1.0, exponent);
      back(order[i], i) = std::ldexp(1.0, -exponent);
      log_determinant += exponent * std::log(2.0);
    }
  }
};

// Whole numbers with a dominant diagonal: full, banded, triangular or an arrow.
matrix dominant(precision type, std::size_t n, unsigned seed) {
  const matrix noise = whole_matrix(type, n, n, seed);
  matrix A = tabulate(n, n, [&](std::size_t i, std::size_t j) {
    const bool is_kept[] = {true, i + 1 == j || j + 1 == i, i < j, i == 0 || j == 0};
    return i != j && is_kept[seed % 4] ? noise(i, j) : 0;
  });
  const double bound = std::ceil(std::max(one_norm(A), one_norm(transposed(A))));
  return A + (2 * bound + 1) * identity(n);
}

matrix without_zeros(matrix A) {
  std::ranges::replace(A.values, number(), number(1));
  return A;
}

int widest_units(precision type) { return type.single ? 25 : 200; }

TEST_CASE("a huge element does not swamp its row") {
  const matrix ones = column_of({1, 1});
  CHECK(error_of(solved<double>(from_rows({{1, 1e20}, {1, 1}}), column_of({1e20, 2})), ones) <
        1e-15);
  CHECK(error_of(solved<float>(from_rows({{1, 1e8}, {1, 1}}), column_of({1e8, 2})), ones) < 1e-6);
  const matrix A = from_rows({{1e300, 2e300}, {3e-300, 1e-300}});
  CHECK(error_of(solved<double>(A, A * ones), ones) < 1e-15);
  CHECK(error_of(fitted<double>(A, A * ones, 2), ones) < 1e-15);
}

TEST_CASE("units that leave every row and column a largest element of 1 are seen through") {
  for (const double tiny : {0x1p-20, 0x1p-40, 0x1p-100}) {
    const matrix A = from_rows({{3 * tiny, 1, 1}, {1, 3 * tiny, 0}, {1, 0, 5 * tiny}});
    const matrix x = column_of({0.3 * tiny, 0.7, 0.9});
    CHECK(error_of(solved<double>(A, A * x), x) < 1e-14);
    CHECK(error_of(fitted<double>(A, A * x, 3), x) < 1e-14);
    CHECK(la::determinant(stored<double>(A)) / tiny == doctest::Approx(-8));
  }
}

TEST_CASE_TEMPLATE("square solves do not depend on the units", T, SCALED_VALUE_TYPES) {
  constexpr precision type = precision_of<T>;
  const double bound = 1000 * type.epsilon();
  std::mt19937 random(1);
  for (unsigned trial = 0; trial < 48; ++trial) {
    CAPTURE(trial);
    const std::size_t n = 2 + trial % 7 * 4;
    const matrix B = dominant(type, n, trial);
    const units rows(random, n, trial % 3 == 0 ? 0 : widest_units(type));
    const units columns(random, n, trial % 3 == 1 ? 0 : widest_units(type));
    const matrix A = rows.forward * B * columns.forward;
    const matrix x = without_zeros(whole_matrix(type, n, 1 + trial % 2, trial + 100));
    const matrix b = rows.forward * (B * x);
    const la::lu lu(stored<T>(A));
    const la::qr qr(stored<T>(A));
    for (const matrix& got : {solved_by<T>(lu, b), solved_by<T>(qr, b), fitted<T>(A, b, n)}) {
      CHECK(error_of(columns.forward * got, x) < bound);
    }
    owner<T> inverse;
    la::inverse(stored<T>(A), inverse);
    CHECK(error_of(B * (columns.forward * seen(inverse) * rows.forward), identity(n)) < bound);
    const double logarithm = la::log_determinant(stored<T>(B)).logarithm + rows.log_determinant +
                             columns.log_determinant;
    CHECK(std::abs(lu.log_determinant().logarithm - logarithm) < bound * (n + std::abs(logarithm)));

    // The factors that are shown are those of A itself.
    const matrix packed = seen(lu.factors());
    const matrix product =
        merged(triangle::upper, identity(n), packed) * triangle_of(triangle::upper, packed);
    const auto order = to_std(lu.row_order());
    const matrix back = tabulate(n, n, [&](auto i, auto j) { return rows.back(i, order[j]); });
    if (trial % 4 == 0) CHECK(error_of(back * product * columns.back, B) < bound);
    if (trial % 3 == 0)
      CHECK(error_of(rows.back * seen(qr.q()) * seen(qr.r()) * columns.back, B) < bound);
  }
}

TEST_CASE_TEMPLATE("pivot growth is caught", T, SCALED_VALUE_TYPES) {
  constexpr precision type = precision_of<T>;
  const number unit = type.complex ? number(0, 1) : number(1);
  for (const std::size_t n : {13, 61, 301}) {
    CAPTURE(n);
    const matrix A = unit * tabulate(n, n, [n](auto i, auto j) {
                       if (i == j || j == n - 1) return 1.0;
                       return i > j ? -1.0 : 0.0;
                     });
    const double bound = threshold * static_cast<double>(n) * type.epsilon();
    const matrix x = whole_matrix(type, n, 2, 1);
    CHECK(error_of(solved<T>(A, A * x), x) < bound);
    owner<T> inverse;
    la::inverse(stored<T>(A), inverse);
    CHECK(error_of(seen(inverse) * (A * x), x) < bound);
    const auto [sign, logarithm] = la::log_determinant(stored<T>(A));
    CHECK(std::abs(number_of(sign) - unit) < bound);  // n is 1 modulo 4
    CHECK(std::abs(logarithm - static_cast<double>(n - 1) * std::log(2.0)) < bound);
    const la::lu lu(stored<T>(A));
    matrix shown;
    const failure got = failure_of([&] { shown = seen(lu.factors()); });
    CHECK((got.why ? got.why == cause::overflow : std::isfinite(one_norm(shown))));
  }
}

TEST_CASE("least squares keeps columns that are only small or far from the origin") {
  const matrix times = from_rows({{1, 1.7e9}, {1, 1.7e9 + 1}, {1, 1.7e9 + 2}});
  const matrix line = fitted<double>(times, column_of({0, 1, 2}), 2);
  CHECK(line(0, 0).real() == doctest::Approx(-1.7e9).epsilon(1e-5));
  CHECK(line(1, 0).real() == doctest::Approx(1).epsilon(1e-5));

  const matrix years = tabulate(31, 5, [](auto i, auto j) { return std::pow(1990.0 + i, j); });
  const matrix b = tabulate(31, 1, [](auto i, auto) { return std::pow((i - 15.0) / 15, 4); });
  CHECK(error_of(years * fitted<double>(years, b, 5), b) < 1e-4);
}

TEST_CASE_TEMPLATE("a heavy row and a large column do not mask each other", T, float, double) {
  for (const int exponent : {14, 20, 27, 45, 56, 100}) {
    CAPTURE(exponent);
    const T w = std::ldexp(T(1), exponent);
    const spla::array2d<T, space> A{{7, -9 * w, 0}, {0, 0, -9 * w}, {3, -4 * w, 4}, {5, 3 * w, 0}};
    const array<T> b{-17, -18 * w, 0, 35};
    array<T> x(3);
    CHECK(la::least_squares(A, x, b) == 3);
    const std::vector<T> found = to_std(x);
    const double tolerance = std::same_as<T, float> ? 1e-4 : 1e-11;
    CHECK(std::abs(found[0] - 4) + std::abs(found[1] * w - 5) + std::abs(found[2] - 2) < tolerance);
  }
}

TEST_CASE_TEMPLATE("least squares keeps the weights of the rows", T, float, double) {
  const double bound = threshold * precision_of<T>.epsilon();
  for (const double w : {0x1p12, 0x1p30, 0x1p100}) {
    CAPTURE(w);
    // The heavy rows settle x + y = 2 and the light ones x - y = 3, each as the mean of two.
    const matrix A = from_rows({{1, -1}, {w, w}, {1, -1}, {w, w}});
    const matrix b = column_of({1, 2 * w, 5, 2 * w});
    const matrix x = column_of({2.5, -0.5});
    CHECK(error_of(fitted<T>(A, b, 2), x) < bound);
    CHECK(error_of(solved_by<T>(la::qr(stored<T>(A)), b), x) < bound);
  }
  // Rows of weights 1 and 64 ask for 4097 and for 0.
  CHECK(error_of(
            fitted<T>(from_rows({{1, 0}, {0, 0x1p-30}, {64, 0}}), column_of({4097, 0x1p-30, 0}), 2),
            column_of({1, 1})) < bound);
}

TEST_CASE_TEMPLATE(
    "least squares finds the rank in any units, and the x that is shortest in the caller's", T,
    SCALED_VALUE_TYPES) {
  constexpr precision type = precision_of<T>;
  std::mt19937 random(2);
  for (unsigned trial = 0; trial < 36; ++trial) {
    CAPTURE(trial);
    // Each row and column of a regular core comes once or more, so the shortest x shares each of
    // the core's unknowns among its copies by the squares of their scales.
    const std::size_t rank = 2 + trial % 5;
    const std::size_t m = rank * (1 + trial % 2);
    const std::size_t n = rank * (1 + trial / 2 % 3);
    const matrix core = dominant(type, rank, 4 * trial);
    const auto copies = [&](std::size_t count) {
      return tabulate(count, rank, [&](auto i, auto j) { return i % rank == j ? 1.0 : 0.0; });
    };
    const matrix left = units(random, m, trial / 6 % 3 == 0 ? 0 : 20).forward * copies(m);
    const matrix right =
        transposed(units(random, n, trial / 6 % 3 == 1 ? 0 : 20).forward * copies(n));
    const matrix y = without_zeros(whole_matrix(type, rank, 1, trial));
    const matrix squares = right * transposed(right);
    const matrix x = transposed(right) *
                     tabulate(rank, 1, [&](auto i, auto) { return y(i, 0) / squares(i, i); });
    const matrix got = fitted<T>(left * core * right, left * (core * y), rank);
    CHECK(error_of(got, x) < 1000 * type.epsilon());
    CHECK(error_of(right * got, y) < 1000 * type.epsilon());
  }
}

TEST_CASE("a float factor takes a b and gives an x beyond the range of float") {
  const matrix A = from_rows({{4, 2}, {2, 5}});
  const matrix x = filled(2, 3, 1);
  const matrix sizes = diagonal(column_of({1e-60, 1e200, 1}), 3, 3);
  const matrix inverse_sizes = diagonal(column_of({1e60, 1e-200, 1}), 3, 3);
  const auto input = stored<float>(A);
  const matrix b = A * x * sizes;
  owner<double> fit;
  la::least_squares(input, fit, stored<double>(b));
  for (const matrix& got :
       {solved_by<double>(la::lu(input), b), solved_by<double>(la::qr(input), b),
        solved_by<double>(la::cholesky(input), b), seen(fit)}) {
    CHECK(error_of(got * inverse_sizes, x) < 1e-6);
  }
  const matrix apart = diagonal(column_of({1e-30, 1e30}), 2, 2);
  const matrix ones = column_of({1, 1});
  CHECK(error_of(solved_by<double>(la::cholesky(stored<float>(apart)), apart * ones), ones) < 1e-6);
  CHECK(error_of(apart * solved<float>(apart, ones), ones) < 1e-6);

  owner<float> narrow;
  check_failure(failure_of([&] { la::solve(stored<double>(A), narrow, stored<double>(b)); }),
                cause::overflow, "x overflows", 0, 1);
}

TEST_CASE_TEMPLATE("singular matrices are refused, in any units", T, SCALED_VALUE_TYPES) {
  constexpr precision type = precision_of<T>;
  const auto check_refused = [&](const matrix& A, const matrix& S) {
    const matrix b = filled(A.rows, 1, 1);
    CHECK((failure_of([&] { solved<T>(A, b); }).why == cause::singular));
    CHECK((failure_of([&] { solved_by<T>(la::qr(stored<T>(A)), b); }).why == cause::singular));
    const auto kept = stored<T>(S);
    CHECK((failure_of([&] { return la::cholesky(kept); }).why == cause::not_positive_definite));
    CHECK(failure_of([&] { return la::cholesky(stored<T>(S)); }).why.has_value());
    if constexpr (!precision_of<T>.single) {
      CHECK(failure_of([&] { return la::mixed_cholesky(kept); }).why.has_value());
    }
  };
  check_refused(from_rows({{4, 9, 4}, {-3, -7, -6}, {-10, -23, -16}}),
                from_rows({{29, 24, 34}, {24, 45, 30}, {34, 30, 40}}));
  std::mt19937 random(3);
  for (unsigned trial = 0; trial < 300; ++trial) {
    CAPTURE(trial);
    const std::size_t n = 2 + trial % 7;
    const matrix thin =
        units(random, n, trial % 2 == 0 ? 0 : 20).forward * whole_matrix(type, n, n - 1, trial);
    const matrix flat = whole_matrix(type, n - 1, n, trial + 1000) *
                        units(random, n, trial % 4 < 2 ? 0 : 20).forward;
    check_refused(thin * flat, thin * adjoint(thin));
  }
}

TEST_CASE("an ill-conditioned matrix that leaves some digits is solved") {
  const auto check_solved = []<class T>(T /*type*/, const matrix& A) {
    const matrix x = filled(A.rows, 1, 1);
    const auto input = stored<T>(A);
    for (const matrix& got : {solved<T>(A, A * x), solved_by<T>(la::qr(input), A * x),
                              fitted<T>(A, A * x, A.rows), solved_by<T>(la::cholesky(input), A * x),
                              solved_by<T>(la::cholesky(stored<T>(A)), A * x)}) {
      CHECK(error_of(got, x) < 0.2);
    }
  };
  check_solved(0.0, hilbert(10));
  check_solved(0.0, positive_definite(doubles, 200, 1e13));
  check_solved(0.0F, positive_definite(precision_of<float>, 200, 1e5));
}

TEST_CASE("inverse iteration may ask for a nearly singular solve") {
  // The null vector is all ones. The second matrix leaves a pivot of exactly zero.
  const matrix nearly = from_rows({{1, -1}, {-1, 1 + 0x1p-51}});
  const matrix exactly = from_rows({{1, -1}, {-1, 1}});
  const matrix b = column_of({1, 2});
  CHECK(failure_of([&] { solved<double>(nearly, b); }).why.has_value());
  owner<double> x;
  la::solve(stored<double>(exactly), x, stored<double>(b), allow);
  for (const matrix& got :
       {seen(x), solved_by<double>(la::lu(stored<double>(nearly), allow), b),
        solved_by<double>(la::qr(stored<double>(exactly), allow), b),
        solved_by<double>(la::cholesky(stored<double>(nearly), allow), b),
        solved_by<double>(la::mixed_cholesky(stored<double>(nearly), allow), b)}) {
    CHECK(error_of((1.0 / got(0, 0)) * got, column_of({1, 1})) < 1e-12);
  }
}

TEST_CASE("mixed Cholesky refines the rows beside a penalty") {
  const matrix B = positive_definite(doubles, 40);
  const matrix x = filled(40, 2, 1) + 0.5 * random_matrix(doubles, 40, 2, 1);
  for (const double penalty : {1e12, 1e30, 1e300}) {
    const matrix A = B + diagonal(column_of({penalty, 0, penalty}), 40, 40);
    const la::mixed_cholesky factor(stored<double>(A));
    for (const matrix& wanted : {x, x * column_of({1, 0})}) {
      CHECK(error_of(solved_by<double>(factor, A * wanted), wanted) < 1e-13);
    }
  }
}

TEST_CASE("a huge row hides no asymmetry, and the empty triangle is refused") {
  const auto lopsided = stored<double>(from_rows({{1e30, 0, 0}, {0, 4, 0}, {0, 2, 5}}));
  check_failure(failure_of([&] { return la::cholesky(lopsided); }), cause::not_hermitian, "(1, 2)");
  array<double> w;
  check_throws<invalid>([&] { la::cholesky(lopsided, triangle::upper); }, {"only below", "lower"});
  check_throws<invalid>([&] { la::mixed_cholesky(lopsided.T(), triangle::lower); }, {"only above"});
  check_throws<invalid>([&] { la::eigh(lopsided, w, triangle::upper); }, {"only below"});
  const auto filler = stored<double>(triangle_of(triangle::upper, identity(3), not_a_number));
  CHECK(la::cholesky(filler, triangle::upper).log_determinant() == 0);
}

TEST_CASE("threads with their own contexts share a const factor") {
  std::mt19937 random(4);
  const matrix scales = units(random, 30, 30).forward;
  const matrix A = scales * positive_definite(doubles, 30) * transposed(scales);
  const auto share = [&](const auto& factor) {
    std::vector<std::future<bool>> threads;
    threads.reserve(4);
    for (unsigned t = 0; t < 4; ++t) {
      auto b = stored<double>(random_matrix(doubles, 30, 1 + t, t));
      threads.push_back(std::async(std::launch::async, [&factor, b = std::move(b)] {
        const spla::context ctx;
        owner<double> first;
        owner<double> x;
        factor.solve(ctx, first, b);
        for (int round = 0; round < 20; ++round) {
          factor.solve(ctx, x, b);
          if (seen(x) != seen(first)) return false;
        }
        return true;
      }));
    }
    for (auto& thread : threads) CHECK(thread.get());
  };
  share(la::lu(stored<double>(A)));
  share(la::qr(stored<double>(A)));
  share(la::cholesky(stored<double>(A)));
  share(la::mixed_cholesky(stored<double>(A)));
}

TEST_CASE("LAPACK's workspaces are worked out in 64 bits") {
  using namespace spla::detail;
  const auto check_fits = [](bool fits, const lapack_workspace& least) {
    if (fits) {
      CHECK_NOTHROW(least.require_within<std::int32_t>());
    } else {
      check_throws<invalid>([&] { least.require_within<std::int32_t>(); }, {"workspace"});
    }
  };
  check_fits(true, gesdd_workspace<double>(26000, 26000, 26000));
  check_fits(false, gesdd_workspace<double>(26800, 26800, 26800));
  check_fits(true, gesdd_workspace<double>(26800, 26800, 0));
  check_fits(false, gesdd_workspace<double>(48000, 24000, 24000));
  check_fits(false, gesdd_workspace<complex_double>(21000, 21000, 21000));
  check_fits(true, heevd_workspace<float>(32000, true));
  check_fits(false, heevd_workspace<complex_double>(32768, true));
  // A query that has wrapped, to a small size or a negative one.
  CHECK(workspace_length<std::int32_t>(2'000'000'000, 1'795'600) == 2'000'000'000);
  CHECK(workspace_length<std::int32_t>(70'000'000, -2e9) == 70'000'000);
}

}  // namespace
}  // namespace test::dense::scaling
