// The inverse of the last level's matrix, by Gauss-Jordan elimination down its diagonal.
#pragma once

#include <spla/plan/solver_matrix.h>
#include <spla/precond/multigrid/rows.h>
#include <spla/relaxation/detail/smoother.h>

#include <cstddef>
#include <utility>

namespace spla::detail {

// Writes a row of inv(D) A densely. A row with a negligible diagonal becomes the identity's.
template <class Index, class T>
struct spread_scaled_row {
  csr_slots<Index, Index, T> A;
  const T* inverse_diagonal;
  std::size_t size;
  wide_t<T>* dense;  // zero beforehand

  SPLA_HOST_DEVICE void operator()(std::size_t row) const {
    for (std::size_t k = A.row_start(row); k < A.row_end(row); ++k) {
      dense[row * size + A.column(k)] += times<wide_t<T>>(inverse_diagonal[row], A.values[k]);
    }
    dense[row * size + row] = 1;
  }
};

// A pivot at rounding level, such as the last of a singular matrix, is replaced by its original
// diagonal entry. The inverse then stays definite, and of moderate size.
template <class T>
struct eliminate_pivot {
  static constexpr double negligible = precision<T>::is_single ? 1e-5 : 1e-11;
  using number = wide_t<T>;

  const number* from;
  number* to;
  std::size_t size;
  std::size_t p;
  const T* inverse_diagonal;
  const double* rounding;  // null if this is the finest level

  // The last pivot of a connected component accumulates the errors of all its rows.
  [[nodiscard]] SPLA_HOST_DEVICE double least_pivot() const {
    constexpr double never_rounding = 1e-2;
    const double error = rounding != nullptr ? rounding[p] * spla::abs(inverse_diagonal[p]) : 0;
    return greater(negligible, lesser(never_rounding, static_cast<double>(size) * error));
  }

  SPLA_HOST_DEVICE void operator()(std::size_t k) const {
    const std::size_t i = k / size;
    const std::size_t j = k % size;
    const number found = from[p * size + p];
    const number pivot = spla::abs(found) > least_pivot() ? found : number(1);
    const number scaled = (j == p ? number(1) : from[p * size + j]) / pivot;
    to[k] = i == p ? scaled : (j == p ? number() : from[k]) - from[i * size + p] * scaled;
  }
};

template <class Index, class T>
struct store_full_rows {
  const wide_t<T>* dense;
  const T* inverse_diagonal;
  std::size_t size;
  Index* offsets;
  Index* columns;
  T* values;

  SPLA_HOST_DEVICE void operator()(std::size_t k) const {
    if (k <= size) offsets[k] = static_cast<Index>(k * size);
    if (k == size * size) return;
    columns[k] = static_cast<Index>(k % size);
    values[k] = cast<T>(times<wide_t<T>>(dense[k], inverse_diagonal[k % size]));
  }
};

// Returns CSR with full rows, so that the V-cycle's sparse kernel can apply it.
template <class Index, class T, class Space>
owned_csr<Index, T, Space> coarsest_inverse(const context& ctx,
                                            const const_csr_view<Index, T, Space>& A,
                                            const inspected_rows<T, Space>& rows) {
  const buffer<T, Space>& inverse_diagonal = rows.inverse_diagonal;
  const std::size_t size = A.num_rows;
  const std::size_t count = size * size;
  buffer<wide_t<T>, Space> dense(ctx, count);
  buffer<wide_t<T>, Space> next(ctx, count);
  detail::clear_bytes(ctx, whole(dense));
  detail::for_each(
      ctx, Space{}, size,
      spread_scaled_row<Index, T>{slots_of(A), inverse_diagonal.data(), size, dense.data()});
  for (std::size_t p = 0; p < size; ++p) {
    detail::for_each(ctx, Space{}, count,
                     eliminate_pivot<T>{dense.data(), next.data(), size, p, inverse_diagonal.data(),
                                        rows.rounding.data()});
    std::swap(dense, next);
  }
  owned_csr<Index, T, Space> inverse{{size, size, {ctx, size + 1}, {ctx, count}}, {ctx, count}};
  detail::for_each(
      ctx, Space{}, count + 1,
      store_full_rows<Index, T>{dense.data(), inverse_diagonal.data(), size, inverse.offsets.data(),
                                inverse.columns.data(), inverse.values.data()});
  return inverse;
}

// The coarse solve that multiplies by that inverse.
template <class Index, class T, class Space>
class dense_inverse {
 public:
  dense_inverse(const context& ctx, const const_csr_view<Index, T, Space>& A,
                const inspected_rows<T, Space>& rows)
      : inverse_(detail::coarsest_inverse<Index>(ctx, A, rows)) {}

  void solve(const context& ctx, const T* b, T* x) const {
    detail::multiply_short_rows(ctx, Space{}, inverse_.view(), b, row_step<T>::product(x));
  }

  [[nodiscard]] std::size_t bytes() const { return inverse_.bytes(); }
  void detach() { inverse_.detach(); }

 private:
  owned_csr<Index, T, Space> inverse_;
};

}  // namespace spla::detail
