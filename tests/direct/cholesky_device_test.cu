// Sparse Cholesky where only the device can go wrong: large fronts, streams and memory.
#include <spla/array2d.h>
#include <spla/blas.h>
#include <spla/direct/cholesky.h>
#include <spla/direct/mixed_cholesky.h>
#include <spla/gallery/poisson.h>

#include <complex>
#include <memory>
#include <random>

#include "cholesky_reference.h"
#include "streams.h"

namespace cholesky_device_test {

using spla::direct::cholesky;
using spla::direct::mixed_cholesky;
using test::array;
using matrix = spla::csr_matrix<int, double, spla::device_memory>;

TEST_CASE_TEMPLATE("fronts large enough for cuSOLVER solve, and name a failed row", T, double,
                   std::complex<double>) {
  constexpr int side = 32;
  spla::csr_matrix<int, T, spla::host_memory> on_host;
  spla::gallery::poisson7pt(on_host, side, side, side);
  std::size_t last_diagonal = 0;
  const spla::direct::cholesky_analysis analysis(
      (spla::csr_matrix<int, T, spla::device_memory>(on_host)));
  const auto numbers = analysis.permutation().permutation;
  const auto last = std::ranges::find(numbers, side * side * side - 100) - numbers.begin();
  for (int row = 0; row < side * side * side; ++row) {
    for (int k = on_host.row_offsets[row]; k < on_host.row_offsets[row + 1]; ++k) {
      const int column = on_host.column_indices[k];
      if (row == last && column == row) last_diagonal = k;
      if constexpr (test::is_complex<T>) on_host.values[k] *= std::polar(1.0, 0.3 * (row - column));
    }
  }
  spla::csr_matrix<int, T, spla::device_memory> A(on_host);
  const auto entries = test::exact_entries(A);
  std::mt19937 random(1);
  spla::array2d<T, spla::device_memory> B(A.num_rows, 3);
  B.values = test::small_values<T>(random, B.values.size());
  spla::array2d<T, spla::device_memory> X;
  cholesky factor(A, analysis);
  factor.solve(X, B);
  CHECK(test::backward_error(entries, X.column(2), B.column(2)) < 1e-14);
  array<T> x;
  factor.solve(x, B.column(1));
  CHECK(test::backward_error(entries, x, B.column(1)) < 1e-14);
  const auto before = test::to_std(x);
  factor.refactor(A);
  factor.solve(x, B.column(1));
  CHECK(test::same_bits(test::to_std(x), before));
  CHECK_FALSE(mixed_cholesky(A, analysis).solve(x, B.column(0)).fell_back);
  CHECK(test::backward_error(entries, x, B.column(0)) < 1e-14);

  A.values[last_diagonal] = T(0.001);
  const std::string row = "row " + std::to_string(last) + " ";
  test::check_throws<spla::numerical_exception>([&] { factor.refactor(A); }, {row});
}

TEST_CASE("a sparse factor keeps to its context's stream") {
  matrix A;
  spla::gallery::poisson7pt(A, 12, 12, 12);
  array<double> b(A.num_rows);
  array<double> x(A.num_rows);
  array<double> y(A.num_rows);
  const test::lone_stream stream;
  const spla::context ctx(stream.get());
  cholesky factor(ctx, A);
  stream.stall();
  spla::blas::scal(ctx, A.values, 2.0);
  factor.refactor(A);
  stream.stall();
  spla::blas::fill(ctx, b, 1.0);
  factor(ctx, b, y);
  CHECK(cudaStreamQuery(stream.get()) == cudaErrorNotReady);
  factor.solve(x, b);
  CHECK(test::relative_residual(A, x, b) < 1e-13);
  CHECK(x == y);
}

TEST_CASE("a sparse factor that runs out of memory throws and leaks nothing") {
  matrix A;
  spla::gallery::poisson7pt(A, 6, 6, 6);
  const array<double> b(A.num_rows, 1.0);
  array<double> x(A.num_rows);
  const auto allocator = std::make_shared<test::counting_allocator>();
  bool succeeded = false;
  for (allocator->failing = 0; !succeeded; ++allocator->failing) {
    allocator->made = 0;
    try {
      mixed_cholesky(spla::context(nullptr, allocator), A, spla::triangle::lower).solve(x, b);
      succeeded = true;
    } catch (const std::exception&) {
      REQUIRE(allocator->made > allocator->failing);
      CHECK(x == array<double>(A.num_rows));
    }
    CHECK(allocator->live == 0);
  }
  CHECK(allocator->failing > 10);
  CHECK(test::relative_residual(A, x, b) < 1e-13);
}

}  // namespace cholesky_device_test
