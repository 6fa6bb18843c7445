// A team works on one task: some threads on the device, and one on the host. Code that is written
// over these members runs in both.
//
// A team is a block, a warp, or a `lane_team`, which is a part of a warp whose size is chosen at
// run time. Work for a block may name a `team_memory` type, and is then handed one of its own,
// uninitialised, which on the device is shared memory.
#pragma once

#include <spla/core/checked_size.h>

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>
#include <utility>

namespace spla::detail {

SPLA_HOST_DEVICE inline std::uint32_t count_bits(std::uint32_t word) {
#if defined(__CUDA_ARCH__)
  return static_cast<std::uint32_t>(__popc(word));
#else
  return static_cast<std::uint32_t>(std::popcount(word));
#endif
}

inline constexpr std::uint32_t whole_warp = 32;
inline constexpr std::uint32_t some_lanes = 0;

template <std::uint32_t Size>
struct team_extent {
  static constexpr std::uint32_t size = Size;
};

// All the teams of a warp call the members together. So one that has no task, or has finished, goes
// on with nothing to do while `any` other has work. A whole warp with no task may return at once.
template <>
struct team_extent<some_lanes> {
  std::uint32_t size;
  bool has_task;
  std::uint32_t capacity;
  std::byte* workspace;
};

// Tasks for teams of lanes.
struct lane_tasks {
  std::size_t count;
  std::uint32_t lanes;                     // a power of 2
  std::uint32_t capacity = whole_warp;     // about the most items that one task has
  const std::uint64_t* numbers = nullptr;  // null for 0, 1, 2, ...
  std::size_t workspace_bytes = 0;         // of each team
};

// The atomic members are for memory that no other team touches.
template <std::uint32_t Size>
struct team : team_extent<Size> {
  std::size_t task;
  std::uint32_t member;

  SPLA_HOST_DEVICE static void meet() {
#if defined(__CUDA_ARCH__)
    if constexpr (Size <= whole_warp) {
      __syncwarp();
    } else {
      __syncthreads();
    }
#endif
  }

  // These three are for a warp or a part of one; `any` also for a block whose members all agree.
  SPLA_HOST_DEVICE static bool any(bool mine) {
#if defined(__CUDA_ARCH__)
    mine = __any_sync(~0U, mine) != 0;
#endif
    return mine;
  }

  template <class T>
  [[nodiscard]] SPLA_HOST_DEVICE T from(T mine, [[maybe_unused]] std::uint32_t other) const {
#if defined(__CUDA_ARCH__)
    unsigned words[ceil_div(sizeof(T), sizeof(unsigned))] = {};
    memcpy(words, &mine, sizeof(T));
    SPLA_UNROLL()
    for (unsigned& word : words) word = __shfl_sync(~0U, word, other, this->size);
    memcpy(static_cast<void*>(&mine), words, sizeof(T));
#endif
    return mine;
  }

  // Gives every member the sum over the team, added in a fixed order.
  template <class T>
  [[nodiscard]] SPLA_HOST_DEVICE T sum(T mine) const {
    for (std::uint32_t gap = this->size / 2; gap != 0; gap /= 2) mine += from(mine, member ^ gap);
    return mine;
  }

  struct running_sum {
    std::uint64_t before;  // this member's
    std::uint64_t total;
  };

  // This and `all_bits` are for a team that is one warp.
  [[nodiscard]] SPLA_HOST_DEVICE running_sum sum_up(std::uint64_t mine) const {
#if defined(__CUDA_ARCH__)
    unsigned long long upto = mine;
    for (std::uint32_t gap = 1; gap < Size; gap *= 2) {
      const unsigned long long lower = __shfl_up_sync(~0U, upto, gap);
      if (member >= gap) upto += lower;
    }
    return {upto - mine, __shfl_sync(~0U, upto, Size - 1)};
#else
    return {0, mine};
#endif
  }

  // For a warp or a block.
  [[nodiscard]] SPLA_HOST_DEVICE std::uint32_t least(std::uint32_t mine) const {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
    mine = __reduce_min_sync(~0U, mine);
#elif defined(__CUDA_ARCH__)
    for (int gap = 16; gap > 0; gap /= 2) mine = min(mine, __shfl_xor_sync(~0U, mine, gap));
#endif
#if defined(__CUDA_ARCH__)
    if constexpr (Size > whole_warp) {
      __shared__ std::uint32_t of_warps[Size / whole_warp];
      meet();
      if (member % whole_warp == 0) of_warps[member / whole_warp] = mine;
      meet();
      for (const std::uint32_t each : of_warps) mine = min(mine, each);
    }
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
  SPLA_HOST_DEVICE static std::uint32_t set_bits(std::uint32_t& word, std::uint32_t bits) {
#if defined(__CUDA_ARCH__)
    return atomicOr(&word, bits);
#else
    return std::exchange(word, word | bits);
#endif
  }

  SPLA_HOST_DEVICE static std::uint32_t add(std::uint32_t& word, std::uint32_t amount) {
#if defined(__CUDA_ARCH__)
    return atomicAdd(&word, amount);
#else
    word += amount;
    return word - amount;
#endif
  }

  template <class Key>
  SPLA_HOST_DEVICE static Key replace(Key& word, Key expected, Key value) {
#if defined(__CUDA_ARCH__)
    using atomic = std::conditional_t<sizeof(Key) == 4, unsigned, unsigned long long>;
    return atomicCAS(reinterpret_cast<atomic*>(&word), expected, value);
#else
    const Key before = word;
    if (before == expected) word = value;
    return before;
#endif
  }
};

using lane_team = team<some_lanes>;

}  // namespace spla::detail
