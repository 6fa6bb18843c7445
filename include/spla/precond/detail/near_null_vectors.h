// Vectors that a matrix takes to zero, or nearly.
#pragma once

#include <spla/primitives/copy_elements.h>

#include <cstddef>
#include <string_view>

namespace spla::detail {

// Stored by rows. With no elements it stands for one vector of ones.
template <class T, class Space>
struct near_null_vectors {
  buffer<T, Space> elements;
  std::size_t count = 1;
};

template <class T>
struct is_not_finite_element {
  const T* elements;

  SPLA_HOST_DEVICE bool operator()(std::size_t k) const { return !detail::is_finite(elements[k]); }
};

// Copies and checks the caller's near-null vectors, from either memory space. Waits.
template <class T, class Space, class Vectors>
near_null_vectors<T, Space> copy_near_null(const context& ctx, std::string_view call,
                                           const char* name, std::size_t rows,
                                           const Vectors& given) {
  constexpr std::size_t most_vectors = 32;
  const auto view = detail::input_of(call, given);
  std::size_t count = 1;
  std::size_t length = element_count(view);
  if constexpr (dense_operand<Vectors>) {
    count = view.num_cols;
    length = view.num_rows;
  }
  if (length != rows || count == 0 || count > most_vectors) {
    fail(call, "the ", name, " is ", length, " x ", count, " but must have A's ", rows,
         " rows and 1 to ", most_vectors, " columns");
  }
  near_null_vectors<T, Space> copy{{ctx, rows * count}, count};
  if constexpr (dense_operand<Vectors>) {
    detail::copy_elements(
        ctx, call, view, dense_view<T, Space, row_major>(rows, count, count, whole(copy.elements)));
  } else {
    detail::copy_elements(ctx, call, view, whole(copy.elements));
  }
  const std::size_t bad = detail::find_first(ctx, Space{}, copy.elements.size(),
                                             is_not_finite_element<T>{copy.elements.data()});
  if (bad != copy.elements.size()) {
    fail_at(call, numerical_cause::not_finite, bad / count, bad % count, "element (", bad / count,
            ", ", bad % count, ") of the ", name, " is not finite");
  }
  return copy;
}

}  // namespace spla::detail
