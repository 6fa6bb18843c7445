// The lowest modes of a clamped elastic block, by shift-invert and by LOBPCG with multigrid, and
// the time to take blocks of its matrix. compare_modes.py runs this beside SciPy. nvcc builds it
// for the device.
#include <spla/eigen/lobpcg.h>
#include <spla/eigen/shift_invert.h>
#include <spla/gallery/elasticity.h>
#include <spla/io/matrix_market.h>
#include <spla/precond/aggregation/smoothed_aggregation.h>
#include <spla/submatrix.h>

#include <CLI/CLI.hpp>
#include <iostream>
#include <numeric>

#include "direct_timing.h"

namespace {

#if defined(__CUDACC__)
using space = spla::device_memory;
#else
using space = spla::host_memory;
#endif
using matrix = spla::csr_matrix<int, double, space>;

// Each node has an eighth of each cube that it touches.
matrix lumped_mass(int side) {
  const int size = 3 * side * side * side;
  bench::host_matrix M(size, size, size);
  std::iota(M.row_offsets.begin(), M.row_offsets.end(), 0);
  std::iota(M.column_indices.begin(), M.column_indices.end(), 0);
  for (int row = 0; row < size; ++row) {
    M.values[row] = 1;
    for (int axis = 0, rest = row / 3; axis < 3; ++axis, rest /= side) {
      if (rest % side == side - 1 || (rest % side == 0 && axis != 0)) M.values[row] /= 2;
    }
  }
  return M;
}

// Prints a line of the method's name, its milliseconds and the eigenvalues.
template <class Solve>
void time_modes(const char* method, std::vector<double>& values, const Solve& solve) {
  bool has_converged = false;
  const double time = bench::milliseconds(1, [&] { has_converged = solve().converged(); });
  if (!has_converged) throw std::runtime_error(std::string(method) + " did not converge");
  std::printf("%s %.1f", method, time);
  for (const double value : values) std::printf(" %.15g", value);
  std::printf("\n");
}

// The blocks of the first half of the unknowns, and of the first unknown of each node.
void time_blocks(const matrix& K) {
  const spla::index_range half(0, K.num_rows / 2);
  std::vector<int> listed(K.num_rows / 3);
  for (std::size_t k = 0; k < listed.size(); ++k) listed[k] = static_cast<int>(3 * k);
  const auto time = [&](const char* name, const auto& picks) {
    std::size_t entries = 0;
    const double taken = bench::milliseconds(9, [&] {
      matrix block;
      spla::submatrix(K, picks, picks, block);
      entries = block.num_entries;
    });
    std::printf("%s %.3f %zu\n", name, taken, entries);
  };
  time("range", half);
  time("list", spla::array1d<int, space>(listed));
}

}  // namespace

int main(int argc, char** argv) try {
  CLI::App app("Times the lowest ten modes of an elastic cube.");
  int side = 20;
  std::string folder;
  app.add_option("side", side, "Nodes along a side")->check(CLI::Range(3, 200));
  app.add_option("--save", folder, "Where to write K.mtx and M.mtx")->check(CLI::ExistingDirectory);
  CLI11_PARSE(app, argc, argv);
  matrix K;
  spla::gallery::elasticity3d(K, side, side, side);
  const matrix M = lumped_mass(side);
  if (!folder.empty()) {
    spla::io::write_matrix_market_file(K, folder + "/K.mtx");
    spla::io::write_matrix_market_file(M, folder + "/M.mtx");
  }
  std::vector<double> values(10);
  spla::array2d<double, space> X;
  time_modes("shift_invert", values, [&] { return spla::eigen::shift_invert(K, M, values, X); });
  time_modes("lobpcg", values, [&] {
    return spla::eigen::lobpcg(K, M, values, X, {.largest = false},
                               spla::precond::aggregation::smoothed_aggregation(K));
  });
  time_blocks(K);
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
