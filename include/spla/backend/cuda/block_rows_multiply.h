// A product over any ring for compressed rows. A few lanes take each row and a whole warp takes a
// long one. Chunks that lie inside one row are summed beforehand, so no row holds up the rest.
#pragma once

#include <spla/backend/common/block_rows.h>
#include <spla/backend/cuda/row_pieces.h>
#include <spla/core/scratch.h>

#include <cstddef>

namespace spla::detail {

#if SPLA_HAS_KERNELS

template <class Rows>
struct block_rows_product {
  using sum_type = typename Rows::sum_type;
  static constexpr int threads = 256;
  static constexpr std::size_t chunk = 1024;

  Rows rows;
  sum_type* chunk_sums;  // by chunk, then by line
  int lane_shift;        // 2 to this power lanes share a row

  struct span {
    std::size_t first;
    std::size_t last;
    unsigned line;
  };

  // The first of each aligned group of lanes gets the group's sum.
  __device__ sum_type over_lanes(sum_type sum, int lanes) const {
    for (int gap = lanes / 2; gap > 0; gap /= 2) {
      sum = rows.ring.add(sum, detail::exchange_words(sum, [gap](unsigned w) {
                            return __shfl_xor_sync(all_lanes, w, gap);
                          }));
    }
    return sum;
  }

  // This lane's share of a range no longer than a chunk.
  __device__ sum_type share(span part, unsigned lane, unsigned lanes) const {
    return rows.template sum<Rows::batch>(part.line, part.first + lane, part.last, lanes);
  }

  __device__ void sum_chunk() const {
    const std::size_t number = grid_thread() / warp_size;
    const std::size_t first = number * chunk;
    if (first + chunk > rows.blocks) return;
    const std::size_t row = detail::warp_count_at_most(rows.offsets + 1, rows.count - 1, first);
    if (rows.offset(row + 1) < first + chunk) {
      // Only invalid offsets can make a row read these sums.
      for (unsigned line = lane_index(); line < rows.height(); line += warp_size) {
        chunk_sums[number * rows.height() + line] = detail::nan_if(true, rows.ring.zero());
      }
      return;
    }
    for (unsigned line = 0; line < rows.height(); ++line) {
      const sum_type sum =
          over_lanes(share({first, first + chunk, line}, lane_index(), warp_size), warp_size);
      if (lane_index() == 0) chunk_sums[number * rows.height() + line] = sum;
    }
  }

  __device__ sum_type long_sum(span row) const {
    const std::size_t inner_first = lesser(ceil_div(row.first, chunk) * chunk, row.last);
    const std::size_t inner_last = greater(row.last / chunk * chunk, inner_first);
    sum_type sum = share({row.first, inner_first, row.line}, lane_index(), warp_size);
    for (std::size_t c = inner_first / chunk + lane_index(); c < inner_last / chunk;
         c += warp_size) {
      sum = rows.ring.add(sum, chunk_sums[c * rows.height() + row.line]);
    }
    sum = rows.ring.add(sum, share({inner_last, row.last, row.line}, lane_index(), warp_size));
    return over_lanes(sum, warp_size);
  }

  // With no branch, so that neither load waits for the other.
  __device__ bool has_sound_ends() const {
    return (rows.offset(0) | (rows.offset(rows.count) ^ rows.blocks)) == 0;
  }

  __device__ void sum_row() const {
    const int lanes = 1 << lane_shift;
    const int lane = thread_index() & (lanes - 1);
    const std::size_t row = grid_thread() >> lane_shift;
    const std::size_t block_row = row / rows.height();
    const bool exists = block_row < rows.count;
    span mine{0, 0, static_cast<unsigned>(row - block_row * rows.height())};
    const bool has_ends = Rows::is_scalar || has_sound_ends();
    if (exists) mine = {rows.offset(block_row), rows.offset(block_row + 1), mine.line};
    const bool is_broken = !Rows::is_scalar && (mine.first > mine.last || mine.last > rows.blocks);
    if (is_broken) mine.first = mine.last = 0;
    const bool is_long = mine.last - mine.first >= (chunk / warp_size << lane_shift);
    sum_type sum =
        over_lanes(share({mine.first, is_long ? 0 : mine.last, mine.line}, lane, lanes), lanes);
    detail::for_each_asking_lane(is_long && lane == 0, [&](int asker) {
      const sum_type whole = long_sum(detail::from_lane(mine, asker));
      if (lane_index() == asker) sum = whole;
    });
    if (exists && lane == 0) rows.ring.finish(row, detail::nan_if(is_broken || !has_ends, sum));
  }
};

template <class Product>
__global__ void __launch_bounds__(Product::threads) block_chunks_kernel(Product product) {
  product.sum_chunk();
}

template <class Product>
__global__ void __launch_bounds__(Product::threads) block_rows_kernel(Product product) {
  product.sum_row();
}

template <class Rows>
void multiply_block_rows(const context& ctx, device_memory /*space*/, const Rows& rows) {
  using product_type = block_rows_product<Rows>;
  constexpr std::size_t threads = product_type::threads;
  const std::size_t chunks = rows.blocks / product_type::chunk;
  const device_scope scope(ctx);
  scratch_layout layout;
  const auto chunk_sums = layout.add<typename Rows::sum_type>(chunks * rows.height());
  const scratch memory(scope, layout);

  // Each lane gets at most eight blocks of an average row.
  int shift = 0;
  while (shift < 5 && (rows.count * 8 << shift) < rows.blocks) ++shift;
  const product_type product{rows, memory[chunk_sums], shift};
  detail::launch(scope, {ceil_div(chunks * warp_size, threads), threads},
                 block_chunks_kernel<product_type>, product);
  detail::launch(scope, {ceil_div(rows.count * rows.height() << shift, threads), threads},
                 block_rows_kernel<product_type>, product);
}

#else
SPLA_NEEDS_NVCC(multiply_block_rows)
#endif

}  // namespace spla::detail
