// What the benchmarks of the sparse factorizations share: their check and their clock.
#pragma once

#include <spla/direct/metis_ordering.h>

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

struct direct_problem {
  std::string name;
  host_matrix A;
  host_vector b;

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
