// Checks what a caller gives a hierarchy besides the matrix.
#pragma once

#include <spla/precond/aggregation/detail/tentative.h>
#include <spla/precond/aggregation/options.h>

#include <cmath>
#include <cstddef>
#include <string_view>

namespace spla::detail {

template <class X>
concept vector_or_columns = vector_operand<X> || dense_matrix<X>;

inline precond::aggregation::multigrid_options checked_options(
    std::string_view call, const precond::aggregation::multigrid_options& options) {
  const auto require_within = [&](const char* name, std::size_t given, std::size_t least,
                                  std::size_t most) {
    if (given < least || given > most) {
      fail(call, name, " is ", given, " but must be from ", least, " to ", most);
    }
  };
  const double threshold = options.strength_threshold.value_or(0);
  if (std::isnan(threshold) || threshold < 0 || threshold > 1) {
    fail(call, "strength_threshold must be from 0 to 1");
  }
  require_within("smoother_degree", options.smoother_degree, 1, 8);
  require_within("coarsest_rows", options.coarsest_rows, 0, 4096);
  require_at_least_one(call, "max_levels", options.max_levels);
  return options;
}

template <class T>
struct is_not_finite_element {
  const T* elements;

  SPLA_HOST_DEVICE bool operator()(std::size_t k) const { return !detail::is_finite(elements[k]); }
};

// Takes them from either memory space. Waits.
template <class T, class Space, class Vectors>
near_null_vectors<T, Space> copy_near_null(const context& ctx, std::string_view call,
                                           std::size_t rows, const Vectors& given) {
  constexpr std::size_t most_vectors = 32;
  const auto view = detail::input_of(call, given);
  std::size_t count = 1;
  std::size_t length = element_count(view);
  if constexpr (dense_matrix<Vectors>) {
    count = view.num_cols;
    length = view.num_rows;
  }
  if (length != rows || count == 0 || count > most_vectors) {
    fail(call, "the near-null space is ", length, " x ", count, " but must have A's ", rows,
         " rows and 1 to ", most_vectors, " columns");
  }
  near_null_vectors<T, Space> copy{{ctx, rows * count}, count};
  if constexpr (dense_matrix<Vectors>) {
    detail::copy_elements(
        ctx, call, view, dense_view<T, Space, row_major>(rows, count, count, whole(copy.elements)));
  } else {
    detail::copy_elements(ctx, call, view, whole(copy.elements));
  }
  const std::size_t bad = detail::find_first(ctx, Space{}, copy.elements.size(),
                                             is_not_finite_element<T>{copy.elements.data()});
  if (bad != copy.elements.size()) {
    fail_at(call, numerical_cause::not_finite, bad / count, bad % count, "element (", bad / count,
            ", ", bad % count, ") of the near-null space is not finite");
  }
  return copy;
}

}  // namespace spla::detail
