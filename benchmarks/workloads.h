// The seven generated matrices of the multiply benchmarks. Their patterns and values follow from a
// hash alone, so they are the same on every machine.
#pragma once

#include <spla/csr_matrix.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <numeric>
#include <string>
#include <vector>

namespace bench {

using host_csr = spla::csr_matrix<int, double, spla::host_memory>;
using column_list = std::vector<int>;

inline std::uint64_t hash(std::uint64_t key) { return spla::detail::split_mix(key, 0); }

inline double uniform_from(std::uint64_t key) { return spla::detail::fraction_of(hash(key)); }

inline std::uint64_t key_of(int row, int draw, unsigned shift = 32) {
  return static_cast<std::uint64_t>(row) << shift | static_cast<std::uint64_t>(draw);
}

inline int below(int limit, std::uint64_t key) {
  return static_cast<int>(hash(key) % static_cast<std::uint64_t>(limit));
}

// `pattern(row, columns)` appends a row's columns, in any order and with repeats.
template <class Pattern>
host_csr square_matrix(int size, const Pattern& pattern) {
  constexpr int rows_per_batch = 4096;
  const int batches = (size + rows_per_batch - 1) / rows_per_batch;
  std::vector<column_list> batch_columns(batches);
  std::vector<int> offsets(size + 1);
#pragma omp parallel for schedule(dynamic)
  for (int batch = 0; batch < batches; ++batch) {
    column_list columns;
    for (int row = batch * rows_per_batch; row < std::min(size, (batch + 1) * rows_per_batch);
         ++row) {
      columns.clear();
      pattern(row, columns);
      std::ranges::sort(columns);
      const auto end = std::ranges::unique(columns).begin();
      offsets[row] = static_cast<int>(end - columns.begin());
      batch_columns[batch].insert(batch_columns[batch].end(), columns.begin(), end);
    }
  }
  std::exclusive_scan(offsets.begin(), offsets.end(), offsets.begin(), 0);
  host_csr matrix(size, size, offsets.back());
  matrix.row_offsets = offsets;
#pragma omp parallel for schedule(dynamic)
  for (int batch = 0; batch < batches; ++batch) {
    std::size_t k = offsets[static_cast<std::size_t>(batch) * rows_per_batch];
    for (const int column : batch_columns[batch]) {
      matrix.column_indices[k] = column;
      matrix.values[k] = uniform_from(k) - 0.5;
      ++k;
    }
  }
  return matrix;
}

// A cube of points with `unknowns` each, coupled to neighbours at most `reach` axis steps away.
inline host_csr cube(int side, int unknowns, int reach) {
  return square_matrix(side * side * side * unknowns, [=](int row, column_list& columns) {
    const int point = row / unknowns;
    const std::array at{point % side, point / side % side, point / (side * side)};
    for (int neighbour = 0; neighbour < 27; ++neighbour) {
      const std::array step{neighbour % 3 - 1, neighbour / 3 % 3 - 1, neighbour / 9 - 1};
      bool coupled = std::abs(step[0]) + std::abs(step[1]) + std::abs(step[2]) <= reach;
      int other = 0;
      for (int axis = 2; axis >= 0; --axis) {
        const int coordinate = at[axis] + step[axis];
        coupled = coupled && coordinate >= 0 && coordinate < side;
        other = other * side + coordinate;
      }
      for (int u = 0; coupled && u < unknowns; ++u) columns.push_back(other * unknowns + u);
    }
  });
}

inline void scatter_near(int row, int count, int distance, int size, column_list& columns) {
  for (int draw = 0; draw < count; ++draw) {
    const int column = row - distance + below(2 * distance + 1, key_of(row + 1, draw));
    columns.push_back(std::clamp(column, 0, size - 1));
  }
}

inline constexpr int scale = 22;
inline constexpr int large = 1 << scale;

inline host_csr banded() {
  return square_matrix(large, [](int row, column_list& columns) {
    scatter_near(row, 5 + below(36, row), 2000, large, columns);
  });
}

inline host_csr uniform() {
  return square_matrix(large, [](int row, column_list& columns) {
    for (int draw = 0; draw < 16; ++draw) columns.push_back(below(large, key_of(row, draw, 8)));
  });
}

// A power-law graph: R-MAT with quadrant weights 0.57, 0.19, 0.19 and 0.05, and 16 edges a vertex.
inline host_csr rmat() {
  return square_matrix(large, [](int row, column_list& columns) {
    const auto in_lower_half = [row](int level) { return (row >> level) % 2 == 1; };
    double expected = 16.0 * large;
    for (int level = 0; level < scale; ++level) expected *= in_lower_half(level) ? 0.24 : 0.76;
    const auto degree = static_cast<int>(expected + uniform_from(row));
    for (int draw = 0; draw < degree; ++draw) {
      const std::uint64_t edge = hash(key_of(row, draw));
      int column = 0;
      for (int level = 0; level < scale; ++level) {
        const double rightwards = in_lower_half(level) ? 0.05 / 0.24 : 0.19 / 0.76;
        if (uniform_from(edge + level) < rightwards) column += 1 << level;
      }
      columns.push_back(column);
    }
  });
}

// Short rows near the diagonal, and eight supply nets that each touch a million nodes.
inline host_csr circuit() {
  constexpr int size = 2 * large;
  return square_matrix(size, [](int row, column_list& columns) {
    columns.push_back(row);
    scatter_near(row, 1 + below(7, row), 500, size, columns);
    if (row % (size / 8) != 0) return;
    for (int column = 0; column < size; column += 8) columns.push_back(column);
  });
}

// Each row is one run of 16 columns, anywhere: a banded matrix with its rows shuffled.
inline host_csr tight_rows(std::size_t entries) {
  constexpr int length = 16;
  const int size = std::max(static_cast<int>(entries / length), 2 * length);
  return square_matrix(size, [=](int row, column_list& columns) {
    const int first = below(size - length, row);
    for (int k = 0; k < length; ++k) columns.push_back(first + k);
  });
}

// Copies of a matrix along the diagonal: one, or as many as make up `entries`.
template <class Matrix>
Matrix repeated(const Matrix& one, std::size_t entries) {
  if (one.num_entries == 0 || entries <= one.num_entries) return one;
  const std::size_t copies = (entries + one.num_entries - 1) / one.num_entries;
  Matrix all(copies * one.num_rows, copies * one.num_cols, copies * one.num_entries);
#pragma omp parallel for
  for (std::size_t copy = 0; copy < copies; ++copy) {
    const std::size_t first = copy * one.num_entries;
    for (std::size_t row = 1; row <= one.num_rows; ++row) {
      all.row_offsets[copy * one.num_rows + row] = static_cast<int>(first) + one.row_offsets[row];
    }
    for (std::size_t k = 0; k < one.num_entries; ++k) {
      all.column_indices[first + k] = static_cast<int>(copy * one.num_cols) + one.column_indices[k];
      all.values[first + k] = one.values[k];
    }
  }
  return all;
}

// Gives each entry a random value, which its mirror image shares if `is_symmetric`.
inline void draw_values(host_csr& A, bool is_symmetric) {
#pragma omp parallel for
  for (int row = 0; row < static_cast<int>(A.num_rows); ++row) {
    for (int k = A.row_offsets[row]; k < A.row_offsets[row + 1]; ++k) {
      const int column = A.column_indices[k];
      const bool is_mirrored = is_symmetric && column < row;
      A.values[k] = uniform_from(is_mirrored ? key_of(column, row) : key_of(row, column)) - 0.5;
    }
  }
}

struct workload {
  const char* name;
  host_csr (*make)();
};

inline constexpr std::array<workload, 7> workloads{{
    {"stencil7", [] { return cube(250, 1, 1); }},
    {"stencil27", [] { return cube(150, 1, 3); }},
    {"fem3", [] { return cube(75, 3, 3); }},
    {"banded", banded},
    {"uniform", uniform},
    {"rmat", rmat},
    {"circuit", circuit},
}};

}  // namespace bench
