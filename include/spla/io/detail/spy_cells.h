// Lays a coarse grid over a matrix, and finds the cells that hold an entry.
#pragma once

#include <spla/detail/copy_elements.h>
#include <spla/detail/for_each_entry.h>
#include <spla/detail/structure.h>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>

namespace spla::detail {

// One side of the grid. Its last cell may span fewer indices than the others.
struct spy_axis {
  std::size_t size;
  std::size_t span;
  std::size_t cells;

  spy_axis(std::size_t indices, std::size_t resolution)
      : size(indices),
        span(greater<std::size_t>(ceil_div(indices, resolution), 1)),
        cells(ceil_div(indices, span)) {}
};

struct mark_cell {
  spy_axis down;
  spy_axis across;
  std::uint8_t* marks;

  // Threads may meet in a cell, but all store the same byte.
  template <class Value>
  SPLA_HOST_DEVICE void operator()(std::size_t /*slot*/, std::size_t row, std::size_t column,
                                   const Value& /*value*/) const {
    const std::size_t cell = row / down.span * across.cells + column / across.span;
#if defined(__CUDA_ARCH__)
    marks[cell] = 1;
#else
    const std::atomic_ref<std::uint8_t> mark(marks[cell]);
    if (mark.load(std::memory_order_relaxed) == 0) mark.store(1, std::memory_order_relaxed);
#endif
  }
};

template <class Elements>
struct mark_nonzero {
  Elements elements;
  mark_cell mark;

  SPLA_HOST_DEVICE void operator()(std::size_t k) const {
    const auto value = detail::read(elements[k]);
    if (value != 0) mark(k, k / elements.width, k % elements.width, value);
  }
};

// One byte for each cell, row by row. Takes a const view. Waits.
template <class Matrix>
buffer<std::uint8_t, host_memory> occupied_cells(const context& ctx, std::string_view call,
                                                 const Matrix& matrix, spy_axis down,
                                                 spy_axis across) {
  using space = typename Matrix::memory_space;
  buffer<std::uint8_t, space> marks(ctx, down.cells * across.cells);
  detail::clear_bytes(ctx, whole(marks));
  const mark_cell mark{down, across, marks.data()};
  if constexpr (dense_matrix<Matrix>) {
    auto elements = detail::flat_elements<row_major>(matrix);
    detail::for_each(ctx, space{}, matrix.num_entries,
                     mark_nonzero<decltype(elements)>{elements, mark});
  } else {
    require_no_fault(call, structure_fault(ctx, matrix));
    detail::for_each_entry(ctx, space{}, slots_of(matrix), mark);
  }
  return detail::convert_buffer<std::uint8_t, host_memory>(ctx, call, std::move(marks));
}

}  // namespace spla::detail
