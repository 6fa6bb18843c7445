// Any matrix as checked CSR.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>
#include <utility>

#include <spla/formats/owned_csr.h>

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

enum class column_order : std::uint8_t { any, rising };

// Views the matrix's own arrays if they suit, and otherwise holds a copy with ascending columns.
// The view is valid and always has offsets.
template <class Index, class Value, class Space, column_order Order, class Offset = Index>
class csr_adapter {
  template <class Element>
  using view_with = csr_matrix_view<array_view<const Offset, Space>, array_view<const Index, Space>,
                                    array_view<const Element, Space>>;

 public:
  view_with<Value> view;
  csr_survey survey{};

  csr_adapter() = default;

  // Takes a const view, and checks it. Waits.
  template <class Matrix>
  csr_adapter(const context& ctx, std::string_view call, const Matrix& A) {
    constexpr bool has_own_indices = std::same_as<Matrix, view_with<typename Matrix::value_type>>;
    if constexpr (has_own_indices && Order == column_order::any) {
      borrow(ctx, call, A);
    } else {
      if constexpr (std::same_as<Matrix, view_with<Value>>) {
        borrow(ctx, call, A);
        if (survey.is_ordered()) return;
      }
      require_shape_fits<view_with<Value>>(call, A.num_rows, A.num_cols, 0);
      if (!copy_transposed(ctx, call, A)) copy_through_triplets(ctx, call, A);
      view = {A.num_rows,      A.num_cols,      values_.size(),
              whole(offsets_), whole(columns_), whole(values_)};
      survey = detail::survey_csr(ctx, call, view);
    }
  }

  [[nodiscard]] bool is_copy() const { return offsets_.size() != 0; }

  [[nodiscard]] pattern_mark mark() const {
    return {{view.num_rows, view.num_cols, view.num_entries}, survey.hash};
  }

 private:
  template <class Matrix>
  void borrow(const context& ctx, std::string_view call, const Matrix& A) {
    survey = detail::survey_csr(ctx, call, A);
    array_view<const Offset, Space> offsets = A.row_offsets;
    if (offsets.empty()) {
      offsets_ = {ctx, A.num_rows + 1};
      detail::clear_bytes(ctx, whole(offsets_));
      offsets = whole(offsets_);
    }
    array_view<const Value, Space> values;
    if constexpr (std::same_as<Matrix, view_with<Value>>) {
      values = A.values;
    } else {
      values_ = detail::clone_as<Value, Space>(ctx, call, A.values);
      values = whole(values_);
    }
    view = {A.num_rows, A.num_cols, A.num_entries, offsets, A.column_indices, values};
  }

  // A faster path for the transpose of ordered CSR. Returns false for any other matrix.
  template <class Matrix>
  bool copy_transposed([[maybe_unused]] const context& ctx, [[maybe_unused]] std::string_view call,
                       [[maybe_unused]] const Matrix& A) {
    if constexpr (is_transposed_csr<Matrix>) {
      if (!detail::can_store_transpose<Index>(ctx, call, A)) return false;
      require_index_fits<Index>(call, "the number of entries", A.num_entries);
      offsets_ = {ctx, A.num_rows + 1};
      columns_ = {ctx, A.num_entries};
      values_ = {ctx, A.num_entries};
      auto to = spla::make_csr_matrix_view(A.num_rows, A.num_cols, A.num_entries, whole(offsets_),
                                           whole(columns_), whole(values_));
      detail::store_transpose<Index>(ctx, call, A, to);
    }
    return is_transposed_csr<Matrix>;
  }

  template <class Matrix>
  void copy_through_triplets(const context& ctx, std::string_view call, const Matrix& A) {
    auto list = detail::to_triplets<Index, sum_t<Value, Value>>(ctx, call, A);
    require_index_fits<Index>(call, "the number of entries", list.values.size());
    offsets_ = detail::offsets_of_rows(ctx, whole(list.rows), list.num_rows);
    columns_ = std::move(list.columns);
    values_ = detail::convert_buffer<Value, Space>(ctx, call, std::move(list.values));
  }

  buffer<Offset, Space> offsets_;
  buffer<Index, Space> columns_;
  buffer<Value, Space> values_;
};

template <class Index, class Value, class Space>
using ordered_csr = csr_adapter<Index, Value, Space, column_order::rising>;

// For work to which order and duplicates make no difference.
template <class Index, class Value, class Space>
using unsorted_csr = csr_adapter<Index, Value, Space, column_order::any>;

// Takes a const view. CSR is never copied, even if its offsets and columns differ in width.
template <class Matrix>
auto as_csr(const context& ctx, std::string_view call, const Matrix& A) {
  using value = typename Matrix::value_type;
  if constexpr (has_format<Matrix, csr_format>) {
    return csr_adapter<typename Matrix::index_type, value, space_of<Matrix>, column_order::any,
                       row_array_value<Matrix>>(ctx, call, A);
  } else {
    return unsorted_csr<typename triplet_index<Matrix>::type, value, space_of<Matrix>>(ctx, call,
                                                                                       A);
  }
}

template <class Index, class Matrix>
auto in_order(const context& ctx, std::string_view call, const Matrix& matrix) {
  return ordered_csr<Index, typename Matrix::value_type, typename Matrix::memory_space>(
      ctx, call, input_of(call, matrix));
}

}  // namespace spla::detail
