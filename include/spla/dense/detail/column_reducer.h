// Reduces every column of a matrix at once, in an order that depends on the shape alone.
#pragma once

#include <spla/formats/dense_operands.h>
#include <spla/primitives/primitives.h>

#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>

namespace spla::detail {

template <class Result, class Term>
struct reduce_share {
  Term term;
  std::size_t rows;
  std::size_t cols;
  std::size_t parts;  // of each column
  bool by_rows;
  Result* shares;

  SPLA_HOST_DEVICE void operator()(const lane_team& team) const {
    const std::size_t j = by_rows ? team.task % cols : team.task / parts;
    const std::size_t part = by_rows ? team.task / cols : team.task % parts;
    const std::size_t length = ceil_div(rows, parts);
    const std::size_t end = team.has_task ? lesser(rows, (part + 1) * length) : 0;
    Result total{};
    SPLA_UNROLL(4)
    for (std::size_t i = part * length + team.member; i < end; i += team.size)
      total.add(term(i, j));
    SPLA_UNROLL(1)
    for (std::uint32_t gap = team.size / 2; gap != 0; gap /= 2)
      total.add(team.from(total, team.member ^ gap));
    if (team.has_task && team.member == 0) shares[part * cols + j] = total;
  }
};

template <class Result>
struct stored_share {
  const Result* shares;
  std::size_t cols;

  SPLA_HOST_DEVICE Result operator()(std::size_t part, std::size_t j) const {
    return shares[part * cols + j];
  }
};

// A default Result is the identity, and `add` merges another into it. term(i, j) returns a Result,
// and `by_rows` says how the memory that it reads is laid out. The workspace never shrinks.
template <class Space>
class column_reducer {
 public:
  // One result for each column, valid until the next call. Does not wait.
  template <class Result, class Term>
  const Result* each(const context& ctx, std::size_t rows, std::size_t cols, bool by_rows,
                     const Term& term) {
    return join(ctx, share_out<Result>(ctx, rows, cols, by_rows, term), cols);
  }

  // One result for the whole matrix. Waits.
  template <class Result, class Term>
  Result all(const context& ctx, std::size_t rows, std::size_t cols, bool by_rows,
             const Term& term) {
    if (rows == 0 || cols == 0) return {};
    const Result* total = join(ctx, share_out<Result>(ctx, rows, cols, by_rows, term), 1);
    return detail::element_at(ctx, array_view<const Result, Space>(total, 1), 0);
  }

 private:
  // A warp reads neighbours: down one column, or across many if they are stored by rows.
  static std::uint32_t lanes_for(std::size_t rows, std::size_t cols, bool by_rows) {
    if (!any_on_device<Space> || (by_rows && cols >= whole_warp)) return 1;
    return std::bit_ceil(static_cast<std::uint32_t>(lesser<std::size_t>(rows, whole_warp)));
  }

  static std::size_t parts_for(std::size_t rows, std::size_t cols, bool by_rows) {
    constexpr std::size_t enough_threads = std::size_t{1} << 18U;
    const std::size_t lanes = lanes_for(rows, cols, by_rows);
    const std::size_t most = enough_threads / lanes / greater<std::size_t>(cols, 1);
    return greater<std::size_t>(lesser(ceil_div(rows, greater<std::size_t>(16 * lanes, 64)), most),
                                1);
  }

  template <class Result, class Term>
  static array_view<Result, Space> reduce_parts(const context& ctx, std::size_t rows,
                                                std::size_t cols, bool by_rows, const Term& term,
                                                Result* shares) {
    const std::size_t parts = parts_for(rows, cols, by_rows);
    detail::for_each_team(ctx, Space{}, lane_tasks{parts * cols, lanes_for(rows, cols, by_rows), 1},
                          reduce_share<Result, Term>{term, rows, cols, parts, by_rows, shares});
    return {shares, parts * cols};
  }

  template <class Result, class Term>
  array_view<Result, Space> share_out(const context& ctx, std::size_t rows, std::size_t cols,
                                      bool by_rows, const Term& term) {
    static_assert(alignof(Result) <= alignof(double));
    // Each round stores its results after the previous round's, and at least halves their number.
    const std::size_t bytes = 2 * parts_for(rows, cols, by_rows) * cols * sizeof(Result);
    workspace_.reshape_to_keep(ctx, ceil_div(bytes, sizeof(double)), 1);
    return reduce_parts(ctx, rows, cols, by_rows, term,
                        reinterpret_cast<Result*>(workspace_.block().data));
  }

  template <class Result>
  static const Result* join(const context& ctx, array_view<Result, Space> shares,
                            std::size_t cols) {
    while (shares.size() > cols) {
      shares = reduce_parts(ctx, shares.size() / cols, cols, true,
                            stored_share<Result>{shares.raw_data(), cols},
                            shares.raw_data() + shares.size());
    }
    return shares.raw_data();
  }

  dense_storage<double, Space> workspace_;
};

struct running_sum {
  double value = 0;

  SPLA_HOST_DEVICE void add(running_sum other) { value += other.value; }
};

struct running_maximum {
  double value = 0;

  SPLA_HOST_DEVICE void add(running_maximum other) { value = greater(value, other.value); }
};

// The position of the greatest key; among equals, the first in column-major order.
struct best_place {
  double key = -HUGE_VAL;
  std::size_t row = 0;
  std::size_t column = 0;

  SPLA_HOST_DEVICE void add(best_place other) {
    const bool is_earlier = other.column != column ? other.column < column : other.row < row;
    if (other.key > key || (other.key == key && is_earlier)) *this = other;
  }
};

}  // namespace spla::detail
