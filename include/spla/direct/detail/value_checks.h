// The checks of a sparse matrix's values that every factorization makes.
#pragma once

#include <spla/backend/common/search.h>
#include <spla/dense/detail/load.h>
#include <spla/direct/symbolic/symmetric_graph.h>
#include <spla/primitives/copy_elements.h>
#include <spla/primitives/for_each_entry.h>
#include <spla/triangular/empty_triangle.h>

#include <cmath>
#include <cstddef>
#include <optional>
#include <string_view>
#include <utility>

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

template <class T>
struct entry_is_not_finite {
  const T* values;
  triangle part;

  SPLA_HOST_DEVICE bool operator()(std::size_t k) const {
    return !is_finite(detail::read(values[k]));
  }

  SPLA_HOST_DEVICE bool operator()(std::size_t k, std::size_t row, std::size_t column) const {
    return (part == triangle::both || is_in_part(part, row, column)) && (*this)(k);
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

// Throws unless the part of an ordered CSR view is finite, and is not the empty one. Waits.
template <class View>
void require_finite_part(const context& ctx, std::string_view call, const View& A, triangle part) {
  const entry_is_not_finite<typename View::value_type> is_bad{A.values.raw_data(), part};
  // Looking at the values alone is several times as fast.
  const bool has_any =
      detail::find_first(ctx, space_of<View>{}, A.num_entries, is_bad) != A.num_entries;
  if (const auto at = has_any ? first_entry_where(ctx, A, is_bad) : std::nullopt) {
    const auto [i, j] = *at;
    fail_at(call, numerical_cause::not_finite, i, j, "A is not finite at (", i, ", ", j, ")");
  }
  if (is_empty_triangle(ctx, A, part)) fail_empty_triangle(call, part);
}

}  // namespace spla::detail
