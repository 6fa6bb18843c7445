// Checks and small operations on dense operands, shared by the products and the solves.
#pragma once

#include <spla/backend/cuda/dense_copy.h>
#include <spla/backend/host/dense_copy.h>
#include <spla/core/buffer.h>
#include <spla/primitives/copy_elements.h>
#include <spla/views/dense_block.h>
#include <spla/views/overlap.h>

#include <cstddef>
#include <string_view>

namespace spla::detail {

template <columns_operand X>
std::size_t rows_of(const X& x) {
  if constexpr (dense_operand<X>) {
    return x.num_rows;
  } else {
    return std::size(x);
  }
}

template <columns_operand X>
std::size_t cols_of(const X& x) {
  if constexpr (dense_operand<X>) {
    return x.num_cols;
  } else {
    return 1;
  }
}

template <columns_operand X>
void require_shape(std::string_view call, std::string_view name, const X& x, std::size_t rows,
                   std::size_t cols) {
  if (rows_of(x) == rows && cols_of(x) == cols) return;
  if (!dense_operand<X> && cols == 1) {
    fail(call, name, " has ", rows_of(x), " elements but must have ", rows);
  }
  fail(call, name, " is ", rows_of(x), " x ", cols_of(x), " but must be ", rows, " x ", cols);
}

// Calls overwrite(result). An `array2d` of another shape is replaced, only if that succeeds.
template <class Result, class Overwrite>
void overwrite_as(const context& ctx, Result& result, std::size_t rows, std::size_t cols,
                  const Overwrite& overwrite) {
  if constexpr (dense_operand<Result> && owner<Result> && !std::is_const_v<Result>) {
    if (result.num_rows != rows || result.num_cols != cols) {
      Result replacement(ctx, rows, cols);
      overwrite(replacement);
      result.swap(replacement);
      return;
    }
  }
  overwrite(result);
}

// A matrix that is stored by columns, in storage that only ever grows.
template <class T, class Space>
class dense_storage {
 public:
  // LAPACK hands rows to OpenBLAS's complex gemv, which in 0.3.21 reads one stride too far.
  static constexpr std::size_t spare_columns =
      complex_value<T> && std::same_as<Space, host_memory> ? 1 : 0;

  dense_storage() = default;
  dense_storage(const context& ctx, std::size_t rows, std::size_t cols) {
    reshape(ctx, rows, cols);
  }

  dense_storage(buffer<T, Space> storage, std::size_t rows, std::size_t cols, std::size_t pitch)
      : storage_(std::move(storage)), rows_(rows), cols_(cols), pitch_(pitch) {}

  // The elements are left undefined.
  void reshape(const context& ctx, std::size_t rows, std::size_t cols) {
    const std::size_t size = checked_product("dense", rows, cols + spare_columns);
    if (storage_.size() < size) storage_ = {ctx, size};
    rows_ = rows;
    cols_ = cols;
    pitch_ = rows;
  }

  // As `reshape`, for storage that outlives the call.
  void reshape_to_keep(const context& ctx, std::size_t rows, std::size_t cols) {
    reshape(ctx, rows, cols);
    storage_.detach();
  }

  [[nodiscard]] dense_block<T> block() const {
    const bool moved_from = storage_.size() == 0 && rows_ != 0 && cols_ != 0;
    if (moved_from) return {};
    return {storage_.data(), rows_, cols_, greater<std::size_t>(pitch_, 1)};
  }
  [[nodiscard]] std::size_t rows() const { return block().rows; }
  [[nodiscard]] std::size_t cols() const { return block().cols; }
  [[nodiscard]] dense_block<const T> input() const { return block().read_only(); }
  [[nodiscard]] auto view() const { return view_of_block<Space>(input()); }

 private:
  buffer<T, Space> storage_;
  std::size_t rows_ = 0;
  std::size_t cols_ = 0;
  std::size_t pitch_ = 0;
};

template <class T>
struct set_diagonal {
  dense_block<T> matrix;
  compute_t<T> diagonal;

  SPLA_HOST_DEVICE void operator()(std::size_t i, std::size_t j) const {
    detail::write(matrix(i, j), i == j ? diagonal : compute_t<T>());
  }
};

// Zeros, with `diagonal` on the diagonal.
template <class Space, class T>
void make_diagonal(const context& ctx, Space space, dense_block<T> matrix, compute_t<T> diagonal) {
  detail::for_each_element(ctx, space, matrix.rows, matrix.cols, set_diagonal<T>{matrix, diagonal});
}

template <class T>
struct copy_upper_triangle {
  dense_block<const T> from;
  dense_block<T> to;

  SPLA_HOST_DEVICE void operator()(std::size_t i, std::size_t j) const {
    detail::write(to(i, j), i <= j ? from.value(i, j) : compute_t<T>());
  }
};

// The two may be the same elements.
template <class Space, class T>
void keep_upper_triangle(const context& ctx, Space space, dense_block<const T> from,
                         dense_block<T> to) {
  detail::for_each_element(ctx, space, to.rows, to.cols, copy_upper_triangle<T>{from, to});
}

}  // namespace spla::detail
