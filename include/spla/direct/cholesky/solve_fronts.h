// Solves with L and then with its adjoint.
#pragma once

#include <spla/direct/cholesky/factor_fronts.h>

#include <cstddef>
#include <cstdint>

namespace spla::detail {

// Which of L and its adjoint to solve with. Either alone keeps the rows in A's order.
enum class substitution : std::uint8_t { both, forward, backward };

// x may be b itself. Column j is multiplied by 2^shifts[j] while it is in T. Does not wait.
template <class T, class Space, class X, class B>
void solve_fronts(const context& ctx, const cholesky_tree<Space>& tree,
                  const front_factor<T, Space>& factor, const dense_block<X>& x,
                  const dense_block<const B>& b, substitution which = substitution::both,
                  const int* shifts = nullptr) {
  if (b.empty()) return;
  const front_row_id* const places = tree.row_of_vertex.data();
  const auto solve = [&](const dense_block<T>& work) {
    for (const bool is_forward : {true, false}) {
      if (which == (is_forward ? substitution::backward : substitution::forward)) continue;
      const substitution_pass pass{0, tree.schedule.stages.size(), is_forward, false, !is_forward};
      detail::substitute_pass(ctx, Space{}, tree, factor.plan(), pass, work);
    }
  };
  detail::through_front_rows<T, Space>(ctx, tree.schedule.front_rows, places, places, x, b,
                                       {.columns = shifts}, solve);
}

}  // namespace spla::detail
