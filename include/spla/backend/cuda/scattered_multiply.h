// y = alpha A x + beta y for slots in any order, by atomic sums whose order cannot matter.
#pragma once

#include <spla/backend/common/slots.h>
#include <spla/backend/cuda/cached_sums.h>
#include <spla/backend/cuda/for_each.h>
#include <spla/backend/cuda/transfer.h>
#include <spla/core/scratch.h>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace spla::detail {

#if SPLA_HAS_KERNELS

// A warp takes a batch of slots. An extra sum after the last row's is spoiled if the matrix is
// invalid; a kernel cannot throw, so every row then becomes NaN.
template <class Slots, class Input, class Sum>
struct scattered_product {
  static constexpr int threads = 512;
  static constexpr int resident_blocks = [] {
    if (std::same_as<Sum, float>) return 4;
    return std::same_as<Sum, double> ? 3 : 1;
  }();
  static constexpr int per_lane = 4;
  static constexpr std::size_t batch = std::size_t{per_lane} * warp_size;
  static constexpr bool searches_rows = requires(Slots csr) { csr.row_of(0); };
  static constexpr std::size_t no_entry = SIZE_MAX;

  Slots slots;
  const Input* x;
  unordered_sums<Sum> sums;
  std::size_t* first_rows;  // of each batch and of the last slot, if rows are searched for
  std::size_t rows;
  std::size_t cols;

  [[nodiscard]] __device__ std::size_t batches() const { return (slots.count + batch - 1) / batch; }

  // Goes over the rows of the offsets, and over the batches.
  __device__ void operator()(std::size_t i) const
    requires searches_rows
  {
    const auto csr = slots.offset_rows();
    if (i < csr.rows && csr.row_end(i) < csr.row_start(i))
      sums[rows].prepare(detail::nan_of<Sum>());
    if (i <= batches()) first_rows[i] = slots.row_of(lesser(i * batch, slots.count - 1));
  }

  struct entry {
    std::size_t row;
    std::size_t column;
    typename Slots::value_type value;
  };

  // Padding has a row of `no_entry`. `in_row` is the slot's row of the offsets, if there are any.
  [[nodiscard]] __device__ entry entry_at(std::size_t k,
                                          [[maybe_unused]] std::size_t in_row) const {
    Slots mine = slots;
    if constexpr (searches_rows) mine.keep_row(in_row);
    entry found{no_entry, 0, {}};
    mine.visit(k, k + 1,
               [&](std::size_t /*k*/, std::size_t row, std::size_t column, const auto& value) {
                 found = {lesser(row, rows), column, value};
               });
    return found;
  }

  // A lane loads its entries, and then searches for all their rows together, so that none of these
  // waits for another.
  __device__ void load(std::size_t b, entry (&entries)[per_lane]) const {
    std::size_t places[per_lane];
    const std::size_t first = searches_rows ? first_rows[b] : 0;
    SPLA_UNROLL()
    for (int i = 0; i < per_lane; ++i) {
      places[i] =
          lesser(b * batch + static_cast<unsigned>(i * warp_size + lane_index()), slots.count - 1);
      entries[i] = entry_at(places[i], first);
    }
    if constexpr (searches_rows) {
      using size = typename decltype(slots.offset_rows())::narrow_size;
      size found[per_lane];
      for (size& row : found) row = static_cast<size>(first);
      for (auto left = static_cast<size>(greater(first_rows[b + 1], first) - first); left != 0;) {
        const size step = left - left / 2;
        left /= 2;
        SPLA_UNROLL()
        for (int i = 0; i < per_lane; ++i)
          found[i] += slots.starts_by(found[i] + step, places[i]) ? step : 0;
      }
      SPLA_UNROLL()
      for (int i = 0; i < per_lane; ++i) {
        const entry placed = entry_at(places[i], found[i]);
        entries[i].column = placed.column;
        if constexpr (!Slots::is_flipped) entries[i].row = placed.row;
      }
    }
  }

  // The first pass goes backwards, so that the second starts with what is in the L2 cache.
  __device__ void scatter(bool prepares) const {
    if (!slots.is_sound()) return;
    const std::size_t block = prepares ? gridDim.x - 1 - blockIdx.x : blockIdx.x;
    const std::size_t b = block * (threads / warp_size) + static_cast<unsigned>(warp_index());
    entry entries[per_lane];
    load(lesser(b, batches() - 1), entries);
    compute_t<Input> inputs[per_lane] = {};
    SPLA_UNROLL()
    for (int i = 0; i < per_lane; ++i) {
      if (entries[i].column < cols) inputs[i] = detail::read(x[entries[i].column]);
    }
    std::size_t targets[per_lane];
    Sum terms[per_lane];
    SPLA_UNROLL()
    for (int i = 0; i < per_lane; ++i) {
      const auto [row, column, value] = entries[i];
      const bool is_entry =
          row != no_entry &&
          b * batch + static_cast<unsigned>(i * warp_size + lane_index()) < slots.count;
      const Sum product = detail::times<Sum>(value, inputs[i]);
      terms[i] = is_entry ? detail::nan_if(row >= rows || column >= cols, product) : Sum();
      targets[i] = lesser(row, rows);
    }
    if constexpr (std::is_floating_point_v<Sum>) {
      static_assert(threads * per_lane <= cached_sums<Sum>::most_terms);
      __shared__ cached_sums<Sum> cache;
      cache.clear();
      if (prepares) {
        cache.prepare(sums, targets, terms);
      } else {
        cache.add(sums, targets, terms);
      }
    } else {
      SPLA_UNROLL()
      for (int i = 0; i < per_lane; ++i) {
        if (prepares) {
          sums[targets[i]].prepare(terms[i]);
        } else {
          sums[targets[i]].template add<adding::by_warp>(terms[i]);
        }
      }
    }
  }
};

// One kernel does both passes, so that both round a term alike.
template <class Product>
__global__ void SPLA_OCCUPANCY(Product::threads, Product::resident_blocks)
    scatter_kernel(Product product, bool prepares) {
  product.scatter(prepares);
}

template <class Slots, class Sum, class Output>
struct finish_scattered {
  Slots slots;
  unordered_sums<Sum> sums;
  std::size_t rows;
  row_update<Sum, Output> update;

  __device__ void operator()(std::size_t row) const {
    const bool is_broken = !slots.is_sound() || sums[rows].is_spoiled();
    update(row, detail::nan_if(is_broken, sums[row].value()));
  }
};

template <class Slots, class Input, class Sum, class Output>
void multiply_scattered(const context& ctx, device_memory space, const Slots& slots,
                        std::size_t rows, std::size_t cols, const Input* x,
                        row_update<Sum, Output> update) {
  using product_type = scattered_product<Slots, Input, Sum>;
  const std::size_t batches = ceil_div(slots.count, product_type::batch);
  const std::size_t sum_bytes = unordered_sums<Sum>::bytes_for(rows + 1);
  const device_scope scope(ctx);
  scratch_layout layout;
  const auto sums = layout.add<std::byte>(sum_bytes);
  const auto first_rows = layout.add<std::size_t>(product_type::searches_rows ? batches + 1 : 0);
  const scratch memory(scope, layout);
  const product_type product{slots,
                             x,
                             {memory[sums], rows + 1, greater<std::size_t>(slots.count, 1)},
                             memory[first_rows],
                             rows,
                             cols};
  detail::clear_bytes(ctx, spla::device_view(reinterpret_cast<char*>(memory[sums]), sum_bytes));
  if constexpr (product_type::searches_rows) {
    if (slots.count != 0)
      detail::for_each(ctx, space, greater(slots.offset_rows().rows, batches + 1), product);
  }
  const grid shape{ceil_div<std::size_t>(batches * warp_size, product_type::threads),
                   product_type::threads};
  if constexpr (!std::is_integral_v<Sum>)
    detail::launch(scope, shape, scatter_kernel<product_type>, product, true);
  detail::launch(scope, shape, scatter_kernel<product_type>, product, false);
  detail::for_each(ctx, space, rows,
                   finish_scattered<Slots, Sum, Output>{slots, product.sums, rows, update});
}

#else
SPLA_NEEDS_NVCC(multiply_scattered)
#endif

}  // namespace spla::detail
