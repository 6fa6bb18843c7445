// Eigensolvers, against spectra that are known in closed form.
#include <spla/array2d.h>
#include <spla/eigen/arnoldi.h>
#include <spla/eigen/lanczos.h>
#include <spla/eigen/lobpcg.h>
#include <spla/eigen/spectral_radius.h>
#include <spla/precond/ic0.h>

#include <numbers>
#include <numeric>

#include "square_reference.h"

namespace eigen_test {
namespace {

namespace eigen = spla::eigen;
using spla::invalid_input_exception;
using spla::stop_reason;
using test::complex_double;
using test::distance;
using list = test::entry_list<double>;
using reals = std::vector<double>;

template <class T>
using columns = spla::array2d<T, test::space, spla::column_major>;

using sparse = spla::csr_matrix<int, double, test::space>;

template <class Last>
concept ends_lobpcg = requires(sparse A, reals values, columns<double> X, Last last) {
  eigen::lobpcg(spla::context(), A, values, X, last);
};

template <class Steps>
concept counts_ritz_steps = requires(sparse A, Steps k) { eigen::ritz_spectral_radius(A, k); };

static_assert(ends_lobpcg<bool> && !ends_lobpcg<double>, "a tolerance is not `largest`");
static_assert(counts_ritz_steps<int> && !counts_ritz_steps<bool>);

// From one end inwards.
reals laplacian_values(int width, int height, std::size_t count, bool largest) {
  const auto along = [](int mode, int size) {
    return 2 - 2 * std::cos(std::numbers::pi * (mode + 1) / (size + 1));
  };
  reals values;
  for (int i = 0; i < width * height; ++i) {
    values.push_back(along(i % width, width) + (height > 1 ? along(i / width, height) : 0));
  }
  std::ranges::sort(values);
  if (largest) std::ranges::reverse(values);
  values.resize(count);
  return values;
}

list diagonal_matrix(const reals& values) {
  list A{values.size(), values.size(), {}};
  for (int i = 0; i < static_cast<int>(values.size()); ++i) A.entries.push_back({i, i, values[i]});
  return A;
}

reals divided(reals values, double scale) {
  for (double& value : values) value /= scale;
  return values;
}

// Checks that the vectors are orthonormal, and that the result tells their true residuals.
template <class T>
void check_pairs(const test::entry_list<T>& A, const reals& values, const columns<T>& X,
                 const eigen::result& result) {
  REQUIRE(X.num_cols == values.size());
  reals residuals;
  for (std::size_t j = 0; j < values.size(); ++j) {
    const auto x = test::to_std(X.column(j));
    for (std::size_t i = 0; i <= j; ++i) {
      CHECK(std::abs(test::inner_product(test::to_std(X.column(i)), x) - T(i == j)) < 1e-13);
    }
    auto r = A.times(x);
    for (std::size_t i = 0; i < r.size(); ++i) r[i] -= values[j] * x[i];
    residuals.push_back(std::sqrt(std::real(test::inner_product(r, r))));
  }
  CHECK(distance(result.residual_norms, residuals) < 1e-13);
  CHECK(result.residual_norm == std::ranges::max(result.residual_norms));
  if (result.converged()) CHECK(result.residual_norm < 1e-7);
}

TEST_CASE_TEMPLATE("Lanczos and LOBPCG find a Laplacian's double eigenvalues twice", T, double,
                   complex_double) {
  const auto A = test::laplacian<T>(7, 7);
  for (const bool largest : {true, false}) {
    const reals expected = laplacian_values(7, 7, 3, largest);
    reals values(3);
    columns<T> X;
    auto result = eigen::lanczos(A.csr(), values, X, {.largest = largest, .basis_size = 18});
    CHECK(result.converged());
    CHECK(result.iterations > 1);
    CHECK(distance(values, expected) < 1e-13);
    check_pairs(A, values, X, result);

    X = columns<T>(49, 3, T(1));  // dependent, and orthogonal to some of what is wanted
    values.clear();
    result = eigen::lobpcg(A.csr(), values, X, largest);
    CHECK(result.converged());
    CHECK(distance(values, expected) < 1e-12);
    check_pairs(A, values, X, result);
  }
}

TEST_CASE("tridiagonal eigenvalues are found when they differ only by rounding") {
  std::mt19937 random(2);
  for (int trial = 0; trial < 2000; ++trial) {
    const int size = 2 + test::below(random, 4);
    const double centre = 1 + test::below(random, 8) / 8.0;
    reals diagonal(size);
    reals beside(size);
    for (double& element : diagonal) element = centre + test::below(random, 3) * 0x1p-52;
    for (double& element : beside) element = test::below(random, 200) * 0x1p-57;
    const auto values = spla::detail::tridiagonal_eigenvalues(diagonal, beside);
    REQUIRE(distance(values, reals(size, centre)) < 1e-14);
  }
}

TEST_CASE("eigensolvers take every share of a small matrix's eigenvalues") {
  for (const int size : {1, 2, 5}) {
    const auto A = test::laplacian<double>(size);
    for (int count = 0; count <= size; ++count) {
      const reals expected = laplacian_values(size, 1, count, true);
      reals values(count);
      CHECK(eigen::lanczos(A.csr(), values, {}).converged());
      CHECK(distance(values, expected) < 1e-14);
      columns<double> X(size, count);
      CHECK(eigen::lobpcg(A.csr(), values, X).converged());
      CHECK(distance(values, expected) < 1e-12);
    }
  }
}

TEST_CASE("eigensolvers go on past an invariant subspace") {
  reals few(80, 1);
  few[3] = few[40] = few[77] = 5;
  few[9] = 2;
  for (const reals& diagonal : {few, reals(80, -3), reals(80, 0)}) {
    const auto A = diagonal_matrix(diagonal);
    reals expected = diagonal;
    std::ranges::sort(expected, std::greater{});
    expected.resize(5);
    reals values(5);
    columns<double> X;
    auto result = eigen::lanczos(A.csr(), values, X, {.basis_size = 25});
    CHECK(result.converged());
    CHECK(distance(values, expected) < 1e-13);
    check_pairs(A, values, X, result);

    X = columns<double>(80, 5);
    result = eigen::lobpcg(A.csr(), values, X);
    CHECK(result.converged());
    CHECK(distance(values, expected) < 1e-13);
    check_pairs(A, values, X, result);
  }
}

TEST_CASE("eigensolvers and estimates do not depend on the scale") {
  const auto A = test::laplacian<double>(20);
  const reals expected = laplacian_values(20, 1, 2, false);
  const double radius = laplacian_values(20, 1, 1, true)[0];
  for (const double scale : {1e-280, 1e280}) {
    const auto B = test::scaled(A, scale).csr();
    reals values(2);
    CHECK(eigen::lanczos(B, values, {.largest = false, .basis_size = 12}).converged());
    CHECK(distance(divided(values, scale), expected) < 1e-13);
    columns<double> X(20, 2);
    CHECK(eigen::lobpcg(B, values, X, false).converged());
    CHECK(distance(divided(values, scale), expected) < 1e-12);
    for (const bool symmetric : {false, true}) {
      CHECK(eigen::ritz_spectral_radius(B, 30, symmetric) / scale == doctest::Approx(radius));
    }
    CHECK(eigen::estimate_rho_Dinv_A(B) == doctest::Approx(radius / 2));
    CHECK(eigen::disks_spectral_radius(B) / scale == doctest::Approx(4));
    CHECK(eigen::estimate_spectral_radius(B) / scale < radius);
    CHECK(eigen::estimate_spectral_radius(B) / scale > 0.9 * radius);
    CHECK(eigen::estimate_spectral_radius(B, 2) < eigen::estimate_spectral_radius(B));
  }
}

TEST_CASE("Lanczos works in float, on vectors longer than one partial sum") {
  constexpr int size = 4500;
  test::entry_list<float> A{size, size, {}};
  for (int i = 0; i < size; ++i) A.entries.push_back({i, i, 1e30F / static_cast<float>(size - i)});
  test::array<float> values(2);
  CHECK(eigen::lanczos(A.csr(), values, {.basis_size = 10}).converged());
  CHECK(distance(test::to_std(values), std::vector<float>{1e30F, 5e29F}) < 1e-6);
}

TEST_CASE("eigensolvers say when they have not converged") {
  const auto A = test::laplacian<double>(60);
  reals values(1);
  columns<double> X;
  auto result = eigen::lanczos(A.csr(), values, X, {.iteration_limit = 2, .basis_size = 6});
  CHECK(result.reason == stop_reason::iteration_limit);
  CHECK(result.iterations == 2);
  check_pairs(A, values, X, result);

  spla::monitor<double> monitor(values, 3, 1e-10);
  result = eigen::lobpcg(A.csr(), values, X, monitor);
  CHECK(result.reason == stop_reason::iteration_limit);
  CHECK(!monitor.converged());
  CHECK(monitor.iteration_count() == 3);
  CHECK(monitor.residual_norm() == result.residual_norm);
  check_pairs(A, values, X, result);
  monitor.set_callback([](std::size_t steps, double /*norm*/) { return steps == 2; });
  CHECK(eigen::lobpcg(A.csr(), values, X, monitor).reason == stop_reason::stopped);
  CHECK(eigen::lobpcg(spla::context(), A.csr(), values, X, spla::monitor<double>(values, 1, 1e-14))
            .iterations == 1);

  auto small = test::laplacian<double>(9);
  for (const double tolerance : {1e-30, 0.0}) {
    CHECK(eigen::lanczos(small.csr(), values, {.tolerance = tolerance}).reason ==
          stop_reason::stagnation);
  }
  small.entries.push_back({0, 8, 1});  // no longer symmetric
  result = eigen::lanczos(small.csr(), values, X, {});
  CHECK(!result.converged());
  check_pairs(small, values, X, result);
}

TEST_CASE("a pair is judged against its own eigenvalue, whatever else A holds") {
  for (const double outlier : {1e6, 1e12, 1e30}) {
    CAPTURE(outlier);
    reals diagonal(100);
    std::iota(diagonal.begin(), diagonal.end(), 0);
    diagonal[0] = outlier;
    const auto A = diagonal_matrix(diagonal).csr();
    reals values(1);
    columns<double> X(100, 1);
    CHECK(eigen::lobpcg(A, values, X, false).converged());
    CHECK(values[0] == doctest::Approx(1).epsilon(1e-12));
    // Lanczos cannot keep the rounding errors of the outlier out of the other rows.
    const bool has_converged = eigen::lanczos(A, values, {.largest = false}).converged();
    CHECK(has_converged == (outlier == 1e6));
    if (has_converged) CHECK(values[0] == doctest::Approx(1).epsilon(1e-9));
  }
}

TEST_CASE("an eigenvalue of zero converges") {
  list chain{30, 30, {}};
  for (int i = 1; i < 30; ++i) {
    chain.entries.insert(chain.entries.end(),
                         {{i, i, 1}, {i - 1, i - 1, 1}, {i, i - 1, -1}, {i - 1, i, -1}});
  }
  reals steps(30);
  std::iota(steps.begin(), steps.end(), 0);
  for (const list& A : {chain, diagonal_matrix(steps)}) {
    reals values(1);
    CHECK(eigen::lanczos(A.csr(), values, {.largest = false, .basis_size = 12}).converged());
    CHECK(std::abs(values[0]) < 1e-12);
    CHECK(eigen::lobpcg(A.csr(), values, columns<double>(30, 1), false).converged());
    CHECK(std::abs(values[0]) < 1e-12);
  }
}

TEST_CASE("guesses that are inner eigenvectors do not pass for the extreme ones") {
  for (const auto& [size, count] : {std::pair{3, 1}, {40, 1}, {40, 3}}) {
    reals diagonal(size);
    std::iota(diagonal.begin(), diagonal.end(), 1);
    for (const bool largest : {false, true}) {
      columns<double> X(size, count);
      for (int j = 0; j < count; ++j) X(j + count, j) = 1;
      reals values;
      CHECK(eigen::lobpcg(diagonal_matrix(diagonal).csr(), values, X, largest).converged());
      for (int j = 0; j < count; ++j)
        CHECK(values[j] == doctest::Approx(largest ? size - j : j + 1));
    }
  }
}

TEST_CASE("a guess does not hide an eigenvalue that lies just beyond its own") {
  reals diagonal{1, 1.0002};
  for (int i = 2; i < 1000; ++i) diagonal.push_back(2 + i / 1000.0);
  columns<double> X(1000, 1);
  X(1, 0) = 1;
  reals values(1);
  spla::monitor<double> monitor(values);
  CHECK(eigen::lobpcg(diagonal_matrix(diagonal).csr(), values, X, monitor, false).converged());
  CHECK(values[0] == doctest::Approx(1).epsilon(1e-5));
}

TEST_CASE("rounding errors in a penalty's row do not excuse a wrong eigenvalue") {
  constexpr int size = 300;
  auto chain = test::laplacian<float>(size);
  chain.entries.insert(chain.entries.end(), {{0, 0, 1e8F}, {size - 1, size - 1, -1.0F}});
  columns<float> X(size, 1);
  std::vector<float> values(1);
  const bool has_converged = eigen::lobpcg(chain.csr(), values, X, false).converged();
  const double expected = 2 - 2 * std::cos(std::numbers::pi / (2 * size - 1));
  CHECK((!has_converged || std::abs(values[0] / expected - 1) < 0.02));
}

TEST_CASE("short runs of LOBPCG go on from each other") {
  const auto A = test::laplacian<double>(30).csr();
  reals values(1);
  columns<double> X(30, 1);
  spla::monitor<double> monitor(values, 20, 1e-8);
  for (int run = 0; run < 100 && !monitor.converged(); ++run) {
    eigen::lobpcg(A, values, X, monitor, false);
  }
  CHECK(monitor.converged());
  CHECK(distance(values, laplacian_values(30, 1, 1, false)) < 1e-13);
}

TEST_CASE("CUSP's spellings give ascending values and an absolute tolerance") {
  const auto A = test::laplacian<double>(40);
  for (const auto part : {eigen::LA, eigen::SA}) {
    eigen::lanczos_options<double> options;
    options.eigPart = part;
    options.tol = 1e-9;
    options.computeEigVecs = true;
    reals expected = laplacian_values(40, 1, 3, part == eigen::LA);
    std::ranges::sort(expected);
    reals values(3);
    columns<double> X;
    const auto result = eigen::lanczos(A.csr(), values, X, options);
    CHECK(distance(values, expected) < 1e-13);
    check_pairs(A, values, X, result);
  }
  reals value(1);
  spla::monitor<double> monitor(value, 500, 1e-4);
  CHECK(eigen::lobpcg(test::scaled(A, 1e5).csr(), value, columns<double>(40, 1), monitor)
            .residual_norm <= 1e-4);
}

TEST_CASE("a preconditioner speeds LOBPCG up, and is itself an operator") {
  const auto A = test::laplacian<double>(50).csr();
  const spla::precond::ic0 inverse(A);
  const reals expected = laplacian_values(50, 1, 1, false);
  test::array<double> x(50, 1);
  test::array<double> values;
  spla::monitor<double> monitor(x, 15, 1e-10);
  CHECK(!eigen::lobpcg(A, values, x, monitor, false).converged());
  CHECK(eigen::lobpcg(A, values, x, monitor, inverse, false).converged());
  CHECK(monitor.converged());
  CHECK(distance(test::to_std(values), expected) < 1e-14);
  CHECK(eigen::lanczos(inverse, values, {.basis_size = 12}).converged());
  CHECK(distance(test::to_std(values), reals{1 / expected[0]}) < 1e-12);
}

TEST_CASE_TEMPLATE("Arnoldi's matrix has the spectrum of one that is not Hermitian", T, double,
                   complex_double) {
  std::mt19937 random(1);
  for (const int size : {1, 2, 9}) {
    // A shift that closes a cycle, whose eigenvalues all have the modulus 2.
    const auto rows = static_cast<std::size_t>(size);
    test::entry_list<T> cycle{rows, rows, {}};
    for (int i = 0; i < size; ++i) cycle.entries.push_back({i, (i + 1) % size, T(2)});
    CHECK(eigen::ritz_spectral_radius(cycle.csr(), 50) == doctest::Approx(2).epsilon(1e-12));

    auto triangle = test::dominant<T>(random, size, 4, false);
    std::erase_if(triangle.entries, [](const auto& e) { return e.row >= e.column; });
    for (int i = 0; i < size; ++i) triangle.entries.push_back({i, i, T(3 - i)});
    const auto a = test::table_of(triangle);
    spla::array2d<T, spla::host_memory> H;
    CHECK(eigen::arnoldi(triangle.csr(), H, 50) == 0);
    REQUIRE(H.num_rows == rows);
    T trace_gap{};
    double radius = 0;
    for (int i = 0; i < size; ++i) {
      trace_gap += H(i, i) - a[i][i];
      radius = std::max(radius, std::abs(a[i][i]));
      for (int j = 0; j + 1 < i; ++j) CHECK(H(i, j) == T());
    }
    CHECK(std::abs(trace_gap) < 1e-12);
    CHECK(eigen::ritz_spectral_radius(triangle.csr(), 50) == doctest::Approx(radius));
  }
}

TEST_CASE("Arnoldi stops at k steps or at an invariant subspace") {
  columns<double> H;
  const auto A = diagonal_matrix({1, 1, 1, 4, 4, -6, -6, -6}).csr();
  CHECK(eigen::arnoldi(A, H) == 0);
  CHECK(H.num_rows == 3);
  const double below = H(2, 1);
  CHECK(eigen::arnoldi(A, H, 2) == below);
  CHECK(H.num_cols == 2);
  CHECK(eigen::ritz_spectral_radius(A, 8, true) == doctest::Approx(6));
  for (const auto& zero : {list{0, 0, {}}, list{3, 3, {}}}) {
    CHECK(eigen::estimate_spectral_radius(zero.csr()) == 0);
    CHECK(eigen::ritz_spectral_radius(zero.csr()) == 0);
    CHECK(eigen::ritz_spectral_radius(zero.csr(), 5, true) == 0);
  }
}

TEST_CASE("the radius of the Jacobi matrix is found however uneven the diagonal is") {
  auto A = test::laplacian<double>(200);
  for (auto& e : A.entries) e.value *= std::pow(1e6, e.row % 7 + e.column % 7);
  const double estimate = eigen::estimate_rho_Dinv_A(A.csr());
  CHECK(estimate > 1.97);
  CHECK(estimate < 2);
}

TEST_CASE("eigensolvers refuse bad operands and leave their outputs alone") {
  const auto A = test::laplacian<double>(3).csr();
  reals values{7};
  columns<double> X(3, 1, 7.0);
  const auto refuses = [](const auto& call, std::string_view words) {
    test::check_throws<invalid_input_exception>(call, {words});
  };
  refuses([&] { return eigen::lanczos(test::sample<double>().csr(), values, {}); }, "4 x 3");
  refuses([&] { return eigen::lanczos(A, reals(4), {}); }, "4 elements");
  refuses([&] { return eigen::lanczos(A, values, {.tolerance = -1}); }, "tolerance");
  refuses([&] { return eigen::lanczos(A, values, X.block(0, 0, 2, 1), {}); }, "2 x 1");
  refuses([&] { return eigen::lobpcg(A, values, columns<double>(3, 4)); }, "3 x 4");
  refuses([&] { return eigen::lobpcg(A, values, columns<double>(2, 1)); }, "2 x 1");
  refuses([&] { eigen::arnoldi(A, X, 0); }, "k is 0");
  refuses([&] { eigen::disks_spectral_radius(test::sample<double>().csr()); }, "square");
  spla::monitor<double> monitor(values);
  refuses([&] { return eigen::lobpcg(A, values, X, monitor, test::laplacian<double>(2).csr()); },
          "M has 2");

  const auto spoilt = diagonal_matrix({1, NAN, 2}).csr();
  test::check_throws<spla::numerical_exception>(
      [&] { return eigen::lanczos(spoilt, values, X, {}); }, {});
  test::check_throws<spla::numerical_exception>([&] { return eigen::lobpcg(spoilt, values, X); },
                                                {});
  CHECK_THROWS_AS(eigen::estimate_spectral_radius(spoilt), spla::numerical_exception);
  test::check_throws<spla::format_exception>(
      [&] { return eigen::lanczos(list{2, 2, {{0, 2, 1}}}.csr(), values, {}); }, {});
  CHECK(values == reals{7});
  CHECK(test::to_std(X.values) == reals(3, 7));
}

}  // namespace
}  // namespace eigen_test
