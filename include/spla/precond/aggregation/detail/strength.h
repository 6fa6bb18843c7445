// Which entries are strong enough to aggregate along.
#pragma once

#include <spla/graph/detail/adjacency.h>
#include <spla/precond/multigrid/rows.h>

#include <cmath>
#include <cstddef>
#include <cstdint>

namespace spla::detail {

template <class Index, class T>
struct entry_strength {
  csr_slots<Index, Index, T> A;
  const T* inverse_diagonal;
  const T* near_null;  // one vector; null for all ones

  // The entry's size once A is scaled to a unit diagonal; 0 on that diagonal.
  [[nodiscard]] SPLA_HOST_DEVICE real_t<T> size(std::size_t row, std::size_t k) const {
    const std::size_t column = A.column(k);
    const real_t<T> modulus = spla::abs(A.values[k]);
    const real_t<T> squared = (modulus * spla::abs(inverse_diagonal[row])) *
                              (modulus * spla::abs(inverse_diagonal[column]));
    return column == row ? 0 : std::sqrt(squared);
  }

  // An entry with the diagonal's sign pushes its two unknowns apart, so smooth errors need not be
  // alike there.
  [[nodiscard]] SPLA_HOST_DEVICE bool repels(std::size_t row, std::size_t k) const {
    const T ratio = A.values[k] * inverse_diagonal[row];
    if (near_null == nullptr) return spla::real(ratio) > 0;
    return spla::real(inner(near_null[row], near_null[A.column(k)]) * cast<wide_t<T>>(ratio)) > 0;
  }

  SPLA_HOST_DEVICE real_t<T> operator()(std::size_t row, std::size_t k) const {
    return size(row, k) / (repels(row, k) ? 10 : 1);
  }
};

template <class Index, class T>
struct has_repelling_entries {
  entry_strength<Index, T> strength;

  SPLA_HOST_DEVICE std::uint64_t operator()(std::size_t row) const {
    real_t<T> all = 0;
    real_t<T> repelling = 0;
    for (std::size_t k = strength.A.row_start(row); k < strength.A.row_end(row); ++k) {
      const real_t<T> size = strength.size(row, k);
      all += size;
      repelling += strength.repels(row, k) ? size : 0;
    }
    return 20 * repelling > all ? 1 : 0;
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
template <class Space, class Index, class T, class Halo>
buffer<bool, Space> find_weak_entries(const context& ctx, const entry_strength<Index, T>& strength,
                                      double threshold, const Halo& halo) {
  if (threshold == 0) return {};
  const std::size_t rows = strength.A.rows;
  const std::size_t entries = strength.A.count;
  const buffer<real_t<T>, Space> strongest(ctx, rows + halo.size());
  buffer<bool, Space> is_weak(ctx, entries);
  detail::for_each(ctx, Space{}, rows, find_strongest<Index, T>{strength, strongest.data()});
  halo.fill(ctx, strongest);
  detail::for_each(ctx, Space{}, rows,
                   mark_weak_entries<Index, T>{strength, strongest.data(),
                                               static_cast<real_t<T>>(threshold), is_weak.data()});
  const array_holds<bool> is_set{is_weak.data(), true};
  if (detail::find_first(ctx, Space{}, entries, is_set) == entries) is_weak = {};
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
