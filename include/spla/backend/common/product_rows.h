// What both back ends' sparse products share: how a row's sum reaches y, and how rows are found.
#pragma once

#include <spla/backend/common/search.h>
#include <spla/core/checked_size.h>
#include <spla/core/scalar.h>

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace spla::detail {

// y[row] = alpha * sum + beta * y[row], without reading y when beta is 0.
template <class Sum, class Output>
struct row_update {
  Output* y;
  Sum alpha;
  Sum beta;

  [[nodiscard]] SPLA_HOST_DEVICE Sum result(std::size_t row, Sum sum) const {
    const auto scaled = static_cast<Sum>(alpha * sum);
    return beta == Sum() ? scaled : static_cast<Sum>(scaled + detail::times<Sum>(beta, y[row]));
  }

  SPLA_HOST_DEVICE void operator()(std::size_t row, Sum sum) const {
    detail::write(y[row], result(row, sum));
  }
};

// Applies a row_update to sums that were gathered apart.
template <class Stored, class Sum, class Output>
struct update_from_sums {
  const Stored* sums;
  row_update<Sum, Output> update;

  SPLA_HOST_DEVICE void operator()(std::size_t row) const {
    update(row, detail::cast<Sum>(sums[row]));
  }
};

// The bounds check for column indices. The matrix must have a column.
template <class Column>
struct column_limit {
  using number = std::make_unsigned_t<Column>;

  number last;

  explicit column_limit(std::size_t cols) : last(static_cast<number>(cols - 1)) {}

  [[nodiscard]] SPLA_HOST_DEVICE bool excludes(Column column) const {
    return static_cast<number>(column) > last;
  }
  [[nodiscard]] SPLA_HOST_DEVICE number nearest(Column column) const {
    return lesser(static_cast<number>(column), last);
  }

  // The larger of two columns as unsigned numbers, so that many need one comparison with `last`.
  SPLA_HOST_DEVICE static number farther(number so_far, Column column) {
    return greater(so_far, static_cast<number>(column));
  }
};

// Part of the sum of a row that is split between workers.
template <class Sum>
struct row_piece {
  static constexpr std::int64_t no_row = -1;

  Sum sum;
  std::int64_t row;
};

}  // namespace spla::detail
