// What can be seen, before it is factored, of whether a sparse matrix is positive definite.
#pragma once

#include <spla/direct/detail/value_checks.h>

#include <cmath>
#include <cstddef>
#include <string_view>

namespace spla::detail {

template <class Index, class T>
struct keep_positive_diagonal {
  sparse_elements<Index, T> elements;
  double* diagonal;

  SPLA_HOST_DEVICE bool operator()(std::size_t row) const {
    diagonal[row] = spla::real(elements(row, row));
    return diagonal[row] <= 0;
  }
};

// Each entry is judged by its own two diagonal elements, which bound it, so that a few huge rows
// hide nothing.
template <class Index, class T>
struct entry_differs_from_mirror {
  sparse_elements<Index, T> elements;
  const double* diagonal;
  triangle part;
  double tolerance;

  SPLA_HOST_DEVICE bool operator()(std::size_t k, std::size_t row, std::size_t column) const {
    if (part != triangle::both && row != column) return false;
    const double gap =
        magnitude(detail::read(elements.values[k]) - spla::conj(elements(column, row)));
    return gap != 0 && gap > tolerance * std::sqrt(diagonal[row]) * std::sqrt(diagonal[column]);
  }
};

[[noreturn]] inline void fail_not_positive_definite(std::string_view call, std::size_t row,
                                                    std::string_view sign) {
  fail_at(call, numerical_cause::not_positive_definite, row, row,
          "A is not positive definite: ", sign, " of row ", row, " is not positive");
}

// Throws unless the part of an ordered CSR view is finite, is not the empty one, has a positive
// diagonal and is Hermitian to half its digits. Writes the diagonal. Waits.
template <class View>
void check_and_take_diagonal(const context& ctx, std::string_view call, const View& A,
                             triangle part,
                             const buffer<double, typename View::memory_space>& diagonal) {
  using index = typename View::index_type;
  using value = typename View::value_type;
  using space = typename View::memory_space;
  const sparse_elements<index, value> elements{
      {A.row_offsets.raw_data(), A.column_indices.raw_data()}, A.values.raw_data()};
  require_finite_part(ctx, call, A, part);
  const std::size_t row = detail::find_first(
      ctx, space{}, A.num_rows, keep_positive_diagonal<index, value>{elements, diagonal.data()});
  if (row != A.num_rows) fail_not_positive_definite(call, row, "the diagonal element");
  const entry_differs_from_mirror<index, value> differs{elements, diagonal.data(), part,
                                                        std::sqrt(epsilon<value>)};
  if (const auto at = first_entry_where(ctx, A, differs)) {
    fail_not_hermitian<value>(call, at->first, at->second);
  }
}

}  // namespace spla::detail
