// The order in which a triangle's rows are solved. It follows from the pattern alone.
#pragma once

#include <spla/backend/common/triangular_rows.h>
#include <spla/backend/cuda/triangular_levels.h>
#include <spla/formats/entry_order.h>
#include <spla/primitives/primitives.h>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <utility>

namespace spla::detail {

template <class Index, class Space>
struct triangular_schedule {
  buffer<position_t<Index>, Space> row_of_step;
  buffer<triangular_slice<Index>, Space> slices;
};

// A row's sort key is its level, and then the number of lanes that its length needs.
inline constexpr unsigned slice_width_bits = 3;

template <class Index>
struct key_row {
  triangle_pattern<Index> pattern;
  const Index* levels;
  position_t<Index>* order;
  std::uint64_t* keys;

  SPLA_HOST_DEVICE void operator()(std::size_t row) const {
    using slice = triangular_slice<Index>;
    const std::size_t count = pattern.dependencies(row);
    unsigned width = 0;
    while (width < slice::widest && (slice::lane_entries << width) < count) ++width;
    order[row] = static_cast<position_t<Index>>(row);
    keys[row] = static_cast<std::uint64_t>(levels[row]) << slice_width_bits | width;
  }
};

template <class Index>
struct starts_slice {
  const std::uint64_t* keys;

  SPLA_HOST_DEVICE bool operator()(std::size_t step) const {
    const auto width = keys[step] % (1U << slice_width_bits);
    return step % (1U << (triangular_slice<Index>::widest - width)) == 0 ||
           keys[step] != keys[step - 1];
  }
};

template <class Index>
struct describe_slice {
  static constexpr std::uint64_t levels_ahead = 3;  // a block wakes this many levels before its own

  const std::uint64_t* keys;
  std::size_t steps;
  const std::uint64_t* starts;
  std::size_t count;
  triangular_slice<Index>* slices;

  SPLA_HOST_DEVICE void operator()(std::size_t s) const {
    if (s == count) {
      slices[s] = {static_cast<Index>(steps), 0, 0};
      return;
    }
    const std::uint64_t key = keys[starts[s]];
    const std::uint64_t level = key >> slice_width_bits;
    std::size_t gate = 0;
    if (level >= levels_ahead) {
      const std::uint64_t last_key = ((level - levels_ahead + 1) << slice_width_bits) - 1;
      gate = detail::count_at_most(keys, starts[s], last_key);
    }
    slices[s] = {static_cast<Index>(starts[s]), static_cast<Index>(gate),
                 static_cast<std::uint32_t>(key % (1U << slice_width_bits))};
  }
};

// Level by level, so that the rows which can be solved together are neighbours. Waits.
template <class Index, std::same_as<device_memory> Space>
triangular_schedule<Index, Space> schedule_rows(const context& ctx, Space space,
                                                const triangle_pattern<Index>& pattern) {
  const std::size_t size = pattern.size;
  const buffer<Index, Space> levels(ctx, size + 1);
  detail::find_levels(ctx, space, pattern, levels.data());

  buffer<position_t<Index>, Space> order(ctx, size);
  buffer<std::uint64_t, Space> keys(ctx, size);
  detail::for_each(ctx, space, size,
                   key_row<Index>{pattern, levels.data(), order.data(), keys.data()});
  detail::sort_pairs(ctx, keys, order, bits_below(size) + static_cast<int>(slice_width_bits));

  const auto starts = detail::select(ctx, space, size, starts_slice<Index>{keys.data()});
  triangular_schedule<Index, Space> schedule{std::move(order), {ctx, starts.size() + 1}};
  detail::for_each(ctx, space, schedule.slices.size(),
                   describe_slice<Index>{keys.data(), size, starts.data(), starts.size(),
                                         schedule.slices.data()});
  return schedule;
}

}  // namespace spla::detail
