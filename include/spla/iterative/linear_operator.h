// Operators that are known only by what they do to a vector.
#pragma once

#include <spla/core/default_stream.h>
#include <spla/core/owner_shape.h>
#include <spla/iterative/concepts.h>
#include <spla/multiply/multiply.h>

#include <concepts>
#include <cstddef>
#include <string_view>

namespace spla {
namespace detail {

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

}  // namespace detail

/// The base of an operator for the solvers and `multiply`. The derived class sets y = A x in one of
///
///     template <class X, class Y> void operator()(const spla::context& ctx, const X& x, Y& y);
///     template <class X, class Y> void operator()(const X& x, Y& y);
///
/// where x and y are contiguous views of the right sizes that do not overlap. The first form queues
/// its work on the context's stream. The second uses the default stream, and spla orders that with
/// the context's. Neither has to wait.
template <class T, class Space, class Index = int>
class linear_operator : public detail::owner_shape, public detail::operator_tag {
 public:
  using index_type = Index;
  using value_type = T;
  using memory_space = Space;

  linear_operator() = default;

  /// Throws `invalid_input_exception` for a negative size.
  linear_operator(std::size_t rows, std::size_t cols, std::size_t entries = 0) {
    resize(rows, cols, entries);
  }

  /// Changes the shape that the operator reports. Throws as the constructor.
  void resize(std::size_t rows, std::size_t cols, std::size_t entries = 0) {
    detail::require_size("linear_operator", "the number of rows", rows);
    detail::require_size("linear_operator", "the number of columns", cols);
    num_rows = rows;
    num_cols = cols;
    num_entries = entries;
  }
};

/// Specialize this as true for an operator that only multiplies x by its member
/// `diagonal_reciprocals`, a contiguous array or view. A solver whose x has that member's type and
/// size then does so within its own kernels, and may never call the operator.
template <class Operator>
inline constexpr bool is_diagonal_operator = false;

/// y = x. As a preconditioner it costs nothing.
template <class T, class Space, class Index = int>
class identity_operator : public linear_operator<T, Space, Index> {
 public:
  identity_operator() = default;

  /// Throws `invalid_input_exception` unless the sizes are equal.
  identity_operator(std::size_t rows, std::size_t cols)
      : linear_operator<T, Space, Index>(rows, cols, rows) {
    if (rows != cols) {
      detail::fail("identity_operator", "the shape is ", rows, " x ", cols, " but must be square");
    }
  }

  /// Does not wait. Throws as `multiply`.
  template <vector_operand X, vector_operand Y>
  void operator()(const context& ctx, const X& x, Y&& y) const {
    constexpr const char* call = "identity_operator";
    const auto input = detail::input_of(call, x);
    const auto output = detail::view_of(call, y);
    detail::require_operator_operands(call, *this, input, output);
    detail::copy_elements(ctx, call, input, output);
  }

  template <vector_operand X, vector_operand Y>
  void operator()(const X& x, Y&& y) const {
    (*this)(default_context(), x, y);
  }
};

namespace detail {

template <class X>
inline constexpr bool is_identity_operator = false;

template <class T, class Space, class Index>
inline constexpr bool is_identity_operator<identity_operator<T, Space, Index>> = true;

}  // namespace detail

/// y = A x for a `linear_operator`, such as a preconditioner. Waits only if the operator does.
/// Throws `invalid_input_exception` if a size does not match or y shares memory with x.
template <custom_operator Operator, vector_operand X, vector_operand Y>
void multiply(const context& ctx, Operator&& A, const X& x, Y&& y) {
  detail::apply_operator(ctx, "multiply", A, x, y);
}

template <custom_operator Operator, vector_operand X, vector_operand Y>
void multiply(Operator&& A, const X& x, Y&& y) {
  spla::multiply(default_context(), A, x, y);
}

}  // namespace spla
