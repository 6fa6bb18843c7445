// Chooses the kernels for DIA, ELL, HYB and BSR. Each serves the plain product and any ring.
#pragma once

#include <spla/backend/common/semiring.h>
#include <spla/backend/common/table_rows.h>
#include <spla/formats/padded_structure.h>
#include <spla/multiply/over_ring.h>
#include <spla/multiply/vector.h>

#include <concepts>
#include <cstddef>

namespace spla::detail {

template <bool Conjugated = false, bool Flipped = false, has_format<dia_format> Matrix, class Input,
          class Ring>
void multiply_by_rows(const context& ctx, const Matrix& matrix, const Input* x, const Ring& ring) {
  using value = typename Matrix::value_type;
  using row = dia_row<table_batch<space_of<Matrix>, value>, Conjugated, Flipped,
                      typename Matrix::index_type, value, Input, Ring>;
  detail::for_each(
      ctx, space_of<Matrix>{}, Flipped ? matrix.num_cols : matrix.num_rows,
      row{matrix.diagonal_offsets.raw_data(), detail::elements_of(matrix.values),
          matrix.diagonal_offsets.size(), Flipped ? matrix.num_rows : matrix.num_cols, x, ring});
}

template <has_format<dia_format> View, bool Conjugated, bool Flipped, class Input, class Ring>
void multiply_by_rows(const context& ctx, const transposed_view<View, Conjugated, Flipped>& matrix,
                      const Input* x, const Ring& ring) {
  detail::multiply_by_rows<Conjugated, Flipped>(ctx, matrix.base, x, ring);
}

template <has_format<ell_format> Matrix, class Input, class Ring>
void multiply_by_rows(const context& ctx, const Matrix& matrix, const Input* x, const Ring& ring,
                      const typename Ring::sum_type* earlier = nullptr) {
  using value = typename Matrix::value_type;
  using row = ell_row<table_batch<space_of<Matrix>, value>, typename Matrix::index_type, value,
                      Input, Ring>;
  detail::for_each(ctx, space_of<Matrix>{}, matrix.num_rows,
                   row{detail::elements_of(matrix.column_indices),
                       detail::elements_of(matrix.values), matrix.values.num_cols,
                       static_cast<typename row::number>(matrix.num_cols), x, ring, earlier});
}

// A ring that stores each row's raw sum, for another kernel to finish.
template <class Ring>
struct keeping_sums : Ring {
  typename Ring::sum_type* sums;

  SPLA_HOST_DEVICE void finish(std::size_t row, typename Ring::sum_type sum) const {
    sums[row] = sum;
  }
};

template <class Coo, class Input, class Ring>
void sum_rows(const context& ctx, const Coo& coo, const Input* x, const Ring& ring,
              typename Ring::sum_type* sums) {
  detail::multiply_by_rows(ctx, coo, x, keeping_sums<Ring>{ring, sums});
}

// Accepts COO in any order, and does not wait.
template <class Coo, class Input, class Sum, class Output>
void sum_rows(const context& ctx, const Coo& coo, const Input* x,
              const plus_times<Sum, Output>& /*ring*/,
              typename plus_times<Sum, Output>::sum_type* sums) {
  detail::multiply_coo(ctx, space_of<Coo>{}, coo, x, row_update<Sum, Sum>{sums, Sum(1), Sum()});
}

// Memory for one call, apart from its kernels' scratch. Allocating it can be captured in a graph.
inline host_block side_memory(const context& /*ctx*/, host_memory /*space*/, std::size_t bytes) {
  return host_block(bytes);
}

#if SPLA_HAS_CUDA
inline device_block side_memory(const context& ctx, device_memory /*space*/, std::size_t bytes) {
  const device_scope scope(ctx);
  if (!scope.capturing()) return scope.resources().allocate(bytes);
  return {scope.resources().device(), graph_allocator::shared(), scope.stream(), bytes};
}
#endif

// The COO part's sums go to a temporary, so that each row of y is written and rounded only once.
template <has_format<hyb_format> Matrix, class Input, class Ring>
void multiply_by_rows(const context& ctx, const Matrix& matrix, const Input* x, const Ring& ring) {
  using sum = typename Ring::sum_type;
  if (matrix.coo.num_entries == 0) {
    detail::multiply_by_rows(ctx, matrix.ell, x, ring);
    return;
  }
  const auto memory = detail::side_memory(
      ctx, space_of<Matrix>{}, checked_product("multiply", matrix.num_rows, sizeof(sum)));
  auto* const sums = static_cast<sum*>(memory.data());
  detail::sum_rows(ctx, matrix.coo, x, ring, sums);
  detail::multiply_by_rows(ctx, matrix.ell, x, ring, sums);
}

template <int Step, class Matrix, class Input, class Ring>
void multiply_in_steps(const context& ctx, const Matrix& matrix, const Input* x, const Ring& ring) {
  using rows = block_rows<Step, typename Matrix::row_offsets_array_type::value_type,
                          typename Matrix::index_type, typename Matrix::value_type, Input, Ring>;
  detail::multiply_block_rows(
      ctx, space_of<Matrix>{},
      rows{matrix.row_offsets.raw_data(), matrix.column_indices.raw_data(),
           matrix.values.raw_data(), x, ring, matrix.num_rows / matrix.block.rows,
           matrix.num_blocks(), static_cast<unsigned>(matrix.block.rows),
           static_cast<unsigned>(matrix.block.cols),
           column_limit<typename Matrix::index_type>(matrix.num_cols / matrix.block.cols)});
}

template <has_format<bsr_format> Matrix, class Input, class Ring>
void multiply_by_rows(const context& ctx, const Matrix& matrix, const Input* x, const Ring& ring) {
  if (matrix.num_blocks() == 0) {
    detail::for_each(ctx, space_of<Matrix>{}, matrix.num_rows, finish_empty_row<Ring>{ring});
  } else if (matrix.block.cols % 3 == 0) {
    detail::multiply_in_steps<3>(ctx, matrix, x, ring);
  } else if (matrix.block.cols % 2 == 0) {
    detail::multiply_in_steps<2>(ctx, matrix, x, ring);
  } else {
    detail::multiply_in_steps<1>(ctx, matrix, x, ring);
  }
}

template <class Space, padded_operand Matrix, class Input, class Sum, class Output>
void multiply_stored(const context& ctx, Space /*space*/, const Matrix& matrix, const Input* x,
                     row_update<Sum, Output> update) {
  detail::multiply_by_rows(ctx, matrix, x, plus_times<Sum, Output>{update});
}

template <class Space, has_format<dia_format> View, bool Conjugated, bool Flipped, class Input,
          class Sum, class Output>
void multiply_stored(const context& ctx, Space /*space*/,
                     const transposed_view<View, Conjugated, Flipped>& matrix, const Input* x,
                     row_update<Sum, Output> update) {
  detail::multiply_by_rows(ctx, matrix, x, plus_times<Sum, Output>{update});
}

}  // namespace spla::detail
