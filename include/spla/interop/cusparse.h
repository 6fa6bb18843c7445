// cuSPARSE's handle, descriptors and product, for the CMake target spla::cusparse.
//   cusparseHandle_t handle = spla::cusparse::handle(ctx);
#pragma once

#include <spla/backend/cuda/cusparse_descriptor.h>
#include <spla/backend/cuda/cusparse_multiply.h>
#include <spla/formats/entry_order.h>
#include <spla/interop/detail/cusparse_views.h>
#include <spla/multiply/multiply.h>

#if SPLA_HAS_CUDA
namespace spla::cusparse {

/// `spla::multiply`, with the same meaning and exceptions, by cuSPARSE's repeatable algorithm.
/// spla's own kernel takes whatever cuSPARSE would refuse or get wrong: mixed or integer types,
/// mixed index widths, strided vectors, arrays off a 16-byte boundary, no entries or more entries
/// than places, and COO that is not sorted by row.
///
/// cuSPARSE trusts A's indices, so this waits to check them, and throws `format_exception` if they
/// are broken. Nothing can wait during graph capture, so spla's kernel is then always used.
template <class Alpha, csr_or_coo_operand Matrix, vector_operand X, class Beta, vector_operand Y>
void multiply(const context& ctx, const Alpha& alpha, const Matrix& A, const X& x, const Beta& beta,
              Y&& y) {
  using namespace detail;
  using T = compute_t<typename Matrix::value_type>;
  using index = typename Matrix::index_type;
  constexpr auto suits = []<class View>(std::type_identity<View> /*vector*/) {
    return View::is_contiguous && std::same_as<compute_t<typename View::value_type>, T> &&
           std::same_as<typename View::memory_space, device_memory>;
  };
  static_assert(std::same_as<typename Matrix::memory_space, device_memory>,
                "spla: cuSPARSE takes device memory");
  if constexpr (library_value<T> && std::same_as<row_array_value<Matrix>, index> &&
                std::is_signed_v<index> && suits(std::type_identity<input_t<X>>{}) &&
                suits(std::type_identity<view_t<Y>>{})) {
    constexpr const char* call = "cusparse::multiply";
    const auto matrix = input_of(call, A);
    const auto input = input_of(call, x);
    const auto output = view_of(call, y);
    require_product_operands(call, matrix, input, output);
    const T scale = scalar_as<T>(call, "alpha", alpha);
    bool by_vendor =
        scale != T() && suits_cusparse(matrix, input, output) && !device_scope(ctx).capturing();
    if (by_vendor) require_no_fault(call, structure_fault(ctx, matrix));
    if constexpr (has_format<Matrix, coo_format>) {
      by_vendor = by_vendor && is_in_order(ctx, coordinates_of(matrix), entry_order::by_row);
    }
    if (by_vendor) {
      cusparse_multiply(ctx, scale, matrix, input, scalar_as<T>(call, "beta", beta), output);
      return;
    }
  }
  spla::multiply(ctx, alpha, A, x, beta, y);
}

template <class Alpha, csr_or_coo_operand Matrix, vector_operand X, class Beta, vector_operand Y>
void multiply(const Alpha& alpha, const Matrix& A, const X& x, const Beta& beta, Y&& y) {
  cusparse::multiply(default_context(), alpha, A, x, beta, y);
}

/// y = A x; otherwise as the form with alpha and beta.
template <csr_or_coo_operand Matrix, vector_operand X, vector_operand Y>
void multiply(const context& ctx, const Matrix& A, const X& x, Y&& y) {
  cusparse::multiply(ctx, 1, A, x, 0, y);
}

template <csr_or_coo_operand Matrix, vector_operand X, vector_operand Y>
void multiply(const Matrix& A, const X& x, Y&& y) {
  cusparse::multiply(default_context(), 1, A, x, 0, y);
}

}  // namespace spla::cusparse
#endif
