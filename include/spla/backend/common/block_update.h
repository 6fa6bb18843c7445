// How the sums of a sparse matrix times a dense block reach Y, in both back ends.
#pragma once

#include <spla/backend/common/product_rows.h>
#include <spla/views/dense_block.h>

#include <cstddef>

namespace spla::detail {

// Y(i, j) = alpha * sum + beta * Y(i, j), without reading Y when beta is 0.
template <class Sum, class Output>
struct block_update {
  Output* y;
  std::size_t cols;
  std::size_t row_step;
  std::size_t column_step;
  Sum alpha;
  Sum beta;

  [[nodiscard]] SPLA_HOST_DEVICE Output& at(std::size_t i, std::size_t j) const {
    return y[i * row_step + j * column_step];
  }

  SPLA_HOST_DEVICE void operator()(std::size_t i, std::size_t j, Sum sum) const {
    row_update<Sum, Output>{&at(i, j), alpha, beta}(0, sum);
  }
};

template <class Sum, class Output>
block_update<Sum, Output> update_of(const dense_block<Output>& y, Sum alpha, Sum beta) {
  return {y.data, y.cols, y.step(), y.flipped().step(), alpha, beta};
}

// Sums for neighbouring columns of one row.
template <class Sum, int Count>
struct sum_strip {
  Sum sums[Count] = {};

  SPLA_HOST_DEVICE sum_strip& operator+=(const sum_strip& other) {
    SPLA_UNROLL()
    for (int j = 0; j < Count; ++j) sums[j] += other.sums[j];
    return *this;
  }

  friend sum_strip operator+(sum_strip a, const sum_strip& b) { return a += b; }
};

}  // namespace spla::detail
