// The pseudo-inverse of a matrix whose rows or columns differ greatly in size, after Peters and
// Wilkinson.
//
// Scaling rows changes the least-squares solution, and scaling columns changes which solution has
// least norm, so neither is allowed. Elimination with complete pivoting gives A = L D U, where D
// absorbs the sizes and L and U are well conditioned. Then A^+ = U^+ D^-1 L^+.
#pragma once

#include <spla/dense/detail/householder.h>
#include <spla/dense/detail/refinement.h>
#include <spla/primitives/copy_elements.h>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <utility>
#include <vector>

namespace spla::detail {

// The elements are stored equilibrated, but compared by their unscaled sizes.
template <class T>
struct pivot_candidate {
  scaled_block<T> rest;

  SPLA_HOST_DEVICE best_place operator()(std::size_t i, std::size_t j) const {
    const double size = magnitude(rest.block.value(i, j));
    if (size == 0) return {};
    std::uint64_t bits = 0;  // they rise as the logarithm does, and by 2^52 for each doubling
    memcpy(&bits, &size, sizeof(bits));
    return {static_cast<double>(bits) * 0x1p-52 - rest.shift(i, j), i, j};
  }
};

// One elimination step. `terms` sums the magnitudes that each element was computed from.
template <class T>
struct elimination_step {
  dense_block<T> rest;
  dense_block<double> terms;
  std::size_t row;
  std::size_t column;
  double tolerance;

  // An element that has cancelled to rounding error is set to zero. Otherwise the error in a large
  // row could be chosen as a pivot over the true values of small rows.
  SPLA_HOST_DEVICE void operator()(std::size_t i, std::size_t j) const {
    if (i == row || j == column) return;
    const T multiple = rest(i, column) / rest(row, column);
    const T taken = multiple * rest(row, j);
    if (taken == T()) return;
    const double down = magnitude(multiple);
    const double across = magnitude(rest(row, j)) / magnitude(rest(row, column));
    terms(i, j) += magnitude(taken);
    const double noise = terms(i, j) + down * terms(row, j) +
                         across * (terms(i, column) + down * terms(row, column));
    const T left = rest(i, j) - taken;
    rest(i, j) = magnitude(left) <= tolerance * noise ? T() : left;
  }
};

// Moves the pivot's column, unscaled, to a column of L; given adjoints, moves its row to U.
template <class T>
struct take_pivot_line {
  dense_block<T> rest;
  const int* shifts;
  std::size_t row;
  std::size_t column;
  T* line;

  SPLA_HOST_DEVICE void operator()(std::size_t i) const {
    line[i] =
        times_two_to(rest.value(i, column) / rest.value(row, column), shifts[row] - shifts[i]);
    if (i != row) rest(i, column) = T();
  }
};

template <class T>
struct take_pivot {
  T* element;
  const int* row_shift;
  const int* column_shift;
  T* pivot;
  int* pivot_shift;

  SPLA_HOST_DEVICE void operator()(std::size_t /*only*/) const {
    *pivot = *element;
    *pivot_shift = *row_shift + *column_shift;
    *element = T();
  }
};

// Row k becomes row order[k] of `from`, with its scaling undone.
template <class T>
struct gather_row {
  dense_block<const T> from;
  const std::size_t* order;
  const int* shifts;
  dense_block<T> to;

  SPLA_HOST_DEVICE void operator()(std::size_t k, std::size_t j) const {
    to(k, j) = times_two_to(from(order[k], j), -shift_at(shifts, order[k]));
  }
};

template <class T>
struct add_to_row {
  dense_block<const T> from;
  const std::size_t* order;
  const int* shifts;
  dense_block<T> to;

  SPLA_HOST_DEVICE void operator()(std::size_t k, std::size_t j) const {
    to(order[k], j) += times_two_to(from(k, j), -shifts[order[k]]);
  }
};

template <class T>
struct divide_by_pivot {
  const T* pivots;
  const int* shifts;
  dense_block<T> columns;

  SPLA_HOST_DEVICE void operator()(std::size_t k, std::size_t j) const {
    columns(k, j) = times_two_to(columns(k, j), shifts[k]) / pivots[k];
  }
};

// It works in double, whose range holds the ratios of any floats. Every member waits.
template <class T, class Space>
class graded_elimination {
  using wide = wide_t<T>;

 public:
  // `matrix` is A with equilibrating shifts, which must outlive this object. Its numerical rank is
  // `rank` at the relative tolerance `noise`. Returns the rank that solves will use.
  std::size_t factor(const context& ctx, column_reducer<Space>& reducer,
                     const scaled_block<T>& matrix, std::size_t rank, double noise) {
    const std::size_t full = lesser(matrix.block.rows, matrix.block.cols);
    row_shifts_ = matrix.row_shifts;
    column_shifts_ = matrix.column_shifts;
    matrix_.reshape_to_keep(ctx, matrix.block.rows, matrix.block.cols);
    copy_scaled(ctx, Space{}, matrix, matrix_.block());

    // A large remainder after `rank` steps means that one of the pivots was rounding error.
    constexpr double least_tolerance = 4 * epsilon<T>;
    const double little = lesser(256 * noise, std::sqrt(epsilon<T>));
    double tolerance = least_tolerance;
    while (eliminate(ctx, reducer, tolerance, rank) > little) {
      tolerance *= 16;
      if (tolerance < std::sqrt(epsilon<T>)) continue;
      eliminate(ctx, reducer, least_tolerance, full);
      break;
    }
    if (rank == full && rows_.pivots.size() < full) eliminate(ctx, reducer, 0, full);
    rows_.factor(ctx);
    columns_.factor(ctx);
    detail::wait_for_stream(ctx, Space{});
    return rows_.pivots.size();
  }

  // Solves the equilibrated system. Each column holds b on entry and x on return, at its top.
  void solve(const context& ctx, dense_block<T> columns) const {
    const Space space;
    const std::size_t m = matrix_.rows();
    const std::size_t n = matrix_.cols();
    const std::size_t count = columns.cols;
    work_.reshape_to_keep(ctx, columns.rows, 3 * count);
    const auto x = work_.block().part(0, 0, n, count);
    const auto residual = work_.block().part(0, count, m, count);
    const auto y = work_.block().part(0, 2 * count, columns.rows, count);
    make_diagonal(ctx, space, x, 0);
    // Pivots were chosen by unscaled size, which can lose digits, so the solution is refined.
    constexpr int rounds = 3;
    for (int round = 0; round < rounds; ++round) {
      copy_scaled(ctx, space, scaled_block<T>{columns.top(m).read_only()}, residual);
      if (round != 0) detail::gemm(ctx, space, -1, matrix_.input(), x.read_only(), 1, residual);
      for_each_element(ctx, space, m, count,
                       gather_row<wide>{residual.read_only(), rows_.order.data(), row_shifts_, y});
      rows_.qr.solve(ctx, false, y);
      for_each_element(ctx, space, rows_.pivots.size(), count,
                       divide_by_pivot<wide>{pivots_.input().data, pivot_shifts_.input().data, y});
      columns_.qr.solve(ctx, true, y);
      for_each_element(ctx, space, n, count,
                       add_to_row<wide>{y.read_only(), columns_.order.data(), column_shifts_, x});
    }
    copy_scaled(ctx, space, scaled_block<wide>{x.read_only()}, columns.top(n));
  }

 private:
  // L, or the adjoint of U.
  struct trapezoid {
    std::vector<std::size_t> pivots;
    dense_storage<wide, Space> lines;
    buffer<std::size_t, Space> order;
    householder<wide, Space> qr;

    // With the pivots' rows on top, no reflector mixes a large element of b into a small one.
    void factor(const context& ctx) {
      std::vector<std::size_t> listed = pivots;
      std::vector<bool> is_listed(lines.rows());
      for (const std::size_t i : pivots) is_listed[i] = true;
      for (std::size_t i = 0; i < lines.rows(); ++i) {
        if (!is_listed[i]) listed.push_back(i);
      }
      order = detail::upload<Space>(ctx, listed);
      order.detach();
      dense_storage<wide, Space> sorted;
      sorted.reshape_to_keep(ctx, lines.rows(), pivots.size());
      for_each_element(ctx, Space{}, lines.rows(), pivots.size(),
                       gather_row<wide>{lines.input(), order.data(), nullptr, sorted.block()});
      detail::wait_for_stream(ctx, Space{});
      lines = std::move(sorted);
      qr.factor(ctx, lines.block());
    }
  };

  // Runs at most `steps` steps, and returns the largest remaining element.
  double eliminate(const context& ctx, column_reducer<Space>& reducer, double tolerance,
                   std::size_t steps) {
    const Space space;
    const std::size_t m = matrix_.rows();
    const std::size_t n = matrix_.cols();
    const dense_storage<wide, Space> storage(ctx, m, n);
    const dense_storage<double, Space> terms(ctx, m, n);
    const auto rest = storage.block();
    detail::copy_block(ctx, space, matrix_.input(), rest);
    for_each_element(ctx, space, m, n, copy_modulus<wide>{matrix_.input(), terms.block()});
    rows_.lines.reshape_to_keep(ctx, m, steps);
    columns_.lines.reshape_to_keep(ctx, n, steps);
    pivots_.reshape_to_keep(ctx, steps, 1);
    pivot_shifts_.reshape_to_keep(ctx, steps, 1);
    rows_.pivots.clear();
    columns_.pivots.clear();
    const pivot_candidate<wide> candidate{{rest.read_only(), row_shifts_, column_shifts_}};
    for (std::size_t k = 0; k < steps; ++k) {
      const auto best = reducer.template all<best_place>(ctx, m, n, false, candidate);
      if (std::isinf(best.key)) break;
      const std::size_t i = best.row;
      const std::size_t j = best.column;
      rows_.pivots.push_back(i);
      columns_.pivots.push_back(j);
      for_each_element(ctx, space, m, n,
                       elimination_step<wide>{rest, terms.block(), i, j, tolerance});
      for_each(ctx, space, m,
               take_pivot_line<wide>{rest, row_shifts_, i, j, &rows_.lines.block()(0, k)});
      for_each(ctx, space, n,
               take_pivot_line<wide>{rest.adjoint(), column_shifts_, j, i,
                                     &columns_.lines.block()(0, k)});
      for_each(ctx, space, 1,
               take_pivot<wide>{&rest(i, j), row_shifts_ + i, column_shifts_ + j,
                                pivots_.block().data + k, pivot_shifts_.block().data + k});
    }
    return detail::copy_and_survey(ctx, space, rest.read_only(), rest).largest;
  }

  dense_storage<wide, Space> matrix_;
  const int* row_shifts_ = nullptr;
  const int* column_shifts_ = nullptr;
  trapezoid rows_;
  trapezoid columns_;
  dense_storage<wide, Space> pivots_;
  dense_storage<int, Space> pivot_shifts_;
  mutable dense_storage<wide, Space> work_;
};

}  // namespace spla::detail
