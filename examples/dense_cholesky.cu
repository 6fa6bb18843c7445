// Factors a matrix that is already in cudaMalloc memory, and solves with it twice.
#include <spla/dense.h>
#include <spla/print.h>

int main() try {
  // A = [4 2; 2 3], then two right-hand sides
  const double numbers[] = {4, 2, 2, 3, 6, 5, 8, 8};
  double* memory = nullptr;
  if (cudaMalloc(&memory, sizeof(numbers)) != cudaSuccess ||
      cudaMemcpy(memory, numbers, sizeof(numbers), cudaMemcpyHostToDevice) != cudaSuccess) {
    throw std::runtime_error(spla::status_text(cudaGetLastError()));
  }

  const auto A = spla::make_array2d_view(2, 2, 2, spla::device_view(memory, 4));
  const spla::dense::cholesky factor(A);  // A stays as it is
  for (const int offset : {4, 6}) {
    const auto b = spla::device_view(memory + offset, 2);
    factor.solve(b, b);  // in place
    spla::print(b);      // 1 1, then 1 2
  }
  cudaFree(memory);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
