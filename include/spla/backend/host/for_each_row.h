// Gives each row of a tier to a team of one thread.
#pragma once

#include <spla/backend/host/for_each.h>
#include <spla/backend/host/thread_workspace.h>
#include <spla/backend/common/row_team.h>

#include <cstddef>
#include <cstdint>

namespace spla::detail {

constexpr std::uint32_t most_row_capacity(host_memory /*space*/) { return 1U << 17U; }

inline std::size_t most_row_workspace(const context& /*ctx*/, host_memory /*space*/) {
  return largest_size;
}

// `bytes` is what each team's workspace holds.
template <class Work>
void for_each_row(const context& /*ctx*/, host_memory /*space*/, const row_tier& tier,
                  std::size_t bytes, const Work& work) {
  const auto rows_per_piece = ceil_div<std::size_t>(host_piece, tier.capacity);
  detail::for_each_piece(ceil_div(tier.count, rows_per_piece), [&](std::size_t piece) {
    auto* const workspace = thread_workspace<std::byte, row_team>(bytes);
    const std::size_t end = lesser(tier.count, (piece + 1) * rows_per_piece);
    for (std::size_t task = piece * rows_per_piece; task < end; ++task) {
      work(row_team{0, 1, tier.capacity, workspace, tier.rows != nullptr ? tier.rows[task] : task,
                    true});
    }
  });
}

}  // namespace spla::detail
