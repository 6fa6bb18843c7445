// Random matrices and plain reference arithmetic, which use no spla algorithm.
#pragma once

#include <spla/coo_matrix.h>
#include <spla/csr_matrix.h>

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstddef>
#include <cstring>
#include <map>
#include <numeric>
#include <random>
#include <utility>
#include <vector>

#include "support.h"

namespace test {

template <class T>
inline constexpr bool is_complex = !std::is_arithmetic_v<T>;

inline int below(std::mt19937& random, int limit) {
  return static_cast<int>(random() % static_cast<unsigned>(limit));
}

// A NaN error counts as huge. std::max alone would drop it, and a wrong result would pass.
inline double larger_error(double worst, double error) {
  return std::isnan(error) ? HUGE_VAL : std::max(worst, error);
}

// Small whole numbers, so that every sum is exact in any order and results compare with ==.
template <class T>
T small_value(std::mt19937& random) {
  using real = typename spla::norm_type<T>::type;
  const auto part = static_cast<real>(below(random, 7) - 3);
  if constexpr (is_complex<T>) {
    return T(part, static_cast<real>(below(random, 7) - 3));
  } else {
    return part;
  }
}

template <class T>
std::vector<T> small_values(std::mt19937& random, std::size_t count) {
  std::vector<T> values(count);
  for (T& value : values) value = small_value<T>(random);
  return values;
}

template <class T>
struct entry {
  int row;
  int column;
  T value;
};

template <class T>
struct entry_list {
  std::size_t rows = 0;
  std::size_t cols = 0;
  std::vector<entry<T>> entries;

  // The entries in their present order.
  template <class Index = int>
  [[nodiscard]] spla::coo_matrix<Index, T, space> coo() const {
    spla::coo_matrix<Index, T, spla::host_memory> matrix(rows, cols, entries.size());
    for (std::size_t k = 0; k < entries.size(); ++k) {
      matrix.row_indices[k] = entries[k].row;
      matrix.column_indices[k] = entries[k].column;
      matrix.values[k] = entries[k].value;
    }
    return matrix;
  }

  // Each row's entries in their present order, duplicates included.
  template <class Index = int>
  [[nodiscard]] spla::csr_matrix<Index, T, space> csr() const {
    spla::csr_matrix<Index, T, spla::host_memory> matrix(rows, cols, entries.size());
    for (const auto& e : entries) ++matrix.row_offsets[e.row + 1];
    std::partial_sum(matrix.row_offsets.begin(), matrix.row_offsets.end(),
                     matrix.row_offsets.begin());
    std::vector<Index> next(matrix.row_offsets.begin(), matrix.row_offsets.end());
    for (const auto& e : entries) {
      const auto k = static_cast<std::size_t>(next[e.row]++);
      matrix.column_indices[k] = e.column;
      matrix.values[k] = e.value;
    }
    return matrix;
  }

  template <class V>
  [[nodiscard]] std::vector<V> times(const std::vector<V>& x) const {
    std::vector<V> y(rows);
    for (const auto& e : entries) y[e.row] += V(e.value) * x[e.column];
    return y;
  }

  [[nodiscard]] entry_list shuffled(std::mt19937& random) const {
    entry_list result = *this;
    std::shuffle(result.entries.begin(), result.entries.end(), random);
    return result;
  }
};

// Sorted by row only: columns are random, so they come unordered and repeated.
template <class T>
entry_list<T> with_row_lengths(std::mt19937& random, const std::vector<int>& lengths, int cols) {
  entry_list<T> list{lengths.size(), static_cast<std::size_t>(cols), {}};
  for (std::size_t row = 0; row < lengths.size(); ++row) {
    for (int k = 0; k < lengths[row]; ++k) {
      list.entries.push_back({static_cast<int>(row), below(random, cols), small_value<T>(random)});
    }
  }
  return list;
}

// [10 0 20; 0 0 0; 0 0 30; 40 50 60]
template <class T>
entry_list<T> sample() {
  return {
      4,
      3,
      {{0, 0, T(10)}, {0, 2, T(20)}, {2, 2, T(30)}, {3, 0, T(40)}, {3, 1, T(50)}, {3, 2, T(60)}}};
}

template <class T>
bool same_bits(const std::vector<T>& a, const std::vector<T>& b) {
  return a.size() == b.size() &&
         (a.empty() || std::memcmp(a.data(), b.data(), a.size() * sizeof(T)) == 0);
}

// A copy that starts `shift` elements into its allocation.
template <class T>
class shifted {
 public:
  shifted(const array<T>& elements, std::size_t shift)
      : storage_(elements.size() + shift), view_(storage_.subarray(shift, elements.size())) {
    spla::copy(elements, view_);
  }
  [[nodiscard]] auto view() const { return view_; }

 private:
  array<T> storage_;
  typename array<T>::view view_;
};

// A matrix by its places, in order.
template <class T>
using entry_map = std::map<std::pair<int, int>, T>;

template <class T>
entry_map<T> summed(const entry_list<T>& list) {
  entry_map<T> sums;
  for (const auto& e : list.entries) sums[{e.row, e.column}] += e.value;
  return sums;
}

template <class T>
entry_list<T> flipped(entry_list<T> list) {
  std::swap(list.rows, list.cols);
  for (auto& e : list.entries) std::swap(e.row, e.column);
  return list;
}

}  // namespace test
