// cuSPARSE's product of a sparse matrix and a vector.
#pragma once

#include <spla/backend/cuda/cusparse_descriptor.h>
#include <spla/backend/cuda/transfer.h>
#include <spla/core/scratch.h>

#if SPLA_HAS_CUDA
#include <cstddef>

namespace spla::detail {

// Some of cuSPARSE's kernels use 16-byte accesses without checking the address.
template <class Matrix, class X, class Y>
bool suits_cusparse(const Matrix& matrix, const X& x, const Y& y) {
  const auto aligned = [](const auto&... arrays) {
    return (is_aligned(arrays.raw_data(), 16) && ...);
  };
  return matrix.num_entries != 0 && descriptor_obstacle(matrix).empty() &&
         aligned(row_array(matrix), matrix.column_indices, matrix.values, x, y);
}

template <class T, class Matrix, class X, class Y>
void cusparse_multiply(const context& ctx, T alpha, const Matrix& matrix, const X& x, T beta,
                       const Y& y) {
  // The second algorithm of each format is the one that repeats bit for bit.
  constexpr auto algorithm =
      has_format<Matrix, csr_format> ? CUSPARSE_SPMV_CSR_ALG2 : CUSPARSE_SPMV_COO_ALG2;
  constexpr auto as_is = CUSPARSE_OPERATION_NON_TRANSPOSE;
  const device_scope scope(ctx);
  auto* const handle = cusparse::handle(ctx);
  const auto a_descriptor = detail::make_descriptor(matrix);
  const auto x_descriptor = detail::make_descriptor(x);
  const auto y_descriptor = detail::make_descriptor(y);
  std::size_t bytes = 0;
  check(cusparseSpMV_bufferSize(handle, as_is, &alpha, a_descriptor.get(), x_descriptor.get(),
                                &beta, y_descriptor.get(), vendor_type<T>(), algorithm, &bytes),
        "SpMV workspace query");
  scratch_layout layout;
  const auto workspace = layout.add<std::byte>(bytes);
  const scratch memory(scope, layout);
  if (beta == T()) detail::clear_bytes(ctx, y);  // the manual does not promise to ignore y
  check(cusparseSpMV(handle, as_is, &alpha, a_descriptor.get(), x_descriptor.get(), &beta,
                     y_descriptor.get(), vendor_type<T>(), algorithm, memory[workspace]),
        "SpMV");
}

}  // namespace spla::detail
#endif
