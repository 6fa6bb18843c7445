// Shortest paths from one vertex, by products over the min-plus semiring.
#include <spla/assemble.h>
#include <spla/hyb_matrix.h>
#include <spla/multiply.h>
#include <spla/print.h>

#include <algorithm>
#include <functional>
#include <limits>
#include <vector>

int main() try {
  const std::vector<int> from{0, 0, 2, 1, 2};
  const std::vector<int> to{1, 2, 1, 3, 3};
  const std::vector<double> lengths{4, 1, 2, 1, 5};
  spla::hyb_matrix<int, double, spla::host_memory> arriving;  // row i holds the edges into i
  spla::assemble(arriving, 4, 4, to, from, lengths);

  spla::array1d<double, spla::host_memory> distance(4, std::numeric_limits<double>::infinity());
  spla::array1d<double, spla::host_memory> before(4);
  distance[0] = 0;
  while (distance != before) {
    before = distance;
    spla::generalized_spmv(arriving, before, before, distance, std::plus<>(),
                           [](double a, double b) { return std::min(a, b); });
  }
  spla::print(distance);  // 0, 3, 1, 4
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
