// Bridson's outer-product conjugation, on the host: sparse unit triangles W and Z for which
// adjoint(W) A Z is nearly diagonal.
#pragma once

#include <spla/formats/csr_matrix.h>
#include <spla/formats/store_triplets.h>
#include <spla/iterative/pivot_checks.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

namespace spla::detail {

struct ainv_dropping {
  double drop = 0;
  int entries_per_row = -1;
  bool follows_matrix = false;
  int extra_entries = 0;

  // How many off-diagonal entries a row may keep.
  [[nodiscard]] std::size_t room(std::size_t entries_of_matrix_row) const {
    if (!follows_matrix && entries_per_row < 0) return SIZE_MAX;
    const std::int64_t most = follows_matrix
                                  ? static_cast<std::int64_t>(entries_of_matrix_row) + extra_entries
                                  : entries_per_row;
    return static_cast<std::size_t>(std::max<std::int64_t>(most - 1, 0));
  }
};

// The rows of a unit lower triangle, and the product of one of them with a matrix.
template <class Index, class T>
class conjugate_rows {
 public:
  using matrix = csr_matrix<Index, T, host_memory>;

  struct entry {
    Index column;
    T value;
  };

  // B must outlive this.
  conjugate_rows(const matrix& B, const ainv_dropping& dropping)
      : B_(&B),
        dropping_(dropping),
        rows_(B.num_rows),
        product_(B.num_rows),
        is_touched_(B.num_rows) {}

  // Adds row i's unit diagonal entry, and computes the row's product with B.
  void finish(std::size_t i) {
    for (const Index column : touched_) {
      product_[column] = T();
      is_touched_[column] = 0;
    }
    touched_.clear();
    rows_[i].push_back({static_cast<Index>(i), T(1)});
    for (const entry& e : rows_[i]) {
      for (Index k = B_->row_offsets[e.column]; k < B_->row_offsets[e.column + 1]; ++k) {
        const Index column = B_->column_indices[k];
        if (std::exchange(is_touched_[column], 1) == 0) touched_.push_back(column);
        product_[column] += e.value * B_->values[k];
      }
    }
  }

  // That product times the transpose of row i of `other`, or times its adjoint.
  [[nodiscard]] T pivot(std::size_t i, const conjugate_rows& other, bool conjugates) const {
    T sum{};
    for (const entry& e : other.rows_[i]) {
      sum += product_[e.column] * (conjugates ? spla::conj(e.value) : e.value);
    }
    return sum;
  }

  // For each j > i: row j -= (element j of the other's product / pivot) * row i.
  void eliminate(std::size_t i, const conjugate_rows& other, bool conjugates, T pivot) {
    for (const Index j : other.touched_) {
      if (static_cast<std::size_t>(j) <= i) continue;
      const T element = other.product_[j];
      subtract(j, (conjugates ? spla::conj(element) : element) / pivot, rows_[i]);
    }
  }

  // The triangle with each (i, j) multiplied by row_scale(i) * column_scales[j].
  template <class RowScale>
  [[nodiscard]] matrix scaled(std::string_view call, const RowScale& row_scale,
                              const std::vector<real_t<T>>& column_scales) const {
    std::size_t count = 0;
    for (const auto& row : rows_) count += row.size();
    matrix result(rows_.size(), rows_.size(), count);
    count = 0;
    for (std::size_t i = 0; i < rows_.size(); ++i) {
      for (const entry& e : rows_[i]) {
        result.column_indices[count] = e.column;
        result.values[count] = e.value * column_scales[e.column] * row_scale(i);
        if (!is_finite(result.values[count++])) fail_for_row_not_finite(call, i);
      }
      result.row_offsets[i + 1] = static_cast<Index>(count);
    }
    return result;
  }

 private:
  void subtract(std::size_t j, T multiplier, const std::vector<entry>& source) {
    std::vector<entry>& row = rows_[j];
    merged_.clear();
    auto old = row.begin();
    for (const entry& e : source) {
      const T change = -(multiplier * e.value);
      if (spla::abs(change) <= dropping_.drop) continue;
      while (old != row.end() && old->column < e.column) merged_.push_back(*old++);
      const bool is_new = old == row.end() || old->column != e.column;
      merged_.push_back({e.column, is_new ? change : (old++)->value + change});
    }
    if (merged_.empty()) return;
    merged_.insert(merged_.end(), old, row.end());
    keep_largest(dropping_.room(B_->row_offsets[j + 1] - B_->row_offsets[j]));
    row.assign(merged_.begin(), merged_.end());
  }

  void keep_largest(std::size_t room) {
    if (merged_.size() <= room) return;
    // A NaN sorts as the largest, so that it is reported and the comparison stays a valid order.
    std::ranges::sort(merged_, std::ranges::greater{}, [](const entry& e) {
      const double size = is_finite(e.value) ? spla::abs(e.value) : HUGE_VAL;
      return std::pair(size, e.column);
    });
    merged_.resize(room);
    std::ranges::sort(merged_, {}, &entry::column);
  }

  const matrix* B_;
  ainv_dropping dropping_;
  std::vector<std::vector<entry>> rows_;
  std::vector<entry> merged_;
  std::vector<T> product_;
  std::vector<std::uint8_t> is_touched_;
  std::vector<Index> touched_;
};

// Scales A on both sides to a diagonal of modulus 1, so that dropping does not depend on A's
// scaling, and returns the scales.
template <class Index, class T>
std::vector<real_t<T>> equilibrate(std::string_view call, csr_matrix<Index, T, host_memory>& A) {
  const std::size_t spoilt = first_row_not_finite(default_context(), A.row_offsets, A.values);
  if (spoilt != A.num_rows) fail_for_row_not_finite(call, spoilt);
  std::vector<real_t<T>> scales(A.num_rows, 1);
  const auto for_each_place = [&](const auto& visit) {
    for (std::size_t i = 0; i < A.num_rows; ++i) {
      for (Index k = A.row_offsets[i]; k < A.row_offsets[i + 1]; ++k) {
        visit(i, static_cast<std::size_t>(A.column_indices[k]), A.values[k]);
      }
    }
  };
  for_each_place([&](std::size_t i, std::size_t j, const T& value) {
    if (i == j && value != T()) scales[i] = 1 / std::sqrt(spla::abs(value));
  });
  for_each_place(
      [&](std::size_t i, std::size_t j, T& value) { value = value * scales[i] * scales[j]; });
  return scales;
}

enum class ainv_kind : std::uint8_t { hermitian, hermitian_split, general };

// The inverse is nearly transposed(upper_by_columns) * lower.
template <class Index, class T>
struct ainv_factors {
  csr_matrix<Index, T, host_memory> lower;
  csr_matrix<Index, T, host_memory> upper_by_columns;
};

// A is square and ordered.
template <class Index, class T>
ainv_factors<Index, T> conjugate(std::string_view call, csr_matrix<Index, T, host_memory> A,
                                 ainv_kind kind, const ainv_dropping& dropping) {
  const bool is_hermitian = kind != ainv_kind::general;
  const auto scales = detail::equilibrate(call, A);
  csr_matrix<Index, T, host_memory> At;
  if (!is_hermitian) At = spla::transposed(A);
  conjugate_rows<Index, T> left(A, dropping);  // the rows of adjoint(W)
  conjugate_rows<Index, T> own_right(At, dropping);
  // The columns of Z, which for a Hermitian matrix are the conjugates of those rows.
  const conjugate_rows<Index, T>& right = is_hermitian ? left : own_right;

  std::vector<T> pivots(A.num_rows);
  for (std::size_t i = 0; i < A.num_rows; ++i) {
    left.finish(i);
    if (!is_hermitian) own_right.finish(i);
    const T pivot = left.pivot(i, right, is_hermitian);
    pivots[i] = is_hermitian ? T(spla::real(pivot)) : pivot;
    require_usable_pivot(call, "pivot", i, pivots[i], is_hermitian);
    left.eliminate(i, right, is_hermitian, pivots[i]);
    if (!is_hermitian) own_right.eliminate(i, left, false, pivots[i]);
  }

  const bool is_split = kind == ainv_kind::hermitian_split;
  const auto root = [&](std::size_t i) { return T(1 / std::sqrt(spla::real(pivots[i]))); };
  ainv_factors<Index, T> factors{
      left.scaled(
          call, [&](std::size_t i) { return is_split ? root(i) : T(scales[i]) / pivots[i]; },
          scales),
      right.scaled(
          call, [&](std::size_t i) { return is_split ? root(i) : T(1 / scales[i]); }, scales)};
  if (is_hermitian) {
    for (T& value : factors.upper_by_columns.values) value = spla::conj(value);
  }
  return factors;
}

}  // namespace spla::detail
