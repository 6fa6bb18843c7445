// direct::batch against a loop of direct::lu. Every solution is checked.
#pragma once

#include <spla/direct/batch.h>

#include <cstddef>
#include <cstdio>

#include "direct_timing.h"

namespace bench {

// Each member is the problem with its values changed by up to a hundredth. The loop's time is that
// of its first `looped` members, scaled to all of them.
template <class Space>
void time_batch(direct_problem problem, std::size_t members, std::size_t looped) {
  using columns = spla::array2d<double, Space, spla::column_major>;
  using host_columns = spla::array2d<double, spla::host_memory, spla::column_major>;
  const std::size_t rows = problem.A.num_rows;
  const std::size_t entries = problem.A.num_entries;
  host_columns given(entries, members);
  host_columns sides(rows, members);
  given.values = spla::random_array<double>(entries * members);
  for (std::size_t m = 0; m < members; ++m) {
    for (std::size_t k = 0; k < entries; ++k)
      given(k, m) = problem.A.values[k] * (1 + given(k, m) / 100);
    for (std::size_t i = 0; i < rows; ++i) sides(i, m) = problem.b[i];
  }
  spla::csr_matrix<int, double, Space> A = problem.A;
  const columns values = given;
  const columns B = sides;
  columns X(rows, members);
  spla::direct::batch factors(A, values);
  spla::direct::batch_report report;
  const double refactor = milliseconds(3, [&] { factors.refactor(values); });
  const double solve = milliseconds(3, [&] { report = factors.solve(X, B); });
  const host_columns solutions = X;
  for (std::size_t m = 0; m < members; ++m) {
    problem.A.values = given.column(m);
    problem.verify("batch", host_vector(solutions.column(m)), 1e-14);
  }

  spla::direct::lu one(A);
  const double loop = milliseconds(1,
                                   [&] {
                                     for (std::size_t m = 0; m < looped; ++m) {
                                       spla::copy(values.column(m), A.values);
                                       one.refactor(A);
                                       one.solve(X.column(m), B.column(m));
                                     }
                                   }) *
                      static_cast<double>(members) / static_cast<double>(looped);
  std::printf(
      "%zu times %s, of %zu rows: refactor %.1f ms, solve %.1f, %zu taken alone; a loop %.0f: "
      "%.0fx\n",
      members, problem.name.c_str(), rows, refactor, solve, report.taken_alone, loop,
      loop / (refactor + solve));
}

}  // namespace bench
