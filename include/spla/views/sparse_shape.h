// What the sparse formats share: a shape, and arrays whose sizes follow from it.
#pragma once

#include <spla/core/checked_size.h>
#include <spla/views/concepts.h>

#include <cstddef>
#include <string>
#include <string_view>
#include <type_traits>

namespace spla::detail {

template <class Index>
concept index_number = std::is_integral_v<Index> && (sizeof(Index) == 4 || sizeof(Index) == 8);

// The array that says which row an entry is in.
template <csr_or_coo_operand Matrix>
auto& row_array(Matrix& matrix) {
  if constexpr (has_format<Matrix, csr_format>) {
    return matrix.row_offsets;
  } else {
    return matrix.row_indices;
  }
}

// Calls visit once for each of a format's arrays, with that array of every matrix.
template <class Visit, csr_or_coo_operand... Matrices>
void visit_arrays(const Visit& visit, Matrices&... matrices) {
  visit(row_array(matrices)...);
  visit(matrices.column_indices...);
  visit(matrices.values...);
}

template <csr_or_coo_operand Matrix>
using row_array_value = typename bare<decltype(row_array(std::declval<Matrix&>()))>::value_type;

template <csr_or_coo_operand Matrix>
inline constexpr std::string_view row_array_name =
    has_format<Matrix, csr_format> ? "row_offsets" : "row_indices";

template <csr_or_coo_operand Matrix>
std::size_t row_array_size(std::size_t rows, std::size_t entries) {
  return has_format<Matrix, csr_format> ? rows + 1 : entries;
}

template <class Matrix>
struct row_number {
  using type = typename Matrix::index_type;
};

template <csr_or_coo_operand Matrix>
struct row_number<Matrix> {
  using type = row_array_value<Matrix>;
};

template <sparse_operand Matrix>
void require_shape_fits(std::string_view call, std::size_t rows, std::size_t cols,
                        std::size_t entries) {
  using row_type = typename row_number<Matrix>::type;
  static_assert(index_number<row_type> && index_number<typename Matrix::index_type>,
                "spla: a sparse matrix's indices are 32-bit or 64-bit integers");
  require_index_fits<row_type>(call, "the number of rows", rows);
  require_index_fits<typename Matrix::index_type>(call, "the number of columns", cols);
  require_index_fits<row_type>(call, "the number of entries", entries);
}

template <class Matrix>
void require_room_for_entries(std::string_view call, const Matrix& matrix) {
  if (matrix.num_entries != 0 && (matrix.num_rows == 0 || matrix.num_cols == 0)) {
    fail(call, "a ", matrix.num_rows, " x ", matrix.num_cols, " matrix has no room for ",
         matrix.num_entries, " entries");
  }
}

// The data members are public, so every algorithm repeats this check. It reads no element.
template <csr_or_coo_operand Matrix>
void require_consistent(std::string_view call, const Matrix& matrix) {
  require_shape_fits<Matrix>(call, matrix.num_rows, matrix.num_cols, matrix.num_entries);
  const auto require_length = [&](std::string_view name, std::size_t size, std::size_t needed) {
    if (size == needed || (size == 0 && matrix.num_entries == 0)) return;
    fail(call, name, " has ", size, " elements but a ", matrix.num_rows, " x ", matrix.num_cols,
         " matrix with ", matrix.num_entries, " entries needs ", needed);
  };
  require_length(row_array_name<Matrix>, row_array(matrix).size(),
                 row_array_size<Matrix>(matrix.num_rows, matrix.num_entries));
  require_length("column_indices", matrix.column_indices.size(), matrix.num_entries);
  require_length("values", matrix.values.size(), matrix.num_entries);
  require_room_for_entries(call, matrix);
}

template <csr_or_coo_operand View>
void resize_view(View& view, std::size_t rows, std::size_t cols, std::size_t entries) {
  require_shape_fits<View>("resize", rows, cols, entries);
  View resized = view;
  row_array(resized).resize(row_array_size<View>(rows, entries));
  resized.column_indices.resize(entries);
  resized.values.resize(entries);
  view = View(rows, cols, entries, row_array(resized), resized.column_indices, resized.values);
}

template <class Matrix>
std::string shape_text(const Matrix& matrix) {
  return join(matrix.num_rows, " x ", matrix.num_cols, " with ", matrix.num_entries, " entries");
}

// DIA and ELL keep their slots in a column-major table, with a row for each of the matrix's.
template <dense_operand Table>
void require_slots(std::string_view call, std::string_view name, const Table& table,
                   std::size_t rows, std::size_t width) {
  if (table.num_cols == width && (table.num_rows == rows || width == 0)) return;
  fail(call, name, " is ", table.num_rows, " x ", table.num_cols, " but must be ", rows, " x ",
       width);
}

inline std::size_t aligned_pitch(std::string_view call, std::size_t rows, std::size_t alignment) {
  require_at_least_one(call, "the alignment", alignment);
  return checked_product(call, ceil_div(rows, alignment), alignment);
}

inline constexpr std::size_t present_pitch = 0;

template <dense_operand Table>
Table resized_slots(Table table, std::size_t rows, std::size_t width, std::size_t alignment) {
  table.resize(rows, width,
               alignment == present_pitch ? greater(table.pitch, rows)
                                          : aligned_pitch("resize", rows, alignment));
  return table;
}

// The nested names and shape of a view; Owner is the container of its format.
template <template <class, class, class> class Owner, class Rows, class Columns, class Values>
struct sparse_view_base {
  static_assert(require_one_space<Rows, Columns, Values>());

  using index_type = typename Columns::value_type;
  using value_type = typename Values::value_type;
  using memory_space = typename Values::memory_space;
  using column_indices_array_type = Columns;
  using values_array_type = Values;
  using container =
      Owner<std::common_type_t<typename Rows::value_type, index_type>, value_type, memory_space>;
  template <class OtherSpace>
  struct rebind {
    using type =
        Owner<std::common_type_t<typename Rows::value_type, index_type>, value_type, OtherSpace>;
  };

  std::size_t num_rows = 0;
  std::size_t num_cols = 0;
  std::size_t num_entries = 0;
};

}  // namespace spla::detail
