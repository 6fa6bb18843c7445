// Solves with an LU or L D L^T factor: block by block, and within each up the tree and down again.
#pragma once

#include <spla/direct/pivoted/pivoted_factor.h>
#include <spla/direct/pivoted/substitute.h>
#include <spla/direct/substitution/streamed_solve.h>

#include <concepts>
#include <cstddef>
#include <cstdint>

namespace spla::detail {

enum class operation : std::uint8_t { plain, transposed, adjoint };

// Takes the unknowns of the blocks that are solved out of one row of the next.
template <class Value, class T>
struct subtract_coupling {
  const std::uint64_t* starts;
  const front_entry* entries;
  const Value* values;
  dense_block<T> work;

  SPLA_HOST_DEVICE void operator()(std::size_t row) const {
    if (starts[row] == starts[row + 1]) return;
    for (std::size_t j = 0; j < work.cols; ++j) {
      T sum{};
      for (auto k = starts[row]; k < starts[row + 1]; ++k) {
        sum += detail::cast<T>(values[entries[k].source / 2]) * work(entries[k].column, j);
      }
      work(entries[starts[row]].row, j) -= sum;
    }
  }
};

template <class T, class Space>
void substitute_by_blas(const context& ctx, Space space, const front_side<T>& own, bool is_forward,
                        const dense_block<T>& summed, const dense_block<T>& rest) {
  const std::size_t pivots = own.triangle.rows;
  if (pivots == 0) return;
  const dense_block<T> z = summed.top(pivots);
  const dense_block<T> delayed = summed.part(pivots, 0, own.delayed.rows, z.cols);
  const auto solve = [&](const dense_block<const T>& M) {
    detail::trsm(ctx, space, side::left, own.is_u ? triangle::upper : triangle::lower, 1, M, z,
                 !own.is_u);
  };
  if (is_forward) solve(own.triangle);
  const auto subtract = [&](const dense_block<const T>& M, const dense_block<T>& y) {
    if (y.empty()) return;
    detail::gemm(ctx, space, -1, is_forward ? M : M.flipped(), (is_forward ? z : y).read_only(), 1,
                 is_forward ? y : z);
  };
  subtract(own.delayed, delayed);
  subtract(own.rest, rest);
  if (!is_forward) solve(own.triangle.flipped());
}

template <class T, class Space>
void substitute_pivoted_stage(const context& ctx, const pivoted_tree<Space>& tree,
                              const front_layout<T, Space>& layout, const front_stage& stage,
                              const dense_block<T>& work, substitution_pass pass) {
  const front_schedule& schedule = tree.schedule;
  const pivoted_fronts<T> all = layout.for_kernels(tree);
  detail::pass_rows_along(ctx, tree, stage, work, pass.is_forward);
  substitute_pivoted_front<T> each{all,
                                   stage.first,
                                   {work.data, work.pitch},
                                   schedule.front_rows,
                                   work.cols,
                                   schedule.tuning.library_panel,
                                   pass,
                                   front_part::up_to_blas};
  detail::for_each_team(ctx, stage_runner(Space{}), (stage.end - stage.first) * work.cols, each);
  each.first_front = stage.end;
  each.part = front_part::after_blas;
  for (std::size_t f = stage.first; f < stage.end; ++f) {
    const pivoted_front<T>& own = layout.fronts[f];
    if (own.panel_size() <= schedule.tuning.library_panel) continue;
    const front& planned = schedule.fronts[f];
    each.first_front = lesser(each.first_front, f);
    detail::substitute_by_blas(
        ctx, Space{}, pass.side_of(all.kind, all.matrix(own), layout.eliminated[f]),
        pass.is_forward,
        work.part(schedule.front_rows + own.summed_before, 0, own.summed, work.cols),
        work.part(planned.first_row + planned.columns, 0, own.update_rows(), work.cols));
  }
  detail::for_each_team(ctx, stage_runner(Space{}), (stage.end - each.first_front) * work.cols,
                        each);
}

// Solves with the factor of the matrix that has these values, or with its transpose or adjoint.
// With no values, it solves with the diagonal blocks alone. x may be b itself. Does not wait.
template <class T, class Space, class Value, class X, class B>
void solve_pivoted(const context& ctx, const pivoted_tree<Space>& tree,
                   const pivoted_factor<T, Space>& factor, const Value* values, operation which,
                   dense_block<X> x, dense_block<const B> b, const side_scaling& scaling = {}) {
  if (b.empty()) return;
  const bool is_transposed = tree.kind == front_kind::general && which != operation::plain;
  const operation conjugated =
      tree.kind == front_kind::hermitian ? operation::transposed : operation::adjoint;
  x.conjugated = b.conjugated = which == conjugated;
  const front_row_id* const equations = tree.row_of_equation.data();
  const front_row_id* const unknowns = tree.row_of_vertex.data();
  const block_coupling<Space>& coupling = is_transposed ? tree.transposed_coupling : tree.coupling;
  const std::vector<block_end>& ends = tree.block_ends;
  const auto solve_blocks = [&](const dense_block<T>& work) {
    for (std::size_t turn = 0; turn < ends.size(); ++turn) {
      const std::size_t block = is_transposed ? ends.size() - 1 - turn : turn;
      const block_end start = block == 0 ? block_end{} : ends[block - 1];
      if (turn != 0 && values != nullptr) {
        detail::for_each(ctx, stage_runner(Space{}), ends[block].column - start.column,
                         subtract_coupling<Value, T>{coupling.starts.data() + start.column,
                                                     coupling.entries.data(), values, work});
      }
      if constexpr (std::same_as<Space, device_memory>) {
        if (work.cols <= tree.schedule.tuning.most_streamed_sides) {
          for (const bool is_forward : {true, false}) {
            const bool is_general = tree.kind == front_kind::general;
            const bool reads_u = is_general && is_forward == is_transposed;
            const streamed_pass pass{start.stage,
                                     ends[block].stage,
                                     is_forward,
                                     reads_u,
                                     tree.kind == front_kind::hermitian && !is_forward,
                                     !reads_u,
                                     !is_general && !is_forward};
            detail::stream_pass(ctx, Space{}, tree, factor.plan, pass, work);
          }
          continue;
        }
      }
      for (std::size_t s = start.stage; s < ends[block].stage; ++s) {
        substitute_pivoted_stage(ctx, tree, factor.layout, tree.schedule.stages[s], work,
                                 {true, is_transposed});
      }
      for (std::size_t s = ends[block].stage; s-- > start.stage;) {
        substitute_pivoted_stage(ctx, tree, factor.layout, tree.schedule.stages[s], work,
                                 {false, is_transposed});
      }
    }
  };
  detail::through_front_rows<T, Space>(
      ctx, tree.schedule.front_rows + factor.layout.stages.back().summed,
      is_transposed ? unknowns : equations, is_transposed ? equations : unknowns, x, b, scaling,
      solve_blocks);
}

}  // namespace spla::detail
