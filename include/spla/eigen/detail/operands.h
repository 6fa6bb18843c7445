// What the eigensolvers take, and what they return.
#pragma once

#include <spla/formats/store.h>
#include <spla/formats/verify.h>
#include <spla/iterative/linear_operator.h>
#include <spla/iterative/solve_result.h>

#include <concepts>
#include <cstddef>
#include <functional>
#include <string_view>
#include <type_traits>
#include <vector>

namespace spla::eigen {

/// What `lanczos` and `lobpcg` return. It has converged only if every pair has, and `residual_norm`
/// is the largest of `residual_norms`.
struct result : solve_result {
  /// For each pair, the 2-norm of A x - value x for the unit vector x, from a fresh product. A
  /// Hermitian A has an eigenvalue within that distance of the value.
  std::vector<double> residual_norms;
};

}  // namespace spla::eigen

namespace spla::detail {

// An operator with its type hidden, so that each method is compiled once for all of them.
template <class T, class Space>
struct square_map {
  std::size_t size;
  std::function<void(array_view<const T, Space> x, array_view<T, Space> y)> apply;
};

// The type of an eigensolver's vectors: the widest of these, or double for integers.
template <class... Values>
using eigen_value_t =
    std::conditional_t<std::integral<common_t<Values...>>, double, common_t<Values...>>;

// The result holds references to ctx and A.
template <class Value, class Operator>
auto map_of_type(const context& ctx, std::string_view call, std::string_view name, Operator& A) {
  using space = typename Operator::memory_space;
  require_square(call, A, name);
  // Checked here, because a product would turn a broken index into NaN.
  if constexpr (sparse_operand<Operator>) {
    require_no_fault(call, structure_fault(ctx, detail::input_of(call, A)));
  }
  return square_map<Value, space>{
      A.num_rows, [&ctx, call, &A](array_view<const Value, space> x, array_view<Value, space> y) {
        detail::apply_operator(ctx, call, A, x, y);
      }};
}

template <class... OtherValues, class Operator>
auto map_of(const context& ctx, std::string_view call, Operator& A) {
  using value = eigen_value_t<typename Operator::value_type, OtherValues...>;
  return detail::map_of_type<value>(ctx, call, "A", A);
}

// Stores eigenvalues that are on the host.
template <class Found, class Values>
void store_eigenvalues(const context& ctx, std::string_view call, const Found& found,
                       Values& values) {
  if constexpr (require_storable<double, typename view_t<Values>::element_type>()) {
    detail::store_vector(ctx, call, input_of(call, found), values);
    wait_for_stream(ctx, typename view_t<Values>::memory_space{});
  }
}

}  // namespace spla::detail
