// A plan as the products see it.
#pragma once

#include <spla/backend/semiring.h>
#include <spla/core/kept_scratch.h>
#include <spla/detail/plan/packed_matrix.h>
#include <spla/multiply/stored.h>

#include <cstddef>

namespace spla::detail {

template <class Value, class Space, class Source>
struct plan_view {
  using memory_space = Space;

  std::size_t num_rows;
  std::size_t num_cols;
  const packed_matrix<Value, Space>* packed;
  const Source* followed;  // null if the plan holds a copy
  const kept_scratch<Space>* scratch;
};

template <class Visit, class Value, class Space, class Source>
void visit_arrays(const Visit& visit, const plan_view<Value, Space, Source>& plan) {
  if (plan.followed != nullptr) visit_arrays(visit, *plan.followed);
}

template <class Value, class Space, class Source, class Input, class Sum, class Output>
void multiply_stored(const context& ctx, Space space, const plan_view<Value, Space, Source>& plan,
                     const Input* x, row_update<Sum, Output> update) {
  plan.scratch->lend(ctx, [&] {
    if (plan.followed != nullptr) {
      multiply_stored(ctx, space, *plan.followed, x, update);
    } else {
      plan.packed->multiply(ctx, x, plus_times<Sum, Output>{update});
    }
  });
}

template <class Value, class Space, class Source, class Input, class Ring>
void multiply_over(const context& ctx, const plan_view<Value, Space, Source>& plan, const Input* x,
                   const Ring& ring) {
  if (plan.followed != nullptr) {
    multiply_over(ctx, *plan.followed, x, ring);
    return;
  }
  if (!plan.packed->is_ordered()) {
    fail("multiply", "a semiring must see each entry whole, but the plan was made from CSR whose ",
         "columns do not rise within each row; spla::convert that matrix first");
  }
  plan.scratch->lend(ctx, [&] { plan.packed->multiply(ctx, x, ring); });
}

}  // namespace spla::detail
