// The reciprocals of a matrix's diagonal. CSR and its transposed views need no sort for it.
#pragma once

#include <spla/blas/reductions.h>
#include <spla/formats/array1d.h>
#include <spla/formats/csr_adapter.h>
#include <spla/iterative/pivot_checks.h>

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>

namespace spla::detail {

// Stores a row's diagonal entry, and returns a hash of its pattern that ignores the order.
template <class Offset, class Column, class Value, class T>
struct survey_diagonal {
  const Offset* offsets;
  const Column* columns;
  const Value* values;
  bool is_flipped;
  bool is_conjugated;
  T* diagonal;

  SPLA_HOST_DEVICE std::uint64_t operator()(std::size_t row) const {
    common_t<Value, T> sum{};
    std::uint64_t hash = 0;
    for (auto k = offsets[row]; k < offsets[row + 1]; ++k) {
      const auto column = static_cast<std::size_t>(columns[k]);
      if (column == row) sum += detail::cast<decltype(sum)>(values[k]);
      hash += is_flipped ? hash_of_place(column, row) : hash_of_place(row, column);
    }
    detail::write(diagonal[row], is_conjugated ? spla::conj(sum) : sum);
    return hash;
  }
};

template <class T>
struct invert_element {
  const T* from;
  T* to;

  SPLA_HOST_DEVICE void operator()(std::size_t i) const {
    detail::write(to[i], compute_t<T>(1) / detail::read(from[i]));
  }
};

template <class T, class Space>
class inverse_diagonal {
 public:
  // Takes a square const view, and checks it. Waits.
  template <class Matrix>
  inverse_diagonal(const context& ctx, std::string_view call, const Matrix& A) {
    survey(ctx, call, A, false, false);
  }

  // Throws `numerical_exception` before writing. Reuses storage of the right size. Waits.
  void store(const context& ctx, std::string_view call, array1d<T, Space>& reciprocals) const {
    detail::require_usable_pivots(ctx, call, "diagonal entry", whole(diagonal_));
    if (reciprocals.size() != diagonal_.size()) {
      array_access::adopt(reciprocals, buffer<T, Space>(ctx, diagonal_.size()));
    }
    detail::for_each(ctx, Space{}, diagonal_.size(),
                     invert_element<T>{diagonal_.data(), reciprocals.raw_data()});
  }

  [[nodiscard]] pattern_mark mark() const { return mark_; }

 private:
  template <class Matrix>
  void survey(const context& ctx, std::string_view call, const Matrix& A, bool is_flipped,
              bool is_conjugated) {
    if constexpr (has_format<Matrix, transposed_format>) {
      survey(ctx, call, A.base, Matrix::is_flipped, Matrix::is_conjugated);
    } else {
      const auto csr = detail::as_csr(ctx, call, A);
      using view = decltype(csr.view);
      diagonal_ = {ctx, A.num_rows};
      const survey_diagonal<row_array_value<view>, typename view::index_type,
                            typename view::value_type, T>
          term{csr.view.row_offsets.raw_data(),
               csr.view.column_indices.raw_data(),
               csr.view.values.raw_data(),
               is_flipped,
               is_conjugated,
               diagonal_.data()};
      mark_ = {csr.mark(), detail::reduce<std::uint64_t>(ctx, Space{}, A.num_rows, term, plus{})};
    }
  }

  buffer<T, Space> diagonal_;
  pattern_mark mark_;
};

}  // namespace spla::detail
