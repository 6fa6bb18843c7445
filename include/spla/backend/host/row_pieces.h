// Sums over entries, and the joining of rows that were split between threads.
#pragma once

#include <spla/backend/common/product_rows.h>
#include <spla/backend/host/for_each.h>
#include <spla/core/buffer.h>

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace spla::detail {

template <class Offset>
void require_rising_offsets(const Offset* offsets, std::size_t rows, std::size_t entries) {
  if (offsets[0] != 0 || static_cast<std::size_t>(offsets[rows]) != entries) {
    fail<format_exception>("multiply", "row_offsets runs from ", offsets[0], " to ", offsets[rows],
                           " but must run from 0 to the number of entries, ", entries);
  }
  // Unlike a search, this has no early exit, so it vectorises.
  std::atomic<bool> is_broken = false;
  detail::for_each_range(rows, [&](std::size_t first, std::size_t last) {
    unsigned falls = 0;
    SPLA_OMP(simd reduction(| : falls))
    for (std::size_t row = first; row < last; ++row) {
      falls |= offsets[row + 1] < offsets[row] ? 1U : 0U;
    }
    if (falls != 0) is_broken = true;
  });
  if (!is_broken) return;
  std::size_t row = 0;
  while (offsets[row] <= offsets[row + 1]) ++row;
  fail<format_exception>("multiply", "row_offsets falls from ", offsets[row], " to ",
                         offsets[row + 1], " at row ", row);
}

// The hardware's prefetcher stops at each page boundary; this does not. The address may be past
// the array's end, so it is worked out as an integer. GCC drops a call that only prefetches, unless
// it is inlined first.
template <class T>
[[gnu::always_inline]] inline void prefetch_ahead(const T* element) {
  constexpr std::uintptr_t distance = 512 * sizeof(T);
  const std::uintptr_t ahead = reinterpret_cast<std::uintptr_t>(element) + distance;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): it is never dereferenced
  __builtin_prefetch(reinterpret_cast<const T*>(ahead));
}

// The sum of values[k] * x[columns[k]] over a range of entries.
template <class Sum, class Column, class Value, class Input>
struct entry_sums {
  const Column* columns;
  const Value* values;
  const Input* x;
  std::size_t cols;

  [[nodiscard]] Sum term(std::size_t k) const {
    if (static_cast<std::size_t>(columns[k]) >= cols) [[unlikely]]
      return detail::nan_of<Sum>();
    return detail::times<Sum>(values[k], x[columns[k]]);
  }

  [[gnu::always_inline]] void prefetch(std::size_t k) const {
    prefetch_ahead(values + k);
    prefetch_ahead(columns + k);
  }

  Sum operator()(std::size_t first, std::size_t last) const {
    constexpr std::size_t run = 8;  // a cache line of doubles
    Sum even{};
    Sum odd{};
    prefetch(first);
    for (; first + run <= last; first += run) {
      prefetch(first + run);
      for (std::size_t k = 0; k < run; k += 2) {
        even += term(first + k);
        odd += term(first + k + 1);
      }
    }
    for (; first < last; ++first) even += term(first);
    return static_cast<Sum>(even + odd);
  }
};

template <class Sum, class Matrix, class Input>
auto entry_sums_of(const Matrix& matrix, const Input* x) {
  return entry_sums<Sum, typename Matrix::index_type, typename Matrix::value_type, Input>{
      matrix.column_indices.raw_data(), matrix.values.raw_data(), x, matrix.num_cols};
}

// The partial sums that a piece of work leaves: of its first row, and of the row that runs past it.
template <class Sum>
struct loose_ends {
  row_piece<Sum> head{Sum(), row_piece<Sum>::no_row};
  Sum tail{};
};

template <class Sum, class Update>
void join_pieces(const buffer<loose_ends<Sum>, host_memory>& pieces, const Update& update) {
  Sum carried{};
  for (std::size_t k = 0; k < pieces.size(); ++k) {
    const auto& [head, tail] = pieces.data()[k];
    if (head.row != row_piece<Sum>::no_row) {
      update(static_cast<std::size_t>(head.row), static_cast<Sum>(carried + head.sum));
      carried = Sum();
    }
    carried += tail;
  }
}

}  // namespace spla::detail
