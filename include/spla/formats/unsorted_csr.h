// Any matrix as checked CSR, for work to which order and duplicates make no difference.
#pragma once

#include <spla/formats/store_triplets.h>
#include <spla/formats/owned_csr.h>

#include <concepts>
#include <string_view>

namespace spla::detail {

// It uses the matrix's own arrays where they will do, and always has offsets.
template <class Index, class Value, class Space>
class unsorted_csr {
  using storage = owned_csr<Index, Value, Space>;

 public:
  typename storage::view_type view;
  csr_survey survey{};

  unsorted_csr() = default;

  // Takes a const view. Waits.
  template <class Matrix>
  unsorted_csr(const context& ctx, std::string_view call, const Matrix& A) {
    using given = typename Matrix::value_type;
    if constexpr (std::same_as<Matrix, const_csr_view<Index, given, Space>>) {
      survey = detail::survey_csr(ctx, call, A);
      view = {A.num_rows,         A.num_cols,       A.num_entries,
              offsets_of(ctx, A), A.column_indices, values_of(ctx, call, A)};
    } else {
      copy_ = storage::copy_of(ctx, call, ordered_csr<Index, Value, Space>(ctx, call, A).view);
      view = copy_.view();
      survey = detail::survey_csr(ctx, call, view);
    }
  }

  [[nodiscard]] pattern_mark mark() const {
    return {{view.num_rows, view.num_cols, view.num_entries}, survey.hash};
  }

 private:
  template <class Matrix>
  array_view<const Index, Space> offsets_of(const context& ctx, const Matrix& A) {
    if (!A.row_offsets.empty()) return A.row_offsets;
    copy_.offsets = {ctx, A.num_rows + 1};
    detail::clear_bytes(ctx, whole(copy_.offsets));
    return whole(copy_.offsets);
  }

  template <class Matrix>
  array_view<const Value, Space> values_of([[maybe_unused]] const context& ctx,
                                           [[maybe_unused]] std::string_view call,
                                           const Matrix& A) {
    if constexpr (std::same_as<typename Matrix::value_type, Value>) {
      return A.values;
    } else {
      copy_.values = detail::clone_as<Value, Space>(ctx, call, A.values);
      return whole(copy_.values);
    }
  }

  storage copy_;
};

}  // namespace spla::detail
