// Factorisations that keep to a matrix's pattern. A warp takes each row, level by level.
#pragma once

#include <spla/backend/cuda/triangular_levels.h>
#include <spla/backend/host/triangular_levels.h>
#include <spla/formats/csr_matrix.h>
#include <spla/formats/verify.h>
#include <spla/iterative/pivot_checks.h>
#include <spla/iterative/row_groups.h>
#include <spla/primitives/primitives.h>

#include <cmath>
#include <cstddef>
#include <string_view>

namespace spla::detail {

// Ordered CSR that is being overwritten by its factors.
template <class Index, class T>
struct factor_rows {
  const Index* offsets;
  const Index* columns;
  T* values;
  Index* diagonals;  // where each row's diagonal entry is
  T* pivots;

  [[nodiscard]] SPLA_HOST_DEVICE compute_t<T> operator[](Index k) const {
    return detail::read(values[k]);
  }

  // The entry of [first, end) that is in this column, or -1.
  [[nodiscard]] SPLA_HOST_DEVICE Index find(Index first, Index end, Index column) const {
    const column_place found = detail::find_column(columns, first, end, column);
    return found.is_present ? static_cast<Index>(found.entry) : -1;
  }

  // The team calls visit(a, b) for each pair of entries, one from each range, with the same column.
  // It walks the shorter range and searches the longer, so that one dense row does not slow all.
  template <class Visit>
  SPLA_HOST_DEVICE void match(const lane_team& team, Index a, Index a_end, Index b, Index b_end,
                              Visit& visit) const {
    const bool walks_a = a_end - a <= b_end - b;
    const auto count = static_cast<std::size_t>(walks_a ? a_end - a : b_end - b);
    for (std::size_t i = team.member; i < count; i += team.size) {
      const Index k = (walks_a ? a : b) + static_cast<Index>(i);
      const Index other = find(walks_a ? b : a, walks_a ? b_end : a_end, columns[k]);
      if (other >= 0) visit(walks_a ? k : other, walks_a ? other : k);
    }
  }
};

template <class Index, class T>
struct locate_diagonal {
  factor_rows<Index, T> A;

  SPLA_HOST_DEVICE void operator()(std::size_t row) const {
    A.diagonals[row] = A.find(A.offsets[row], A.offsets[row + 1], static_cast<Index>(row));
  }
};

// For each k < i in row i: l_ik = a_ik / u_kk, and a_ij -= l_ik u_kj for each j > k in the pattern.
template <class Index, class T>
struct eliminate_lu_row {
  static constexpr bool needs_positive_pivots = false;

  factor_rows<Index, T> A;
  const position_t<Index>* rows;

  struct subtract_multiple {
    factor_rows<Index, T> A;
    compute_t<T> multiplier;

    SPLA_HOST_DEVICE void operator()(Index mine, Index above) const {
      detail::write(A.values[mine], A[mine] - multiplier * A[above]);
    }
  };

  SPLA_HOST_DEVICE void operator()(const lane_team& team) const {
    if (!team.has_task) return;
    const std::size_t row = rows[team.task];
    for (Index k = A.offsets[row]; k < A.diagonals[row]; ++k) {
      const Index above = A.columns[k];
      const subtract_multiple step{A, A[k] / A[A.diagonals[above]]};
      A.match(team, k + 1, A.offsets[row + 1], A.diagonals[above] + 1, A.offsets[above + 1], step);
      team.meet();
      if (team.member == 0) detail::write(A.values[k], step.multiplier);
    }
    if (team.member == 0) detail::write(A.pivots[row], A[A.diagonals[row]]);
  }
};

// l_ik = (a_ik - sum over j < k of l_ij conj(l_kj)) / l_kk, in place on A's lower triangle.
template <class Index, class T>
struct eliminate_cholesky_row {
  static constexpr bool needs_positive_pivots = true;

  factor_rows<Index, T> A;
  const position_t<Index>* rows;

  struct add_product {
    factor_rows<Index, T> A;
    compute_t<T> sum;

    SPLA_HOST_DEVICE void operator()(Index mine, Index above) {
      sum += A[mine] * spla::conj(A[above]);
    }
  };

  SPLA_HOST_DEVICE void operator()(const lane_team& team) const {
    if (!team.has_task) return;
    const std::size_t row = rows[team.task];
    for (Index k = A.offsets[row]; k <= A.diagonals[row]; ++k) {
      const Index above = A.columns[k];
      add_product known{A, {}};
      A.match(team, A.offsets[row], k, A.offsets[above], A.diagonals[above], known);
      const compute_t<T> sum = team.sum(known.sum);
      if (team.member == 0) store(row, k, A[k] - sum);
      team.meet();
    }
  }

  SPLA_HOST_DEVICE void store(std::size_t row, Index k, compute_t<T> rest) const {
    if (k != A.diagonals[row]) {
      detail::write(A.values[k], rest / spla::real(A[A.diagonals[A.columns[k]]]));
      return;
    }
    detail::write(A.pivots[row], rest);
    detail::write(A.values[k], std::sqrt(spla::real(rest)));
  }
};

// The levels of the lower triangle of a square, ordered CSR matrix. Waits.
template <class Index, class T, class Space>
row_groups<Index, Space> lower_levels(const context& ctx, const csr_matrix<Index, T, Space>& A) {
  if (A.num_rows == 0) return {};
  const buffer<Index, Space> levels(ctx, A.num_rows + 1);
  const triangle_pattern<Index> pattern{A.num_rows, A.row_offsets.raw_data(),
                                        A.column_indices.raw_data(), false};
  detail::find_levels(ctx, Space{}, pattern, levels.data());
  return {ctx, levels.data(), A.num_rows};
}

// Overwrites a square, ordered matrix. Throws `numerical_exception` for the first row that fails,
// which is the cause of any later ones. Waits.
template <template <class, class> class Eliminate, class Index, class T, class Space>
void factor_in_place(const context& ctx, std::string_view call,
                     const row_groups<Index, Space>& levels, csr_matrix<Index, T, Space>& A) {
  const std::size_t size = A.num_rows;
  const buffer<Index, Space> diagonals(ctx, size);
  const buffer<T, Space> pivots(ctx, size);
  const factor_rows<Index, T> rows{A.row_offsets.raw_data(), A.column_indices.raw_data(),
                                   A.values.raw_data(), diagonals.data(), pivots.data()};
  detail::for_each(ctx, Space{}, size, locate_diagonal<Index, T>{rows});
  const std::size_t missing =
      detail::find_first(ctx, Space{}, size, index_outside<Index>{diagonals.data(), A.num_entries});
  if (missing != size) {
    fail_at(call, numerical_cause::singular, missing, missing, "the diagonal entry of row ",
            missing, " is missing");
  }

  for (std::size_t level = 0; level < levels.count(); ++level) {
    detail::for_each_team(
        ctx, Space{}, lane_tasks{levels.width(level), whole_warp},
        Eliminate<Index, T>{rows, levels.row_of_step.raw_data() + levels.starts[level]});
  }

  const std::size_t spoilt = detail::first_row_not_finite(ctx, A.row_offsets, A.values);
  detail::require_usable_pivots(ctx, call, "pivot",
                                whole(pivots).subarray(0, lesser(spoilt + 1, size)),
                                Eliminate<Index, T>::needs_positive_pivots);
  if (spoilt != size) fail_for_row_not_finite(call, spoilt);
}

}  // namespace spla::detail
