// What can be seen of a sparse matrix's values before it is factored.
#pragma once

#include <spla/backend/common/search.h>
#include <spla/dense/detail/load.h>
#include <spla/direct/symbolic/symmetric_graph.h>
#include <spla/primitives/copy_elements.h>
#include <spla/primitives/for_each_entry.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

namespace spla::detail {

template <class Index, class T>
struct sparse_elements {
  row_search<Index> pattern;
  const T* values;

  SPLA_HOST_DEVICE compute_t<T> operator()(std::size_t row, std::size_t column) const {
    const column_place found = pattern(row, column);
    return found.is_present ? detail::read(values[found.entry]) : compute_t<T>();
  }
};

template <class Index, class T>
struct keep_positive_diagonal {
  sparse_elements<Index, T> elements;
  double* diagonal;

  SPLA_HOST_DEVICE bool operator()(std::size_t row) const {
    diagonal[row] = spla::real(elements(row, row));
    return diagonal[row] <= 0;
  }
};

template <class T>
struct entry_is_not_finite {
  const T* values;
  triangle part;

  SPLA_HOST_DEVICE bool operator()(std::size_t k, std::size_t row, std::size_t column) const {
    return (part == triangle::both || is_in_part(part, row, column)) &&
           std::isinf(magnitude(detail::read(values[k])));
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

// The row and column of the first entry that satisfies predicate(k, row, column). Waits.
template <class View, class Predicate>
std::optional<std::pair<std::size_t, std::size_t>> first_entry_where(const context& ctx,
                                                                     const View& A,
                                                                     const Predicate& predicate) {
  const typename View::memory_space space;
  const auto slots = slots_of(A);
  if (!detail::any_entry(ctx, space, slots, predicate)) return std::nullopt;
  const std::size_t k = detail::find_first(
      ctx, space, slots.count, run_has_match<decltype(slots), Predicate, 1>{slots, predicate});
  const auto offsets = clone_as<std::size_t, host_memory>(ctx, "copy", A.row_offsets);
  return {{count_at_most(offsets.data() + 1, A.num_rows, k),
           static_cast<std::size_t>(element_at(ctx, A.column_indices, k))}};
}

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
  if (const auto at =
          first_entry_where(ctx, A, entry_is_not_finite<value>{elements.values, part})) {
    const auto [i, j] = *at;
    fail_at(call, numerical_cause::not_finite, i, j, "A is not finite at (", i, ", ", j, ")");
  }
  if (is_empty_triangle(ctx, A, part)) fail_empty_triangle(call, part);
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
