// Jacobi steps on the fine unknowns and on the coarse ones in turn. An ideal restriction leaves
// error only at fine unknowns, so those get most of the steps.
#pragma once

#include <spla/backend/common/search.h>
#include <spla/graph/detail/adjacency.h>
#include <spla/relaxation/detail/smoother.h>

#include <cstddef>
#include <utility>

namespace spla::detail {

// A row that is not diagonally dominant is damped until its step is stable.
template <class Index, class T>
struct split_step_sizes {
  csr_slots<Index, Index, T> A;
  const vertex_t<Index>* numbers;
  T* of_fine;  // the inverse of the diagonal beforehand
  T* of_coarse;

  SPLA_HOST_DEVICE void operator()(std::size_t row) const {
    real_t<T> disk = 0;
    for (std::size_t k = A.row_start(row); k < A.row_end(row); ++k)
      disk += spla::abs(A.values[k] * of_fine[row]);
    if (disk > 100) disk = disk_in_any_units(row);
    const T size = of_fine[row] / greater(real_t<T>(1), disk / 2);
    const bool is_fine = numbers == nullptr || numbers[row] == no_vertex<vertex_t<Index>>;
    of_fine[row] = is_fine ? size : T();
    of_coarse[row] = is_fine ? T() : size;
  }

  // An entry may be huge only for the unit of its column. With its mirror image it forms a ratio to
  // the two diagonal entries that no unit changes. An entry with no such image stands in for it.
  [[nodiscard]] SPLA_HOST_DEVICE real_t<T> disk_in_any_units(std::size_t row) const {
    const auto size_at = [&](std::size_t i, std::size_t j) {
      const auto place = find_column(A.columns, A.row_start(i), A.row_end(i), j);
      return place.is_present ? spla::abs(A.values[place.entry]) : real_t<T>();
    };
    real_t<T> disk = 0;
    for (std::size_t k = A.row_start(row); k < A.row_end(row); ++k) {
      const real_t<T> own = spla::abs(A.values[k] * of_fine[row]);
      const real_t<T> mirror = size_at(A.column(k), row);
      const real_t<T> back =
          (mirror > 0 ? mirror : spla::abs(A.values[k])) / size_at(A.column(k), A.column(k));
      disk += static_cast<real_t<T>>(::fmin(double{own}, ::sqrt(double{own} * back)));
    }
    return disk;
  }
};

// As `chebyshev_smoother`.
template <class T, class Space>
class split_smoother {
 public:
  split_smoother() = default;

  // `numbers` are a splitting's, or null if all unknowns are fine.
  template <class Matrix, class Index = typename Matrix::index_type>
  split_smoother(const context& ctx, const Matrix& A, buffer<T, Space> inverse_diagonal,
                 const vertex_t<Index>* numbers)
      : of_fine_(std::move(inverse_diagonal)), of_coarse_(ctx, A.num_rows) {
    detail::for_each(
        ctx, Space{}, A.num_rows,
        split_step_sizes<Index, T>{slots_of(A), numbers, of_fine_.data(), of_coarse_.data()});
  }

  template <class Matrix>
  void before(const context& ctx, const Matrix& /*A*/, const T* b, T*& x, T*& /*spare*/) const {
    detail::for_each(ctx, Space{}, of_fine_.size(),
                     row_step<T>::jacobi(x, nullptr, 1, of_fine_.data(), b));
  }

  template <class Matrix>
  void after(const context& ctx, const Matrix& A, const T* b, T*& x, T*& spare) const {
    for (const T* sizes : {of_fine_.data(), of_fine_.data(), of_coarse_.data()}) {
      A.multiply_fused(ctx, x, row_step<T>::jacobi(spare, x, 1, sizes, b));
      std::swap(x, spare);
    }
  }

  [[nodiscard]] std::size_t bytes() const { return bytes_of(of_fine_, of_coarse_); }

  void detach() {
    of_fine_.detach();
    of_coarse_.detach();
  }

 private:
  buffer<T, Space> of_fine_;  // zero at coarse unknowns
  buffer<T, Space> of_coarse_;
};

}  // namespace spla::detail
