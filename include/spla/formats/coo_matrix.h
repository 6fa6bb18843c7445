// A matrix in coordinate format that owns its arrays, and its view.
#pragma once

#include <spla/formats/array1d.h>
#include <spla/formats/entry_order.h>
#include <spla/formats/sparse_owner.h>
#include <spla/formats/store_triplets.h>
#include <spla/formats/verify.h>
#include <spla/primitives/copy_elements.h>
#include <spla/views/coo_matrix_view.h>

#include <cstddef>
#include <utility>

namespace spla {
namespace detail {

template <class T, class Position>
struct gather_element {
  const T* from;
  const Position* order;
  T* to;

  SPLA_HOST_DEVICE void operator()(std::size_t k) const { detail::write(to[k], from[order[k]]); }
};

template <class Matrix>
struct coo_sorting {
  using space = typename Matrix::memory_space;
  static constexpr const char* call = "sort_by_row";

  static bool is_sorted(const Matrix& matrix, bool by_column) {
    detail::wait_for_device(default_context(), space{});
    return detail::is_in_order(default_context(), coordinates_of(input_of(call, matrix)),
                               by_column ? entry_order::by_row_and_column : entry_order::by_row);
  }

  static void sort(Matrix& matrix, bool by_column) {
    const context& ctx = default_context();
    const bool sorted = is_sorted(matrix, by_column);
    require_no_fault(call, detail::structure_fault(ctx, input_of(call, matrix)));
    if (sorted) return;
    using position = position_t<row_array_value<Matrix>>;
    const auto view = detail::view_of(call, matrix);
    const auto order = detail::sorted_positions<position>(ctx, coordinates_of(view), by_column);
    const auto rows = clone_as<row_array_value<Matrix>, space>(ctx, call, view.row_indices);
    const auto columns =
        clone_as<typename Matrix::index_type, space>(ctx, call, view.column_indices);
    const auto values = clone_as<typename Matrix::value_type, space>(ctx, call, view.values);
    const auto gather = [&]<class T>(const buffer<T, space>& from, array_view<T, space> to) {
      detail::for_each(ctx, space{}, to.size(),
                       gather_element<T, position>{from.data(), order.data(), to.raw_data()});
    };
    gather(rows, view.row_indices);
    gather(columns, view.column_indices);
    gather(values, view.values);
    detail::wait_for_stream(ctx, space{});
  }
};

}  // namespace detail

/// A COO matrix; `coo_matrix_view` says what the arrays mean. Index is a 32-bit or 64-bit integer
/// that holds the numbers of rows, columns and entries: a shape past it throws
/// `invalid_input_exception` before any allocation. Otherwise members wait and throw as
/// `array1d`'s.
template <class Index, class Value, class Space>
class coo_matrix
    : public detail::sparse_owner<coo_matrix_view<
          array_view<Index, Space>, array_view<Index, Space>, array_view<Value, Space>>>,
      public detail::coo_sort_members<coo_matrix<Index, Value, Space>> {
 public:
  using row_indices_array_type = array1d<Index, Space>;

  array1d<Index, Space> row_indices;
  array1d<Index, Space> column_indices;
  array1d<Value, Space> values;

  coo_matrix() = default;

  /// Arrays of zeros, for the caller to fill.
  coo_matrix(std::size_t rows, std::size_t cols, std::size_t entries)
      : coo_matrix(default_context(), rows, cols, entries) {}
  coo_matrix(const context& ctx, std::size_t rows, std::size_t cols, std::size_t entries)
      : coo_matrix::sparse_owner("coo_matrix", rows, cols, entries),
        row_indices(ctx, entries),
        column_indices(ctx, entries),
        values(ctx, entries) {}

  /// A copy of any matrix, as by `copy`.
  template <any_operand Source>
  coo_matrix(const Source& source) {
    detail::assign(default_context(), "coo_matrix", source, *this);
  }
  template <any_operand Source>
  coo_matrix(const context& ctx, const Source& source) {
    detail::copy_and_wait(ctx, "coo_matrix", source, *this);
  }

  coo_matrix(const coo_matrix&) = default;
  coo_matrix(coo_matrix&&) noexcept = default;
  coo_matrix& operator=(coo_matrix&&) noexcept = default;
  ~coo_matrix() = default;

  coo_matrix& operator=(const coo_matrix& other) {
    if (this != &other) operator= <coo_matrix>(other);
    return *this;
  }
  template <any_operand Source>
  coo_matrix& operator=(const Source& source) {
    detail::assign(detail::array_access::home(values), "coo_matrix", source, *this);
    return *this;
  }

  /// Resizes the three arrays, keeping their first elements; the caller then fills them.
  void resize(std::size_t rows, std::size_t cols, std::size_t entries) {
    detail::resize_owner(*this, rows, cols, entries);
  }

  void swap(coo_matrix& other) noexcept { std::swap(*this, other); }
};

}  // namespace spla
