// The matrices of the solvers' benchmarks.
#pragma once

#include <spla/convert.h>
#include <spla/gallery/diffusion.h>
#include <spla/gallery/elasticity.h>

#include <array>
#include <functional>
#include <numbers>
#include <numeric>
#include <vector>

#include "meshes.h"

namespace bench {

class matrix_builder {
 public:
  void add(int row, int column, double value) {
    rows_.push_back(row);
    columns_.push_back(column);
    values_.push_back(value);
  }

  void add_pair(int row, int column, double value) {
    add(row, column, value);
    add(column, row, value);
  }

  // Second differences on a grid with these sides, in a block whose corner is (top, left).
  void add_laplacian(const std::vector<int>& sides, int top, int left) {
    const int size = std::reduce(sides.begin(), sides.end(), 1, std::multiplies());
    for (int at = 0; at < size; ++at) {
      int stride = 1;
      for (const int side : sides) {
        add(top + at, left + at, 2);
        if (at / stride % side != 0) add(top + at, left + at - stride, -1);
        if (at / stride % side != side - 1) add(top + at, left + at + stride, -1);
        stride *= side;
      }
    }
  }

  // Upwind differences on such a grid, for a wind that circles. The Peclet number is a cell's.
  void add_wind(const std::vector<int>& sides, int corner, double peclet) {
    const int size = std::reduce(sides.begin(), sides.end(), 1, std::multiplies());
    for (int at = 0; at < size; ++at) {
      const int line = at / sides[0] % sides[1];
      const double x = 2.0 * (at % sides[0] + 1) / (sides[0] + 1) - 1;
      const double y = 2.0 * (line + 1) / (sides[1] + 1) - 1;
      const std::array wind{y * (1 - x * x), -x * (1 - y * y), 0.1};
      int stride = 1;
      for (std::size_t axis = 0; axis < sides.size(); stride *= sides[axis++]) {
        const double speed = peclet * std::abs(wind.at(axis));
        const int back = wind.at(axis) > 0 ? -1 : 1;
        const int upwind = at / stride % sides[axis] + back;
        add(corner + at, corner + at, speed);
        if (upwind >= 0 && upwind < sides[axis])
          add(corner + at, corner + at + back * stride, -speed);
      }
    }
  }

  [[nodiscard]] host_csr matrix() const {
    const std::size_t size = std::ranges::max(rows_) + 1;
    host_csr A;
    spla::convert(spla::make_coo_matrix_view(
                      size, size, values_.size(), spla::make_array1d_view(rows_),
                      spla::make_array1d_view(columns_), spla::make_array1d_view(values_)),
                  A);
    return A;
  }

 private:
  std::vector<int> rows_;
  std::vector<int> columns_;
  std::vector<double> values_;
};

inline host_csr convection(int n, int dimensions, double peclet = 10) {
  matrix_builder A;
  A.add_laplacian(std::vector<int>(dimensions, n), 0, 0);
  A.add_wind(std::vector<int>(dimensions, n), 0, peclet);
  return A.matrix();
}

inline host_csr helmholtz(int n) {
  matrix_builder A;
  A.add_laplacian({n, n, n}, 0, 0);
  for (int at = 0; at < n * n * n; ++at) A.add(at, at, -0.3);
  return A.matrix();
}

// A staggered grid of n x n cells, with the first pressure left out. With a wind, it is
// Oseen's problem.
inline host_csr stokes(int n, double peclet = 0) {
  const int faces = n * (n - 1);
  matrix_builder A;
  A.add_laplacian({n - 1, n}, 0, 0);
  A.add_laplacian({n, n - 1}, faces, faces);
  if (peclet != 0) {
    A.add_wind({n - 1, n}, 0, peclet);
    A.add_wind({n, n - 1}, faces, peclet);
  }
  for (int cell = 1; cell < n * n; ++cell) {
    const int pressure = 2 * faces + cell - 1;
    const int i = cell % n;
    const int j = cell / n;
    if (i != 0) A.add_pair(pressure, j * (n - 1) + i - 1, -1);
    if (i != n - 1) A.add_pair(pressure, j * (n - 1) + i, 1);
    if (j != 0) A.add_pair(pressure, faces + cell - n, -1);
    if (j != n - 1) A.add_pair(pressure, faces + cell, 1);
  }
  return A.matrix();
}

// The conditions for the optimal control of Poisson's equation: state, control and multiplier.
inline host_csr control(int n) {
  const int size = n * n * n;
  matrix_builder A;
  A.add_laplacian({n, n, n}, 0, 2 * size);
  A.add_laplacian({n, n, n}, 2 * size, 0);
  for (int at = 0; at < size; ++at) {
    A.add(at, at, 1);
    A.add(size + at, size + at, 1e-4);
    A.add_pair(size + at, 2 * size + at, -1);
  }
  return A.matrix();
}

// A graph's Laplacian plus the identity. Each new vertex joins three, chosen by their degrees.
inline host_csr power_law(int size) {
  matrix_builder A;
  std::vector<int> ends{0};
  for (int v = 0; v < size; ++v) {
    A.add(v, v, 1);
    for (int k = 0; k < 3; ++k) {
      const int w = ends[spla::detail::split_mix(1, ends.size()) % ends.size()];
      ends.insert(ends.end(), {v, w});
      A.add_pair(v, w, -1);
      A.add(v, v, 1);
      A.add(w, w, 1);
    }
  }
  return A.matrix();
}

inline host_csr laplacian(int n, int dimensions) {
  matrix_builder A;
  A.add_laplacian(std::vector<int>(dimensions, n), 0, 0);
  return A.matrix();
}

inline host_csr elasticity(int n) {
  host_csr A;
  spla::gallery::elasticity3d(A, n, n, n);
  return A;
}

// Bilinear elements for diffusion that is a thousand times stronger at 30 degrees to the grid.
inline host_csr rotated(int n) {
  host_csr A;
  spla::gallery::diffusion<spla::gallery::FE>(A, n, n, 1e-3, std::numbers::pi / 3);
  return A;
}

// On about n^3 random points.
inline host_csr tetrahedra(int n) {
  const auto entries = static_cast<std::size_t>(mesh::entries_a_row(3) * n * n * n);
  return diffusion_on_mesh(mesh(3, 1, entries), "curve");
}

}  // namespace bench
