// Any matrix as CSR whose columns rise within each row, and results in that form.
#pragma once

#include <spla/detail/owner_shape.h>
#include <spla/detail/store_triplets.h>

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>
#include <utility>

namespace spla::detail {

template <class Index, class Value, class Space>
using const_csr_view =
    csr_matrix_view<array_view<const Index, Space>, array_view<const Index, Space>,
                    array_view<const Value, Space>>;

template <class Matrix>
struct own_index {
  using type = std::int32_t;  // a dense matrix has none
};

template <sparse_operand Matrix>
struct own_index<Matrix> {
  using type = typename Matrix::container::index_type;
};

template <class... Matrices>
using common_index_t = std::common_type_t<typename own_index<bare<Matrices>>::type...>;

template <class Space, class... Operands>
constexpr void require_plan_space() {
  static_assert(((std::same_as<typename Operands::memory_space, Space> ||
                  std::same_as<typename Operands::memory_space, any_memory>) &&
                 ...),
                "spla: a plan takes operands in its own memory space");
}

// For a member that is given no context, and so cannot know which stream last wrote an operand.
template <class Space>
context after_all_streams(Space space) {
  detail::wait_for_device(default_context(), space);
  return default_context();
}

// What a plan remembers of an operand. Once moved from, it is of a 0 x 0 matrix.
struct pattern_mark : owner_shape {
  std::uint64_t hash = 0;

  void require_same(std::string_view call, std::string_view name, const pattern_mark& given) const {
    if (given.num_rows != num_rows || given.num_cols != num_cols ||
        given.num_entries != num_entries) {
      fail(call, name, " is ", given.num_rows, " x ", given.num_cols, " with ", given.num_entries,
           " entries but was planned as ", num_rows, " x ", num_cols, " with ", num_entries);
    }
    if (given.hash != hash) {
      fail(call, name, "'s pattern is not the one that was planned; make a new plan");
    }
  }
};

// The matrix's own arrays where they will do, and otherwise a copy. It always has offsets.
template <class Index, class Value, class Space>
class ordered_csr {
 public:
  const_csr_view<Index, Value, Space> view;

  // Takes a const view, and checks it. Waits.
  template <class Matrix>
  ordered_csr(const context& ctx, std::string_view call, const Matrix& matrix) {
    if constexpr (std::same_as<Matrix, decltype(view)>) {
      view = matrix;
      survey_ = detail::survey_csr(ctx, call, view);
      if (survey_.is_ordered() && !view.row_offsets.empty()) return;
    }
    require_shape_fits<decltype(view)>(call, matrix.num_rows, matrix.num_cols, 0);
    auto list = detail::to_triplets<Index, sum_t<Value, Value>>(ctx, call, matrix);
    require_index_fits<Index>(call, "the number of entries", list.values.size());
    offsets_ = detail::offsets_of_rows(ctx, whole(list.rows), list.num_rows);
    columns_ = std::move(list.columns);
    values_ = detail::convert_buffer<Value, Space>(ctx, call, std::move(list.values));
    view = {list.num_rows,   list.num_cols,   values_.size(),
            whole(offsets_), whole(columns_), whole(values_)};
    survey_ = detail::survey_csr(ctx, call, view);
  }

  [[nodiscard]] pattern_mark mark() const {
    return {{view.num_rows, view.num_cols, view.num_entries}, survey_.hash};
  }

 private:
  buffer<Index, Space> offsets_;
  buffer<Index, Space> columns_;
  buffer<Value, Space> values_;
  csr_survey survey_{};
};

template <class Index, class Matrix>
auto in_order(const context& ctx, std::string_view call, const Matrix& matrix) {
  return ordered_csr<Index, typename Matrix::value_type, typename Matrix::memory_space>(
      ctx, call, input_of(call, matrix));
}

// The ordered pattern of a result.
template <class Index, class Space>
struct result_pattern {
  std::size_t rows = 0;
  std::size_t cols = 0;
  buffer<Index, Space> offsets;
  buffer<Index, Space> columns;

  void detach() {
    offsets.detach();
    columns.detach();
  }

  // Gives `to` this pattern, which is used up, with these values.
  template <class Value, class To>
  void move_into(const context& ctx, std::string_view call, buffer<Value, Space> values, To& to) {
    if constexpr (has_format<To, csr_format>) {
      detail::store_sparse(ctx, call, rows, cols, std::move(offsets), std::move(columns),
                           std::move(values), to);
    } else {
      detail::convert(ctx, call,
                      const_csr_view<Index, Value, Space>(rows, cols, values.size(), whole(offsets),
                                                          whole(columns), whole(values)),
                      to);
    }
  }

  // Gives `to` this pattern, with the values that fill(address) writes. Where it is CSR of the
  // right size and shares nothing with the inputs, nothing is allocated. `fill` must fail before it
  // writes.
  template <class Value, class To, class Fill, class... Inputs>
  void copy_into(const context& ctx, std::string_view call, To& to, const Fill& fill,
                 const Inputs&... inputs) const {
    detail::require_shape_storable(call, rows, cols, to);
    if constexpr (std::same_as<input_t<To>, const_csr_view<Index, Value, Space>>) {
      const auto out = detail::view_of(call, to);
      bool is_shared = false;
      visit_arrays(
          [&](const auto& array) { is_shared = (is_shared || ... || share_memory(inputs, array)); },
          out);
      if (has_shape(out, rows, cols) && out.num_entries == columns.size() &&
          out.row_offsets.size() == offsets.size() && !is_shared) {
        fill(out.values.raw_data());
        detail::copy_elements(ctx, call, input_of(call, whole(offsets)), out.row_offsets);
        detail::copy_elements(ctx, call, input_of(call, whole(columns)), out.column_indices);
        return;
      }
    }
    buffer<Value, Space> values(ctx, columns.size());
    fill(values.data());
    result_pattern copy{rows, cols, detail::clone_as<Index, Space>(ctx, call, whole(offsets)),
                        detail::clone_as<Index, Space>(ctx, call, whole(columns))};
    if (offsets.size() == 0) {  // as in a plan that was never given a pattern
      copy.offsets = detail::clone_as<Index, Space>(ctx, call, constant_array<Index>(rows + 1, 0));
    }
    copy.move_into(ctx, call, std::move(values), to);
  }
};

}  // namespace spla::detail
