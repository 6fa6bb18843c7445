// What can stand for A in a product with a vector, and the checks that all such products share.
#pragma once

#include <spla/core/device_scope.h>
#include <spla/primitives/copy_elements.h>
#include <spla/views/overlap.h>

#include <concepts>
#include <cstddef>
#include <string_view>

namespace spla::detail {

// A class becomes an operand with this base and friend, `value_type`, `memory_space` and a private
// `product_view(call)`. That view has `num_rows`, `num_cols`, `memory_space` and these overloads:
//   visit_arrays(visit, view)                   calls visit(array) for each that y may not overlap
//   multiply_stored(ctx, space, view, x, row_update)
//   multiply_over(ctx, view, x, ring)
// The products get at least one row, but perhaps no entries.
struct product_access {
  template <class Matrix>
  static auto view(std::string_view call, const Matrix& matrix) {
    return matrix.product_view(call);
  }
};

template <product_operand Matrix>
auto product_view_of(std::string_view call, const Matrix& matrix) {
  if constexpr (sparse_operand<Matrix>) {
    return detail::input_of(call, matrix);
  } else {
    return product_access::view(call, matrix);
  }
}

template <class Matrix, class X, class Y>
void require_product_sizes(std::string_view call, const Matrix& matrix, const X& x, const Y& y,
                           std::string_view y_name) {
  if (x.size() != matrix.num_cols) {
    fail(call, "x has ", x.size(), " elements but A has ", matrix.num_cols, " columns");
  }
  if (y.size() != matrix.num_rows) {
    fail(call, y_name, " has ", y.size(), " elements but A has ", matrix.num_rows, " rows");
  }
}

template <class Matrix, class X, class Y>
void require_product_operands(std::string_view call, const Matrix& matrix, const X& x, const Y& y,
                              std::string_view y_name = "y") {
  require_product_sizes(call, matrix, x, y, y_name);
  require_disjoint(call, "x", x, y_name, y);
  require_disjoint(call, "A", matrix, y_name, y);
}

// Calls work(address) on a vector's elements; a strided one goes through a contiguous copy.
template <class View, class Work>
void update_contiguously(const context& ctx, std::string_view call, const View& y,
                         const Work& work) {
  if (y.empty()) return;
  if constexpr (View::is_contiguous) {
    work(y.raw_data());
  } else {
    const auto packed =
        detail::clone_as<typename View::value_type, typename View::memory_space>(ctx, call, y);
    work(packed.data());
    detail::copy_elements(ctx, call, input_of(call, whole(packed)), y);
  }
}

}  // namespace spla::detail
