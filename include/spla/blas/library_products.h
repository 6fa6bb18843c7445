// Checks the operands of BLAS's matrix operations, and maps any layout to a column-major call. A
// row-major matrix is the column-major storage of its transpose.
#pragma once

#include <spla/backend/cuda/blas.h>
#include <spla/backend/host/blas.h>
#include <spla/formats/dense_operands.h>

#include <cstddef>
#include <string_view>
#include <tuple>

namespace spla::detail {

template <class Output, class... Inputs>
constexpr bool require_library_operands() {
  using T = typename view_t<Output>::element_type;
  constexpr bool one_type =
      library_value<T> && (std::same_as<typename input_t<Inputs>::value_type, T> && ...);
  static_assert(one_type,
                "spla: BLAS's operands share one of float, double and their complex forms, and the "
                "output is not const; spla::multiply takes other types");
  return require_one_space<view_t<Output>, input_t<Inputs>...>() && one_type;
}

// A call's last arguments are up to `Scalars` scalars and then the triangle. The triangle has no
// default, because a wrong one would silently give a wrong answer.
template <std::size_t Scalars, class... Rest>
constexpr bool require_triangle() {
  using last = std::tuple_element_t<sizeof...(Rest), std::tuple<int, Rest...>>;
  constexpr bool is_named = std::same_as<last, triangle> && sizeof...(Rest) <= Scalars + 1;
  static_assert(is_named,
                "spla: name the triangle that holds the matrix: end this call, after any scalars, "
                "with spla::triangle::lower or spla::triangle::upper");
  return is_named;
}

template <class... Rest>
triangle triangle_in(const Rest&... rest) {
  return std::get<sizeof...(Rest) - 1>(std::tie(rest...));
}

template <std::size_t Place, class... Rest>
decltype(auto) scalar_in([[maybe_unused]] int otherwise, [[maybe_unused]] const Rest&... rest) {
  if constexpr (Place + 1 < sizeof...(Rest)) {
    return std::get<Place>(std::tie(rest...));
  } else {
    return otherwise;
  }
}

// Checks an input against its shape and the output, and gives its block.
template <class X, class Output>
auto input_block(std::string_view call, std::string_view name, const X& x, std::size_t rows,
                 std::size_t cols, std::string_view output_name, const Output& output) {
  const auto view = detail::input_of(call, x);
  require_shape(call, name, view, rows, cols);
  require_disjoint(call, name, view, output_name, output);
  return block_of(view);
}

// The triangle to name to BLAS, which is the opposite one for a row-major matrix.
template <class T>
triangle stored_part(std::string_view call, const dense_block<T>& matrix, triangle part) {
  if (part == triangle::both) fail(call, "the triangle must be lower or upper");
  return matrix.transposed ? mirrored(part) : part;
}

// `from` stored by rows or by columns, as asked; a copy in `spare` if it is not.
template <class T, class Space>
dense_block<const T> stored_as(const context& ctx, bool transposed, dense_block<const T> from,
                               dense_storage<T, Space>& spare) {
  if (from.transposed == transposed) return from;
  const auto source = transposed ? from.flipped() : from;
  spare.reshape(ctx, source.rows, source.cols);
  detail::copy_block(ctx, Space{}, source, spare.block());
  return transposed ? spare.input().flipped() : spare.input();
}

template <class Space, class T>
void gemm_any_layout(const context& ctx, Space space, compute_t<T> alpha, dense_block<const T> a,
                     dense_block<const T> b, compute_t<T> beta, dense_block<T> c) {
  if (c.empty()) return;
  if (c.transposed) {
    detail::gemm(ctx, space, alpha, b.flipped(), a.flipped(), beta, c.flipped());
  } else {
    detail::gemm(ctx, space, alpha, a, b, beta, c);
  }
}

template <class Alpha, class A, class B, class Beta, class C>
void general_product(const context& ctx, std::string_view call, std::string_view b_name,
                     std::string_view c_name, const Alpha& alpha, const A& a, const B& b,
                     const Beta& beta, C& c) {
  if constexpr (require_library_operands<C, A, B>()) {
    using T = typename view_t<C>::value_type;
    const auto output = view_of(call, c);
    const auto right = input_block(call, b_name, b, a.num_cols, cols_of(b), c_name, output);
    require_shape(call, c_name, output, a.num_rows, right.cols);
    const auto left = input_block(call, "A", a, a.num_rows, a.num_cols, c_name, output);
    gemm_any_layout(ctx, space_of<A>{}, scalar_as<T>(call, "a", alpha), left, right,
                    scalar_as<T>(call, "b", beta), block_of(output));
  }
}

template <class Alpha, class X, class Y, class A>
void outer_product(const context& ctx, const Alpha& alpha, const X& x, const Y& y, A& a) {
  if constexpr (require_library_operands<A, X, Y>()) {
    using T = typename A::value_type;
    constexpr const char* call = "blas::ger";
    const auto output = view_of(call, a);
    const auto column = input_block(call, "x", x, a.num_rows, 1, "A", output);
    const auto row = input_block(call, "y", y, a.num_cols, 1, "A", output).flipped();
    gemm_any_layout(ctx, space_of<A>{}, scalar_as<T>(call, "a", alpha), column, row, 1,
                    block_of(output));
  }
}

template <class Alpha, class A, class B, class Beta, class C>
void symmetric_product(const context& ctx, std::string_view call, std::string_view b_name,
                       std::string_view c_name, triangle part, const Alpha& alpha, const A& a,
                       const B& b, const Beta& beta, C& c) {
  if constexpr (require_library_operands<C, A, B>()) {
    using T = typename A::value_type;
    require_square(call, a);
    const auto output = view_of(call, c);
    const auto right = input_block(call, b_name, b, a.num_rows, cols_of(b), c_name, output);
    require_shape(call, c_name, output, right.rows, right.cols);
    const auto left = input_block(call, "A", a, a.num_rows, a.num_rows, c_name, output);
    const triangle stored = stored_part(call, left, part);
    const auto result = block_of(output);
    if (result.empty()) return;
    const bool flips = result.transposed;
    dense_storage<T, space_of<A>> spare;
    const auto alike = stored_as(ctx, flips, right, spare);
    detail::symm(ctx, space_of<A>{}, flips ? side::right : side::left, stored,
                 scalar_as<T>(call, "a", alpha), left, flips ? alike.flipped() : alike,
                 scalar_as<T>(call, "b", beta), flips ? result.flipped() : result);
  }
}

template <bool HasTwoFactors, class Alpha, class A, class B, class Beta, class C>
void symmetric_update(const context& ctx, std::string_view call, std::string_view a_name,
                      std::string_view c_name, triangle part, const Alpha& alpha, const A& a,
                      const B& b, const Beta& beta, C& c) {
  if constexpr (require_library_operands<C, A, B>()) {
    using T = typename C::value_type;
    const auto output = view_of(call, c);
    require_shape(call, c_name, output, rows_of(a), rows_of(a));
    const auto first = input_block(call, a_name, a, rows_of(a), cols_of(a), c_name, output);
    const auto result = block_of(output);
    const triangle stored = stored_part(call, result, part);
    const auto weight = scalar_as<T>(call, "a", alpha);
    const auto kept = scalar_as<T>(call, "b", beta);
    if constexpr (HasTwoFactors) {
      const auto second = input_block(call, "B", b, first.rows, first.cols, c_name, output);
      if (result.empty()) return;
      dense_storage<T, space_of<C>> spare;
      detail::syr2k(ctx, space_of<C>{}, stored, weight, first,
                    stored_as(ctx, first.transposed, second, spare), kept, result);
    } else if (!result.empty()) {
      detail::syrk(ctx, space_of<C>{}, stored, weight, first, kept, result);
    }
  }
}

template <class T>
struct diagonal_is_zero {
  dense_block<const T> matrix;

  SPLA_HOST_DEVICE bool operator()(std::size_t i) const { return matrix.value(i, i) == 0; }
};

// C = alpha A B, or alpha inverse(A) B. C may be B.
template <bool Solves, class Alpha, class A, class B, class C>
void triangular(const context& ctx, std::string_view call, std::string_view c_name, triangle part,
                const Alpha& alpha, const A& a, const B& b, C& c) {
  if constexpr (require_library_operands<C, A, B>()) {
    using T = typename A::value_type;
    const space_of<A> space;
    require_square(call, a);
    const auto output = view_of(call, c);
    const auto input = input_of(call, b);
    require_shape(call, c_name, output, a.num_rows, cols_of(input));
    require_shape(call, "B", input, a.num_rows, cols_of(input));
    require_same_or_disjoint(call, "B", input, c_name, output);
    const auto left = input_block(call, "A", a, a.num_rows, a.num_rows, c_name, output);
    const triangle stored = stored_part(call, left, part);
    const auto weight = scalar_as<T>(call, "a", alpha);
    const auto result = block_of(output);
    if (result.empty()) return;
    const side which = result.transposed ? side::right : side::left;
    const auto factor = result.transposed ? left.flipped() : left;
    const auto target = result.transposed ? result.flipped() : result;
    if constexpr (Solves) {
      const std::size_t zero = detail::find_first(ctx, space, left.rows, diagonal_is_zero<T>{left});
      if (zero < left.rows) {
        fail_at(call, numerical_cause::singular, zero, zero, "A is singular: diagonal element ",
                zero, " is zero");
      }
      detail::trsm(ctx, space, which, stored, weight, factor, target);
    } else {
      if (!same_elements(input, output)) detail::copy_block(ctx, space, block_of(input), result);
      detail::trmm(ctx, space, which, stored, weight, factor, target);
    }
  }
}

}  // namespace spla::detail
