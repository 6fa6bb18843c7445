// Finds the columns of a row of a sparse product on the host, with one bit for each column of B.
// Unlike a hash set, that needs no branch for each term.
#pragma once

#include <spla/multiply/product/short_rows.h>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace spla::detail {

// As `collect_columns`, for a row of any length.
template <class Key>
struct mark_columns {
  static constexpr std::size_t run = 64;

  factor_patterns<Key> factors;
  std::uint64_t* lengths;
  const Key* offsets;
  Key* columns;

  void operator()(const lane_team& team) const {
    // So an outer product that is too large is refused without going through its terms.
    if (columns == nullptr && factors.a.length(team.task) == 1) {
      lengths[team.task] = factors.b.length(factors.a.columns[factors.a.offsets[team.task]]);
      return;
    }
    thread_local std::vector<std::uint64_t> kept_words;  // zero between rows
    const std::size_t all_runs = ceil_div(factors.cols, run);
    if (kept_words.size() < all_runs) kept_words.resize(all_runs);
    std::uint64_t* const words = kept_words.data();
    auto* const used = thread_workspace<std::uint32_t, mark_columns>(all_runs + 1);
    std::size_t runs = 0;
    std::size_t count = 0;
    factors.for_each_term(
        team, factors.a.offsets[team.task], factors.a.offsets[team.task + 1],
        [](Key /*k*/) { return false; }, [&](Key j, Key /*term*/) { return factors.b.columns[j]; },
        [&](bool /*factor*/, Key column) {
          const std::uint64_t word = words[column / run];
          used[runs] = static_cast<std::uint32_t>(column / run);
          runs += word == 0 ? 1 : 0;
          count += ~word >> column % run & 1U;
          words[column / run] = word | std::uint64_t{1} << column % run;
        },
        [&](Key /*next*/) { return count == factors.cols; });
    if (columns == nullptr) {
      lengths[team.task] = count;
      for (std::size_t i = 0; i < runs; ++i) words[used[i]] = 0;
      return;
    }
    std::sort(used, used + runs);
    Key* next = columns + offsets[team.task];
    for (std::size_t i = 0; i < runs; ++i) {
      for (std::uint64_t bits = std::exchange(words[used[i]], 0); bits != 0; bits &= bits - 1)
        *next++ = static_cast<Key>(used[i] * run + std::countr_zero(bits));
    }
  }
};

}  // namespace spla::detail
