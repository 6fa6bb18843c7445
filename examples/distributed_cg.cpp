// Solves a chain of springs by CG on any number of ranks: `mpirun -n 2 distributed_cg`.
// Under `nvcc -x cu`, each rank takes a GPU.
#include <spla/distributed.h>
#include <spla/krylov/cg.h>
#include <spla/precond/diagonal.h>

#include <cstdint>
#include <exception>
#include <iostream>

#if defined(__CUDACC__)
using space = spla::device_memory;
#else
using space = spla::host_memory;
#endif

int main(int argc, char** argv) {
  namespace dist = spla::distributed;
  int threads = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threads);
  int status = 1;
  try {
#if defined(__CUDACC__)
    dist::select_device(MPI_COMM_WORLD);
#endif
    // Each rank makes its own rows, with the columns of the whole matrix.
    const std::int64_t size = 10000;
    const auto rows = dist::partition::even(MPI_COMM_WORLD, size);
    spla::csr_matrix<std::int64_t, double, spla::host_memory> own(0, size, 0);
    for (std::int64_t i = rows.first(); own.num_rows < rows.local_size(); ++i, ++own.num_rows) {
      for (const std::int64_t j : {i - 1, i, i + 1}) {
        if (j < 0 || j == size) continue;
        own.column_indices.push_back(j);
        own.values.push_back(i == j ? 2.01 : -1);
        ++own.num_entries;
      }
      own.row_offsets.push_back(own.num_entries);
    }

    const dist::csr_matrix<int, double, space> A(
        MPI_COMM_WORLD, spla::csr_matrix<std::int64_t, double, space>(own));
    const dist::vector<double, space> b(rows, 1.0);
    dist::vector<double, space> x(rows);
    const dist::block_jacobi<spla::precond::diagonal<double, space>> M(A);
    spla::monitor<double> monitor(b, 1000, 1e-8);
    const spla::solve_result result = spla::krylov::cg(A, x, b, monitor, M);

    const double largest = spla::blas::nrmmax(x);
    if (rows.rank() == 0) std::cout << result << "; the largest element is " << largest << '\n';
    status = result.converged() ? 0 : 1;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
  }
  MPI_Finalize();
  return status;
}
