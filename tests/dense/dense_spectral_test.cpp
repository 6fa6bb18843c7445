#include <spla/dense.h>

#include "dense_reference.h"

namespace test::dense::spectral {
namespace {

namespace la = spla::dense;
using invalid = spla::invalid_input_exception;
constexpr precision doubles = precision_of<double>;
constexpr la::svd_options polar{.method = la::svd_method::polar};

struct decomposition {
  matrix U;
  matrix s;
  matrix Vh;
  double perturbation;
};

template <class T>
decomposition svd_of(const matrix& A, const la::svd_options& options = {}) {
  owner<T> U;
  owner<T> Vh;
  array<real_of<T>> s;
  const auto report = la::svd(stored<T>(A), U, s, Vh, options);
  return {seen(U), seen(s), seen(Vh), report.perturbation};
}

// The polar method may decompose a matrix that is as far from A as it reports.
void check_svd(precision type, const matrix& A, const decomposition& got, bool full = false) {
  const std::size_t k = std::min(A.rows, A.cols);
  REQUIRE(got.s.rows == k);
  CHECK(got.U.cols == (full ? A.rows : k));
  CHECK(got.Vh.rows == (full ? A.cols : k));
  CHECK(std::ranges::is_sorted(got.s.values, std::greater(), [](number z) { return z.real(); }));
  CHECK(got.s.values.back().real() >= 0);
  CHECK(orthogonality(type, got.U) < threshold);
  CHECK(orthogonality(type, adjoint(got.Vh)) < threshold);
  const matrix rebuilt = got.U * diagonal(got.s, got.U.cols, got.Vh.rows) * got.Vh;
  CHECK(distance(type, rebuilt, A) < threshold + got.perturbation / type.epsilon());
}

void check_eigh(precision type, const matrix& A, const matrix& w, const matrix& Q) {
  CHECK(orthogonality(type, Q) < threshold);
  CHECK(distance(type, Q * diagonal(w, A.rows, A.rows) * adjoint(Q), A) < threshold);
}

// Ascending, and of both signs.
matrix spectrum(std::size_t n, double condition) {
  matrix w = graded(n, condition);
  for (std::size_t k = 0; k < n; k += 2) w(k, 0) *= -1;
  std::ranges::sort(w.values, {}, [](number z) { return z.real(); });
  return w;
}

TEST_CASE_TEMPLATE("the SVD rebuilds a matrix of any shape", T, DENSE_VALUE_TYPES) {
  constexpr precision type = precision_of<T>;
  for (const problem& p : all_problems(type)) {
    INFO(name_of(p));
    const matrix wanted = graded(std::min(p.rows, p.cols), p.condition);
    const matrix A = with_singular_values(type, p.rows, p.cols, wanted);
    const decomposition thin = svd_of<T>(A);
    check_svd(type, A, thin);
    CHECK(thin.perturbation == 0);
    array<real_of<T>> s;
    la::svd(stored<T>(A), s);
    CHECK(distance(type, seen(s), wanted) < threshold);
    if (std::max(p.rows, p.cols) < 100) {
      check_svd(type, A, svd_of<T>(A, {.full = true}), true);
    }
  }
}

TEST_CASE_TEMPLATE("the polar SVD follows the same convention", T, DENSE_VALUE_TYPES) {
  constexpr precision type = precision_of<T>;
  for (const problem& p : all_problems(type)) {
    if (std::max(p.rows, p.cols) > 100) continue;
    INFO(name_of(p));
    const matrix A = general(type, p.rows, p.cols, p.condition);
    const decomposition thin = svd_of<T>(A, polar);
    check_svd(type, A, thin);
    CHECK(thin.perturbation < std::sqrt(type.epsilon()));
    check_svd(type, A, svd_of<T>(A, {.full = true, .method = la::svd_method::polar}), true);
    array<real_of<T>> s;
    la::svd(stored<T>(A), s, polar);
    CHECK(distance(type, seen(s), thin.s) < threshold + thin.perturbation / type.epsilon());
  }
}

TEST_CASE_TEMPLATE("both SVD methods take rank 1 and rank 0", T, DENSE_VALUE_TYPES) {
  constexpr precision type = precision_of<T>;
  const matrix A = whole_matrix(type, 60, 1, 1) * whole_matrix(type, 1, 45, 2);
  for (const la::svd_options& options : {la::svd_options(), polar}) {
    const decomposition got = svd_of<T>(A, options);
    check_svd(type, A, got);
    CHECK(std::abs(got.s(1, 0) / got.s(0, 0)) < threshold * 60 * type.epsilon() + got.perturbation);
    const decomposition zero = svd_of<T>(matrix(5, 3), options);
    CHECK(one_norm(zero.s) <= 3 * zero.perturbation);
    CHECK(orthogonality(type, zero.U) < threshold);
  }
}

TEST_CASE("the SVD of a million rows is thin by default") {
  constexpr std::size_t rows = 1'000'000;
  // Orthogonal columns of +-3, +-2 and +-1.
  std::vector<double> elements(3 * rows);
  for (std::size_t k = 0; k < elements.size(); ++k) {
    const std::size_t j = k / rows;
    elements[k] = static_cast<double>(3 - j) * (((k % rows >> j) & 1U) != 0 ? -1 : 1);
  }
  owner<double> A(rows, 3);
  spla::copy(elements, A.values);
  owner<double> U;
  owner<double> Vh;
  array<double> s;
  la::svd(A, U, s, Vh);
  CHECK(distance(doubles, seen(s), column_of({3000, 2000, 1000}), rows) < threshold);
  REQUIRE((U.num_rows == rows && U.num_cols == 3));
  const matrix last = tabulate(1, 3, [&](auto, auto j) { return double{U(rows - 1, j)}; });
  CHECK(distance(doubles, last * diagonal(seen(s), 3, 3) * seen(Vh), from_rows({{-3, -2, -1}}),
                 rows) < threshold);
}

TEST_CASE_TEMPLATE("eigh gives ascending values and orthonormal vectors", T, DENSE_VALUE_TYPES) {
  constexpr precision type = precision_of<T>;
  for (const problem& p : square_problems(type)) {
    INFO(name_of(p));
    const matrix wanted = spectrum(p.rows, p.condition);
    const matrix A = with_eigenvalues(type, wanted);
    array<real_of<T>> w;
    la::eigh(stored<T>(A), w);
    CHECK(distance(type, seen(w), wanted) < threshold);
    owner<T> Q;
    la::eigh(stored<T>(A), w, Q);
    CHECK(std::ranges::is_sorted(to_std(w)));
    check_eigh(type, A, seen(w), seen(Q));
  }
}

TEST_CASE_TEMPLATE("eigh reads one triangle, or checks that both agree", Order, row_major,
                   column_major) {
  using value = spla::complex<double>;
  constexpr precision type = precision_of<value>;
  const matrix wanted = spectrum(20, 100);
  const matrix A = with_eigenvalues(type, wanted);
  array<double> w;
  owner<value, Order> Q;
  for (const triangle part : {triangle::lower, triangle::upper}) {
    const auto half = stored<value, Order>(triangle_of(part, A, not_a_number), 2);
    la::eigh(half, w, part);
    CHECK(distance(type, seen(w), wanted) < threshold);
    la::eigh(half, w, Q, part);
    check_eigh(type, A, seen(w), seen(Q));
  }
  const auto lopsided = stored<value, Order>(triangle_of(triangle::lower, A));
  CHECK((failure_of([&] { la::eigh(lopsided, w); }).why == cause::not_hermitian));
}

TEST_CASE("the SVD and eigh take values near the ends of the range") {
  const matrix A = with_eigenvalues(doubles, spectrum(30, 100));
  for (const double scale : {1e-200, 1e200}) {
    CAPTURE(scale);
    check_svd(doubles, scale * A, svd_of<double>(scale * A));
    array<double> w;
    owner<double> Q;
    la::eigh(stored<double>(scale * A), w, Q);
    check_eigh(doubles, scale * A, seen(w), seen(Q));
  }
}

struct fit {
  std::size_t rank;
  matrix x;
};

template <class T>
fit fit_of(const matrix& A, const matrix& b, const la::least_squares_options& options = {}) {
  owner<T> x;
  const std::size_t rank = la::least_squares(stored<T>(A), x, stored<T>(b), options);
  return {rank, seen(x)};
}

TEST_CASE_TEMPLATE("least squares has small residuals in every shape", T, DENSE_VALUE_TYPES) {
  constexpr precision type = precision_of<T>;
  for (const problem& p : all_problems(type)) {
    INFO(name_of(p));
    const matrix A = general(type, p.rows, p.cols, p.condition);
    const matrix b = random_matrix(type, p.rows, 3, 3);
    const fit got = fit_of<T>(A, b);
    CHECK(got.rank == std::min(p.rows, p.cols));
    CHECK(normal_residual(type, A, got.x, b) < threshold);
    if (p.rows <= p.cols) CHECK(solve_residual(type, A, got.x, b) < threshold);
  }
}

TEST_CASE_TEMPLATE("least squares finds the rank and the shortest solution", T, DENSE_VALUE_TYPES) {
  constexpr precision type = precision_of<T>;
  const std::size_t shapes[][3] = {{40, 25, 10}, {25, 40, 10}, {30, 30, 29}, {10, 40, 10}};
  for (const auto& [rows, cols, rank] : shapes) {
    const matrix A = with_singular_values(type, rows, cols, graded(rank, 2));
    // The shortest solution is the one in the span of the rows.
    const matrix shortest = adjoint(A) * random_matrix(type, rows, 2, 4);
    const fit got = fit_of<T>(A, A * shortest);
    CHECK(got.rank == rank);
    CHECK(distance(type, got.x, shortest) < threshold);
  }
  const fit repeated = fit_of<T>(from_rows({{1, 1}, {2, 2}, {3, 3}}), column_of({5, 4, 5}));
  CHECK(repeated.rank == 1);
  CHECK(distance(type, repeated.x, column_of({1, 1})) < threshold);
  const fit zero = fit_of<T>(matrix(4, 3), filled(4, 1, 1));
  CHECK(zero.rank == 0);
  CHECK(zero.x == matrix(3, 1));
}

TEST_CASE("least squares drops singular values under its relative tolerance") {
  const matrix A = diagonal(column_of({1e6, 1e3, 1}), 4, 3);
  const matrix b = column_of({1e6, 1e3, 1, 5});
  CHECK(fit_of<double>(A, b).rank == 3);
  const fit cut = fit_of<double>(A, b, {.tolerance = 1e-4});
  CHECK(cut.rank == 2);
  CHECK(distance(doubles, cut.x, column_of({1, 1, 0})) < threshold);

  const matrix sums = hilbert(14) * filled(14, 1, 1);
  const fit got = fit_of<double>(hilbert(14), sums);
  CHECK(got.rank < 14);
  CHECK(solve_residual(doubles, hilbert(14), got.x, sums) < threshold);
}

TEST_CASE("with a tolerance, least squares sees a loss of rank that the diagonal of R hides") {
  // Ones on the diagonal and -1 above it: the smallest singular value is about 2^-n.
  const matrix A = merged(triangle::lower, identity(80), filled(80, 80, -1));
  CHECK(fit_of<double>(A, filled(80, 1, 1), {.tolerance = 1e-14}).rank == 79);
  CHECK(fit_of<double>(A, filled(80, 1, 1)).rank == 79);
}

TEST_CASE("least squares fits a line through 600000 points") {
  constexpr std::size_t rows = 600'000;
  std::vector<double> elements(2 * rows, 1);
  std::vector<double> heights(rows);
  for (std::size_t i = 0; i < rows; ++i) {
    elements[2 * i + 1] = static_cast<double>(i) / rows;
    heights[i] = 2 + 3 * elements[2 * i + 1];
  }
  owner<double, row_major> A(rows, 2);
  spla::copy(elements, A.values);
  array<double> x;
  CHECK(la::least_squares(A, x, array<double>(heights)) == 2);
  CHECK(one_norm(seen(x) - column_of({2, 3})) < 1e-10);
}

TEST_CASE_TEMPLATE("the SVD, eigh and least squares name an element that is not finite", T,
                   DENSE_VALUE_TYPES) {
  constexpr precision type = precision_of<T>;
  const matrix sevens = filled(3, 1, 7);
  auto s = stored_vector<real_of<T>>(sevens);
  auto U = stored<T>(sevens);
  auto Vh = stored<T>(sevens);
  for (const problem& p : {problem{40, 40, 10}, problem{40, 9, 10}, problem{9, 40, 10}}) {
    const bool square = p.rows == p.cols;
    const auto b = stored<T>(filled(p.rows, 1, 1));
    auto x = stored<T>(filled(p.cols, 1, 7));
    const matrix good = square ? positive_definite(type, p.rows) : general(type, p.rows, p.cols);
    for (const spoiled_matrix& bad : spoiled(type, good)) {
      const auto A = stored<T>(bad.A);
      std::vector<failure> failures{failure_of([&] { la::svd(A, s); }),
                                    failure_of([&] { la::svd(A, U, s, Vh); }),
                                    failure_of([&] { la::svd(A, U, s, Vh, polar); }),
                                    failure_of([&] { la::least_squares(A, x, b); })};
      if (square) {
        failures.push_back(failure_of([&] { la::eigh(A, s); }));
        failures.push_back(failure_of([&] { la::eigh(A, s, U); }));
      }
      for (const failure& got : failures) check_not_finite(got, bad.row, bad.column);
    }
    for (const spoiled_matrix& bad : spoiled(type, seen(b))) {
      check_not_finite(failure_of([&] { la::least_squares(stored<T>(good), x, stored<T>(bad.A)); }),
                       bad.row, bad.column);
    }
    CHECK(seen(x) == filled(p.cols, 1, 7));
  }
  for (const matrix& output : {seen(s), seen(U), seen(Vh)}) CHECK(output == sevens);
}

TEST_CASE_TEMPLATE("the SVD takes views of any layout, and leaves the input unchanged", Order,
                   row_major, column_major) {
  using value = spla::complex<double>;
  constexpr precision type = precision_of<value>;
  for (const std::size_t padding : {0, 3}) {
    for (const problem& p : {problem{7, 3, 10}, problem{3, 7, 10}}) {
      const matrix A = general(type, p.rows, p.cols);
      auto input = stored<value, Order>(transposed(A), padding);
      const auto before = to_std(input.values);
      auto U = stored<value, Order>(matrix(p.rows, 3), padding);
      auto Vh = stored<value, Order>(matrix(3, p.cols), padding);
      const std::size_t gaps = count_nan(U) + count_nan(Vh);
      array<double> s(3);
      la::svd(input.T(), spla::make_array2d_view(U), s.subarray(0, 3), spla::make_array2d_view(Vh));
      check_svd(type, A, {seen(U), seen(s), seen(Vh), 0});
      CHECK(count_nan(U) + count_nan(Vh) == gaps);
      CHECK(same_bits(to_std(input.values), before));
    }
  }
}

TEST_CASE("eigh and least squares leave their input unchanged") {
  const matrix A = positive_definite(doubles, 20);
  const matrix b = random_matrix(doubles, 20, 2, 5);
  auto input = stored<double>(A);
  auto right = stored<double>(b);
  array<double> w;
  owner<double> Q;
  owner<double> x;
  la::eigh(input, w, Q);
  la::least_squares(input, x, right);
  CHECK(seen(input) == A);
  CHECK(seen(right) == b);
  la::least_squares(input, right, right);
  CHECK(seen(right) == seen(x));
}

TEST_CASE("views that do not fit are refused before any output is written") {
  const auto tall = stored<double>(general(doubles, 4, 3));
  const auto square = stored<double>(identity(3));
  auto U = stored<double>(filled(4, 3, 7));
  auto Vh = stored<double>(filled(3, 3, 7));
  auto s = stored_vector<double>(filled(3, 1, 7));
  CHECK_THROWS_AS(la::svd(tall, s.subarray(0, 2)), invalid);
  CHECK_THROWS_AS(la::svd(tall, U.block(0, 0, 4, 3), s, Vh.block(0, 0, 2, 3)), invalid);
  CHECK_THROWS_AS(la::svd(tall, U.block(0, 0, 4, 3), s, Vh.block(0, 0, 3, 3), {.full = true}),
                  invalid);
  CHECK_THROWS_AS(la::eigh(tall, s), invalid);
  CHECK_THROWS_AS(la::eigh(square, s, U.block(0, 0, 4, 3)), invalid);
  CHECK_THROWS_AS(la::least_squares(tall, Vh, square), invalid);
  CHECK(seen(U) == filled(4, 3, 7));
  CHECK(seen(Vh) == filled(3, 3, 7));
  CHECK(seen(s) == filled(3, 1, 7));
}

TEST_CASE("the SVD, eigh and least squares take size 0") {
  const decomposition thin = svd_of<double>(matrix(3, 0));
  CHECK(thin.U == matrix(3, 0));
  CHECK(thin.s.rows == 0);
  CHECK(thin.Vh == matrix());
  CHECK(svd_of<double>(matrix(3, 0), {.full = true}).U == identity(3));
  CHECK(svd_of<double>(matrix(0, 3), {.full = true}).Vh == identity(3));

  array<double> w(2);
  owner<double> Q(2, 2);
  la::eigh(owner<double>(), w, Q);
  CHECK(w.empty());
  CHECK(seen(Q) == matrix());

  const fit no_rows = fit_of<double>(matrix(0, 3), matrix(0, 1));
  CHECK(no_rows.rank == 0);
  CHECK(no_rows.x == matrix(3, 1));
  CHECK(fit_of<double>(matrix(3, 0), filled(3, 1, 1)).x == matrix(0, 1));
}

TEST_CASE("two runs of the SVD and of eigh give the same bits") {
  const matrix A = with_eigenvalues(doubles, spectrum(150, 1e3));
  std::vector<matrix> runs[2];
  for (auto& run : runs) {
    const decomposition got = svd_of<double>(A);
    array<double> w;
    owner<double> Q;
    la::eigh(stored<double>(A), w, Q);
    run = {got.U, got.s, got.Vh, seen(w), seen(Q)};
  }
  CHECK(runs[0] == runs[1]);
}

}  // namespace
}  // namespace test::dense::spectral
