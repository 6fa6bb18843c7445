// The lowest modes of vibration of an L-shaped drum, from bilinear elements and K x = value M x.
// Usage: drum [elements along an arm's width [picture.svg]]. nvcc builds it for the GPU.
#include <spla/array2d.h>
#include <spla/eigen/shift_invert.h>
#include <spla/elements.h>
#include <spla/submatrix.h>

#include <array>
#include <cmath>
#include <iostream>
#include <numbers>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

#include "picture.h"

namespace {

#if defined(__CUDACC__)
using space = spla::device_memory;
#else
using space = spla::host_memory;
#endif
using matrix = spla::csr_matrix<int, double, space>;

// Three unit squares, on a grid of nodes that also covers the missing fourth.
struct drum {
  int n;
  int side = 2 * n + 1;
  std::vector<int> corners{};  // four for each element
  std::vector<int> free_nodes{};

  void mesh() {
    for (int node = 0; node < side * side; ++node) {
      const int i = node % side;
      const int j = node / side;
      if (i == 2 * n || j == 2 * n || (i >= n && j >= n)) continue;
      corners.insert(corners.end(), {node, node + 1, node + side, node + side + 1});
      if (i != 0 && j != 0) free_nodes.push_back(node);
    }
  }

  // An element's entry for two corners depends only on how many of their coordinates differ.
  [[nodiscard]] matrix assembled(const std::array<double, 3>& by_distance) const {
    spla::array2d<int, spla::host_memory> elements(corners.size() / 4, 4);
    elements.values = corners;
    std::vector<double> values;
    for (std::size_t k = 0; k < 4 * corners.size(); ++k) {
      const std::size_t differing = k / 4 % 4 ^ k % 4;
      values.push_back(by_distance.at(differing / 2 + differing % 2));
    }
    matrix A;
    spla::assemble_elements(A, static_cast<std::size_t>(side) * side, elements, values);
    spla::submatrix(A, free_nodes, free_nodes, A);  // the rim is held still
    return A;
  }
};

}  // namespace

int main(int argc, char** argv) try {
  drum skin{argc > 1 ? std::stoi(argv[1]) : 32};
  if (skin.n < 12 || skin.n > 2048) throw std::runtime_error("the width must be from 12 to 2048");
  skin.mesh();
  const double area = 1.0 / skin.n / skin.n;
  const matrix K = skin.assembled({4.0 / 6, -1.0 / 6, -2.0 / 6});
  const matrix M = skin.assembled({area / 9, area / 18, area / 36});

  std::vector<double> values(6);
  spla::array2d<double, spla::host_memory> modes;
  const auto result = spla::eigen::shift_invert(K, M, values, modes);
  std::cout << K.num_rows << " unknowns: " << result << '\n';

  std::vector<picture::panel> panels;
  for (std::size_t j = 0; j < values.size(); ++j) {
    std::ostringstream caption;
    caption << "Eigenvalue " << values[j];
    std::cout << caption.str() << '\n';
    std::vector<double> shape(static_cast<std::size_t>(skin.side) * skin.side, NAN);
    for (std::size_t k = 0; k < K.num_rows; ++k) shape[skin.free_nodes[k]] = modes(k, j);
    panels.push_back({caption.str(), skin.side, shape});
  }
  if (argc > 2) picture::write(argv[2], panels);

  // The third mode is that of each unit square on its own.
  const double exact = 2 * std::numbers::pi * std::numbers::pi;
  return result.converged() && std::abs(values[2] / exact - 1) < area ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
