// The inverse of the last level's matrix, by Gauss-Jordan elimination. A Hermitian matrix takes its
// pivots down the diagonal, and any other by a search of each column.
#pragma once

#include <spla/graph/detail/sort_vertices.h>
#include <spla/plan/solver_matrix.h>
#include <spla/precond/multigrid/rows.h>
#include <spla/relaxation/detail/smoother.h>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <utility>

namespace spla::detail {

// Writes a row of A densely, divided by its diagonal or, for pivoting, by its largest element. A
// row with a negligible diagonal becomes the identity's, with a scale of zero.
template <class Index, class T>
struct spread_scaled_row {
  csr_slots<Index, Index, T> A;
  const T* inverse_diagonal;
  bool pivots;
  std::size_t size;
  wide_t<T>* dense;  // zero beforehand
  wide_t<T>* scales;

  SPLA_HOST_DEVICE void operator()(std::size_t row) const {
    wide_t<T>* const own = dense + row * size;
    for (std::size_t k = A.row_start(row); k < A.row_end(row); ++k)
      own[A.column(k)] += times<wide_t<T>>(inverse_diagonal[row], A.values[k]);
    own[row] = 1;
    double largest = 1;
    for (std::size_t j = 0; pivots && j < size; ++j) largest = greater(largest, spla::abs(own[j]));
    for (std::size_t j = 0; pivots && j < size; ++j) own[j] /= largest;
    scales[row] = cast<wide_t<T>>(inverse_diagonal[row]) / largest;
  }
};

// Moves the largest element of column p, among the rows from p on, to `rows[p]`. Ties go to the
// first, and sizes are compared in float, which is near enough.
template <class Number>
struct choose_pivot_row {
  static constexpr std::uint32_t team_size = 256;

  const Number* dense;
  std::size_t size;
  std::size_t p;
  std::uint32_t* rows;

  template <class Team>
  SPLA_HOST_DEVICE void operator()(const Team& team) const {
    std::uint32_t best = UINT32_MAX;  // falls as the size rises
    std::uint32_t place = UINT32_MAX;
    for (std::size_t i = p + team.member; i < size; i += Team::size) {
      const auto element = static_cast<float>(spla::abs(dense[rows[i] * size + p]));
      std::uint32_t bits = 0;
      memcpy(&bits, &element, sizeof(bits));
      if (place != UINT32_MAX && ~bits >= best) continue;
      best = ~bits;
      place = static_cast<std::uint32_t>(i);
    }
    const bool is_best = team.least(best) == best;
    place = team.least(is_best ? place : UINT32_MAX);
    if (team.member != 0) return;
    const std::uint32_t chosen = rows[place];
    rows[place] = rows[p];
    rows[p] = chosen;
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
  const std::uint32_t* rows;  // of each column's pivot
  const number* scales;
  const double* rounding;  // null if this is the finest level

  // The last pivot of a connected component accumulates the errors of all its rows.
  [[nodiscard]] SPLA_HOST_DEVICE double least_pivot() const {
    constexpr double never_rounding = 1e-2;
    const double error = rounding != nullptr ? rounding[rows[p]] * spla::abs(scales[rows[p]]) : 0;
    return greater(negligible, lesser(never_rounding, static_cast<double>(size) * error));
  }

  SPLA_HOST_DEVICE void operator()(std::size_t k) const {
    const std::size_t i = k / size;
    const std::size_t j = k % size;
    const std::size_t row = rows[p];
    const number found = from[row * size + p];
    const number pivot = spla::abs(found) > least_pivot() ? found : number(1);
    const number scaled = (j == p ? number(1) : from[row * size + j]) / pivot;
    to[k] = i == row ? scaled : (j == p ? number() : from[k]) - from[i * size + p] * scaled;
  }
};

template <class Index, class T>
struct store_full_rows {
  const wide_t<T>* dense;
  const std::uint32_t* rows;
  const wide_t<T>* scales;
  std::size_t size;
  Index* offsets;
  Index* columns;
  T* values;

  SPLA_HOST_DEVICE void operator()(std::size_t k) const {
    if (k <= size) offsets[k] = static_cast<Index>(k * size);
    if (k == size * size) return;
    const std::size_t column = rows[k % size];
    columns[k] = static_cast<Index>(column);
    values[k] = cast<T>(dense[rows[k / size] * size + k % size] * scales[column]);
  }
};

// Returns CSR with full rows, so that the V-cycle's sparse kernel can apply it.
template <class Index, class T, class Space>
owned_csr<Index, T, Space> coarsest_inverse(const context& ctx,
                                            const const_csr_view<Index, T, Space>& A,
                                            const inspected_rows<T, Space>& rows, bool pivots) {
  const std::size_t size = A.num_rows;
  const std::size_t count = size * size;
  buffer<wide_t<T>, Space> dense(ctx, count);
  buffer<wide_t<T>, Space> next(ctx, count);
  const buffer<wide_t<T>, Space> scales(ctx, size);
  detail::clear_bytes(ctx, whole(dense));
  detail::for_each(ctx, Space{}, size,
                   spread_scaled_row<Index, T>{slots_of(A), rows.inverse_diagonal.data(), pivots,
                                               size, dense.data(), scales.data()});
  const buffer<std::uint32_t, Space> order(ctx, size);
  detail::for_each(ctx, Space{}, size, list_vertex<std::uint32_t>{order.data()});
  for (std::size_t p = 0; p < size; ++p) {
    if (pivots) {
      detail::for_each_team(ctx, Space{}, 1,
                            choose_pivot_row<wide_t<T>>{dense.data(), size, p, order.data()});
    }
    detail::for_each(ctx, Space{}, count,
                     eliminate_pivot<T>{dense.data(), next.data(), size, p, order.data(),
                                        scales.data(), rows.rounding.data()});
    std::swap(dense, next);
  }
  owned_csr<Index, T, Space> inverse{{size, size, {ctx, size + 1}, {ctx, count}}, {ctx, count}};
  detail::for_each(ctx, Space{}, count + 1,
                   store_full_rows<Index, T>{dense.data(), order.data(), scales.data(), size,
                                             inverse.offsets.data(), inverse.columns.data(),
                                             inverse.values.data()});
  return inverse;
}

// The coarse solve that multiplies by that inverse.
template <class Index, class T, class Space>
class dense_inverse {
 public:
  dense_inverse(const context& ctx, const const_csr_view<Index, T, Space>& A,
                const inspected_rows<T, Space>& rows, bool pivots)
      : inverse_(detail::coarsest_inverse<Index>(ctx, A, rows, pivots)) {}

  void solve(const context& ctx, const T* b, T* x) const {
    detail::multiply_short_rows(ctx, Space{}, inverse_.view(), b, row_step<T>::product(x));
  }

  [[nodiscard]] std::size_t bytes() const { return inverse_.bytes(); }
  void detach() { inverse_.detach(); }

 private:
  owned_csr<Index, T, Space> inverse_;
};

}  // namespace spla::detail
