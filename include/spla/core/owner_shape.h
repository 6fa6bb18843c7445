// The shape of a matrix that owns its arrays. A move leaves 0 x 0 behind, like the arrays.
#pragma once

#include <cstddef>
#include <utility>

namespace spla::detail {

struct owner_shape {
  std::size_t num_rows = 0;
  std::size_t num_cols = 0;
  std::size_t num_entries = 0;

  owner_shape() = default;
  owner_shape(std::size_t rows, std::size_t cols, std::size_t entries)
      : num_rows(rows), num_cols(cols), num_entries(entries) {}
  owner_shape(const owner_shape&) = default;
  owner_shape& operator=(const owner_shape&) = default;
  ~owner_shape() = default;

  owner_shape(owner_shape&& other) noexcept { *this = std::move(other); }
  owner_shape& operator=(owner_shape&& other) noexcept {
    num_rows = std::exchange(other.num_rows, 0);
    num_cols = std::exchange(other.num_cols, 0);
    num_entries = std::exchange(other.num_entries, 0);
    return *this;
  }
};

template <class Matrix>
bool has_shape(const Matrix& matrix, std::size_t rows, std::size_t cols) {
  return matrix.num_rows == rows && matrix.num_cols == cols;
}

}  // namespace spla::detail
