// Finds the rank-one matrix that is nearest to a given one.
#include <spla/blas.h>
#include <spla/dense.h>
#include <spla/print.h>

int main() try {
  using matrix = spla::array2d<double, spla::host_memory>;  // or device_memory, in a .cu file
  const matrix A{{3, 2, 2}, {2, 3, -2}};
  matrix U;
  matrix Vh;
  spla::array1d<double, matrix::memory_space> s;
  spla::dense::svd(A, U, s, Vh);
  spla::print(s);  // 5 3

  matrix nearest(A.num_rows, A.num_cols);
  spla::blas::ger(U.column(0), Vh.row(0), nearest, s[0]);
  spla::print(nearest);  // 2.5 2.5 0 in both rows, to rounding
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
