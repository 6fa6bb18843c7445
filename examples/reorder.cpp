// Narrows a matrix's band, then takes a Gauss-Seidel sweep with its lower triangle. Runs on the
// host.
#include <spla/blas.h>
#include <spla/csr_matrix.h>
#include <spla/gallery/poisson.h>
#include <spla/graph/symmetric_rcm.h>
#include <spla/triangular_solve.h>

#include <algorithm>
#include <iostream>

namespace {

using matrix = spla::csr_matrix<int, double, spla::host_memory>;

int bandwidth(const matrix& A) {
  int widest = 0;
  for (int i = 0; i < static_cast<int>(A.num_rows); ++i) {
    widest = std::max(widest, i - A.column_indices[A.row_offsets[i]]);
  }
  return widest;
}

}  // namespace

int main() try {
  matrix A;
  spla::gallery::poisson5pt(A, 100, 4);
  std::cout << "bandwidth " << bandwidth(A);  // 100

  spla::permutation_matrix<int, spla::host_memory> P;
  spla::graph::symmetric_rcm(A, P);
  P.symmetric_permute(A);
  std::cout << ", then " << bandwidth(A) << '\n';  // 4

  const spla::triangular_plan sweep(A, spla::triangle::lower);
  spla::array1d<double, spla::host_memory> x(A.num_rows, 1.0);
  sweep.solve(x, x);
  std::cout << "largest unknown " << spla::blas::nrmmax(x) << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
