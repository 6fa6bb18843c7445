// Sorts a short list within a team.
#pragma once

#include <spla/backend/common/team.h>
#include <spla/core/scalar.h>

#include <algorithm>
#include <cstdint>

namespace spla::detail {

// The keys are in memory of the team's own, and the team has met since they were written.
template <class Team, class Key>
SPLA_HOST_DEVICE void sort_keys([[maybe_unused]] const Team& team, Key* keys, std::uint32_t count) {
#if defined(__CUDA_ARCH__)
  // A bitonic network in which every comparison points the same way, so any count will do.
  for (std::uint32_t run = 1; team.any(run < count); run *= 2) {
    for (std::uint32_t gap = run; gap != 0; gap /= 2) {
      for (std::uint32_t pair = team.member;; pair += team.size) {
        const std::uint32_t low = pair + (pair & ~(gap - 1));
        const std::uint32_t high = low ^ (gap == run ? 2 * run - 1 : gap);
        if (low >= count) break;
        if (high >= count) continue;
        const Key a = keys[low];
        const Key b = keys[high];
        keys[low] = lesser(a, b);
        keys[high] = greater(a, b);
      }
      team.meet();
    }
  }
#else
  std::sort(keys, keys + count);
#endif
}

}  // namespace spla::detail
