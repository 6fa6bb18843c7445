// Puts the fronts in stages, whose members do not depend on each other.
#pragma once

#include <spla/core/memory_space.h>
#include <spla/direct/symbolic/front.h>
#include <spla/direct/symbolic/supernodes.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <string_view>
#include <tuple>
#include <vector>

namespace spla::detail {

// What suits a memory space.
struct front_tuning {
  double library_flops;           // a front of more is factored by LAPACK or cuSOLVER
  std::size_t library_panel;      // on the host, BLAS solves with a panel of more elements
  std::size_t least_segment;      // the elements of updates that may be in one run of stages
  std::size_t segment_per_entry;  // and so many more for each entry of the factor

  // These are for factors with pivoting.
  double stepped_flops;  // a front of fewer is eliminated a pivot at a time
  double product_flops;  // BLAS or cuBLAS makes the update of a front of more
  bool steps_use_blas;
  std::size_t most_blocks;  // of a block triangular form

  // In a solve, each block of a front gets several warps if the front has more pivots than this in
  // the forward pass, or more rows in the backward one.
  std::uint32_t pivots_for_one_warp = 0;
  std::uint32_t rows_for_one_warp = 0;
};

// The host keeps to what its caches hold, whereas the device wants each level of the tree at once.
constexpr front_tuning tuning_for(host_memory /*space*/) {
  return {2e4, 1024, 1U << 18U, 0, 2e4, 2e3, true, 4096};
}
constexpr front_tuning tuning_for(device_memory /*space*/) {
  return {1e9, 0, 1U << 24U, 6, 0, 2e8, false, 16, 64, 128};
}

// Each list is by vertex, or empty.
struct front_constraints {
  std::span<const node_id> partners = {};  // that should share its front
  std::span<const node_id> blocks = {};    // which rise through the order, and share no stage
  node_id border = 0;  // so many last vertices form the last front, and share it with no other
};

// Fronts up to `first_large` are factored together, and are sorted by falling width.
struct front_stage {
  std::size_t first;
  std::size_t first_large;
  std::size_t end;
  std::size_t room = 0;  // so many first elements of the storage hold no update from now on
};

struct front_schedule {
  front_tuning tuning{};
  std::vector<front> fronts;
  std::vector<node_id> parents;
  std::vector<front_stage> stages;
  std::vector<node_id> order;  // the vertices, front by front
  std::size_t front_rows = 0;
  std::size_t factor_size = 0;
  std::size_t storage_size = 0;  // for the factor and the updates together
  bool has_border = false;

  [[nodiscard]] std::size_t rows_before(std::size_t f) const {
    return f < fronts.size() ? fronts[f].first_row : front_rows;
  }

  [[nodiscard]] std::size_t panels_before(std::size_t f) const {
    return f < fronts.size() ? fronts[f].panel : factor_size;
  }

  [[nodiscard]] std::size_t stage_of(std::size_t f) const {
    return std::ranges::upper_bound(stages, f, {}, &front_stage::end) - stages.begin();
  }
};

// The supernodes are cut into segments of the postorder. Within one, each goes just before its
// parent, so that its update is not held for long.
inline std::vector<node_id> stage_numbers(const std::vector<supernode>& supernodes,
                                          const std::vector<node_id>& blocks, double segment) {
  const auto count = static_cast<node_id>(supernodes.size());
  std::vector<node_id> stages(count);
  node_id stages_before = 0;
  for (node_id first = 0, end = 0; first < count; first = end) {
    for (double held = 0; end < count && held <= segment && blocks[end] == blocks[first]; ++end) {
      const auto side = static_cast<double>(supernodes[end].update_rows());
      held += side * side;
    }
    node_id deepest = 0;
    for (node_id s = end - 1; s >= first; --s) {
      const node_id parent = supernodes[s].parent;
      stages[s] = parent != no_node && parent < end ? stages[parent] + 1 : 0;
      deepest = greater(deepest, stages[s]);
    }
    for (node_id s = first; s < end; ++s) stages[s] = stages_before + deepest - stages[s];
    stages_before += deepest + 1;
  }
  return stages;
}

// Makes the border's columns one dense chain, and cuts the others off so that none merges into it.
inline void set_border_apart(elimination_tree& tree, node_id border) {
  const auto size = static_cast<node_id>(tree.vertices.size());
  const auto is_border = [&](node_id column) { return tree.vertices[column] >= size - border; };
  node_id next = no_node;
  node_id length = 0;
  for (node_id column = size - 1; column >= 0; --column) {
    if (is_border(column)) {
      tree.parents[column] = std::exchange(next, column);
      tree.lengths[column] = ++length;
    } else if (tree.parents[column] != no_node && is_border(tree.parents[column])) {
      tree.parents[column] = no_node;
    }
  }
}

inline front_schedule schedule_fronts(elimination_tree tree, const front_tuning& tuning,
                                      const front_constraints& constraints) {
  if (constraints.border != 0) set_border_apart(tree, constraints.border);
  auto [supernodes, of_column] = supernode_merger(tree, constraints.partners).forest();
  std::vector<node_id> blocks(supernodes.size());
  if (constraints.border != 0) {
    blocks.back() = 1;
    for (supernode& each : supernodes) {
      if (each.parent == no_node && each.update_rows() != 0) each.parent = of_column.back();
    }
  }
  for (std::size_t column = 0; column < constraints.blocks.size(); ++column) {
    blocks[of_column[column]] = constraints.blocks[tree.vertices[column]];
  }
  const double entries = std::accumulate(tree.lengths.begin(), tree.lengths.end(), 0.0);
  const std::vector<node_id> stages =
      stage_numbers(supernodes, blocks,
                    static_cast<double>(tuning.least_segment) +
                        static_cast<double>(tuning.segment_per_entry) * entries);
  std::vector<std::tuple<node_id, bool, node_id, node_id>> keys;
  keys.reserve(supernodes.size());
  // The library takes one front at a time. That also pays for smaller ones if they are few.
  const double if_few = tuning.library_flops / 5;
  std::vector<std::size_t> candidates(supernodes.size());  // in each stage
  for (std::size_t s = 0; s < supernodes.size(); ++s)
    candidates[stages[s]] += supernodes[s].flops() > if_few ? 1 : 0;
  for (std::size_t s = 0; s < supernodes.size(); ++s) {
    const double least = candidates[stages[s]] <= 8 ? if_few : tuning.library_flops;
    keys.emplace_back(stages[s], supernodes[s].flops() > least, -supernodes[s].columns, s);
  }
  std::ranges::sort(keys);

  front_schedule schedule;
  schedule.tuning = tuning;
  schedule.has_border = constraints.border != 0;
  std::vector<node_id> front_of(supernodes.size());
  std::vector<node_id> next_column(supernodes.size());
  node_id columns = 0;
  for (const auto& [stage, is_large, minus_width, s] : keys) {
    const std::size_t f = schedule.fronts.size();
    if (std::cmp_equal(stage, schedule.stages.size())) schedule.stages.push_back({f, f, f});
    schedule.stages.back().end = f + 1;
    if (!is_large) schedule.stages.back().first_large = f + 1;
    const front& made = schedule.fronts.emplace_back(
        front{schedule.factor_size, 0, static_cast<front_row_id>(schedule.front_rows),
              static_cast<std::uint32_t>(columns), static_cast<std::uint32_t>(-minus_width),
              static_cast<std::uint32_t>(supernodes[s].rows)});
    schedule.factor_size += made.panel_size();
    schedule.front_rows += made.rows;
    schedule.parents.push_back(supernodes[s].parent);
    front_of[s] = static_cast<node_id>(f);
    next_column[s] = std::exchange(columns, columns - minus_width);
  }
  for (node_id& parent : schedule.parents) parent = parent != no_node ? front_of[parent] : no_node;
  schedule.order.resize(of_column.size());
  for (std::size_t column = 0; column < of_column.size(); ++column) {
    schedule.order[next_column[of_column[column]]++] = tree.vertices[column];
  }
  return schedule;
}

}  // namespace spla::detail
