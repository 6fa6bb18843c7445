// The right-hand sides of a solve. Each has an element for every front row, whose value moves up
// the tree on the way forward, and down it on the way back.
#pragma once

#include <spla/dense/detail/scaling.h>
#include <spla/direct/symbolic/front_team.h>
#include <spla/direct/symbolic/front_tree.h>

#include <cstddef>
#include <cstdint>

namespace spla::detail {

template <class T>
struct front_vectors {
  T* elements;
  std::size_t front_rows;

  [[nodiscard]] SPLA_HOST_DEVICE T* operator[](std::size_t column) const {
    return elements + column * front_rows;
  }
};

// Forward, a front row takes what its children have left; backward, a row of an update takes its
// parent's.
template <class T>
struct pass_row_along {
  front_lists lists;
  front_vectors<T> work;
  std::size_t first_row;
  std::size_t count;
  bool is_forward;

  SPLA_HOST_DEVICE void operator()(std::size_t task) const {
    const std::size_t column = task < count ? 0 : task / count;
    const std::size_t front_row = first_row + (task - column * count);
    T* const w = work[column];
    if (is_forward) {
      T sum = w[front_row];
      for (auto k = lists.source_starts[front_row]; k < lists.source_starts[front_row + 1]; ++k) {
        sum += w[lists.sources[k]];
      }
      w[front_row] = sum;
    } else if (const front_row_id above = lists.row_in_parent[front_row]; above > front_row) {
      w[front_row] = w[above];
    }
  }
};

template <class T, class Space>
void pass_rows_along(const context& ctx, const front_tree<Space>& tree, const front_stage& stage,
                     const dense_block<T>& work, bool is_forward) {
  const std::size_t first = tree.schedule.rows_before(stage.first);
  const std::size_t count = tree.schedule.rows_before(stage.end) - first;
  detail::for_each(
      ctx, stage_runner(Space{}), count * work.cols,
      pass_row_along<T>{tree.lists(), {work.data, work.pitch}, first, count, is_forward});
}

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
