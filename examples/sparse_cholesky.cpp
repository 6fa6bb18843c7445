// Factors one pattern for three sets of values. For the GPU, change the space and build with nvcc.
#include <spla/blas.h>
#include <spla/direct/cholesky.h>
#include <spla/gallery/poisson.h>

#include <iostream>

int main() try {
  using space = spla::host_memory;
  spla::csr_matrix<int, double, space> A;
  spla::gallery::poisson7pt(A, 12, 12, 12);

  const spla::direct::cholesky_analysis analysis(A);
  std::cout << "L will have " << analysis.cost().entries << " entries\n";

  spla::direct::cholesky chol(A, analysis);
  const spla::array1d<double, space> b(A.num_rows, 1.0);
  spla::array1d<double, space> x;
  for (int step = 0; step < 3; ++step) {
    spla::blas::scal(A.values, 2.0);
    chol.refactor(A);
    chol.solve(x, b);
    std::cout << "largest x " << spla::blas::nrmmax(x) << ", log det " << chol.log_determinant()
              << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
