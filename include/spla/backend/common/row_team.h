// A team works on one row of a sparse product, in a workspace of its own: a few lanes of a warp
// with shared memory on the device, and one thread on the host.
#pragma once

#include <spla/core/checked_size.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

namespace spla::detail {

// Rows of at most `capacity` entries, which is 32 times a power of 4.
struct row_tier {
  static constexpr std::uint32_t least_capacity = 32;
  static constexpr std::uint32_t growth = 4;

  const std::uint64_t* rows;  // null for all of them
  std::size_t count;
  std::uint32_t capacity;
  std::uint32_t lanes;  // a power of 2, and at most a quarter of the capacity
};

// All the teams of a warp call the members together, so a team that has finished goes on with
// nothing to do while `any` other has work. That keeps them from taking turns.
struct row_team {
  std::uint32_t member;
  std::uint32_t size;
  std::uint32_t capacity;
  std::byte* workspace;
  std::size_t row;
  bool has_row;

  SPLA_HOST_DEVICE static void meet() {
#if defined(__CUDA_ARCH__)
    __syncwarp();
#endif
  }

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
    for (unsigned& word : words) word = __shfl_sync(~0U, word, other, size);
    memcpy(static_cast<void*>(&mine), words, sizeof(T));
#endif
    return mine;
  }

  SPLA_HOST_DEVICE static void set_bits(std::uint32_t& word, std::uint32_t bits) {
#if defined(__CUDA_ARCH__)
    atomicOr(&word, bits);
#else
    word |= bits;
#endif
  }

  // These two return what the word held before.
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

  // The keys are in the workspace, with room for `capacity`.
  template <class Key>
  SPLA_HOST_DEVICE void sort(Key* keys, std::uint32_t count) const {
#if defined(__CUDA_ARCH__)
    // A bitonic network in which every comparison points the same way, so any count will do.
    for (std::uint32_t run = 1; any(run < count); run *= 2) {
      for (std::uint32_t gap = run; gap != 0; gap /= 2) {
        for (std::uint32_t pair = member;; pair += size) {
          const std::uint32_t low = pair + (pair & ~(gap - 1));
          const std::uint32_t high = low ^ (gap == run ? 2 * run - 1 : gap);
          if (low >= count) break;
          if (high >= count) continue;
          const Key a = keys[low];
          const Key b = keys[high];
          keys[low] = lesser(a, b);
          keys[high] = greater(a, b);
        }
        meet();
      }
    }
#else
    std::sort(keys, keys + count);
#endif
  }

  // The last place whose key is at most `key`, or 0. Past `count`, and up to `capacity`, the keys
  // must be larger than any. `hint` is the place found last.
  template <class Key>
  [[nodiscard]] SPLA_HOST_DEVICE std::uint32_t find(const Key* keys, Key key,
                                                    [[maybe_unused]] std::uint32_t hint) const {
#if defined(__CUDA_ARCH__)
    std::uint32_t at = 0;  // in bytes; a pointer would lose the address space and take 64 bits
    const auto step = [&](std::uint32_t gap) {
      const Key* const here =
          reinterpret_cast<const Key*>(reinterpret_cast<const char*>(keys) + at);
      if (here[gap] <= key) at += gap * sizeof(Key);
    };
    SPLA_UNROLL()
    for (std::uint32_t gap = most_device_capacity / 2; gap >= row_tier::least_capacity; gap /= 4) {
      if (capacity <= gap) continue;
      step(gap);
      step(gap / 2);
    }
    SPLA_UNROLL()
    for (std::uint32_t gap = row_tier::least_capacity / 2; gap != 0; gap /= 2) step(gap);
    return at / sizeof(Key);
#else
    if (hint + 1 < capacity && keys[hint + 1] == key) return hint + 1;
    std::uint32_t at = 0;
    for (std::uint32_t gap = capacity / 2; gap != 0; gap /= 2)
      at += keys[at + gap] <= key ? gap : 0;
    return at;
#endif
  }

  static constexpr std::uint32_t most_device_capacity = 2048;
};

}  // namespace spla::detail
