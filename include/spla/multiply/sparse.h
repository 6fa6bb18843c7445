// The product of two sparse matrices.
#pragma once

#include <spla/backend/common/semiring.h>
#include <spla/formats/conversion.h>
#include <spla/multiply/over_ring.h>
#include <spla/multiply/product/row_tiers.h>

#include <cstddef>
#include <string_view>
#include <type_traits>
#include <utility>

namespace spla {
namespace detail {

template <class Value, class RingFor>
using ring_sum_t = typename std::invoke_result_t<RingFor, Value*, working_t<Value>*>::sum_type;

// `ring_for(values, results)` returns the ring that computes the product's values into `results`.
// `values` are the initial ones, which are zero if the ring reads them.
template <class Value, class MatrixA, class MatrixB, class Result, class RingFor>
void multiply_sparse(const context& ctx, std::string_view call, const MatrixA& A, const MatrixB& B,
                     Result& C, bool reads_values, const RingFor& ring_for,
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
  // Values go straight into C only if nothing can fail after the first write.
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
  if constexpr (csr_or_coo_operand<Matrix>) {
    return std::is_const_v<typename view_t<Matrix>::column_indices_array_type::element_type>;
  } else {
    return false;
  }
}

// The same on the pattern and values that C has.
template <class MatrixA, class MatrixB, class Result, class RingFor>
void multiply_on_pattern(const context& ctx, std::string_view call, const MatrixA& A,
                         const MatrixB& B, Result& C, const RingFor& ring_for) {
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

// Stores each sum as it is.
template <class Sum, class Output>
struct plain_sums : plus_times<Sum, Output> {
  SPLA_HOST_DEVICE void finish(std::size_t entry, Sum sum) const {
    detail::write(this->update.y[entry], sum);
  }
};

// Makes the ring of a plain product; see `semiring_for`.
template <class Sum, class Value>
struct plain_sums_for {
  auto operator()(const Value* /*values*/, working_t<Value>* results) const {
    return plain_sums<working_t<Sum>, working_t<Value>>{{{results, 1, 0}}};
  }
};

template <class A, class B, class C>
using product_sum_t =
    common_t<typename A::value_type, typename B::value_type, typename C::value_type>;

template <class A, class B>
void require_chained(std::string_view call, const A& a, const B& b) {
  if (a.num_cols == b.num_rows) return;
  fail(call, "A is ", a.num_rows, " x ", a.num_cols, " but B is ", b.num_rows, " x ", b.num_cols);
}

// Makes the caller's semiring, which starts from the values. The results may be the same array.
template <class A, class B, class C, class Initialize, class Combine, class Reduce>
auto semiring_for(const Initialize& initialize, const Combine& combine, const Reduce& reduce) {
  using space = typename A::memory_space;
  using value = typename C::value_type;
  return [&](const value* values, working_t<value>* results) {
    return caller_semiring<typename A::value_type, typename B::value_type, value, value,
                           caller_function<space, Initialize>, caller_function<space, Combine>,
                           caller_function<space, Reduce>>{
        values, results, caller_function<space, Initialize>(initialize),
        caller_function<space, Combine>(combine), caller_function<space, Reduce>(reduce)};
  };
}

}  // namespace detail

/// C = A B, for sparse A and B of any format and order, in the widest of the three element types. C
/// is sorted, has an entry wherever a term falls, even if the terms cancel, and is sized as by
/// `convert`; it may be A or B. Results repeat bit for bit. Beyond C and sorted copies of operands
/// that are not ordered CSR, it needs memory proportional to the rows, and at most about 500 MB
/// more.
///
/// Waits. Throws `invalid_input_exception` if the shapes do not match or C has more entries than
/// its index type holds, `format_exception` for broken indices, and `numerical_exception` if an
/// integer result overflows; C is then as it was.
template <sparse_operand MatrixA, sparse_operand MatrixB, matrix_operand Result>
void multiply(const context& ctx, const MatrixA& A, const MatrixB& B, Result&& C) {
  using namespace detail;
  using sum = product_sum_t<MatrixA, MatrixB, bare<Result>>;
  using value = staged_t<sum, typename bare<Result>::value_type>;
  if constexpr (require_one_space<MatrixA, MatrixB, bare<Result>>() &&
                require_storable<sum, typename bare<Result>::value_type>()) {
    require_chained("multiply", A, B);
    multiply_sparse<value>(ctx, "multiply", A, B, C, false, plain_sums_for<sum, value>{});
  }
}

template <sparse_operand MatrixA, sparse_operand MatrixB, matrix_operand Result>
void multiply(const MatrixA& A, const MatrixB& B, Result&& C) {
  spla::multiply(default_context(), A, B, C);
}

/// c_ij = reduce(initialize(0), combine(a_ik, b_kj), ...) on the pattern of A B, in C's element
/// type. The functions are as for a vector; otherwise as C = A B.
template <sparse_operand MatrixA, sparse_operand MatrixB, matrix_operand Result, class Initialize,
          class Combine, class Reduce>
void multiply(const context& ctx, const MatrixA& A, const MatrixB& B, Result&& C,
              Initialize initialize, Combine combine, Reduce reduce) {
  using namespace detail;
  if constexpr (require_one_space<MatrixA, MatrixB, bare<Result>>()) {
    require_chained("multiply", A, B);
    multiply_sparse<typename bare<Result>::value_type>(
        ctx, "multiply", A, B, C, true,
        semiring_for<MatrixA, MatrixB, bare<Result>>(initialize, combine, reduce));
  }
}

template <sparse_operand MatrixA, sparse_operand MatrixB, matrix_operand Result, class Initialize,
          class Combine, class Reduce>
void multiply(const MatrixA& A, const MatrixB& B, Result&& C, Initialize initialize,
              Combine combine, Reduce reduce) {
  spla::multiply(default_context(), A, B, C, initialize, combine, reduce);
}

/// c_ij = reduce(initialize(c_ij), combine(a_ik, b_kj), ...) for the entries that C already has,
/// and no others: a masked product. C must have the shape of A B. Of ordered CSR only the values
/// are written, so its indices may be const, or A's; otherwise as `multiply` over a
/// semiring.
template <sparse_operand MatrixA, sparse_operand MatrixB, sparse_operand Result, class Initialize,
          class Combine, class Reduce>
void generalized_spgemm(const context& ctx, const MatrixA& A, const MatrixB& B, Result&& C,
                        Initialize initialize, Combine combine, Reduce reduce) {
  using namespace detail;
  constexpr std::string_view call = "generalized_spgemm";
  if constexpr (require_one_space<MatrixA, MatrixB, bare<Result>>()) {
    require_chained(call, A, B);
    if (!has_shape(C, A.num_rows, B.num_cols)) {
      fail(call, "C is ", C.num_rows, " x ", C.num_cols, " but A B is ", A.num_rows, " x ",
           B.num_cols);
    }
    multiply_on_pattern(ctx, call, A, B, C,
                        semiring_for<MatrixA, MatrixB, bare<Result>>(initialize, combine, reduce));
  }
}

template <sparse_operand MatrixA, sparse_operand MatrixB, sparse_operand Result, class Initialize,
          class Combine, class Reduce>
void generalized_spgemm(const MatrixA& A, const MatrixB& B, Result&& C, Initialize initialize,
                        Combine combine, Reduce reduce) {
  spla::generalized_spgemm(default_context(), A, B, C, initialize, combine, reduce);
}

}  // namespace spla
