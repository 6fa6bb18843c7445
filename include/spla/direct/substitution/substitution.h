// Takes the right-hand sides of a solve to the fronts, and the solutions back.
#pragma once

#include <spla/dense/detail/scaling.h>
#include <spla/direct/substitution/device_pass.h>
#include <spla/direct/substitution/host_pass.h>

#include <concepts>
#include <cstddef>
#include <type_traits>

namespace spla::detail {

// The fronts of a factor, and their order in a solve, as `substitute_pass` takes them.
template <class T, class Space>
using substitution_plan = std::conditional_t<std::same_as<Space, host_memory>, host_substitution<T>,
                                             device_substitution<T, Space>>;

// The powers of two by which b and x are multiplied on their way. A null list holds zeros.
struct side_scaling {
  const int* rows_of_b = nullptr;
  const int* rows_of_x = nullptr;
  const int* columns = nullptr;  // of b; those of x are divided again
};

template <class B, class T>
struct move_row_to_front {
  const front_row_id* places;
  scaled_block<B> from;
  std::size_t first;
  dense_block<T> work;

  SPLA_HOST_DEVICE void operator()(std::size_t row) const {
    for (std::size_t j = 0; j < work.cols; ++j) {
      detail::write(work(places[row], j), from.value(row, first + j));
    }
  }
};

template <class X, class T>
struct move_row_from_front {
  const front_row_id* places;
  dense_block<T> work;
  side_scaling scaling;
  std::size_t first;
  dense_block<X> to;

  SPLA_HOST_DEVICE void operator()(std::size_t row) const {
    for (std::size_t j = 0; j < work.cols; ++j) {
      const auto value =
          times_two_to(detail::cast<wide_t<T>>(work(places[row], j)),
                       shift_at(scaling.rows_of_x, row) - shift_at(scaling.columns, first + j));
      detail::write(to(row, first + j), to.conjugated ? spla::conj(value) : value);
    }
  }
};

// Puts some columns of b at a time into vectors of this length, calls solve(work), and takes x from
// them. x may be b itself. Does not wait.
template <class T, class Space, class X, class B, class Solve>
void through_front_rows(const context& ctx, std::size_t length, const front_row_id* places_of_b,
                        const front_row_id* places_of_x, const dense_block<X>& x,
                        const dense_block<const B>& b, const side_scaling& scaling,
                        const Solve& solve) {
  constexpr std::size_t most_at_once = 16;
  const buffer<T, Space> memory(ctx, length * lesser(b.cols, most_at_once));
  for (std::size_t first = 0; first < b.cols; first += most_at_once) {
    const dense_block<T> work =
        packed_block(memory.data(), length, lesser(b.cols - first, most_at_once));
    detail::clear_bytes(ctx, whole(memory));
    detail::for_each(
        ctx, Space{}, b.rows,
        move_row_to_front<B, T>{places_of_b, {b, scaling.rows_of_b, scaling.columns}, first, work});
    solve(work);
    detail::for_each(ctx, Space{}, x.rows,
                     move_row_from_front<X, T>{places_of_x, work, scaling, first, x});
  }
}

}  // namespace spla::detail
