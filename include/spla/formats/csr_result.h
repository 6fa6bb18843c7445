// Stores a result that is made as ordered CSR.
#pragma once

#include <spla/formats/conversion.h>

#include <cstddef>
#include <string_view>
#include <utility>

namespace spla::detail {

template <class Index, class Value, class Space>
using const_csr_view =
    csr_matrix_view<array_view<const Index, Space>, array_view<const Index, Space>,
                    array_view<const Value, Space>>;

struct sparse_size {
  std::size_t rows;
  std::size_t cols;
  std::size_t entries;
};

// Whether a result can be written straight into `to`, without a temporary.
template <class Index, class Value, class Space, class To, class... Inputs>
bool takes_csr_directly(std::string_view call, const sparse_size& size, const To& to,
                        const Inputs&... inputs) {
  if constexpr (std::same_as<input_t<To>, const_csr_view<Index, Value, Space>>) {
    const auto out = detail::input_of(call, to);
    const bool is_shared = (share_memory(inputs, out.row_offsets) || ...) ||
                           (share_memory(inputs, out.column_indices) || ...) ||
                           (share_memory(inputs, out.values) || ...);
    return has_shape(out, size.rows, size.cols) && out.num_entries == size.entries &&
           !out.row_offsets.empty() && !is_shared;
  } else {
    return false;
  }
}

template <class Index, class Value, class Space, class To>
void store_csr(const context& ctx, std::string_view call, const sparse_size& size,
               buffer<Index, Space> offsets, buffer<Index, Space> columns,
               buffer<Value, Space> values, To& to) {
  if constexpr (has_format<To, csr_format>) {
    detail::store_sparse(ctx, call, size.rows, size.cols, std::move(offsets), std::move(columns),
                         std::move(values), to);
  } else {
    detail::convert(
        ctx, call,
        const_csr_view<Index, Value, Space>(size.rows, size.cols, size.entries, whole(offsets),
                                            whole(columns), whole(values)),
        to);
  }
}

// Sets `to` to the CSR that write(offsets, columns, values) makes from the inputs. It may be given
// the arrays of `to` itself, so it must not throw once it has begun to write.
template <class Index, class Value, class Space, class To, class Write, class... Inputs>
void write_csr(const context& ctx, std::string_view call, const sparse_size& size, To& to,
               const Write& write, const Inputs&... inputs) {
  detail::require_shape_storable(call, size.rows, size.cols, to);
  if constexpr (std::same_as<input_t<To>, const_csr_view<Index, Value, Space>>) {
    if (takes_csr_directly<Index, Value, Space>(call, size, to, inputs...)) {
      const auto out = detail::view_of(call, to);
      write(out.row_offsets.raw_data(), out.column_indices.raw_data(), out.values.raw_data());
      return;
    }
  }
  buffer<Index, Space> offsets(ctx, size.rows + 1);
  buffer<Index, Space> columns(ctx, size.entries);
  buffer<Value, Space> values(ctx, size.entries);
  write(offsets.data(), columns.data(), values.data());
  detail::store_csr(ctx, call, size, std::move(offsets), std::move(columns), std::move(values), to);
}

}  // namespace spla::detail
