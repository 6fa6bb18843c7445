// A team works on one task: many threads on the device, one on the host. Code that is written over
// these members runs in both. Work for a whole block may name a `team_memory` type, and is then
// handed one of its own, uninitialised, which on the device is shared memory.
#pragma once

#include <spla/core/checked_size.h>

#include <bit>
#include <cstddef>
#include <cstdint>

namespace spla::detail {

SPLA_HOST_DEVICE inline std::uint32_t count_bits(std::uint32_t word) {
#if defined(__CUDA_ARCH__)
  return static_cast<std::uint32_t>(__popc(word));
#else
  return static_cast<std::uint32_t>(std::popcount(word));
#endif
}

// The atomic members are for memory that no other team touches.
template <std::uint32_t Size>
struct team {
  static constexpr std::uint32_t size = Size;

  std::size_t task;
  std::uint32_t member;

  SPLA_HOST_DEVICE void meet() const {
#if defined(__CUDA_ARCH__)
    if constexpr (Size == 32) {
      __syncwarp();
    } else {
      __syncthreads();
    }
#endif
  }

  struct running_sum {
    std::uint64_t before;  // this member's
    std::uint64_t total;
  };

  // These three are for a team that is one warp.
  [[nodiscard]] SPLA_HOST_DEVICE running_sum sum_up(std::uint64_t mine) const {
#if defined(__CUDA_ARCH__)
    unsigned long long sum = mine;
    for (std::uint32_t gap = 1; gap < Size; gap *= 2) {
      const unsigned long long lower = __shfl_up_sync(~0U, sum, gap);
      if (member >= gap) sum += lower;
    }
    return {sum - mine, __shfl_sync(~0U, sum, Size - 1)};
#else
    return {0, mine};
#endif
  }

  [[nodiscard]] SPLA_HOST_DEVICE std::uint32_t least(std::uint32_t mine) const {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
    mine = __reduce_min_sync(~0U, mine);
#elif defined(__CUDA_ARCH__)
    for (int gap = Size / 2; gap > 0; gap /= 2) mine = min(mine, __shfl_xor_sync(~0U, mine, gap));
#endif
    return mine;
  }

  // A member may set only its own bits: all of them on the host, bit `member` on the device.
  [[nodiscard]] SPLA_HOST_DEVICE std::uint32_t all_bits(std::uint32_t mine) const {
#if defined(__CUDA_ARCH__)
    mine = __ballot_sync(~0U, mine != 0);
#endif
    return mine;
  }

  // These three return what the word held before.
  SPLA_HOST_DEVICE std::uint32_t increment(std::uint32_t& word) const {
#if defined(__CUDA_ARCH__)
    return atomicAdd(&word, 1U);
#else
    return word++;
#endif
  }

  SPLA_HOST_DEVICE std::uint32_t set_bits(std::uint32_t& word, std::uint32_t bits) const {
#if defined(__CUDA_ARCH__)
    return atomicOr(&word, bits);
#else
    const std::uint32_t before = word;
    word |= bits;
    return before;
#endif
  }

  SPLA_HOST_DEVICE std::uint32_t set_if_zero(std::uint32_t& word, std::uint32_t value) const {
    const std::uint32_t before = word;
    if (before != 0) return before;
#if defined(__CUDA_ARCH__)
    return atomicCAS(&word, 0U, value);
#else
    word = value;
    return before;
#endif
  }
};

}  // namespace spla::detail
