// Uses what spla::spla promises: the headers, C++20, OpenMP and zlib.
#include <spla/csr_matrix.h>
#include <spla/multiply.h>
#include <zlib.h>

#include <vector>

#if !defined(_OPENMP) || !defined(SPLA_WITH_ZLIB)
#error "spla::spla did not bring OpenMP and zlib"
#endif

int main() {
  spla::csr_matrix<int, double, spla::host_memory> A(1, 1, 1);
  A.row_offsets[1] = 1;
  A.values[0] = 6;
  const std::vector<double> x{7};
  std::vector<double> y(1);
  spla::multiply(A, x, y);
  return y[0] == 42 && *zlibVersion() == *ZLIB_VERSION ? 0 : 1;
}
