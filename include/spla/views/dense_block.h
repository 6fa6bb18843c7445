// A dense matrix as BLAS takes it. The layout is a run-time flag, so both share one instantiation.
#pragma once

#include <spla/core/scalar.h>
#include <spla/core/triangle.h>
#include <spla/views/operand.h>

#include <cstddef>

namespace spla::detail {

template <class T>
struct dense_block {
  T* data = nullptr;
  std::size_t rows = 0;
  std::size_t cols = 0;
  std::size_t pitch = 1;
  bool transposed = false;  // stored by rows
  bool conjugated = false;  // BLAS takes this only together with `transposed`

  [[nodiscard]] SPLA_HOST_DEVICE T& operator()(std::size_t i, std::size_t j) const {
    return data[transposed ? i * pitch + j : j * pitch + i];
  }

  [[nodiscard]] SPLA_HOST_DEVICE compute_t<T> value(std::size_t i, std::size_t j) const {
    return conjugated ? spla::conj(detail::read((*this)(i, j))) : detail::read((*this)(i, j));
  }

  [[nodiscard]] bool empty() const { return rows == 0 || cols == 0; }

  [[nodiscard]] SPLA_HOST_DEVICE dense_block part(std::size_t i, std::size_t j, std::size_t height,
                                                  std::size_t width) const {
    T* const first = height == 0 || width == 0 ? data : &(*this)(i, j);
    return {first, height, width, pitch, transposed, conjugated};
  }

  [[nodiscard]] dense_block top(std::size_t height) const { return part(0, 0, height, cols); }

  [[nodiscard]] SPLA_HOST_DEVICE dense_block flipped() const {
    return {data, cols, rows, pitch, !transposed, conjugated};
  }

  [[nodiscard]] SPLA_HOST_DEVICE dense_block adjoint() const {
    return {data, cols, rows, pitch, !transposed, !conjugated};
  }

  // The distance between the elements of a column.
  [[nodiscard]] std::size_t step() const { return transposed ? pitch : 1; }

  [[nodiscard]] dense_block<const T> read_only() const {
    return {data, rows, cols, pitch, transposed, conjugated};
  }
};

template <class T>
dense_block<T> packed_block(T* data, std::size_t rows, std::size_t cols) {
  return {data, rows, cols, greater<std::size_t>(rows, 1)};
}

// A dense matrix, or a vector as one column.
template <class View>
dense_block<typename View::element_type> block_of(const View& view) {
  if constexpr (dense_operand<View>) {
    return {view.values.raw_data(), view.num_rows, view.num_cols,
            greater<std::size_t>(view.pitch, 1), by_rows<typename View::orientation>};
  } else if constexpr (View::is_contiguous) {
    return packed_block(view.raw_data(), view.size(), 1);
  } else {
    return {view.raw_data(), view.size(), 1, view.stride(), true};
  }
}

// The block must be stored by columns.
template <class Space, class T>
dense_view<T, Space, column_major> view_of_block(const dense_block<T>& block) {
  const std::size_t extent = block.empty() ? 0 : (block.cols - 1) * block.pitch + block.rows;
  return {block.rows, block.cols, block.pitch, array_view<T, Space>(block.data, extent)};
}

}  // namespace spla::detail
