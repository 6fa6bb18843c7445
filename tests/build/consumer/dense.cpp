#include <spla/dense.h>

int main() try {
  const spla::array2d<double, spla::host_memory> A{{2, 1}, {0, 4}};
  return spla::dense::determinant(A) == 8 ? 0 : 1;
} catch (const std::exception&) {
  return 1;
}
