// The length of the longest chain of dependencies below each row of a triangle.
#pragma once

#include <spla/backend/common/triangular_rows.h>
#include <spla/backend/cuda/mailbox.h>

#include <cstddef>

namespace spla::detail {

#if SPLA_HAS_KERNELS

inline constexpr int level_threads = 256;

// One lane's progress through its row. It must not block, as it may depend on a lane of its warp.
template <class Index>
struct level_search {
  triangle_pattern<Index> pattern;
  const mailbox<Index>* levels;
  std::size_t row;
  std::size_t count;
  std::size_t seen = 0;
  Index level = 0;

  [[nodiscard]] __device__ mailbox<Index> look(std::size_t rank) const {
    return levels[pattern.columns[pattern.entry(row, rank)]].look();
  }

  __device__ void advance_alone() {
    for (; seen < count; ++seen) {
      const auto found = look(seen);
      if (!found.is_full()) return;
      level = greater<Index>(level, found.value() + 1);
    }
  }

  // The whole warp works on one lane's row, for as long as all that it needs has arrived.
  __device__ void advance_together(int lane) {
    level_search shared{pattern, levels, from_lane(row, lane), from_lane(count, lane),
                        from_lane(seen, lane)};
    for (; shared.count - shared.seen >= warp_size; shared.seen += warp_size) {
      const auto found = shared.look(shared.seen + lane_index());
      if (!__all_sync(all_lanes, found.is_full())) break;
      shared.level = greater<Index>(shared.level, found.value() + 1);
    }
    for (int gap = warp_size / 2; gap > 0; gap /= 2) {
      shared.level = greater(shared.level, from_lane(shared.level, lane_index() ^ gap));
    }
    if (lane != lane_index()) return;
    seen = shared.seen;
    level = greater(level, shared.level);
  }
};

template <class Index>
__global__ void __launch_bounds__(level_threads)
    levels_kernel(triangle_pattern<Index> pattern, post_office<Index> office) {
  const std::size_t turn = take_ticket(office.tickets) * level_threads + threadIdx.x;
  bool is_done = turn >= pattern.size;
  const std::size_t row = is_done ? 0 : pattern.in_turn(turn);
  level_search<Index> search{pattern, office.boxes, row, is_done ? 0 : pattern.dependencies(row)};
  while (!__all_sync(all_lanes, is_done)) {
    const bool is_long = search.count - search.seen >= 2 * warp_size;
    for_each_asking_lane(is_long, [&](int lane) { search.advance_together(lane); });
    if (is_done || is_long) continue;
    search.advance_alone();
    is_done = search.seen == search.count;
    if (is_done) office.boxes[row].post(mailbox<Index>::holding(search.level));
  }
}

// `levels` has one spare element.
template <class Index>
void find_levels(const context& ctx, device_memory /*space*/,
                 const triangle_pattern<Index>& pattern, Index* levels) {
  const device_scope scope(ctx);
  detail::launch(scope, {ceil_div<std::size_t>(pattern.size, level_threads), level_threads},
                 levels_kernel<Index>, pattern, post_office<Index>(scope, levels, pattern.size));
}

#else
SPLA_NEEDS_NVCC(find_levels)
#endif

}  // namespace spla::detail
