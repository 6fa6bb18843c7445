// A system on the device, for the benchmarks that time and check its solves.
#pragma once

#include <spla/csr_matrix.h>
#include <spla/krylov/cg.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <stdexcept>
#include <vector>

#include "device_timer.h"

namespace bench {

// A x = 1.
struct linear_system {
  using host_matrix = spla::csr_matrix<int, double, spla::host_memory>;
  using matrix = spla::csr_matrix<int, double, spla::device_memory>;
  using vector = spla::array1d<double, spla::device_memory>;

  static constexpr double tolerance = 1e-8;
  static constexpr std::size_t most_steps = 20000;

  host_matrix on_host;
  matrix A = on_host;
  vector b = vector(A.num_rows, 1.0);
  vector x = vector(A.num_rows);

  // A rival trusts its recurrence, so a little more than the tolerance passes.
  void verify() const {
    const spla::array1d<double, spla::host_memory> found = x;
    double squares = 0;
#pragma omp parallel for reduction(+ : squares)
    for (std::size_t row = 0; row < A.num_rows; ++row) {
      double left = 1;
      for (int k = on_host.row_offsets[row]; k < on_host.row_offsets[row + 1]; ++k) {
        left -= on_host.values[k] * found[on_host.column_indices[k]];
      }
      squares += left * left;
    }
    if (std::sqrt(squares / static_cast<double>(A.num_rows)) <= 1.05 * tolerance) return;
    throw std::runtime_error("a solver gave a wrong answer");
  }

  // The median of several runs from x = 0, after one that is not timed. A long solve varies little,
  // and is timed once.
  template <class Solve>
  double milliseconds(const Solve& solve) {
    const std::size_t most_runs = A.num_rows < 100'000 ? 22 : 4;
    std::vector<double> times;
    while (times.size() < 2 || (times.size() < most_runs && times.back() < 250)) {
      spla::copy(spla::constant_array<double>(x.size(), 0), x);
      times.push_back(waiting_microseconds(solve) / 1000);
    }
    verify();
    std::sort(times.begin() + 1, times.end());
    return times[times.size() / 2];
  }

  template <class... Preconditioner>
  std::size_t cg(const spla::context& ctx, const Preconditioner&... M) {
    spla::monitor<double> monitor(ctx, b, most_steps, tolerance);
    return spla::krylov::cg(ctx, A, x, b, monitor, M...).iterations;
  }
};

}  // namespace bench
