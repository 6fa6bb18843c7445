// Steady flow in a square cavity whose lid slides, at a Reynolds number of 100. Each Picard step
// solves an Oseen problem on a staggered grid, by GMRES with a preconditioner made from the matrix.
// Usage: cavity [cells along a side [picture.svg]]. nvcc builds it for the GPU.
#include <spla/assemble.h>
#include <spla/block_matrix.h>
#include <spla/krylov/gmres.h>
#include <spla/precond/fields/saddle_point.h>

#include <algorithm>
#include <cmath>
#include <iostream>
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
using vector = spla::array1d<double, space>;

constexpr double reynolds = 100;

struct triplets {
  std::vector<int> rows;
  std::vector<int> columns;
  std::vector<double> values;

  void add(int row, int column, double value) {
    if (column < 0) return;  // a wall
    rows.push_back(row);
    columns.push_back(column);
    values.push_back(value);
  }

  [[nodiscard]] matrix assembled(int height, int width) const {
    matrix A;
    spla::assemble(A, height, width, rows, columns, values);
    return A;
  }
};

// The velocity along each axis lives on the faces across that axis, and the pressure in the cells.
struct cavity {
  int n;
  std::vector<double> state = std::vector<double>(faces() + n * n);

  [[nodiscard]] int faces() const { return 2 * n * (n - 1); }

  // `along` counts the faces along the axis, and `across` the cells along the other. -1 is a wall.
  [[nodiscard]] int face(int axis, int along, int across) const {
    if (along <= 0 || along >= n || across < 0 || across >= n) return -1;
    return (axis * n + across) * (n - 1) + along - 1;
  }

  [[nodiscard]] double speed(int axis, int along, int across) const {
    const int at = face(axis, along, across);
    return at < 0 ? 0 : state[at];
  }

  // Diffusion, and transport by the present flow in central differences. The lid's pull goes to b.
  void add_momentum(int axis, int along, int across, triplets& A, std::vector<double>& b) const {
    const int row = face(axis, along, across);
    const double peclet = reynolds / n;
    for (const int step : {-1, 1}) {
      const double ahead = step * (state[row] + speed(axis, along + step, across)) / 2;
      A.add(row, row, 1);
      A.add(row, face(axis, along + step, across), peclet * ahead / 2 - 1);
      const int edge = across + (step + 1) / 2;
      const double aside =
          step * (speed(1 - axis, edge, along - 1) + speed(1 - axis, edge, along)) / 2;
      const int beside = face(axis, along, across + step);
      A.add(row, row, beside < 0 ? 2 : 1);  // a wall is half a cell away
      A.add(row, beside, peclet * aside / 2 - 1);
      if (beside < 0 && axis == 0 && step == 1) b[row] = 2;
    }
  }

  // Returns the steps of GMRES.
  std::size_t advance() {
    triplets momentum;
    triplets divergence;
    std::vector<double> pull(state.size());
    for (int k = 0; k < 2 * n * n; ++k) {
      const int axis = k / (n * n);
      const int along = k % n;
      const int across = k / n % n;
      if (along != 0) add_momentum(axis, along, across, momentum, pull);
      const int cell = axis == 0 ? across * n + along : along * n + across;
      divergence.add(cell, face(axis, along, across), 1);
      divergence.add(cell, face(axis, along + 1, across), -1);
    }
    const matrix B = divergence.assembled(n * n, faces());
    matrix K;
    spla::block_matrix(K, {{momentum.assembled(faces(), faces()), spla::transposed(B)}, {B, {}}});

    // K is singular, since any constant may be added to the pressure. That does no harm.
    vector x = state;
    const vector b = pull;
    const auto result = spla::krylov::gmres(K, x, b, 100, spla::monitor(b, 400, 1e-8),
                                            spla::precond::saddle_point(K));
    if (!result.converged()) throw std::runtime_error("GMRES did not converge");
    spla::copy(x, state);
    return result.iterations;
  }

  // The stream function, whose contours the flow follows, and the two velocities.
  [[nodiscard]] std::vector<picture::panel> panels() const {
    std::vector<picture::panel> made{
        {"Stream function", n, {}}, {"Velocity to the right", n, {}}, {"Velocity upwards", n, {}}};
    for (int k = 0; k < n * n; ++k) {
      const int i = k % n;
      const int j = k / n;
      const double u = (speed(0, i, j) + speed(0, i + 1, j)) / 2;
      made[0].values.push_back((j == 0 ? 0 : made[0].values[k - n]) + u / n);
      made[1].values.push_back(u);
      made[2].values.push_back((speed(1, j, i) + speed(1, j + 1, i)) / 2);
    }
    return made;
  }
};

}  // namespace

int main(int argc, char** argv) try {
  const int side = argc > 1 ? std::stoi(argv[1]) : 96;
  if (side < 32 || side > 4096) throw std::runtime_error("the side must be from 32 to 4096 cells");
  cavity flow{side};
  // The flow is steady once it already satisfies the system that it gives.
  for (std::size_t steps = 1, round = 0; steps != 0; ++round) {
    if (round == 50) throw std::runtime_error("the flow did not settle");
    steps = flow.advance();
    std::cout << "Picard step " << round << ": " << steps << " steps of GMRES\n";
  }
  const auto panels = flow.panels();
  if (argc > 2) picture::write(argv[2], panels);

  constexpr double published = -0.1034;  // Ghia, Ghia and Shin, 1982
  const double least = std::ranges::min(panels[0].values);
  std::cout << "the stream function falls to " << least << "; the published value is " << published
            << '\n';
  return std::abs(least - published) < 0.003 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
