// One pass over a level's matrix, which inverts its diagonal and finds faulty rows.
#pragma once

#include <spla/backend/common/slots.h>
#include <spla/backend/cuda/fold.h>
#include <spla/backend/host/fold.h>
#include <spla/formats/csr_adapter.h>
#include <spla/formats/no_halo.h>

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>

namespace spla::detail {

// `+=` keeps the larger of each member. Rows are numbered from the end, so that 0 means none.
struct row_findings {
  double disk;  // Gershgorin's bound on the eigenvalues of inv(D) A
  std::uint64_t not_finite;
  std::uint64_t zero_diagonal;

  SPLA_HOST_DEVICE row_findings& operator+=(const row_findings& other) {
    disk = greater(disk, other.disk);
    not_finite = greater(not_finite, other.not_finite);
    zero_diagonal = greater(zero_diagonal, other.zero_diagonal);
    return *this;
  }
};

template <class Index, class T>
struct inspect_row {
  csr_slots<Index, Index, T> A;
  std::size_t rows;
  const double* rounding;
  T* inverse_diagonal;
  bool* is_coupled;

  SPLA_HOST_DEVICE row_findings operator()(std::size_t row) const {
    T diagonal{};
    double others = 0;
    for (std::size_t k = A.row_start(row); k < A.row_end(row); ++k) {
      const T value = A.values[k];
      const bool is_diagonal = A.column(k) == row;
      diagonal += is_diagonal ? value : T();
      others += is_diagonal ? 0 : spla::abs(value);
    }
    const T inverse = T(1) / diagonal;
    const bool is_rounding = rounding != nullptr && spla::abs(diagonal) <= 8 * rounding[row];
    const bool divides = detail::is_finite(inverse) && !is_rounding;
    inverse_diagonal[row] = divides ? inverse : T();
    is_coupled[row] = divides && others != 0;
    return {divides ? 1 + others / spla::abs(diagonal) : 0,
            detail::is_finite(diagonal) && detail::is_finite(others) ? 0 : rows - row,
            divides ? 0 : rows - row};
  }
};

template <class T, class Space>
struct inspected_rows {
  buffer<T, Space> inverse_diagonal;
  buffer<bool, Space> is_coupled;  // false for a row that only the smoother treats
  buffer<double, Space> rounding;  // the error that a coarse level's diagonal entries may have
  double disk = 0;
  bool is_finest = true;

  // A coarse row is zero if near-null vectors are dependent within its aggregate, and is rounding
  // error if its aggregate is a whole singular component. Such a row is ignored. On the finest
  // level a zero diagonal is an error. Waits.
  template <class Matrix>
  inspected_rows(const context& ctx, std::string_view call, const Matrix& A, std::size_t level,
                 buffer<double, Space> errors)
      : inverse_diagonal(ctx, A.num_rows),
        is_coupled(ctx, A.num_rows),
        rounding(std::move(errors)),
        is_finest(level == 0) {
    using index = typename Matrix::index_type;
    const std::size_t rows = A.num_rows;
    const buffer<row_findings, Space> total(ctx, 1);
    detail::fold(
        ctx, Space{}, rows,
        store_total<row_findings, inspect_row<index, T>>{
            {slots_of(A), rows, rounding.data(), inverse_diagonal.data(), is_coupled.data()},
            total.data()});
    const row_findings found = detail::element_at(ctx, whole(total), 0);
    const auto halo = halo_of(A);
    const std::size_t end = halo.first_row() + rows;
    constexpr const char* in_float = precision<T>::is_single ? " in float" : "";
    if (const std::size_t row = end - found.not_finite; row != end) {
      fail_at(call, numerical_cause::not_finite, row, row, "row ", row, " of ",
              level == 0 ? "A" : join("level ", level), " is not finite", in_float);
    }
    if (const std::size_t row = end - found.zero_diagonal; row != end && level == 0) {
      fail_at(call, numerical_cause::singular, row, row, "the diagonal entry of row ", row,
              " is missing, zero or too small to divide by", in_float);
    }
    disk = halo.greatest(found.disk);
  }
};

}  // namespace spla::detail
