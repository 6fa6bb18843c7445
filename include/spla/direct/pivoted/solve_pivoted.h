// Solves with an LU or L D L^T factor: block by block, and within each up the tree and down again.
#pragma once

#include <spla/direct/pivoted/pivoted_factor.h>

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
  const grouped_entries<Space>& coupling = is_transposed ? tree.transposed_coupling : tree.coupling;
  const std::vector<block_end>& ends = tree.block_ends;
  const auto solve_blocks = [&](const dense_block<T>& work) {
    for (std::size_t turn = 0; turn < ends.size(); ++turn) {
      const std::size_t block = is_transposed ? ends.size() - 1 - turn : turn;
      const block_end start = block == 0 ? block_end{} : ends[block - 1];
      if (turn != 0 && values != nullptr) {
        detail::for_each(ctx, stage_runner(Space{}), ends[block].row - start.row,
                         subtract_coupling<Value, T>{coupling.starts.data() + start.row,
                                                     coupling.entries.data(), values, work});
      }
      for (const bool is_forward : {true, false}) {
        const bool is_general = tree.kind == front_kind::general;
        const bool reads_u = is_general && is_forward == is_transposed;
        const substitution_pass pass{
            .first_stage = start.stage,
            .end_stage = ends[block].stage,
            .is_forward = is_forward,
            .reads_u = reads_u,
            .conjugates = tree.kind == front_kind::hermitian && !is_forward,
            .is_unit = !reads_u,
            .divides = !is_general && !is_forward};
        detail::substitute_pass(ctx, Space{}, tree, factor.plan, pass, work);
      }
    }
  };
  detail::through_front_rows<T, Space>(
      ctx, tree.schedule.front_rows + factor.layout.stages.back().summed,
      is_transposed ? unknowns : equations, is_transposed ? equations : unknowns, x, b, scaling,
      solve_blocks);
}

}  // namespace spla::detail
