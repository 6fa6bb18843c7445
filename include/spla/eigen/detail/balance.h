// Osborne's balancing: inverse(D) A D, for the diagonal D that makes each row about as large as its
// column. It has A's eigenvalues, but not the sensitivity that comes from mixed units alone.
#pragma once

#include <spla/backend/common/fold_sums.h>
#include <spla/eigen/detail/found_pairs.h>
#include <spla/formats/csr_adapter.h>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

namespace spla::detail {

// All unknowns move at once, so each goes half way. The diagonal counts on both sides, which stops
// a nearly triangular matrix from being scaled without end.
template <class Slots>
struct balance_unknown {
  Slots rows;
  Slots columns;
  const double* from;
  double* to;

  SPLA_HOST_DEVICE std::uint64_t operator()(std::size_t i) const {
    double in_row = 0;
    double in_column = 0;
    for (std::size_t k = rows.row_start(i); k < rows.row_end(i); ++k)
      in_row += spla::abs(rows.values[k]) * (from[rows.column(k)] / from[i]);
    for (std::size_t k = columns.row_start(i); k < columns.row_end(i); ++k)
      in_column += spla::abs(columns.values[k]) * (from[i] / from[columns.column(k)]);
    const double ratio = in_row / in_column;
    const bool moves = ratio > 0 && detail::is_finite(ratio) && (ratio > 2 || ratio < 0.5);
    to[i] = moves ? from[i] * ::sqrt(::sqrt(ratio)) : from[i];
    return moves ? 1 : 0;
  }
};

template <class Slots, class T>
struct balance_row {
  Slots A;
  const double* scales;
  T* values;

  SPLA_HOST_DEVICE void operator()(std::size_t i) const {
    for (std::size_t k = A.row_start(i); k < A.row_end(i); ++k)
      values[k] = cast<T>(cast<wide_t<T>>(values[k]) * (scales[A.column(k)] / scales[i]));
  }
};

// Powers of two change no digit.
struct round_to_power_of_two {
  double* scales;

  SPLA_HOST_DEVICE void operator()(std::size_t i) const {
    scales[i] = ::exp2(::rint(::log2(scales[i])));
  }
};

template <class Index, class T, class Space>
class balanced_matrix {
 public:
  // Takes any square sparse matrix, and checks it. Waits.
  template <class Matrix>
  balanced_matrix(const context& ctx, std::string_view call, const Matrix& given) {
    constexpr int most_sweeps = 100;
    require_square(call, given);
    const ordered_csr<Index, T, Space> rows(ctx, call, input_of(call, given));
    const ordered_csr<Index, T, Space> columns(ctx, call,
                                               input_of(call, spla::transposed(rows.view)));
    using slots = decltype(slots_of(rows.view));
    const std::size_t size = given.num_rows;
    scales_ = clone_as<double, Space>(ctx, call, constant_array<double>(size, 1));
    buffer<double, Space> next(ctx, size);
    for (int sweep = 0; sweep < most_sweeps; ++sweep, std::swap(scales_, next)) {
      const balance_unknown<slots> step{slots_of(rows.view), slots_of(columns.view), scales_.data(),
                                        next.data()};
      if (total_of<Space>(ctx, size, step) == 0) break;
    }
    detail::for_each(ctx, Space{}, size, round_to_power_of_two{scales_.data()});
    balanced_ = owned_csr<Index, T, Space>::copy_of(ctx, call, rows.view);
    detail::for_each(
        ctx, Space{}, size,
        balance_row<slots, T>{slots_of(rows.view), scales_.data(), balanced_.values.data()});
  }

  [[nodiscard]] auto view() const { return balanced_.view(); }

  // Turns pairs of the balanced matrix, which `map` applies, into unit pairs of the given one.
  // Waits.
  template <class Complex>
  void restore(const context& ctx, std::string_view call, const square_map<Complex, Space>& map,
               found_pairs<Complex, Space, complex<double>>& found) const {
    const column_basis<Complex, Space> residual(ctx, call, map.size, 1);
    const auto scales = clone_as<real_t<T>, Space>(ctx, call, whole(scales_));
    std::vector<double> norms(found.eigenvalues.size());
    for (std::size_t j = 0; j < norms.size(); ++j) {
      map.apply(found.X[j], residual[0]);
      blas::axpy(ctx, found.X[j], residual[0], -cast<Complex>(found.eigenvalues[j]));
      for (const auto& vector : {found.X[j], residual[0]})
        blas::xmy(ctx, whole(scales), vector, vector);
      norms[j] = residual.length(0) / found.X.normalize(j);
    }
    found.set_residual_norms(std::move(norms));
  }

 private:
  buffer<double, Space> scales_;
  owned_csr<Index, T, Space> balanced_;
};

}  // namespace spla::detail
