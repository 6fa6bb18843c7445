// The .cu half of the mixed program.
#include "mixed_kernels.h"

#include <spla/multiply.h>
#include <spla/system.h>

namespace mixed {

std::string runtime_version() { return spla::runtime_version(); }

host_array multiply_on_host(const host_matrix& A, host_array::const_view x) {
  host_array y(A.num_rows);
  spla::multiply(A, x, y);
  return y;
}

host_matrix regrow(host_matrix A) {
  A.resize(5, 5, 0);
  return A;
}

host_array multiply_on_device(const host_matrix& A, const host_array& elements,
                              device_view (*choose)(device_view)) {
  const spla::csr_matrix<int, double, spla::device_memory> matrix(A);
  spla::array1d<double, spla::device_memory> storage(elements);
  spla::array1d<double, spla::device_memory> y(A.num_rows);
  spla::multiply(matrix, choose(storage), y);
  return y;
}

}  // namespace mixed
