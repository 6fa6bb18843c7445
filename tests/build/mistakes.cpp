// Each macro turns on one mistake that spla must explain at compile time.
#include <spla/csr_matrix.h>
#include <spla/multiply.h>

template <class Space>
using matrix = spla::csr_matrix<int, double, Space>;

template <class Space>
using vector = spla::array1d<double, Space>;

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

void product(const matrix<matrix_space>::const_view& A, const vector<vector_space>::const_view& x,
             const vector<vector_space>::view& y) {
  spla::multiply(A, x, y);
}
