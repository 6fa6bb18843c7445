// The unsymmetric and indefinite systems of the LU and L D L^T benchmarks, and their command line.
#pragma once

#include <spla/convert.h>
#include <spla/direct/ldlt.h>
#include <spla/direct/lu.h>
#include <spla/io/matrix_market.h>
#include <spla/transpose.h>

#include <array>
#include <filesystem>
#include <functional>
#include <map>

#include "direct_problems.h"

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
    int size = 1;
    for (const int side : sides) size *= side;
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

  [[nodiscard]] host_matrix matrix() const {
    const std::size_t size = std::ranges::max(rows_) + 1;
    host_matrix A;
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

// Diffusion, and upwind differences for a wind that circles, with a Peclet number of 10 a cell.
inline host_matrix convection(int n, int dimensions) {
  matrix_builder A;
  A.add_laplacian(std::vector<int>(dimensions, n), 0, 0);
  for (int at = 0; at < n * n * (dimensions == 3 ? n : 1); ++at) {
    const int line = at / n % n;
    const double x = 2.0 * (at % n + 1) / (n + 1) - 1;
    const double y = 2.0 * (line + 1) / (n + 1) - 1;
    const std::array wind{y * (1 - x * x), -x * (1 - y * y), 0.1};
    for (int axis = 0, stride = 1; axis < dimensions; ++axis, stride *= n) {
      const double speed = 10 * std::abs(wind.at(axis));
      const int back = wind.at(axis) > 0 ? -1 : 1;
      const int upwind = at / stride % n + back;
      A.add(at, at, speed);
      if (upwind >= 0 && upwind < n) A.add(at, at + back * stride, -speed);
    }
  }
  return A.matrix();
}

inline host_matrix helmholtz(int n) {
  matrix_builder A;
  A.add_laplacian({n, n, n}, 0, 0);
  for (int at = 0; at < n * n * n; ++at) A.add(at, at, -0.3);
  return A.matrix();
}

// A staggered grid of n x n cells, with the first pressure left out.
inline host_matrix stokes(int n) {
  const int faces = n * (n - 1);
  matrix_builder A;
  A.add_laplacian({n - 1, n}, 0, 0);
  A.add_laplacian({n, n - 1}, faces, faces);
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
inline host_matrix control(int n) {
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

struct pivoting_choices {
  std::map<std::string, int> sides{{"convection", 64},
                                   {"convection2d", 1000},
                                   {"helmholtz", 64},
                                   {"stokes", 500},
                                   {"control", 40}};
  std::vector<std::filesystem::path> files;
  bool uses_metis = false;

  void add_to(CLI::App& app) {
    for (auto& [name, side] : sides)
      app.add_option("--" + name, side, "The grid's side, or 0 to leave it out")
          ->check(CLI::Range(0, 1200));
    app.add_flag("--metis", uses_metis, "Order by METIS, and not by minimum degree");
    app.add_option("files", files, "Real Matrix Market files, in place of the grids")
        ->check(CLI::ExistingFile);
  }

  [[nodiscard]] spla::direct::ordering order() const {
    return uses_metis ? spla::direct::metis_ordering() : spla::direct::ordering::minimum_degree();
  }

  // Calls measure(problem, is_symmetric) for each.
  template <class Measure>
  void for_each(const Measure& measure) const {
    const auto take = [&](const std::string& name, host_matrix A) {
      host_matrix transpose;
      spla::transpose(A, transpose);
      const bool is_symmetric =
          A.column_indices == transpose.column_indices && A.values == transpose.values;
      const host_vector b = spla::random_array<double>(A.num_rows);
      measure(direct_problem{name, std::move(A), b}, is_symmetric);
    };
    for (const auto& path : files) {
      host_matrix A;
      spla::io::read_matrix_market_file(A, path);
      take(path.stem().stem(), std::move(A));
    }
    const std::map<std::string, std::function<host_matrix(int)>> makers{
        {"convection", [](int n) { return convection(n, 3); }},
        {"convection2d", [](int n) { return convection(n, 2); }},
        {"helmholtz", helmholtz},
        {"stokes", stokes},
        {"control", control}};
    for (const auto& [name, side] : sides) {
      if (files.empty() && side > 1) take(name + " " + std::to_string(side), makers.at(name)(side));
    }
  }
};

// In milliseconds.
struct solver_times {
  double analyse = 0;
  double first_factor = 0;
  double refactor = 0;
  double solve = 0;
  double entries = 0;

  void print(const char* who) const {
    std::printf(
        "  %-8s analyse %9.2f, factor %9.2f, refactor %9.2f, solve %8.2f ms; %8.3f M entries\n",
        who, analyse, first_factor, refactor, solve, entries / 1e6);
  }
};

// Enough repeats to last about a second.
inline int repeats_for(double time) { return static_cast<int>(std::clamp(1000 / time, 1.0, 21.0)); }

template <template <class...> class Analysis, template <class...> class Factor, class Space>
solver_times time_pivoted(const direct_problem& problem, const spla::direct::ordering& order) {
  const spla::csr_matrix<int, double, Space> A = problem.A;
  const spla::array1d<double, Space> b = problem.b;
  spla::array1d<double, Space> x(b.size());
  std::vector<Analysis<double, Space>> analyses;
  std::vector<Factor<double, Space>> factors;
  solver_times times;
  for (int run = 0; run < (A.num_rows < 50'000 ? 2 : 1); ++run) {  // the first of two warms up
    times.analyse = milliseconds(1, [&] { analyses.emplace_back(A, order); });
    times.first_factor = milliseconds(1, [&] { factors.emplace_back(A, analyses.back()); });
  }
  auto& factor = factors.back();
  times.refactor = milliseconds(repeats_for(times.first_factor / 3), [&] { factor.refactor(A); });
  times.solve = milliseconds(3, [&] { factor.solve(x, b); });
  times.entries = static_cast<double>(factor.cost().entries);
  problem.verify("spla", host_vector(x), 1e-14);
  std::printf("%s: %zu rows, %s, %.1f Gflop, %zu delayed pivots\n", problem.name.c_str(),
              A.num_rows, factor.name, factor.cost().flops / 1e9, factor.delayed_pivots());
  times.print("spla");
  return times;
}

template <class Space>
solver_times time_spla(const direct_problem& problem, bool is_symmetric,
                       const spla::direct::ordering& order) {
  using namespace spla::direct;
  return is_symmetric ? time_pivoted<ldlt_analysis, ldlt, Space>(problem, order)
                      : time_pivoted<lu_analysis, lu, Space>(problem, order);
}

}  // namespace bench
