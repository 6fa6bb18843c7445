// All that is known of a factor before it has any memory.
#pragma once

#include <spla/direct/settings.h>
#include <spla/direct/symbolic/front_structure.h>
#include <spla/direct/symbolic/place_updates.h>
#include <spla/formats/csr_adapter.h>
#include <spla/formats/dense_operands.h>

#include <cstddef>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

namespace spla::detail {

struct analysed_pattern {
  pattern_mark mark;
  triangle part;
  host_pattern pattern;
  host_pattern graph;  // that is ordered
  front_schedule schedule;
  std::size_t entries = 0;
  double flops = 0;

  // Has no fronts yet. Waits.
  template <class Index, class T, class Space>
  analysed_pattern(const context& ctx, const ordered_csr<Index, T, Space>& A, triangle given_part)
      : mark(A.mark()), part(given_part) {
    spla::copy(ctx, A.view.row_offsets, pattern.offsets);
    spla::copy(ctx, A.view.column_indices, pattern.columns);
  }

  // Counts the entries and the flops of one triangular factor.
  void plan_fronts(const std::vector<node_id>& order, const front_tuning& tuning,
                   const front_constraints& constraints = {}) {
    elimination_tree tree = analyse_tree(graph, order);
    for (const node_id length : tree.lengths) {
      entries += static_cast<std::size_t>(length);
      flops += static_cast<double>(length) * length;
    }
    schedule = schedule_fronts(std::move(tree), tuning, constraints);
    // An analysis is also asked what a huge factor would cost, and then must not take long itself.
    const std::size_t few = 16 * (graph.columns.size() + order.size());
    if (schedule.front_rows < lesser<std::size_t>(few, UINT32_MAX)) structure_ = structure("");
  }

  [[nodiscard]] std::shared_ptr<const front_structure> structure(std::string_view call) const {
    return structure_ ? structure_ : std::make_shared<const front_structure>(call, schedule, graph);
  }

  // room_for(stage) is asked of each stage in turn, and counts the panels of the earlier ones too.
  template <class Room>
  void plan_storage(const Room& room_for) {
    std::size_t room = 0;
    for (front_stage& stage : schedule.stages) stage.room = room = greater(room, room_for(stage));
    place_updates(schedule);
  }

 private:
  std::shared_ptr<const front_structure> structure_;
};

// Checks what the shape alone shows, and then puts the entries in order. Waits.
template <class Index, class T, class Space, class Matrix>
ordered_csr<Index, T, Space> ordered_for_factoring(const context& ctx, std::string_view call,
                                                   const Matrix& A) {
  static_assert(library_value<T>,
                "spla: a sparse factor holds float or double values, real or complex; for a "
                "matrix of integers, name one as its first template argument");
  static_assert(std::same_as<typename Matrix::memory_space, Space>,
                "spla: a sparse factor is made from a matrix in its own memory space");
  require_square(call, A);
  require_index_fits<node_id>(call, "the number of rows", A.num_rows);
  return {ctx, call, input_of(call, A)};
}

}  // namespace spla::detail
