// Random matrices made of stretches of rows, each of a kind that suits one of a plan's layouts.
#pragma once

#include <spla/plan.h>

#include <algorithm>
#include <cstdint>
#include <set>
#include <string_view>
#include <vector>

#include "reference.h"

namespace test {

enum class rows_like : std::uint8_t {
  stencil,    // with holes
  nearby,     // of any length, near the diagonal
  pairs,      // of neighbouring columns, anywhere
  scattered,  // anywhere
  clustered,  // close to each other, but each row elsewhere
  nodes,      // runs of 2 to 6 columns, near the diagonal
  runs,       // of 24 columns, anywhere
  very_long,
  empty
};

struct stretch {
  rows_like kind;
  int rows;
};

// Unsorted and with repeats, unless it is a stencil.
inline std::vector<int> columns_of(std::mt19937& random, rows_like kind, int row, int cols) {
  std::vector<int> columns;
  const auto draw = [&](int count, int first, int span) {
    for (int k = 0; k < count; ++k) columns.push_back((first + below(random, span)) % cols);
  };
  if (kind == rows_like::stencil) {
    for (const int step : {-300, -17, -1, 0, 1, 2, 17, 40, 300}) {
      const int column = row % cols + step;
      if (column >= 0 && column < cols && below(random, 20) != 0) columns.push_back(column);
    }
  } else if (kind == rows_like::nearby) {
    draw(below(random, below(random, 60) == 0 ? 700 : 20), row, 400);
  } else if (kind == rows_like::pairs) {
    for (int k = below(random, 25); k > 0; --k) {
      draw(1, 0, cols);
      draw(1, columns.back() + 1, 1);
    }
  } else if (kind == rows_like::scattered) {
    draw(below(random, below(random, 2000) == 0 ? 100 : 4), 0, cols);
  } else if (kind == rows_like::clustered) {
    draw(20, below(random, cols), 900);
  } else if (kind == rows_like::nodes) {
    const int unknowns = 2 + row / 1000 % 5;
    for (int k = 5 + below(random, 15); k > 0; --k) {
      const int first = (row / unknowns + below(random, 300)) * unknowns;
      for (int i = 0; i < unknowns; ++i) draw(1, first + i, 1);
    }
  } else if (kind == rows_like::runs) {
    const int first = below(random, cols);
    for (int i = 0; i < 24; ++i) draw(1, first + i, 1);
  } else if (kind == rows_like::very_long) {
    draw(2040 + below(random, below(random, 2) == 0 ? 20 : 20000), 0, cols);
  }
  return columns;
}

template <class T>
entry_list<T> with_stretches(std::mt19937& random, const std::vector<stretch>& stretches,
                             int cols) {
  entry_list<T> list{0, static_cast<std::size_t>(cols), {}};
  for (const auto& [kind, rows] : stretches) {
    for (int i = 0; i < rows; ++i) {
      const auto row = static_cast<int>(list.rows++);
      for (const int column : columns_of(random, kind, row, cols)) {
        list.entries.push_back({row, column, small_value<T>(random)});
      }
    }
  }
  return list;
}

template <class T>
entry_list<T> in_every_layout(std::mt19937& random) {
  return with_stretches<T>(random,
                           {{rows_like::stencil, 2901},
                            {rows_like::very_long, 2},
                            {rows_like::nearby, 1800},
                            {rows_like::pairs, 1500},
                            {rows_like::empty, 300},
                            {rows_like::scattered, 20'000}},
                           400'003);
}

using layout_names = std::set<std::string_view>;

inline layout_names names_of(const std::vector<spla::plan_layout>& layouts) {
  layout_names names;
  for (const spla::plan_layout& layout : layouts) names.insert(layout.name);
  return names;
}

inline layout_names every_layout() { return {"diagonals", "windows", "gathers", "sweeps"}; }

// y = A x, from a y full of something else.
template <class Matrix, class V>
std::vector<V> product_with(const Matrix& A, const std::vector<V>& x) {
  array<V> y(A.num_rows, V(99));
  spla::multiply(A, array<V>(x), y);
  return to_std(y);
}

}  // namespace test
