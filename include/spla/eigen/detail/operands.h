// What the eigensolvers take, and how they store what they find.
#pragma once

#include <spla/algebra/format_utils.h>
#include <spla/eigen/detail/result.h>
#include <spla/formats/store.h>
#include <spla/formats/verify.h>
#include <spla/iterative/linear_operator.h>
#include <spla/views/dense_block.h>

#include <cmath>
#include <concepts>
#include <cstddef>
#include <functional>
#include <optional>
#include <string_view>
#include <type_traits>
#include <vector>

namespace spla::detail {

// An operator with its type hidden, so that each method is compiled once for all of them.
template <class T, class Space>
struct square_map {
  std::size_t size = 0;
  std::function<void(array_view<const T, Space> x, array_view<T, Space> y)> apply;
  // For packed columns, where that is faster than one at a time; otherwise empty.
  std::function<void(dense_block<const T> X, dense_block<T> Y)> apply_to_block = nullptr;

  void apply_to_columns(dense_block<const T> X, dense_block<T> Y) const {
    if (apply_to_block) return apply_to_block(X, Y);
    for (std::size_t j = 0; j < X.cols; ++j) apply({&X(0, j), size}, {&Y(0, j), size});
  }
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

// The problem K x = value M x. An M with no `apply` is the identity.
template <class T, class Space>
struct pencil {
  square_map<T, Space> K;
  square_map<T, Space> M = {};
};

// The result holds references to ctx, K and M.
template <class Value, class Stiffness, class Mass>
auto pencil_of(const context& ctx, std::string_view call, Stiffness& K, Mass& M) {
  using space = typename Stiffness::memory_space;
  static_assert(std::same_as<typename Mass::memory_space, space>,
                "spla: K and M must be in the same memory space");
  pencil<Value, space> both{detail::map_of_type<Value>(ctx, call, "K", K),
                            detail::map_of_type<Value>(ctx, call, "M", M)};
  if (both.M.size != both.K.size)
    fail(call, "M has ", both.M.size, " rows but K has ", both.K.size);
  return both;
}

inline void require_eigen_settings(std::string_view call, std::size_t wanted, std::size_t size,
                                   std::optional<double> tolerance, std::size_t iteration_limit) {
  if (wanted > size)
    fail(call, "values has ", wanted, " elements but A is only ", size, " x ", size);
  if (tolerance && (!std::isfinite(*tolerance) || *tolerance < 0)) {
    fail(call, "the tolerance must be finite and not negative");
  }
  require_size(call, "the iteration limit", iteration_limit);
}

// An `array2d` of any shape will do, since it is resized.
template <class Vectors>
void require_vectors_shape(std::string_view call, std::string_view name, const Vectors& vectors,
                           std::size_t rows, std::size_t wanted) {
  if (owner<Vectors> || has_shape(vectors, rows, wanted)) return;
  fail(call, name, " is ", vectors.num_rows, " x ", vectors.num_cols, " but must be ", rows, " x ",
       wanted);
}

// Stores eigenvalues that are on the host.
template <class Found, class Values>
void store_eigenvalues(const context& ctx, std::string_view call, const Found& found,
                       Values& values) {
  if constexpr (require_storable<typename input_t<Found>::value_type,
                                 typename view_t<Values>::element_type>()) {
    detail::store_vector(ctx, call, input_of(call, found), values);
    wait_for_stream(ctx, typename view_t<Values>::memory_space{});
  }
}

// Stores what a method has found, and waits.
template <class Method, class Values, class Vectors>
void store_pairs(const context& ctx, std::string_view call, const Method& method, Values& values,
                 Vectors& vectors) {
  detail::store_dense(ctx, call, method.vectors(), vectors);
  detail::store_eigenvalues(ctx, call, method.values(), values);
  wait_for_stream(ctx, typename Vectors::memory_space{});
}

// Takes a sparse matrix. Waits.
template <class Mass>
void require_no_negative_mass(const context& ctx, std::string_view call, const Mass& M) {
  std::vector<eigen_value_t<typename Mass::value_type>> diagonal;
  spla::extract_diagonal(ctx, M, diagonal);
  for (std::size_t i = 0; i < diagonal.size(); ++i) {
    if (spla::real(diagonal[i]) >= 0) continue;
    fail_at(call, numerical_cause::not_positive_definite, i, i,
            "M is not positive definite: see its diagonal in row ", i);
  }
}

}  // namespace spla::detail
