// What a solver wants to know of a square matrix: its symmetry, its diagonal's signs, its row sums.
#pragma once

#include <spla/direct/detail/value_checks.h>
#include <spla/formats/no_halo.h>

#include <cmath>
#include <cstddef>
#include <cstdint>

namespace spla::detail {

// Counts over the entries of a square matrix.
struct entry_counts {
  std::uint64_t not_hermitian;
  std::uint64_t not_symmetric;
  std::uint64_t positive_diagonal;
  std::uint64_t negative_diagonal;
  std::uint64_t full_diagonal;

  SPLA_HOST_DEVICE friend entry_counts operator+(const entry_counts& a, const entry_counts& b) {
    return {a.not_hermitian + b.not_hermitian, a.not_symmetric + b.not_symmetric,
            a.positive_diagonal + b.positive_diagonal, a.negative_diagonal + b.negative_diagonal,
            a.full_diagonal + b.full_diagonal};
  }
};

// Takes one entry. Assembly leaves rounding errors, which refinement against A itself makes good.
template <class Index, class T>
struct count_entry {
  sparse_elements<Index, T> A;
  std::size_t rows;

  SPLA_HOST_DEVICE entry_counts operator()(std::size_t k) const {
    const std::size_t i = count_at_most(A.pattern.offsets + 1, rows, k);
    const auto j = static_cast<std::size_t>(A.pattern.columns[k]);
    const T value = A.values[k];
    const T mirror = i == j ? value : A(j, i);
    const auto differs = [&](T other) -> std::uint64_t {
      const double gap = magnitude(value - other) / (4096 * epsilon<T>);
      return gap > magnitude(value) && gap > std::sqrt(double{magnitude(A(i, i))}) *
                                                 std::sqrt(double{magnitude(A(j, j))})
                 ? 1
                 : 0;
    };
    const real_t<T> diagonal = i == j ? spla::real(value) : 0;
    return {differs(spla::conj(mirror)), differs(mirror), diagonal > 0 ? 1U : 0U,
            diagonal < 0 ? 1U : 0U, i == j && value != T() ? 1U : 0U};
  }
};

// Takes a square view of ordered CSR, and looks at its first entries. Waits.
template <class View>
entry_counts count_entries(const context& ctx, const View& A, std::size_t most = SIZE_MAX) {
  const count_entry<typename View::index_type, typename View::value_type> count{
      {{A.row_offsets.raw_data(), A.column_indices.raw_data()}, A.values.raw_data()}, A.num_rows};
  return detail::reduce<entry_counts>(ctx, space_of<View>{}, lesser(A.num_entries, most), count,
                                      sum_of_two{});
}

template <class Slots>
struct row_sum_reaches {
  Slots A;
  double share;

  SPLA_HOST_DEVICE std::uint64_t operator()(std::size_t row) const {
    decltype(detail::read(*A.values)) sum{};
    decltype(sum) diagonal{};
    for (std::size_t k = A.row_start(row); k < A.row_end(row); ++k) {
      sum += detail::read(A.values[k]);
      if (A.column(k) == row) diagonal += detail::read(A.values[k]);
    }
    return spla::abs(sum) >= share * spla::abs(diagonal) ? 1 : 0;
  }
};

// Whether most rows of a CSR view add up to at least this share of their diagonal entry. Those of
// diffusion and convection add up to zero. Waits.
template <class View>
bool most_row_sums_reach(const context& ctx, const View& A, double share) {
  const row_sum_reaches<decltype(slots_of(A))> reaches{slots_of(A), share};
  const auto halo = halo_of(A);
  return 2 * halo.total(total_of<space_of<View>>(ctx, A.num_rows, reaches)) >
         halo.total(A.num_rows);
}

}  // namespace spla::detail
