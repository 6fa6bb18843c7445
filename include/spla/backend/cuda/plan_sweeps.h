// The product over a plan's sweep layout. Each thread block takes one share of the layout's blocks.
#pragma once

#include <spla/backend/cuda/plan_workspace.h>
#include <spla/backend/cuda/warp.h>

#if SPLA_HAS_KERNELS
#include <cstddef>
#include <cstdint>

namespace spla::detail {

template <class Stored, class Input, class Ring, bool MaySpill>
struct sweep_product {
  static constexpr int threads = 1024;
  static constexpr int resident_blocks = 1;
  static constexpr int per_thread = sweep_layout::tile / threads;
  static_assert(per_thread * warp_size == sweep_layout::alignment);

  using sum_type = typename Ring::sum_type;
  using block_type = sweep_layout::block;

  sweep_layout layout;
  const Stored* values;
  const Input* x;
  Ring ring;
  block_workspace<MaySpill> workspace;
  sweep_ends<sum_type>* ends;

  static std::size_t workspace_bytes(const sweep_layout& layout) {
    return round_up<std::size_t>(layout.largest_block * sizeof(sum_type), 16);
  }

  // Tiles go through a three-stage pipeline, so that loads overlap arithmetic.
  struct coded_tile {
    sweep_layout::entry entries[per_thread];
    std::uint32_t bases[per_thread];
  };

  struct loaded_tile {
    sweep_layout::entry entries[per_thread];
    Stored values[per_thread];
    compute_t<Input> x[per_thread];
  };

  // `first` is this thread's first entry in the tile; its others follow a warp apart. Past the
  // block's end a warp loads the last entries again, since a load under a condition stalls it.
  __device__ static std::size_t place_of(const block_type& block, std::uint32_t first) {
    const std::uint32_t last = (block.entries - 1) / sweep_layout::alignment;
    return block.first_value + lesser(first, last * sweep_layout::alignment + lane_index());
  }

  __device__ void load_codes(const block_type& block, std::uint32_t first, coded_tile& tile) const {
    const std::size_t at = place_of(block, first);
    detail::load<reuse::once, per_thread>(tile.bases, layout.bases + at / sweep_layout::group);
    SPLA_UNROLL()
    for (int k = 0; k < per_thread; ++k) {
      tile.entries[k] =
          detail::load<reuse::once>(layout.entries + at + std::ptrdiff_t{k} * warp_size);
    }
  }

  __device__ void load_factors(const block_type& block, std::uint32_t first,
                               const coded_tile& codes, loaded_tile& tile) const {
    const Stored* const my_values = values + place_of(block, first);
    std::uint32_t columns[per_thread];
    SPLA_UNROLL()
    for (int k = 0; k < per_thread; ++k) {
      tile.entries[k] = codes.entries[k];
      tile.values[k] = detail::load<reuse::once>(my_values + std::ptrdiff_t{k} * warp_size);
      columns[k] = layout.column(codes.bases[k], codes.entries[k], lane_index());
    }
    SPLA_UNROLL()
    for (int k = 0; k < per_thread; ++k) tile.x[k] = detail::load<reuse::often>(x + columns[k]);
  }

  // Adds the terms whose turn has come. Returns whether this thread needs another turn.
  __device__ bool take_turn(const sum_type* terms, int* waits, sum_type* sums) const {
    int longest = -1;
    SPLA_UNROLL()
    for (int k = 0; k < per_thread; ++k) {
      const auto sum = static_cast<std::uint32_t>(waits[k]);
      if (sum < sweep_layout::most_sums) sums[sum] = ring.add(sums[sum], terms[k]);
      waits[k] -= static_cast<int>(sweep_layout::most_sums);
      longest = max(longest, waits[k]);
    }
    return longest >= 0;
  }

  __device__ void add_entries(const block_type& block, sum_type* sums) const {
    std::uint32_t first = warp_index() * per_thread * warp_size + lane_index();
    coded_tile codes{};
    loaded_tile loaded{};
    load_codes(block, first, codes);
    for (std::uint32_t i = threadIdx.x; i < block.sums; i += threads) sums[i] = ring.zero();
    load_factors(block, first, codes, loaded);
    load_codes(block, first + sweep_layout::tile, codes);
    __syncthreads();
    for (std::uint32_t tile = 0; tile < block.entries; tile += sweep_layout::tile) {
      sum_type terms[per_thread];
      int waits[per_thread];  // a sum's number once its turn has come, and negative afterwards
      SPLA_UNROLL()
      for (int k = 0; k < per_thread; ++k) {
        const bool is_real = first + k * warp_size < block.entries;
        terms[k] = is_real ? ring.term(loaded.values[k], loaded.x[k]) : ring.zero();
        waits[k] = is_real ? static_cast<int>(loaded.entries[k].turn_and_sum()) : -1;
      }
      first += sweep_layout::tile;
      load_factors(block, first, codes, loaded);
      load_codes(block, first + sweep_layout::tile, codes);
      bool has_more = true;
      do {
        if (has_more) has_more = take_turn(terms, waits, sums);
      } while (__syncthreads_or(static_cast<int>(has_more)) != 0);
    }
  }

  struct span {
    std::uint32_t first;
    std::uint32_t last;
  };

  __device__ sum_type strided_sum(const sum_type* sums, span range, std::uint32_t stride) const {
    sum_type sum = ring.zero();
    SPLA_UNROLL(2)
    for (std::uint32_t i = range.first; i < range.last; i += stride) sum = ring.add(sum, sums[i]);
    return sum;
  }

  // A whole warp calls this, and helps the lanes whose rows have many sums.
  __device__ sum_type row_sum(const sum_type* sums, span mine) const {
    const bool is_long = mine.last - mine.first > warp_size / 2;
    sum_type sum = strided_sum(sums, is_long ? span{} : mine, 1);
    for_each_asking_lane(is_long, [&](int asker) {
      const span range = from_lane(mine, asker);
      sum_type part = strided_sum(sums, {range.first + lane_index(), range.last}, warp_size);
      SPLA_UNROLL()
      for (int gap = warp_size / 2; gap > 0; gap /= 2) {
        part = ring.add(part, from_lane(part, lane_index() ^ gap));
      }
      if (lane_index() == asker) sum = part;
    });
    return sum;
  }

  struct row_to_finish {
    span sums;  // in the numbering of the whole layout
    std::uint32_t in_matrix;
  };

  __device__ row_to_finish look_up(const block_type& block, std::uint32_t row) const {
    const std::uint32_t last_row = block.end_row - (block.end_row != 0 ? 1 : 0);
    return {{layout.row_sums[lesser(row, block.end_row)],
             layout.row_sums[lesser(row + 1, block.end_row)]},
            layout.matrix_row(lesser(row, last_row))};
  }

  __device__ void finish_rows(std::uint32_t b, const block_type& block,
                              const sum_type* sums) const {
    // Where rows are few and long, neighbours go to different warps.
    const bool spreads = block.sums > 4 * (block.end_row - block.first_row);
    std::uint32_t row =
        block.first_row + (spreads ? lane_index() * warp_size + warp_index() : thread_index());
    row_to_finish next = look_up(block, row);
    row_to_finish after_next = look_up(block, row + threads);
    for (std::uint32_t base = block.first_row; base <= block.end_row;
         base += threads, row += threads) {
      const row_to_finish mine = next;
      next = after_next;
      after_next = look_up(block, row + 2 * threads);
      const auto in_block = [&](std::uint32_t sum) {
        return greater(sum, block.first_sum) - block.first_sum;
      };
      const sum_type sum =
          row_sum(sums, {in_block(mine.sums.first),
                         row == block.end_row ? block.sums : in_block(mine.sums.last)});
      if (row == block.end_row) {
        ends[b].tail = sum;
      } else if (row == block.first_row && block.earlier_blocks != 0) {
        ends[b].head = sum;
      } else if (row < block.end_row) {
        ring.finish(mine.in_matrix, sum);
      }
    }
  }

  __device__ void operator()() const {
    auto* const sums = reinterpret_cast<sum_type*>(workspace.mine());
    const std::uint32_t end = layout.shares[blockIdx.x + 1];
    for (std::uint32_t b = layout.shares[blockIdx.x]; b < end; ++b) {
      const block_type block = layout.blocks[b];
      if (block.entries != 0) add_entries(block, sums);
      finish_rows(b, block, sums);
      __syncthreads();
    }
  }
};

}  // namespace spla::detail
#endif
