// The product over a plan's diagonal layout: a warp to a strip, a lane to a row.
#pragma once

#include <spla/backend/cuda/launch.h>
#include <spla/backend/cuda/warp.h>
#include <spla/backend/plan_layouts.h>

#if SPLA_HAS_KERNELS
#include <cstddef>
#include <cstdint>

namespace spla::detail {

template <class Stored, class Input, class Ring>
struct diagonal_product {
  static constexpr int threads = 128;
  static constexpr int resident_blocks = 7;
  static constexpr int batch = sizeof(Stored) + sizeof(Input) > 16 ? 4 : 8;

  using slot = diagonal_layout::slot;

  diagonal_layout layout;
  const Stored* values;
  const Input* x;
  Ring ring;

  // Each lane fetches one of the next 32 slots. Past the strip's end they are empty.
  __device__ slot fetch(const diagonal_layout::strip& strip, int first) const {
    if (first + lane_index() >= strip.slots) return {};
    return detail::load<reuse::once>(layout.slots + strip.first_slot + first + lane_index());
  }

  // A slot as the lanes use it. Decoding it once, in one lane, halves the instructions of the rest.
  struct alignas(16) decoded_slot {
    const Stored* end_of_values;
    std::uint32_t rows;
    std::uint32_t first_column;
  };

  // Decodes 32 slots, and moves `next_values` past them.
  __device__ static decoded_slot decode(slot mine, const Stored*& next_values) {
    const std::uint32_t count = count_bits(mine.rows);
    std::uint32_t through_mine = count;
    SPLA_UNROLL()
    for (unsigned gap = 1; gap < warp_size; gap *= 2) {
      const std::uint32_t lower = from_lower_lane(through_mine, gap);
      if (lane_index() >= static_cast<int>(gap)) through_mine += lower;
    }
    const decoded_slot decoded{next_values + through_mine, mine.rows, mine.column(0)};
    next_values += from_lane(through_mine, warp_size - 1);
    return decoded;
  }

  struct row_in_hand {
    typename Ring::sum_type sum;
    std::uint32_t row;
    std::uint32_t end_row;
  };

  // A lane loads even where it has no entry, since loads under a condition do not overlap well.
  // Bit k of `ends` says that a slice ends with slot k.
  __device__ void add_batch(const decoded_slot* slots, unsigned ends, std::uint32_t lane,
                            row_in_hand& mine) const {
    Stored loaded_values[batch];
    compute_t<Input> loaded_x[batch];
    std::uint32_t has = 0;
    SPLA_UNROLL()
    for (int k = 0; k < batch; ++k) {
      const decoded_slot next = slots[k];
      const std::uint32_t from_mine = next.rows >> lane;
      has = __funnelshift_r(has, from_mine, 1);
      loaded_values[k] = detail::load<reuse::once>(next.end_of_values - __popc(from_mine));
      loaded_x[k] =
          detail::load<reuse::often>(x + lesser(next.first_column + lane, layout.last_column));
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
    __shared__ decoded_slot decoded_slots[threads];
    const std::size_t number = grid_thread() / warp_size;
    if (number >= layout.strip_count) return;
    const diagonal_layout::strip strip = layout.strips[number];
    decoded_slot* const decoded = decoded_slots + (thread_index() - lane_index());
    const auto lane = opaque(static_cast<std::uint32_t>(lane_index()));
    const Stored* next_values = values + strip.first_value;
    row_in_hand mine{ring.zero(), strip.first_row + lane, strip.first_row + strip.rows};
    slot ahead = fetch(strip, 0);
    for (int first = 0; first < strip.slots; first += warp_size) {
      unsigned ends = __ballot_sync(all_lanes, ahead.ends_slice());
      const decoded_slot my_slot = decode(ahead, next_values);
      __syncwarp();
      decoded[lane] = my_slot;
      __syncwarp();
      ahead = fetch(strip, first + warp_size);
      const int count = lesser(strip.slots - first, warp_size);
      SPLA_UNROLL(1)
      for (int i = 0; i < count; i += batch, ends >>= batch)
        add_batch(decoded + i, ends, lane, mine);
    }
  }
};

}  // namespace spla::detail
#endif
