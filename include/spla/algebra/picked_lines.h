// The rows or columns ("lines") that a submatrix picks, and where each goes in the result.
#pragma once

#include <spla/backend/common/search.h>
#include <spla/formats/entry_order.h>
#include <spla/formats/verify.h>
#include <spla/primitives/copy_elements.h>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>
#include <utility>

namespace spla {

/// The indices from `first` up to, but not including, `last`. The call that takes it checks it.
struct index_range {
  std::size_t first;
  std::size_t last;

  /// Explicit, because a bare `{1, 3}` looks like a list of two indices.
  template <std::integral First, std::integral Last>
  explicit index_range(First first_index, Last last_index)
      : first(static_cast<std::size_t>(first_index)), last(static_cast<std::size_t>(last_index)) {}
};

}  // namespace spla

namespace spla::detail {

// A range of picked lines, for device code. Picks are ranked by the line that they name, so that
// repeats of one line are adjacent.
struct range_picks {
  std::size_t count;
  std::size_t first;

  [[nodiscard]] SPLA_HOST_DEVICE std::size_t line_at(std::size_t place) const {
    return first + place;
  }

  [[nodiscard]] SPLA_HOST_DEVICE std::size_t times_picked(std::size_t line) const {
    return line - first < count ? 1 : 0;
  }

  // Where in the result a line's copy number `copy` goes.
  [[nodiscard]] SPLA_HOST_DEVICE std::size_t place_of(std::size_t line,
                                                      std::size_t /*copy*/) const {
    return line - first;
  }
};

// The same for a list.
template <class Index>
struct list_picks {
  std::size_t count;
  const Index* list;
  const position_t<Index>* by_rank;  // null if the list never falls
  const std::uint64_t* ranks;        // `rank_of` for every line, or null

  [[nodiscard]] SPLA_HOST_DEVICE std::size_t line_at(std::size_t place) const {
    return static_cast<std::size_t>(list[place]);
  }

  [[nodiscard]] SPLA_HOST_DEVICE std::size_t place_at(std::size_t rank) const {
    return by_rank == nullptr ? rank : by_rank[rank];
  }

  [[nodiscard]] SPLA_HOST_DEVICE std::size_t search(std::size_t line) const {
    return detail::partition_point(count,
                                   [&](std::size_t k) { return line_at(place_at(k)) < line; });
  }

  // How many picks name an earlier line.
  [[nodiscard]] SPLA_HOST_DEVICE std::size_t rank_of(std::size_t line) const {
    return ranks != nullptr ? ranks[line] : search(line);
  }

  [[nodiscard]] SPLA_HOST_DEVICE std::size_t times_picked(std::size_t line) const {
    return ranks != nullptr ? ranks[line + 1] - ranks[line] : search(line + 1) - search(line);
  }

  [[nodiscard]] SPLA_HOST_DEVICE std::size_t place_of(std::size_t line, std::size_t copy) const {
    return place_at(rank_of(line) + copy);
  }
};

// Only the last pick of each line writes, so this needs no atomic sum.
template <class Index>
struct count_picks {
  list_picks<Index> picks;
  std::uint64_t* counts;

  SPLA_HOST_DEVICE void operator()(std::size_t rank) const {
    const auto line_of = [&](std::size_t other) { return picks.line_at(picks.place_at(other)); };
    const std::size_t line = line_of(rank);
    if (rank + 1 != picks.count && line_of(rank + 1) == line) return;
    const bool is_repeated = rank != 0 && line_of(rank - 1) == line;
    counts[line] = is_repeated ? rank + 1 - picks.search(line) : 1;
  }
};

class picked_range {
 public:
  picked_range(const context& /*ctx*/, std::string_view call, std::string_view name,
               index_range range, std::size_t limit)
      : picks_{range.last - range.first, range.first} {
    if (range.first <= range.last && range.last <= limit) return;
    fail(call, "the range of ", name, " is [", static_cast<std::int64_t>(range.first), ", ",
         static_cast<std::int64_t>(range.last), ") but the matrix has ", limit, " ", name);
  }

  void rank(const context& /*ctx*/, std::size_t /*look_ups*/) {}

  [[nodiscard]] std::size_t size() const { return picks_.count; }
  [[nodiscard]] static bool ascends() { return true; }
  [[nodiscard]] range_picks picks() const { return picks_; }

 private:
  range_picks picks_;
};

template <class Index, class Space>
class picked_list {
 public:
  template <vector_operand List>
  picked_list(const context& ctx, std::string_view call, std::string_view name, const List& list,
              std::size_t limit)
      : limit_(limit) {
    using element = typename input_t<List>::value_type;
    static_assert(std::integral<element> && !std::same_as<element, bool>,
                  "spla: a list of rows or columns holds their numbers, as integers");
    require_index_fits<position_t<Index>>(call, "the length of a list", std::size(list));
    const contiguous_input<Space, input_t<List>> given(ctx, call, input_of(call, list));
    require_no_fault<invalid_input_exception>(call,
                                              index_fault(ctx, name, given.view(), limit, name));
    list_ = clone_as<Index, Space>(ctx, call, given.view());
  }

  // Prepares every look-up but `line_at`. It makes a table of all lines only if about that many
  // look-ups follow, so that a huge, empty shape costs no memory. Waits.
  void rank(const context& ctx, std::size_t look_ups) {
    if (size() == 0) return;
    const std::size_t pairs = size() - 1;
    if (detail::find_first(ctx, Space{}, pairs, next_is_less<Index>{list_.data()}) != pairs) {
      const coordinates<Index, Index, Space> at{list_.data(), list_.data(), size(), limit_, limit_};
      by_rank_ = detail::sorted_positions<position_t<Index>>(ctx, at, false);
    }
    if (limit_ / 8 > look_ups) return;
    buffer<std::uint64_t, Space> ranks(ctx, limit_ + 1);
    detail::clear_bytes(ctx, whole(ranks));
    detail::for_each(ctx, Space{}, size(), count_picks<Index>{picks(), ranks.data()});
    detail::exclusive_scan(ctx, Space{}, whole(ranks));
    ranks_ = std::move(ranks);
  }

  [[nodiscard]] std::size_t size() const { return list_.size(); }
  [[nodiscard]] bool ascends() const { return by_rank_.size() == 0; }
  [[nodiscard]] list_picks<Index> picks() const {
    return {size(), list_.data(), by_rank_.data(), ranks_.data()};
  }

 private:
  std::size_t limit_;
  buffer<Index, Space> list_;
  buffer<position_t<Index>, Space> by_rank_;
  buffer<std::uint64_t, Space> ranks_;
};

template <index_selection Choice, class Index, class Space>
using picked_lines =
    std::conditional_t<vector_operand<Choice>, picked_list<Index, Space>, picked_range>;

}  // namespace spla::detail
