// Long-range interpolation: the extended+i formula, in the form of Li, Sjogreen and Yang. A fine
// unknown takes its value from the coarse ones up to two strong entries away.
#pragma once

#include <spla/precond/classical/detail/heaviest_columns.h>
#include <spla/precond/classical/detail/splitting.h>

#include <cstddef>
#include <cstdint>

namespace spla::detail {

template <class Index, class T>
struct add_coarse_pulls {
  csr_slots<Index, Index, T> A;
  splitting_view<Index> split;
  T* sums;

  SPLA_HOST_DEVICE void operator()(std::size_t row) const {
    T sum{};
    for (std::size_t k = A.row_start(row); k < A.row_end(row); ++k)
      sum += split.is_strong[k] && !split.is_fine(A.column(k)) ? A.values[k] : T();
    sums[row] = sum;
  }
};

template <class Index, class T>
struct interpolation_rule {
  static constexpr std::uint32_t longest_row = 4;

  csr_slots<Index, Index, T> A;
  splitting_view<Index> split;
  const T* inverse_diagonal;
  const T* coarse_pulls;  // the sum of each row's strong entries in coarse columns

  // Replaces each strong fine neighbour by a weighted mean of its own strong coarse neighbours and
  // this unknown, and each weak neighbour by this unknown. With the row scaled to a unit diagonal,
  // it calls visit(coarse number, coefficient) for the terms, and returns the diagonal that
  // results.
  template <class Visit>
  SPLA_HOST_DEVICE T for_each_term(std::size_t row, const Visit& visit) const {
    T diagonal{};
    for (std::size_t k = A.row_start(row); k < A.row_end(row); ++k) {
      const std::size_t other = A.column(k);
      const T value = A.values[k] * inverse_diagonal[row];
      if (split.is_strong[k] && !split.is_fine(other)) {
        visit(split.numbers[other], value);
        continue;
      }
      if (!split.is_strong[k] || coarse_pulls[other] == T()) {
        diagonal += value;
        continue;
      }
      const column_place at = find_column(A.columns, A.row_start(other), A.row_end(other), row);
      const T back = at.is_present && split.is_strong[at.entry] ? A.values[at.entry] : T();
      const T inverse_total = T(1) / (coarse_pulls[other] + back);
      diagonal += value * (back * inverse_total);
      for (std::size_t j = A.row_start(other); j < A.row_end(other); ++j) {
        if (split.is_strong[j] && !split.is_fine(A.column(j)))
          visit(split.numbers[A.column(j)], value * (A.values[j] * inverse_total));
      }
    }
    return diagonal;
  }

  SPLA_HOST_DEVICE void choose(std::size_t row, column_weights<Index>& weights) const {
    if (!split.is_fine(row)) {
      weights.add(split.numbers[row], 1);
      return;
    }
    for_each_term(row, [&](std::size_t column, T value) {
      weights.add(column, static_cast<float>(spla::abs(value)));
    });
    weights.keep(longest_row, 0);
  }
};

// The columns that are kept share the weight of those that are not.
template <class Index, class T>
struct interpolate_row {
  interpolation_rule<Index, T> rule;
  csr_slots<Index, Index, T> P;
  T* values;

  SPLA_HOST_DEVICE void operator()(std::size_t row) const {
    constexpr std::uint32_t most = interpolation_rule<Index, T>::longest_row;
    const std::size_t first = P.row_start(row);
    const std::size_t length = P.row_end(row) - first;
    if (!rule.split.is_fine(row)) {
      values[first] = T(1);
      return;
    }
    // Loops of a fixed length keep these in registers.
    Index columns[most];
    T sums[most] = {};
    SPLA_UNROLL()
    for (std::uint32_t k = 0; k < most; ++k)
      columns[k] = k < length ? P.columns[first + k] : static_cast<Index>(-1);
    T all{};
    T diagonal = rule.for_each_term(row, [&](std::size_t column, T value) {
      all += value;
      SPLA_UNROLL()
      for (std::uint32_t k = 0; k < most; ++k)
        sums[k] += columns[k] == static_cast<Index>(column) ? value : T();
    });
    T kept{};
    for (const T& sum : sums) kept += sum;
    // Far from diagonal dominance the weak entries can cancel the diagonal.
    if (spla::real(diagonal) < spla::abs(all) / 2) diagonal = -all;
    const T factor = -all / (kept * diagonal);
    SPLA_UNROLL()
    for (std::uint32_t k = 0; k < most; ++k) {
      if (k < length) values[first + k] = detail::is_finite(factor) ? factor * sums[k] : T();
    }
  }
};

// Gives P its values, and first its pattern if it has none. Waits if so.
template <class Index, class T, class Space>
void interpolate(const context& ctx, std::string_view call,
                 const const_csr_view<Index, T, Space>& A, const inspected_rows<T, Space>& rows,
                 const splitting<Index, Space>& split, owned_csr<Index, T, Space>& P) {
  const buffer<T, Space> pulls(ctx, A.num_rows);
  detail::for_each(ctx, Space{}, A.num_rows,
                   add_coarse_pulls<Index, T>{slots_of(A), split.view(), pulls.data()});
  const interpolation_rule<Index, T> rule{slots_of(A), split.view(), rows.inverse_diagonal.data(),
                                          pulls.data()};
  if (P.rows == 0)
    P = heaviest_columns<Index, T, Space>(ctx, call, A.num_rows, split.coarse.size(), rule);
  detail::for_each(ctx, Space{}, A.num_rows,
                   interpolate_row<Index, T>{rule, slots_of(P.view()), P.values.data()});
}

}  // namespace spla::detail
