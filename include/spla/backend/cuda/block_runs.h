// Moves the rows of a dense block in runs: neighbouring elements that one instruction takes.
#pragma once

#include <spla/backend/cuda/launch.h>
#include <spla/backend/cuda/warp.h>
#include <spla/views/dense_block.h>

#if SPLA_HAS_KERNELS
#include <cstddef>
#include <cstdint>

namespace spla::detail {

// Whether each row is whole, aligned runs, and the pitch in bytes fits 32 bits.
template <int Width, class T>
bool has_runs(const dense_block<T>& block) {
  return block.transposed && block.cols % Width == 0 && block.pitch % Width == 0 &&
         block.pitch <= UINT32_MAX / sizeof(T) && aligned_for<Width>(block.data);
}

// Writes Count elements with one instruction; `to` must satisfy `aligned_for`.
template <reuse Reuse, int Count, class T>
__device__ void store_run(T* to, const compute_t<T> (&from)[Count]) {
  word<sizeof(from)> bits;
  memcpy(&bits, from, sizeof(bits));
  auto* const target = reinterpret_cast<decltype(bits)*>(to);
#if defined(__CUDA_ARCH__)
  if constexpr (Reuse == reuse::once) {
    __stcs(target, bits);
  } else
#endif
  {
    *target = bits;
  }
}

inline constexpr int pack_threads = 256;
inline constexpr int pack_rounds = 4;

// A group of 2^group_shift lanes takes neighbouring runs of one row.
template <int Width, class T>
__global__ void __launch_bounds__(pack_threads)
    pack_runs_kernel(dense_block<const T> from, dense_block<T> to, int group_shift,
                     unsigned blocks_down) {
  const std::size_t groups = pack_threads >> group_shift;
  const std::size_t lane = threadIdx.x & ((1U << group_shift) - 1);
  const std::size_t top =
      blockIdx.x % blocks_down * groups * pack_rounds + (threadIdx.x >> group_shift);
  const std::size_t left = ((blockIdx.x / blocks_down << group_shift) + lane) * Width;
  if (left >= from.cols) return;
  compute_t<T> runs[pack_rounds][Width] = {};
  SPLA_UNROLL()
  for (int k = 0; k < pack_rounds; ++k) {
    const std::size_t i = top + k * groups;
    SPLA_UNROLL()
    for (int j = 0; j < Width; ++j) {
      if (i < from.rows && left + j < from.cols) {
        detail::load<reuse::often>(runs[k] + j, from.data + (left + j) * from.pitch + i);
      }
    }
  }
  SPLA_UNROLL()
  for (int k = 0; k < pack_rounds; ++k) {
    const std::size_t i = top + k * groups;
    if (i < from.rows) detail::store_run<reuse::often>(to.data + i * to.pitch + left, runs[k]);
  }
}

// Copies a block that is stored by columns to rows in `storage`, padded with zeros to whole runs.
template <int Width, class T>
dense_block<const T> pack_runs(const device_scope& scope, dense_block<const T> from, T* storage,
                               int group_shift) {
  const auto runs = ceil_div<std::size_t>(from.cols, Width);
  const dense_block<T> to{storage, from.rows, from.cols, runs * Width, true};
  const auto down = ceil_div<std::size_t>(from.rows, pack_threads * pack_rounds >> group_shift);
  detail::launch(scope, {down * ceil_div(runs, std::size_t{1} << group_shift), pack_threads},
                 pack_runs_kernel<Width, T>, from, to, group_shift, static_cast<unsigned>(down));
  return to.read_only();
}

}  // namespace spla::detail
#endif
