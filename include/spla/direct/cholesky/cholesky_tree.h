// Cholesky's analysis, where each entry of A goes in L, and the tiles of the small fronts.
#pragma once

#include <spla/direct/cholesky/front_values.h>
#include <spla/direct/symbolic/analysed_pattern.h>
#include <spla/direct/symbolic/grouped_entries.h>
#include <spla/triangular/empty_triangle.h>

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

namespace spla::detail {

struct cholesky_pattern : analysed_pattern {
  // Waits.
  template <class Index, class T, class Space>
  cholesky_pattern(const context& ctx, std::string_view call, const ordered_csr<Index, T, Space>& A,
                   const factor_settings& settings, factor_method /*method*/)
      : analysed_pattern(ctx, A, settings.part) {
    graph = symmetric_graph(pattern, part);
    // Naming the empty triangle would solve with the diagonal alone.
    if (part != triangle::both && graph.columns.empty() &&
        !symmetric_graph(pattern, mirrored(part)).columns.empty()) {
      fail_empty_triangle(call, part);
    }
    plan_fronts(
        ordering_access::function(settings.order)(order_request::in<Space>(ctx, call), graph),
        settings.tuning.value_or(tuning_for(Space{})));
    plan_storage([&](const front_stage& stage) { return schedule.panels_before(stage.end); });
  }
};

template <class Space>
struct cholesky_tree : front_tree<Space> {
  stage_entries<Space> entries;
  buffer<front_tile, Space> tiles;
  std::vector<std::size_t> tiles_before{0};  // each front

  cholesky_tree() = default;

  // A is an ordered CSR view with the pattern that was analysed. Waits.
  template <class View>
  cholesky_tree(const context& ctx, std::string_view call, const analysed_pattern& analysed,
                const View& A)
      : front_tree<Space>(ctx, analysed.schedule, *analysed.structure(call)),
        entries(ctx, analysed.schedule, slots_of(A),
                {entry_grouping::stage,
                 analysed.part == triangle::upper ? triangle::upper : triangle::lower,
                 this->lists(), this->row_of_vertex.data(), this->row_of_vertex.data()}) {
    std::vector<front_tile> list;
    for (const front_stage& stage : analysed.schedule.stages) {
      for (auto f = static_cast<std::uint32_t>(stage.first); f < stage.end; ++f) {
        if (const front& own = analysed.schedule.fronts[f]; f < stage.first_large) {
          for (auto j = front::step; j < own.columns; j += front::tile) list.push_back({f, j});
          for (auto j = own.columns; j < own.rows; j += front::tile) list.push_back({f, j});
        }
        tiles_before.push_back(list.size());
      }
    }
    tiles = detail::keep<Space>(ctx, list);
  }

  // An upper bound.
  static std::size_t bytes(const analysed_pattern& analysed) {
    const front_schedule& schedule = analysed.schedule;
    return front_tree<Space>::bytes(schedule) +
           sizeof(front_entry) * (analysed.graph.columns.size() / 2 + analysed.mark.num_rows) +
           sizeof(front_tile) * (schedule.front_rows / front::tile + 2 * schedule.fronts.size());
  }
};

}  // namespace spla::detail
