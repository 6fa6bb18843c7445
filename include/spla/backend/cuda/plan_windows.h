// The product over a plan's window layout: a thread block for each block, a lane for two pieces.
#pragma once

#include <spla/backend/cuda/plan_workspace.h>
#include <spla/backend/cuda/warp.h>

#if SPLA_HAS_KERNELS
#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace spla::detail {

template <class Stored, class Input, class Ring, bool MaySpill, bool HasWindow>
struct window_product {
  using sum_type = typename Ring::sum_type;
  using element = compute_t<Input>;

  static constexpr int threads = 512;
  static constexpr int resident_blocks = 2;
  // The levels that a lane loads at once: as many as its registers hold.
  static constexpr int batch = [] {
    if (greater(sizeof(Stored), sizeof(sum_type)) > 8) return 2;
    if (!HasWindow) return 4;
    return sizeof(Stored) > 4 ? 6 : 8;
  }();

  window_layout layout;
  const Stored* values;
  const Input* x;
  Ring ring;
  block_workspace<MaySpill> workspace;
  std::size_t first_block = 0;

  static std::size_t workspace_bytes(const window_layout& layout) {
    const auto excess = [&](std::size_t count, std::size_t bytes) {
      return round_up<std::size_t>(
          count * (bytes - lesser<std::size_t>(bytes, layout.element_bytes)), 16);
    };
    return layout.largest_workspace + excess(layout.widest_window, sizeof(element)) +
           excess(layout.most_pieces, sizeof(sum_type));
  }

  // A multiprocessor has registers for 32 warps. They overlap their phases best in up to four
  // thread blocks, as many as it has shared memory for.
  static int threads_for(const window_layout& layout, const plan_hardware& hardware) {
    const std::size_t fitting =
        (hardware.workspace_bytes + 1024) / (workspace_bytes(layout) + 1024);
    const std::size_t warps = 32 / std::clamp<std::size_t>(fitting, resident_blocks, 4);
    return static_cast<int>(lesser<std::size_t>(
               warps, ceil_div(layout.most_pieces, window_layout::slice_pieces))) *
           warp_size;
  }

  // Starts to copy up to `Bytes` of x, from this column on.
  template <std::size_t Bytes>
  __device__ void start_run(element* to, std::uint32_t column) const {
    constexpr std::uint32_t run = Bytes / sizeof(Input);
    if (column + run <= layout.cols && reinterpret_cast<std::uintptr_t>(x) % Bytes == 0) {
      workspace.template start_copy<Bytes>(to, x + column);
      return;
    }
    constexpr auto part = lesser<std::size_t>(alignof(Input), 16);
    const std::size_t bytes =
        (lesser(column + run, greater(column, layout.cols)) - column) * sizeof(Input);
    SPLA_UNROLL(1)
    for (std::uint32_t i = 0; i < bytes; i += part) {
      workspace.template start_copy<part>(reinterpret_cast<std::byte*>(to) + i,
                                          reinterpret_cast<const std::byte*>(x + column) + i);
    }
  }

  __device__ void start_window(const window_layout::block& block, element* window) const {
    static_assert(sizeof(element) == sizeof(Input) && sizeof(Input) <= 16);
    constexpr int at_once = 4;
    constexpr std::uint32_t run = lesser<std::size_t>(16 / sizeof(Input), 4);
    const std::uint32_t size = block.granules << layout.granule_bits;
    const std::uint32_t stride = blockDim.x * run;
    const std::uint32_t in_granule = threadIdx.x * run % (1U << layout.granule_bits);
    const std::uint32_t* const granules = layout.granules + block.first_granule;
    SPLA_UNROLL(1)
    for (std::uint32_t first = threadIdx.x * run; first < size; first += at_once * stride) {
      std::uint32_t columns[at_once];
      SPLA_UNROLL()
      for (int k = 0; k < at_once; ++k) {
        const std::uint32_t i = lesser(first + k * stride, size - 1);
        columns[k] = detail::load<reuse::once>(granules + (i >> layout.granule_bits));
      }
      SPLA_UNROLL()
      for (int k = 0; k < at_once; ++k) {
        if (first + k * stride < size)
          start_run<run * sizeof(Input)>(window + first + k * stride, columns[k] + in_granule);
      }
    }
  }

  // A lane's two neighbouring pieces of a slice. The first is at least as long as the second.
  struct lane_pieces {
    window_layout::slice slice{};
    std::uint32_t both = 0;

    lane_pieces() = default;
    __device__ lane_pieces(const window_layout::block& block, const std::uint32_t* index,
                           std::uint32_t s)
        : slice{index[block.slices_at() + s]}, both(index[s * warp_size + lane_index()]) {}

    __device__ window_layout::piece operator[](int i) const {
      return {static_cast<std::uint16_t>(both >> 16 * i)};
    }
  };

  // Two neighbouring numbers, kept as the words that were loaded. Converting them at once would
  // make each conditional load wait for its data before the next is issued.
  template <class T>
  struct loaded_pair {
    using word_type = word<2 * sizeof(T)>;
    static constexpr int count = 2 * sizeof(T) / sizeof(word_type);

    word_type words[count] = {};

    __device__ void load(const T* from) {
      SPLA_UNROLL()
      for (int i = 0; i < count; ++i)
        words[i] = detail::load_word<reuse::once>(reinterpret_cast<const word_type*>(from) + i);
    }

    __device__ T operator[](int i) const {
      T pair[2];
      memcpy(static_cast<void*>(pair), words, sizeof(words));
      return pair[i];
    }
  };

  struct loaded_levels {
    loaded_pair<Stored> values[batch];
    loaded_pair<std::uint32_t> columns[batch];
  };

  __device__ static std::size_t first_of(const window_layout::block& block, const lane_pieces& mine,
                                         int level) {
    return block.first_value +
           (mine.slice.first_value() + level * window_layout::slice_pieces + 2 * lane_index());
  }

  // Padding is skipped, so that it costs room but no traffic.
  __device__ void load_levels(const window_layout::block& block, const lane_pieces& mine, int first,
                              loaded_levels& loaded) const {
    constexpr int each = window_layout::slice_pieces;
    const Stored* const my_values = opaque(values + first_of(block, mine, first));
    const int left = mine[0].length() - first;
    SPLA_UNROLL()
    for (int k = 0; k < batch; ++k) {
      if (k >= left) continue;
      loaded.values[k].load(my_values + k * each);
      if constexpr (!HasWindow)
        loaded.columns[k].load(layout.columns + first_of(block, mine, first) + k * each);
    }
  }

  // Where most slices take one or two loads, all wait for the few deep ones. So those fetch the
  // rest of their values into the L2 cache at the start.
  __device__ void prefetch_if_deep(const window_layout::block& block,
                                   const lane_pieces& mine) const {
    if (block.mean_depth > 12) return;
    const Stored* const my_values = values + first_of(block, mine, 0);
    const bool starts_sector = 2 * sizeof(Stored) * lane_index() % 32 == 0;
    const int length = starts_sector ? mine[0].length() : 0;
    SPLA_UNROLL(1)
    for (int k = batch; k < length; ++k) prefetch(my_values + k * window_layout::slice_pieces);
  }

  // Follows a lane's two pieces through the packed steps of their slice.
  struct step_reader {
    const std::uint32_t* index;
    const std::uint32_t* levels;
    std::uint32_t next_bit;
    int places[2];

    __device__ step_reader(const std::uint32_t* of_block, const lane_pieces& mine)
        : index(of_block),
          levels(of_block + mine.slice.first_word()),
          next_bit(32 * (mine.slice.first_word() + mine.slice.depth())),
          places{mine[0].home(), mine[1].home()} {}

    __device__ void advance(int k) {
      const window_layout::level level{levels[k]};
      const std::uint32_t bit = next_bit + 2 * lane_index() * level.width();
      const std::uint32_t both = __funnelshift_r(index[bit / 32], index[bit / 32 + 1], bit);
      const std::uint32_t mask = ~(~0U << level.width());
      places[0] += level.least_step() + static_cast<int>(both & mask);
      places[1] += level.least_step() + static_cast<int>(both >> level.width() & mask);
      next_bit += 32 * level.words();
    }
  };

  __device__ void add_levels(const lane_pieces& mine, int first, const loaded_levels& loaded,
                             const element* window, step_reader& steps, sum_type* sums) const {
    const int left[2] = {mine[0].length() - first, mine[1].length() - first};
    [[maybe_unused]] element gathered[batch][2] = {};
    if constexpr (!HasWindow) {
      SPLA_UNROLL()
      for (int i = 0; i < 2 * batch; ++i) {
        if (i / 2 < left[i % 2])
          gathered[i / 2][i % 2] = detail::load<reuse::often>(x + loaded.columns[i / 2][i % 2]);
      }
    }
    SPLA_UNROLL()
    for (int k = 0; k < batch; ++k) {
      if constexpr (HasWindow) {
        if (k != 0 && k % 2 == 0 && first + k >= static_cast<int>(mine.slice.depth())) break;
        steps.advance(first + k);
      }
      SPLA_UNROLL()
      for (int i = 0; i < 2; ++i) {
        if (k >= left[i]) continue;
        const element factor = HasWindow ? window[steps.places[i]] : gathered[k][i];
        sums[i] = ring.add(sums[i], ring.term(loaded.values[k][i], factor));
      }
    }
  }

  __device__ void finish_rows(const window_layout::block& block, const std::uint32_t* index,
                              const sum_type* sums) const {
    if (!block.splits_rows()) {
      SPLA_UNROLL(1)
      for (std::uint32_t r = threadIdx.x; r < block.rows; r += blockDim.x)
        ring.finish(block.first_row + r, sums[r]);
      return;
    }
    const auto* const ends = reinterpret_cast<const std::uint16_t*>(index + block.row_ends_at());
    SPLA_UNROLL(1)
    for (std::uint32_t r = threadIdx.x; r < block.rows; r += blockDim.x) {
      const std::uint32_t end = ends[r + 1];
      sum_type sum = sums[ends[r]];
      SPLA_UNROLL(1)
      for (std::uint32_t i = ends[r] + 1; i < end; ++i) sum = ring.add(sum, sums[i]);
      ring.finish(block.first_row + r, sum);
    }
  }

  __device__ void operator()() const {
    const window_layout::block block = layout.blocks[first_block + blockIdx.x];
    const window_layout::workspace parts((block.granules << layout.granule_bits) * sizeof(element),
                                         block.pieces * sizeof(sum_type), block.words);
    auto* const window = reinterpret_cast<element*>(workspace.mine());
    auto* const sums = reinterpret_cast<sum_type*>(workspace.mine() + parts.sums_at);
    auto* const index = reinterpret_cast<std::uint32_t*>(workspace.mine() + parts.index_at);

    // The window, the index and each warp's first values all travel at once.
    const std::uint32_t* const words = layout.words + block.first_word;
    std::uint32_t s = warp_index();
    lane_pieces mine;
    if (s < block.slices()) mine = {block, words, s};
    if constexpr (HasWindow) start_window(block, window);
    SPLA_UNROLL(1)
    for (std::uint32_t i = 4 * threadIdx.x; i < block.words; i += 4 * blockDim.x)
      workspace.template start_copy<16>(index + i, words + i);
    loaded_levels loaded;
    load_levels(block, mine, 0, loaded);
    prefetch_if_deep(block, mine);
    workspace.await_copies();

    // Slices are sorted by depth, so the warps alternate direction to balance their work.
    const std::uint32_t warps = blockDim.x / warp_size;
    for (std::uint32_t gap = 2 * (warps - s) - 1; s < block.slices(); gap = 2 * warps - gap) {
      step_reader steps(index, mine);
      sum_type pair[2] = {ring.zero(), ring.zero()};
      SPLA_UNROLL(1)
      for (int first = 0;;) {
        add_levels(mine, first, loaded, window, steps, pair);
        first += batch;
        if (first >= static_cast<int>(mine.slice.depth())) break;
        load_levels(block, mine, first, loaded);
      }
      const std::uint32_t piece = s * window_layout::slice_pieces + 2 * lane_index();
      if (piece < block.pieces) sums[mine[0].home()] = pair[0];
      if (piece + 1 < block.pieces) sums[mine[1].home()] = pair[1];
      s += gap;
      if (s >= block.slices()) break;
      mine = {block, index, s};
      load_levels(block, mine, 0, loaded);
    }
    __syncthreads();
    finish_rows(block, index, sums);
  }
};

}  // namespace spla::detail
#endif
