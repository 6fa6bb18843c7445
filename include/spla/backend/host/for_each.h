// Calls a function for each index, and finds the first index that satisfies one.
#pragma once

#include <spla/core/checked_size.h>
#include <spla/core/context.h>
#include <spla/core/memory_space.h>

#include <atomic>
#include <cstddef>

namespace spla::detail {

// Host work is cut into pieces of this many items. The cuts never depend on the number of threads,
// so neither do the results.
inline constexpr std::size_t host_piece = 8192;

// Calls work(piece) for each piece, on all threads if there are enough to repay waking them.
template <class Work>
void for_each_piece(std::size_t pieces, const Work& work) {
  if (pieces < 4) {
    for (std::size_t piece = 0; piece < pieces; ++piece) work(piece);
    return;
  }
  // Runs of neighbouring pieces keep a thread's prefetchers and cache warm.
  [[maybe_unused]] const auto run = static_cast<int>(lesser<std::size_t>(pieces / 256 + 1, 64));
  SPLA_OMP(parallel for schedule(dynamic, run))
  for (std::size_t piece = 0; piece < pieces; ++piece) work(piece);
}

// Calls work(first, last) for ranges that cover [0, count).
template <class Work>
void for_each_range(std::size_t count, const Work& work) {
  detail::for_each_piece(ceil_div(count, host_piece), [&](std::size_t piece) {
    work(piece * host_piece, lesser(count, (piece + 1) * host_piece));
  });
}

template <class Function>
void for_each(const context& /*ctx*/, host_memory /*space*/, std::size_t count,
              const Function& function) {
  detail::for_each_range(count, [&](std::size_t first, std::size_t last) {
    const Function local = function;  // so that stores cannot alias its members
    for (std::size_t i = first; i < last; ++i) local(i);
  });
}

// The least index that satisfies the predicate, or `count`.
template <class Predicate>
std::size_t find_first(const context& /*ctx*/, host_memory /*space*/, std::size_t count,
                       const Predicate& predicate) {
  std::atomic<std::size_t> found = count;
  detail::for_each_range(count, [&](std::size_t first, std::size_t last) {
    std::size_t least = found;
    if (least < first) return;
    while (first < last && !predicate(first)) ++first;
    while (first < last && first < least && !found.compare_exchange_weak(least, first)) {
    }
  });
  return found;
}

}  // namespace spla::detail
