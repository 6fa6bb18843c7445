// The local approximate ideal restriction (AIR) of Manteuffel, Ruge and Southworth. A row of R is 1
// at its coarse unknown, and makes R A zero at some fine unknowns nearby.
#pragma once

#include <spla/precond/classical/detail/heaviest_columns.h>
#include <spla/precond/classical/detail/splitting.h>

#include <cfloat>
#include <cstddef>
#include <cstdint>

namespace spla::detail {

// Chooses the fine unknowns, up to two entries away, on which a coarse one depends most.
template <class Index, class T>
struct restriction_rule {
  static constexpr std::uint32_t most_neighbours = 12;
  static constexpr std::uint32_t longest_row = most_neighbours + 1;
  static constexpr float negligible = 0.1F;  // beside the heaviest

  csr_slots<Index, Index, T> A;
  splitting_view<Index> split;
  const T* inverse_diagonal;

  template <class Visit>
  SPLA_HOST_DEVICE void for_each_fine(std::size_t row, const Visit& visit) const {
    for (std::size_t k = A.row_start(row); k < A.row_end(row); ++k) {
      if (A.column(k) != row && split.is_fine(A.column(k)))
        visit(A.column(k), static_cast<float>(spla::abs(A.values[k] * inverse_diagonal[row])));
    }
  }

  SPLA_HOST_DEVICE void choose(std::size_t coarse_row, column_weights<Index>& weights) const {
    const auto row = static_cast<std::size_t>(split.coarse[coarse_row]);
    float least = FLT_MIN;
    for_each_fine(row, [&](std::size_t /*near*/, float weight) {
      least = greater(least, negligible * weight);
    });
    for_each_fine(row, [&](std::size_t near, float weight) {
      if (weight < least) return;
      weights.add(near, weight);
      for_each_fine(near, [&](std::size_t far, float share) {
        if (weight * share >= least / 2) weights.add(far, weight * share);
      });
    });
    weights.keep(most_neighbours, negligible);
    weights.add(row, 1);
  }
};

// Solves for the row's values. Its equations are columns of A, with A's rows scaled to a unit
// diagonal so that their units do not matter. If they are singular, the row only injects.
template <class Index, class T>
struct restrict_row {
  static constexpr std::size_t most = restriction_rule<Index, T>::longest_row;

  restriction_rule<Index, T> rule;
  csr_slots<Index, Index, T> R;
  T* values;

  // Gauss-Jordan elimination of `size` equations, whose right-hand sides follow their coefficients.
  SPLA_HOST_DEVICE static bool solve(T (&system)[most][most + 1], std::size_t size) {
    for (std::size_t p = 0; p < size; ++p) {
      std::size_t best = p;
      for (std::size_t i = p + 1; i < size; ++i)
        best = squared(system[i][p]) > squared(system[best][p]) ? i : best;
      if (!(squared(system[best][p]) > 1e-8)) return false;
      const T inverse = T(1) / system[best][p];
      for (std::size_t j = p; j <= size; ++j) {
        const T scaled = system[best][j] * inverse;
        system[best][j] = system[p][j];
        system[p][j] = scaled;
      }
      for (std::size_t i = 0; i < size; ++i) {
        const T factor = system[i][p];
        if (i == p || factor == T()) continue;
        for (std::size_t j = p + 1; j <= size; ++j) system[i][j] -= factor * system[p][j];
      }
    }
    return true;
  }

  SPLA_HOST_DEVICE void operator()(std::size_t coarse_row) const {
    const auto own = static_cast<std::size_t>(rule.split.coarse[coarse_row]);
    const std::size_t first = R.row_start(coarse_row);
    const std::size_t size = R.row_end(coarse_row) - first;
    T system[most][most + 1] = {};
    for (std::size_t j = 0; j < size; ++j) {
      const std::size_t row = R.column(first + j);
      std::size_t k = rule.A.row_start(row);
      for (std::size_t i = 0; i < size; ++i) {
        const std::size_t column = R.column(first + i);
        while (k < rule.A.row_end(row) && rule.A.column(k) < column) ++k;
        if (column == own) {
          system[i][j] = T(i == j ? 1 : 0);
          system[i][size] = T(1);
        } else if (k < rule.A.row_end(row) && rule.A.column(k) == column) {
          system[i][j] = rule.A.values[k] * rule.inverse_diagonal[row];
        }
      }
    }
    const bool is_solved = solve(system, size);
    for (std::size_t j = 0; j < size; ++j) {
      const std::size_t row = R.column(first + j);
      const T value = system[j][size] * (rule.inverse_diagonal[row] / rule.inverse_diagonal[own]);
      values[first + j] = is_solved && detail::is_finite(value) ? value : T(row == own ? 1 : 0);
    }
  }
};

// Gives R its values, and first its pattern if it has none. Waits if so.
template <class Index, class T, class Space>
void restrict_ideally(const context& ctx, std::string_view call,
                      const const_csr_view<Index, T, Space>& A,
                      const inspected_rows<T, Space>& rows, const splitting<Index, Space>& split,
                      owned_csr<Index, T, Space>& R) {
  const restriction_rule<Index, T> rule{slots_of(A), split.view(), rows.inverse_diagonal.data()};
  if (R.rows == 0)
    R = heaviest_columns<Index, T, Space>(ctx, call, split.coarse.size(), A.num_rows, rule);
  detail::for_each(ctx, Space{}, R.rows,
                   restrict_row<Index, T>{rule, slots_of(R.view()), R.values.data()});
}

}  // namespace spla::detail
