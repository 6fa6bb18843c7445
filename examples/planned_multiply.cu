// Plans a matrix once, and applies it at every step of heat flow along a rod.
#include <spla/assemble.h>
#include <spla/csr_matrix.h>
#include <spla/plan.h>

#include <iostream>
#include <vector>

int main() try {
  constexpr int nodes = 100'000;
  std::vector<int> rows;
  std::vector<int> columns;
  std::vector<double> weights;
  for (int i = 1; i + 1 < nodes; ++i) {
    rows.insert(rows.end(), {i, i, i});
    columns.insert(columns.end(), {i - 1, i, i + 1});
    weights.insert(weights.end(), {0.25, 0.5, 0.25});
  }
  spla::csr_matrix<int, double, spla::device_memory> step;
  spla::assemble(step, nodes, nodes, rows, columns, weights);

  const spla::spmv_plan plan(step);
  std::cout << plan.describe();

  spla::array1d<double, spla::device_memory> heat(nodes);
  spla::array1d<double, spla::device_memory> next(nodes);
  heat[nodes / 2] = 1;
  for (int time = 0; time < 1000; ++time) {
    spla::multiply(plan, heat, next);
    heat.swap(next);
  }
  std::cout << "the peak has fallen to " << heat[nodes / 2] << '\n';  // 0.017839
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
