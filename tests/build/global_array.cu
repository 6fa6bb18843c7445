// A device array that is made before main and outlives it, as the CUDA runtime shuts down.
#include "global_array.h"

#include <spla/csr_matrix.h>
#include <spla/multiply.h>

namespace {

spla::array1d<double, spla::device_memory> y(1);

}  // namespace

double multiply_into_global(double a, double x) {
  spla::csr_matrix<int, double, spla::device_memory> A(1, 1, 1);
  A.row_offsets[1] = 1;
  A.values[0] = a;
  spla::multiply(A, spla::array1d<double, spla::device_memory>(1, x), y);
  return y[0];
}
