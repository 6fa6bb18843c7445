// Writes any container or view as text, for people to read.
#pragma once

#include <spla/backend/common/slots.h>
#include <spla/core/device_scope.h>
#include <spla/formats/store_triplets.h>
#include <spla/formats/verify.h>

#include <cstddef>
#include <iostream>

namespace spla {
namespace detail {

template <class T>
void print_value(std::ostream& stream, const T& value) {
  stream << ' ';
  stream.width(13);
  if constexpr (number<T>) {
    stream << +detail::read(value);  // the plus prints a char as a number
  } else {
    stream << value;
  }
}

template <class View>
auto on_host(const context& ctx, const View& vector) {
  return contiguous_input<host_memory, View>(ctx, "print", vector);
}

template <vector_operand View>
void print(const context& ctx, const View& vector, std::ostream& stream) {
  const auto elements = detail::on_host(ctx, vector);
  stream << join("array1d <", vector.size(), ">\n");
  for (const auto& value : elements.view()) {
    detail::print_value(stream, value);
    stream << '\n';
  }
}

template <dense_operand View>
void print(const context& ctx, const View& matrix, std::ostream& stream) {
  const buffer<typename View::value_type, host_memory> storage(ctx, matrix.num_entries);
  const auto copy = detail::shaped_like(storage, matrix);
  detail::copy_elements(ctx, "print", matrix, copy);
  stream << join("array2d <", matrix.num_rows, ", ", matrix.num_cols, ">\n");
  for (std::size_t i = 0; i < matrix.num_rows; ++i) {
    for (std::size_t j = 0; j < matrix.num_cols; ++j) detail::print_value(stream, copy(i, j));
    stream << '\n';
  }
}

template <bool Conjugated = false, bool Flipped = false, csr_or_coo_operand View>
void print(const context& ctx, const View& matrix, std::ostream& stream) {
  const auto rows = detail::on_host(ctx, row_array(matrix));
  const auto columns = detail::on_host(ctx, matrix.column_indices);
  const auto values = detail::on_host(ctx, matrix.values);
  constexpr bool compressed = has_format<View, csr_format>;
  if constexpr (compressed) {
    require_no_fault("print", detail::offsets_fault(ctx, rows.view(), matrix.num_entries));
  }
  stream << join("sparse matrix <", Flipped ? matrix.num_cols : matrix.num_rows, ", ",
                 Flipped ? matrix.num_rows : matrix.num_cols, "> with ", matrix.num_entries,
                 " entries\n");
  row_array_value<View> row = 0;
  for (std::size_t k = 0; k < matrix.num_entries; ++k) {
    if constexpr (compressed) {
      while (static_cast<std::size_t>(rows.data()[row + 1]) <= k) ++row;
    } else {
      row = rows.data()[k];
    }
    stream.width(10);
    stream << (Flipped ? join(columns.data()[k]) : join(row)) << ' ';
    stream.width(10);
    stream << (Flipped ? join(row) : join(columns.data()[k]));
    detail::print_value(stream, conjugate_if<Conjugated>(detail::read(values.data()[k])));
    stream << '\n';
  }
}

template <bool Conjugated = false, bool Flipped = false, class View>
  requires(padded_operand<View> || has_format<View, permutation_format>)
void print(const context& ctx, const View& matrix, std::ostream& stream) {
  using list =
      coo_matrix<typename View::container::index_type, typename View::value_type, host_memory>;
  const auto entries = detail::converted_on_host<list>(ctx, "print", matrix);
  detail::print<Conjugated, Flipped>(ctx, input_of("print", entries), stream);
}

template <has_format<transposed_format> View>
void print(const context& ctx, const View& matrix, std::ostream& stream) {
  detail::print<View::is_conjugated, View::is_flipped>(ctx, matrix.base, stream);
}

}  // namespace detail

/// Writes a line that gives the shape, then the elements: a sparse matrix's as row, column and
/// value, in their stored order for CSR and COO, else sorted and without padding. Values use the
/// stream's precision and flags, which stay as they are. Waits for the context's stream or, given
/// none, for the whole device. Throws `format_exception` for broken CSR offsets, and for any broken
/// index in DIA, ELL, HYB or BSR.
template <any_operand X>
void print(const context& ctx, const X& x, std::ostream& stream = std::cout) {
  detail::print(ctx, detail::input_of("print", x), stream);
}

template <any_operand X>
void print(const X& x, std::ostream& stream = std::cout) {
  detail::wait_for_device(default_context(), typename detail::input_t<X>::memory_space{});
  spla::print(default_context(), x, stream);
}

}  // namespace spla
