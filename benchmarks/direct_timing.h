// What the benchmarks of the sparse factorizations share: their check and their clocks.
#pragma once

#include <spla/direct/cholesky.h>
#include <spla/direct/ldlt.h>
#include <spla/direct/lu.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstddef>
#include <cstdio>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

namespace bench {

using host_matrix = spla::csr_matrix<int, double, spla::host_memory>;
using host_vector = spla::array1d<double, spla::host_memory>;

struct direct_problem {
  std::string name;
  host_matrix A;
  host_vector b;
  bool is_symmetric = false;
  bool is_definite = false;

  // Throws unless the backward error is small.
  void verify(const std::string& who, const host_vector& x, double tolerance = 1e-13) const {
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
    const auto is_small = [&](double r) { return std::abs(r) <= tolerance * A_norm * x_norm; };
    if (std::isfinite(x_norm) && std::ranges::all_of(residuals, is_small)) return;
    throw std::runtime_error(who + " gave a wrong solution for " + name);
  }

  // |b - A x| / |b|, in the 2-norm.
  [[nodiscard]] double relative_residual(const host_vector& x) const {
    double squares = 0;
    double b_squares = 0;
    for (std::size_t row = 0; row < A.num_rows; ++row) {
      double left = b[row];
      for (int k = A.row_offsets[row]; k < A.row_offsets[row + 1]; ++k)
        left -= A.values[k] * x[A.column_indices[k]];
      squares += left * left;
      b_squares += b[row] * b[row];
    }
    return std::sqrt(squares / b_squares);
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
inline int repeats_for(double time) { return static_cast<int>(std::clamp(1000 / time, 1.0, 11.0)); }

// The second of two runs counts, if there are two.
template <template <class...> class Analysis, template <class...> class Factor, class Space>
solver_times time_factor(const direct_problem& problem, const spla::direct::ordering& order,
                         int runs) {
  const spla::csr_matrix<int, double, Space> A = problem.A;
  const spla::array1d<double, Space> b = problem.b;
  spla::array1d<double, Space> x(b.size());
  std::vector<Analysis<double, Space>> analyses;
  std::vector<Factor<double, Space>> factors;
  solver_times times;
  for (int run = 0; run < runs; ++run) {
    factors.clear();
    analyses.clear();
    times.analyse = milliseconds(1, [&] { analyses.emplace_back(A, order); });
    times.first_factor = milliseconds(1, [&] { factors.emplace_back(A, analyses.back()); });
  }
  auto& factor = factors.back();
  times.refactor = milliseconds(repeats_for(times.first_factor / 3), [&] { factor.refactor(A); });
  times.solve = milliseconds(5, [&] { factor.solve(x, b); });
  const spla::direct::factor_cost cost = factor.cost();
  times.entries = static_cast<double>(cost.entries);
  problem.verify("spla", host_vector(x), 1e-14);
  std::printf("%s: %zu rows, %s, %.1f Gflop, %.2f times its entries' bytes\n", problem.name.c_str(),
              A.num_rows, std::string(factor.describe().kind).c_str(), cost.flops / 1e9,
              static_cast<double>(cost.bytes) / (sizeof(double) * times.entries));
  times.print("spla");
  return times;
}

// By L D L^T if A is symmetric, and else by LU.
template <class Space>
solver_times time_pivoted(const direct_problem& problem, const spla::direct::ordering& order,
                          int runs) {
  using namespace spla::direct;
  return problem.is_symmetric ? time_factor<ldlt_analysis, ldlt, Space>(problem, order, runs)
                              : time_factor<lu_analysis, lu, Space>(problem, order, runs);
}

template <class Space>
solver_times time_cheapest_factor(const direct_problem& problem,
                                  const spla::direct::ordering& order, int runs) {
  using namespace spla::direct;
  return problem.is_definite ? time_factor<cholesky_analysis, cholesky, Space>(problem, order, runs)
                             : time_pivoted<Space>(problem, order, runs);
}

}  // namespace bench
