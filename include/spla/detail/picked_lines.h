// The rows or the columns that a submatrix takes, and where each goes.
#pragma once

#include <spla/detail/copy_elements.h>
#include <spla/detail/entry_order.h>
#include <spla/detail/structure.h>
#include <spla/index_range.h>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace spla::detail {

template <class X>
concept line_choice = std::same_as<X, index_range> || vector_operand<X>;

// For device code. The choices are ranked by the line that they name, so that one line's are
// neighbours. A range needs no arrays.
template <class Index>
struct line_picks {
  std::size_t count;
  std::size_t first;
  const Index* list;
  const position_t<Index>* by_rank;

  // How many choices name an earlier line.
  [[nodiscard]] SPLA_HOST_DEVICE std::size_t rank_of(std::size_t line) const {
    if (list == nullptr) return line < first ? 0 : lesser(line - first, count);
    std::size_t low = 0;
    for (std::size_t high = count; low < high;) {
      const std::size_t middle = low + (high - low) / 2;
      if (static_cast<std::size_t>(list[by_rank[middle]]) < line) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }

  [[nodiscard]] SPLA_HOST_DEVICE std::size_t times_picked(std::size_t line) const {
    return rank_of(line + 1) - rank_of(line);
  }

  // Where in the result a line's copy number `copy` goes.
  [[nodiscard]] SPLA_HOST_DEVICE std::size_t place_of(std::size_t line, std::size_t copy) const {
    const std::size_t rank = rank_of(line) + copy;
    return list == nullptr ? rank : by_rank[rank];
  }
};

// Memory goes with the length of a list, never with the matrix's shape.
template <class Index, class Space>
class picked_lines {
 public:
  picked_lines(const context& /*ctx*/, std::string_view call, std::string_view name,
               index_range range, std::size_t limit)
      : count_(range.last - range.first), first_(range.first) {
    if (range.first <= range.last && range.last <= limit) return;
    fail(call, "the range of ", name, " is [", static_cast<std::int64_t>(range.first), ", ",
         static_cast<std::int64_t>(range.last), ") but the matrix has ", limit, " ", name);
  }

  template <vector_operand List>
  picked_lines(const context& ctx, std::string_view call, std::string_view name, const List& list,
               std::size_t limit)
      : count_(std::size(list)) {
    using element = typename input_t<List>::value_type;
    static_assert(std::integral<element> && !std::same_as<element, bool>,
                  "spla: a list of rows or columns holds their numbers, as integers");
    require_index_fits<position_t<Index>>(call, "the length of a list", count_);
    const contiguous_input<Space, input_t<List>> given(ctx, call, input_of(call, list));
    require_no_fault<invalid_input_exception>(call,
                                              index_fault(ctx, name, given.view(), limit, name));
    if (count_ == 0) return;
    list_ = clone_as<Index, Space>(ctx, call, given.view());
    const coordinates<Index, Index, Space> at{list_.data(), list_.data(), count_, limit, limit};
    by_rank_ = detail::sorted_positions<position_t<Index>>(ctx, at, false);
  }

  [[nodiscard]] std::size_t size() const { return count_; }
  [[nodiscard]] line_picks<Index> picks() const {
    return {count_, first_, list_.data(), by_rank_.data()};
  }

 private:
  std::size_t count_;
  std::size_t first_ = 0;
  buffer<Index, Space> list_;
  buffer<position_t<Index>, Space> by_rank_;
};

}  // namespace spla::detail
