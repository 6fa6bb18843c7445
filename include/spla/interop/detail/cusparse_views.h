// Views of what cuSPARSE's descriptors describe.
#pragma once

#include <spla/backend/cuda/cusparse_descriptor.h>
#include <spla/interop/detail/foreign_array.h>

#if SPLA_HAS_CUDA
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace spla {
namespace detail {

inline constexpr const char* descriptor_view_call = "cusparse::view_of_descriptor";

template <class Array>
Array described_array(const context& ctx, const void* data, std::int64_t size) {
  if (size != 0) require_address(ctx, descriptor_view_call, data, true);
  return {static_cast<typename Array::element_type*>(const_cast<void*>(data)), size};
}

template <class View>
void require_described_type(cudaDataType type) {
  const cudaDataType wanted = vendor_type<typename View::value_type>();
  if (type == wanted) return;
  fail(descriptor_view_call, "the values have the cudaDataType ", static_cast<int>(type),
       " but the view's have ", static_cast<int>(wanted));
}

template <class Array>
Array described_indices(const context& ctx, const void* data, std::int64_t size,
                        cusparseIndexType_t type) {
  constexpr std::size_t bytes = sizeof(typename Array::value_type);
  if (type != (bytes == 4 ? CUSPARSE_INDEX_32I : CUSPARSE_INDEX_64I))
    fail(descriptor_view_call, "the indices do not have the view's ", 8 * bytes, " bits");
  return described_array<Array>(ctx, data, size);
}

template <csr_or_coo_operand View>
View view_of_descriptor(const context& ctx, cusparseConstSpMatDescr_t matrix) {
  constexpr bool is_csr = has_format<View, csr_format>;
  cusparseFormat_t format = CUSPARSE_FORMAT_CSR;
  check(cusparseSpMatGetFormat(matrix, &format), "sparse descriptor");
  if (format != (is_csr ? CUSPARSE_FORMAT_CSR : CUSPARSE_FORMAT_COO))
    fail(descriptor_view_call, "the descriptor's format is not ", is_csr ? "CSR" : "COO");
  std::int64_t rows = 0;
  std::int64_t cols = 0;
  std::int64_t entries = 0;
  const void* row_data = nullptr;
  const void* columns = nullptr;
  const void* values = nullptr;
  cusparseIndexType_t row_type = CUSPARSE_INDEX_32I;
  cusparseIndexType_t column_type = CUSPARSE_INDEX_32I;
  cusparseIndexBase_t base{};
  cudaDataType type{};
  check(is_csr ? cusparseConstCsrGet(matrix, &rows, &cols, &entries, &row_data, &columns, &values,
                                     &row_type, &column_type, &base, &type)
               : cusparseConstCooGet(matrix, &rows, &cols, &entries, &row_data, &columns, &values,
                                     &column_type, &base, &type),
        "sparse descriptor");
  if (base != CUSPARSE_INDEX_BASE_ZERO)
    fail(descriptor_view_call, "the indices count from 1, not 0");
  int batches = 0;
  check(cusparseSpMatGetStridedBatch(matrix, &batches), "sparse descriptor");
  if (batches > 1) fail(descriptor_view_call, "the descriptor holds a batch of ", batches);
  require_described_type<View>(type);
  const std::int64_t offsets = row_data != nullptr ? rows + 1 : 0;
  return {static_cast<std::size_t>(rows),
          static_cast<std::size_t>(cols),
          static_cast<std::size_t>(entries),
          described_indices<bare<decltype(row_array(std::declval<View&>()))>>(
              ctx, row_data, is_csr ? offsets : entries, is_csr ? row_type : column_type),
          described_indices<decltype(View::column_indices)>(ctx, columns, entries, column_type),
          described_array<decltype(View::values)>(ctx, values, entries)};
}

template <vector_operand View>
View view_of_descriptor(const context& ctx, cusparseConstDnVecDescr_t vector) {
  std::int64_t size = 0;
  const void* values = nullptr;
  cudaDataType type{};
  check(cusparseConstDnVecGet(vector, &size, &values, &type), "vector descriptor");
  require_described_type<View>(type);
  return described_array<View>(ctx, values, size);
}

template <dense_operand View>
View view_of_descriptor(const context& ctx, cusparseConstDnMatDescr_t matrix) {
  std::int64_t rows = 0;
  std::int64_t cols = 0;
  std::int64_t pitch = 0;
  const void* values = nullptr;
  cudaDataType type{};
  cusparseOrder_t order = CUSPARSE_ORDER_COL;
  check(cusparseConstDnMatGet(matrix, &rows, &cols, &pitch, &values, &type, &order),
        "dense descriptor");
  int batches = 0;
  std::int64_t apart = 0;
  check(cusparseDnMatGetStridedBatch(matrix, &batches, &apart), "dense descriptor");
  if (batches > 1) fail(descriptor_view_call, "the descriptor holds a batch of ", batches);
  require_described_type<View>(type);
  const bool is_by_rows = order == CUSPARSE_ORDER_ROW;
  return view_of_foreign<View, typename View::element_type>(
      descriptor_view_call,
      {described_array<decltype(View::values)>(ctx, values, rows * cols).raw_data(),
       2,
       {rows, cols},
       {is_by_rows ? pitch : 1, is_by_rows ? 1 : pitch}});
}

}  // namespace detail

namespace cusparse {

/// The inverse of `make_descriptor`: views what a descriptor describes, as a CSR or COO view, an
/// `array_view` or an `array2d_view` in device memory. A const descriptor gives only a const view.
/// The arrays must outlive the view, but the descriptor need not. Does not wait.
///
/// Throws `invalid_input_exception` if the format, order, index width or value type is not the
/// view's, for indices that count from 1, for a batch, and for arrays that are not on the context's
/// GPU.
template <any_operand View, class Described>
View view_of_descriptor(const context& ctx, Described* described) {
  static_assert(std::same_as<typename View::memory_space, device_memory>,
                "spla: cuSPARSE describes device memory");
  static_assert(!std::is_const_v<Described> || std::same_as<View, typename View::const_view>,
                "spla: a const descriptor gives only a const view");
  if (described == nullptr) detail::fail(detail::descriptor_view_call, "the descriptor is null");
  return detail::view_of_descriptor<View>(ctx, described);
}

template <any_operand View, class Described>
View view_of_descriptor(Described* described) {
  return cusparse::view_of_descriptor<View>(default_context(), described);
}

}  // namespace cusparse
}  // namespace spla
#endif
