// What a plan needs to know of the matrix that it is made from.
#pragma once

#include <spla/core/exception.h>
#include <spla/formats/csr_adapter.h>
#include <spla/formats/csr_matrix.h>

#include <cstdint>
#include <string_view>
#include <vector>

namespace spla::detail {

// The plan's index type for a matrix, and the view type that a plan with no copy keeps.
template <class Matrix>
struct plan_source {
  using index_type = typename Matrix::container::index_type;
  using view = input_t<Matrix>;
};

template <dense_operand Matrix>
struct plan_source<Matrix> {
  using index_type = std::int64_t;
  using view =
      const_csr_view<index_type, typename Matrix::value_type, typename Matrix::memory_space>;
};

// How the caller wrote the matrix, for error messages and for `update_values` to compare.
template <class View>
constexpr std::string_view spelling_of() {
  if constexpr (dense_operand<View>) {  // whose transposed view has the other order
    return by_rows<typename View::orientation> ? "a row-major A" : "a column-major A";
  } else if constexpr (!has_format<View, transposed_format>) {
    return "A";
  } else if constexpr (!View::is_flipped) {
    return "transposed(adjoint(A))";
  } else {
    return View::is_conjugated ? "adjoint(A)" : "transposed(A)";
  }
}

template <class View>
bool has_same_arrays(const View& a, const View& b) {
  const auto arrays_of = [](const View& view) {
    std::vector<footprint> arrays;
    visit_arrays([&](const auto& array) { arrays.push_back(footprint_of(array)); }, view);
    return arrays;
  };
  return arrays_of(a) == arrays_of(b);
}

}  // namespace spla::detail
