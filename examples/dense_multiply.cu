// Multiplies and transposes small dense matrices, with no library to link.
#include <spla/array2d.h>
#include <spla/multiply.h>
#include <spla/print.h>
#include <spla/transpose.h>

namespace {

template <class Space>
void print_gram_matrix() {
  const spla::array2d<float, Space> A{{1, 2, 3}, {4, 5, 6}};
  spla::array2d<float, Space> At;
  spla::array2d<float, Space> gram;
  spla::transpose(A, At);
  spla::multiply(A, At, gram);
  spla::print(gram);  // 14 32, 32 77
}

}  // namespace

int main() try {
  print_gram_matrix<spla::host_memory>();
  print_gram_matrix<spla::device_memory>();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
