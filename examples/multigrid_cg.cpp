// Solves Poisson's equation by CG with multigrid: on the host, or on the GPU under `nvcc -x cu`.
#include <spla/csr_matrix.h>
#include <spla/gallery/poisson.h>
#include <spla/krylov/cg.h>
#include <spla/precond/aggregation/smoothed_aggregation.h>

#include <exception>
#include <iostream>

#if defined(__CUDACC__)
using space = spla::device_memory;
#else
using space = spla::host_memory;
#endif

int main() try {
  spla::csr_matrix<int, double, space> A;
  spla::gallery::poisson7pt(A, 40, 40, 40);
  const spla::array1d<double, space> b(A.num_rows, 1.0);
  spla::array1d<double, space> x(A.num_rows);

  const spla::precond::aggregation::smoothed_aggregation M(A);
  M.print();

  spla::monitor<double> monitor(b, 100, 1e-8);
  const spla::solve_result result = spla::krylov::cg(A, x, b, monitor, M);
  std::cout << result << '\n';
  return result.converged() ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
