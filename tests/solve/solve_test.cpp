// spla::solve and spla::solver.
#include <spla/solve.h>

#include <complex>
#include <sstream>

#include "flow_systems.h"
#include "pivoting_reference.h"
#include "square_reference.h"

namespace test::solving {
namespace {

using namespace pivoting;
using enum spla::solve_method;
using cause = spla::numerical_cause;
using complex = std::complex<double>;
using list = entry_list<double>;
using matrix = spla::csr_matrix<int, double, space>;
using methods = std::vector<spla::solve_method>;
using reals = std::vector<double>;

const spla::solve_options no_factor{.max_factor_flops = 0};

methods methods_of(const spla::solve_report& report) {
  methods tried;
  for (const auto& attempt : report.attempts) tried.push_back(attempt.method);
  return tried;
}

template <class T>
std::vector<T> random_vector(std::mt19937& random, std::size_t size) {
  std::vector<T> elements(size);
  for (T& element : elements) element = random_value<T>(random);
  return elements;
}

// Solves for a known x, and checks the answer and what the report says of it.
template <class T>
spla::solve_report check_known(std::mt19937& random, const entry_list<T>& A,
                               const spla::solve_options& options = {}) {
  const auto expected = random_vector<T>(random, A.cols);
  const array<T> b = A.times(expected);
  array<T> x;
  const spla::solve_report report = spla::solve(A.csr(), x, b, options);
  std::vector<exact> errors = exact_elements(x);
  for (std::size_t i = 0; i < errors.size(); ++i) errors[i] -= exactly(expected[i]);
  CHECK(backward_error(exact_entries(A.csr()), x, b) < 1e-13);
  CHECK(largest_of(errors) <= 10 * report.error_estimate);
  CHECK(report.error_estimate < 1e-7);
  CHECK(!report.is_singular);
  return report;
}

template <class Call>
cause cause_of(const Call& call) {
  try {
    call();
  } catch (const spla::numerical_exception& error) {
    return error.cause();
  }
  FAIL_CHECK("nothing was thrown");
  return cause::overflow;
}

// Each of `parts` grids floats free. The weights are not whole, so the row sums are rounding
// errors.
list floating_grids(std::mt19937& random, int side, int parts) {
  const int size = side * side * parts;
  list A{static_cast<std::size_t>(size), static_cast<std::size_t>(size), {}};
  for (int k = 0; k < size; ++k) {
    if (k % side != 0) join(A, k, k - 1, std::abs(random_value<double>(random)));
    if (k / side % side != 0) join(A, k, k - side, std::abs(random_value<double>(random)));
  }
  return A;
}

list with_wind(list A) {
  for (auto& e : A.entries) {
    if (e.column != e.row) e.value *= e.column < e.row ? 1.4 : 0.6;
  }
  return A;
}

list random_rectangle(std::mt19937& random, int rows, int cols) {
  list A{static_cast<std::size_t>(rows), static_cast<std::size_t>(cols), {}};
  for (int k = 0; k < std::max(rows, cols); ++k) {
    A.entries.push_back({k % rows, k % cols, 4 * random_value<double>(random)});
    A.entries.push_back(
        {k % rows, (k + 1 + below(random, 9)) % cols, random_value<double>(random)});
  }
  return A;
}

// norm(A^T (b - A x)) / norm(A^T b)
double normal_residual(const list& A, const array<double>& x, reals b) {
  const auto transpose = flipped(exact_entries(A.csr()), false);
  const double whole = norm_of(transpose.times(exact_elements(b)));
  const reals product = A.times(to_std(x));
  for (std::size_t i = 0; i < b.size(); ++i) b[i] -= product[i];
  return norm_of(transpose.times(exact_elements(b))) / whole;
}

TEST_CASE("solve: the method follows the matrix") {
  std::mt19937 random(1);
  const list grid = laplacian<double>(20, 20);
  list shifted = grid;
  for (int i = 0; i < 400; ++i) shifted.entries.push_back({i, i, -0.7});
  CHECK(methods_of(check_known(random, grid)) == methods{cholesky});
  CHECK(methods_of(check_known(random, scaled(grid, -1))) == methods{ldlt});
  CHECK(methods_of(check_known(random, shifted)) == methods{cholesky, ldlt});
  CHECK(methods_of(check_known(random, with_wind(grid))) == methods{lu});
  CHECK(methods_of(check_known(random, grid, no_factor)) == methods{multigrid_cg});
  CHECK(methods_of(check_known(random, scaled(grid, -1), no_factor)) == methods{multigrid_cg});
  CHECK(methods_of(check_known(random, with_wind(grid), no_factor)) == methods{multigrid_bicgstab});
  CHECK(methods_of(check_known(random, dominant_matrix<double>(random, 300, false), no_factor)) ==
        methods{ilu_bicgstab});
  list rotated = with_wind(grid);
  for (auto& entry : rotated.entries) entry.row = (entry.row + 200) % 400;
  CHECK(methods_of(check_known(random, rotated, no_factor)) == methods{lu, ilut_bicgstab});
  for (const double peclet : {0, 3}) {
    CHECK(methods_of(check_known(random, staggered_flow(10, {.peclet = peclet}), no_factor)) ==
          methods{saddle_bicgstab});
  }
  CHECK(
      check_known(random, random_matrix<complex>(1, random, shape::symmetric, 80, 3, 20)).method ==
      ldlt);
  CHECK(
      check_known(random, random_matrix<complex>(1, random, shape::hermitian, 80, 3, 20)).method ==
      ldlt);
  CHECK(check_known(random, random_matrix<complex>(1, random, shape::general, 80, 3, 20)).method ==
        lu);

  std::ostringstream text;
  text << check_known(random, shifted);
  CHECK(text.str().starts_with("cholesky, since A is symmetric"));
  CHECK(text.str().find("not positive definite") != std::string::npos);
}

TEST_CASE("solve: any format, integers, several right-hand sides, and x in b's place") {
  const auto A = entry_list<int>{2, 2, {{0, 1, 2}, {1, 0, 4}, {1, 1, 1}}};
  array<double> x{4.0, 6.0};
  spla::solve(A.coo(), x, x);
  CHECK(to_std(x) == reals{1, 2});
  x = array<double>{8.0, 4.0};
  const matrix real = A.csr();
  spla::solve(spla::transposed(real), x, x);
  CHECK(to_std(x) == reals{1, 2});

  const spla::array2d<double, space> B(A.csr());
  spla::array2d<double, space> X;
  CHECK(spla::solve(B, X, B).attempts.size() == 2);
  CHECK(to_std(X.values) == reals{1, 0, 0, 1});

  array<double> none;
  CHECK(spla::solve(matrix(), none, none).attempts.empty());
  spla::solve(matrix(A.csr()), x, array<double>(2));
  CHECK(to_std(x) == reals{0, 0});
}

TEST_CASE("solve: bad input is named, and x is left as it was") {
  array<double> x(2, 7);
  const matrix A = laplacian<double>(2).csr();
  check_throws<spla::invalid_input_exception>([&] { spla::solve(A, x, array<double>(3)); },
                                              {"solve", "b"});
  CHECK(cause_of([&] { spla::solve(A, x, array<double>(2, NAN)); }) == cause::not_finite);
  CHECK(cause_of([&] { spla::solve(scaled(laplacian<double>(2), HUGE_VAL).csr(), x, x); }) ==
        cause::not_finite);
  CHECK(cause_of([&] { spla::solve(list{2, 2, {}}.csr(), x, x); }) == cause::inconsistent);
  CHECK(to_std(x) == reals{7, 7});

  array<double> y(900);
  check_throws<spla::numerical_exception>(
      [&] {
        spla::solve(with_wind(laplacian<double>(30, 30)).csr(), y, array<double>(900, 1),
                    {.iteration_limit = 1, .max_factor_flops = 0});
      },
      {"ilut_bicgstab", "multigrid_bicgstab: iteration_limit", "ilu_bicgstab: iteration_limit",
       "lu: its factor", "cgls"});
}

TEST_CASE("solve: an iteration does not pass off a huge x for an inconsistent flow") {
  std::mt19937 random(3);
  const list K = staggered_flow(8, {.fixes_pressure = false});
  for (const double leak : {1e-4, 1e-3}) {
    reals b = K.times(random_vector<double>(random, K.rows));
    b.back() += leak;
    array<double> x;
    CHECK_THROWS_AS(spla::solve(K.csr(), x, array<double>(b), no_factor),
                    spla::numerical_exception);
  }
}

TEST_CASE("property: solve is right in any units and order") {
  std::mt19937 random(2);
  for (unsigned seed = 0; seed < 12; ++seed) {
    CAPTURE(seed);
    const shape kind = seed % 3 == 0 ? shape::general : shape::hermitian;
    const list plain = seed % 3 == 1 ? laplacian<double>(8, 8)
                                     : random_matrix<double>(seed, random, kind, 64, 3, 20);
    const matrix A = disguised(random, plain, kind, 20).csr();
    const array<double> b = random_vector<double>(random, 64);
    array<double> x;
    CHECK(!spla::solve(A, x, b).is_singular);
    CHECK(componentwise_error(exact_entries(A), x, b) < 1e-13);
  }
}

TEST_CASE("solve: an entry that is tiny beside the diagonal may still matter") {
  array<double> x;
  spla::solve(list{2, 2, {{0, 0, 1e40}, {0, 1, 1}, {1, 1, 1}}}.csr(), x, array<double>{2.0, 1.0});
  CHECK(to_std(x)[0] * 1e40 == doctest::Approx(1));
}

TEST_CASE("solve: heavy rows do not hide light ones in least squares") {
  list A = diagonal_matrix(reals(1000, 1));
  A.rows = 1500;
  reals b(1500, 1e12);
  reals expected(1000);
  for (int j = 0; j < 1000; ++j) {
    A.entries.push_back({1000 + j / 2, j, 1e12});
    b[j] = expected[j] = j % 2;
  }
  array<double> x;
  CHECK(spla::solve(A.csr(), x, array<double>(b)).method == augmented_ldlt);
  CHECK(distance(to_std(x), expected) < 1e-12);
}

TEST_CASE("solve: values that are fixed by a penalty") {
  std::mt19937 random(3);
  for (const auto& options : {spla::solve_options(), no_factor})
    check_known(random, penalised_grid(24, 1e30), options);
}

TEST_CASE("solve: a singular system is solved if it is consistent, and named if it is not") {
  std::mt19937 random(4);
  for (const int parts : {1, 3}) {
    for (const auto& options : {spla::solve_options(), no_factor}) {
      CAPTURE(parts);
      CAPTURE(options.max_factor_flops);
      const list A = floating_grids(random, 18, parts);
      reals b = A.times(random_vector<double>(random, A.cols));
      array<double> x;
      const auto report = spla::solve(A.csr(), x, array<double>(b), options);
      CHECK((report.is_singular || report.method == multigrid_cg));
      CHECK(relative_residual(A.csr(), x, b) < 1e-11);
      b.back() += 1e-9;
      spla::solve(A.csr(), x, array<double>(b), options);
      CHECK(relative_residual(A.csr(), x, b) < 1e-8);
      b.back() += 0.01;
      CHECK(cause_of([&] { spla::solve(A.csr(), x, array<double>(b), options); }) ==
            cause::inconsistent);
    }
  }
}

TEST_CASE("property: unsymmetric singular systems, of any rank") {
  std::mt19937 random(5);
  for (int seed = 0; seed < 12; ++seed) {
    CAPTURE(seed);
    // The last rows repeat the first ones.
    const int repeated = 1 + seed % 4;
    list A = random_matrix<double>(seed, random, shape::general, 40, 3, 20);
    std::erase_if(A.entries, [&](const auto& e) { return e.row >= 40 - repeated; });
    for (const auto& e : std::vector(A.entries)) {
      if (e.row < repeated) A.entries.push_back({39 - e.row, e.column, 3 * e.value});
    }
    reals b = A.times(random_vector<double>(random, 40));
    array<double> x;
    CHECK(spla::solve(A.csr(), x, array<double>(b)).is_singular);
    CHECK(relative_residual(A.csr(), x, b) < 1e-10);
    b.back() += 0.01;
    CHECK(cause_of([&] { spla::solve(A.csr(), x, array<double>(b)); }) == cause::inconsistent);
  }
}

TEST_CASE("solve: the error estimate covers a fit with nearly equal columns") {
  const reals misfit{1, -3, 3, -1};  // orthogonal to both columns
  for (int bits = 20; bits <= 34; ++bits) {
    CAPTURE(bits);
    const double gap = std::ldexp(1.0, -bits);
    list A{4, 2, {}};
    reals b;
    for (int i = 0; i < 4; ++i) {
      A.entries.insert(A.entries.end(), {{i, 0, 1}, {i, 1, 1 + i * gap}});
      b.push_back(3 + 2 * i * gap + misfit[i]);
    }
    array<double> x;
    const auto report = spla::solve(A.csr(), x, array<double>(b));
    CHECK(std::abs(to_std(x)[1] - 2) <= report.error_estimate * largest_of(exact_elements(x)));
  }
}

TEST_CASE("solve: a rectangular matrix gives least squares, and a wide one the least x") {
  std::mt19937 random(6);
  for (const auto& [size, options, expected] :
       {std::tuple(20, spla::solve_options(), dense_qr),
        std::tuple(700, spla::solve_options(), augmented_ldlt), std::tuple(100, no_factor, cgls)}) {
    CAPTURE(size);
    const list tall = random_rectangle(random, 2 * size, size);
    const reals b = random_vector<double>(random, tall.rows);
    array<double> x;
    CHECK(methods_of(spla::solve(tall.csr(), x, array<double>(b), options)) == methods{expected});
    CHECK(normal_residual(tall, x, b) < 1e-12);

    // The least x is in the range of the transpose.
    const reals least = tall.times(random_vector<double>(random, tall.cols));
    const list wide = adjoint_of(tall);
    x.clear();
    CHECK(spla::solve(wide.csr(), x, array<double>(wide.times(least)), options).method == expected);
    CHECK(distance(to_std(x), least) < 1e-9);
  }
}

TEST_CASE("solve: least squares with dependent columns says so") {
  std::mt19937 random(7);
  list A = random_rectangle(random, 9000, 3000);
  ++A.cols;
  for (const auto& e : std::vector(A.entries)) {
    if (e.column < 2) A.entries.push_back({e.row, 3000, e.value});
  }
  const reals b = random_vector<double>(random, A.rows);
  array<double> x;
  const auto report = spla::solve(A.csr(), x, array<double>(b));
  CHECK(report.method == augmented_ldlt);
  CHECK(report.is_singular);
  CHECK(normal_residual(A, x, b) < 1e-12);
}

TEST_CASE("a solver follows each change of values, symmetry, pattern and shape") {
  std::mt19937 random(8);
  const list grid = laplacian<double>(9, 9);
  spla::solver solver(grid.csr());
  const auto check = [&](const list& A, const methods& expected, bool is_as_last) {
    const reals wanted = random_vector<double>(random, A.cols);
    array<double> x;
    const auto report = solver.solve(A.csr(), x, array<double>(A.times(wanted)));
    CHECK(distance(to_std(x), wanted) < 1e-11);
    CHECK(methods_of(report) == expected);
    CHECK((report.attempts.front().why == "it solved the last system") == is_as_last);
  };
  list shifted = grid;
  for (int i = 0; i < 81; ++i) shifted.entries.push_back({i, i, -0.7});
  check(grid, {cholesky}, false);
  check(grid, {cholesky}, true);
  check(scaled(grid, 3), {cholesky}, true);
  check(shifted, {cholesky, ldlt}, true);
  check(shifted, {ldlt}, true);
  check(with_wind(grid), {lu}, false);
  check(laplacian<double>(7), {cholesky}, false);
  check(random_rectangle(random, 12, 5), {dense_qr}, false);

  array<double> x;
  CHECK_THROWS(solver.solve(floating_grids(random, 3, 1).csr(), x, array<double>(9, 1)));
  CHECK(solver.report().attempts.back().failure.find("inconsistent") != std::string::npos);
  check(grid, {cholesky}, false);
}

}  // namespace
}  // namespace test::solving
