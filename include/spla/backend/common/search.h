// Binary search, for host and device code.
#pragma once

#include <spla/core/platform.h>

#include <cstddef>
#include <type_traits>

namespace spla::detail {

// The first index below `count` from which on is_before(index) is false, or `count`.
template <class Size = std::size_t, class IsBefore>
SPLA_HOST_DEVICE Size partition_point(std::type_identity_t<Size> count, const IsBefore& is_before) {
  Size first = 0;
  while (first < count) {
    const Size middle = first + (count - first) / 2;
    if (is_before(middle)) {
      first = middle + 1;
    } else {
      count = middle;
    }
  }
  return first;
}

// How many of `count` ascending values are at most `limit`. With a slope of 1, value i counts as
// values[i] + i, which is its place in the merge of the values with 0, 1, 2, ...
template <class Index>
SPLA_HOST_DEVICE std::size_t count_at_most(const Index* values, std::size_t count,
                                           std::size_t limit, std::size_t slope = 0) {
  return detail::partition_point(count, [=](std::size_t i) {
    return static_cast<std::size_t>(values[i]) + slope * i <= limit;
  });
}

template <class Index>
SPLA_HOST_DEVICE std::size_t count_below(const Index* values, std::size_t count, std::size_t limit,
                                         std::size_t slope = 0) {
  return limit == 0 ? 0 : detail::count_at_most(values, count, limit - 1, slope);
}

// Where a column is among some entries, or would have to be put.
struct column_place {
  std::size_t entry;
  bool is_present;
};

// The columns must rise from entry `first` up to `end`, as in a row of ordered CSR.
template <class Index>
SPLA_HOST_DEVICE column_place find_column(const Index* columns, std::size_t first, std::size_t end,
                                          std::size_t column) {
  const std::size_t k = first + detail::count_below(columns + first, end - first, column);
  return {k, k < end && static_cast<std::size_t>(columns[k]) == column};
}

template <class Index>
struct row_search {
  const Index* offsets;
  const Index* columns;

  SPLA_HOST_DEVICE column_place operator()(std::size_t row, std::size_t column) const {
    return detail::find_column(columns, offsets[row], offsets[row + 1], column);
  }
};

}  // namespace spla::detail
