// Joins rows that were split between thread blocks, in a fixed order and with no atomics.
#pragma once

#include <spla/backend/common/product_rows.h>
#include <spla/backend/cuda/launch.h>
#include <spla/backend/cuda/warp.h>

#if SPLA_HAS_KERNELS
#include <concepts>
#include <cstddef>
#include <cstdint>

namespace spla::detail {

// value * x[column], or NaN for a column outside the matrix. A test this small becomes a predicate
// on the load, not a branch, so loads still overlap. Clamping the column and choosing afterwards
// would hold it in a register until x arrives.
template <class Sum, class Value, class Input, class Column>
__device__ Sum term_in_column(const Value& value, const Input* x, Column column,
                              column_limit<Column> limit) {
  auto input = detail::nan_of<Input>();
  if (!limit.excludes(column)) input = detail::load<reuse::often>(x + column);
  return detail::nan_if(std::integral<Input> && limit.excludes(column),
                        detail::times<Sum>(value, input));
}

// `count_at_most` by a whole warp, in a fifth of the steps.
template <class Index>
__device__ std::size_t warp_count_at_most(const Index* values, std::size_t count,
                                          std::size_t limit) {
  std::size_t first = 0;
  while (first < count) {
    const auto step = ceil_div<std::size_t>(count - first, warp_size);
    const std::size_t probe = first + (lane_index() + 1) * step;
    const bool before = probe <= count && static_cast<std::size_t>(values[probe - 1]) <= limit;
    first += __popc(__ballot_sync(all_lanes, static_cast<int>(before))) * step;
    count = lesser(count, first + step - 1);
  }
  return first;
}

// A chunk is a fixed number of consecutive entries, and the work of one thread block. It leaves
// partial sums of the first row that ends in it (except chunk 0) and the row that runs past it.
template <class Sum>
struct loose_ends_of_chunks {
  row_piece<Sum>* heads;
  row_piece<Sum>* tails;
  std::size_t chunks;
};

// Whole warps call this, as thread `first` of `step`. A thread takes a chunk; a row that spans
// more than two takes the whole warp.
template <class Sum, class Update>
__device__ void join_pieces(const loose_ends_of_chunks<Sum>& ends, const Update& update,
                            std::size_t first, std::size_t step) {
  const auto lane = static_cast<std::size_t>(lane_index());
  for (std::size_t base = first - lane; base < ends.chunks; base += step) {
    const std::size_t chunk = base + lane;
    row_piece<Sum> head{Sum(), row_piece<Sum>::no_row};
    bool spans_more = false;
    if (chunk > 0 && chunk < ends.chunks) {
      head = ends.heads[chunk];
      const row_piece<Sum> tail = ends.tails[chunk - 1];
      if (tail.row == head.row) head.sum += tail.sum;
      spans_more = chunk > 1 && ends.tails[chunk - 2].row == head.row;
    }
    detail::for_each_asking_lane(spans_more, [&](int asker) {
      const std::int64_t row = detail::from_lane(head.row, asker);
      Sum sum{};
      for (auto i = static_cast<std::int64_t>(base - lane) + asker - 2; i >= 0; i -= warp_size) {
        const row_piece<Sum> tail = ends.tails[i];
        if (tail.row != row) break;
        sum += tail.sum;
      }
      sum = detail::sum_over_lanes(sum);
      if (lane_index() == asker) head.sum += sum;
    });
    if (head.row != row_piece<Sum>::no_row) update(static_cast<std::size_t>(head.row), head.sum);
  }
}

}  // namespace spla::detail
#endif
