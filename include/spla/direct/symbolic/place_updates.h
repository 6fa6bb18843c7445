// Gives the updates their memory. They share one array with the factor, whose panels fill it from
// the bottom, so most of them lie where later panels will be.
#pragma once

#include <spla/direct/symbolic/schedule.h>

#include <algorithm>
#include <cstddef>
#include <map>
#include <vector>

namespace spla::detail {

// The ranges that are in use, by their distance from one end of the array.
class ranges_from_end {
 public:
  // Takes the first gap from `start` on that holds `size` elements, and returns where it starts.
  std::size_t take(std::size_t start, std::size_t size, std::size_t last_stage) {
    for (auto at = ranges_.begin(); at != ranges_.end() && at->first < start + size; ++at)
      start = greater(start, at->second.end);
    ranges_[start] = {start + size, last_stage};
    return start;
  }

  void free_before(std::size_t stage) {
    std::erase_if(ranges_, [&](const auto& entry) { return entry.second.last_stage < stage; });
  }

  [[nodiscard]] std::size_t reach() const {
    return ranges_.empty() ? 0 : ranges_.rbegin()->second.end;
  }

 private:
  struct range {
    std::size_t end;
    std::size_t last_stage;
  };

  std::map<std::size_t, range> ranges_;
};

// Each stage's `room` must be set. A stage's updates lie together until the last has been used.
// Most are used by the next stage, so the stages take turns: at the top, and just over that stage's
// room.
inline void place_updates(front_schedule& schedule) {
  const std::size_t count = schedule.stages.size();
  ranges_from_end bottom;
  ranges_from_end top;
  std::vector<bool> is_at_top(count);
  for (std::size_t s = 0; s < count; ++s) {
    const front_stage& stage = schedule.stages[s];
    std::size_t size = 0;
    node_id last_reader = 0;
    for (std::size_t f = stage.first; f < stage.end; ++f) {
      schedule.fronts[f].update = size;
      size += schedule.fronts[f].update_size();
      last_reader = greater(last_reader, schedule.parents[f]);
    }
    bottom.free_before(s);
    top.free_before(s);
    if (size != 0) {
      const std::size_t last = schedule.stage_of(last_reader);
      is_at_top[s] = last != s + 1 || (count - s) % 2 == 0;
      const std::size_t start = is_at_top[s] ? top.take(0, size, last)
                                             : bottom.take(schedule.stages[last].room, size, last);
      for (std::size_t f = stage.first; f < stage.end; ++f) schedule.fronts[f].update += start;
    }
    schedule.storage_size =
        greater(schedule.storage_size, greater(stage.room, bottom.reach()) + top.reach());
  }
  for (std::size_t s = 0; s < count; ++s) {
    if (!is_at_top[s]) continue;
    for (std::size_t f = schedule.stages[s].first; f < schedule.stages[s].end; ++f) {
      front& own = schedule.fronts[f];
      own.update = schedule.storage_size - own.update - own.update_size();
    }
  }
}

}  // namespace spla::detail
