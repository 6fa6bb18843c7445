// Each macro turns on one mistake that spla must explain at compile time.
#include <spla/csr_matrix.h>
#include <spla/multiply.h>

#if defined(EIGEN_TEMPORARY)
#include <spla/interop/eigen.h>
#endif

#if defined(TOLERANCE_AS_LIMIT) || defined(VERBOSE_AS_TOLERANCE)
#include <spla/monitor.h>
#endif

#if defined(SOLVER_WITHOUT_MATRIX) || defined(RESULT_IGNORED) || defined(GEOMETRIC_RATE)
#include <spla/krylov/cg.h>
#endif

#if defined(MULTIGRID_SOLVE)
#include <spla/precond/aggregation/smoothed_aggregation.h>
#endif

#if defined(LANCZOS_WITHOUT_OPTIONS)
#include <spla/eigen/lanczos.h>
#endif

#if defined(PARTLY_DISTRIBUTED)
#include <spla/distributed/csr_matrix.h>
#include <spla/krylov/cg.h>
#endif

#if defined(MIXED_SPACES)
using matrix_space = spla::host_memory;
using vector_space = spla::device_memory;
#elif defined(KERNEL)
using matrix_space = spla::device_memory;
using vector_space = spla::device_memory;
#else
using matrix_space = spla::host_memory;
using vector_space = spla::host_memory;
#endif

using indices = spla::array_view<int, matrix_space>;
using matrix = spla::csr_matrix_view<indices, indices, spla::array_view<double, matrix_space>>;
using vector = spla::array_view<double, vector_space>;

#if defined(PARTLY_DISTRIBUTED)
int main() {
  const spla::distributed::csr_matrix<int, double, matrix_space> A;
  return spla::krylov::cg(A, vector(), vector()).converged() ? 0 : 1;
}
#elif defined(POINTER_AS_VECTOR)
void product(const double* x, double* y) { spla::multiply(matrix(), x, y); }
#elif defined(POINTERS_AS_CSR)
auto wrap(int* p, double* values) { return spla::make_csr_matrix_view(1, 1, 1, p, p, values); }
#elif defined(POINTERS_AS_COO)
auto wrap(int* p, double* values) { return spla::make_coo_matrix_view(1, 1, 1, p, p, values); }
#elif defined(TOLERANCE_AS_LIMIT)
int main() { const spla::monitor<double> monitor(vector(), 1e-8, 1000); }
#elif defined(VERBOSE_AS_TOLERANCE)
int main() { const spla::monitor monitor(spla::context(), vector(), 1000, 1e-8, true); }
#elif defined(SOLVER_WITHOUT_MATRIX)
void solve(spla::krylov::cg_solver<double, vector_space>& cg) { cg.solve(vector(), vector()); }
#elif defined(RESULT_IGNORED)
int main() { spla::krylov::cg(matrix(), vector(), vector()); }
#elif defined(GEOMETRIC_RATE)
double rate(const spla::monitor<double>& monitor) { return monitor.geometric_rate(); }
#elif defined(MULTIGRID_SOLVE)
using multigrid = spla::precond::aggregation::smoothed_aggregation<int, double, matrix_space>;
void solve(const multigrid& M) { M.solve(vector(), vector()); }
#elif defined(LANCZOS_WITHOUT_OPTIONS)
int main() { spla::eigen::lanczos(matrix(), vector()); }
#elif defined(EIGEN_TEMPORARY)
int main() { spla::interop::view_of_eigen(Eigen::SparseMatrix<double>(2, 2)); }
#else
int main() { spla::multiply(matrix(), vector(), vector()); }
#endif
