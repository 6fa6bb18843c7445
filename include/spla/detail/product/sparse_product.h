// Completes the products of two sparse matrices that multiply/sparse.h declares.
#pragma once

#include <spla/detail/product/row_tiers.h>
#include <spla/multiply/over_ring.h>
#include <spla/multiply/sparse.h>

#include <cstddef>
#include <string_view>
#include <type_traits>
#include <utility>

namespace spla::detail {

template <class Value, class RingFor>
using ring_sum_t = typename std::invoke_result_t<RingFor, Value*, working_t<Value>*>::sum_type;

// `ring_for(values, results)` gives the ring that turns the values, which are zero if it reads
// them, into those of the product.
template <class Value, class MatrixA, class MatrixB, class Result, class RingFor>
void multiply_sparse(through_triplets /*tag*/, const context& ctx, std::string_view call,
                     const MatrixA& A, const MatrixB& B, Result& C, bool reads_values,
                     const RingFor& ring_for,
                     product_limits<typename MatrixA::memory_space> limits = {}) {
  using index = common_index_t<MatrixA, MatrixB, Result>;
  using space = typename MatrixA::memory_space;
  detail::require_shape_storable(call, A.num_rows, B.num_cols, C);
  detail::require_operand_kept(call, "A", A, C);
  detail::require_operand_kept(call, "B", B, C);
  const auto a = detail::in_order<index>(ctx, call, A);
  const auto b = detail::in_order<index>(ctx, call, B);
  limits.sum_bytes = sizeof(ring_sum_t<Value, RingFor>);
  row_tiers<index, space> tiers(ctx, a.view, b.view, limits);
  auto pattern = tiers.find_pattern(ctx, call, a.view, b.view);
  const auto fill = [&](Value* values) {
    const array_view<Value, space> all(values, pattern.columns.size());
    if (reads_values) detail::clear_bytes(ctx, all);
    detail::store_results<Value>(ctx, call, all, false, [&](const auto& results) {
      tiers.add_terms(ctx, a.view, b.view,
                      detail::keys_of(pattern.offsets.data(), pattern.columns.data()),
                      ring_for(values, results.raw_data()));
    });
  };
  // C takes the values directly only if nothing can fail once the first is written.
  if (!overflowing<Value> && !tiers.has_long_rows() &&
      takes_csr_directly<index, Value, space>(call, pattern.size(), C, a.view, b.view)) {
    pattern.template copy_into<Value>(ctx, call, C, fill);
    return;
  }
  buffer<Value, space> values(ctx, pattern.columns.size());
  fill(values.data());
  pattern.move_into(ctx, call, std::move(values), C);
}

template <class Matrix>
constexpr bool has_const_indices() {
  if constexpr (sparse_matrix<Matrix>) {
    return std::is_const_v<typename view_t<Matrix>::column_indices_array_type::element_type>;
  } else {
    return false;
  }
}

// The same on the pattern and values that C has.
template <class MatrixA, class MatrixB, class Result, class RingFor>
void multiply_on_pattern(through_triplets /*tag*/, const context& ctx, std::string_view call,
                         const MatrixA& A, const MatrixB& B, Result& C, const RingFor& ring_for) {
  using index = common_index_t<MatrixA, MatrixB, Result>;
  using space = typename MatrixA::memory_space;
  const auto a = detail::in_order<index>(ctx, call, A);
  const auto b = detail::in_order<index>(ctx, call, B);
  const auto c = detail::in_order<index>(ctx, call, C);
  using value = typename Result::value_type;
  auto values = detail::clone_as<value, space>(ctx, call, c.view.values);
  const auto result =
      detail::keys_of(c.view.row_offsets.raw_data(), c.view.column_indices.raw_data());
  row_tiers<index, space> tiers(ctx, a.view, b.view,
                                {.sum_bytes = sizeof(ring_sum_t<value, RingFor>)});
  tiers.sort_rows(ctx, result);
  detail::store_results<value>(ctx, call, whole(values), false, [&](const auto& results) {
    const auto ring = ring_for(values.data(), results.raw_data());
    if (tiers.has_terms()) {
      tiers.add_terms(ctx, a.view, b.view, result, ring);
    } else {
      detail::for_each(ctx, space{}, values.size(), finish_empty_row<bare<decltype(ring)>>{ring});
    }
  });
  if constexpr (has_format<Result, csr_format>) {
    if (!c.is_copy() || detail::survey_csr(ctx, call, input_of(call, C)).is_ordered()) {
      detail::copy_elements(ctx, call, input_of(call, whole(values)), view_of(call, C.values));
      return;
    }
  }
  if constexpr (has_const_indices<Result>()) {
    fail(call, "C's indices are const, so it must be CSR whose columns rise within each row");
  } else {
    detail::require_operand_kept(call, "A", A, C);
    detail::require_operand_kept(call, "B", B, C);
    detail::store_csr(ctx, call, {C.num_rows, C.num_cols, c.view.num_entries},
                      detail::clone_as<index, space>(ctx, call, c.view.row_offsets),
                      detail::clone_as<index, space>(ctx, call, c.view.column_indices),
                      std::move(values), C);
  }
}

}  // namespace spla::detail
