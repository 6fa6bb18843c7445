// The back ends' primitives side by side, and the few helpers that are written once over them.
#pragma once

#include <spla/backend/cuda/scan.h>
#include <spla/backend/cuda/sort.h>
#include <spla/backend/host/scan.h>
#include <spla/backend/host/sort.h>
#include <spla/detail/light_primitives.h>

#include <cstddef>
#include <cstdint>

namespace spla::detail {

template <class Predicate>
struct mark_matches {
  Predicate predicate;
  std::size_t count;
  std::uint64_t* marks;

  SPLA_HOST_DEVICE void operator()(std::size_t i) const {
    marks[i] = i < count && predicate(i) ? 1 : 0;
  }
};

template <class Position>
struct list_matches {
  const std::uint64_t* ranks;
  Position* matches;

  SPLA_HOST_DEVICE void operator()(std::size_t i) const {
    if (ranks[i + 1] != ranks[i]) matches[ranks[i]] = i;
  }
};

// The indices that satisfy the predicate, ascending. Waits.
template <class Space, class Predicate>
buffer<std::uint64_t, Space> select(const context& ctx, Space space, std::size_t count,
                                    const Predicate& predicate) {
  const buffer<std::uint64_t, Space> ranks(ctx, count + 1);
  detail::for_each(ctx, space, count + 1, mark_matches<Predicate>{predicate, count, ranks.data()});
  detail::exclusive_scan(ctx, space, whole(ranks));
  buffer<std::uint64_t, Space> matches(ctx, detail::element_at(ctx, whole(ranks), count));
  detail::for_each(ctx, space, count, list_matches<std::uint64_t>{ranks.data(), matches.data()});
  return matches;
}

}  // namespace spla::detail
