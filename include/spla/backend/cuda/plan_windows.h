// The product over a plan's window layout: a thread block for each block, a lane for two pieces.
#pragma once

#include <spla/backend/cuda/plan_workspace.h>
#include <spla/backend/cuda/warp.h>

#if SPLA_HAS_KERNELS
#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace spla::detail {

template <class Stored, class Input, class Ring, bool MaySpill, bool HasWindow>
struct window_product {
  static constexpr int threads = 512;
  static constexpr int resident_blocks = HasWindow && sizeof(typename Ring::sum_type) <= 4 ? 3 : 2;
  static constexpr int batch = sizeof(Stored) > 8 ? 2 : 4;
  static constexpr std::uint32_t warp_pieces = 2 * warp_size;

  using sum_type = typename Ring::sum_type;
  using element = compute_t<Input>;
  using place = std::conditional_t<HasWindow, std::uint16_t, std::uint32_t>;

  window_layout layout;
  const Stored* values;
  const Input* x;
  Ring ring;
  block_workspace<MaySpill> workspace;
  std::size_t first_block = 0;

  SPLA_HOST_DEVICE static std::uint32_t window_bytes(const window_layout& layout) {
    return (layout.widest_window * sizeof(element) + 15) / 16 * 16;
  }

  static std::size_t workspace_bytes(const window_layout& layout) {
    return window_bytes(layout) + (layout.most_pieces * sizeof(sum_type) + 15) / 16 * 16;
  }

  static int threads_for(const window_layout& layout) {
    return lesser(threads, static_cast<int>(ceil_div(layout.most_pieces, warp_pieces)) * warp_size);
  }

  __device__ void load_window(const window_layout::block& block, element* window) const {
    constexpr int at_once = 6;
    const std::uint32_t size = block.granules * window_layout::granule;
    const std::uint32_t* const granules = layout.granules + block.first_granule;
    for (std::uint32_t first = threadIdx.x; first < size; first += at_once * blockDim.x) {
      std::uint32_t columns[at_once];
      element loaded[at_once];
      SPLA_UNROLL()
      for (int k = 0; k < at_once; ++k) {
        const std::uint32_t i = lesser(first + k * blockDim.x, size - 1);
        columns[k] = detail::load<reuse::once>(granules + i / window_layout::granule);
      }
      SPLA_UNROLL()
      for (int k = 0; k < at_once; ++k) {
        const std::uint32_t column = columns[k] + threadIdx.x % window_layout::granule;
        loaded[k] = detail::load<reuse::often>(x + lesser(column, layout.cols - 1));
      }
      SPLA_UNROLL()
      for (int k = 0; k < at_once; ++k) {
        if (first + k * blockDim.x < size) window[first + k * blockDim.x] = loaded[k];
      }
    }
  }

  __device__ const place* all_places() const {
    if constexpr (HasWindow) {
      return layout.places;
    } else {
      return layout.columns;
    }
  }

  __device__ element x_at(const element* window, std::uint32_t at) const {
    if constexpr (HasWindow) {
      return window[at];
    } else {
      return detail::load<reuse::often>(x + at);
    }
  }

  // The warp sums 64 pieces. `my_level` is level number `lane`. A lane whose pieces have ended
  // loads the level's last pair again, since loads under a condition do not overlap well.
  __device__ void sum_pieces(const window_layout::block& block, window_layout::level my_level,
                             std::uint32_t first_piece, const element* window,
                             sum_type* sums) const {
    const std::uint32_t piece = first_piece + 2 * lane_index();
    const int depth =
        __popc(__ballot_sync(all_lanes, static_cast<int>(my_level.pieces() > first_piece)));
    const Stored* const my_values = opaque(values + block.first_value);
    const place* const my_places = opaque(all_places() + block.first_value);
    const auto* const homes =
        reinterpret_cast<const std::uint32_t*>(layout.homes + block.first_piece);
    const std::uint32_t my_homes =
        detail::load<reuse::once>(homes + lesser(piece, block.pieces - 1U) / 2);
    sum_type even = ring.zero();
    sum_type odd = ring.zero();
    SPLA_UNROLL(1)
    for (int first = 0; first < depth; first += batch) {
      Stored pair[batch][2];
      word<2 * sizeof(place)> places[batch];
      int left[batch];
      SPLA_UNROLL()
      for (int k = 0; k < batch; ++k) {
        const window_layout::level level = from_lane(my_level, first + k);
        left[k] = static_cast<int>(level.pieces() - piece);
        const std::uint32_t at = level.start() + lesser(piece, level.pieces() & ~1U);
        detail::load<reuse::once, 2>(pair[k], my_values + at);
        places[k] = detail::load<reuse::once>(
            reinterpret_cast<const word<2 * sizeof(place)>*>(my_places + at));
      }
      __syncwarp();  // keeps the compiler from using one load before it has issued the rest
      SPLA_UNROLL()
      for (int k = 0; k < batch; ++k) {
        const element even_x = x_at(window, static_cast<place>(places[k]));
        const element odd_x = x_at(window, places[k] >> 8 * sizeof(place));
        if (left[k] > 0) even = ring.add(even, ring.term(pair[k][0], even_x));
        if (left[k] > 1) odd = ring.add(odd, ring.term(pair[k][1], odd_x));
      }
    }
    if (piece >= block.pieces) return;
    sums[my_homes & 0xffffU] = even;
    sums[my_homes >> 16U] = odd;
  }

  __device__ void finish_rows(const window_layout::block& block, const sum_type* sums) const {
    const std::uint16_t* const ends = layout.row_ends + block.first_row_end;
    if (!block.splits_rows()) {
      for (std::uint32_t r = threadIdx.x; r < block.rows; r += blockDim.x) {
        ring.finish(block.first_row + r, sums[r]);
      }
      return;
    }
    constexpr int at_once = 4;
    for (std::uint32_t first = threadIdx.x; first < block.rows; first += at_once * blockDim.x) {
      std::uint32_t from[at_once];
      std::uint32_t to[at_once];
      SPLA_UNROLL()
      for (int k = 0; k < at_once; ++k) {
        const std::uint32_t r = lesser(first + k * blockDim.x, block.rows - 1U);
        from[k] = ends[r];
        to[k] = ends[r + 1];
      }
      SPLA_UNROLL()
      for (int k = 0; k < at_once; ++k) {
        if (first + k * blockDim.x >= block.rows) break;
        sum_type sum = sums[from[k]];
        SPLA_UNROLL(1)
        for (std::uint32_t i = from[k] + 1; i < to[k]; ++i) sum = ring.add(sum, sums[i]);
        ring.finish(block.first_row + first + k * blockDim.x, sum);
      }
    }
  }

  __device__ void operator()() const {
    const std::size_t number = first_block + blockIdx.x;
    const window_layout::block block = layout.blocks[number];
    const window_layout::level my_level =
        layout.levels[number * window_layout::longest_piece + lane_index()];
    auto* const sums = reinterpret_cast<sum_type*>(workspace.mine() + window_bytes(layout));
    auto* const window = reinterpret_cast<element*>(workspace.mine());
    if constexpr (HasWindow) {
      load_window(block, window);
      __syncthreads();
    }
    // Pieces are sorted by length, so the warps alternate direction to balance their work.
    const std::uint32_t warps = blockDim.x / warp_size;
    std::uint32_t turn = warp_index();
    for (std::uint32_t first = 0; first * warp_pieces < block.pieces; first += warps) {
      const std::uint32_t first_piece = (first + turn) * warp_pieces;
      if (first_piece < block.pieces) sum_pieces(block, my_level, first_piece, window, sums);
      turn = warps - 1 - turn;
    }
    __syncthreads();
    finish_rows(block, sums);
  }
};

}  // namespace spla::detail
#endif
