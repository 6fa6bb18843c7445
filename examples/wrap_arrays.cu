// Wraps arrays that the program already has, on the host and then on the GPU, and multiplies.
#include <spla/csr_matrix.h>
#include <spla/multiply.h>
#include <spla/print.h>

namespace {

template <class Matrix, class Vector>
void multiply_and_print(const Matrix& A, const Vector& x, const Vector& y) {
  spla::multiply(A, x, y);
  spla::print(A);
  spla::print(x);
  spla::print(y);  // 30 0 30 150
}

template <class T, std::size_t N>
T* copy_to_gpu(const T (&host)[N]) {
  T* device = nullptr;
  if (cudaMalloc(&device, sizeof(host)) != cudaSuccess ||
      cudaMemcpy(device, host, sizeof(host), cudaMemcpyHostToDevice) != cudaSuccess) {
    throw std::runtime_error("no usable GPU: " + spla::status_text(cudaGetLastError()));
  }
  return device;
}

}  // namespace

int main() try {
  // [10  0 20]
  // [ 0  0  0]
  // [ 0  0 30]
  // [40 50 60]
  int offsets[] = {0, 2, 2, 3, 6};
  int columns[] = {0, 2, 2, 0, 1, 2};
  float values[] = {10, 20, 30, 40, 50, 60};
  float x[] = {1, 1, 1};
  float y[] = {0, 0, 0, 0};

  std::cout << "On the host\n";
  using Ints = spla::array1d_view<int*>;
  using Reals = spla::array1d_view<float*>;
  const spla::csr_matrix_view<Ints, Ints, Reals> A(
      4, 3, 6, Ints(offsets, offsets + 5), Ints(columns, columns + 6), Reals(values, values + 6));
  multiply_and_print(A, Reals(x, x + 3), Reals(y, y + 4));

  int* gpu_offsets = copy_to_gpu(offsets);
  int* gpu_columns = copy_to_gpu(columns);
  float* gpu_values = copy_to_gpu(values);
  float* gpu_x = copy_to_gpu(x);
  float* gpu_y = copy_to_gpu({0.0F, 0.0F, 0.0F, 0.0F});

  std::cout << "\nOn the GPU\n";
  const auto B = spla::make_csr_matrix_view(4, 3, 6, spla::device_view(gpu_offsets, 5),
                                            spla::device_view(gpu_columns, 6),
                                            spla::device_view(gpu_values, 6));
  multiply_and_print(B, spla::device_view(gpu_x, 3), spla::device_view(gpu_y, 4));

  for (void* array :
       std::initializer_list<void*>{gpu_offsets, gpu_columns, gpu_values, gpu_x, gpu_y}) {
    cudaFree(array);
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
