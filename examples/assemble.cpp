// Assembles the stiffness matrix of a rod from its elements, and applies it. Runs on the host.
#include <spla/array2d.h>
#include <spla/assemble.h>
#include <spla/blas.h>
#include <spla/csr_matrix.h>
#include <spla/multiply.h>
#include <spla/print.h>

#include <vector>

int main() try {
  constexpr int nodes = 4;
  std::vector<int> rows;
  std::vector<int> columns;
  std::vector<double> values;
  for (int left = 0; left + 1 < nodes; ++left) {
    for (const int i : {left, left + 1}) {
      for (const int j : {left, left + 1}) {
        rows.push_back(i);
        columns.push_back(j);
        values.push_back(i == j ? 1 : -1);
      }
    }
  }

  spla::csr_matrix<int, double, spla::host_memory> K;
  spla::assemble(K, nodes, nodes, rows, columns, values);  // shared nodes add up
  spla::print(spla::array2d<double, spla::host_memory>(K));

  const std::vector<double> stretch{0, 1, 2, 3};
  std::vector<double> force(nodes);
  spla::multiply(K, stretch, force);
  std::cout << "energy " << spla::blas::dot(stretch, force) / 2 << '\n';  // 1.5
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
