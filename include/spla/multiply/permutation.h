// The products of a permutation matrix with a vector or a dense matrix.
#pragma once

#include <spla/formats/permutation_matrix.h>
#include <spla/multiply/block.h>

#include <cstddef>

namespace spla {
namespace detail {

template <class Index, class Input, class Sum, class Output>
struct pick_element {
  const Index* sources;
  const Input* x;
  row_update<Sum, Output> update;

  SPLA_HOST_DEVICE void operator()(std::size_t i) const {
    update(i, detail::cast<Sum>(x[sources[i]]));
  }
};

template <class Space, class View, class Input, class Sum, class Output>
void permute_vector(const context& ctx, Space space, const View& P, const Input* x,
                    row_update<Sum, Output> update) {
  using index = typename View::index_type;
  detail::with_sources(ctx, "multiply", P, [&](const index* sources) {
    detail::for_each(ctx, space, P.num_rows,
                     pick_element<index, Input, Sum, Output>{sources, x, update});
  });
}

template <class Space, class Array, class Input, class Sum, class Output>
void multiply_stored(const context& ctx, Space space, const permutation_matrix_view<Array>& P,
                     const Input* x, row_update<Sum, Output> update) {
  detail::permute_vector(ctx, space, P, x, update);
}

template <class Space, class Array, class Input, class Sum, class Output>
void multiply_stored(const context& ctx, Space space,
                     const transposed_view<permutation_matrix_view<Array>>& P, const Input* x,
                     row_update<Sum, Output> update) {
  detail::permute_vector(ctx, space, P, x, update);
}

// `is_flipped` swaps the two indices, so that neighbouring threads write neighbouring elements.
template <class Index, class Input, class Sum, class Output>
struct pick_row {
  const Index* sources;
  dense_block<const Input> x;
  block_update<Sum, Output> update;
  bool is_flipped;

  SPLA_HOST_DEVICE void operator()(std::size_t a, std::size_t b) const {
    const std::size_t i = is_flipped ? b : a;
    const std::size_t j = is_flipped ? a : b;
    update(i, j, detail::cast<Sum>(x(sources[i], j)));
  }
};

template <permutation_operand View, class Input, class Sum, class Output>
void permute_block(const context& ctx, const View& P, dense_block<const Input> x,
                   dense_block<Output> y, Sum alpha, Sum beta) {
  using index = typename View::index_type;
  const auto by_columns = y.transposed ? y.flipped() : y;
  if (alpha == Sum()) {
    detail::for_each_element(ctx, space_of<View>{}, by_columns.rows, by_columns.cols,
                             scale_element<Sum, Output>{update_of(by_columns, alpha, beta)});
    return;
  }
  detail::with_sources(ctx, "multiply", P, [&](const index* sources) {
    detail::for_each_element(
        ctx, space_of<View>{}, by_columns.rows, by_columns.cols,
        pick_row<index, Input, Sum, Output>{sources, x, update_of(y, alpha, beta), y.transposed});
  });
}

}  // namespace detail

/// y = x P, with x and y as rows: `y[permutation[i]] = x[i]`. It is `multiply(transposed(P), x,
/// y)`, and waits and throws as that does.
template <vector_operand X, permutation_operand Permutation, vector_operand Y>
void multiply(const context& ctx, const X& x, const Permutation& P, Y&& y) {
  spla::multiply(ctx, spla::transposed(P), x, y);
}

template <vector_operand X, permutation_operand Permutation, vector_operand Y>
void multiply(const X& x, const Permutation& P, Y&& y) {
  spla::multiply(default_context(), x, P, y);
}

}  // namespace spla
