// Gives the fronts their sizes and memory, a stage at a time, once their children have said how
// many pivots they delay. While those numbers stay the same, a layout serves every refactor.
#pragma once

#include <spla/core/large_storage.h>
#include <spla/direct/pivoted/assemble.h>
#include <spla/direct/pivoted/block_steps.h>
#include <spla/direct/pivoted/pivoted_tree.h>
#include <spla/direct/substitution/substitution.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace spla::detail {

// Hands out memory in order. It allocates more when it runs out, and never moves any.
template <class T, class Space>
class front_arena {
 public:
  struct position {
    std::size_t chunk = 0;
    std::size_t used = 0;
  };

  front_arena() = default;
  explicit front_arena(std::size_t least_chunk) : least_chunk_(least_chunk) {}

  T* take(const context& ctx, position& at, std::size_t count) {
    if (at.used != 0 && at.used + count > chunks_[at.chunk].size()) at = {at.chunk + 1, 0};
    if (at.chunk == chunks_.size() || chunks_[at.chunk].size() < count) {
      chunks_.resize(at.chunk);
      chunks_.push_back(large_buffer<T, Space>(ctx, greater(count, least_chunk_)));
      chunks_.back().detach();
    }
    at.used += count;
    return chunks_[at.chunk].data() + (at.used - count);
  }

  [[nodiscard]] std::size_t bytes() const {
    std::size_t total = 0;
    for (const auto& chunk : chunks_) total += chunk.bytes();
    return total;
  }

 private:
  std::size_t least_chunk_ = 0;
  std::vector<buffer<T, Space>> chunks_;
};

// A front that is factored in steps, with the ends of its pieces in the stage's lists.
struct stepped_front {
  std::uint32_t front;
  std::size_t strips_end;
  std::size_t tiles_end;
};

template <class T, class Space>
struct stage_layout {
  T* panels = nullptr;
  std::size_t panel_size = 0;
  T* scratch = nullptr;  // null if it did not fit in the stage's room
  buffer<delayed_pivots, Space> delayed;
  std::vector<stepped_front> stepped;  // by falling width, so that later steps take fewer
  buffer<std::uint32_t, Space> stepped_numbers;
  buffer<front_piece, Space> strips;        // of rows
  buffer<front_piece, Space> tiles;         // of the summed rows and columns
  buffer<front_piece, Space> update_tiles;  // of the fronts that are too small for BLAS

  // Of this stage and all before it.
  std::size_t factor_size = 0;
  std::size_t summed = 0;
  std::size_t storage_end = 0;
  typename front_arena<T, Space>::position overflow_end;
  typename front_arena<front_row_id, Space>::position ids_end;
};

template <class T, class Space>
class front_layout {
 public:
  std::vector<pivoted_front<T>> fronts;
  std::vector<std::uint32_t> eliminated;  // by each front
  std::vector<stage_layout<T, Space>> stages;

  front_layout() = default;

  front_layout(const context& ctx, const pivoted_analysis& analysis)
      : fronts(analysis.schedule.fronts.size()),
        eliminated(fronts.size()),
        storage_(large_buffer<T, Space>(ctx, analysis.schedule.storage_size)),
        overflow_(analysis.schedule.storage_size / 16),
        ids_(with_delays(2 * analysis.mark.num_rows)),
        in_space_(ctx, fronts.size()),
        progress_(ctx, fronts.size()),
        orders_(ctx, fronts.size()) {
    storage_.detach();
    in_space_.detach();
    progress_.detach();
    orders_.detach();
  }

  // If few pivots are delayed.
  static double bytes(const pivoted_analysis& analysis) {
    const front_schedule& schedule = analysis.schedule;
    constexpr std::size_t each_front = sizeof(pivoted_front<T>) + sizeof(front_progress) +
                                       sizeof(block_order) + 5 * sizeof(front_piece);
    return sizeof(T) * static_cast<double>(schedule.storage_size) +
           static_cast<double>(each_front * schedule.fronts.size() +
                               substitution_plan<T, Space>::bytes(schedule) +
                               sizeof(front_row_id) * with_delays(2 * analysis.mark.num_rows));
  }

  [[nodiscard]] std::size_t bytes() const {
    std::size_t total = overflow_.bytes() + ids_.bytes() +
                        bytes_of(in_space_, progress_, orders_, storage_, scratch_);
    for (const auto& stage : stages)
      total += bytes_of(stage.delayed, stage.stepped_numbers, stage.strips, stage.tiles,
                        stage.update_tiles);
    return total;
  }

  [[nodiscard]] pivoted_fronts<T> for_kernels(const pivoted_tree<Space>& tree) const {
    return {tree.kind,        tree.lists(),    in_space_.data(),
            progress_.data(), storage_.data(), scratch_.data()};
  }

  [[nodiscard]] block_order* orders() const { return orders_.data(); }

  // Lays out the next stage. Returns false, and adds none, if the factor would pass `most_size`.
  bool add_stage(const context& ctx, const pivoted_tree<Space>& tree, std::size_t most_size) {
    const front_stage& range = tree.schedule.stages[stages.size()];
    stage_layout<T, Space> stage;
    if (!stages.empty()) {
      stage.factor_size = stages.back().factor_size;
      stage.summed = stages.back().summed;
      stage.storage_end = stages.back().storage_end;
      stage.overflow_end = stages.back().overflow_end;
      stage.ids_end = stages.back().ids_end;
    }
    const std::size_t summed_before = stage.summed;
    const bool is_symmetric = tree.kind != front_kind::general;
    const auto size_of = [&](const pivoted_front<T>& own) {
      return own.panel_size() + (is_symmetric ? 0 : own.right_size());
    };
    std::vector<delayed_pivots> delayed;
    std::size_t scratch_size = 0;
    for (auto f = static_cast<std::uint32_t>(range.first); f < range.end; ++f) {
      std::uint32_t count = 0;
      for (node_id child = tree.first_child[f]; child != no_node;
           child = tree.next_sibling[child]) {
        if (eliminated[child] == fronts[child].summed) continue;
        delayed.push_back({static_cast<std::uint32_t>(child), f, count});
        count += fronts[child].summed - eliminated[child];
      }
      const front& planned = tree.schedule.fronts[f];
      fronts[f] = {nullptr,           nullptr, planned.update,          scratch_size,
                   stage.summed,      count,   planned.columns + count, planned.rows + count,
                   tree.dense_rows[f]};
      stage.summed += fronts[f].summed;
      stage.panel_size += size_of(fronts[f]);
      scratch_size +=
          scratch_for(fronts[f].rows, fronts[f].summed, is_symmetric, tree.schedule.tuning);
    }
    stage.factor_size += stage.panel_size;
    if (stage.factor_size > most_size) return false;

    place(ctx, range.room, scratch_size, stage);
    T* panel = stage.panels;
    front_row_id* const ids = ids_.take(ctx, stage.ids_end, 2 * (stage.summed - summed_before));
    for (std::size_t f = range.first; f < range.end; ++f) {
      fronts[f].panel = std::exchange(panel, panel + size_of(fronts[f]));
      fronts[f].ids = ids + 2 * (fronts[f].summed_before - summed_before);
    }
    // The lists go first, since the device has work left until something is copied to it.
    list_pieces(ctx, range, tree.schedule.tuning, is_symmetric, stage);
    stage.delayed = detail::keep<Space>(ctx, delayed);
    const std::size_t count = range.end - range.first;
    detail::copy_elements(
        ctx, "copy",
        array_view<const pivoted_front<T>, host_memory>(fronts.data() + range.first, count),
        whole(in_space_).subarray(range.first, count));
    stages.push_back(std::move(stage));
    return true;
  }

 private:
  // Delayed pivots can make a stage outgrow its room.
  void place(const context& ctx, std::size_t room, std::size_t scratch_size,
             stage_layout<T, Space>& stage) {
    if (stage.storage_end + stage.panel_size <= room) {
      stage.panels = storage_.data() + stage.storage_end;
      stage.storage_end += stage.panel_size;
    } else {
      stage.panels = overflow_.take(ctx, stage.overflow_end, stage.panel_size);
    }
    if (stage.storage_end + scratch_size <= room) {
      stage.scratch = storage_.data() + stage.storage_end;
    } else if (scratch_size > scratch_.size()) {
      scratch_ = {ctx, scratch_size + scratch_size / 8};
      scratch_.detach();
    }
  }

  void list_pieces(const context& ctx, const front_stage& range, const front_tuning& tuning,
                   bool is_symmetric, stage_layout<T, Space>& stage) const {
    std::vector<front_piece> strips;
    std::vector<front_piece> tiles;
    std::vector<front_piece> update_tiles;
    const auto cover = [&](std::vector<front_piece>& list, const front_piece& corner,
                           std::uint32_t bottom, std::uint32_t end) {
      for (auto j = corner.column; j < end; j += front_piece::width) {
        for (auto i = is_symmetric ? j : corner.row; i < bottom; i += front_piece::height)
          list.push_back({corner.front, i, j});
      }
    };
    std::vector<std::uint32_t> numbers;
    for (auto f = static_cast<std::uint32_t>(range.first); f < range.end; ++f) {
      const pivoted_front<T>& own = fronts[f];
      if (takes_steps(own.rows, own.summed, tuning)) numbers.push_back(f);
      if (front_work(own.rows, own.summed) <= tuning.product_flops)
        cover(update_tiles, {f, own.summed, own.summed}, own.rows, own.rows);
    }
    std::ranges::sort(numbers, std::greater(), [&](std::uint32_t f) {
      return std::pair(ceil_div(fronts[f].summed, std::uint32_t{front::step}), ~f);
    });
    for (const std::uint32_t f : numbers) {
      const pivoted_front<T>& own = fronts[f];
      for (std::uint32_t i = 0; i < own.rows; i += front_piece::height) strips.push_back({f, i, 0});
      if (!tuning.steps_use_blas) {
        cover(tiles, {f, 0, 0}, own.rows, own.summed);
        if (!is_symmetric) cover(tiles, {f, 0, own.summed}, own.summed, own.rows);
      }
      stage.stepped.push_back({f, strips.size(), tiles.size()});
    }
    stage.stepped_numbers = detail::keep<Space>(ctx, numbers);
    stage.strips = detail::keep<Space>(ctx, strips);
    stage.tiles = detail::keep<Space>(ctx, tiles);
    stage.update_tiles = detail::keep<Space>(ctx, update_tiles);
  }

  buffer<T, Space> storage_;  // of the panels, the updates and the scratch, as they were planned
  front_arena<T, Space> overflow_;
  front_arena<front_row_id, Space> ids_;
  buffer<pivoted_front<T>, Space> in_space_;
  buffer<front_progress, Space> progress_;
  buffer<block_order, Space> orders_;
  buffer<T, Space> scratch_;
};

}  // namespace spla::detail
