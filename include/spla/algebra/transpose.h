// The transpose of a matrix, as a copy. `transposed(A)` gives it as a view.
#pragma once

#include <spla/formats/array2d.h>
#include <spla/formats/dense_operands.h>
#include <spla/formats/store_triplets.h>
#include <spla/multiply/dense.h>

namespace spla {

/// At(j, i) = A(i, j), with no conjugate and no library to link. At may be A, or have another
/// layout, space or element type; it is resized and throws as in `convert`. Waits only to resize At
/// or to cross spaces.
template <dense_operand Matrix, dense_operand Result>
void transpose(const context& ctx, const Matrix& A, Result&& At) {
  using namespace detail;
  using target = bare<Result>;
  constexpr const char* call = "transpose";
  const auto source = input_of(call, A).T();
  if constexpr (std::same_as<typename Matrix::container, typename target::container>) {
    if (has_shape(At, A.num_cols, A.num_rows) && !share_memory(source, view_of(call, At))) {
      copy_block(ctx, space_of<Matrix>{}, block_of(source), block_of(view_of(call, At)));
      return;
    }
    if constexpr (owner<target>) {
      if (!has_shape(At, A.num_cols, A.num_rows)) {
        target resized(ctx, A.num_cols, A.num_rows);
        spla::transpose(ctx, A, resized);
        At.swap(resized);
        return;
      }
    }
  }
  detail::convert(ctx, call, source, At);
}

/// The same where A or At is sparse: `convert(transposed(A), At)`, so sorted, with duplicates
/// added. At may be A. Waits, and throws as `convert`.
template <matrix_operand Matrix, matrix_operand Result>
  requires(sparse_operand<Matrix> || sparse_operand<Result>)
void transpose(const context& ctx, const Matrix& A, Result&& At) {
  detail::convert(ctx, "transpose", detail::input_of("transpose", spla::transposed(A)), At);
}

template <matrix_operand Matrix, matrix_operand Result>
void transpose(const Matrix& A, Result&& At) {
  spla::transpose(default_context(), A, At);
}

}  // namespace spla
