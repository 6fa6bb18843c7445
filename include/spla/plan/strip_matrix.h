// A copy of a matrix that lies wholly on diagonals, as those from grids do. It is the plan's
// fastest layout, and the only one whose product is always one kernel.
#pragma once

#include <spla/backend/cuda/plan_workspace.h>
#include <spla/backend/cuda/solver_products.h>
#include <spla/backend/host/solver_products.h>
#include <spla/plan/structure.h>

#include <cstddef>
#include <numeric>
#include <vector>

namespace spla::detail {

// Below this many entries, laying a matrix out costs more than its products can win back.
inline constexpr std::size_t least_planned_entries = std::size_t{1} << 20U;

template <class Matrix>
bool is_worth_a_plan(const Matrix& A) {
  return A.num_entries >= least_planned_entries &&
         greater(A.num_rows, A.num_cols) <= largest_planned_dimension;
}

template <class Value, class Space>
class strip_matrix {
 public:
  strip_matrix() = default;

  // Takes a valid const CSR view with an entry, and is empty if that does not suit. Waits.
  template <class Matrix>
  strip_matrix(const context& ctx, const Matrix& A) {
    const auto pattern = detail::pattern_of(A);
    const plan_sizes sizes(detail::hardware_of(ctx, Space{}), sizeof(Value));
    const auto partition = sizes.partition(ctx, pattern);
    const auto survey = detail::survey_diagonals(ctx, pattern, partition);
    std::vector<std::size_t> all(partition.blocks.size());
    std::iota(all.begin(), all.end(), 0);
    for (const std::size_t b : all) {
      const row_block& block = partition.blocks[b];
      if (block.before_long_row || block.rows == 0 || !survey.suits(b, block)) return;
    }
    structure_ = {ctx, pattern, partition, survey, all, sizes.strips_wanted()};
    values_ = {ctx, structure_.value_count()};
    take_values(ctx, A);
  }

  // Needs the same pattern.
  template <class Matrix>
  void take_values(const context& ctx, const Matrix& A) {
    structure_.fill(ctx, detail::pattern_of(A), A.values.raw_data(), values_.data());
  }

  void detach() {
    diagonal_storage<Space>::for_each_buffer(structure_,
                                             [](auto&... buffers) { (buffers.detach(), ...); });
    values_.detach();
  }

  [[nodiscard]] bool empty() const { return values_.size() == 0; }
  [[nodiscard]] std::size_t strip_count() const { return structure_.layout().strip_count; }

  template <class T, class Ring, class... Dots>
  void multiply(const context& ctx, const T* x, const Ring& ring, Dots*... of_strips) const {
    const Value* const values = values_.data();
    detail::multiply_strips(ctx, Space{}, structure_.layout(), values, x, ring, of_strips...);
  }

 private:
  diagonal_storage<Space> structure_;
  buffer<Value, Space> values_;
};

}  // namespace spla::detail
