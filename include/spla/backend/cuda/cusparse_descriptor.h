// cuSPARSE descriptors that own themselves, made from views.
#pragma once

#include <spla/backend/cuda/cusparse_handle.h>
#include <spla/core/checked_size.h>
#include <spla/views/operand.h>

#if SPLA_HAS_CUDA
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <type_traits>

namespace spla {
namespace detail {

struct destroy_descriptor {
  void operator()(cusparseConstSpMatDescr_t raw) const { cusparseDestroySpMat(raw); }
  void operator()(cusparseConstDnVecDescr_t raw) const { cusparseDestroyDnVec(raw); }
  void operator()(cusparseConstDnMatDescr_t raw) const { cusparseDestroyDnMat(raw); }
};

}  // namespace detail

namespace cusparse {

/// Owns a cuSPARSE descriptor, but not the arrays that it describes. `get()` gives what cuSPARSE
/// takes: a `cusparseConst...Descr_t` if the elements are const.
template <class Raw>
using descriptor = std::unique_ptr<std::remove_pointer_t<Raw>, detail::destroy_descriptor>;

}  // namespace cusparse

namespace detail {

// cuSPARSE prints what it rejects, so it is only ever given what has been checked here.
template <class T>
void* vendor_values(const array_view<T, device_memory>& values) {
  if (!is_aligned(values.raw_data(), sizeof(T))) {
    fail("cusparse::make_descriptor", "cuSPARSE needs values aligned to their full size, ",
         sizeof(T), " bytes");
  }
  return const_cast<std::remove_const_t<T>*>(values.raw_data());
}

template <class Matrix>
std::string descriptor_obstacle(const Matrix& matrix) {
  if (matrix.num_rows != 0 && matrix.num_cols > largest_size / matrix.num_rows) {
    return join("cuSPARSE cannot take a ", matrix.num_rows, " x ", matrix.num_cols, " matrix");
  }
  if (matrix.num_entries > matrix.num_rows * matrix.num_cols) {
    return join("cuSPARSE cannot take ", matrix.num_entries, " entries in a ", matrix.num_rows,
                " x ", matrix.num_cols, " matrix; spla::convert merges duplicates");
  }
  return {};
}

template <class View, class Raw>
auto own_descriptor(Raw raw) {
  using target = std::remove_pointer_t<Raw>;
  using element = std::remove_pointer_t<decltype(std::declval<View>().raw_data())>;
  return cusparse::descriptor<std::conditional_t<std::is_const_v<element>, const target*, Raw>>(
      raw);
}

template <csr_or_coo_operand View>
auto make_descriptor(const View& matrix) {
  using index = typename View::index_type;
  static_assert(sizeof(row_array_value<View>) == sizeof(index) && std::is_signed_v<index>,
                "spla: cuSPARSE needs signed indices, of one width in both index arrays");
  if (const std::string obstacle = descriptor_obstacle(matrix); !obstacle.empty()) {
    fail("cusparse::make_descriptor", obstacle);
  }
  if (has_format<View, csr_format> && row_array(matrix).empty() && matrix.num_rows != 0) {
    fail("cusparse::make_descriptor", "cuSPARSE needs row_offsets even where there are no entries");
  }
  constexpr auto width = sizeof(index) == 4 ? CUSPARSE_INDEX_32I : CUSPARSE_INDEX_64I;
  constexpr auto type = vendor_type<typename View::value_type>();
  const auto rows = static_cast<std::int64_t>(matrix.num_rows);
  const auto cols = static_cast<std::int64_t>(matrix.num_cols);
  const auto entries = static_cast<std::int64_t>(matrix.num_entries);
  void* const row_data = vendor_values(row_array(matrix));
  void* const columns = vendor_values(matrix.column_indices);
  void* const values = vendor_values(matrix.values);
  cusparseSpMatDescr_t raw = nullptr;
  check(has_format<View, csr_format>
            ? cusparseCreateCsr(&raw, rows, cols, entries, row_data, columns, values, width, width,
                                CUSPARSE_INDEX_BASE_ZERO, type)
            : cusparseCreateCoo(&raw, rows, cols, entries, row_data, columns, values, width,
                                CUSPARSE_INDEX_BASE_ZERO, type),
        "sparse descriptor");
  return own_descriptor<typename View::values_array_type>(raw);
}

template <dense_operand View>
auto make_descriptor(const View& matrix) {
  cusparseDnMatDescr_t raw = nullptr;
  check(cusparseCreateDnMat(
            &raw, static_cast<std::int64_t>(matrix.num_rows),
            static_cast<std::int64_t>(matrix.num_cols),
            static_cast<std::int64_t>(greater<std::size_t>(matrix.pitch, 1)),
            vendor_values(matrix.values), vendor_type<typename View::value_type>(),
            by_rows<typename View::orientation> ? CUSPARSE_ORDER_ROW : CUSPARSE_ORDER_COL),
        "dense descriptor");
  return own_descriptor<typename View::values_array_type>(raw);
}

template <vector_operand View>
auto make_descriptor(const View& vector) {
  static_assert(View::is_contiguous, "spla: cuSPARSE has no strided vectors");
  cusparseDnVecDescr_t raw = nullptr;
  check(cusparseCreateDnVec(&raw, static_cast<std::int64_t>(vector.size()), vendor_values(vector),
                            vendor_type<typename View::value_type>()),
        "vector descriptor");
  return own_descriptor<View>(raw);
}

}  // namespace detail

namespace cusparse {

/// A descriptor for a CSR or COO matrix, a dense matrix or a contiguous vector in device memory.
/// Needs no GPU and does not wait. Throws `invalid_input_exception`, and prints nothing, for what
/// cuSPARSE refuses: more entries than places, or values not aligned to their full size.
template <any_operand X>
auto make_descriptor(X&& x) {
  static_assert(lasting_operand<X>, "spla: a descriptor of a temporary container would dangle");
  static_assert(std::same_as<typename detail::view_t<X>::memory_space, device_memory>,
                "spla: cuSPARSE takes device memory");
  return detail::make_descriptor(detail::view_of("cusparse::make_descriptor", x));
}

}  // namespace cusparse
}  // namespace spla
#endif
