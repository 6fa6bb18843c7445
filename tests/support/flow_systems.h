// The matrices of transport and of incompressible flow on a square grid.
#pragma once

#include <spla/krylov/gmres.h>

#include <algorithm>
#include <cmath>
#include <cstddef>

#include "square_reference.h"
#include "systems.h"

namespace test {

// Adds diffusion on a grid of width x height, and upwind differences for a wind that circles, in a
// block whose first row is `first`. The Peclet number is a cell's.
template <class T>
void add_transport(entry_list<T>& A, int first, int width, int height, double peclet) {
  for (int at = 0; at < width * height; ++at) {
    const int i = at % width;
    const int j = at / width;
    const double x = 2.0 * (i + 1) / (width + 1) - 1;
    const double y = 2.0 * (j + 1) / (height + 1) - 1;
    const auto couple = [&](bool is_inside, int step, double wind) {
      const T weight(1 + peclet * std::max(wind, 0.0));
      A.entries.push_back({first + at, first + at, weight});
      if (is_inside) A.entries.push_back({first + at, first + at + step, -weight});
    };
    couple(i != 0, -1, y * (1 - x * x));
    couple(i != width - 1, 1, -y * (1 - x * x));
    couple(j != 0, -width, -x * (1 - y * y));
    couple(j != height - 1, width, x * (1 - y * y));
  }
}

template <class T = double>
entry_list<T> recirculating(int side, double peclet) {
  const auto size = static_cast<std::size_t>(side) * side;
  entry_list<T> A{size, size, {}};
  add_transport(A, 0, side, side, peclet);
  return A;
}

struct flow_terms {
  double peclet = 0;
  double mass = 0;
  bool fixes_pressure = true;  // by leaving the first out
};

// A staggered grid: the velocities on 2 side (side - 1) faces, and then the cells' pressures.
inline entry_list<double> staggered_flow(int side, const flow_terms& terms = {}) {
  const int faces = side * (side - 1);
  const int skipped = terms.fixes_pressure ? 1 : 0;
  const auto size = static_cast<std::size_t>(2 * faces + side * side - skipped);
  entry_list<double> K{size, size, {}};
  add_transport(K, 0, side - 1, side, terms.peclet);
  add_transport(K, faces, side, side - 1, terms.peclet);
  for (int face = 0; face < 2 * faces; ++face) K.entries.push_back({face, face, terms.mass});
  for (int cell = skipped; cell < side * side; ++cell) {
    const int pressure = 2 * faces + cell - skipped;
    const auto couple = [&](bool is_inside, int face, double sign) {
      if (is_inside)
        K.entries.insert(K.entries.end(), {{pressure, face, sign}, {face, pressure, sign}});
    };
    const int i = cell % side;
    const int j = cell / side;
    couple(i != 0, cell - j - 1, -1);
    couple(i != side - 1, cell - j, 1);
    couple(j != 0, faces + cell - side, -1);
    couple(j != side - 1, faces + cell, 1);
  }
  return K;
}

// The steps that GMRES takes to a right answer, for a b in A's range.
template <class T, class Preconditioner>
std::size_t gmres_steps(const entry_list<T>& list, const Preconditioner& M,
                        double tolerance = 1e-8) {
  std::mt19937 random(1);
  const auto A = list.csr();
  const array<T> b = list.times(to_std(random_right_side<T>(random, list.rows)));
  array<T> x(list.rows);
  const auto result = spla::krylov::gmres(A, x, b, 60, spla::monitor<T>(b, 120, tolerance), M);
  CHECK(result.converged());
  CHECK(relative_residual(A, x, b) <= 1.05 * tolerance);
  return result.iterations;
}

}  // namespace test
