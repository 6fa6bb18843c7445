// What the sparse Cholesky benchmarks share: their command line, problems, check and clock.
#pragma once

#include <spla/direct/cholesky.h>
#include <spla/direct/metis_ordering.h>
#include <spla/gallery/elasticity.h>
#include <spla/gallery/poisson.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstddef>
#include <stdexcept>
#include <string>
#include <vector>

namespace bench {

using host_matrix = spla::csr_matrix<int, double, spla::host_memory>;
using host_vector = spla::array1d<double, spla::host_memory>;

struct cholesky_problem {
  std::string name;
  host_matrix A;
  host_vector b;

  // Throws unless the backward error is small.
  void verify(const std::string& who, const host_vector& x) const {
    double A_norm = 0;
    double x_norm = 0;
    for (const double element : x) x_norm = std::max(x_norm, std::abs(element));
    std::vector<double> residuals(b.begin(), b.end());
    for (std::size_t row = 0; row < A.num_rows; ++row) {
      double sum = 0;
      for (int k = A.row_offsets[row]; k < A.row_offsets[row + 1]; ++k) {
        residuals[row] -= A.values[k] * x[A.column_indices[k]];
        sum += std::abs(A.values[k]);
      }
      A_norm = std::max(A_norm, sum);
    }
    const auto is_small = [&](double r) { return std::abs(r) <= 1e-13 * A_norm * x_norm; };
    if (std::isfinite(x_norm) && std::ranges::all_of(residuals, is_small)) return;
    throw std::runtime_error(who + " gave a wrong solution for " + name);
  }
};

struct cholesky_choices {
  std::vector<std::size_t> poisson{40, 64};
  std::vector<std::size_t> elasticity{30};
  std::vector<std::string> orderings{"metis", "minimum-degree"};

  void add_to(CLI::App& app) {
    app.add_option("--poisson", poisson, "Sides of 7-point grids");
    app.add_option("--elasticity", elasticity, "Sides of elastic cubes");
    app.add_option("--orderings", orderings)->check(CLI::IsMember(orderings));
  }

  // Calls measure(problem, ordering) for each pair.
  template <class Measure>
  void for_each(const Measure& measure) const {
    const auto with_each_ordering = [&](const std::string& kind, std::size_t side,
                                        const auto& make) {
      cholesky_problem problem;
      make(problem.A, side);
      problem.b = spla::random_array<double>(problem.A.num_rows);
      for (const std::string& order : orderings) {
        problem.name = spla::detail::join(kind, " ", side, "^3, ", order);
        measure(problem, order == "metis" ? spla::direct::metis_ordering()
                                          : spla::direct::ordering::minimum_degree());
      }
    };
    for (const std::size_t side : poisson) {
      with_each_ordering("Poisson", side,
                         [](auto& A, auto n) { spla::gallery::poisson7pt(A, n, n, n); });
    }
    for (const std::size_t side : elasticity) {
      with_each_ordering("elasticity", side,
                         [](auto& A, auto n) { spla::gallery::elasticity3d(A, n, n, n); });
    }
  }
};

// The median, for a call that waits for its own work.
template <class Call>
double milliseconds(int repeats, const Call& call) {
  std::vector<double> times;
  for (int i = 0; i < repeats; ++i) {
    const auto start = std::chrono::steady_clock::now();
    call();
    const auto end = std::chrono::steady_clock::now();
    times.push_back(std::chrono::duration<double, std::milli>(end - start).count());
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

}  // namespace bench
