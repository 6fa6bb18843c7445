// Y = alpha A X + beta Y for CSR and a dense block, a strip of columns at a time.
#pragma once

#include <spla/backend/common/block_update.h>
#include <spla/backend/host/csr_multiply.h>

#include <cstddef>

namespace spla::detail {

// A cache line of doubles, and few enough sums to stay in registers.
inline constexpr std::size_t host_strip = 8;

// The sums of values[k] * X(columns[k], j) over a range of entries, for each column j of X.
template <class Sum, class Column, class Value, class Input>
struct strip_sums {
  using strip = sum_strip<Sum, host_strip>;

  const Column* columns;
  const Value* values;
  dense_block<const Input> x;

  static strip all_nan() {
    strip total;
    for (Sum& element : total.sums) element = detail::nan_of<Sum>();
    return total;
  }

  [[nodiscard]] strip sum(std::size_t first, std::size_t last, std::size_t cols,
                          std::size_t column_step) const {
    strip total;
    for (std::size_t k = first; k < last; ++k) {
      const auto column = static_cast<std::size_t>(columns[k]);
      if (column >= x.rows) [[unlikely]]
        return all_nan();
      const Input* const row = x.data + column * x.step();
      for (std::size_t j = 0; j < cols; ++j) {
        total.sums[j] += detail::times<Sum>(values[k], row[j * column_step]);
      }
    }
    return total;
  }

  // With constants for arguments, the compiler unrolls and vectorises the common cases.
  strip operator()(std::size_t first, std::size_t last) const {
    if (x.cols != host_strip) return sum(first, last, x.cols, x.flipped().step());
    return x.transposed ? sum(first, last, host_strip, 1) : sum(first, last, host_strip, x.pitch);
  }
};

// The matrix has entries.
template <class Matrix, class Input, class Sum, class Output>
void multiply_csr_block(const context& ctx, host_memory /*space*/, Sum alpha, const Matrix& matrix,
                        dense_block<const Input> x, Sum beta, dense_block<Output> y) {
  using sums = strip_sums<Sum, typename Matrix::index_type, typename Matrix::value_type, Input>;
  detail::require_rising_offsets(matrix.row_offsets.raw_data(), matrix.num_rows,
                                 matrix.num_entries);
  for (std::size_t left = 0; left < x.cols; left += host_strip) {
    const std::size_t cols = lesser(host_strip, x.cols - left);
    const auto update = detail::update_of(y.part(0, left, y.rows, cols), alpha, beta);
    detail::sum_csr_rows<typename sums::strip>(
        ctx, matrix,
        sums{matrix.column_indices.raw_data(), matrix.values.raw_data(),
             x.part(0, left, x.rows, cols)},
        [update](std::size_t row, const typename sums::strip& total) {
          for (std::size_t j = 0; j < update.cols; ++j) update(row, j, total.sums[j]);
        });
  }
}

}  // namespace spla::detail
