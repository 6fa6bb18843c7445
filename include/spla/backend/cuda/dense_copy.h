// Visits and copies dense matrices. A change of layout goes through tiles in shared memory, so
// that both the reads and the writes are coalesced.
#pragma once

#include <spla/backend/common/dense_survey.h>
#include <spla/backend/cuda/launch.h>
#include <spla/backend/cuda/warp.h>
#include <spla/core/scratch.h>

#include <cstddef>

namespace spla::detail {

#if SPLA_HAS_KERNELS

inline constexpr int tile_side = warp_size;
inline constexpr int tile_warps = 8;
inline constexpr int tile_threads = tile_warps * warp_size;

// A warp takes a stretch of one column.
inline constexpr std::size_t column_stretch = 256;

template <class Function>
__global__ void __launch_bounds__(tile_threads)
    for_each_element_kernel(std::size_t rows, std::size_t cols, Function function) {
  const std::size_t stretches = ceil_div(rows, column_stretch);
  const std::size_t warp = grid_thread() / warp_size;
  const std::size_t top = warp % stretches * column_stretch;
  const std::size_t j = warp / stretches;
  if (j >= cols) return;
  SPLA_UNROLL(4)
  for (std::size_t i = top + lane_index(); i < lesser(top + column_stretch, rows); i += warp_size) {
    function(i, j);
  }
}

// Calls function(i, j), with i running fastest.
template <class Function>
void for_each_element(const context& ctx, device_memory /*space*/, std::size_t rows,
                      std::size_t cols, const Function& function) {
  if (rows == 0 || cols == 0) return;
  const auto blocks = ceil_div<std::size_t>(ceil_div(rows, column_stretch) * cols, tile_warps);
  detail::launch(device_scope(ctx), {blocks, tile_threads}, for_each_element_kernel<Function>, rows,
                 cols, function);
}

template <class T>
class dense_tile {
 public:
  __device__ compute_t<T>& operator()(int i, int j) {
    return storage_.data()[j * (tile_side + 1) + i];  // the gap spreads a row over the banks
  }

  __device__ void load(const dense_block<const T>& from, std::size_t top, std::size_t left) {
    visit(from.transposed, [&](int i, int j) {
      const bool inside = top + i < from.rows && left + j < from.cols;
      (*this)(i, j) = inside ? from.value(top + i, left + j) : compute_t<T>();
    });
  }

  __device__ void store(const dense_block<T>& to, std::size_t top, std::size_t left) {
    visit(to.transposed, [&](int i, int j) {
      if (top + i < to.rows && left + j < to.cols)
        detail::write(to(top + i, left + j), (*this)(i, j));
    });
  }

  // The block shares the elements out, with a warp along a row or down a column.
  template <class Function>
  __device__ static void visit(bool along_rows, const Function& function) {
    SPLA_UNROLL()
    for (int k = 0; k < tile_side; k += tile_warps) {
      const int line = k + warp_index();
      function(along_rows ? line : lane_index(), along_rows ? lane_index() : line);
    }
  }

 private:
  shared_array<compute_t<T>, tile_side*(tile_side + 1)> storage_;
};

// Non-negative doubles have the same order as their bit patterns, so an integer atomic works.
__device__ inline void raise_to(double& maximum, double value) {
  for (int gap = warp_size / 2; gap > 0; gap /= 2) {
    value = greater(value, __shfl_xor_sync(all_lanes, value, gap));
  }
  if (lane_index() != 0 || value == 0 || value <= maximum) return;
  atomicMax(reinterpret_cast<long long*>(&maximum), __double_as_longlong(value));
}

// So few columns would leave most of a tile empty, so a thread takes a row instead.
inline constexpr std::size_t most_narrow_columns = 4;

// With a null `total` nothing is surveyed, and the elements may be integers.
template <class T>
__global__ void __launch_bounds__(tile_threads)
    copy_block_kernel(dense_block<const T> from, dense_block<T> to, survey* total) {
  __shared__ dense_tile<T> tile;
  survey found;
  const auto look_at = [&]([[maybe_unused]] const compute_t<T>& value) {
    if constexpr (std::floating_point<real_t<T>>) found.add({magnitude(value), 0});
  };
  if (to.cols <= most_narrow_columns) {
    for (std::size_t j = 0; j < to.cols && grid_thread() < to.rows; ++j) {
      const compute_t<T> value = from.value(grid_thread(), j);
      detail::write(to(grid_thread(), j), value);
      look_at(value);
    }
  } else {
    const auto down = static_cast<unsigned>(ceil_div<std::size_t>(to.rows, tile_side));
    const std::size_t top = std::size_t{blockIdx.x % down} * tile_side;
    const std::size_t left = std::size_t{blockIdx.x / down} * tile_side;
    tile.load(from, top, left);
    __syncthreads();
    tile.store(to, top, left);
    if (total != nullptr) tile.visit(false, [&](int i, int j) { look_at(tile(i, j)); });
  }
  if (total != nullptr) raise_to(total->largest, found.largest);
}

// A block takes a tile on or below the diagonal together with its mirror.
template <class T>
__global__ void __launch_bounds__(tile_threads)
    copy_hermitian_kernel(dense_block<const T> from, dense_block<T> to, triangle part, bool fills,
                          survey* total) {
  __shared__ dense_tile<T> below;
  __shared__ dense_tile<T> above;
  // Pairs columns k and last - k of the triangle of tiles, which together always have tiles + 1.
  const auto tiles = static_cast<unsigned>(ceil_div<std::size_t>(to.rows, tile_side));
  const unsigned pair = blockIdx.x / (tiles + 1);
  const unsigned place = blockIdx.x % (tiles + 1);
  const bool in_first = place < tiles - pair;
  if (!in_first && 2 * pair + 1 == tiles) return;
  const std::size_t top = std::size_t{in_first ? pair + place : place - 1} * tile_side;
  const std::size_t left = std::size_t{in_first ? pair : tiles - 1 - pair} * tile_side;

  below.load(from, top, left);
  above.load(from, left, top);
  __syncthreads();
  survey found;
  dense_tile<T>& mirror = top == left ? below : above;
  below.visit(false, [&](int i, int j) {
    if (top + i < left + j) return;
    const auto value =
        hermitian_element(below(i, j), above(j, i), top + i == left + j, part, found);
    mirror(j, i) = spla::conj(value);
    below(i, j) = value;
  });
  __syncthreads();
  if (to.data != nullptr) {
    below.store(to, top, left);
    if (fills && top != left) above.store(to, left, top);
  }
  raise_to(total->largest, found.largest);
  raise_to(total->asymmetry, found.asymmetry);
  if (part != triangle::both) raise_to(total->off_diagonal, found.off_diagonal);
}

template <class T>
std::size_t tile_count(const dense_block<T>& block) {
  return ceil_div<std::size_t>(block.rows, tile_side) *
         ceil_div<std::size_t>(block.cols, tile_side);
}

template <class T>
std::size_t copying_blocks(const dense_block<T>& to) {
  return to.cols <= most_narrow_columns ? ceil_div<std::size_t>(to.rows, tile_threads)
                                        : tile_count(to);
}

template <class T, class... Parameters, class... Args>
survey run_survey(const context& ctx, const dense_block<T>& to, std::size_t blocks,
                  void (*kernel)(Parameters...), const Args&... args) {
  if (to.empty()) return {};
  const device_scope scope(ctx);
  scratch_layout layout;
  const auto total = layout.add<survey>(1);
  const scratch memory(scope, layout);
  check(cudaMemsetAsync(memory[total], 0, sizeof(survey), scope.stream()), "checking a matrix");
  detail::launch(scope, {blocks, tile_threads}, kernel, args..., memory[total]);
  return scope.fetch(memory[total]);
}

// The two may be the very same elements.
template <class T>
void copy_block(const context& ctx, device_memory /*space*/, dense_block<const T> from,
                dense_block<T> to) {
  if (to.empty()) return;
  detail::launch(device_scope(ctx), {copying_blocks(to), tile_threads}, copy_block_kernel<T>, from,
                 to, static_cast<survey*>(nullptr));
}

// Waits.
template <class T>
survey copy_and_survey(const context& ctx, device_memory /*space*/, dense_block<const T> from,
                       dense_block<T> to) {
  return detail::run_survey(ctx, to, copying_blocks(to), copy_block_kernel<T>, from, to);
}

// Reads `part`, and writes the lower triangle and, if `fills`, its mirror.
// The two may be the same memory, in either layout. With null data in `to` it only surveys. Waits.
template <class T>
survey copy_hermitian(const context& ctx, device_memory /*space*/, dense_block<const T> from,
                      dense_block<T> to, triangle part, bool fills) {
  const auto tiles = ceil_div<std::size_t>(to.rows, tile_side);
  return detail::run_survey(ctx, to, (tiles + 1) / 2 * (tiles + 1), copy_hermitian_kernel<T>, from,
                            to, part, fills);
}

#else
SPLA_NEEDS_NVCC(for_each_element)
SPLA_NEEDS_NVCC(copy_block)
SPLA_NEEDS_NVCC(copy_and_survey)
SPLA_NEEDS_NVCC(copy_hermitian)
#endif

}  // namespace spla::detail
