// Cuts a solve on the device into blocks of rows, and lists them so that each block needs
// only earlier ones.
#pragma once

#include <spla/direct/substitution/factored_front.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace spla::detail {

// The backward pass counts a front's rows from its last.
struct front_block {
  static constexpr std::uint32_t height = 32;

  std::uint32_t front;
  std::uint32_t first;
};

// The blocks of one pass through the fronts of one size.
template <class Space>
struct front_block_list {
  buffer<front_block, Space> blocks;
  std::vector<std::size_t> before{0};  // each stage, in the order of the pass
};

template <class T, class Space>
class device_substitution {
 public:
  buffer<factored_front<T>, Space> fronts;

  // Two for each summed row, of L and of U: where a row that was delayed had its place before.
  buffer<std::uint32_t, Space> delayed_from;

  device_substitution() = default;

  // Waits.
  device_substitution(const context& ctx, const front_schedule& schedule,
                      const std::vector<factored_front<T>>& all)
      : fronts(detail::keep<Space>(ctx, all)) {
    std::array<std::vector<front_block>, 4> blocks;
    const auto fill = [&](std::size_t k, no_scratch /*unused*/) {
      const bool is_forward = k / 2 != 0;
      const std::vector<std::uint8_t> is_large = find_large(schedule, all, is_forward);
      for (std::size_t turn = 0; turn < schedule.stages.size(); ++turn) {
        const front_stage& stage =
            schedule.stages[is_forward ? turn : schedule.stages.size() - 1 - turn];
        const std::size_t start = blocks.at(k).size();
        for (auto f = static_cast<std::uint32_t>(stage.first); f < stage.end; ++f) {
          const std::uint32_t first = is_forward ? 0 : all[f].rows - all[f].pivots;
          if (is_large[f] == k % 2 && first < all[f].rows) blocks.at(k).push_back({f, first});
        }
        add_later_blocks(all, start, blocks.at(k));
        lists_.at(k).before.push_back(blocks.at(k).size());
      }
    };
    run_tasks(0, blocks.size(), fill, all.size() < host_piece ? SIZE_MAX : 2);
    for (std::size_t k = 0; k < blocks.size(); ++k)
      lists_.at(k).blocks = detail::keep<Space>(ctx, blocks.at(k));
  }

  // An upper bound, if no pivot is delayed.
  static std::size_t bytes(const front_schedule& schedule) {
    return schedule.fronts.size() * (sizeof(factored_front<T>) + 2 * sizeof(front_block)) +
           (schedule.front_rows + schedule.order.size()) / front_block::height *
               sizeof(front_block);
  }

  [[nodiscard]] bool empty() const { return fronts.size() == 0; }

  [[nodiscard]] const front_block_list<Space>& list(bool is_forward, bool is_large) const {
    return lists_.at((is_forward ? 2 : 0) + (is_large ? 1 : 0));
  }

 private:
  // A front counts as large if it or any front under it is.
  static std::vector<std::uint8_t> find_large(const front_schedule& schedule,
                                              const std::vector<factored_front<T>>& all,
                                              bool is_forward) {
    std::vector<std::uint8_t> is_large(all.size());
    for (std::size_t f = 0; f < all.size(); ++f) {
      if (is_forward ? all[f].pivots > schedule.tuning.pivots_for_one_warp
                     : all[f].rows > schedule.tuning.rows_for_one_warp)
        is_large[f] = 1;
      if (is_large[f] != 0 && schedule.parents[f] != no_node) is_large[schedule.parents[f]] = 1;
    }
    return is_large;
  }

  // The fronts of a stage take turns, so that all of them are under way at once.
  static void add_later_blocks(const std::vector<factored_front<T>>& all, std::size_t start,
                               std::vector<front_block>& blocks) {
    for (std::size_t k = start; k < blocks.size(); ++k) {
      const front_block next{blocks[k].front, blocks[k].first + front_block::height};
      if (next.first < all[next.front].rows) blocks.push_back(next);
    }
  }

  std::array<front_block_list<Space>, 4> lists_;
};

}  // namespace spla::detail
