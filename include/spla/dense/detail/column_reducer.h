// Reduces every column of a matrix at once, in an order that depends on the shape alone.
#pragma once

#include <spla/formats/dense_operands.h>
#include <spla/primitives/primitives.h>

#include <cmath>
#include <cstddef>

namespace spla::detail {

template <class Result, class Term>
struct reduce_share {
  Term term;
  std::size_t rows;
  std::size_t cols;
  std::size_t parts;  // of each column
  bool by_rows;
  bool interleaves;  // so that a warp reads neighbours
  Result* shares;

  SPLA_HOST_DEVICE void operator()(std::size_t k) const {
    const std::size_t j = by_rows ? k % cols : k / parts;
    const std::size_t part = by_rows ? k / cols : k % parts;
    const std::size_t length = ceil_div(rows, parts);
    const std::size_t step = interleaves ? parts : 1;
    const std::size_t end = interleaves ? rows : lesser(rows, (part + 1) * length);
    Result total{};
    SPLA_UNROLL(4)
    for (std::size_t i = interleaves ? part : part * length; i < end; i += step) {
      total.add(term(i, j));
    }
    shares[part * cols + j] = total;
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
    const std::size_t parts = parts_for(rows, cols);
    return join(ctx, share_out<Result>(ctx, rows, cols, by_rows, term), parts, cols);
  }

  // One result for the whole matrix. Waits.
  template <class Result, class Term>
  Result all(const context& ctx, std::size_t rows, std::size_t cols, bool by_rows,
             const Term& term) {
    if (rows == 0 || cols == 0) return {};
    const std::size_t parts = parts_for(rows, cols) * cols;
    const Result* total = join(ctx, share_out<Result>(ctx, rows, cols, by_rows, term), parts, 1);
    return detail::element_at(ctx, array_view<const Result, Space>(total, 1), 0);
  }

 private:
  static constexpr std::size_t share_length = 64;

  static std::size_t parts_for(std::size_t rows, std::size_t cols) {
    constexpr std::size_t enough_threads = std::size_t{1} << 18U;
    const std::size_t most = enough_threads / greater<std::size_t>(cols, 1);
    return greater<std::size_t>(lesser(ceil_div(rows, share_length), most), 1);
  }

  template <class Result, class Term>
  Result* share_out(const context& ctx, std::size_t rows, std::size_t cols, bool by_rows,
                    const Term& term) {
    static_assert(alignof(Result) <= alignof(double));
    const std::size_t parts = parts_for(rows, cols);
    // Each round stores its results after the previous round's, and at least halves their number.
    const std::size_t words = ceil_div(2 * parts * cols * sizeof(Result), sizeof(double));
    workspace_.reshape_to_keep(ctx, words, 1);
    auto* const shares = reinterpret_cast<Result*>(workspace_.block().data);
    detail::for_each(
        ctx, Space{}, parts * cols,
        reduce_share<Result, Term>{term, rows, cols, parts, by_rows, any_on_device<Space>, shares});
    return shares;
  }

  template <class Result>
  static const Result* join(const context& ctx, Result* shares, std::size_t parts,
                            std::size_t cols) {
    while (parts > 1) {
      const std::size_t fewer = ceil_div(parts, share_length);
      Result* const next = shares + parts * cols;
      detail::for_each(ctx, Space{}, fewer * cols,
                       reduce_share<Result, stored_share<Result>>{
                           {shares, cols}, parts, cols, fewer, true, any_on_device<Space>, next});
      shares = next;
      parts = fewer;
    }
    return shares;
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
