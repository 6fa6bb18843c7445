// y = A x for whatever can stand for A in a solver: a matrix, a view, a plan or an operator.
#pragma once

#include <spla/core/default_stream.h>
#include <spla/multiply.h>

#include <concepts>
#include <string_view>

namespace spla::detail {

struct operator_tag {};

template <class X>
concept custom_operator = std::derived_from<bare<X>, operator_tag>;

template <class X>
concept operator_operand = custom_operator<X> || product_operand<bare<X>> || dense_matrix<X>;

// x and y are views.
template <class Operator, class X, class Y>
void require_operator_operands(std::string_view call, const Operator& A, const X& x, const Y& y) {
  require_product_sizes(call, A, x, y, "y");
  require_disjoint(call, "x", x, "y", y);
}

template <operator_operand Operator, vector_operand X, vector_operand Y>
void apply_operator(const context& ctx, std::string_view call, Operator& A, const X& x, Y&& y) {
  if constexpr (!custom_operator<Operator>) {
    multiply(ctx, A, x, y);  // unqualified, since a dense matrix's comes with its own header
  } else if constexpr (require_one_space<Operator, input_t<X>, view_t<Y>>()) {
    using space = typename view_t<Y>::memory_space;
    const auto input = detail::input_of(call, x);
    const auto output = detail::view_of(call, y);
    detail::require_operator_operands(call, A, input, output);
    const contiguous_input<space, input_t<X>> packed_x(ctx, call, input);
    detail::update_contiguously(ctx, call, output, [&]<class T>(T* packed_y) {
      const auto from = packed_x.view();
      array_view<T, space> to(packed_y, output.size());
      if constexpr (requires { A(ctx, from, to); }) {
        A(ctx, from, to);
      } else {
        detail::on_default_stream(ctx, space{}, [&] { A(from, to); });
      }
    });
  }
}

}  // namespace spla::detail
