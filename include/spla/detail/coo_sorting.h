// The bodies of the sorting members of coo_matrix and its view.
#pragma once

#include <spla/detail/copy_elements.h>
#include <spla/detail/entry_order.h>
#include <spla/detail/structure.h>

#include <cstddef>

namespace spla::detail {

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

}  // namespace spla::detail
