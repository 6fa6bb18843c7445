// Any matrix as CSR whose columns rise within each row, and results in that form.
#pragma once

#include <spla/formats/pattern_mark.h>
#include <spla/formats/store_triplets.h>

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>
#include <utility>

namespace spla::detail {

template <class... Matrices>
using common_index_t = std::common_type_t<typename own_index<bare<Matrices>>::type...>;

template <class Space, class... Operands>
constexpr void require_plan_space() {
  static_assert(((std::same_as<typename Operands::memory_space, Space> ||
                  std::same_as<typename Operands::memory_space, any_memory>) &&
                 ...),
                "spla: a plan takes operands in its own memory space");
}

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

  [[nodiscard]] bool is_copy() const { return offsets_.size() != 0; }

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

// A result may replace an operand, but new indices under its old values would scramble it.
template <class Operand, class Result>
void require_operand_kept(std::string_view call, std::string_view name, const Operand& operand,
                          const Result& C) {
  if constexpr (csr_or_coo_operand<Result>) {
    const auto input = input_of(call, operand);
    const auto out = input_of(call, C);
    if (share_memory(input, out.values)) return;
    if (!share_memory(input, row_array(out)) && !share_memory(input, out.column_indices)) return;
    fail(call, "C shares its indices with ", name,
         " but not its values, and the result would change them");
  }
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

  // Once the arrays have been moved away, that of a 0 x 0 matrix.
  [[nodiscard]] sparse_size size() const {
    return offsets.size() == 0 ? sparse_size{} : sparse_size{rows, cols, columns.size()};
  }

  // Gives `to` this pattern, which is used up, with these values.
  template <class Value, class To>
  void move_into(const context& ctx, std::string_view call, buffer<Value, Space> values, To& to) {
    const sparse_size own = size();
    detail::store_csr(ctx, call, own, std::move(offsets), std::move(columns), std::move(values),
                      to);
  }

  // Gives `to` this pattern, with the values that fill(address) writes, as `write_csr` does.
  template <class Value, class To, class Fill, class... Inputs>
  void copy_into(const context& ctx, std::string_view call, To& to, const Fill& fill,
                 const Inputs&... inputs) const {
    const auto write = [&](Index* new_offsets, Index* new_columns, Value* values) {
      using indices = array_view<Index, Space>;
      fill(values);
      detail::clear_bytes(ctx, indices(new_offsets, offsets.size() == 0 ? 1 : 0));
      detail::copy_elements(ctx, call, input_of(call, whole(offsets)),
                            indices(new_offsets, offsets.size()));
      detail::copy_elements(ctx, call, input_of(call, whole(columns)),
                            indices(new_columns, columns.size()));
    };
    detail::write_csr<Index, Value, Space>(ctx, call, size(), to, write, inputs...);
  }
};

}  // namespace spla::detail
