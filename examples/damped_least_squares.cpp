// One Levenberg-Marquardt step, the minimum of |b - J x|^2 + damping |D x|^2 where D holds the
// norms of J's columns, by three methods that must agree. On the GPU under `nvcc -x cu`.
// Usage: damped_least_squares <jacobian.mtx> [<how many of its rows to use>]
#include <spla/assemble.h>
#include <spla/blas.h>
#include <spla/csr_matrix.h>
#include <spla/dense.h>
#include <spla/direct/cholesky.h>
#include <spla/elementwise.h>
#include <spla/io/matrix_market.h>
#include <spla/krylov/lsqr.h>
#include <spla/multiply.h>
#include <spla/scale.h>
#include <spla/submatrix.h>

#include <cmath>
#include <exception>
#include <iostream>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace {

#if defined(__CUDACC__)
using space = spla::device_memory;
#else
using space = spla::host_memory;
#endif
using matrix = spla::csr_matrix<int, double, space>;
using vector = spla::array1d<double, space>;

constexpr double damping = 1e-3;

// Drops the parameters on which no residual depends, and scales the other columns to norm 1, which
// makes D the identity. Returns the factors that turn a scaled step into the real one.
vector normalize_columns(matrix& J) {
  matrix squares = J;
  spla::blas::xmy(J.values, J.values, squares.values);
  vector sums(J.num_cols);
  spla::multiply(spla::transposed(squares), vector(J.num_rows, 1.0), sums);

  const spla::array1d<double, spla::host_memory> host_sums = sums;
  std::vector<int> used;
  std::vector<double> factors;
  for (std::size_t j = 0; j < host_sums.size(); ++j) {
    if (host_sums[j] == 0) continue;
    used.push_back(static_cast<int>(j));
    factors.push_back(1 / std::sqrt(host_sums[j]));
  }
  if (used.empty()) throw std::runtime_error("the Jacobian is zero");
  vector scales = factors;
  spla::submatrix(J, spla::index_range(0, J.num_rows), spla::array1d<int, space>(used), J);
  spla::scale_columns(J, scales);
  return scales;
}

matrix scaled_identity(std::size_t n, double value) {
  matrix result;
  const spla::counting_array<int> indices(n);
  spla::assemble(result, n, n, indices, indices, spla::constant_array<double>(n, value));
  return result;
}

// Least squares on J with sqrt(damping) I below it, which does not square the condition number.
vector by_dense_qr(const matrix& J, const vector& b) {
  const std::size_t m = J.num_rows;
  const std::size_t n = J.num_cols;
  spla::array2d<double, space, spla::column_major> stacked(m + n, n);
  spla::convert(J, stacked.block(0, 0, m, n));
  spla::convert(scaled_identity(n, std::sqrt(damping)), stacked.block(m, 0, n, n));
  vector padded = b;
  padded.resize(m + n);

  vector x(n);
  spla::dense::qr(std::move(stacked)).solve(x, padded);
  return x;
}

vector by_sparse_cholesky(const matrix& J, const vector& b) {
  matrix normal;
  spla::multiply(spla::transposed(J), J, normal);
  spla::add(normal, scaled_identity(J.num_cols, damping), normal);

  vector x(J.num_cols);
  spla::multiply(spla::transposed(J), b, x);
  spla::direct::cholesky(normal).solve(x, x);
  return x;
}

vector by_lsqr(const matrix& J, const vector& b) {
  vector x(J.num_cols);
  spla::monitor monitor(b, 5000, 1e-12);
  const spla::solve_result result = spla::krylov::lsqr(J, x, b, monitor, std::sqrt(damping));
  std::cout << "LSQR: " << result << '\n';
  if (!result.converged()) throw std::runtime_error("LSQR did not converge");
  return x;
}

double relative_distance(vector x, const vector& reference) {
  spla::blas::axpy(reference, x, -1.0);
  return spla::blas::nrm2(x) / spla::blas::nrm2(reference);
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2 && argc != 3) {
    std::cerr << "Usage: damped_least_squares <jacobian.mtx> [<how many of its rows to use>]\n";
    return 2;
  }
  matrix J;
  spla::io::read_matrix_market_file(J, argv[1]);
  if (argc == 3) {
    spla::submatrix(J, spla::index_range(0, std::stoul(argv[2])), spla::index_range(0, J.num_cols),
                    J);
  }
  const vector scales = normalize_columns(J);
  std::cout << J.num_rows << " residuals, " << J.num_cols << " parameters\n";
  // The file holds no residuals, so these are made up.
  const vector b = spla::random_array<double>(J.num_rows);

  vector step = by_dense_qr(J, b);
  const double cholesky_distance = relative_distance(by_sparse_cholesky(J, b), step);
  const double lsqr_distance = relative_distance(by_lsqr(J, b), step);
  spla::blas::xmy(scales, step, step);
  std::cout << "the step has norm " << spla::blas::nrm2(step) << "; Cholesky differs from QR by "
            << cholesky_distance << ", and LSQR by " << lsqr_distance << '\n';
  return cholesky_distance < 1e-9 && lsqr_distance < 1e-7 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
