// Sparse matrices as maps of entries, which the tests of sparse algebra compare against.
#pragma once

#include <map>
#include <numeric>
#include <utility>
#include <vector>

#include "reference.h"

namespace test::algebra {

using doubles = std::vector<double>;
using csr = spla::csr_matrix<int, double, space>;

// Whether a CSR matrix stores exactly these entries, sorted.
template <class Matrix, class T>
bool stores(const Matrix& A, std::size_t rows, std::size_t cols, const entry_map<T>& expected) {
  std::vector<typename Matrix::index_type> offsets(rows + 1);
  std::vector<typename Matrix::index_type> columns;
  std::vector<T> values;
  for (const auto& [place, value] : expected) {
    ++offsets[place.first + 1];
    columns.push_back(place.second);
    values.push_back(value);
  }
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  return A.num_rows == rows && A.num_cols == cols && A.num_entries == values.size() &&
         to_std(A.row_offsets) == offsets && to_std(A.column_indices) == columns &&
         to_std(A.values) == values;
}

template <class T>
entry_list<T> in_order(const entry_list<T>& list) {
  entry_list<T> ordered{list.rows, list.cols, {}};
  for (const auto& [at, value] : summed(list))
    ordered.entries.push_back({at.first, at.second, value});
  return ordered;
}

inline entry_list<double> all_ones(int rows, int cols) {
  entry_list<double> list{static_cast<std::size_t>(rows), static_cast<std::size_t>(cols), {}};
  for (int k = 0; k < rows * cols; ++k) list.entries.push_back({k / cols, k % cols, 1});
  return list;
}

}  // namespace test::algebra
