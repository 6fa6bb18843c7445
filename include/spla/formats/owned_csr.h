// CSR arrays that a solver keeps for itself. Unlike a `csr_matrix`, freeing them does not wait
// until they are detached.
#pragma once

#include <spla/formats/ordered_csr.h>

#include <string_view>
#include <utility>

namespace spla::detail {

template <class Index, class Value, class Space>
struct owned_csr : result_pattern<Index, Space> {
  using view_type = const_csr_view<Index, Value, Space>;

  buffer<Value, Space> values;

  // Takes a const CSR view that has offsets.
  template <class Matrix>
  static owned_csr copy_of(const context& ctx, std::string_view call, const Matrix& A) {
    return {{A.num_rows, A.num_cols, detail::clone_as<Index, Space>(ctx, call, A.row_offsets),
             detail::clone_as<Index, Space>(ctx, call, A.column_indices)},
            detail::clone_as<Value, Space>(ctx, call, A.values)};
  }

  [[nodiscard]] view_type view() const {
    const sparse_size own = this->size();
    return {own.rows,     own.cols, own.entries, whole(this->offsets), whole(this->columns),
            whole(values)};
  }

  void detach() {
    result_pattern<Index, Space>::detach();
    values.detach();
  }
};

}  // namespace spla::detail
