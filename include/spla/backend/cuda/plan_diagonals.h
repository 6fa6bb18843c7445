// The product over a plan's diagonal layout, with a warp for each strip and a lane for each row.
#pragma once

#include <spla/backend/common/plan_layouts.h>
#include <spla/backend/cuda/launch.h>
#include <spla/backend/cuda/warp.h>

#if SPLA_HAS_KERNELS
#include <cstddef>
#include <cstdint>

namespace spla::detail {

template <class Stored, class Input, class Ring>
struct strip_product {
  static constexpr int threads = 128;
  static constexpr int resident_blocks = 7;
  static constexpr int batch = sizeof(Stored) + sizeof(Input) > 16 ? 4 : 8;

  diagonal_layout layout;
  const Stored* values;
  const Input* x;
  Ring ring;

  // Lanes read two of these with each shared-memory load, since more loads would limit the speed.
  struct alignas(8) shared_slot {
    std::uint32_t first_column;
    std::uint32_t rows;
  };

  struct lane_state {
    const Stored* strip_values;
    std::uint32_t lane;
    std::uint32_t values_taken;
    std::uint32_t row;
    std::uint32_t end_row;
    typename Ring::sum_type sum;
  };

  // Each lane fetches one of the next 32 slots. Past the strip's end they are empty.
  __device__ diagonal_layout::slot fetch(const diagonal_layout::strip& strip, int first) const {
    if (first + lane_index() >= strip.slots) return {};
    return detail::load<reuse::once>(layout.slots + strip.first_slot + first + lane_index());
  }

  // A lane loads even where it has no entry, since loads under a condition do not overlap well.
  // Bit k of `ends` says that a slice ends with slot k.
  __device__ void add_batch(const shared_slot* shared, unsigned ends, lane_state& mine) const {
    shared_slot slots[batch];
    SPLA_UNROLL()
    for (int k = 0; k < batch; k += 2) {
      const uint4 pair = *reinterpret_cast<const uint4*>(shared + k);
      slots[k] = {pair.x, pair.y};
      slots[k + 1] = {pair.z, pair.w};
    }
    Stored loaded_values[batch];
    compute_t<Input> loaded_x[batch];
    std::uint32_t has = 0;
    SPLA_UNROLL()
    for (int k = 0; k < batch; ++k) {
      const std::uint32_t from_mine = slots[k].rows >> mine.lane;
      has = __funnelshift_r(has, from_mine, 1);
      mine.values_taken += count_bits(slots[k].rows);
      loaded_values[k] = detail::load<reuse::once>(mine.strip_values +
                                                   (mine.values_taken - count_bits(from_mine)));
      loaded_x[k] = detail::load<reuse::often>(
          x + lesser(slots[k].first_column + mine.lane, layout.last_column));
    }
    SPLA_UNROLL()
    for (int k = 0; k < batch; ++k) {
      if ((has >> (warp_size - batch + k) & 1U) != 0) {
        mine.sum = ring.add(mine.sum, ring.term(loaded_values[k], loaded_x[k]));
      }
      if ((ends >> k & 1U) == 0) continue;
      if (mine.row < mine.end_row) ring.finish(mine.row, mine.sum);
      mine.row += warp_size;
      mine.sum = ring.zero();
    }
  }

  __device__ void operator()() const {
    __shared__ shared_array<shared_slot, threads> all_slots;
    const std::size_t number = grid_thread() / warp_size;
    if (number >= layout.strip_count) return;
    const diagonal_layout::strip strip = layout.strips[number];
    shared_slot* const slots = all_slots.data() + (thread_index() - lane_index());
    const auto lane = opaque(static_cast<std::uint32_t>(lane_index()));
    lane_state mine{opaque(values + strip.first_value), lane,       0, strip.first_row + lane,
                    strip.first_row + strip.rows,       ring.zero()};
    diagonal_layout::slot ahead = fetch(strip, 0);
    for (int first = 0; first < strip.slots; first += warp_size) {
      unsigned ends = __ballot_sync(all_lanes, static_cast<int>(ahead.ends_slice()));
      __syncwarp();
      slots[lane] = {ahead.column(0), ahead.rows};
      __syncwarp();
      ahead = fetch(strip, first + warp_size);
      const int count = lesser(strip.slots - first, warp_size);
      SPLA_UNROLL(1)
      for (int i = 0; i < count; i += batch, ends >>= batch) add_batch(slots + i, ends, mine);
    }
  }
};

}  // namespace spla::detail
#endif
