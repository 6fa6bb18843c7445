// Fits a line through four points. Pass spla::dense::on_device() first to solve it on the GPU.
#include <spla/dense.h>

#include <iostream>
#include <vector>

int main() try {
  const spla::array2d<double, spla::host_memory> A{{1, 0}, {1, 1}, {1, 2}, {1, 3}};  // rows (1, t)
  const std::vector<double> measured{2.1, 4.9, 7.9, 11.1};
  std::vector<double> line;
  const std::size_t rank = spla::dense::least_squares(A, line, measured);
  std::cout << line[0] << " + " << line[1] << " t, rank " << rank << '\n';  // 2 + 3 t, rank 2
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
