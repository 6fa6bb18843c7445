// CSR arrays for an algorithm's own use. Unlike a `csr_matrix`, they are freed without a wait,
// unless they have been detached.
#pragma once

#include <spla/formats/store_triplets.h>

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>

namespace spla::detail {

// A result may replace an operand, but must not overwrite its indices and leave its values.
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

  // Takes a const CSR view that has offsets.
  template <class Matrix>
  static result_pattern of(const context& ctx, std::string_view call, const Matrix& A) {
    return {A.num_rows, A.num_cols, detail::clone_as<Index, Space>(ctx, call, A.row_offsets),
            detail::clone_as<Index, Space>(ctx, call, A.column_indices)};
  }

  // From the running sums of the rows' lengths. The columns are not set. An error speaks of the
  // entries as `counted`. Waits.
  static result_pattern of_sums(const context& ctx, std::string_view call, std::string_view counted,
                                std::size_t cols, const buffer<std::uint64_t, Space>& sums) {
    const std::size_t rows = sums.size() - 1;
    const std::size_t entries = detail::element_at(ctx, whole(sums), rows);
    require_index_fits<Index>(call, counted, entries);
    return {rows, cols, detail::clone_as<Index, Space>(ctx, call, whole(sums)), {ctx, entries}};
  }

  void detach() {
    offsets.detach();
    columns.detach();
  }

  [[nodiscard]] std::size_t bytes() const { return bytes_of(offsets, columns); }

  // After a move, the size of a 0 x 0 matrix.
  [[nodiscard]] sparse_size size() const {
    return offsets.size() == 0 ? sparse_size{} : sparse_size{rows, cols, columns.size()};
  }

  // Moves this pattern and these values into `to`.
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

template <class Index, class Value, class Space>
struct owned_csr : result_pattern<Index, Space> {
  using view_type = const_csr_view<Index, Value, Space>;

  buffer<Value, Space> values;

  // Takes a const CSR view that has offsets.
  template <class Matrix>
  static owned_csr copy_of(const context& ctx, std::string_view call, const Matrix& A) {
    return {owned_csr::of(ctx, call, A), detail::clone_as<Value, Space>(ctx, call, A.values)};
  }

  // The same, but with values that are not set.
  template <class Matrix>
  static owned_csr with_pattern_of(const context& ctx, std::string_view call, const Matrix& A) {
    return {owned_csr::of(ctx, call, A), {ctx, A.num_entries}};
  }

  // From the running sums of the rows' lengths. The columns and values are not set. Waits.
  static owned_csr with_offsets(const context& ctx, std::string_view call, std::size_t cols,
                                const buffer<std::uint64_t, Space>& sums) {
    auto pattern = owned_csr::of_sums(ctx, call, "the number of entries in a matrix that it needs",
                                      cols, sums);
    const std::size_t entries = pattern.columns.size();
    return {std::move(pattern), {ctx, entries}};
  }

  [[nodiscard]] view_type view() const {
    const sparse_size own = this->size();
    return {own.rows,     own.cols, own.entries, whole(this->offsets), whole(this->columns),
            whole(values)};
  }

  [[nodiscard]] std::size_t bytes() const {
    return result_pattern<Index, Space>::bytes() + bytes_of(values);
  }

  void detach() {
    result_pattern<Index, Space>::detach();
    values.detach();
  }
};

}  // namespace spla::detail
