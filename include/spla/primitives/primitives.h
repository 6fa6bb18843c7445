// Includes both back ends' primitives, and adds the helpers that are built on them.
#pragma once

#include <spla/backend/cuda/for_each.h>
#include <spla/backend/cuda/for_each_team.h>
#include <spla/backend/cuda/reduce.h>
#include <spla/backend/cuda/scan.h>
#include <spla/backend/cuda/sort.h>
#include <spla/backend/cuda/transfer.h>
#include <spla/backend/host/for_each.h>
#include <spla/backend/host/for_each_team.h>
#include <spla/backend/host/reduce.h>
#include <spla/backend/host/scan.h>
#include <spla/backend/host/sort.h>
#include <spla/backend/host/transfer.h>
#include <spla/core/buffer.h>
#include <spla/views/operand.h>

#include <bit>
#include <cstddef>
#include <cstdint>
#include <utility>

namespace spla::detail {

template <class T, class Space>
array_view<T, Space> whole(const buffer<T, Space>& storage) {
  return {storage.data(), storage.size()};
}

// Element i of a vector, in the order of the context's stream. Waits.
template <class View>
typename View::value_type element_at(const context& ctx, const View& view, std::size_t i) {
  using value_type = typename View::value_type;
  if constexpr (std::same_as<typename View::memory_space, device_memory>) {
    value_type value{};
    const typename View::const_view element = view.subarray(i, 1);
    detail::transfer(ctx, detail::as_matrix(element),
                     detail::as_matrix(spla::host_view(&value, 1)));
    return value;
  } else {
    return view[i];
  }
}

template <class Term>
struct store_term {
  Term term;
  std::size_t count;
  std::uint64_t* terms;

  SPLA_HOST_DEVICE void operator()(std::size_t i) const { terms[i] = i < count ? term(i) : 0; }
};

// Element i, for i up to and including `count`, is the sum of the terms before i.
template <class Space, class Term>
buffer<std::uint64_t, Space> running_sums(const context& ctx, std::size_t count, const Term& term) {
  buffer<std::uint64_t, Space> sums(ctx, count + 1);
  detail::for_each(ctx, Space{}, count + 1, store_term<Term>{term, count, sums.data()});
  detail::exclusive_scan(ctx, Space{}, whole(sums));
  return sums;
}

struct sum_of_two {
  template <class T>
  SPLA_HOST_DEVICE T operator()(const T& a, const T& b) const {
    return a + b;
  }
};

// Waits.
template <class Space, class Term>
std::uint64_t total_of(const context& ctx, std::size_t count, const Term& term) {
  return detail::reduce<std::uint64_t>(ctx, Space{}, count, term, sum_of_two{});
}

// One bit for each index, and one count for each word of them.
template <class Predicate>
struct mark_matches {
  static constexpr std::uint32_t team_size = 32;
  static constexpr std::uint32_t words = 8;

  Predicate predicate;
  std::size_t count;
  std::uint32_t* marks;
  std::uint64_t* counts;

  template <class Team>
  SPLA_HOST_DEVICE void operator()(const Team& team) const {
    std::uint32_t mine[words] = {};
    SPLA_UNROLL()
    for (std::uint32_t w = 0; w < words; ++w) {
      for (std::uint32_t bit = team.member; bit < team_size; bit += Team::size) {
        const std::size_t i = (team.task * words + w) * team_size + bit;
        if (i < count && predicate(i)) mine[w] |= 1U << bit;
      }
    }
    SPLA_UNROLL()
    for (std::uint32_t w = 0; w < words; ++w) {
      const std::uint32_t all = team.all_bits(mine[w]);
      if (team.member != 0) continue;
      marks[team.task * words + w] = all;
      counts[team.task * words + w] = count_bits(all);
    }
  }
};

template <class Position>
struct list_matches {
  const std::uint32_t* marks;
  const std::uint64_t* before;
  Position* matches;

  SPLA_HOST_DEVICE void operator()(std::size_t i) const {
    const std::uint32_t word = marks[i / 32];
    const std::uint32_t bit = 1U << i % 32;
    if ((word & bit) == 0) return;
    matches[before[i / 32] + count_bits(word & (bit - 1))] = static_cast<Position>(i);
  }
};

// The indices that satisfy the predicate, ascending. Waits.
template <class Position = std::uint64_t, class Space, class Predicate>
buffer<Position, Space> select(const context& ctx, Space space, std::size_t count,
                               const Predicate& predicate) {
  using marker = mark_matches<Predicate>;
  // The last word is past the end, so that its running sum is the total.
  const auto tasks = ceil_div<std::size_t>(ceil_div<std::size_t>(count, 32) + 1, marker::words);
  const buffer<std::uint32_t, Space> marks(ctx, tasks * marker::words);
  const buffer<std::uint64_t, Space> before(ctx, marks.size());
  detail::for_each_team(ctx, space, tasks, marker{predicate, count, marks.data(), before.data()});
  detail::exclusive_scan(ctx, space, whole(before));
  buffer<Position, Space> matches(ctx, detail::element_at(ctx, whole(before), before.size() - 1));
  if (matches.size() == 0) return matches;
  detail::for_each(ctx, space, count,
                   list_matches<Position>{marks.data(), before.data(), matches.data()});
  return matches;
}

// Sorts both by the low `bits` of the keys, stably.
template <class Key, class Payload, class Space>
void sort_pairs(const context& ctx, buffer<Key, Space>& keys, buffer<Payload, Space>& payload,
                int bits) {
  if (keys.size() == 0 || bits == 0) return;
  buffer<Key, Space> spare_keys(ctx, keys.size());
  buffer<Payload, Space> spare_payload(ctx, keys.size());
  if (!detail::radix_sort(ctx, Space{}, keys.size(), bits, keys.data(), payload.data(),
                          spare_keys.data(), spare_payload.data())) {
    return;
  }
  keys = std::move(spare_keys);
  payload = std::move(spare_payload);
}

// The same, in the caller's memory. The keys are left in no particular order.
template <class Payload, class Space>
void sort_by_key(const context& ctx, Space space, array_view<std::uint64_t, Space> keys,
                 array_view<Payload, Space> payload, int bits) {
  if (keys.empty() || bits == 0) return;
  const buffer<std::uint64_t, Space> spare_keys(ctx, keys.size());
  const buffer<Payload, Space> spare_payload(ctx, keys.size());
  if (detail::radix_sort(ctx, space, keys.size(), bits, keys.raw_data(), payload.raw_data(),
                         spare_keys.data(), spare_payload.data())) {
    detail::transfer(ctx, detail::as_matrix(input_of("", whole(spare_payload))),
                     detail::as_matrix(payload));
  }
}

// How many bits the numbers below `limit` need.
inline int bits_below(std::size_t limit) {
  return static_cast<int>(std::bit_width(greater<std::size_t>(limit, 1) - 1));
}

}  // namespace spla::detail
