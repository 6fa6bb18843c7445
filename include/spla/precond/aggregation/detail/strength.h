// Which entries are strong enough to aggregate along.
#pragma once

#include <spla/graph/detail/adjacency.h>
#include <spla/precond/multigrid/rows.h>

#include <cmath>
#include <cstddef>

namespace spla::detail {

template <class Index, class T>
struct entry_strength {
  csr_slots<Index, Index, T> A;
  const T* inverse_diagonal;

  // The entry's size once A is scaled to a unit diagonal; 0 on that diagonal.
  SPLA_HOST_DEVICE real_t<T> operator()(std::size_t row, std::size_t k) const {
    const std::size_t column = A.column(k);
    const real_t<T> size = spla::abs(A.values[k]);
    const real_t<T> squared =
        (size * spla::abs(inverse_diagonal[row])) * (size * spla::abs(inverse_diagonal[column]));
    return column == row ? 0 : std::sqrt(squared);
  }
};

template <class Index, class T>
struct find_strongest {
  entry_strength<Index, T> strength;
  real_t<T>* strongest;

  SPLA_HOST_DEVICE void operator()(std::size_t row) const {
    real_t<T> most = 0;
    for (std::size_t k = strength.A.row_start(row); k < strength.A.row_end(row); ++k) {
      most = greater(most, strength(row, k));
    }
    strongest[row] = most;
  }
};

template <class Index, class T>
struct mark_weak_entries {
  entry_strength<Index, T> strength;
  const real_t<T>* strongest;
  real_t<T> threshold;
  bool* is_weak;

  SPLA_HOST_DEVICE void operator()(std::size_t row) const {
    for (std::size_t k = strength.A.row_start(row); k < strength.A.row_end(row); ++k) {
      const std::size_t column = strength.A.column(k);
      const real_t<T> mine = strength(row, k);
      const real_t<T> least = threshold * lesser(strongest[row], strongest[column]);
      is_weak[k] = column != row && (mine == 0 || mine < least);
    }
  }
};

// One flag for each entry, or none at all if no entry is weak. Waits.
template <class Matrix, class T, class Space>
buffer<bool, Space> find_weak_entries(const context& ctx, const Matrix& A,
                                      const buffer<T, Space>& inverse_diagonal, double threshold) {
  using index = typename Matrix::index_type;
  if (threshold == 0) return {};
  const entry_strength<index, T> strength{slots_of(A), inverse_diagonal.data()};
  const buffer<real_t<T>, Space> strongest(ctx, A.num_rows);
  buffer<bool, Space> is_weak(ctx, A.num_entries);
  detail::for_each(ctx, Space{}, A.num_rows, find_strongest<index, T>{strength, strongest.data()});
  detail::for_each(ctx, Space{}, A.num_rows,
                   mark_weak_entries<index, T>{strength, strongest.data(),
                                               static_cast<real_t<T>>(threshold), is_weak.data()});
  const array_holds<bool> is_set{is_weak.data(), true};
  if (detail::find_first(ctx, Space{}, A.num_entries, is_set) == A.num_entries) is_weak = {};
  return is_weak;
}

template <class Index, class T>
struct redirect_weak_entries {
  csr_slots<Index, Index, T> A;
  const bool* is_weak;
  Index* columns;

  SPLA_HOST_DEVICE void operator()(std::size_t row) const {
    for (std::size_t k = A.row_start(row); k < A.row_end(row); ++k) {
      columns[k] = static_cast<Index>(is_weak[k] ? row : A.column(k));
    }
  }
};

// A with each weak entry added to the diagonal, which drops its edge and keeps the row's sum.
template <class Index, class T, class Space>
class filtered_matrix {
 public:
  const_csr_view<Index, T, Space> view;

  filtered_matrix(const context& ctx, const decltype(view)& A, const buffer<bool, Space>& is_weak)
      : view(A), columns_(ctx, is_weak.size()) {
    if (is_weak.size() == 0) return;
    detail::for_each(ctx, Space{}, A.num_rows,
                     redirect_weak_entries<Index, T>{slots_of(A), is_weak.data(), columns_.data()});
    view.column_indices = whole(columns_);
  }

  [[nodiscard]] adjacency<Index, Space> graph() const {
    return {view.num_rows, view.row_offsets.raw_data(), view.column_indices.raw_data()};
  }

 private:
  buffer<Index, Space> columns_;
};

}  // namespace spla::detail
